//! Converts a canvas, or the difference between two revisions, to the editor protocol's types.

use super::editor_protocol::{CanvasContents, Changes};
use canvas::{Document, Kind};
use foldhash::{HashMap, HashMapExt};
use serde_json::value::RawValue;
use std::borrow::Cow;

impl<'a> CanvasContents<'a> {
    pub fn new(filename: &'a str, revision: u64, document: &Document) -> Self {
        let [nodes, edges] = Kind::BOTH.map(|kind| serialize_elements(document, kind, 0..document.count(kind)));
        Self { filename, revision, nodes, edges }
    }
}

impl<'a> Changes<'a> {
    /// Returns `None` if an id is missing or duplicated, because the tab identifies elements by id.
    pub(super) fn between(old: &'a Document, new: &'a Document, kind: Kind) -> Option<Self> {
        let is_unchanged = old.count(kind) == new.count(kind)
            && old.elements(kind).zip(new.elements(kind)).all(|(old, new)| old.source() == new.source());
        if is_unchanged {
            return Some(Self { put: serialize_elements(new, kind, 0..0), removed: Vec::new(), order: None });
        }
        let ((old_ids, old_indices), (new_ids, new_indices)) = (index_ids(old, kind)?, index_ids(new, kind)?);
        let previous_indices: Vec<Option<usize>> = new_ids.iter().map(|id| old_indices.get(id).copied()).collect();
        let is_changed = |&index: &usize| {
            previous_indices[index]
                .is_none_or(|previous| old.element(kind, previous).source() != new.element(kind, index).source())
        };
        let keeps_order = previous_indices.is_sorted_by_key(|previous| previous.unwrap_or(usize::MAX));
        Some(Self {
            put: serialize_elements(new, kind, (0..new_ids.len()).filter(is_changed)),
            removed: old_ids.into_iter().filter(|id| !new_indices.contains_key(id)).collect(),
            order: (!keeps_order).then_some(new_ids),
        })
    }
}

type Id<'a> = Cow<'a, str>;

/// Returns the ids in order, and the index of each id.
fn index_ids(document: &Document, kind: Kind) -> Option<(Vec<Id<'_>>, HashMap<Id<'_>, usize>)> {
    let mut indices = HashMap::with_capacity(document.count(kind));
    let ids = document.elements(kind).enumerate().map(|(index, element)| {
        let id = element.get("id")?.as_str().filter(|id| !id.is_empty())?;
        indices.insert(id.clone(), index).is_none().then_some(id)
    });
    Some((ids.collect::<Option<_>>()?, indices))
}

fn serialize_elements(document: &Document, kind: Kind, indices: impl Iterator<Item = usize>) -> Box<RawValue> {
    let mut json = String::new();
    document.write_elements(kind, indices, &mut json);
    RawValue::from_string(json).expect("elements are written as strict JSON")
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    #[test]
    fn a_tab_that_applies_the_changes_has_the_new_list() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut generate_nodes = || {
            let mut ids = rng.choose_multiple(0..6, 4);
            if rng.bool() {
                rng.shuffle(&mut ids);
            }
            ids.into_iter().map(|id| json!({"id": id.to_string(), "x": rng.u8(..2)})).collect::<Vec<_>>()
        };
        for _ in 0..500 {
            let (mut actual, expected) = (generate_nodes(), generate_nodes());
            let [old, new] =
                [&actual, &expected].map(|nodes| Document::parse(json!({"nodes": nodes}).to_string()).unwrap());
            let changes = json!(Changes::between(&old, &new, Kind::Node).unwrap());
            let get_list = |name: &str| changes[name].as_array().cloned().unwrap_or_default();
            actual.retain(|node| !get_list("removed").contains(&node["id"]));
            for node in get_list("put") {
                assert!(!actual.contains(&node), "an unchanged node was sent");
                match actual.iter_mut().find(|actual| actual["id"] == node["id"]) {
                    Some(actual) => *actual = node,
                    None => actual.push(node),
                }
            }
            actual.sort_by_key(|node: &Value| get_list("order").iter().position(|id| *id == node["id"]));
            assert_eq!(actual, expected);
        }
    }

    #[test]
    fn missing_or_duplicate_ids_give_no_delta() {
        for nodes in [r#"[{"id":"a"},{"id":"a"}]"#, r#"[{"x":1}]"#, r#"[{"id":7}]"#] {
            let document = Document::parse(format!(r#"{{"nodes":{nodes}}}"#)).unwrap();
            assert!(Changes::between(&Document::empty(), &document, Kind::Node).is_none(), "{nodes}");
        }
    }
}
