//! The connected tabs, and the sockets that have not completed their handshake.

use super::channel::{CloseReason, TabChannel};
use super::editor_tab::EditorTab;
use super::map_page::MapPage;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::Arc;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

const MAX_TABS: usize = 128;
/// Beyond this the oldest is closed, so that idle sockets cannot prevent a page from pairing.
const MAX_PENDING_HANDSHAKES: usize = 32;

#[derive(Default)]
pub struct TabRegistry {
    /// Oldest first.
    tabs: Mutex<Vec<Arc<Tab>>>,
    pending_handshakes: Mutex<VecDeque<CancellationToken>>,
    pub tab_added: Notify,
}

pub struct Tab {
    pub id: String,
    pub label: String,
    pub origin: String,
    pub connected_at: jiff::Timestamp,
    pub kind: TabKind,
    pub channel: TabChannel,
}

pub enum TabKind {
    Map(MapPage),
    Editor(EditorTab),
}

impl Tab {
    pub fn as_editor(&self) -> Option<&EditorTab> {
        match &self.kind {
            TabKind::Map(_) => None,
            TabKind::Editor(editor) => Some(editor),
        }
    }

    /// Returns the tab's entry in `list_sessions`.
    pub fn to_json(&self) -> Value {
        let mut json = json!({
            "browser_session_id": self.id,
            "label": self.label,
            "origin": self.origin,
            "connected_at": self.connected_at,
            "kind": if self.as_editor().is_some() { "canvas" } else { "map" },
        });
        if let Some(editor) = self.as_editor() {
            let state = &editor.state.borrow().0;
            (json["filename"], json["is_focused"]) = (json!(state.filename), json!(state.is_focused == Some(true)));
        }
        json
    }

    /// A tab replaces only a tab that its own credential could have opened.
    fn replaces(&self, other: &Self) -> bool {
        self.id == other.id && self.as_editor().map(EditorTab::root) == other.as_editor().map(EditorTab::root)
    }
}

impl TabRegistry {
    /// Returns the connected tabs, oldest first.
    pub fn list(&self) -> Vec<Arc<Tab>> {
        self.tabs.lock().iter().filter(|tab| !tab.channel.closed.is_cancelled()).cloned().collect()
    }

    /// Returns the tabs for `canvasd status`.
    pub fn get_status(&self) -> Vec<Value> {
        let to_status = |tab: &Arc<Tab>| {
            let mut status = tab.to_json();
            status["folder"] = json!(tab.as_editor().map(|editor| editor.root().to_string_lossy()));
            status
        };
        self.list().iter().map(to_status).collect()
    }

    /// Returns a permit that is cancelled if it is evicted. Its holder cancels it to release it.
    pub(super) fn reserve_handshake_permit(&self) -> CancellationToken {
        let mut permits = self.pending_handshakes.lock();
        permits.retain(|permit| !permit.is_cancelled());
        if permits.len() == MAX_PENDING_HANDSHAKES {
            permits.pop_front().inspect(CancellationToken::cancel);
        }
        permits.push_back_mut(CancellationToken::new()).clone()
    }

    /// Returns the tab that `tab` replaced, if any.
    pub(super) fn insert(&self, tab: &Arc<Tab>) -> Result<Option<Arc<Tab>>, CloseReason> {
        let mut tabs = self.tabs.lock();
        let replaced = tabs.iter().position(|other| tab.replaces(other)).map(|index| tabs.remove(index));
        if let Some(replaced) = &replaced {
            replaced.channel.close(CloseReason(1012, "Replaced by a new connection"));
        }
        if tabs.len() == MAX_TABS {
            return Err(CloseReason(1013, "Too many tabs are connected"));
        }
        tabs.push(tab.clone());
        self.tab_added.notify_waiters();
        Ok(replaced)
    }

    pub(super) fn remove(&self, tab: &Arc<Tab>) {
        self.tabs.lock().retain(|other| !Arc::ptr_eq(other, tab));
    }
}
