use super::*;
use crate::layout::Direction;
use crate::style::{self, Shape};
use canvas::{Color, Edge, End};
use pulldown_cmark::{Event, Parser, Tag};

fn create_sample() -> Canvas {
    let mut decision = Node::text("end", "Is \"x\" < 3 & #1?\nSay `so` 100%").at(400, 0);
    style::set_attribute(&mut decision.extra, "shape", "document");
    Canvas::default()
        .with_node(Node::file("f", "notes/Plan.md").at(820, 20).sized(200, 100))
        .with_node(decision.colored("4"))
        .with_node(Node::group("g", "Later").at(800, 0).sized(400, 400))
        .with_node(Node::text("a-1", "# Start\nIntro\n\n# Part\n```\n# not a heading").at(0, 100))
        .with_edge(Edge::new("1", "a-1", "end").labelled("then\n\"go\""))
        .with_edge(Edge::new("2", "end", "f").ends(End::Arrow, End::Arrow).colored("1"))
        .with_edge(Edge::new("3", "end", "nowhere"))
}

/// A column of unconnected cards.
pub(super) fn create_cards(texts: &[&str]) -> Canvas {
    let nodes = texts.iter().zip(0..).map(|(&text, index)| Node::text(format!("c{index}"), text).at(0, index * 100));
    Canvas { nodes: nodes.collect(), edges: Vec::new() }
}

/// Whether the document's last block is a top-level heading.
pub(super) fn ends_with_heading(document: &str) -> bool {
    matches!(Parser::new(document).last(), Some(Event::End(pulldown_cmark::TagEnd::Heading(_))))
}

#[test]
fn markdown_follows_the_edges_and_nests_groups() {
    let expected = "# Name\n\n## Start\n\nIntro\n\n### Part\n```\n# not a heading\n```\n\n\
        ## Is \"x\" < 3 & #1?\n\nSay `so` 100%\n\n## Later\n\n### Plan.md\n\n[[notes/Plan.md]]\n\n## Connections\n\n\
        - Start → Is \"x\" < 3 & #1?: then \"go\"\n- Is \"x\" < 3 & #1? ↔ Plan.md\n";
    let export = to_markdown("Name", &create_sample());
    assert_eq!(export.text, expected);
    assert_eq!(export.warnings, [create_dropped_warning(Feature::DanglingEdge, &["3"])]);
    assert_eq!(to_markdown("Empty", &Canvas::default()).text, "# Empty\n");
}

#[test]
fn markdown_lists_each_card_of_a_cycle_once() {
    let canvas = create_cards(&["C", "B", "A"])
        .with_edge(Edge::new("1", "c2", "c1"))
        .with_edge(Edge::new("2", "c1", "c0"))
        .with_edge(Edge::new("3", "c0", "c1"));
    assert!(to_markdown("x", &canvas).text.starts_with("# x\n\n## A\n\n## B\n\n## C\n\n## Connections"));
}

#[test]
fn markdown_orders_groups_by_their_edges() {
    let mut canvas =
        create_cards(&["c", "b", "a"]).with_edge(Edge::new("1", "g2", "g1")).with_edge(Edge::new("2", "g1", "g0"));
    for (index, label) in ["Third", "Second", "First"].into_iter().enumerate() {
        canvas
            .nodes
            .push(Node { rect: canvas.nodes[index].rect.inflated(10.0), ..Node::group(format!("g{index}"), label) });
    }
    assert!(
        to_markdown("x", &canvas)
            .text
            .starts_with("# x\n\n## First\n\n### a\n\n## Second\n\n### b\n\n## Third\n\n### c\n")
    );
}

#[test]
fn markdown_makes_no_headings_of_lists_and_tables() {
    let canvas = create_cards(&["- a\n- b", "| x |\n|---|\n| 1 |", "1. one"]);
    assert_eq!(to_markdown("x", &canvas).text, "# x\n\n- a\n- b\n\n---\n\n| x |\n|---|\n| 1 |\n\n---\n\n1. one\n");
}

