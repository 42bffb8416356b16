//! Input schemas in the plain subset of JSON Schema that every client and model API accepts.
//!
//! That subset has no references, unions, nullable types, tuples, boolean schemas or formats.

use crate::Result;
use crate::arguments::{Rule, parse_arguments};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub type Schema = Map<String, Value>;

/// The description and the arguments of a request type.
pub struct InputSchema {
    pub description: String,
    pub json: Schema,
    rule: Rule,
}

impl InputSchema {
    pub fn for_type<Request: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let mut json = std::mem::take(settings.into_generator().into_root_schema_for::<Request>().ensure_object());
        simplify_schema(&mut json);
        let description = json.shift_remove("description").as_ref().and_then(Value::as_str).unwrap_or("").to_owned();
        json.entry("properties").or_insert_with(|| Map::new().into());
        Self { description, rule: Rule::deserialize(&json).expect("the schema was simplified"), json }
    }

    /// Deserializes `arguments`, the text of a JSON object, as the type that this schema describes.
    pub fn parse<Request: DeserializeOwned>(&self, arguments: &str) -> Result<Request> {
        let names = get_properties(&self.json).map(|(name, _)| name.as_str());
        parse_arguments(arguments, &self.rule, &names.collect::<Vec<_>>())
    }
}

pub fn get_properties(schema: &Schema) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

fn simplify_schema(schema: &mut Schema) {
    collapse_union(schema);
    for keyword in ["$schema", "title", "format"] {
        schema.shift_remove(keyword);
    }
    schema.retain(|key, value| match key.as_str() {
        "additionalProperties" | "unevaluatedProperties" => value.is_object(),
        "default" => !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()),
        _ => true,
    });
    if let Some(constant) = schema.shift_remove("const") {
        schema.insert("enum".into(), Value::Array(vec![constant]));
    }
    for (key, value) in schema.iter_mut() {
        match (key.as_str(), &mut *value) {
            ("type", Value::Array(types)) => {
                types.retain(|name| name != "null");
                if let [only] = types.as_slice() {
                    *value = only.clone();
                }
            }
            ("enum", Value::Array(choices)) => choices.retain(|choice| !choice.is_null()),
            ("description", Value::String(text)) => *text = text.replace('\n', " "),
            ("items" | "additionalProperties", Value::Object(inner)) => simplify_schema(inner),
            ("properties", Value::Object(properties)) => {
                properties.values_mut().filter_map(Value::as_object_mut).for_each(simplify_schema);
            }
            _ => {}
        }
    }
}

/// Turns `Option<T>` into `T`, and an enum whose variants have doc comments into a list of its names.
fn collapse_union(schema: &mut Schema) {
    let Some(Value::Array(branches)) = schema.get("anyOf").or_else(|| schema.get("oneOf")) else { return };
    let mut branches: Vec<Schema> = branches.iter().filter_map(Value::as_object).cloned().collect();
    branches.iter_mut().for_each(simplify_schema);
    branches.retain(|branch| branch.get("type").is_none_or(|name| name != "null"));
    let choices: Option<Vec<&Vec<Value>>> = branches.iter().map(|branch| branch.get("enum")?.as_array()).collect();
    let merged = match (branches.as_slice(), choices) {
        ([only], _) => only.clone(),
        (_, Some(choices)) => {
            let names = choices.into_iter().flatten().cloned().collect();
            Map::from_iter([("type".into(), "string".into()), ("enum".into(), Value::Array(names))])
        }
        _ => return,
    };
    schema.retain(|key, _| key != "anyOf" && key != "oneOf");
    for (key, value) in merged {
        schema.entry(key).or_insert(value);
    }
}
