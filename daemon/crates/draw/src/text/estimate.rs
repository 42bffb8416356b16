//! Line breaking without shaping, for the scripts of the embedded fonts, CJK and emoji.
//!
//! It loads no system font, so the result is the same on every machine. It ignores kerning and rare break
//! opportunities, so it tends to overestimate the line count.

use super::fonts::{Face, is_emoji, is_ideographic};
use super::style::LineBox;
use super::{Inline, TextStyle, typeset_formula};
use notes::OBJECT_REPLACEMENT;

/// The largest advance of the common emoji fonts, in ems.
const EMOJI_ADVANCE: f32 = 1.38;
const ZERO_WIDTH_JOINER: char = '\u{200d}';

/// The dimensions of a paragraph.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Extent {
    pub width: f32,
    pub height: f32,
    /// The width of the widest segment that has no break opportunity.
    pub min_width: f32,
}

/// Returns `None` if the text needs shaping. The advances of bold characters are multiplied by `bold_scale`.
pub(super) fn estimate_extent(inline: &Inline, style: TextStyle, max_width: f32, bold_scale: f32) -> Option<Extent> {
    break_lines(inline, style, max_width, bold_scale, None)
}

/// Like [`estimate_extent`], and also appends to `line_ends` the byte offset at which each line ends.
pub(super) fn break_lines(
    inline: &Inline,
    style: TextStyle,
    max_width: f32,
    bold_scale: f32,
    line_ends: Option<&mut Vec<usize>>,
) -> Option<Extent> {
    let text_box = style.get_line_box();
    let mut breaker = LineBreaker { max_width, text_box, line_box: text_box, line_ends, ..LineBreaker::default() };
    let mut previous = '\n';
    for (index, (range, marks)) in inline.spans().enumerate() {
        let (marks, size) = style.resolve_span(marks);
        if let Some(formula) = inline.get_formula(index).and_then(typeset_formula) {
            let size = formula.get_size(size, max_width);
            breaker.push_advance(formula.width * size, true);
            breaker.line_box = breaker.line_box.union(formula.get_line_box(size));
            previous = OBJECT_REPLACEMENT;
            continue;
        }
        let advances = Face::for_marks(marks).get_advances();
        for (offset, character) in inline.text[range.clone()].char_indices() {
            breaker.offset = range.start + offset;
            let ems = match advances.get(character) {
                Some(ems) if marks.bold => ems * bold_scale,
                Some(ems) => ems,
                None if is_ideographic(character) => 1.0,
                None if previous == ZERO_WIDTH_JOINER || extends_emoji(character) => 0.0,
                None if is_emoji(character) => EMOJI_ADVANCE,
                None => return None,
            };
            match character {
                '\n' => breaker.end_line(breaker.offset + 1),
                ' ' => breaker.pending_space += ems * size,
                _ => breaker.push_advance(ems * size, ems > 0.0 && can_break_between(previous, character)),
            }
            previous = character;
        }
    }
    breaker.end_line(inline.text.len());
    Some(breaker.extent)
}

#[derive(Default)]
struct LineBreaker<'a> {
    line_ends: Option<&'a mut Vec<usize>>,
    /// The byte offsets of the current character and of the last break opportunity.
    offset: usize,
    break_offset: usize,
    max_width: f32,
    /// The box of a line without formulas.
    text_box: LineBox,
    line_box: LineBox,
    extent: Extent,
    /// The width of the line up to its last break opportunity, excluding the spaces there.
    width_at_break: f32,
    line_width: f32,
    word_width: f32,
    /// The width of trailing spaces, which hang past the end of a line.
    pending_space: f32,
}

impl LineBreaker<'_> {
    fn push_advance(&mut self, advance: f32, can_break_before: bool) {
        if can_break_before {
            (self.width_at_break, self.word_width) = (self.line_width, 0.0);
            self.break_offset = self.offset;
        } else {
            self.word_width += self.pending_space;
        }
        self.line_width += std::mem::take(&mut self.pending_space);
        if self.line_width + advance > self.max_width && self.width_at_break > 0.0 {
            let word_width = self.word_width;
            self.line_width = self.width_at_break;
            self.end_line(self.break_offset);
            (self.line_width, self.word_width) = (word_width, word_width);
        }
        if self.line_width + advance > self.max_width && self.line_width > 0.0 {
            self.end_line(self.offset);
        }
        self.line_width += advance;
        self.word_width += advance;
        self.extent.min_width = self.extent.min_width.max(self.word_width);
    }

    fn end_line(&mut self, end_offset: usize) {
        if let Some(line_ends) = &mut self.line_ends {
            line_ends.push(end_offset);
        }
        self.extent.height += std::mem::replace(&mut self.line_box, self.text_box).height();
        self.extent.width = self.extent.width.max(self.line_width);
        (self.width_at_break, self.line_width, self.word_width, self.pending_space) = (0.0, 0.0, 0.0, 0.0);
    }
}

fn extends_emoji(character: char) -> bool {
    matches!(character, ZERO_WIDTH_JOINER | '\u{fe0e}' | '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}' | '\u{e0020}'..='\u{e007f}')
}

fn can_break_between(before: char, after: char) -> bool {
    if before.is_ascii() && after.is_ascii() {
        return before == ' ' || (matches!(before, '-' | '?') && after.is_ascii_alphabetic());
    }
    const NO_BREAK_AFTER: &str = "([{\"'“‘（［｛〈《「『【〔〖$￥\u{a0}";
    const NO_BREAK_BEFORE: &str = ")]},.:;!?%/-\"'”’…、。，．：；！？％）］｝〉》」』】〕〗・々〜～\u{a0}";
    let is_own_word = |character| is_ideographic(character) || character >= '\u{1f300}';
    matches!(before, ' ' | '–' | '—' | '\u{200b}' | OBJECT_REPLACEMENT)
        || ((is_own_word(before) || is_own_word(after))
            && !NO_BREAK_AFTER.contains(before)
            && !NO_BREAK_BEFORE.contains(after))
}
