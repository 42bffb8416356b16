use crate::Fixture;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use operations::OperationError;
use serde_json::{Value, json};

const GIF: &[u8] = b"GIF89a\x01\x00\x01\x00\x00\x00\x00;";

fn create_request(name: &str, bytes: &[u8]) -> Value {
    json!({"filename": "plans/q1", "name": name, "data": STANDARD.encode(bytes)})
}

#[test]
fn attachment_goes_to_the_configured_directory_inside_the_workspace() {
    let cases = [
        (None, "plans/a.gif"),
        (Some("/"), "a.gif"),
        (Some("./"), "plans/a.gif"),
        (Some("./images"), "plans/images/a.gif"),
        (Some("files/images/"), "files/images/a.gif"),
        (Some("../outside"), "plans/a.gif"),
        (Some(".obsidian"), "plans/a.gif"),
    ];
    for (setting, expected) in cases {
        let fixture = Fixture::new();
        if let Some(setting) = setting {
            std::fs::create_dir(fixture.root.join(".obsidian")).unwrap();
            fixture.write_file(".obsidian/app.json", &json!({"attachmentFolderPath": setting}).to_string());
        }
        assert_eq!(fixture.call("save_attachment", create_request("a.gif", GIF))["path"], expected, "{setting:?}");
        assert_eq!(std::fs::read(fixture.root.join(expected)).unwrap(), GIF);
    }
}

#[test]
fn attachment_name_is_sanitized_and_never_replaces_a_file() {
    let fixture = Fixture::new();
    let paths = ["../../a#b.md", "a b.gif"].map(|name| fixture.call("save_attachment", create_request(name, GIF)));
    assert_eq!(paths, [json!({"path": "plans/a b.gif"}), json!({"path": "plans/a b 1.gif"})]);
}

#[test]
fn rejected_attachment_creates_nothing() {
    let fixture = Fixture::new();
    let error = fixture.call_expecting_error("save_attachment", create_request("a.png", b"<html><svg></svg></html>"));
    assert!(matches!(error, OperationError::InvalidArgument { .. }), "{error}");
    let oversized = json!({"filename": "q1", "data": "A".repeat(28 << 20)});
    assert!(matches!(fixture.call_expecting_error("save_attachment", oversized), OperationError::TooLarge(_)));
    assert_eq!(std::fs::read_dir(&fixture.root).unwrap().count(), 0);
}
