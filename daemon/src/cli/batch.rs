//! Runs a command over many files.

use super::hints::add_hint;
use super::{Context, ExitStatus, print_json, print_line, print_warning, sanitize_line};
use crate::error::{Error, Result, code};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::json;
use std::collections::HashSet;
use std::fmt::Display;
use std::path::PathBuf;

/// Processes `items` under a progress bar, and continues after a failure. Each item prints the text that
/// `format_response` returns, or with `--json` gets an entry in `files`. If any item failed, so does the command, with
/// `files` in its details.
pub fn run_batch<Item: Display, Response: Serialize>(
    context: &Context,
    items: &[Item],
    mut process: impl FnMut(&Item) -> Result<Response>,
    format_response: impl Fn(&Response) -> String,
) -> Result<ExitStatus> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new(items.len() as u64).with_style(style);
    let (mut entries, mut error_codes) = (Vec::new(), Vec::new());
    for item in items {
        bar.set_message(sanitize_line(&item.to_string()));
        let outcome = process(item).map_err(add_hint);
        error_codes.extend(outcome.as_ref().err().map(|error| error.code.clone()));
        match outcome {
            _ if context.json => {
                let mut entry = outcome.map_or_else(|error| error.to_json(), |response| json!(response));
                entry["file"] = item.to_string().into();
                entries.push(entry);
            }
            Ok(response) => bar.suspend(|| print_line(format_response(&response)))?,
            Err(error) => bar.suspend(|| print_warning(sanitize_line(&format!("{item}: {error}")))),
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    if let Some(first_code) = error_codes.first() {
        let message = format!("{} of {} files failed", error_codes.len(), items.len());
        return Err(Error::new(first_code.clone(), message).with("files", entries));
    }
    if context.json {
        print_json(&json!({ "files": entries }))?;
    }
    Ok(ExitStatus::Success)
}

/// Rejects a second result for one path, which `--overwrite` would let replace the first.
pub fn reserve_output_path(reserved_paths: &mut HashSet<PathBuf>, path: PathBuf) -> Result<PathBuf> {
    if !reserved_paths.insert(path.clone()) {
        return Err(Error::new(code::ALREADY_EXISTS, format!("another file is already saved as {}", path.display())));
    }
    Ok(path)
}
