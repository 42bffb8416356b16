/** Theme colours. `Palette` resolves them to literal values, because a 2D context cannot use CSS variables. */

import { clamp } from "../model";
import * as constants from "../protocol/theme.generated";
import { ensureContrast, formatHexColor, getLightness, mixColors, parseColor, setLightness, type Rgb } from "./color";

export interface Theme {
  scheme: "light" | "dark";
  background: string;
  card: string;
  border: string;
  edge: string;
  text: string;
  muted: string;
  accent: string;
  blue: string;
  /** The colours "1" to "6": red, orange, yellow, green, cyan, purple. */
  presets: readonly string[];
}

export const LIGHT_THEME: Theme = constants.LIGHT_THEME;
export const DARK_THEME: Theme = constants.DARK_THEME;

export const FONT_FAMILY =
  'Inter, -apple-system, "Segoe UI", Roboto, "Noto Sans", "Liberation Sans", Arial, sans-serif';

/** The colours derived from one element colour. They are computed values and never contain text from the file. */
export interface ElementColors {
  line: string;
  border: string;
  fill: string;
  /** The fill of a card that is too small for text. */
  solidFill: string;
  groupFill: string;
  labelFill: string;
}

const GREY: Rgb = [128, 128, 128];

export class Palette {
  /** The colour of the grid's dots. */
  readonly gridColor: string;
  readonly #cache = new Map<string, ElementColors>();

  constructor(readonly theme: Theme) {
    this.gridColor = formatHexColor(mixColors(this.#getThemeColor("border"), this.#getThemeColor("background"), 0.45));
  }

  /** `color` is the value in the file. An invalid value gives the default colours. */
  getColors(color: string): ElementColors {
    let colors = this.#cache.get(color);
    if (!colors) this.#cache.set(color, (colors = this.#deriveColors(color)));
    return colors;
  }

  #getThemeColor(name: "background" | "card" | "border"): Rgb {
    return parseColor(this.theme[name]) ?? GREY;
  }

  /** Mirrors the daemon's `Palette::derive_colors`, which `tests/fixtures/colors.json` verifies. */
  #deriveColors(color: string): ElementColors {
    const { theme } = this;
    const [background, card] = [this.#getThemeColor("background"), this.#getThemeColor("card")];
    const explicit = parseColor(/^[1-6]$/.test(color) ? theme.presets[Number(color) - 1]! : color);
    const line = explicit && formatHexColor(ensureContrast(explicit, background, constants.MIN_LINE_CONTRAST));
    const tint = explicit ? getTint(explicit) : this.#getThemeColor("border");
    return {
      line: line ?? theme.edge,
      border: line ?? theme.border,
      fill: explicit ? formatHexColor(mixColors(tint, card, constants.CARD_TINT)) : theme.card,
      solidFill: formatHexColor(mixColors(tint, card, constants.MARKER_TINT)),
      groupFill: formatHexColor([...tint, 255 * constants.GROUP_TINT]),
      labelFill: formatHexColor(mixColors(tint, background, constants.LABEL_TINT)),
    };
  }
}

function getTint(color: Rgb): Rgb {
  const lightness = clamp(getLightness(color), constants.MIN_TINT_LIGHTNESS, constants.MAX_TINT_LIGHTNESS);
  return lightness === getLightness(color) ? color : setLightness(color, lightness);
}
