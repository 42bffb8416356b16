use crate::cli::client::Client;
use crate::cli::locate::locate_path;
use crate::cli::{Context, ExitStatus};
use crate::error::Result;
use operations::relink_files::RelinkFilesRequest;

/// Repair the file cards and links of every canvas after files were moved
///
/// Without arguments, each missing file that has exactly one file of its name elsewhere is replaced by that file.
/// `canvasd undo` reverts the change to a canvas.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  canvasd relink\n  canvasd relink inbox/Plan.md projects/Roadmap.md")]
pub struct Args {
    /// The old path of a file or directory, from the vault's root
    #[arg(requires = "to")]
    from: Option<String>,
    /// Its new path, from the vault's root
    to: Option<String>,
}

pub fn run(context: &Context, Args { from, to }: Args) -> Result<ExitStatus> {
    let location = locate_path(context, &context.get_default_directory())?;
    context.print_response(&Client::connect(context, &location.root)?.call(&RelinkFilesRequest { from, to })?)
}
