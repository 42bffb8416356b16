//! What the user should do about an error, in terms of the commands and their options.

use crate::error::{Error, code};

/// `error` with a hint appended to its message. It may come from the daemon, so only its public form is known.
pub fn add_hint(error: Error) -> Error {
    let get_detail = |key: &str| error.details.get(key);
    let hint = if let Some(filename) = get_detail("moved_to") {
        Some(format!("It was moved to {filename}."))
    } else if let Some(revision) = get_detail("last_good_revision") {
        Some(format!("`canvasd undo PATH --to-revision {revision}` restores its last readable state."))
    } else if let Some(filename) = get_detail("suggestions").and_then(|filenames| filenames.get(0)) {
        Some(format!("Did you mean {filename}?"))
    } else if let Some(revision) = get_detail("expected_revision") {
        Some(format!("`canvasd history PATH --since {revision}` shows what changed."))
    } else {
        (error.code == code::UNDO_CONFLICT).then(|| "Undo the later revisions first, or use --to-revision.".to_owned())
    };
    error.with_hint(hint)
}

/// For a command that has `--overwrite`. A Markdown file may be the user's note, so replacing it is never suggested.
pub fn add_overwrite_hint(error: Error) -> Error {
    let path = error.details.get("path").and_then(|path| path.as_str()).unwrap_or_default();
    let alternative = if path.to_ascii_lowercase().ends_with(".md") { "" } else { ", or pass --overwrite" };
    let hint = (error.code == code::ALREADY_EXISTS).then(|| format!("Choose another path{alternative}."));
    error.with_hint(hint)
}
