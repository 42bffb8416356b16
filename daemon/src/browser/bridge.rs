//! The state that all browser connections share.

use super::registry::TabRegistry;
use crate::auth::{PairingStore, TokenStore};
use canvasd_config::{DaemonSettings, Paths};
use std::{net::SocketAddr, sync::Arc, time::Duration};
use store::Store;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub struct Bridge {
    pub tabs: TabRegistry,
    pub pairings: PairingStore,
    pub store: Arc<Store>,
    pub paths: Paths,
    /// The host and port of editor links.
    pub address: SocketAddr,
    /// For one request to a map page.
    pub request_timeout: Duration,
    pub(super) tokens: Arc<TokenStore>,
    pub(super) shutdown: CancellationToken,
    pub(super) connections: TaskTracker,
}

impl Bridge {
    pub fn new(
        store: Arc<Store>,
        tokens: Arc<TokenStore>,
        paths: &Paths,
        settings: &DaemonSettings,
        shutdown: CancellationToken,
    ) -> Self {
        Self {
            tabs: TabRegistry::default(),
            pairings: PairingStore::new(paths, tokens.clone()),
            store,
            paths: paths.clone(),
            address: settings.local_address(),
            request_timeout: settings.request_timeout,
            tokens,
            shutdown,
            connections: TaskTracker::new(),
        }
    }

    /// Resolves when every WebSocket has closed.
    pub async fn drain_connections(&self) {
        self.connections.close();
        self.connections.wait().await;
    }
}
