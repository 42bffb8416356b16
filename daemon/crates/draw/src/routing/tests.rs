use super::*;

const CARD: Rect = Rect::new(0.0, 0.0, 160.0, 60.0);

fn create_request(from: Rect, to: Rect) -> RouteRequest {
    let terminals = [from, to].map(|rect| Terminal { rect, shape: Shape::Rectangle, side: None });
    RouteRequest { terminals, has_fixed_sides: false, label_sizes: Vec::new() }
}

fn route_all(cards: &[Rect], requests: &[RouteRequest]) -> Vec<OrthogonalRoute> {
    let obstacles = Obstacles::new(cards.iter().copied(), std::iter::empty());
    route_edges(&obstacles, requests, &|| false).into_iter().map(Option::unwrap).collect()
}

fn list_segments(route: &OrthogonalRoute) -> impl Iterator<Item = Rect> {
    route.points.array_windows().map(|&[start, end]| compute_segment_bounds(start, end))
}

/// Counts the pairs of segments of different routes that cross, and those that run within a pixel of each other.
fn count_conflicts(routes: &[OrthogonalRoute]) -> (usize, usize) {
    let (mut crossing_count, mut overlap_count) = (0, 0);
    for (index, route) in routes.iter().enumerate() {
        for a in list_segments(route) {
            for b in
                routes[..index].iter().flat_map(list_segments).filter(|b| a.inflated(0.5).intersects(&b.inflated(0.5)))
            {
                let is_parallel = (a.width > a.height) == (b.width > b.height);
                *if is_parallel { &mut overlap_count } else { &mut crossing_count } += 1;
            }
        }
    }
    (crossing_count, overlap_count)
}

#[test]
fn nearly_aligned_cards_get_a_straight_route() {
    let cards = [CARD, CARD.translated(30.0, 200.0)];
    assert_eq!(route_all(&cards, &[create_request(cards[0], cards[1])])[0].points.len(), 2);
}

#[test]
fn fan_out_has_separate_ports_and_no_crossings_in_every_direction() {
    for (axis, distance) in [(Axis::Y, 200.0), (Axis::Y, -200.0), (Axis::X, 320.0), (Axis::X, -320.0)] {
        let offsets = [-2.0, 1.0, 0.0, 2.0, -1.0].map(|index| axis.create_point(distance, index * 200.0));
        let children = offsets.map(|offset| CARD.translated(offset.x, offset.y));
        let sides = if distance > 0.0 {
            axis.select_value([Side::Right, Side::Left], [Side::Bottom, Side::Top])
        } else {
            axis.select_value([Side::Left, Side::Right], [Side::Top, Side::Bottom])
        };
        let requests = children.map(|child| {
            let mut request = RouteRequest { has_fixed_sides: true, ..create_request(CARD, child) };
            (request.terminals[0].side, request.terminals[1].side) = (Some(sides[0]), Some(sides[1]));
            request
        });
        let routes = route_all(&[&children[..], &[CARD]].concat(), &requests);
        assert_eq!(count_conflicts(&routes), (0, 0), "{axis:?} {distance}: {routes:?}");
    }
}

#[test]
fn labels_of_opposite_edges_cover_only_their_own_line() {
    let cards = [CARD, CARD.translated(0.0, 200.0)];
    let requests = [(0, 1), (1, 0)]
        .map(|(from, to)| RouteRequest { label_sizes: vec![(110.0, 24.0)], ..create_request(cards[from], cards[to]) });
    let routes = route_all(&cards, &requests);
    let labels = [0, 1].map(|index| routes[index].label.unwrap().0);
    assert!(!labels[0].intersects(&labels[1]));
    for index in [0, 1] {
        assert!(list_segments(&routes[index]).any(|segment| segment.inflated(3.0).intersects(&labels[index])));
        assert!(list_segments(&routes[1 - index]).chain(cards).all(|rect| !rect.intersects(&labels[index])));
    }
}

#[test]
fn random_graphs_avoid_cards_and_share_no_track() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let cards: Vec<Rect> = (0..20)
            .map(|index| {
                CARD.translated(
                    f64::from(index % 5 * 280 + random.u32(..3) * 20),
                    f64::from(index / 5 * 180 + random.u32(..3) * 20),
                )
            })
            .collect();
        let requests: Vec<RouteRequest> =
            (0..24).map(|_| create_request(cards[random.usize(..20)], cards[random.usize(..20)])).collect();
        let routes = route_all(&cards, &requests);
        for (route, request) in routes.iter().zip(&requests) {
            for segment in list_segments(route) {
                assert!(segment.width.min(segment.height) < EPSILON, "seed {seed}: {route:?}");
                assert!(cards.iter().all(|card| !card.inflated(-0.1).intersects(&segment)), "seed {seed}: {route:?}");
            }
            for (end, terminal) in
                [route.points[0], route.points[route.points.len() - 1]].into_iter().zip(request.terminals)
            {
                assert!(terminal.rect.contains(&compute_segment_bounds(end, end)), "seed {seed}: {route:?}");
            }
        }
        assert_eq!(count_conflicts(&routes).1, 0, "seed {seed}: {routes:?}");
    }
}

#[test]
fn ports_lie_on_a_diamond_outline() {
    let (diamond, below) = (Rect::new(0.0, 0.0, 200.0, 100.0), Rect::new(0.0, 300.0, 200.0, 60.0));
    let mut request = RouteRequest { has_fixed_sides: true, ..create_request(diamond, below) };
    request.terminals[0] = Terminal { rect: diamond, shape: Shape::Diamond, side: Some(Side::Bottom) };
    for route in route_all(&[diamond, below], &[request.clone(), request]) {
        let Point { x, y } = route.points[0];
        assert!(x != 100.0 && ((x - 100.0).abs() / 100.0 + (y - 50.0) / 50.0 - 1.0).abs() < 1e-6, "{route:?}");
    }
}

#[test]
fn short_edges_are_routed_before_the_budget_is_exhausted() {
    let cards: Vec<Rect> =
        (0..400).map(|index| CARD.translated(f64::from(index % 20 * 260), f64::from(index / 20 * 160))).collect();
    let obstacles = Obstacles::new(cards.iter().copied(), std::iter::empty());
    let requests = [create_request(cards[0], cards[399]), create_request(cards[0], cards[1])];
    let count_routed = |step_budget| {
        search::find_paths(&obstacles, &requests, step_budget, &|| false)
            .iter()
            .map(|path| !path.is_empty())
            .collect::<Vec<_>>()
    };
    assert_eq!(count_routed(3_000), [false, true]);
    assert_eq!(count_routed(STEP_BUDGET), [true, true]);
}
