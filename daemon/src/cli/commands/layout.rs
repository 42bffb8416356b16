use crate::cli::batch::run_batch;
use crate::cli::client::Client;
use crate::cli::input::create_enum_parser;
use crate::cli::locate::{Location, locate_canvases};
use crate::cli::{Context, ExitStatus};
use crate::error::Result;
use draw::layout::{Algorithm, Direction};
use operations::Response;
use operations::layout_canvas::LayoutCanvasRequest;
use std::path::PathBuf;

/// Lay out, tidy, align or distribute canvases in place
///
/// Groups keep their members. Each layout is one revision, which `canvasd undo` reverts.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  canvasd layout plan.canvas --direction down
  canvasd layout plan.canvas --algorithm align_left --id a --id b
  canvasd layout ~/Vault/Boards --algorithm tidy --fit-text")]
pub struct Args {
    /// Canvases, or directories of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[arg(long, short, default_value = "auto", value_parser = create_enum_parser::<Algorithm>(&[]))]
    algorithm: Algorithm,
    /// The direction of the edges [default: the present one, or whichever fits a screen]
    #[arg(long, short, value_parser = create_enum_parser::<Direction>(&[]))]
    direction: Option<Direction>,
    /// The number of columns of a grid
    #[arg(long, value_name = "COUNT")]
    columns: Option<usize>,
    /// Move only this node and its members; repeatable
    #[arg(long = "id", value_name = "ID")]
    ids: Option<Vec<String>>,
    /// Resize text cards to their text first
    #[arg(long)]
    fit_text: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let mut locations = Vec::new();
    for path in &args.paths {
        locations.extend(locate_canvases(context, path)?);
    }
    // One workspace's canvases are adjacent, and there may be more workspaces than the daemon accepts connections.
    let mut connection: Option<(PathBuf, Client)> = None;
    let lay_out = |Location { root, filename }: &Location| {
        connection.take_if(|(connected_root, _)| connected_root != root);
        let (_, client) = match &connection {
            Some(connection) => connection,
            None => connection.insert((root.clone(), Client::connect(context, root)?)),
        };
        client.call(&LayoutCanvasRequest {
            filename: filename.clone(),
            algorithm: Some(args.algorithm),
            direction: args.direction,
            columns: args.columns,
            ids: args.ids.clone(),
            fit_text: Some(args.fit_text),
            ..Default::default()
        })
    };
    run_batch(context, &locations, lay_out, |response| response.to_text().unwrap_or_default())
}
