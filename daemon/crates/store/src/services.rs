//! What all the workspaces of one store share.

use crate::Clock;
use crate::clients::ClientRegistry;
use crate::event::EventBus;
use crate::file::{ContentCache, FileTable};
use crate::history::History;
use crate::maintenance::MaintenanceSignal;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub(crate) struct Services {
    /// `None` for a detached store.
    history_directory: Option<PathBuf>,
    history: OnceLock<History>,
    pub backup_directory: PathBuf,
    pub clock: Arc<dyn Clock>,
    pub files: FileTable,
    pub cache: ContentCache,
    pub clients: ClientRegistry,
    pub events: EventBus,
    pub maintenance: MaintenanceSignal,
}

impl Services {
    pub fn new(history_directory: Option<PathBuf>, backup_directory: PathBuf, clock: Arc<dyn Clock>) -> Self {
        let (history, files, cache, clients, maintenance) = Default::default();
        let events = EventBus::new();
        Self { history_directory, history, backup_directory, clock, files, cache, clients, events, maintenance }
    }

    pub fn is_detached(&self) -> bool {
        self.history_directory.is_none()
    }

    /// Opens history at the first call.
    pub fn history(&self) -> &History {
        self.history.get_or_init(|| {
            let Some(directory) = &self.history_directory else { return History::disabled(self.clock.clone()) };
            let history = History::open(directory, self.clock.clone());
            self.clients.load_active_clients(&history);
            history
        })
    }

    pub fn history_if_open(&self) -> Option<&History> {
        self.history.get()
    }
}
