//! Creates, edits, deletes and moves canvases.

use super::{Relinked, Workspace};
use crate::file::{CanvasFile, PendingWrite};
use crate::fs::name;
use crate::{Action, Committed, Content, Result, StoreError, WriteContext};
use canvas::Document;
use std::sync::Arc;

#[derive(Debug)]
pub struct Moved {
    pub committed: Committed,
    pub relinked: Relinked,
}

impl Workspace {
    /// Writes a new canvas, creating directories as needed. It replaces a file only if `overwrite` is set.
    pub fn create(
        &self,
        filename: &str,
        context: &WriteContext,
        document: Document,
        overwrite: bool,
    ) -> Result<Committed> {
        let name = self.parse_name(filename)?;
        if self.open_root()?.is_none() {
            name::check_new(&name, 0)?;
            self.ensure_root_exists()?;
        }
        let (file, content) = (self.open_file(&name)?, Content::from(document));
        let warning = file.check_new_name()?;
        let mut committed = file.commit(context, |_, current| {
            if current.exists() && !overwrite {
                return Err(StoreError::AlreadyExists { filename: file.name().to_string() });
            }
            let headline = current.exists().then(|| "Replaced".to_owned());
            Ok(PendingWrite { headline, is_destructive: true, ..PendingWrite::new(content.clone()) })
        })?;
        committed.warnings.extend(warning);
        Ok(committed)
    }

    /// Writes what `change` makes of the canvas. `change` is called again if another program saves in the meantime.
    pub fn edit<E: From<StoreError>>(
        &self,
        filename: &str,
        context: &WriteContext,
        mut change: impl FnMut(&Arc<Document>) -> Result<Document, E>,
    ) -> Result<Committed, E> {
        let file = self.open_file(filename)?;
        file.commit(context, |_, current| Ok(PendingWrite::new(change(self.require_document(&file, current)?)?.into())))
    }

    pub fn delete(&self, filename: &str, context: &WriteContext) -> Result<Committed> {
        let file = self.open_file(filename)?;
        file.commit(context, |_, current| {
            self.require_file(&file, current)?;
            Ok(PendingWrite { is_destructive: true, ..PendingWrite::new(Content::Absent) })
        })
    }

    /// Renames a canvas with its history, and updates the canvases that link to it. It never replaces a file.
    pub fn move_canvas(&self, from: &str, to: &str, context: &WriteContext) -> Result<Moved> {
        let source = self.open_file(from)?;
        let destination = self.open_move_destination(&source, to)?;
        let warning = destination.check_new_name()?;
        let mut moved = self.move_file(&source, &destination, context, Action::Edit)?;
        moved.committed.warnings.extend(warning);
        Ok(moved)
    }

    /// On a case-insensitive file system `to` may resolve to `source` itself and still be a new spelling.
    pub(super) fn open_move_destination(&self, source: &CanvasFile, to: &str) -> Result<CanvasFile> {
        let destination = self.open_file(to)?;
        if destination.name() != source.name() {
            return Ok(destination);
        }
        let (requested, (directory, old_file_name)) = (self.parse_name(to)?, name::split(source.name()));
        let new_file_name = name::split(&requested).1;
        if !name::differs_only_in_case(old_file_name, new_file_name) {
            return Err(StoreError::SameName { filename: source.name().to_string() });
        }
        Ok(self.get_file(source.root(), name::join(directory, new_file_name)))
    }

    pub(super) fn move_file(
        &self,
        source: &CanvasFile,
        destination: &CanvasFile,
        context: &WriteContext,
        action: Action,
    ) -> Result<Moved> {
        let mut committed = source.move_to(destination, context, action).map_err(|error| match error {
            StoreError::CanvasNotFound { .. } => self.describe_missing_canvas(source),
            error => error,
        })?;
        let relinked = self.relink_after_move(source.root(), source.name(), destination.name(), context.client);
        if relinked.filenames.contains(destination.name()) {
            (committed.revision, committed.content) = destination.load()?;
        }
        Ok(Moved { committed, relinked })
    }
}
