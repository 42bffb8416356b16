//! The command line. Each command is a file in `commands/` with an `Args` and a `run`.
//!
//! Exit codes follow `grep` and `diff`: 0 for success, 1 for a negative result (invalid, nothing found, different, not
//! running) and 2 for an error. With `--json` a command prints one JSON value on stdout, also for an error.

mod batch;
mod client;
mod commands;
mod hints;
mod input;
mod installation;
mod locate;
mod output;

use crate::error::{Error, Result, code};
use canvasd_config::flags::{FLAGS, Flag, RawSetting};
use canvasd_config::ipc::DETACHED_COMMAND;
use canvasd_config::{Settings, Transport};
use clap::{Arg, ArgAction, ArgMatches, CommandFactory, FromArgMatches, Parser};
use commands::{Command, serve};
use operations::{Access, RequestContext, Response};
use output::{print_bytes, print_json, print_line, print_warning, sanitize_line};
use serde::Serialize;
use std::cell::OnceCell;
use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use store::{Author, Store};

#[derive(Parser)]
#[command(name = "canvasd", version = canvasd_config::version(), about, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
}

const EXAMPLES: &str = "Examples:
  canvasd setup claude-code --root ~/Vault    Add canvasd to an MCP client
  canvasd open ~/Vault                        Edit canvases in the browser
  canvasd read ~/Vault/plan.canvas            Print a canvas as an outline";

/// What every command receives.
pub struct Context {
    settings: Settings,
    json: bool,
    /// Shared by all files of a command, so that one cache limit covers them.
    local_store: OnceCell<Arc<Store>>,
}

/// How a command that had no error ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Success = 0,
    Negative = 1,
}

impl From<bool> for ExitStatus {
    fn from(is_success: bool) -> Self {
        if is_success { Self::Success } else { Self::Negative }
    }
}

impl Context {
    /// Prints `value` with `--json`, and otherwise the lines that `format_text` returns.
    fn print<T: Display>(&self, value: &impl Serialize, format_text: impl FnOnce() -> T) -> Result<()> {
        if self.json { print_json(value) } else { print_line(format_text()) }
    }

    /// Prints an operation's response, in its own text form without `--json`.
    fn print_response(&self, response: &impl Response) -> Result<ExitStatus> {
        self.print(response, || response.to_text().unwrap_or_default()).map(|()| ExitStatus::Success)
    }

    fn get_configured_root(&self) -> Option<&Path> {
        self.settings.is_set("root").then_some(&self.settings.client.root)
    }

    /// The directory that a command means when it is given none.
    fn get_default_directory(&self) -> PathBuf {
        self.get_configured_root().unwrap_or(Path::new(".")).to_owned()
    }

    /// For operations on `root` that need no history, which run in this process without a daemon.
    fn create_local_context(&self, root: &Path) -> RequestContext {
        let store = self.local_store.get_or_init(|| Store::open_detached(self.settings.paths.backup_directory.clone()));
        let client = store::Client { author: Author::Cli, id: None };
        RequestContext::new(store.clone(), Arc::new(Access::unrestricted(root.to_owned())), client)
    }
}

impl From<canvasd_config::Error> for Error {
    fn from(error: canvasd_config::Error) -> Self {
        Self::new(code::IO_ERROR, error.0)
    }
}

pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let (json, outcome) = match &arguments[..] {
        // Only a shim runs this command, and its client is waiting, so the parser is skipped.
        [_, name, config_directory, settings] if name == DETACHED_COMMAND => {
            (false, serve::run_detached(config_directory, settings))
        }
        _ => {
            let matches = build_command().get_matches_from(arguments);
            let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
            (cli.json, run_command(cli, &matches))
        }
    };
    match outcome.map_err(hints::add_hint) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            if !json || print_json(&error.to_json()).is_err() {
                print_warning(error);
            }
            ExitCode::from(2)
        }
    }
}

fn run_command(cli: Cli, matches: &ArgMatches) -> Result<ExitStatus> {
    let settings = Settings::load(collect_settings(matches)).map_err(|error| Error::invalid(error.0))?;
    let context = Context { settings, json: cli.json, local_store: OnceCell::new() };
    match (cli.command, context.settings.transport) {
        (Some(command), _) => command.run(&context),
        (None, None) if io::stdin().is_terminal() => {
            print_line(build_command().render_help()).map(|()| ExitStatus::Success)
        }
        (None, transport) => serve::run_with_transport(&context, transport.unwrap_or(Transport::Stdio)),
    }
}

/// The whole command line, with the settings that the shim also accepts.
fn build_command() -> clap::Command {
    Cli::command().args_override_self(true).args(FLAGS.iter().map(build_setting_argument))
}

fn build_setting_argument(flag: &Flag) -> Arg {
    let argument = Arg::new(flag.name).long(flag.name).help(flag.format_help());
    let argument = argument.help_heading("Settings").global(true).action(ArgAction::Append);
    let argument = argument.hide_short_help(!matches!(flag.name, "root" | "config-dir"));
    match flag.value_name {
        Some(name) => argument.value_name(name),
        None => argument.num_args(0..=1).require_equals(true).value_name("BOOL").default_missing_value("true"),
    }
}

fn collect_settings(matches: &ArgMatches) -> Vec<RawSetting> {
    let get_values = |flag: &'static Flag| {
        matches.get_many::<String>(flag.name).into_iter().flatten().map(|value| flag.with_value(value.clone()))
    };
    FLAGS.iter().flat_map(get_values).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        let mut commands = vec![super::build_command()];
        while let Some(command) = commands.pop() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains("canvasd "), "`{}` has no example", command.get_name());
            for example in help.lines().filter_map(|line| line.strip_prefix("  canvasd ")) {
                let arguments = [" | ", " > ", " < ", " && ", " # ", "  "]
                    .iter()
                    .fold(example, |text, end| text.split(end).next().unwrap());
                // Every other segment is inside quotes, and so is one word.
                let segments = arguments.split(if arguments.contains('\'') { '\'' } else { '"' }).enumerate();
                let words = segments.flat_map(|(index, segment)| {
                    if index % 2 == 1 { vec![segment] } else { segment.split_whitespace().collect() }
                });
                let parsed = super::build_command().try_get_matches_from(["canvasd"].into_iter().chain(words));
                assert!(parsed.is_ok(), "{example}: {}", parsed.unwrap_err());
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
