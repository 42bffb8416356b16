//! The styled text of one paragraph.

use super::{Formula, Target};
use std::ops::Range;
use std::sync::Arc;

/// Represents a formula in [`Inline::text`].
pub const OBJECT_REPLACEMENT: char = '\u{fffc}';

/// The style of a span.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Marks {
    pub bold: bool,
    pub italic: bool,
    pub code: bool,
    /// Code in a code block, which has no background of its own.
    pub verbatim: bool,
    pub strike: bool,
    pub underline: bool,
    pub highlight: bool,
    pub link: bool,
    pub tag: bool,
    /// A no-break space that pads inline code or a tag. It is not part of the user's text.
    pub padding: bool,
    pub script: Option<Script>,
    /// The class of a token in highlighted code.
    pub token: Option<TokenKind>,
    pub color: Option<[u8; 3]>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Script {
    Subscript,
    Superscript,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TokenKind {
    Comment,
    Keyword,
    Function,
    Property,
    String,
    Type,
    Constant,
}

/// Data that a span carries in addition to its style.
#[derive(Debug, Clone, PartialEq)]
pub enum Annotation {
    Link(Target),
    /// The span's text is one [`OBJECT_REPLACEMENT`].
    Formula(Formula),
}

#[derive(Debug, Clone, PartialEq)]
struct Span {
    end: usize,
    marks: Marks,
    annotation: Option<Arc<Annotation>>,
}

/// Styled text. It contains no control character other than `\n`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inline {
    pub text: String,
    spans: Vec<Span>,
}

impl Inline {
    /// Creates text that keeps its spaces and line breaks.
    pub fn verbatim(text: &str, marks: Marks) -> Self {
        let mut inline = Self::default();
        inline.push_verbatim(text, marks);
        inline
    }

    pub fn spans(&self) -> impl ExactSizeIterator<Item = (Range<usize>, Marks)> {
        (0..self.spans.len()).map(|index| self.get_span(index))
    }

    pub fn get_span(&self, index: usize) -> (Range<usize>, Marks) {
        let start = index.checked_sub(1).map_or(0, |previous| self.spans[previous].end);
        (start..self.spans[index].end, self.spans[index].marks)
    }

    pub fn get_annotation(&self, span_index: usize) -> Option<&Annotation> {
        self.spans[span_index].annotation.as_deref()
    }

    pub fn get_formula(&self, span_index: usize) -> Option<&Formula> {
        if let Annotation::Formula(formula) = self.get_annotation(span_index)? { Some(formula) } else { None }
    }

    /// Returns a copy in which each formula that `is_replaced` selects has become its source text.
    pub fn replace_formulas_with_source(&self, is_replaced: impl Fn(&Formula) -> bool) -> Self {
        let mut copy = Self::default();
        for (index, (range, marks)) in self.spans().enumerate() {
            match self.get_formula(index).filter(|formula| is_replaced(formula)) {
                Some(formula) => copy.push_verbatim(&formula.to_source(), marks),
                None => {
                    copy.text.push_str(&self.text[range]);
                    copy.end_span(marks, self.spans[index].annotation.clone());
                }
            }
        }
        copy
    }

    /// Returns the text without padding, and with each formula as its source.
    pub fn to_plain_text(&self) -> String {
        let mut text = String::with_capacity(self.text.len());
        for (index, (range, _)) in self.spans().enumerate().filter(|(_, (_, marks))| !marks.padding) {
            match self.get_formula(index) {
                Some(formula) => text.push_str(&formula.to_source()),
                None => text.push_str(&self.text[range]),
            }
        }
        text
    }

    pub fn push_verbatim(&mut self, text: &str, marks: Marks) {
        for character in text.chars() {
            match character {
                '\t' => self.text.push_str("    "),
                _ if character == '\n' || is_printable(character) => self.text.push(character),
                _ => {}
            }
        }
        self.end_span(marks, None);
    }

    /// Appends text and collapses runs of whitespace, as a browser does.
    pub(super) fn push(&mut self, text: &str, marks: Marks, annotation: Option<Arc<Annotation>>) {
        self.text.reserve(text.len());
        for character in text.chars() {
            if character.is_ascii_whitespace() {
                if !self.is_at_word_start() {
                    self.text.push(' ');
                }
            } else if is_printable(character) {
                self.text.push(character);
            }
        }
        self.end_span(marks, annotation);
    }

    pub(super) fn push_formula(&mut self, formula: Formula, marks: Marks) {
        self.text.push(OBJECT_REPLACEMENT);
        self.spans.push(Span { end: self.text.len(), marks, annotation: Some(Arc::new(Annotation::Formula(formula))) });
    }

    pub(super) fn is_at_word_start(&self) -> bool {
        matches!(self.text.as_bytes().last(), None | Some(b' ' | b'\n'))
    }

    /// Removes one trailing line break and then trailing spaces, as a browser does.
    pub(super) fn trim_end(mut self) -> Self {
        self.truncate(self.text.strip_suffix('\n').unwrap_or(&self.text).trim_end_matches(' ').len());
        self
    }

    /// Removes and returns the text from the byte `offset` on.
    pub fn split_off(&mut self, offset: usize) -> Self {
        let following = self.spans.iter().filter(|span| span.end > offset);
        let spans = following.map(|span| Span { end: span.end - offset, ..span.clone() }).collect();
        let rest = Self { text: self.text[offset..].to_owned(), spans };
        self.truncate(offset);
        rest
    }

    fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        let span_count = self.spans().take_while(|(range, _)| range.start < length).count();
        self.spans.truncate(span_count);
        if let Some(span) = self.spans.last_mut() {
            span.end = length;
        }
    }

    /// Assigns `marks` and `annotation` to the text after the last span.
    fn end_span(&mut self, marks: Marks, annotation: Option<Arc<Annotation>>) {
        let end = self.text.len();
        let is_formula = matches!(annotation.as_deref(), Some(Annotation::Formula(_)));
        match self.spans.last_mut() {
            Some(last) if last.end == end => {}
            Some(last) if last.marks == marks && last.annotation == annotation && !is_formula => last.end = end,
            None if end == 0 => {}
            _ => self.spans.push(Span { end, marks, annotation }),
        }
    }
}

/// Returns false for characters that XML cannot contain, and for line separators that a browser does not break at.
fn is_printable(character: char) -> bool {
    !character.is_control()
        && !matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{fdd0}'..='\u{fdef}' | '\u{fffc}' | '\u{fffe}' | '\u{ffff}'
        )
}
