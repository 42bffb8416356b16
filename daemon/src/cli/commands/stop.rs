use crate::cli::{Context, ExitStatus};
use crate::error::Result;
use canvasd_config::ipc::ControlRequest;
use canvasd_shim::connection;
use serde_json::json;

/// Stop the daemon, once the calls that it is running have finished
///
/// Connected clients carry on: their next request starts a new daemon, with fresh settings.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  canvasd stop")]
pub struct Args {}

pub fn run(context: &Context) -> Result<ExitStatus> {
    let paths = &context.settings.paths;
    let was_running = connection::request_shutdown(paths, ControlRequest::Stop)?;
    if !was_running {
        // A daemon that died left its settings to the next one, and this is how the user asks for fresh ones.
        let _ = std::fs::remove_file(&paths.settings_file);
    }
    context
        .print(&json!({ "stopped": was_running }), || if was_running { "Stopped." } else { "No daemon is running." })?;
    Ok(ExitStatus::Success)
}
