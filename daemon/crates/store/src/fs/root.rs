//! A workspace's open root directory, and how names resolve in it.

use super::directory::EntryKind;
use super::{Directory, FileFingerprint, TemporaryName, ignore_not_found, name, platform, read_to_limit};
use crate::{FileOperation, Result, StoreError};
use serde::{Deserialize, Serialize};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// Recognises a directory under any name. The creation time tells apart directories that reuse one inode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct DirectoryIdentity {
    pub inode: Option<(u64, u64)>,
    pub created: Option<SystemTime>,
}

impl DirectoryIdentity {
    pub fn read(path: &Path) -> io::Result<Self> {
        Self::from_directory(&Directory::open(path)?)
    }

    fn from_directory(directory: &Directory) -> io::Result<Self> {
        let metadata = directory.handle.dir_metadata()?;
        let created = metadata.created().ok().map(|time| time.into_std());
        Ok(Self {
            inode: platform::get_inode(&metadata),
            created: created.filter(|time| *time > SystemTime::UNIX_EPOCH),
        })
    }
}

/// Where a workspace's path led, and which directory was there.
#[derive(Clone, PartialEq, Eq)]
pub struct ResolvedRoot {
    pub path: Arc<Path>,
    pub identity: DirectoryIdentity,
}

pub struct Root {
    directory: Directory,
    pub resolved: ResolvedRoot,
}

pub struct FileBytes {
    pub bytes: Vec<u8>,
    /// Set if any later write is certain to change it.
    pub settled_fingerprint: Option<FileFingerprint>,
}

pub enum WalkEvent<'a> {
    /// Comes before the directory is listed.
    Directory(&'a str),
    File {
        directory: &'a str,
        file_name: &'a str,
    },
    Error {
        directory: &'a str,
        error: io::Error,
    },
}

impl Root {
    /// `None` if there is no such directory. `previous` is the last result, which saves resolving `path` again.
    pub fn open(path: &Path, previous: Option<ResolvedRoot>) -> io::Result<Option<Self>> {
        let Some(mut directory) = ignore_not_found(Directory::open(path))? else { return Ok(None) };
        let identity = DirectoryIdentity::from_directory(&directory)?;
        directory.path = match previous {
            Some(previous) if previous.identity == identity && *previous.path == *path => previous.path,
            _ => path.canonicalize()?.into(),
        };
        Ok(Some(Self { resolved: ResolvedRoot { path: directory.path.clone(), identity }, directory }))
    }

    /// Durably creates the directory at `path`.
    pub fn create(path: &Path) -> io::Result<()> {
        let existing = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(path);
        let missing = path.strip_prefix(existing).map_err(io::Error::other)?;
        Directory::open(existing)?.create_subdirectories(missing).map(drop)
    }

    /// The path with every symlink resolved.
    pub fn path(&self) -> &Arc<Path> {
        &self.resolved.path
    }

    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    pub fn to_absolute_path(&self, name: &str) -> PathBuf {
        name::to_absolute_path(self.path(), name)
    }

    /// `name` as the file system spells it: in its Unicode form and letter case, with symlinks resolved.
    pub fn canonicalize_name(&self, name: &str) -> Result<String> {
        let create_symlink_error = || StoreError::SymlinkNotServed { filename: name.to_owned() };
        let mut canonical = String::new();
        for component in name.split('/') {
            let resolved =
                self.resolve_component(&canonical, component).map_err(FileOperation::Open.wrap_error(name))?;
            canonical = resolved.ok_or_else(create_symlink_error)?;
        }
        let get_extension = |name: &str| Path::new(name).extension().map(std::ffi::OsStr::to_ascii_lowercase);
        let is_served = canonical == name
            || (!canonical.split('/').any(name::is_hidden) && get_extension(&canonical) == get_extension(name));
        if is_served { Ok(canonical) } else { Err(create_symlink_error()) }
    }

