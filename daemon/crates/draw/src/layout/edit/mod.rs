//! Keeps an arrangement clear through an edit, with as little movement as possible.
//!
//! A node that leaves a list closes its gap (`departure`). One that is added or moved joins a list (`list`), a branch
//! (`branch`) or free space (`insertion`). The affected edges then get new sides, and remaining defects are repaired.

mod branch;
mod departure;
mod insertion;
mod list;

pub use departure::leaves_gap;
pub(super) use departure::{close_gaps, shrink_groups};
pub(super) use insertion::Inserter;
pub(super) use list::is_in_list;

use super::axis::Axis;
use super::diagram::{DiagramRequest, IntentSource, choose_sides, draw_diagram, repair_defects};
use super::progress::ProgressTracker;
use super::sizing::{compute_grown_size, is_growth_request};
use super::state::LayoutState;
use super::structure::{detect_line_axis, detect_main_direction, sort_in_reading_order};
use super::{Arrangement, LayoutError, compute_bounds};
use crate::curve::Curve;
use crate::draft::NodeRequest;
use crate::polyline::{Polyline, estimate_edge_bounds};
use crate::spatial::{SpatialIndex, rects_intersect};
use crate::{lint, size, style};
use canvas::{Canvas, Rect};

/// On a canvas with more nodes and edges than this, an edit only chooses sides and makes space.
const MAX_REPAIRED_ELEMENTS: usize = 300;

pub(super) fn is_repairable(canvas: &Canvas) -> bool {
    canvas.nodes.len() + canvas.edges.len() <= MAX_REPAIRED_ELEMENTS
}

/// Enlarges each card whose new text is clipped, and pushes its neighbors.
pub(super) fn grow_cards(state: &mut LayoutState, requests: &[NodeRequest]) {
    for &NodeRequest { node, .. } in requests.iter().filter(|request| is_growth_request(request)) {
        let has_fixed_width = state.get_fixed_size(node, Axis::X).is_some();
        let card = &state.canvas.nodes[node];
        let size = match has_fixed_width {
            true => size::compute_required_height(card).map(|height| (card.rect.width, height)),
            false => compute_grown_size(card, || is_in_list(state, node)),
        };
        if let Some((width, height)) = size {
            let moved = state.enlarge_node(node, Rect { width, height, ..state.rect(node) });
            state.grow_parent(&moved);
        }
    }
}

/// The edges whose two nodes have moved relative to each other, or changed size, since `initial`.
pub(super) fn list_distorted_edges(state: &LayoutState, initial: &[Rect]) -> Vec<usize> {
    let compute_change = |node: usize| {
        let (before, after) = (initial[node], state.rect(node));
        [after.x - before.x, after.y - before.y, after.right() - before.right(), after.bottom() - before.bottom()]
    };
    let is_distorted = |&(_, from, to): &(usize, usize, usize)| {
        let change = compute_change(from);
        change != compute_change(to) || change[..2] != change[2..]
    };
    state
        .edges()
        .filter(is_distorted)
        .map(|(edge, ..)| edge)
        .filter(|&edge| style::is_curved(&state.canvas.edges[edge]))
        .collect()
}

/// Chooses sides for the new edges and for those that the edit has distorted or obstructed. `inserted` are the nodes that
/// were placed. Returns all those edges if one still has a defect, and otherwise none.
pub(super) fn reroute_edges(
    state: &mut LayoutState,
    initial: &[Rect],
    inserted: &[usize],
    updated_edges: &[usize],
    progress: &ProgressTracker,
) -> Result<Vec<usize>, LayoutError> {
    let is_fresh =
        state.diagram_count == 1 && inserted.len() == (0..initial.len()).filter(|&node| state.is_placed(node)).count();
    if is_fresh && state.routed.len() == state.edges().count() {
        return Ok(Vec::new());
    }
    let mut edges = list_distorted_edges(state, initial);
    edges.extend(state.fixed_sides.iter().filter(|(_, sides)| sides.0.and(sides.1).is_none()).map(|(&edge, _)| edge));
    edges.extend(updated_edges);
    let changed = (0..initial.len()).filter(|&node| state.rect(node) != initial[node]).chain(inserted.iter().copied());
    edges.extend(list_obstructed_edges(state, changed.filter(|&node| state.is_placed(node)).collect()));
    edges.retain(|&edge| state.endpoints[edge].is_some_and(|(from, to)| state.is_placed(from) && state.is_placed(to)));
    state.index.flush();
    Ok(if choose_sides(state, &edges, progress)? { edges } else { Vec::new() })
}

