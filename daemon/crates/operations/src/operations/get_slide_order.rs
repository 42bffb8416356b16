use crate::{Audience, Effect, Operation, RequestContext, Response, Result};
use draw::render::order_slides;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// List the top-level groups in the order of an export's slides.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct GetSlideOrderRequest {
    pub filename: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct GetSlideOrderResponse {
    pub group_ids: Vec<String>,
}

impl Response for GetSlideOrderResponse {}

impl Operation for GetSlideOrderRequest {
    const NAME: &str = "get_slide_order";
    const EFFECT: Effect = Effect::Read;
    const AUDIENCE: Audience = Audience::Editor;
    type Response = GetSlideOrderResponse;

    fn execute(self, context: &RequestContext) -> Result<GetSlideOrderResponse> {
        let canvas = context.read_snapshot(&self.filename, None)?.document.canvas();
        Ok(GetSlideOrderResponse {
            group_ids: order_slides(&canvas).into_iter().map(|index| canvas.nodes[index].id.clone()).collect(),
        })
    }
}
