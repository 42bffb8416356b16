//! Flow diagrams that are drawn from structure alone.

use super::*;
use crate::layout::{compute_zoom, get_size};
use std::cell::{Cell, RefCell};

fn draw_flow(words: &str, direction: Direction) -> Canvas {
    draw_words(words, &create_options(Algorithm::Auto, Some(direction)))
}

#[test]
fn a_chain_is_straight_and_even_in_each_direction() {
    for direction in Direction::ALL {
        let canvas = draw_flow("a b c a>b b>c", direction);
        let ids = if direction.is_positive() { "a b c" } else { "c b a" };
        assert_eq!(assert_line(&canvas, ids, direction.axis()), [80.0, 80.0]);
        let sides = (Some(direction.to_side()), Some(direction.reversed().to_side()));
        assert!(canvas.edges.iter().all(|edge| (edge.from_side, edge.to_side) == sides));
    }
}

#[test]
fn the_main_path_is_straight_and_side_branches_are_next_to_it() {
    let canvas = draw_flow("a b c d e x y a>b b>x b>c c>d c>y y>e d>e", Direction::Down);
    assert_line(&canvas, "a b c", Axis::Y);
    assert_no_warnings(&canvas);
}

#[test]
fn shortcuts_retries_and_self_loops_have_no_defects() {
    for direction in [None, Some(Direction::Right), Some(Direction::Up)] {
        assert_no_warnings(&draw_words(
            "a b c d e a>b b>c c>d d>e a>c d>b:retry e>e:poll",
            &create_options(Algorithm::Auto, direction),
        ));
    }
}

#[test]
fn siblings_keep_the_requested_order_where_it_costs_no_crossing() {
    let words = "week home work a b c d e f g week>home week>work home>a home>b home>c home>d work>e work>f work>g f>e:list f>g:list";
    let canvas = draw_flow(words, Direction::Down);
    assert_line(&canvas, "a b c d", Axis::X);
    assert!(get_rect(&canvas, "home").x < get_rect(&canvas, "work").x);
}

#[test]
fn labels_and_arrowheads_are_visible() {
    let words = "wash peel chop fry taste salt boil stir bake wash>peel peel>chop chop>fry fry>taste taste>salt:if_ready \
                 boil>fry:again boil>stir:too_bland bake>fry:when_hot bake>stir:no";
    assert_no_warnings(&draw_flow(words, Direction::Down));
    assert_no_warnings(&draw_flow("a b a>b:a_rather_long_label", Direction::Right));
}

#[test]
fn an_edge_does_not_start_under_the_arrowhead_of_another() {
    let canvas = draw_flow("desk shelf desk>shelf:borrow desk>shelf:renew shelf>desk:receipt", Direction::Right);
    assert_no_warnings(&canvas);
}

#[test]
fn a_group_follows_its_own_direction() {
    let mut draft = parse_draft(&Canvas::default(), "G G/a G/b G/c x y a>b b>c x>G G>y");
    draft.requests[0].arrangement.direction = Some(Direction::Right);
    let canvas = complete_and_check(draft, &create_options(Algorithm::Auto, Some(Direction::Down)));
    assert_line(&canvas, "a b c", Axis::X);
    assert_line(&canvas, "x y", Axis::Y);
}

#[test]
fn a_tree_centers_each_parent_on_its_children() {
    let canvas = draw_words("r a b c d e r>a r>b a>c a>d a>e", &create_options(Algorithm::Tree, Some(Direction::Down)));
    let get_center = |id| get_rect(&canvas, id).center().x;
    assert_eq!(get_center("r"), (get_center("a") + get_center("b")) / 2.0);
    assert_eq!(get_center("a"), get_center("d"));
    assert_line(&canvas, "c d e", Axis::X);
}

#[test]
fn a_mind_map_has_half_of_its_branches_on_each_side() {
    let canvas = draw_words("r a b c d e f r>a r>b r>c r>d a>e d>f", &create_options(Algorithm::Mindmap, None));
    let get_x = |id| get_rect(&canvas, id).x;
    assert!(get_x("f") < get_x("d") && get_x("d") == get_x("c") && get_x("c") < get_x("r"));
    assert!(get_x("r") < get_x("a") && get_x("a") == get_x("b") && get_x("a") < get_x("e"));
    assert_no_warnings(&canvas);
}

