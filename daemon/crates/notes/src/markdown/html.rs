//! Parses the HTML tags that cards support. Any other tag is displayed as text, so no markup passes through.

use super::{Align, Marks, Script};
use std::borrow::Cow;

/// The limit keeps parsing linear on input that never closes its tags.
const MAX_ATTRIBUTE_COUNT: usize = 32;

const INLINE_TAGS: &[&str] = &[
    "a", "abbr", "b", "big", "br", "cite", "code", "del", "em", "font", "i", "img", "ins", "kbd", "mark", "s", "samp",
    "small", "span", "strike", "strong", "sub", "sup", "tt", "u", "wbr",
];
const BLOCK_TAGS: &[&str] = &[
    "blockquote",
    "caption",
    "center",
    "col",
    "colgroup",
    "dd",
    "details",
    "div",
    "dl",
    "dt",
    "figcaption",
    "figure",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
    "li",
    "ol",
    "p",
    "pre",
    "summary",
    "table",
    "tbody",
    "td",
    "tfoot",
    "th",
    "thead",
    "tr",
    "ul",
];

fn find_supported_name(name: &str) -> Option<&'static str> {
    INLINE_TAGS.iter().chain(BLOCK_TAGS).copied().find(|supported| supported.eq_ignore_ascii_case(name))
}

pub(super) struct HtmlTag<'a> {
    pub name: &'static str,
    pub is_closing: bool,
    attributes: Vec<(&'a str, &'a str)>,
}

impl<'a> HtmlTag<'a> {
    /// Parses the supported tag that `html` starts with, and returns it with the remaining input.
    pub fn parse(html: &'a str) -> Option<(Self, &'a str)> {
        let is_delimiter = |character: char| character.is_ascii_whitespace() || "/<>=".contains(character);
        let split_name = |text: &'a str| text.split_at(text.find(is_delimiter).unwrap_or(text.len()));
        let content = html.strip_prefix('<')?;
        let (name, mut rest) = split_name(content.strip_prefix('/').unwrap_or(content));
        let mut tag =
            Self { name: find_supported_name(name)?, is_closing: content.starts_with('/'), attributes: vec![] };
        while tag.attributes.len() <= MAX_ATTRIBUTE_COUNT {
            rest = rest.trim_start_matches(|character: char| character.is_ascii_whitespace() || character == '/');
            if let Some(remaining) = rest.strip_prefix('>') {
                return Some((tag, remaining));
            }
            let (name, after_name) = Some(split_name(rest)).filter(|(name, _)| !name.is_empty())?;
            let (value, after_value) = match after_name.trim_start().strip_prefix('=').map(str::trim_start) {
                Some(text) if text.starts_with(['"', '\'']) => text[1..].split_once(&text[..1])?,
                Some(text) => text.split_at(text.find([' ', '\t', '\r', '\n', '>', '<'])?),
                None => ("", after_name),
            };
            tag.attributes.push((name, value));
            rest = after_value;
        }
        None
    }

    pub fn is_block(&self) -> bool {
        BLOCK_TAGS.contains(&self.name)
    }

    pub fn get_attribute(&self, name: &str) -> Option<Cow<'a, str>> {
        self.attributes
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| htmlize::unescape(*value))
    }

    /// Returns a CSS property from `style`, or else the presentational attribute that has the same effect.
    fn get_property(&self, property: &str, attribute: &str) -> Option<String> {
        let style = self.get_attribute("style").unwrap_or_default();
        let mut declarations = style.split(';').filter_map(|declaration| declaration.split_once(':'));
        let value =
            declarations.find(|(key, _)| key.trim().eq_ignore_ascii_case(property)).map(|(_, value)| value.into());
        value.or_else(|| self.get_attribute(attribute)).map(|value| value.trim().to_ascii_lowercase())
    }

    pub fn get_align(&self) -> Option<Align> {
        match self.get_property("text-align", "align").as_deref() {
            Some("center") => Some(Align::Center),
            Some("right") => Some(Align::Right),
            _ => (self.name == "center").then_some(Align::Center),
        }
    }

    /// Returns the width in pixels. A percentage is ignored.
    pub fn get_width(&self) -> Option<f32> {
        self.get_property("width", "width")?.trim_end_matches("px").parse::<u16>().ok().map(f32::from)
    }

    pub fn apply_style(&self, marks: &mut Marks) {
        match self.name {
            "b" | "strong" | "dt" => marks.bold = true,
            "i" | "em" | "cite" => marks.italic = true,
            "u" | "ins" => marks.underline = true,
            "s" | "del" | "strike" => marks.strike = true,
            "mark" => marks.highlight = true,
            "sub" => marks.script = Some(Script::Subscript),
            "sup" => marks.script = Some(Script::Superscript),
            _ => marks.code |= self.is_code(),
        }
        let get_style = |property| self.get_property(property, "").unwrap_or_default();
        marks.bold |= matches!(&*get_style("font-weight"), "bold" | "bolder" | "600" | "700" | "800" | "900");
        marks.italic |= get_style("font-style") == "italic";
        let color = self.get_property("color", "color").and_then(|value| value.parse::<svgtypes::Color>().ok());
        let color = color.filter(|color| color.alpha > 0).map(|color| [color.red, color.green, color.blue]);
        marks.color = color.or(marks.color);
    }

    pub fn is_code(&self) -> bool {
        matches!(self.name, "code" | "kbd" | "samp" | "tt")
    }
}
