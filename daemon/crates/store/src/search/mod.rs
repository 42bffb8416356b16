//! Text search that ignores letter case and Unicode form.

mod index;
mod note_index;

pub(crate) use index::{NoteReference, TextIndex};
pub(crate) use note_index::{ExcerptCache, NoteIndex, map_in_parallel, read_note};
pub use note_index::{NoteFilter, NoteSearchResults};

use crate::SkippedFile;
use canvas::Kind;
use memchr::memmem::Finder;
use serde::Serialize;
use std::ops::Range;

#[derive(Debug, Default, Serialize)]
pub struct SearchResults {
    pub matches: Vec<SearchMatch>,
    pub total: usize,
    pub skipped: Vec<SkippedFile>,
}

#[derive(Debug, Serialize)]
pub struct SearchMatch {
    pub filename: String,
    pub kind: Kind,
    pub id: String,
    pub field: &'static str,
    pub snippet: String,
}

/// A search term, folded as the index is.
pub(crate) struct Query(Finder<'static>);

impl Query {
    pub fn new(text: &str) -> Self {
        let mut folded = Vec::new();
        index::fold_text(text, &mut folded);
        Self(Finder::new(&folded).into_owned())
    }

    pub fn is_in(&self, text: &str) -> bool {
        let mut folded = Vec::with_capacity(text.len());
        index::fold_text(text, &mut folded);
        self.0.find(&folded).is_some()
    }
}

impl SearchResults {
    /// Counts the hits of `query` in one canvas, and describes those whose running number is in `page`.
    pub(crate) fn add_matches(&mut self, filename: &str, index: &TextIndex, query: &Query, page: &Range<usize>) {
        for hit in index.find_hits(query) {
            if page.contains(&self.total) {
                self.matches.push(index.describe_hit(filename, hit, query));
            }
            self.total += 1;
        }
    }

    /// Counts a hit in the note that the card `id` displays.
    pub(crate) fn add_note_match(&mut self, filename: &str, id: &str, snippet: String, page: &Range<usize>) {
        if page.contains(&self.total) {
            self.matches.push(SearchMatch {
                filename: filename.into(),
                kind: Kind::Node,
                id: id.into(),
                field: "note",
                snippet,
            });
        }
        self.total += 1;
    }
}
