//! One canvas: its cached state, and every read and write of it. The state is private to this module.

mod cache;
mod commit;
mod displaced;
mod entry;
mod moves;
mod refresh;
mod revert;
mod stale_detection;
mod stale_writes;
mod undo_stack;
mod write;

pub(crate) use cache::ContentCache;
pub(crate) use commit::PendingWrite;
pub use commit::{CommitWarning, Committed};
pub(crate) use entry::{FileEntry, FileOverview, FileTable};
pub(crate) use moves::NodeSignatures;
pub(crate) use refresh::RefreshMode;
pub use revert::RevertRequest;
pub use stale_writes::StaleWrite;

use crate::fs::{Root, WatchEventQueue, name};
use crate::history::{Head, History, RevisionLog};
use crate::services::Services;
use crate::{CanvasName, Content, Result, Revision, RevisionInfo, StoreError};
use entry::FileState;
use parking_lot::MutexGuard;
use std::ops::ControlFlow;
use std::sync::Arc;

/// How many revisions are tried to find a readable one.
const MAX_GOOD_REVISION_SEARCH: usize = 20;

/// A handle on one canvas, as seen from one workspace.
pub(crate) struct CanvasFile {
    services: Arc<Services>,
    root: Arc<Root>,
    watch_events: Arc<WatchEventQueue>,
    name: CanvasName,
    entry: Arc<FileEntry>,
}

impl CanvasFile {
    pub fn new(
        services: &Arc<Services>,
        root: &Arc<Root>,
        watch_events: &Arc<WatchEventQueue>,
        name: CanvasName,
    ) -> Self {
        let entry = services.files.get_entry(root.to_absolute_path(&name));
        Self::with_entry(services, root, watch_events, name, &entry)
    }

    pub fn with_entry(
        services: &Arc<Services>,
        root: &Arc<Root>,
        watch_events: &Arc<WatchEventQueue>,
        name: CanvasName,
        entry: &Arc<FileEntry>,
    ) -> Self {
        Self {
            services: services.clone(),
            root: root.clone(),
            watch_events: watch_events.clone(),
            name,
            entry: entry.clone(),
        }
    }

    pub fn name(&self) -> &CanvasName {
        &self.name
    }

    pub fn root(&self) -> &Arc<Root> {
        &self.root
    }

    fn history(&self) -> &History {
        self.services.history()
    }

    fn lock_state(&self) -> MutexGuard<'_, FileState> {
        self.entry.lock_state(self.history())
    }

    fn open_log(&self, head: Head) -> RevisionLog<'_> {
        RevisionLog { history: self.history(), head, root: self.root.path() }
    }

    fn open_latest_log(&self) -> RevisionLog<'_> {
        let head = self.lock_state().head;
        self.open_log(head)
    }

    /// The latest revision that is known, without checking the file.
    pub fn get_latest_revision(&self) -> Revision {
        self.lock_state().head.revision
    }

    /// Fails if the name cannot be created, and warns if wikilinks cannot refer to it.
    pub fn check_new_name(&self) -> Result<Option<CommitWarning>> {
        self.root.check_new_name(&self.name)?;
        let character = name::find_wikilink_syntax(name::split(&self.name).1).filter(|_| !self.root.exists(&self.name));
        Ok(character.map(|character| CommitWarning::UnlinkableName { character }))
    }

    pub fn read_revision(&self, revision: Revision) -> Result<Content> {
        let state = self.lock_state();
        let (head, cached) = (state.head, state.get_cached_content(revision));
        drop(state);
        match cached {
            Some(content) if revision == head.revision => Ok(content),
            Some(content) => self.open_log(head).get_record(revision).map(|_| content),
            None => self.open_log(head).read_content(revision),
        }
    }

    /// At most `limit` revisions after `since`, newest first.
    pub fn list_revisions(&self, since: Revision, limit: usize) -> Result<Vec<RevisionInfo>> {
        let mut revisions = Vec::new();
        self.open_latest_log().walk(|revision, record| {
            if revision <= since || revisions.len() >= limit {
                return ControlFlow::Break(());
            }
            revisions.push(RevisionInfo::new(revision, record));
            ControlFlow::Continue(())
        })?;
        Ok(revisions)
    }

    /// The latest revision before the present one that is a readable canvas.
    pub fn find_last_good_revision(&self) -> Option<Revision> {
        find_last_good_revision(&self.open_latest_log())
    }

    pub fn add_last_good_revision(&self, error: StoreError) -> StoreError {
        add_last_good_revision(&self.open_latest_log(), error)
    }
}

fn find_last_good_revision(log: &RevisionLog) -> Option<Revision> {
    let revisions =
        std::iter::successors(Some(log.head.revision), |&revision| log.find_previous_revision(revision).ok()?);
    let is_readable =
        |revision: &Revision| log.read_content(*revision).is_ok_and(|content| content.document().is_some());
    revisions.skip(1).take(MAX_GOOD_REVISION_SEARCH).find(is_readable)
}

fn add_last_good_revision(log: &RevisionLog, mut error: StoreError) -> StoreError {
    if let StoreError::Unreadable { last_good_revision, .. } = &mut error {
        *last_good_revision = find_last_good_revision(log);
    }
    error
}
