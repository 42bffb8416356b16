//! Atomic replacement: a file is written under a hidden name, and then exchanged with the one that it replaces.

use super::{Directory, FileFingerprint, OpenFile, failpoints, platform};
use crate::content::hash_bytes;
use crate::{FileOperation, Result};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::SystemTime;

const PREFIX: &str = ".canvasd-";
const SUFFIX: &str = ".tmp";
const DISPLACED_SUFFIX: &str = "-old.tmp";

/// Names temporary files: `.canvasd-`, eight hex digits each for the history directory and the run, `-`, a label and `.tmp`.
pub struct TemporaryName {
    store_prefix: String,
    run_prefix: String,
}

/// The label of a temporary file that belongs to a revision.
pub struct RevisionLabel {
    pub file_id: u64,
    pub revision: u64,
    /// Whether the name is one that only a displaced file is given.
    pub is_displaced: bool,
}

impl TemporaryName {
    pub fn new(history_directory: &Path) -> Self {
        let store_prefix =
            format!("{PREFIX}{:08x}", hash_bytes(history_directory.as_os_str().as_encoded_bytes()) as u32);
        Self { run_prefix: format!("{store_prefix}{:08x}-", fastrand::u32(..)), store_prefix }
    }

    pub fn for_revision(&self, file_id: u64, revision: u64) -> String {
        format!("{}{file_id:x}-{revision:x}{SUFFIX}", self.run_prefix)
    }

    pub fn generate(&self) -> String {
        format!("{}{:x}{SUFFIX}", self.run_prefix, fastrand::u64(..))
    }

    /// Whether any canvasd process could have created `file_name`.
    pub fn matches(file_name: &str) -> bool {
        file_name.starts_with(PREFIX) && file_name.ends_with(SUFFIX)
    }

    /// Whether an earlier run with the same history directory created `file_name`.
    pub fn is_from_earlier_run(&self, file_name: &str) -> bool {
        Self::matches(file_name)
            && file_name.starts_with(&self.store_prefix)
            && !file_name.starts_with(&self.run_prefix)
    }

    pub fn parse_label(file_name: &str) -> Option<RevisionLabel> {
        let mut numbers =
            file_name.strip_suffix(SUFFIX)?.split('-').skip(2).map(|hex| u64::from_str_radix(hex, 16).ok());
        let is_displaced = file_name.ends_with(DISPLACED_SUFFIX);
        Some(RevisionLabel { file_id: numbers.next()??, revision: numbers.next()??, is_displaced })
    }

    pub(super) fn to_displaced(temporary_name: &str) -> String {
        temporary_name.replace(SUFFIX, DISPLACED_SUFFIX)
    }
}

/// A hidden file that gets its real name once it is complete. Dropping it before then removes it.
pub struct TemporaryFile<'a> {
    directory: &'a Directory,
    name: String,
    /// Closed once it is written, because Windows cannot replace a file with an open one.
    file: Option<File>,
    modified: SystemTime,
    is_persisted: bool,
    /// The metadata of the original file that could not be copied.
    pub uncopied_metadata: Vec<String>,
}

pub struct Replacement {
    /// The new file's fingerprint, if any later write is certain to change it.
    pub fingerprint: Option<FileFingerprint>,
    pub displaced: Option<DisplacedFile>,
}

impl<'a> TemporaryFile<'a> {
    /// Creates it with the permissions and other metadata of `original`, the file that it will replace.
    pub fn create(directory: &'a Directory, name: String, original: Option<&OpenFile>) -> io::Result<Self> {
        original.into_iter().try_for_each(OpenFile::check_writable)?;
        failpoints::check("create")?;
        let file = directory.create_file(&name, original.is_some())?;
        let uncopied_metadata = original.map(|original| platform::copy_metadata(original, &file)).unwrap_or_default();
        Ok(Self {
            directory,
            name,
            file: Some(file),
            modified: SystemTime::now(),
            is_persisted: false,
            uncopied_metadata,
        })
    }

    pub fn write_and_sync(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.file.take().expect("a temporary file is written once");
        failpoints::check("write")?;
        file.write_all(bytes)?;
        // The kernel's coarser clock gives no later write this exact time, so the fingerprint is settled immediately.
        self.modified = SystemTime::now();
        let _ = file.set_modified(self.modified);
        failpoints::check("sync")?;
        platform::sync_file(&file)
    }

