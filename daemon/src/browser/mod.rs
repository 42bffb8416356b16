//! Connected browser tabs: map pages, to which the daemon sends requests, and tabs of the canvas editor.
//!
//! Both kinds share the WebSocket, the handshake and the heartbeat. The token in the handshake determines the kind. A
//! map page receives only `welcome`, `ping` and `request` frames.

mod bridge;
mod channel;
mod editor_changes;
mod editor_events;
pub mod editor_protocol;
mod editor_session;
mod editor_tab;
mod link;
mod map_page;
mod registry;
mod websocket;

pub use bridge::Bridge;
pub use editor_tab::{ShowRequest, get_workspace_info};
pub use link::{EditorLink, launch_browser, remove_redirect_files};
pub use map_page::{MapRequest, mark_outcome_unknown};
pub use registry::{Tab, TabKind};
pub use websocket::{Origin, upgrade_connection};
