//! Accepts HTTP/1.1 connections, up to a limit.

use crate::accept::accept_connections;
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use std::pin::pin;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// Upgraded WebSockets do not count; the bridge has its own limits.
const MAX_CONNECTIONS: usize = 512;
/// Also the idle timeout of a keep-alive connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);

/// Returns once `shutdown` is cancelled and the connections have drained.
pub async fn serve_connections(listener: TcpListener, router: Router, shutdown: CancellationToken) {
    let on_connection = |(stream, _): (TcpStream, _), connections: &TaskTracker| {
        if connections.len() < MAX_CONNECTIONS {
            connections.spawn(serve_connection(stream, router.clone(), shutdown.clone()));
        } else {
            let _ = stream.try_write(b"HTTP/1.1 503 Too Many Connections\r\ncontent-length: 0\r\n\r\n");
        }
    };
    let connections = accept_connections(&shutdown, || listener.accept(), on_connection).await;
    drop(listener);
    connections.wait().await;
}

async fn serve_connection(stream: TcpStream, router: Router, shutdown: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let mut connection =
        pin!(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).with_upgrades());
    if shutdown.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
