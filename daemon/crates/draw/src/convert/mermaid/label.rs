//! A Mermaid label, which is text with entities and simple HTML, as a card's Markdown or as plain text.

use super::markup::{BLOCK_TAGS, KEPT_TAGS, Token, decode_entities, get_attribute, tokenize_markup};
use super::unmask_text;
use crate::convert::escape::{Escaper, format_link};
use crate::convert::{Builder, Feature};
use crate::text;
use merman_model::text::{decode_html_entities_to_unicode, decode_mermaid_entity_placeholders};

/// More deeply nested formatting is ignored.
const MAX_OPEN_TAGS: usize = 8;

#[derive(Default)]
pub(super) struct Label {
    lines: Vec<Line>,
    /// Whether `*`, `_` and backticks in the text are Markdown.
    is_markdown: bool,
    dropped: Vec<Feature>,
}

#[derive(Default)]
struct Line {
    kind: LineKind,
    spans: Vec<Span>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum LineKind {
    #[default]
    Text,
    Rule,
    /// A list item, with its number in an ordered list.
    Item(Option<usize>),
}

struct Span {
    text: String,
    formats: Vec<Format>,
}

#[derive(Clone, PartialEq)]
enum Format {
    Bold,
    Italic,
    Math,
    Link(String),
    Tag(&'static str),
}

impl Label {
    /// Parses a label of the parser's model.
    pub fn parse(source: &str) -> Self {
        Self::parse_as(source, false)
    }

    /// `is_markdown` says whether the label is a Markdown string.
    pub fn parse_as(source: &str, is_markdown: bool) -> Self {
        // The author's own entities are masked, so these are the ones that the parser's HTML sanitiser added.
        let source = unmask_text(&decode_html_entities_to_unicode(&decode_mermaid_entity_placeholders(source)));
        // `\n` is a line break, except in a Windows path or a formula.
        let is_literal = source.contains(":\\") || source.contains("$$") || source.contains("\\\\");
        let source = if is_literal { source } else { source.replace("\\n", "\n") };
        let mut label = Self { lines: vec![Line::default()], is_markdown, dropped: Vec::new() };
        label.read_tokens(tokenize_markup(&source, is_markdown));
        for line in &mut label.lines {
            line.trim();
        }
        while label.lines.pop_if(|line| line.is_blank()).is_some() {}
        label.lines.drain(..label.lines.iter().take_while(|line| line.is_blank()).count());
        label
    }

    /// Records what the label lost as a warning about the element `id`.
    pub fn record_dropped_features(self, id: &str, builder: &mut Builder) -> Self {
        self.dropped.iter().for_each(|&feature| builder.record_dropped(feature, id));
        self
    }

    fn read_tokens(&mut self, tokens: Vec<Token>) {
        let mut open_tags: Vec<(&str, Option<Format>)> = Vec::new();
        let mut item_number = None;
        // The name of an icon or image, which is the text of a label that has no other.
        let mut fallback_text = String::new();
        for token in tokens {
            let list_formats = || open_tags.iter().filter_map(|(_, format)| format.clone()).collect::<Vec<_>>();
            match token {
                Token::Text(text) => {
                    let words = text.split_inclusive([' ', '\n']).map(|word| match parse_icon_name(word.trim_end()) {
                        Some(name) => {
                            self.dropped.push(Feature::Icon);
                            fallback_text = name.to_owned();
                            &word[word.trim_end().len()..]
                        }
                        None => word,
                    });
                    let text: String = words.collect();
                    self.push_text(&text, list_formats());
                }
                Token::Math(formula) => self.push_span(formula.trim().to_owned(), vec![Format::Math]),
                Token::Open { name: "br", .. } | Token::Close { name: "br", .. } => self.lines.push(Line::default()),
                Token::Open { name: "hr", .. } => {
                    self.start_line(LineKind::Rule);
                    self.start_line(LineKind::Text);
                }
                Token::Open { name: "li", .. } => {
                    item_number = item_number.map(|number| number + 1);
                    self.start_line(LineKind::Item(item_number));
                }
                Token::Open { name: "img", source } => {
                    self.dropped.push(Feature::Image);
                    fallback_text = get_attribute(source, "alt").unwrap_or("image").to_owned();
                }
                Token::Open { name, source } => {
                    let format = self.get_format(name, source);
                    open_tags.extend((open_tags.len() < MAX_OPEN_TAGS).then_some((name, format)));
                    if BLOCK_TAGS.contains(&name) {
                        self.start_line(LineKind::Text);
                    }
                    item_number = if matches!(name, "ol" | "ul") { (name == "ol").then_some(0) } else { item_number };
                }
                Token::Close { name, .. } => {
                    if let Some(index) = open_tags.iter().rposition(|(open_name, _)| *open_name == name) {
                        open_tags.remove(index);
                    }
                    match name {
                        "td" | "th" => self.push_text(" ", Vec::new()),
                        _ if name == "li" || BLOCK_TAGS.contains(&name) => self.start_line(LineKind::Text),
                        _ => {}
                    }
                }
            }
        }
        if self.lines.iter().flat_map(|line| &line.spans).all(|span| span.text.trim().is_empty()) {
            self.push_text(&fallback_text, Vec::new());
        }
    }

