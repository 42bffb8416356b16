//! Notifies clients that a canvas, or the list of them, has changed. All protocol versions share this.

use super::resources;
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{
    ResourceListChangedNotification, ResourceUpdatedNotification, ResourceUpdatedNotificationParam, ServerNotification,
};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use store::{Event, Workspace, name};
use tokio::sync::Notify;
use tokio::sync::broadcast::{Receiver, error::RecvError};

const MAX_SUBSCRIPTIONS: usize = 4096;
const MIN_NOTIFICATION_INTERVAL: Duration = Duration::from_millis(50);

/// One client's subscriptions and pending notifications. A client that stops reading costs one entry for each URI.
pub struct Subscriptions {
    workspace: Arc<Workspace>,
    /// Each URI with the name that it resolves to, in NFC.
    canvases: Mutex<HashMap<String, String>>,
    /// The URIs that changed, and whether the list did.
    pending: Mutex<(HashSet<String>, bool)>,
    has_pending: Notify,
}

impl Subscriptions {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { workspace, canvases: Mutex::default(), pending: Mutex::default(), has_pending: Notify::new() }
    }

    /// Other resources never change, so subscribing to one succeeds and does nothing. This blocks.
    pub fn add(&self, uri: String) -> Result<(), ErrorData> {
        let Some(filename) = resources::parse_filename(&uri) else { return Ok(()) };
        let name = self.workspace.canonicalize_name(&filename).map_err(resources::convert_store_error)?;
        let mut canvases = self.canvases.lock();
        if canvases.len() >= MAX_SUBSCRIPTIONS {
            return Err(ErrorData::invalid_params(
                format!("At most {MAX_SUBSCRIPTIONS} canvases can be subscribed to."),
                None,
            ));
        }
        canvases.insert(uri, name::to_nfc(&name).into_owned());
        Ok(())
    }

    pub fn remove(&self, uri: &str) {
        self.canvases.lock().remove(uri);
    }

    /// Queues a notification for each change to a subscribed canvas, until the store closes.
    pub async fn watch_canvases(&self, mut events: Receiver<Event>) {
        loop {
            let changed: Option<Vec<String>> = match events.recv().await {
                Ok(event) => Some(event.paths().filter_map(|path| self.to_name(path)).collect()),
                Err(RecvError::Lagged(_)) => None,
                Err(RecvError::Closed) => return,
            };
            for (uri, name) in &*self.canvases.lock() {
                if changed.as_ref().is_none_or(|changed| changed.contains(name)) {
                    self.pending.lock().0.insert(uri.clone());
                    self.has_pending.notify_one();
                }
            }
        }
    }

    /// Queues a notification when the list of canvases changes, until the store closes.
    pub async fn watch_list(&self, mut events: Receiver<Event>) {
        loop {
            match events.recv().await {
                Ok(event) if !event.paths().any(|path| self.to_name(path).is_some()) => continue,
                Err(RecvError::Closed) => return,
                _ => self.pending.lock().1 = true,
            }
            self.has_pending.notify_one();
        }
    }

    fn to_name(&self, path: &Path) -> Option<String> {
        self.workspace.to_relative_name(path).map(|name| name::to_nfc(&name).into_owned())
    }

    /// Sends the pending notifications, until `send` returns false because the client has disconnected.
    pub async fn send_notifications<Sent: Future<Output = bool>>(&self, send: impl Fn(ServerNotification) -> Sent) {
        loop {
            self.has_pending.notified().await;
            let (uris, list_changed) = std::mem::take(&mut *self.pending.lock());
            let create_update_notification =
                |uri| ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri));
            let list = list_changed.then(|| {
                ServerNotification::ResourceListChangedNotification(ResourceListChangedNotification::default())
            });
            for notification in uris
                .into_iter()
                .map(create_update_notification)
                .map(ServerNotification::ResourceUpdatedNotification)
                .chain(list)
            {
                if !send(notification).await {
                    return;
                }
            }
            tokio::time::sleep(MIN_NOTIFICATION_INTERVAL).await;
        }
    }
}
