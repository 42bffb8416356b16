//! The first line that each side of a connection sends.

use crate::{ClientSettings, DaemonSettings};
use serde::{Deserialize, Serialize};
use std::{path::PathBuf, time::SystemTime};

/// The hidden command with which a shim starts the daemon. Its arguments are the configuration directory and
/// [`DaemonSettings`] as JSON.
pub const DETACHED_COMMAND: &str = "detached";

/// Printed by a detached daemon once its socket accepts connections. Any other output is a start-up error.
pub const READY_LINE: &str = "ready";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Handshake {
    Mcp(ClientHandshake),
    Control(ControlRequest),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClientHandshake {
    pub version: String,
    /// Random and constant for the lifetime of the process, so that the next daemon can deduplicate resent requests.
    pub client_id: String,
    pub pid: u32,
    /// When the process created `client_id`. Undo uses it to tell a client's predecessor from a concurrent client.
    #[serde(default = "SystemTime::now")]
    pub started_at: SystemTime,
    #[serde(default)]
    pub kind: ClientKind,
    pub settings: ClientSettings,
    /// Set by `--transport all`: enable the HTTP endpoints, with `settings.root` unless they already have a root.
    #[serde(rename = "wants_http")]
    pub enable_http: bool,
}

/// Which program opened the connection. An MCP client cannot set this, unlike `clientInfo.name`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClientKind {
    /// A shim that relays for an MCP client.
    #[default]
    Agent,
    /// A `canvasd` command.
    Cli,
    /// `canvasd undo`, which may revert any author's change.
    UndoCommand,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ControlRequest {
    Status,
    /// Finish the running requests and exit. The connection closes when the process has exited.
    Stop,
    /// Like `Stop`, but a successor follows, so shims reconnect immediately. A foreground daemon rejects it.
    HandOver,
    /// Reload `credentials.json` and close the connections that authenticated with the previous tokens.
    CredentialsChanged,
    /// Returns a URL that pairs one browser with `root`.
    EditorLink {
        #[serde(rename = "folder")]
        root: PathBuf,
        canvas: Option<String>,
    },
    /// Deletes the old revisions of the canvases at or under `within`, or of all canvases. Returns their count.
    ClearHistory {
        within: Option<PathBuf>,
    },
}

/// `T` is [`DaemonInfo`] for an MCP connection, and depends on the request for a control connection.
pub type HandshakeResponse<T> = Result<T, String>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DaemonInfo {
    pub version: String,
    pub pid: u32,
    /// True if a shim started the daemon, false if `canvasd serve` did.
    pub detached: bool,
    pub settings: DaemonSettings,
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn the_serialized_form_keeps_the_fields_of_version_0_1() {
        let settings =
            json!({"root": "/r", "tools": {"canvas": true, "map": true}, "read_only": false, "share_files": false});
        let client = json!({"version": "0.1.0", "client_id": "a", "pid": 1, "settings": settings, "wants_http": true});
        let handshake: Handshake = serde_json::from_value(json!({"mcp": client})).unwrap();
        let serialized = json!(handshake);
        assert!(client.as_object().unwrap().iter().all(|(key, value)| serialized["mcp"][key] == *value));
        assert_eq!(serialized["mcp"]["kind"], "agent");

        let request = json!({"control": {"editor_link": {"folder": "/r", "canvas": null}}});
        assert_eq!(json!(serde_json::from_value::<Handshake>(request.clone()).unwrap()), request);
    }
}