    fn get_format(&mut self, name: &'static str, tag: &str) -> Option<Format> {
        if tag.contains("fa-") {
            self.dropped.push(Feature::Icon);
        } else if name == "font" || get_attribute(tag, "style").is_some() {
            self.dropped.push(Feature::TextStyle);
        }
        match name {
            "b" | "strong" | "th" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => Some(Format::Bold),
            "i" | "em" => Some(Format::Italic),
            "a" => {
                let url = decode_entities(get_attribute(tag, "href")?);
                let is_supported = format_link("", &url).is_some();
                self.dropped.extend((!is_supported).then_some(Feature::Link));
                is_supported.then_some(Format::Link(url))
            }
            _ => KEPT_TAGS.contains(&name).then_some(Format::Tag(name)),
        }
    }

    /// Starts a line of this kind, or reuses the current one if it is empty.
    fn start_line(&mut self, kind: LineKind) {
        let is_empty = |line: &Line| line.kind == LineKind::Text && line.spans.iter().all(|s| s.text.trim().is_empty());
        self.lines.pop_if(|line| is_empty(line));
        self.lines.push(Line { kind, spans: Vec::new() });
    }

    fn push_text(&mut self, text: &str, formats: Vec<Format>) {
        for (index, line) in decode_entities(text).split('\n').enumerate() {
            if index > 0 {
                self.lines.push(Line::default());
            }
            self.push_span(line.replace(char::is_control, " "), formats.clone());
        }
    }

    /// Appends to the current line, with runs of spaces collapsed as in HTML.
    fn push_span(&mut self, text: String, formats: Vec<Format>) {
        let Some(Line { spans, .. }) = self.lines.last_mut() else { return };
        let mut follows_space = spans.last().is_none_or(|span| span.text.ends_with(' '));
        let is_kept = |&c: &char| !(std::mem::replace(&mut follows_space, c == ' ') && c == ' ');
        let text: String = text.chars().filter(is_kept).collect();
        match spans.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.formats == formats => last.text.push_str(&text),
            _ => spans.push(Span { text, formats }),
        }
    }

    /// The label as a card's text.
    pub fn to_markdown(&self) -> String {
        let iter_spans = || self.lines.iter().flat_map(|line| &line.spans);
        let escaper = match iter_spans().all(|span| span.formats.is_empty()) {
            true => Escaper::for_whole_text(&iter_spans().map(|span| span.text.as_str()).collect::<String>()),
            false => Escaper::new(),
        };
        let escaper = if self.is_markdown { escaper.keep_emphasis() } else { escaper };
        let mut markdown = String::new();
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(previous) = index.checked_sub(1).map(|previous| &self.lines[previous]) {
                let is_new_block = std::mem::discriminant(&previous.kind) != std::mem::discriminant(&line.kind);
                markdown.push_str(if is_new_block { "\n\n" } else { "\n" });
            }
            match line.kind {
                LineKind::Text => {}
                // `---` at the start of a card would open front matter.
                LineKind::Rule => markdown.push_str(if index == 0 { "***" } else { "---" }),
                LineKind::Item(None) => markdown.push_str("- "),
                LineKind::Item(Some(number)) => markdown.push_str(&format!("{number}. ")),
            }
            markdown.push_str(&line.to_markdown(&escaper));
        }
        markdown
    }

