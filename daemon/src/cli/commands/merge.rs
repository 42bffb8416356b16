use crate::cli::{Context, ExitStatus, input::read_document, print_warning, sanitize_line};
use crate::error::Result;
use serde_json::json;
use std::path::PathBuf;

/// Merge three versions of a canvas by id and field into OURS; exit with 1 on a conflict
///
/// The result is always valid JSON in the formatting of OURS. Where both sides changed one field, ours stays and
/// theirs is added beside it under a new id.
#[derive(clap::Args)]
#[command(after_help = "Example:
  git config merge.canvas.driver 'canvasd merge %O %A %B'; echo '*.canvas merge=canvas' >> .gitattributes")]
pub struct Args {
    base: PathBuf,
    ours: PathBuf,
    theirs: PathBuf,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let ours = read_document(&args.ours)?;
    let merged = canvas::merge(&read_document(&args.base)?, &ours, &read_document(&args.theirs)?);
    if merged.document.text() != ours.text() {
        store::replace_file(&args.ours, merged.document.text().as_bytes())?;
    }
    if context.json {
        crate::cli::print_json(&json!({"clean": merged.clashes.is_empty(), "clashes": merged.clashes}))?;
    } else {
        merged.clashes.iter().for_each(|clash| print_warning(sanitize_line(&format!("conflict at {clash}"))));
    }
    Ok(merged.clashes.is_empty().into())
}
