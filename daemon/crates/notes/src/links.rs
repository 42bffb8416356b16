//! Finds the links to vault files in a Markdown source, with the byte range of each path.

use crate::markdown::{create_parser, extract_extensions};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Tag};
use std::ops::Range;

/// A wikilink, an embed, or a Markdown link or image whose destination is not a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    /// The decoded path as written. It is empty in a link to a heading of the same file.
    pub path: String,
    /// Empty, or starts with `#`.
    pub subpath: String,
    pub is_wikilink: bool,
    /// The range of the path in the source, without the subpath.
    pub path_range: Range<usize>,
    pub is_embed: bool,
    /// The range of the whole link in the source, or of the destination in a link definition.
    pub range: Range<usize>,
}

/// Splits `Note#Heading` into `Note` and `#Heading`.
pub fn split_subpath(target: &str) -> (&str, &str) {
    target.split_at(target.find('#').unwrap_or(target.len()))
}

/// Returns whether `destination` starts with a URL scheme or `//`.
pub(crate) fn is_url(destination: &str) -> bool {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|character: char| character.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+.-".contains(&byte))
    };
    destination.starts_with("//") || destination.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// Splits and decodes the destination of a Markdown link. `%23` is part of a file name, not the start of a subpath.
pub(crate) fn decode_destination(destination: &str) -> (String, String) {
    let (path, subpath) = split_subpath(destination);
    let percent_decode_text = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    (percent_decode_text(path), percent_decode_text(subpath))
}

/// Splits the target of a wikilink. In a table the `|` after the target is escaped, which leaves a backslash.
pub(crate) fn decode_wikilink(target: &str) -> (String, String) {
    let (path, subpath) = split_subpath(target.trim_end_matches('\\'));
    (path.trim().to_owned(), subpath.trim_end().to_owned())
}

/// Returns the links of `source` in order, including those in front matter and comments but not those in code.
pub fn find_links(source: &str) -> Vec<Link> {
    if !["[[", "](", "]:"].iter().any(|marker| source.contains(marker)) {
        return Vec::new();
    }
    let extensions = extract_extensions(source);
    let masked = &extensions.rewritten;
    let to_source = |range: Range<usize>| masked.get_source_offset(range.start)..masked.get_source_offset(range.end);
    let mut events = create_parser(&masked.text).into_offset_iter();
    let mut links = Vec::new();
    for (_, definition) in events.reference_definitions().iter() {
        let range = to_source(definition.span.clone());
        let start = source[range.clone()].find("]:").map(|index| range.start + index + 2);
        links.extend(start.and_then(|start| parse_markdown_link(source, start..range.end, &definition.dest)));
    }
    for (event, range) in events.by_ref() {
        let Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) = event else {
            continue;
        };
        let range = to_source(range);
        let text = &source[range.clone()];
        let link = match link_type {
            LinkType::WikiLink { .. } => {
                let (path, subpath) = decode_wikilink(&dest_url);
                let start = text.find("[[").and_then(|opening| Some(opening + text[opening..].find(&path)?));
                let path_range = start.map(|start| range.start + start..range.start + start + path.len());
                path_range.map(|path_range| Link {
                    path,
                    subpath,
                    is_wikilink: true,
                    path_range,
                    is_embed: false,
                    range: range.clone(),
                })
            }
            LinkType::Inline => text
                .rfind("](")
                .and_then(|index| parse_markdown_link(source, range.start + index + 2..range.end - 1, &dest_url)),
            _ => None,
        };
        links.extend(link.map(|link| Link { is_embed: text.starts_with('!'), range, ..link }));
    }
    for range in extensions.inline_footnotes {
        let to_outer = |inner: Range<usize>| range.start + inner.start..range.start + inner.end;
        let inner_links = find_links(&source[range.clone()]).into_iter();
        links.extend(inner_links.map(|link| Link {
            path_range: to_outer(link.path_range.clone()),
            range: to_outer(link.range.clone()),
            ..link
        }));
    }
    links.sort_by_key(|link| link.path_range.start);
    links
}

/// `range` starts at or before the destination and may end with a title.
fn parse_markdown_link(source: &str, range: Range<usize>, destination: &str) -> Option<Link> {
    if destination.is_empty() || is_url(destination) {
        return None;
    }
    let text = source.get(range.clone())?.trim_start();
    let (text, terminators): (_, &[char]) = match text.strip_prefix('<') {
        Some(enclosed) => (enclosed, &['>', '#']),
        None => (text, &[' ', '\t', '\r', '\n', '#']),
    };
    let start = range.end - text.len();
    let (path, subpath) = decode_destination(destination);
    let path_range = start..start + text.find(terminators).unwrap_or(text.len());
    Some(Link { path, subpath, is_wikilink: false, path_range, is_embed: false, range })
}
