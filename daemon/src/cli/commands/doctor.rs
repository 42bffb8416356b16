use crate::cli::client::{self, Client};
use crate::cli::installation::clients::{McpClient, read_config_file};
use crate::cli::installation::executables::{Executables, is_in_package_directory};
use crate::cli::installation::{entry::Entry, probe::count_tools};
use crate::cli::{Context, ExitStatus, sanitize_line};
use crate::error::{Result, get_privacy_hint};
use canvas::{Canvas, Node};
use canvasd_config::ipc::{ControlRequest, DaemonInfo};
use canvasd_config::{Credentials, Paths, resolve_path, version};
use canvasd_shim::{connection, launcher};
use clap::ValueEnum;
use draw::render;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Check the installation and suggest fixes; exit with 1 if there is a problem
///
/// It checks the executables, daemon, port, roots, watchers, history, tokens and fonts, and launches each client's
/// entry to see that it responds. If no daemon is running, it starts one for the duration of the check.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  canvasd doctor --root ~/Vault")]
pub struct Args {}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// It works, but possibly not as the user expects.
    Warning,
    Problem,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    level: Level,
    /// Unless `level` is `Ok`, it ends with a remedy.
    message: String,
}

#[derive(Default)]
struct Report {
    checks: Vec<Check>,
    /// Every root in the settings or in a client's entry.
    roots: BTreeSet<PathBuf>,
}

pub fn run(context: &Context) -> Result<ExitStatus> {
    let mut report = Report::default();
    report.roots.extend(context.settings.is_set("root").then(|| context.settings.client.root.clone()));
    report.check_executables()?;
    let paths = &context.settings.paths;
    run_with_temporary_daemon(paths, |was_running| {
        // The daemon starts first, so that it has these settings and not those of an entry.
        let daemon = client::start_daemon(context);
        report.check_entries(paths)?;
        if let Err(error) = daemon.and_then(|daemon| report.check_daemon(context, daemon, was_running)) {
            report.add_check("daemon", Level::Problem, error.message);
        }
        Ok(())
    })?;
    report.check_legacy_directories(paths)?;
    report.check_tokens(context);
    report.check_fonts();

    let is_healthy = report.checks.iter().all(|check| check.level != Level::Problem);
    context.print(&json!({ "healthy": is_healthy, "checks": report.checks }), || {
        let format_check = |check: &Check| {
            format!(
                "{:9}{:10}{}",
                format!("{:?}", check.level).to_lowercase(),
                check.name,
                sanitize_line(&check.message)
            )
        };
        report.checks.iter().map(format_check).collect::<Vec<_>>().join("\n")
    })?;
    Ok(is_healthy.into())
}

/// Passes `check` whether the daemon of `paths` is running, and afterwards stops it if it was not.
fn run_with_temporary_daemon<T>(paths: &Paths, check: impl FnOnce(bool) -> Result<T>) -> Result<T> {
    let was_running = !matches!(connection::send_control_request::<Value>(paths, ControlRequest::Status), Ok(None));
    let result = check(was_running);
    if !was_running {
        connection::request_shutdown(paths, ControlRequest::Stop)?;
    }
    result
}

/// Returns the level of `entry`, and a clause that describes it.
fn inspect_entry(entry: &Entry) -> (Level, String) {
    let executable = Path::new(&entry.command);
    let is_canvasd = executable.file_stem().is_some_and(|stem| stem == "canvasd" || stem == "canvasd-shim");
    match (count_tools(entry), is_canvasd.then(|| launcher::query_version(executable)).flatten()) {
        (Err(cause), _) => (Level::Problem, cause),
        (_, Some(other)) if other != version() => (Level::Warning, format!("is version {other}")),
        _ if is_canvasd && is_in_package_directory(executable) => {
            (Level::Warning, "a package manager may delete".into())
        }
        (Ok(tool_count), _) => (Level::Ok, format!("responds with {tool_count} tools")),
    }
}

impl Report {
    fn add_check(&mut self, name: &'static str, level: Level, message: impl Into<String>) {
        self.checks.push(Check { name, level, message: message.into() });
    }

    fn check_executables(&mut self) -> Result<()> {
        let (level, message) = match Executables::find()?.shim.and_then(|shim| launcher::query_version(&shim)) {
            Some(shim) if shim == version() => (Level::Ok, format!("canvasd and canvasd-shim are {shim}")),
            Some(shim) => (Level::Warning, format!("canvasd is {}, its shim {shim}. Reinstall both.", version())),
            None => {
                (Level::Warning, "No working canvasd-shim is beside canvasd. Install both into one directory.".into())
            }
        };
        self.add_check("versions", level, message);
        Ok(())
    }

    fn check_entries(&mut self, paths: &Paths) -> Result<()> {
        let initial_count = self.checks.len();
        for &client in McpClient::value_variants() {
            let (title, file) = (client.title(), client.find_config_file()?);
            let entry =
                match read_config_file(&file).and_then(|text| client.format().read_entry(&text.unwrap_or_default())) {
                    Ok(Some(entry)) => entry,
                    Ok(None) => continue,
                    Err(cause) => {
                        self.add_check(
                            "clients",
                            Level::Warning,
                            format!("Cannot read {}: {cause}. Repair it.", file.display()),
                        );
                        continue;
                    }
                };
            let get_path = |name| entry.get_setting(name).and_then(|path| resolve_path(Path::new(path)).ok());
            self.roots.extend(get_path("root"));
            let entry_paths = get_path("config-dir").map_or_else(|| paths.clone(), Paths::new);
            let (level, state) = run_with_temporary_daemon(&entry_paths, |_| Ok(inspect_entry(&entry)))?;
            let name = client.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
            let remedy =
                if level == Level::Ok { String::new() } else { format!(". Run `canvasd setup {name} --root DIR`.") };
            self.add_check("clients", level, format!("{title} launches {}, which {state}{remedy}", entry.command));
        }
        if self.checks.len() == initial_count {
            self.add_check("clients", Level::Warning, "No client has an entry. Run `canvasd setup CLIENT --root DIR`.");
        }
        Ok(())
    }

