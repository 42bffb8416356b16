//! The transports of MCP. Each decodes a client's bytes for a [`Handler`](super::Handler) and writes its responses.

mod decode;
mod http_body;
mod http_context;
pub mod socket;
mod socket_writer;
pub mod sse;
pub mod streamable_http;

pub use http_context::{HttpContext, RequestPermit};