#[test]
fn a_long_chain_wraps_unless_a_direction_was_requested() {
    let words: String = (1..30).map(|index| format!(" n{index} n{}>n{index}", index - 1)).collect();
    let wrapped = draw_words(&format!("n0{words}"), &Options::default());
    assert!(compute_zoom(get_size(&wrapped.bounds().unwrap())) < 1.5);
    assert_no_warnings(&wrapped);
    assert_eq!(draw_flow(&format!("n0{words}"), Direction::Right).bounds().unwrap().height, 60.0);
}

#[test]
fn every_algorithm_gives_any_graph_a_deterministic_layout_without_overlaps() {
    use Algorithm::*;
    let mut random = fastrand::Rng::with_seed(7);
    let algorithms = [Auto, Layered, Tree, Mindmap, Grid, Radial, Row, Column, Board, Swimlanes];
    for round in 0..20 {
        let mut draft = parse_draft(&Canvas::default(), &generate_words(&mut random, &mut Vec::new(), 2 + round % 7));
        for request in draft.requests.iter_mut().filter(|request| request.node % 2 == 0) {
            let node = &mut draft.canvas.nodes[request.node];
            if !node.is_group() {
                (node.rect.width, node.rect.height) = (50.0 + random.f64() * 500.0, 50.0 + random.f64() * 300.0);
                (request.width, request.height) = (Constraint::Fixed, Constraint::Fixed);
            }
        }
        let options = create_options(algorithms[round % 10], (round % 3 == 0).then_some(Direction::ALL[round % 4]));
        let canvas = complete_and_check(draft.clone(), &options);
        for request in draft.requests.iter().filter(|request| request.width == Constraint::Fixed) {
            assert_eq!(get_size(&canvas.nodes[request.node].rect), get_size(&draft.canvas.nodes[request.node].rect));
        }
        assert_no_overlaps(&rearrange(&canvas, &create_options(algorithms[round * 7 % 10], None)));
        if round % 4 == 0 {
            assert_eq!(complete_and_check(draft, &options), canvas);
        }
    }
}

#[test]
fn a_large_graph_reports_progress_and_stops_when_cancelled() {
    let words: String = (1..600).map(|index| format!(" n{index} n{}>n{index}", index / 3)).collect();
    let draft = parse_draft(&Canvas::default(), &format!("n0{words}"));
    let steps = RefCell::new(Vec::new());
    let progress = |completed, total| steps.borrow_mut().push((completed, total));
    let control = Control { progress: Some(&progress), cancelled: None };
    assert_no_overlaps(&complete_draft(draft.clone(), &create_options(Algorithm::Tree, None), control).unwrap());
    let steps = steps.into_inner();
    assert!(steps.len() > 2 && steps.is_sorted_by(|a, b| a.0 < b.0) && steps.last() == Some(&(100, 100)));

    let poll_count = Cell::new(0);
    let cancelled = || poll_count.replace(poll_count.get() + 1) >= 700;
    let control = Control { cancelled: Some(&cancelled), progress: None };
    assert_eq!(complete_draft(draft, &Options::default(), control), Err(LayoutError::Cancelled));
    assert_eq!(poll_count.get(), 701);
}

#[test]
fn impossible_parents_are_rejected_by_name() {
    let deep: String = (1..200).map(|index| format!(" G{}/G{index}", index - 1)).collect();
    for (words, expected) in [
        ("G/a", "The parent \"G\" of \"a\" does not exist."),
        ("a a/b", "The parent \"a\" of \"b\" is not a group."),
        ("H/G G/H", "would be inside itself"),
        ("G/G", "The group \"G\" would be inside itself."),
        (&format!("G0{deep}"), "nested more than 100 deep"),
    ] {
        let message = get_error_message(parse_draft(&Canvas::default(), words));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn cards_with_edges_out_of_a_crowded_group_are_at_its_border() {
    let members: String = (0..90).map(|index| format!(" G/c{index}")).collect();
    let edges: String = (30..37).map(|index| format!(" c{index}>x")).collect();
    let canvas = draw_words(&format!("G{members} x{edges}"), &Options::default());
    assert_eq!(list_warnings(&canvas, |code| code == WarningCode::EdgeBehindCard), [""; 0]);
}
