use crate::cli::client::Client;
use crate::cli::locate::locate_path;
use crate::cli::{Context, ExitStatus, print_json, print_line, print_warning, sanitize_line};
use crate::error::{Error, Result, code};
use operations::Operation;
use operations::list_canvases::{CanvasDetails, ListCanvasesRequest};
use std::path::PathBuf;

/// List the canvases in a directory and its subdirectories
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  canvasd list ~/Vault\n  canvasd list --details --json")]
pub struct Args {
    /// [default: the root, else this directory]
    directory: Option<PathBuf>,
    /// Also print each canvas's revision and its numbers of nodes and edges
    #[arg(long, short = 'l')]
    details: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let argument = args.directory.unwrap_or_else(|| context.get_default_directory());
    let location = locate_path(context, &argument)?;
    let directory = location.to_path();
    if !location.filename.is_empty() && !directory.is_dir() {
        return Err(Error::new(code::NOT_FOUND, format!("there is no directory {}", argument.display())));
    }
    let request = ListCanvasesRequest { details: Some(args.details), ..Default::default() };
    // The daemon is needed only for revision numbers.
    let response = match args.details {
        true => Client::connect(context, &directory)?.call(&request)?,
        false => request.execute(&context.create_local_context(&directory))?,
    };
    if context.json {
        return print_json(&response).map(|()| ExitStatus::Success);
    }
    response.skipped.iter().for_each(|skipped| print_warning(sanitize_line(&skipped.reason)));
    let lines = response.details.map_or(response.result, |details| details.iter().map(format_details).collect());
    lines.iter().try_for_each(|line| print_line(sanitize_line(line))).map(|()| ExitStatus::Success)
}

fn format_details(CanvasDetails { filename, revision, node_count, edge_count }: &CanvasDetails) -> String {
    format!("{filename}, revision {revision}: {node_count} nodes, {edge_count} edges")
}
