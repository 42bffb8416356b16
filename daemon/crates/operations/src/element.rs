//! Nodes and edges as JSON text. The `canvas` library validates them, and their schemas only guide the caller.

use canvas::{BackgroundStyle, Document, End, Json, Kind, Side, Source};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::Value;
use serde_json::value::RawValue;
use std::borrow::Cow;

/// The text of a JSON object.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(inline, description = "")]
pub struct JsonObject(#[schemars(with = "serde_json::Map<String, Value>")] Source);

impl JsonObject {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Json::parse(text).filter(|value| value.is_object()).map(|object| Self(object.into()))
    }

    pub(crate) fn from_fields<K: Into<String>, V: Into<Value>>(fields: impl IntoIterator<Item = (K, V)>) -> Self {
        let object = Value::Object(fields.into_iter().map(|(key, value)| (key.into(), value.into())).collect());
        Self::parse(&object.to_string()).expect("the fields are not deeply nested")
    }

    pub fn as_json(&self) -> Json<'_> {
        self.0.json()
    }

    /// Like [`Json::get`], but a substring search rules out most absent members without a scan.
    pub(crate) fn get(&self, name: &str) -> Option<Json<'_>> {
        Some(self.as_json()).filter(|object| object.source().contains(name))?.get(name)
    }

    /// Removes the member `name` and returns its value, unless that is null.
    pub fn take(&mut self, name: &str) -> Option<Value> {
        let value = self.get(name)?.to_value();
        self.replace_member(name, None);
        Some(value).filter(|value| !value.is_null())
    }

    /// Sets the member `name` as the last one.
    pub fn insert(&mut self, name: &str, value: impl Into<Value>) {
        self.replace_member(name, Some(value.into()));
    }

    fn replace_member(&mut self, name: &str, value: Option<Value>) {
        let others = self.as_json().members().filter(|member| member.name() != name);
        let mut text = String::with_capacity(self.as_json().source().len() + 64);
        text.push('{');
        others.for_each(|member| text.extend([member.key().source(), ":", member.value.source(), ","]));
        text.extend(value.map(|value| format!("{}:{value}", Value::from(name))));
        text.truncate(text.trim_end_matches(',').len());
        *self = Self::parse(&(text + "}")).expect("the members are well-formed");
    }

    pub fn into_text(self) -> String {
        self.as_json().source().to_owned()
    }
}

impl<'de> Deserialize<'de> for JsonObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get();
        Self::parse(text).ok_or_else(|| de::Error::custom("expected an object of at most 64 levels"))
    }
}

impl Serialize for JsonObject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(self.as_json().source()).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

/// A new node, or the id of a node and the fields to change.
#[derive(Debug, Serialize, Deserialize)]
pub struct NodeFields(pub JsonObject);

/// A new edge, or the id of an edge and the fields to change.
#[derive(Debug, Serialize, Deserialize)]
pub struct EdgeFields(pub JsonObject);

impl JsonSchema for NodeFields {
    fn schema_name() -> Cow<'static, str> {
        "NodeFields".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let (string, integer) = (json_schema!({"type": "string"}), json_schema!({"type": "integer"}));
        json_schema!({"type": "object", "additionalProperties": true, "properties": {
            "id": string, "type": {"type": "string", "enum": ["text", "file", "link", "group"]},
            "text": string, "file": string, "subpath": string, "url": string, "label": string, "color": string,
            "parent": string, "x": integer, "y": integer, "width": integer, "height": integer,
            "before": string, "after": string, "relative_to": string, "side": string, "shape": string,
            "layout": string, "direction": string, "columns": integer,
            "background": string, "backgroundStyle": {"type": "string", "enum": BackgroundStyle::WORDS},
        }})
    }
}

impl JsonSchema for EdgeFields {
    fn schema_name() -> Cow<'static, str> {
        "EdgeFields".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let string = json_schema!({"type": "string"});
        let [side, end] = [Side::WORDS, End::WORDS].map(|words| json_schema!({"type": "string", "enum": words}));
        json_schema!({"type": "object", "additionalProperties": true, "properties": {
            "id": string, "fromNode": string, "toNode": string, "label": string, "color": string,
            "fromSide": side, "toSide": side, "fromEnd": end, "toEnd": end, "line_style": string,
        }})
    }
}

/// The elements at `indices` as a JSON array, with their values spelled as in the file.
pub fn serialize_elements(document: &Document, kind: Kind, indices: impl Iterator<Item = usize>) -> Box<RawValue> {
    let mut json = String::new();
    document.write_elements(kind, indices, &mut json);
    // SAFETY: `write_elements` writes one array of strict JSON and no white space around it.
    unsafe { RawValue::from_string_unchecked(json) }
}

/// All nodes and edges of a canvas.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CanvasElements {
    #[schemars(with = "Vec<Value>")]
    pub nodes: Box<RawValue>,
    #[schemars(with = "Vec<Value>")]
    pub edges: Box<RawValue>,
}

impl CanvasElements {
    pub fn from_document(document: &Document) -> Self {
        let [nodes, edges] = Kind::BOTH.map(|kind| serialize_elements(document, kind, 0..document.count(kind)));
        Self { nodes, edges }
    }
}
