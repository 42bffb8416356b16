use crate::browser::launch_browser;
use crate::cli::locate::locate_path;
use crate::cli::{Context, ExitStatus, client, print_warning};
use crate::error::{Error, Result, code};
use canvasd_config::{ipc::ControlRequest, resolve_path};
use serde_json::json;
use std::path::{Path, PathBuf};
use store::{CanvasName, find_vault_root, name};

/// Open the editor in the browser, on a directory or a canvas
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  canvasd open ~/Vault\n  canvasd open plans/q1.canvas --no-browser")]
pub struct Args {
    /// A directory or a canvas [default: the root if one is set, else the vault or directory that you are in]
    path: Option<PathBuf>,
    /// Only print the link, which pairs one browser within five minutes
    #[arg(long)]
    no_browser: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let (root, canvas) = resolve_target(args.path.as_deref(), context)?;
    client::start_daemon(context)?;
    let link: Option<String> = client::send_control_request(context, ControlRequest::EditorLink { root, canvas })?;
    let link = link.ok_or_else(|| Error::new(code::IO_ERROR, "the daemon stopped as it was starting; try again"))?;
    context.print(&json!({ "url": link }), || &link)?;
    if !args.no_browser && launch_browser(&context.settings.paths, &link).is_err() {
        print_warning("no browser could be opened; open the link manually");
    }
    Ok(ExitStatus::Success)
}

/// Returns the root to open, and the canvas in it.
fn resolve_target(path: Option<&Path>, context: &Context) -> Result<(PathBuf, Option<String>)> {
    let Some(path) = path else {
        let root = resolve_path(&context.get_default_directory())?;
        let vault = find_vault_root(&root).filter(|_| !context.settings.is_set("root"));
        return Ok((vault.unwrap_or(&root).to_owned(), None));
    };
    let location = locate_path(context, path)?;
    if location.filename.is_empty() {
        return Ok((location.root, None));
    }
    // The editor explains an unreadable canvas, and offers its last good revision.
    let canvas =
        match context.create_local_context(&location.root).read_snapshot(&location.filename, None).map_err(Error::from)
        {
            Ok(snapshot) => snapshot.filename.into(),
            Err(error) if error.code == code::UNREADABLE => CanvasName::parse(&location.filename)?.into(),
            Err(error) if is_new_directory(&location.filename, &error) => return Ok((resolve_path(path)?, None)),
            Err(error) => return Err(error),
        };
    Ok((location.root, Some(canvas)))
}

/// A root is created by its first write, so a missing path that resembles no canvas is treated as one.
fn is_new_directory(name: &str, error: &Error) -> bool {
    let resembles_canvas = error.details.get("suggestions").is_some_and(|names| names.get(0).is_some());
    error.code == code::NOT_FOUND && !name::is_canvas(name) && !resembles_canvas
}
