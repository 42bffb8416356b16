//! Improves an existing arrangement around a few edges: by choosing sides, and by moving nodes to remove defects.

use super::builder::{GraphBuilder, IntentSource};
use super::objective::{Objective, compute_step_budget};
use super::refine::{RefineScope, refine_scene};
use super::scene::Scene;
use super::search::{Part, PlanSearch};
use crate::layout::progress::ProgressTracker;
use crate::layout::state::LayoutState;
use crate::layout::structure::detect_main_direction;
use crate::layout::{Arrangement, Direction, LayoutError, compute_bounds};
use crate::polyline::estimate_edge_bounds;
use crate::spatial::rects_intersect;

/// Gives `edges` the sides with the fewest conflicts. No node moves. Returns whether one still has a defect.
pub(in crate::layout) fn choose_sides(
    state: &mut LayoutState,
    edges: &[usize],
    progress: &ProgressTracker,
) -> Result<bool, LayoutError> {
    // Among more edges than this, one crossing more or less is not noticed.
    let max_context_edges = 64 + 8 * edges.len();
    let rects = state.index.rects();
    let estimate_bounds = |(from, to): (usize, usize)| estimate_edge_bounds(&rects[from], &rects[to]);
    let mut edges: Vec<usize> = edges.iter().copied().filter(|&edge| state.endpoints[edge].is_some()).collect();
    edges.sort_unstable();
    edges.dedup();
    let Some(area) = compute_bounds(edges.iter().filter_map(|&edge| state.endpoints[edge]).map(estimate_bounds)) else {
        return Ok(false);
    };
    let is_context = |&(edge, from, to): &(usize, usize, usize)| {
        rects_intersect(&estimate_bounds((from, to)), &area) && edges.binary_search(&edge).is_err()
    };
    let context_edges: Vec<usize> =
        state.edges().filter(is_context).map(|(edge, ..)| edge).take(max_context_edges).collect();
    let graph = GraphBuilder::build_flat(state, state.index.query(&area), &edges, &context_edges);
    let mut scene =
        Scene::new(&graph, graph.items.iter().map(|item| item.stored).collect(), vec![None; graph.links.len()]);
    scene.set_budget(compute_step_budget(edges.len()));
    let links: Vec<usize> = (0..edges.len()).collect();
    let scope = RefineScope { links: &links, is_defects_only: true, moves_items: false };
    refine_scene(&mut scene, &[], &Objective::new([&graph].into_iter(), true), scope, progress)?;
    let has_defect = links.iter().any(|&link| scene.has_defect(link));
    state.set_sides(&edges.into_iter().zip(scene.list_sides()).collect::<Vec<_>>());
    Ok(has_defect)
}

/// Moves as few of `roots` and their descendants as possible to remove the defects of `edges`. The order within rows,
/// columns and branches, the attachments and the direction of each edge stay as they are.
pub(in crate::layout) fn repair_defects(
    state: &mut LayoutState,
    roots: &[usize],
    edges: &[usize],
    progress: &ProgressTracker,
) -> Result<(), LayoutError> {
    let direction = detect_main_direction(state, &state.collect_subtrees(roots)).unwrap_or(Direction::Right);
    let part = Part::new(GraphBuilder::build(state, roots, Arrangement::default(), IntentSource::Positions));
    let (graph, objective) = (&part.graph, Objective::new([&part.graph].into_iter(), true));
    let drawing = PlanSearch::new(&part, &objective, progress).compose_default(direction)?;
    let mut scene = Scene::new(graph, drawing.rects, drawing.headings);
    let initial_sides = scene.list_sides();
    scene.set_budget(compute_step_budget(graph.element_count().min(100)));
    let links: Vec<usize> = (0..graph.links.len()).filter(|&link| edges.contains(&graph.links[link].edge)).collect();
    refine_scene(
        &mut scene,
        &drawing.flow_axes,
        &objective,
        RefineScope { links: &links, is_defects_only: true, moves_items: true },
        progress,
    )?;
    for (item, &rect) in graph.items.iter().zip(&scene.rects).filter(|(item, rect)| item.stored != **rect) {
        item.node.into_iter().for_each(|node| state.set_rect(node, rect));
    }
    let sides = graph.links.iter().zip(scene.list_sides()).zip(initial_sides);
    state.set_sides(
        &sides.filter(|((_, new), old)| new != old).map(|((link, new), _)| (link.edge, new)).collect::<Vec<_>>(),
    );
    Ok(())
}
