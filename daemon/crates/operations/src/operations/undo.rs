use crate::move_canvas::describe_relinking;
use crate::{Effect, Operation, OperationError, RequestContext, Response, Result, WriteResponse};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use store::RevertRequest;

const MAX_LISTED_CONFLICTS: usize = 20;

/// With `filename`: undo your own latest change to a canvas (again for the one before), or any one `revision`, keeping
/// later work; or restore the state of `to_revision`.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct UndoRequest {
    pub filename: String,
    pub revision: Option<u64>,
    pub to_revision: Option<u64>,
    pub expected_revision: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct UndoResponse {
    #[serde(flatten)]
    pub write: WriteResponse,
    pub can_undo: bool,
    pub can_redo: bool,
}

impl Response for UndoResponse {
    fn to_text(&self) -> Option<String> {
        self.write.to_text()
    }
}

impl Operation for UndoRequest {
    const NAME: &str = "undo";
    const EFFECT: Effect = Effect::DestructiveWrite;
    type Response = UndoResponse;

    fn execute(self, context: &RequestContext) -> Result<UndoResponse> {
        let request = match (self.revision, self.to_revision) {
            (Some(_), Some(_)) => {
                return Err(OperationError::invalid_request("Give either `revision` or `to_revision`."));
            }
            (revision, None) => RevertRequest::Undo(revision),
            (None, Some(revision)) => RevertRequest::Restore(revision),
        };
        revert_canvas(context, &self.filename, request, self.expected_revision)
    }
}

pub(crate) fn revert_canvas(
    context: &RequestContext,
    filename: &str,
    request: RevertRequest,
    expected_revision: Option<u64>,
) -> Result<UndoResponse> {
    let reverted = context.open_workspace()?.revert(filename, request, &context.to_write_context(expected_revision))?;
    let mut write = WriteResponse::new(context, &reverted.committed)?;
    let conflicts = reverted.conflicts.iter().take(MAX_LISTED_CONFLICTS);
    write.add_notices(conflicts.map(|conflict| format!("Both versions were kept of {conflict}.")));
    write.add_notices(reverted.relinked.iter().flat_map(describe_relinking));
    Ok(UndoResponse { write, can_undo: reverted.can_undo, can_redo: reverted.can_redo })
}
