//! MCP for one shim, over the local socket. [`canvasd_config::ipc`] describes the protocol.
//!
//! Every message holds a permit from when it is read until its response is written, so a client that stops reading
//! blocks only itself. Calls that name the same canvas run in the order in which they were sent.

use super::decode::decode_message;
use super::socket_writer::{DirectResponse, InFlightPermit, SocketService, SocketWriter, write_all};
use crate::mcp::{Handler, RawArguments, splice};
use canvasd_config::MAX_MESSAGE_BYTES;
use canvasd_config::ipc::{
    Envelope, Frame, INVALID_REQUEST, Line, LineBuffer, format_error_response, format_too_large_response,
};
use interprocess::local_socket::tokio::Stream;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, GetExtensions, GetMeta, JsonRpcRequest, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use std::io;
use std::sync::{Arc, OnceLock};
use store::IdempotencyKey;
use tokio::{io::AsyncReadExt, sync::Semaphore};
use tokio_util::sync::CancellationToken;

/// The longest line that a shim sends.
pub const MAX_LINE_BYTES: usize = MAX_MESSAGE_BYTES + Frame::MAX_PREFIX_BYTES;

const MAX_PENDING_REQUESTS: usize = 32;
const MAX_LISTENS: usize = 64;
const MAX_NAME_CHARS: usize = 64;
const MAX_QUEUED_NOTIFICATIONS: usize = 64;
const LARGE_MESSAGE_BYTES: usize = 128 << 10;

/// A shim that has completed its handshake.
pub struct Connection {
    pub stream: Stream,
    /// May already contain bytes that followed the handshake.
    pub lines: LineBuffer,
    pub client_id: String,
    /// Set from the first request that has a `clientInfo`.
    pub client_name: Arc<OnceLock<String>>,
}

/// Returns when the shim disconnects, or when it has every response after its input closed or `shutdown` was cancelled.
/// If the daemon has no successor then, it tells the shim so.
pub async fn serve_connection(
    connection: Connection,
    handler: Handler,
    shutdown: CancellationToken,
    has_successor: impl FnOnce() -> bool,
) {
    let Connection { stream, lines, client_id, client_name } = connection;
    let stream = Arc::new(stream);
    let (writer, drain_queue) = SocketWriter::new(stream.clone(), shutdown.clone());
    let transport = SocketTransport {
        io: Some(SocketIo { stream: stream.clone(), writer }),
        client_id,
        client_name,
        lines,
        shutdown: shutdown.clone(),
        is_closing: false,
        request_permits: Arc::new(Semaphore::new(MAX_PENDING_REQUESTS)),
        notification_permits: Arc::new(Semaphore::new(MAX_QUEUED_NOTIFICATIONS)),
        requests: Vec::new(),
        listens: Vec::new(),
    };

    let cancellation = CancellationToken::new();
    let _cancel_on_exit = cancellation.drop_guard_ref();
    let service = rmcp::service::serve_server_with_ct(SocketService(handler), transport, cancellation.clone());
    tokio::spawn(async { service.await.ok()?.waiting().await.ok() });

    if drain_queue.await && shutdown.is_cancelled() && !has_successor() {
        write_all(&stream, b"\n", &shutdown).await;
    }
}

struct SocketTransport {
    /// Dropping this closes the connection without waiting for rmcp to cancel its listens.
    io: Option<SocketIo>,
    client_id: String,
    client_name: Arc<OnceLock<String>>,
    lines: LineBuffer,
    shutdown: CancellationToken,
    /// No more lines are read, and the pending requests are completed.
    is_closing: bool,
    request_permits: Arc<Semaphore>,
    notification_permits: Arc<Semaphore>,
    /// Pending requests, oldest first.
    requests: Vec<PendingRequest>,
    listens: Vec<RequestId>,
}

struct SocketIo {
    stream: Arc<Stream>,
    writer: Arc<SocketWriter>,
}

struct PendingRequest {
    id: RequestId,
    filename: Option<String>,
    /// `None` once it has been passed to rmcp.
    queued: Option<ClientRequest>,
    has_direct_response: bool,
    permit: InFlightPermit,
}

impl Transport<RoleServer> for SocketTransport {
    type Error = io::Error;

    /// rmcp drops this future whenever it has something to send, so nothing may be held across an `await`.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.io.is_some() {
            if let Some(request) = self.take_runnable_request() {
                return Some(request);
            }
            if self.is_closing && self.requests.is_empty() {
                self.io = None;
            } else if self.is_closing {
                std::future::pending::<()>().await;
            } else if let Some(permit) = self.wait_for_line().await
                && let Some(message) = self.process_line(permit)
            {
                return Some(message);
            }
        }
        None
    }

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let id = match &message {
            ServerJsonRpcMessage::Response(response) => Some(response.id.clone()),
            ServerJsonRpcMessage::Error(error) => error.id.clone(),
            _ => None,
        };
        let mut notification = None;
        match id {
            Some(id) => self.send_response(&id, message),
            None => notification = Some(splice::encode_message(message)),
        }
        let writer = self.io.as_ref().map(|io| Arc::downgrade(&io.writer)).unwrap_or_default();
        let permits = self.notification_permits.clone();
        async move {
            let Some(line) = notification else { return Ok(()) };
            let permit = permits.acquire_owned().await.ok().map(Arc::new);
            writer.upgrade().map(|writer| writer.write_line(line, permit)).ok_or(io::ErrorKind::BrokenPipe.into())
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.io = None;
        Ok(())
    }
}

