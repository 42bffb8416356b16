//! The specification's rules, for whole files and for single new values alike.

use crate::typed::{EDGE_KEYS, NODE_KEYS};
use crate::{BackgroundStyle, Color, Document, End, Json, Kind, Side};
use foldhash::HashSet;
use std::fmt;

/// Positions and sizes stay within this many pixels, so that sums of them are exact everywhere.
pub const MAX_COORDINATE: f64 = 1e9;

/// Each node type with its own fields. The first is required, except for groups.
pub(crate) const FIELDS_BY_TYPE: [(&str, &[&str]); 4] = [
    ("text", &["text"]),
    ("file", &["file", "subpath"]),
    ("link", &["url"]),
    ("group", &["label", "background", "backgroundStyle"]),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemCode {
    NotAnObject,
    MissingField,
    InvalidValue,
    DuplicateId,
    DanglingEdge,
    UnknownId,
}

/// One thing that is wrong with a canvas or with an edit.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Problem {
    pub code: ProblemCode,
    pub kind: Kind,
    /// The element's id, or its position as in `nodes[3]` if it has none.
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    pub message: String,
    pub remedy: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.message, self.remedy)
    }
}

/// The element that problems are being reported about.
#[derive(Clone, Copy)]
pub(crate) struct ProblemSubject<'a> {
    pub kind: Kind,
    pub id: &'a str,
}

impl ProblemSubject<'_> {
    pub fn create_problem(
        self,
        code: ProblemCode,
        field: Option<&str>,
        predicate: &str,
        remedy: impl Into<String>,
    ) -> Problem {
        let id = truncate_for_message(self.id);
        let message = format!("{} \"{id}\" {predicate}.", ["Node", "Edge"][self.kind as usize]);
        Problem { code, kind: self.kind, id, field: field.map(Into::into), message, remedy: remedy.into() }
    }

    pub fn create_missing_field_problem(self, field: &str) -> Problem {
        let remedy = format!("Set `{field}` to {}.", describe_expected_value(field));
        self.create_problem(ProblemCode::MissingField, Some(field), &format!("has no `{field}`"), remedy)
    }

    pub fn create_dangling_edge_problem(self, field: &str, node: &str) -> Problem {
        let predicate = format!("has `{field}` \"{}\", but there is no such node", truncate_for_message(node));
        self.create_problem(
            ProblemCode::DanglingEdge,
            Some(field),
            &predicate,
            "Point it at an existing node, or remove the edge.",
        )
    }

    /// Checks one value of a field that the specification gives this element.
    pub fn check_value(self, field: &str, value: Json) -> Option<Problem> {
        let is_one_of = |words: &[&str]| value.as_str().is_some_and(|word| words.contains(&&*word));
        let is_integer_from =
            |minimum| value.as_f64().is_some_and(|n| n.fract() == 0.0 && (minimum..=MAX_COORDINATE).contains(&n));
        let is_valid = match field {
            "id" | "fromNode" | "toNode" => value.is_string() && value.source().len() > 2,
            "type" => is_one_of(&FIELDS_BY_TYPE.map(|(name, _)| name)),
            "x" | "y" => is_integer_from(-MAX_COORDINATE),
            "width" | "height" => is_integer_from(1.0),
            "color" => value.as_str().is_some_and(|color| !matches!(Color::from(&*color), Color::Other(_))),
            "subpath" => value.as_str().is_some_and(|subpath| subpath.starts_with('#')),
            "fromSide" | "toSide" => is_one_of(Side::WORDS),
            "fromEnd" | "toEnd" => is_one_of(End::WORDS),
            "backgroundStyle" => is_one_of(BackgroundStyle::WORDS),
            _ => value.is_string(),
        };
        (!is_valid).then(|| {
            let predicate = format!("has an invalid `{field}`: {}", truncate_for_message(value.source()));
            self.create_problem(
                ProblemCode::InvalidValue,
                Some(field),
                &predicate,
                format!("Use {}.", describe_expected_value(field)),
            )
        })
    }

    /// Checks every field of an element, but not how it relates to others.
    pub fn check_element(self, element: Json, problems: &mut Vec<Problem>) {
        if !element.is_object() {
            return problems.push(self.create_problem(
                ProblemCode::NotAnObject,
                None,
                "is not an object",
                "Remove it.",
            ));
        }
        match self.kind {
            Kind::Node => self.check_values(&NODE_KEYS, &element.pick(NODE_KEYS), problems),
            Kind::Edge => self.check_values(&EDGE_KEYS, &element.pick(EDGE_KEYS), problems),
        }
    }

    /// Checks the `values` of `keys`, which are all the fields that the specification gives this kind of element.
    pub fn check_values(self, keys: &[&str], values: &[Option<Json>], problems: &mut Vec<Problem>) {
        let type_name = values[1].and_then(Json::as_str).unwrap_or_default();
        for (&field, value) in keys.iter().zip(values).filter(|(field, _)| has_field(self.kind, &type_name, field)) {
            match value {
                Some(value) => problems.extend(self.check_value(field, *value)),
                None if is_required(field) => problems.push(self.create_missing_field_problem(field)),
                None => {}
            }
        }
    }
}

