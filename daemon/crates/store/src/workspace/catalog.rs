//! The names of a workspace's canvases. It follows the watcher where that is reliable, and scans elsewhere.

use super::SkippedFile;
use super::attachments::is_attachment;
use super::renames::RenameDetector;
use super::vault::ChangedSubtrees;
use super::watcher::Watcher;
use crate::file::{CanvasFile, FileEntry, RefreshMode};
use crate::fs::{ResolvedRoot, Root, TemporaryName, WalkEvent, WatchEventQueue, name};
use crate::services::Services;
use crate::{CanvasName, Event, FileOperation, Result, StoreError};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

/// No write takes this long, so a temporary file of this age is orphaned.
const ORPHAN_AGE: Duration = Duration::from_secs(600);

pub type CatalogEntries = Arc<BTreeMap<String, Arc<FileEntry>>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consistency {
    /// Includes every change that finished before the update began.
    Exact,
    /// Includes the changes that the watcher has reported so far.
    Eventual,
}

#[derive(Default)]
pub struct Catalog {
    entries: CatalogEntries,
    /// The canvases that the background thread has yet to refresh, including those that have disappeared.
    pending: BTreeMap<String, RefreshMode>,
    /// The directories that could not be listed. Each update tries them again.
    listing_errors: BTreeMap<String, StoreError>,
    watcher: Option<Watcher>,
    watch_problem: Option<String>,
    watched_directories: BTreeSet<String>,
    /// The directory that was scanned, which shows when another has replaced it.
    scanned_root: Option<ResolvedRoot>,
    renames: RenameDetector,
    pub changed_subtrees: ChangedSubtrees,
}

/// The names that are `prefix` or lie under it. `iterate_from` yields the sorted names from its argument onwards.
pub(super) fn collect_subtree<'a, I: Iterator<Item = &'a String>>(
    prefix: &str,
    iterate_from: impl Fn(String) -> I,
) -> Vec<String> {
    let directory = name::join(prefix, "");
    let exact_match = iterate_from(prefix.to_owned()).next().filter(|name| *name == prefix && !prefix.is_empty());
    exact_match
        .into_iter()
        .chain(iterate_from(directory.clone()).take_while(|name| name.starts_with(&directory)))
        .cloned()
        .collect()
}

impl Catalog {
    pub fn entries(&self) -> CatalogEntries {
        self.entries.clone()
    }

