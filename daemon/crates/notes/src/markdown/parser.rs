//! Builds the block tree from CommonMark events, HTML tags and extension placeholders.

mod html_elements;

use super::containers::{Container, ContainerStack, parse_checkbox};
use super::extensions::{ESCAPE, FOOTNOTE_START, FORMULA_START, PLACEHOLDER_END};
use super::inline_builder::InlineBuilder;
use super::{
    Align, Block, Cell, Embed, EmbedContent, Extensions, Inline, Marker, Marks, Script, Target, extract_extensions,
};
use crate::hidden::{strip_comments, strip_front_matter};
use crate::paths::fold_name;
use foldhash::HashMap;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset};
use std::borrow::Cow;
use std::ops::Range;

pub(crate) fn create_parser(text: &str) -> Parser<'_> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    Parser::new_ext(text, options | Options::ENABLE_WIKILINKS)
}

/// Returns whether `source` is one line without Markdown syntax. Most cards are, and they need no parser.
pub fn is_plain_line(source: &str) -> bool {
    source.starts_with(char::is_alphabetic) && !source.bytes().any(|byte| b"\n\r\\`*_[<&#~=%:$^".contains(&byte))
}

/// Parses the first `max_bytes` of the visible text of `source`. If text remains, the last block is an ellipsis.
pub fn parse_prefix(source: &str, max_bytes: usize) -> Vec<Block> {
    if source.len() <= max_bytes && is_plain_line(source) {
        let mut builder = InlineBuilder::default();
        builder.push_literal(source);
        return builder.take_inline().map(Block::Paragraph).into_iter().collect();
    }
    let body = strip_front_matter(source);
    // Comments are removed first, because truncation could separate one from its closing delimiter.
    let visible = strip_comments(body);
    let text = &visible.text[..visible.text.floor_char_boundary(max_bytes)];
    let extensions = extract_extensions(text);
    let line_ends: Vec<usize> = source.match_indices('\n').map(|(offset, _)| offset).collect();
    let get_source_line = |offset: usize| {
        let offset =
            source.len() - body.len() + visible.get_source_offset(extensions.rewritten.get_source_offset(offset));
        line_ends.partition_point(|&line_end| line_end < offset)
    };
    let events = TextMergeWithOffset::new(create_parser(&extensions.rewritten.text).into_offset_iter());
    let builder = TreeBuilder {
        text,
        extensions: &extensions,
        get_source_line: &get_source_line,
        events: events.collect::<Vec<_>>().into_iter(),
        containers: ContainerStack::default(),
        paragraph: InlineBuilder::default(),
        column_alignments: Vec::new(),
        column_index: 0,
        is_header_row: false,
        footnotes: Footnotes::default(),
    };
    let mut blocks = builder.build();
    blocks.extend((text.len() < visible.text.len()).then(|| Block::Paragraph(Inline::verbatim("…", Marks::default()))));
    blocks
}

#[derive(Default)]
struct Footnotes {
    /// The number of each label, in the order of first reference.
    numbers: HashMap<String, u64>,
    definitions: HashMap<String, Vec<Block>>,
    /// The label of each definition that is being parsed, and the containers that it interrupts.
    suspended: Vec<(String, ContainerStack)>,
}

struct TreeBuilder<'a> {
    /// The text that the ranges in `extensions` refer to.
    text: &'a str,
    extensions: &'a Extensions,
    get_source_line: &'a dyn Fn(usize) -> usize,
    events: std::vec::IntoIter<(Event<'a>, Range<usize>)>,
    containers: ContainerStack,
    paragraph: InlineBuilder,
    column_alignments: Vec<Alignment>,
    column_index: usize,
    is_header_row: bool,
    footnotes: Footnotes,
}

impl<'a> TreeBuilder<'a> {
    fn build(mut self) -> Vec<Block> {
        while let Some((event, range)) = self.events.next() {
            if !is_inline(&event) {
                self.end_paragraph();
                self.paragraph.close_all_styles();
            }
            match event {
                Event::Start(tag) => self.start_tag(tag, range),
                Event::End(tag) => self.end_tag(tag),
                Event::Text(text) => self.push_text(&text, true),
                Event::Code(code) => self.paragraph.push_padded(&self.restore_source(&code), |marks| marks.code = true),
                Event::SoftBreak | Event::HardBreak if !self.paragraph.is_empty() => self.paragraph.push_line_break(),
                Event::InlineHtml(html) => self.push_html(&html),
                Event::FootnoteReference(label) => self.push_footnote_reference(fold_name(&label)),
                Event::Rule => self.containers.push_block(Block::Rule),
                _ => {}
            }
        }
        self.end_paragraph();
        let Footnotes { numbers, mut definitions, .. } = self.footnotes;
        let mut labels: Vec<(u64, String)> = numbers.into_iter().map(|(label, number)| (number, label)).collect();
        labels.sort_unstable();
        let to_item = |(number, label)| (Marker::Number(number), definitions.remove(&label).unwrap_or_default());
        let items: Vec<_> = labels.into_iter().map(to_item).collect();
        let mut blocks = self.containers.finish();
        if !items.is_empty() {
            blocks.extend([Block::Rule, Block::List(items)]);
        }
        blocks
    }

