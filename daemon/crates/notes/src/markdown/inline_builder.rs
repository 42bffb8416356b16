//! Builds a paragraph from text and nested styles, and recognizes highlights, tags and bare URLs.

use super::{Annotation, Formula, Inline, Marks, Target};
use std::sync::Arc;

/// Styles that are nested deeper are ignored.
const MAX_STYLE_DEPTH: usize = 64;
const HIGHLIGHT: &str = "==";

#[derive(Default)]
pub(super) struct InlineBuilder {
    inline: Inline,
    open_styles: Vec<OpenStyle>,
}

#[derive(Clone, Default)]
struct OpenStyle {
    /// The Markdown delimiter or HTML tag that closes the style.
    name: &'static str,
    marks: Marks,
    link: Option<Arc<Annotation>>,
}

impl InlineBuilder {
    fn get_style(&self) -> OpenStyle {
        self.open_styles.last().cloned().unwrap_or_default()
    }

    pub fn open_style(&mut self, name: &'static str, update: impl FnOnce(&mut Marks)) {
        let mut style = OpenStyle { name, ..self.get_style() };
        update(&mut style.marks);
        self.push_style(style);
    }

    pub fn open_link(&mut self, name: &'static str, target: Target) {
        let marks = Marks { link: true, ..self.get_style().marks };
        self.push_style(OpenStyle { name, marks, link: Some(Arc::new(Annotation::Link(target))) });
    }

    fn push_style(&mut self, style: OpenStyle) {
        if self.open_styles.len() < MAX_STYLE_DEPTH {
            self.open_styles.push(style);
        }
    }

    pub fn close_style(&mut self, name: &str) {
        if let Some(index) = self.open_styles.iter().rposition(|style| style.name == name) {
            self.open_styles.truncate(index);
        }
    }

    pub fn close_all_styles(&mut self) {
        self.open_styles.clear();
    }

    /// Returns the text so far, unless it is empty. Open styles continue in the next paragraph.
    pub fn take_inline(&mut self) -> Option<Inline> {
        let inline = std::mem::take(&mut self.inline);
        (!inline.text.is_empty()).then(|| inline.trim_end())
    }

    pub fn is_empty(&self) -> bool {
        self.inline.text.is_empty()
    }

    /// Appends text in which no syntax is recognized.
    pub fn push_literal(&mut self, text: &str) {
        let style = self.get_style();
        self.inline.push(text, style.marks, style.link);
    }

    pub fn push_styled(&mut self, text: &str, update: impl FnOnce(&mut Marks)) {
        let mut style = self.get_style();
        update(&mut style.marks);
        self.inline.push(text, style.marks, style.link);
    }

    pub fn push_padding(&mut self, update: impl FnOnce(&mut Marks)) {
        self.push_styled("\u{a0}", |marks| {
            update(marks);
            marks.padding = true;
        });
    }

    pub fn push_padded(&mut self, text: &str, update: impl Fn(&mut Marks)) {
        self.push_padding(&update);
        self.push_styled(text, &update);
        self.push_padding(&update);
    }

    pub fn push_link(&mut self, label: &str, target: Target) {
        let marks = Marks { link: true, ..self.get_style().marks };
        self.inline.push(label, marks, Some(Arc::new(Annotation::Link(target))));
    }

    pub fn push_line_break(&mut self) {
        self.inline.push_verbatim("\n", Marks::default());
    }

    pub fn push_formula(&mut self, formula: Formula) {
        self.inline.push_formula(formula, self.get_style().marks);
    }

    /// Appends Markdown text. `has_later_delimiter` is whether the rest of the paragraph contains `==`.
    pub fn push_text(&mut self, mut text: &str, has_later_delimiter: bool) {
        while let Some((before, after)) = text.split_once(HIGHLIGHT) {
            self.push_words(before);
            if self.open_styles.iter().any(|style| style.name == HIGHLIGHT) {
                self.close_style(HIGHLIGHT);
            } else if !after.starts_with([' ', '=']) && (after.contains(HIGHLIGHT) || has_later_delimiter) {
                self.open_style(HIGHLIGHT, |marks| marks.highlight = true);
            } else {
                self.push_literal(HIGHLIGHT);
            }
            text = after;
        }
        self.push_words(text);
    }

    /// Appends text in which `#tags` and bare URLs are styled.
    fn push_words(&mut self, text: &str) {
        if self.get_style().marks.link || !text.contains(['#', ':']) {
            return self.push_literal(text);
        }
        for word in text.split_inclusive(' ') {
            let url_start = word.find("https://").or_else(|| word.find("http://"));
            let styled_end = if let Some(length) = measure_tag(word).filter(|_| self.inline.is_at_word_start()) {
                self.push_padded(&word[..length], |marks| marks.tag = true);
                length
            } else if let Some(start) = url_start {
                let url = trim_url(&word[start..]);
                self.push_literal(&word[..start]);
                self.push_link(url, Target::Url(url.to_owned()));
                start + url.len()
            } else {
                0
            };
            self.push_literal(&word[styled_end..]);
        }
    }
}

/// Removes the punctuation of the sentence around a bare URL.
fn trim_url(word: &str) -> &str {
    let url = word.split(['，', '。', '）', '、', '；', '"', '<']).next().unwrap_or(word);
    let has_parentheses = url.contains('(');
    url.trim_end_matches(|character| " .,;:!?".contains(character) || (character == ')' && !has_parentheses))
}

/// Returns the byte length of the tag that `text` starts with. A number such as `#12` is not a tag.
pub(crate) fn measure_tag(text: &str) -> Option<usize> {
    let name = text.strip_prefix('#')?;
    let is_terminator = |character: char| !character.is_alphanumeric() && !matches!(character, '_' | '-' | '/');
    let length = name.find(is_terminator).unwrap_or(name.len());
    name[..length].chars().any(|character| !character.is_ascii_digit()).then_some(length + 1)
}
