use crate::card_content::CardReader;
use crate::{Audience, BrokenLink, Effect, Operation, RequestContext, Response, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// List the cards of other canvases that link to a canvas, and its own broken links.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ListCanvasLinksRequest {
    pub filename: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ListCanvasLinksResponse {
    pub backlinks: Vec<Backlink>,
    pub broken_links: Vec<BrokenLink>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Backlink {
    pub filename: String,
    /// The ids of the linking cards.
    pub ids: Vec<String>,
}

impl Response for ListCanvasLinksResponse {}

impl Operation for ListCanvasLinksRequest {
    const NAME: &str = "list_canvas_links";
    const EFFECT: Effect = Effect::Read;
    const AUDIENCE: Audience = Audience::Editor;
    type Response = ListCanvasLinksResponse;

    fn execute(self, context: &RequestContext) -> Result<ListCanvasLinksResponse> {
        let workspace = context.open_workspace()?;
        let snapshot = workspace.read(&self.filename)?;
        let backlinks = workspace.list_backlinks(&snapshot.filename)?.into_iter();
        let reader = CardReader::new(context, &workspace, &snapshot.filename);
        Ok(ListCanvasLinksResponse {
            backlinks: backlinks.map(|(filename, ids)| Backlink { filename, ids }).collect(),
            broken_links: reader.find_broken_links(snapshot.document.canvas().nodes.iter()),
        })
    }
}
