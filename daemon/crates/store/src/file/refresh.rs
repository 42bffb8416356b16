//! Validates a file's cached state against the disk, and records what other programs have written.

use super::entry::FileState;
use super::{CanvasFile, add_last_good_revision};
use crate::fs::{FileFingerprint, platform};
use crate::history::{Head, Record};
use crate::search::TextIndex;
use crate::{
    Action, Author, Client, Content, Event, FileOperation, Result, Revision, StoreError, WriteContext, summary,
};
use canvas::{Kind, MAX_BYTES};
use parking_lot::MutexGuard;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

/// How long an empty or truncated file is assumed to be a save in progress: in the background, during a call, and
/// during a call if there was no file before.
const BACKGROUND_WRITE_TIMEOUT: Duration = Duration::from_secs(2);
const CALL_WRITE_TIMEOUT: Duration = Duration::from_secs(1);
const NEW_FILE_WRITE_TIMEOUT: Duration = Duration::from_millis(100);
/// How long a call waits for a file that keeps changing.
const CALL_TIMEOUT: Duration = Duration::from_secs(5);
/// How long the background thread waits for a missing file to reappear, under its own name or another.
const MISSING_FILE_TIMEOUT: Duration = Duration::from_millis(150);

/// Why a file is refreshed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RefreshMode {
    /// A call needs its content.
    Content,
    /// A search needs its content, but must neither download it nor fill the cache.
    Indexing,
    /// A call needs only its counts.
    Listing,
    /// The watcher reported a change. No caller waits, so an incomplete file is left for later.
    Watcher,
    /// As `Watcher`, in a workspace's first scan, where a file's existence is not an event.
    FirstScan,
}

pub(super) enum RefreshOutcome {
    Current,
    /// Another program is still writing.
    Deferred,
    /// The file has reappeared after a sync tool renamed it, and its history is now with this file.
    HistoryDisplaced(Box<CanvasFile>),
}

impl RefreshMode {
    fn is_background(self) -> bool {
        matches!(self, Self::Watcher | Self::FirstScan)
    }

    fn needs_content(self) -> bool {
        matches!(self, Self::Content | Self::Indexing)
    }
}

impl CanvasFile {
    /// The latest revision and its content, after recording any external change.
    pub fn load(&self) -> Result<(Revision, Content)> {
        self.load_head().map(|(head, content)| (head.revision, content))
    }

    pub(super) fn load_head(&self) -> Result<(Head, Content)> {
        let (mut state, result) = self.lock_refreshed(RefreshMode::Content);
        self.services.cache.record_use(&self.entry, &state);
        if std::mem::take(&mut state.needs_flush) {
            self.history().flush();
        }
        result.map(|_| (state.head, state.content.clone().unwrap_or(Content::Absent)))
    }

    /// Returns false if the file must be refreshed again soon.
    pub fn refresh_in_background(&self, mode: RefreshMode) -> bool {
        let _ = crate::fs::failpoints::check("background_refresh");
        let (state, result) = self.lock_refreshed(mode);
        result.unwrap_or(true) && state.displaced_files.is_empty()
    }

    /// The search index, or `None` if the file is absent. Unless `retain` is set, it is not kept for the next search.
    pub fn load_index(&self, retain: bool) -> Option<Result<Arc<TextIndex>>> {
        let was_cached = self.lock_state().content.is_some();
        // A failure is stored in the counts.
        let mut state = self.lock_refreshed(RefreshMode::Indexing).0;
        let content = if was_cached { state.content.clone() } else { state.content.take() };
        if let Err(error) = state.counts.as_ref()? {
            return Some(Err(error.clone()));
        }
        let index = state.index.take().or_else(|| Some(Arc::new(TextIndex::new(content?.document()?))))?;
        state.index = retain.then(|| index.clone());
        Some(Ok(index))
    }

    pub fn has_appeared_or_disappeared(&self) -> bool {
        let was_present = self.lock_state().head.hash.is_some();
        self.root.get_fingerprint(&self.name).is_ok_and(|fingerprint| fingerprint.is_some() != was_present)
    }

