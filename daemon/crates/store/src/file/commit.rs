//! The one path by which a canvas is changed. An acknowledged write is on disk, and a failed one changed nothing.

use super::CanvasFile;
use super::entry::FileState;
use crate::clock::DAY_MILLIS;
use crate::fs::{ProcessLock, name};
use crate::history::Head;
use crate::{Action, CanvasName, Content, FileOperation, Result, Revision, StoreError, WriteContext, summary};
use canvas::{Change, Kind, MAX_BYTES, MAX_ELEMENTS};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A change is computed again if another program saved in the meantime: this many times, and then until the timeout,
/// which is shorter than another daemon waits for the lock.
const MIN_ATTEMPTS: usize = 3;
const RETRY_TIMEOUT: Duration = Duration::from_secs(5);
/// A file that is in use is retried after 1 ms, 2 ms and so on, for about two seconds in all.
const MAX_IN_USE_DELAY: Duration = Duration::from_millis(1024);

/// What a canvas is to become.
pub(crate) struct PendingWrite {
    pub content: Content,
    pub action: Action,
    /// Precedes the summary of what changed.
    pub headline: Option<String>,
    /// Whether it discards the present content as a whole, which history must then be verified to have.
    pub is_destructive: bool,
}

impl PendingWrite {
    pub fn new(content: Content) -> Self {
        Self { content, action: Action::Edit, headline: None, is_destructive: false }
    }
}

/// A canvas after a write.
#[derive(Debug)]
pub struct Committed {
    pub filename: CanvasName,
    pub revision: Revision,
    pub content: Content,
    pub changed: bool,
    pub summary: String,
    /// By id and field, if the canvas was readable before and after.
    pub change: Option<Change>,
    pub warnings: Vec<CommitWarning>,
}

/// Something that a successful write could not do.
#[derive(Debug, Clone, thiserror::Error)]
pub enum CommitWarning {
    /// The revision is not in history.
    #[error(transparent)]
    NotRecorded(StoreError),
    #[error("The file had {}, where the previous content remains.", summary::format_count(*count, "other hard link"))]
    HardLinksDetached { count: usize },
    #[error("This metadata of the file could not be kept: {}.", names.join(", "))]
    MetadataNotCopied { names: Vec<String> },
    #[error("Obsidian's wikilinks cannot refer to a file whose name contains {character:?}.")]
    UnlinkableName { character: char },
}

