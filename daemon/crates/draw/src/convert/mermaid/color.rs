//! CSS declarations as a canvas colour.

use crate::style::{self, Rgb};
use canvas::Color;

/// A colour whose channels differ by no more than this is grey, which is what a node without a colour is.
const MAX_GREY_CHROMA: u8 = 8;
/// Bounds the work for each node that uses a class.
pub(super) const MAX_DECLARATIONS: usize = 100;
/// The HSL lightness at which a border is visible in both the light and the dark theme.
const VISIBLE_LIGHTNESS: (f32, f32) = (0.36, 0.62);

/// The colour of a node or edge with these `property:value` declarations, of which the first takes precedence.
///
/// A canvas has one colour for border and background. This is the `fill`, which dominates Mermaid's image, unless it
/// is grey or a tint of the `stroke`.
pub(super) fn resolve_declarations<'a>(declarations: impl IntoIterator<Item = &'a String>) -> Option<Color> {
    let declarations: Vec<_> =
        declarations.into_iter().take(MAX_DECLARATIONS).filter_map(|declaration| declaration.split_once(':')).collect();
    let find_color = |property: &str| {
        let (_, value) = declarations.iter().find(|(name, _)| name.trim() == property)?;
        parse_non_grey(value)
    };
    let rgb = match (find_color("fill"), find_color("stroke")) {
        (Some(fill), Some(stroke)) if have_similar_hue(fill, stroke) => stroke,
        (fill, stroke) => fill.or(stroke)?,
    };
    Some(to_visible_color(rgb))
}

/// `None` for grey, transparent and invalid colours.
pub(super) fn parse_color(css: &str) -> Option<Color> {
    parse_non_grey(css).map(to_visible_color)
}

fn parse_non_grey(css: &str) -> Option<Rgb> {
    let rgb = style::parse_css_color(
        super::unmask_text(css).trim_end_matches([';', ' ']).trim_end_matches("!important").trim(),
    )?;
    let (min, max) = get_channel_range(rgb);
    (max - min > MAX_GREY_CHROMA).then_some(rgb)
}

fn get_channel_range([red, green, blue]: Rgb) -> (u8, u8) {
    (red.min(green).min(blue), red.max(green).max(blue))
}

/// Each channel's position from 0 to 1 between the smallest and the largest, which depends only on the hue.
fn get_hue_profile(rgb: Rgb) -> [f32; 3] {
    let (min, max) = get_channel_range(rgb);
    rgb.map(|channel| f32::from(channel - min) / f32::from(max - min))
}

fn have_similar_hue(a: Rgb, b: Rgb) -> bool {
    get_hue_profile(a).into_iter().zip(get_hue_profile(b)).all(|(a, b)| (a - b).abs() < 0.5)
}

/// Obsidian draws a border in the stored colour, so a very light or dark one is moved to a medium lightness.
fn to_visible_color(rgb: Rgb) -> Color {
    if let Some(index) = style::PRESETS.iter().position(|&preset| preset == rgb) {
        return Color::Preset(index as u8 + 1);
    }
    let (min, max) = get_channel_range(rgb);
    let lightness = (f32::from(min) + f32::from(max)) / 510.0;
    if (VISIBLE_LIGHTNESS.0..=VISIBLE_LIGHTNESS.1).contains(&lightness) {
        return Color::Hex(style::format_hex(rgb));
    }
    let get_max_chroma = |lightness: f32| 1.0 - (2.0 * lightness - 1.0).abs();
    let saturation = (f32::from(max - min) / 255.0 / get_max_chroma(lightness)).min(0.7);
    let lightness = if lightness > 0.5 { 0.52 } else { 0.4 };
    let chroma = saturation * get_max_chroma(lightness);
    let channels = get_hue_profile(rgb).map(|share| ((lightness + chroma * (share - 0.5)) * 255.0).round() as u8);
    Color::Hex(style::format_hex(channels))
}
