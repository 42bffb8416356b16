use crate::cli::client::Client;
use crate::cli::input::{parse_request, require_json_object};
use crate::cli::locate::locate_canvas;
use crate::cli::{Context, ExitStatus};
use crate::error::Result;
use operations::edit_canvas::EditCanvasRequest;
use std::path::PathBuf;

/// Add, update and remove nodes and edges, all or nothing
///
/// The JSON has the arguments of the tool edit_canvas, other than `filename`: add_nodes, update_nodes, add_edges,
/// update_edges, remove_edge_ids, remove_node_ids and so on.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  canvasd edit plan.canvas '{"update_nodes": [{"id": "a", "color": "1"}]}'
  canvasd edit plan.canvas --expected-revision 12 < changes.json"#)]
pub struct Args {
    path: PathBuf,
    /// A JSON object [default: standard input]
    #[arg(value_name = "JSON")]
    arguments: Option<String>,
    /// Fail unless the canvas is at this revision
    #[arg(long, value_name = "REVISION")]
    expected_revision: Option<u64>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let location = locate_canvas(context, &args.path)?;
    let mut request: EditCanvasRequest = parse_request(require_json_object(args.arguments)?, &location.filename)?;
    request.expected_revision = args.expected_revision.or(request.expected_revision);
    context.print_response(&Client::connect(context, &location.root)?.call(&request)?)
}