    fn end_paragraph(&mut self) {
        if let Some(inline) = self.paragraph.take_inline() {
            self.containers.push_block(Block::Paragraph(inline));
        }
    }

    fn push_block(&mut self, block: Block) {
        self.end_paragraph();
        self.containers.push_block(block);
    }

    fn start_tag(&mut self, tag: Tag<'a>, range: Range<usize>) {
        let container = match tag {
            Tag::Strong => return self.paragraph.open_style("**", |marks| marks.bold = true),
            Tag::Emphasis => return self.paragraph.open_style("*", |marks| marks.italic = true),
            Tag::Strikethrough => return self.paragraph.open_style("~~", |marks| marks.strike = true),
            Tag::Link { link_type: LinkType::WikiLink { has_pothole: false }, dest_url, .. } => {
                self.take_text_until(TagEnd::Link);
                let target = Target::from_wikilink(&dest_url);
                return self.paragraph.push_link(&target.to_label(), target);
            }
            Tag::Link { link_type, dest_url, .. } => {
                return self.paragraph.open_link("[", self.parse_target(link_type, &dest_url));
            }
            Tag::Image { link_type, dest_url, .. } => {
                let label = self.take_text_until(TagEnd::Image);
                let label = if link_type == (LinkType::WikiLink { has_pothole: false }) { "" } else { &label };
                let (label, width) = split_label_and_width(label);
                return self.push_embed(self.parse_target(link_type, &dest_url), &self.restore_source(label), width);
            }
            Tag::CodeBlock(kind) => {
                let info = if let CodeBlockKind::Fenced(info) = &kind { info } else { "" };
                let language = info.split([' ', ',', '{', ':']).next().unwrap_or_default().to_lowercase();
                let text = self.take_text_until(TagEnd::CodeBlock);
                return self.push_code(language, &text);
            }
            Tag::HtmlBlock => {
                let html = self.take_text_until(TagEnd::HtmlBlock);
                self.push_html(&html);
                return self.end_paragraph();
            }
            Tag::FootnoteDefinition(label) => {
                return self.footnotes.suspended.push((fold_name(&label), std::mem::take(&mut self.containers)));
            }
            Tag::Paragraph => return,
            Tag::Heading { level, .. } => Container::Heading(level as usize, None),
            Tag::BlockQuote(_) => Container::Quote,
            Tag::List(next_number) => Container::List { next_number, items: Vec::new() },
            Tag::Item => Container::Item { task: self.find_task(range) },
            Tag::Table(alignments) => {
                self.column_alignments = alignments;
                Container::Table(Vec::new())
            }
            Tag::TableHead | Tag::TableRow => {
                (self.column_index, self.is_header_row) = (0, tag == Tag::TableHead);
                Container::Row(Vec::new())
            }
            Tag::TableCell => {
                let align = match self.column_alignments.get(self.column_index) {
                    Some(Alignment::Center) => Align::Center,
                    Some(Alignment::Right) => Align::Right,
                    _ => Align::Start,
                };
                self.column_index += 1;
                Container::Cell(Cell {
                    blocks: Vec::new(),
                    align,
                    is_header: self.is_header_row,
                    column_span: 1,
                    row_span: 1,
                })
            }
            _ => Container::Transparent,
        };
        self.containers.open(container, None);
    }

