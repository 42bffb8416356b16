//! Import from and export to Mermaid and Markdown.
//!
//! An import is a [`Draft`], which [`crate::layout::complete_draft`] completes. Both directions keep all text, and
//! return a [`Warning`] for whatever else they cannot convert.

mod builder;
mod detect;
mod escape;
mod export;
mod mermaid;
mod outline;
mod palette;
mod tree;
mod warning;

pub use export::{Export, to_markdown, to_mermaid};
pub(crate) use export::{get_node_text, resolve_edges};
pub use palette::{Palette, choose_colors};
pub use warning::{Feature, Warning, summarize_warnings};

use crate::draft::Draft;
use crate::layout::Options;
use builder::Builder;
pub use detect::detect_format;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The largest source that is imported.
pub const MAX_SOURCE_BYTES: usize = 2 << 20;
/// The maximum number of nodes, and of edges, that an import may create.
const MAX_ELEMENTS: usize = 10_000;
/// The maximum nesting depth of groups.
const MAX_GROUP_DEPTH: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SourceFormat {
    Mermaid,
    Markdown,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct ImportOptions<'a> {
    /// `None` detects the format from the source.
    pub format: Option<SourceFormat>,
    /// The root card's text, for an outline that has no single top-level heading or item.
    pub name: &'a str,
    /// Replaces the title that the source has.
    pub title: Option<&'a str>,
    /// How many levels of an outline or mind map become cards. Deeper levels stay in their ancestor's text.
    pub max_depth: Option<usize>,
    /// `None` is [`Palette::Auto`] unless the source has colours of its own.
    pub palette: Option<Palette>,
}

/// An imported diagram, with the layout options that suit it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Import {
    pub draft: Draft,
    pub options: Options,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ImportError {
    /// Includes the position, if there is one, and a remedy.
    pub message: String,
    /// Line and column, counted in characters from 1.
    pub position: Option<(usize, usize)>,
    pub too_large: bool,
}

impl ImportError {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None, too_large: false }
    }

    fn exceeds_limit(limit: impl std::fmt::Display) -> Self {
        Self { too_large: true, ..Self::new(format!("The source has more than {limit}. Split it into several.")) }
    }
}

/// Converts a Mermaid diagram or a Markdown outline.
pub fn import_source(source: &str, options: &ImportOptions) -> Result<Import, ImportError> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(ImportError::exceeds_limit(format_args!("{} MiB", MAX_SOURCE_BYTES >> 20)));
    }
    let source = normalize_newlines(source.trim_start_matches('\u{feff}'));
    let mut builder = Builder::default();
    match options.format.unwrap_or_else(|| detect_format(&source)) {
        SourceFormat::Mermaid => mermaid::convert(&source, options, &mut builder)?,
        SourceFormat::Markdown => outline::convert(&source, options, &mut builder)?,
    }
    builder.finish(options)
}

fn normalize_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests;
