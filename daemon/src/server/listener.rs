//! The local socket: verifies the peer, reads the handshake, and dispatches the connection.

use super::{control, daemon::Daemon, platform};
use crate::accept::accept_connections;
use crate::mcp::Handler;
use crate::mcp::transport::socket::{self, Connection, MAX_LINE_BYTES};
use canvasd_config::ipc::{
    ClientHandshake, ControlRequest, DaemonInfo, Handshake, HandshakeResponse, Line, LineBuffer, encode_line,
};
use canvasd_config::version;
use interprocess::local_socket::tokio::{Listener, Stream, prelude::*};
use operations::Access;
use serde::Serialize;
use std::{sync::Arc, time::Duration};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_util::task::TaskTracker;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// Returns once the daemon is shutting down and the connections have drained.
pub async fn serve_connections(daemon: Arc<Daemon>, listener: Listener) {
    let on_connection = |stream, tasks: &TaskTracker| _ = tasks.spawn(dispatch_connection(daemon.clone(), stream));
    let connections = accept_connections(&daemon.shutdown, || listener.accept(), on_connection).await;
    drop(listener);
    connections.wait().await;
}

async fn dispatch_connection(daemon: Arc<Daemon>, stream: Stream) {
    if !platform::is_own_user(&stream) {
        return reject_connection(&stream, "this daemon belongs to another user".into()).await;
    }
    let mut lines = LineBuffer::new(MAX_LINE_BYTES);
    let handshake = tokio::time::timeout(HANDSHAKE_TIMEOUT, read_handshake(&stream, &mut lines));
    match daemon.shutdown.run_until_cancelled(handshake).await.and_then(Result::ok).flatten() {
        Some(Ok(Handshake::Mcp(handshake))) => serve_client(&daemon, stream, lines, handshake).await,
        Some(Ok(Handshake::Control(request))) => serve_control_request(daemon, stream, request).await,
        Some(Err(_)) => {
            let reason =
                format!("the daemon is version {} and does not support this request; run `canvasd stop`", version());
            reject_connection(&stream, reason).await;
        }
        None => {}
    }
}

async fn read_handshake(mut stream: &Stream, lines: &mut LineBuffer) -> Option<serde_json::Result<Handshake>> {
    while !lines.has_line() {
        let byte_count = stream.read(lines.unfilled_mut()).await.ok().filter(|&count| count > 0)?;
        lines.advance(byte_count);
    }
    let Line::Complete(line) = lines.take_line() else { return None };
    Some(serde_json::from_slice(line))
}

async fn serve_client(daemon: &Daemon, stream: Stream, lines: LineBuffer, handshake: ClientHandshake) {
    let client = match daemon.clients.register(handshake) {
        Ok(client) => client,
        Err(reason) => return reject_connection(&stream, reason).await,
    };
    let (handshake, settings) = (&client.handshake, &client.handshake.settings);
    if handshake.enable_http {
        daemon.enable_http(settings);
    }
    let info = DaemonInfo {
        version: version().to_owned(),
        pid: std::process::id(),
        detached: daemon.detached,
        settings: (**daemon.settings.borrow()).clone(),
    };
    write_response(&stream, &Ok(info)).await;
    tracing::debug!(pid = handshake.pid, root = ?settings.root, "client connected");

    let (root, tools) = (Some(settings.root.clone()), settings.tools);
    let access = Access { root, tools, read_only: settings.read_only, share_files: settings.share_files };
    let handler = Handler::new(daemon.services.clone(), access, Some(handshake));
    let connection =
        Connection { stream, lines, client_id: handshake.client_id.clone(), client_name: client.name.clone() };
    socket::serve_connection(connection, handler, daemon.shutdown.child_token(), || daemon.has_successor()).await;
    tracing::debug!(pid = handshake.pid, "client disconnected");
}

async fn serve_control_request(daemon: Arc<Daemon>, stream: Stream, request: ControlRequest) {
    let is_shutdown = matches!(request, ControlRequest::Stop | ControlRequest::HandOver);
    let response = match tokio::task::spawn_blocking(move || control::handle_request(&daemon, request)).await {
        Ok(result) => result.map_err(|error| error.message),
        Err(_) => Err("internal error in the daemon; see its log".into()),
    };
    write_response(&stream, &response).await;
    if is_shutdown && response.is_ok() {
        // The requester waits for the socket to close, which the operating system does when the process exits.
        std::mem::forget(stream);
    }
}

async fn reject_connection(stream: &Stream, reason: String) {
    tracing::warn!("rejected a connection: {reason}");
    write_response::<()>(stream, &Err(reason)).await;
}

async fn write_response<T: Serialize>(mut stream: &Stream, response: &HandshakeResponse<T>) {
    let line = encode_line(response).or_else(|error| encode_line(&HandshakeResponse::<()>::Err(error.to_string())));
    let _ = stream.write_all(&line.unwrap_or_default()).await;
}
