//! Tracks the state that must be replayed to a new daemon: the MCP handshake, the subscriptions and the pending
//! requests. It performs no I/O.

use canvasd_config::ipc::{
    Envelope, INTERNAL_ERROR, INVALID_REQUEST, MessageId, format_error_response, parse_small_message,
};
use serde_json::{Value, json};
use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

/// A request fails after this many daemons have exited while it was pending, because it may be the cause.
const MAX_ATTEMPTS: u32 = 5;

const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
const RESOURCE_UPDATED: &str = "notifications/resources/updated";
const RESOURCES_CHANGED: &str = "notifications/resources/list_changed";

#[derive(Default)]
pub struct RequestTracker {
    last_sequence: u64,
    /// Oldest first.
    pending: VecDeque<PendingRequest>,
    /// The parameters of the `initialize` and `logging/setLevel` that succeeded.
    initialize_params: Option<Value>,
    log_level: Option<Value>,
    subscribed_uris: BTreeSet<String>,
    has_listed_resources: bool,
}

struct PendingRequest {
    id: MessageId,
    kind: RequestKind,
    message: OutgoingMessage,
    failed_attempts: u32,
    /// Whether it was sent to a daemon that then exited without stopping cleanly.
    may_have_executed: bool,
}

#[derive(PartialEq)]
enum RequestKind {
    Stateless,
    /// Changes the state of the connection if it succeeds.
    Stateful,
    /// Pending for the lifetime of its subscription.
    Listen {
        is_acknowledged: bool,
    },
    /// Sent by the shim. The client receives change notifications instead of the response.
    Replayed,
}

#[derive(Clone)]
pub struct OutgoingMessage {
    pub sequence: u64,
    /// An earlier daemon may have executed it.
    pub is_resent: bool,
    pub line: Arc<[u8]>,
}

pub enum Disposition {
    /// Tracked until its response arrives, so [`RequestTracker::prepare_replay`] includes it.
    Request(OutgoingMessage),
    /// A notification or a response. It is dropped if no daemon is connected.
    OneWay(OutgoingMessage),
    /// Has no id to track, but requires an error response from the daemon.
    Malformed(OutgoingMessage),
    /// Contains the error response for the client.
    Rejected(Vec<u8>),
}

impl RequestTracker {
    pub fn track_client_message(&mut self, line: &[u8]) -> Disposition {
        let envelope = Envelope::scan(line);
        let message = self.assign_sequence(line);
        let kind = match (envelope.id(), envelope.method()) {
            _ if envelope.is_response() => return Disposition::OneWay(message),
            (None, None) => return Disposition::Malformed(message),
            (None, Some(method)) => {
                if method == "notifications/cancelled" {
                    self.remove_request(parse_id(&parse_small_message(line)["params"]["requestId"]).as_ref());
                }
                return Disposition::OneWay(message);
            }
            (Some(id), _) if self.pending.iter().any(|request| request.id == *id) => {
                return Disposition::Rejected(encode_error(
                    id,
                    INVALID_REQUEST,
                    "A request with this id is still running.",
                ));
            }
            (_, Some("subscriptions/listen")) => RequestKind::Listen { is_acknowledged: false },
            (_, Some("initialize" | "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe")) => {
                RequestKind::Stateful
            }
            (_, method) => {
                self.has_listed_resources |= method == Some("resources/list");
                RequestKind::Stateless
            }
        };
        self.pending.extend(envelope.id().map(|id| PendingRequest {
            id: id.clone(),
            kind,
            message: message.clone(),
            failed_attempts: 0,
            may_have_executed: false,
        }));
        Disposition::Request(message)
    }

    pub fn mark_sent(&mut self, sequence: u64) {
        if let Some(request) = self.pending.iter_mut().rfind(|request| request.message.sequence == sequence) {
            request.message.is_resent = true;
        }
    }

