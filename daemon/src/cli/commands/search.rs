use crate::cli::locate::locate_path;
use crate::cli::{Context, ExitStatus, print_warning, sanitize_line};
use crate::error::{Error, Result};
use operations::Operation;
use operations::search_canvases::{SearchCanvasesRequest, SearchMatch};
use std::path::PathBuf;

/// Find text in canvases, ignoring case and Unicode form; exit with 1 if there is none
#[derive(clap::Args)]
#[command(after_help = "Example:\n  canvasd search \"launch date\" ~/Vault")]
pub struct Args {
    query: String,
    /// A directory or one canvas [default: the root, else this directory]
    path: Option<PathBuf>,
    /// Show at most this many matches
    #[arg(long)]
    limit: Option<usize>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    if args.query.is_empty() {
        return Err(Error::invalid("the query is empty"));
    }
    let location = locate_path(context, &args.path.unwrap_or_else(|| context.get_default_directory()))?;
    let filename = Some(location.filename).filter(|filename| !filename.is_empty());
    let request =
        SearchCanvasesRequest { query: args.query, filename, offset: None, limit: args.limit.or(Some(usize::MAX)) };
    let response = request.execute(&context.create_local_context(&location.root))?;
    for skipped in response.skipped.iter().filter(|_| !context.json) {
        print_warning(format_args!("skipped: {}", sanitize_line(&skipped.reason)));
    }
    if context.json || !response.matches.is_empty() {
        let lines = response.matches.iter().map(|SearchMatch { filename, kind, id, field, snippet }| {
            sanitize_line(&format!("{filename}: {kind} {id} {field}: {snippet}"))
        });
        context.print(&response, || lines.collect::<Vec<_>>().join("\n"))?;
    }
    Ok((response.total > 0).into())
}
