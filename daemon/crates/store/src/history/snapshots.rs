//! Whole canvases, compressed, in files that are named after the hash of their content.

use crate::content::ContentHash;
use crate::fs::{Directory, create_private_directory, failpoints, platform};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub struct Snapshots {
    directory: PathBuf,
    /// The snapshots written since garbage collection began, which it must keep.
    recent_hashes: Mutex<HashSet<ContentHash>>,
}

pub struct SnapshotFile {
    path: PathBuf,
    /// `None` for a file that is no snapshot, such as an abandoned temporary file.
    hash: Option<ContentHash>,
    size: u64,
}

impl Snapshots {
    pub fn new(history_directory: &Path) -> Self {
        Self { directory: history_directory.join("snapshots"), recent_hashes: Mutex::default() }
    }

    fn build_path(&self, hash: ContentHash) -> PathBuf {
        self.directory.join(format!("{hash:032x}"))
    }

    pub fn exists(&self, hash: ContentHash) -> bool {
        self.build_path(hash).metadata().is_ok_and(|metadata| metadata.len() > 0)
    }

    /// Returns the file's size. An existing file is replaced, because a power failure may have left it empty.
    pub fn write(&self, hash: ContentHash, bytes: &[u8]) -> io::Result<usize> {
        failpoints::check("snapshot")?;
        self.recent_hashes.lock().insert(hash);
        let temporary_path = self.directory.join(format!("{:x}.tmp", fastrand::u64(..)));
        let compressed = zstd::bulk::compress(bytes, 1)?;
        if !self.directory.exists() {
            create_private_directory(&self.directory)?;
        }
        let written = (canvasd_config::private_file_options().open(&temporary_path))
            .and_then(|mut file| file.write_all(&compressed))
            .and_then(|()| fs::rename(&temporary_path, self.build_path(hash)));
        written.map(|()| compressed.len()).inspect_err(|_| drop(fs::remove_file(&temporary_path)))
    }

    pub fn read(&self, hash: ContentHash) -> io::Result<Vec<u8>> {
        zstd::decode_all(&fs::read(self.build_path(hash))?[..])
    }

    pub fn sync(&self, hash: ContentHash) -> io::Result<()> {
        platform::sync_file(&File::options().write(true).open(self.build_path(hash))?)?;
        Directory::open(&self.directory)?.sync_entries()
    }

    fn list_files(&self) -> Vec<SnapshotFile> {
        let describe_entry = |entry: fs::DirEntry| {
            let hash = entry.file_name().to_str().and_then(|name| ContentHash::from_str_radix(name, 16).ok());
            Some(SnapshotFile { path: entry.path(), hash, size: entry.metadata().ok()?.len() })
        };
        fs::read_dir(&self.directory).into_iter().flatten().flatten().filter_map(describe_entry).collect()
    }

    pub fn list_sizes(&self) -> HashMap<ContentHash, u64> {
        self.list_files().into_iter().filter_map(|file| Some((file.hash?, file.size))).collect()
    }

    /// Returns the candidates for [`Snapshots::remove_unused`]. No snapshot may be being written during this call.
    pub fn begin_collection(&self) -> Vec<SnapshotFile> {
        self.recent_hashes.lock().clear();
        self.list_files()
    }

    pub fn remove_unused(&self, candidates: Vec<SnapshotFile>, used: &HashSet<ContentHash>) {
        for file in candidates {
            let recent_hashes = self.recent_hashes.lock();
            if file.hash.is_none_or(|hash| !used.contains(&hash) && !recent_hashes.contains(&hash)) {
                let _ = fs::remove_file(file.path);
            }
        }
    }
}
