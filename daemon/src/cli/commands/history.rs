use super::diff::format_change;
use crate::cli::client::{self, Client};
use crate::cli::locate::{Location, locate_path};
use crate::cli::{Context, ExitStatus, sanitize_line};
use crate::error::{Error, Result, code};
use canvasd_config::ipc::ControlRequest;
use operations::canvas_history::{CanvasHistoryRequest, RevisionSummary, StaleSave};
use serde_json::json;
use std::path::PathBuf;
use store::CanvasName;
use store::summary::format_count;

/// List a canvas's revisions, or clear history
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  canvasd history plan.canvas --since 12\n  canvasd history --clear")]
pub struct Args {
    /// A canvas; with --clear also a directory [default with --clear: everything]
    #[arg(required_unless_present = "clear")]
    path: Option<PathBuf>,
    /// Show only later revisions, and what they changed
    #[arg(long, value_name = "REVISION")]
    since: Option<u64>,
    /// Show at most this many revisions [default: 50]
    #[arg(long)]
    limit: Option<usize>,
    /// Delete every revision but the current one; revision numbers continue
    #[arg(long, conflicts_with_all = ["since", "limit"])]
    clear: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let Location { root, filename } = match args.path.map(|path| locate_path(context, &path)).transpose()? {
        Some(location) if !args.clear => location,
        location => return clear_history(context, location),
    };
    let request = CanvasHistoryRequest { filename, since: args.since, offset: None, limit: args.limit };
    let history = Client::connect(context, &root)?.call(&request)?;
    context.print(&history, || {
        let changes = history
            .changes
            .iter()
            .flat_map(|changes| [String::new()].into_iter().chain(changes.iter().map(format_change)));
        let revisions = history.revisions.iter().map(format_revision);
        revisions.chain(history.stale_saves.iter().map(format_stale_save)).chain(changes).collect::<Vec<_>>().join("\n")
    })?;
    Ok(ExitStatus::Success)
}

fn format_revision(RevisionSummary { revision, time, author, summary, .. }: &RevisionSummary) -> String {
    let time = time.to_zoned_datetime(jiff::tz::TimeZone::system());
    sanitize_line(&format!("{revision:>5}  {}  {author:12}  {summary}", time.strftime("%Y-%m-%d %H:%M:%S")))
}

fn format_stale_save(StaleSave { revision, .. }: &StaleSave) -> String {
    format!("Revision {revision} dropped changes; `canvasd undo PATH --redo --revision {revision}` restores them.")
}

fn clear_history(context: &Context, location: Option<Location>) -> Result<ExitStatus> {
    let within = location.map(|Location { root, filename }| -> Result<PathBuf> {
        let root = store::resolve_real_path(&root);
        Ok(if filename.is_empty() { root } else { root.join(CanvasName::parse(&filename)?.as_str()) })
    });
    client::start_daemon(context)?;
    let count: usize =
        client::send_control_request(context, ControlRequest::ClearHistory { within: within.transpose()? })?
            .ok_or_else(|| Error::new(code::IO_ERROR, "the daemon stopped; try again"))?;
    context.print(&json!({"forgotten": count}), || format!("Deleted {}.", format_count(count, "revision")))?;
    Ok(ExitStatus::Success)
}
