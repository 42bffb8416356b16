//! Detects that a file has changed without reading it.

use super::platform;
use cap_std::fs::Metadata;
use std::time::{Duration, SystemTime};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileFingerprint {
    pub size: u64,
    pub modified: SystemTime,
    /// The inode's change time, which no program can set back.
    changed: SystemTime,
    /// The device and inode, where the system has them.
    inode: Option<(u64, u64)>,
}

impl FileFingerprint {
    pub fn new(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(SystemTime::UNIX_EPOCH, |time| time.into_std());
        Self {
            size: metadata.len(),
            modified,
            changed: platform::get_change_time(metadata).unwrap_or(modified),
            inode: platform::get_inode(metadata),
        }
    }

    pub fn from_file(file: &std::fs::File) -> std::io::Result<Self> {
        Metadata::from_file(file).map(|metadata| Self::new(&metadata))
    }

    pub fn age(&self) -> Duration {
        self.changed.elapsed().unwrap_or_default()
    }

    /// Whether any further write would change the fingerprint. A write in the same tick of the file system's clock does not.
    pub fn is_settled(&self) -> bool {
        let nanoseconds = self.changed.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().subsec_nanos();
        let has_coarse_clock = nanoseconds.is_multiple_of(10_000_000);
        self.age() > Duration::from_millis(if has_coarse_clock { 2500 } else { 50 })
    }

    pub fn is_same_inode(&self, other: &Self) -> bool {
        self.inode.is_some() && self.inode == other.inode
    }

    /// Equality without the change time, which a rename updates.
    pub fn has_same_content(&self, other: &Self) -> bool {
        (self.size, self.modified, self.inode) == (other.size, other.modified, other.inode)
    }
}
