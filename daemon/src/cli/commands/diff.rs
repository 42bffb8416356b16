use super::export::save_file;
use crate::cli::input::{create_enum_parser, read_document};
use crate::cli::{Context, ExitStatus, print_line, print_warning, sanitize_line};
use crate::error::{Error, Result};
use canvas::Document;
use canvasd_config::resolve_path;
use draw::render::{Options, Theme, build_diff_canvas};
use operations::export_canvas::{Export, ExportFormat};
use operations::{ChangeType, ElementChange, list_changes};
use serde::Serialize;
use serde_json::value::RawValue;
use std::path::{Path, PathBuf};
use store::summary;

/// Compare two canvases by id and field, ignoring order and formatting; exit with 1 if they differ
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  canvasd diff old.canvas new.canvas
  git show HEAD:plan.canvas | canvasd diff - plan.canvas -o changes.png
  git config diff.canvas.command 'canvasd diff'; echo '*.canvas diff=canvas' >> .gitattributes")]
pub struct Args {
    /// The old file and the new one, or the arguments that git gives a diff command
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also draw the changes in this .svg, .png or .pdf file
    #[arg(long, short)]
    output: Option<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long, requires = "output")]
    overwrite: bool,
    #[arg(long, default_value = "light", value_parser = create_enum_parser::<Theme>(&[]))]
    theme: Theme,
}

#[derive(Serialize)]
struct Comparison {
    same: bool,
    summary: String,
    changes: Vec<ElementChange>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let (name_in_git, old, new) = match &args.files[..] {
        [old, new] => (None, old, new),
        [name, old, _, _, new, _, _, ..] => (Some(name), old, new),
        _ => return Err(Error::invalid("give two files: canvasd diff OLD NEW")),
    };
    let documents = read_document(old).and_then(|old| Ok((old, read_document(new)?)));
    // git stops at the first diff command that does not exit with 0.
    if let Some(name) = name_in_git.filter(|_| !context.json) {
        print_line(sanitize_line(&format!("canvas {}", name.display())))?;
        if let Err(error) = documents {
            return print_line(sanitize_line(&error.message)).map(|()| ExitStatus::Success);
        }
    }
    let (old, new) = documents?;
    if let Some(output) = &args.output {
        save_image(context, &args, output, &old, &new)?;
    }
    let change = canvas::diff(&old, &new);
    let summary =
        if old.text() == new.text() { "Identical".to_owned() } else { summary::summarize_change(&change, &new) };
    let comparison = Comparison { same: change.is_empty(), summary, changes: list_changes(&change).collect() };
    let lines = comparison.changes.iter().map(format_change).chain([format!("{}.", comparison.summary)]);
    context.print(&comparison, || lines.collect::<Vec<_>>().join("\n"))?;
    Ok((comparison.same || name_in_git.is_some()).into())
}

fn save_image(context: &Context, args: &Args, output: &Path, old: &Document, new: &Document) -> Result<()> {
    let is_image = |format: &ExportFormat| matches!(format, ExportFormat::Svg | ExportFormat::Png | ExportFormat::Pdf);
    let format = ExportFormat::from_extension_of(output)
        .filter(is_image)
        .ok_or_else(|| Error::invalid("--output must end in .svg, .png or .pdf"))?;
    let options = Options { theme: args.theme, ..Options::default() };
    let export = Export::render_image(format, "Changes", &build_diff_canvas(&old.canvas(), &new.canvas()), &options)?;
    let response = save_file(context, export, &resolve_path(output)?, args.overwrite)?;
    let backup_notice = response.backup_path.map(|path| format!("the replaced file was copied to {path}"));
    for warning in response.warning.into_iter().chain(backup_notice) {
        print_warning(sanitize_line(&warning));
    }
    Ok(())
}

/// One line for the element, and one for each changed field.
pub fn format_change(change: &ElementChange) -> String {
    let format_value = |value: &Option<Box<RawValue>>| value.as_deref().map_or("(none)", RawValue::get).to_owned();
    let name = format!("{} {}", change.kind, change.id.as_deref().unwrap_or("metadata"));
    let heading = match change.change {
        ChangeType::Added => format!("+ {name} {}", format_value(&change.element)),
        ChangeType::Removed => format!("- {name} {}", format_value(&change.element)),
        ChangeType::Updated => format!("~ {name}"),
    };
    let fields = change.fields.iter();
    let fields = fields
        .map(|(field, value)| format!("    {field}: {} -> {}", format_value(&value.from), format_value(&value.to)));
    [heading].into_iter().chain(fields).map(|line| sanitize_line(&line)).collect::<Vec<_>>().join("\n")
}
