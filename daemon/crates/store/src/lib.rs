//! Canvases on disk: atomic commits, history, undo, file watching and search. Every call blocks.
//!
//! The file is the source of truth, and cached state is validated against it before use. This crate knows no protocol:
//! its errors and warnings state facts, and each interface adds its own advice.
//!
//! # Object model
//!
//! - A [`Store`] owns the services that all directories share: history, the file table, the cache and the event bus.
//! - A [`Workspace`] is one served directory, with its catalog and watcher thread.
//! - A `FileEntry` is the state of one absolute path. Nested workspaces share it.
//! - A `CanvasFile` is a short-lived handle on a `FileEntry` as seen from one workspace. All commits go through it.
//!
//! References point down this list only, so dropping the store and its workspaces frees everything.
//!
//! # Lock order
//!
//! 1. `Workspace::recovered_root`
//! 2. `FileEntry::writer`
//! 3. `Workspace::catalog`
//! 4. `FileEntry::state`
//! 5. `FileEntry::process_lock`
//! 6. `ClientRegistry::sessions`
//! 7. `History::database`
//!
//! The same lock of two entries is taken in path order. The cache holds its lock while it evicts, and only calls
//! `try_lock` on a state. Every other mutex is a leaf.

mod author;
mod clients;
mod clock;
mod content;
mod error;
mod event;
mod file;
mod fs;
mod history;
mod maintenance;
mod search;
mod services;
mod store;
pub mod summary;
mod workspace;

pub use author::{Author, Client, ClientId, IdempotencyKey, WriteContext};
pub use clients::{ClientProcess, ClientRegistration};
pub use clock::{Clock, SystemClock};
pub use content::Content;
pub use error::{ErrorKind, FileOperation, MissingCanvas, Result, StoreError};
pub use event::Event;
pub use file::{CommitWarning, Committed, RevertRequest, StaleWrite};
pub use fs::failpoints;
pub use fs::name::{self, CanvasName, NameError};
pub use fs::replace_file;
pub use history::{Action, Retention, Revision, RevisionInfo};
pub use search::{NoteFilter, NoteSearchResults, SearchMatch, SearchResults};
pub use store::{Store, StoreOptions, StoreStatus};
pub use workspace::{
    CanvasListing, CanvasSnapshot, DeletedCanvas, ListedCanvas, Moved, Relinked, Reverted, RevisionList, SavedExport,
    SkippedFile, Workspace, WorkspaceStatus, WorkspaceVault, find_vault_root, resolve_real_path,
};