    /// Locks the state and refreshes it. The result is false if the refresh was deferred.
    pub(super) fn lock_refreshed(&self, mode: RefreshMode) -> (MutexGuard<'_, FileState>, Result<bool>) {
        let mut may_reclaim_history = true;
        loop {
            let mut state = self.lock_state();
            self.entry.is_dirty.store(false, SeqCst);
            let result = match self.reload_if_changed(&mut state, mode, may_reclaim_history) {
                Ok(RefreshOutcome::HistoryDisplaced(history_owner)) => {
                    drop(state);
                    self.reclaim_history(&history_owner);
                    may_reclaim_history = false;
                    continue;
                }
                Ok(RefreshOutcome::Deferred) => Ok(false),
                Ok(RefreshOutcome::Current) => {
                    self.check_displaced_files(&mut state);
                    Ok(true)
                }
                Err(error) => {
                    (state.fingerprint, state.index, state.counts) = (None, None, Some(Err(error.clone())));
                    Err(error)
                }
            };
            return (state, result);
        }
    }

    pub(super) fn reload_if_changed(
        &self,
        state: &mut FileState,
        mode: RefreshMode,
        may_reclaim_history: bool,
    ) -> Result<RefreshOutcome> {
        let (start_time, wrap_error) = (Instant::now(), FileOperation::Read.wrap_error(&self.name));
        loop {
            let fingerprint = self.root.get_fingerprint(&self.name).map_err(&wrap_error)?;
            let has_enough = state.content.is_some()
                || !mode.needs_content()
                || (mode == RefreshMode::Indexing && state.index.is_some());
            if fingerprint.is_some() && fingerprint == state.fingerprint && has_enough {
                return Ok(RefreshOutcome::Current);
            } else if mode != RefreshMode::Content && platform::is_dataless(&self.entry.path) {
                return Err(StoreError::NotDownloaded { filename: self.name.to_string() });
            }
            let file = self.root.read_file(&self.name, MAX_BYTES).map_err(&wrap_error)?;
            let (bytes, fingerprint) = file.map_or((None, None), |file| (Some(file.bytes), file.settled_fingerprint));
            if let Some(cached) = state.content.as_ref().filter(|cached| cached.bytes() == bytes.as_deref()) {
                (state.counts, state.fingerprint) = (self.count_elements(cached), fingerprint);
                return Ok(RefreshOutcome::Current);
            }
            let content = Content::parse(bytes);
            let has_changed = content.compute_hash() != state.head.hash;
            if has_changed && self.is_write_in_progress(state, &content, mode)? {
                self.entry.mark_dirty();
                if mode.is_background() {
                    return Ok(RefreshOutcome::Deferred);
                } else if start_time.elapsed() > CALL_TIMEOUT {
                    return Err(StoreError::ConcurrentWrites { filename: self.name.to_string() });
                }
                std::thread::sleep(Duration::from_millis(1));
                continue;
            }
            state.incomplete_since = None;
            if may_reclaim_history && let Some(history_owner) = self.find_displaced_history(&state.head, &content) {
                return Ok(RefreshOutcome::HistoryDisplaced(Box::new(history_owner)));
            }
            let was_cached = state.content.is_some();
            if has_changed || self.history().is_outdated(&state.head) {
                self.record_external_write(state, &content, mode);
            }
            (state.counts, state.fingerprint) = (self.count_elements(&content), fingerprint);
            state.content = (was_cached || mode.needs_content()).then_some(content);
            if was_cached {
                self.services.cache.record_use(&self.entry, state);
            }
            return Ok(RefreshOutcome::Current);
        }
    }

