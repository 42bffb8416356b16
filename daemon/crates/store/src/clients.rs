//! Client lifetimes, which decide whose changes an undo without a revision may revert.
//!
//! A client owns its own changes, and inherits those of an agent of the same name that had exited before it started.
//! Each registration marks every running client as seen, so two that overlapped at any time are known to have done so,
//! also across daemon restarts.

use crate::clock::UnixMillis;
use crate::fs::platform::is_process_running;
use crate::history::{ClientLifetime, History, Record};
use crate::services::Services;
use crate::{Author, Client, ClientId};
use foldhash::HashMap;
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

#[derive(Debug, Clone, Copy)]
pub struct ClientProcess {
    pub started_at: jiff::Timestamp,
    /// The process of a client that can outlive its connection, as a shim does when the daemon restarts.
    pub pid: Option<u32>,
}

/// Marks a client as connected until it is dropped.
pub struct ClientRegistration {
    services: Weak<Services>,
    id: ClientId,
}

/// How a revision relates to the caller of an undo.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Ownership {
    Own,
    /// Made by an agent of the same name that exited before the caller started.
    Inherited(ClientLifetime),
    /// Made by an unidentified client of the same name.
    Unknown,
    Foreign,
}

#[derive(Default)]
pub(crate) struct ClientRegistry {
    /// The connected clients, and the disconnected ones that have written and may still be running.
    sessions: Mutex<HashMap<String, Session>>,
}

struct Session {
    lifetime: ClientLifetime,
    connection_count: usize,
    /// Whether history has the lifetime, which it needs only for agents that have written.
    is_stored: bool,
}

impl Session {
    fn is_running(&self) -> bool {
        self.lifetime.pid.map_or(self.connection_count > 0, is_process_running)
    }

    fn store_lifetime(&self, id: &str, history: Option<&History>) {
        history.filter(|_| self.is_stored).inspect(|history| history.put_client_lifetime(id, &self.lifetime));
    }

    fn store_as_ended(&mut self, id: &str, history: Option<&History>) {
        self.lifetime.pid = None;
        self.store_lifetime(id, history);
    }
}

impl Services {
    pub fn register_client(self: &Arc<Self>, id: &ClientId, process: ClientProcess) -> ClientRegistration {
        let (history, started_at) = (self.history_if_open(), process.started_at.as_millisecond());
        let mut sessions = self.clients.sessions.lock();
        // Using the latest start keeps running clients overlapping even if the clock was set back.
        let start_times = sessions.values().map(|session| session.lifetime.started_at);
        let now = start_times.fold(self.clock.now().as_millisecond().max(started_at), UnixMillis::max);
        // A process id from another namespace means nothing here.
        let pid = process.pid.filter(|&pid| is_process_running(pid));
        let lifetime = ClientLifetime { started_at, last_seen_at: now, pid };
        let session = Session { lifetime, connection_count: 0, is_stored: false };
        sessions.entry(id.as_str().to_owned()).or_insert(session).connection_count += 1;
        mark_running_clients(&mut sessions, now, history);
        ClientRegistration { services: Arc::downgrade(self), id: id.clone() }
    }
}

/// Marks the running clients as seen at `now`, and ends the sessions of the others.
fn mark_running_clients(sessions: &mut HashMap<String, Session>, now: UnixMillis, history: Option<&History>) {
    sessions.retain(|id, session| {
        if session.is_running() {
            session.lifetime.last_seen_at = session.lifetime.last_seen_at.max(now);
            // A client without a process ends with the daemon, so storing it at its disconnection is enough.
            session.store_lifetime(id, history.filter(|_| session.lifetime.pid.is_some()));
        } else if session.connection_count == 0 {
            session.store_as_ended(id, history);
            return false;
        }
        true
    });
    history.filter(|_| sessions.values().any(|session| session.is_stored)).inspect(|history| history.flush());
}

impl Drop for ClientRegistration {
    fn drop(&mut self) {
        let Some(services) = self.services.upgrade() else { return };
        let (mut sessions, id) = (services.clients.sessions.lock(), self.id.as_str());
        let Some(session) = sessions.get_mut(id) else { return };
        session.connection_count -= 1;
        if session.connection_count == 0 && !(session.is_stored && session.is_running()) {
            session.store_as_ended(id, services.history_if_open());
            sessions.remove(id);
        }
    }
}

impl ClientRegistry {
    /// Resumes tracking the clients that were running under an earlier daemon.
    pub fn load_active_clients(&self, history: &History) {
        let mut sessions = self.sessions.lock();
        for (id, lifetime) in history.list_active_clients() {
            sessions.entry(id).or_insert(Session { lifetime, connection_count: 0, is_stored: true }).is_stored = true;
        }
        mark_running_clients(&mut sessions, history.now(), Some(history));
    }

    /// Stores the lifetime of an agent before its first write.
    pub fn store_writer(&self, client: &Client, history: &History) {
        let (Author::Agent(_), Some(id)) = (&client.author, &client.id) else { return };
        if let Some(session) = self.sessions.lock().get_mut(id.as_str()).filter(|session| !session.is_stored) {
            session.is_stored = true;
            session.store_lifetime(id.as_str(), Some(history));
        }
    }

    /// Returns a function that classifies records for `client`. It reads history, so no session is locked meanwhile.
    pub fn create_classifier<'a>(
        &self,
        client: &'a Client,
        history: &'a History,
    ) -> impl Fn(&Record) -> Ownership + 'a {
        let sessions = self.sessions.lock();
        let started_at = sessions.get(client.stored_id()).map(|session| session.lifetime.started_at);
        let running_ids: Vec<_> =
            sessions.iter().filter(|(_, session)| session.is_running()).map(|(id, _)| id.clone()).collect();
        let tracked_lifetimes: HashMap<_, _> =
            sessions.iter().map(|(id, session)| (id.clone(), session.lifetime)).collect();
        move |record| {
            let is_before_start = |time| started_at.is_some_and(|started_at| time < started_at);
            match (&client.id, record.client.as_str()) {
                (None, _) if client.author == Author::Cli => Ownership::Own,
                _ if record.author != client.author.as_str() => Ownership::Foreign,
                _ if client.author == Author::Cli => Ownership::Own,
                (Some(id), writer) if id.as_str() == writer => Ownership::Own,
                (None, "") => Ownership::Unknown,
                _ if !is_before_start(record.time) || running_ids.contains(&record.client) => Ownership::Foreign,
                (_, "") => Ownership::Unknown,
                (_, writer) => {
                    let stored = tracked_lifetimes.get(writer).copied().or_else(|| history.get_client_lifetime(writer));
                    let mut lifetime =
                        stored.unwrap_or(ClientLifetime { started_at: record.time, last_seen_at: 0, pid: None });
                    lifetime.last_seen_at = lifetime.last_seen_at.max(record.time);
                    if is_before_start(lifetime.last_seen_at) {
                        Ownership::Inherited(lifetime)
                    } else {
                        Ownership::Foreign
                    }
                }
            }
        }
    }
}
