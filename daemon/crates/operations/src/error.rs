//! The error of every operation, and its mapping to the public `{code, message, details}`.

use crate::Budget;
use crate::additions::MAX_PROBLEM_COUNT;
use canvas::{Problem, ProblemCode};
use draw::convert::ImportError;
use draw::layout::LayoutError;
use draw::render::RenderError;
use notes::Unavailable;
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use store::name::truncate_for_message;
use store::{ErrorKind, StoreError};

pub type Result<T> = std::result::Result<T, OperationError>;

const MAX_PROBLEMS_IN_MESSAGE: usize = 5;
const MAX_PROBLEMS_IN_DETAILS: usize = 50;
const MAX_DETAILS_BYTES: usize = 24_000;

/// A message states what failed and why. What to do about it depends on the interface, which adds its own hint.
#[derive(Debug, thiserror::Error)]
pub enum OperationError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error(transparent)]
    Render(#[from] RenderError),
    #[error(transparent)]
    Import(#[from] ImportError),
    /// `field` is a path such as `add_nodes[2].x`, and `id` is that of the element that contains it.
    #[error("{message}")]
    InvalidArgument { field: Option<String>, id: Option<String>, message: String },
    #[error("{} Nothing was changed.", format_problems(.0))]
    InvalidElements(Vec<Problem>),
    #[error("There is no {kind} {id:?}.")]
    ElementNotFound { kind: &'static str, id: String },
    #[error("{} already exists.", path.display())]
    ExportExists { filename: String, path: PathBuf },
    #[error("{} is not served: {reason}.", truncate_for_message(path))]
    NotServed { path: String, reason: &'static str },
    #[error("{}: {reason}.", truncate_for_message(path))]
    FileUnavailable { path: String, reason: Unavailable },
    #[error("{0}")]
    TooLarge(String),
    #[error("This connection was started with --read-only, so it cannot write.")]
    ReadOnlyAccess,
    #[error("This daemon serves no directory over HTTP.")]
    NoWorkspace,
    #[error("The call was cancelled. Nothing was changed.")]
    Cancelled,
    #[error("There is no operation {:?}.", truncate_for_message(.0))]
    UnknownOperation(String),
    #[error("{operation} failed because of a bug in canvasd.")]
    Panicked { operation: &'static str },
}

/// The public error codes of operations.
pub mod code {
    pub const ALREADY_EXISTS: &str = "ALREADY_EXISTS";
    pub const CANCELLED: &str = "CANCELLED";
    pub const HISTORY_UNAVAILABLE: &str = "HISTORY_UNAVAILABLE";
    pub const INTERNAL: &str = "INTERNAL";
    pub const INVALID_PARAMS: &str = "INVALID_PARAMS";
    pub const IO_ERROR: &str = "IO_ERROR";
    pub const NOT_FOUND: &str = "NOT_FOUND";
    pub const NOT_SERVED: &str = "NOT_SERVED";
    pub const NO_FOLDER: &str = "NO_FOLDER";
    pub const OUTCOME_UNKNOWN: &str = "OUTCOME_UNKNOWN";
    pub const READ_ONLY: &str = "READ_ONLY";
    pub const REVISION_CONFLICT: &str = "REVISION_CONFLICT";
    pub const TOO_LARGE: &str = "TOO_LARGE";
    pub const UNDO_CONFLICT: &str = "UNDO_CONFLICT";
    pub const UNREADABLE: &str = "UNREADABLE";
}

impl OperationError {
    pub fn invalid_argument(field: &str, message: impl Into<String>) -> Self {
        Self::InvalidArgument { field: Some(field.to_owned()), id: None, message: message.into() }
    }

    /// For a request in which no single argument is at fault.
    pub fn invalid_request(message: impl Into<String>) -> Self {
        Self::InvalidArgument { field: None, id: None, message: message.into() }
    }

    pub fn element_not_found(kind: &'static str, id: &str) -> Self {
        Self::ElementNotFound { kind, id: truncate_for_message(id).into() }
    }

    /// One of [`code`].
    pub fn code(&self) -> &'static str {
        match self {
            Self::Store(error) => get_store_code(error.kind()),
            Self::InvalidElements(problems)
                if problems.iter().all(|problem| problem.code == ProblemCode::UnknownId) =>
            {
                code::NOT_FOUND
            }
            Self::Layout(LayoutError::UnknownNode(_))
            | Self::Render(RenderError::UnknownId(_))
            | Self::ElementNotFound { .. }
            | Self::UnknownOperation(_) => code::NOT_FOUND,
            Self::Layout(LayoutError::TooLarge(_))
            | Self::Render(RenderError::TooLarge(_))
            | Self::Import(ImportError { too_large: true, .. })
            | Self::TooLarge(_) => code::TOO_LARGE,
            Self::Layout(LayoutError::Cancelled) | Self::Render(RenderError::Cancelled) | Self::Cancelled => {
                code::CANCELLED
            }
            Self::Render(RenderError::Pdf(_)) => code::INTERNAL,
            Self::Layout(LayoutError::Invalid(_))
            | Self::Render(RenderError::NoGroups)
            | Self::Import(_)
            | Self::InvalidArgument { .. }
            | Self::InvalidElements(_) => code::INVALID_PARAMS,
            Self::ExportExists { .. } => code::ALREADY_EXISTS,
            Self::NotServed { .. } => code::NOT_SERVED,
            Self::FileUnavailable { reason, .. } => match reason {
                Unavailable::OutsideWorkspace | Unavailable::NotShared => code::NOT_SERVED,
                Unavailable::TooLarge => code::TOO_LARGE,
                Unavailable::Unreadable => code::UNREADABLE,
                _ => code::NOT_FOUND,
            },
            Self::ReadOnlyAccess => code::READ_ONLY,
            Self::NoWorkspace => code::NO_FOLDER,
            Self::Panicked { .. } => code::INTERNAL,
        }
    }

    /// The facts that a program can act on. A fact that is unknown has no key.
    pub fn details(&self) -> Map<String, Value> {
        let details = match self {
            Self::Store(error) => get_store_details(error),
            Self::Import(ImportError { position: Some((line, column)), .. }) => json!({"line": line, "column": column}),
            Self::InvalidArgument { field, id, .. } => json!({"id": id, "field": field}),
            Self::InvalidElements(problems) => {
                let problems = problems.iter().take(MAX_PROBLEMS_IN_DETAILS);
                json!({"problems": Budget::new(MAX_DETAILS_BYTES, str::len).take_items(problems)})
            }
            Self::ElementNotFound { id, .. } => json!({"id": id}),
            Self::ExportExists { filename, path } => json!({"filename": filename, "path": path.to_string_lossy()}),
            _ => Value::Null,
        };
        let Value::Object(mut details) = details else { return Map::new() };
        details.retain(|_, value| !value.is_null());
        details
    }
}

impl From<Vec<Problem>> for OperationError {
    fn from(problems: Vec<Problem>) -> Self {
        Self::InvalidElements(problems)
    }
}

fn get_store_code(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::InvalidInput => code::INVALID_PARAMS,
        ErrorKind::NotFound => code::NOT_FOUND,
        ErrorKind::AlreadyExists => code::ALREADY_EXISTS,
        ErrorKind::Unreadable => code::UNREADABLE,
        ErrorKind::TooLarge => code::TOO_LARGE,
        ErrorKind::ReadOnly => code::READ_ONLY,
        ErrorKind::NotServed => code::NOT_SERVED,
        ErrorKind::RevisionConflict => code::REVISION_CONFLICT,
        ErrorKind::UndoConflict => code::UNDO_CONFLICT,
        ErrorKind::HistoryUnavailable => code::HISTORY_UNAVAILABLE,
        ErrorKind::OutcomeUnknown => code::OUTCOME_UNKNOWN,
        ErrorKind::Io => code::IO_ERROR,
    }
}

fn get_store_details(error: &StoreError) -> Value {
    let mut details = match error {
        StoreError::InvalidName { .. } | StoreError::SymlinkNotServed { .. } => json!({"field": "filename"}),
        StoreError::SameName { .. } => json!({"field": "to"}),
        StoreError::CanvasNotFound { details, .. } => json!({
            "suggestions": details.suggestions,
            "moved_to": details.moved_to,
            "last_good_revision": details.last_good_revision,
        }),
        StoreError::RootNotFound { .. } => json!({"suggestions": []}),
        StoreError::Unreadable { error, last_good_revision, .. } => {
            json!({"line": error.line, "column": error.column, "last_good_revision": last_good_revision})
        }
        StoreError::RevisionConflict { revision, expected_revision, .. } => {
            json!({"revision": revision, "expected_revision": expected_revision})
        }
        StoreError::RevisionNotFound { revision, .. } | StoreError::RevisionExpired { revision } => {
            json!({"revision": revision})
        }
        StoreError::AmbiguousUndo { candidates } => json!({"field": "revision", "candidates": candidates}),
        StoreError::UndoConflict { revision, ids } => json!({"ids": ids, "revision": revision}),
        StoreError::UndoBaseChanged { revision } => json!({"ids": [], "revision": revision}),
        _ if error.kind() == ErrorKind::OutcomeUnknown => json!({"outcome": "unknown"}),
        _ => json!({}),
    };
    details["filename"] = error.filename().into();
    details
}

fn format_problems(problems: &[Problem]) -> String {
    let listed: Vec<_> = problems.iter().take(MAX_PROBLEMS_IN_MESSAGE).map(Problem::to_string).collect();
    match problems.len() {
        ..=MAX_PROBLEMS_IN_MESSAGE => listed.join(" "),
        MAX_PROBLEM_COUNT.. => format!("{} There are at least {MAX_PROBLEM_COUNT} problems.", listed.join(" ")),
        count => format!("{} There are {count} problems in all.", listed.join(" ")),
    }
}
