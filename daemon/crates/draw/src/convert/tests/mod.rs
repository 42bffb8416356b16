mod diagrams;
mod export;
mod flowchart;
mod outline;
mod properties;
mod repair;
mod samples;
mod sequence;

use super::*;
use crate::layout::{self, Control};
use crate::text;
use canvas::{Canvas, Node};

fn try_import(source: &str, format: SourceFormat) -> Result<Import, ImportError> {
    import_source(source, &ImportOptions { format: Some(format), name: "Name", ..ImportOptions::default() })
}

#[track_caller]
fn import_mermaid(source: &str) -> Import {
    try_import(source, SourceFormat::Mermaid).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

#[track_caller]
fn import_markdown(source: &str) -> Import {
    try_import(source, SourceFormat::Markdown).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

fn complete_layout(import: Import) -> Canvas {
    layout::complete_draft(import.draft, &import.options, Control::default()).unwrap()
}

/// Each node's Markdown or label.
fn list_texts(import: &Import) -> Vec<String> {
    import.draft.canvas.nodes.iter().map(get_node_text).collect()
}

/// The text that a reader sees in a node.
fn get_visible_text(node: &Node) -> String {
    if node.is_group() { get_node_text(node) } else { text::to_plain_text(&get_node_text(node)) }
}

fn list_visible_texts(import: &Import) -> Vec<String> {
    import.draft.canvas.nodes.iter().map(get_visible_text).collect()
}

/// Each edge as `from>to`, followed by `: label` if it has one.
fn list_edges(import: &Import) -> Vec<String> {
    let format_edge = |edge: &canvas::Edge| {
        let label = edge.label.as_ref().map(|label| format!(": {label}")).unwrap_or_default();
        format!("{}>{}{label}", edge.from_node, edge.to_node)
    };
    import.draft.canvas.edges.iter().map(format_edge).collect()
}

/// The id of each node's group, or an empty string.
fn list_parents(import: &Import) -> Vec<&str> {
    import.draft.requests.iter().map(|request| request.parent.as_deref().unwrap_or("")).collect()
}

#[track_caller]
fn find_node<'a>(canvas: &'a Canvas, id: &str) -> &'a Node {
    canvas.nodes.iter().find(|node| node.id == id).unwrap_or_else(|| panic!("no node {id}"))
}

fn create_dropped_warning(feature: Feature, ids: &[&str]) -> Warning {
    Warning::Dropped { feature, ids: ids.iter().map(|&id| id.to_owned()).collect() }
}

#[test]
fn line_endings_and_byte_order_marks_do_not_change_the_result() {
    let import_text = |source: &str| import_source(source, &ImportOptions::default()).unwrap();
    let sources = [
        "---\ntitle: T\n---\nflowchart TD\n  A[é] --> B\n",
        "mindmap\n  a\n    b\n",
        "sequenceDiagram\n  A->>B: hi\n",
        "# A\ntext\nmore\n- b\n  - c\n",
    ];
    for source in sources {
        for variant in [format!("\u{feff}{source}"), source.replace('\n', "\r\n"), source.replace('\n', "\r")] {
            assert_eq!(import_text(&variant), import_text(source), "{variant:?}");
        }
    }
    assert_eq!(import_text("#\u{a0}A\ntext\nmore\n-\u{a0}b\n\u{a0}\u{a0}- c\n"), import_text(sources[3]));
    assert_eq!(list_texts(&import_text("graph LR \nsubgraph \"A b\" \t\n\u{a0}开始 \nend ")), ["A b", "开始"]);
    assert_eq!(import_mermaid(&format!("Some notes.\n\n```mermaid\n{}```\n", sources[0])), import_text(sources[0]));
}

#[test]
fn the_format_is_detected_from_the_first_lines() {
    let mermaid = [
        "graph TD; a-->b",
        "%% note\nflowchart",
        "---\ntitle: x\n---\nerDiagram",
        "```mermaid\npie\n```",
        "pie title X",
    ];
    for source in mermaid.into_iter().chain(["%%{init: {\n}}%%\nkanban", "a --> b", "digraph { a -> b }"]) {
        assert_eq!(detect_format(source), SourceFormat::Mermaid, "{source}");
    }
    let markdown =
        ["graph theory\n- trees", "timeline of Rome", "# A\n```mermaid\npie\n```", "- a --> b", "Go from a --> b", ""];
    for source in markdown {
        assert_eq!(detect_format(source), SourceFormat::Markdown, "{source}");
    }
}

