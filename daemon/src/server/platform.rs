//! Platform-specific parts of the daemon's lifecycle.

use super::instance_lock::OwnedFile;
use canvasd_config::Paths;
use canvasd_shim::platform::with_socket_name;
use interprocess::local_socket::{
    ListenerOptions,
    tokio::{Listener, Stream},
};
use std::{fs, io};

/// The caller must hold the instance lock, which guarantees that an existing socket is stale.
pub fn bind_socket(paths: &Paths) -> io::Result<(Listener, OwnedFile)> {
    let _ = fs::remove_file(&paths.socket);
    #[cfg(windows)]
    canvasd_config::write_private_file(
        &paths.socket,
        format!("canvasd-{}", canvasd_config::generate_token()).as_bytes(),
    )?;
    let listener =
        with_socket_name(paths, |name| ListenerOptions::new().name(name).reclaim_name(false).create_tokio())?;
    Ok((listener, OwnedFile::new(paths.socket.clone())?))
}

#[cfg(unix)]
pub fn is_own_user(stream: &Stream) -> bool {
    use interprocess::local_socket::traits::StreamCommon;
    stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(rustix::process::geteuid().as_raw()))
}

/// A pipe's default permissions let no other user write to it, and its name is secret.
#[cfg(windows)]
pub fn is_own_user(_stream: &Stream) -> bool {
    true
}

/// The handlers are installed by this call, not by the first poll of the future.
#[cfg(unix)]
pub fn listen_for_stop_signal() -> io::Result<impl Future> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut kinds = vec![SignalKind::terminate(), SignalKind::interrupt()];
    // SIGHUP is a clean stop, so that the next daemon does not inherit the settings. Under `nohup` it stays ignored.
    // SAFETY: nothing else in this process handles SIGHUP.
    if unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) } != libc::SIG_IGN {
        kinds.push(SignalKind::hangup());
    }
    let mut signals = kinds.into_iter().map(signal).collect::<io::Result<Vec<_>>>()?;
    Ok(async move { _ = futures::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await })
}

#[cfg(windows)]
pub fn listen_for_stop_signal() -> io::Result<impl Future> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await })
}

pub fn notify_service_manager() {
    #[cfg(unix)]
    if let Err(error) = sd_notify::notify(&[sd_notify::NotifyState::Ready]) {
        tracing::warn!("cannot notify the service manager: {error}");
    }
}

/// Closes the pipe to the shim that started this daemon.
pub fn release_stdio() {
    #[cfg(unix)]
    if let Ok(null_device) = fs::OpenOptions::new().write(true).open("/dev/null") {
        for descriptor in [libc::STDOUT_FILENO, libc::STDERR_FILENO] {
            // SAFETY: both descriptors are open, and the standard streams stay open.
            unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&null_device), descriptor) };
        }
    }
}

/// Call this before any thread starts.
pub fn prepare_process() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};
        // The default on macOS is 256, and this is its maximum.
        const MAX_DESCRIPTORS: u64 = 10_240;
        let mut limit = getrlimit(Resource::Nofile);
        if limit.current.is_some_and(|current| current < MAX_DESCRIPTORS) {
            limit.current = Some(limit.maximum.unwrap_or(u64::MAX).min(MAX_DESCRIPTORS));
            let _ = setrlimit(Resource::Nofile, limit);
        }
    }
    // sled's aligned 512 KB buffers would fragment the heap.
    canvasd_shim::platform::configure_allocator(3 << 19, 512 << 10);
}
