//! `/sse` and `/messages/`: the HTTP+SSE transport of revision 2024-11-05. A session lasts as long as its stream.

use super::decode::decode_message;
use super::http_body::{BodyError, create_json_response, read_body};
use super::http_context::{HttpContext, RequestPermit};
use crate::mcp::splice;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use canvasd_config::ipc::BatchTracker;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde::Deserialize;
use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

const QUEUE_CAPACITY: usize = 16;
/// A session is closed if its queue stays full for this long.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);

struct Endpoint {
    context: HttpContext,
    sessions: Mutex<HashMap<String, Arc<Session>>>,
}

struct Session {
    to_handler: mpsc::Sender<ClientJsonRpcMessage>,
    to_client: mpsc::Sender<Event>,
    batches: Mutex<BatchTracker>,
    closed: CancellationToken,
}

pub fn create_router(context: HttpContext) -> Router {
    Router::new()
        .route("/sse", get(open_session))
        .route("/messages", post(accept_message))
        .route("/messages/", post(accept_message))
        .with_state(Arc::new(Endpoint { context, sessions: Mutex::default() }))
}

async fn open_session(State(endpoint): State<Arc<Endpoint>>, Extension(permit): Extension<RequestPermit>) -> Response {
    let id = uuid::Uuid::new_v4().simple().to_string();
    let endpoint_event = Event::default().event("endpoint").data(format!("/messages/?session_id={id}"));
    let (to_handler, from_client) = mpsc::channel(QUEUE_CAPACITY);
    let (to_client, mut from_handler) = mpsc::channel(QUEUE_CAPACITY);
    let closed = permit.revoked.child_token();
    let session = Arc::new(Session { to_handler, to_client, batches: Mutex::default(), closed: closed.clone() });
    endpoint.sessions.lock().insert(id.clone(), session.clone());
    let transport = SseTransport { session, from_client, shutdown: endpoint.context.shutdown.clone() };
    tokio::spawn(async move {
        let closed = transport.session.closed.clone();
        if let Ok(service) = endpoint.context.create_handler().serve_with_ct(transport, closed).await {
            let _ = service.waiting().await;
        }
        endpoint.sessions.lock().remove(&id);
    });

    let guards = (permit, closed.clone().drop_guard());
    let messages = stream::poll_fn(move |context| {
        let _held_until_stream_drops = &guards;
        from_handler.poll_recv(context)
    });
    let events = stream::iter([endpoint_event]).chain(messages).take_until(closed.cancelled_owned());
    let body = Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new().text("ping"));
    ([("x-accel-buffering", "no"), ("cache-control", "no-store")], body).into_response()
}

#[derive(Deserialize)]
struct SessionQuery {
    session_id: String,
}

async fn accept_message(
    State(endpoint): State<Arc<Endpoint>>,
    Query(query): Query<SessionQuery>,
    body: Body,
) -> Result<Response, BodyError> {
    let create_not_found_response =
        || Ok((StatusCode::NOT_FOUND, "There is no such session. Open /sse again.\n").into_response());
    let Some(session) = endpoint.sessions.lock().get(&query.session_id).cloned() else {
        return create_not_found_response();
    };
    let bytes = read_body(body).await?;
    let batch = session.batches.lock().split_request(&bytes);
    for message in batch.as_deref().unwrap_or(&[&bytes]) {
        match decode_message(message) {
            // Waiting for capacity in the stream stops a client that does not read from accumulating responses.
            Ok(Some(message)) => {
                if session.to_client.reserve().await.is_err() || session.to_handler.send(message).await.is_err() {
                    return create_not_found_response();
                }
            }
            Ok(None) => {}
            Err(response) if batch.is_some() => session.send_message(response.as_bytes()).await,
            Err(response) => return Ok(create_json_response(StatusCode::BAD_REQUEST, response)),
        }
    }
    while let Some(responses) = { session.batches.lock().take_completed() } {
        session.send_message(&responses).await;
    }
    Ok(StatusCode::ACCEPTED.into_response())
}

impl Session {
    async fn send_message(&self, message: &[u8]) {
        let Some(message) = self.batches.lock().join_response(message) else { return };
        let event = Event::default().event("message").data(String::from_utf8_lossy(&message));
        if self.to_client.send_timeout(event, STALL_TIMEOUT).await.is_err() {
            self.closed.cancel();
        }
    }
}

struct SseTransport {
    session: Arc<Session>,
    from_client: mpsc::Receiver<ClientJsonRpcMessage>,
    shutdown: CancellationToken,
}

impl Transport<RoleServer> for SseTransport {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let session = self.session.clone();
        async move {
            session.send_message(&splice::encode_message(message)).await;
            if session.closed.is_cancelled() { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
        }
    }

    /// Returning `None` makes rmcp finish the running requests and stop.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.shutdown.run_until_cancelled(self.from_client.recv()).await?
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
