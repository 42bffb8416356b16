//! Rows, columns, grids, boards, swimlanes, rings and titles.

use super::*;
use canvas::Content;

#[test]
fn cards_without_edges_form_a_grid_in_reading_order() {
    let words: String = (0..60).map(|index| format!("n{index} ")).collect();
    for algorithm in [Algorithm::Auto, Algorithm::Grid] {
        let canvas = draw_words(&words, &create_options(algorithm, None));
        let bounds = canvas.bounds().unwrap();
        assert!((1.2..2.2).contains(&(bounds.width / bounds.height)), "{bounds:?}");
        assert!(canvas.nodes.is_sorted_by_key(|node| (node.rect.y, node.rect.x)));
    }
}

#[test]
fn a_grid_with_columns_has_equal_cells() {
    let mut draft = parse_draft(&Canvas::default(), "a b c d e f");
    draft.canvas.nodes[4].content =
        Content::Text { text: "A cell with enough text to need several lines of it".into() };
    let canvas = complete_and_check(draft, &Options { columns: Some(3), ..Options::default() });
    assert_eq!([assert_line(&canvas, "a b c", Axis::X), assert_line(&canvas, "d e f", Axis::X)], [[20.0, 20.0]; 2]);
    assert_line(&canvas, "b e", Axis::Y);
    assert_eq!(get_rect(&canvas, "a").height, get_rect(&canvas, "e").height);
    assert_no_warnings(&canvas);
}

#[test]
fn groups_in_a_grid_have_one_size() {
    let canvas = draw_words("A B C D A/a A/b A/c B/d D/e", &Options { columns: Some(2), ..Options::default() });
    for (ids, axis) in [("A B", Axis::X), ("C D", Axis::X), ("A C", Axis::Y), ("B D", Axis::Y)] {
        assert_line(&canvas, ids, axis);
    }
}

#[test]
fn a_row_and_a_column_keep_their_order_whatever_the_edges() {
    for (algorithm, axis) in [(Algorithm::Row, Axis::X), (Algorithm::Column, Axis::Y)] {
        let gaps = assert_line(&draw_words("a b c c>b b>a", &create_options(algorithm, None)), "a b c", axis);
        assert_eq!(gaps, [80.0, 80.0]);
    }
}

#[test]
fn groups_of_cards_without_edges_form_a_board() {
    for algorithm in [Algorithm::Auto, Algorithm::Board] {
        let canvas =
            draw_words("A B C D A/a B/b B/a_card_with_a_long_name B/c D/d D/e", &create_options(algorithm, None));
        assert_eq!(assert_line(&canvas, "A B C D", Axis::X), [40.0; 3]);
        assert_eq!(assert_line(&canvas, "b a_card_with_a_long_name c", Axis::Y), [20.0; 2]);
        assert_line(&canvas, "a b d", Axis::X);
        assert!(["B", "C", "D"].iter().all(|id| get_rect(&canvas, id).width == get_rect(&canvas, "A").width));
    }
}

#[test]
fn swimlanes_are_parallel_and_their_steps_advance() {
    let words = "A B C A/a A/e B/b B/d C/c C/x a>b b>c:yes b>x:no c>d d>e";
    for direction in Direction::ALL {
        let canvas = draw_words(words, &create_options(Algorithm::Swimlanes, Some(direction)));
        assert_line(&canvas, "A B C", direction.axis().cross());
        assert!(canvas.edges.iter().all(|edge| direction.gap(&get_rect(&canvas, &edge.from_node), &get_rect(&canvas, &edge.to_node)) > 0.0));
        assert_no_warnings(&canvas);
    }
}

#[test]
fn a_radial_layout_surrounds_the_best_connected_card_clockwise() {
    let canvas = draw_words("a hub b c d hub>a hub>b hub>c hub>d", &create_options(Algorithm::Radial, None));
    let directions =
        ["a", "b", "c", "d"].map(|id| Direction::between(&get_rect(&canvas, "hub"), &get_rect(&canvas, id)));
    assert_eq!(directions, [Direction::Up, Direction::Right, Direction::Down, Direction::Left]);
    assert_no_warnings(&canvas);
}

#[test]
fn a_title_is_one_line_above_the_diagram_and_stays_there() {
    let mut draft = parse_draft(&Canvas::default(), "a b c a>b a>c");
    draft.add_title("title", "A title that is much wider than any card of the\ndiagram below it");
    let canvas = complete_and_check(draft, &Options::default());
    for canvas in [&canvas, &rearrange(&canvas, &create_options(Algorithm::Layered, Some(Direction::Up)))] {
        let title = get_rect(canvas, "title");
        assert!(title.height <= 80.0 && canvas.nodes[..3].iter().all(|node| node.rect.y > title.bottom()), "{title:?}");
        assert_no_warnings(canvas);
    }
}

#[test]
fn invalid_arrangements_are_rejected_by_name() {
    for (words, arrangement, expected) in [
        ("a", Arrangement { algorithm: Algorithm::Row, ..Arrangement::default() }, "\"a\" is not a group"),
        ("G", Arrangement { columns: Some(0), ..Arrangement::default() }, "\"G\": `columns` must be at least 1"),
        (
            "G",
            Arrangement { algorithm: Algorithm::Tree, direction: None, columns: Some(2) },
            "only to the layout \"grid\"",
        ),
    ] {
        let mut draft = parse_draft(&Canvas::default(), words);
        draft.requests[0].arrangement = arrangement;
        let message = get_error_message(draft);
        assert!(message.contains(expected), "{message}");
    }
}
