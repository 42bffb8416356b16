//! The lock by which daemons with different configuration directories take turns at one canvas.

use super::{Directory, platform};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

/// Longer than any commit, including its layout.
const TIMEOUT: Duration = Duration::from_secs(20);

/// An advisory lock on a name in a directory. It creates no file there, and the system releases it if the process dies.
pub struct ProcessLock {
    _file: Option<File>,
}

impl ProcessLock {
    /// Fails only with `ResourceBusy`, after a timeout. Where the file system has no locks this succeeds without one,
    /// and the commit's own checks remain.
    pub fn acquire(directory: &Directory, file_name: &str) -> io::Result<Self> {
        let start_time = Instant::now();
        loop {
            match platform::try_lock_name(directory, file_name) {
                Ok(None) if start_time.elapsed() > TIMEOUT => return Err(ErrorKind::ResourceBusy.into()),
                // The jitter breaks the tie between two processes that both backed off.
                Ok(None) => {
                    std::thread::sleep(Duration::from_micros(fastrand::u64(50..400)) + start_time.elapsed() / 200)
                }
                result => return Ok(Self { _file: result.ok().flatten() }),
            }
        }
    }
}
