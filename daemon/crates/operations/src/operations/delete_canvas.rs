use crate::{Effect, Operation, RequestContext, Result, WriteResponse};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Delete a canvas. `undo` restores it.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DeleteCanvasRequest {
    pub filename: String,
    pub expected_revision: Option<u64>,
}

impl Operation for DeleteCanvasRequest {
    const NAME: &str = "delete_canvas";
    const EFFECT: Effect = Effect::DestructiveWrite;
    type Response = WriteResponse;

    fn execute(self, context: &RequestContext) -> Result<WriteResponse> {
        let committed =
            context.open_workspace()?.delete(&self.filename, &context.to_write_context(self.expected_revision))?;
        WriteResponse::new(context, &committed)
    }
}
