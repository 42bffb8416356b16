//! The state of an editor tab that tools can read: its workspace, and what the user is looking at.

use super::channel::encode_frame;
use super::editor_protocol::{DaemonFrame, TabState, WorkspaceInfo};
use super::link::compute_workspace_id;
use crate::auth::{Grant, PairingStore};
use crate::error::Result;
use parking_lot::Mutex;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;
use store::{Store, Workspace};
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

pub struct EditorTab {
    pub(super) grant: Grant,
    pub(super) workspace: Arc<Workspace>,
    /// The tab's latest report, and when it arrived.
    pub state: watch::Sender<(TabState, Instant)>,
    /// Cancelled once the tab has disconnected and its queued requests have run.
    pub(super) finished: CancellationToken,
    show_request: Mutex<Option<ShowRequest>>,
    show_requested: Notify,
}

/// An agent's request to show nodes to the user.
pub struct ShowRequest {
    pub filename: String,
    pub ids: Vec<String>,
    pub author: String,
}

impl EditorTab {
    /// Returns `None` unless `token` is an editor pairing.
    pub(super) fn authenticate(pairings: &PairingStore, store: &Store, token: &str) -> Result<Option<Self>> {
        let Some(grant) = pairings.find_grant(token)? else { return Ok(None) };
        Ok(Some(Self {
            workspace: store.open_workspace(&grant.root)?,
            grant,
            state: watch::Sender::new((TabState::default(), Instant::now())),
            finished: CancellationToken::new(),
            show_request: Mutex::default(),
            show_requested: Notify::new(),
        }))
    }

    pub fn root(&self) -> &Path {
        self.workspace.root()
    }

    pub(super) fn encode_welcome(&self, session_id: &str) -> String {
        encode_frame(&DaemonFrame::Welcome { session_id, workspace: get_workspace_info(&self.workspace) })
    }

    /// Never blocks. The tab receives `request` after all earlier changes, unless a later request replaces it.
    pub fn request_show(&self, request: ShowRequest) {
        *self.show_request.lock() = Some(request);
        self.show_requested.notify_one();
    }

    pub(super) async fn receive_show_request(&self) -> Option<ShowRequest> {
        self.show_requested.notified().await;
        self.show_request.lock().take()
    }
}

pub fn get_workspace_info(workspace: &Workspace) -> WorkspaceInfo {
    let root = workspace.root();
    WorkspaceInfo {
        id: compute_workspace_id(root),
        name: root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned(),
        path: root.to_string_lossy().into_owned(),
        vault_prefix: workspace.get_vault_prefix(),
    }
}
