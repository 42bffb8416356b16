use crate::undo::{UndoResponse, revert_canvas};
use crate::{Effect, Operation, RequestContext, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use store::RevertRequest;

/// With `filename`: redo your latest undo; or with `revision`, restore what that stale save dropped.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RedoRequest {
    pub filename: String,
    pub revision: Option<u64>,
    pub expected_revision: Option<u64>,
}

impl Operation for RedoRequest {
    const NAME: &str = "redo";
    const EFFECT: Effect = Effect::DestructiveWrite;
    type Response = UndoResponse;

    fn execute(self, context: &RequestContext) -> Result<UndoResponse> {
        revert_canvas(context, &self.filename, RevertRequest::Redo(self.revision), self.expected_revision)
    }
}
