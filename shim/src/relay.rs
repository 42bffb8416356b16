//! Relays one client's messages to the current daemon, and reconnects when the daemon exits.
//!
//! The caller's thread writes to the daemon, and one thread per connection reads from it. Only the reader closes a
//! connection, so every message of a daemon is delivered before anything is resent to the next. The daemon stops
//! reading while its responses are unread, so the reader never locks `state`, which is held during a write.

use crate::connection::Connection;
use crate::launcher::Launcher;
use crate::print_warning;
use crate::request_tracker::{Disposition, OutgoingMessage, RequestTracker};
use canvasd_config::Result;
use canvasd_config::ipc::{DaemonInfo, Frame};
use interprocess::local_socket::Stream;
use std::io::Write;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// After this many consecutive connections shorter than [`CRASH_LOOP_THRESHOLD`], only a request restarts the daemon.
const MAX_CRASH_COUNT: u32 = 5;
const CRASH_LOOP_THRESHOLD: Duration = Duration::from_secs(2);

/// How often a client with subscriptions tries to connect after `canvasd stop`.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

type MessageCallback = dyn Fn(&[u8]) + Send + Sync;

pub struct Relay {
    launcher: Launcher,
    state: Mutex<ConnectionState>,
    disconnected: Condvar,
    tracker: Mutex<RequestTracker>,
    on_message: Box<MessageCallback>,
}

#[derive(Default)]
struct ConnectionState {
    stream: Option<Arc<Stream>>,
    is_input_closed: bool,
    crash_count: u32,
}

impl Relay {
    /// Connects, starting the daemon if necessary. `on_message` receives each line for the client, with its newline.
    pub fn connect(
        launcher: Launcher,
        on_message: impl Fn(&[u8]) + Send + Sync + 'static,
    ) -> Result<(Arc<Self>, DaemonInfo)> {
        let (connection, daemon) = launcher.connect_or_start()?;
        let relay = Arc::new(Self {
            launcher,
            state: Mutex::default(),
            disconnected: Condvar::new(),
            tracker: Mutex::default(),
            on_message: Box::new(on_message),
        });
        relay.attach_connection(&mut lock(&relay.state), connection);
        Ok((relay, daemon))
    }

    /// Sends one message from the client. `line` includes its newline.
    pub fn send(self: &Arc<Self>, line: &[u8]) {
        let mut state = lock(&self.state);
        let disposition = lock(&self.tracker).track_client_message(line);
        match disposition {
            Disposition::Rejected(response) => self.deliver_to_client(&response),
            Disposition::Request(_) if state.stream.is_none() => self.reconnect(&mut state),
            Disposition::Malformed(message) if state.stream.is_none() => {
                self.reconnect(&mut state);
                self.write_to_daemon(&state, &message);
            }
            Disposition::Request(message) | Disposition::Malformed(message) | Disposition::OneWay(message) => {
                self.write_to_daemon(&state, &message);
            }
        }
    }

    /// Closes the input, and returns once every response has been delivered.
    pub fn finish(&self) {
        let mut state = lock(&self.state);
        state.is_input_closed = true;
        state.send_eof_if_closed();
        drop(self.disconnected.wait_while(state, |state| state.stream.is_some()));
    }

    fn deliver_to_client(&self, line: &[u8]) {
        (self.on_message)(line);
    }

    /// Ignores a write error, because the reader thread detects the closed connection.
    fn write_to_daemon(&self, state: &ConnectionState, message: &OutgoingMessage) {
        let Some(mut stream) = state.stream.as_deref() else { return };
        let frame = Frame { sequence: message.sequence, is_resent: message.is_resent, json: &message.line };
        if stream.write_all(&frame.encode()).is_ok() {
            lock(&self.tracker).mark_sent(message.sequence);
        }
    }

    fn reconnect(self: &Arc<Self>, state: &mut ConnectionState) {
        match self.launcher.connect_or_start() {
            Ok((connection, _)) => self.attach_connection(state, connection),
            Err(error) => {
                print_warning(&error);
                let responses = lock(&self.tracker).fail_all_requests(&error.0);
                responses.iter().for_each(|response| self.deliver_to_client(response));
            }
        }
    }

    /// Starts the reader thread for `connection` and replays the session.
    fn attach_connection(self: &Arc<Self>, state: &mut ConnectionState, connection: Connection) {
        state.stream = Some(connection.stream.clone());
        let messages = lock(&self.tracker).prepare_replay();
        let relay = self.clone();
        thread::spawn(move || relay.run_reader(connection));
        messages.iter().for_each(|message| self.write_to_daemon(state, message));
        state.send_eof_if_closed();
    }

    fn run_reader(self: Arc<Self>, mut connection: Connection) {
        let (connected_at, mut was_stopped) = (Instant::now(), false);
        while let Ok(Some(line)) = connection.read_line() {
            if line == b"\n" {
                was_stopped = true;
                continue;
            }
            let replacement = lock(&self.tracker).track_daemon_message(line);
            match replacement {
                None => self.deliver_to_client(line),
                Some(messages) => messages.iter().for_each(|message| self.deliver_to_client(message)),
            }
        }
        drop(connection);
        self.handle_disconnect(was_stopped, connected_at.elapsed());
        self.poll_for_daemon();
    }

    fn handle_disconnect(self: &Arc<Self>, was_stopped: bool, connection_duration: Duration) {
        let mut state = lock(&self.state);
        state.stream = None;
        state.crash_count = if connection_duration < CRASH_LOOP_THRESHOLD { state.crash_count + 1 } else { 0 };
        lock(&self.tracker).update_resent_flags(was_stopped);
        let responses = lock(&self.tracker).fail_requests_over_retry_limit();
        responses.iter().for_each(|response| self.deliver_to_client(response));
        // Browser tabs and HTTP clients cannot start a daemon, so a crashed one is restarted even with no request.
        let should_restart = !was_stopped && !state.is_input_closed && state.crash_count < MAX_CRASH_COUNT;
        if should_restart || lock(&self.tracker).has_pending_requests() {
            self.reconnect(&mut state);
        }
        self.disconnected.notify_all();
    }

    /// A subscriber may never send another request, so this reconnects when another process starts a daemon.
    fn poll_for_daemon(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        let is_waiting = |state: &ConnectionState| state.stream.is_none() && !state.is_input_closed;
        while is_waiting(&state) && lock(&self.tracker).has_subscriptions() {
            state = self.disconnected.wait_timeout(state, POLL_INTERVAL).unwrap_or_else(PoisonError::into_inner).0;
            if is_waiting(&state)
                && let Ok(Some((connection, _))) = self.launcher.connect()
            {
                self.attach_connection(&mut state, connection);
            }
        }
    }
}

impl ConnectionState {
    fn send_eof_if_closed(&self) {
        if let Some(mut stream) = self.stream.as_deref().filter(|_| self.is_input_closed) {
            let _ = stream.write_all(b"\n");
        }
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