    /// Markdown without line breaks, for a heading or a table cell.
    pub fn to_single_line(&self) -> String {
        let escaper = if self.is_markdown { Escaper::new().keep_emphasis() } else { Escaper::new() };
        let lines = self.lines.iter().filter(|line| !line.spans.is_empty());
        lines.map(|line| line.to_markdown(&escaper)).collect::<Vec<_>>().join(" ")
    }

    /// The label as a heading, or in bold if it has several lines.
    pub fn into_heading(self, level: usize) -> String {
        match &self.lines[..] {
            [line] if line.kind == LineKind::Text && !line.spans.iter().any(|span| span.text.ends_with('#')) => {
                format!("{} {}", "#".repeat(level), self.to_single_line())
            }
            _ => self.into_bold().to_markdown(),
        }
    }

    /// The label in bold.
    pub fn into_bold(mut self) -> Self {
        let spans = self.lines.iter_mut().flat_map(|line| &mut line.spans);
        spans.filter(|span| !span.formats.contains(&Format::Bold)).for_each(|span| span.formats.push(Format::Bold));
        self
    }

    /// The label for an edge or a group, which show no Markdown. A link's URL follows its text. `None` if it is empty.
    pub fn to_plain_text(&self) -> Option<String> {
        let format_span = |span: &Span| match span.formats.iter().find(|format| matches!(format, Format::Link(_))) {
            Some(Format::Link(url)) if *url != span.text => format!("{} ({url})", span.text),
            _ => span.text.clone(),
        };
        let format_line = |line: &Line| {
            let marker = if matches!(line.kind, LineKind::Item(_)) { "• " } else { "" };
            marker.to_owned() + &line.spans.iter().map(format_span).collect::<String>()
        };
        let text = match self.is_markdown {
            true => text::to_plain_text(&self.to_markdown()),
            false => self.lines.iter().map(format_line).collect::<Vec<_>>().join("\n"),
        };
        Some(text).filter(|text| !text.trim().is_empty())
    }
}

impl Line {
    fn is_blank(&self) -> bool {
        self.kind != LineKind::Rule && self.spans.is_empty()
    }

    fn trim(&mut self) {
        while self.spans.pop_if(|span| span.text.trim_end_matches(' ').is_empty()).is_some() {}
        if let Some(last) = self.spans.last_mut() {
            last.text.truncate(last.text.trim_end_matches(' ').len());
        }
    }

    fn to_markdown(&self, escaper: &Escaper) -> String {
        let mut markdown = String::new();
        for (index, span) in self.spans.iter().enumerate() {
            let core = span.text.trim_matches(' ');
            if span.formats.is_empty() || core.is_empty() {
                markdown.push_str(&escaper.escape(&span.text, index == 0));
                continue;
            }
            // `**` and `*` work reliably only around whole words, so HTML is used elsewhere.
            let next = self.spans.get(index + 1).filter(|_| !span.text.ends_with(' '));
            let is_whole_words = (markdown.is_empty() || markdown.ends_with(' ') || span.text.starts_with(' '))
                && next.is_none_or(|next| next.text.starts_with(' '))
                && core.trim() == core
                && span.formats.len() == 1;
            let text = span.formats.iter().rev().fold(escaper.escape(core, false), |text, format| match format {
                Format::Bold if is_whole_words => format!("**{text}**"),
                Format::Italic if is_whole_words => format!("*{text}*"),
                Format::Bold => format!("<b>{text}</b>"),
                Format::Italic => format!("<i>{text}</i>"),
                Format::Math => format!("${core}$"),
                Format::Link(url) => format_link(&text, url).unwrap_or(text),
                Format::Tag(name) => format!("<{name}>{text}</{name}>"),
            });
            // `!` before a link would make it an image.
            if markdown.ends_with('!') && !span.text.starts_with(' ') {
                markdown.insert(markdown.len() - 1, '\\');
            }
            let format_space = |is_present: bool| if is_present { " " } else { "" };
            markdown.extend([format_space(span.text.starts_with(' ')), &text, format_space(span.text.ends_with(' '))]);
        }
        markdown
    }
}

/// The name in a Font Awesome icon such as `fa:fa-car`.
fn parse_icon_name(word: &str) -> Option<&str> {
    word.split_once(":fa-").filter(|(set, _)| set.starts_with("fa") && set.len() <= 3).map(|(_, name)| name)
}
