//! Installs `canvasd serve` as a user service.

use crate::cli::installation::{clients::get_application_directory, executables::Executables};
use crate::cli::{Context, ExitStatus, print_bytes};
use crate::error::{Error, Result, code};
use canvasd_config::{home_dir, path_to_string};
use serde_json::json;
use std::{fs, path::PathBuf, process::Command};

/// Keep the daemon running as a systemd or launchd user service
///
/// Only HTTP clients and map pages need this, because a stdio client starts the daemon itself.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  canvasd service install --root ~/Vault\n  canvasd service uninstall")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The service manager [default: this system's]
    #[arg(long, global = true)]
    manager: Option<Manager>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install and start the service, with every setting given here
    #[command(after_help = "Example:\n  canvasd service install --root ~/Vault --port 8765")]
    Install {
        /// Print the service file instead of installing it
        #[arg(long)]
        print: bool,
    },
    /// Stop and remove the service
    #[command(after_help = "Example:\n  canvasd service uninstall")]
    Uninstall,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Manager {
    Systemd,
    Launchd,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let native = if cfg!(target_os = "macos") { Manager::Launchd } else { Manager::Systemd };
    let Some(manager) = args.manager.or(cfg!(unix).then_some(native)) else {
        let text = "Windows needs no service: the shim starts the daemon when a client launches it.";
        return context.print(&json!({ "installed": false }), || text).map(|()| ExitStatus::Negative);
    };
    let file = manager.find_service_file()?;
    let (installed, text) = match args.action {
        Action::Install { print: true } => {
            return print_bytes(manager.format_definition(context)?.as_bytes()).map(|()| ExitStatus::Success);
        }
        Action::Install { print: false } => {
            let definition = manager.format_definition(context)?;
            context.settings.paths.create_directories()?;
            let result = fs::create_dir_all(file.parent().unwrap_or(&file)).and_then(|()| fs::write(&file, definition));
            result.map_err(canvasd_config::Error::io("write", &file))?;
            manager.start_service()?;
            (true, format!("Installed {} and started the service.", file.display()))
        }
        Action::Uninstall if !file.exists() => (false, "The service is not installed.".to_owned()),
        Action::Uninstall => {
            // The file must be removable even if the manager never loaded it.
            let stop_result = manager.stop_service();
            fs::remove_file(&file).map_err(canvasd_config::Error::io("remove", &file))?;
            stop_result.unwrap_or_else(crate::cli::print_warning);
            (false, format!("Removed {}. Clients start the daemon themselves again.", file.display()))
        }
    };
    context.print(&json!({ "installed": installed, "file": file.to_string_lossy() }), || text)?;
    Ok(ExitStatus::Success)
}

impl Manager {
    fn find_service_file(self) -> Result<PathBuf> {
        let home = home_dir()?;
        Ok(match self {
            Self::Systemd => get_application_directory(&home).join("systemd/user/canvasd.service"),
            Self::Launchd => home.join("Library/LaunchAgents/canvasd.plist"),
        })
    }

    fn format_definition(self, context: &Context) -> Result<String> {
        let settings = &context.settings;
        if settings.transport.is_some_and(|transport| transport.has_stdio()) {
            return Err(Error::invalid("a service has no stdio; use --transport http, streamable-http or sse"));
        }
        let program = path_to_string(&Executables::install()?.daemon)?;
        let arguments = [vec!["serve".to_owned()], settings.to_arguments()?].concat();
        if let Some(invalid) = arguments.iter().chain([&program]).find(|argument| argument.contains(char::is_control)) {
            return Err(Error::invalid(format!("a service file cannot contain the control character in {invalid:?}")));
        }
        Ok(match self {
            Self::Systemd => {
                // systemd expands variables in the arguments, but not in the program's path.
                let arguments = arguments.iter().map(|argument| quote_for_systemd(&argument.replace('$', "$$")));
                let words: Vec<_> = [quote_for_systemd(&program)].into_iter().chain(arguments).collect();
                include_str!("../../../../packaging/canvasd.service").replace("@COMMAND@", &words.join(" "))
            }
            Self::Launchd => {
                let words: Vec<_> =
                    [&program].into_iter().chain(&arguments).map(|word| format_plist_string(word)).collect();
                include_str!("../../../../packaging/canvasd.plist")
                    .replace("<string>@HOME@</string>", &format_plist_string(&path_to_string(&home_dir()?)?))
                    .replace("<string>@LOG@</string>", &format_plist_string(&path_to_string(&settings.paths.log_file)?))
                    .replace("<string>@COMMAND@</string>", &words.join("\n    "))
            }
        })
    }

    /// Also restarts a running service, so that new settings take effect.
    fn start_service(self) -> Result<()> {
        match self {
            Self::Systemd => {
                run_command("systemctl", &["--user", "daemon-reload"])?;
                run_command("systemctl", &["--user", "enable", "canvasd.service"])?;
                run_command("systemctl", &["--user", "restart", "canvasd.service"])
            }
            Self::Launchd => {
                let _ = self.stop_service();
                run_command("launchctl", &["load", "-w", &path_to_string(&self.find_service_file()?)?])
            }
        }
    }

    fn stop_service(self) -> Result<()> {
        match self {
            Self::Systemd => run_command("systemctl", &["--user", "disable", "--now", "canvasd.service"]),
            Self::Launchd => run_command("launchctl", &["unload", &path_to_string(&self.find_service_file()?)?]),
        }
    }
}

fn quote_for_systemd(word: &str) -> String {
    let is_plain = word.chars().all(|character| character.is_ascii_alphanumeric() || "-_./:=,".contains(character));
    if is_plain && !word.is_empty() {
        return word.to_owned();
    }
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
}

fn format_plist_string(text: &str) -> String {
    format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}

fn run_command(program: &str, arguments: &[&str]) -> Result<()> {
    let cause = match Command::new(program).args(arguments).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(error) => error.to_string(),
    };
    let command = format!("{program} {}", arguments.join(" "));
    Err(Error::new(
        code::IO_ERROR,
        format!("`{command}` failed: {cause}\nClients can still start the daemon themselves."),
    ))
}
