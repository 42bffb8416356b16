use crate::card_content::{CardReader, render_card_page};
use crate::{Audience, CardSource, Effect, Operation, RenderedCard, RequestContext, Response, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Render the Markdown of cards as HTML. The cards need not be saved.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct RenderCardsRequest {
    /// The canvas that the links in the cards resolve against.
    pub filename: String,
    pub cards: Vec<CardSource>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RenderCardsResponse {
    /// The results for the leading cards of the request, as many as fit.
    pub cards: Vec<RenderedCard>,
}

impl Response for RenderCardsResponse {}

impl Operation for RenderCardsRequest {
    const NAME: &str = "render_cards";
    const EFFECT: Effect = Effect::Read;
    const AUDIENCE: Audience = Audience::Editor;
    type Response = RenderCardsResponse;

    fn execute(self, context: &RequestContext) -> Result<RenderCardsResponse> {
        let workspace = context.open_workspace()?;
        let reader = CardReader::new(context, &workspace, &self.filename);
        Ok(RenderCardsResponse {
            cards: render_card_page(context, &self.cards, |source, max_bytes| reader.render_card(source, max_bytes)),
        })
    }
}
