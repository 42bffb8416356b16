//! Every difference between operating systems. Each submodule provides the same items:
//!
//! | Item | Contract |
//! |---|---|
//! | `exchange_files` | Gives a temporary file an existing name, and returns the name of the file that it displaced |
//! | `rename_no_replace` | Renames atomically, or fails with `AlreadyExists` |
//! | `try_lock_name` | The open file that holds the lock, or `None` if another process holds it |
//! | `copy_metadata` | Copies permissions, ACLs and extended attributes, and returns what it could not copy |
//! | `has_writer` | Whether any process has the file open for writing, or `None` if that is unknown |
//! | `is_dataless` | Whether reading the file would download it from a cloud service |
//! | `is_unsupported` | Whether an error means that the file system lacks the call |

#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(target_os = "linux"))]
pub use portable::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

use std::fs::File;
use std::io;

/// Whether a name may open a file that is stored in another letter case.
pub const MAY_IGNORE_CASE: bool = cfg!(not(target_os = "linux"));
/// Windows refuses to replace or delete an open file on some file systems.
pub const CAN_REPLACE_OPEN_FILES: bool = cfg!(not(windows));

/// Whether another program, such as a virus scanner, has the file open, so that a retry may succeed.
pub fn is_sharing_violation(error: &io::Error) -> bool {
    // ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION, ERROR_UNABLE_TO_REMOVE_REPLACED and ERROR_UNABLE_TO_MOVE_REPLACEMENT.
    error.kind() == io::ErrorKind::ResourceBusy
        || (cfg!(windows) && matches!(error.raw_os_error(), Some(32 | 33 | 1175 | 1176)))
}

/// For `map_err` on a rename. Windows reports an open target as ERROR_ACCESS_DENIED.
pub fn classify_rename_error(error: io::Error) -> io::Error {
    if cfg!(windows) && error.raw_os_error() == Some(5) { io::ErrorKind::ResourceBusy.into() } else { error }
}

/// Makes a file's content durable.
pub fn sync_file(file: &File) -> io::Result<()> {
    sync_with_fallback(file, File::sync_data)
}

/// On macOS `sync` is `F_FULLFSYNC`, which network file systems refuse; a plain `fsync` is the most that they offer.
pub fn sync_with_fallback(file: &File, sync: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    match sync(file) {
        #[cfg(unix)]
        Err(error) if is_unsupported(&error) => Ok(rustix::fs::fsync(file)?),
        result => result,
    }
}

/// The items for which only Linux has a better implementation.
#[cfg(not(target_os = "linux"))]
mod portable {
    use crate::content::hash_bytes;
    use crate::fs::Directory;
    use std::fs::{File, TryLockError};
    use std::io;
    use std::path::Path;

    /// Locks an empty file in the user's temporary directory that is named after the path.
    pub fn try_lock_name(directory: &Directory, file_name: &str) -> io::Result<Option<File>> {
        let key = hash_bytes(directory.path.join(file_name).to_string_lossy().to_lowercase().as_bytes());
        let lock_directory = std::env::temp_dir().join("canvasd-locks");
        crate::fs::create_private_directory(&lock_directory)?;
        let file =
            File::options().append(true).read(true).create(true).open(lock_directory.join(format!("{key:032x}")))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn has_writer(_file: &File) -> Option<bool> {
        None
    }

    #[cfg(unix)]
    pub fn is_zombie(_pid: u32) -> bool {
        false
    }

    pub fn is_remote_file_system(_path: &Path) -> bool {
        false
    }

    /// These systems are scanned on each call, which finds new mounts.
    pub struct MountMonitor;

    impl MountMonitor {
        pub fn open() -> Option<Self> {
            None
        }

        pub fn has_changed(&self) -> bool {
            false
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_sync_falls_back_only_if_the_call_is_unsupported() {
        let file = tempfile::tempfile().unwrap();
        let sync_failing_with = |errno| sync_with_fallback(&file, |_| Err(io::Error::from_raw_os_error(errno)));
        sync_failing_with(libc::ENOTSUP).unwrap();
        assert_eq!(sync_failing_with(libc::EIO).unwrap_err().raw_os_error(), Some(libc::EIO));
    }
}
