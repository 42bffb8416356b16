//! Parses the settings. The precedence is flag, environment variable, `config.toml`, default.

use crate::flags::{self, RawSetting};
use crate::{Error, Paths, Result, defaults, path_to_string, resolve_path};
use serde::{Deserialize, Serialize};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Debug, Clone)]
pub struct Settings {
    pub paths: Paths,
    /// From a flag or the environment only. In `config.toml` it selects endpoints, not the mode of a command.
    pub transport: Option<Transport>,
    pub client: ClientSettings,
    /// The settings for a daemon that this process starts. A running daemon keeps its own.
    pub daemon: DaemonSettings,
    /// The names of the settings that any source supplied.
    explicit_names: Vec<&'static str>,
    /// The values from flags and the environment.
    overrides: Vec<RawSetting>,
}

/// The settings of one connection.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClientSettings {
    /// Absolute. It need not exist.
    pub root: PathBuf,
    pub tools: ToolSets,
    pub read_only: bool,
    pub share_files: bool,
}

/// The settings of the daemon. Different versions exchange them, so every field has a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DaemonSettings {
    pub host: IpAddr,
    pub port: u16,
    pub endpoints: Endpoints,
    /// Additional names for the Host header, in lower case.
    pub allowed_hosts: Vec<String>,
    /// Origins added to the default ones: lower case, no trailing slash, or `*` for any loopback origin.
    pub allowed_origins: Vec<String>,
    /// When set, replaces the default origins on the MCP endpoints. Normalized like `allowed_origins`.
    pub cors_origins: Option<Vec<String>>,
    pub request_timeout: Duration,
    pub log_level: LogLevel,
    /// Revisions older than this are deleted.
    pub history_days: u32,
    /// The oldest revisions are deleted when history exceeds this size.
    pub history_megabytes: u32,
    /// The root of HTTP clients. It is not inherited from the shim that starts the daemon.
    pub http_root: Option<PathBuf>,
    pub http_tools: ToolSets,
    pub http_read_only: bool,
    pub http_share_files: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Stdio,
    StreamableHttp,
    Sse,
    Http,
    All,
}

