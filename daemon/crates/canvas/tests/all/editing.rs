use crate::{apply_update, list_ids, parse, to_fields};
use canvas::{Canvas, Document, Edge, Kind, Node, ProblemCode};
use serde_json::json;

fn create_sample() -> Document {
    Canvas::default()
        .with_node(Node::group("g", "Group").sized(1000, 400))
        .with_node(Node::text("a", "A").at(20, 20).colored("1"))
        .with_node(Node::text("b", "B").at(400, 20))
        .with_node(Node::text("outside", "C").at(2000, 0))
        .with_edge(Edge::new("ab", "a", "b"))
        .to_document()
}

fn list_x_coordinates(document: &Document) -> Vec<f64> {
    document.canvas().nodes.iter().map(|node| node.rect.x).collect()
}

#[test]
fn null_removes_and_a_new_type_drops_the_old_fields() {
    let after =
        apply_update(&create_sample(), Kind::Node, json!({"id": "a", "color": null, "type": "link", "url": "u"}));
    assert_eq!(
        after.find(Kind::Node, "a").unwrap().source(),
        r#"{"id":"a","type":"link","x":20,"y":20,"width":250,"height":60,"url":"u"}"#
    );
}

#[test]
fn moving_a_group_moves_members_without_an_explicit_position() {
    let document = create_sample();
    let mut editor = document.edit();
    editor.update(Kind::Node, &to_fields(json!({"id": "g", "x": 100})));
    editor.update(Kind::Node, &to_fields(json!({"id": "b", "x": 5})));
    assert_eq!(list_x_coordinates(&editor.finish().unwrap()), [100.0, 120.0, 5.0, 2000.0]);
    let resized = apply_update(&document, Kind::Node, json!({"id": "g", "x": -100, "width": 1100}));
    assert_eq!(list_x_coordinates(&resized), [-100.0, 20.0, 400.0, 2000.0]);
}

#[test]
fn removing_a_node_removes_its_edges() {
    let document = create_sample();
    let mut editor = document.edit();
    editor.remove(Kind::Node, "b");
    assert_eq!(editor.finish().unwrap().count(Kind::Edge), 0);
}

#[test]
fn every_problem_of_a_batch_is_reported_by_id_and_field() {
    let document = create_sample();
    let mut editor = document.edit();
    editor.add_node(&Node::text("a", "again")).add_edge(&Edge::new("e", "a", "nowhere"));
    editor.update(Kind::Node, &to_fields(json!({"id": "b", "width": 0, "color": "red", "text": null})));
    editor.update(Kind::Node, &to_fields(json!({"id": "outside", "type": "file"})));
    editor.remove(Kind::Edge, "missing");
    let problems = editor.finish().unwrap_err();
    let found: Vec<_> = problems.iter().map(|problem| (problem.code, &*problem.id, problem.field.as_deref())).collect();
    assert_eq!(
        found,
        [
            (ProblemCode::DuplicateId, "a", Some("id")),
            (ProblemCode::DanglingEdge, "e", Some("toNode")),
            (ProblemCode::InvalidValue, "b", Some("width")),
            (ProblemCode::InvalidValue, "b", Some("color")),
            (ProblemCode::MissingField, "b", Some("text")),
            (ProblemCode::MissingField, "outside", Some("file")),
            (ProblemCode::UnknownId, "missing", None),
        ]
    );
}

#[test]
fn an_unchanged_invalid_value_is_accepted() {
    let document = parse(r#"{"nodes":[{"id":"a","type":"text","text":"","x":1.50,"y":"2","color":"0"}]}"#);
    let read = document.element(Kind::Node, 0).to_value();
    assert_eq!(apply_update(&document, Kind::Node, read).text(), document.text());
}

#[test]
fn a_restacked_group_goes_below_its_members() {
    let document = Canvas::default().with_node(Node::text("a", "A")).with_node(Node::group("g", "").at(900, 0));
    let document = document.to_document();
    let mut arranged = document.to_canvas();
    arranged.nodes[1].rect = arranged.nodes[0].rect.inflated(20.0);
    let after = document.with_geometry(&arranged, &[1]);
    assert_eq!(
        (list_ids(&after, Kind::Node), list_x_coordinates(&after)),
        (vec!["g".into(), "a".into()], vec![-20.0, 0.0])
    );
}

#[test]
fn removing_a_node_removes_advanced_canvas_references_to_it() {
    let document = parse(concat!(
        r#"{"nodes":[{"id":"a"},{"id":"b"},{"id":"p","interdimensionalEdges":["#,
        r#"{"id":"1","fromNode":"a","toNode":"p-x"},{"id":"2","fromNode":"p-x","toNode":"b"}]}],"#,
        r#""metadata":{"startNode":"a","version":1.50}}"#,
    ));
    let mut editor = document.edit();
    editor.remove(Kind::Node, "a");
    let expected = concat!(
        r#"{"nodes":[{"id":"b"},{"id":"p","interdimensionalEdges":[{"id":"2","fromNode":"p-x","toNode":"b"}]}],"#,
        r#""metadata":{"version":1.50}}"#,
    );
    assert_eq!(editor.finish().unwrap().text(), expected);
}
