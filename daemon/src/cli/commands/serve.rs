use crate::cli::{Context, ExitStatus, installation::executables::Executables};
use crate::error::{Error, Result};
use crate::server;
use canvasd_config::{Paths, Transport};
use std::ffi::OsString;

/// Run the daemon in the foreground, for service managers and containers
///
/// It serves its root over Streamable HTTP and SSE, and takes over from a daemon that a shim started. With
/// `--transport stdio` or `all` it acts as canvasd-shim instead.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  canvasd serve --root ~/Vault --port 8765")]
pub struct Args {}

pub fn run(context: &Context) -> Result<ExitStatus> {
    run_with_transport(context, context.settings.transport.unwrap_or(Transport::Http))
}

pub fn run_with_transport(context: &Context, transport: Transport) -> Result<ExitStatus> {
    let mut settings = context.settings.clone();
    if transport.has_stdio() {
        canvasd_shim::serve_stdio(settings, Executables::find()?.daemon)?;
    } else {
        settings.daemon.set_http_client_settings(&settings.client);
        server::run_in_foreground(settings.paths, settings.daemon)?;
    }
    Ok(ExitStatus::Success)
}

/// The hidden command by which a shim starts the daemon.
pub fn run_detached(config_directory: &OsString, settings: &OsString) -> Result<ExitStatus> {
    let settings = serde_json::from_slice(settings.as_encoded_bytes()).map_err(|error| {
        Error::invalid(format!("cannot parse the shim's settings ({error}); reinstall both executables"))
    })?;
    server::run_detached(Paths::new(config_directory.into()), settings).map(|()| ExitStatus::Success)
}
