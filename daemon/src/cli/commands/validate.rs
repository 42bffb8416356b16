use crate::cli::input::read_document;
use crate::cli::locate::{Location, locate_canvases};
use crate::cli::{Context, ExitStatus, print_json, print_line, sanitize_line};
use crate::error::{Error, Result, code};
use operations::Operation;
use operations::validate_canvas::{ValidateCanvasRequest, ValidateCanvasResponse, ValidationProblem};
use serde::Serialize;
use std::path::{Path, PathBuf};

/// Check canvases against JSON Canvas 1.0 and warn of layout problems; exit with 1 if one is invalid
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  canvasd validate plan.canvas\n  canvasd validate ~/Vault")]
pub struct Args {
    /// Canvases, directories of them, or - for standard input [default: the root, else this directory]
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct FileReport {
    #[serde(flatten)]
    result: ValidateCanvasResponse,
    path: String,
}

#[derive(Serialize)]
struct Summary {
    valid: bool,
    files: Vec<FileReport>,
}

pub fn run(context: &Context, mut args: Args) -> Result<ExitStatus> {
    if args.paths.is_empty() {
        args.paths.push(context.get_default_directory());
    }
    let is_single_file = matches!(&args.paths[..], [path] if !path.is_dir());
    let (mut files, mut file_count, mut invalid_count) = (Vec::new(), 0, 0);
    let mut record_outcome = |path: &Path, outcome: Result<ValidateCanvasResponse>| -> Result<()> {
        // A file that cannot be read is invalid, and must not stop the check of the others.
        let is_fatal =
            |error: &Error| error.code == code::NOT_FOUND || is_single_file && error.code != code::UNREADABLE;
        let result = outcome.or_else(|error| {
            if is_fatal(&error) { Err(error) } else { Ok(ValidateCanvasResponse::for_unreadable(error.message)) }
        })?;
        (file_count, invalid_count) = (file_count + 1, invalid_count + usize::from(!result.valid));
        let report = FileReport { result, path: path.to_string_lossy().into() };
        if context.json {
            files.push(report)
        } else {
            print_report(&report)?
        }
        Ok(())
    };
    for path in &args.paths {
        if path == "-" || (path.is_file() && path.extension().is_none_or(|extension| extension != "canvas")) {
            record_outcome(path, read_document(path).map(|document| ValidateCanvasResponse::for_document(&document)))?;
            continue;
        }
        for location in locate_canvases(context, path)? {
            record_outcome(
                &if path.is_dir() { location.to_path() } else { path.clone() },
                validate_file(context, location),
            )?;
        }
    }
    match &files[..] {
        [report] if is_single_file => print_json(report)?,
        _ => context.print(&Summary { valid: invalid_count == 0, files }, || {
            format!("{file_count} checked, {invalid_count} invalid.")
        })?,
    }
    Ok((invalid_count == 0).into())
}

fn validate_file(context: &Context, Location { root, filename }: Location) -> Result<ValidateCanvasResponse> {
    let request = ValidateCanvasRequest { filename: Some(filename), ..Default::default() };
    Ok(request.execute(&context.create_local_context(&root))?)
}

fn print_report(FileReport { result, path }: &FileReport) -> Result<()> {
    let errors = result.problems.iter().map(|problem| match problem {
        ValidationProblem::Element(problem) => format!("error: {problem}"),
        ValidationProblem::Unreadable { message, remedy, .. } => format!("error: {message} {remedy}"),
    });
    let warnings = result.warnings.iter().map(|warning| format!("warning: {} {}", warning.message, warning.remedy));
    errors.chain(warnings).try_for_each(|line| print_line(sanitize_line(&format!("{path}: {line}"))))
}
