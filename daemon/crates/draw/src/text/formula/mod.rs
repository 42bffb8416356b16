//! Typesets TeX formulas with RaTeX and the KaTeX fonts. Lengths are in ems, and y grows downwards from the top edge.

mod mathjax;

use super::cache::BoundedCache;
use super::fonts::{Face, is_emoji, is_ideographic};
use super::style::LineBox;
use crate::style::Rgb;
use notes::Formula;
use ratex_font::{FontId, katex_ttf_glyph_char};
use ratex_layout::{FallbackGlyphMetrics, LayoutOptions};
use ratex_types::color::Color;
use ratex_types::display_item::DisplayItem;
use ratex_types::math_style::MathStyle;
use ratex_types::path_command::PathCommand;
use skrifa::MetadataProvider;
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::prelude::{FontRef, LocationRef, Size};
use std::sync::Arc;

/// The size of a formula's em relative to the surrounding text, which makes their x-heights similar.
pub(crate) const FORMULA_SCALE: f32 = 1.15;
/// A longer formula is displayed as its source.
const MAX_TEX_BYTES: usize = 16_000;
const MAX_ITEM_COUNT: usize = 10_000;
/// A larger formula is scaled down to this many ems.
const MAX_WIDTH: f32 = 200.0;
const MAX_HEIGHT: f32 = 60.0;

#[derive(Debug)]
pub(crate) struct TypesetFormula {
    pub width: f32,
    pub ascent: f32,
    pub descent: f32,
    items: Vec<DisplayItem>,
}

/// One part of a formula. A `color` of `None` is the colour of the surrounding text.
pub(crate) enum FormulaShape {
    /// `commands` are scaled by `scale` and then translated to `x` and `y`. Outlines with equal `glyph_key`s are equal.
    Outline {
        glyph_key: Option<(u8, u32)>,
        commands: Vec<PathCommand>,
        x: f64,
        y: f64,
        scale: f64,
        is_filled: bool,
        color: Option<Rgb>,
    },
    /// Characters that the KaTeX fonts lack, to be drawn as ordinary text with its baseline at `y`.
    Text { text: String, x: f64, y: f64, scale: f64, color: Option<Rgb> },
}

/// Returns `None` if `formula` does not parse or exceeds the limits.
pub(crate) fn typeset_formula(formula: &Formula) -> Option<Arc<TypesetFormula>> {
    static CACHE: BoundedCache<Formula, Option<Arc<TypesetFormula>>> = BoundedCache::new(4 << 20);
    if formula.tex.len() > MAX_TEX_BYTES {
        return None;
    }
    CACHE.get_or_compute(formula, || {
        let typeset = typeset_uncached(formula);
        let item_bytes = typeset.as_ref().map_or(0, |typeset| typeset.items.len() * size_of::<DisplayItem>());
        (typeset.map(Arc::new), 200 + formula.tex.len() + formula.definitions.len() + item_bytes)
    })
}

fn typeset_uncached(formula: &Formula) -> Option<TypesetFormula> {
    let parse_formula =
        |definitions: &str| ratex_parser::Parser::new(&mathjax::translate(definitions, &formula.tex)).parse().ok();
    // An invalid definition in an earlier formula must not break one that does not use it.
    let nodes = parse_formula(&formula.definitions)
        .or_else(|| (!formula.definitions.is_empty()).then(|| parse_formula("")).flatten())?;
    let style = if formula.is_display { MathStyle::Display } else { MathStyle::Text };
    let fallback_metrics = formula.tex.chars().filter(|character| !character.is_ascii()).map(|character| {
        (character, FallbackGlyphMetrics { width: get_fallback_width(character), height: 0.75, depth: 0.15 })
    });
    let options = LayoutOptions::default().with_style(style);
    let tree = ratex_layout::layout_with_fallback_metrics(&nodes, &options, Arc::new(fallback_metrics.collect()));
    ratex_layout::validate_layout(&tree).ok()?;
    let list = ratex_layout::to_display_list(&tree);
    let [width, ascent, descent] = [list.width, list.height, list.depth].map(|length| length as f32);
    let is_valid = (width + ascent + descent).is_finite() && list.items.len() <= MAX_ITEM_COUNT;
    is_valid.then(|| TypesetFormula { width: width.max(0.0), ascent, descent: descent.max(-ascent), items: list.items })
}

/// Fallback characters are drawn at the size of the surrounding text, not at [`FORMULA_SCALE`].
fn get_fallback_width(character: char) -> f64 {
    let estimate = if is_emoji(character) {
        1.3
    } else if is_ideographic(character) {
        1.0
    } else {
        0.62
    };
    f64::from(Face::Regular.get_advances().get(character).unwrap_or(estimate) / FORMULA_SCALE)
}

impl TypesetFormula {
    pub fn height(&self) -> f32 {
        self.ascent + self.descent
    }

    /// Returns the pixels per em in text of `font_size`, reduced so that the formula fits in `max_width` pixels.
    pub fn get_size(&self, font_size: f32, max_width: f32) -> f32 {
        let clamp = (MAX_WIDTH / self.width).min(MAX_HEIGHT / self.height()).min(1.0);
        (font_size * FORMULA_SCALE * clamp).min(max_width / self.width)
    }