#[test]
fn an_imported_outline_exports_as_the_same_outline() {
    let sources = [
        "# Trip\n\n## Pack\n\n- Tent\n  - [ ] Check the pegs\n\n## Book\n\n- Train\n",
        "---\ntags: [x]\n---\n# Cycling\n\nWhy not.\n\nFor:\n\n1. Cheap\n   - Very\n2. Quick\n\nAgainst:\n\n- Rain\n  and wind\n",
    ];
    for source in sources {
        assert_eq!(to_markdown("x", &complete_layout(import_markdown(source))).text, source);
    }
}

#[test]
fn no_card_affects_the_markdown_after_it() {
    let cards = [
        "Title\n<!-- todo",
        "<pre>\nopen",
        "a\n\n  ```\nopen",
        "```\none\n```js\ntwo",
        "<?php\n\n<script>",
        "a %% b",
        "$$\nx",
    ];
    for card in cards {
        let document = to_markdown("x", &create_cards(&[card, "Next"])).text;
        assert!(ends_with_heading(&document) && !document.contains("%%") && !document.contains("$$"), "{document}");
        assert!(card.split(|c: char| !c.is_alphabetic()).all(|word| document.contains(word)), "{document}");
    }
    let document = to_markdown("x", &create_cards(&["---\n- a\n- b-\n---\nText", "Next"])).text;
    let mut events = Parser::new(&document).skip_while(|event| !matches!(event, Event::Start(Tag::CodeBlock(_))));
    assert_eq!(events.nth(1), Some(Event::Text("- a\n- b-\n".into())));
}

#[test]
fn exported_mermaid_imports_as_the_same_diagram() {
    let import = import_mermaid(&to_mermaid(&create_sample()).text);
    let expected = ["Later", "Start\nIntro\nPart\n# not a heading", "Is \"x\" < 3 & #1?\nSay so 100%", "notes/Plan.md"];
    assert_eq!(list_visible_texts(&import), expected);
    assert_eq!(list_edges(&import), ["n4>n2: then\n\"go\"", "n2>f"]);
    let canvas = &import.draft.canvas;
    assert_eq!(
        (Shape::from_node(&canvas.nodes[2]), &canvas.nodes[2].color),
        (Shape::Document, &Some(Color::Preset(4)))
    );
    assert_eq!((canvas.edges[1].from_end, &canvas.edges[1].color), (End::Arrow, &Some(Color::Preset(1))));
    assert_eq!((list_parents(&import)[3], import.options.direction), ("g", Some(Direction::Right)));
}

#[test]
fn exported_mermaid_has_no_keyword_that_mermaid_finds_inside_a_label() {
    let texts = ["Set direction LR here", "lifestyle:\"x\""];
    let chart = to_mermaid(&create_cards(&texts).with_node(Node::text("my_direction", "TB").at(0, 900))).text;
    assert!(!chart.contains("direction") && !chart.contains("style"), "{chart}");
    assert_eq!(list_visible_texts(&import_mermaid(&chart))[..2], texts);
}

#[test]
fn exported_mermaid_keeps_long_text_and_link_targets_and_reports_the_rest() {
    let long_text = "word ".repeat(14_000) + "END";
    let texts = [&long_text, "[a](https://example.com/a)", "[b](https://b.example) [[Note|c]]", "Shown %%hidden%%"];
    let mut canvas = create_cards(&texts);
    canvas.edges = (0..501).map(|number| Edge::new(format!("e{number}"), "c1", "c2")).collect();
    let Export { text, warnings } = to_mermaid(&canvas);
    for expected in ["word END\"]", "click c1 \"https://example.com/a\"", "b c<br>https://b.example<br>Note"] {
        assert!(text.contains(expected), "{expected}");
    }
    let expected = [
        create_dropped_warning(Feature::HiddenText, &["c3"]),
        Warning::MermaidLimit { setting: "maxEdges", limit: 500 },
        Warning::MermaidLimit { setting: "maxTextSize", limit: 50_000 },
    ];
    assert_eq!(warnings, expected);
}
