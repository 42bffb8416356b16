//! The checks before every route: Host, then Origin, then the MCP token. It also handles CORS and panics.

use crate::auth::{TokenStore, is_same_token};
use crate::browser::Origin;
use crate::mcp::transport::RequestPermit;
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use canvasd_config::DaemonSettings;
use futures::FutureExt;
use std::net::IpAddr;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use tokio::sync::{Semaphore, watch};

/// For running MCP requests and open event streams. It is below the connection limit, so the editor can still connect.
const MAX_OPEN_REQUESTS: usize = 256;
const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

pub struct Guard {
    settings: watch::Receiver<Arc<DaemonSettings>>,
    tokens: Arc<TokenStore>,
    open_requests: Arc<Semaphore>,
}

#[derive(Clone, Copy, PartialEq)]
enum RouteKind {
    Mcp { is_enabled: bool },
    EditorApi,
    Other,
}

impl RouteKind {
    fn from_path(path: &str, settings: &DaemonSettings) -> Self {
        match path.split('/').nth(1) {
            Some("mcp") => Self::Mcp { is_enabled: settings.endpoints.streamable_http },
            Some("sse" | "messages") => Self::Mcp { is_enabled: settings.endpoints.sse },
            Some("api") => Self::EditorApi,
            _ => Self::Other,
        }
    }
}

pub async fn catch_panic(request: Request, next: Next) -> Response {
    let result = AssertUnwindSafe(next.run(request)).catch_unwind().await;
    result.unwrap_or_else(|_| (StatusCode::INTERNAL_SERVER_ERROR, "Internal error in canvasd.\n").into_response())
}

pub async fn check_request(State(guard): State<Arc<Guard>>, mut request: Request, next: Next) -> Response {
    let _ = store::failpoints::check("http_request");
    let settings = guard.settings.borrow().clone();
    let route = RouteKind::from_path(request.uri().path(), &settings);
    let Some(host) = get_single_header(request.headers(), header::HOST).filter(|host| allows_host(&settings, host))
    else {
        return (StatusCode::FORBIDDEN, "This Host is not allowed. --allowed-host adds a name.\n").into_response();
    };
    let Some(origin_header) = request.headers().get(header::ORIGIN).cloned() else {
        return guard.authenticate_request(route, request, next).await;
    };
    let origin = get_single_header(request.headers(), header::ORIGIN)
        .map(|name| Origin { is_own: is_own_origin(&settings, &name, &host), name });
    let Some(origin) = origin.filter(|origin| allows_origin(&settings, route, origin)) else {
        return (StatusCode::FORBIDDEN, "This Origin is not allowed. --allowed-origin adds one.\n").into_response();
    };
    request.extensions_mut().insert(origin);
    let mut response = match *request.method() {
        Method::OPTIONS => respond_to_preflight(request.headers()),
        _ => guard.authenticate_request(route, request, next).await,
    };
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin_header);
    let exposed = HeaderValue::from_static("mcp-session-id, mcp-protocol-version, www-authenticate");
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
    headers.append(header::VARY, HeaderValue::from_static("Origin"));
    response
}

impl Guard {
    pub fn new(settings: watch::Receiver<Arc<DaemonSettings>>, tokens: Arc<TokenStore>) -> Self {
        Self { settings, tokens, open_requests: Arc::new(Semaphore::new(MAX_OPEN_REQUESTS)) }
    }

