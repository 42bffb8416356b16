//! Serves one editor tab: runs its requests in order, and sends it the events of its workspace.

use super::bridge::Bridge;
use super::channel::{CloseReason, encode_frame};
use super::editor_events::EventTranslator;
use super::editor_protocol::{CallRequest, CanvasContents, DaemonFrame, Files, TabFrame};
use super::editor_tab::{EditorTab, ShowRequest};
use super::registry::Tab;
use crate::error::{Error, Result, code};
use base64::Engine;
use canvasd_config::ipc::{Envelope, MessageId};
use futures::FutureExt;
use operations::{Access, Output, RequestContext};
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};
use store::{Author, CanvasSnapshot, Client, ClientId, ClientProcess, Event, IdempotencyKey};
use tokio::sync::broadcast::{self, error::TryRecvError};
use tokio::sync::mpsc;
use tokio::task::{block_in_place, spawn_blocking};

const QUEUE_CAPACITY: usize = 16;
/// Queued events keep whole documents alive. A tab that blocks for this long is unsubscribed and later resynchronized.
const SEND_TIMEOUT: Duration = Duration::from_millis(500);

/// Dropping it ends the session once the queued requests have run.
pub struct EditorSessionHandle {
    tab: Arc<Tab>,
    requests: mpsc::Sender<TabFrame>,
}

impl EditorSessionHandle {
    /// The session starts after that of `replaced_tab` has finished, because the tab may resend its requests.
    pub fn spawn(bridge: Arc<Bridge>, tab: Arc<Tab>, replaced_tab: Option<Arc<Tab>>) -> Self {
        let (requests, queue) = mpsc::channel(QUEUE_CAPACITY);
        let translator = EventTranslator::new(get_editor(&tab).workspace.clone());
        let session = EditorSession { events: Some(bridge.store.subscribe()), bridge, tab: tab.clone(), translator };
        tokio::spawn(async move {
            // These guards also run after a panic, so the tab then reconnects.
            let tab = session.tab.clone();
            let _finish_on_exit = get_editor(&tab).finished.drop_guard_ref();
            let _close_on_exit = tab.channel.closed.drop_guard_ref();
            if let Some(replaced_tab) = replaced_tab {
                get_editor(&replaced_tab).finished.cancelled().await;
            }
            session.run(queue).await;
        });
        Self { tab, requests }
    }

    pub async fn handle_frame(&self, text: &str) -> std::result::Result<(), CloseReason> {
        match TabFrame::parse(text) {
            Ok(TabFrame::Pong) => {}
            Ok(TabFrame::State(state)) => drop(get_editor(&self.tab).state.send_replace((state, Instant::now()))),
            Ok(request) => drop(self.requests.send(request).await),
            // If an invalid request closed the socket, the tab would resend it indefinitely.
            Err(cause) => match Envelope::scan(text.as_bytes()).id() {
                Some(&MessageId::Number(id)) => {
                    let error = Error::invalid(format!("The request is not valid: {:.200}", cause.to_string()));
                    self.tab.channel.send(encode_frame(&DaemonFrame::Failure { id: id as u32, error: &error })).await;
                }
                _ => return Err(CloseReason(1007, "Not a frame of the editor protocol")),
            },
        }
        Ok(())
    }
}

fn get_editor(tab: &Tab) -> &EditorTab {
    tab.as_editor().expect("only editor tabs have sessions")
}

struct EditorSession {
    bridge: Arc<Bridge>,
    tab: Arc<Tab>,
    /// `None` from when events are missed until the tab is resynchronized.
    events: Option<broadcast::Receiver<Event>>,
    translator: EventTranslator,
}

impl EditorSession {
    async fn run(mut self, mut queue: mpsc::Receiver<TabFrame>) {
        let tab = self.tab.clone();
        let process = ClientProcess { started_at: tab.connected_at, pid: None };
        let _registration = self.bridge.store.register_client(&ClientId::new(&tab.id), process);
        while !tab.channel.is_revoked() {
            tokio::select! {
                request = queue.recv() => match request {
                    Some(request) => self.handle_request(request).await,
                    None => return,
                },
                event = receive_event(&mut self.events) => self.send_event(event).await,
                Some(ShowRequest { filename, ids, author }) = get_editor(&tab).receive_show_request() => {
                    self.flush_events().await;
                    self.send_frame(encode_frame(&DaemonFrame::Show { filename: &filename, ids: &ids, author: &author })).await;
                }
            }
        }
    }

