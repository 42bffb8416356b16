//! Tracks the stale saves whose dropped changes are still missing, and which clients have been notified of each.

use super::entry::{FileEntry, FileState};
use super::{CanvasFile, RefreshMode};
use crate::clock::{DAY_MILLIS, UnixMillis};
use crate::history::{History, RevisionLog, StaleWriteRecord};
use crate::{Author, Client, Content, Result, Revision};
use canvas::{Change, Document};
use std::path::Path;

/// Older ones can still be restored by revision, but are no longer listed.
const MAX_TRACKED_WRITES: usize = 20;
const MAX_NOTIFIED_CLIENTS: usize = 256;
/// After this long, only the authors whose changes were dropped are notified.
const GENERAL_NOTICE_PERIOD: UnixMillis = DAY_MILLIS;
/// Unidentified clients of one name cannot be told apart, so each of their calls is notified for this long.
const UNIDENTIFIED_NOTICE_PERIOD: UnixMillis = 10 * 60 * 1000;

/// A save by another program that dropped the changes after `based_on`, up to and including `last_dropped`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StaleWrite {
    pub revision: Revision,
    pub based_on: Revision,
    pub last_dropped: Revision,
}

impl StaleWrite {
    /// Such as `revision 3` or `revisions 2 to 5`.
    pub fn describe_dropped_revisions(&self) -> String {
        format_revision_range(self.based_on, self.last_dropped)
    }
}

pub(super) fn format_revision_range(after: Revision, last: Revision) -> String {
    if last == after + 1 { format!("revision {last}") } else { format!("revisions {} to {last}", after + 1) }
}

pub(super) struct UnrestoredWrite {
    revision: Revision,
    record: StaleWriteRecord,
    /// The dropped changes, computed at first use.
    dropped_change: Option<Change>,
}

impl UnrestoredWrite {
    /// `None` if the dropped changes begin before the canvas entered the root of `log`, so cannot be restored from there.
    fn to_stale_write(&self, log: &RevisionLog) -> Option<StaleWrite> {
        let StaleWriteRecord { based_on, last_dropped, .. } = self.record;
        log.get_record(based_on).ok().map(|_| StaleWrite { revision: self.revision, based_on, last_dropped })
    }

    fn needs_notice(&self, client: &Client, now: UnixMillis) -> bool {
        let notified = self.record.notified_clients.iter().find(|(key, _)| *key == build_notice_key(client));
        let is_unidentified = client.id.is_none() && client.author != Author::Cli;
        let is_affected = self.record.affected_authors.iter().any(|author| author == client.author.as_str());
        match notified {
            Some((_, time)) => is_unidentified && now - time < UNIDENTIFIED_NOTICE_PERIOD,
            None => is_affected || now - self.record.time < GENERAL_NOTICE_PERIOD,
        }
    }
}

/// Each command is a new client, so the command line is notified as one.
fn build_notice_key(client: &Client) -> String {
    format!("{}/{}", client.author, if client.author == Author::Cli { "" } else { client.stored_id() })
}

impl FileState {
    fn load_stale_writes(&mut self, history: &History) -> &mut Vec<UnrestoredWrite> {
        let to_unrestored = |(revision, record)| UnrestoredWrite { revision, record, dropped_change: None };
        self.stale_writes
            .get_or_insert_with(|| history.list_stale_writes(&self.head).into_iter().map(to_unrestored).collect())
    }

    /// Stops tracking the stale saves for which `is_resolved` returns true.
    fn remove_stale_writes(&mut self, history: &History, mut is_resolved: impl FnMut(&mut UnrestoredWrite) -> bool) {
        let head = self.head;
        for write in self.load_stale_writes(history).extract_if(.., |write| is_resolved(write)) {
            history.set_stale_write(&head, write.revision, None);
        }
    }

    /// Stops tracking the stale saves whose dropped changes are all in `current` again, or are gone from history.
    fn remove_restored_writes(&mut self, history: &History, current: &Document) {
        let head = self.head;
        let read_document = |revision| history.read_content(&head, revision).ok()?.document().cloned();
        self.remove_stale_writes(history, |write| {
            let StaleWriteRecord { based_on, last_dropped, .. } = write.record;
            let compute_change = || Some(canvas::diff(&*read_document(based_on)?, &*read_document(last_dropped)?));
            write.dropped_change = write.dropped_change.take().or_else(compute_change);
            write
                .dropped_change
                .as_ref()
                .is_none_or(|change| current.apply(change).is_ok_and(|applied| applied.text() == current.text()))
        });
    }
}

impl FileEntry {
    pub fn take_stale_write_notices(&self, history: &History, root: &Path, client: &Client) -> Vec<StaleWrite> {
        let (mut state, now) = (self.lock_state(history), history.now());
        if !state.load_stale_writes(history).iter().any(|write| write.needs_notice(client, now)) {
            return Vec::new();
        }
        if let Some(Content::Readable(current)) = state.content.clone() {
            state.remove_restored_writes(history, &current);
        }
        let (head, key, mut notices) = (state.head, build_notice_key(client), Vec::new());
        for write in state.load_stale_writes(history).iter_mut().filter(|write| write.needs_notice(client, now)) {
            notices.extend(write.to_stale_write(&RevisionLog { history, head, root }));
            let notified = &mut write.record.notified_clients;
            if notified.iter().all(|(notified_key, _)| *notified_key != key) {
                notified.drain(..notified.len().saturating_sub(MAX_NOTIFIED_CLIENTS - 1));
                notified.push((key.clone(), now));
                history.set_stale_write(&head, write.revision, Some(&write.record));
            }
        }
        history.flush();
        notices
    }
}

impl CanvasFile {
    pub fn list_stale_writes(&self) -> Result<Vec<StaleWrite>> {
        let (mut state, result) = self.lock_refreshed(RefreshMode::Content);
        self.services.cache.record_use(&self.entry, &state);
        let Some(Content::Readable(current)) = result.map(|_| state.content.clone())? else { return Ok(Vec::new()) };
        state.remove_restored_writes(self.history(), &current);
        let log = self.open_log(state.head);
        Ok(state.load_stale_writes(self.history()).iter().filter_map(|write| write.to_stale_write(&log)).collect())
    }

    /// After an external save of `content` became the head: it may restore earlier stale saves, and be one itself.
    pub(super) fn update_stale_writes(
        &self,
        state: &mut FileState,
        content: &Content,
        stale_write: Option<StaleWriteRecord>,
    ) {
        let (history, head) = (self.history(), state.head);
        content.document().inspect(|document| state.remove_restored_writes(history, document));
        let Some(record) = stale_write else { return };
        let writes = state.load_stale_writes(history);
        history.set_stale_write(&head, head.revision, Some(&record));
        writes.push(UnrestoredWrite { revision: head.revision, record, dropped_change: None });
        let oldest_kept = writes[writes.len().saturating_sub(MAX_TRACKED_WRITES)].revision;
        state.remove_stale_writes(history, |write| write.revision < oldest_kept);
    }

    /// Stops tracking the stale save at `revision`, if there is one. Keeping both sides of a conflict restores it too.
    pub(super) fn mark_stale_write_restored(&self, revision: Revision) {
        self.lock_state().remove_stale_writes(self.history(), |write| write.revision == revision);
        self.history().flush();
    }
}