#[test]
fn other_languages_are_named_in_the_error() {
    let cases = [
        ("digraph G {\n a -> b\n}", "Graphviz"),
        ("// deps\ngraph {\n a -- b\n}", "Graphviz"),
        ("```dot\nstrict digraph {}\n```", "Graphviz"),
        ("@startuml\nA -> B\n@enduml", "PlantUML"),
        ("direction: right\na -> b", "D2"),
        ("{\"nodes\": []}", "JSON"),
    ];
    for (source, language) in cases {
        let message = import_source(source, &ImportOptions::default()).unwrap_err().message;
        assert!(message.starts_with(&format!("The source is {language}")), "{message}");
    }
    assert_eq!(list_edges(&import_mermaid("graph TD; a --> b{c}")), ["a>b"]);
}

#[test]
fn errors_give_the_line_the_column_and_a_remedy() {
    let get_error = |source: &str| try_import(source, SourceFormat::Mermaid).unwrap_err();
    assert_eq!(get_error("flowchart TD\n  A --> B\n  C --> --> D").position, Some((3, 9)));
    assert_eq!(
        get_error("```mermaid\r\n%% note\r\nflowchart TD\r\n  C[中<T>] --> --> D\r\n```").position,
        Some((4, 15))
    );
    assert_eq!(get_error("%% note\n  A --> B").position, Some((2, 3)));
    let cases = [
        ("mindmap\n  a\n  b", 3, "one root"),
        ("flowchart TD\n  A[open --> B\n", 2, "Write a link"),
        ("sequenceDiagram\n  A->>B: hi\n  A B: C\n", 3, "Write a message"),
        ("erDiagram\n  A ||--o{ B : has\n  A |--| B\n", 3, "Write a relationship"),
        ("classDiagram\n  A <|-- B\n  A <|-- <|-- C\n", 3, "Write a relation"),
    ];
    for (source, line, remedy) in cases {
        let error = get_error(source);
        assert!(error.position.is_some_and(|position| position.0 == line) && error.message.contains(remedy), "{error}");
    }
    assert!(get_error(" \n").message.contains("empty") && get_error("flowchart TD").message.contains("no nodes"));
}

#[test]
fn sources_beyond_the_limits_are_rejected() {
    let is_too_large = |source: &str| import_source(source, &ImportOptions::default()).unwrap_err().too_large;
    let repeat_lines =
        |count: usize, format_line: &dyn Fn(usize) -> String| (0..count).map(format_line).collect::<String>();
    let list_nodes = |name: &str| repeat_lines(300, &|number| format!("{name}{number} & ")) + name;
    assert!(is_too_large(&format!("graph TD\n{} --> {}", list_nodes("a"), list_nodes("b"))));
    assert!(is_too_large(&"- a\n".repeat(MAX_ELEMENTS + 1)));
    assert!(is_too_large(&"a".repeat(MAX_SOURCE_BYTES + 1)));
    assert!(is_too_large(&format!(
        "graph TD\n{}a\n{}",
        repeat_lines(500, &|n| format!("subgraph s{n}\n")),
        "end\n".repeat(500)
    )));
    assert!(is_too_large(&format!("sequenceDiagram\n{}", "A->>B: x\n".repeat(MAX_ELEMENTS / 2))));
    assert!(is_too_large(&format!("sequenceDiagram\n{}", repeat_lines(201, &|n| format!("participant p{n}\n")))));
    assert!(is_too_large(&format!("sequenceDiagram\n{}A->>B: x\n{}", "loop x\n".repeat(65), "end\n".repeat(65))));
    assert!(is_too_large(&format!("quadrantChart\n{}", "a: [0.1, 0.2]\n".repeat(501))));
    assert!(is_too_large(&format!("{}\n[^x]: {}", "- a[^x]\n".repeat(5_000), "y".repeat(1_000))));
    import_mermaid(&format!("mindmap\n{}", repeat_lines(600, &|depth| format!("{}n\n", " ".repeat(depth + 1)))));
    let chain = import_mermaid(&format!("graph TD\n{}", repeat_lines(600, &|n| format!("n{n} --> n{}\n", n + 1))));
    assert_eq!(chain.draft.canvas.edges.len(), 600);
}
