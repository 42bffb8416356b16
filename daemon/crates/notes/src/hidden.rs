//! Removes the parts of a Markdown source that a card does not display.

use crate::markdown::{create_parser, extract_extensions};
use crate::paths::fold_name;
use crate::scanner::{Match, RewrittenText, find_fenced_code_end, get_line_prefix, rewrite_outside_code};
use foldhash::HashSet;
use pulldown_cmark::{Event, Tag};
use std::borrow::Cow;
use std::ops::Range;

/// Returns `source` without its byte-order mark and YAML front matter.
pub fn strip_front_matter(source: &str) -> &str {
    let source = source.trim_start_matches('\u{feff}');
    let mut lines = source.split_inclusive('\n');
    let Some(first_line) = lines.next().filter(|line| line.trim_end() == "---") else { return source };
    let mut end = first_line.len();
    for line in lines {
        end += line.len();
        if line.trim_end() == "---" {
            return &source[end..];
        }
    }
    source
}

/// Returns `source` without front matter, `%%comments%%`, HTML comments, and unreferenced footnote or link definitions.
pub fn strip_hidden_text(source: &str) -> Cow<'_, str> {
    let body = strip_front_matter(source);
    if !["%%", "<!--", "]:"].iter().any(|marker| body.contains(marker)) {
        return body.into();
    }
    let text = strip_comments(body).text;
    select_with_definitions(&text, 0..text.len()).into()
}

/// Removes `%%comments%%` and `<!-- comments -->` outside code. An unclosed comment that starts a line extends to the
/// end of `source`; one inside a line is ordinary text.
pub(crate) fn strip_comments(source: &str) -> RewrittenText {
    let bytes = source.as_bytes();
    // Remembering that a search reached the end of the source keeps the scan linear.
    let (mut has_html_terminator, mut has_unfenced_terminator) = (true, true);
    rewrite_outside_code(source, |offset| {
        let end = match bytes[offset..] {
            [b'%', b'%', ..] => {
                let end = has_unfenced_terminator.then(|| find_comment_end(source, offset + 2)).flatten();
                has_unfenced_terminator = end.is_some();
                end.or_else(|| source[offset + 2..].find("%%").map(|length| offset + length + 4))
            }
            [b'<', b'!', b'-', b'-', ..] => {
                let length = has_html_terminator.then(|| source[offset + 2..].find("-->")).flatten();
                has_html_terminator = length.is_some();
                length.map(|length| offset + 2 + length + "-->".len())
            }
            _ => return None,
        };
        let prefix = get_line_prefix(source, offset);
        let starts_line = prefix.chars().all(|character| " \t>".contains(character));
        let end = end.or(starts_line.then_some(source.len()))?;
        // Removing a whole line with its line ending keeps the list or table around it in one piece.
        let rest = source[end..].trim_start_matches([' ', '\t', '\r']);
        let is_whole_line = starts_line && rest.starts_with('\n');
        let range = if is_whole_line { offset - prefix.len()..source.len() - rest.len() + 1 } else { offset..end };
        Some(Match::Replace(range, String::new()))
    })
}

/// Returns the offset after the closing `%%`. Fenced code is skipped, because Mermaid's own comments start with `%%`.
fn find_comment_end(source: &str, start: usize) -> Option<usize> {
    let bytes = source.as_bytes();
    let mut offset = start;
    while offset < bytes.len() {
        if bytes[offset..].starts_with(b"%%") {
            return Some(offset + 2);
        }
        let fence_end = (bytes[offset - 1] == b'\n').then(|| find_fenced_code_end(source, offset)).flatten();
        offset = fence_end.unwrap_or(offset + 1);
    }
    None
}

/// Returns `text[selection]` with exactly the footnote and link definitions that it refers to, wherever they are.
pub(crate) fn select_with_definitions(text: &str, selection: Range<usize>) -> String {
    if !text.contains("]:") {
        return text[selection].to_owned();
    }
    let masked = extract_extensions(text).rewritten;
    let to_source = |range: Range<usize>| masked.get_source_offset(range.start)..masked.get_source_offset(range.end);
    let mut events = create_parser(&masked.text).into_offset_iter();
    let link_definitions = events.reference_definitions().iter();
    let mut definitions: Vec<(String, Range<usize>)> =
        link_definitions.map(|(label, definition)| (fold_name(label), to_source(definition.span.clone()))).collect();
    let mut references: Vec<(usize, String)> = Vec::new();
    for (event, range) in events.by_ref() {
        let range = to_source(range);
        match event {
            Event::Start(Tag::FootnoteDefinition(label)) => definitions.push((fold_name(&format!("^{label}")), range)),
            Event::FootnoteReference(label) => references.push((range.start, fold_name(&format!("^{label}")))),
            Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) if !id.is_empty() => {
                references.push((range.start, fold_name(&id)));
            }
            _ => {}
        }
    }
    definitions.sort_by_key(|(_, range)| range.start);
    let find_definition = |offset: usize| {
        let preceding = &definitions[..definitions.partition_point(|(_, range)| range.start <= offset)];
        preceding.last().filter(|(_, range)| range.contains(&offset)).map(|(label, _)| label.as_str())
    };
    // The second pass adds what the footnotes found by the first pass refer to.
    let mut used_labels: HashSet<&str> = HashSet::default();
    for _ in 0..2 {
        for (offset, label) in &references {
            if find_definition(*offset).map_or(selection.contains(offset), |owner| used_labels.contains(owner)) {
                used_labels.insert(label);
            }
        }
    }
    let (mut selected, mut appendix, mut copied_end) = (String::new(), String::new(), selection.start);
    for (label, range) in &definitions {
        match (selection.contains(&range.start), used_labels.contains(label.as_str())) {
            (true, false) if range.start >= copied_end => {
                selected.push_str(&text[copied_end..range.start]);
                copied_end = range.end.min(selection.end);
            }
            (false, true) => appendix.extend(["\n\n", text[range.clone()].trim_end()]),
            _ => {}
        }
    }
    selected + &text[copied_end..selection.end] + &appendix
}