    /// Gives it the name `file_name`, which must not exist.
    pub fn persist_new(&mut self, file_name: &str) -> io::Result<Replacement> {
        failpoints::check("rename")?;
        self.directory.rename_no_replace(&self.name, self.directory, file_name)?;
        Ok(self.finish(file_name, None))
    }

    /// Gives it the name `file_name`. The displaced file is whichever had that name at that instant, which need not
    /// be `original`; only a file system without an atomic exchange makes us assume so.
    pub fn replace(&mut self, file_name: &str, original: OpenFile) -> io::Result<Replacement> {
        failpoints::check("rename")?;
        let (directory, original) = (self.directory, Some(original).filter(|_| platform::CAN_REPLACE_OPEN_FILES));
        let displaced = match platform::exchange_files(directory, &self.name, file_name) {
            Ok(displaced_name) => DisplacedFile::reuse_or_open(directory, displaced_name, original),
            Err(error) if platform::is_unsupported(&error) => {
                directory.rename(&self.name, directory, file_name)?;
                original.map(|original| DisplacedFile { file: original.file, location: None })
            }
            Err(error) => return Err(error),
        };
        Ok(self.finish(file_name, displaced))
    }

    fn finish(&mut self, file_name: &str, displaced: Option<DisplacedFile>) -> Replacement {
        self.is_persisted = true;
        let _ = failpoints::check("replaced");
        let fingerprint = self.directory.get_fingerprint(file_name).ok().flatten();
        Replacement { fingerprint: fingerprint.filter(|found| found.modified == self.modified), displaced }
    }
}

impl Drop for TemporaryFile<'_> {
    fn drop(&mut self) {
        if !self.is_persisted {
            self.file = None;
            let _ = self.directory.remove_file(&self.name);
        }
    }
}

/// A file that has lost its name. It keeps a temporary one until [`DisplacedFile::unlink`], so that a crash cannot lose
/// what another program wrote to it.
pub struct DisplacedFile {
    pub file: File,
    location: Option<(Directory, String)>,
}

impl DisplacedFile {
    /// Removes the name `file_name` by renaming the file, so that its content can still be checked.
    pub fn displace_original(
        directory: &Directory,
        file_name: &str,
        temporary_name: &str,
        original: OpenFile,
    ) -> io::Result<Option<Self>> {
        failpoints::check("rename")?;
        let (name, original) = (TemporaryName::to_displaced(temporary_name), Some(original));
        let original = original.filter(|_| platform::CAN_REPLACE_OPEN_FILES);
        directory.rename(file_name, directory, &name)?;
        Ok(Self::reuse_or_open(directory, name, original))
    }

    pub fn open(path: &Path) -> Option<Self> {
        Self::reuse_or_open(&Directory::open(path.parent()?).ok()?, path.file_name()?.to_str()?.to_owned(), None)
    }

    fn reuse_or_open(directory: &Directory, name: String, original: Option<OpenFile>) -> Option<Self> {
        let fingerprint = directory.get_fingerprint(&name).ok()??;
        let original = original.filter(|original| original.fingerprint.is_same_inode(&fingerprint));
        let file = original.or_else(|| directory.open_file(&name).ok()?)?.file;
        Some(Self { file, location: Some((directory.clone(), name)) })
    }

    pub fn get_fingerprint(&self) -> io::Result<FileFingerprint> {
        FileFingerprint::from_file(&self.file)
    }

    pub fn is_linked(&self) -> bool {
        self.location.is_some()
    }

    pub fn unlink(&mut self) {
        if let Some((directory, name)) = self.location.take() {
            let _ = directory.remove_file(&name);
        }
    }
}

/// Atomically and durably replaces a file that the user named on the command line, wherever it is.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace_target = || {
        let path = path.canonicalize()?;
        let file_name = path.file_name().and_then(|name| name.to_str());
        let (parent, file_name) = path.parent().zip(file_name).ok_or(ErrorKind::InvalidFilename)?;
        let directory = Directory::open(parent)?;
        let original = directory.open_file(file_name)?.ok_or(ErrorKind::NotFound)?;
        let mut temporary = TemporaryFile::create(&directory, TemporaryName::new(parent).generate(), Some(&original))?;
        temporary.write_and_sync(bytes)?;
        temporary.replace(file_name, original)?.displaced.iter_mut().for_each(DisplacedFile::unlink);
        directory.sync()
    };
    replace_target().map_err(FileOperation::Write.wrap_error(&path.to_string_lossy()))
}
