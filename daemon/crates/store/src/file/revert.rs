//! Reverts changes. An undo is a new revision, so it can be reverted in turn and nothing is erased.

use super::undo_stack::{Direction, is_reverted};
use super::{CanvasFile, Committed, PendingWrite};
use crate::fs::name;
use crate::history::RevisionLog;
use crate::{Action, Client, Content, Result, Revision, StoreError, WriteContext};
use canvas::{Canvas, Clash, Document, Rect};
use foldhash::HashMap;
use std::sync::Arc;

const MAX_CONFLICT_IDS: usize = 100;

#[derive(Debug, Clone, Copy)]
pub enum RevertRequest {
    /// Reverts one revision, or else the caller's latest change.
    Undo(Option<Revision>),
    /// Reverts an undo or restores what a stale save dropped, or else reverts the caller's latest undo.
    Redo(Option<Revision>),
    /// Restores the content of a revision, byte for byte.
    Restore(Revision),
}

impl CanvasFile {
    /// Sets `conflicts` to the elements of which both versions were kept.
    pub fn revert(
        &self,
        request: RevertRequest,
        context: &WriteContext,
        conflicts: &mut Vec<Clash>,
    ) -> Result<Committed> {
        let committed = self.commit(context, |head, current| {
            let log = self.open_log(*head);
            if let RevertRequest::Restore(revision) = request {
                let (content, headline) = (log.read_content(revision)?, Some(format!("Restored revision {revision}")));
                return Ok(PendingWrite { headline, is_destructive: true, ..PendingWrite::new(content) });
            }
            let Some((direction, revision)) = self.resolve_request(&log, request, context.client)? else {
                return Ok(PendingWrite::new(current.clone()));
            };
            self.propose_revert(&log, current, direction, revision, conflicts)
        })?;
        if let RevertRequest::Undo(Some(revision)) | RevertRequest::Redo(Some(revision)) = request {
            self.mark_stale_write_restored(revision);
        }
        Ok(committed)
    }

    /// If `request` reverts a move: the name to move back to, and the action to record.
    pub fn find_move_to_revert(&self, request: RevertRequest, client: &Client) -> Result<Option<(String, Action)>> {
        let log = self.open_latest_log();
        let Some((direction, revision)) = self.resolve_request(&log, request, client)? else { return Ok(None) };
        let previous_name =
            log.get_record(revision)?.moved_from.and_then(|path| name::from_absolute_path(log.root, &path));
        Ok(previous_name.map(|name| (name, to_action(direction, revision))))
    }

    fn resolve_request(
        &self,
        log: &RevisionLog,
        request: RevertRequest,
        client: &Client,
    ) -> Result<Option<(Direction, Revision)>> {
        let (direction, revision) = match request {
            RevertRequest::Undo(revision) => (Direction::Undo, revision),
            RevertRequest::Redo(revision) => (Direction::Redo, revision),
            RevertRequest::Restore(_) => return Ok(None),
        };
        let revision =
            revision.map_or_else(|| self.select_revision(log, client, direction), |revision| Ok(Some(revision)))?;
        Ok(revision.map(|revision| (direction, revision)))
    }

