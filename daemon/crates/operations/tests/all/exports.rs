use crate::{Fixture, create_card};
use operations::code;
use serde_json::json;

#[test]
fn an_export_names_the_backup_of_a_note_that_it_replaces() {
    let fixture = Fixture::with_plan();
    fixture.write_file("diary.md", "My diary");
    let create_request =
        |overwrite| json!({"filename": "plan", "format": "markdown", "save_as": "diary", "overwrite": overwrite});
    assert_eq!(fixture.call_expecting_error("export_canvas", create_request(false)).code(), code::ALREADY_EXISTS);
    let response = fixture.call("export_canvas", create_request(true));
    assert_eq!(std::fs::read_to_string(response["backup_path"].as_str().unwrap()).unwrap(), "My diary");
    assert_eq!(fixture.call("export_canvas", create_request(true)).get("backup_path"), None);
}

#[test]
fn an_image_export_warns_of_clipped_text() {
    let fixture = Fixture::new();
    let mut card = create_card("long", 1);
    card["text"] = "word ".repeat(200).into();
    fixture.create("plan", vec![create_card("short", 0), card], Vec::new());
    for format in ["svg", "png"] {
        let response = fixture.call("export_canvas", json!({"filename": "plan", "format": format}));
        let warning = response["warning"].as_str().unwrap();
        assert!(warning.contains("clipped") && warning.contains("long") && !warning.contains("short"), "{warning}");
    }
    assert_eq!(fixture.call("export_canvas", json!({"filename": "plan", "format": "markdown"})).get("warning"), None);
}