    /// `None` if `component` is a symlink that leads out of the root.
    fn resolve_component(&self, directory: &str, component: &str) -> io::Result<Option<String>> {
        let handle = &self.directory.handle;
        let mut path = name::join(directory, component);
        let mut metadata = ignore_not_found(handle.symlink_metadata(&path))?;
        if metadata.is_none() && !component.is_ascii() {
            let requested = name::to_nfc(component);
            ignore_not_found(self.directory.visit_entries(directory, |file_name, _| {
                if name::to_nfc(&file_name) == requested {
                    path = name::join(directory, &file_name);
                }
            }))?;
            metadata = ignore_not_found(handle.symlink_metadata(&path))?;
        }
        if !metadata.is_some_and(|metadata| metadata.is_symlink() || platform::MAY_IGNORE_CASE) {
            return Ok(Some(path));
        }
        // Unlike `cap_std`, the system follows absolute symlinks and returns the stored case. The result is only a
        // name: it is opened through the handle, so a symlink that changes in between cannot escape.
        match self.to_absolute_path(&path).canonicalize() {
            Ok(target) => Ok(name::from_absolute_path(self.path(), &target)),
            // A dangling symlink must not reveal whether its target outside the root exists.
            Err(_) => match handle.canonicalize(&path) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none() => Ok(None),
                result => result.map(|_| Some(path)),
            },
        }
    }

    pub fn exists(&self, name: &str) -> bool {
        self.directory.handle.exists(name)
    }

    /// Whether no file has exactly this name. On a case-insensitive file system, one that was renamed to another case
    /// still opens under its old name.
    pub fn is_missing(&self, name: &str) -> bool {
        let has_other_spelling = || self.canonicalize_name(name).is_ok_and(|canonical| canonical != name);
        self.get_fingerprint(name)
            .is_ok_and(|found| found.is_none() || (platform::MAY_IGNORE_CASE && has_other_spelling()))
    }

    /// Checks the components of `name` that do not exist yet.
    pub fn check_new_name(&self, name: &str) -> Result<()> {
        let prefix_ends = name.match_indices('/').map(|(index, _)| index).chain([name.len()]);
        name::check_new(name, prefix_ends.take_while(|&end| self.exists(&name[..end])).count())
    }

    pub fn get_fingerprint(&self, name: &str) -> io::Result<Option<FileFingerprint>> {
        self.directory.get_fingerprint(name)
    }

    pub fn read_file(&self, name: &str, max_bytes: usize) -> io::Result<Option<FileBytes>> {
        let Some(opened) = self.directory.open_file(name)? else { return Ok(None) };
        let settled_fingerprint = Some(opened.fingerprint).filter(FileFingerprint::is_settled);
        Ok(Some(FileBytes {
            bytes: read_to_limit(&opened.file, opened.fingerprint.size, max_bytes)?,
            settled_fingerprint,
        }))
    }

    pub fn open_parent(&self, name: &str) -> io::Result<Option<Directory>> {
        ignore_not_found(self.directory.open_subdirectory(name::split(name).0))
    }

    /// Opens the directory that contains `name`, creating it if necessary.
    pub fn create_parent(&self, name: &str) -> io::Result<Directory> {
        let create_directories = || self.directory.create_subdirectories(Path::new(name::split(name).0));
        self.open_parent(name)?.map_or_else(create_directories, Ok)
    }

    /// Visits `start` and everything under it that is neither hidden nor a symlink, and our own temporary files.
    pub fn walk(&self, start: &str, mut visit: impl FnMut(WalkEvent)) {
        match self.directory.get_kind(start) {
            Some(EntryKind::Directory) => {}
            Some(EntryKind::File) if !self.is_missing(start) => {
                let (directory, file_name) = name::split(start);
                return visit(WalkEvent::File { directory, file_name });
            }
            _ if start.is_empty() => {}
            _ => return,
        }
        let mut directories = vec![start.to_owned()];
        while let Some(directory) = &directories.pop() {
            visit(WalkEvent::Directory(directory));
            let entries = ignore_not_found(self.directory.list_entries(directory));
            let entries = entries.map_err(|error| visit(WalkEvent::Error { directory, error })).unwrap_or_default();
            for (file_name, kind) in entries.iter().flatten() {
                match kind {
                    _ if name::is_hidden(file_name) && !TemporaryName::matches(file_name) => {}
                    EntryKind::File => visit(WalkEvent::File { directory, file_name }),
                    EntryKind::Directory => directories.push(name::join(directory, file_name)),
                }
            }
        }
    }
}