    fn end_tag(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong => self.paragraph.close_style("**"),
            TagEnd::Emphasis => self.paragraph.close_style("*"),
            TagEnd::Strikethrough => self.paragraph.close_style("~~"),
            TagEnd::Link => self.paragraph.close_style("["),
            TagEnd::Paragraph | TagEnd::Image => {}
            TagEnd::FootnoteDefinition => {
                if let Some((label, outer)) = self.footnotes.suspended.pop() {
                    self.footnotes.definitions.insert(label, std::mem::replace(&mut self.containers, outer).finish());
                }
            }
            _ => self.containers.close_markdown(),
        }
    }

    fn find_task(&self, item_range: Range<usize>) -> Option<Marker> {
        let (_, content) = self.extensions.rewritten.text[item_range.clone()].trim_start().split_once([' ', '\t'])?;
        let content = content.trim_start_matches([' ', '\t']);
        let (state, _) = parse_checkbox(content)?;
        Some(Marker::Task { state, line: (self.get_source_line)(item_range.end - content.len()) })
    }

    fn parse_target(&self, link_type: LinkType, destination: &str) -> Target {
        match link_type {
            LinkType::WikiLink { .. } => Target::from_wikilink(destination),
            LinkType::Email => Target::Url(format!("mailto:{destination}")),
            _ => Target::from_destination(&self.restore_source(destination)),
        }
    }

    /// Consumes the events up to and including `end`, and returns their text.
    fn take_text_until(&mut self, end: TagEnd) -> String {
        let events = self.events.by_ref().map(|(event, _)| event).take_while(|event| *event != Event::End(end));
        events.fold(String::new(), |text, event| match event {
            Event::Text(part) | Event::Html(part) | Event::Code(part) => text + &part,
            _ => text,
        })
    }

    fn push_code(&mut self, language: String, text: &str) {
        let text = self.restore_source(text.strip_suffix('\n').unwrap_or(text)).replace('\r', "");
        self.push_block(Block::Code { language, text });
    }

    fn push_embed(&mut self, target: Target, label: &str, width: Option<f32>) {
        let label = if label.is_empty() { target.to_label() } else { label.to_owned() };
        self.push_block(Block::Embed(Embed { target, label, width, content: EmbedContent::Unresolved }));
    }

    fn push_footnote_reference(&mut self, label: String) {
        let next_number = self.footnotes.numbers.len() as u64 + 1;
        let number = *self.footnotes.numbers.entry(label).or_insert(next_number);
        self.paragraph.push_styled(&format!("[{number}]"), |marks| marks.script = Some(Script::Superscript));
    }

    /// Appends text and expands its placeholders. Highlights, tags and URLs are recognized only if `is_markdown`.
    fn push_text(&mut self, mut text: &str, is_markdown: bool) {
        while !text.is_empty() {
            let (before, placeholder, after) = split_at_placeholder(text);
            if is_markdown {
                let mut following =
                    self.events.as_slice().iter().map(|(event, _)| event).take_while(|event| is_inline(event));
                let has_delimiter = |event: &Event| matches!(event, Event::Text(text) if text.contains("=="));
                let has_later_delimiter =
                    before.contains("==") && (after.contains("==") || following.any(has_delimiter));
                self.paragraph.push_text(before, has_later_delimiter);
            } else {
                self.paragraph.push_literal(before);
            }
            match placeholder {
                Some((FORMULA_START, index)) => match self.extensions.formulas.get(index).cloned() {
                    Some(formula) if formula.is_display => self.push_block(Block::Formula(formula)),
                    Some(formula) => self.paragraph.push_formula(formula),
                    None => {}
                },
                Some((_, index)) => {
                    if let Some(range) = self.extensions.inline_footnotes.get(index) {
                        // The label contains `]`, so it cannot equal that of a written definition.
                        let label = format!("]{index}");
                        self.footnotes
                            .definitions
                            .insert(label.clone(), parse_prefix(&self.text[range.clone()], usize::MAX));
                        self.push_footnote_reference(label);
                    }
                }
                None => {}
            }
            text = after;
        }
    }

    /// Replaces placeholders with their source, for contexts such as indented code in which they have no meaning.
    fn restore_source<'t>(&self, mut text: &'t str) -> Cow<'t, str> {
        if !text.contains([PLACEHOLDER_END, ESCAPE]) {
            return text.into();
        }
        let mut restored = String::new();
        while !text.is_empty() {
            let (before, placeholder, after) = split_at_placeholder(text);
            restored.push_str(before);
            restored.extend(placeholder.and_then(|(kind, index)| match kind {
                FORMULA_START => Some(self.extensions.formulas.get(index)?.to_source()),
                _ => Some(format!("^[{}]", &self.text[self.extensions.inline_footnotes.get(index)?.clone()])),
            }));
            text = after;
        }
        restored.replace(&format!("{ESCAPE}={ESCAPE}"), "\\=").replace(&format!("{ESCAPE}#{ESCAPE}"), "\\#").into()
    }
}

fn is_inline(event: &Event) -> bool {
    let tag = match event {
        Event::Start(tag) => tag.to_end(),
        Event::End(tag) => *tag,
        other => return !matches!(other, Event::Rule | Event::Html(_)),
    };
    matches!(tag, TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image)
}

/// Returns the text before the first placeholder, its start character and index, and the text after it.
fn split_at_placeholder(text: &str) -> (&str, Option<(char, usize)>, &str) {
    let Some((head, after)) = text.split_once(PLACEHOLDER_END) else { return (text, None, "") };
    let Some(start) = head.rfind([FORMULA_START, FOOTNOTE_START]) else { return (head, None, after) };
    let mut characters = head[start..].chars();
    (&head[..start], characters.next().zip(characters.as_str().parse().ok()), after)
}

/// Splits the label of an image, such as `Logo|120` or `120x80`, into its text and its width.
fn split_label_and_width(label: &str) -> (&str, Option<f32>) {
    let (text, size) = label.rsplit_once('|').unwrap_or(("", label));
    let width = size.trim().split('x').next().and_then(|digits| digits.parse::<u16>().ok());
    (if width.is_some() { text } else { label }, width.map(f32::from))
}
