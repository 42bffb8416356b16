//! Extracts the part of a note that a subpath selects: `#Heading`, `#Heading#Subheading` or `#^block-id`.

use crate::Unavailable;
use crate::hidden::{select_with_definitions, strip_comments, strip_front_matter};
use crate::markdown::{Extensions, create_parser, extract_extensions};
use crate::paths::{find_most_similar, fold_name};
use crate::scanner::get_line_prefix;
use pulldown_cmark::{Event, HeadingLevel, Tag};
use std::ops::Range;

/// Returns the Markdown that a card with `subpath` displays of `note`, without hidden text. An empty `subpath` selects
/// the whole note.
pub fn extract_subpath(note: &str, subpath: &str) -> Result<String, Unavailable> {
    let text = strip_comments(strip_front_matter(note)).text;
    let names: Vec<&str> = subpath.split('#').map(str::trim).filter(|name| !name.is_empty()).collect();
    let selection = match names.last().map(|name| name.strip_prefix('^')) {
        None => 0..text.len(),
        Some(Some(block_id)) => Outline::new(&text).find_block(block_id).ok_or(Unavailable::BlockNotFound)?,
        Some(None) => Outline::new(&text).find_section(&names).ok_or(Unavailable::HeadingNotFound)?,
    };
    let indentation = get_line_prefix(&text, selection.start).to_owned();
    let excerpt = select_with_definitions(&text, selection).replace("\r\n", "\n");
    // A nested list item becomes a top-level one, so its continuation lines lose the same indentation.
    let excerpt = if indentation.is_empty() { excerpt } else { excerpt.replace(&format!("\n{indentation}"), "\n") };
    Ok(excerpt.trim_start_matches('\n').trim_end().to_owned())
}

/// Returns the subpath of the heading in `note` that most resembles the last heading of `subpath`.
pub fn suggest_subpath(note: &str, subpath: &str) -> Option<String> {
    let text = strip_comments(strip_front_matter(note)).text;
    let titles = Outline::new(&text).headings.into_iter().map(|heading| heading.title);
    find_most_similar(subpath.rsplit('#').next()?, titles).map(|title| format!("#{title}"))
}

struct Heading<'a> {
    level: HeadingLevel,
    title: &'a str,
    start: usize,
}

/// The structure of a note. All offsets refer to `text`.
struct Outline<'a> {
    text: &'a str,
    headings: Vec<Heading<'a>>,
    top_level_blocks: Vec<Range<usize>>,
    list_items: Vec<Range<usize>>,
    block_ids: Vec<Range<usize>>,
}

impl<'a> Outline<'a> {
    fn new(text: &'a str) -> Self {
        // Formulas are masked, since a line of `=` or `-` inside one would parse as a heading.
        let Extensions { rewritten, block_ids, .. } = extract_extensions(text);
        let mut outline = Self { text, headings: vec![], top_level_blocks: vec![], list_items: vec![], block_ids };
        let mut depth = 0;
        for (event, range) in create_parser(&rewritten.text).into_offset_iter() {
            let range = rewritten.get_source_offset(range.start)..rewritten.get_source_offset(range.end);
            match event {
                Event::Start(tag) => {
                    match tag {
                        Tag::Heading { level, .. } if depth == 0 => {
                            let first_line = text[range.clone()].lines().next().unwrap_or_default();
                            let title = first_line.trim().trim_start_matches('#').trim_start();
                            outline.headings.push(Heading { level, title, start: range.start });
                        }
                        Tag::Item => {
                            let item = text[range.clone()].trim_start();
                            outline.list_items.push(range.end - item.len()..range.end);
                        }
                        _ => {}
                    }
                    outline.top_level_blocks.extend((depth == 0).then_some(range));
                    depth += 1;
                }
                Event::End(_) => depth -= 1,
                _ => {}
            }
        }
        outline
    }

    fn find_section(&self, names: &[&str]) -> Option<Range<usize>> {
        let (mut candidates, mut section) = (&self.headings[..], 0..self.text.len());
        for name in names {
            let find_by = |get_key: fn(&str) -> String| {
                let expected_key = get_key(name);
                let is_match = |heading: &Heading| !expected_key.is_empty() && get_key(heading.title) == expected_key;
                candidates.iter().position(is_match)
            };
            let index = find_by(fold_name).or_else(|| find_by(normalize_heading))?;
            let (heading, following) = (&candidates[index], &candidates[index + 1..]);
            let child_count = following.iter().take_while(|next| next.level > heading.level).count();
            section = heading.start..following.get(child_count).map_or(section.end, |next| next.start);
            candidates = &following[..child_count];
        }
        Some(section)
    }

    /// Finds the list item or top-level block that ends in `^block_id`. An id on a line of its own names the block
    /// before it.
    fn find_block(&self, block_id: &str) -> Option<Range<usize>> {
        let is_match = |range: &&Range<usize>| self.text[range.start + 1..range.end].eq_ignore_ascii_case(block_id);
        let offset = self.block_ids.iter().find(is_match)?.start;
        let is_own_line = get_line_prefix(self.text, offset).is_empty();
        let list_item = self.list_items.iter().rfind(|item| !is_own_line && item.contains(&offset));
        list_item.or_else(|| self.top_level_blocks.iter().rfind(|block| block.start < offset)).cloned()
    }
}

/// Obsidian replaces punctuation with spaces when it writes a heading into a link.
fn normalize_heading(title: &str) -> String {
    let title = fold_name(title);
    let words = title.split(|character: char| character.is_ascii_punctuation() || character.is_whitespace());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
