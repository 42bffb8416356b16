//! Recognises a canvas that another program renamed, so that its history follows it.

use crate::content::ContentHash;
use crate::file::{CanvasFile, NodeSignatures};
use crate::fs::name;
use crate::{Action, Content, Revision};
use foldhash::HashMap;
use std::time::{Duration, Instant};

/// Sync tools rename by deleting one file and creating another, at most this much later.
const RENAME_WINDOW: Duration = Duration::from_secs(10);
/// Comparing nodes costs a pass for each pair of files, so it is skipped when more than this many changed at once.
const MAX_COMPARED_FILES: usize = 64;

/// A canvas whose file has disappeared, as it was last seen.
struct MissingFile {
    file: CanvasFile,
    revision: Revision,
    hash: ContentHash,
    since: Instant,
}

#[derive(Default)]
pub struct RenameDetector {
    unmatched: Vec<MissingFile>,
}

impl RenameDetector {
    /// Gives each new file among `found` the history of the missing canvas with its bytes, or with most of its nodes.
    pub fn match_files(&mut self, missing: impl Iterator<Item = CanvasFile>, found: impl Iterator<Item = CanvasFile>) {
        let newly_missing = missing.filter_map(|file| {
            let (revision, hash) = file.get_recorded_version()?;
            Some(MissingFile { file, revision, hash, since: Instant::now() })
        });
        let recently_missing = self.unmatched.drain(..).filter(|missing| missing.since.elapsed() < RENAME_WINDOW);
        let by_name: HashMap<_, _> =
            recently_missing.chain(newly_missing).map(|missing| (missing.file.name().clone(), missing)).collect();
        let compares_nodes = by_name.len() <= MAX_COMPARED_FILES;
        let mut by_hash = HashMap::<ContentHash, Vec<MissingFile>>::default();
        for missing in by_name.into_values().filter(|missing| missing.file.is_missing()) {
            by_hash.entry(missing.hash).or_default().push(missing);
        }
        if by_hash.is_empty() {
            return;
        }

        let mut new_files = Vec::new();
        for (file, bytes) in found.filter_map(|file| file.read_if_unrecorded().map(|bytes| (file, bytes))) {
            match by_hash.get_mut(&crate::content::hash_bytes(&bytes)).filter(|identical| !identical.is_empty()) {
                Some(identical) => {
                    // Of identical files in a renamed directory, each takes the history of the one with its file name.
                    let file_name = name::split(file.name()).1;
                    let index = identical.iter().position(|missing| name::split(missing.file.name()).1 == file_name);
                    record_rename(&identical.swap_remove(index.unwrap_or(0)).file, &file);
                }
                None if compares_nodes && new_files.len() < MAX_COMPARED_FILES => {
                    new_files.push((file, NodeSignatures::new(&Content::parse(Some(bytes)))));
                }
                None => {}
            }
        }
        self.unmatched = by_hash.into_values().flatten().collect();
        self.unmatched.retain(|missing| {
            if new_files.is_empty() {
                return true;
            }
            let old_nodes = NodeSignatures::new(&missing.file.read_recorded_revision(missing.revision));
            let index = new_files.iter().position(|(_, new_nodes)| old_nodes.shares_majority_with(new_nodes));
            index.map(|index| record_rename(&missing.file, &new_files.swap_remove(index).0)).is_none()
        });
    }
}

fn record_rename(from: &CanvasFile, to: &CanvasFile) {
    from.transfer_history(to, Action::External { based_on: None }, || from.is_missing());
}
