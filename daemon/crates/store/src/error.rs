//! The store's errors. A message states what failed and why; advice is left to each interface.

use crate::fs::name::{NameError, truncate_for_message};
use crate::{CanvasName, Revision, RevisionInfo};
use canvas::{Cause, ParseError, Problem};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// After any error whose kind is not [`ErrorKind::OutcomeUnknown`], no file was modified.
#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    #[error("The filename {:?} {reason}.", truncate_for_message(filename))]
    InvalidName { filename: String, reason: NameError },
    #[error("{filename} already has that name.")]
    SameName { filename: String },
    #[error("{filename:?} is a symlink whose target is hidden, of another type or outside the root directory.")]
    SymlinkNotServed { filename: String },
    #[error("There is no canvas {filename:?}: the directory {} does not exist.", root.display())]
    RootNotFound { filename: String, root: PathBuf },
    #[error("There is no canvas {filename:?}.")]
    CanvasNotFound { filename: String, details: Box<MissingCanvas> },
    #[error("{filename} cannot be read: {error}. The file was not modified.")]
    Unreadable { filename: String, error: Box<ParseError>, last_good_revision: Option<Revision> },
    #[error("{filename} is stored in the cloud and has not been downloaded.")]
    NotDownloaded { filename: String },
    #[error("{filename} already exists.")]
    AlreadyExists { filename: String },
    #[error("{filename} would be too large: {}. The file was not modified.", Cause::TooLarge)]
    CanvasTooLarge { filename: String },
    #[error("{filename} cannot be changed: {}", problems.first().map(Problem::to_string).unwrap_or_default())]
    InvalidEdit { filename: String, problems: Vec<Problem> },

    #[error("{} is not served: only attachments inside the root directory are.", truncate_for_message(path))]
    AttachmentNotServed { path: String },
    #[error("{} does not exist.", truncate_for_message(path))]
    AttachmentNotFound { path: String },

    #[error("Cannot {operation} {filename}: {source}.")]
    Io { operation: FileOperation, filename: String, source: Arc<io::Error> },
    #[error("{filename} is in use by another program. The file was not modified.")]
    InUse { filename: String },
    #[error("Another program keeps writing {filename}. The file was not modified.")]
    ConcurrentWrites { filename: String },
    #[error("{filename} is at revision {revision}, not {expected_revision}. The file was not modified.")]
    RevisionConflict { filename: String, revision: Revision, expected_revision: Revision },
    #[error("{filename} was changed, but the disk did not confirm the write: {source}.")]
    SyncFailed { filename: String, source: Arc<io::Error> },
    #[error("The connection broke during a write to {filename}, and history cannot tell whether it was applied.")]
    ResendUnverifiable { filename: String },

    #[error("History is unavailable ({cause}), so changes cannot be undone.")]
    HistoryUnavailable { cause: String },
    #[error("Cannot write a snapshot of {filename} to history: {source}. The file was not modified.")]
    SnapshotFailed { filename: String, source: Arc<io::Error> },
    #[error("There is no revision {revision}; the latest is {latest_revision}.")]
    RevisionNotFound { revision: Revision, latest_revision: Revision },
    #[error("Revision {revision} is older than the history that is kept for this directory.")]
    RevisionExpired { revision: Revision },
    #[error("The content of revision {revision} is missing from history.")]
    RevisionContentLost { revision: Revision },

    #[error("Revision {revision} is a baseline snapshot ({summary}) and cannot be undone.")]
    BaselineRevision { revision: Revision, summary: String },
    #[error("Revision {revision} is neither an undo nor a stale save, so it has nothing to redo.")]
    NothingToRedo { revision: Revision },
    /// `candidates` are the revisions that may be the caller's, newest first.
    #[error("Cannot tell which of the revisions {candidates:?} is the caller's, because clients share its name.")]
    AmbiguousUndo { candidates: Vec<Revision> },
    #[error(
        "Revision {revision} cannot be undone, because later work depends on it: {}. The file was not modified.",
        format_ids(ids)
    )]
    UndoConflict { revision: Revision, ids: Vec<String> },
    #[error("Revision {revision} cannot be undone: the file has since been deleted, replaced or damaged.")]
    UndoBaseChanged { revision: Revision },
}

