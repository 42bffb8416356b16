//! Measures Markdown and breaks it into lines. Sizing, lint and every image format share this layout.
//!
//! `ui/src/render/card-text.css` gives the browser the same dimensions.

mod cache;
mod diagram;
mod display_item;
mod estimate;
mod fonts;
mod formula;
mod highlight;
mod layout;
mod positioned_glyph;
mod shaping;
mod style;
mod unshaped;

pub(crate) use diagram::{Diagram, build_diagram};
pub(crate) use display_item::{DisplayItem, FormulaPlacement};
pub(crate) use fonts::{EMBEDDED_FONTS, Face, is_emoji, is_ideographic};
pub(crate) use formula::{FORMULA_SCALE, FormulaShape, TypesetFormula, typeset_formula};
pub(crate) use highlight::highlight_code;
pub(crate) use layout::{RESERVED_EMBED_HEIGHT, TextLayout, is_right_to_left};
pub(crate) use notes::{Align, Block, Inline, Marks, strip_front_matter, to_plain_text};
pub(crate) use positioned_glyph::PositionedGlyph;
pub(crate) use shaping::{Glyphs, Run};
pub(crate) use style::{ColorRole, TextStyle, get_callout_hue};

/// The length of the prefix of a text that is laid out, which is more than any card displays without scrolling.
pub(crate) const MAX_SOURCE_BYTES: usize = 60_000;

pub(crate) fn parse(source: &str) -> Vec<Block> {
    notes::parse_prefix(source, MAX_SOURCE_BYTES)
}

pub(crate) fn is_image_path(path: &str) -> bool {
    notes::FileKind::from_path(path) == notes::FileKind::Image
}

#[cfg(test)]
mod tests;
