use crate::{apply_update, list_ids};
use canvas::{Canvas, Document, Edge, Kind, Node, Reason, merge};
use serde_json::json;

fn create_base() -> Document {
    Canvas::default().with_node(Node::text("a", "A")).with_node(Node::text("b", "B").at(0, 200)).to_document()
}

fn edit_base(change: impl FnOnce(&mut canvas::Editor)) -> Document {
    let base = create_base();
    let mut editor = base.edit();
    change(&mut editor);
    editor.finish().unwrap()
}

#[test]
fn different_fields_of_one_card_merge_in_our_formatting() {
    let format_pretty = |document: &Document| format!("{:#}", document.root().unwrap().to_value());
    let ours = apply_update(&create_base(), Kind::Node, json!({"id": "a", "text": "Ours"}));
    let theirs = apply_update(&create_base(), Kind::Node, json!({"id": "a", "x": 50}));
    let merged = merge(&create_base(), &crate::parse(&format_pretty(&ours)), &theirs);
    assert_eq!(merged.clashes, []);
    assert_eq!(merged.document.text(), format_pretty(&apply_update(&ours, Kind::Node, json!({"id": "a", "x": 50}))));
}

#[test]
fn a_conflict_keeps_both_sides() {
    let [ours, theirs] =
        ["Ours", "Theirs"].map(|text| apply_update(&create_base(), Kind::Node, json!({"id": "a", "text": text})));
    let merged = merge(&create_base(), &ours, &theirs);
    assert_eq!(merged.clashes[0].reason, Reason::BothChanged(vec!["text".into()]));
    let get_text = |id| merged.document.find(Kind::Node, id).unwrap().get("text").unwrap().source();
    assert_eq!([get_text("a"), get_text("a_theirs")], ["\"Ours\"", "\"Theirs\""]);
}

#[test]
fn a_concurrent_change_or_new_edge_overrides_a_removal() {
    let removed = edit_base(|editor| _ = editor.remove(Kind::Node, "b"));
    let changed = apply_update(&create_base(), Kind::Node, json!({"id": "b", "text": "Changed"}));
    let linked = edit_base(|editor| _ = editor.add_edge(&Edge::new("e", "a", "b")));
    for (other, reason) in [(changed, Reason::ChangedAndRemoved), (linked, Reason::RemovedUnderEdge("e".into()))] {
        for merged in [merge(&create_base(), &removed, &other), merge(&create_base(), &other, &removed)] {
            assert_eq!(merged.clashes[0].reason, reason);
            assert_eq!(list_ids(&merged.document, Kind::Node), ["a", "b"]);
            assert_eq!(merged.document.canvas(), other.canvas());
        }
    }
}
