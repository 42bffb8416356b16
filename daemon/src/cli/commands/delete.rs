use crate::cli::client::Client;
use crate::cli::locate::locate_canvas;
use crate::cli::{Context, ExitStatus};
use crate::error::Result;
use operations::delete_canvas::DeleteCanvasRequest;
use std::path::PathBuf;

/// Delete a canvas; `canvasd undo` restores it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  canvasd delete draft.canvas")]
pub struct Args {
    path: PathBuf,
    /// Fail unless the canvas is at this revision
    #[arg(long, value_name = "REVISION")]
    expected_revision: Option<u64>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let location = locate_canvas(context, &args.path)?;
    let request = DeleteCanvasRequest { filename: location.filename, expected_revision: args.expected_revision };
    context.print_response(&Client::connect(context, &location.root)?.call(&request)?)
}