    async fn handle_request(&mut self, request: TabFrame) {
        let id = match request {
            TabFrame::Call(CallRequest { id, .. })
            | TabFrame::Open { id, .. }
            | TabFrame::Read { id, .. }
            | TabFrame::Files { id } => id,
            TabFrame::Forget => return block_in_place(|| self.revoke_pairing()),
            TabFrame::Hello { .. } | TabFrame::Pong | TabFrame::State(_) => return,
        };
        let result = AssertUnwindSafe(self.execute_request(request)).catch_unwind().await;
        let result = result.unwrap_or_else(|_| Err(Error::new(code::INTERNAL, "Internal error in canvasd.")));
        let frame = encode_frame(&match &result {
            Ok(output) => DaemonFrame::Reply {
                id,
                result: serde_json::from_str(&output.json).ok(),
                text: output.text.as_deref(),
                png: output.png.as_ref().map(|png| base64::engine::general_purpose::STANDARD.encode(png)),
            },
            Err(error) => DaemonFrame::Failure { id, error },
        });
        self.send_frame(frame).await;
    }

    async fn execute_request(&mut self, request: TabFrame) -> Result<Output> {
        let _ = store::failpoints::check("editor_request");
        let workspace = get_editor(&self.tab).workspace.clone();
        let to_output = |CanvasSnapshot { filename, revision, document }| {
            Output::from_value(&CanvasContents::new(filename.as_str(), revision, &document))
        };
        match request {
            TabFrame::Call(call) => self.call_operation(call).await,
            TabFrame::Open { filename, .. } => {
                self.translator.close_canvas();
                self.flush_events().await;
                block_in_place(|| self.translator.open_canvas(&filename).map(to_output))
            }
            TabFrame::Read { filename, revision, .. } => {
                block_in_place(|| Ok(to_output(self.create_context().read_snapshot(&filename, revision)?)))
            }
            _ => block_in_place(|| Ok(Output::from_value(&Files { files: workspace.list_attachments()? }))),
        }
    }

    fn create_context(&self) -> RequestContext {
        let access = Access::unrestricted(get_editor(&self.tab).root().to_owned());
        let client = Client { author: Author::Editor, id: Some(ClientId::new(&self.tab.id)) };
        RequestContext::new(self.bridge.store.clone(), Arc::new(access), client)
    }

    /// Events keep reaching the tab while the operation runs, and the operation's own events precede its response.
    async fn call_operation(&mut self, call: CallRequest) -> Result<Output> {
        let idempotency_key = call.key.map(|key| IdempotencyKey { key, resent: call.resent == Some(true) });
        let context = RequestContext { idempotency_key, ..self.create_context() };
        let mut task = spawn_blocking(move || operations::call(&context, &call.tool, call.arguments.get()));
        let result = loop {
            tokio::select! {
                result = &mut task => break result,
                event = receive_event(&mut self.events) => self.send_event(event).await,
            }
        };
        self.flush_events().await;
        Ok(result.map_err(|_| Error::new(code::CANCELLED, "The daemon is shutting down."))??)
    }

    fn revoke_pairing(&self) {
        let grant = &get_editor(&self.tab).grant;
        if let Err(error) = self.bridge.pairings.revoke_grant(grant) {
            tracing::error!("cannot revoke a pairing: {error}");
        }
        for tab in self.bridge.tabs.list() {
            if tab.as_editor().is_some_and(|editor| editor.grant == *grant) {
                tab.channel.close(CloseReason::REVOKED);
            }
        }
    }

    /// Sends the events that are already queued.
    async fn flush_events(&mut self) {
        for _ in 0..self.events.as_ref().map_or(1, broadcast::Receiver::len) {
            match self.events.as_mut().map(broadcast::Receiver::try_recv) {
                Some(Ok(event)) => self.send_event(Some(event)).await,
                Some(Err(TryRecvError::Empty)) => return,
                _ => return self.send_event(None).await,
            }
        }
    }

    /// `event` is `None` if events were missed.
    async fn send_event(&mut self, event: Option<Event>) {
        let frames = block_in_place(|| match event {
            Some(event) => self.translator.translate_event(event),
            None => {
                self.events = Some(self.bridge.store.subscribe());
                self.translator.resynchronize_tab()
            }
        });
        for frame in frames.into_iter().flatten() {
            self.send_frame(frame).await;
        }
    }

    async fn send_frame(&mut self, frame: String) {
        let mut send = pin!(self.tab.channel.send(frame));
        if tokio::time::timeout(SEND_TIMEOUT, &mut send).await.is_err() {
            self.events = None;
            send.await;
        }
    }
}

/// Returns `None` immediately if events were missed.
async fn receive_event(events: &mut Option<broadcast::Receiver<Event>>) -> Option<Event> {
    events.as_mut()?.recv().await.ok()
}
