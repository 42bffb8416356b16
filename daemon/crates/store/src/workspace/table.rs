//! The open workspaces of a store.

use super::Workspace;
use super::listing::run_watch_loop;
use crate::services::Services;
use crate::{FileOperation, Result};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

const IDLE_TIMEOUT: Duration = Duration::from_secs(300);

/// Each workspace with the time at which it was last requested.
#[derive(Default)]
pub(crate) struct WorkspaceTable(Mutex<BTreeMap<PathBuf, (Arc<Workspace>, Instant)>>);

impl WorkspaceTable {
    pub fn get_or_open(&self, services: &Arc<Services>, root: &Path) -> Result<Arc<Workspace>> {
        let mut workspaces = self.0.lock();
        services.maintenance.notify_activity();
        if let Some((workspace, last_used)) = workspaces.get_mut(root) {
            *last_used = Instant::now();
            return Ok(workspace.clone());
        }
        let workspace = Arc::new(Workspace::new(services.clone(), root.to_owned()));
        if services.is_detached() {
            // No maintenance thread closes these, and a command may visit thousands of directories.
            workspaces.retain(|_, (workspace, _)| Arc::strong_count(workspace) > 1);
        } else {
            let (weak, watch_events) = (Arc::downgrade(&workspace), workspace.watch_events.clone());
            let thread = std::thread::Builder::new().name("workspace".into());
            let spawned = thread.spawn(move || run_watch_loop(&weak, &watch_events));
            spawned.map_err(FileOperation::Open.wrap_error(&root.to_string_lossy()))?;
        }
        workspaces.insert(root.to_owned(), (workspace.clone(), Instant::now()));
        Ok(workspace)
    }

    /// Sorted by path.
    pub fn list(&self) -> Vec<Arc<Workspace>> {
        self.0.lock().values().map(|(workspace, _)| workspace.clone()).collect()
    }

    /// Closes the idle workspaces that no caller holds, and drops the search indexes once all are idle.
    /// Returns whether any workspace is still open.
    pub fn close_idle_workspaces(&self, services: &Services) -> bool {
        let mut workspaces = self.0.lock();
        workspaces
            .retain(|_, (workspace, last_used)| Arc::strong_count(workspace) > 1 || last_used.elapsed() < IDLE_TIMEOUT);
        let is_idle = workspaces.values().all(|(_, last_used)| last_used.elapsed() >= IDLE_TIMEOUT);
        let has_workspaces = !workspaces.is_empty();
        drop(workspaces);
        services.files.remove_unused();
        if is_idle {
            services.files.drop_indexes();
        }
        has_workspaces
    }
}
