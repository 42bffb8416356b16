//! The types of the block tree.

use super::Inline;
use crate::Unavailable;
use crate::links::{decode_destination, decode_wikilink, is_url};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq)]
pub enum Block {
    Paragraph(Inline),
    /// The level is from 1 to 6.
    Heading(usize, Inline),
    /// `language` is in lower case, and may be empty.
    Code {
        language: String,
        text: String,
    },
    Formula(Formula),
    Rule,
    Embed(Embed),
    Quote(Vec<Block>),
    Callout {
        kind: String,
        title: Inline,
        fold: Fold,
        body: Vec<Block>,
    },
    List(Vec<(Marker, Vec<Block>)>),
    /// Rows of cells. A row may have fewer cells than another.
    Table(Vec<Vec<Cell>>),
    Aligned(Align, Vec<Block>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Align {
    /// Left, or right in a right-to-left paragraph.
    Start,
    Center,
    Right,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fold {
    NotFoldable,
    Expanded,
    Collapsed,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Marker {
    Bullet,
    Number(u64),
    /// `state` is the character between the brackets, and `line` the zero-based line of the source.
    Task {
        state: char,
        line: usize,
    },
}

impl Marker {
    /// Obsidian checks the box for every state but a space, and strikes the text through only for `x`.
    pub fn is_completed(self) -> bool {
        matches!(self, Self::Task { state: 'x' | 'X', .. })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    pub blocks: Vec<Block>,
    pub align: Align,
    pub is_header: bool,
    /// At least 1.
    pub column_span: usize,
    /// The rows below have an empty cell in this one's columns, so this needs no layout of its own.
    pub(super) row_span: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Formula {
    /// The TeX source without its dollar signs.
    pub tex: String,
    pub is_display: bool,
    /// The macro definitions of the earlier formulas in the same text.
    pub definitions: Arc<str>,
}

impl Formula {
    /// Returns the formula as it was written, with its delimiters.
    pub fn to_source(&self) -> String {
        let delimiter = if self.is_display { "$$" } else { "$" };
        format!("{delimiter}{}{delimiter}", self.tex)
    }
}

/// The destination of a link or an embed.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Url(String),
    /// `path` is as written, not yet resolved.
    File {
        path: String,
        subpath: String,
    },
}

impl Target {
    pub(super) fn from_destination(destination: &str) -> Self {
        if is_url(destination) {
            return Self::Url(destination.to_owned());
        }
        let (path, subpath) = decode_destination(destination);
        Self::File { path, subpath }
    }

    pub(super) fn from_wikilink(target: &str) -> Self {
        let (path, subpath) = decode_wikilink(target);
        Self::File { path, subpath }
    }

    /// Returns the text of a link that has no label, such as `Plan > Risks` for `Plan#Risks`.
    pub(super) fn to_label(&self) -> String {
        match self {
            Self::Url(url) if url.starts_with("data:") => "image".to_owned(),
            Self::Url(url) => url.clone(),
            Self::File { path, subpath } => format!("{path}{subpath}").trim_start_matches('#').replace('#', " > "),
        }
    }
}

/// An image, or an embedded note, canvas or other file.
#[derive(Debug, Clone, PartialEq)]
pub struct Embed {
    pub target: Target,
    /// The text to display when the content is not.
    pub label: String,
    /// The requested width in pixels.
    pub width: Option<f32>,
    pub content: EmbedContent,
}

#[derive(Debug, Clone, PartialEq)]
pub enum EmbedContent {
    /// The target is a URL, or [`crate::expand_embeds`] has not run.
    Unresolved,
    Note {
        path: String,
        body: Vec<Block>,
    },
    /// Any file but a note.
    File {
        path: String,
    },
    Unavailable(Unavailable),
}

impl Block {
    /// Returns each sequence of blocks that is directly inside this one.
    pub fn children(&self) -> Vec<&[Block]> {
        match self {
            Self::Quote(body) | Self::Callout { body, .. } | Self::Aligned(_, body) => vec![body],
            Self::Embed(Embed { content: EmbedContent::Note { body, .. }, .. }) => vec![body],
            Self::List(items) => items.iter().map(|(_, body)| &body[..]).collect(),
            Self::Table(rows) => rows.iter().flatten().map(|cell| &cell.blocks[..]).collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn children_mut(&mut self) -> Vec<&mut [Block]> {
        match self {
            Self::Quote(body) | Self::Callout { body, .. } | Self::Aligned(_, body) => vec![body],
            Self::List(items) => items.iter_mut().map(|(_, body)| &mut body[..]).collect(),
            Self::Table(rows) => rows.iter_mut().flatten().map(|cell| &mut cell.blocks[..]).collect(),
            _ => Vec::new(),
        }
    }

    /// Calls `visit` for this block and all its descendants, in document order.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Block)) {
        visit(self);
        self.children().into_iter().flatten().for_each(|child| child.walk(visit));
    }
}
