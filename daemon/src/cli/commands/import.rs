use crate::cli::batch::{reserve_output_path, run_batch};
use crate::cli::client::Client;
use crate::cli::hints::add_overwrite_hint;
use crate::cli::input::{create_enum_parser, read_text};
use crate::cli::locate::{is_directory, locate_path};
use crate::cli::{Context, ExitStatus};
use crate::error::{Error, Result};
use draw::convert::{Palette, SourceFormat};
use draw::layout::Direction;
use operations::InitialLayout;
use operations::create_canvas::CreateCanvasRequest;
use operations::{Response, WriteResponse};
use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// Create canvases from Mermaid diagrams or Markdown outlines
///
/// Each canvas is laid out and saved beside its source, under the same name.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  canvasd import flow.mmd
  canvasd import notes/*.md -o ~/Vault/Maps/
  canvasd import README.md --format mermaid -o design.canvas")]
pub struct Args {
    /// Source files, or - for standard input
    #[arg(required = true)]
    files: Vec<String>,
    /// With mermaid, a Markdown file gives its first Mermaid block [default: by extension and content]
    #[arg(long, short, alias = "from", value_parser = create_enum_parser::<SourceFormat>(&[]))]
    format: Option<SourceFormat>,
    /// A canvas, or a directory for them
    #[arg(long, short)]
    output: Option<PathBuf>,
    /// Replace canvases that exist
    #[arg(long)]
    overwrite: bool,
    /// [default: what suits the source]
    #[arg(long, value_parser = create_enum_parser::<InitialLayout>(&[]))]
    algorithm: Option<InitialLayout>,
    /// The way that edges point [default: the source's own, or what suits a screen]
    #[arg(long, value_parser = create_enum_parser::<Direction>(&[]))]
    direction: Option<Direction>,
    /// Colour groups and kinds of card [default: auto, unless the source has colours]
    #[arg(long, value_parser = create_enum_parser::<Palette>(&[]))]
    palette: Option<Palette>,
    /// How many outline levels become cards; deeper ones stay as text [default: all]
    #[arg(long)]
    max_depth: Option<NonZeroUsize>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let mut reserved_paths = HashSet::new();
    let mut import_input_file = |file: &String| {
        let output_path = reserve_output_path(&mut reserved_paths, resolve_output_path(file, &args)?)?;
        import_file(context, &args, Path::new(file), &output_path)
    };
    if let [file] = &args.files[..] {
        return context.print_response(&import_input_file(file)?);
    }
    if args.output.as_deref().is_some_and(|output| store::name::is_canvas(&output.to_string_lossy())) {
        return Err(Error::invalid("several sources need a directory as --output"));
    }
    run_batch(context, &args.files, import_input_file, |response| response.to_text().unwrap_or_default())
}

fn resolve_output_path(file: &str, args: &Args) -> Result<PathBuf> {
    let default_path = Path::new(file).with_extension("canvas");
    let path = match args.output.as_deref() {
        Some(output) if args.files.len() == 1 && !is_directory(output) => output.to_owned(),
        _ if file == "-" => return Err(Error::invalid("standard input needs a canvas as --output")),
        Some(directory) => directory.join(default_path.file_name().unwrap_or_default()),
        None => default_path,
    };
    Ok(canvasd_config::resolve_path(&path)?)
}

fn import_file(context: &Context, args: &Args, file: &Path, output_path: &Path) -> Result<WriteResponse> {
    let source = read_text(file, draw::convert::MAX_SOURCE_BYTES)?;
    let location = locate_path(context, output_path)?;
    let request = CreateCanvasRequest {
        filename: location.filename,
        source_format: args.format.or(has_mermaid_extension(file).then_some(SourceFormat::Mermaid)),
        source: Some(source),
        layout: args.algorithm,
        direction: args.direction,
        palette: args.palette,
        max_depth: args.max_depth,
        date_prefix: Some(false),
        overwrite: Some(args.overwrite),
        ..Default::default()
    };
    Client::connect(context, &location.root)?.call(&request).map_err(add_overwrite_hint)
}

fn has_mermaid_extension(file: &Path) -> bool {
    file.extension()
        .is_some_and(|extension| ["mmd", "mermaid"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}
