use crate::{Audience, Effect, Operation, OperationError, RequestContext, Response, Result};
use canvas::Document;
use draw::render::{AvoidingRoute, EdgeStyle, route_for_browser};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Route the `a-star` edges of a canvas that need not be saved yet.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct RouteEdgesRequest {
    /// The canvas as JSON text
    pub content: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RouteEdgesResponse {
    pub routes: Vec<AvoidingRoute>,
}

impl Response for RouteEdgesResponse {}

impl Operation for RouteEdgesRequest {
    const NAME: &str = "route_edges";
    const EFFECT: Effect = Effect::Read;
    const AUDIENCE: Audience = Audience::Editor;
    type Response = RouteEdgesResponse;

    fn execute(self, context: &RequestContext) -> Result<RouteEdgesResponse> {
        let document = Document::parse(self.content)
            .map_err(|error| OperationError::invalid_argument("content", error.to_string()))?;
        Ok(RouteEdgesResponse { routes: compute_browser_routes(context, &document, EdgeStyle::Curved) })
    }
}

/// The routes that a page needs in addition to `document` to draw its edges in `edge_style`.
pub(crate) fn compute_browser_routes(
    context: &RequestContext,
    document: &Document,
    edge_style: EdgeStyle,
) -> Vec<AvoidingRoute> {
    // The substring test avoids building the typed canvas for the many files that have no such edge.
    if edge_style == EdgeStyle::Curved && !document.text().contains("a-star") {
        return Vec::new();
    }
    context.with_control(|control| route_for_browser(&document.canvas(), edge_style, control))
}
