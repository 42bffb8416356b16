//! The table of settings and their three sources: flags, environment variables and `config.toml`.
//!
//! Each source yields unparsed strings by setting name. [`crate::Settings`] parses them.

use crate::{Error, Result};
use std::{collections::BTreeMap, fs, io, path::Path};

pub struct Flag {
    /// The flag without its leading dashes. `config.toml` spells it with underscores.
    pub name: &'static str,
    /// The placeholder in `--help`; `None` for a boolean flag.
    pub value_name: Option<&'static str>,
    /// Environment variables, in order of precedence.
    pub env: &'static [&'static str],
    pub help: &'static str,
}

const fn define_flag(
    name: &'static str,
    value: &'static str,
    env: &'static [&'static str],
    help: &'static str,
) -> Flag {
    Flag { name, value_name: if value.is_empty() { None } else { Some(value) }, env, help }
}

#[rustfmt::skip]
pub const FLAGS: &[Flag] = &[
    define_flag("root", "DIR", &["OUTPUT_PATH"], "The directory of canvases [default: ./output, or ~/output if . is not writable]"),
    define_flag("config-dir", "DIR", &["CANVASD_CONFIG_DIR", "CALABIYAU_MCP_CONFIG_DIR"], "The daemon's configuration directory; each directory has its own daemon"),
    define_flag("transport", "NAME", &["MCP_TRANSPORT"], "stdio, streamable-http, sse, http (both of those) or all"),
    define_flag("host", "ADDRESS", &["MCP_HOST"], "The address to listen on [default: 127.0.0.1]"),
    define_flag("port", "PORT", &["MCP_PORT"], "The port for HTTP, the editor and the bridge; 0 selects a free port [default: 8765]"),
    define_flag("allowed-host", "NAME", &[], "Accept this name in the Host header too; repeatable"),
    define_flag("allowed-origin", "ORIGIN", &[], "Accept this web origin too; repeatable"),
    define_flag("cors-origins", "ORIGINS", &["MCP_CORS_ORIGINS"], "Comma-separated origins that replace the default ones on the MCP endpoints; * is any loopback origin"),
    define_flag("request-timeout", "SECONDS", &[], "The timeout for requests to a browser page, at most 300 [default: 30]"),
    define_flag("log-level", "LEVEL", &["RUST_LOG"], "off, error, warn, info, debug or trace [default: info]"),
    define_flag("history-days", "DAYS", &[], "The retention period of history [default: 30]"),
    define_flag("history-megabytes", "MB", &[], "The disk space limit of history [default: 512]"),
    define_flag("tools", "SETS", &["CANVASD_TOOLS"], "Which tools to offer: any of canvas, map and notes, with commas. notes implies --share-files [default: canvas,map]"),
    define_flag("read-only", "", &[], "Hide and reject the tools that write"),
    define_flag("share-files", "", &[], "Include the notes and images that cards refer to in MCP results and exports"),
];

/// An unparsed value of one setting.
#[derive(Debug, Clone)]
pub struct RawSetting {
    pub name: &'static str,
    pub value: String,
    /// The flag, variable or key that supplied the value, for error messages.
    pub source: String,
}

impl Flag {
    /// Returns the description in `--help`.
    pub fn format_help(&self) -> String {
        self.env.first().map_or_else(|| self.help.to_owned(), |name| format!("{} [env: {name}]", self.help))
    }

    pub fn with_value(&self, value: String) -> RawSetting {
        RawSetting { name: self.name, value, source: format!("--{}", self.name) }
    }
}

/// Parses a command line that contains only settings, as `--name value` or `--name=value`.
pub fn parse_arguments(arguments: impl IntoIterator<Item = String>) -> Result<Vec<RawSetting>> {
    let mut arguments = arguments.into_iter();
    let mut settings = Vec::new();
    while let Some(argument) = arguments.next() {
        let (name, inline_value) =
            argument.split_once('=').map_or((&*argument, None), |(name, value)| (name, Some(value)));
        let flag = FLAGS.iter().find(|flag| name.strip_prefix("--") == Some(flag.name));
        let flag = flag.ok_or_else(|| Error(format!("unexpected argument '{argument}'; see --help")))?;
        let value = match (inline_value, flag.value_name) {
            (Some(value), _) => value.to_owned(),
            (None, None) => "true".to_owned(),
            (None, Some(value_name)) => (arguments.next().filter(|next| !next.starts_with("--")))
                .ok_or_else(|| Error(format!("{name} needs a value: {name} {value_name}")))?,
        };
        settings.push(flag.with_value(value));
    }
    Ok(settings)
}

/// An empty variable is treated as unset, because clients pass one for a blank field of their settings form.
pub(crate) fn read_environment(get_variable: &dyn Fn(&str) -> Option<String>) -> Vec<RawSetting> {
    let read_setting = |flag: &Flag, &name: &&str| {
        let value = get_variable(name).filter(|value| !value.is_empty())?;
        Some(RawSetting { name: flag.name, value, source: name.to_owned() })
    };
    FLAGS.iter().filter_map(|flag| flag.env.iter().find_map(|name| read_setting(flag, name))).collect()
}

pub(crate) fn read_config_file(path: &Path) -> Result<Vec<RawSetting>> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.map_err(Error::io("read", path))?,
    };
    let table: BTreeMap<String, toml::Value> =
        toml::from_str(&text).map_err(|error| Error(format!("{}: {error}", path.display())))?;
    let list_file_flags = || FLAGS.iter().filter(|flag| flag.name != "config-dir");
    let mut settings = Vec::new();
    for (key, value) in table {
        let source = format!("{key} in {}", path.display());
        let Some(flag) = list_file_flags().find(|flag| flag.name == key.replace('_', "-")) else {
            let valid_keys: Vec<_> = list_file_flags().map(|flag| flag.name.replace('-', "_")).collect();
            return Err(Error(format!("{source} is not a setting; the settings are {}", valid_keys.join(", "))));
        };
        let value = toml_to_string(&value)
            .ok_or_else(|| Error(format!("{source} must be a string, a number, a boolean or an array")))?;
        settings.push(RawSetting { name: flag.name, value, source });
    }
    Ok(settings)
}

/// Converts a TOML value to the string that the flag would take.
fn toml_to_string(value: &toml::Value) -> Option<String> {
    match value {
        toml::Value::String(text) => Some(text.clone()),
        toml::Value::Integer(number) => Some(number.to_string()),
        toml::Value::Float(number) => Some(number.to_string()),
        toml::Value::Boolean(boolean) => Some(boolean.to_string()),
        toml::Value::Array(items) => Some(items.iter().map(toml_to_string).collect::<Option<Vec<_>>>()?.join(",")),
        toml::Value::Datetime(_) | toml::Value::Table(_) => None,
    }
}
