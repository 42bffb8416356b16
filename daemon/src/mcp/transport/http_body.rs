//! Reads the body of an MCP request, with a size limit and a timeout.

use axum::body::{Body, Bytes};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use canvasd_config::MAX_MESSAGE_BYTES;
use canvasd_config::ipc::{self, Envelope};
use futures::StreamExt;
use std::time::Duration;

const BODY_TIMEOUT: Duration = Duration::from_secs(60);

pub enum BodyError {
    Incomplete,
    TooLarge(Option<ipc::MessageId>),
}

impl IntoResponse for BodyError {
    fn into_response(self) -> Response {
        match self {
            Self::Incomplete => (StatusCode::REQUEST_TIMEOUT, "The request body is incomplete.\n").into_response(),
            Self::TooLarge(id) => {
                create_json_response(StatusCode::PAYLOAD_TOO_LARGE, ipc::format_too_large_response(id.as_ref()))
            }
        }
    }
}

pub fn create_json_response(status: StatusCode, json: impl Into<Body>) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], json.into()).into_response()
}

pub async fn read_body(body: Body) -> Result<Bytes, BodyError> {
    tokio::time::timeout(BODY_TIMEOUT, read_to_end(body)).await.unwrap_or(Err(BodyError::Incomplete))
}

async fn read_to_end(body: Body) -> Result<Bytes, BodyError> {
    // A body this far beyond the limit is rejected without scanning it for an id.
    if axum::body::HttpBody::size_hint(&body).lower() > 2 * MAX_MESSAGE_BYTES as u64 {
        return Err(BodyError::TooLarge(None));
    }
    let mut chunks = body.into_data_stream();
    let mut message = Vec::new();
    while let Some(chunk) = chunks.next().await {
        message.extend_from_slice(&chunk.or(Err(BodyError::Incomplete))?);
        if message.len() > MAX_MESSAGE_BYTES {
            // The id may come last, and a client that is still sending would get a connection reset instead of the response.
            let mut envelope = Envelope::default();
            envelope.update(&message);
            drop(message);
            while let Some(Ok(chunk)) = chunks.next().await {
                envelope.update(&chunk);
            }
            return Err(BodyError::TooLarge(envelope.id().cloned()));
        }
    }
    Ok(message.into())
}
