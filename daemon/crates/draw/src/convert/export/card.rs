//! One node as a part of a Markdown document, which it cannot affect beyond its own text.

use super::get_node_text;
use crate::convert::escape::{escape_line, format_code_block};
use crate::convert::{collapse_whitespace, normalize_newlines};
use crate::text;
use canvas::{Content, Node};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use std::fmt::Write;

/// A longer first line is not used as a heading.
const MAX_TITLE_CHARACTERS: usize = 80;
/// After this many unclosed HTML blocks, a card is exported as a code block.
const MAX_REPAIRS: usize = 8;

pub(super) struct Card {
    /// With its `---` lines, or empty.
    pub front_matter: String,
    /// The Markdown after the front matter.
    pub text: String,
    /// The first heading or short first line, as one line of Markdown. Lists, tables and code have none.
    pub title: Option<String>,
    /// The level of the heading that `text` starts with.
    pub heading_level: Option<usize>,
    /// The part of `text` after the title.
    pub body: String,
}

impl Card {
    pub fn from_node(node: &Node) -> Self {
        let source = normalize_newlines(&get_node_text(node));
        let escape_text = |text: &str| escape_line(&collapse_whitespace(text));
        let create_with_title = |title: String, text: String, body: String| Self {
            front_matter: String::new(),
            text,
            title: Some(title),
            heading_level: None,
            body,
        };
        match &node.content {
            Content::Text { .. } | Content::Unknown { .. } => Self::parse(&source),
            Content::File { file, .. } => {
                let prefix = if text::is_image_path(file) { "!" } else { "" };
                let link = format!("{prefix}[[{}]]", source.replace('\n', " "));
                create_with_title(escape_text(file.rsplit('/').next().unwrap_or(file)), link.clone(), link)
            }
            Content::Link { url } => {
                let is_autolink =
                    url.starts_with("http") && !url.contains(|c: char| c.is_whitespace() || "<>".contains(c));
                let link = if is_autolink { format!("<{url}>") } else { escape_text(url) };
                create_with_title(link.clone(), link, String::new())
            }
            Content::Group { .. } => {
                let label = if source.trim().is_empty() { "Group".to_owned() } else { escape_text(&source) };
                create_with_title(label.clone(), label, String::new())
            }
        }
    }

    fn parse(source: &str) -> Self {
        let (front_matter, text) = source.split_at(source.len() - text::strip_front_matter(source).len());
        let text = text.trim_start_matches('\n').trim_end();
        let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
        let is_short = line.chars().count() <= MAX_TITLE_CHARACTERS;
        // Markup that continues on the next line cannot be split from it.
        let is_complete = rest.is_empty()
            || (["%%", "$$", "**", "`"].iter().all(|delimiter| line.matches(delimiter).count() % 2 == 0)
                && !line.contains("<!--"));
        let mut heading_level = None;
        let (title, body) = match Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter().next() {
            Some((Event::Start(Tag::Heading { level, .. }), range)) if range.start < line.len() => {
                heading_level = Some(level as usize);
                (Some(extract_heading_text(&text[range.clone()])), &text[range.end..])
            }
            Some((Event::Start(Tag::Paragraph), range))
                if range.start < line.len() && is_short && is_complete && !line.starts_with(['!', '$', '%']) =>
            {
                (Some(escape_closing_hashes(collapse_whitespace(line))), rest)
            }
            _ => (None, text),
        };
        Self {
            front_matter: front_matter.trim_start_matches('\u{feff}').to_owned(),
            text: close_open_blocks(text),
            title: title.map(|title| escape_unpaired_delimiters(&title)).filter(|title| !title.is_empty()),
            heading_level,
            body: close_open_blocks(body.trim_start_matches('\n')),
        }
    }

    /// The front matter as a code block, for a card that does not start the document.
    pub fn format_front_matter(&self) -> Option<String> {
        let lines: Vec<&str> = self.front_matter.lines().collect();
        let yaml = lines.get(1..lines.len().saturating_sub(1))?.join("\n");
        (!yaml.trim().is_empty()).then(|| format_code_block("yaml", &yaml))
    }

