//! The style that text inherits from its block.

use super::{Align, Marks};
use notes::TokenKind;

/// The purpose of a colour. The theme provides its value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ColorRole {
    Text,
    Muted,
    Rule,
    Accent,
    /// The background of code and of table headers.
    Panel,
    /// A hue is a preset colour from 1 to 6, or 0 for blue.
    Hue(u8),
    HuePanel(u8),
    /// A hue mixed with the text colour, for a token of highlighted code.
    Token(u8),
}

impl ColorRole {
    pub fn for_token(kind: TokenKind) -> Self {
        match kind {
            TokenKind::Comment => Self::Muted,
            TokenKind::Property => Self::Token(0),
            TokenKind::Keyword => Self::Token(1),
            TokenKind::Function => Self::Token(2),
            TokenKind::String => Self::Token(4),
            TokenKind::Type => Self::Token(5),
            TokenKind::Constant => Self::Token(6),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct TextStyle {
    pub size: f32,
    pub line_height: f32,
    pub bold: bool,
    pub strike: bool,
    pub align: Align,
    pub color_role: ColorRole,
}

impl TextStyle {
    pub const BODY: TextStyle = TextStyle::new(16.0, 24.0);

    pub const fn new(size: f32, line_height: f32) -> Self {
        Self { size, line_height, bold: false, strike: false, align: Align::Start, color_role: ColorRole::Text }
    }

    /// Returns the marks of a span combined with the inherited ones, and the span's font size.
    pub(super) fn resolve_span(&self, marks: Marks) -> (Marks, f32) {
        let code_scale = if (marks.code || marks.tag) && !marks.padding { 0.875 } else { 1.0 };
        let script_scale = if marks.script.is_some() { 0.75 } else { 1.0 };
        let marks = Marks { bold: marks.bold || self.bold, strike: marks.strike || self.strike, ..marks };
        (marks, self.size * code_scale * script_scale)
    }

    /// Returns the box of a line that contains only text, by Inter's ascent and descent.
    pub(super) fn get_line_box(&self) -> LineBox {
        let ascent = self.line_height / 2.0 + self.size * 0.364;
        LineBox { ascent, descent: self.line_height - ascent }
    }
}

/// The extent of a line above and below its baseline.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct LineBox {
    pub ascent: f32,
    pub descent: f32,
}

impl LineBox {
    pub fn union(self, other: Self) -> Self {
        Self { ascent: self.ascent.max(other.ascent), descent: self.descent.max(other.descent) }
    }

    pub fn height(self) -> f32 {
        self.ascent + self.descent
    }
}

/// Returns the hue of a callout; see [`ColorRole::Hue`].
pub(crate) fn get_callout_hue(kind: &str) -> u8 {
    match kind {
        "failure" | "fail" | "missing" | "danger" | "error" | "bug" => 1,
        "warning" | "caution" | "attention" | "question" | "help" | "faq" => 2,
        "success" | "check" | "done" => 4,
        "abstract" | "summary" | "tldr" | "tip" | "hint" | "important" => 5,
        "example" => 6,
        _ => 0,
    }
}
