//! JSON-RPC batches, which only MCP revision 2025-03-26 allows.
//!
//! A transport splits a batch into ordinary messages and joins their responses, so nothing behind it sees a batch.

use super::{Envelope, INVALID_REQUEST, MessageId, format_error_response, parse_small_message, strip_bom};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::{borrow::Cow, fmt};

pub const BATCH_PROTOCOL_VERSION: &str = "2025-03-26";
pub const MAX_BATCH_MESSAGES: usize = 64;

/// Returns the messages in `message` if it is a JSON array of 1 to [`MAX_BATCH_MESSAGES`] objects.
pub fn split_batch(message: &[u8]) -> Option<Vec<&[u8]>> {
    let mut deserializer = serde_json::Deserializer::from_slice(strip_bom(message));
    let messages = deserializer.deserialize_seq(BatchVisitor).ok()?;
    (deserializer.end().is_ok() && !messages.is_empty()).then_some(messages)
}

/// Returns `responses` as a JSON array, without a newline.
pub fn join_batch(responses: &[Vec<u8>]) -> Vec<u8> {
    [b"[", &responses.join(&b',')[..], b"]"].concat()
}

/// Stops at the limit, so that a long array allocates nothing.
struct BatchVisitor;

impl<'a> Visitor<'a> for BatchVisitor {
    type Value = Vec<&'a [u8]>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a batch")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut elements: A) -> Result<Self::Value, A::Error> {
        let mut messages = Vec::new();
        while let Some(message) = elements.next_element::<&RawValue>()? {
            if messages.len() == MAX_BATCH_MESSAGES || !message.get().starts_with('{') {
                return Err(A::Error::custom("not a batch"));
            }
            messages.push(message.get().as_bytes());
        }
        Ok(messages)
    }
}

/// Splits and joins the batches of one connection whose responses arrive asynchronously.
#[derive(Default)]
pub struct BatchTracker {
    /// Whether the client initialized with [`BATCH_PROTOCOL_VERSION`].
    is_enabled: bool,
    batches: Vec<PendingBatch>,
}

#[derive(Default)]
struct PendingBatch {
    pending_ids: Vec<MessageId>,
    responses: Vec<Vec<u8>>,
}

impl BatchTracker {
    /// Returns the messages to process if `message` is a batch, and `None` if it is to be processed as it is.
    /// Call [`Self::take_completed`] afterwards: a batch can complete without any response.
    pub fn split_request<'a>(&mut self, message: &'a [u8]) -> Option<Vec<&'a [u8]>> {
        let Some(mut messages) = self.is_enabled.then(|| split_batch(message)).flatten() else {
            self.inspect_message(message);
            return None;
        };
        let batch_index = self.batches.len();
        self.batches.push(PendingBatch::default());
        messages.retain(|message| {
            let (envelope, batch) = (Envelope::scan(message), &mut self.batches[batch_index]);
            match (envelope.id(), envelope.method()) {
                _ if envelope.is_response() => {}
                (Some(id), _) => batch.pending_ids.push(id.clone()),
                (None, Some(_)) => self.inspect_message(message),
                (None, None) => {
                    let response = format_error_response(None, INVALID_REQUEST, "The message has no id and no method.");
                    batch.responses.push(response.into_bytes());
                    return false;
                }
            }
            true
        });
        Some(messages)
    }

    /// Returns what to send to the client for `message`: itself, a completed batch, or nothing yet.
    pub fn join_response<'a>(&mut self, message: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        if self.batches.is_empty() {
            return Some(message.into());
        }
        let envelope = Envelope::scan(message);
        match envelope.id().filter(|_| envelope.is_response()).and_then(|id| self.remove_pending_id(id)) {
            Some(batch) => batch.responses.push(message.trim_ascii_end().to_vec()),
            None => return Some(message.into()),
        }
        self.take_completed().map(Cow::Owned)
    }

    /// Removes and returns the response to a batch that has no pending request, without a newline.
    pub fn take_completed(&mut self) -> Option<Vec<u8>> {
        self.batches.retain(|batch| !(batch.pending_ids.is_empty() && batch.responses.is_empty()));
        let index = self.batches.iter().position(|batch| batch.pending_ids.is_empty())?;
        Some(join_batch(&self.batches.remove(index).responses))
    }

    /// Tracks the protocol version, and cancelled requests, which get no response.
    fn inspect_message(&mut self, message: &[u8]) {
        // Most connections never use batches, and a substring search is cheaper than scanning each message.
        if !self.is_enabled && memchr::memmem::find(message, BATCH_PROTOCOL_VERSION.as_bytes()).is_none() {
            return;
        }
        let parse_parameter = |name: &str| parse_small_message(message)["params"][name].clone();
        match Envelope::scan(message).method() {
            Some("initialize") => self.is_enabled = parse_parameter("protocolVersion") == BATCH_PROTOCOL_VERSION,
            Some("notifications/cancelled") => {
                if let Ok(id) = MessageId::deserialize(parse_parameter("requestId")) {
                    self.remove_pending_id(&id);
                }
            }
            _ => {}
        }
    }

    fn remove_pending_id(&mut self, id: &MessageId) -> Option<&mut PendingBatch> {
        self.batches.iter_mut().find_map(|batch| {
            batch.pending_ids.swap_remove(batch.pending_ids.iter().position(|pending_id| pending_id == id)?);
            Some(batch)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_tracker(protocol_version: &str) -> BatchTracker {
        let mut tracker = BatchTracker::default();
        let initialize =
            format!(r#"{{"id":0,"method":"initialize","params":{{"protocolVersion":"{protocol_version}"}}}}"#);
        assert_eq!(tracker.split_request(initialize.as_bytes()), None);
        tracker
    }

    #[test]
    fn only_a_bounded_array_of_objects_in_revision_2025_03_26_is_split() {
        let create_batch = |count: usize| format!("[{}]", vec![r#"{"method":"a"}"#; count].join(","));
        assert_eq!(create_tracker("2025-06-18").split_request(create_batch(1).as_bytes()), None);
        let mut tracker = create_tracker(BATCH_PROTOCOL_VERSION);
        assert_eq!(tracker.split_request(create_batch(MAX_BATCH_MESSAGES).as_bytes()).unwrap().len(), 64);
        assert_eq!(tracker.take_completed(), None, "notifications get no response");
        for invalid in [create_batch(0), create_batch(MAX_BATCH_MESSAGES + 1), "[1]".into(), "[{}] x".into()] {
            assert_eq!(tracker.split_request(invalid.as_bytes()), None, "{invalid}");
        }
    }

    #[test]
    fn a_batch_completes_when_each_request_is_answered_or_cancelled() {
        let mut tracker = create_tracker(BATCH_PROTOCOL_VERSION);
        let messages = tracker.split_request(br#"[{"id":1,"method":"a"},{},{"id":2,"method":"a"}]"#);
        assert_eq!(messages.unwrap().len(), 2);
        assert_eq!(tracker.join_response(b"{\"id\":2,\"result\":{}}\n"), None);
        let unrelated = br#"{"id":3,"result":{}}"#;
        assert_eq!(tracker.join_response(unrelated).unwrap(), &unrelated[..]);

        tracker.split_request(br#"{"method":"notifications/cancelled","params":{"requestId":1}}"#);
        let responses = parse_small_message(&tracker.take_completed().unwrap());
        assert_eq!((&responses[0]["error"]["code"], &responses[1]["id"]), (&INVALID_REQUEST.into(), &2.into()));
        assert!(tracker.batches.is_empty());
    }
}
