//! The shims and commands that are connected to the local socket.

use canvasd_config::{ClientSettings, ipc::ClientHandshake};
use parking_lot::Mutex;
use serde::Serialize;
use std::sync::{Arc, OnceLock, Weak};

const MAX_CLIENTS: usize = 256;

#[derive(Default)]
pub struct ClientRegistry(Mutex<Vec<Weak<ConnectedClient>>>);

pub struct ConnectedClient {
    pub handshake: ClientHandshake,
    /// From the MCP client's `clientInfo`.
    pub name: Arc<OnceLock<String>>,
    connected_at: jiff::Timestamp,
}

#[derive(Serialize)]
pub struct ClientStatus {
    name: Option<String>,
    pid: u32,
    version: String,
    connected_at: jiff::Timestamp,
    #[serde(flatten)]
    settings: ClientSettings,
}

impl ClientRegistry {
    /// The client stays registered until the result is dropped. The shim prints the error.
    pub fn register(&self, handshake: ClientHandshake) -> Result<Arc<ConnectedClient>, String> {
        let mut clients = self.0.lock();
        clients.retain(|client| client.strong_count() > 0);
        if clients.len() >= MAX_CLIENTS {
            return Err(format!(
                "the daemon has reached its limit of {MAX_CLIENTS} clients; `canvasd status` lists them"
            ));
        }
        let client =
            Arc::new(ConnectedClient { handshake, name: Arc::default(), connected_at: jiff::Timestamp::now() });
        clients.push(Arc::downgrade(&client));
        Ok(client)
    }

    pub fn get_status(&self) -> Vec<ClientStatus> {
        let to_status = |client: Arc<ConnectedClient>| ClientStatus {
            name: client.name.get().cloned(),
            pid: client.handshake.pid,
            version: client.handshake.version.clone(),
            connected_at: client.connected_at,
            settings: client.handshake.settings.clone(),
        };
        self.0.lock().iter().filter_map(Weak::upgrade).map(to_status).collect()
    }
}
