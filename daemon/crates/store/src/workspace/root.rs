//! Opens a workspace's root directory, and runs recovery the first time that each directory is seen there.

use super::Workspace;
use crate::fs::Root;
use crate::{FileOperation, Result};
use std::sync::Arc;

impl Workspace {
    /// `None` if the directory does not exist. It is opened for each call, because it may have been replaced.
    pub(super) fn open_root(&self) -> Result<Option<Arc<Root>>> {
        let previous = self.resolved_root.lock().clone();
        let root =
            Root::open(&self.path, previous).map_err(|error| self.wrap_root_error(FileOperation::Open, error))?;
        let Some(root) = root.map(Arc::new) else { return Ok(None) };
        *self.resolved_root.lock() = Some(root.resolved.clone());

        let recovered_root = self.recovered_root.lock();
        if recovered_root.replace(Some(root.resolved.clone())).as_ref() != Some(&root.resolved) {
            self.services.history().register_root(&root.resolved);
            self.resume_relinking(&root);
        }
        Ok(Some(root))
    }

    /// Opens the root, creating it if necessary.
    pub(super) fn ensure_root_exists(&self) -> Result<Arc<Root>> {
        if let Some(root) = self.open_root()? {
            return Ok(root);
        }
        Root::create(&self.path).map_err(|error| self.wrap_root_error(FileOperation::Create, error))?;
        self.watch_events.wake();
        self.open_root()?.ok_or_else(|| self.wrap_root_error(FileOperation::Open, std::io::ErrorKind::NotFound.into()))
    }

    fn wrap_root_error(&self, operation: FileOperation, error: std::io::Error) -> crate::StoreError {
        operation.wrap_error(&self.path.to_string_lossy())(error)
    }
}
