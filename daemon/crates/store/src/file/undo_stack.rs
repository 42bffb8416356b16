//! Chooses the revision that an undo or redo without a revision applies to.
//!
//! No stack is stored. A revision is in effect unless a later one that is in effect reverts it:
//!
//! ```text
//! 1 edit    2 edit    3 undo of 2    4 undo of 1    5 redo of 4
//! in effect           in effect                     in effect      next undo: 1, next redo: 3
//! ```

use super::CanvasFile;
use crate::clients::Ownership;
use crate::history::RevisionLog;
use crate::{Action, Client, Result, Revision, StoreError};
use foldhash::HashSet;
use std::ops::ControlFlow;

/// An error lists at most this many revisions that may be the caller's.
const MAX_LISTED_CANDIDATES: usize = 10;

/// A revision in effect that is, or may be, the caller's.
#[derive(Clone)]
struct Candidate {
    revision: Revision,
    client: String,
    ownership: Ownership,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Undo,
    Redo,
}

#[derive(Default)]
pub(crate) struct UndoStack {
    next_undo: Option<Candidate>,
    next_redo: Option<Candidate>,
}

impl UndoStack {
    pub fn can_undo(&self) -> bool {
        self.next_undo.is_some()
    }

    pub fn can_redo(&self) -> bool {
        self.next_redo.is_some()
    }
}

impl Candidate {
    /// Whether the caller could as well be the client that made `other`, a different revision.
    fn is_confusable_with(&self, other: &Self) -> bool {
        match (self.ownership, other.ownership) {
            (Ownership::Unknown, Ownership::Unknown) => true,
            (Ownership::Inherited(first), Ownership::Inherited(second)) => {
                self.client != other.client && first.overlaps(&second)
            }
            _ => false,
        }
    }
}

impl CanvasFile {
    pub fn get_undo_stack(&self, client: &Client) -> Result<UndoStack> {
        self.read_undo_stack(&self.open_latest_log(), client)
    }

    fn read_undo_stack(&self, log: &RevisionLog, client: &Client) -> Result<UndoStack> {
        let mut stack = UndoStack::default();
        self.visit_candidates(log, client, |direction, candidate| {
            match direction {
                Direction::Redo => drop(stack.next_redo.get_or_insert(candidate)),
                Direction::Undo => stack.next_undo = Some(candidate),
            }
            stack.can_undo()
        })?;
        Ok(stack)
    }

    /// The revision to revert, or `None` if the caller has none. It fails if the revision may be another client's.
    pub(super) fn select_revision(
        &self,
        log: &RevisionLog,
        client: &Client,
        direction: Direction,
    ) -> Result<Option<Revision>> {
        let stack = self.read_undo_stack(log, client)?;
        let Some(selected) = (if direction == Direction::Undo { stack.next_undo } else { stack.next_redo }) else {
            return Ok(None);
        };
        let mut candidates = vec![selected.revision];
        if !matches!(selected.ownership, Ownership::Own) {
            self.visit_candidates(log, client, |other_direction, other| {
                // For a redo, an earlier agent's edits show as well as its undos that the caller may be that agent.
                let is_relevant = other_direction == direction || matches!(other.ownership, Ownership::Inherited(_));
                if is_relevant && other.revision != selected.revision && selected.is_confusable_with(&other) {
                    candidates.push(other.revision);
                }
                candidates.len() >= MAX_LISTED_CANDIDATES
            })?;
        }
        let may_be_running = matches!(selected.ownership, Ownership::Unknown) && client.id.is_some();
        if candidates.len() > 1 || may_be_running {
            Err(StoreError::AmbiguousUndo { candidates })
        } else {
            Ok(Some(selected.revision))
        }
    }

    /// Visits, newest first, what `client` could undo or redo, until `visit` returns true.
    fn visit_candidates(
        &self,
        log: &RevisionLog,
        client: &Client,
        mut visit: impl FnMut(Direction, Candidate) -> bool,
    ) -> Result<()> {
        let classify = self.services.clients.create_classifier(client, log.history);
        let (mut reverted, mut has_edited_since) = (HashSet::default(), false);
        let walk_result = log.walk(|revision, record| {
            let (is_in_effect, ownership) = (!reverted.contains(&revision), classify(&record));
            let is_own = !matches!(ownership, Ownership::Foreign);
            let direction = match record.action {
                Action::Undo { reverts } | Action::Redo { reverts } if is_in_effect => {
                    reverted.insert(reverts);
                    (matches!(record.action, Action::Undo { .. }) && !has_edited_since).then_some(Direction::Redo)
                }
                Action::Edit | Action::External { .. } if is_own => {
                    has_edited_since = true;
                    is_in_effect.then_some(Direction::Undo)
                }
                _ => None,
            };
            let candidate = Candidate { revision, client: record.client, ownership };
            let is_done = direction.filter(|_| is_own).is_some_and(|direction| visit(direction, candidate));
            if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        walk_result.map(drop)
    }
}

/// Whether a later undo or redo that is in effect has reverted `revision`.
pub(super) fn is_reverted(log: &RevisionLog, revision: Revision) -> Result<bool> {
    let mut reverted = HashSet::default();
    log.walk(|later_revision, record| {
        if let Action::Undo { reverts } | Action::Redo { reverts } = record.action
            && !reverted.contains(&later_revision)
        {
            reverted.insert(reverts);
        }
        if later_revision <= revision { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(reverted.contains(&revision))
}
