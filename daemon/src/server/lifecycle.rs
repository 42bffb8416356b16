//! Start-up and shutdown of a foreground or detached daemon.

use super::daemon::Daemon;
use super::instance_lock::{OwnedFile, acquire_instance_lock};
use super::{listener, logging, platform};
use crate::auth::TokenStore;
use crate::error::{Error, Result, code};
use crate::http;
use crate::mcp::transport::HttpContext;
use canvasd_config::ipc::{ControlRequest, READY_LINE};
use canvasd_config::{DaemonSettings, Paths, version};
use canvasd_shim::{connection, launcher};
use serde_json::Value;
use std::io::{self, ErrorKind, Write};
use std::net::{SocketAddr, TcpListener};
use std::{fs, sync::Arc, time::Duration};
use tokio::task::JoinSet;

/// The time that running requests have to finish at shutdown. Shims resend the rest to the next daemon.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);
/// The time that a request has to react to its cancellation after [`DRAIN_TIMEOUT`].
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);
/// How often the daemon checks that its lock file and socket still exist.
const OWNERSHIP_CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Async workers only route messages. Tools run on blocking threads, which exit after [`IDLE_THREAD_TIMEOUT`].
const MAX_WORKERS: usize = 4;
const IDLE_THREAD_TIMEOUT: Duration = Duration::from_secs(5);
const STACK_BYTES: usize = 8 << 20;

/// `canvasd serve`. It takes over from a detached daemon.
pub fn run_in_foreground(paths: Paths, settings: DaemonSettings) -> Result<()> {
    logging::log_to_stderr(settings.log_level);
    // The previous daemon's shims wait for this lock instead of starting another daemon.
    let start_lock = launcher::acquire_start_lock(&paths)?;
    TokenStore::new(paths.clone()).load()?;

    // If another program has the port, fail before stopping a working daemon.
    let address = SocketAddr::new(settings.host, settings.port);
    let may_hold_port = |status: &Value| status["port"] == settings.port || status["detached"] == false;
    let listener = match TcpListener::bind(address) {
        Err(cause) if query_status(&paths)?.is_some_and(|status| !may_hold_port(&status)) => {
            return Err(create_bind_error(address, &cause));
        }
        result => result.ok(),
    };
    let request_handover = || connection::request_shutdown(&paths, ControlRequest::HandOver).map(|_| false);
    let lock = acquire_instance_lock(&paths, request_handover)?.expect("a foreground daemon never yields");
    let listener = listener.map_or_else(|| TcpListener::bind(address), Ok);
    let listener = listener.map_err(|cause| create_bind_error(address, &cause))?;

    let root = settings.http_root.clone();
    run_daemon(paths, settings, lock, listener, false, || {
        drop(start_lock);
        platform::notify_service_manager();
        root.iter().for_each(|root| tracing::info!("serving {}", root.display()));
    })
}

/// The daemon that a shim starts. It prints [`READY_LINE`] once this or another daemon is listening on the socket.
pub fn run_detached(paths: Paths, requested_settings: DaemonSettings) -> Result<()> {
    let report_ready = || {
        let _ = writeln!(io::stdout(), "{READY_LINE}");
        platform::release_stdio();
    };
    let Some(lock) = acquire_instance_lock(&paths, || Ok(query_status(&paths)?.is_some()))? else {
        report_ready();
        return Ok(());
    };
    let inherited_settings = fs::read(&paths.settings_file).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let settings: DaemonSettings = inherited_settings.unwrap_or(requested_settings);
    logging::log_to_file(settings.log_level, &paths.log_file);

    let address = SocketAddr::new(settings.host, settings.port);
    let listener = TcpListener::bind(address).or_else(|cause| {
        tracing::warn!("cannot listen on {address} ({cause}); using a free port");
        TcpListener::bind((settings.host, 0))
    });
    let listener = listener.map_err(|cause| {
        // Otherwise every later daemon would inherit the failing settings.
        let _ = fs::remove_file(&paths.settings_file);
        create_bind_error(address, &cause)
    })?;
    run_daemon(paths, settings, lock, listener, true, report_ready)
}

fn query_status(paths: &Paths) -> canvasd_config::Result<Option<Value>> {
    connection::send_control_request(paths, ControlRequest::Status)
}

