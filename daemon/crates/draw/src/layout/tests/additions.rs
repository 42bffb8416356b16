//! Nodes that are added to free space in an existing arrangement.

use super::*;
use canvas::Side;

#[test]
fn a_new_card_continues_the_flow_and_its_sibling_is_next_to_it() {
    let original =
        create_cards(&[("a", 0, 0), ("b", 0, 200)]).with_edge(Edge::new("ab", "a", "b").sides(Side::Bottom, Side::Top));
    let canvas = edit_words(&original, "c d b>c b>d");
    assert_eq!(canvas.nodes[..2], original.nodes);
    assert_line(&canvas, "c d", Axis::X);
    assert_eq!(get_rect(&canvas, "c").y, 340.0);
    assert_no_warnings(&canvas);
}

#[test]
fn cards_added_one_at_a_time_fill_a_screen_in_rows() {
    let canvas = (0..40).fold(Canvas::default(), |canvas, index| edit_words(&canvas, &format!("n{index}")));
    assert_eq!(canvas.bounds(), Some(Rect::new(0.0, 0.0, 1560.0, 460.0)));
}

#[test]
fn a_new_card_avoids_existing_edges() {
    let original = create_cards(&[("b", 1200, 0), ("a", 0, 0)]).with_edge(Edge::new("ab", "a", "b"));
    assert_no_warnings(&edit_words(&original, "c"));
}

#[test]
fn a_new_edge_avoids_a_card_and_keeps_its_fixed_side() {
    let mut draft = parse_draft(&create_cards(&[("a", 0, 0), ("b", 350, 0), ("c", 700, 0)]), "a>c");
    draft.canvas.edges[0].from_side = Some(Side::Bottom);
    let canvas = complete_and_check(draft, &Options::default());
    assert_eq!((canvas.edges[0].from_side, canvas.edges[0].to_side), (Some(Side::Bottom), Some(Side::Bottom)));
    assert_no_warnings(&canvas);
}

#[test]
fn a_group_with_free_space_does_not_change() {
    let original = create_cards(&[("a", 30, 30)]).with_node(Node::group("G", "G"));
    assert_eq!(edit_words(&original, "G/b G/c").nodes[..2], original.nodes);
}

#[test]
fn a_full_group_grows_and_pushes_only_its_obstacles() {
    let neighbors = [("left", -300, 30), ("right", 350, 30), ("above", 0, -140), ("below", 0, 160), ("next", 0, 260)];
    let original =
        create_cards(&neighbors).with_node(Node::text("far", "").at(0, 900)).with_node(Node::text("a", "").at(30, 30));
    let original = original.with_node(Node::group("G", "G").sized(310, 120));
    let canvas = edit_words(&original, "G/b");
    assert_eq!(get_rect(&canvas, "G"), Rect::new(0.0, 0.0, 310.0, 220.0));
    assert_eq!((get_rect(&canvas, "below").y, get_rect(&canvas, "next").y), (260.0, 360.0));
    for id in ["left", "right", "above", "far", "a"] {
        assert_eq!(get_rect(&canvas, id), get_rect(&original, id));
    }
}

#[test]
fn fixed_values_are_kept_exactly() {
    // Every combination of fixed values of a group and of its first member.
    for fixed_bits in 0..256 {
        let mut draft = parse_draft(&create_cards(&[("stored", -900, 0)]), "G G/a G/b a>b");
        draft.canvas.nodes[1].rect = Rect::new(100.1, 200.3, 900.7, 700.9);
        draft.canvas.nodes[2].rect = Rect::new(150.7, 260.1, 210.3, 90.5);
        for (request, bits) in draft.requests.iter_mut().zip([fixed_bits, fixed_bits >> 4]) {
            [request.x, request.y, request.width, request.height] =
                [1, 2, 4, 8].map(|bit| if bits & bit == 0 { Constraint::Auto } else { Constraint::Fixed });
        }
        let canvas = complete_draft(draft.clone(), &Options::default(), Control::default()).unwrap();
        for request in &draft.requests {
            let [expected, actual] = [&draft.canvas, &canvas]
                .map(|canvas| canvas.nodes[request.node].rect)
                .map(|rect| [rect.x, rect.y, rect.width, rect.height]);
            for (index, constraint) in [request.x, request.y, request.width, request.height].into_iter().enumerate() {
                let is_correct = if constraint == Constraint::Auto {
                    actual[index].fract() == 0.0
                } else {
                    actual[index] == expected[index]
                };
                assert!(is_correct, "{fixed_bits}: {actual:?} for {expected:?}");
            }
        }
        assert_eq!(canvas.parents(), [None, None, Some(1), Some(1)], "{fixed_bits}");
        assert_no_overlaps(&canvas);
    }
}

#[test]
fn a_fixed_size_that_is_too_small_is_rejected_with_the_required_size() {
    let mut draft = parse_draft(&Canvas::default(), "G G/a G/b G/c");
    draft.canvas.nodes[0].rect = Rect::new(0.0, 0.0, 200.0, 100.0);
    (draft.requests[0].width, draft.requests[0].height) = (Constraint::Fixed, Constraint::Fixed);
    let message = get_error_message(draft);
    assert!(message.contains("does not fit in the group \"G\", whose members need"), "{message}");
}

#[test]
fn additions_never_cause_an_overlap_or_change_a_membership() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..4 {
        let (mut canvas, mut ids) = (Canvas::default(), Vec::new());
        for step in 0..12 {
            let parents = canvas.parents();
            canvas = edit_words(&canvas, &generate_words(&mut random, &mut ids, 1 + step % 3));
            assert_eq!(canvas.parents()[..parents.len()], parents);
        }
    }
}
