use crate::{apply_update, list_ids, parse};
use canvas::{Cause, Document, Kind, Node, ProblemCode};
use serde_json::json;

const CARD: &str = r#"{"id":"a","type":"text","text":"A","x":7,"y":0,"width":250,"height":60}"#;

fn add_card(text: &str, card_text: &str) -> String {
    let document = parse(text);
    let mut editor = document.edit();
    editor.add_node(&Node::text("n", card_text));
    editor.finish().unwrap().text().to_owned()
}

#[test]
fn moving_a_card_changes_only_that_number() {
    for text in [
        format!("\u{feff}{{\"nodes\":[{CARD}]}}"),
        format!("{{\r\n\t\"nodes\":[\r\n\t\t{CARD}\r\n\t],\r\n\t\"edges\":[]\r\n}}\r\n"),
        format!("{{\"nodes\":[{},],\"edges\":[],}}", CARD.replace('}', ",}")),
        format!(
            r#"{{"edges":[{{"id":"e","fromNode":"a","toNode":"gone"}}],"nodes":[{CARD}],"metadata":{{"n":1.50}}}}"#
        ),
        r#"{"nodes":[{"id":"a","type":"plugin","color":"0","x":7,"y":"1.5","big":123456789012345678901234567890}]}"#
            .into(),
        r#"{"nodes":[{"id":"a","type":"text","text":"half \ud83d, caf\u00e9","x":7},null,{"id":"b"},{"id":"b"}]}"#
            .into(),
    ] {
        let moved = apply_update(&parse(&text), Kind::Node, json!({"id": "a", "x": -40}));
        assert_eq!(moved.text(), text.replace("\"x\":7", "\"x\":-40"));
    }
}

#[test]
fn empty_files_get_obsidians_formatting() {
    let card = r#"{"id":"n","type":"text","text":"é","x":0,"y":0,"width":250,"height":60}"#;
    for text in ["", "{}", "{\n\t\"nodes\":[],\n\t\"edges\":[]\n}"] {
        assert_eq!(add_card(text, "é"), format!("{{\n\t\"nodes\":[\n\t\t{card}\n\t],\n\t\"edges\":[]\n}}"));
    }
}

#[test]
fn new_elements_follow_the_files_style() {
    let create_card =
        |id, text| json!({"id": id, "type": "text", "text": text, "x": 0, "y": 0, "width": 250, "height": 60});
    let (before, after) =
        (json!({"nodes": [create_card("a", "é")]}), json!({"nodes": [create_card("a", "é"), create_card("n", "é")]}));
    let styles: [fn(&serde_json::Value) -> String; 5] = [
        |value| value.to_string(),
        |value| format!("{value:#}\n"),
        |value| format!("{value:#}").replace("  ", "\t").replace('\n', "\r\n"),
        |value| format!("{value:#}").replace('é', "\\u00e9"),
        |value| {
            let mut sorted = value.clone();
            sorted.sort_all_objects();
            format!("{sorted:#}")
        },
    ];
    for style in styles {
        assert_eq!(add_card(&style(&before), "é"), style(&after));
    }
}

#[test]
fn a_duplicate_id_blocks_only_its_own_update() {
    let document = parse(&format!(r#"{{"nodes":[{CARD},{CARD},{}]}}"#, CARD.replace("\"a\"", "\"b\"")));
    assert_eq!(document.validate().iter().map(|problem| problem.code).collect::<Vec<_>>(), [ProblemCode::DuplicateId]);
    let mut editor = document.edit();
    editor.update(Kind::Node, &crate::to_fields(json!({"id": "a", "x": 1})));
    assert_eq!(editor.finish().unwrap_err()[0].code, ProblemCode::DuplicateId);
    let document = apply_update(&document, Kind::Node, json!({"id": "b", "x": 1}));
    let mut editor = document.edit();
    editor.remove(Kind::Node, "a");
    assert_eq!(list_ids(&editor.finish().unwrap(), Kind::Node), ["b"]);
}

#[test]
fn parse_errors_report_position_and_cause() {
    let utf16: Vec<u8> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], _, _); 8] = [
        (b"{\n\t\"nodes\":[{\"id\":\"a", (2, 19), Cause::CutOff),
        (b"{\"nodes\":[{\"text\":\"caf\xe9\"}]}", (1, 23), Cause::Encoding),
        (&utf16, (1, 1), Cause::Encoding),
        (&utf16[2..], (1, 2), Cause::Encoding),
        (b"{\"nodes\":[\n<<<<<<< HEAD\n", (2, 1), Cause::ConflictMarkers),
        (b"[1]", (1, 1), Cause::OtherFormat("it is not a JSON object")),
        (b"{\"shapes\":[]}", (1, 2), Cause::OtherFormat("it has neither `nodes` nor `edges`")),
        (b"{\"nodes\":{}}", (1, 10), Cause::OtherFormat("`nodes` and `edges` must be arrays")),
    ];
    for (bytes, position, cause) in cases {
        let (error, returned) = Document::from_bytes(bytes.to_vec()).unwrap_err();
        assert_eq!(((error.line, error.column), error.cause, &*returned), (position, cause, bytes));
    }
}

