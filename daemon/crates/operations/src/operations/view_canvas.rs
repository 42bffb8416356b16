use crate::card_content::{CardReader, render_card_page};
use crate::limits::get_next_offset;
use crate::route_edges::compute_browser_routes;
use crate::visible::serialize_visible_elements;
use crate::{
    Audience, Budget, CanvasElements, CardSource, Effect, Operation, OperationError, RenderedCard, RequestContext,
    Response, Result,
};
use canvas::Kind;
use draw::render::{AvoidingRoute, EdgeStyle};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

const MAX_FILE_BYTES: usize = 4 << 20;

/// For the inline viewer only. Use read_canvas.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ViewCanvasRequest {
    pub filename: String,
    pub revision: Option<u64>,
    // The viewer polls with this, and receives no elements while it is the latest revision.
    pub known_revision: Option<u64>,
    // Counts nodes and then edges, or the bytes of a file's content.
    pub offset: Option<usize>,
    // Requests an image or a canvas that one of the cards displays, instead of the canvas.
    pub file: Option<String>,
    // Requests the HTML of these cards, instead of the canvas.
    pub cards: Option<Vec<CardSource>>,
    // The cards that the user is editing, whose text is sent with its hidden parts.
    pub source_ids: Option<Vec<String>>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ViewCanvasResponse {
    pub revision: u64,
    pub writable: bool,
    #[serde(flatten)]
    pub elements: Option<CanvasElements>,
    /// A part of the requested file: a canvas as JSON, or an image as a `data:` URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// The results for the leading `cards` of the request, as many as fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cards: Option<Vec<RenderedCard>>,
    /// The routes of `a-star` edges, on the last page of elements.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routes: Option<Vec<AvoidingRoute>>,
    pub next_offset: Option<usize>,
}

impl Response for ViewCanvasResponse {
    fn to_text(&self) -> Option<String> {
        Some(format!("Revision {}.", self.revision))
    }
}

impl Operation for ViewCanvasRequest {
    const NAME: &str = "view_canvas";
    const EFFECT: Effect = Effect::Read;
    const AUDIENCE: Audience = Audience::InlineViewer;
    type Response = ViewCanvasResponse;

    fn execute(self, context: &RequestContext) -> Result<ViewCanvasResponse> {
        let snapshot = context.read_snapshot(&self.filename, self.revision)?;
        let (document, revision, offset) = (&*snapshot.document, snapshot.revision, self.offset.unwrap_or(0));
        let mut response = ViewCanvasResponse { revision, writable: !context.access.read_only, ..Default::default() };
        let mut budget = Budget::new(context.limits.max_payload_bytes, str::len);
        let workspace = context.open_workspace()?;
        let reader = CardReader::new(context, &workspace, &snapshot.filename);
        if let Some(sources) = &self.cards {
            let stored: BTreeSet<CardSource> =
                document.canvas().nodes.iter().filter_map(CardSource::from_node).collect();
            response.cards = Some(render_card_page(context, sources, |source, max_bytes| match &source.text {
                _ if stored.contains(&source.to_visible()) => reader.render_card(source, max_bytes),
                // Text that is not on the canvas, such as an unsaved edit, must not read notes through its embeds.
                Some(text) => {
                    RenderedCard::from_blocks(&notes::parse_prefix(text, notes::MAX_DISPLAYED_BYTES), max_bytes)
                }
                None => RenderedCard::default(),
            }));
        } else if let Some(path) = self.file {
            if !reader.list_displayed_files(&document.canvas()).contains(&path) {
                return Err(OperationError::NotServed { path, reason: "no card of this canvas displays it" });
            }
            let content = reader.read_displayed_file(context, &path, MAX_FILE_BYTES)?;
            let (page, next_offset) = budget.take_text(&content, offset);
            (response.content, response.next_offset) = (Some(page.into()), next_offset);
        } else if self.known_revision != Some(revision) {
            let [node_count, edge_count] = Kind::BOTH.map(|kind| document.count(kind));
            let mut element_count = 0;
            let [nodes, edges] =
                [(Kind::Node, offset), (Kind::Edge, offset.saturating_sub(node_count))].map(|(kind, start)| {
                    let fits_budget = |&index: &usize| budget.consume(document.element(kind, index).source().len());
                    let page = (start..document.count(kind)).take_while(fits_budget).inspect(|_| element_count += 1);
                    serialize_visible_elements(document, kind, page, self.source_ids.as_deref().unwrap_or_default())
                });
            response.elements = Some(CanvasElements { nodes, edges });
            response.next_offset = get_next_offset(offset, element_count, node_count + edge_count);
            if response.next_offset.is_none() {
                let routes = compute_browser_routes(context, document, EdgeStyle::Curved);
                response.routes = (!routes.is_empty()).then_some(routes);
            }
        }
        Ok(response)
    }
}
