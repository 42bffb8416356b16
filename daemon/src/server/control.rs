//! Requests from `canvasd` commands other than tool calls. Handling one may block.

use super::daemon::Daemon;
use crate::browser::EditorLink;
use crate::error::{Error, Result, code};
use canvasd_config::{ipc::ControlRequest, version};
use serde_json::{Value, json};

pub fn handle_request(daemon: &Daemon, request: ControlRequest) -> Result<Value> {
    let _ = store::failpoints::check("control_request");
    let (store, bridge) = (&daemon.services.store, &daemon.services.bridge);
    match request {
        ControlRequest::Status => return Ok(get_status(daemon)),
        ControlRequest::EditorLink { root, canvas } => {
            let root = &store::resolve_real_path(&root);
            let code = bridge.pairings.issue_code(root)?;
            let link =
                EditorLink { address: bridge.address, root, code: Some(&code), canvas: canvas.as_deref(), ids: &[] };
            return Ok(link.to_string().into());
        }
        ControlRequest::ClearHistory { within } => return Ok(store.clear_history(within.as_deref())?.into()),
        ControlRequest::CredentialsChanged => drop(daemon.tokens.load()?),
        ControlRequest::Stop => daemon.shutdown.cancel(),
        ControlRequest::HandOver if daemon.detached => daemon.begin_handover(),
        ControlRequest::HandOver => {
            let pid = std::process::id();
            let message = format!("another `canvasd serve` is running (process {pid}); `canvasd stop` stops it");
            return Err(Error::new(code::ALREADY_EXISTS, message));
        }
    }
    Ok(Value::Null)
}

/// Returns the output of `canvasd status --json`.
fn get_status(daemon: &Daemon) -> Value {
    let settings = daemon.settings.borrow().clone();
    json!({
        "pid": std::process::id(),
        "version": version(),
        "port": settings.port,
        "url": format!("http://{}", settings.local_address()),
        "detached": daemon.detached,
        "started_at": daemon.started_at,
        "config_dir": daemon.paths.config_directory.to_string_lossy(),
        "settings": *settings,
        "tabs": daemon.services.bridge.tabs.get_status(),
        "store": daemon.services.store.get_status(),
        "clients": daemon.clients.get_status(),
    })
}
