//! Feeds the system's file notifications into a workspace's queue.

use crate::fs::platform::{self, MountMonitor};
use crate::fs::{WatchEventQueue, failpoints, name};
use notify::{Config, RecommendedWatcher, RecursiveMode, Watcher as _};
use std::path::Path;
use std::sync::Arc;

pub struct Watcher {
    notifier: RecommendedWatcher,
    root: Arc<Path>,
    mounts: Option<MountMonitor>,
}

impl Watcher {
    /// Whether every change has been queued when [`Watcher::drain`] returns. Only inotify guarantees that.
    pub const IS_EXACT: bool = cfg!(target_os = "linux");

    /// The error is the reason why the workspace has to be polled instead.
    pub fn start(root: Arc<Path>, queue: Arc<WatchEventQueue>) -> Result<Self, String> {
        if std::env::var_os("CANVASD_WATCHER").is_some_and(|setting| setting == "off") {
            return Err("CANVASD_WATCHER is off".into());
        }
        let watched_root = root.clone();
        let config = Config::default().with_follow_symlinks(false).with_event_kinds(notify::EventKindMask::CORE);
        let notifier = RecommendedWatcher::new(move |event| enqueue_event(&queue, &watched_root, event), config);
        let mut notifier = notifier.map_err(|error| error.to_string())?;
        if !Self::IS_EXACT {
            notifier.watch(&root, RecursiveMode::Recursive).map_err(|error| error.to_string())?;
        }
        Ok(Self { notifier, root, mounts: MountMonitor::open() })
    }

    /// inotify watches each directory separately, and a recursive watch would spend its quota on `.git` and the like.
    pub fn add_directory(&mut self, directory: &str) -> Result<(), String> {
        let path = self.root.join(directory);
        if !Self::IS_EXACT {
            return Ok(());
        } else if platform::is_remote_file_system(&path) {
            return Err("it is on a network or user-space file system".into());
        }
        failpoints::check("watch").map_err(|error| error.to_string())?;
        match self.notifier.watch(&path, RecursiveMode::NonRecursive) {
            // A directory that cannot be listed needs no watch.
            Err(error) if path.read_dir().is_ok() => Err(error.to_string()),
            _ => Ok(()),
        }
    }

    pub fn remove_directory(&mut self, directory: &str) {
        if Self::IS_EXACT {
            let _ = self.notifier.unwatch(&self.root.join(directory));
        }
    }

    /// Returns once every event so far is in the queue.
    ///
    /// notify empties the kernel's queue before it adds a watch, so requesting one that must fail is a barrier.
    pub fn drain(&mut self) {
        let _ = self.notifier.watch(Path::new("/dev/null/barrier"), RecursiveMode::NonRecursive);
    }

    pub fn have_mounts_changed(&self) -> bool {
        self.mounts.as_ref().is_some_and(MountMonitor::has_changed)
    }
}

fn enqueue_event(queue: &WatchEventQueue, root: &Path, event: notify::Result<notify::Event>) {
    let paths =
        event.ok().filter(|event| !event.need_rescan()).map_or_else(|| vec![root.to_owned()], |event| event.paths);
    let names = paths.iter().filter_map(|path| name::from_absolute_path(root, path));
    for name in names.filter(|name| !name.split('/').any(name::is_hidden)) {
        queue.push(name);
        queue.wake();
    }
}
