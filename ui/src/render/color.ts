/** Colour arithmetic. It mirrors `style.rs` and `render/theme.rs` in the daemon's `draw` crate. */

import { clamp } from "../model";
import { MAX_SATURATION } from "../protocol/theme.generated";

export type Rgb = readonly [number, number, number];

let parserContext: CanvasRenderingContext2D | undefined;

const mapChannels = (compute: (index: 0 | 1 | 2) => number): Rgb => [compute(0), compute(1), compute(2)];

/** Parses a CSS colour or `r,g,b`. Returns undefined if `color` is invalid or transparent. */
export function parseColor(color: string): Rgb | undefined {
  if (color === "") return undefined;
  if (/^#[0-9a-f]{6}$/i.test(color))
    return mapChannels((index) => parseInt(color.slice(1 + 2 * index, 3 + 2 * index), 16));
  parserContext ??= document.createElement("canvas").getContext("2d", { willReadFrequently: true })!;
  // Assigning an invalid colour to `fillStyle` keeps the previous value.
  parserContext.fillStyle = "transparent";
  parserContext.fillStyle = /^\d+,\s*\d+,\s*\d+$/.test(color) ? `rgb(${color})` : color;
  parserContext.clearRect(0, 0, 1, 1);
  parserContext.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0, alpha] = parserContext.getImageData(0, 0, 1, 1).data;
  return alpha ? [red, green, blue] : undefined;
}

export function formatHexColor(channels: readonly number[]): string {
  return "#" + channels.map((channel) => Math.round(channel).toString(16).padStart(2, "0")).join("");
}

/** Interpolates linearly from `base` (`weight` 0) to `color` (`weight` 1). */
export function mixColors(color: Rgb, base: Rgb, weight: number): Rgb {
  return mapChannels((index) => Math.round(color[index] * weight + base[index] * (1 - weight)));
}

/** Returns the HSL lightness, from 0 to 1. */
export const getLightness = (color: Rgb) => (Math.min(...color) / 255 + Math.max(...color) / 255) / 2;

/** Returns `color` with another HSL lightness. An off-white or off-black colour stays nearly grey. */
export function setLightness(color: Rgb, lightness: number): Rgb {
  const [min, max] = [Math.min(...color) / 255, Math.max(...color) / 255];
  const chroma = Math.max(max - min, 1e-9);
  const saturation = Math.min(chroma / (1 - Math.abs(min + max - 1)), chroma * 10, MAX_SATURATION);
  const newChroma = saturation * (1 - Math.abs(2 * lightness - 1));
  return mapChannels((index) =>
    Math.round((lightness + ((color[index] / 255 - min) / chroma - 0.5) * newChroma) * 255),
  );
}

/** Returns the WCAG 2 contrast ratio, from 1 to 21. */
function getContrast(a: Rgb, b: Rgb): number {
  const luminances = [a, b].map((color) => {
    const [red, green, blue] = mapChannels((index) => {
      const value = color[index] / 255;
      return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
    });
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  });
  return Math.max(...luminances) / Math.min(...luminances);
}

/** Darkens or lightens `color`, keeping its hue, until it has `minContrast` with `background`. */
export function ensureContrast(color: Rgb, background: Rgb, minContrast: number): Rgb {
  const step = getLightness(background) > 0.5 ? -0.02 : 0.02;
  let candidate = color;
  for (let index = 1; index <= 50 && getContrast(candidate, background) < minContrast; index++)
    candidate = setLightness(color, clamp(getLightness(color) + step * index, 0, 1));
  return candidate;
}
