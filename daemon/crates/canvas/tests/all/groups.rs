use canvas::{Canvas, Node};
use fastrand::Rng;

#[test]
fn parents_match_an_exhaustive_search() {
    let mut rng = Rng::with_seed(1);
    for node_count in 0..200 {
        let generate_node = |_| {
            let node = if rng.bool() { Node::group("g", "") } else { Node::text("t", "") };
            node.at(rng.i32(-6..6), rng.i32(-6..6)).sized(rng.i32(1..12), rng.i32(1..12))
        };
        let canvas = Canvas { nodes: (0..node_count).map(generate_node).collect(), edges: Vec::new() };
        let find_parent = |node: &Node| {
            let groups = canvas.nodes.iter().enumerate().filter(|(_, group)| group.is_group());
            let containing = groups.filter(|(_, group)| group.rect.holds(&node.rect));
            containing.min_by_key(|(_, group)| group.rect.area() as i64).map(|(index, _)| index)
        };
        assert_eq!(canvas.parents(), canvas.nodes.iter().map(find_parent).collect::<Vec<_>>());
    }
}

#[test]
fn concentric_groups_are_resolved_without_visiting_every_ancestor() {
    // A visit to every ancestor would take five billion steps.
    const GROUP_COUNT: i32 = 100_000;
    let create_group = |size: i32| Node::group("g", "").at(-size, -size).sized(2 * size, 2 * size);
    let canvas = Canvas { nodes: (1..=GROUP_COUNT).map(create_group).collect(), edges: Vec::new() };
    assert!(canvas.parents().into_iter().eq((1..GROUP_COUNT as usize).map(Some).chain([None])));
}