    /// Returns the messages to send to the client instead of `line`, or `None` to forward `line` unchanged.
    pub fn track_daemon_message(&mut self, line: &[u8]) -> Option<Vec<Vec<u8>>> {
        let envelope = Envelope::scan(line);
        if envelope.method() == Some("notifications/subscriptions/acknowledged") {
            return self.track_acknowledgement(&parse_small_message(line)["params"]);
        }
        let request = self.remove_request(envelope.id().filter(|_| envelope.is_response()))?;
        match request.kind {
            RequestKind::Replayed => {
                return Some(self.synthesize_notifications(
                    &parse_small_message(&request.message.line),
                    &parse_small_message(line)["result"],
                ));
            }
            RequestKind::Stateful if parse_small_message(line).get("result").is_some() => {
                self.update_session_state(&parse_small_message(&request.message.line))
            }
            _ => {}
        }
        None
    }

    /// Returns the messages to send to a new daemon, in order.
    pub fn prepare_replay(&mut self) -> Vec<OutgoingMessage> {
        self.pending.retain(|request| request.kind != RequestKind::Replayed);
        let pending_messages: Vec<_> = self.pending.iter().map(|request| request.message.clone()).collect();
        let mut messages = Vec::new();
        if let Some(params) = self.initialize_params.clone() {
            messages.push(self.create_replay_request("initialize", params));
            messages.push(self.assign_sequence(&encode_notification("notifications/initialized", json!({}))));
        }
        messages.extend(self.log_level.clone().map(|level| self.create_replay_request("logging/setLevel", level)));
        for uri in self.subscribed_uris.clone() {
            messages.push(self.create_replay_request("resources/subscribe", json!({ "uri": uri })));
        }
        messages.extend(pending_messages);
        messages
    }

    pub fn has_pending_requests(&self) -> bool {
        self.pending.iter().any(PendingRequest::is_awaited)
    }

    pub fn has_subscriptions(&self) -> bool {
        !self.subscribed_uris.is_empty()
            || self.pending.iter().any(|request| matches!(request.kind, RequestKind::Listen { .. }))
    }

    /// A daemon that stops cleanly responds to every request that it read, so it executed none of the pending ones.
    pub fn update_resent_flags(&mut self, was_stopped_cleanly: bool) {
        for request in &mut self.pending {
            request.may_have_executed |= request.message.is_resent && !was_stopped_cleanly;
            request.message.is_resent = request.may_have_executed;
        }
    }

    /// Records a daemon exit. Returns error responses for the requests that reached [`MAX_ATTEMPTS`].
    pub fn fail_requests_over_retry_limit(&mut self) -> Vec<Vec<u8>> {
        self.pending.iter_mut().for_each(|request| request.failed_attempts += 1);
        self.fail_matching_requests(
            |request| request.failed_attempts >= MAX_ATTEMPTS,
            "the daemon exited each time it received this request",
        )
    }

    /// Returns an error response for every request that the client is waiting for.
    pub fn fail_all_requests(&mut self, cause: &str) -> Vec<Vec<u8>> {
        self.fail_matching_requests(|_| true, cause)
    }

    fn fail_matching_requests(&mut self, predicate: impl Fn(&PendingRequest) -> bool, cause: &str) -> Vec<Vec<u8>> {
        let mut responses = Vec::new();
        self.pending.retain(|request| {
            let should_fail = request.is_awaited() && predicate(request);
            if should_fail {
                let text = if request.message.is_resent {
                    format!("OUTCOME_UNKNOWN: if this was a write, read again before you repeat it. Cause: {cause}")
                } else {
                    format!("The request was not executed: {cause}")
                };
                responses.push(encode_error(&request.id, INTERNAL_ERROR, &text));
            }
            !should_fail
        });
        responses
    }

    fn assign_sequence(&mut self, line: &[u8]) -> OutgoingMessage {
        self.last_sequence += 1;
        OutgoingMessage { sequence: self.last_sequence, is_resent: false, line: line.into() }
    }