/// Calls `attempt` until it returns a value. `None` means that another program changed the file first.
pub(super) fn retry_commit<T, E: From<StoreError>>(
    filename: &str,
    mut attempt: impl FnMut() -> Result<Result<Option<T>>, E>,
) -> Result<T, E> {
    let (start_time, mut delay) = (Instant::now(), Duration::from_millis(1));
    for _ in (0..).take_while(|&index| index < MIN_ATTEMPTS || start_time.elapsed() < RETRY_TIMEOUT) {
        match attempt()? {
            Ok(Some(value)) => return Ok(value),
            Ok(None) => {}
            Err(StoreError::InUse { .. }) if delay <= MAX_IN_USE_DELAY => {
                std::thread::sleep(delay);
                delay *= 2;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Err(StoreError::ConcurrentWrites { filename: filename.to_owned() }.into())
}

impl CanvasFile {
    /// Writes what `propose` makes of the latest revision. It is called again if the file changes in the meantime.
    pub fn commit<E: From<StoreError>>(
        &self,
        context: &WriteContext,
        mut propose: impl FnMut(&Head, &Content) -> Result<PendingWrite, E>,
    ) -> Result<Committed, E> {
        let _writer = self.entry.writer.lock();
        let _process_lock = self.lock_against_other_processes()?;
        retry_commit(&self.name, || {
            let (head, before) = self.load_head()?;
            if let Some(committed) = self.find_applied_request_before(context, &head)? {
                return Ok(Ok(Some(committed)));
            }
            // For a missing canvas, the error of `propose` is more useful than a revision conflict.
            if before.exists() {
                self.check_expected_revision(context, &head)?;
            }
            let write = propose(&head, &before)?;
            self.check_expected_revision(context, &head)?;
            Ok(self.try_commit(context, &head, &before, write))
        })
    }

    /// `None` if the file's directory does not exist yet; creating a file is atomic without the lock.
    pub(super) fn lock_against_other_processes(&self) -> Result<Option<Arc<ProcessLock>>> {
        let directory = self.root.open_parent(&self.name).map_err(FileOperation::Open.wrap_error(&self.name))?;
        let lock = directory.map(|directory| self.entry.acquire_process_lock(&directory, name::split(&self.name).1));
        lock.transpose().map_err(FileOperation::Write.wrap_error(&self.name))
    }

    pub(super) fn check_expected_revision(&self, context: &WriteContext, head: &Head) -> Result<()> {
        let Some(expected_revision) = context.expected_revision.filter(|&expected| expected != head.revision) else {
            return Ok(());
        };
        Err(StoreError::RevisionConflict {
            filename: self.name.to_string(),
            revision: head.revision,
            expected_revision,
        })
    }

    /// The result of a resent request, if a daemon has already applied it.
    pub fn find_applied_request(&self, context: &WriteContext) -> Result<Option<Committed>> {
        self.find_applied_request_before(context, &self.load_head()?.0)
    }

    pub(super) fn find_applied_request_before(&self, context: &WriteContext, head: &Head) -> Result<Option<Committed>> {
        let Some(key) = context.resent_key() else { return Ok(None) };
        let (history, unverifiable) =
            (self.history(), || StoreError::ResendUnverifiable { filename: self.name.to_string() });
        let oldest_time = history.now() - DAY_MILLIS;
        let found =
            self.open_log(*head).walk(|revision, record| match record.idempotency_key.as_deref() == Some(key) {
                true => ControlFlow::Break(Some((revision, record.summary))),
                false if record.time < oldest_time => ControlFlow::Break(None),
                false => ControlFlow::Continue(()),
            });
        let Some((revision, summary)) = found.map_err(|_| unverifiable())?.flatten() else {
            return if history.is_complete() { Ok(None) } else { Err(unverifiable()) };
        };
        let (filename, content) =
            (self.name.clone(), history.read_content(head, revision).map_err(|_| unverifiable())?);
        Ok(Some(Committed { filename, revision, content, changed: true, summary, change: None, warnings: Vec::new() }))
    }

    /// `None` if the file no longer has `before`, the content at `head`.
    fn try_commit(
        &self,
        context: &WriteContext,
        head: &Head,
        before: &Content,
        write: PendingWrite,
    ) -> Result<Option<Committed>> {
        let PendingWrite { content, action, headline, is_destructive } = write;
        self.check_size_limits(&content)?;
        let changed = content.bytes() != before.bytes();
        let change = changed.then(|| summary::diff_contents(Some(before), &content)).flatten();
        let summary = if changed {
            summary::summarize_write(before.exists(), change.as_ref(), &content)
        } else {
            "No change".into()
        };
        let summary = headline.map_or_else(|| summary.clone(), |headline| format!("{headline}: {summary}"));
        let history = self.history();
        let record = history.create_record(context, action, summary.clone());

        let state: &mut FileState = &mut self.lock_state();
        if (state.head.revision, state.head.hash) != (head.revision, head.hash) {
            return Ok(None);
        }
        let mut warnings = Vec::new();
        // An undo that changes nothing is still recorded, so that the next one goes further back.
        if changed || action != Action::Edit {
            if is_destructive && changed && before.exists() {
                history.sync_snapshot(&self.name, &mut state.head, before)?;
            }
            self.services.clients.store_writer(context.client, history);
            let Some(write_warnings) = self.write_revision(state, record, before, &content)? else { return Ok(None) };
            warnings = write_warnings;
        }
        let revision = state.head.revision;
        self.check_latest_displaced_file(state);
        Ok(Some(Committed { filename: self.name.clone(), revision, content, changed, summary, change, warnings }))
    }

    /// What is written must be readable again.
    pub(super) fn check_size_limits(&self, content: &Content) -> Result<()> {
        let is_too_large = content.document().is_some_and(|document| {
            document.text().len() > MAX_BYTES || document.count(Kind::Node) + document.count(Kind::Edge) > MAX_ELEMENTS
        });
        if is_too_large { Err(StoreError::CanvasTooLarge { filename: self.name.to_string() }) } else { Ok(()) }
    }
}
