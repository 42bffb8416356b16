//! A canvas's revisions as the clients of one root may read them: only those since it entered that root.

use super::{Action, Head, History, Record, Revision};
use crate::fs::name;
use crate::{Author, Content, Result, StoreError};
use std::ops::ControlFlow;
use std::path::Path;

#[derive(Debug, Clone)]
pub struct RevisionInfo {
    pub revision: Revision,
    pub time: jiff::Timestamp,
    pub author: Author,
    pub summary: String,
    pub action: Action,
}

impl RevisionInfo {
    pub(crate) fn new(revision: Revision, record: Record) -> Self {
        let time = jiff::Timestamp::from_millisecond(record.time).unwrap_or_default();
        let author = Author::from_stored_name(record.author);
        Self { revision, time, author, summary: record.summary, action: record.action }
    }
}

pub struct RevisionLog<'a> {
    pub history: &'a History,
    pub head: Head,
    pub root: &'a Path,
}

impl RevisionLog<'_> {
    /// Visits the records from the latest backwards, until `visit` breaks. The first state that the canvas had inside
    /// the root is the last, and appears as a baseline.
    pub fn walk<T>(&self, mut visit: impl FnMut(Revision, Record) -> ControlFlow<T>) -> Result<Option<T>> {
        let result = self.history.walk(&self.head, self.head.revision, |revision, mut record| {
            if self.is_first_in_root(revision, &record) {
                let summary = "Moved from outside this directory".into();
                let record = Record { summary, action: Action::Baseline, moved_from: None, ..record };
                return ControlFlow::Break(visit(revision, record).break_value());
            } else if let Some(name) =
                record.moved_from.as_deref().and_then(|path| name::from_absolute_path(self.root, path))
            {
                record.summary = format!("Moved from {name}");
            } else if record.hash.is_none() && self.has_left_root(revision) {
                record.summary = "Moved out of this directory".into();
            }
            visit(revision, record).map_break(Some)
        });
        result.map(Option::flatten)
    }

    /// Another program may edit a canvas and then move it. That is recorded as a move followed by a save, so the content
    /// of such a move may never have been inside the root, and the save after it counts as the first state.
    fn is_first_in_root(&self, revision: Revision, record: &Record) -> bool {
        let is_external = |record: &Record| matches!(record.action, Action::External { .. });
        let is_arrival = |record: &Record| record.moved_from.as_ref().is_some_and(|path| !path.starts_with(self.root));
        let follows_external_arrival = || {
            let previous = self.history.find_record(&self.head, revision.saturating_sub(1)).ok().flatten();
            previous.is_some_and(|(_, previous)| is_external(&previous) && is_arrival(&previous))
        };
        is_arrival(record) || (is_external(record) && follows_external_arrival())
    }

    fn has_left_root(&self, revision: Revision) -> bool {
        self.history.find_move_destination(&self.head, revision).is_some_and(|path| !path.starts_with(self.root))
    }

    /// The latest record at or before revision `newest`.
    pub fn find_record(&self, newest: Revision) -> Result<Option<(Revision, Record)>> {
        self.walk(|revision, record| match revision <= newest {
            true => ControlFlow::Break((revision, record)),
            false => ControlFlow::Continue(()),
        })
    }

    pub fn get_record(&self, revision: Revision) -> Result<Record> {
        let latest_revision = self.head.revision;
        match self.find_record(revision)? {
            Some((found, record)) if found == revision => Ok(record),
            None if revision > 0 && revision < latest_revision => Err(StoreError::RevisionExpired { revision }),
            _ => Err(StoreError::RevisionNotFound { revision, latest_revision }),
        }
    }

    pub fn find_previous_revision(&self, revision: Revision) -> Result<Option<Revision>> {
        Ok(self.find_record(revision.saturating_sub(1))?.map(|(revision, _)| revision))
    }

    pub fn read_content(&self, revision: Revision) -> Result<Content> {
        self.get_record(revision)?;
        self.history.read_content(&self.head, revision)
    }
}
