//! The files in a configuration directory. Each configuration directory has its own daemon.
//!
//! MCP clients remove `XDG_*` and `TMPDIR` from the environment, so no path depends on them: a terminal and a desktop
//! client must resolve to the same daemon.

use crate::{Error, Result};
use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paths {
    pub config_directory: PathBuf,
    pub config_file: PathBuf,
    pub credentials_file: PathBuf,
    pub history_directory: PathBuf,
    /// Copies of the files that exports replaced.
    pub backup_directory: PathBuf,
    pub log_file: PathBuf,
    /// Accessible only to its owner. It contains the four paths below.
    pub run_directory: PathBuf,
    pub socket: PathBuf,
    /// Locked by the daemon for its lifetime.
    pub daemon_lock: PathBuf,
    /// Locked by the process that is starting or replacing the daemon.
    pub start_lock: PathBuf,
    /// The running daemon's settings. After a crash or a handover, the next daemon inherits them.
    pub settings_file: PathBuf,
}

impl Paths {
    pub fn new(config_directory: PathBuf) -> Self {
        let run_directory = config_directory.join("run");
        Self {
            config_file: config_directory.join("config.toml"),
            credentials_file: config_directory.join("credentials.json"),
            history_directory: config_directory.join("history"),
            backup_directory: config_directory.join("backups"),
            log_file: config_directory.join("daemon.log"),
            socket: run_directory.join("socket"),
            daemon_lock: run_directory.join("daemon.lock"),
            start_lock: run_directory.join("start.lock"),
            settings_file: run_directory.join("settings.json"),
            run_directory,
            config_directory,
        }
    }

    /// Creates `config_directory` and `run_directory`.
    pub fn create_directories(&self) -> Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.run_directory).map_err(Error::io("create", &self.run_directory))?;
        // A directory restored from a backup may have a more permissive mode.
        #[cfg(unix)]
        fs::set_permissions(&self.run_directory, std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .map_err(Error::io("set the permissions of", &self.run_directory))?;
        Ok(())
    }
}

pub fn home_dir() -> Result<PathBuf> {
    let dirs = directories::BaseDirs::new();
    let dirs = dirs.ok_or_else(|| Error("cannot find the home directory; set HOME or pass --config-dir".into()))?;
    Ok(dirs.home_dir().to_owned())
}

/// Makes `path` absolute. It expands a leading `~`, because MCP clients launch servers without a shell.
pub fn resolve_path(path: &Path) -> Result<PathBuf> {
    let expanded = match path.strip_prefix("~") {
        Ok(relative_path) => home_dir()?.join(relative_path),
        Err(_) => path.to_owned(),
    };
    Ok(std::path::absolute(expanded).map_err(Error::io("resolve", path))?.components().collect())
}

/// Converts `path` for use in a configuration file, which can contain only Unicode.
pub fn path_to_string(path: &Path) -> Result<String> {
    path.to_str().map(str::to_owned).ok_or_else(|| Error(format!("the path {} is not Unicode", path.display())))
}

/// Returns options that open a file for writing, and create it with mode 0600.
pub fn private_file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true);
    options
}

/// Atomically and durably replaces `path` with a file of mode 0600.
pub fn write_private_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let temporary_path = path.with_added_extension(format!("{}.tmp", &crate::generate_token()[..8]));
    let mut file = private_file_options().create_new(true).open(&temporary_path)?;
    let result = file.write_all(bytes).and_then(|()| file.sync_all()).and_then(|()| fs::rename(&temporary_path, path));
    if result.is_err() {
        let _ = fs::remove_file(&temporary_path);
    }
    result
}
