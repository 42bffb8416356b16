//! Recovers what another program wrote to a file that a commit displaced.
//!
//! That happens in two ways: the program renamed its save into place just before our exchange, or it writes through a
//! descriptor that it opened earlier. Either way the save is merged into the canvas as a further revision.

use super::entry::FileState;
use super::refresh::RefreshOutcome;
use super::{CanvasFile, RefreshMode};
use crate::fs::{DisplacedFile, FileFingerprint, platform, read_to_limit};
use crate::history::LeftoverFile;
use crate::{Action, Client, Content, Revision, WriteContext, summary};
use canvas::{Document, MAX_BYTES};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// Covers a writer whose `open` had resolved the name, but not yet returned, at the time of the exchange.
const MIN_WATCH_TIME: Duration = Duration::from_millis(250);
/// How long a file is watched where the system cannot tell whether it has a writer.
const BLIND_WATCH_TIME: Duration = Duration::from_secs(10);
/// Beyond these numbers of descriptors, only files that are known to have a writer are watched.
const MAX_WATCHES_PER_FILE: usize = 4;
const MAX_WATCHES: usize = 64;

/// Like the limit on descriptors, this count belongs to the process.
static WATCH_COUNT: AtomicUsize = AtomicUsize::new(0);

pub(super) struct DisplacedWatch {
    displaced: DisplacedFile,
    base: MergeBase,
    /// While the file has this fingerprint, it has the base's content.
    base_fingerprint: Option<FileFingerprint>,
    /// If false, a save is only recorded in history.
    may_merge: bool,
    start_time: Instant,
}

/// What the displaced file last held that the canvas already accounts for.
enum MergeBase {
    Revision(Revision),
    Content(Content),
}

impl Drop for DisplacedWatch {
    fn drop(&mut self) {
        WATCH_COUNT.fetch_sub(1, SeqCst);
    }
}

impl DisplacedWatch {
    fn new(
        displaced: DisplacedFile,
        base: MergeBase,
        base_fingerprint: Option<FileFingerprint>,
        may_merge: bool,
    ) -> Self {
        WATCH_COUNT.fetch_add(1, SeqCst);
        Self { displaced, base, base_fingerprint, may_merge, start_time: Instant::now() }
    }

    pub fn from_leftover(leftover: LeftoverFile) -> Option<Self> {
        Some(Self::new(
            DisplacedFile::open(&leftover.path)?,
            MergeBase::Revision(leftover.base_revision),
            None,
            leftover.is_latest,
        ))
    }

    /// Watches `displaced`, which is expected to hold `content`, the content at `revision`. In the usual case, where it
    /// does and has no writer, its name is removed here, so that the commit's directory sync covers that too.
    pub fn start(
        state: &mut FileState,
        mut displaced: DisplacedFile,
        (revision, content): (Revision, &Content),
        is_recorded: bool,
        trusted_fingerprint: Option<FileFingerprint>,
    ) {
        let has_writer = platform::has_writer(&displaced.file) == Some(true);
        let base_fingerprint = displaced.get_fingerprint().ok().filter(|fingerprint| {
            let read_bytes = || read_to_limit(&displaced.file, fingerprint.size, MAX_BYTES).ok();
            trusted_fingerprint.is_some_and(|trusted| trusted.has_same_content(fingerprint))
                || read_bytes().as_deref() == content.bytes()
        });
        if base_fingerprint.is_some() && !has_writer {
            displaced.unlink();
            // Windows keeps the name of a deleted file until it is closed.
            if !platform::CAN_REPLACE_OPEN_FILES {
                return;
            }
        }
        let base = if is_recorded { MergeBase::Revision(revision) } else { MergeBase::Content(content.clone()) };
        state.displaced_files.push(Self::new(displaced, base, base_fingerprint, true));
    }

    fn is_unchanged(&self) -> bool {
        let fingerprints = self.base_fingerprint.zip(self.displaced.get_fingerprint().ok());
        fingerprints.is_some_and(|(base, current)| base.has_same_content(&current))
    }
}

impl CanvasFile {
    /// After a commit: merges at once a save that it displaced.
    pub(super) fn check_latest_displaced_file(&self, state: &mut FileState) {
        let needs_check = |watch: &DisplacedWatch| watch.base_fingerprint.is_none() || watch.displaced.is_linked();
        if state.displaced_files.last().is_some_and(needs_check) || WATCH_COUNT.load(SeqCst) > MAX_WATCHES {
            self.check_displaced_files(state);
        }
    }

    pub(super) fn check_displaced_files(&self, state: &mut FileState) {
        let mut watches = std::mem::take(&mut state.displaced_files);
        let mut newer_count = watches.len();
        watches.retain_mut(|watch| {
            newer_count -= 1;
            let is_over_limit = newer_count >= MAX_WATCHES_PER_FILE || WATCH_COUNT.load(SeqCst) > MAX_WATCHES;
            self.check_displaced_file(state, watch, is_over_limit)
        });
        // A merge displaces a file of its own.
        watches.append(&mut state.displaced_files);
        state.displaced_files = watches;
    }

