//! With a small budget, every page fits it, and the pages together equal the response without limits.

use crate::{Fixture, create_card};
use operations::{Budget, ResponseLimits};
use serde_json::{Value, json};

const PAGE_BYTES: usize = 2000;
/// For the fields of a response that are not lists.
const OVERHEAD_BYTES: usize = 500;

/// Returns the pages. The items under each of `keys` must be those of the complete response, in any order.
fn assert_pages_are_complete(fixture: &mut Fixture, name: &str, mut arguments: Value, keys: &[&str]) -> Vec<Value> {
    fixture.context.limits = ResponseLimits::NONE;
    let complete = fixture.call(name, arguments.clone());
    fixture.context.limits.default_page = Budget::new(PAGE_BYTES, str::len);
    let mut pages = vec![fixture.call(name, arguments.clone())];
    while let Some(offset) = pages.last().unwrap()["next_offset"].as_u64() {
        arguments["offset"] = offset.into();
        pages.push(fixture.call(name, arguments.clone()));
    }
    assert!(pages.len() > 2, "{name} returned {} pages", pages.len());
    for page in &pages {
        assert!(page.to_string().len() < PAGE_BYTES + OVERHEAD_BYTES, "{page}");
    }
    for key in keys {
        let [actual, expected] = [&pages[..], std::slice::from_ref(&complete)].map(|pages| {
            let mut items: Vec<_> =
                pages.iter().flat_map(|page| page[key].as_array().unwrap()).map(Value::to_string).collect();
            items.sort();
            items
        });
        assert!(!expected.is_empty() && actual == expected, "{key} of {name}");
    }
    pages
}

/// A canvas in which the first node has an edge to each of the 150 others.
fn create_star_fixture() -> Fixture {
    let fixture = Fixture::new();
    let nodes = (0..=150).map(|index| create_card(&format!("n{index}"), index));
    let edges = (1..=150).map(|index| {
        json!({"id": format!("e{index}"), "fromNode": "n0", "fromSide": "right", "toNode": format!("n{index}"), "toSide": "right"})
    });
    fixture.create("star", nodes.collect(), edges.collect());
    fixture
}

#[test]
fn a_read_pages_the_edges_of_a_hub() {
    let mut fixture = create_star_fixture();
    assert_pages_are_complete(&mut fixture, "read_canvas", json!({"filename": "star"}), &["nodes", "edges"]);
    let pages =
        assert_pages_are_complete(&mut fixture, "read_canvas", json!({"filename": "star", "view": "outline"}), &[]);
    let lines: Vec<_> = pages.iter().flat_map(|page| page["outline"].as_str().unwrap().lines()).collect();
    assert_eq!((lines.len(), lines.iter().filter(|line| line.contains("-> n")).count()), (301, 150));
}

#[test]
fn search_and_history_are_paged() {
    let mut fixture = create_star_fixture();
    assert_pages_are_complete(&mut fixture, "search_canvases", json!({"query": "n1"}), &["matches"]);
    assert_pages_are_complete(&mut fixture, "canvas_history", json!({"filename": "star", "since": 0}), &["changes"]);
}

#[test]
fn a_listing_is_paged_with_its_details_and_unreadable_files() {
    let mut fixture = Fixture::new();
    for index in 0..60 {
        fixture.write_file(&format!("{index}.canvas"), if index % 3 == 0 { "[]" } else { "{}" });
    }
    assert_pages_are_complete(
        &mut fixture,
        "list_canvases",
        json!({"details": true}),
        &["result", "details", "skipped"],
    );
}

#[test]
fn validation_pages_problems_and_then_warnings() {
    let nodes = (0..30)
        .map(|index| json!({"id": format!("n{index}"), "type": "link", "x": 0, "y": 0, "width": 9, "height": 9}));
    let arguments = json!({"canvas": {"nodes": nodes.collect::<Vec<_>>()}});
    assert_pages_are_complete(&mut Fixture::new(), "validate_canvas", arguments, &["problems", "warnings"]);
}

#[test]
fn a_long_text_export_is_paged_and_a_large_svg_is_saved() {
    let mut fixture = Fixture::new();
    let mut card = create_card("a", 0);
    card["text"] = "中文 \"quoted\"\n\n".repeat(500).into();
    fixture.create("plan", vec![card], Vec::new());
    let arguments = json!({"filename": "plan", "format": "markdown"});
    let complete = fixture.call("export_canvas", arguments.clone());
    let pages = assert_pages_are_complete(&mut fixture, "export_canvas", arguments, &[]);
    assert_eq!(pages.iter().map(|page| page["content"].as_str().unwrap()).collect::<String>(), complete["content"]);

    fixture.context.limits.default_page = Budget::new(100, str::len);
    let saved = fixture.call("export_canvas", json!({"filename": "plan", "format": "svg"}));
    assert!(saved.get("content").is_none() && fixture.read_file("plan.svg").trim_end().ends_with("</svg>"));
}
