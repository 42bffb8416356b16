//! What a model should do about an error, in terms of the tools and their arguments.

use crate::error::Error;
use operations::move_canvas::MoveCanvasRequest;
use operations::{Operation, OperationError};
use store::{ErrorKind, FileOperation, MissingCanvas, NameError, StoreError};

/// The public form of `error`, which the tool `tool_name` returned, with a hint appended to its message.
pub fn add_hint(error: OperationError, tool_name: &str) -> Error {
    let hint = match &error {
        OperationError::Store(error) => get_store_hint(error, tool_name),
        OperationError::ElementNotFound { .. } => Some("read_canvas with view \"outline\" lists the ids.".into()),
        // A Markdown file may be the user's note, so replacing it is never suggested.
        OperationError::ExportExists { path, .. }
            if path.extension().is_some_and(|name| name.eq_ignore_ascii_case("md")) =>
        {
            Some("Choose another name with `save_as`.".into())
        }
        OperationError::ExportExists { .. } => Some("Choose another name with `save_as`, or set `overwrite`.".into()),
        OperationError::NoWorkspace => {
            Some("Start it with `canvasd serve --root DIR`, or set `root` in config.toml and restart it.".into())
        }
        OperationError::Panicked { .. } => Some("Read the canvas again before you retry.".into()),
        _ => None,
    };
    Error::from(error).with_hint(hint)
}

fn get_store_hint(error: &StoreError, tool_name: &str) -> Option<String> {
    let hint = match error {
        StoreError::CanvasNotFound { details, .. } => return Some(describe_missing_canvas(details)),
        StoreError::Unreadable { last_good_revision, .. } => return last_good_revision.map(describe_restoring),
        StoreError::RevisionConflict { expected_revision: since, .. } => {
            return Some(format!("See what changed with canvas_history and since {since}, then try again."));
        }
        StoreError::InvalidName { reason: NameError::NotPortable { .. }, .. } => return None,
        StoreError::InvalidName { .. } => "Give a path inside the root directory, such as \"plans/q1\".",
        StoreError::AlreadyExists { .. } if tool_name == MoveCanvasRequest::NAME => {
            "A move never replaces a file, so choose another name."
        }
        StoreError::AlreadyExists { .. } => "Change it with edit_canvas, choose another name, or set `overwrite`.",
        StoreError::InUse { .. } | StoreError::ConcurrentWrites { .. } => "Try again when it has finished.",
        StoreError::RevisionNotFound { .. } | StoreError::RevisionExpired { .. } => {
            "canvas_history lists the revisions."
        }
        StoreError::BaselineRevision { .. } | StoreError::UndoBaseChanged { .. } => {
            "Pass `to_revision` to restore an earlier state."
        }
        StoreError::AmbiguousUndo { .. } => "Pass the `revision` that your write returned.",
        StoreError::UndoConflict { .. } => {
            "Undo the later revisions first, or pass `to_revision` to restore an earlier state."
        }
        StoreError::Io { operation: FileOperation::Create, .. } if error.kind() == ErrorKind::ReadOnly => {
            "Ask the user to start canvasd with a writable directory as `--root`."
        }
        _ if error.kind() == ErrorKind::ReadOnly => "Ask the user to make the file and its directory writable.",
        StoreError::Io { source, .. } if source.kind() == std::io::ErrorKind::StorageFull => {
            "Ask the user to free disk space."
        }
        _ if error.kind() == ErrorKind::OutcomeUnknown => "Read the canvas before you retry.",
        _ => return None,
    };
    Some(hint.to_owned())
}

fn describe_missing_canvas(details: &MissingCanvas) -> String {
    if let Some(moved_to) = &details.moved_to {
        return format!("It was moved to {:?}.", moved_to.as_str());
    }
    let suggestion = details.suggestions.first().map(|name| format!("Did you mean {name:?}?"));
    let mut sentences = vec![suggestion.unwrap_or_else(|| "list_canvases returns the names.".into())];
    sentences.extend(
        details.last_revision.iter().map(|last| format!("Its last revision, by {}: {}.", last.author, last.summary)),
    );
    sentences.extend(details.last_good_revision.map(describe_restoring));
    sentences.join(" ")
}

fn describe_restoring(revision: u64) -> String {
    format!("undo with to_revision {revision} restores its last readable state.")
}