/// The enabled MCP endpoints. The editor, the bridge and `/healthz` are always enabled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoints {
    pub streamable_http: bool,
    pub sse: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ToolSets {
    pub canvas: bool,
    pub map: bool,
    /// Implies `share_files`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub notes: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Off,
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

impl Transport {
    /// Whether a process with this transport acts as a shim rather than as the daemon.
    pub fn has_stdio(self) -> bool {
        matches!(self, Self::Stdio | Self::All)
    }
}

impl ToolSets {
    pub const DEFAULT: Self = Self { canvas: true, map: true, notes: false };
    pub const ALL: Self = Self { notes: true, ..Self::DEFAULT };
}

impl Endpoints {
    pub const ALL: Self = Self { streamable_http: true, sse: true };
}

impl Default for DaemonSettings {
    fn default() -> Self {
        Self {
            host: Ipv4Addr::LOCALHOST.into(),
            port: 8765,
            endpoints: Endpoints::ALL,
            allowed_hosts: Vec::new(),
            allowed_origins: Vec::new(),
            cors_origins: None,
            request_timeout: Duration::from_secs(30),
            log_level: LogLevel::Info,
            history_days: 30,
            history_megabytes: 512,
            http_root: None,
            http_tools: ToolSets::DEFAULT,
            http_read_only: false,
            http_share_files: false,
        }
    }
}

impl DaemonSettings {
    /// The address at which a program on this machine reaches the daemon, such as `127.0.0.1:8765`.
    pub fn local_address(&self) -> SocketAddr {
        let host = match self.host {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            host => host,
        };
        SocketAddr::new(host, self.port)
    }

    /// Gives HTTP clients the root and the permissions of `client`.
    pub fn set_http_client_settings(&mut self, client: &ClientSettings) {
        self.set_http_permissions(client);
        self.http_root = Some(client.root.clone());
    }

    fn set_http_permissions(&mut self, client: &ClientSettings) {
        self.http_tools = client.tools;
        self.http_read_only = client.read_only;
        self.http_share_files = client.share_files || client.tools.notes;
    }
}

impl Settings {
    /// Combines the command line with this process's environment and `config.toml`.
    pub fn load(command_line: Vec<RawSetting>) -> Result<Self> {
        Self::merge_sources(command_line, &|name| std::env::var(name).ok())
    }

    fn merge_sources(command_line: Vec<RawSetting>, get_variable: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let mut overrides = flags::read_environment(get_variable);
        overrides.retain(|variable| command_line.iter().all(|flag| flag.name != variable.name));
        overrides.extend(command_line);

        let config_directory = match overrides.iter().rfind(|setting| setting.name == "config-dir") {
            Some(setting) => parse_path(&setting.value).map_err(|expected| format_value_error(setting, &expected))?,
            None => defaults::find_config_directory()?,
        };
        let root = PathBuf::new();
        let mut settings = Self {
            paths: Paths::new(config_directory),
            transport: None,
            client: ClientSettings { root, tools: ToolSets::DEFAULT, read_only: false, share_files: false },
            daemon: DaemonSettings::default(),
            explicit_names: Vec::new(),
            overrides: Vec::new(),
        };

        for mut setting in flags::read_config_file(&settings.paths.config_file)? {
            // Processes with different working directories read this file, so its paths are relative to it.
            if setting.name == "root" && !setting.value.is_empty() && !setting.value.starts_with('~') {
                setting.value = settings.paths.config_directory.join(&setting.value).to_string_lossy().into_owned();
            }
            settings.apply_setting(&setting).map_err(|expected| format_value_error(&setting, &expected))?;
        }
        settings.transport = None;
        settings.daemon.http_root = settings.is_set("root").then(|| settings.client.root.clone());
        settings.daemon.set_http_permissions(&settings.client);

        for setting in &overrides {
            settings.apply_setting(setting).map_err(|expected| format_value_error(setting, &expected))?;
        }
        if !settings.is_set("root") {
            settings.client.root = defaults::find_root()?;
        }
        settings.client.share_files |= settings.client.tools.notes;
        if settings.transport == Some(Transport::All) {
            settings.daemon.set_http_client_settings(&settings.client);
        }
        Ok(Self { overrides, ..settings })
    }

    /// Returns flags that reproduce these settings in a different environment and working directory.
    pub fn to_arguments(&self) -> Result<Vec<String>> {
        let mut arguments = Vec::new();
        for setting in self.overrides.iter().filter(|setting| setting.source != "RUST_LOG") {
            let flag = format!("--{}", setting.name);
            match (setting.name, setting.value.trim()) {
                ("root", _) => arguments.extend([flag, path_to_string(&self.client.root)?]),
                ("config-dir", _) => arguments.extend([flag, path_to_string(&self.paths.config_directory)?]),
                ("read-only" | "share-files", "true") => arguments.push(flag),
                ("read-only" | "share-files", value) => arguments.push(format!("{flag}={value}")),
                (_, value) => arguments.extend([flag, value.to_owned()]),
            }
        }
        Ok(arguments)
    }

    /// Sets the absolute path `root` as if it had been passed with `--root`.
    pub fn set_root(&mut self, root: PathBuf) {
        self.overrides.push(RawSetting { name: "root", value: root.display().to_string(), source: "--root".into() });
        self.explicit_names.push("root");
        self.client.root = root;
    }

    /// Whether any source supplied the setting whose flag is `--name`.
    pub fn is_set(&self, name: &str) -> bool {
        self.explicit_names.contains(&name)
    }

    fn apply_setting(&mut self, setting: &RawSetting) -> ParseResult<()> {
        let (daemon, client) = (&mut self.daemon, &mut self.client);
        let text = setting.value.trim();
        match setting.name {
            "root" => client.root = parse_path(&setting.value)?,
            "transport" => {
                let transport = parse_transport(text)?;
                self.transport = Some(transport);
                daemon.endpoints = Endpoints {
                    streamable_http: !matches!(transport, Transport::Stdio | Transport::Sse),
                    sse: !matches!(transport, Transport::Stdio | Transport::StreamableHttp),
                };
            }
            "host" if text.eq_ignore_ascii_case("localhost") => daemon.host = Ipv4Addr::LOCALHOST.into(),
            "host" => daemon.host = text.trim_matches(['[', ']']).parse().or(Err("an IP address or localhost"))?,
            "port" => daemon.port = text.parse().or(Err("a port from 0 to 65535"))?,
            "allowed-host" => daemon.allowed_hosts.extend(parse_list(text, parse_host_name)?),
            "allowed-origin" => daemon.allowed_origins.extend(parse_list(text, parse_origin)?),
            "cors-origins" => daemon.cors_origins = Some(parse_list(text, parse_origin)?),
            "request-timeout" => {
                let seconds = text.parse().ok().filter(|&seconds: &f64| seconds > 0.0 && seconds <= 300.0);
                daemon.request_timeout = Duration::from_secs_f64(seconds.ok_or("seconds, above 0 and at most 300")?);
            }
            // Other Rust programs share this variable, so directives for them are ignored.
            "log-level" if setting.source == "RUST_LOG" => {
                let own_level = text.split(',').find_map(|directive| directive.strip_prefix("canvasd="));
                let level = own_level.into_iter().chain(text.split(',')).find_map(|level| parse_level(level).ok());
                daemon.log_level = level.unwrap_or(daemon.log_level);
            }
            "log-level" => daemon.log_level = parse_level(text)?,
            "history-days" => daemon.history_days = parse_count(text)?,
            "history-megabytes" => daemon.history_megabytes = parse_count(text)?,
            "tools" => client.tools = parse_tools(text)?,
            "read-only" => client.read_only = text.parse().or(Err("true or false"))?,
            "share-files" => client.share_files = text.parse().or(Err("true or false"))?,
            other => debug_assert_eq!(other, "config-dir"),
        }
        self.explicit_names.push(setting.name);
        Ok(())
    }
}

/// The error describes the expected value.
type ParseResult<T> = std::result::Result<T, String>;

fn format_value_error(setting: &RawSetting, expected: &str) -> Error {
    Error(format!("{} is '{}', but must be {expected}", setting.source, setting.value))
}

fn parse_path(text: &str) -> ParseResult<PathBuf> {
    resolve_path(Path::new(text)).map_err(|error| format!("a directory ({error})"))
}

fn parse_count(text: &str) -> ParseResult<u32> {
    text.parse().ok().filter(|&count| count > 0).ok_or_else(|| "an integer above 0".into())
}

fn parse_list<T>(text: &str, parse: fn(&str) -> ParseResult<T>) -> ParseResult<Vec<T>> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(parse).collect()
}

