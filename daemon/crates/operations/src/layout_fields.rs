//! The fields of nodes and edges that are not stored as sent. They become geometry or Advanced Canvas styles.

use crate::{JsonObject, OperationError, Result};
use canvas::{Json, Kind, Side};
use draw::draft::{NodeRequest, Placement};
use draw::layout::{Algorithm, Arrangement};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The fields that [`LayoutFieldReader::take_node_request`] reads.
const PLACEMENT_FIELDS: [&str; 8] =
    ["parent", "before", "after", "relative_to", "side", "layout", "direction", "columns"];
const STYLE_KEY: &str = "styleAttributes";

// The algorithms that can position nodes that have no position yet.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InitialLayout {
    Auto,
    Layered,
    Tree,
    Mindmap,
    Radial,
    Grid,
    Row,
    Column,
    Board,
    Swimlanes,
}

impl From<InitialLayout> for Algorithm {
    fn from(layout: InitialLayout) -> Self {
        match layout {
            InitialLayout::Auto => Self::Auto,
            InitialLayout::Layered => Self::Layered,
            InitialLayout::Tree => Self::Tree,
            InitialLayout::Mindmap => Self::Mindmap,
            InitialLayout::Radial => Self::Radial,
            InitialLayout::Grid => Self::Grid,
            InitialLayout::Row => Self::Row,
            InitialLayout::Column => Self::Column,
            InitialLayout::Board => Self::Board,
            InitialLayout::Swimlanes => Self::Swimlanes,
        }
    }
}

/// The Advanced Canvas name of each `shape`. The first is the default, which is not stored.
const SHAPES: [&str; 8] =
    ["rectangle", "pill", "diamond", "parallelogram", "circle", "predefined-process", "document", "database"];
/// Each `line_style` with its Advanced Canvas name. The first is the default, which is not stored.
const LINE_STYLES: [(&str, &str); 3] = [("solid", ""), ("dashed", "short-dashed"), ("dotted", "dotted")];

/// Removes the layout fields from one element of a request.
pub struct LayoutFieldReader<'a> {
    pub fields: &'a mut JsonObject,
    pub id: &'a str,
    /// For an update, the element in the file.
    pub stored: Option<Json<'a>>,
}

impl LayoutFieldReader<'_> {
    /// `Some(Value::Null)` for an explicit null. A value that the file already has under this key is being sent back
    /// as it was read, and is not an instruction.
    fn take_value(&mut self, name: &str) -> Option<Value> {
        let sent = self.fields.get(name)?;
        if self.stored.and_then(|stored| stored.get(name)) == Some(sent) {
            return None;
        }
        Some(self.fields.take(name).unwrap_or_default())
    }

    fn create_error(&self, name: &str, problem: impl std::fmt::Display) -> OperationError {
        OperationError::invalid_argument(name, format!("The `{name}` of \"{}\" is invalid: {problem}.", self.id))
    }

    fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        serde_json::from_value(self.take_value(name).unwrap_or_default())
            .map_err(|error| self.create_error(name, error))
    }

    fn take_id(&mut self, name: &str) -> Option<String> {
        match self.take_value(name)? {
            Value::Null => None,
            Value::String(id) => Some(id).filter(|id| !id.is_empty()),
            other => Some(other.to_string()),
        }
    }

    /// The index in `words` of the value of `name`. Null selects the first.
    fn take_keyword(&mut self, name: &str, words: &[&str]) -> Result<Option<usize>> {
        let Some(value) = self.take_value(name) else { return Ok(None) };
        let index = words.iter().position(|word| value.is_null() || value == *word);
        index
            .map(Some)
            .ok_or_else(|| self.create_error(name, format_args!("{value} is not one of {}", words.join(", "))))
    }

    /// A request with the node's parent, placement and arrangement.
    pub fn take_node_request(&mut self) -> Result<NodeRequest> {
        // One scan settles it for most nodes, where taking each field would scan the node again.
        if self.fields.as_json().pick(PLACEMENT_FIELDS).iter().all(Option::is_none) {
            return Ok(NodeRequest::default());
        }
        let side = match self.take::<String>("side")? {
            Some(word) => Some(
                Side::parse(&word)
                    .ok_or_else(|| self.create_error("side", format_args!("use {}", Side::WORDS.join(", "))))?,
            ),
            None => None,
        };
        let placement = match (self.take_id("before"), self.take_id("after"), self.take_id("relative_to")) {
            (None, None, Some(reference)) => Some(Placement::RelativeTo(reference, side)),
            _ if side.is_some() => {
                return Err(self.create_error("side", "it needs `relative_to`, without `before` or `after`"));
            }
            (None, None, None) => None,
            (Some(sibling), None, None) => Some(Placement::Before(sibling)),
            (None, Some(sibling), None) => Some(Placement::After(sibling)),
            _ => return Err(self.create_error("after", "give only one of `before`, `after` and `relative_to`")),
        };
        let algorithm = self.take::<InitialLayout>("layout")?.map(Algorithm::from).unwrap_or_default();
        let arrangement = Arrangement { algorithm, direction: self.take("direction")?, columns: self.take("columns")? };
        Ok(NodeRequest { parent: self.take_id("parent"), placement, arrangement, ..NodeRequest::default() })
    }

    /// Replaces `shape` or `line_style` with its style attribute, and keeps the element's other attributes.
    pub fn convert_style(&mut self, kind: Kind) -> Result<()> {
        let (attribute, value) = match kind {
            Kind::Node => ("shape", self.take_keyword("shape", &SHAPES)?.map(|index| (index, SHAPES[index]))),
            Kind::Edge => (
                "path",
                self.take_keyword("line_style", &LINE_STYLES.map(|style| style.0))?
                    .map(|index| (index, LINE_STYLES[index].1)),
            ),
        };
        let Some((index, value)) = value else { return Ok(()) };
        let current = self.fields.as_json().get(STYLE_KEY).or(self.stored.and_then(|stored| stored.get(STYLE_KEY)));
        let mut attributes = match current.map(Json::to_value) {
            Some(Value::Object(attributes)) => attributes,
            _ if index == 0 => return Ok(()),
            _ => Map::new(),
        };
        match index {
            0 => attributes.shift_remove(attribute),
            _ => attributes.insert(attribute.into(), value.into()),
        };
        self.fields.insert(STYLE_KEY, attributes);
        Ok(())
    }
}
