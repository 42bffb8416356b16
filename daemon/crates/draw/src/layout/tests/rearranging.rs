//! Laying out a stored canvas again, tidying, aligning and distributing.

use super::*;
use canvas::Side;

fn select_ids(algorithm: Algorithm, ids: &str) -> Options {
    Options { ids: Some(ids.split(' ').map(str::to_owned).collect()), ..create_options(algorithm, None) }
}

fn list_positions(canvas: &Canvas) -> Vec<(f64, f64)> {
    canvas.nodes.iter().map(|node| (node.rect.x, node.rect.y)).collect()
}

fn connect_nodes(canvas: Canvas, edges: &str) -> Canvas {
    parse_draft(&canvas, edges).canvas
}

fn create_tidy_options(fit_text: bool) -> Options {
    Options { fit_text, ..create_options(Algorithm::Tidy, None) }
}

#[test]
fn a_second_layout_changes_nothing() {
    let canvas = draw_words("G G/a G/b c d a>b b>c a>d", &create_options(Algorithm::Column, None));
    for options in [Options::default(), create_options(Algorithm::Layered, Some(Direction::Right))] {
        let once = rearrange(&canvas, &options);
        assert_eq!(once.parents(), canvas.parents());
        assert_eq!(rearrange(&once, &options), once);
    }
}

#[test]
fn a_new_layout_keeps_the_order_on_screen_and_each_caption() {
    let cards = [("jobs", 0, 100), ("sweep", 400, 200), ("mop", 400, 100), ("dust", 400, 0), ("caption", 0, 180)];
    let canvas = connect_nodes(create_cards(&cards), "jobs>sweep jobs>mop jobs>dust");
    for (algorithm, direction, axis) in [
        (Algorithm::Auto, None, Axis::Y),
        (Algorithm::Tree, None, Axis::Y),
        (Algorithm::Layered, Some(Direction::Down), Axis::X),
    ] {
        let arranged = rearrange(&canvas, &create_options(algorithm, direction));
        assert_line(&arranged, "dust mop sweep", axis);
        assert_eq!(assert_line(&arranged, "jobs caption", Axis::Y), [20.0]);
    }
}

#[test]
fn a_table_drawn_by_hand_becomes_exact() {
    let canvas =
        create_cards(&[("a", 0, 3), ("b", 281, -4), ("c", 566, 0), ("d", 5, 92), ("e", 290, 95), ("f", 560, 88)]);
    let arranged = rearrange(&canvas, &Options::default());
    let gaps = assert_line(&arranged, "a b c", Axis::X);
    assert_eq!(assert_line(&arranged, "d e f", Axis::X), [gaps[0]; 2]);
    assert_line(&arranged, "c f", Axis::Y);
}

#[test]
fn a_tangle_is_laid_out_again() {
    let cards = [("a", 900, 40), ("b", 30, 700), ("c", 1300, 820), ("d", 100, 130), ("e", 640, 1100), ("f", 520, 420)];
    let arranged =
        rearrange(&connect_nodes(create_cards(&cards), "a>b b>c c>d d>e e>f"), &create_options(Algorithm::Auto, None));
    let axis =
        crate::layout::structure::detect_line_axis(&arranged.nodes.iter().map(|node| node.rect).collect::<Vec<_>>());
    assert_line(&arranged, "a b c d e f", axis.unwrap());
}

#[test]
fn ids_leave_every_other_node_alone() {
    let canvas = create_cards(&[("a", 0, 0), ("b", 10, 10), ("c", 20, 20), ("fixed", 340, 0), ("under", 0, 140)]);
    let canvas = connect_nodes(canvas, "a>b b>c fixed>under");
    for algorithm in [Algorithm::Layered, Algorithm::Grid, Algorithm::Tidy] {
        let arranged = rearrange(&canvas, &select_ids(algorithm, "a b c"));
        assert_eq!((&arranged.nodes[3..], &arranged.edges[2]), (&canvas.nodes[3..], &canvas.edges[2]));
        assert_no_overlaps(&arranged);
    }
    let result = arrange_canvas(&canvas, &select_ids(Algorithm::Auto, "a z"), Control::default());
    assert_eq!(result, Err(LayoutError::UnknownNode("z".into())));
}

