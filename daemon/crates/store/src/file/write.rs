//! Puts one revision on disk, in the order that crash recovery relies on.

use super::displaced::DisplacedWatch;
use super::entry::FileState;
use super::{CanvasFile, CommitWarning};
use crate::fs::{
    Directory, DisplacedFile, FileFingerprint, OpenFile, TemporaryFile, failpoints, name, platform, read_to_limit,
};
use crate::history::{Head, Record};
use crate::{Content, FileOperation, Result, StoreError};
use canvas::MAX_BYTES;
use std::io::{self, ErrorKind};
use std::sync::Arc;

/// What changing the file did.
struct DiskWrite {
    head: Head,
    fingerprint: Option<FileFingerprint>,
    displaced: Option<DisplacedFile>,
    warnings: Vec<CommitWarning>,
}

impl CanvasFile {
    /// Replaces `before`, the content at the state's head, with `after`. `None` if the file no longer has `before`.
    pub(super) fn write_revision(
        &self,
        state: &mut FileState,
        record: Record,
        before: &Content,
        after: &Content,
    ) -> Result<Option<Vec<CommitWarning>>> {
        let (history, old_head) = (self.history(), state.head);
        let mut sync_result = Ok(());
        let written = if after.bytes() == before.bytes() {
            let head = history.append(&self.entry.path, &old_head, record.clone(), Some(before), after);
            history.flush();
            DiskWrite { head, fingerprint: state.fingerprint, displaced: None, warnings: Vec::new() }
        } else {
            let original = self.open_if_unchanged(state, before)?;
            if original.is_none() && before.exists() {
                return Ok(None);
            }
            // A fingerprint that was not settled cannot show a write in the same clock tick.
            let trusted_fingerprint =
                state.fingerprint.filter(|&known| original.as_ref().is_some_and(|file| file.fingerprint == known));
            let operation = if after.exists() { FileOperation::Write } else { FileOperation::Delete };
            let directory = self.root.create_parent(&self.name).map_err(operation.wrap_error(&self.name))?;
            let result = match original {
                Some(original) if !after.exists() => self.delete_file(state, &directory, original, &record),
                original => self.replace_file(state, &directory, original, record.clone(), before, after),
            };
            let Some(mut written) = result.map_err(operation.wrap_error(&self.name))? else { return Ok(None) };
            if let Some(displaced) = written.displaced.take() {
                let is_recorded = history.check_available().is_ok();
                DisplacedWatch::start(state, displaced, (old_head.revision, before), is_recorded, trusted_fingerprint);
            }
            sync_result = self.sync_directory(&directory);
            written
        };
        let DiskWrite { head, fingerprint, mut warnings, .. } = written;
        self.set_head(state, head, &record, after, fingerprint);
        state.previous = Some((old_head.revision, before.clone()));
        self.services.cache.record_use(&self.entry, state);
        self.publish_change(&old_head, &head, &record, after);
        warnings.extend(history.check_appended(&head).err().map(CommitWarning::NotRecorded));
        sync_result.map(|()| Some(warnings))
    }

    /// The open file, if it still has `before`.
    fn open_if_unchanged(&self, state: &FileState, before: &Content) -> Result<Option<OpenFile>> {
        let open_original = || {
            let Some(opened) = self.root.directory().open_file(&self.name)? else { return Ok(None) };
            let is_unchanged = state.fingerprint == Some(opened.fingerprint)
                || before.bytes() == Some(&read_to_limit(&opened.file, opened.fingerprint.size, MAX_BYTES)?[..]);
            Ok(is_unchanged.then_some(opened))
        };
        open_original().map_err(FileOperation::Read.wrap_error(&self.name))
    }

    /// Fails with `AlreadyExists` if the file's fingerprint is no longer that of `original`.
    fn check_unchanged(&self, original: Option<&OpenFile>) -> io::Result<()> {
        failpoints::check("check")?;
        let is_unchanged = self.root.get_fingerprint(&self.name)? == original.map(|original| original.fingerprint);
        if is_unchanged { Ok(()) } else { Err(ErrorKind::AlreadyExists.into()) }
    }

    /// The record is flushed before the replacement, and the temporary file that is named after it exists before that.
    fn replace_file(
        &self,
        state: &mut FileState,
        directory: &Directory,
        original: Option<OpenFile>,
        record: Record,
        before: &Content,
        after: &Content,
    ) -> io::Result<Option<DiskWrite>> {
        let (history, file_name) = (self.history(), name::split(&self.name).1);
        let temporary_name = history.name_temporary_file(&self.entry.path, &mut state.head);
        let mut temporary = TemporaryFile::create(directory, temporary_name, original.as_ref())?;
        let link_count =
            original.as_ref().map_or(1, |original| platform::count_hard_links(&original.metadata)) as usize;
        let head = history.append(&self.entry.path, &state.head, record, Some(before), after);
        history.start_flush();
        let persist_temporary_file = || {
            temporary.write_and_sync(after.bytes().unwrap_or_default())?;
            history.flush();
            self.check_unchanged(original.as_ref())?;
            match original {
                Some(original) => temporary.replace(file_name, original),
                None => temporary.persist_new(file_name),
            }
        };
        let Some(replacement) =
            ignore_lost_race(persist_temporary_file().inspect_err(|_| history.rollback_append(&head)))?
        else {
            return Ok(None);
        };
        let names = std::mem::take(&mut temporary.uncopied_metadata);
        let warnings = [
            (link_count > 1).then(|| CommitWarning::HardLinksDetached { count: link_count - 1 }),
            (!names.is_empty()).then_some(CommitWarning::MetadataNotCopied { names }),
        ];
        let warnings = warnings.into_iter().flatten().collect();
        Ok(Some(DiskWrite { head, fingerprint: replacement.fingerprint, displaced: replacement.displaced, warnings }))
    }

    fn delete_file(
        &self,
        state: &mut FileState,
        directory: &Directory,
        original: OpenFile,
        record: &Record,
    ) -> io::Result<Option<DiskWrite>> {
        original.check_writable()?;
        let history = self.history();
        let temporary_name = history.name_temporary_file(&self.entry.path, &mut state.head);
        let removal = history.prepare_delete(&self.entry.path, &state.head, record);
        history.write_intent(&removal);
        let displaced = self.check_unchanged(Some(&original)).and_then(|()| {
            DisplacedFile::displace_original(directory, name::split(&self.name).1, &temporary_name, original)
        });
        history.resolve_intent(&removal, displaced.is_ok());
        let to_write =
            |displaced| DiskWrite { head: removal.source_head, fingerprint: None, displaced, warnings: Vec::new() };
        Ok(ignore_lost_race(displaced)?.map(to_write))
    }

    /// The only step whose failure leaves a change applied.
    pub(super) fn sync_directory(&self, directory: &Directory) -> Result<()> {
        directory
            .sync()
            .map_err(|source| StoreError::SyncFailed { filename: self.name.to_string(), source: Arc::new(source) })
    }
}

/// `None` if the error means that another program created, replaced or removed the file first.
fn ignore_lost_race<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => Ok(None),
        result => result.map(Some),
    }
}
