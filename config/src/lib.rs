//! Settings, paths, credentials and the IPC protocol that the daemon and the shim share.
//!
//! This crate is linked into the shim, so it does not depend on tokio, rmcp or clap.

mod credentials;
mod defaults;
pub mod flags;
pub mod ipc;
mod paths;
mod settings;
mod token;

pub use credentials::Credentials;
pub use defaults::list_legacy_config_directories;
pub use paths::{Paths, home_dir, path_to_string, private_file_options, resolve_path, write_private_file};
pub use settings::{ClientSettings, DaemonSettings, Endpoints, LogLevel, Settings, ToolSets, Transport};
pub use token::generate_token;

use std::{io, path::Path};

/// The output of `--version`.
pub const VERSION_LINE: &str = concat!("canvasd ", env!("CARGO_PKG_VERSION"));

/// The maximum size of a JSON-RPC message on any transport.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// Derived from [`VERSION_LINE`], so that the upgrade tests can patch one string in a binary to change its version.
pub fn version() -> &'static str {
    VERSION_LINE.trim_start_matches("canvasd ")
}

/// An error in the user's settings or files. The message is shown to the user.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Returns a `map_err` callback that produces "cannot `verb` `path`: cause".
    pub fn io<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Self + 'a {
        move |cause| Self(format!("cannot {verb} {}: {cause}", path.display()))
    }
}
