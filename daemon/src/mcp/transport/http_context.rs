//! What the two HTTP transports need from the rest of the daemon.

use crate::mcp::{Handler, Services};
use canvasd_config::DaemonSettings;
use operations::Access;
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub struct HttpContext {
    pub services: Services,
    pub settings: watch::Receiver<Arc<DaemonSettings>>,
    pub shutdown: CancellationToken,
}

impl HttpContext {
    pub(super) fn create_handler(&self) -> Handler {
        let settings = self.settings.borrow().clone();
        let access = Access {
            root: settings.http_root.clone(),
            tools: settings.http_tools,
            read_only: settings.http_read_only,
            share_files: settings.http_share_files,
        };
        Handler::new(self.services.clone(), access, None)
    }
}

/// In the extensions of an authenticated request. An event stream holds it until the stream closes.
#[derive(Clone)]
pub struct RequestPermit {
    /// Cancelled when the request's token is revoked.
    pub(super) revoked: CancellationToken,
    _permit: Arc<OwnedSemaphorePermit>,
}

impl RequestPermit {
    pub fn new(permit: OwnedSemaphorePermit, revoked: CancellationToken) -> Self {
        Self { revoked, _permit: Arc::new(permit) }
    }
}
