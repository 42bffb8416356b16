//! Every revision of every canvas: small deltas in sled, snapshots in files. No other module knows of sled.
//!
//! A failure here never fails a read or an edit. History then reports that it is unavailable, revision numbers continue
//! in memory, and the maintenance thread reopens it.

mod database;
#[cfg(test)]
mod frozen;
mod log;
mod metadata;
mod moves;
mod record;
mod recovery;
mod retention;
mod revisions;
mod roots;
mod snapshots;

pub use log::{RevisionInfo, RevisionLog};
pub use moves::PendingRemoval;
pub use record::{Action, ClientLifetime, Record, RelinkTask, Revision, StaleWriteRecord};
pub use recovery::LeftoverFile;
pub use retention::Retention;
pub use revisions::Head;

use crate::clock::UnixMillis;
use crate::fs::TemporaryName;
use crate::{Clock, Result, StoreError};
use parking_lot::{Mutex, RecursiveRwLock};
use snapshots::Snapshots;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

/// How long after a failure history is first reopened, and how often after that.
const REOPEN_DELAY: Duration = Duration::from_secs(3);

pub struct History {
    directory: PathBuf,
    clock: Arc<dyn Clock>,
    /// Locked exclusively only to replace the database, or to wait for its readers.
    database: Arc<RecursiveRwLock<Option<sled::Db>>>,
    snapshots: Snapshots,
    temporary_names: TemporaryName,
    recovery: Mutex<recovery::RecoveryState>,
    health: Mutex<Health>,
    /// No new revision has a lower number.
    min_revision: AtomicU64,
    /// Increases whenever heads that were loaded earlier may no longer be valid.
    generation: AtomicU64,
    flush_requests: OnceLock<mpsc::SyncSender<()>>,
    has_unsynced_writes: AtomicBool,
    bytes_since_prune: AtomicU64,
}

#[derive(Default)]
struct Health {
    /// While this is set, nothing is recorded.
    failure: Option<Failure>,
    /// What was found to be lost when the database was opened.
    loss: Option<String>,
    /// Whether an earlier daemon may have made writes that are not recorded.
    may_lack_records: bool,
}

struct Failure {
    cause: String,
    /// `None` if reopening cannot help.
    reopen_time: Option<Instant>,
}

impl History {
    pub fn open(directory: &Path, clock: Arc<dyn Clock>) -> Self {
        let history = Self::new(directory, clock);
        let has_raised_min_revision = history.open_database();
        history.health.lock().may_lack_records = has_raised_min_revision;
        history
    }

    /// A history that records nothing.
    pub fn disabled(clock: Arc<dyn Clock>) -> Self {
        let history = Self::new(Path::new(""), clock);
        history.health.lock().failure = Some(Failure { cause: "this command keeps none".into(), reopen_time: None });
        history
    }

    fn new(directory: &Path, clock: Arc<dyn Clock>) -> Self {
        Self {
            directory: directory.to_owned(),
            clock,
            database: Arc::default(),
            snapshots: Snapshots::new(directory),
            temporary_names: TemporaryName::new(directory),
            recovery: Mutex::default(),
            health: Mutex::default(),
            min_revision: AtomicU64::default(),
            generation: AtomicU64::default(),
            flush_requests: OnceLock::new(),
            has_unsynced_writes: AtomicBool::default(),
            bytes_since_prune: AtomicU64::default(),
        }
    }

    /// Returns whether revision numbers had to jump.
    fn open_database(&self) -> bool {
        let mut database = self.database.write();
        *database = None;
        let opened = database::open(&self.directory).and_then(|opened| {
            self.initialize_trusted_time(&opened)?;
            *self.recovery.lock() = self.recover_state(&opened.database)?;
            Ok(opened)
        });
        let Ok(opened) = opened.inspect_err(|error| self.record_failure(error)) else { return true };
        opened.loss.iter().for_each(|loss| tracing::warn!("{loss}"));
        self.min_revision.store(opened.min_revision, SeqCst);
        *database = Some(opened.database);
        self.invalidate_heads();
        let mut health = self.health.lock();
        (health.failure, health.loss) = (None, opened.loss.or(health.loss.take()));
        opened.has_raised_min_revision
    }

