use crate::{Fixture, create_card};
use operations::code;
use serde_json::json;
use store::IdempotencyKey;

#[test]
fn elements_are_stored_without_the_escapes_and_spacing_of_the_request() {
    let fixture = Fixture::new();
    let arguments = r#"{"filename": "a", "date_prefix": false, "nodes": [{"plugin": {"k\u00e9y": ["\u4e2d"]},
        "text": "caf\u00e9 \ud83d\ude00 a\/b\n\\u0041", "color": null, "x": 1.0, "y": "2", "width": 250, "height": 1e2,
        "type": "text", "\u0069d": "a"}]}"#;
    operations::call(&fixture.context, "create_canvas", arguments).unwrap();
    let expected = concat!(
        r#"{"id":"a","type":"text","text":"café 😀 a/b\n\\u0041","x":1,"y":2,"width":250,"height":100,"#,
        r#""plugin":{"kéy":["中"]}}"#
    );
    let document = canvas::Document::parse(fixture.read_file("a.canvas")).unwrap();
    assert_eq!(document.compact_element(canvas::Kind::Node, 0), expected);
}

#[test]
fn a_resent_request_is_applied_once_and_reports_the_same_ids() {
    let mut fixture = Fixture::with_plan();
    let [first, second] = [false, true].map(|resent| {
        fixture.context.idempotency_key = Some(IdempotencyKey { key: "agent-1:7".into(), resent });
        fixture.call("edit_canvas", json!({"filename": "plan", "add_nodes": [{"type": "text", "text": "New"}]}))
    });
    assert_eq!((&first["generated_ids"], &first["revision"]), (&second["generated_ids"], &second["revision"]));
    assert_eq!(json!(fixture.read_node_ids("plan")), json!(["a", first["generated_ids"]["nodes"][0]]));
}

#[test]
fn a_write_returns_the_canvas_on_request_or_below_the_echo_limit() {
    let mut fixture = Fixture::with_plan();
    for (echoed_canvas_bytes, include_canvas, is_expected) in
        [(0, None, false), (0, Some(true), true), (50, None, false), (2000, None, true), (2000, Some(false), false)]
    {
        fixture.context.limits.echoed_canvas_bytes = echoed_canvas_bytes;
        let response = fixture.call("edit_canvas", json!({"filename": "plan", "include_canvas": include_canvas}));
        let expected = is_expected.then(|| json!({"nodes": [create_card("a", 0)], "edges": []}));
        assert_eq!(response.get("canvas"), expected.as_ref());
    }
}

#[test]
fn an_error_for_a_moved_canvas_has_its_present_name() {
    let fixture = Fixture::with_plan();
    fixture.call("move_canvas", json!({"filename": "plan", "to": "draft"}));
    fixture.call("move_canvas", json!({"filename": "draft", "to": "final"}));
    for name in ["read_canvas", "edit_canvas", "view_canvas"] {
        let error = fixture.call_expecting_error(name, json!({"filename": "plan"}));
        assert_eq!((error.code(), &error.details()["moved_to"]), (code::NOT_FOUND, &json!("final.canvas")));
    }
}

#[test]
fn a_file_card_whose_path_is_not_relative_to_the_vault_gets_the_right_path() {
    let fixture = Fixture::new();
    fixture.write_file("note.md", "A note");
    let absolute_path = fixture.root.join("note.md").to_string_lossy().into_owned();
    let cases = [
        (&*absolute_path, true),
        ("/note.md", true),
        ("../note.md", true),
        ("../../note.md", false),
        ("/etc/a.md", false),
    ];
    for (index, (path, is_in_vault)) in cases.into_iter().enumerate() {
        let response = fixture.create(
            &format!("maps/{index}"),
            vec![json!({"id": "a", "type": "file", "file": path})],
            Vec::new(),
        );
        let warning = response["warning"].as_str().unwrap();
        assert!(
            warning.contains("missing file") && warning.contains("\"note.md\"") == is_in_vault,
            "{path}: {warning}"
        );
    }
    let response =
        fixture.create("maps/valid", vec![json!({"id": "a", "type": "file", "file": "note.md"})], Vec::new());
    assert_eq!(response.get("warning"), None);
}
