use crate::additions::Additions;
use crate::edit_canvas::EditCanvasRequest;
use crate::fragments::Fragment;
use crate::{Audience, EdgeFields, Effect, NodeFields, Operation, RequestContext, Response, Result};
use canvas::{Action, Kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const GEOMETRY_FIELDS: [&str; 7] = ["id", "x", "y", "width", "height", "fromSide", "toSide"];

/// Compute the geometry that edit_canvas would give to these arguments, without writing.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct PreviewEditRequest {
    pub filename: String,
    pub add_nodes: Option<Vec<NodeFields>>,
    pub update_nodes: Option<Vec<NodeFields>>,
    pub add_edges: Option<Vec<EdgeFields>>,
}

/// The id and the position, size or sides of each element that the edit would add or change.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct PreviewEditResponse {
    pub nodes: Vec<Map<String, Value>>,
    pub edges: Vec<Map<String, Value>>,
}

impl Response for PreviewEditResponse {}

impl Operation for PreviewEditRequest {
    const NAME: &str = "preview_edit";
    const EFFECT: Effect = Effect::Read;
    const AUDIENCE: Audience = Audience::Editor;
    type Response = PreviewEditResponse;

    fn execute(self, context: &RequestContext) -> Result<PreviewEditResponse> {
        let before = context.read_snapshot(&self.filename, None)?.document;
        let additions =
            Additions::new(context, self.add_nodes.unwrap_or_default(), self.add_edges.unwrap_or_default())?;
        let request = EditCanvasRequest { update_nodes: self.update_nodes, ..EditCanvasRequest::default() };
        let after = request.edit_document(context, &before, &additions, &Fragment::default())?;
        let mut response = PreviewEditResponse::default();
        for step in
            canvas::diff(&before, &after).steps.iter().filter(|step| !matches!(step.action, Action::Remove { .. }))
        {
            let Some(element) = after.find(step.kind, &step.key.id) else { continue };
            let values = GEOMETRY_FIELDS.into_iter().zip(element.pick(GEOMETRY_FIELDS));
            let geometry = values.filter_map(|(name, value)| Some((name.to_owned(), value?.to_value()))).collect();
            if step.kind == Kind::Node { &mut response.nodes } else { &mut response.edges }.push(geometry);
        }
        Ok(response)
    }
}
