//! Requests to a map page, and its responses.
//!
//! Pending requests belong to one connection, so no other connection can answer them, and none is ever resent.

use super::channel::{CloseReason, MAX_MAP_FRAME_BYTES, TabChannel, encode_frame, parse_map_frame};
use crate::error::{Error, Result, code};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::time::Duration;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct MapPage {
    pending: Mutex<HashMap<String, oneshot::Sender<Result<String>>>>,
    /// Held from before a write is sent until its response or timeout.
    write_lock: tokio::sync::Mutex<()>,
}

pub struct MapRequest<'a, Params> {
    pub action: &'a str,
    pub params: &'a Params,
    pub is_write: bool,
    /// Includes the time that a write waits for earlier writes.
    pub timeout: Duration,
    pub cancellation: &'a CancellationToken,
}

#[derive(Deserialize)]
struct PageFrame<'a> {
    #[serde(rename = "type")]
    kind: String,
    version: u8,
    id: Option<String>,
    ok: Option<bool>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<PageError>,
}

#[derive(Deserialize)]
struct PageError {
    code: String,
    message: String,
    details: Option<Value>,
}

/// Removes a pending request when dropped.
struct PendingGuard<'a>(&'a MapPage, String);

impl Drop for PendingGuard<'_> {
    fn drop(&mut self) {
        self.0.pending.lock().remove(&self.1);
    }
}

impl MapPage {
    /// Returns the page's result as JSON text.
    pub async fn send_request(&self, channel: &TabChannel, request: MapRequest<'_, impl Serialize>) -> Result<String> {
        let id = uuid::Uuid::new_v4().to_string();
        let frame =
            encode_frame(&json!({"type": "request", "id": id, "action": request.action, "params": request.params}));
        if frame.len() > MAX_MAP_FRAME_BYTES {
            return Err(Error::new(code::TOO_LARGE, "A request to a map page may have at most 1 MiB."));
        }
        let (sender, response) = oneshot::channel();
        self.pending.lock().insert(id.clone(), sender);
        let _pending = PendingGuard(self, id);

        let mut deadline = std::pin::pin!(tokio::time::sleep(request.timeout));
        let create_timeout_error =
            || Error::new(code::BROWSER_TIMEOUT, format!("The page did not respond within {:?}.", request.timeout));
        let create_disconnected_error = || Error::new(code::BROWSER_DISCONNECTED, "The page disconnected.");
        let create_cancelled_error = || Error::new(code::CANCELLED, "The call was cancelled.");
        let send = async {
            let guard = if request.is_write { Some(self.write_lock.lock().await) } else { None };
            channel.send(frame).await.then_some(guard)
        };
        let _guard = tokio::select! {
            biased;
            () = request.cancellation.cancelled() => Err(create_cancelled_error()),
            () = &mut deadline => Err(create_timeout_error()),
            guard = send => guard.ok_or_else(create_disconnected_error),
        }
        .map_err(mark_not_sent)?;

        tokio::select! {
            biased;
            Ok(outcome) = response => outcome,
            () = channel.closed.cancelled() => Err(mark_outcome_unknown(create_disconnected_error())),
            () = deadline => Err(mark_outcome_unknown(create_timeout_error())),
            // The page still executes a cancelled write, so the write lock stays held.
            () = request.cancellation.cancelled(), if !request.is_write => Err(create_cancelled_error()),
        }
    }

    pub(super) fn handle_frame(&self, text: &str) -> std::result::Result<(), CloseReason> {
        let invalid_frame = CloseReason::policy_violation("Not a version 1 response or pong of at most 1 MiB");
        let frame = parse_map_frame::<PageFrame>(text).filter(|frame| frame.version == 1).ok_or(invalid_frame)?;
        let (id, outcome) = match (frame.kind.as_str(), frame.id, frame.ok, frame.result, frame.error) {
            ("pong", ..) => return Ok(()),
            ("response", Some(id), Some(true), Some(result), _) if result.get().starts_with('{') => {
                (id, Ok(result.get().to_owned()))
            }
            ("response", Some(id), Some(false), _, Some(error)) => (id, Err(error.into())),
            _ => return Err(invalid_frame),
        };
        if let Some(sender) = self.pending.lock().remove(&id) {
            let _ = sender.send(outcome);
        }
        Ok(())
    }
}

impl From<PageError> for Error {
    fn from(PageError { code, message, details }: PageError) -> Self {
        details.into_iter().fold(Self::new(code, message), |error, details| error.with("browser_details", details))
    }
}

fn mark_not_sent(mut error: Error) -> Error {
    error.message.push_str(" This request was not sent to it, so nothing changed.");
    error.with("outcome", "not_sent")
}

pub fn mark_outcome_unknown(mut error: Error) -> Error {
    error
        .message
        .push_str(" It may have executed the request. Check with get_state and list_actors before you repeat a write.");
    error.with("outcome", "unknown")
}
