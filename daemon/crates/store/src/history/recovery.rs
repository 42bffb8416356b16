//! Reconciles history with the files after a crash.
//!
//! A write is recorded before its file is replaced, and its temporary file is named after the record. If that name
//! still exists at the next start, it holds one of two things:
//!
//! - the new content, or the start of it: the file was never replaced, and the record is removed;
//! - the file that was displaced: the record stands, and anything that another program wrote to it is recovered.

use super::record::{FileId, Table, parse_path_key};
use super::revisions::{ensure_file_id, generate_file_id, iterate_records};
use super::{Head, History, RelinkTask, Revision, moves};
use crate::content::hash_bytes;
use crate::fs::{TemporaryName, ignore_not_found};
use foldhash::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Default)]
pub(super) struct RecoveryState {
    /// The directories that the database marks as possibly containing a temporary file.
    marked_directories: HashSet<PathBuf>,
    displaced_files: HashMap<FileId, Vec<LeftoverFile>>,
    /// The paths of all displaced files that this run found, which the catalog must not remove.
    protected_paths: HashSet<PathBuf>,
    relink_tasks: Vec<RelinkTask>,
}

/// A displaced file that a crash left behind.
pub struct LeftoverFile {
    pub path: PathBuf,
    /// The revision that the file held when it was last checked.
    pub base_revision: Revision,
    /// Whether the write that displaced it is the latest. An older one may have been restored from a backup.
    pub is_latest: bool,
}

impl History {
    /// Names the temporary file for the revision after `head`, which it gives a file id.
    pub fn name_temporary_file(&self, path: &Path, head: &mut Head) -> String {
        let file_id = self.with_database(|database| ensure_file_id(database, path, head));
        self.mark_parent_directory(path);
        self.temporary_names
            .for_revision(file_id.unwrap_or_else(|_| generate_file_id()), self.compute_next_revision(head))
    }

    /// Names a temporary file beside `path` that belongs to no revision.
    pub fn name_unrecorded_temporary_file(&self, path: &Path) -> String {
        self.mark_parent_directory(path);
        self.temporary_names.generate()
    }

    fn mark_parent_directory(&self, path: &Path) {
        let directory = path.parent().unwrap_or(path);
        if !self.recovery.lock().marked_directories.contains(directory) {
            let key = Table::TemporaryDirectories.build_path_key(directory);
            if self.with_database(|database| Ok(database.insert(key, &[]).and_then(|_| database.flush())?)).is_ok() {
                self.recovery.lock().marked_directories.insert(directory.to_owned());
            }
        }
    }

    /// Whether the temporary file at `path` can be removed: one of an earlier run of ours, or any that `is_old`.
    pub fn is_orphaned_temporary_file(&self, path: &Path, is_old: impl FnOnce() -> bool) -> bool {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        !self.recovery.lock().protected_paths.contains(path)
            && (self.temporary_names.is_from_earlier_run(&file_name) || is_old())
    }

    pub fn take_leftover_files(&self, head: &Head) -> Vec<LeftoverFile> {
        head.file_id.and_then(|file_id| self.recovery.lock().displaced_files.remove(&file_id)).unwrap_or_default()
    }

    pub fn list_interrupted_relink_roots(&self) -> Vec<PathBuf> {
        self.recovery.lock().relink_tasks.iter().map(|task| task.root.clone()).collect()
    }

    pub fn take_interrupted_relink_tasks(&self, root: &Path) -> Vec<RelinkTask> {
        self.recovery.lock().relink_tasks.extract_if(.., |task| task.root == root).collect()
    }

    pub(super) fn recover_state(&self, database: &sled::Db) -> io::Result<RecoveryState> {
        moves::recover_intents(database)?;
        let relink_tasks = Table::RelinkTasks.scan(database, "")?.into_iter().map(|(_, task)| task).collect();
        let mut state = RecoveryState { relink_tasks, ..RecoveryState::default() };
        for (key, ()) in Table::TemporaryDirectories.scan(database, "")? {
            // A directory that cannot be read now keeps its mark for the next start.
            let Ok(entries) = ignore_not_found(fs::read_dir(parse_path_key(&key))) else { continue };
            let protected_count = state.protected_paths.len();
            for entry in entries.into_iter().flatten().flatten() {
                let file_name = entry.file_name();
                let Some(file_name) = file_name.to_str().filter(|name| self.temporary_names.is_from_earlier_run(name))
                else {
                    continue;
                };
                match self.recover_temporary_file(database, entry.path(), file_name)? {
                    Some((file_id, leftover)) => {
                        state.protected_paths.insert(leftover.path.clone());
                        state.displaced_files.entry(file_id).or_default().push(leftover);
                    }
                    None => drop(fs::remove_file(entry.path())),
                }
            }
            if state.protected_paths.len() == protected_count {
                database.remove(key)?;
            }
        }
        Ok(state)
    }

    /// Returns the file if it is a displaced one that may hold another program's save.
    fn recover_temporary_file(
        &self,
        database: &sled::Db,
        path: PathBuf,
        file_name: &str,
    ) -> io::Result<Option<(FileId, LeftoverFile)>> {
        let (Some(label), Ok(bytes)) = (TemporaryName::parse_label(file_name), fs::read(&path)) else {
            return Ok(None);
        };
        let (file_id, revision) = (label.file_id, label.revision);
        let find_record = |newest| iterate_records(database, file_id, newest).next().transpose();
        let Some((canvas_path, (latest_revision, latest))) =
            find_path(database, file_id)?.zip(find_record(Revision::MAX)?)
        else {
            return Ok(None);
        };
        // `ReplaceFileW` renames twice, and a crash in between leaves no file under the canvas's name.
        if label.is_displaced && latest.hash.is_some() && !canvas_path.exists() {
            return fs::rename(&path, canvas_path).map(|()| None);
        }
        let is_latest = latest_revision == revision;
        if !label.is_displaced {
            let Some((_, record)) = find_record(revision)?.filter(|(found, _)| *found == revision) else {
                return Ok(None);
            };
            let head = Head { file_id: Some(file_id), ..Head::default() };
            let written = record.hash.map(|hash| self.rebuild(database, &head, revision, hash)).transpose()?.flatten();
            // A power failure can leave anything in a file that was not yet synced.
            let is_own_content = record.hash == Some(hash_bytes(&bytes))
                || written.is_some_and(|(written, _)| written.starts_with(&bytes))
                || canvas::Document::from_bytes(bytes).is_err();
            if is_own_content {
                if is_latest && fs::read(&canvas_path).ok().as_deref().map(hash_bytes) != record.hash {
                    database.remove(Table::Records.build_revision_key(file_id, revision))?;
                    database.flush()?;
                }
                return Ok(None);
            }
        }
        let base_revision = find_record(revision.saturating_sub(1))?.map_or(0, |(revision, _)| revision);
        Ok(Some((file_id, LeftoverFile { path, base_revision, is_latest })))
    }
}

fn find_path(database: &sled::Db, file_id: FileId) -> io::Result<Option<PathBuf>> {
    let paths = Table::Paths.scan::<Vec<FileId>>(database, "")?;
    Ok(paths.iter().find(|(_, file_ids)| file_ids.last() == Some(&file_id)).map(|(key, _)| parse_path_key(key)))
}