fn parse_transport(text: &str) -> ParseResult<Transport> {
    match text {
        "stdio" => Ok(Transport::Stdio),
        "streamable-http" => Ok(Transport::StreamableHttp),
        "sse" => Ok(Transport::Sse),
        "http" => Ok(Transport::Http),
        "all" => Ok(Transport::All),
        _ => Err("stdio, streamable-http, sse, http or all".into()),
    }
}

fn parse_level(text: &str) -> ParseResult<LogLevel> {
    match &*text.to_ascii_lowercase() {
        "off" => Ok(LogLevel::Off),
        "error" | "critical" => Ok(LogLevel::Error),
        "warn" | "warning" => Ok(LogLevel::Warn),
        "info" => Ok(LogLevel::Info),
        "debug" => Ok(LogLevel::Debug),
        "trace" => Ok(LogLevel::Trace),
        _ => Err("off, error, warn, info, debug or trace".into()),
    }
}

fn parse_tools(text: &str) -> ParseResult<ToolSets> {
    let names: Vec<_> = text.split(',').map(str::trim).collect();
    if names.iter().any(|name| !matches!(*name, "canvas" | "map" | "notes")) {
        return Err("a comma-separated list of canvas, map and notes".into());
    }
    Ok(ToolSets { canvas: names.contains(&"canvas"), map: names.contains(&"map"), notes: names.contains(&"notes") })
}

fn is_authority(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._:[]".contains(c))
}

fn parse_host_name(text: &str) -> ParseResult<String> {
    is_authority(text).then(|| text.to_ascii_lowercase()).ok_or_else(|| "a host name such as canvas.example".into())
}

/// Normalizes an origin to the form that browsers send, because origins are compared as strings.
fn parse_origin(text: &str) -> ParseResult<String> {
    let origin = text.trim_end_matches('/').to_ascii_lowercase();
    match origin.split_once("://") {
        Some(("http", host)) if is_authority(host) => Ok(origin.trim_end_matches(":80").to_owned()),
        Some(("https", host)) if is_authority(host) => Ok(origin.trim_end_matches(":443").to_owned()),
        Some((scheme, host)) if is_authority(scheme) && is_authority(host) => Ok(origin),
        None if origin == "*" => Ok(origin),
        _ => Err("an origin such as http://localhost:5174, with no path".into()),
    }
}

#[cfg(test)]
mod tests;
