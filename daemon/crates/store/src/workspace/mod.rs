//! One served directory: its canvases by name, and the operations on them.

mod attachments;
mod catalog;
mod exports;
mod links;
mod listing;
mod renames;
mod revisions;
mod root;
mod search;
mod table;
mod vault;
mod watcher;
mod writes;

pub use attachments::{find_vault_root, resolve_real_path};
pub use exports::SavedExport;
pub use links::Relinked;
pub use listing::{CanvasListing, DeletedCanvas, ListedCanvas, SkippedFile, WorkspaceStatus};
pub use revisions::{Reverted, RevisionList};
pub(crate) use table::WorkspaceTable;
pub use vault::WorkspaceVault;
pub use writes::Moved;

use crate::file::CanvasFile;
use crate::fs::{ResolvedRoot, Root, WatchEventQueue, name};
use crate::services::Services;
use crate::{CanvasName, Content, MissingCanvas, Result, Revision, StoreError};
use canvas::Document;
use catalog::Catalog;
use parking_lot::{Mutex, ReentrantMutex};
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Workspace {
    services: Arc<Services>,
    path: PathBuf,
    /// Where `path` led when it was last opened.
    resolved_root: Mutex<Option<ResolvedRoot>>,
    /// The directory for which recovery has started. Recovery holds this lock, and reopens the root while it does.
    recovered_root: ReentrantMutex<RefCell<Option<ResolvedRoot>>>,
    catalog: Mutex<Catalog>,
    vault_index: Mutex<vault::VaultIndex>,
    watch_events: Arc<WatchEventQueue>,
}

/// A canvas at one revision.
#[derive(Debug, Clone)]
pub struct CanvasSnapshot {
    /// As the file system spells it.
    pub filename: CanvasName,
    pub revision: Revision,
    pub document: Arc<Document>,
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.watch_events.wake();
    }
}

impl Workspace {
    fn new(services: Arc<Services>, path: PathBuf) -> Self {
        let (resolved_root, recovered_root, catalog, vault_index, watch_events) = Default::default();
        Self { services, path, resolved_root, recovered_root, catalog, vault_index, watch_events }
    }

    pub fn root(&self) -> &Path {
        &self.path
    }

    /// The name of the file at the absolute `path`, if it is in this workspace.
    pub fn to_relative_name(&self, path: &Path) -> Option<String> {
        let resolved_path = self.resolved_root.lock().as_ref().map(|resolved| resolved.path.clone());
        let name = resolved_path.and_then(|root| name::from_absolute_path(&root, path));
        name.or_else(|| name::from_absolute_path(&self.path, path)).filter(|name| !name.is_empty())
    }

    pub fn to_absolute_path(&self, name: &str) -> PathBuf {
        name::to_absolute_path(&self.path, name)
    }

    /// Validates a `filename`, which may also be an absolute path inside the workspace. This performs no I/O.
    pub fn parse_name(&self, filename: &str) -> Result<CanvasName> {
        let absolute_path = Some(Path::new(filename)).filter(|path| path.is_absolute());
        CanvasName::parse(absolute_path.and_then(|path| self.to_relative_name(path)).as_deref().unwrap_or(filename))
    }

    /// The name under which events will report the canvas. Any later change to it is published, even if it is new.
    pub fn canonicalize_name(&self, filename: &str) -> Result<CanvasName> {
        match self.open_file(filename) {
            Ok(file) => file.load().map(|_| file.name().clone()),
            Err(_) => self.parse_name(filename),
        }
    }

    pub fn read(&self, filename: &str) -> Result<CanvasSnapshot> {
        let file = self.open_file(filename)?;
        let (revision, content) = file.load()?;
        let document = self.require_document(&file, &content)?.clone();
        Ok(CanvasSnapshot { filename: file.name().clone(), revision, document })
    }

    fn open_file(&self, filename: &str) -> Result<CanvasFile> {
        let name = self.parse_name(filename)?;
        let Some(root) = self.open_root()? else {
            return Err(StoreError::RootNotFound { filename: name.into(), root: self.path.clone() });
        };
        let file = self.get_file(&root, root.canonicalize_name(&name)?);
        // A file that appeared or disappeared may be one end of a rename, which only the catalog can detect.
        if file.has_appeared_or_disappeared() && self.services.history().has_paths_under(root.path()) {
            drop(self.update_catalog(catalog::Consistency::Exact)?);
        }
        Ok(file)
    }

    /// `name` must be spelled as the file system spells it.
    fn get_file(&self, root: &Arc<Root>, name: String) -> CanvasFile {
        CanvasFile::new(&self.services, root, &self.watch_events, CanvasName::from_disk(name))
    }

    /// The document, or an error with everything that helps to recover it.
    fn require_document<'a>(&self, file: &CanvasFile, content: &'a Content) -> Result<&'a Arc<Document>> {
        content.require_document(file.name()).map_err(|error| match error {
            StoreError::CanvasNotFound { .. } => self.describe_missing_canvas(file),
            error => file.add_last_good_revision(error),
        })
    }

    /// Fails only if there is no file; an unreadable one can still be moved or deleted.
    fn require_file(&self, file: &CanvasFile, content: &Content) -> Result<()> {
        if content.exists() { Ok(()) } else { Err(self.describe_missing_canvas(file)) }
    }

    fn describe_missing_canvas(&self, file: &CanvasFile) -> StoreError {
        let existing_names = self.list_names().unwrap_or_default();
        let details = MissingCanvas {
            suggestions: name::suggest_similar(file.name(), existing_names.iter().map(|name| name.as_str())),
            moved_to: file.find_move_destination(),
            last_revision: file.list_revisions(0, 1).ok().and_then(|mut revisions| revisions.pop()),
            last_good_revision: file.find_last_good_revision(),
        };
        StoreError::CanvasNotFound { filename: file.name().to_string(), details: Box::new(details) }
    }
}
