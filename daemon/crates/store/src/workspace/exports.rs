//! Writes files that are not canvases. These have no history, so a file that is replaced is copied first.

use super::Workspace;
use crate::content::hash_bytes;
use crate::fs::{Directory, TemporaryFile, name};
use crate::{FileOperation, Result};
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub struct SavedExport {
    pub path: PathBuf,
    /// The copy of the file that was replaced, unless that was an unmodified earlier export.
    pub backup_path: Option<PathBuf>,
}

impl Workspace {
    /// Writes `bytes` to `filename` atomically. It replaces a file only if `overwrite` is set.
    pub fn save_export(&self, filename: &str, bytes: &[u8], overwrite: bool) -> Result<SavedExport> {
        let name = name::parse_relative(filename)?;
        let backups = ExportBackups::new(&self.services.backup_directory, &self.to_absolute_path(&name));
        let saved = self.write_whole_file(&name, bytes, overwrite.then_some(&backups))?;
        backups.record_export(bytes);
        Ok(saved)
    }

    /// Without `backups`, an existing file is an error.
    pub(super) fn write_whole_file(
        &self,
        name: &str,
        bytes: &[u8],
        backups: Option<&ExportBackups>,
    ) -> Result<SavedExport> {
        let root = self.ensure_root_exists()?;
        let name = root.canonicalize_name(name)?;
        root.check_new_name(&name)?;
        let temporary_name = self.services.history().name_unrecorded_temporary_file(&root.to_absolute_path(&name));
        let write_export = || {
            let (directory, file_name) = (root.create_parent(&name)?, name::split(&name).1);
            let backup_path = write_with_backup(&directory, temporary_name, file_name, bytes, backups)?;
            directory.sync().map(|()| backup_path)
        };
        let backup_path = write_export().map_err(FileOperation::Write.wrap_error(&name))?;
        Ok(SavedExport { path: self.to_absolute_path(&name), backup_path })
    }
}

fn write_with_backup(
    directory: &Directory,
    temporary_name: String,
    file_name: &str,
    bytes: &[u8],
    backups: Option<&ExportBackups>,
) -> io::Result<Option<PathBuf>> {
    let original = backups.map(|_| directory.open_file(file_name)).transpose()?.flatten();
    let mut temporary = TemporaryFile::create(directory, temporary_name, original.as_ref())?;
    temporary.write_and_sync(bytes)?;
    let Some((mut original, backups)) = original.zip(backups) else {
        return temporary.persist_new(file_name).map(|_| None);
    };
    let mut backup_path = backups.create_backup(&mut original.file)?;
    let checked_fingerprint = original.fingerprint;
    if let Some(mut displaced) = temporary.replace(file_name, original)?.displaced {
        // Another program may have saved between the copy and the replacement.
        if !displaced.get_fingerprint()?.has_same_content(&checked_fingerprint) {
            backup_path = backups.create_backup(&mut displaced.file)?.or(backup_path);
        }
        displaced.unlink();
    }
    Ok(backup_path)
}

/// The backups of one export path.
pub(super) struct ExportBackups {
    backup_directory: PathBuf,
    file_name: PathBuf,
    /// Holds the hash of the last export to this path.
    hash_file: PathBuf,
}

impl ExportBackups {
    fn new(backup_directory: &Path, export_path: &Path) -> Self {
        let path_hash = hash_bytes(export_path.as_os_str().as_encoded_bytes());
        Self {
            backup_directory: backup_directory.to_owned(),
            file_name: export_path.file_name().unwrap_or_default().into(),
            hash_file: backup_directory.with_file_name("export-hashes").join(format!("{path_hash:032x}")),
        }
    }

    /// A failure here only means that the next export backs this one up.
    fn record_export(&self, bytes: &[u8]) {
        let _ = self.hash_file.parent().map(crate::fs::create_private_directory);
        let _ = fs::write(&self.hash_file, hash_bytes(bytes).to_be_bytes());
    }

    /// Durably copies `file`, unless it is the last export to this path.
    fn create_backup(&self, file: &mut fs::File) -> io::Result<Option<PathBuf>> {
        let mut bytes = Vec::new();
        io::Seek::rewind(file)?;
        file.read_to_end(&mut bytes)?;
        let hash = hash_bytes(&bytes);
        if fs::read(&self.hash_file).is_ok_and(|exported_hash| exported_hash == hash.to_be_bytes()) {
            return Ok(None);
        }
        let time = jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S");
        let directory = self.backup_directory.join(format!("{time}-{:08x}", hash as u32));
        let path = directory.join(&self.file_name);
        let copy_to_backup = || {
            crate::fs::create_private_directory(&directory)?;
            let mut backup = canvasd_config::private_file_options().truncate(true).open(&path)?;
            backup.write_all(&bytes)?;
            crate::fs::platform::sync_file(&backup)?;
            directory.ancestors().take(2).try_for_each(|directory| Directory::open(directory)?.sync_entries())
        };
        copy_to_backup()
            .map_err(|error| io::Error::other(format!("cannot back it up to {}: {error}", path.display())))?;
        Ok(Some(path))
    }
}
