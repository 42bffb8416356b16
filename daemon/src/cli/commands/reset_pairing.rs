use crate::cli::{Context, ExitStatus, client};
use crate::error::Result;
use canvasd_config::{Credentials, ipc::ControlRequest};
use serde_json::json;

/// Replace both tokens and unpair every browser, at once
#[derive(clap::Args)]
#[command(after_help = "Example:\n  canvasd reset-pairing && canvasd pair")]
pub struct Args {}

pub fn run(context: &Context) -> Result<ExitStatus> {
    Credentials::rotate(&context.settings.paths)?;
    client::send_control_request::<()>(context, ControlRequest::CredentialsChanged)?;
    context.print(
        &json!({ "reset": true }),
        || "The old tokens and editor pairings no longer work. `canvasd pair` prints the new tokens.",
    )?;
    Ok(ExitStatus::Success)
}
