//! The lifecycle of one WebSocket: handshake, heartbeat and close.

use super::bridge::Bridge;
use super::channel::{
    CloseReason, MAX_EDITOR_FRAME_BYTES, MAX_MAP_FRAME_BYTES, TabChannel, encode_frame, parse_map_frame,
};
use super::editor_protocol::DaemonFrame;
use super::editor_session::EditorSessionHandle;
use super::editor_tab::EditorTab;
use super::map_page::MapPage;
use super::registry::{Tab, TabKind};
use crate::auth::{ActiveTokens, is_same_token};
use axum::Extension;
use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures::stream::{SplitSink, SplitStream};
use futures::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::json;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc;
use tokio::task::block_in_place;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep, timeout};

const HELLO_TIMEOUT: Duration = Duration::from_secs(5);
const PING_INTERVAL: Duration = Duration::from_secs(15);
const IDLE_TIMEOUT: Duration = Duration::from_secs(45);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_NAME_CHARS: usize = 128;
const DISCONNECTED: CloseReason = CloseReason::going_away("The connection ended");
const SHUTDOWN: CloseReason = CloseReason::going_away("The daemon is shutting down");

type Writer = SplitSink<WebSocket, Message>;
type Reader = SplitStream<WebSocket>;

/// The verified `Origin` header of a request. The HTTP middleware inserts it into the request's extensions.
#[derive(Clone)]
pub struct Origin {
    pub name: String,
    /// Whether this daemon served the page.
    pub is_own: bool,
}