#[test]
fn one_group_in_ids_is_laid_out_in_place() {
    let canvas = create_cards(&[("a", 30, 30), ("b", 40, 200), ("next", 440, 0)]).with_node(Node::group("G", "G"));
    let arranged = rearrange(&canvas, &select_ids(Algorithm::Row, "G"));
    assert_line(&arranged, "a b", Axis::X);
    assert_eq!((get_rect(&arranged, "G"), get_rect(&arranged, "next").x), (Rect::new(0.0, 0.0, 580.0, 120.0), 620.0));
}

#[test]
fn edges_changes_only_sides() {
    let canvas =
        create_cards(&[("a", 0, 0), ("b", 400, 0)]).with_edge(Edge::new("ab", "a", "b").sides(Side::Left, Side::Right));
    let arranged = rearrange(&canvas, &create_options(Algorithm::Edges, None));
    assert_eq!(
        (&arranged.nodes, &arranged.edges[0]),
        (&canvas.nodes, &canvas.edges[0].clone().sides(Side::Right, Side::Left))
    );
}

#[test]
fn tidy_straightens_a_row_and_separates_an_overlap_evenly() {
    let canvas = create_cards(&[
        ("a", 0, 0),
        ("b", 300, 8),
        ("c", 600, -5),
        ("d", 1000, 400),
        ("e", 1230, 400),
        ("far", 7, 2000),
    ]);
    let tidied = rearrange(&canvas, &create_tidy_options(false));
    assert_eq!(
        list_positions(&tidied),
        [(0.0, 0.0), (300.0, 0.0), (600.0, 0.0), (980.0, 400.0), (1250.0, 400.0), (7.0, 2000.0)]
    );
    assert_eq!(rearrange(&tidied, &create_tidy_options(false)), tidied);
}

#[test]
fn any_crowd_is_separated_and_keeps_its_memberships() {
    let mut random = fastrand::Rng::with_seed(5);
    for spread in [1, 300, 900, 2500, 6000] {
        let create_node = |index: usize| {
            let id = index.to_string();
            let node = if index.is_multiple_of(9) { Node::group(id, "G").sized(700, 500) } else { Node::text(id, "") };
            node.at(random.i32(0..spread), random.i32(0..spread))
        };
        let canvas = Canvas { nodes: (0..90).map(create_node).collect(), edges: Vec::new() };
        for options in [create_tidy_options(false), Options::default()] {
            let arranged = rearrange(&canvas, &options);
            assert_no_overlaps(&arranged);
            assert_eq!(arranged.parents(), canvas.parents());
        }
    }
}

#[test]
fn tidy_with_fit_text_resizes_only_clipped_cards_and_keeps_rows() {
    let canvas = create_cards(&[("b", 300, 0), ("c", 0, 100), ("d", 300, 100)])
        .with_node(Node::text("long", "word ".repeat(20)));
    let canvas = canvas.with_node(Node::text("narrow", "word ".repeat(40)).at(900, 0).sized(160, 60));
    let fitted = rearrange(&canvas, &create_tidy_options(true));
    assert_no_warnings(&fitted);
    assert_line(&fitted, "c d", Axis::X);
    assert_eq!((get_rect(&fitted, "b"), get_rect(&fitted, "long").y), (get_rect(&canvas, "b"), 0.0));
    assert!(get_rect(&fitted, "narrow").width > get_rect(&fitted, "narrow").height);
}

#[test]
fn fit_text_enlarges_the_group_of_a_taller_card() {
    let canvas = create_cards(&[("under", 30, 110)]).with_node(Node::text("long", "word ".repeat(50)).at(30, 30));
    let canvas = canvas.with_node(Node::group("G", "G").sized(310, 200));
    for algorithm in [Algorithm::Tidy, Algorithm::Auto] {
        let fitted = rearrange(&canvas, &Options { fit_text: true, ..create_options(algorithm, None) });
        assert_no_warnings(&fitted);
        assert_eq!(fitted.parents(), canvas.parents());
    }
}

