//! Searches a workspace's canvases, from an index in memory.

use super::catalog::Consistency;
use super::vault::VaultIndex;
use super::{SkippedFile, Workspace};
use crate::file::{CanvasFile, FileEntry};
use crate::fs::Root;
use crate::search::{NoteReference, Query, TextIndex};
use crate::{CanvasName, NoteFilter, NoteSearchResults, Result, SearchResults};
use notes::{FileKind, Vault};
use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

/// Canvases beyond this much indexed text are read again for each search.
const MAX_INDEX_BYTES: usize = 256 << 20;
/// Fewer canvases than this are indexed before a second thread would have started.
const MIN_PARALLEL_CANVASES: usize = 16;

impl Workspace {
    /// Counts the fields that contain `query`, in the canvas `filename` or else in all, and describes those in `page`.
    /// If `shares_files`, the part of a note that a card displays counts as one of its fields.
    pub fn search(
        &self,
        query: &str,
        filename: Option<&str>,
        page: Range<usize>,
        shares_files: bool,
    ) -> Result<SearchResults> {
        let vault = self.open_vault(shares_files);
        let excerpts = LazyCell::new(|| vault.get_excerpt_cache());
        let (query, mut results) = (Query::new(query), SearchResults::default());
        let mut search_index = |filename: &str, index: Result<Arc<TextIndex>>| match index {
            Ok(index) => {
                results.add_matches(filename, &index, &query, &page);
                for references in index.note_references.chunk_by(|a, b| a.id == b.id) {
                    let find_snippet = |NoteReference { path, subpath, is_embed, .. }: &NoteReference| {
                        let excerpts = excerpts.as_ref()?;
                        let resolved = is_embed
                            .then(|| vault.resolve_link(path, &vault.to_vault_path(filename)))
                            .transpose()
                            .ok()?;
                        excerpts
                            .lock()
                            .get_or_read(&vault, resolved.as_ref().unwrap_or(path), subpath)
                            .find_snippet(&query)
                    };
                    if let Some(snippet) = references.iter().find_map(find_snippet) {
                        results.add_note_match(filename, &references[0].id, snippet, &page);
                    }
                }
            }
            Err(error) => {
                results.skipped.push(SkippedFile { filename: filename.to_owned(), reason: error.to_string() })
            }
        };
        match filename {
            Some(filename) => {
                let file = self.open_file(&self.read(filename)?.filename)?;
                file.load_index(true).transpose()?.into_iter().for_each(|index| search_index(file.name(), Ok(index)));
            }
            None => {
                self.visit_indexes(search_index)?;
                results.skipped.extend(self.catalog.lock().list_skipped_directories());
            }
        }
        Ok(results)
    }

    /// Counts the notes that `filter` selects, and describes those in `page`. The first call builds the note index.
    pub fn search_notes(&self, filter: &NoteFilter, page: Range<usize>) -> Result<NoteSearchResults> {
        let Some((root, mut index)) = self.update_vault_index(Consistency::Exact)? else {
            return Ok(NoteSearchResults::default());
        };
        let VaultIndex { prefix, names, resolver, notes, .. } = &mut *index;
        notes.update(&root, names.iter().filter(|name| FileKind::from_path(name) == FileKind::Note));
        Ok(notes.search(&root, prefix, resolver, filter, page))
    }

    /// The names of the canvases in which a searchable field contains one of `queries`, and of those that are not
    /// downloaded.
    pub(super) fn find_canvases_containing(&self, queries: &[Query]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        self.visit_indexes(|name, index| {
            let is_unknown = matches!(index, Err(crate::StoreError::NotDownloaded { .. }));
            if is_unknown
                || index.is_ok_and(|index| queries.iter().any(|query| index.find_hits(query).next().is_some()))
            {
                names.push(name.to_owned());
            }
        })?;
        Ok(names)
    }

    fn visit_indexes(&self, mut visit: impl FnMut(&str, Result<Arc<TextIndex>>)) -> Result<()> {
        let (Some(root), entries) = self.get_catalog_entries()? else { return Ok(()) };
        let unindexed: Vec<_> = entries.iter().filter(|(_, entry)| entry.get_index_size().is_none()).collect();
        if unindexed.len() >= MIN_PARALLEL_CANVASES {
            let indexed_bytes = entries.values().filter_map(|entry| entry.get_index_size()).sum();
            self.build_indexes(&root, &unindexed, MAX_INDEX_BYTES.saturating_sub(indexed_bytes));
        }
        let mut indexed_bytes = 0;
        for (name, entry) in entries.iter() {
            let Some(index) = self.load_index(&root, name, entry, indexed_bytes < MAX_INDEX_BYTES) else { continue };
            indexed_bytes += index.as_ref().map_or(0, |index| index.size());
            visit(name, index);
        }
        Ok(())
    }

    fn build_indexes(&self, root: &Arc<Root>, entries: &[(&String, &Arc<FileEntry>)], capacity: usize) {
        let thread_count = std::thread::available_parallelism().map_or(1, usize::from).min(8);
        std::thread::scope(|scope| {
            for chunk in entries.chunks(entries.len().div_ceil(thread_count)) {
                scope.spawn(move || {
                    let mut indexed_bytes = 0;
                    for (name, entry) in chunk {
                        if indexed_bytes < capacity / thread_count
                            && let Some(Ok(index)) = self.load_index(root, name, entry, true)
                        {
                            indexed_bytes += index.size();
                        }
                    }
                });
            }
        });
    }

    /// `None` if the canvas no longer exists.
    fn load_index(
        &self,
        root: &Arc<Root>,
        name: &str,
        entry: &Arc<FileEntry>,
        retain: bool,
    ) -> Option<Result<Arc<TextIndex>>> {
        entry.get_clean_index().map(Ok).or_else(|| {
            let name = CanvasName::from_disk(name.to_owned());
            CanvasFile::with_entry(&self.services, root, &self.watch_events, name, entry).load_index(retain)
        })
    }
}
