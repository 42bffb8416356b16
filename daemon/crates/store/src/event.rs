//! Notifications of changes to files.

use crate::{Author, Revision, StoreError};
use canvas::Document;
use std::path::Path;
use std::sync::Arc;
use tokio::sync::broadcast;

/// A change to a file, by absolute path. [`Workspace::to_relative_name`](crate::Workspace::to_relative_name) gives its
/// name. Queued events keep whole documents alive, so receivers must drain them promptly.
#[derive(Debug, Clone)]
pub enum Event {
    Changed {
        path: Arc<Path>,
        revision: Revision,
        author: Author,
        idempotency_key: Option<String>,
        document: Arc<Document>,
    },
    /// `Changed` or `Unreadable` follows.
    Created {
        path: Arc<Path>,
    },
    Deleted {
        path: Arc<Path>,
    },
    Moved {
        from: Arc<Path>,
        to: Arc<Path>,
    },
    Unreadable {
        path: Arc<Path>,
        error: StoreError,
    },
    /// A note or another attachment was created, changed or removed.
    AttachmentChanged {
        path: Arc<Path>,
    },
}

impl Event {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let (path, second_path) = match self {
            Self::Moved { from, to } => (from, Some(to)),
            Self::Changed { path, .. } | Self::Unreadable { path, .. } => (path, None),
            Self::Created { path } | Self::Deleted { path } | Self::AttachmentChanged { path } => (path, None),
        };
        [path].into_iter().chain(second_path).map(|path| &**path)
    }
}

pub(crate) struct EventBus {
    pub all_events: broadcast::Sender<Event>,
    /// Only the events that change the list of canvases, so that an edit wakes none of these receivers.
    pub list_events: broadcast::Sender<Event>,
}

impl EventBus {
    pub fn new() -> Self {
        Self { all_events: broadcast::Sender::new(1024), list_events: broadcast::Sender::new(64) }
    }

    pub fn publish(&self, event: Event) {
        // `send` fails only when there is no receiver.
        if matches!(event, Event::Created { .. } | Event::Deleted { .. } | Event::Moved { .. }) {
            let _ = self.list_events.send(event.clone());
        }
        let _ = self.all_events.send(event);
    }
}