/// Moves nodes to remove the defects of `edges`.
pub(super) fn repair_edges(
    state: &mut LayoutState,
    previous: Option<&Canvas>,
    edges: &[usize],
    progress: &ProgressTracker,
) -> Result<(), LayoutError> {
    // Where nodes overlap, their positions are not an arrangement that moving a few could repair.
    if edges.is_empty() || !is_repairable(&state.canvas) || lint::has_overlaps(&state.canvas) {
        return Ok(());
    }
    let roots = state.list_placed_members(None);
    repair_defects(state, &roots, edges, progress)?;
    match previous
        .filter(|_| (0..state.parents.len()).all(|node| state.is_placed(node) && !state.has_fixed_coordinate(node)))
    {
        Some(previous) if state.requests.values().all(|request| request.placement.is_none()) => {
            redraw_if_degraded(state, previous, &roots, progress)
        }
        _ => Ok(()),
    }
}

/// The edges whose curve or label is now covered by one of `nodes`.
fn list_obstructed_edges(state: &LayoutState, nodes: Vec<usize>) -> Vec<usize> {
    let Some(area) = compute_bounds(nodes.iter().map(|&node| state.outline(node))) else { return Vec::new() };
    let index = SpatialIndex::new(nodes.iter().map(|&node| state.outline(node)).collect(), state.endpoints.len());
    let is_obstructed = |&(edge, from, to): &(usize, usize, usize)| {
        let (from_rect, to_rect) = (state.rect(from), state.rect(to));
        if !rects_intersect(&estimate_edge_bounds(&from_rect, &to_rect), &area)
            || !style::is_curved(&state.canvas.edges[edge])
        {
            return false;
        }
        let curve = Curve::from_edge(&state.canvas.edges[edge], from_rect, to_rect);
        let (polyline, center, (width, height)) =
            (Polyline::new(&curve), curve.point_at(0.5), state.measure_label(edge));
        let label = Rect::new(center.x - width / 2.0, center.y - height / 2.0, width, height);
        let is_obstacle = |position: usize| {
            let outline = &index.rects()[position];
            let is_unrelated = !rects_intersect(outline, &from_rect) && !rects_intersect(outline, &to_rect);
            is_unrelated && (polyline.intersects_rect(outline) || rects_intersect(outline, &label))
        };
        index.find(&polyline.bounds.union(&label), is_obstacle).is_some()
    };
    state.edges().filter(is_obstructed).map(|(edge, ..)| edge).collect()
}

/// The last resort: lays the diagram out again, in its stored order, if it was about as clear as a new layout before
/// the edit and no longer is.
fn redraw_if_degraded(
    state: &mut LayoutState,
    previous: &Canvas,
    roots: &[usize],
    progress: &ProgressTracker,
) -> Result<(), LayoutError> {
    let (defect_count, previous_count) = (lint::count_edge_defects(&state.canvas), lint::count_edge_defects(previous));
    if defect_count < 2 || defect_count <= previous_count {
        return Ok(());
    }
    let default_direction = detect_main_direction(state, &state.collect_subtrees(roots));
    let request = DiagramRequest {
        siblings: roots,
        arrangement: Arrangement::default(),
        source: IntentSource::Structure,
        default_direction,
    };
    let diagram = draw_diagram(state, request, progress)?;
    let origin = compute_bounds(roots.iter().map(|&node| state.outline(node))).unwrap_or_default();
    let mut redrawn = LayoutState::new(state.canvas.clone(), state.parents.clone(), &[], 0);
    redrawn.apply_diagram(&diagram, origin.x, origin.y);
    let redrawn_count = lint::count_edge_defects(&redrawn.canvas);
    if redrawn_count + 2 <= defect_count && previous_count <= redrawn_count + 2 && keeps_sibling_order(state, &redrawn)
    {
        state.apply_diagram(&diagram, origin.x, origin.y);
    }
    Ok(())
}

/// Whether the stored targets of each node, and the stored members of each group that form a line, have the same order
/// in both states.
fn keeps_sibling_order(before: &LayoutState, after: &LayoutState) -> bool {
    let is_stored = |node: &usize| before.requests.get(node).is_none_or(|request| !request.needs_position());
    let find_line_axis =
        |nodes: &[usize]| detect_line_axis(&nodes.iter().map(|&node| before.rect(node)).collect::<Vec<_>>());
    let has_same_order = |mut nodes: Vec<usize>| {
        sort_in_reading_order(&mut nodes, |&node| before.rect(node));
        let mut redrawn = nodes.clone();
        match find_line_axis(&nodes) {
            Some(axis) => redrawn.sort_by(|&a, &b| axis.center(&after.rect(a)).total_cmp(&axis.center(&after.rect(b)))),
            None => sort_in_reading_order(&mut redrawn, |&node| after.rect(node)),
        }
        nodes == redrawn
    };
    (0..before.parents.len()).all(|node| {
        let targets = before
            .neighbors(node)
            .map(|(_, other, _)| other)
            .filter(|&other| before.find_only_source(other) == Some(node));
        let members: Vec<usize> = before.children(node).iter().copied().filter(is_stored).collect();
        let is_line = find_line_axis(&members).is_some();
        before.group_by_parent(targets.filter(is_stored).collect()).into_iter().all(has_same_order)
            && (!is_line || has_same_order(members))
    })
}