/// What is known about a canvas that does not exist.
#[derive(Debug, Clone, Default)]
pub struct MissingCanvas {
    /// Existing canvases with similar names, best first.
    pub suggestions: Vec<String>,
    /// The canvas's present name, if it was renamed within this workspace.
    pub moved_to: Option<CanvasName>,
    /// The revision that deleted or moved it.
    pub last_revision: Option<RevisionInfo>,
    pub last_good_revision: Option<Revision>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileOperation {
    Open,
    Read,
    List,
    Create,
    Write,
    Delete,
    Move,
}

/// The categories by which callers branch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    InvalidInput,
    NotFound,
    AlreadyExists,
    Unreadable,
    TooLarge,
    ReadOnly,
    NotServed,
    RevisionConflict,
    UndoConflict,
    HistoryUnavailable,
    OutcomeUnknown,
    Io,
}

impl StoreError {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::InvalidName { .. }
            | Self::SameName { .. }
            | Self::SymlinkNotServed { .. }
            | Self::InvalidEdit { .. }
            | Self::BaselineRevision { .. }
            | Self::NothingToRedo { .. }
            | Self::AmbiguousUndo { .. } => ErrorKind::InvalidInput,
            Self::RootNotFound { .. }
            | Self::CanvasNotFound { .. }
            | Self::AttachmentNotFound { .. }
            | Self::RevisionNotFound { .. }
            | Self::RevisionExpired { .. } => ErrorKind::NotFound,
            Self::AlreadyExists { .. } => ErrorKind::AlreadyExists,
            Self::Unreadable { error, .. } if error.cause == Cause::TooLarge => ErrorKind::TooLarge,
            Self::Unreadable { .. } => ErrorKind::Unreadable,
            Self::CanvasTooLarge { .. } => ErrorKind::TooLarge,
            Self::AttachmentNotServed { .. } => ErrorKind::NotServed,
            Self::ConcurrentWrites { .. } | Self::RevisionConflict { .. } => ErrorKind::RevisionConflict,
            Self::UndoConflict { .. } | Self::UndoBaseChanged { .. } => ErrorKind::UndoConflict,
            Self::HistoryUnavailable { .. } | Self::SnapshotFailed { .. } | Self::RevisionContentLost { .. } => {
                ErrorKind::HistoryUnavailable
            }
            Self::SyncFailed { .. } | Self::ResendUnverifiable { .. } => ErrorKind::OutcomeUnknown,
            Self::InUse { .. } | Self::NotDownloaded { .. } => ErrorKind::Io,
            Self::Io { operation, source, .. } => match (source.kind(), operation.is_write()) {
                (io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem, true) => ErrorKind::ReadOnly,
                (io::ErrorKind::FileTooLarge, false) => ErrorKind::TooLarge,
                (io::ErrorKind::NotFound, _) => ErrorKind::NotFound,
                _ => ErrorKind::Io,
            },
        }
    }

    /// The file that the error is about, if it is about one.
    pub fn filename(&self) -> Option<&str> {
        match self {
            Self::SameName { filename }
            | Self::SymlinkNotServed { filename }
            | Self::RootNotFound { filename, .. }
            | Self::CanvasNotFound { filename, .. }
            | Self::Unreadable { filename, .. }
            | Self::NotDownloaded { filename }
            | Self::AlreadyExists { filename }
            | Self::CanvasTooLarge { filename }
            | Self::InvalidEdit { filename, .. }
            | Self::Io { filename, .. }
            | Self::InUse { filename }
            | Self::ConcurrentWrites { filename }
            | Self::RevisionConflict { filename, .. }
            | Self::SyncFailed { filename, .. }
            | Self::ResendUnverifiable { filename }
            | Self::SnapshotFailed { filename, .. } => Some(filename),
            _ => None,
        }
    }

    pub fn from_parse_error(filename: &str, error: ParseError) -> Self {
        Self::Unreadable { filename: filename.to_owned(), error: Box::new(error), last_good_revision: None }
    }
}

impl FileOperation {
    pub fn is_write(self) -> bool {
        !matches!(self, Self::Open | Self::Read | Self::List)
    }

    /// For `map_err`: the error of this operation on `filename`.
    pub(crate) fn wrap_error(self, filename: &str) -> impl Fn(io::Error) -> StoreError {
        move |source| {
            let filename = filename.to_owned();
            match source.kind() {
                io::ErrorKind::AlreadyExists => StoreError::AlreadyExists { filename },
                _ if self.is_write() && crate::fs::platform::is_sharing_violation(&source) => {
                    StoreError::InUse { filename }
                }
                _ => StoreError::Io { operation: self, filename, source: Arc::new(source) },
            }
        }
    }
}

impl std::fmt::Display for FileOperation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

fn format_ids(ids: &[String]) -> String {
    ids.iter().take(10).map(|id| format!("{:?}", truncate_for_message(id))).collect::<Vec<_>>().join(", ")
}