    /// Whether `content` is more likely an intermediate state of a save or a rename than its result.
    fn is_write_in_progress(&self, state: &mut FileState, content: &Content, mode: RefreshMode) -> Result<bool> {
        let timeout = match (mode.is_background(), content.may_be_incomplete()) {
            (true, _) if !content.exists() => MISSING_FILE_TIMEOUT,
            (_, false) => return Ok(false),
            (true, true) => BACKGROUND_WRITE_TIMEOUT,
            (false, true) if state.head.hash.is_some() => CALL_WRITE_TIMEOUT,
            (false, true) => NEW_FILE_WRITE_TIMEOUT,
        };
        // The fingerprint from before the read may be that of the complete file, so it is taken again.
        let fingerprint = self.root.get_fingerprint(&self.name).map_err(FileOperation::Read.wrap_error(&self.name))?;
        state.incomplete_since.take_if(|(seen, _)| *seen != fingerprint);
        // A file server's clock may be ahead of ours, so the time since we first saw this fingerprint counts too.
        let observed_age = state.incomplete_since.get_or_insert((fingerprint, Instant::now())).1.elapsed();
        Ok(fingerprint.as_ref().map(FileFingerprint::age).unwrap_or_default().max(observed_age) < timeout)
    }

    fn count_elements(&self, content: &Content) -> Option<Result<[usize; 2]>> {
        let count_elements =
            || content.require_document(&self.name).map(|document| Kind::BOTH.map(|kind| document.count(kind)));
        content.exists().then(count_elements)
    }

    fn record_external_write(&self, state: &mut FileState, content: &Content, mode: RefreshMode) {
        let (history, head) = (self.history(), state.head);
        let before =
            state.content.take().or_else(|| head.hash.and_then(|_| history.read_content(&head, head.revision).ok()));
        // After a gap in history the author of the difference is unknown.
        let (record, stale_write) = if head.revision == 0 || history.is_outdated(&head) {
            let summary = format!("Found {}", summary::describe_size(content));
            (history.create_record(&WriteContext::new(Client::EXTERNAL), Action::Baseline, summary), None)
        } else {
            self.describe_external_write(&head, before.as_ref(), content)
        };
        let next = history.append(&self.entry.path, &head, record.clone(), before.as_ref(), content);
        self.set_head(state, next, &record, content, None);
        if head.revision > 0 {
            self.update_stale_writes(state, content, stale_write);
        }
        // A first scan would flush thousands of times, so its records are flushed when a client first reads the canvas.
        state.needs_flush = head.revision == 0 && mode == RefreshMode::FirstScan;
        if !state.needs_flush {
            history.flush();
        }
        if head.hash.is_some() || mode != RefreshMode::FirstScan {
            self.publish_change(&head, &next, &record, content);
        }
    }

    /// Makes `head`, which has `record` and `content`, the latest revision.
    pub(super) fn set_head(
        &self,
        state: &mut FileState,
        head: Head,
        record: &Record,
        content: &Content,
        fingerprint: Option<FileFingerprint>,
    ) {
        (state.head, state.fingerprint, state.counts) = (head, fingerprint, self.count_elements(content));
        (state.content, state.previous, state.index) = (Some(content.clone()), None, None);
        state.set_author(record);
        self.services.maintenance.notify_activity();
    }

    pub(super) fn publish_change(&self, old_head: &Head, new_head: &Head, record: &Record, content: &Content) {
        let (events, path) = (&self.services.events, self.entry.path.clone());
        if old_head.hash.is_some() != content.exists() {
            // Without a watcher, a scan might never see this file come and go.
            self.watch_events.push(self.name.to_string());
        }
        if old_head.hash.is_none() && content.exists() {
            events.publish(Event::Created { path: path.clone() });
        }
        events.publish(match content.require_document(&self.name) {
            Ok(document) => Event::Changed {
                path,
                revision: new_head.revision,
                author: Author::from_stored_name(record.author.clone()),
                idempotency_key: record.idempotency_key.clone(),
                document: document.clone(),
            },
            Err(error) if content.exists() => {
                Event::Unreadable { path, error: add_last_good_revision(&self.open_log(*new_head), error) }
            }
            Err(_) => Event::Deleted { path },
        });
    }
}
