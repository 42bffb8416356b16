//! `/mcp`: rmcp's Streamable HTTP service, with sessions up to revision 2025-11-25 and stateless afterwards.
//!
//! This module adds a session limit, batches, and tool results that are spliced in and sent as plain JSON.

use super::decode::extract_arguments;
use super::http_body::{BodyError, create_json_response, read_body};
use super::http_context::{HttpContext, RequestPermit};
use crate::mcp::Handler;
use crate::mcp::splice::ResultSlot;
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header, request::Parts};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use canvasd_config::MAX_MESSAGE_BYTES;
use canvasd_config::ipc::{BATCH_PROTOCOL_VERSION, Envelope, join_batch, split_batch};
use futures::{StreamExt, TryStreamExt, stream};
use lru::LruCache;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{
    SessionId, SessionManager, StreamableHttpServerConfig, StreamableHttpService,
};
use std::sync::Arc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// Few clients delete their sessions, so beyond this the least recently used one is evicted.
const MAX_SESSIONS: usize = 1024;
/// For a session with no request and no open stream. It is long because few clients recover from a lost session.
const SESSION_IDLE_TIMEOUT: Duration = Duration::from_secs(12 * 60 * 60);

struct Endpoint {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    session_manager: Arc<LocalSessionManager>,
    /// Each open request of a session holds a clone of its `Arc`.
    session_usage: Mutex<LruCache<SessionId, Arc<()>>>,
    shutdown: CancellationToken,
}

pub fn create_router(context: HttpContext) -> Router {
    let mut session_manager = LocalSessionManager::default();
    session_manager.session_config.keep_alive = Some(SESSION_IDLE_TIMEOUT);
    session_manager.session_config.sse_retry = None;
    session_manager.session_config.completed_cache_ttl = Duration::ZERO;
    let session_manager = Arc::new(session_manager);
    let config = StreamableHttpServerConfig::default()
        // The middleware has checked the host.
        .disable_allowed_hosts()
        .with_json_response(true)
        .with_sse_retry(None)
        .with_max_request_body_bytes(MAX_MESSAGE_BYTES);
    let shutdown = context.shutdown.clone();
    let service = StreamableHttpService::new(move || Ok(context.create_handler()), session_manager.clone(), config);
    let endpoint = Endpoint { service, session_manager, session_usage: Mutex::new(LruCache::unbounded()), shutdown };
    Router::new().route("/mcp", any(handle_request)).route("/mcp/", any(handle_request)).with_state(Arc::new(endpoint))
}

async fn handle_request(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Result<Response, BodyError> {
    let (mut head, body) = request.into_parts();
    // rmcp could replay a tool's result only without the members that were spliced into it.
    head.headers.remove("last-event-id");
    let bytes = read_body(body).await?;
    // Revision 2025-03-26 predates this header.
    let allows_batch = head.headers.get("mcp-protocol-version").is_none_or(|version| version == BATCH_PROTOCOL_VERSION);
    Ok(match split_batch(&bytes).filter(|_| allows_batch && head.method == Method::POST) {
        Some(messages) => endpoint.handle_batch(head, messages).await,
        None => endpoint.handle_message(head, &bytes).await,
    })
}

impl Endpoint {
    /// Runs `messages` in order, and drops their progress notifications.
    async fn handle_batch(&self, head: Parts, messages: Vec<&[u8]>) -> Response {
        let mut responses = Vec::new();
        for message in messages {
            let response = self.handle_message(head.clone(), message).await;
            let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
            if !response.status().is_success() && !is_json {
                return response;
            }
            let mut frames = response.into_body().into_data_stream();
            while let Some(Ok(frame)) = frames.next().await {
                responses.extend(find_json(&frame).filter(|json| Envelope::scan(json).is_response()).map(Vec::from));
            }
        }
        match responses.is_empty() {
            true => StatusCode::ACCEPTED.into_response(),
            false => create_json_response(StatusCode::OK, join_batch(&responses)),
        }
    }

    async fn handle_message(&self, mut head: Parts, message: &[u8]) -> Response {
        let permit: RequestPermit = head.extensions.remove().expect("the middleware authenticates every MCP request");
        let usage = get_session_id(&head.headers).and_then(|id| self.session_usage.lock().get(id).cloned());
        let is_post = head.method == Method::POST;
        let is_endless = !is_post || head.headers.get("mcp-method").is_some_and(|name| name == "subscriptions/listen");
        let (message, arguments) = match extract_arguments(message) {
            Ok(extracted) => extracted,
            Err(response) => return create_json_response(StatusCode::BAD_REQUEST, response),
        };
        let slot = ResultSlot::default();
        head.extensions.insert(slot.clone());
        if let Some(arguments) = arguments {
            head.extensions.insert(arguments);
        }

        let (mut head, body) = self.service.handle(Request::from_parts(head, Body::from(message))).await.into_parts();
        if let Some(id) = get_session_id(&head.headers) {
            self.add_session(id.into()).await;
        }
        let is_stream = head.headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind == "text/event-stream");
        let mut frames = Body::new(body).into_data_stream();
        let first_frame = if is_post || !is_stream { frames.try_next().await.unwrap_or_default() } else { None };

        // Clients parse a plain body faster than an event, so a result with no notification before it is sent as one.
        if let Some(result) = first_frame.as_deref().and_then(find_json).and_then(|json| slot.splice_into(json)) {
            head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
            return Response::from_parts(head, result.into());
        }
        if !is_stream {
            return Response::from_parts(head, first_frame.unwrap_or_default().into());
        }
        let shutdown = self.shutdown.clone();
        let end = async move {
            let _held_until_stream_drops = (&permit, usage);
            tokio::select! {
                () = permit.revoked.cancelled() => {}
                () = shutdown.cancelled(), if is_endless => {}
            }
        };
        let frames = frames.map_ok(move |frame| slot.splice_into(&frame).map_or(frame, Bytes::from));
        Response::from_parts(head, Body::from_stream(stream::iter(first_frame.map(Ok)).chain(frames).take_until(end)))
    }

    async fn add_session(&self, id: SessionId) {
        let evicted_id = {
            let open_sessions = self.session_manager.sessions.read().await;
            let mut usage = self.session_usage.lock();
            usage.put(id, Arc::default());
            // A closed session is evicted first, then an idle one.
            let candidates = usage.iter().rev().filter(|_| usage.len() > MAX_SESSIONS);
            let evicted =
                candidates.min_by_key(|(id, uses)| (open_sessions.contains_key(*id), Arc::strong_count(uses) > 1));
            evicted.map(|(id, _)| id.clone()).inspect(|id| drop(usage.pop(id)))
        };
        if let Some(id) = evicted_id {
            let _ = self.session_manager.close_session(&id).await;
        }
    }
}

fn get_session_id(headers: &HeaderMap) -> Option<&str> {
    headers.get("mcp-session-id")?.to_str().ok()
}

/// Returns the message in a plain body or in one event.
fn find_json(frame: &[u8]) -> Option<&[u8]> {
    frame.get(memchr::memchr(b'{', frame)?..=memchr::memrchr(b'}', frame)?)
}