    fn propose_revert(
        &self,
        log: &RevisionLog,
        current: &Content,
        direction: Direction,
        revision: Revision,
        conflicts: &mut Vec<Clash>,
    ) -> Result<PendingWrite> {
        let record = log.get_record(revision)?;
        let (base_revision, headline, keeps_both) = match (direction, record.action) {
            (_, Action::Baseline) => return Err(StoreError::BaselineRevision { revision, summary: record.summary }),
            (Direction::Undo, _) => (revision, format!("Undid revision {revision}"), false),
            (Direction::Redo, Action::Undo { reverts }) => (revision, format!("Redid revision {reverts}"), false),
            // Restoring again would add a second copy of each conflicting element.
            (Direction::Redo, Action::External { based_on: Some(_) }) if is_reverted(log, revision)? => {
                return Ok(PendingWrite::new(current.clone()));
            }
            (Direction::Redo, Action::External { based_on: Some(based_on) }) => {
                (based_on, format!("Put back what revision {revision} dropped"), true)
            }
            (Direction::Redo, _) => return Err(StoreError::NothingToRedo { revision }),
        };
        let base = self.read_revision(base_revision)?;
        let target = log
            .find_previous_revision(revision)?
            .map_or(Ok(Content::Absent), |previous| self.read_revision(previous))?;
        let content;
        (content, *conflicts) =
            rebase_content(&base, current, target).ok_or(StoreError::UndoBaseChanged { revision })?;
        if !keeps_both {
            let mut ids: Vec<_> = conflicts.iter().flat_map(list_conflict_ids).cloned().collect();
            if ids.is_empty() && base.bytes() != current.bytes() {
                ids = find_regrouped_nodes([&base, current, &content]).unwrap_or_default();
            }
            if !ids.is_empty() {
                ids.truncate(MAX_CONFLICT_IDS);
                return Err(StoreError::UndoConflict { revision, ids });
            }
        }
        Ok(PendingWrite {
            is_destructive: !content.exists(),
            content,
            action: to_action(direction, revision),
            headline: Some(headline),
        })
    }
}

fn to_action(direction: Direction, reverts: Revision) -> Action {
    if direction == Direction::Undo { Action::Undo { reverts } } else { Action::Redo { reverts } }
}

/// Applies to `current` the change that leads from `base` to `target`. `None` if one of them is not a readable canvas.
fn rebase_content(base: &Content, current: &Content, target: Content) -> Option<(Content, Vec<Clash>)> {
    if [base, &target].iter().any(|side| side.bytes() == current.bytes()) {
        return Some((target, Vec::new()));
    }
    let (base, current) = (base.document()?, current.document()?);
    if !target.exists() && canvas::diff(base, current).is_empty() {
        return Some((target, Vec::new()));
    }
    let target = if target.exists() { target.document()?.clone() } else { Arc::new(Document::empty()) };
    let merged = canvas::merge(base, current, &target);
    Some((merged.document.into(), merged.clashes))
}

fn list_conflict_ids(conflict: &Clash) -> impl Iterator<Item = &String> {
    let edge_id = if let canvas::Reason::RemovedUnderEdge(edge_id) = &conflict.reason { Some(edge_id) } else { None };
    [&conflict.id].into_iter().chain(edge_id)
}

/// The nodes that were added or moved after `base` and whose group the undo from `current` to `result` would change.
/// Membership is geometry, so a merge by field cannot see that.
fn find_regrouped_nodes(contents: [&Content; 3]) -> Option<Vec<String>> {
    let [base, current, result] = contents.map(Content::document);
    let (current, result) = (current?.canvas(), result?.canvas());
    if list_groups(&current).eq(list_groups(&result)) {
        return None;
    }
    let base = base?.canvas();
    let base_rects: HashMap<_, _> = base.nodes.iter().map(|node| (node.id.as_str(), node.rect)).collect();
    let [current_parents, result_parents] = [&current, &result].map(|canvas| map_parent_ids(canvas));
    let regrouped = current.nodes.iter().filter(|node| {
        let id = node.id.as_str();
        let is_later_work = base_rects.get(id).is_none_or(|rect| (rect.x, rect.y) != (node.rect.x, node.rect.y));
        is_later_work && result_parents.get(id).is_some_and(|parent| *parent != current_parents[id])
    });
    Some(regrouped.map(|node| node.id.clone()).collect())
}

fn list_groups(canvas: &Canvas) -> impl Iterator<Item = (&str, Rect)> {
    canvas.nodes.iter().filter(|node| node.is_group()).map(|node| (node.id.as_str(), node.rect))
}

fn map_parent_ids(canvas: &Canvas) -> HashMap<&str, Option<&str>> {
    let get_id = |index: usize| canvas.nodes[index].id.as_str();
    canvas.parents().into_iter().enumerate().map(|(index, parent)| (get_id(index), parent.map(get_id))).collect()
}
