//! The difference between two documents, by element and field.

use canvas::{Action, Change, FieldChange, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ElementChange {
    /// `node`, `edge`, or `canvas` for the top-level keys.
    pub kind: String,
    pub id: Option<String>,
    pub change: ChangeType,
    /// The element that was added or removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    pub element: Option<Box<RawValue>>,
    /// The fields that were updated.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, ValueChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeType {
    Added,
    Removed,
    Updated,
}

/// A side is null where the field is absent.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ValueChange {
    #[schemars(with = "Value")]
    pub from: Option<Box<RawValue>>,
    #[schemars(with = "Value")]
    pub to: Option<Box<RawValue>>,
}

fn to_raw_value(source: &Source) -> Box<RawValue> {
    let mut json = String::new();
    source.json().write_compact(&mut json);
    RawValue::from_string(json).expect("`write_compact` writes strict JSON")
}

fn convert_fields(fields: &[FieldChange]) -> BTreeMap<String, ValueChange> {
    let convert_field_change = |FieldChange { name, old, new }: &FieldChange| {
        (name.clone(), ValueChange { from: old.as_ref().map(to_raw_value), to: new.as_ref().map(to_raw_value) })
    };
    fields.iter().map(convert_field_change).collect()
}

/// One entry for each step of `change`, then one for its top-level keys if any changed.
pub fn list_changes(change: &Change) -> impl Iterator<Item = ElementChange> {
    let steps = change.steps.iter().map(|step| {
        let (change, element, fields) = match &step.action {
            Action::Add { element, .. } => (ChangeType::Added, Some(to_raw_value(element)), BTreeMap::new()),
            Action::Remove { element, .. } => (ChangeType::Removed, Some(to_raw_value(element)), BTreeMap::new()),
            Action::Update { fields } => (ChangeType::Updated, None, convert_fields(fields)),
        };
        ElementChange { kind: step.kind.as_str().into(), id: Some(step.key.id.clone()), change, element, fields }
    });
    steps.chain((!change.properties.is_empty()).then(|| ElementChange {
        kind: "canvas".into(),
        id: None,
        change: ChangeType::Updated,
        element: None,
        fields: convert_fields(&change.properties),
    }))
}
