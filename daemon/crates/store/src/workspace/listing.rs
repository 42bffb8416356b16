//! Lists a workspace's canvases, and keeps their history up to date in the background.

use super::Workspace;
use super::catalog::{Catalog, CatalogEntries, Consistency};
use crate::file::{CanvasFile, FileOverview, RefreshMode};
use crate::fs::{Root, WatchEventQueue, name};
use crate::{Author, CanvasName, Result, Revision, RevisionInfo};
use parking_lot::MutexGuard;
use serde::Serialize;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// Lets a burst of events, such as those of one save, be handled together.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(20);
/// How soon a file that another program is still writing is checked again.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct CanvasListing<I> {
    /// Sorted by name. A file that has changed is read only when the iterator reaches it.
    pub canvases: I,
    pub total: usize,
    /// The subdirectories that could not be listed.
    pub skipped_directories: Vec<SkippedFile>,
}

#[derive(Debug)]
pub struct ListedCanvas {
    pub filename: CanvasName,
    pub revision: Revision,
    /// The author of the latest revision, unless that is a baseline.
    pub author: Option<Author>,
    /// The numbers of nodes and edges, or why the file cannot be read.
    pub counts: Result<[usize; 2]>,
}

#[derive(Debug)]
pub struct DeletedCanvas {
    pub filename: CanvasName,
    pub deletion: RevisionInfo,
}

/// A file or directory that an operation on the whole workspace could not read.
#[derive(Debug, Clone, Serialize)]
pub struct SkippedFile {
    pub filename: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct WorkspaceStatus {
    pub path: PathBuf,
    /// `None` during a scan.
    #[serde(rename = "canvases")]
    pub canvas_count: Option<usize>,
    /// Why the directory is polled rather than watched.
    pub watch_problem: Option<String>,
}

impl Workspace {
    /// The names of all canvases, sorted. This reads none of them.
    pub fn list_names(&self) -> Result<Vec<CanvasName>> {
        let entries = self.get_catalog_entries()?.1;
        Ok(entries.keys().cloned().map(CanvasName::from_disk).collect())
    }

    /// The canvases under the subdirectory `directory`, or all if it is empty, from the index `offset` onwards.
    pub fn list(&self, directory: &str, offset: usize) -> Result<CanvasListing<impl Iterator<Item = ListedCanvas>>> {
        let (root, catalog) = self.update_catalog(Consistency::Exact)?;
        let (entries, mut skipped_directories) = (catalog.entries(), catalog.list_skipped_directories());
        drop(catalog);
        let prefix = match (directory.trim_end_matches('/'), &root) {
            ("" | ".", _) | (_, None) => String::new(),
            (directory, Some(root)) => root.canonicalize_name(&name::parse_relative(directory)?)? + "/",
        };
        skipped_directories.retain(|skipped| format!("{}/", skipped.filename).starts_with(&prefix));
        let selected = entries.range(prefix.clone()..).take_while(|(name, _)| name.starts_with(&prefix));
        let total = selected.clone().count();
        let remaining: Vec<_> = selected.skip(offset).map(|(name, entry)| (name.clone(), entry.clone())).collect();
        let canvases = remaining.into_iter().filter_map(move |(name, entry)| {
            let (root, filename) = (root.as_ref()?, CanvasName::from_disk(name));
            let open_file =
                || CanvasFile::with_entry(&self.services, root, &self.watch_events, filename.clone(), &entry);
            let FileOverview { revision, author, counts } = entry.get_overview(open_file)?;
            Some(ListedCanvas { filename, revision, author, counts })
        });
        Ok(CanvasListing { canvases, total, skipped_directories })
    }

    /// The canvases whose latest revision deleted them, most recent first.
    pub fn list_deleted(&self) -> Result<Vec<DeletedCanvas>> {
        let (Some(root), entries) = self.get_catalog_entries()? else { return Ok(Vec::new()) };
        let paths = self.services.history().list_paths_under(root.path());
        let names = paths.iter().filter_map(|path| name::from_absolute_path(root.path(), path));
        let deleted = names.filter(|name| !entries.contains_key(name)).filter_map(|name| {
            let file = self.get_file(&root, name);
            let is_absent = !file.load().ok()?.1.exists();
            let deletion =
                file.list_revisions(0, 1).ok()?.pop().filter(|latest| latest.action != crate::Action::Baseline)?;
            is_absent.then(|| DeletedCanvas { filename: file.name().clone(), deletion })
        });
        let mut deleted: Vec<_> = deleted.collect();
        deleted.sort_by_key(|canvas| std::cmp::Reverse(canvas.deletion.time));
        Ok(deleted)
    }

    pub(crate) fn get_status(&self) -> WorkspaceStatus {
        let catalog = self.catalog.try_lock_for(Duration::from_millis(200));
        let (canvas_count, watch_problem) =
            catalog.map(|catalog| (catalog.entries().len(), catalog.watch_problem())).unzip();
        WorkspaceStatus { path: self.path.clone(), canvas_count, watch_problem: watch_problem.flatten() }
    }

    pub(super) fn update_catalog(
        &self,
        consistency: Consistency,
    ) -> Result<(Option<Arc<Root>>, MutexGuard<'_, Catalog>)> {
        let root = self.open_root()?;
        let mut catalog = self.catalog.lock();
        match &root {
            Some(root) => catalog.update(&self.services, root, &self.watch_events, consistency)?,
            // A missing root may only be unmounted, so its canvases are not recorded as deleted.
            None => *catalog = Catalog::default(),
        }
        Ok((root, catalog))
    }

    /// The root, if it exists, and every canvas that is in it now.
    pub(super) fn get_catalog_entries(&self) -> Result<(Option<Arc<Root>>, CatalogEntries)> {
        self.update_catalog(Consistency::Exact).map(|(root, catalog)| (root, catalog.entries()))
    }

    /// Records what other programs have changed. Returns when to run again if no event arrives before then.
    fn record_external_changes(&self) -> Option<Duration> {
        let start_time = Instant::now();
        let Ok((Some(root), mut catalog)) = self.update_catalog(Consistency::Eventual) else {
            return Some(POLL_INTERVAL);
        };
        let (mut pending, is_watched) = (catalog.take_pending(), catalog.is_watched());
        drop(catalog);
        pending.retain(|name, mode: &mut RefreshMode| !self.get_file(&root, name.clone()).refresh_in_background(*mode));
        // Polling a large directory takes at most 2% of a core.
        let poll_delay = (!is_watched).then(|| (start_time.elapsed() * 50).clamp(POLL_INTERVAL, POLL_INTERVAL * 60));
        let retry_delay = (!pending.is_empty()).then_some(RETRY_INTERVAL);
        self.catalog.lock().add_pending(pending);
        retry_delay.or(poll_delay)
    }
}

/// The body of a workspace's thread, which ends when the workspace is dropped.
pub(super) fn run_watch_loop(workspace: &Weak<Workspace>, watch_events: &WatchEventQueue) {
    loop {
        std::thread::sleep(DEBOUNCE_DELAY);
        let Some(workspace) = workspace.upgrade() else { return };
        let timeout = crate::maintenance::catch_panic(|| workspace.record_external_changes());
        drop(workspace);
        watch_events.wait(timeout.unwrap_or(Some(POLL_INTERVAL)));
    }
}