    /// Uses a new id, because the client may have reused the original one.
    fn create_replay_request(&mut self, method: &str, params: Value) -> OutgoingMessage {
        let id = format!("canvasd-shim/{}", self.last_sequence);
        let message = self.assign_sequence(&encode_message(
            &json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }),
        ));
        self.pending.push_back(PendingRequest {
            id: MessageId::String(id),
            kind: RequestKind::Replayed,
            message: message.clone(),
            failed_attempts: 0,
            may_have_executed: false,
        });
        message
    }

    fn remove_request(&mut self, id: Option<&MessageId>) -> Option<PendingRequest> {
        self.pending.remove(self.pending.iter().position(|request| Some(&request.id) == id)?)
    }

    fn update_session_state(&mut self, request: &Value) {
        let params = &request["params"];
        match (request["method"].as_str(), params["uri"].as_str()) {
            (Some("initialize"), _) => self.initialize_params = Some(params.clone()),
            (Some("logging/setLevel"), _) => self.log_level = Some(params.clone()),
            (Some("resources/subscribe"), Some(uri)) => _ = self.subscribed_uris.insert(uri.to_owned()),
            (Some("resources/unsubscribe"), Some(uri)) => _ = self.subscribed_uris.remove(uri),
            _ => {}
        }
    }

    /// Any resource may have changed while no daemon was running.
    fn synthesize_notifications(&self, replayed: &Value, result: &Value) -> Vec<Vec<u8>> {
        if replayed["method"] == "resources/subscribe" {
            vec![encode_notification(RESOURCE_UPDATED, replayed["params"].clone())]
        } else if self.has_listed_resources && result["capabilities"]["resources"]["listChanged"] == true {
            vec![encode_notification(RESOURCES_CHANGED, json!({}))]
        } else {
            Vec::new()
        }
    }

    /// Forwards the first acknowledgement, and replaces those of later daemons with change notifications.
    fn track_acknowledgement(&mut self, params: &Value) -> Option<Vec<Vec<u8>>> {
        let id = parse_id(&params["_meta"][SUBSCRIPTION_ID])?;
        let listen = self.pending.iter_mut().find(|request| request.id == id)?;
        if listen.kind == (RequestKind::Listen { is_acknowledged: false }) {
            listen.kind = RequestKind::Listen { is_acknowledged: true };
            return None;
        }
        let (meta, accepted) = (json!({ SUBSCRIPTION_ID: id }), &params["notifications"]);
        let uris = accepted["resourceSubscriptions"].as_array().into_iter().flatten();
        let updates = uris.map(|uri| encode_notification(RESOURCE_UPDATED, json!({ "_meta": meta, "uri": uri })));
        let includes_list = accepted["resourcesListChanged"] == true;
        Some(
            updates
                .chain(includes_list.then(|| encode_notification(RESOURCES_CHANGED, json!({ "_meta": meta }))))
                .collect(),
        )
    }
}

impl PendingRequest {
    fn is_awaited(&self) -> bool {
        !matches!(self.kind, RequestKind::Replayed | RequestKind::Listen { is_acknowledged: true })
    }
}

fn parse_id(value: &Value) -> Option<MessageId> {
    value.as_i64().map(MessageId::Number).or_else(|| value.as_str().map(|text| MessageId::String(text.to_owned())))
}

fn encode_message(message: &Value) -> Vec<u8> {
    format!("{message}\n").into_bytes()
}

fn encode_notification(method: &str, params: Value) -> Vec<u8> {
    encode_message(&json!({ "jsonrpc": "2.0", "method": method, "params": params }))
}

fn encode_error(id: &MessageId, code: i32, text: &str) -> Vec<u8> {
    (format_error_response(Some(id), code, text) + "\n").into_bytes()
}

#[cfg(test)]
mod tests;
