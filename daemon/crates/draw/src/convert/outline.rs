//! A Markdown outline as one tree: a card for each heading and list item. Other text stays in its heading's card.

use super::escape::escape_line;
use super::{Builder, ImportError, ImportOptions, MAX_ELEMENTS, collapse_whitespace, tree};
use crate::text::strip_front_matter;
use foldhash::{HashMap, HashSet};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use std::ops::Range;

const PARSER_OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_FOOTNOTES);
/// The index of the card that holds the text before the first heading.
const ROOT: usize = 0;
/// A longer line introduces a list only if it ends with a colon.
const MAX_LEAD_IN_CHARACTERS: usize = 60;
/// Limits the copies of link and footnote definitions, which could otherwise multiply the source's size.
const MAX_COPIED_BYTES: usize = 4 << 20;

pub(super) fn convert(source: &str, options: &ImportOptions, builder: &mut Builder) -> Result<(), ImportError> {
    let source: String = source.split_inclusive('\n').map(normalize_indent).collect();
    let (front_matter, body) = split_front_matter(&source);
    if body.trim().is_empty() {
        return Err(ImportError::new("The Markdown is empty. Give headings or a nested list."));
    }
    let mut cards = parse_outline(body, options.max_depth.unwrap_or(usize::MAX).max(1))?;
    let has_one_child = cards.iter().filter(|card| card.parent == Some(ROOT)).count() == 1;
    if has_one_child && (cards[ROOT].blocks.is_empty() || cards[1].heading_level == Some(1)) {
        let root = cards.remove(ROOT);
        cards[ROOT].blocks.splice(..0, root.blocks);
        cards[ROOT].definitions.extend(root.definitions);
        cards.iter_mut().for_each(|card| card.parent = card.parent.and_then(|parent| parent.checked_sub(1)));
    } else {
        cards[ROOT].blocks.insert(0, format!("# {}", escape_line(&collapse_whitespace(options.name))));
    }
    let cards = cards.into_iter().map(|card| {
        let prefix = if card.parent.is_none() { front_matter } else { "" };
        (prefix.to_owned() + &[card.blocks, card.definitions].concat().join("\n\n"), card.parent)
    });
    tree::add_tree(cards, builder)
}

/// Splits off YAML front matter. Text between two `---` lines that is not a mapping is a section between two rules.
fn split_front_matter(source: &str) -> (&str, &str) {
    let (front_matter, body) = source.split_at(source.len() - strip_front_matter(source).len());
    let mut lines = front_matter.lines().skip(1).filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let is_key = |line: &str| !line.starts_with("- ") && (line.trim_end().ends_with(':') || line.contains(": "));
    let is_mapping = lines.next().is_some_and(is_key)
        && lines.all(|line| line.starts_with([' ', '\t', '-']) || is_key(line))
        && !front_matter.starts_with("---\n\n")
        && !front_matter.contains("\n\n---");
    if is_mapping { (front_matter, body) } else { ("", source) }
}

/// Returns the cards in source order, starting with [`ROOT`].
fn parse_outline(source: &str, max_depth: usize) -> Result<Vec<Card>, ImportError> {
    let masked_source = mask_opaque_blocks(source);
    let events = Parser::new_ext(&masked_source, PARSER_OPTIONS).into_offset_iter();
    let link_definitions = events.reference_definitions().iter();
    let mut outline = Outline {
        source,
        max_depth,
        cards: vec![Card::default()],
        definitions: link_definitions.map(|(label, target)| (label.to_lowercase(), target.span.clone())).collect(),
        ..Outline::default()
    };
    let events: Vec<_> = events.collect();
    outline.index_definitions(&events);
    // The number of open quotes, paragraphs and other blocks. Lists and headings inside them stay text.
    let mut depth = 0;
    for (index, (event, range)) in events.iter().enumerate() {
        let range = range.clone();
        let is_top_level = depth == 0 && outline.items.is_empty();
        if is_top_level && matches!(event, Event::Start(_) | Event::Rule) {
            outline.add_skipped_text(range.clone());
        }
        match event {
            Event::Start(Tag::List(_)) if depth == 0 && outline.can_add_child() => outline.flush_item_text(range.start),
            Event::End(TagEnd::List(_)) if depth == 0 => outline.close_list(range.end),
            Event::Start(Tag::Item) if depth == 0 => outline.open_item(range),
            Event::End(TagEnd::Item) if depth == 0 => outline.close_item(range.end),
            Event::Start(tag) => {
                match tag {
                    _ if !is_top_level => {}
                    Tag::Heading { level, .. } => outline.open_section(*level as usize, range),
                    Tag::FootnoteDefinition(_) if outline.referenced_offsets.contains(&range.start) => {}
                    Tag::Paragraph if precedes_list(&events[index..]) => outline.add_paragraph_before_list(range),
                    _ => outline.add_block(range),
                }
                depth += 1;
            }
            Event::End(tag) => {
                depth -= 1;
                if matches!(tag, TagEnd::List(_)) && depth == 0 && outline.items.is_empty() {
                    outline.lead_in = None;
                }
            }
            _ => {}
        }
        if let Some(label) = get_reference_label(event) {
            outline.copy_definition(&label)?;
        }
        if outline.cards.len() > MAX_ELEMENTS + 1 {
            return Err(ImportError::exceeds_limit(format_args!("{MAX_ELEMENTS} nodes")));
        }
    }
    outline.add_skipped_text(source.len()..source.len());
    Ok(outline.cards)
}