#[test]
fn each_alignment_and_distribution_gives_exact_positions() {
    let mut canvas = create_cards(&[("a", 0, 0), ("b", 400, 100), ("c", 1000, 500)]);
    canvas.nodes[1].rect = Rect::new(400.0, 100.0, 150.0, 100.0);
    for (algorithm, expected) in [
        (Algorithm::AlignLeft, [(0, 0), (0, 100), (0, 500)]),
        (Algorithm::AlignCenter, [(500, 0), (550, 100), (500, 500)]),
        (Algorithm::AlignRight, [(1000, 0), (1100, 100), (1000, 500)]),
        (Algorithm::AlignTop, [(0, 0), (400, 0), (1000, 0)]),
        (Algorithm::AlignMiddle, [(0, 250), (400, 230), (1000, 250)]),
        (Algorithm::AlignBottom, [(0, 500), (400, 460), (1000, 500)]),
        (Algorithm::DistributeHorizontal, [(0, 0), (550, 100), (1000, 500)]),
        (Algorithm::DistributeVertical, [(0, 0), (400, 230), (1000, 500)]),
    ] {
        let expected = expected.map(|(x, y)| (f64::from(x), f64::from(y)));
        assert_eq!(list_positions(&rearrange(&canvas, &create_options(algorithm, None))), expected, "{algorithm:?}");
    }
    assert_no_overlaps(&rearrange(
        &create_cards(&[("a", 0, 0), ("b", 400, 0)]),
        &create_options(Algorithm::AlignLeft, None),
    ));
}

#[test]
fn aligning_cards_of_two_groups_moves_only_those_cards() {
    let canvas = create_cards(&[("a", 30, 30), ("b", 530, 300), ("c", 30, 320)])
        .with_node(Node::group("G", "G"))
        .with_node(Node::group("H", "H").at(500, 0));
    let aligned = rearrange(&canvas, &select_ids(Algorithm::AlignMiddle, "a b"));
    assert_line(&aligned, "a b", Axis::X);
    assert_eq!(aligned.nodes[2..], canvas.nodes[2..]);
}

#[test]
fn an_alignment_that_would_put_a_card_in_a_group_is_rejected() {
    let canvas = create_cards(&[("in", 30, 30), ("out", 600, 200)]).with_node(Node::group("G", "G"));
    let error = arrange_canvas(&canvas, &select_ids(Algorithm::AlignLeft, "in out"), Control::default()).unwrap_err();
    assert!(error.to_string().contains("\"out\" into the group \"G\""), "{error}");
}

#[test]
fn an_empty_canvas_is_unchanged_and_an_oversized_node_is_rejected() {
    let canvas = create_cards(&[("a", 0, 0), ("b", 0, 0)]).with_node(Node::text("c", "").sized(1e300, 1e300));
    let canvas = connect_nodes(canvas.with_node(Node::text("d", "").sized(0, -5)), "a>c c>d a>z");
    for algorithm in [Algorithm::Auto, Algorithm::Grid, Algorithm::Tidy, Algorithm::DistributeVertical] {
        let options = create_options(algorithm, None);
        assert_eq!(rearrange(&Canvas::default(), &options), Canvas::default());
        let result = arrange_canvas(&canvas, &options, Control::default());
        assert!(matches!(result, Err(LayoutError::TooLarge(_))), "{algorithm:?}: {result:?}");
    }
}

#[test]
fn edits_made_during_a_layout_are_kept_without_overlaps() {
    let base = create_cards(&[("removed", 0, 0), ("a", 2030, 2030), ("b", 900, 900)])
        .with_node(Node::group("G", "G").at(2000, 2000));
    let base = connect_nodes(base, "a>b");
    let arranged = rearrange(&base, &create_options(Algorithm::Layered, None));
    let mut current = base.clone();
    current.nodes.remove(0);
    current.nodes[1].color = Some("1".into());
    let covering = Node { rect: get_rect(&arranged, "b"), ..Node::text("covering", "") };
    current.nodes.extend([covering, Node::text("member", "").at(2030, 2200), Node::text("distant", "").at(-3000, 0)]);

    let rebased = crate::layout::rebase_layout(&base, &arranged, current.clone(), Control::default()).unwrap();
    assert_no_overlaps(&rebased);
    assert_eq!(rebased.parents(), current.parents());
    assert_eq!(
        (get_rect(&rebased, "a"), get_rect(&rebased, "distant")),
        (get_rect(&arranged, "a"), get_rect(&current, "distant"))
    );
    assert_eq!(rebased.nodes[1].color, current.nodes[1].color);
}
