//! The editor's page, and its HTTP API for pairing and for reading attachments.

use super::middleware::get_bearer_token;
use crate::browser::editor_protocol::{PairRequest, Pairing};
use crate::browser::{Bridge, get_workspace_info, remove_redirect_files};
use crate::error::{Error, Result, code};
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use operations::html::compute_script_hashes;
use serde::Deserialize;
use std::sync::{Arc, LazyLock};
use tokio::task::block_in_place;

const PAGE: &str = include_str!("../../assets/editor.html");
/// A file is held in memory while it is sent, which limits the size of audio and video.
const MAX_FILE_BYTES: usize = 256 << 20;

pub fn create_router() -> Router<Arc<Bridge>> {
    Router::new()
        .route("/", get(serve_page))
        .route("/api/pair", post(pair_browser).layer(DefaultBodyLimit::max(4096)))
        .route("/api/file", get(serve_file))
}

async fn serve_page() -> impl IntoResponse {
    // Remote images and frames are allowed because the user can request them. The page loads none by itself.
    static POLICY: LazyLock<String> = LazyLock::new(|| {
        format!(
            "default-src 'none'; script-src {}; style-src 'unsafe-inline'; font-src data:; connect-src 'self'; \
             img-src blob: data: https: http:; media-src blob:; frame-src blob: https: http:; base-uri 'none'; \
             form-action 'none'; frame-ancestors 'none'",
            compute_script_hashes(PAGE)
        )
    });
    let headers = [
        ("content-security-policy", POLICY.as_str()),
        ("cross-origin-opener-policy", "same-origin"),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
        ("x-dns-prefetch-control", "off"),
        ("cache-control", "no-cache"),
    ];
    (headers, Html(PAGE))
}

async fn pair_browser(
    State(bridge): State<Arc<Bridge>>,
    Json(request): Json<PairRequest>,
) -> Result<impl IntoResponse> {
    block_in_place(|| {
        let redeemed = bridge.pairings.redeem_code(&request.code, request.token)?;
        let (root, token) =
            redeemed.ok_or_else(|| create_unpaired_error("This link has expired or was already used."))?;
        remove_redirect_files(&bridge.paths, Some(&request.code));
        let workspace = get_workspace_info(&*bridge.store.open_workspace(&root)?);
        Ok(([(header::CACHE_CONTROL, "no-store")], Json(Pairing { token, workspace })))
    })
}

#[derive(Deserialize)]
struct FileQuery {
    path: String,
}

async fn serve_file(
    State(bridge): State<Arc<Bridge>>,
    headers: HeaderMap,
    Query(query): Query<FileQuery>,
) -> Result<impl IntoResponse> {
    let bytes = block_in_place(|| {
        let grant = bridge.pairings.find_grant(get_bearer_token(&headers).unwrap_or_default())?;
        let grant = grant.ok_or_else(|| create_unpaired_error("This browser is not paired."))?;
        Ok::<_, Error>(bridge.store.open_workspace(&grant.root)?.read_attachment(&query.path, MAX_FILE_BYTES)?)
    })?;
    // A navigation cannot send the token. As defence in depth, the file is also a download with an opaque origin.
    let headers = [
        ("content-type", notes::get_media_type(&query.path)),
        ("content-disposition", "attachment"),
        ("content-security-policy", "sandbox; default-src 'none'"),
        ("cross-origin-resource-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
        ("cache-control", "no-store"),
    ];
    Ok((headers, bytes))
}

fn create_unpaired_error(cause: &str) -> Error {
    Error::new(code::NOT_PAIRED, format!("{cause} Run `canvasd open` for a new link."))
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = match &*self.code {
            code::NOT_PAIRED => StatusCode::UNAUTHORIZED,
            code::NOT_FOUND => StatusCode::NOT_FOUND,
            code::NOT_SERVED | code::INVALID_PARAMS => StatusCode::FORBIDDEN,
            code::TOO_LARGE => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, Json(self.to_json())).into_response()
    }
}
