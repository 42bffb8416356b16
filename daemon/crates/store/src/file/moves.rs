//! Moves a canvas with its history, and moves the history of one that another program renamed.

use super::commit::retry_commit;
use super::entry::FileState;
use super::{CanvasFile, CommitWarning, Committed};
use crate::content::ContentHash;
use crate::fs::{failpoints, name, platform};
use crate::history::{Head, PendingRemoval, Record, RelinkTask};
use crate::{Action, CanvasName, Client, Content, Event, FileOperation, Result, Revision, StoreError, WriteContext};
use canvas::{Kind, MAX_BYTES};
use foldhash::HashMap;
use std::sync::Arc;

/// Calls `lock` on both files in path order, and returns the results in argument order.
fn lock_both<'a, T>(files: [&'a CanvasFile; 2], lock: impl Fn(&'a CanvasFile) -> T) -> [T; 2] {
    if files[0].entry.path < files[1].entry.path {
        return files.map(lock);
    }
    let second = lock(files[1]);
    [lock(files[0]), second]
}

impl CanvasFile {
    pub fn move_to(&self, destination: &Self, context: &WriteContext, action: Action) -> Result<Committed> {
        let _writers = lock_both([self, destination], |file| file.entry.writer.lock());
        let _process_lock = self.lock_against_other_processes()?;
        // The new spelling opens the source itself, so it is neither loaded nor treated as an existing file.
        let is_respelling = self.root.canonicalize_name(&destination.name).is_ok_and(|name| name == *self.name);
        retry_commit(&self.name, || {
            let (head, content) = self.load_head()?;
            let (destination_head, existing) = match is_respelling {
                true => (destination.lock_state().head, Content::Absent),
                false => destination.load_head()?,
            };
            if let Some(committed) = destination.find_applied_request_before(context, &destination_head)? {
                return Ok(Ok(Some(committed)));
            } else if !content.exists() {
                return Err(StoreError::CanvasNotFound { filename: self.name.to_string(), details: Box::default() });
            }
            self.check_expected_revision(context, &head)?;
            if existing.exists() {
                return Err(StoreError::AlreadyExists { filename: destination.name.to_string() });
            }
            let [mut source_state, mut destination_state] = lock_both([self, destination], Self::lock_state);
            if (source_state.head.revision, destination_state.head.revision)
                != (head.revision, destination_head.revision)
            {
                return Ok(Ok(None));
            }
            let states = [&mut *source_state, &mut *destination_state];
            Ok(self.rename_file(destination, states, context, action, is_respelling).map(|(revision, summary)| {
                let warnings = Vec::from_iter(self.history().check_available().err().map(CommitWarning::NotRecorded));
                Some(Committed {
                    filename: destination.name.clone(),
                    revision,
                    content,
                    changed: true,
                    summary,
                    change: None,
                    warnings,
                })
            }))
        })
    }

    /// Returns the new revision and its summary.
    fn rename_file(
        &self,
        destination: &Self,
        states: [&mut FileState; 2],
        context: &WriteContext,
        action: Action,
        is_respelling: bool,
    ) -> Result<(Revision, String)> {
        let (history, wrap_error) = (self.history(), FileOperation::Move.wrap_error(&self.name));
        let source_directory = self.root.create_parent(&self.name).map_err(&wrap_error)?;
        let destination_directory = self.root.create_parent(&destination.name).map_err(&wrap_error)?;
        let (mut removal, record) = self.prepare_move(destination, [&states[0].head, &states[1].head], context, action);
        let task = RelinkTask {
            root: self.root.path().to_path_buf(),
            from: self.name.to_string(),
            to: destination.name.to_string(),
            author: record.author.clone(),
            client: record.client.clone(),
        };
        removal.add_relink_task(&self.entry.path, &task);
        self.services.clients.store_writer(context.client, history);
        history.write_intent(&removal);

        let [from, to] = [self, destination].map(|file| name::split(&file.name).1);
        let renamed = failpoints::check("rename").and_then(|()| match is_respelling {
            true => source_directory.rename(from, &destination_directory, to),
            false => source_directory.rename_no_replace(from, &destination_directory, to),
        });
        let sync_directories =
            || destination.sync_directory(&destination_directory).and(self.sync_directory(&source_directory));
        let sync_result = renamed.is_ok().then(sync_directories);
        history.resolve_intent(&removal, renamed.is_ok());
        renamed.map_err(|error| match error.kind() {
            std::io::ErrorKind::AlreadyExists => StoreError::AlreadyExists { filename: destination.name.to_string() },
            _ => wrap_error(error),
        })?;
        self.transfer_state(destination, states, &removal, &record);
        sync_result.transpose().map(|_| (removal.destination_head.revision, record.summary))
    }

    /// Returns the move, and the record that goes with the canvas.
    fn prepare_move(
        &self,
        destination: &Self,
        heads: [&Head; 2],
        context: &WriteContext,
        action: Action,
    ) -> (PendingRemoval, Record) {
        let history = self.history();
        let record = history.create_record(context, action, format!("Moved from {}", self.name));
        let tombstone = history.create_record(
            &WriteContext::new(context.client),
            Action::Baseline,
            format!("Moved to {}", destination.name),
        );
        (
            history.prepare_move(
                (&self.entry.path, heads[0], &tombstone),
                (&destination.entry.path, heads[1], record.clone()),
            ),
            record,
        )
    }