/// Whether the paragraph that starts at the first event is followed by a list.
fn precedes_list(events: &[(Event, Range<usize>)]) -> bool {
    let mut rest = events.iter().map(|(event, _)| event).skip_while(|event| **event != Event::End(TagEnd::Paragraph));
    matches!(rest.nth(1), Some(Event::Start(Tag::List(_))))
}

/// The key in [`Outline::definitions`] that a reference link or a footnote reference uses.
fn get_reference_label(event: &Event) -> Option<String> {
    match event {
        Event::FootnoteReference(label) => Some(format!("^{}", label.to_lowercase())),
        Event::Start(Tag::Link { link_type, id, .. } | Tag::Image { link_type, id, .. })
            if matches!(link_type, LinkType::Reference | LinkType::Collapsed | LinkType::Shortcut) =>
        {
            Some(id.to_lowercase())
        }
        _ => None,
    }
}

#[derive(Default)]
struct Card {
    blocks: Vec<String>,
    /// Copies of the link and footnote definitions that `blocks` refer to.
    definitions: Vec<String>,
    parent: Option<usize>,
    depth: usize,
    heading_level: Option<usize>,
}

#[derive(Default)]
struct Outline<'a> {
    source: &'a str,
    max_depth: usize,
    cards: Vec<Card>,
    /// The cards of the open headings.
    sections: Vec<usize>,
    /// The card of the paragraph that introduces the open top-level list.
    lead_in: Option<usize>,
    /// The open list items, each with its card and the column at which its text starts.
    items: Vec<(usize, usize)>,
    /// Where the list item text that no card has yet starts.
    item_text_start: usize,
    /// The end of the previous top-level block.
    block_end: usize,
    /// The source range of each definition, by lower-case label. A footnote's label starts with `^`.
    definitions: HashMap<String, Range<usize>>,
    /// The start offsets of the definitions that are copied to the cards that refer to them.
    referenced_offsets: HashSet<usize>,
    /// Each card and definition offset for which that copy exists.
    copies: HashSet<(usize, usize)>,
    copied_bytes: usize,
}

