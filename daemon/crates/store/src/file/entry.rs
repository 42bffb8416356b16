//! The state of one absolute path, and the table of all of them.

use super::displaced::DisplacedWatch;
use super::stale_writes::UnrestoredWrite;
use super::{CanvasFile, RefreshMode};
use crate::fs::{Directory, FileFingerprint, ProcessLock};
use crate::history::{Head, History, Record};
use crate::search::TextIndex;
use crate::{Action, Author, Content, Result, Revision};
use foldhash::HashMap;
use parking_lot::{Mutex, MutexGuard};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::Instant;

/// The table is not swept for unused entries before it has this many.
const MIN_SWEEP_SIZE: usize = 1024;

pub(crate) struct FileEntry {
    pub(super) path: Arc<Path>,
    /// Held while a change is computed, which may take long. Readers do not take it.
    pub(super) writer: Mutex<()>,
    pub(super) state: Mutex<FileState>,
    /// The cross-process lock, which the threads of this process share.
    process_lock: Mutex<Weak<ProcessLock>>,
    /// Whether the watcher has reported a change since the last refresh.
    pub(super) is_dirty: AtomicBool,
}

#[derive(Default)]
pub(super) struct FileState {
    /// The generation of history from which `head` was loaded.
    generation: Option<u64>,
    pub head: Head,
    /// The author of the head, unless that is a baseline.
    pub author: Option<Author>,
    /// While the file has this fingerprint, it has the head's content.
    pub fingerprint: Option<FileFingerprint>,
    /// The head's content, unless it was evicted.
    pub content: Option<Content>,
    /// The revision that the last commit replaced, which the next undo restores.
    pub previous: Option<(Revision, Content)>,
    /// The numbers of nodes and edges, or why the file cannot be read. `None` if it is absent.
    pub counts: Option<Result<[usize; 2]>>,
    pub index: Option<Arc<TextIndex>>,
    /// Loaded from history at first use.
    pub stale_writes: Option<Vec<UnrestoredWrite>>,
    pub displaced_files: Vec<DisplacedWatch>,
    /// Whether the head's record, from a first scan, would not yet survive a crash.
    pub needs_flush: bool,
    /// The fingerprint of a file that looks incomplete, and when it was first seen.
    pub incomplete_since: Option<(Option<FileFingerprint>, Instant)>,
}

/// What a listing shows of a file.
pub(crate) struct FileOverview {
    pub revision: Revision,
    pub author: Option<Author>,
    pub counts: Result<[usize; 2]>,
}

impl FileState {
    pub fn get_cached_content(&self, revision: Revision) -> Option<Content> {
        let previous = self.previous.as_ref().filter(|(previous, _)| *previous == revision).map(|(_, content)| content);
        self.content.as_ref().filter(|_| revision == self.head.revision).or(previous).cloned()
    }

    pub fn evict_content(&mut self) {
        (self.content, self.previous, self.stale_writes) = (None, None, None);
    }

    pub fn set_author(&mut self, record: &Record) {
        self.author = (record.action != Action::Baseline).then(|| Author::from_stored_name(record.author.clone()));
    }

    /// Drops everything that was derived from the file or from history.
    pub fn invalidate(&mut self) {
        *self = Self { displaced_files: std::mem::take(&mut self.displaced_files), ..Self::default() };
    }

    /// Drops everything that was derived from the file, and makes `head` the latest revision.
    pub fn reset_to(&mut self, head: Head, history: &History) {
        self.invalidate();
        (self.head, self.generation) = (head, Some(history.generation()));
    }
}

impl FileEntry {
    /// Locks the state, with its head loaded.
    pub(super) fn lock_state(&self, history: &History) -> MutexGuard<'_, FileState> {
        let mut state = self.state.lock();
        let generation = history.generation();
        if state.generation != Some(generation) {
            let (head, record) = history.load_head(&self.path);
            if (head.revision, head.hash) != (state.head.revision, state.head.hash) || history.is_outdated(&head) {
                state.invalidate();
                self.mark_dirty();
            }
            (state.head, state.generation, state.previous, state.stale_writes) = (head, Some(generation), None, None);
            record.inspect(|record| state.set_author(record));
            let leftover_files = history.take_leftover_files(&head);
            state.displaced_files.extend(leftover_files.into_iter().filter_map(DisplacedWatch::from_leftover));
        }
        state
    }

    pub(super) fn acquire_process_lock(
        &self,
        directory: &Directory,
        file_name: &str,
    ) -> std::io::Result<Arc<ProcessLock>> {
        let mut shared = self.process_lock.lock();
        let lock = shared.upgrade().map_or_else(|| ProcessLock::acquire(directory, file_name).map(Arc::new), Ok)?;
        *shared = Arc::downgrade(&lock);
        Ok(lock)
    }

    pub fn mark_dirty(&self) {
        self.is_dirty.store(true, SeqCst);
    }

    /// `None` if the file is absent. It is read only if it is dirty.
    pub fn get_overview(&self, open_file: impl FnOnce() -> CanvasFile) -> Option<FileOverview> {
        let to_overview = |state: &FileState| {
            Some(FileOverview {
                revision: state.head.revision,
                author: state.author.clone(),
                counts: state.counts.clone()?,
            })
        };
        let state = self.state.lock();
        if !self.is_dirty.load(SeqCst) {
            return to_overview(&state);
        }
        drop(state);
        // A failure is stored in the counts.
        to_overview(&open_file().lock_refreshed(RefreshMode::Listing).0)
    }

    /// The search index, if it is known to be current.
    pub fn get_clean_index(&self) -> Option<Arc<TextIndex>> {
        let state = self.state.lock();
        state.index.clone().filter(|_| !self.is_dirty.load(SeqCst))
    }

    pub fn get_index_size(&self) -> Option<usize> {
        Some(self.state.try_lock()?.index.as_ref()?.size())
    }
}

/// One entry for each path, shared by every workspace that contains it, so that nested workspaces agree.
#[derive(Default)]
pub(crate) struct FileTable(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    by_path: HashMap<Arc<Path>, Arc<FileEntry>>,
    size_after_sweep: usize,
}

impl Entries {
    fn remove_unused(&mut self) {
        self.by_path.retain(|_, entry| Arc::strong_count(entry) > 1);
        self.size_after_sweep = self.by_path.len();
    }
}

impl FileTable {
    pub fn get_entry(&self, path: PathBuf) -> Arc<FileEntry> {
        let mut entries = self.0.lock();
        if let Some(entry) = entries.by_path.get(&*path) {
            return entry.clone();
        } else if entries.by_path.len() >= MIN_SWEEP_SIZE.max(2 * entries.size_after_sweep) {
            entries.remove_unused();
        }
        let (writer, state, process_lock) = Default::default();
        let entry = Arc::new(FileEntry { path: path.into(), writer, state, process_lock, is_dirty: true.into() });
        entries.by_path.insert(entry.path.clone(), entry.clone());
        entry
    }

    pub fn remove_unused(&self) {
        self.0.lock().remove_unused();
    }

    pub fn drop_indexes(&self) {
        self.0
            .lock()
            .by_path
            .values()
            .filter_map(|entry| entry.state.try_lock())
            .for_each(|mut state| state.index = None);
    }
}
