//! Writes to one shim. The thread that produces a line writes it, and queues it only if the socket buffer is full.
//!
//! A thread switch costs about as much as a small tool call, so a tool's response also bypasses rmcp's event loop: see
//! [`DirectResponse`].

use crate::mcp::{Handler, splice};
use futures::FutureExt;
use interprocess::local_socket::tokio::Stream;
use parking_lot::Mutex;
use rmcp::model::{
    ClientNotification, ClientRequest, ProtocolVersion, ServerConfig, ServerJsonRpcMessage, ServerResult,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, Service};
use std::borrow::Cow;
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio_util::sync::CancellationToken;

/// During shutdown, the time that a client has to read one message.
const STALL_TIMEOUT: Duration = Duration::from_secs(1);

/// One of a connection's in-flight slots, held until the response is written.
pub type InFlightPermit = Arc<OwnedSemaphorePermit>;

pub struct SocketWriter {
    stream: Arc<Stream>,
    queue: mpsc::UnboundedSender<QueuedLine>,
    /// The number of queued lines that are not completely written. Later lines must be queued behind them.
    backlog: Arc<Mutex<usize>>,
}

struct QueuedLine {
    line: Vec<u8>,
    written_bytes: usize,
    _permit: Option<InFlightPermit>,
}

impl SocketWriter {
    /// The future drains the queue until the writer is dropped, and returns whether every line was written.
    pub fn new(stream: Arc<Stream>, shutdown: CancellationToken) -> (Arc<Self>, impl Future<Output = bool>) {
        let (queue, mut queued) = mpsc::unbounded_channel();
        let backlog = Arc::new(Mutex::new(0));
        let writer = Arc::new(Self { stream: stream.clone(), queue, backlog: backlog.clone() });
        let drain_queue = async move {
            while let Some(QueuedLine { line, written_bytes, _permit }) = queued.recv().await {
                if !write_all(&stream, &line[written_bytes..], &shutdown).await {
                    return false;
                }
                *backlog.lock() -= 1;
            }
            true
        };
        (writer, drain_queue)
    }

    /// Appends the newline and never blocks.
    pub fn write_line(&self, mut line: Vec<u8>, permit: Option<InFlightPermit>) {
        line.push(b'\n');
        let mut backlog = self.backlog.lock();
        let attempt = if *backlog == 0 { (&*self.stream).write(&line).now_or_never() } else { None };
        // After a write error the queued write fails too, which closes the connection.
        let written_bytes = attempt.and_then(Result::ok).unwrap_or(0);
        if written_bytes < line.len() {
            *backlog += 1;
            let _ = self.queue.send(QueuedLine { line, written_bytes, _permit: permit });
        }
    }
}

pub async fn write_all(mut stream: &Stream, bytes: &[u8], shutdown: &CancellationToken) -> bool {
    tokio::select! {
        biased;
        result = stream.write_all(bytes) => result.is_ok(),
        () = async { shutdown.cancelled().await; tokio::time::sleep(STALL_TIMEOUT).await } => false,
    }
}

/// In a request's extensions, this makes [`SocketService`] write the result itself and return an empty one to rmcp.
#[derive(Clone)]
pub struct DirectResponse(pub Weak<SocketWriter>, pub InFlightPermit);

/// The handler, with support for [`DirectResponse`].
pub struct SocketService(pub Handler);

impl Service<RoleServer> for SocketService {
    async fn handle_request(
        &self,
        request: ClientRequest,
        mut context: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        let Some(DirectResponse(writer, permit)) = context.extensions.remove() else {
            return self.0.handle_request(request, context).await;
        };
        let (id, cancellation) = (context.id.clone(), context.ct.clone());
        let response = ServerJsonRpcMessage::response(self.0.handle_request(request, context).await?, id);
        if let Some(writer) = writer.upgrade().filter(|_| !cancellation.is_cancelled()) {
            writer.write_line(splice::encode_message(response), Some(permit));
        }
        Ok(ServerResult::empty(()))
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.0.handle_notification(notification, context).await
    }

    fn get_info(&self) -> ServerConfig {
        self.0.get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.0.supported_protocol_versions()
    }
}
