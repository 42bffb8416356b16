//! The accept loop that the local socket and the TCP port share.

use std::{io, time::Duration};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// `accept` usually fails because no descriptor is free, so an immediate retry would fail too.
const RETRY_DELAY: Duration = Duration::from_millis(100);

/// Calls `accept` until `shutdown` is cancelled. `on_connection` spawns each connection's task on the returned tracker.
pub async fn accept_connections<Stream, Accept: Future<Output = io::Result<Stream>>>(
    shutdown: &CancellationToken,
    accept: impl Fn() -> Accept,
    on_connection: impl Fn(Stream, &TaskTracker),
) -> TaskTracker {
    let connections = TaskTracker::new();
    while let Some(result) = shutdown.run_until_cancelled(accept()).await {
        match result {
            Ok(stream) => on_connection(stream, &connections),
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(RETRY_DELAY).await;
            }
        }
    }
    connections.close();
    connections
}