#[test]
fn nesting_and_element_counts_are_limited() {
    let create_nested_json =
        |levels: usize| format!("{{\"metadata\":{}{}}}", "[".repeat(levels - 1), "]".repeat(levels - 1));
    assert!(Document::parse(create_nested_json(canvas::MAX_DEPTH)).is_ok());
    assert!(Document::parse(create_nested_json(canvas::MAX_DEPTH + 1)).is_err());
    let create_json_with_elements = |count: usize| format!("{{\"nodes\":[{}]}}", "0,".repeat(count));
    assert_eq!(parse(&create_json_with_elements(canvas::MAX_ELEMENTS)).count(Kind::Node), canvas::MAX_ELEMENTS);
    assert_eq!(
        Document::parse(create_json_with_elements(canvas::MAX_ELEMENTS + 1)).unwrap_err().cause,
        Cause::TooLarge
    );
}

#[test]
#[ignore = "needs CANVASD_CORPUS, a directory of real canvases"]
fn moving_a_card_of_any_corpus_file_changes_only_that_number() {
    let corpus = std::env::var_os("CANVASD_CORPUS").expect("CANVASD_CORPUS is set");
    let (mut pending_paths, mut moved) = (vec![std::path::PathBuf::from(corpus)], 0);
    while let Some(path) = pending_paths.pop() {
        if path.is_dir() {
            pending_paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "canvas") {
            let text = std::fs::read_to_string(&path).unwrap();
            let document = Document::parse(&*text).unwrap_or_else(|error| panic!("{path:?}: {error}"));
            let Some(card) = document.canvas().nodes.iter().position(|node| !node.is_group()) else { continue };
            let card = document.element(Kind::Node, card);
            let number = card.get("x").unwrap().source();
            let start = number.as_ptr() as usize - document.text().as_ptr() as usize;
            let after = apply_update(&document, Kind::Node, json!({"id": card.id(), "x": 987_654}));
            assert!(after.text() == format!("{}987654{}", &text[..start], &text[start + number.len()..]), "{path:?}");
            moved += 1;
        }
    }
    assert!(moved > 0);
}

#[test]
fn a_comma_that_starts_a_line_is_no_part_of_the_indentation() {
    let document = parse("{\n\t\"nodes\":[{\"id\":\"a\"\n\t, \"p\":1}]}");
    let after = apply_update(&document, Kind::Node, json!({"id": "a", "p": [[]]}));
    assert_eq!(parse(after.text()).element(Kind::Node, 0).to_value(), json!({"id": "a", "p": [[]]}));
}

#[test]
fn every_occurrence_of_a_repeated_key_is_removed_in_one_pass() {
    // One copy of the element for each occurrence would take 15 GB.
    let colors = r#""color":"1", "#.repeat(50_000);
    let document = parse(&format!(r#"{{"nodes":[{{ {colors}"id":"a", {colors}"x":1, "color":"2" }}]}}"#));
    let after = apply_update(&document, Kind::Node, json!({"id": "a", "color": null}));
    assert_eq!(after.text(), r#"{"nodes":[{ "id":"a", "x":1 }]}"#);
}