    pub fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }

    pub fn watch_problem(&self) -> Option<String> {
        self.watch_problem.clone()
    }

    pub fn list_skipped_directories(&self) -> Vec<SkippedFile> {
        let errors = self.listing_errors.iter();
        errors.map(|(name, error)| SkippedFile { filename: name.clone(), reason: error.to_string() }).collect()
    }

    pub fn take_pending(&mut self) -> BTreeMap<String, RefreshMode> {
        std::mem::take(&mut self.pending)
    }

    pub fn add_pending(&mut self, mut pending: BTreeMap<String, RefreshMode>) {
        self.pending.append(&mut pending);
    }

    /// Brings the names up to date. It fails only if the root itself cannot be listed.
    pub fn update(
        &mut self,
        services: &Arc<Services>,
        root: &Arc<Root>,
        queue: &Arc<WatchEventQueue>,
        consistency: Consistency,
    ) -> Result<()> {
        let is_exact = consistency == Consistency::Exact;
        self.watcher.iter_mut().filter(|_| is_exact && Watcher::IS_EXACT).for_each(Watcher::drain);
        let changes = queue.take();
        let is_first_scan = self.scanned_root.as_ref() != Some(&root.resolved);
        if is_first_scan {
            *self = Self { scanned_root: Some(root.resolved.clone()), ..Self::default() };
        }
        let needs_new_watcher = is_first_scan
            || changes.needs_full_scan
            || self.listing_errors.contains_key("")
            || self.watcher.as_ref().is_some_and(Watcher::have_mounts_changed);
        if needs_new_watcher && !services.is_detached() {
            self.watched_directories.clear();
            let watcher = Watcher::start(root.path().clone(), queue.clone());
            (self.watch_problem, self.watcher) = (watcher.as_ref().err().cloned(), watcher.ok());
        }
        for name in changes.names.iter().filter(|name| is_attachment(name)) {
            services.events.publish(Event::AttachmentChanged { path: root.to_absolute_path(name).into() });
        }

        let mut missing: BTreeSet<_> = changes.names.iter().filter(|name| name::is_canvas(name)).cloned().collect();
        let unlisted_directories = std::mem::take(&mut self.listing_errors).into_keys();
        let subtrees: Vec<String> = if needs_new_watcher || !self.is_watched() || (is_exact && !Watcher::IS_EXACT) {
            vec![String::new()]
        } else {
            let subtrees: Vec<_> = changes.names.into_iter().chain(unlisted_directories).collect();
            // A watch follows its directory through a rename, so the old ones are removed before any is added.
            subtrees.iter().for_each(|subtree| self.unwatch_subtree(subtree));
            subtrees
        };
        self.changed_subtrees.record(&subtrees);
        for subtree in &subtrees {
            missing.extend(collect_subtree(subtree, |start| self.entries.range(start..).map(|(name, _)| name)));
        }
        if is_first_scan {
            let recorded_paths = services.history().list_paths_under(root.path());
            missing.extend(recorded_paths.iter().filter_map(|path| name::from_absolute_path(root.path(), path)));
        }

        let found: Vec<_> = subtrees.iter().flat_map(|subtree| self.scan(services, root, subtree)).collect();
        let mode = if is_first_scan { RefreshMode::FirstScan } else { RefreshMode::Watcher };
        for name in &found {
            missing.remove(name);
            if !self.entries.contains_key(name) {
                Arc::make_mut(&mut self.entries)
                    .insert(name.clone(), services.files.get_entry(root.to_absolute_path(name)));
            }
            self.entries[name].mark_dirty();
            self.pending.entry(name.clone()).or_insert(mode);
        }
        for name in &missing {
            Arc::make_mut(&mut self.entries).remove(name);
            self.pending.insert(name.clone(), RefreshMode::Watcher);
        }
        let open_file = |name: String| CanvasFile::new(services, root, queue, CanvasName::from_disk(name));
        self.renames.match_files(missing.into_iter().map(open_file), found.into_iter().map(open_file));
        self.listing_errors.get("").cloned().map_or(Ok(()), Err)
    }

    /// The canvases that are `subtree` or lie under it.
    fn scan(&mut self, services: &Services, root: &Root, subtree: &str) -> Vec<String> {
        let mut canvases = Vec::new();
        root.walk(subtree, |event| match event {
            WalkEvent::Directory(directory) => self.watch_directory(directory),
            WalkEvent::File { directory, file_name } if TemporaryName::matches(file_name) => {
                remove_if_orphaned(services, root, &name::join(directory, file_name));
            }
            WalkEvent::File { directory, file_name } => {
                canvases.extend(name::is_canvas(file_name).then(|| name::join(directory, file_name)));
            }
            WalkEvent::Error { directory, error } => {
                let error = FileOperation::List.wrap_error(&root.to_absolute_path(directory).to_string_lossy())(error);
                self.listing_errors.insert(directory.to_owned(), error);
            }
        });
        canvases
    }

    fn watch_directory(&mut self, directory: &str) {
        let Some(watcher) = &mut self.watcher else { return };
        if self.watched_directories.insert(directory.to_owned())
            && let Err(problem) = watcher.add_directory(directory)
        {
            tracing::warn!("polling a directory that cannot be watched: {problem}");
            (self.watcher, self.watch_problem) = (None, Some(problem));
        }
    }

    fn unwatch_subtree(&mut self, subtree: &str) {
        for directory in collect_subtree(subtree, |start| self.watched_directories.range(start..)) {
            self.watched_directories.remove(&directory);
            self.watcher.iter_mut().for_each(|watcher| watcher.remove_directory(&directory));
        }
    }
}

fn remove_if_orphaned(services: &Services, root: &Root, name: &str) {
    let (history, path) = (services.history(), root.to_absolute_path(name));
    let is_old = || root.get_fingerprint(name).ok().flatten().is_some_and(|found| found.age() > ORPHAN_AGE);
    if !services.is_detached() && history.is_orphaned_temporary_file(&path, is_old) {
        let _ = root.directory().remove_file(name);
    }
}
