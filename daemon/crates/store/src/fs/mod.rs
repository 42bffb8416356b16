//! All workspace file I/O. Paths resolve relative to a `cap_std` directory handle, so symlinks cannot escape it.

mod directory;
pub mod failpoints;
mod fingerprint;
mod lock;
pub mod name;
pub mod platform;
mod root;
mod temporary;
mod watch_queue;

pub use directory::{Directory, OpenFile, read_to_limit};
pub use fingerprint::FileFingerprint;
pub use lock::ProcessLock;
pub use root::{DirectoryIdentity, ResolvedRoot, Root, WalkEvent};
pub use temporary::{DisplacedFile, TemporaryFile, TemporaryName, replace_file};
pub use watch_queue::WatchEventQueue;

use std::io::{self, ErrorKind};
use std::path::Path;

/// Converts "no such file" into `None`.
pub fn ignore_not_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

/// Creates a directory, with its parents, that only the owner can enter.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
