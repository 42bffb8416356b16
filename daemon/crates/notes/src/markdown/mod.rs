//! Obsidian's Markdown as a tree of blocks. Sizing, image export, card HTML and search all use this tree.

mod block;
mod containers;
mod extensions;
mod html;
mod inline;
mod inline_builder;
mod parser;
mod plain_text;

pub use block::{Align, Block, Cell, Embed, EmbedContent, Fold, Formula, Marker, Target};
pub(crate) use extensions::{Extensions, extract_extensions};
pub use inline::{Annotation, Inline, Marks, OBJECT_REPLACEMENT, Script, TokenKind};
pub(crate) use inline_builder::measure_tag;
pub(crate) use parser::create_parser;
pub use parser::{is_plain_line, parse_prefix};
pub use plain_text::{blocks_to_plain_text, to_plain_text};
