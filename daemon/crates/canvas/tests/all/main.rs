//! One test binary, since each takes long to link.

mod editing;
mod groups;
mod merging;
mod nonstandard_files;
mod properties;

use canvas::{Document, Fields, Kind};
use serde_json::Value;

fn to_fields(value: Value) -> Fields {
    value.as_object().unwrap().clone()
}

fn parse(text: &str) -> Document {
    Document::parse(text).unwrap()
}

fn apply_update(document: &Document, kind: Kind, update: Value) -> Document {
    let mut editor = document.edit();
    editor.update(kind, &to_fields(update));
    editor.finish().unwrap()
}

fn list_ids(document: &Document, kind: Kind) -> Vec<String> {
    document.elements(kind).map(|element| element.id().into_owned()).collect()
}
