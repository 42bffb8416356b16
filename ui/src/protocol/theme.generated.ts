// Generated from daemon/crates/draw/src/render/theme.rs by `CANVASD_UPDATE=1 cargo test`.

export const LIGHT_THEME = {
  scheme: "light",
  background: "#f8f8fa",
  card: "#ffffff",
  border: "#6c728c",
  edge: "#3a3e52",
  text: "#22232a",
  muted: "#6b6d7a",
  accent: "#6a4fe0",
  blue: "#086ddd",
  presets: ["#e93147", "#ec7500", "#e0ac00", "#08b94e", "#00bfbc", "#7852ee"],
} as const;

export const DARK_THEME = {
  scheme: "dark",
  background: "#17171b",
  card: "#212127",
  border: "#808498",
  edge: "#b8bbca",
  text: "#e0e0e6",
  muted: "#9b9ca8",
  accent: "#a493ff",
  blue: "#4898ff",
  presets: ["#fb464c", "#e9973f", "#e0de71", "#44cf6e", "#53dfdd", "#a882ff"],
} as const;

export const MIN_LINE_CONTRAST = 3;
export const CARD_TINT = 0.16;
export const MARKER_TINT = 0.55;
export const GROUP_TINT = 0.08;
export const LABEL_TINT = 0.24;
export const MAX_SATURATION = 0.82;
export const MIN_TINT_LIGHTNESS = 0.45;
export const MAX_TINT_LIGHTNESS = 0.62;
