//! Reduces a canvas to what its cards display, for exports and the inline viewer.

use crate::route_edges::compute_browser_routes;
use crate::{CanvasElements, RequestContext};
use canvas::{Content, Document, Json, Kind};
use draw::render::{AvoidingRoute, EdgeStyle};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::borrow::Cow;

const GEOMETRY_FIELDS: [&str; 8] = ["id", "type", "x", "y", "width", "height", "color", "styleAttributes"];
const EDGE_FIELDS: [&str; 10] =
    ["id", "fromNode", "toNode", "fromSide", "toSide", "fromEnd", "toEnd", "color", "label", "styleAttributes"];

/// A canvas as a page receives it.
#[derive(Serialize)]
pub(crate) struct VisibleCanvas {
    #[serde(flatten)]
    elements: CanvasElements,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    routes: Vec<AvoidingRoute>,
}

impl VisibleCanvas {
    pub fn new(context: &RequestContext, document: &Document, edge_style: EdgeStyle) -> Self {
        let [nodes, edges] =
            Kind::BOTH.map(|kind| serialize_visible_elements(document, kind, 0..document.count(kind), &[]));
        Self {
            elements: CanvasElements { nodes, edges },
            routes: compute_browser_routes(context, document, edge_style),
        }
    }
}

fn is_drawn_field(kind: Kind, node_type: &str, name: &str) -> bool {
    let content_fields: &[&str] = match (kind, node_type) {
        (Kind::Edge, _) => return EDGE_FIELDS.contains(&name),
        (_, "text") => &["text"],
        (_, "file") => &["file", "subpath"],
        (_, "link") => &["url"],
        (_, "group") => &["label", "background", "backgroundStyle"],
        _ => &["text", "label"],
    };
    GEOMETRY_FIELDS.contains(&name) || content_fields.contains(&name)
}

/// Serializes the elements at `indices` with only the fields that are drawn, and without the hidden text of cards. A
/// card that lost text gets `"hasHiddenText": true`, unless its id is in `source_ids`, in which case it keeps its text.
pub(crate) fn serialize_visible_elements(
    document: &Document,
    kind: Kind,
    indices: impl Iterator<Item = usize>,
    source_ids: &[String],
) -> Box<RawValue> {
    let serialize_element = |index| {
        let json = document.compact_element(kind, index);
        let Some(element) = Json::parse(&json).filter(|element| element.is_object()) else { return "null".to_owned() };
        let [id, node_type] = element.pick(["id", "type"]).map(|value| value.and_then(Json::as_id).unwrap_or_default());
        let keeps_source = source_ids.iter().any(|source_id| *source_id == id);
        let members =
            element.members().filter(|member| is_drawn_field(kind, &node_type, &member.name())).map(|member| {
                let text = member.value.as_str().filter(|_| member.name() == "text" && !keeps_source);
                match text.as_deref().and_then(strip_if_hidden) {
                    Some(visible) => format!(r#""text":{},"hasHiddenText":true"#, Value::from(visible)),
                    None => format!(r#""{}":{}"#, member.name(), member.value.source()),
                }
            });
        format!("{{{}}}", members.collect::<Vec<_>>().join(","))
    };
    let json = format!("[{}]", indices.map(serialize_element).collect::<Vec<_>>().join(","));
    RawValue::from_string(json).expect("compact elements are strict JSON")
}

/// Returns the visible text of `text`, if any of it is hidden.
pub(crate) fn strip_if_hidden(text: &str) -> Option<Cow<'_, str>> {
    Some(notes::strip_hidden_text(text)).filter(|visible| visible != text)
}

/// Returns the Markdown of a text card, or of a card of an unknown type, which is displayed like one.
pub(crate) fn get_card_text(node: &canvas::Node) -> Option<&str> {
    match &node.content {
        Content::Text { text } => Some(text),
        Content::File { .. } | Content::Link { .. } | Content::Group { .. } => None,
        _ => node.extra.get("text")?.as_str(),
    }
}