fn create_bind_error(address: SocketAddr, cause: &io::Error) -> Error {
    let message = match cause.kind() {
        ErrorKind::AddrInUse => format!("port {} is in use by another program; choose one with --port", address.port()),
        _ => format!("cannot listen on {address}: {cause}; check --host and --port"),
    };
    Error::new(code::IO_ERROR, message)
}

fn run_daemon(
    paths: Paths,
    mut settings: DaemonSettings,
    lock: OwnedFile,
    tcp_listener: TcpListener,
    detached: bool,
    on_ready: impl FnOnce(),
) -> Result<()> {
    let to_error = |cause: io::Error| Error::new(code::IO_ERROR, format!("cannot start the daemon: {cause}"));
    platform::prepare_process();
    settings.port = tcp_listener.local_addr().map_err(to_error)?.port();
    tcp_listener.set_nonblocking(true).map_err(to_error)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_WORKERS)))
        .thread_stack_size(STACK_BYTES)
        .thread_keep_alive(IDLE_THREAD_TIMEOUT)
        // A blocking thread exits when the daemon becomes idle, so releasing memory then needs no timer.
        .on_thread_stop(canvasd_shim::platform::release_free_memory)
        .enable_all()
        .build()
        .map_err(to_error)?;

    let result = runtime.block_on(async {
        let tcp_listener = tokio::net::TcpListener::from_std(tcp_listener).map_err(to_error)?;
        let stop_signal = platform::listen_for_stop_signal().map_err(to_error)?;
        let daemon = Arc::new(Daemon::new(paths, settings, detached)?);
        let (socket_listener, socket) =
            platform::bind_socket(&daemon.paths).map_err(canvasd_config::Error::io("bind", &daemon.paths.socket))?;
        daemon.persist_settings(&daemon.settings.borrow());
        let mut servers = JoinSet::new();
        servers.spawn(listener::serve_connections(daemon.clone(), socket_listener));
        servers.spawn(serve_http(daemon.clone(), tcp_listener));
        on_ready();
        let address = daemon.services.bridge.address;
        tracing::info!("canvasd {} is process {} at http://{address}", version(), std::process::id());

        let result = tokio::select! {
            () = daemon.shutdown.cancelled() => Ok(()),
            _ = stop_signal => Ok(()),
            error = wait_for_lost_file([&lock, &socket]) => Err(error),
        };
        shut_down(&daemon, servers, &lock, &socket).await;
        result
    });
    runtime.shutdown_timeout(EXIT_TIMEOUT);
    result
}

async fn serve_http(daemon: Arc<Daemon>, listener: tokio::net::TcpListener) {
    let (services, shutdown) = (daemon.services.clone(), daemon.shutdown.clone());
    let context = HttpContext { services, settings: daemon.settings.subscribe(), shutdown: shutdown.clone() };
    let router = http::create_router(context, daemon.services.bridge.clone(), daemon.tokens.clone());
    http::serve_connections(listener, router, shutdown).await;
    daemon.services.bridge.drain_connections().await;
}

/// Without its lock file a second daemon can start, and without its socket no client can reach this one.
async fn wait_for_lost_file(files: [&OwnedFile; 2]) -> Error {
    loop {
        tokio::time::sleep(OWNERSHIP_CHECK_INTERVAL).await;
        if let Some(file) = files.iter().find(|file| file.is_lost()) {
            let message = format!("the daemon stopped because {} was removed or replaced", file.path.display());
            tracing::warn!("{message}");
            return Error::new(code::IO_ERROR, message);
        }
    }
}

async fn shut_down(daemon: &Daemon, servers: JoinSet<()>, lock: &OwnedFile, socket: &OwnedFile) {
    daemon.shutdown.cancel();
    tracing::info!("{}", if daemon.has_successor() { "handing over" } else { "stopping" });
    if tokio::time::timeout(DRAIN_TIMEOUT, servers.join_all()).await.is_err() {
        tracing::warn!("exiting with requests still running");
    }
    // Without the lock, these paths may belong to another daemon. The history then recovers as it does after a crash.
    if lock.is_lost() {
        return;
    }
    daemon.services.store.close();
    let _ = fs::remove_file(&socket.path);
    if !daemon.has_successor() {
        let _ = fs::remove_file(&daemon.paths.settings_file);
    }
}
