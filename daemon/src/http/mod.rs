//! The daemon's TCP port: MCP over HTTP, the browser bridge, the editor and the health check.
//!
//! Every request passes [`middleware::check_request`] before it reaches a route.

mod editor;
mod listener;
mod middleware;
mod router;

pub use listener::serve_connections;
pub use middleware::list_allowed_origins;
pub use router::create_router;
