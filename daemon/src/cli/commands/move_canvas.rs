use crate::cli::client::Client;
use crate::cli::locate::{is_directory, locate_canvas};
use crate::cli::{Context, ExitStatus};
use crate::error::{Error, Result};
use operations::move_canvas::MoveCanvasRequest;
use std::path::PathBuf;

/// Rename or move a canvas with its history, and update the links to it
///
/// A move never replaces a file.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  canvasd move plan.canvas roadmap.canvas\n  canvasd move plan.canvas archive/")]
pub struct Args {
    path: PathBuf,
    /// The new path, or a directory
    to: PathBuf,
    /// Fail unless the canvas is at this revision
    #[arg(long, value_name = "REVISION")]
    expected_revision: Option<u64>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let source = locate_canvas(context, &args.path)?;
    let to = if is_directory(&args.to) { args.to.join(args.path.file_name().unwrap_or_default()) } else { args.to };
    let destination = locate_canvas(context, &to)?;
    let current_directory = store::resolve_real_path(".".as_ref());
    // Outside a configured root or a vault, the two paths are in different workspaces unless they share a directory.
    let resolve_under =
        |root: &PathBuf| Some((root.clone(), source.to_name_under(root)?, destination.to_name_under(root)?));
    let (root, filename, to) = [&source.root, &destination.root, &current_directory]
        .into_iter()
        .find_map(resolve_under)
        .ok_or_else(|| Error::invalid("the paths are in different workspaces; pass a --root that contains both"))?;
    let request = MoveCanvasRequest { filename, to, expected_revision: args.expected_revision };
    context.print_response(&Client::connect(context, &root)?.call(&request)?)
}
