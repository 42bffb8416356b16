/** Applies the renderer's theme, overridden by the MCP Apps style variables that the host has set. */

import { createElement, DARK_THEME, LIGHT_THEME, type CanvasView, type Theme } from "../render";

const HOST_VARIABLES = {
  background: "--color-background-secondary",
  card: "--color-background-primary",
  text: "--color-text-primary",
  muted: "--color-text-secondary",
  border: "--color-border-primary",
} as const;

export const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme(view: CanvasView, scheme: Theme["scheme"] = prefersDark.matches ? "dark" : "light"): void {
  const theme = { ...(scheme === "dark" ? DARK_THEME : LIGHT_THEME) };
  const { style } = document.documentElement;
  style.colorScheme = scheme;
  // Host colours use `light-dark()` and `var()`, which only computed styles resolve.
  const probe = document.body.appendChild(createElement("div"));
  for (const [part, variable] of Object.entries(HOST_VARIABLES) as [keyof typeof HOST_VARIABLES, string][]) {
    probe.style.color = `var(${variable}, ${theme[part]})`;
    theme[part] = getComputedStyle(probe).color;
    style.setProperty(`--stage-${part}`, theme[part]);
  }
  probe.remove();
  style.setProperty("--stage-accent", theme.accent);
  view.theme = theme;
}
