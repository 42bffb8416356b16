use crate::cli::{Context, ExitStatus, client, print_json};
use crate::error::Result;
use crate::http;
use canvasd_config::{Credentials, DaemonSettings, ipc::ControlRequest};
use serde_json::json;

/// Print the addresses and tokens for HTTP clients and map pages, as JSON
#[derive(clap::Args)]
#[command(after_help = "Example:\n  canvasd pair | jq -r .http_token")]
pub struct Args {}

#[derive(serde::Deserialize)]
struct DaemonStatus {
    settings: DaemonSettings,
}

pub fn run(context: &Context) -> Result<ExitStatus> {
    let credentials = Credentials::load_or_create(&context.settings.paths)?;
    let status = client::send_control_request::<DaemonStatus>(context, ControlRequest::Status)?;
    let settings = status.map_or_else(|| context.settings.daemon.clone(), |status| status.settings);
    let address = settings.local_address();
    print_json(&json!({
        "bridge_url": format!("ws://{address}/bridge"),
        "mcp_url": format!("http://{address}/mcp"),
        "sse_url": format!("http://{address}/sse"),
        "pairing_token": credentials.pairing_token,
        "http_token": credentials.http_token,
        "allowed_origins": http::list_allowed_origins(&settings),
    }))?;
    Ok(ExitStatus::Success)
}