    async fn authenticate_request(&self, route: RouteKind, mut request: Request, next: Next) -> Response {
        let RouteKind::Mcp { is_enabled } = route else { return next.run(request).await };
        if !is_enabled {
            return (StatusCode::NOT_FOUND, "This endpoint is disabled. --transport enables it.\n").into_response();
        }
        let Some(token) = get_bearer_token(request.headers()) else { return reject_unauthorized() };
        let tokens = match self.tokens.load() {
            Ok(tokens) => tokens,
            Err(error) => {
                tracing::error!("{error}");
                let message = "credentials.json cannot be used. `canvasd pair` reports the cause.\n";
                return (StatusCode::SERVICE_UNAVAILABLE, message).into_response();
            }
        };
        if !is_same_token(token, &tokens.credentials.http_token) {
            return reject_unauthorized();
        }
        let Ok(permit) = self.open_requests.clone().try_acquire_owned() else {
            let message = format!("{MAX_OPEN_REQUESTS} requests and streams are already open.\n");
            return (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "1")], message).into_response();
        };
        request.extensions_mut().insert(RequestPermit::new(permit, tokens.revoked.clone()));
        tokens.revoked.run_until_cancelled(next.run(request)).await.unwrap_or_else(reject_unauthorized)
    }
}

pub fn get_bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn reject_unauthorized() -> Response {
    let message = "Send `Authorization: Bearer <http_token>`. `canvasd pair` prints the token.\n";
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message).into_response()
}

fn respond_to_preflight(request_headers: &HeaderMap) -> Response {
    let allowed = [
        ("access-control-allow-methods", "GET, POST, DELETE, OPTIONS"),
        ("access-control-allow-private-network", "true"),
        ("access-control-max-age", "600"),
    ];
    // Protocol revisions keep adding headers, and the origin is already trusted.
    let headers = request_headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS);
    (allowed, headers.map(|names| [(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone())]), ()).into_response()
}

/// Returns the header's value in lower case, or `None` if it is missing or repeated.
fn get_single_header(headers: &HeaderMap, name: HeaderName) -> Option<String> {
    let mut values = headers.get_all(name).into_iter();
    let first = values.next()?.to_str().ok()?;
    values.next().is_none().then(|| first.to_ascii_lowercase())
}

fn strip_port(authority: &str) -> &str {
    authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(authority, |(name, _)| name)
}

/// DNS rebinding controls only the name, so any port is allowed, such as that of a tunnel or a container.
fn allows_host(settings: &DaemonSettings, host: &str) -> bool {
    let name = strip_port(host);
    let is_bound = |address: IpAddr| address == settings.host && !address.is_unspecified();
    LOOPBACK_NAMES.contains(&name)
        || is_configured_host(settings, host)
        || name.trim_matches(['[', ']']).parse().is_ok_and(is_bound)
}

fn is_configured_host(settings: &DaemonSettings, host: &str) -> bool {
    settings.allowed_hosts.iter().any(|configured| configured == host || configured == strip_port(host))
}

/// A host from `--allowed-host` may be behind a TLS proxy.
fn is_own_origin(settings: &DaemonSettings, origin: &str, host: &str) -> bool {
    origin.strip_prefix("http://") == Some(host)
        || origin.strip_prefix("https://") == Some(host) && is_configured_host(settings, host)
}

/// Returns the origins that may connect to the bridge.
pub fn list_allowed_origins(settings: &DaemonSettings) -> Vec<String> {
    let own = ["127.0.0.1", "localhost"].map(|name| format!("http://{name}:{}", settings.port));
    let map_engine = ["http://127.0.0.1:5173", "http://localhost:5173", "https://klbqmap.miyo.wiki"].map(String::from);
    own.into_iter().chain(map_engine).chain(settings.allowed_origins.iter().cloned()).collect()
}

fn allows_origin(settings: &DaemonSettings, route: RouteKind, origin: &Origin) -> bool {
    let is_loopback = || {
        let authority = origin.name.strip_prefix("http://").or_else(|| origin.name.strip_prefix("https://"));
        authority.is_some_and(|authority| LOOPBACK_NAMES.contains(&strip_port(authority)))
    };
    let is_listed =
        |list: &[String]| list.iter().any(|entry| if entry == "*" { is_loopback() } else { *entry == origin.name });
    match (route, &settings.cors_origins) {
        (RouteKind::EditorApi, _) => origin.is_own,
        (RouteKind::Mcp { .. }, Some(cors_origins)) => is_listed(cors_origins) || is_listed(&settings.allowed_origins),
        _ => origin.is_own || is_listed(&list_allowed_origins(settings)),
    }
}