    fn transfer_state(
        &self,
        destination: &Self,
        [source_state, destination_state]: [&mut FileState; 2],
        removal: &PendingRemoval,
        record: &Record,
    ) {
        source_state.reset_to(removal.source_head, self.history());
        destination_state.reset_to(removal.destination_head, self.history());
        destination_state.set_author(record);
        destination_state.displaced_files.append(&mut source_state.displaced_files);
        for file in [self, destination] {
            file.entry.mark_dirty();
            file.watch_events.push(file.name.to_string());
        }
        self.services.maintenance.notify_activity();
        self.services
            .events
            .publish(Event::Moved { from: self.entry.path.clone(), to: destination.entry.path.clone() });
    }

    /// Records that another program moved this canvas to `destination`, if `is_valid` still holds with both locked.
    pub fn transfer_history(&self, destination: &Self, action: Action, is_valid: impl FnOnce() -> bool) {
        if Arc::ptr_eq(&self.entry, &destination.entry) {
            return;
        }
        let [mut source_state, mut destination_state] = lock_both([self, destination], Self::lock_state);
        if source_state.head.revision == 0 || destination_state.head.hash.is_some() || !is_valid() {
            return;
        }
        let heads = [&source_state.head, &destination_state.head];
        let (removal, record) = self.prepare_move(destination, heads, &WriteContext::new(Client::EXTERNAL), action);
        self.history().resolve_intent(&removal, true);
        self.transfer_state(destination, [&mut source_state, &mut destination_state], &removal, &record);
    }

    /// The present name of the canvas that was moved away from this name, if it exists in this workspace.
    pub fn find_move_destination(&self) -> Option<CanvasName> {
        let head = self.lock_state().head;
        self.resolve_move_destination(&head).filter(|name| self.root.exists(name))
    }

    fn resolve_move_destination(&self, head: &Head) -> Option<CanvasName> {
        let path = self.history().find_move_destination(head, head.revision)?;
        name::from_absolute_path(self.root.path(), &path).map(CanvasName::from_disk)
    }

    /// A sync tool resolves a conflict by renaming the local file and writing the remote version under its name. If
    /// `content` is such a version, this returns the renamed file, which holds the history that belongs here.
    pub(super) fn find_displaced_history(&self, head: &Head, content: &Content) -> Option<Self> {
        if head.revision == 0 || head.hash.is_some() || !content.exists() {
            return None;
        }
        let history_owner =
            Self::new(&self.services, &self.root, &self.watch_events, self.resolve_move_destination(head)?);
        let owner_head = history_owner.find_unmodified_move_from(self)?;
        let load_old_signatures = || {
            NodeSignatures::new(
                &self.history().read_content(&owner_head, owner_head.revision).unwrap_or(Content::Absent),
            )
        };
        let is_conflict_copy = history_owner.name.to_lowercase().contains("conflict");
        (is_conflict_copy || load_old_signatures().is_related_to(&NodeSignatures::new(content)))
            .then_some(history_owner)
    }

    /// This file's head in history, if that is another program's move from `source`. It locks no state.
    fn find_unmodified_move_from(&self, source: &Self) -> Option<Head> {
        let (head, record) = self.history().load_head(&self.entry.path);
        let is_move = |record: Record| {
            matches!(record.action, Action::External { .. }) && record.moved_from.as_deref() == Some(&source.entry.path)
        };
        record.is_some_and(is_move).then_some(head)
    }

    pub(super) fn reclaim_history(&self, history_owner: &Self) {
        history_owner
            .transfer_history(self, Action::Baseline, || history_owner.find_unmodified_move_from(self).is_some());
        self.watch_events.wake();
    }

    pub fn is_missing(&self) -> bool {
        self.root.is_missing(&self.name)
    }

    /// The latest revision and its hash, if history has the canvas as existing.
    pub fn get_recorded_version(&self) -> Option<(Revision, ContentHash)> {
        let head = self.lock_state().head;
        Some((head.revision, head.hash?))
    }

    pub fn read_recorded_revision(&self, revision: Revision) -> Content {
        let head = self.lock_state().head;
        self.history().read_content(&head, revision).unwrap_or(Content::Absent)
    }

    /// The file's bytes, if history does not have it as existing.
    pub fn read_if_unrecorded(&self) -> Option<Vec<u8>> {
        if self.get_recorded_version().is_some() || platform::is_dataless(&self.entry.path) {
            return None;
        }
        Some(self.root.read_file(&self.name, MAX_BYTES).ok()??.bytes)
    }
}

/// What a canvas's nodes say, by id. Ids alone identify nothing, because agents and imports reuse ids such as `a`.
pub(crate) struct NodeSignatures(HashMap<String, String>);

impl NodeSignatures {
    pub fn new(content: &Content) -> Self {
        let nodes = content.document().into_iter().flat_map(|document| document.elements(Kind::Node));
        let signatures = nodes.map(|node| {
            let value = node.pick(["text", "file", "url", "label"]).into_iter().find_map(|value| value?.as_str());
            (node.id().into_owned(), value.unwrap_or_default().into_owned())
        });
        Self(signatures.filter(|(_, value)| !value.is_empty()).collect())
    }

    fn count_shared(&self, other: &Self) -> usize {
        self.0.iter().filter(|(id, value)| other.0.get(*id) == Some(value)).count()
    }

    /// Whether most nodes of each are in the other, as evidence that a file under another name is the same canvas.
    pub fn shares_majority_with(&self, other: &Self) -> bool {
        2 * self.count_shared(other) > self.0.len().max(other.0.len())
    }

    /// Whether a file under the same name is a version of the same canvas, for which weaker evidence is enough.
    fn is_related_to(&self, other: &Self) -> bool {
        let shared_id_count = self.0.keys().filter(|id| other.0.contains_key(*id)).count();
        self.count_shared(other) > 0 || 2 * shared_id_count > self.0.len().max(other.0.len())
    }
}
