//! The sending side of one tab's WebSocket, and the envelope of its frames.

use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

/// For the handshake and for the frames of a map page.
pub const MAX_MAP_FRAME_BYTES: usize = 1 << 20;
pub const MAX_EDITOR_FRAME_BYTES: usize = 32 << 20;
/// The number of frames queued for a slow tab before senders block.
const QUEUE_CAPACITY: usize = 16;

pub struct TabChannel {
    sender: mpsc::Sender<String>,
    close_reason: OnceLock<CloseReason>,
    pub closed: CancellationToken,
}

/// A WebSocket close code and its text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CloseReason(pub u16, pub &'static str);

impl CloseReason {
    pub const REVOKED: Self = Self::policy_violation("The pairing was revoked");

    pub const fn going_away(text: &'static str) -> Self {
        Self(1001, text)
    }

    pub const fn policy_violation(text: &'static str) -> Self {
        Self(1008, text)
    }
}

impl TabChannel {
    pub fn new() -> (Self, mpsc::Receiver<String>) {
        let (sender, receiver) = mpsc::channel(QUEUE_CAPACITY);
        (Self { sender, close_reason: OnceLock::new(), closed: CancellationToken::new() }, receiver)
    }

    /// Waits for queue capacity. Returns false if the connection closed before `frame` was queued.
    pub async fn send(&self, frame: String) -> bool {
        matches!(self.closed.run_until_cancelled(self.sender.send(frame)).await, Some(Ok(())))
    }

    pub fn is_revoked(&self) -> bool {
        self.close_reason.get() == Some(&CloseReason::REVOKED)
    }

    /// Returns the reason that the tab receives, which is that of the first call.
    pub fn close(&self, reason: CloseReason) -> CloseReason {
        let reason = *self.close_reason.get_or_init(|| reason);
        self.closed.cancel();
        reason
    }
}

/// Serializes `frame`, an object, and adds the protocol version.
pub fn encode_frame(frame: &impl Serialize) -> String {
    let mut text = serde_json::to_string(frame).expect("frames have only string keys");
    text.pop();
    text + r#","version":1}"#
}

/// Parses a JSON object of at most [`MAX_MAP_FRAME_BYTES`]. Serde alone would also accept an array for a struct.
pub fn parse_map_frame<'a, T: Deserialize<'a>>(text: &'a str) -> Option<T> {
    let is_valid = text.len() <= MAX_MAP_FRAME_BYTES && text.trim_start().starts_with('{');
    is_valid.then(|| serde_json::from_str(text).ok())?
}
