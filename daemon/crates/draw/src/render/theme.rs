//! The colours of the light and dark themes. The browser's copy, `ui/src/protocol/theme.generated.ts`, is generated
//! from these values by the test in this file.

use super::surface::Fill;
use crate::style::{self, PRESETS, Rgb};
use canvas::Color;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// The variants have plain comments, since doc comments would go into every client's tool list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    #[default]
    Light,
    Dark,
}

/// WCAG's minimum contrast ratio for graphics.
const MIN_LINE_CONTRAST: f64 = 3.0;
const CARD_TINT: f32 = 0.16;
const MARKER_TINT: f32 = 0.55;
const GROUP_TINT: f32 = 0.08;
const LABEL_TINT: f32 = 0.24;
/// Keeps pale colours from turning garish when they are darkened.
const MAX_SATURATION: f64 = 0.82;
/// The lightness range of the colour that tints fills.
const TINT_LIGHTNESS: [f64; 2] = [0.45, 0.62];

/// The colours derived from an element's `color`. `ui/src/render/theme.ts` derives the same ones, which
/// `tests/fixtures/colors.json` verifies.
#[derive(Debug, Clone, Copy)]
pub(super) struct ElementColors {
    pub edge: Rgb,
    pub border: Rgb,
    pub fill: Rgb,
    /// The fill of a card that is too narrow for text.
    pub marker_fill: Rgb,
    pub group_fill: Fill,
    pub label_fill: Rgb,
}

pub(super) struct Palette {
    pub background: Rgb,
    pub card: Rgb,
    /// The border of cards and groups that have no `color`.
    pub border: Rgb,
    pub edge: Rgb,
    pub text: Rgb,
    pub muted: Rgb,
    pub accent: Rgb,
    pub blue: Rgb,
    pub presets: [Rgb; 6],
}

impl Theme {
    pub(super) fn palette(self) -> &'static Palette {
        match self {
            Theme::Light => &Palette {
                background: [248, 248, 250],
                card: [255, 255, 255],
                border: [108, 114, 140],
                edge: [58, 62, 82],
                text: [34, 35, 42],
                muted: [107, 109, 122],
                accent: [106, 79, 224],
                blue: [8, 109, 221],
                presets: PRESETS,
            },
            Theme::Dark => &Palette {
                background: [23, 23, 27],
                card: [33, 33, 39],
                border: [128, 132, 152],
                edge: [184, 187, 202],
                text: [224, 224, 230],
                muted: [155, 156, 168],
                accent: [164, 147, 255],
                blue: [72, 152, 255],
                presets: [
                    [251, 70, 76],
                    [233, 151, 63],
                    [224, 222, 113],
                    [68, 207, 110],
                    [83, 223, 221],
                    [168, 130, 255],
                ],
            },
        }
    }
}

impl Palette {
    pub fn derive_colors(&self, color: &Option<Color>) -> ElementColors {
        let explicit = color.as_ref().and_then(|color| style::resolve_color(color, &self.presets));
        let line = explicit.map(|color| self.ensure_contrast(color, MIN_LINE_CONTRAST));
        let tint = explicit.map_or(self.border, |color| {
            let lightness = compute_lightness(color);
            let clamped = lightness.clamp(TINT_LIGHTNESS[0], TINT_LIGHTNESS[1]);
            if clamped == lightness { color } else { set_lightness(color, clamped) }
        });
        ElementColors {
            edge: line.unwrap_or(self.edge),
            border: line.unwrap_or(self.border),
            fill: if explicit.is_some() { style::mix_colors(tint, self.card, CARD_TINT) } else { self.card },
            marker_fill: style::mix_colors(tint, self.card, MARKER_TINT),
            group_fill: Fill { color: tint, opacity: GROUP_TINT },
            label_fill: style::mix_colors(tint, self.background, LABEL_TINT),
        }
    }

    /// Darkens or lightens `color`, keeping its hue, until it has `min_contrast` with the background.
    pub fn ensure_contrast(&self, color: Rgb, min_contrast: f64) -> Rgb {
        let step = if compute_lightness(self.background) > 0.5 { -0.02 } else { 0.02 };
        let adjusted = (1..=50)
            .map(|index| set_lightness(color, (compute_lightness(color) + step * f64::from(index)).clamp(0.0, 1.0)));
        let mut candidates = std::iter::once(color).chain(adjusted);
        candidates
            .find(|&candidate| style::compute_contrast(candidate, self.background) >= min_contrast)
            .unwrap_or(self.text)
    }
}

/// The least and the greatest channel, from 0 to 1.
fn compute_channel_range([red, green, blue]: Rgb) -> (f64, f64) {
    (f64::from(red.min(green).min(blue)) / 255.0, f64::from(red.max(green).max(blue)) / 255.0)
}