    fn check_legacy_directories(&mut self, paths: &Paths) -> Result<()> {
        let legacy_directories = canvasd_config::list_legacy_config_directories(&canvasd_config::home_dir()?);
        for directory in legacy_directories.iter().filter(|_| cfg!(windows)) {
            let remedy = match *directory == paths.config_directory {
                true => "Quit your MCP clients and run `canvasd stop`; the next command then moves it.",
                false => "It is no longer used; pass it as --config-dir to read its history, or delete it.",
            };
            self.add_check(
                "daemon",
                Level::Warning,
                format!("{} is from an earlier version. {remedy}", directory.display()),
            );
        }
        Ok(())
    }

    fn check_daemon(&mut self, context: &Context, daemon: DaemonInfo, was_running: bool) -> Result<()> {
        let state = if was_running { format!("is running as process {}", daemon.pid) } else { "starts".into() };
        let directory = context.settings.paths.config_directory.display();
        self.add_check("daemon", Level::Ok, format!("{} {state}; its files are in {directory}", daemon.version));
        for mismatch in launcher::list_setting_mismatches(&context.settings, &daemon) {
            self.add_check("daemon", Level::Warning, mismatch);
        }

        let (port, requested_port) = (daemon.settings.port, context.settings.daemon.port);
        if port == requested_port || requested_port == 0 || !daemon.detached {
            self.add_check("port", Level::Ok, port.to_string());
        } else {
            let remedy = "To fix the port for HTTP clients, set a free `port` in config.toml and run `canvasd stop`.";
            self.add_check("port", Level::Warning, format!("The daemon uses {port}, not {requested_port}. {remedy}"));
        }

        self.roots.extend(daemon.settings.http_root);
        self.check_store(context)
    }

    fn check_store(&mut self, context: &Context) -> Result<()> {
        let query_status =
            || client::send_control_request::<Value>(context, ControlRequest::Status).map(Option::unwrap_or_default);
        for root in std::mem::take(&mut self.roots) {
            let name = root.display();
            if !root.exists() {
                let remedy = "The first canvas creates it; if the path is wrong, correct --root.";
                self.add_check("folder", Level::Warning, format!("{name} does not exist. {remedy}"));
                continue;
            }
            if let Err(cause) = fs::read_dir(&root) {
                let remedy =
                    get_privacy_hint(&cause, std::env::consts::OS).unwrap_or("Check --root and the permissions.");
                self.add_check("folder", Level::Problem, format!("{name}: {cause}. {remedy}"));
                continue;
            }
            // The daemon needs its own permission, and watches a root only while a client has it open.
            let client = Client::connect(context, &root)?;
            if let Err(error) = client.call_tool("list_canvases", &json!({ "limit": 1 })) {
                self.add_check("folder", Level::Problem, format!("{name}: {error} Check --root and the permissions."));
                continue;
            }
            let status = query_status()?;
            let mut workspaces = status["store"]["folders"].as_array().into_iter().flatten();
            let state =
                workspaces.find(|workspace| workspace["path"].as_str() == root.to_str()).unwrap_or(&Value::Null);
            if fs::metadata(&root).is_ok_and(|metadata| metadata.permissions().readonly()) {
                self.add_check(
                    "folder",
                    Level::Warning,
                    format!("{name} is read-only. Allow writing, or use --read-only."),
                );
            } else {
                self.add_check("folder", Level::Ok, super::status::format_workspace(state));
            }
            match state["watch_problem"].as_str() {
                Some(problem) => self.add_check("watcher", Level::Warning, format!("{name} is polled: {problem}")),
                None => self.add_check("watcher", Level::Ok, format!("{name} is watched")),
            }
        }

        let (store, directory) = (&query_status()?["store"], context.settings.paths.history_directory.display());
        let megabytes = store["history_bytes"].as_f64().unwrap_or_default() / 1e6;
        let remedy = "Check the permissions and free space of that directory, then run `canvasd stop`.";
        match store["history_problem"].as_str() {
            Some(problem) => self.add_check("history", Level::Problem, format!("{directory}: {problem} {remedy}")),
            None => self.add_check("history", Level::Ok, format!("{megabytes:.1} MB in {directory}")),
        }
        Ok(())
    }

    fn check_tokens(&mut self, context: &Context) {
        match Credentials::load(&context.settings.paths) {
            Ok(Some(_)) => self.add_check("tokens", Level::Ok, "`canvasd pair` shows them"),
            Ok(None) => self.add_check("tokens", Level::Ok, "None yet; `canvasd pair` generates them"),
            Err(error) => self.add_check("tokens", Level::Problem, error.0),
        }
    }

    fn check_fonts(&mut self) {
        let sample = Canvas::default().with_node(Node::text("sample", "汉字 かな 한글 🙂").sized(400, 100));
        let limits = render::Limits { max_side: 400, max_bytes: usize::MAX };
        match render::render_png(&sample, &render::Options::default(), limits).map(|mut image| image.warnings.pop()) {
            Ok(None) => self.add_check("fonts", Level::Ok, "Images can show Chinese, Japanese, Korean and emoji"),
            Ok(Some(advice)) => self.add_check("fonts", Level::Warning, advice),
            Err(error) => self.add_check("fonts", Level::Problem, error.to_string()),
        }
    }
}
