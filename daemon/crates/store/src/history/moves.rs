//! Records deletes and moves. Each stores an intent first; if the file is gone at the next start, the intent is applied.

use super::record::{Body, FileId, Intent, Table, encode, get_value, parse_path_key, put_value};
use super::revisions::{generate_file_id, get_file_ids};
use super::{Head, History, Record, RelinkTask, Revision};
use crate::fs::failpoints;
use std::io;
use std::path::{Path, PathBuf};

/// A delete or a move that is not yet in history, with the heads that its two paths will have.
pub struct PendingRemoval {
    intent_key: Vec<u8>,
    intent: Intent,
    pub source_head: Head,
    pub destination_head: Head,
}

impl PendingRemoval {
    fn new(path: &Path, destination: Option<&Path>, source_head: Head, destination_head: Head) -> Self {
        let intent = Intent { destination: destination.map(Into::into), writes: Vec::new() };
        Self { intent_key: Table::Intents.build_path_key(path), intent, source_head, destination_head }
    }

    fn add_write(&mut self, key: Vec<u8>, value: &impl serde::Serialize) {
        self.intent.writes.extend(encode(value).map(|value| (key, value)));
    }

    fn add_record(&mut self, head: Head, record: &Record) {
        if let Some(file_id) = head.file_id {
            self.add_write(Table::Records.build_revision_key(file_id, head.revision), record);
        }
    }

    /// Makes `task` exist exactly if the move is recorded.
    pub fn add_relink_task(&mut self, source_path: &Path, task: &RelinkTask) {
        self.add_write(Table::RelinkTasks.build_path_key(source_path), task);
    }
}

impl History {
    pub fn prepare_delete(&self, path: &Path, head: &Head, record: &Record) -> PendingRemoval {
        let next = Head { file_id: head.file_id, revision: self.compute_next_revision(head), ..Head::default() };
        let mut removal = PendingRemoval::new(path, None, next, Head::default());
        removal.add_record(next, record);
        removal
    }

    /// `source_record` stays with the old path, and `destination_record` goes with the canvas. Any history that the
    /// destination had is kept beneath the canvas's, and reappears if the canvas moves on.
    pub fn prepare_move(
        &self,
        (source, source_head, source_record): (&Path, &Head, &Record),
        (destination, destination_head, destination_record): (&Path, &Head, Record),
    ) -> PendingRemoval {
        let [mut source_ids, mut destination_ids] =
            [source, destination].map(|path| self.try_with_database(|database| get_file_ids(database, path)));
        destination_ids.extend(source_ids.pop());
        let tombstone_id = source_ids.last().copied().unwrap_or_else(|| *source_ids.push_mut(generate_file_id()));
        let revision = self.compute_next_revision(source_head).max(self.compute_next_revision(destination_head));
        let tombstone = Head { file_id: Some(tombstone_id), revision, ..Head::default() };
        let moved = Head { revision, ..*source_head };
        let body = if moved.hash.is_some() { Body::Unchanged } else { Body::Absent };

        let mut removal = PendingRemoval::new(source, Some(destination), tombstone, moved);
        removal.add_write(Table::Paths.build_path_key(source), &source_ids);
        removal.add_write(Table::Paths.build_path_key(destination), &destination_ids);
        removal.add_record(tombstone, source_record);
        removal.add_record(
            moved,
            &Record { hash: moved.hash, body, moved_from: Some(source.into()), ..destination_record },
        );
        if let Some(file_id) = moved.file_id {
            removal.add_write(Table::MovedFiles.build_revision_key(tombstone_id, revision), &file_id);
            removal.add_write(Table::PresentPaths.build_key(file_id.to_be_bytes()), &destination);
        }
        removal
    }

    /// Must be called before the file is deleted or moved.
    pub fn write_intent(&self, removal: &PendingRemoval) {
        self.try_with_database(|database| {
            failpoints::check("record")?;
            put_value(database, &removal.intent_key, &removal.intent)?;
            Ok(database.flush()?)
        });
    }

    /// Records the removal if it `has_happened`, and deletes its intent.
    pub fn resolve_intent(&self, removal: &PendingRemoval, has_happened: bool) {
        self.count_written_bytes(0);
        self.try_with_database(|database| apply_intent(database, &removal.intent_key, &removal.intent, has_happened));
    }

    /// The present path of the canvas that `revision` moved away from the path of `head`.
    pub fn find_move_destination(&self, head: &Head, revision: Revision) -> Option<PathBuf> {
        let key = Table::MovedFiles.build_revision_key(head.file_id?, revision);
        let file_id: FileId = self.try_with_database(|database| get_value(database, key))?;
        self.try_with_database(|database| get_value(database, Table::PresentPaths.build_key(file_id.to_be_bytes())))
    }

    pub fn finish_relink_task(&self, source_path: &Path) {
        self.try_with_database(|database| {
            database.remove(Table::RelinkTasks.build_path_key(source_path))?;
            Ok(database.flush()?)
        });
    }
}

pub(super) fn recover_intents(database: &sled::Db) -> io::Result<()> {
    for (key, intent) in Table::Intents.scan::<Intent>(database, "")? {
        // Resolving a path gives its stored spelling, so a case-only rename is seen on any file system.
        let exists_with_exact_name =
            |path: &Path| path.canonicalize().is_ok_and(|resolved| resolved.file_name() == path.file_name());
        let has_happened = !exists_with_exact_name(&parse_path_key(&key))
            && intent.destination.as_deref().is_none_or(exists_with_exact_name);
        apply_intent(database, &key, &intent, has_happened)?;
    }
    Ok(())
}

fn apply_intent(database: &sled::Db, key: &[u8], intent: &Intent, has_happened: bool) -> io::Result<()> {
    let mut batch = sled::Batch::default();
    intent.writes.iter().filter(|_| has_happened).for_each(|(key, value)| batch.insert(&**key, &**value));
    batch.remove(key);
    database.apply_batch(batch)?;
    Ok(database.flush().map(drop)?)
}
