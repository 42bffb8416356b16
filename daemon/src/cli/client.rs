//! How commands reach the daemon. A call is relayed as a shim's is, so it also survives a restart of the daemon.

use super::{Context, installation::executables::Executables};
use crate::error::{Error, Result, code};
use canvasd_config::ipc::{ClientKind, ControlRequest, DaemonInfo};
use canvasd_config::{ClientSettings, Settings, ToolSets, resolve_path, version};
use canvasd_shim::{Relay, connection, launcher::Launcher};
use operations::Operation;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use std::path::Path;
use std::sync::{Arc, mpsc};

/// Returns `None` when no daemon is running.
pub fn send_control_request<T: DeserializeOwned>(context: &Context, request: ControlRequest) -> Result<Option<T>> {
    Ok(connection::send_control_request(&context.settings.paths, request)?)
}

/// Starts the daemon unless it is running.
pub fn start_daemon(context: &Context) -> Result<DaemonInfo> {
    Ok(Launcher::new(context.settings.clone(), Executables::find()?.daemon, ClientKind::Cli).connect_or_start()?.1)
}

/// A connection to the daemon for one workspace. History records its changes under the author `cli`.
pub struct Client {
    relay: Arc<Relay>,
    messages: mpsc::Receiver<Vec<u8>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    pub structured_content: Box<RawValue>,
    pub content: Vec<ContentBlock>,
    is_error: bool,
}

#[derive(Deserialize)]
pub struct ContentBlock {
    /// An image, in base64.
    pub data: Option<String>,
}

#[derive(Deserialize)]
struct Message<T> {
    method: Option<IgnoredAny>,
    result: Option<T>,
    error: Option<ProtocolError>,
}

#[derive(Deserialize)]
struct ProtocolError {
    message: String,
}

#[derive(Deserialize)]
struct ToolFailure {
    error: Error,
}

fn parse_reply<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|cause| Error::new(code::INTERNAL, format!("cannot read the daemon's reply: {cause}")))
}

impl Client {
    /// Starts the daemon unless it is running.
    pub fn connect(context: &Context, root: &Path) -> Result<Self> {
        Self::connect_as(context, root, ClientKind::Cli)
    }

    pub fn connect_as(context: &Context, root: &Path, kind: ClientKind) -> Result<Self> {
        let mut settings: Settings = context.settings.clone();
        settings.transport = None;
        settings.client =
            ClientSettings { root: resolve_path(root)?, tools: ToolSets::ALL, share_files: true, ..settings.client };
        let (sender, messages) = mpsc::channel();
        let launcher = Launcher::new(settings, Executables::find()?.daemon, kind);
        Ok(Self { relay: Relay::connect(launcher, move |line: &[u8]| _ = sender.send(line.to_vec()))?.0, messages })
    }

    pub fn call<Request: Operation<Response: DeserializeOwned> + Serialize>(
        &self,
        request: &Request,
    ) -> Result<Request::Response> {
        parse_reply(self.call_tool(Request::NAME, request)?.structured_content.get().as_bytes())
    }

    /// A failed call returns the tool's own error.
    pub fn call_tool(&self, name: &str, arguments: &impl Serialize) -> Result<ToolResult> {
        let arguments = serde_json::to_string(arguments).map_err(|cause| Error::invalid(cause.to_string()))?;
        let result: ToolResult =
            self.send_request("tools/call", &format!(r#""name":{},"arguments":{arguments},"#, json!(name)))?;
        if result.is_error {
            Err(parse_reply::<ToolFailure>(result.structured_content.get().as_bytes())?.error)
        } else {
            Ok(result)
        }
    }

    pub fn list_tools(&self) -> Result<Vec<rmcp::model::Tool>> {
        Ok(self.send_request::<rmcp::model::ListToolsResult>("tools/list", "")?.tools)
    }

    /// `parameters` are the members of `params`, each followed by a comma.
    fn send_request<T: DeserializeOwned>(&self, method: &str, parameters: &str) -> Result<T> {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": { "name": "canvasd-cli", "version": version() },
        });
        let request =
            format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{{{parameters}"_meta":{meta}}}}}"#);
        // In valid JSON a line break is only white space, and here it would end the message.
        self.relay.send((request.replace(['\n', '\r'], " ") + "\n").as_bytes());
        for line in &self.messages {
            match parse_reply(&line)? {
                Message { method: Some(_), .. } => {}
                Message { result: Some(result), .. } => return Ok(result),
                Message { error, .. } => {
                    let message = error.map(|error| error.message).unwrap_or_default();
                    let known_code =
                        [code::OUTCOME_UNKNOWN, code::TOO_LARGE].into_iter().find(|code| message.starts_with(code));
                    return Err(Error::new(known_code.unwrap_or(code::INTERNAL), message));
                }
            }
        }
        Err(Error::new(code::INTERNAL, "the connection to the daemon ended without a reply"))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.relay.finish();
    }
}
