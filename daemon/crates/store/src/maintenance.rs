//! The store's own thread: it syncs, reopens and prunes history, and releases memory. It parks while the store is idle.

use crate::Retention;
use crate::services::Services;
use crate::workspace::WorkspaceTable;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// Keeps the opening of history off the path of the first client's handshake.
const START_DELAY: Duration = Duration::from_millis(15);
/// History is durable against a power failure this long after a change.
const TICK_INTERVAL: Duration = Duration::from_secs(1);
const FIRST_PRUNE_DELAY: Duration = Duration::from_secs(3);
const PRUNE_INTERVAL: Duration = Duration::from_secs(6 * 3600);
const CONTENT_IDLE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct MaintenanceSignal {
    thread: OnceLock<Thread>,
    has_activity: AtomicBool,
    is_stopping: AtomicBool,
}

impl MaintenanceSignal {
    pub fn notify_activity(&self) {
        if !self.has_activity.swap(true, SeqCst) {
            self.thread.get().map(Thread::unpark);
        }
    }

    pub fn request_stop(&self) {
        self.is_stopping.store(true, SeqCst);
        self.thread.get().map(Thread::unpark);
    }

    /// Waits for `duration`, and returns false if the store was dropped.
    fn sleep(&self, duration: Duration) -> bool {
        let deadline = Instant::now() + duration;
        while !self.is_stopping.load(SeqCst) && Instant::now() < deadline {
            thread::park_timeout(deadline.saturating_duration_since(Instant::now()));
        }
        !self.is_stopping.load(SeqCst)
    }
}

/// Runs one iteration of a background thread, so that a panic ends the iteration and not the thread.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work))
        .inspect_err(|_| tracing::error!("a background task of the store panicked"))
        .ok()
}

pub(crate) fn spawn_thread(
    services: &Arc<Services>,
    workspaces: &Arc<WorkspaceTable>,
    retention: Retention,
    on_idle: fn(),
) {
    let next_prune_time = Instant::now() + FIRST_PRUNE_DELAY;
    let task = Maintenance { services: services.clone(), workspaces: workspaces.clone(), retention, next_prune_time };
    let thread = thread::Builder::new().name("maintenance".into()).spawn(move || task.run(on_idle));
    services.maintenance.thread.get_or_init(|| thread.expect("a thread can be started").thread().clone());
}

struct Maintenance {
    services: Arc<Services>,
    workspaces: Arc<WorkspaceTable>,
    retention: Retention,
    next_prune_time: Instant,
}

impl Maintenance {
    fn run(mut self, on_idle: fn()) {
        let services = self.services.clone();
        let signal = &services.maintenance;
        if !signal.sleep(START_DELAY) {
            return;
        }
        // Opening a workspace resumes its relinking, even if no client connects to it.
        catch_panic(|| {
            let roots = services.history().list_interrupted_relink_roots();
            roots.iter().for_each(|root| drop(self.workspaces.get_or_open(&services, root)));
        });
        while signal.sleep(TICK_INTERVAL) {
            signal.has_activity.store(false, SeqCst);
            let idle_timeout = catch_panic(|| self.run_tick()).unwrap_or_default();
            if !signal.has_activity.load(SeqCst) && !signal.is_stopping.load(SeqCst) && !idle_timeout.is_zero() {
                on_idle();
                thread::park_timeout(idle_timeout);
            }
        }
    }

    /// Returns how long the thread may park if the store is not used.
    fn run_tick(&mut self) -> Duration {
        let _ = crate::fs::failpoints::check("maintenance");
        let history = self.services.history();
        history.checkpoint_if_written();
        let needs_reopening = history.reopen_if_failed();
        if Instant::now() >= self.next_prune_time || history.needs_size_check(self.retention) {
            self.next_prune_time = Instant::now() + PRUNE_INTERVAL;
            history.prune(self.retention);
        }
        let has_cached_content = self.services.cache.evict_idle_content(CONTENT_IDLE_TIMEOUT);
        let has_workspaces = self.workspaces.close_idle_workspaces(&self.services);
        let prune_delay = self.next_prune_time.saturating_duration_since(Instant::now());
        match (needs_reopening, has_cached_content || has_workspaces) {
            (true, _) => Duration::ZERO,
            (_, true) => prune_delay.min(CONTENT_IDLE_TIMEOUT),
            (_, false) => prune_delay,
        }
    }
}
