//! Obsidian's Markdown, links, subpaths and embeds.
//!
//! This crate performs no I/O and loads no font, so the store and the renderer can both use it. Callers provide files
//! through [`Vault`]. Every path is relative to the vault root and uses `/`.

mod embed;
mod hidden;
mod links;
mod markdown;
mod paths;
mod relink;
mod resolver;
mod scanner;
mod subpath;
mod tags;

pub use embed::{
    MAX_DISPLAYED_BYTES, MAX_EMBED_DEPTH, Unavailable, Vault, decode_note, expand_embeds, inline_embedded_notes,
    load_note_blocks, load_text_blocks, read_excerpt,
};
pub use hidden::{strip_front_matter, strip_hidden_text};
pub use links::{Link, find_links, split_subpath};
pub use markdown::*;
pub use paths::{FileKind, fold_name, get_directory, get_file_name, get_media_type, get_title};
pub use relink::Relinker;
pub use resolver::{LinkResolver, to_vault_path};
pub use subpath::{extract_subpath, suggest_subpath};
pub use tags::find_tags;
