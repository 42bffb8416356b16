//! Serializes a formula as inline SVG.

use crate::style::format_hex;
use crate::text::{FORMULA_SCALE, FormulaShape, typeset_formula};
use foldhash::HashSet;
use htmlize::{escape_attribute, escape_text};
use notes::Formula;
use ratex_types::path_command::PathCommand;
use std::fmt::Write;

/// SVG user units per em, which keeps all coordinates integers.
const UNITS_PER_EM: f64 = 1000.0;

/// The glyphs whose outlines the card's HTML already contains. An id depends only on the glyph, so it may recur in
/// other cards of the page.
pub(super) type GlyphDefinitions = HashSet<(u8, u32)>;

fn to_units(ems: f64) -> i64 {
    (ems * UNITS_PER_EM).round() as i64
}

/// Returns false, and writes nothing, if `source` cannot be typeset.
pub(super) fn write_svg(html: &mut String, source: &Formula, glyphs: &mut GlyphDefinitions) -> bool {
    let Some(formula) = typeset_formula(source) else { return false };
    let size = formula.get_size(1.0, f32::INFINITY);
    _ = write!(
        html,
        r#"<svg class="formula{}" role="img" aria-label="{}" width="{:.3}em" height="{:.3}em" data-descent="{:.3}" viewBox="0 0 {} {}">"#,
        if source.is_display { " display" } else { "" },
        escape_attribute(source.tex.trim()),
        formula.width * size,
        formula.height() * size,
        formula.descent * size,
        to_units(formula.width.into()).max(1),
        to_units(formula.height().into()).max(1),
    );
    for shape in formula.to_shapes() {
        let (FormulaShape::Outline { x, y, scale, color, .. } | FormulaShape::Text { x, y, scale, color, .. }) = shape;
        let (x, y) = (to_units(x), to_units(y));
        let paint = color.map_or_else(|| "currentColor".to_owned(), format_hex);
        let fill = if color.is_some() { format!(r#" fill="{paint}""#) } else { String::new() };
        let transform = format!(r#"transform="translate({x} {y})scale({scale:.2})""#);
        _ = match shape {
            FormulaShape::Outline { glyph_key: Some((font, code)), commands, .. } => {
                if glyphs.insert((font, code)) {
                    _ = write!(html, r#"<defs><path id="glyph{font}-{code}" d="{}"/></defs>"#, format_path(&commands));
                }
                let position = if scale == 1.0 { format!(r#"x="{x}" y="{y}""#) } else { transform };
                write!(html, r##"<use href="#glyph{font}-{code}" {position}{fill}/>"##)
            }
            FormulaShape::Outline { commands, is_filled, .. } => {
                let paint =
                    if is_filled { fill } else { format!(r#" fill="none" stroke="{paint}" stroke-width="40""#) };
                write!(html, r#"<path d="{}" {transform}{paint}/>"#, format_path(&commands))
            }
            FormulaShape::Text { text, .. } => {
                let font_size = to_units(scale / f64::from(FORMULA_SCALE));
                write!(html, r#"<text x="{x}" y="{y}" font-size="{font_size}"{fill}>{}</text>"#, escape_text(text))
            }
        };
    }
    html.push_str("</svg>");
    true
}

fn format_path(commands: &[PathCommand]) -> String {
    let mut path = String::new();
    for command in commands {
        let (letter, coordinates): (char, &[f64]) = match *command {
            PathCommand::MoveTo { x, y } => ('M', &[x, y]),
            PathCommand::LineTo { x, y } => ('L', &[x, y]),
            PathCommand::QuadTo { x1, y1, x, y } => ('Q', &[x1, y1, x, y]),
            PathCommand::CubicTo { x1, y1, x2, y2, x, y } => ('C', &[x1, y1, x2, y2, x, y]),
            PathCommand::Close => ('Z', &[]),
        };
        path.push(letter);
        for (index, &coordinate) in coordinates.iter().enumerate() {
            _ = write!(path, "{}{}", if index == 0 { "" } else { " " }, to_units(coordinate));
        }
    }
    path
}
