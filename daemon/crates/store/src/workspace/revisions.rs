//! Reads a canvas's history, and reverts changes.

use super::{CanvasSnapshot, Relinked, Workspace};
use crate::file::CanvasFile;
use crate::{CanvasName, Client, Committed, Content, Result, RevertRequest, Revision, RevisionInfo};
use crate::{StaleWrite, WriteContext};
use canvas::Clash;

#[derive(Debug)]
pub struct RevisionList {
    pub filename: CanvasName,
    pub latest_revision: Revision,
    /// Newest first.
    pub revisions: Vec<RevisionInfo>,
}

#[derive(Debug)]
pub struct Reverted {
    pub committed: Committed,
    pub can_undo: bool,
    pub can_redo: bool,
    /// The elements of which both versions were kept when a stale save's dropped changes were restored.
    pub conflicts: Vec<Clash>,
    /// Set if a move was reverted.
    pub relinked: Option<Relinked>,
}

impl Workspace {
    pub fn read_revision(&self, filename: &str, revision: Revision) -> Result<CanvasSnapshot> {
        let file = self.open_file_with_history(filename)?;
        let content = file.read_revision(revision)?;
        let document = content.require_document(&format!("{} at revision {revision}", file.name()))?.clone();
        Ok(CanvasSnapshot { filename: file.name().clone(), revision, document })
    }

    /// What the path held at `revision`, even if that was no canvas.
    pub fn read_revision_content(&self, filename: &str, revision: Revision) -> Result<Content> {
        self.open_file_with_history(filename)?.read_revision(revision)
    }

    /// At most `limit` revisions after `since`.
    pub fn list_revisions(&self, filename: &str, since: Revision, limit: usize) -> Result<RevisionList> {
        let file = self.open_file_with_history(filename)?;
        let revisions = file.list_revisions(since, limit)?;
        let latest_revision = revisions.first().map_or_else(|| file.get_latest_revision(), |latest| latest.revision);
        Ok(RevisionList { filename: file.name().clone(), latest_revision, revisions })
    }

    /// The stale saves whose dropped changes are still missing from the canvas, oldest first.
    pub fn list_stale_writes(&self, filename: &str) -> Result<Vec<StaleWrite>> {
        self.open_file(filename)?.list_stale_writes()
    }

    /// The stale saves that `client` has not been notified of. `filename` is one that a read or a write returned.
    pub fn take_stale_write_notices(&self, filename: &CanvasName, client: &Client) -> Vec<StaleWrite> {
        let Some(root) = self.resolved_root.lock().clone() else { return Vec::new() };
        let entry = self.services.files.get_entry(crate::name::to_absolute_path(&root.path, filename));
        entry.take_stale_write_notices(self.services.history(), &root.path, client)
    }

    pub fn revert(&self, filename: &str, request: RevertRequest, context: &WriteContext) -> Result<Reverted> {
        let file = self.open_file_with_history(filename)?;
        let (mut conflicts, mut relinked) = (Vec::new(), None);
        let committed = if let Some(committed) = self.find_applied_revert(&file, context)? {
            committed
        } else if let Some((previous_name, action)) = file.find_move_to_revert(request, context.client)? {
            let moved = self.move_file(&file, &self.open_move_destination(&file, &previous_name)?, context, action)?;
            relinked = Some(moved.relinked);
            moved.committed
        } else {
            file.revert(request, context, &mut conflicts)?
        };
        let stack = self.get_file(file.root(), committed.filename.to_string()).get_undo_stack(context.client);
        let (can_undo, can_redo) = stack.map_or((false, false), |stack| (stack.can_undo(), stack.can_redo()));
        Ok(Reverted { committed, can_undo, can_redo, conflicts, relinked })
    }

    /// The result of a resent request that was already applied. If it reverted a move, its record has moved too.
    fn find_applied_revert(&self, file: &CanvasFile, context: &WriteContext) -> Result<Option<Committed>> {
        if context.resent_key().is_none() {
            return Ok(None);
        }
        let destination = file.find_move_destination().map(|name| self.get_file(file.root(), name.into()));
        let at_destination = destination.map(|file| file.find_applied_request(context)).transpose()?.flatten();
        at_destination.map_or_else(|| file.find_applied_request(context), |committed| Ok(Some(committed)))
    }

    /// A canvas that exists or has existed, with any external change recorded.
    fn open_file_with_history(&self, filename: &str) -> Result<CanvasFile> {
        let file = self.open_file(filename)?;
        let (revision, content) = file.load()?;
        if revision == 0 {
            self.require_file(&file, &content)?;
        }
        Ok(file)
    }
}
