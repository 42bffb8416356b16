//! The paths that may have changed since a workspace's catalog was last updated.

use foldhash::HashSet;
use parking_lot::{Condvar, Mutex};
use std::time::Duration;

/// Beyond this many paths, a full scan is cheaper.
const MAX_PATHS: usize = 50_000;

#[derive(Default)]
pub struct ChangedPaths {
    /// Relative to the workspace.
    pub names: HashSet<String>,
    pub needs_full_scan: bool,
}

#[derive(Default)]
pub struct WatchEventQueue {
    changes: Mutex<ChangedPaths>,
    is_woken: Mutex<bool>,
    wake_signal: Condvar,
}

impl WatchEventQueue {
    pub fn take(&self) -> ChangedPaths {
        std::mem::take(&mut self.changes.lock())
    }

    /// Adds a name without waking the workspace's thread. The empty name stands for the whole workspace.
    pub fn push(&self, name: String) {
        let mut changes = self.changes.lock();
        changes.needs_full_scan |= name.is_empty() || changes.names.len() > MAX_PATHS;
        if !changes.needs_full_scan {
            changes.names.insert(name);
        }
    }

    pub fn wake(&self) {
        *self.is_woken.lock() = true;
        self.wake_signal.notify_one();
    }

    pub fn wait(&self, timeout: Option<Duration>) {
        let mut is_woken = self.is_woken.lock();
        match timeout {
            Some(timeout) => drop(self.wake_signal.wait_while_for(&mut is_woken, |is_woken| !*is_woken, timeout)),
            None => self.wake_signal.wait_while(&mut is_woken, |is_woken| !*is_woken),
        }
        *is_woken = false;
    }
}