impl SocketTransport {
    /// Returns a permit once a line is buffered, or `None` if the connection is closing or closed.
    async fn wait_for_line(&mut self) -> Option<InFlightPermit> {
        let mut stream = &*self.io.as_ref()?.stream;
        let read_line = async {
            while !self.lines.has_line() {
                let byte_count = stream.read(self.lines.unfilled_mut()).await.ok().filter(|&count| count > 0)?;
                self.lines.advance(byte_count);
            }
            self.request_permits.clone().acquire_owned().await.ok().map(Arc::new)
        };
        match self.shutdown.run_until_cancelled(read_line).await {
            Some(Some(permit)) => return Some(permit),
            Some(None) => self.io = None,
            None => self.is_closing = true,
        }
        None
    }

    /// Consumes a line. Queues a request, and returns any other message.
    fn process_line(&mut self, permit: InFlightPermit) -> Option<ClientJsonRpcMessage> {
        let frame = match self.lines.take_line() {
            Line::Complete(line) => Frame::parse(line),
            Line::TooLarge(id) => return self.reject(format_too_large_response(id.as_ref()), permit),
        };
        let Some(Frame { sequence, is_resent: resent, json }) = frame else {
            self.is_closing = true;
            return None;
        };
        match run_parser(json, || decode_message(json)) {
            Ok(Some(ClientJsonRpcMessage::Request(JsonRpcRequest { id, mut request, .. }))) => {
                let writer = &self.io.as_ref()?.writer;
                if self.client_name.get().is_none()
                    && let Some(name) = get_client_name(&request)
                {
                    let _ = self.client_name.set(format!("{name:.MAX_NAME_CHARS$}").replace(char::is_control, ""));
                }
                if !matches!(request, ClientRequest::SubscriptionsListenRequest(_)) {
                    request
                        .extensions_mut()
                        .insert(IdempotencyKey { key: format!("{}:{sequence}", self.client_id), resent });
                    // A response must not overtake its progress notifications, which pass through rmcp.
                    let has_direct_response = matches!(request, ClientRequest::CallToolRequest(_))
                        && request.get_meta().get_progress_token().is_none();
                    if has_direct_response {
                        request.extensions_mut().insert(DirectResponse(Arc::downgrade(writer), permit.clone()));
                    }
                    self.requests.push(PendingRequest {
                        id,
                        filename: run_parser(json, || get_filename(&request)),
                        queued: Some(request),
                        has_direct_response,
                        permit,
                    });
                    None
                } else if self.listens.len() < MAX_LISTENS {
                    self.listens.push(id.clone());
                    Some(ClientJsonRpcMessage::request(request, id))
                } else {
                    let text = format!("At most {MAX_LISTENS} listens may be open; one can name many resources.");
                    let response = format_error_response(Envelope::scan(json).id(), INVALID_REQUEST, &text);
                    self.reject(response, permit)
                }
            }
            Ok(message) => {
                if let Some(ClientJsonRpcMessage::Notification(notification)) = &message
                    && let ClientNotification::CancelledNotification(cancelled) = &notification.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.requests.retain(|pending| pending.id != *id);
                    self.listens.retain(|listen| listen != id);
                }
                message
            }
            Err(response) => self.reject(response, permit),
        }
    }

    /// Returns the oldest queued request that shares neither its canvas nor its id with an earlier one. After a direct
    /// response, the client may reuse an id before rmcp has released it.
    fn take_runnable_request(&mut self) -> Option<ClientJsonRpcMessage> {
        let is_runnable = |(index, pending): (usize, &PendingRequest)| {
            let is_blocking = |earlier: &PendingRequest| {
                earlier.id == pending.id || pending.filename.is_some() && earlier.filename == pending.filename
            };
            pending.queued.is_some() && !self.requests[..index].iter().any(is_blocking)
        };
        let index = self.requests.iter().enumerate().position(is_runnable)?;
        let pending = &mut self.requests[index];
        Some(ClientJsonRpcMessage::request(pending.queued.take()?, pending.id.clone()))
    }

    fn send_response(&mut self, id: &RequestId, message: ServerJsonRpcMessage) {
        let pending =
            self.requests.iter().position(|pending| pending.id == *id).map(|index| self.requests.remove(index));
        self.listens.retain(|listen| listen != id);
        let should_send = match &pending {
            Some(pending) => !(pending.has_direct_response && matches!(message, ServerJsonRpcMessage::Response(_))),
            // A listen that ends at shutdown gets no response, because the shim resends it to the next daemon.
            None => !self.shutdown.is_cancelled(),
        };
        if let Some(io) = self.io.as_ref().filter(|_| should_send) {
            io.writer.write_line(splice::encode_message(message), pending.map(|pending| pending.permit));
        }
    }

    fn reject(&self, response: String, permit: InFlightPermit) -> Option<ClientJsonRpcMessage> {
        self.io.as_ref()?.writer.write_line(response.into_bytes(), Some(permit));
        None
    }
}

/// Parsing a large `message` on an async worker would delay other connections.
fn run_parser<T>(message: &[u8], parse: impl FnOnce() -> T) -> T {
    if message.len() < LARGE_MESSAGE_BYTES { parse() } else { tokio::task::block_in_place(parse) }
}

fn get_filename(request: &ClientRequest) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Arguments {
        filename: String,
    }
    let arguments: Arguments = serde_json::from_str(&request.extensions().get::<RawArguments>()?.0).ok()?;
    Some(arguments.filename.trim_end_matches(".canvas").to_owned())
}

fn get_client_name(request: &ClientRequest) -> Option<String> {
    match request {
        ClientRequest::InitializeRequest(initialize) => Some(initialize.params.client_info.name.clone()),
        other => other.get_meta().client_info().map(|client| client.name),
    }
}
