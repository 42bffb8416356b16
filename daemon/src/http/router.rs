//! The table of routes.

use super::editor;
use super::middleware::{Guard, catch_panic, check_request};
use crate::auth::TokenStore;
use crate::browser::{Bridge, upgrade_connection};
use crate::mcp::transport::{HttpContext, sse, streamable_http};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::{Json, Router, routing::get};
use serde_json::json;
use std::sync::Arc;

pub fn create_router(mcp: HttpContext, bridge: Arc<Bridge>, tokens: Arc<TokenStore>) -> Router {
    let health = json!({"status": "ok", "service": "canvasd", "version": canvasd_config::version()});
    let guard = Arc::new(Guard::new(mcp.settings.clone(), tokens));
    Router::new()
        .route("/healthz", get(Json(health)))
        .route("/bridge", get(upgrade_connection))
        .merge(editor::create_router())
        .with_state(bridge)
        .merge(streamable_http::create_router(mcp.clone()))
        .merge(sse::create_router(mcp))
        .layer(from_fn_with_state(guard, check_request))
        .layer(from_fn(catch_panic))
}
