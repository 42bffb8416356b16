//! An open directory, and the operations on its entries.
//!
//! On Windows `cap_std` implements listing, renaming, creating and removing by path, and corrupts `\\?\UNC\` paths in
//! doing so. Those four therefore use the directory's own path there; their callers have already resolved symlinks.

use super::{FileFingerprint, failpoints, ignore_not_found, platform};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, OpenOptions};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone)]
pub struct Directory {
    pub(super) handle: Arc<Dir>,
    pub(super) path: Arc<Path>,
}

/// A regular file that is open for reading.
pub struct OpenFile {
    pub file: File,
    pub metadata: Metadata,
    pub fingerprint: FileFingerprint,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
}

impl Directory {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { handle: Arc::new(Dir::open_ambient_dir(path, ambient_authority())?), path: path.into() })
    }

    pub fn open_subdirectory(&self, name: &str) -> io::Result<Self> {
        if name.is_empty() {
            return Ok(self.clone());
        }
        let path = super::name::to_absolute_path(&self.path, name).into();
        Ok(Self { handle: Arc::new(self.handle.open_dir(name)?), path })
    }

    /// Opens the subdirectory `relative_path`, durably creating each missing component.
    pub fn create_subdirectories(&self, relative_path: &Path) -> io::Result<Self> {
        relative_path.iter().try_fold(self.clone(), |parent, component| {
            let path = parent.path.join(component);
            if !parent.handle.exists(component) {
                if cfg!(windows) { fs::create_dir_all(&path) } else { parent.handle.create_dir_all(component) }?;
                parent.sync()?;
            }
            Ok(Self { handle: Arc::new(parent.handle.open_dir(component)?), path: path.into() })
        })
    }

    /// The files and directories of the subdirectory `name` that have Unicode names. Symlinks are omitted.
    pub fn list_entries(&self, name: &str) -> io::Result<Vec<(String, EntryKind)>> {
        let mut entries = Vec::new();
        self.visit_entries(name, |file_name, kind| {
            // Some file systems omit the type from their listings.
            let get_kind = || self.get_kind(&super::name::join(name, &file_name));
            entries.extend(kind.or_else(get_kind).map(|kind| (file_name, kind)));
        })?;
        Ok(entries)
    }

    pub(super) fn visit_entries(&self, name: &str, mut visit: impl FnMut(String, Option<EntryKind>)) -> io::Result<()> {
        failpoints::check("list")?;
        #[cfg(windows)]
        let entries = fs::read_dir(self.path.join(name))?;
        #[cfg(not(windows))]
        let entries = self.handle.read_dir(Path::new(".").join(name))?;
        for entry in entries {
            let entry = entry?;
            let kind = entry.file_type().ok().and_then(|kind| EntryKind::new(kind.is_file(), kind.is_dir()));
            entry.file_name().into_string().into_iter().for_each(|file_name| visit(file_name, kind));
        }
        Ok(())
    }

    pub fn get_kind(&self, name: &str) -> Option<EntryKind> {
        let metadata = self.handle.symlink_metadata(Path::new(".").join(name)).ok()?;
        EntryKind::new(metadata.is_file(), metadata.is_dir())
    }

    /// `None` if `name` is not a regular file.
    pub fn get_fingerprint(&self, name: &str) -> io::Result<Option<FileFingerprint>> {
        let Some(metadata) = ignore_not_found(self.handle.symlink_metadata(name))?.filter(Metadata::is_file) else {
            return Ok(None);
        };
        Ok(Some(FileFingerprint::new(&metadata)))
    }

    /// `None` if `name` is not a regular file.
    pub fn open_file(&self, name: &str) -> io::Result<Option<OpenFile>> {
        // Opening a named pipe would block.
        if self.get_fingerprint(name)?.is_none() {
            return Ok(None);
        }
        let Some(file) = ignore_not_found(self.handle.open(name))? else { return Ok(None) };
        let metadata = file.metadata()?;
        Ok(Some(OpenFile { file: file.into_std(), fingerprint: FileFingerprint::new(&metadata), metadata }))
    }

    /// Creates a file that must not exist. If `is_private`, only the owner can open it.
    pub fn create_file(&self, name: &str, is_private: bool) -> io::Result<File> {
        let mut options = OpenOptions::new();
        if is_private {
            #[cfg(unix)]
            cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        Ok(self.handle.open_with(name, options.write(true).create_new(true))?.into_std())
    }

    pub fn remove_file(&self, name: &str) -> io::Result<()> {
        if cfg!(windows) { fs::remove_file(self.path.join(name)) } else { self.handle.remove_file(name) }
    }

    /// Renames, replacing any file at the destination.
    pub fn rename(&self, from: &str, to_directory: &Self, to: &str) -> io::Result<()> {
        match cfg!(windows) {
            true => {
                fs::rename(self.path.join(from), to_directory.path.join(to)).map_err(platform::classify_rename_error)
            }
            false => self.handle.rename(from, &to_directory.handle, to),
        }
    }

    /// Renames, and fails with `AlreadyExists` rather than replace a file.
    pub fn rename_no_replace(&self, from: &str, to_directory: &Self, to: &str) -> io::Result<()> {
        match platform::rename_no_replace(self, from, to_directory, to) {
            Err(error) if platform::is_unsupported(&error) => {}
            result => return result,
        }
        match ignore_not_found(to_directory.handle.symlink_metadata(to))? {
            Some(_) => Err(ErrorKind::AlreadyExists.into()),
            None => self.rename(from, to_directory, to),
        }
    }

    /// [`Directory::sync_entries`] as the last step of a write to a workspace.
    pub fn sync(&self) -> io::Result<()> {
        failpoints::check("sync_folder")?;
        self.sync_entries()
    }

    /// Makes the directory's entries durable, where the file system has such a step.
    pub fn sync_entries(&self) -> io::Result<()> {
        if cfg!(windows) {
            return Ok(());
        }
        match platform::sync_with_fallback(&self.handle.open(".")?.into_std(), File::sync_all) {
            Err(error) if platform::is_unsupported(&error) => Ok(()),
            result => result,
        }
    }
}

impl EntryKind {
    fn new(is_file: bool, is_directory: bool) -> Option<Self> {
        is_file.then_some(Self::File).or(is_directory.then_some(Self::Directory))
    }
}

impl OpenFile {
    /// A rename ignores the file's own mode, so it is checked beforehand.
    pub fn check_writable(&self) -> io::Result<()> {
        match self.metadata.permissions().readonly() {
            true => Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only")),
            false => Ok(()),
        }
    }
}

/// Reads `file`, whose size was `size`, from its start.
pub fn read_to_limit(mut file: &File, size: u64, max_bytes: usize) -> io::Result<Vec<u8>> {
    if size > max_bytes as u64 {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than {} MiB", max_bytes >> 20)));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    io::Seek::rewind(&mut file)?;
    file.take((max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
