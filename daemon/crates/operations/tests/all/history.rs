use crate::{Fixture, create_card};
use serde_json::json;

#[test]
fn revisions_have_the_times_of_the_clock_and_changes_have_both_values() {
    let fixture = Fixture::with_plan();
    *fixture.clock.0.lock() = "2030-01-02T03:04:05Z".parse().unwrap();
    fixture.call("edit_canvas", json!({"filename": "plan", "update_nodes": [{"id": "a", "color": "1"}]}));
    let history = fixture.call("canvas_history", json!({"filename": "plan", "since": 1}));
    assert_eq!(history["revisions"][0]["time"], "2030-01-02T03:04:05Z");
    let expected =
        json!([{"kind": "node", "id": "a", "change": "updated", "fields": {"color": {"from": null, "to": "1"}}}]);
    assert_eq!(history["changes"], expected);
}

#[test]
fn an_agents_undo_skips_an_edit_from_the_inline_viewer() {
    let fixture = Fixture::with_plan();
    fixture.call("edit_canvas", json!({"filename": "plan", "add_nodes": [create_card("agent", 1)]}));
    fixture.call("save_viewer_edit", json!({"filename": "plan", "add_nodes": [create_card("person", 2)]}));
    assert_eq!(fixture.call("canvas_history", json!({"filename": "plan"}))["revisions"][0]["author"], "editor");
    fixture.call("undo", json!({"filename": "plan"}));
    assert_eq!(fixture.read_node_ids("plan"), ["a", "person"]);
}

#[test]
fn a_stale_save_is_listed_until_it_is_restored_even_a_day_later() {
    let fixture = Fixture::with_plan();
    let old_text = fixture.read_file("plan.canvas");
    fixture.call("edit_canvas", json!({"filename": "plan", "add_nodes": [create_card("b", 1)]}));
    *fixture.clock.0.lock() = "2030-01-02T00:00:00Z".parse().unwrap();
    fixture.write_file("plan.canvas", &old_text);

    let read_history = || fixture.call("canvas_history", json!({"filename": "plan"}));
    let (first, second) = (read_history(), read_history());
    assert!(first["notice"].as_str().unwrap().contains("redo with revision 3") && second.get("notice").is_none());
    assert_eq!(second["stale_saves"], json!([{"revision": 3, "dropped_changes_after": 1}]));
    fixture.call("redo", json!({"filename": "plan", "revision": 3}));
    assert_eq!(read_history()["stale_saves"], json!([]));
    assert_eq!(fixture.read_node_ids("plan"), ["a", "b"]);
}
