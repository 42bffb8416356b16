use crate::edit_canvas::EditCanvasRequest;
use crate::{Audience, Effect, Operation, RequestContext, Result, WriteResponse};
use schemars::JsonSchema;
use serde::Deserialize;
use store::{Author, Client, ClientId};

/// For the inline viewer only. Use edit_canvas.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct SaveViewerEditRequest(pub EditCanvasRequest);

impl Operation for SaveViewerEditRequest {
    const NAME: &str = "save_viewer_edit";
    const EFFECT: Effect = Effect::DestructiveWrite;
    const AUDIENCE: Audience = Audience::InlineViewer;
    type Response = WriteResponse;

    /// The viewer shares the agent's connection. Its own author and client id keep the agent's undo from reverting
    /// what the person typed.
    fn execute(self, context: &RequestContext) -> Result<WriteResponse> {
        let id = context.client.id.as_ref().map(|id| ClientId::new(format!("viewer:{}", id.as_str())));
        self.0.execute(&RequestContext { client: Client { author: Author::Editor, id }, ..context.clone() })
    }
}
