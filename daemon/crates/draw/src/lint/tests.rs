use super::WarningCode::*;
use super::*;
use canvas::{Edge, End, Node, Side};

fn create_faulty_canvas() -> Canvas {
    Canvas::default()
        .with_node(Node::text("a", "A"))
        .with_node(Node::text("b", "B").at(400, 0))
        .with_node(Node::text("c", "C").at(800, 0))
        .with_node(Node::text("over", "D").at(900, 30))
        .with_node(Node::text("long", "word ".repeat(80)).at(0, 200))
        .with_node(Node::group("g", "G").at(0, 400))
        .with_node(Node::text("member", "in").at(20, 420))
        .with_node(Node::text("half", "half").at(300, 600))
        .with_node(Node::file("missing", "missing.md").at(1000, 400))
        .with_node(Node::file("present", "present.md").at(1500, 400))
        .with_edge(Edge::new("ac", "a", "c"))
        .with_edge(Edge::new("ab", "a", "b"))
        .with_edge(Edge::new("dangling", "a", "nobody"))
}

#[track_caller]
fn assert_warnings(canvas: &Canvas, only: Option<&[usize]>, expected: &[(WarningCode, &str)]) {
    let warnings = lint_canvas(canvas, only, &|path| path == "present.md");
    let actual: Vec<_> = warnings.iter().map(|warning| (warning.code, warning.ids.join(" "))).collect();
    assert_eq!(actual, expected.iter().map(|&(code, ids)| (code, ids.to_owned())).collect::<Vec<_>>());
}

/// The cards `a` and `b` in a row, `gap` apart.
fn create_pair(gap: i32) -> Canvas {
    Canvas::default().with_node(Node::text("a", "A")).with_node(Node::text("b", "B").at(250 + gap, 0))
}

#[test]
fn each_problem_is_reported_once() {
    let expected = [
        (Overlap, "c over"),
        (ClippedText, "long"),
        (EdgeBehindCard, "ac b"),
        (HalfInGroup, "half g"),
        (MissingFile, "missing"),
    ];
    assert_warnings(&create_faulty_canvas(), None, &expected);
}

#[test]
fn only_limits_warnings_to_those_nodes_and_their_edges() {
    let canvas = create_faulty_canvas();
    assert_warnings(&canvas, Some(&[0]), &[(EdgeBehindCard, "ac b")]);
    assert_warnings(&canvas, Some(&[1]), &[(EdgeBehindCard, "ac b")]);
    assert_warnings(&canvas, Some(&[3]), &[(Overlap, "over c")]);
    assert_warnings(&canvas, Some(&[6]), &[]);
}

#[test]
fn a_label_needs_space_between_its_cards() {
    let edge = Edge::new("ab", "a", "b").labelled("if ready");
    assert_warnings(&create_pair(60).with_edge(edge.clone()), None, &[(HiddenArrowhead, "ab"), (LabelOverlap, "ab a")]);
    assert_warnings(&create_pair(200).with_edge(edge), None, &[]);
}

#[test]
fn a_label_on_another_edge_is_reported_with_both_edges() {
    let canvas =
        create_pair(300).with_node(Node::text("c", "C").at(275, -300)).with_node(Node::text("d", "D").at(275, 300));
    let canvas = canvas.with_edge(Edge::new("ab", "a", "b").labelled("yes")).with_edge(Edge::new("cd", "c", "d"));
    assert_warnings(&canvas, None, &[(LabelOverlap, "ab cd")]);
    assert!(summarize_warnings(&lint_canvas(&canvas, None, &|_| true)).unwrap().contains("a->b on c->d"));
}

#[test]
fn an_edge_that_starts_under_an_arrowhead_is_ambiguous() {
    let canvas = create_pair(200).with_node(Node::text("c", "C").at(0, 300)).with_edge(Edge::new("ab", "a", "b"));
    let edge = Edge::new("bc", "b", "c");
    assert_warnings(
        &canvas.clone().with_edge(edge.clone().sides(Side::Left, Side::Right)),
        None,
        &[(AmbiguousEdge, "ab bc")],
    );
    assert_warnings(&canvas.clone().with_edge(edge.clone().sides(Side::Bottom, Side::Right)), None, &[]);
    assert_warnings(&canvas.with_edge(edge.sides(Side::Left, Side::Right).ends(End::Arrow, End::Arrow)), None, &[]);
}

#[test]
fn two_edges_on_one_curve_are_ambiguous() {
    let canvas = create_pair(200).with_edge(Edge::new("first", "a", "b")).with_edge(Edge::new("second", "a", "b"));
    assert_warnings(&canvas, None, &[(AmbiguousEdge, "first second")]);
}

#[test]
fn an_edge_may_cross_a_lane_but_no_other_unrelated_group() {
    let canvas =
        Canvas::default().with_node(Node::text("a", "A").at(30, 30)).with_node(Node::text("b", "B").at(30, 430));
    let canvas =
        canvas.with_node(Node::group("middle", "").at(0, 200).sized(900, 120)).with_edge(Edge::new("ab", "a", "b"));
    assert_warnings(&canvas, None, &[(EdgeThroughGroup, "ab middle")]);
    let lanes = canvas
        .with_node(Node::group("top", "").sized(900, 120))
        .with_node(Node::group("bottom", "").at(0, 400).sized(900, 120));
    assert_warnings(&lanes, None, &[]);
}

#[test]
fn a_literal_escape_is_reported_outside_code_math_and_paths() {
    let check_text = |text: &str, expected| {
        assert_warnings(&Canvas::default().with_node(Node::text("a", text).sized(600, 200)), None, expected)
    };
    for text in [r"## Plan\n\n- dig", r"one\ntwo", r"Steps:\n1. dig"] {
        check_text(text, &[(LiteralEscape, "a")]);
    }
    for text in [r"Use `\n` here", r"$\nabla f$", r"$$\nu$$", r"C:\new\notes", "real\nbreak and \\n"] {
        check_text(text, &[]);
    }
}

#[test]
fn a_pile_gives_a_capped_list_and_a_short_summary() {
    let nodes = (0..5_000).map(|index| Node::link(format!("n{index}"), "https://example.com")).collect();
    let warnings = lint_canvas(&Canvas { nodes, edges: Vec::new() }, None, &|_| true);
    assert_eq!(warnings.len(), MAX_PER_CODE);
    let summary = summarize_warnings(&warnings).unwrap();
    assert!(summary.contains("at least 47 more") && summary.len() < 140, "{summary}");
    assert_eq!(summarize_warnings(&[]), None);
}
