use crate::cli::client::Client;
use crate::cli::input::create_enum_parser;
use crate::cli::locate::locate_canvas;
use crate::cli::{Context, ExitStatus, print_json};
use crate::error::Result;
use operations::read_canvas::{ReadCanvasRequest, View};
use std::path::PathBuf;

/// Print a canvas, or a part of it, as an outline or as JSON; exit with 1 if an --id does not exist
#[derive(clap::Args)]
#[command(after_help = "Examples:
  canvasd read plan.canvas
  canvasd read plan.canvas --around launch --depth 2
  canvasd read plan.canvas --revision 12 --json | jq .nodes")]
pub struct Args {
    path: PathBuf,
    /// [default: json with --json, else outline]
    #[arg(long, value_parser = create_enum_parser::<View>(&[]))]
    view: Option<View>,
    /// Select this node or edge; repeatable
    #[arg(long = "id", value_name = "ID")]
    ids: Option<Vec<String>>,
    /// Select this node and those within --depth edges of it
    #[arg(long, value_name = "ID")]
    around: Option<String>,
    /// [default: 1]
    #[arg(long, requires = "around")]
    depth: Option<u32>,
    /// Select this group and its members
    #[arg(long, value_name = "ID")]
    group: Option<String>,
    /// Read an earlier revision
    #[arg(long)]
    revision: Option<u64>,
    /// Also print the text that note cards show
    #[arg(long)]
    include_notes: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let Args { path, view, ids, around, depth, group, revision, include_notes } = args;
    let location = locate_canvas(context, &path)?;
    let view = view.or((!context.json).then_some(View::Outline));
    let request = ReadCanvasRequest {
        filename: location.filename,
        view,
        ids,
        around,
        depth,
        group,
        revision,
        include_notes: include_notes.then_some(true),
        ..Default::default()
    };
    // The daemon is needed for the revision number.
    let response = Client::connect(context, &location.root)?.call(&request)?;
    if view == Some(View::Outline) { context.print_response(&response).map(drop) } else { print_json(&response) }?;
    Ok(response.missing_ids.is_empty().into())
}