/// The node type that a field belongs to, if it belongs to just one.
pub(crate) fn find_owning_type(field: &str) -> Option<&'static str> {
    FIELDS_BY_TYPE.iter().find(|(_, fields)| fields.contains(&field)).map(|(name, _)| *name)
}

/// Whether the specification gives this field to an edge, or to a node of this type.
pub(crate) fn has_field(kind: Kind, type_name: &str, field: &str) -> bool {
    match kind {
        Kind::Node => NODE_KEYS.contains(&field) && find_owning_type(field).is_none_or(|owner| owner == type_name),
        Kind::Edge => EDGE_KEYS.contains(&field),
    }
}

/// Whether an element that has this field in the specification must have it.
pub(crate) fn is_required(field: &str) -> bool {
    matches!(field, "id" | "type" | "x" | "y" | "width" | "height" | "text" | "file" | "url" | "fromNode" | "toNode")
}

fn describe_expected_value(field: &str) -> &'static str {
    match field {
        "id" => "a unique string that is not empty",
        "fromNode" | "toNode" => "a node's id, as a string",
        "type" => "\"text\", \"file\", \"link\" or \"group\"",
        "x" | "y" => "a whole number from -1000000000 to 1000000000",
        "width" | "height" => "a whole number from 1 to 1000000000",
        "color" => "a preset from \"1\" to \"6\", or hex such as \"#ff0000\"",
        "subpath" => "a string that starts with #",
        "fromSide" | "toSide" => "\"top\", \"right\", \"bottom\" or \"left\"",
        "fromEnd" | "toEnd" => "\"none\" or \"arrow\"",
        "backgroundStyle" => "\"cover\", \"ratio\" or \"repeat\"",
        _ => "a string",
    }
}

fn truncate_for_message(text: &str) -> String {
    text.char_indices().nth(100).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

impl Document {
    /// Every violation of JSON Canvas 1.0, in file order. Unknown keys are allowed: the format is open to extension.
    pub fn validate(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut seen = [HashSet::default(), HashSet::default()];
        for kind in Kind::BOTH {
            for (position, element) in self.elements(kind).enumerate() {
                let [id, from, to] = element.pick(["id", "fromNode", "toNode"]).map(|id| id?.as_id());
                let id = id.filter(|id| !id.is_empty());
                let name = id.clone().unwrap_or_else(|| format!("{}[{position}]", kind.list_name()).into());
                let subject = ProblemSubject { kind, id: &name };
                subject.check_element(element, &mut problems);
                if id.is_some_and(|id| !seen[kind as usize].insert(id)) {
                    let remedy = "Give each its own id, or remove that id and add back the one to keep.";
                    problems.push(subject.create_problem(
                        ProblemCode::DuplicateId,
                        Some("id"),
                        "has a duplicate id",
                        remedy,
                    ));
                }
                for (field, node) in [("fromNode", from), ("toNode", to)] {
                    let missing_node =
                        node.filter(|node| kind == Kind::Edge && !node.is_empty() && !seen[0].contains(node));
                    problems.extend(missing_node.map(|node| subject.create_dangling_edge_problem(field, &node)));
                }
            }
        }
        problems
    }
}
