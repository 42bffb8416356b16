use crate::{Audience, Effect, Operation, RequestContext, Response, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// List the latest change to each canvas, and the deleted canvases that history can restore.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ListActivityRequest {}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ListActivityResponse {
    /// Omits the canvases that have not changed since they were found.
    pub changed: Vec<LatestRevision>,
    /// Most recent first.
    pub deleted: Vec<LatestRevision>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LatestRevision {
    pub filename: String,
    pub revision: u64,
    pub author: String,
}

impl Response for ListActivityResponse {}

impl Operation for ListActivityRequest {
    const NAME: &str = "list_activity";
    const EFFECT: Effect = Effect::Read;
    const AUDIENCE: Audience = Audience::Editor;
    type Response = ListActivityResponse;

    fn execute(self, context: &RequestContext) -> Result<ListActivityResponse> {
        let workspace = context.open_workspace()?;
        let changed = workspace.list("", 0)?.canvases.filter_map(|canvas| {
            let author = canvas.author?.as_str().to_owned();
            Some(LatestRevision { filename: canvas.filename.to_string(), revision: canvas.revision, author })
        });
        let deleted = workspace.list_deleted()?.into_iter().map(|canvas| LatestRevision {
            filename: canvas.filename.to_string(),
            revision: canvas.deletion.revision,
            author: canvas.deletion.author.as_str().to_owned(),
        });
        Ok(ListActivityResponse { changed: changed.collect(), deleted: deleted.collect() })
    }
}