pub async fn upgrade_connection(
    State(bridge): State<Arc<Bridge>>,
    origin: Option<Extension<Origin>>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, WebSocketUpgradeRejection> {
    let Some(Extension(origin)) = origin else {
        return Ok((StatusCode::FORBIDDEN, "The bridge needs an allowed Origin.\n").into_response());
    };
    // A moderately oversized map frame is read completely, so that the page receives the close code.
    let limit = if origin.is_own { MAX_EDITOR_FRAME_BYTES } else { 4 * MAX_MAP_FRAME_BYTES };
    let upgrade = upgrade?.max_frame_size(limit).max_message_size(limit).read_buffer_size(16 << 10);
    Ok(upgrade.on_upgrade(move |socket| bridge.connections.clone().track_future(serve_socket(bridge, origin, socket))))
}

async fn serve_socket(bridge: Arc<Bridge>, origin: Origin, socket: WebSocket) {
    let (mut writer, mut reader) = socket.split();
    let Err(CloseReason(code, text)) = run_connection(&bridge, origin, &mut writer, &mut reader).await;
    tracing::debug!("closing a bridge socket with {code}: {text}");
    let _ = timeout(CLOSE_TIMEOUT, async {
        let _ = writer.send(Message::Close(Some(CloseFrame { code, reason: text.into() }))).await;
        while let Some(Ok(message)) = reader.next().await {
            if matches!(message, Message::Close(_)) {
                return;
            }
        }
        // Closing with an oversized frame unread would reset the connection before the tab receives the code.
        if code != DISCONNECTED.0 {
            sleep(CLOSE_TIMEOUT).await;
        }
    })
    .await;
}

async fn run_connection(
    bridge: &Arc<Bridge>,
    origin: Origin,
    writer: &mut Writer,
    reader: &mut Reader,
) -> Result<Infallible, CloseReason> {
    let hello = read_hello(bridge, reader).await?;
    let (kind, tokens) = block_in_place(|| authenticate(bridge, &origin, &hello.token))?;
    let (channel, mut frames) = TabChannel::new();
    let tab = Arc::new(Tab {
        id: hello.session_id,
        label: hello.label.unwrap_or_default(),
        origin: origin.name,
        connected_at: jiff::Timestamp::now(),
        kind,
        channel,
    });
    let welcome = match &tab.kind {
        TabKind::Map(_) => encode_frame(&json!({"type": "welcome", "session_id": tab.id})),
        TabKind::Editor(editor) => editor.encode_welcome(&tab.id),
    };
    let replaced = bridge.tabs.insert(&tab)?;
    let handler = match &tab.kind {
        TabKind::Map(page) => FrameHandler::Map(page),
        TabKind::Editor(_) => FrameHandler::Editor(EditorSessionHandle::spawn(bridge.clone(), tab.clone(), replaced)),
    };
    let reason = tokio::select! {
        biased;
        () = tab.channel.closed.cancelled() => DISCONNECTED,
        () = tokens.revoked.cancelled() => CloseReason::REVOKED,
        () = bridge.shutdown.cancelled() => SHUTDOWN,
        Err(reason) = write_frames(writer, welcome, &mut frames) => reason,
        Err(reason) = read_frames(reader, &handler) => reason,
    };
    let reason = tab.channel.close(reason);
    // The tab stays registered until its queued requests have run, so that a reconnection can wait for them.
    let (bridge, connections) = (bridge.clone(), &bridge.connections);
    drop(handler);
    connections.spawn(async move {
        if let Some(editor) = tab.as_editor() {
            editor.finished.cancelled().await;
        }
        bridge.tabs.remove(&tab);
    });
    Err(reason)
}

#[derive(Deserialize)]
struct HelloFrame {
    #[serde(rename = "type")]
    kind: String,
    version: u8,
    token: String,
    session_id: String,
    label: Option<String>,
}

impl HelloFrame {
    fn is_valid(&self) -> bool {
        let is_id_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        (self.kind == "hello" && self.version == 1)
            && (1..=MAX_NAME_CHARS).contains(&self.session_id.len())
            && self.session_id.bytes().all(is_id_byte)
            && self.label.as_ref().is_none_or(|label| label.chars().count() <= MAX_NAME_CHARS)
    }
}

async fn read_hello(bridge: &Bridge, reader: &mut Reader) -> Result<HelloFrame, CloseReason> {
    let invalid = CloseReason::policy_violation("The first frame must be a valid hello");
    let permit = bridge.tabs.reserve_handshake_permit();
    let _release_permit = permit.drop_guard_ref();
    let text = tokio::select! {
        text = read_text(reader, invalid) => text?,
        () = sleep(HELLO_TIMEOUT) => return Err(CloseReason::policy_violation("No hello within 5 s")),
        // Not 1008, which would tell a tab that its token is invalid.
        () = permit.cancelled() => return Err(CloseReason(1013, "Too many sockets are waiting to pair")),
        () = bridge.shutdown.cancelled() => return Err(SHUTDOWN),
    };
    parse_map_frame(&text).filter(HelloFrame::is_valid).ok_or(invalid)
}

fn authenticate(bridge: &Bridge, origin: &Origin, token: &str) -> Result<(TabKind, ActiveTokens), CloseReason> {
    let to_close_reason = |error: &dyn std::fmt::Display| {
        tracing::error!("{error}");
        CloseReason(1011, "The daemon cannot verify the pairing; see its log")
    };
    let tokens = bridge.tokens.load().map_err(|error| to_close_reason(&error))?;
    if is_same_token(token, &tokens.credentials.pairing_token) {
        return Ok((TabKind::Map(MapPage::default()), tokens));
    }
    let editor = if origin.is_own {
        EditorTab::authenticate(&bridge.pairings, &bridge.store, token).map_err(|error| to_close_reason(&error))?
    } else {
        None
    };
    Ok((TabKind::Editor(editor.ok_or(CloseReason::policy_violation("Wrong pairing token"))?), tokens))
}

/// `invalid_frame` is returned for a frame that is binary, too large or a WebSocket protocol error.
async fn read_text(reader: &mut Reader, invalid_frame: CloseReason) -> Result<Utf8Bytes, CloseReason> {
    loop {
        match reader.next().await {
            Some(Ok(Message::Text(text))) => return Ok(text),
            Some(Ok(Message::Ping(_) | Message::Pong(_))) => {}
            Some(Ok(Message::Binary(_)) | Err(_)) => return Err(invalid_frame),
            Some(Ok(Message::Close(_))) | None => return Err(DISCONNECTED),
        }
    }
}

enum FrameHandler<'a> {
    Map(&'a MapPage),
    Editor(EditorSessionHandle),
}

async fn read_frames(reader: &mut Reader, handler: &FrameHandler<'_>) -> Result<Infallible, CloseReason> {
    let invalid_frame = match handler {
        FrameHandler::Map(_) => CloseReason::policy_violation("Frames are text of at most 1 MiB"),
        FrameHandler::Editor(_) => CloseReason(1009, "Frames are text of at most 32 MiB"),
    };
    loop {
        let result = timeout(IDLE_TIMEOUT, read_text(reader, invalid_frame)).await;
        let text = result.unwrap_or(Err(CloseReason::going_away("Silent for 45 s")))?;
        match handler {
            FrameHandler::Map(page) => page.handle_frame(&text)?,
            FrameHandler::Editor(session) => session.handle_frame(&text).await?,
        }
    }
}

async fn write_frames(
    writer: &mut Writer,
    welcome: String,
    frames: &mut mpsc::Receiver<String>,
) -> Result<Infallible, CloseReason> {
    let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut frame = welcome;
    loop {
        let result = timeout(IDLE_TIMEOUT, writer.send(Message::text(frame))).await;
        result.or(Err(CloseReason::going_away("Not reading for 45 s")))?.or(Err(DISCONNECTED))?;
        frame = tokio::select! {
            Some(frame) = frames.recv() => frame,
            _ = pings.tick() => encode_frame(&DaemonFrame::Ping),
        };
    }
}
