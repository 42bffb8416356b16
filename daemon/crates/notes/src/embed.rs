//! Loads the content of file cards and embeds from a vault.

use crate::markdown::{Block, Embed, EmbedContent, Target, parse_prefix};
use crate::{FileKind, extract_subpath, find_links};
use std::borrow::Cow;

/// The number of embed levels that are expanded below a card.
pub const MAX_EMBED_DEPTH: usize = 4;
/// A card displays this much of its own text, and then an ellipsis.
pub const MAX_DISPLAYED_BYTES: usize = 200_000;
/// The limits on the embeds of one card, which bound the cost of notes that embed many others.
const MAX_EMBEDDED_NOTE_COUNT: usize = 200;
const MAX_EMBEDDED_BYTES: usize = 200_000;

/// Why a card or an embed cannot display its file. The message is displayed in its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    #[error("File not found")]
    FileNotFound,
    #[error("Heading not found")]
    HeadingNotFound,
    #[error("Block not found")]
    BlockNotFound,
    #[error("Outside the root directory")]
    OutsideWorkspace,
    /// The workspace is part of a larger vault, and a link matches none of the workspace's files.
    #[error("Not found in the root directory")]
    NotInWorkspace,
    #[error("File not shared; --share-files allows it")]
    NotShared,
    #[error("File too large")]
    TooLarge,
    #[error("File cannot be read")]
    Unreadable,
    #[error("Embed limit reached")]
    EmbedLimit,
}

/// Read access to the files that a caller may see.
pub trait Vault {
    /// Returns the path of the file that `link_path` refers to in `source_path`; see [`crate::LinkResolver::resolve`].
    fn resolve_link(&self, link_path: &str, source_path: &str) -> Result<String, Unavailable>;

    fn read_file(&self, path: &str) -> Result<Vec<u8>, Unavailable>;
}

/// Returns the Markdown that a card for `path` and `subpath` displays.
pub fn read_excerpt(vault: &dyn Vault, path: &str, subpath: &str) -> Result<String, Unavailable> {
    extract_subpath(&decode_note(&vault.read_file(path)?), subpath)
}

pub fn decode_note(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Returns the blocks that a card for `path` and `subpath` displays, with their embeds expanded.
pub fn load_note_blocks(vault: &dyn Vault, path: &str, subpath: &str) -> Result<Vec<Block>, Unavailable> {
    Ok(load_text_blocks(vault, &read_excerpt(vault, path, subpath)?, path))
}

/// Returns the blocks of `text`, which is in the file `source_path`, with their embeds expanded.
pub fn load_text_blocks(vault: &dyn Vault, text: &str, source_path: &str) -> Vec<Block> {
    let mut blocks = parse_prefix(text, MAX_DISPLAYED_BYTES);
    expand_embeds(&mut blocks, source_path, vault);
    blocks
}

/// Resolves every embed in `blocks`, which were parsed from the file `source_path`, and parses the embedded notes.
pub fn expand_embeds(blocks: &mut [Block], source_path: &str, vault: &dyn Vault) {
    Expander::new(vault).expand_blocks(blocks, source_path);
}

/// Returns `text`, which is in the file `source_path`, with the visible Markdown of each embedded note quoted after
/// the line that embeds it.
pub fn inline_embedded_notes(vault: &dyn Vault, text: &str, source_path: &str) -> String {
    Expander::new(vault).expand_markdown(text, source_path)
}

struct Expander<'a> {
    vault: &'a dyn Vault,
    /// The path and subpath of each embed that is being expanded.
    ancestors: Vec<(String, String)>,
    remaining_notes: usize,
    remaining_bytes: usize,
}

impl<'a> Expander<'a> {
    fn new(vault: &'a dyn Vault) -> Self {
        Self {
            vault,
            ancestors: Vec::new(),
            remaining_notes: MAX_EMBEDDED_NOTE_COUNT,
            remaining_bytes: MAX_EMBEDDED_BYTES,
        }
    }

    fn expand_markdown(&mut self, text: &str, source_path: &str) -> String {
        let (mut output, mut copied_end) = (String::new(), 0);
        for link in find_links(text).into_iter().filter(|link| link.is_embed) {
            let path = self.vault.resolve_link(&link.path, source_path);
            let Some(path) = path.ok().filter(|path| FileKind::from_path(path) == FileKind::Note) else { continue };
            let expand_excerpt = |expander: &mut Self, excerpt: &str| expander.expand_markdown(excerpt, &path);
            let body =
                self.enter_note(&path, &link.subpath, expand_excerpt).unwrap_or_else(|reason| format!("*{reason}*"));
            let search_start = link.range.end.max(copied_end);
            let line_end = text[search_start..].find('\n').map_or(text.len(), |index| search_start + index);
            output.extend([&text[copied_end..line_end], "\n> ", &body.replace('\n', "\n> "), "\n"]);
            copied_end = line_end;
        }
        output + &text[copied_end..]
    }

    fn expand_blocks(&mut self, blocks: &mut [Block], source_path: &str) {
        for block in blocks {
            match block {
                Block::Embed(Embed { target: Target::File { path, subpath }, content, .. }) => {
                    *content = self.load_content(path, subpath, source_path).unwrap_or_else(EmbedContent::Unavailable);
                }
                _ => block.children_mut().into_iter().for_each(|children| self.expand_blocks(children, source_path)),
            }
        }
    }

    fn load_content(&mut self, link_path: &str, subpath: &str, source_path: &str) -> Result<EmbedContent, Unavailable> {
        let path = self.vault.resolve_link(link_path, source_path)?;
        if FileKind::from_path(&path) != FileKind::Note {
            return Ok(EmbedContent::File { path });
        }
        let body = self.enter_note(&path, subpath, |expander, excerpt| {
            let mut body = parse_prefix(excerpt, usize::MAX);
            expander.expand_blocks(&mut body, &path);
            body
        })?;
        Ok(EmbedContent::Note { path, body })
    }

    /// Calls `expand` with the excerpt of an embedded note, unless that exceeds a limit or closes a cycle.
    fn enter_note<T>(
        &mut self,
        path: &str,
        subpath: &str,
        expand: impl FnOnce(&mut Self, &str) -> T,
    ) -> Result<T, Unavailable> {
        let key = (path.to_owned(), subpath.to_owned());
        let is_over_budget = self.remaining_notes == 0 || self.remaining_bytes == 0;
        if self.ancestors.len() == MAX_EMBED_DEPTH || self.ancestors.contains(&key) || is_over_budget {
            return Err(Unavailable::EmbedLimit);
        }
        self.remaining_notes -= 1;
        let mut excerpt = read_excerpt(self.vault, path, subpath)?;
        if excerpt.len() > self.remaining_bytes {
            excerpt.replace_range(excerpt.floor_char_boundary(self.remaining_bytes).., "…");
        }
        self.remaining_bytes = self.remaining_bytes.saturating_sub(excerpt.len());
        self.ancestors.push(key);
        let expanded = expand(self, &excerpt);
        self.ancestors.pop();
        Ok(expanded)
    }
}
