//! Connects to the daemon, and starts or upgrades it when necessary.

use crate::connection::{Connection, request_shutdown};
use crate::platform;
use canvasd_config::ipc::{
    ClientHandshake, ClientKind, ControlRequest, DETACHED_COMMAND, DaemonInfo, Handshake, READY_LINE,
};
use canvasd_config::{
    DaemonSettings, Error, Paths, Result, Settings, Transport, generate_token, private_file_options, version,
};
use semver::Version;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

/// The number of daemons that one connection attempt starts if each exits before it responds.
const MAX_START_ATTEMPTS: usize = 5;

/// Opens every connection of one client, with the same handshake.
pub struct Launcher {
    settings: Settings,
    daemon_executable: PathBuf,
    handshake: Handshake,
}

impl Launcher {
    pub fn new(settings: Settings, daemon_executable: PathBuf, kind: ClientKind) -> Self {
        let handshake = Handshake::Mcp(ClientHandshake {
            version: version().to_owned(),
            client_id: generate_token()[..24].to_owned(),
            pid: std::process::id(),
            started_at: SystemTime::now(),
            kind,
            settings: settings.client.clone(),
            enable_http: settings.transport == Some(Transport::All),
        });
        Self { settings, daemon_executable, handshake }
    }

    pub(crate) fn connect(&self) -> Result<Option<(Connection, DaemonInfo)>> {
        Connection::open(&self.settings.paths, &self.handshake)
    }

    pub fn connect_or_start(&self) -> Result<(Connection, DaemonInfo)> {
        let paths = &self.settings.paths;
        if let Some(connected) = self.connect()?.filter(|(_, daemon)| !self.should_upgrade(daemon)) {
            return Ok(connected);
        }
        let _lock = acquire_start_lock(paths)?;
        for _ in 0..MAX_START_ATTEMPTS {
            match self.connect()? {
                Some((_, daemon)) if self.should_upgrade(&daemon) => {
                    request_shutdown(paths, ControlRequest::HandOver)?;
                }
                Some(connected) => return Ok(connected),
                None => {}
            }
            self.start_daemon()?;
        }
        Err(Error(format!("the daemon exits immediately after each start; see {}", paths.log_file.display())))
    }

    /// Also checks the version of `daemon_executable`: if it were not newer, every connection would restart it.
    fn should_upgrade(&self, daemon: &DaemonInfo) -> bool {
        daemon.detached
            && is_newer(version(), &daemon.version)
            && query_version(&self.daemon_executable).is_some_and(|installed| is_newer(&installed, &daemon.version))
    }

    /// Returns once the socket accepts connections.
    fn start_daemon(&self) -> Result<()> {
        let to_error = |cause: io::Error| {
            let executable = self.daemon_executable.display();
            Error(format!("cannot start {executable}: {cause}. canvasd must be beside canvasd-shim or on PATH."))
        };
        let settings = serde_json::to_string(&self.settings.daemon).map_err(|cause| to_error(cause.into()))?;
        let (reader, writer) = io::pipe().map_err(to_error)?;
        let mut command = Command::new(&self.daemon_executable);
        command.arg(DETACHED_COMMAND).arg(&self.settings.paths.config_directory).arg(settings);
        command.stdin(Stdio::null()).stdout(writer.try_clone().map_err(to_error)?).stderr(writer);
        platform::spawn_detached(command).map_err(to_error)?;

        let mut errors = Vec::new();
        for line in BufReader::new(reader).lines().map_while(io::Result::ok) {
            if line == READY_LINE {
                return Ok(());
            }
            errors.push(line.trim_start_matches("canvasd: ").to_owned());
        }
        // A daemon that exits without output was killed, and the caller retries.
        if errors.is_empty() { Ok(()) } else { Err(Error(format!("the daemon did not start: {}", errors.join("\n")))) }
    }
}

/// Serializes the processes that start or replace the daemon, so that the initiator of a handover starts the
/// successor. The daemon's own lock, not this one, guarantees a single instance.
pub fn acquire_start_lock(paths: &Paths) -> Result<File> {
    paths.create_directories()?;
    let result = private_file_options().open(&paths.start_lock).and_then(|file| file.lock().map(|()| file));
    result.map_err(Error::io("lock", &paths.start_lock))
}

/// Runs `executable --version` and returns the version number.
pub fn query_version(executable: &Path) -> Option<String> {
    let output = Command::new(executable).arg("--version").output().ok()?;
    Some(str::from_utf8(&output.stdout).ok()?.trim().strip_prefix("canvasd ")?.to_owned())
}

fn is_newer(version: &str, other: &str) -> bool {
    Version::parse(version).ok() > Version::parse(other).ok()
}

/// Returns a warning for each way in which the running `daemon` differs from the requested `settings`.
pub fn list_setting_mismatches(settings: &Settings, daemon: &DaemonInfo) -> Vec<String> {
    let (requested, actual) = (&settings.daemon, &daemon.settings);
    let lacks_entry = |get_list: fn(&DaemonSettings) -> &Vec<String>| {
        get_list(requested).iter().any(|entry| !get_list(actual).contains(entry))
    };
    let comparisons = [
        ("host", requested.host != actual.host),
        ("port", requested.port != actual.port && requested.port != 0),
        ("transport", requested.endpoints != actual.endpoints),
        ("allowed-host", lacks_entry(|settings| &settings.allowed_hosts)),
        ("allowed-origin", lacks_entry(|settings| &settings.allowed_origins)),
        ("cors-origins", requested.cors_origins != actual.cors_origins),
        ("request-timeout", requested.request_timeout != actual.request_timeout),
        ("history-days", requested.history_days != actual.history_days),
        ("history-megabytes", requested.history_megabytes != actual.history_megabytes),
    ];
    let mismatches = comparisons.iter().filter(|(name, differs)| *differs && settings.is_set(name));
    let ignored_flags: Vec<_> = mismatches.map(|(name, _)| format!("--{name}")).collect();

    let mut warnings = Vec::new();
    if !ignored_flags.is_empty() {
        warnings.push(format!(
            "the running daemon (process {}, port {}) does not use the requested {}. It keeps its settings until \
             `canvasd stop`, and selects a free port if the configured one is in use.",
            daemon.pid,
            actual.port,
            ignored_flags.join(", ")
        ));
    }
    if let Some(root) = actual.http_root.as_ref().filter(|&root| *root != settings.client.root)
        && settings.transport == Some(Transport::All)
    {
        warnings.push(format!("HTTP clients keep their root, {}; this client uses its own.", root.display()));
    }
    if is_newer(version(), &daemon.version) {
        let own_version = version();
        warnings.push(format!(
            "the daemon is version {}, older than {own_version}; update and restart it.",
            daemon.version
        ));
    }
    warnings
}

#[test]
fn versions_compare_by_semantic_versioning() {
    for (newer, older) in [("0.10.0", "0.9.9"), ("1.0.0", "1.0.0-rc.1"), ("1.0.0-rc.10", "1.0.0-rc.9")] {
        assert!(is_newer(newer, older) && !is_newer(older, newer) && !is_newer(newer, newer));
    }
}
