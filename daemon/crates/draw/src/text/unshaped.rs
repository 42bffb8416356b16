//! Text runs without glyphs, for SVG, where the viewer shapes the text. This is many times faster than shaping.

use super::estimate::{Extent, break_lines};
use super::fonts::{Face, is_ideographic};
use super::shaping::create_run;
use super::{Align, DisplayItem, Inline, TextStyle};

/// Lays out a paragraph whose top left corner is `x`, `y`. Returns `None` if it has a formula, or a character whose
/// width only a system font knows.
pub(super) fn layout_unshaped(
    inline: &Inline,
    style: TextStyle,
    x: f32,
    y: f32,
    max_width: f32,
) -> Option<(Vec<DisplayItem>, Extent)> {
    let mut line_ends = Vec::new();
    let extent = break_lines(inline, style, max_width, 1.0, Some(&mut line_ends))?;
    let (mut items, mut line_start, mut span_index) = (Vec::new(), 0, 0);
    for (line_index, line_end) in line_ends.into_iter().enumerate() {
        let baseline = y + line_index as f32 * style.line_height + style.get_line_box().ascent;
        let visible_end = line_start + inline.text[line_start..line_end].trim_end_matches([' ', '\n']).len();
        let (mut runs, mut line_width) = (Vec::new(), 0.0);
        while line_start < visible_end {
            while inline.get_span(span_index).0.end <= line_start {
                span_index += 1;
            }
            if inline.get_formula(span_index).is_some() {
                return None;
            }
            let run_end = inline.get_span(span_index).0.end.min(visible_end);
            let mut run = create_run(inline, style, span_index, false, baseline);
            run.text.push_str(&inline.text[line_start..run_end]);
            let advances = Face::for_marks(run.marks).get_advances();
            let get_advance = |character| advances.get(character).or(is_ideographic(character).then_some(1.0));
            (run.x, run.width) = (line_width, run.size * run.text.chars().map(get_advance).sum::<Option<f32>>()?);
            (line_width, line_start) = (line_width + run.width, run_end);
            runs.push(run);
        }
        let indent = match style.align {
            Align::Center if max_width.is_finite() => (max_width - line_width) / 2.0,
            Align::Right if max_width.is_finite() => max_width - line_width,
            _ => 0.0,
        };
        runs.iter_mut().for_each(|run| run.x += x + indent);
        items.extend(runs.into_iter().map(DisplayItem::Text));
        line_start = line_end;
    }
    Some((items, extent))
}
