use crate::{Effect, Operation, RequestContext, Response, Result, WriteResponse};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use store::Relinked;
use store::summary::format_count;

const MAX_ITEMS_IN_NOTICE: usize = 10;

/// Rename or move a canvas with its history, and update the cards and links that point at it. Never replaces a file.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MoveCanvasRequest {
    pub filename: String,
    pub to: String,
    pub expected_revision: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct MoveCanvasResponse {
    #[serde(flatten)]
    pub write: WriteResponse,
    /// The canvases whose links were updated, as many as fit. `notice` has their number.
    pub relinked: Vec<String>,
    /// The notes that still link to the old name, as many as fit. Notes are never rewritten.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub linking_notes: Vec<String>,
}

impl Response for MoveCanvasResponse {
    fn to_text(&self) -> Option<String> {
        self.write.to_text()
    }
}

impl Operation for MoveCanvasRequest {
    const NAME: &str = "move_canvas";
    const EFFECT: Effect = Effect::DestructiveWrite;
    type Response = MoveCanvasResponse;

    fn execute(self, context: &RequestContext) -> Result<MoveCanvasResponse> {
        let write_context = context.to_write_context(self.expected_revision);
        let workspace = context.open_workspace()?;
        let old_name = workspace.canonicalize_name(&self.filename)?;
        let moved = workspace.move_canvas(&self.filename, &self.to, &write_context)?;
        let (mut write, mut budget) = (WriteResponse::new(context, &moved.committed)?, context.limits.default_page);
        write.add_notices(describe_relinking(&moved.relinked));
        // The move has succeeded, so a failure to list the notes must not be reported as its error.
        let notes = workspace.list_notes_with_stale_links(&old_name, &moved.committed.filename).unwrap_or_default();
        write.add_notices((!notes.is_empty()).then(|| {
            let ellipsis = if notes.len() > MAX_ITEMS_IN_NOTICE { ", …" } else { "" };
            format!(
                "Notes are not rewritten, and these still link to the old name: {}{ellipsis}.",
                notes[..notes.len().min(MAX_ITEMS_IN_NOTICE)].join(", ")
            )
        }));
        let linking_notes = budget.split_off(3).take_items(notes);
        let relinked = budget.take_items(moved.relinked.filenames.into_iter().map(String::from));
        Ok(MoveCanvasResponse { write, relinked, linking_notes })
    }
}

/// Notices of the links that a move updated, and of those that it could not.
pub(crate) fn describe_relinking(Relinked { filenames, errors, is_vault_partly_searched }: &Relinked) -> Vec<String> {
    let updated =
        (!filenames.is_empty()).then(|| format!("Updated the links in {}.", format_count(filenames.len(), "file")));
    let failed = errors.iter().take(MAX_ITEMS_IN_NOTICE).map(|error| format!("A link still has the old name: {error}"));
    let unchecked = is_vault_partly_searched
        .then(|| "Links in the rest of the vault, outside the root directory, were not checked.".to_owned());
    updated.into_iter().chain(failed).chain(unchecked).collect()
}
