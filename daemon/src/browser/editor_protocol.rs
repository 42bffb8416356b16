//! The protocol between an editor tab and the daemon. The UI's TypeScript types are generated from these.
//!
//! 1. The link is `/#folder=ID&code=CODE&canvas=FILENAME&id=NODE&id=NODE`, form-encoded; only `folder` is required.
//!    The tab stores one token for each `folder`.
//! 2. `POST /api/pair` exchanges the code for a token: [`PairRequest`], then [`Pairing`].
//! 3. The tab connects to `/bridge` and sends [`TabFrame::Hello`]. Every frame also has `"version":1`. Close code 1008
//!    means that the token is invalid, and 1012 that another tab took the same `session_id`. After any other code, the
//!    tab reconnects, sends `open` again, and resends its pending calls with their `key` and `resent`.
//! 4. `GET /api/file?path=PATH` with `Authorization: Bearer TOKEN` returns an attachment by its vault path: 404 if it
//!    is missing, 403 if it is not served. Errors under `/api/` have the body `{"error": Failure}`.
//!
//! A tab's requests run in the order sent, and the events that a call causes precede its reply.

use crate::error::Error;
use canvasd_config::ipc::estimate_value_count;
use serde::{Deserialize, Serialize, de::Error as _};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::borrow::Cow;
use ts_rs::TS;

/// For frames other than `call`, which serde buffers as a tree. The largest is a `state` with its selection.
const MAX_FRAME_VALUES: usize = 200_000;

#[derive(Debug, Deserialize, TS)]
#[ts(optional_fields)]
pub struct PairRequest {
    pub code: String,
    /// The token that this browser already has for the workspace. It is returned if it is still valid.
    pub token: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct Pairing {
    pub token: String,
    #[serde(rename = "folder")]
    pub workspace: WorkspaceInfo,
}

#[derive(Debug, Serialize, TS)]
pub struct WorkspaceInfo {
    /// The `folder` of links.
    pub id: String,
    pub name: String,
    /// Absolute, for display.
    pub path: String,
    /// The workspace's path in its vault: empty, or such as `sub/`.
    pub vault_prefix: String,
}

/// From the tab to the daemon. A frame with an `id` gets one `reply` or `failure`.
#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TabFrame {
    /// The first frame, within 5 s. `session_id` is 1 to 128 of `A-Za-z0-9_-`, and is constant until the page reloads.
    #[expect(dead_code, reason = "the handshake, which map pages share, is parsed before the session starts")]
    Hello {
        token: String,
        session_id: String,
        #[ts(optional)]
        label: Option<String>,
    },
    /// Answers `ping`.
    Pong,
    Call(CallRequest),
    /// Subscribes to this canvas only, even if it is missing or unreadable. The result is `CanvasContents`.
    Open {
        id: u32,
        filename: String,
    },
    /// Returns `CanvasContents` without subscribing: for an earlier revision or a nested canvas.
    Read {
        id: u32,
        filename: String,
        #[ts(optional)]
        revision: Option<u64>,
    },
    /// The result is `Files`.
    Files {
        id: u32,
    },
    /// The result of `get_state`. The tab sends it whenever it changes.
    State(TabState),
    /// Revokes the token. Every tab that uses it is closed with 1008.
    Forget,
}

/// Runs an operation as the author `editor`. The result is the operation's response.
#[derive(Debug, Deserialize, TS)]
#[ts(optional_fields)]
pub struct CallRequest {
    pub id: u32,
    pub tool: String,
    #[ts(type = "Record<string, unknown>")]
    pub arguments: Box<RawValue>,
    /// A random idempotency key, which stays the same when the call is resent.
    pub key: Option<String>,
    pub resent: Option<bool>,
}

impl TabFrame {
    /// Serde buffers a tagged enum as a tree, so a call, whose arguments can be large, is parsed directly.
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Tag {
            r#type: String,
        }
        if serde_json::from_str::<Tag>(text)?.r#type == "call" {
            serde_json::from_str(text).map(Self::Call)
        } else if estimate_value_count(text.as_bytes()) > MAX_FRAME_VALUES {
            Err(serde_json::Error::custom(format!("it has more than {MAX_FRAME_VALUES} values")))
        } else {
            serde_json::from_str(text)
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct TabState {
    pub filename: Option<String>,
    pub revision: Option<u64>,
    /// Ids of nodes and edges.
    pub selection: Vec<String>,
    pub viewport: Option<Viewport>,
    /// Whether the tab has the keyboard focus, or had it last.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub is_focused: Option<bool>,
    /// The earlier revision that is on screen instead of `revision`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub previewed_revision: Option<u64>,
    /// Whether the tab offers the latest `show` as a button instead of following it, because the user is typing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub offered: Option<bool>,
}

/// The visible rectangle, in the canvas's coordinates.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Viewport {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub zoom: f64,
}