    /// One line that identifies the card in the list of connections.
    pub fn format_name(&self, id: &str) -> String {
        self.title.clone().unwrap_or_else(|| {
            let plain_text = text::to_plain_text(&self.text);
            let line = plain_text.lines().find(|line| !line.trim().is_empty()).unwrap_or(id);
            let end = line.char_indices().nth(MAX_TITLE_CHARACTERS).map(|(end, _)| end);
            escape_line(&collapse_whitespace(&end.map_or(line.to_owned(), |end| format!("{}…", &line[..end]))))
        })
    }
}

/// The text of an ATX or setext heading.
fn extract_heading_text(source: &str) -> String {
    let source = source.trim();
    match source.rsplit_once('\n') {
        Some((text, _underline)) => escape_closing_hashes(collapse_whitespace(text)),
        None => collapse_whitespace(source.trim_start_matches('#')),
    }
}

/// An ATX heading would drop the `#` characters that end `title`.
fn escape_closing_hashes(mut title: String) -> String {
    let rest = title.trim_end_matches('#');
    if rest.len() < title.len() && rest.ends_with(' ') {
        title.insert(rest.len(), '\\');
    }
    title
}

/// `markdown` with its open code block closed, and with the start of any other unclosed block escaped.
fn close_open_blocks(markdown: &str) -> String {
    let mut text = escape_unpaired_delimiters(markdown);
    if !text.contains(['<', '`', '~']) {
        return text;
    }
    for _ in 0..MAX_REPAIRS {
        // A block is unclosed if it absorbs a heading that follows it.
        let probe = format!("{text}\n\n# end");
        let mut events = Parser::new(&probe).into_offset_iter();
        match events.find(|(_, range)| range.start < text.len() && range.end == probe.len()) {
            None => return text,
            Some((Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))), range)) => {
                let block = probe[range].trim_start();
                let fence_length = block.bytes().take_while(|&byte| byte == block.as_bytes()[0]).count();
                text.extend(["\n", &block[..fence_length]]);
            }
            Some((_, range)) => {
                let Some(offset) = text[range.start..].find('<') else { break };
                text.insert(range.start + offset, '\\');
            }
        }
    }
    format_code_block("", markdown)
}

/// Escapes an unpaired `%%` or `$$`, which in Obsidian would pair with one in another card.
fn escape_unpaired_delimiters(markdown: &str) -> String {
    let mut text = markdown.to_owned();
    for delimiter in ["%%", "$$"].into_iter().filter(|delimiter| markdown.contains(delimiter)) {
        let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
        let code: Vec<_> =
            Parser::new(&text).into_offset_iter().filter(|(event, _)| is_code(event)).map(|(_, range)| range).collect();
        let is_outside_code = |offset: &usize| {
            code.get(code.partition_point(|range| range.end <= *offset)).is_none_or(|range| range.start > *offset)
        };
        let offsets: Vec<usize> =
            text.match_indices(delimiter).map(|(offset, _)| offset).filter(is_outside_code).collect();
        if let [unpaired] = offsets.as_chunks::<2>().1 {
            text.insert(unpaired + 1, '\\');
        }
    }
    text
}

/// `body` with its headings shifted below `level`.
pub(super) fn demote_headings(body: &str, level: usize) -> String {
    if !body.contains(['#', '=', '-']) {
        return body.to_owned();
    }
    let starts_line =
        |offset: usize| body[..offset].trim_end_matches(' ').bytes().last().is_none_or(|byte| byte == b'\n');
    let mut depth = 0;
    let mut headings = Vec::new();
    for (event, range) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 && starts_line(range.start) => {
                depth += 1;
                headings.push((level as usize, range));
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    let shift = (level + 1).saturating_sub(headings.iter().map(|(level, _)| *level).min().unwrap_or(6));
    let (mut text, mut copied_end) = (String::new(), 0);
    for (level, range) in headings {
        let source = body[range.clone()].trim_end();
        let hashes = "#".repeat((level + shift).min(6));
        _ = write!(text, "{}{hashes} {}", &body[copied_end..range.start], extract_heading_text(source));
        copied_end = range.start + source.len();
    }
    text + &body[copied_end..]
}