    pub(super) fn get_line_box(&self, size: f32) -> LineBox {
        LineBox { ascent: (self.ascent * size).ceil(), descent: (self.descent * size).ceil() }
    }

    pub fn to_shapes(&self) -> Vec<FormulaShape> {
        let mut shapes = Vec::new();
        for item in &self.items {
            let (DisplayItem::GlyphPath { x, y, color, .. }
            | DisplayItem::Line { x, y, color, .. }
            | DisplayItem::Rect { x, y, color, .. }
            | DisplayItem::Path { x, y, color, .. }) = *item;
            // Content far outside the box, as after a huge negative kern, would be drawn over other cards.
            let is_inside = |position: f64, length: f32| (-1.0..=f64::from(length) + 1.0).contains(&position);
            if color.a == 0.0 || !is_inside(x, self.width) || !is_inside(y, self.height()) {
                continue;
            }
            let color =
                (color != Color::BLACK).then(|| [color.r, color.g, color.b].map(|value| (value * 255.0).round() as u8));
            let to_outline = |glyph_key, commands, scale, is_filled| FormulaShape::Outline {
                glyph_key,
                commands,
                x,
                y,
                scale,
                is_filled,
                color,
            };
            let to_rectangle = |top: f64, width: f64, height: f64| {
                let (right, bottom) = (
                    width.min(f64::from(self.width) + 1.0 - x),
                    (top + height).min(f64::from(self.height()) + 1.0 - y),
                );
                let corners = [(right, top), (right, bottom), (0.0, bottom)].map(|(x, y)| PathCommand::LineTo { x, y });
                to_outline(
                    None,
                    [&[PathCommand::MoveTo { x: 0.0, y: top }], &corners[..], &[PathCommand::Close]].concat(),
                    1.0,
                    true,
                )
            };
            let shape = match item {
                DisplayItem::Line { width, thickness, .. } => to_rectangle(-thickness / 2.0, *width, *thickness),
                DisplayItem::Rect { width, height, .. } => to_rectangle(0.0, *width, *height),
                DisplayItem::Path { commands, fill, .. } => to_outline(None, commands.clone(), 1.0, *fill),
                DisplayItem::GlyphPath { scale, font, char_code, .. } => {
                    let glyph =
                        FontId::parse(font).and_then(|font| Some((font as u8, load_outline(font, *char_code)?)));
                    match (glyph, char::from_u32(*char_code)) {
                        (Some((font, commands)), _) => to_outline(Some((font, *char_code)), commands, *scale, true),
                        (None, Some(character)) if !character.is_control() => {
                            if extend_text(shapes.last_mut(), character, x, y) {
                                continue;
                            }
                            FormulaShape::Text { text: character.into(), x, y, scale: *scale, color }
                        }
                        _ => continue,
                    }
                }
            };
            shapes.push(shape);
        }
        shapes
    }
}

/// Appends `character` to `shape` if that is text that ends at `next_x` and `next_y`, so that words are shaped whole.
fn extend_text(shape: Option<&mut FormulaShape>, character: char, next_x: f64, next_y: f64) -> bool {
    let Some(FormulaShape::Text { text, x, y, scale, .. }) = shape else { return false };
    let end = *x + *scale * text.chars().map(get_fallback_width).sum::<f64>();
    let is_adjacent = *y == next_y && (end - next_x).abs() < 0.02 && text.len() < 200;
    text.extend(is_adjacent.then_some(character));
    is_adjacent
}

fn load_outline(font_id: FontId, char_code: u32) -> Option<Vec<PathCommand>> {
    let data = ratex_katex_fonts::ttf_bytes(&format!("KaTeX_{}.ttf", font_id.as_str()))?;
    let font = FontRef::new(&data).ok()?;
    let glyph = font.outline_glyphs().get(font.charmap().map(katex_ttf_glyph_char(font_id, char_code))?)?;
    let units_per_em = font.metrics(Size::unscaled(), LocationRef::default()).units_per_em.into();
    let mut pen = EmPen { commands: Vec::new(), units_per_em };
    glyph.draw(DrawSettings::unhinted(Size::unscaled(), LocationRef::default()), &mut pen).ok()?;
    Some(pen.commands)
}

/// Converts font units, whose y axis points up, to ems.
struct EmPen {
    commands: Vec<PathCommand>,
    units_per_em: f64,
}

impl EmPen {
    fn convert(&self, x: f32, y: f32) -> (f64, f64) {
        (f64::from(x) / self.units_per_em, -f64::from(y) / self.units_per_em)
    }
}

impl OutlinePen for EmPen {
    fn move_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.convert(x, y);
        self.commands.push(PathCommand::MoveTo { x, y });
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.convert(x, y);
        self.commands.push(PathCommand::LineTo { x, y });
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let ((x1, y1), (x, y)) = (self.convert(x1, y1), self.convert(x, y));
        self.commands.push(PathCommand::QuadTo { x1, y1, x, y });
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let ((x1, y1), (x2, y2), (x, y)) = (self.convert(x1, y1), self.convert(x2, y2), self.convert(x, y));
        self.commands.push(PathCommand::CubicTo { x1, y1, x2, y2, x, y });
    }

    fn close(&mut self) {
        self.commands.push(PathCommand::Close);
    }
}
