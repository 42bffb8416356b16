use crate::cli::batch::{reserve_output_path, run_batch};
use crate::cli::hints::add_overwrite_hint;
use crate::cli::input::create_enum_parser;
use crate::cli::locate::{Location, is_directory, locate_canvases};
use crate::cli::output::sanitize_text;
use crate::cli::{Context, ExitStatus, print_bytes, print_json, print_warning, sanitize_line};
use crate::error::{Error, Result, code};
use canvasd_config::resolve_path;
use draw::render::{EdgeStyle, Theme};
use operations::export_canvas::{Background, Export, ExportCanvasRequest, ExportCanvasResponse, ExportFormat, Pages};
use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

/// Export canvases as images, slides or text
///
/// One canvas in a text format goes to standard output. A PNG or PDF, and each of several canvases, is saved beside its
/// canvas. Images show the notes and images that cards point at.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  canvasd export plan.canvas -o plan.png
  canvasd export talk.canvas -o talk.pdf --pages groups --edge-style orthogonal
  canvasd export plan.canvas --format markdown
  canvasd export ~/Vault --format svg -o images/")]
pub struct Args {
    /// Canvases, or directories of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// [default: by the output's extension, else svg]
    #[arg(long, short, value_parser = create_enum_parser::<ExportFormat>(&["md"]))]
    format: Option<ExportFormat>,
    /// A file, a directory, or - for standard output
    #[arg(long, short)]
    output: Option<PathBuf>,
    /// Replace files that exist; one that is not an earlier export is backed up
    #[arg(long)]
    overwrite: bool,
    #[arg(long, default_value = "light", value_parser = create_enum_parser::<Theme>(&[]))]
    theme: Theme,
    /// Orthogonal edges run around the cards; curved ones are as Obsidian draws them
    #[arg(long, default_value = "curved", value_parser = create_enum_parser::<EdgeStyle>(&[]))]
    edge_style: EdgeStyle,
    /// Export only this node or edge, with a group's members; may be repeated
    #[arg(long = "id", value_name = "ID")]
    ids: Vec<String>,
    /// Make a slide of each top-level group, in a PDF or an HTML deck
    #[arg(long, value_parser = create_enum_parser::<Pages>(&[]))]
    pages: Option<Pages>,
    /// Output pixels for each canvas pixel [default: 2 for PNG, else 1]
    #[arg(long)]
    scale: Option<f64>,
    #[arg(long, default_value = "theme", value_parser = create_enum_parser::<Background>(&[]))]
    background: Background,
}

struct Source {
    location: Location,
    /// The canvas's path below the directory in the arguments, or else its file name.
    relative_name: String,
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.location.fmt(formatter)
    }
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let sources = list_sources(context, &args.paths)?;
    let output = args.output.as_deref();
    let is_stdout = output == Some(Path::new("-"));
    let output_file = output.filter(|output| !is_directory(output));
    let extension_format = output_file.and_then(ExportFormat::from_extension_of);
    let format = args.format.or(extension_format).unwrap_or(ExportFormat::Svg);
    let convert_source = |source: &Source| -> Result<Export> {
        let Location { root, filename } = &source.location;
        let request = ExportCanvasRequest {
            filename: filename.clone(),
            format,
            save_as: None,
            overwrite: None,
            theme: Some(args.theme),
            edge_style: Some(args.edge_style),
            ids: Some(args.ids.clone()),
            pages: args.pages,
            scale: args.scale,
            background: Some(args.background),
            offset: None,
        };
        let export = request.convert(&context.create_local_context(root))?;
        if let Some(warning) = export.warning.as_ref().filter(|_| !context.json) {
            print_warning(sanitize_line(&format!("{source}: {warning}")));
        }
        Ok(export)
    };
    let save_source =
        |source: &Source, path: PathBuf| save_file(context, convert_source(source)?, &path, args.overwrite);
    let get_default_path = |source: &Source| -> Result<PathBuf> {
        Ok(match output {
            Some(directory) => resolve_path(directory)?.join(format.get_default_name(&source.relative_name)),
            None => source.location.root.join(format.get_default_name(&source.location.filename)),
        })
    };

    if !matches!(&args.paths[..], [path] if !path.is_dir()) {
        if is_stdout || extension_format.is_some() {
            return Err(Error::invalid("several canvases need a directory as --output"));
        }
        let mut reserved_paths = HashSet::new();
        let export_source =
            |source: &Source| save_source(source, reserve_output_path(&mut reserved_paths, get_default_path(source)?)?);
        return run_batch(context, &sources, export_source, format_saved_export);
    }
    let source = &sources[0];
    let path = match output_file {
        _ if is_stdout || (output.is_none() && !format.is_binary()) => {
            return print_export(context, convert_source(source)?);
        }
        Some(file) => resolve_output_file(file, format, args.format.is_some())?,
        None => get_default_path(source)?,
    };
    let response = save_source(source, path)?;
    context.print(&response, || format_saved_export(&response)).map(|()| ExitStatus::Success)
}

