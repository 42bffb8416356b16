//! The entry point: opens workspaces and owns the maintenance thread.

use crate::services::Services;
use crate::workspace::{WorkspaceStatus, WorkspaceTable};
use crate::{ClientId, ClientProcess, ClientRegistration, Clock, Event, Result, Retention, SystemClock, Workspace};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::sync::broadcast;

pub struct StoreOptions {
    pub history_directory: PathBuf,
    /// Where a file that an export replaces is copied.
    pub backup_directory: PathBuf,
    pub retention: Retention,
    pub clock: Arc<dyn Clock>,
    /// Called on the maintenance thread when the store becomes idle and has released memory.
    pub on_idle: fn(),
}

pub struct Store {
    services: Arc<Services>,
    workspaces: Arc<WorkspaceTable>,
    retention: Retention,
}

#[derive(Debug, Serialize)]
pub struct StoreStatus {
    /// Why history is unavailable, or what it has lost.
    pub history_problem: Option<String>,
    pub history_bytes: u64,
    #[serde(rename = "folders")]
    pub workspaces: Vec<WorkspaceStatus>,
}

impl Store {
    /// Returns immediately. History opens in the background, or for the first call that needs it.
    pub fn open(options: StoreOptions) -> Arc<Self> {
        let StoreOptions { history_directory, backup_directory, retention, clock, on_idle } = options;
        let store = Self::new(Services::new(Some(history_directory), backup_directory, clock), retention);
        crate::maintenance::spawn_thread(&store.services, &store.workspaces, retention, on_idle);
        store
    }

    /// A store for commands that only read and export. It keeps no history and starts no thread.
    pub fn open_detached(backup_directory: PathBuf) -> Arc<Self> {
        Self::new(Services::new(None, backup_directory, Arc::new(SystemClock)), Retention::default())
    }

    fn new(services: Services, retention: Retention) -> Arc<Self> {
        Arc::new(Self { services: Arc::new(services), workspaces: Arc::default(), retention })
    }

    /// The workspace at the absolute path `root`, which need not exist. This performs no I/O.
    /// It is watched while a caller holds it, and for five minutes afterwards.
    pub fn open_workspace(&self, root: &Path) -> Result<Arc<Workspace>> {
        self.workspaces.get_or_open(&self.services, root)
    }

    /// All later events. A call publishes its events before it returns.
    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        self.services.events.all_events.subscribe()
    }

    /// Only the later `Created`, `Deleted` and `Moved` events.
    pub fn subscribe_to_list_changes(&self) -> broadcast::Receiver<Event> {
        self.services.events.list_events.subscribe()
    }

    /// Marks a client as connected until the result is dropped. Lifetimes decide whose changes a client may undo.
    pub fn register_client(&self, id: &ClientId, process: ClientProcess) -> ClientRegistration {
        self.services.register_client(id, process)
    }

    pub fn get_status(&self) -> StoreStatus {
        let history = self.services.history();
        StoreStatus {
            history_problem: history.describe_problem(),
            history_bytes: history.measure_disk_usage(),
            workspaces: self.workspaces.list().iter().map(|workspace| workspace.get_status()).collect(),
        }
    }

    /// Deletes the revisions that the retention limits no longer cover. The maintenance thread also does this.
    pub fn prune_history(&self) {
        self.services.history().prune(self.retention);
    }

    /// Deletes everything that history has, except for the present content of existing files, for the canvases at or
    /// under `within` or else for all. Returns the number of deleted revisions.
    pub fn clear_history(&self, within: Option<&Path>) -> Result<usize> {
        self.services.history().clear(within)
    }

    /// Makes history durable. Call it before the process exits.
    pub fn close(&self) {
        self.services.history_if_open().inspect(|history| history.checkpoint_if_written());
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.services.maintenance.request_stop();
    }
}
