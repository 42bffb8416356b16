//! Moves history to the new path of a root directory that was renamed.

use super::record::{Table, encode, get_value, parse_path_key, put_value};
use super::revisions::{get_file_ids, iterate_records, scan_paths_under};
use super::{History, Record, Revision};
use crate::content::hash_bytes;
use crate::fs::{DirectoryIdentity, ResolvedRoot};
use std::io;
use std::path::{Path, PathBuf};

/// How many canvases are compared to recognise a root that was moved to another file system.
const MAX_SAMPLED_FILES: usize = 32;
/// A file this small, such as an empty canvas, is no evidence.
const MIN_EVIDENCE_BYTES: usize = 64;
/// How many of the directories that have had one path are remembered.
const MAX_IDENTITIES: usize = 4;

impl History {
    /// Remembers which directory `root` is. If it has no history and is a known root under a new path, or lies inside
    /// one, that root's history moves here.
    pub fn register_root(&self, root: &ResolvedRoot) {
        self.try_with_database(|database| {
            if scan_paths_under(database, &root.path).next().is_none() {
                for (old_root, new_root) in find_renamed_roots(database, &root.path)? {
                    tracing::info!("history follows {} to {}", old_root.display(), new_root.display());
                    move_history(database, &old_root, &new_root)?;
                    self.invalidate_heads();
                }
            }
            // The directories that had this path before may yet be opened under their new names.
            let key = Table::Roots.build_path_key(&root.path);
            let mut identities: Vec<DirectoryIdentity> = get_value(database, &key)?.unwrap_or_default();
            if identities.first() != Some(&root.identity) {
                identities.insert(0, root.identity);
                identities.truncate(MAX_IDENTITIES);
                self.count_written_bytes(0);
                put_value(database, key, &identities)?;
            }
            Ok(())
        });
    }
}

/// Each old path with the new one. An old path is examined last, because it may be on a server that no longer answers.
fn find_renamed_roots(database: &sled::Db, root: &Path) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let ancestors = root.ancestors().filter_map(|path| Some((path, DirectoryIdentity::read(path).ok()?)));
    let ancestors: Vec<_> =
        ancestors.filter(|(_, identity)| identity.inode.is_some() && identity.created.is_some()).collect();
    let (mut renamed_roots, mut copied_root) = (Vec::new(), None);
    for (key, identities) in Table::Roots.scan::<Vec<DirectoryIdentity>>(database, "")? {
        let old_root = parse_path_key(&key);
        match ancestors.iter().find(|(_, ancestor)| identities.contains(ancestor)) {
            _ if scan_paths_under(database, &old_root).next().is_none() => {}
            Some((new_root, identity)) if DirectoryIdentity::read(&old_root).ok() != Some(*identity) => {
                renamed_roots.push((old_root, new_root.to_path_buf()));
            }
            // A root whose parent is missing too is more likely unmounted than moved.
            None if has_same_files(database, &old_root, root)?
                && !old_root.exists()
                && old_root.parent().is_some_and(Path::exists) =>
            {
                copied_root = Some((old_root, root.to_owned()));
            }
            _ => {}
        }
    }
    Ok(if renamed_roots.is_empty() { Vec::from_iter(copied_root) } else { renamed_roots })
}

/// Whether most of a sample of the canvases last recorded under `old_root` are under `new_root`, byte for byte.
fn has_same_files(database: &sled::Db, old_root: &Path, new_root: &Path) -> io::Result<bool> {
    let (mut sample_count, mut match_count) = (0, 0);
    for key in scan_paths_under(database, old_root).take(MAX_SAMPLED_FILES) {
        let path = parse_path_key(&key?);
        let Some(&file_id) = get_file_ids(database, &path)?.last() else { continue };
        let Some(hash) =
            iterate_records(database, file_id, Revision::MAX).next().transpose()?.and_then(|(_, record)| record.hash)
        else {
            continue;
        };
        let new_path = replace_prefix(&path, old_root, new_root)
            .filter(|path| path.is_file() && !crate::fs::platform::is_dataless(path));
        match new_path.and_then(|path| std::fs::read(path).ok()).filter(|bytes| hash_bytes(bytes) == hash) {
            Some(bytes) if bytes.len() < MIN_EVIDENCE_BYTES => {}
            bytes => (sample_count, match_count) = (sample_count + 1, match_count + usize::from(bytes.is_some())),
        }
    }
    Ok(2 * match_count > sample_count)
}

fn replace_prefix(path: &Path, old_root: &Path, new_root: &Path) -> Option<PathBuf> {
    Some(new_root.components().chain(path.strip_prefix(old_root).ok()?.components()).collect())
}

/// Rewrites the stored paths under `old_root` in one atomic batch. A path that already has history keeps it. If another
/// directory has taken the old path, only the canvases that are now under `new_root` instead are moved.
fn move_history(database: &sled::Db, old_root: &Path, new_root: &Path) -> io::Result<()> {
    let (mut batch, is_path_reused) = (sled::Batch::default(), old_root.exists());
    let to_new_path = |path: &Path| replace_prefix(path, old_root, new_root);
    for key in scan_paths_under(database, old_root) {
        let path = parse_path_key(&key?);
        let new_path = to_new_path(&path).filter(|new_path| !is_path_reused || (new_path.exists() && !path.exists()));
        let Some(new_path) = new_path else { continue };
        if !get_file_ids(database, &new_path)?.is_empty() {
            continue;
        }
        let file_ids = get_file_ids(database, &path)?;
        batch.insert(Table::Paths.build_path_key(&new_path), encode(&file_ids)?);
        batch.remove(Table::Paths.build_path_key(&path));
        for file_id in file_ids {
            let present_path_key = Table::PresentPaths.build_key(file_id.to_be_bytes());
            if database.contains_key(&present_path_key)? {
                batch.insert(present_path_key, encode(&new_path)?);
            }
            for entry in iterate_records(database, file_id, Revision::MAX) {
                let (revision, record) = entry?;
                let Some(moved_from) = record.moved_from.as_deref().and_then(to_new_path) else { continue };
                let record = Record { moved_from: Some(moved_from), ..record };
                batch.insert(Table::Records.build_revision_key(file_id, revision), encode(&record)?);
            }
        }
    }
    database.apply_batch(batch)?;
    Ok(database.flush().map(drop)?)
}
