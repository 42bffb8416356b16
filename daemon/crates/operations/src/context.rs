//! Who makes a request, and what they may do.

use crate::{OperationError, ResponseLimits, Result};
use canvasd_config::ToolSets;
use draw::layout::Control;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use store::{CanvasSnapshot, Client, IdempotencyKey, Store, Workspace, WriteContext};
use tokio_util::sync::CancellationToken;

/// What one connection may read and write.
#[derive(Debug, Clone)]
pub struct Access {
    /// The absolute path of the workspace. A daemon that was given no root has none for its HTTP clients.
    pub root: Option<PathBuf>,
    pub tools: ToolSets,
    pub read_only: bool,
    pub share_files: bool,
}

impl Access {
    /// Access to everything in `root`, which the editor and the command line have.
    pub fn unrestricted(root: PathBuf) -> Self {
        Self { root: Some(root), tools: ToolSets::ALL, read_only: false, share_files: true }
    }

    pub fn require_root(&self) -> Result<&Path> {
        self.root.as_deref().ok_or(OperationError::NoWorkspace)
    }

    pub fn require_writable(&self) -> Result<()> {
        if self.read_only { Err(OperationError::ReadOnlyAccess) } else { Ok(()) }
    }
}

/// Receives the number of completed steps and the total number of steps.
pub type ProgressReporter = Arc<dyn Fn(u64, u64) + Send + Sync>;

#[derive(Clone)]
pub struct RequestContext {
    pub store: Arc<Store>,
    pub access: Arc<Access>,
    pub client: Client,
    pub idempotency_key: Option<IdempotencyKey>,
    pub cancellation: CancellationToken,
    pub progress: Option<ProgressReporter>,
    pub limits: ResponseLimits,
}

impl RequestContext {
    /// A context with no idempotency key, progress reporter or response limits.
    pub fn new(store: Arc<Store>, access: Arc<Access>, client: Client) -> Self {
        let (idempotency_key, cancellation, progress) = Default::default();
        Self { store, access, client, idempotency_key, cancellation, progress, limits: ResponseLimits::NONE }
    }

    pub fn open_workspace(&self) -> Result<Arc<Workspace>> {
        Ok(self.store.open_workspace(self.access.require_root()?)?)
    }

    /// The canvas `filename` at `revision`, or at its latest revision.
    pub fn read_snapshot(&self, filename: &str, revision: Option<u64>) -> Result<CanvasSnapshot> {
        let workspace = self.open_workspace()?;
        Ok(revision.map_or_else(|| workspace.read(filename), |revision| workspace.read_revision(filename, revision))?)
    }

    pub(crate) fn to_write_context(&self, expected_revision: Option<u64>) -> WriteContext<'_> {
        WriteContext { client: &self.client, idempotency_key: self.idempotency_key.as_ref(), expected_revision }
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.cancellation.is_cancelled() { Err(OperationError::Cancelled) } else { Ok(()) }
    }

    /// Runs layout or rendering `work` with this request's cancellation and progress reporter.
    pub(crate) fn with_control<T>(&self, work: impl FnOnce(Control) -> T) -> T {
        let report_progress = |done, total| self.progress.iter().for_each(|report| report(done, total));
        work(Control { cancelled: Some(&|| self.cancellation.is_cancelled()), progress: Some(&report_progress) })
    }
}