/// HSL lightness, from 0 to 1.
fn compute_lightness(color: Rgb) -> f64 {
    let (min, max) = compute_channel_range(color);
    (min + max) / 2.0
}

/// Returns `color` with another HSL lightness. An off-white or off-black colour stays nearly grey.
fn set_lightness(color: Rgb, lightness: f64) -> Rgb {
    let (min, max) = compute_channel_range(color);
    let chroma = (max - min).max(1e-9);
    let saturation = (chroma / (1.0 - (min + max - 1.0).abs())).min(chroma * 10.0).min(MAX_SATURATION);
    let new_chroma = saturation * (1.0 - (2.0 * lightness - 1.0).abs());
    color.map(|channel| {
        ((lightness + ((f64::from(channel) / 255.0 - min) / chroma - 0.5) * new_chroma) * 255.0).round() as u8
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fmt::Write;

    fn generate_typescript() -> String {
        let mut source =
            "// Generated from daemon/crates/draw/src/render/theme.rs by `CANVASD_UPDATE=1 cargo test`.\n".to_owned();
        for (name, theme) in [("light", Theme::Light), ("dark", Theme::Dark)] {
            let &Palette { background, card, border, edge, text, muted, accent, blue, presets } = theme.palette();
            let colors = [
                ("background", background),
                ("card", card),
                ("border", border),
                ("edge", edge),
                ("text", text),
                ("muted", muted),
                ("accent", accent),
                ("blue", blue),
            ];
            _ = writeln!(source, "\nexport const {}_THEME = {{\n  scheme: {name:?},", name.to_uppercase());
            for (key, color) in colors {
                _ = writeln!(source, "  {key}: {:?},", style::format_hex(color));
            }
            _ = writeln!(source, "  presets: {:?},\n}} as const;", presets.map(style::format_hex));
        }
        let [min_lightness, max_lightness] = TINT_LIGHTNESS;
        let constants = [
            ("MIN_LINE_CONTRAST", MIN_LINE_CONTRAST.to_string()),
            ("CARD_TINT", CARD_TINT.to_string()),
            ("MARKER_TINT", MARKER_TINT.to_string()),
            ("GROUP_TINT", GROUP_TINT.to_string()),
            ("LABEL_TINT", LABEL_TINT.to_string()),
            ("MAX_SATURATION", MAX_SATURATION.to_string()),
            ("MIN_TINT_LIGHTNESS", min_lightness.to_string()),
            ("MAX_TINT_LIGHTNESS", max_lightness.to_string()),
        ];
        source.push('\n');
        for (name, value) in constants {
            _ = writeln!(source, "export const {name} = {value};");
        }
        source
    }

    /// One line for each theme and colour: the line, border, fill and label fill that are derived from it.
    fn generate_color_fixture() -> String {
        let colors = ["", "1", "3", "5", "#e1f5fe", "#fff9c4", "#f8f9fa", "#ffffff", "#000000", "#0d1b3e", "#ff00ff"];
        let cases = [Theme::Light, Theme::Dark].into_iter().flat_map(|theme| {
            colors.map(|color| {
                let ElementColors { edge, border, fill, label_fill, .. } =
                    theme.palette().derive_colors(&Some(color.into()));
                serde_json::json!([theme, color, ([edge, border, fill, label_fill].map(style::format_hex))]).to_string()
            })
        });
        format!("[\n{}\n]\n", cases.collect::<Vec<_>>().join(",\n"))
    }

    #[test]
    fn every_color_has_visible_lines_and_readable_text() {
        let levels = [0, 20, 90, 160, 225, 250, 255];
        let hex_colors =
            (0..343).map(|index| style::format_hex([index / 49, index / 7 % 7, index % 7].map(|level| levels[level])));
        for color in hex_colors.chain((0..=6).map(|preset| preset.to_string())) {
            for palette in [Theme::Light.palette(), Theme::Dark.palette()] {
                let colors = palette.derive_colors(&Some(color.as_str().into()));
                for line in [colors.edge, colors.border] {
                    assert!(style::compute_contrast(line, palette.background) >= 3.0, "{color}");
                }
                for fill in [colors.fill, colors.label_fill] {
                    assert!(style::compute_contrast(palette.text, fill) >= 4.5, "{color}");
                }
            }
        }
    }

    #[test]
    fn generated_files_are_current() {
        let files = [
            ("ui/src/protocol/theme.generated.ts", generate_typescript()),
            ("tests/fixtures/colors.json", generate_color_fixture()),
        ];
        for (name, expected) in files {
            let path = format!("{}/../../../{name}", env!("CARGO_MANIFEST_DIR"));
            if std::env::var_os("CANVASD_UPDATE").is_some() {
                std::fs::write(&path, &expected).unwrap();
            }
            assert_eq!(
                std::fs::read_to_string(path).unwrap(),
                expected,
                "Regenerate {name} with `CANVASD_UPDATE=1 cargo test`."
            );
        }
    }
}