    /// Returns whether history is still unavailable and a later call may reopen it.
    pub fn reopen_if_failed(&self) -> bool {
        let get_reopen_time = || self.health.lock().failure.as_ref().and_then(|failure| failure.reopen_time);
        if get_reopen_time().is_some_and(|time| time <= Instant::now()) {
            self.open_database();
        }
        get_reopen_time().is_some()
    }

    fn record_failure(&self, error: &io::Error) {
        // sled copies an I/O error by formatting it with `Debug`, so only its kind is readable.
        let cause = if error.to_string().contains("Os {") { error.kind().to_string() } else { error.to_string() };
        let reopen_time = (error.kind() != ErrorKind::Unsupported).then(|| Instant::now() + REOPEN_DELAY);
        if self.health.lock().failure.replace(Failure { cause: cause.clone(), reopen_time }).is_none() {
            tracing::error!("history is unavailable: {cause}");
        }
        database::invalidate_checkpoint(&self.directory);
        if error.kind() == ErrorKind::InvalidData {
            database::mark_corrupt(&self.directory);
        }
    }

    pub fn check_available(&self) -> Result<()> {
        let cause = self.health.lock().failure.as_ref().map(|failure| failure.cause.clone());
        cause.map_or(Ok(()), |cause| Err(StoreError::HistoryUnavailable { cause }))
    }

    /// Whether the absence of a request's record proves that it was not applied.
    pub fn is_complete(&self) -> bool {
        let health = self.health.lock();
        health.failure.is_none() && !health.may_lack_records
    }

    pub fn describe_problem(&self) -> Option<String> {
        self.check_available().err().map(|error| error.to_string()).or_else(|| self.health.lock().loss.clone())
    }

    pub fn now(&self) -> UnixMillis {
        self.clock.now().as_millisecond()
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(SeqCst)
    }

    fn invalidate_heads(&self) {
        self.generation.fetch_add(1, SeqCst);
    }

    /// Runs `work` if history is available. An error in it makes history unavailable.
    fn with_database<T>(&self, work: impl FnOnce(&sled::Db) -> io::Result<T>) -> Result<T> {
        self.check_available()?;
        let database = self.database.read();
        let result = database.as_ref().ok_or_else(|| ErrorKind::NotConnected.into()).and_then(work);
        result.map_err(|error| {
            self.record_failure(&error);
            self.check_available().expect_err("reopening waits for the read lock that this call holds")
        })
    }

    /// For work whose failure the caller need not handle.
    fn try_with_database<T: Default>(&self, work: impl FnOnce(&sled::Db) -> io::Result<T>) -> T {
        self.with_database(work).unwrap_or_default()
    }

    fn count_written_bytes(&self, byte_count: usize) {
        self.has_unsynced_writes.store(true, SeqCst);
        self.bytes_since_prune.fetch_add(byte_count as u64, SeqCst);
    }

    /// Starts the work that [`History::flush`] waits for, so that it overlaps the file's own sync.
    ///
    /// sled's `flush_async` cannot be used: it waits in sled's thread pool for a write that also needs the pool, so a
    /// few concurrent calls deadlock.
    pub fn start_flush(&self) {
        let spawn_thread = || {
            let ((sender, requests), database) = (mpsc::sync_channel(1), self.database.clone());
            let flush_database = move |()| drop(database.read().as_ref().map(|database| database.flush()));
            drop(
                std::thread::Builder::new()
                    .name("flush".into())
                    .spawn(move || requests.iter().for_each(flush_database)),
            );
            sender
        };
        let _ = self.flush_requests.get_or_init(spawn_thread).try_send(());
    }

    /// Makes everything that is recorded survive a crash of the process.
    pub fn flush(&self) {
        self.try_with_database(|database| Ok(database.flush()?));
    }

    /// Makes everything that is recorded survive a power failure.
    pub fn checkpoint_if_written(&self) {
        if self.has_unsynced_writes.swap(false, SeqCst) {
            self.try_with_database(|database| database::write_checkpoint(database, &self.directory));
        }
    }
}
