//! Translates the store's events into frames for one editor tab.
//!
//! A delta is always computed from the document that this tab last received, so missed events cannot corrupt it.

use super::channel::encode_frame;
use super::editor_protocol::{CanvasContents, Changes, DaemonFrame, Delta};
use crate::error::{Error, Result, code};
use canvas::{Document, Kind};
use std::sync::Arc;
use store::name::to_nfc;
use store::{Author, CanvasSnapshot, Event, Revision, Workspace};

pub struct EventTranslator {
    workspace: Arc<Workspace>,
    open_canvas: Option<OpenCanvas>,
}

/// The canvas whose changes the tab receives.
struct OpenCanvas {
    filename: String,
    /// What the tab has. `None` after it was told that the canvas is missing or unreadable.
    last_sent: Option<(Revision, Arc<Document>)>,
}

impl EventTranslator {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { workspace, open_canvas: None }
    }

    pub fn close_canvas(&mut self) {
        self.open_canvas = None;
    }

    /// Subscribes the tab to `filename`, even if reading it fails.
    pub fn open_canvas(&mut self, filename: &str) -> Result<CanvasSnapshot> {
        let name = self.workspace.canonicalize_name(filename)?;
        let canvas = self.open_canvas.insert(OpenCanvas { filename: name.to_string(), last_sent: None });
        let snapshot = self.workspace.read(filename)?;
        canvas.filename = snapshot.filename.to_string();
        canvas.last_sent = Some((snapshot.revision, snapshot.document.clone()));
        Ok(snapshot)
    }

    pub fn translate_event(&mut self, event: Event) -> [Option<String>; 2] {
        let _ = store::failpoints::check("editor_event");
        let workspace = self.workspace.clone();
        let to_name = |path| workspace.to_relative_name(path);
        let frame = match &event {
            Event::Changed { path, revision, author, idempotency_key, document } => {
                let key = idempotency_key.as_deref().filter(|_| *author == Author::Editor);
                let (revision, author) = (*revision, author.as_str());
                to_name(path).and_then(|name| match self.find_open_canvas(&name) {
                    Some(canvas) => canvas.encode_update(revision, document, author, key),
                    None => Some(encode_frame(&DaemonFrame::Changed { filename: &name, revision, author })),
                })
            }
            Event::Unreadable { path, error } => {
                to_name(path).and_then(|name| self.encode_unreadable(&name, &error.clone().into()))
            }
            Event::Created { path } => {
                to_name(path).map(|name| encode_frame(&DaemonFrame::Created { filename: &name }))
            }
            Event::Deleted { path } => to_name(path).map(|name| self.encode_deleted(&name)),
            Event::AttachmentChanged { path } => to_name(path)
                .map(|name| encode_frame(&DaemonFrame::FileChanged { path: &(workspace.get_vault_prefix() + &name) })),
            Event::Moved { from, to } => return self.encode_moved(to_name(from), to_name(to)),
        };
        [frame, None]
    }

    /// Returns the frames that bring the tab up to date after it missed events.
    pub fn resynchronize_tab(&mut self) -> [Option<String>; 2] {
        [Some(encode_frame(&DaemonFrame::Relist)), self.reload_open_canvas()]
    }

    /// `from` or `to` is `None` if it is outside the tab's workspace.
    fn encode_moved(&mut self, from: Option<String>, to: Option<String>) -> [Option<String>; 2] {
        let Some(to) = to else { return [from.map(|from| self.encode_deleted(&from)), None] };
        let frame = match &from {
            Some(from) => encode_frame(&DaemonFrame::Moved { from, to: &to }),
            None => encode_frame(&DaemonFrame::Created { filename: &to }),
        };
        if let Some(canvas) = from.and_then(|from| self.find_open_canvas(&from)) {
            canvas.filename.clone_from(&to);
        }
        [Some(frame), self.find_open_canvas(&to).is_some().then(|| self.reload_open_canvas()).flatten()]
    }

    fn find_open_canvas(&mut self, filename: &str) -> Option<&mut OpenCanvas> {
        self.open_canvas.as_mut().filter(|canvas| to_nfc(&canvas.filename) == to_nfc(filename))
    }

    fn encode_deleted(&mut self, filename: &str) -> String {
        if let Some(canvas) = self.find_open_canvas(filename) {
            canvas.last_sent = None;
        }
        encode_frame(&DaemonFrame::Deleted { filename })
    }

    fn encode_unreadable(&mut self, filename: &str, error: &Error) -> Option<String> {
        self.find_open_canvas(filename)?.last_sent = None;
        Some(encode_frame(&DaemonFrame::Unreadable { filename, error }))
    }

    fn reload_open_canvas(&mut self) -> Option<String> {
        let canvas = self.open_canvas.as_mut()?;
        let filename = canvas.filename.clone();
        match self.workspace.read(&filename).map_err(Error::from) {
            Ok(snapshot) if canvas.last_sent.as_ref().is_some_and(|sent| sent.0 == snapshot.revision) => None,
            Ok(snapshot) => {
                let contents = CanvasContents::new(&filename, snapshot.revision, &snapshot.document);
                canvas.last_sent = Some((snapshot.revision, snapshot.document));
                Some(encode_frame(&DaemonFrame::Replaced { contents, author: None }))
            }
            Err(error) if error.code == code::NOT_FOUND => Some(self.encode_deleted(&filename)),
            Err(error) => self.encode_unreadable(&filename, &error),
        }
    }
}

impl OpenCanvas {
    /// Returns the frame that updates the tab to `revision`, unless it already has that revision.
    fn encode_update(
        &mut self,
        revision: Revision,
        new: &Arc<Document>,
        author: &str,
        key: Option<&str>,
    ) -> Option<String> {
        if self.last_sent.as_ref().is_some_and(|sent| sent.0 >= revision) {
            return None;
        }
        let (filename, last_sent) = (&self.filename, self.last_sent.replace((revision, new.clone())));
        let delta = last_sent.as_ref().and_then(|&(previous, ref old)| {
            let [nodes, edges] = Kind::BOTH.map(|kind| Changes::between(old, new, kind));
            Some(Delta { filename, previous, revision, author, key, nodes: nodes?, edges: edges? })
        });
        Some(encode_frame(&match delta {
            Some(delta) => DaemonFrame::Delta(delta),
            None => {
                DaemonFrame::Replaced { contents: CanvasContents::new(filename, revision, new), author: Some(author) }
            }
        }))
    }
}
