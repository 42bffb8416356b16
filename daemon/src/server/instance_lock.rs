//! Ensures one daemon for each configuration directory: the process that holds its lock file.
//!
//! The operating system releases the lock when its holder exits, so a lock is never stale. But the lock belongs to an
//! inode, so if the file is removed another process can lock a new one. [`OwnedFile`] detects that.

use canvasd_config::{Error, Paths, Result, private_file_options};
use canvasd_shim::connection::{RESPONSE_TIMEOUT, create_timeout_error};
use std::fs::{self, Metadata, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

const RETRY_INTERVAL: Duration = Duration::from_millis(2);

/// A file that this process created or locked, and keeps open.
pub struct OwnedFile {
    pub path: PathBuf,
    metadata: Metadata,
}

impl OwnedFile {
    pub fn new(path: PathBuf) -> io::Result<Self> {
        Ok(Self { metadata: fs::metadata(&path)?, path })
    }

    /// Whether `path` was removed or now names another file.
    pub fn is_lost(&self) -> bool {
        #[cfg(unix)]
        let get_identity = std::os::unix::fs::MetadataExt::ino;
        #[cfg(windows)]
        let get_identity = std::os::windows::fs::MetadataExt::creation_time;
        match fs::metadata(&self.path) {
            Ok(metadata) => get_identity(&metadata) != get_identity(&self.metadata),
            Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        }
    }
}

/// Acquires the lock for the lifetime of this process.
///
/// While another process holds it, this polls `should_yield` and returns `None` once that is true. A holder that is
/// starting or shutting down does not respond on the socket, so it is waited for.
pub fn acquire_instance_lock(
    paths: &Paths,
    mut should_yield: impl FnMut() -> Result<bool>,
) -> Result<Option<OwnedFile>> {
    let to_error = || Error::io("lock", &paths.daemon_lock);
    let deadline = Instant::now() + RESPONSE_TIMEOUT;
    loop {
        // Reopened for each attempt, because the file may be removed during the wait.
        paths.create_directories()?;
        let mut file = private_file_options().open(&paths.daemon_lock).map_err(to_error())?;
        match file.try_lock() {
            Ok(()) => {
                // The process id appears only in messages, so a full disk does not fail the start.
                let _ = file.set_len(0).and_then(|()| write!(file, "{}", std::process::id()));
                let metadata = file.metadata().map_err(to_error())?;
                std::mem::forget(file);
                return Ok(Some(OwnedFile { path: paths.daemon_lock.clone(), metadata }));
            }
            Err(TryLockError::Error(cause)) => return Err(to_error()(cause)),
            Err(TryLockError::WouldBlock) if should_yield()? => return Ok(None),
            Err(TryLockError::WouldBlock) if Instant::now() > deadline => return Err(create_timeout_error(paths)),
            Err(TryLockError::WouldBlock) => thread::sleep(RETRY_INTERVAL),
        }
    }
}
