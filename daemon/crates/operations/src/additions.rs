//! The new elements of a request, with generated ids and with placeholders for the geometry that it omits.

use crate::layout_fields::LayoutFieldReader;
use crate::placement::LayoutRequests;
use crate::{EdgeFields, JsonObject, NodeFields, OperationError, RequestContext, Result};
use canvas::{Editor, Json, Kind};
use draw::draft::{Constraint, NodeRequest, Placement, format_title};
use draw::layout::LayoutError;
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// An edit stops collecting problems at this many, which bounds the memory that an invalid request takes.
pub const MAX_PROBLEM_COUNT: usize = 1000;

const PLACEHOLDERS: [(&str, i32); 4] = [("x", 0), ("y", 0), ("width", 250), ("height", 60)];

/// The ids generated for the elements that had none, in the order of the request.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GeneratedIds {
    pub nodes: Vec<String>,
    pub edges: Vec<String>,
}

/// [`crate::placement`] replaces the placeholders.
#[derive(Default)]
pub struct Additions {
    nodes: Vec<JsonObject>,
    edges: Vec<JsonObject>,
    pub requests: LayoutRequests,
    pub generated_ids: GeneratedIds,
    /// The kind and the index in the request of each element that had no id.
    generated_locations: HashMap<String, (Kind, usize)>,
    pub id_seed: u64,
    /// Whether the elements come from another file, whose values are kept as they are.
    pub are_copies: bool,
}

/// Calls `apply` for each of `items`, until `editor` has [`MAX_PROBLEM_COUNT`] problems.
pub fn apply_each<T>(editor: &mut Editor, items: &[T], apply: impl Fn(&mut Editor, &T)) {
    for item in items {
        if editor.problem_count() >= MAX_PROBLEM_COUNT {
            return;
        }
        apply(editor, item);
    }
}

pub fn is_omitted(value: Option<Json>) -> bool {
    value.is_none_or(Json::is_null)
}

fn read_id(id: Option<Json>) -> Option<String> {
    id.filter(|id| !id.is_null()).map(|id| id.as_str().unwrap_or_default().into_owned())
}

impl Additions {
    pub fn new(context: &RequestContext, nodes: Vec<NodeFields>, edges: Vec<EdgeFields>) -> Result<Self> {
        // A resent request gets the same ids, so that its response is correct whichever daemon executed it.
        let id_seed = match &context.idempotency_key {
            Some(idempotency_key) => xxh3_64(idempotency_key.key.as_bytes()),
            None => getrandom::u64().expect("the system has a random number source"),
        };
        let mut additions = Self::with_seed(id_seed);
        nodes.into_iter().try_for_each(|NodeFields(fields)| additions.prepare_node(fields))?;
        edges.into_iter().try_for_each(|EdgeFields(fields)| additions.prepare_edge(fields))?;
        Ok(additions)
    }

    pub fn with_seed(id_seed: u64) -> Self {
        Self { id_seed, ..Self::default() }
    }

    fn prepare_node(&mut self, mut fields: JsonObject) -> Result<()> {
        let id = self.ensure_id(Kind::Node, &mut fields);
        let mut reader = LayoutFieldReader { fields: &mut fields, id: &id, stored: None };
        let request = reader.take_node_request()?;
        reader.convert_style(Kind::Node)?;
        self.push_node(id, fields, request);
        Ok(())
    }

    fn prepare_edge(&mut self, mut fields: JsonObject) -> Result<()> {
        let id = self.ensure_id(Kind::Edge, &mut fields);
        LayoutFieldReader { fields: &mut fields, id: &id, stored: None }.convert_style(Kind::Edge)?;
        self.push_edge(id, fields);
        Ok(())
    }

    /// Adds a node with `fields` as they are. The geometry that they omit is requested from the layout.
    pub fn push_node(&mut self, id: String, mut fields: JsonObject, request: NodeRequest) {
        let [node_type, geometry @ ..] = fields.as_json().pick(["type", "x", "y", "width", "height"]);
        let (is_group, is_omitted) =
            (node_type.is_some_and(|name| name.source() == "\"group\""), geometry.map(is_omitted));
        for ((name, placeholder), _) in PLACEHOLDERS.into_iter().zip(is_omitted).filter(|(_, is_omitted)| *is_omitted) {
            fields.insert(name, placeholder);
        }
        self.requests.new_group_ids.extend(is_group.then(|| id.clone()));
        let [x, y, width, height] =
            is_omitted.map(|is_omitted| if is_omitted { Constraint::Auto } else { Constraint::Fixed });
        self.requests.nodes.push((id, NodeRequest { x, y, width, height, ..request }));
        self.nodes.push(fields);
    }

    pub fn push_edge(&mut self, id: String, fields: JsonObject) {
        self.requests.has_unrouted_edges |= fields.as_json().pick(["fromSide", "toSide"]).into_iter().any(is_omitted);
        self.requests.new_edge_ids.push(id);
        self.edges.push(fields);
    }

    pub fn push_title(&mut self, title: &str) {
        let id = self.generate_id(Kind::Node);
        let fields =
            JsonObject::from_fields([("id", id.clone()), ("type", "text".into()), ("text", format_title(title))]);
        self.push_node(id, fields, NodeRequest { placement: Some(Placement::Title), ..NodeRequest::default() });
    }

    fn ensure_id(&mut self, kind: Kind, fields: &mut JsonObject) -> String {
        read_id(fields.as_json().get("id")).unwrap_or_else(|| {
            let id = self.generate_id(kind);
            fields.insert("id", id.as_str());
            let index = if kind == Kind::Node { self.nodes.len() } else { self.edges.len() };
            self.generated_locations.insert(id.clone(), (kind, index));
            id
        })
    }

    pub fn generate_id(&mut self, kind: Kind) -> String {
        self.id_seed = xxh3_64(&self.id_seed.to_le_bytes());
        let id = format!("{:016x}", self.id_seed);
        let GeneratedIds { nodes, edges } = &mut self.generated_ids;
        if kind == Kind::Node { nodes } else { edges }.push(id.clone());
        id
    }

    pub fn add_to(&self, editor: &mut Editor, kind: Kind) {
        let elements = if kind == Kind::Node { &self.nodes } else { &self.edges };
        apply_each(editor, elements, |editor, fields| {
            _ = if self.are_copies {
                editor.add_copy(kind, fields.as_json())
            } else {
                editor.add_json(kind, fields.as_json())
            }
        });
    }

    /// Frees the elements, once an editor has copied them.
    pub fn release_elements(&mut self) {
        (self.nodes, self.edges) = Default::default();
    }

    /// Replaces each generated id in `error` with the element's index in the request, such as `add_nodes[2]`.
    /// `argument_names` are those of the lists of nodes and of edges.
    pub fn replace_generated_ids(&self, mut error: OperationError, argument_names: [&str; 2]) -> OperationError {
        let texts: Vec<&mut String> = match &mut error {
            OperationError::InvalidElements(problems) => {
                problems.iter_mut().flat_map(|problem| [&mut problem.id, &mut problem.message]).collect()
            }
            OperationError::Layout(LayoutError::Invalid(message)) => vec![message],
            _ => return error,
        };
        let replace_generated_id = |part: &str| match self.generated_locations.get(part) {
            Some(&(kind, index)) => format!("{}[{index}]", argument_names[kind as usize]),
            None => part.to_owned(),
        };
        for text in texts {
            *text = text.split('"').map(replace_generated_id).collect::<Vec<_>>().join("\"");
        }
        error
    }
}
