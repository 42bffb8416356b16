//! The line-based protocol of the local socket.
//!
//! The client's first line is a [`Handshake`], and the daemon's first line is a [`HandshakeResponse`]. A control
//! connection then closes. On an MCP connection the shim sends [`Frame`]s, followed by an empty line when its stdin
//! closes. The daemon sends JSON-RPC messages, followed by an empty line when it stops without a successor.
//! That line also tells the shim that the daemon did not execute any request that is still pending.
//!
//! Different versions exchange these types during an upgrade, so their serialized form may only gain fields.

mod batch;
mod envelope;
mod framing;
mod handshake;

pub use batch::{BATCH_PROTOCOL_VERSION, BatchTracker, MAX_BATCH_MESSAGES, join_batch, split_batch};
pub use envelope::{
    Envelope, INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, MAX_TREE_VALUES, MessageId, PARSE_ERROR,
    estimate_value_count, format_error_response, format_too_large_response, parse_small_message, strip_bom,
};
pub use framing::{Frame, Line, LineBuffer, encode_line};
pub use handshake::{
    ClientHandshake, ClientKind, ControlRequest, DETACHED_COMMAND, DaemonInfo, Handshake, HandshakeResponse, READY_LINE,
};