impl Outline<'_> {
    fn index_definitions(&mut self, events: &[(Event, Range<usize>)]) {
        let mut footnote_end = 0;
        let mut labels = Vec::new();
        for (event, range) in events {
            if let Event::Start(Tag::FootnoteDefinition(label)) = event {
                self.definitions.entry(format!("^{}", label.to_lowercase())).or_insert(range.clone());
                footnote_end = range.end;
            } else if range.start >= footnote_end {
                labels.extend(get_reference_label(event));
            }
        }
        self.referenced_offsets = labels.iter().filter_map(|label| Some(self.definitions.get(label)?.start)).collect();
    }

    fn get_current_card(&self) -> usize {
        self.items.last().map(|&(card, _)| card).or(self.lead_in).or(self.sections.last().copied()).unwrap_or(ROOT)
    }

    fn can_add_child(&self) -> bool {
        self.cards[self.get_current_card()].depth < self.max_depth
    }

    fn add_card(&mut self) -> usize {
        let parent = self.get_current_card();
        self.cards.push(Card { parent: Some(parent), depth: self.cards[parent].depth + 1, ..Card::default() });
        self.cards.len() - 1
    }

    fn open_section(&mut self, level: usize, heading: Range<usize>) {
        while self.sections.pop_if(|card| self.cards[*card].heading_level >= Some(level)).is_some() {}
        if self.can_add_child() {
            let card = self.add_card();
            self.cards[card].heading_level = Some(level);
            self.sections.push(card);
        }
        self.add_block(heading);
    }

    fn add_block(&mut self, range: Range<usize>) {
        // An indented code block's range starts after its indent.
        let start = self.source[..range.start].trim_end_matches([' ', '\t']).len();
        let card = self.get_current_card();
        self.cards[card].blocks.push(self.source[start..range.end].trim_end().to_owned());
    }

    /// A lead-in, such as "Advantages:", becomes the parent of the list's items.
    fn add_paragraph_before_list(&mut self, range: Range<usize>) {
        let text = self.source[range.clone()].trim().trim_end_matches(['*', '_']);
        let is_label = !text.contains('\n')
            && text.chars().count() <= MAX_LEAD_IN_CHARACTERS
            && text.ends_with(char::is_alphanumeric);
        if (is_label || text.ends_with([':', '：'])) && self.can_add_child() {
            self.lead_in = Some(self.add_card());
        }
        self.add_block(range);
    }

    /// Keeps the text between the previous top-level block and `next_block`. The parser emits no event for link
    /// definitions, which are all that can be there.
    fn add_skipped_text(&mut self, next_block: Range<usize>) {
        let mut offset = self.block_end.min(next_block.start);
        let mut is_copied = false;
        for line in self.source[offset..next_block.start].split_inclusive('\n') {
            let text = line.trim_start();
            if text.starts_with('[') {
                is_copied = self.referenced_offsets.contains(&(offset + line.len() - text.len()));
            }
            if !is_copied && !text.is_empty() {
                let card = self.get_current_card();
                match self.cards[card].blocks.last_mut().filter(|_| !text.starts_with('[')) {
                    Some(definition) => definition.extend(["\n", line.trim_end()]),
                    None => self.cards[card].blocks.push(text.trim_end().to_owned()),
                }
            }
            offset += line.len();
        }
        self.block_end = next_block.end;
    }

    fn copy_definition(&mut self, label: &str) -> Result<(), ImportError> {
        let card = self.get_current_card();
        let Some(range) = self.definitions.get(label) else { return Ok(()) };
        if self.copies.insert((card, range.start)) {
            self.copied_bytes += range.len();
            if self.copied_bytes > MAX_COPIED_BYTES {
                let limit = format!("{} MiB of references to links and footnotes", MAX_COPIED_BYTES >> 20);
                return Err(ImportError::exceeds_limit(limit));
            }
            self.cards[card].definitions.push(self.source[range.clone()].trim_end().to_owned());
        }
        Ok(())
    }

    fn open_item(&mut self, range: Range<usize>) {
        let item = self.source[range.clone()].trim_start();
        let marker_length = item.find(char::is_whitespace).unwrap_or(item.len());
        let text = item[marker_length..].trim_start_matches([' ', '\t']);
        // Numbers and checkboxes carry information, so they are kept. A plain bullet is not.
        let is_task = matches!(text.as_bytes(), [b'[', _, b']', b' ', ..]);
        self.item_text_start = range.end - if is_task || marker_length > 1 { item.len() } else { text.len() };
        let prefix = self.source[..self.item_text_start].bytes().rev().take(400).take_while(|&byte| byte != b'\n');
        let column = prefix.map(get_column_width).sum();
        let card = self.add_card();
        self.items.push((card, column));
    }

    fn close_item(&mut self, end: usize) {
        self.flush_item_text(end);
        self.items.pop();
    }

    fn close_list(&mut self, end: usize) {
        if self.items.is_empty() {
            // A list's range can include the link definitions that follow its last item.
            self.block_end = self.item_text_start.min(end);
            self.lead_in = None;
        }
    }

    /// Adds the text up to `end` to the innermost item's card, without the list's indent.
    fn flush_item_text(&mut self, end: usize) {
        let Some(&(card, column)) = self.items.last() else { return };
        let text = self.source.get(self.item_text_start..end).unwrap_or_default();
        let lines: Vec<&str> = text.lines().map(|line| remove_indent(line, column)).collect();
        self.cards[card].blocks.extend(Some(lines.join("\n").trim().to_owned()).filter(|text| !text.is_empty()));
        self.item_text_start = self.item_text_start.max(end);
    }
}

/// A copy of `source` with the same byte offsets, in which each `$$` formula and `%%` comment that has lines of its own
/// is one line of letters. CommonMark knows neither, and would find headings and lists inside them.
fn mask_opaque_blocks(source: &str) -> String {
    if !source.contains("$$") && !source.contains("%%") {
        return source.to_owned();
    }
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<_> = Parser::new(source).into_offset_iter().filter(|(event, _)| is_code(event)).collect();
    let is_in_code = |offset: usize| {
        let next = code.get(code.partition_point(|(_, range)| range.end <= offset));
        next.is_some_and(|(_, range)| range.start <= offset)
    };
    let mut masked = source.as_bytes().to_vec();
    for delimiter in ["$$", "%%"] {
        let offsets: Vec<usize> =
            source.match_indices(delimiter).map(|(offset, _)| offset).filter(|&offset| !is_in_code(offset)).collect();
        for &[start, end] in offsets.as_chunks().0 {
            let before = source[..start].trim_end_matches([' ', '\t']);
            if before.is_empty() || before.ends_with('\n') {
                masked[start..end].fill(b'x');
            }
        }
    }
    String::from_utf8(masked).expect("each replaced range starts and ends at an ASCII character")
}

/// An outline that was copied from a web page has no-break spaces before and after its bullets.
fn normalize_indent(line: &str) -> String {
    let text = line.trim_start_matches(|c: char| " \t\u{a0}#-*+.)".contains(c) || c.is_ascii_digit());
    line[..line.len() - text.len()].replace('\u{a0}', " ") + text
}

fn get_column_width(byte: u8) -> usize {
    if byte == b'\t' { 4 } else { 1 }
}

fn remove_indent(line: &str, max_columns: usize) -> &str {
    let mut column = 0;
    let indent = line.bytes().take_while(|&byte| {
        let is_indent = matches!(byte, b' ' | b'\t') && column < max_columns;
        column += get_column_width(byte);
        is_indent
    });
    &line[indent.count()..]
}
