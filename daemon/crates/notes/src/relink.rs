//! Rewrites the file cards, group backgrounds and links of a canvas after files have moved.

use crate::links::{Link, find_links};
use crate::paths::{FileKind, get_directory, get_file_name, strip_note_extension};
use crate::resolver::{LinkResolver, is_relative};
use canvas::{Content, Document, Kind, Problem};
use foldhash::HashMap;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Map;
use unicode_normalization::UnicodeNormalization;

/// The ASCII characters that would end or alter the destination of a Markdown link.
const DESTINATION_ESCAPES: &AsciiSet =
    &CONTROLS.add(b' ').add(b'%').add(b'#').add(b'(').add(b')').add(b'<').add(b'>').add(b'|').add(b'\\').add(b':');

/// Keeps each link on the file that it referred to before a set of moves. Applying it twice changes nothing more.
pub struct Relinker<'a> {
    before: LinkResolver,
    after: &'a LinkResolver,
    /// The new path for each old path in NFC.
    new_paths: HashMap<String, String>,
}

impl<'a> Relinker<'a> {
    /// For a file that was just renamed. `resolver` lists the vault after the rename.
    pub fn for_move(resolver: &'a LinkResolver, from: &str, to: &str) -> Self {
        let mut relinker = Self::for_replacements(resolver, [(from.to_owned(), to.to_owned())]);
        relinker.before.remove(to);
        relinker
    }

    /// Redirects references from the first path of each pair to the second. The first path need not exist.
    pub fn for_replacements(resolver: &'a LinkResolver, pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let new_paths: HashMap<String, String> =
            pairs.into_iter().map(|(from, to)| (from.nfc().collect(), to)).collect();
        let mut before = resolver.clone();
        new_paths.keys().for_each(|path| before.insert(path));
        Self { before, after: resolver, new_paths }
    }

    fn get_new_path(&self, path: &str) -> Option<&str> {
        self.new_paths.get(&path.nfc().collect::<String>()).map(String::as_str)
    }

    /// Returns `document` with its references updated. `old_path` and `new_path` are the canvas's own path before and
    /// after the moves.
    pub fn relink_document(
        &self,
        document: &Document,
        old_path: &str,
        new_path: &str,
    ) -> Result<Document, Vec<Problem>> {
        let mut editor = document.edit();
        for node in &document.canvas().nodes {
            let replace_path = |path: &str| self.get_new_path(path).map(|path| path.nfc().collect());
            let (field, value) = match &node.content {
                Content::File { file, .. } => ("file", replace_path(file)),
                Content::Group { background: Some(file), .. } => ("background", replace_path(file)),
                Content::Text { text } => ("text", self.relink_text(text, old_path, new_path)),
                _ => continue,
            };
            if let Some(value) = value {
                let patch = Map::from_iter([("id".into(), (*node.id).into()), (field.into(), value.into())]);
                editor.update(Kind::Node, &patch);
            }
        }
        editor.finish()
    }

    /// Returns `None` if no link in `text` needs to change.
    pub fn relink_text(&self, text: &str, old_path: &str, new_path: &str) -> Option<String> {
        let (mut output, mut copied_end) = (String::new(), 0);
        for link in find_links(text).iter().filter(|link| !link.path.is_empty()) {
            let Some(old_target) = self.before.resolve(&link.path, old_path) else { continue };
            let target = self.get_new_path(old_target).unwrap_or(old_target);
            if self.after.resolve(&link.path, new_path) == Some(target) {
                continue;
            }
            let path: String = self.format_path(link, target, new_path).nfc().collect();
            let (range, replacement) = match link.is_wikilink {
                false => (&link.path_range, encode_destination(&path)),
                true if path.contains(['#', '|', '[', ']']) => {
                    (&link.range, convert_to_markdown_link(link, &text[link.range.clone()], &path))
                }
                true => (&link.path_range, path),
            };
            if range.start >= copied_end {
                output.extend([&text[copied_end..range.start], &replacement]);
                copied_end = range.end;
            }
        }
        (copied_end > 0).then(|| output + &text[copied_end..])
    }

    /// Returns whether a link in `text` referred to a moved file and no longer reaches it.
    pub fn has_stale_link(&self, text: &str, source_path: &str) -> bool {
        find_links(text).iter().any(|Link { path: link_path, .. }| {
            let new_target = self.before.resolve(link_path, source_path).and_then(|target| self.get_new_path(target));
            new_target.is_some_and(|target| self.after.resolve(link_path, source_path) != Some(target))
        })
    }

    /// Formats `target` in the style of `link`: relative, a bare name if that is unique, or the path from the root.
    fn format_path(&self, link: &Link, target: &str, source_path: &str) -> String {
        let path: String = if is_relative(&link.path) {
            make_relative(target, get_directory(source_path))
        } else if link.path.starts_with('/') {
            format!("/{target}")
        } else if !link.path.contains('/') && self.after.find_by_name(target).len() <= 1 {
            get_file_name(target).to_owned()
        } else {
            target.to_owned()
        };
        if FileKind::from_path(&link.path) == FileKind::Note { path } else { strip_note_extension(&path).to_owned() }
    }
}

/// Obsidian leaves non-ASCII characters unescaped.
fn encode_destination(path: &str) -> String {
    let encode_character = |character: char| match character.is_ascii() {
        true => utf8_percent_encode(character.encode_utf8(&mut [0; 4]), DESTINATION_ESCAPES).to_string(),
        false => character.to_string(),
    };
    path.chars().map(encode_character).collect()
}

/// Rewrites the wikilink `source` for a `path` that contains characters that a wikilink cannot.
fn convert_to_markdown_link(link: &Link, source: &str, path: &str) -> String {
    let alias = source.trim_end_matches(']').split_once('|').map(|(_, alias)| alias);
    let label = alias.unwrap_or(get_file_name(path)).replace(['[', ']', '|'], " ");
    let subpath = encode_destination(&link.subpath).replace("%23", "#");
    format!("{}[{label}]({}{subpath})", if link.is_embed { "!" } else { "" }, encode_destination(path))
}

fn make_relative(target: &str, directory: &str) -> String {
    let directories: Vec<&str> = directory.split_terminator('/').collect();
    let components: Vec<&str> = target.split('/').collect();
    let parents = &components[..components.len() - 1];
    let shared_count = directories.iter().zip(parents).take_while(|(left, right)| left == right).count();
    let prefix = "../".repeat(directories.len() - shared_count);
    format!("{}{}", if prefix.is_empty() { "./" } else { &prefix }, components[shared_count..].join("/"))
}
