//! Edits of boards, lists and trees.

use super::*;
use canvas::{Color, Content, Side};

fn draw_board() -> Canvas {
    draw_words("A B C A/a A/b A/c B/d", &create_options(Algorithm::Board, None))
}

fn draw_tree() -> Canvas {
    let words = "trip pack tent stove book train eat soup trip>pack pack>tent pack>stove trip>book book>train trip>eat eat>soup";
    draw_words(words, &create_options(Algorithm::Tree, Some(Direction::Right)))
}

/// Applies `words` with `placement` on their first node.
fn edit_with_placement(canvas: &Canvas, words: &str, placement: Placement) -> Canvas {
    let mut draft = parse_draft(canvas, words);
    draft.requests[0].placement = Some(placement);
    complete_and_check(draft, &Options::default())
}

#[test]
fn a_card_that_changes_columns_closes_its_gap_and_joins_the_end() {
    let canvas = edit_words(&draw_board(), "B/b C/d");
    assert_eq!(assert_line(&canvas, "a c", Axis::Y), [20.0]);
    assert_line(&canvas, "a b d", Axis::X);
    assert_line(&canvas, "A B C", Axis::X);
    assert_eq!(get_rect(&canvas, "A").bottom() - get_rect(&canvas, "c").bottom(), 30.0);
}

#[test]
fn all_columns_of_a_board_grow_with_the_longest() {
    let canvas = edit_words(&draw_board(), "A/x A/y");
    assert_eq!(assert_line(&canvas, "a b c x y", Axis::Y), [20.0; 4]);
    assert_line(&canvas, "A B C", Axis::X);
}

#[test]
fn a_new_group_becomes_a_column_of_the_board() {
    let canvas = edit_words(&draw_board(), "D D/x D/y");
    assert_eq!(assert_line(&canvas, "A B C D", Axis::X), [40.0; 3]);
    assert_line(&canvas, "a d x", Axis::X);
    let canvas = edit_with_placement(&canvas, "E", Placement::After("A".into()));
    assert_eq!(assert_line(&canvas, "A E B C D", Axis::X), [40.0; 4]);
}

#[test]
fn before_and_after_set_the_index_in_a_list() {
    let canvas = edit_with_placement(&draw_board(), "x", Placement::Before("a".into()));
    let canvas = edit_with_placement(&canvas, "d", Placement::After("a".into()));
    let canvas = edit_with_placement(&canvas, "x", Placement::After("b".into()));
    assert_eq!(assert_line(&canvas, "a d b x c", Axis::Y), [20.0; 4]);
    assert_eq!(get_rect(&canvas, "a"), get_rect(&draw_board(), "a"));
}

#[test]
fn a_removed_card_closes_its_gap_in_a_list_but_not_in_a_table() {
    let column = create_cards(&[("a", 0, 0), ("b", 0, 80), ("c", 0, 160), ("d", 0, 240)]);
    assert_eq!(assert_line(&edit_words(&column, "-b"), "a c d", Axis::Y), [20.0; 2]);
    let table = draw_words("a b c d e f", &Options { columns: Some(2), ..Options::default() });
    assert_eq!(edit_words(&table, "-c").nodes[2..], table.nodes[3..]);
}

#[test]
fn new_children_join_their_siblings_and_other_branches_move_aside() {
    let mut original = draw_tree();
    original.nodes[2..4].iter_mut().for_each(|node| node.color = Some(Color::Preset(4)));
    let canvas = edit_words(&original, "map torch mug pack>map pack>torch pack>mug");
    assert_eq!(assert_line(&canvas, "tent stove map torch mug train soup", Axis::Y)[..4], [30.0; 4]);
    assert_line(&canvas, "pack book eat", Axis::Y);
    assert!(canvas.nodes[8..].iter().all(|node| node.color == Some(Color::Preset(4))));
    assert_no_warnings(&canvas);
}

#[test]
fn before_and_after_set_the_index_in_a_branch() {
    let canvas = edit_with_placement(&draw_tree(), "map pack>map", Placement::Before("stove".into()));
    assert_line(&canvas, "tent map stove train", Axis::Y);
    let canvas = edit_with_placement(&canvas, "eat", Placement::Before("pack".into()));
    assert_line(&canvas, "eat pack book", Axis::Y);
    assert_line(&canvas, "soup tent map stove train", Axis::Y);
    assert_no_warnings(&canvas);
}

#[test]
fn relative_to_places_a_card_on_that_side_and_pushes_what_is_there() {
    let original = create_cards(&[("a", 0, 0), ("b", 300, 0), ("c", 0, 100), ("d", -300, 0), ("e", 0, -100)]);
    for direction in Direction::ALL {
        let canvas =
            edit_with_placement(&original, "note", Placement::RelativeTo("a".into(), Some(direction.to_side())));
        assert_eq!(direction.gap(&get_rect(&canvas, "a"), &get_rect(&canvas, "note")), 40.0);
        assert_eq!(
            canvas.nodes.iter().zip(&original.nodes).filter(|(new, old)| new != old).count(),
            1,
            "{direction:?}"
        );
    }
}

#[test]
fn contradictory_placements_are_rejected_by_name() {
    let mut draft = parse_draft(&draw_board(), "x y");
    draft.requests[0].placement = Some(Placement::After("y".into()));
    draft.requests[1].placement = Some(Placement::RelativeTo("x".into(), Some(Side::Top)));
    assert!(get_error_message(draft).contains("depend on each other"));
    let mut draft = parse_draft(&draw_board(), "B/x");
    draft.requests[0].placement = Some(Placement::After("a".into()));
    assert!(get_error_message(draft).contains("\"x\" cannot be both in the group \"B\" and next to \"a\""));
}

#[test]
fn a_card_grows_with_its_text_and_its_column_follows() {
    let mut draft = parse_draft(&draw_board(), "");
    draft.canvas.nodes[3].content = Content::Text { text: "word ".repeat(30) };
    draft.requests.push(NodeRequest { node: 3, height: Constraint::Auto, ..NodeRequest::default() });
    let canvas = complete_and_check(draft, &Options::default());
    assert_eq!(assert_line(&canvas, "a b c", Axis::Y), [20.0; 2]);
    assert_line(&canvas, "A B C", Axis::X);
    assert_no_warnings(&canvas);
}

#[test]
fn a_new_label_gets_space() {
    let mut draft =
        parse_draft(&draw_words("a b c a>b b>c", &create_options(Algorithm::Auto, Some(Direction::Right))), "");
    (draft.canvas.edges[0].label, draft.updated_edges) = (Some("when the review is done".into()), vec![0]);
    let canvas = complete_and_check(draft, &Options::default());
    assert_line(&canvas, "a b c", Axis::X);
    assert_no_warnings(&canvas);
}

#[test]
fn a_card_that_is_already_in_its_parent_stays() {
    assert_eq!(edit_words(&draw_board(), "A/a"), draw_board());
}
