/** The user's settings, stored in this browser. */

import { computed, signal, type ReadonlySignal } from "@preact/signals";
import { language } from "../i18n/editor";
import { GRID_SIZE } from "../render";
import { persistSignal } from "./storage";

function createMediaSignal(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => (matches.value = list.matches));
  return matches;
}

export const isMac = navigator.userAgent.includes("Mac");
/** Whether the panels overlay the canvas instead of standing beside it. The stylesheets use the same width. */
export const isNarrowWindow = createMediaSignal("(max-width: 760px)");
const prefersDarkScheme = createMediaSignal("(prefers-color-scheme: dark)");

persistSignal(language, "canvasd.language");
export const themePreference = persistSignal(signal<"system" | "light" | "dark">("system"), "canvasd.theme");
export const showsSidebar = persistSignal(signal(!isNarrowWindow.peek()), "canvasd.sidebar");
export const showsMinimap = persistSignal(signal(true), "canvasd.minimap");
export const isSnappingEnabled = persistSignal(signal(true), "canvasd.snap");

export const colorScheme = computed(() =>
  themePreference.value === "system" ? (prefersDarkScheme.value ? "dark" : "light") : themePreference.value,
);

export const snapToGrid = (value: number) =>
  isSnappingEnabled.peek() ? Math.round(value / GRID_SIZE) * GRID_SIZE : Math.round(value);