    /// Returns whether the file must still be watched.
    fn check_displaced_file(&self, state: &mut FileState, watch: &mut DisplacedWatch, is_over_limit: bool) -> bool {
        let is_within = |duration| !is_over_limit && watch.start_time.elapsed() < duration;
        let (is_young, is_within_blind_time) = (is_within(MIN_WATCH_TIME), is_within(BLIND_WATCH_TIME));
        if is_young && !watch.displaced.is_linked() && watch.is_unchanged() {
            return true;
        }
        // The writer is checked first: if there is none, the content that is read afterwards is final.
        let has_writer = platform::has_writer(&watch.displaced.file);
        let may_change = has_writer.unwrap_or(is_within_blind_time);
        if !watch.is_unchanged() && !self.recover_late_save(state, watch, may_change) {
            return true;
        }
        if has_writer != Some(true) {
            watch.displaced.unlink();
        }
        platform::CAN_REPLACE_OPEN_FILES && (may_change || is_young)
    }

    /// Returns false if the save could not be handled yet.
    fn recover_late_save(&self, state: &mut FileState, watch: &mut DisplacedWatch, may_change: bool) -> bool {
        let Ok(fingerprint) = watch.displaced.get_fingerprint() else { return true };
        let Ok(bytes) = read_to_limit(&watch.displaced.file, fingerprint.size, MAX_BYTES) else { return true };
        let base = match &watch.base {
            MergeBase::Revision(revision) => self.history().read_content(&state.head, *revision).ok(),
            MergeBase::Content(content) => Some(content.clone()),
        };
        if base.as_ref().and_then(Content::bytes) != Some(&bytes) {
            let saved = Content::parse(Some(bytes));
            if (may_change && saved.may_be_incomplete())
                || !self.apply_late_save(state, base.as_ref(), &saved, watch.may_merge)
            {
                return false;
            }
            watch.base = MergeBase::Content(saved);
        }
        watch.base_fingerprint = Some(fingerprint).filter(|fingerprint| !may_change || fingerprint.is_settled());
        true
    }

    fn apply_late_save(&self, state: &mut FileState, base: Option<&Content>, saved: &Content, may_merge: bool) -> bool {
        let Ok(_process_lock) = self.lock_against_other_processes() else { return false };
        let Ok(RefreshOutcome::Current) = self.reload_if_changed(state, RefreshMode::Content, false) else {
            return false;
        };
        let current = state.content.clone().unwrap_or(Content::Absent);
        let merged =
            merge_late_save(base, &current, saved).filter(|merged| may_merge && self.check_size_limits(merged).is_ok());
        let Some(merged) = merged else {
            self.record_unmerged_save(state, &current, saved);
            return true;
        };
        if merged.bytes() == current.bytes() {
            return true;
        }
        let (mut record, stale_write) = self.describe_external_write(&state.head, Some(&current), &merged);
        record.summary = format!("Saved at the same moment: {}", record.summary);
        let result = self.write_revision(state, record, &current, &merged);
        let is_written = matches!(result, Ok(Some(_)) | Err(crate::StoreError::SyncFailed { .. }));
        if is_written {
            self.update_stale_writes(state, &merged, stale_write);
            self.history().flush();
        }
        is_written
    }

    /// Appends `saved` and then `current` again, so that the save can be restored although the file stays as it is.
    fn record_unmerged_save(&self, state: &mut FileState, current: &Content, saved: &Content) {
        let (history, old_head, fingerprint) = (self.history(), state.head, state.fingerprint);
        let create_baseline =
            |summary| history.create_record(&WriteContext::new(Client::EXTERNAL), Action::Baseline, summary);
        let record = create_baseline(format!("Saved to a replaced file, {}", summary::describe_size(saved)));
        let saved_head = history.append(&self.entry.path, &old_head, record, Some(current), saved);
        let record = create_baseline(format!("Same as revision {}", old_head.revision));
        let head = history.append(&self.entry.path, &saved_head, record.clone(), Some(saved), current);
        history.flush();
        self.set_head(state, head, &record, current, fingerprint);
        self.services.cache.record_use(&self.entry, state);
        self.publish_change(&old_head, &head, &record, current);
    }
}

/// What the canvas becomes if `saved` is applied to `current`, or `None` if they cannot be merged.
fn merge_late_save(base: Option<&Content>, current: &Content, saved: &Content) -> Option<Content> {
    let saved_document = saved.document().filter(|_| !saved.may_be_incomplete())?;
    if !current.exists() {
        return Some(saved.clone());
    }
    // Without a base every element counts as added on both sides, which removes nothing.
    let base = base.and_then(Content::document).cloned().unwrap_or_else(|| Document::empty().into());
    Some(canvas::merge(&base, current.document()?, saved_document).document.into())
}
