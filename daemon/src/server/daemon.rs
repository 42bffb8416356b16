//! The state of a running daemon. Only this module's siblings see it as a whole.

use super::clients::ClientRegistry;
use crate::auth::TokenStore;
use crate::browser::Bridge;
use crate::error::Result;
use crate::mcp::Services;
use canvasd_config::{ClientSettings, DaemonSettings, Endpoints, Paths};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use store::{Retention, Store, StoreOptions, SystemClock, Workspace};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub struct Daemon {
    pub paths: Paths,
    /// True if a shim started it, false if `canvasd serve` did.
    pub detached: bool,
    /// Cancelled at shutdown: stop accepting requests, finish the running ones, then close.
    pub shutdown: CancellationToken,
    pub services: Services,
    pub tokens: Arc<TokenStore>,
    pub clients: ClientRegistry,
    /// Contains the bound port. Only `endpoints` and the `http_` fields change at run time.
    pub settings: watch::Sender<Arc<DaemonSettings>>,
    pub started_at: jiff::Timestamp,
    has_successor: AtomicBool,
    /// Keeps the HTTP root watched while no HTTP client is connected, so that history records external changes.
    _http_workspace: Option<Arc<Workspace>>,
}

impl Daemon {
    /// A client's first response waits for this, so it must not open anything slow.
    pub fn new(paths: Paths, settings: DaemonSettings, detached: bool) -> Result<Self> {
        let max_age = Duration::from_secs(u64::from(settings.history_days) * 24 * 3600);
        let store = Store::open(StoreOptions {
            history_directory: paths.history_directory.clone(),
            backup_directory: paths.backup_directory.clone(),
            retention: Retention { max_age, max_bytes: u64::from(settings.history_megabytes) << 20 },
            clock: Arc::new(SystemClock),
            on_idle: canvasd_shim::platform::release_free_memory,
        });
        let (tokens, shutdown) = (Arc::new(TokenStore::new(paths.clone())), CancellationToken::new());
        let bridge = Arc::new(Bridge::new(store.clone(), tokens.clone(), &paths, &settings, shutdown.clone()));
        Ok(Self {
            _http_workspace: settings.http_root.as_ref().map(|root| store.open_workspace(root)).transpose()?,
            paths,
            detached,
            shutdown,
            services: Services { store, bridge },
            tokens,
            clients: ClientRegistry::default(),
            settings: watch::Sender::new(Arc::new(settings)),
            started_at: jiff::Timestamp::now(),
            has_successor: AtomicBool::new(false),
        })
    }

    /// Whether it is shutting down so that another daemon can take over.
    pub fn has_successor(&self) -> bool {
        self.has_successor.load(Ordering::SeqCst)
    }

    pub fn begin_handover(&self) {
        self.has_successor.store(true, Ordering::SeqCst);
        self.shutdown.cancel();
    }

    /// For `--transport all`: enables both endpoints, with the root of `client` unless HTTP clients already have one.
    pub fn enable_http(&self, client: &ClientSettings) {
        self.settings.send_modify(|settings| {
            let settings = Arc::make_mut(settings);
            settings.endpoints = Endpoints::ALL;
            if settings.http_root.is_none() {
                settings.set_http_client_settings(client);
            }
            self.persist_settings(settings);
        });
    }

    /// Writes `settings` for the daemon that replaces this one. They need not survive a reboot, so there is no fsync.
    pub fn persist_settings(&self, settings: &DaemonSettings) {
        let json = serde_json::to_vec(settings).unwrap_or_default();
        if let Err(error) = std::fs::write(&self.paths.settings_file, json) {
            tracing::warn!("cannot write {}: {error}", self.paths.settings_file.display());
        }
    }
}