/// From the daemon to the tab.
#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum DaemonFrame<'a> {
    Welcome {
        session_id: &'a str,
        #[serde(rename = "folder")]
        workspace: WorkspaceInfo,
    },
    /// Every 15 s. A tab that is silent for 45 s is closed.
    Ping,
    Reply {
        id: u32,
        #[ts(type = "unknown")]
        result: Option<&'a RawValue>,
        /// The operation's plain-text form, if it has one.
        text: Option<&'a str>,
        /// Base64.
        png: Option<String>,
    },
    Failure {
        id: u32,
        #[ts(as = "Failure")]
        error: &'a Error,
    },
    /// The open canvas changed.
    Delta(Delta<'a>),
    /// The whole open canvas, when no delta applies: it reappeared, has duplicate ids, or events were missed.
    Replaced {
        #[serde(rename = "whole")]
        contents: CanvasContents<'a>,
        author: Option<&'a str>,
    },
    /// The open canvas can no longer be parsed. A `delta` or `replaced` follows once it can.
    Unreadable {
        filename: &'a str,
        /// `UNREADABLE`. As from `open`, with `details.last_good_revision` if there is one.
        #[ts(as = "Failure")]
        error: &'a Error,
    },
    /// A canvas other than the open one has a new revision.
    Changed {
        filename: &'a str,
        revision: u64,
        author: &'a str,
    },
    /// This and the next two are sent for every canvas in the workspace.
    Created {
        filename: &'a str,
    },
    Deleted {
        filename: &'a str,
    },
    /// A tab that had `from` open now has `to` open.
    Moved {
        from: &'a str,
        to: &'a str,
    },
    /// Events were missed: list the canvases again.
    Relist,
    /// An attachment was created, changed or removed. `path` is relative to the vault's root.
    FileChanged {
        path: &'a str,
    },
    /// From `show_canvas`: open this canvas, then select and zoom to `ids`, or to the whole canvas if there are none.
    Show {
        filename: &'a str,
        ids: &'a [String],
        author: &'a str,
    },
}

/// A complete canvas, without paging.
#[derive(Debug, Serialize, TS)]
pub struct CanvasContents<'a> {
    /// As events spell it, with `.canvas`.
    pub filename: &'a str,
    pub revision: u64,
    /// The elements as they are in the file, defects and unknown keys included.
    #[ts(type = "unknown[]")]
    pub nodes: Box<RawValue>,
    #[ts(type = "unknown[]")]
    pub edges: Box<RawValue>,
}

#[derive(Debug, Serialize, TS)]
pub struct Delta<'a> {
    pub filename: &'a str,
    /// The revision that the tab was last sent.
    pub previous: u64,
    pub revision: u64,
    /// An MCP client's name, `editor`, `cli` or `outside`.
    pub author: &'a str,
    /// The `key` of the call that made the change, if a tab made it.
    pub key: Option<&'a str>,
    pub nodes: Changes<'a>,
    pub edges: Changes<'a>,
}

#[derive(Debug, Serialize, TS)]
pub struct Changes<'a> {
    /// CanvasContents elements: each replaces the one with its id, or else goes at the end.
    #[ts(type = "unknown[]")]
    pub put: Box<RawValue>,
    pub removed: Vec<Cow<'a, str>>,
    /// Every id, when `put` and `removed` alone would not give the file's order.
    pub order: Option<Vec<Cow<'a, str>>>,
}

#[derive(Debug, Serialize, TS)]
pub struct Files {
    /// The vault paths of the workspace's attachments, sorted.
    pub files: Vec<String>,
}

/// The shape of [`Error`].
#[derive(TS)]
#[expect(dead_code, reason = "only its TypeScript declaration is used")]
pub struct Failure {
    pub code: String,
    pub message: String,
    #[ts(type = "Record<string, unknown>")]
    pub details: Map<String, Value>,
}

/// Returns the TypeScript declarations of the types above.
#[cfg(test)]
pub fn declare_frames() -> String {
    fn declare<T: TS>() -> String {
        format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&ts_rs::Config::new().with_large_int("number")))
    }
    let declarations = [
        declare::<PairRequest>(),
        declare::<Pairing>(),
        declare::<WorkspaceInfo>(),
        declare::<TabFrame>(),
        declare::<CallRequest>(),
        declare::<TabState>(),
        declare::<Viewport>(),
        declare::<DaemonFrame>(),
        declare::<CanvasContents>(),
        declare::<Delta>(),
        declare::<Changes>(),
        declare::<Files>(),
        declare::<Failure>(),
    ];
    declarations.join("\n")
}