fn print_export(context: &Context, export: Export) -> Result<ExitStatus> {
    match (export.format.is_binary(), context.json) {
        (true, true) => return Err(Error::invalid("this format cannot be printed as JSON; give a file as --output")),
        (true, false) => print_bytes(&export.bytes)?,
        (false, true) => print_json(&export.into_inline_response())?,
        (false, false) => {
            let sanitized = sanitize_text(&String::from_utf8_lossy(&export.bytes));
            if sanitized.as_bytes() != export.bytes {
                print_warning("control characters were replaced with spaces; --output FILE and --json keep them");
            }
            print_bytes(sanitized.as_bytes())?;
        }
    }
    Ok(ExitStatus::Success)
}

/// Saves `export` at the absolute `path`.
pub fn save_file(context: &Context, export: Export, path: &Path, overwrite: bool) -> Result<ExportCanvasResponse> {
    let workspace = context.create_local_context(path.parent().unwrap_or(path)).open_workspace()?;
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    export.save(&workspace, &file_name, overwrite).map_err(|error| add_overwrite_hint(error.into()))
}

pub fn format_saved_export(response: &ExportCanvasResponse) -> String {
    let backup = response.backup_path.as_ref().map(|path| format!(" (the replaced file was copied to {path})"));
    sanitize_line(&format!("{}{}", response.path.as_deref().unwrap_or_default(), backup.unwrap_or_default()))
}

fn list_sources(context: &Context, paths: &[PathBuf]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in paths {
        let directory = path.canonicalize().ok().filter(|path| path.is_dir());
        for location in locate_canvases(context, path)? {
            let relative_name = directory.as_ref().and_then(|directory| location.to_name_under(directory));
            let relative_name = relative_name.unwrap_or_else(|| store::name::split(&location.filename).1.into());
            sources.push(Source { location, relative_name });
        }
    }
    if sources.is_empty() {
        return Err(Error::new(code::NOT_FOUND, format!("there is no canvas in {}", paths[0].display())));
    }
    Ok(sources)
}

/// The absolute path for `output`, with the extension of `format` if it has none.
pub fn resolve_output_file(output: &Path, format: ExportFormat, is_format_explicit: bool) -> Result<PathBuf> {
    let path = resolve_path(output)?;
    match output.extension().map(|extension| extension.to_string_lossy()) {
        None => Ok(path.with_added_extension(format.extension())),
        Some(extension) if extension == "canvas" => Err(Error::invalid("an export cannot be saved as a .canvas file")),
        Some(extension) if !is_format_explicit && ExportFormat::from_extension_of(output).is_none() => {
            Err(Error::invalid(format!("no format has the extension .{extension}; choose one with --format")))
        }
        Some(_) => Ok(path),
    }
}
