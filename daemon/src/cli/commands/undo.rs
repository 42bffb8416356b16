use crate::cli::client::Client;
use crate::cli::locate::{Location, locate_canvas};
use crate::cli::{Context, ExitStatus};
use crate::error::Result;
use canvasd_config::ipc::ClientKind;
use operations::redo::RedoRequest;
use operations::undo::UndoRequest;
use std::path::PathBuf;

/// Undo a canvas's latest change, whoever made it; exit with 1 if there is none
///
/// Run it again for the change before. An undo is a new revision, so nothing is erased.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  canvasd undo plan.canvas\n  canvasd undo plan.canvas --to-revision 12")]
pub struct Args {
    path: PathBuf,
    /// Undo this revision, keeping later work
    #[arg(long)]
    revision: Option<u64>,
    /// Restore the canvas as it was at this revision
    #[arg(long, visible_alias = "to", value_name = "REVISION", conflicts_with_all = ["revision", "redo"])]
    to_revision: Option<u64>,
    /// Redo the latest undo; with --revision, restore what that stale save dropped
    #[arg(long)]
    redo: bool,
}

pub fn run(context: &Context, Args { path, revision, to_revision, redo }: Args) -> Result<ExitStatus> {
    let Location { root, filename } = locate_canvas(context, &path)?;
    let client = Client::connect_as(context, &root, ClientKind::UndoCommand)?;
    let response = match redo {
        true => client.call(&RedoRequest { filename, revision, expected_revision: None })?,
        false => client.call(&UndoRequest { filename, revision, to_revision, expected_revision: None })?,
    };
    context.print_response(&response)?;
    Ok(response.write.changed.into())
}
