use crate::cli::client::Client;
use crate::cli::hints::add_overwrite_hint;
use crate::cli::input::{create_enum_parser, parse_request, require_json_object};
use crate::cli::locate::locate_canvas;
use crate::cli::{Context, ExitStatus, print_warning};
use crate::error::Result;
use draw::layout::Direction;
use operations::create_canvas::CreateCanvasRequest;
use operations::{InitialLayout, JsonObject};
use std::path::PathBuf;

/// Create a canvas from nodes and edges in JSON
///
/// The JSON has the arguments of the tool create_canvas, other than `filename`. It may also be a canvas file or the
/// output of `canvasd read --json`. Omitted positions, sizes and edge sides are chosen by the layout.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  canvasd create plan.canvas '{"nodes": [{"id": "a", "type": "text", "text": "Start"}]}'
  canvasd create design.canvas --direction down < design.json"#)]
pub struct Args {
    path: PathBuf,
    /// A JSON object [default: standard input]
    #[arg(value_name = "JSON")]
    arguments: Option<String>,
    /// [default: auto]
    #[arg(long, short, alias = "layout", value_parser = create_enum_parser::<InitialLayout>(&[]))]
    algorithm: Option<InitialLayout>,
    /// The way that edges point [default: whichever suits a screen]
    #[arg(long, short, value_parser = create_enum_parser::<Direction>(&[]))]
    direction: Option<Direction>,
    /// Replace the canvas if it exists
    #[arg(long)]
    overwrite: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let location = locate_canvas(context, &args.path)?;
    let mut arguments = require_json_object(args.arguments)?;
    remove_canvas_properties(&mut arguments);
    let mut request: CreateCanvasRequest = parse_request(arguments, &location.filename)?;
    request.layout = args.algorithm.or(request.layout);
    request.direction = args.direction.or(request.direction);
    request.overwrite = args.overwrite.then_some(true).or(request.overwrite);
    request.date_prefix.get_or_insert(false);
    context.print_response(&Client::connect(context, &location.root)?.call(&request).map_err(add_overwrite_hint)?)
}

/// Removes the keys that a canvas file, or the output of `canvasd read --json`, has besides its nodes and edges.
fn remove_canvas_properties(arguments: &mut JsonObject) {
    if arguments.take("revision").is_some() {
        for name in ["filename", "node_count", "edge_count", "next_offset", "missing_ids", "notice"] {
            arguments.take(name);
        }
    }
    if arguments.take("metadata").is_some() {
        print_warning("only the nodes and edges were copied, not `metadata`");
    }
}
