//! The sizes that MCP clients and their models accept.

use operations::{Budget, ResponseLimits};

/// TypeScript clients close the connection at 10 MiB.
pub const MAX_REPLY_BYTES: usize = 8 << 20;

/// Clients truncate a result from 40,000 characters on. This leaves a reply's other fields 3,000 of 32,000 bytes.
const DEFAULT_PAGE_BYTES: usize = 29_000;

/// `supports_apps` says whether the host shows the inline viewer, which draws the canvas that a write returns.
pub fn get_model_limits(supports_apps: bool) -> ResponseLimits {
    ResponseLimits {
        default_page: Budget::new(DEFAULT_PAGE_BYTES, str::len),
        max_page: Budget::new(MAX_REPLY_BYTES - (64 << 10), measure_in_reply),
        echoed_canvas_bytes: if supports_apps { 16_000 } else { 2_000 },
        // Model APIs reject larger images in a conversation that has many.
        max_image_side: 2000,
        // In base64 this stays under the 1 MB that some hosts allow for a result.
        max_payload_bytes: 700_000,
    }
}

/// A reply contains its JSON twice: as structured content, and escaped as text.
fn measure_in_reply(json: &str) -> usize {
    2 * json.len() + memchr::memchr2_iter(b'"', b'\\', json.as_bytes()).count()
}
