//! Chooses the geometry that a request omitted, and changes the existing arrangement as little as possible.

use super::arrange::redraw_group;
use super::axis::Axis;
use super::edit::{self, Inserter};
use super::membership::{Membership, check_requested_parents, resolve_membership};
use super::placement::{PlacementRequest, find_position, place_title};
use super::progress::ProgressTracker;
use super::sizing::{equalize_widths, is_growth_request, size_requested_nodes};
use super::state::LayoutState;
use super::structure::sort_in_reading_order;
use super::{
    Arrangement, Control, GROUP_LABEL_HEIGHT, LayoutError, Options, PADDING, compute_bounds, get_size, round_outwards,
};
use crate::draft::{Constraint, Draft, NodeRequest, Placement};
use canvas::{Canvas, Rect};
use foldhash::HashMap;

/// Sizes and places the nodes that a draft requests, and chooses sides for its new edges.
///
/// Fixed values are kept exactly, and chosen values are integers. Other nodes change only to close a gap, to make space,
/// or to remove a defect that the edit caused.
pub fn complete_draft(draft: Draft, options: &Options, control: Control) -> Result<Canvas, LayoutError> {
    let Draft { mut canvas, mut requests, new_edges, updated_edges, previous, removed_nodes, skips_repair } = draft;
    let (previous, progress) = (previous.as_deref(), ProgressTracker::new(control, requests.len()));
    options.to_arrangement().validate()?;
    requests.iter().try_for_each(|request| validate_request(&canvas, request))?;
    size_requested_nodes(&mut canvas, &requests, &progress)?;

    let has_relation = |request: &NodeRequest| {
        request.parent.is_some()
            || request.placement.is_some()
            || request.arrangement != Arrangement::default()
            || is_growth_request(request)
    };
    let needs_parents = requests.iter().any(has_relation)
        || !removed_nodes.is_empty()
        || (new_edges.len() + updated_edges.len() > 0
            && (edit::is_repairable(&canvas) || requests.iter().any(NodeRequest::needs_position)));
    let Membership { parents, carried, references } =
        resolve_membership(&mut canvas, previous, &mut requests, needs_parents)?;
    let requested = requests.iter().filter(|request| request.needs_position()).map(|request| request.node);
    let mut unplaced: Vec<usize> = requested.chain(carried.iter().copied()).collect();
    unplaced.sort_unstable();
    let initial_rects: Vec<Rect> = canvas.nodes.iter().map(|node| node.rect).collect();
    let move_count = if unplaced.len() == canvas.nodes.len() { 0 } else { requests.len() + new_edges.len() };

    let mut state = LayoutState::new(canvas, parents, &unplaced, move_count);
    state.check_nesting(requests.iter().map(|request| request.node))?;
    state.requests = requests.iter().map(|request| (request.node, request.clone())).collect();
    state.fixed_sides = new_edges
        .iter()
        .map(|&edge| (edge, (state.canvas.edges[edge].from_side, state.canvas.edges[edge].to_side)))
        .collect();
    state.carried = carried;
    order_and_defer(&mut state, &requests, &references);
    let is_unconstrained = |request: &&NodeRequest| {
        [request.x, request.y, request.width, request.height] == [Constraint::Auto; 4]
            && request.placement != Some(Placement::Title)
    };
    equalize_widths(&mut state, requests.iter().filter(is_unconstrained).map(|request| request.node).collect());

    let vacated =
        previous.map(|previous| edit::close_gaps(&mut state, previous, &removed_nodes, &requests, &references));
    edit::grow_cards(&mut state, &requests);
    fit_groups_to_placed_members(&mut state, &requests);
    let has_placed_members = |&&NodeRequest { node, arrangement, .. }: &&NodeRequest| {
        let is_movable = |&member: &usize| !state.has_fixed_coordinate(member);
        let is_stored = |member: &usize| state.is_placed(*member) || state.carried.contains(member);
        arrangement != Arrangement::default()
            && state.children(node).iter().any(is_stored)
            && state.collect_subtrees(state.children(node)).iter().all(is_movable)
    };
    let rearranged: Vec<&NodeRequest> = requests.iter().filter(has_placed_members).collect();
    let titles: Vec<usize> = requests
        .iter()
        .filter(|request| request.placement == Some(Placement::Title))
        .map(|request| request.node)
        .collect();
    let pending = unplaced.iter().copied().filter(|node| !titles.contains(node)).collect();
    let inserted = Inserter::new(&mut state, options, &references, &progress).place_all(pending)?;
    for request in rearranged {
        redraw_group(&mut state, request.node, request.arrangement, &progress)?;
    }
    edit::shrink_groups(&mut state, vacated.unwrap_or_default());

    let defective = edit::reroute_edges(&mut state, &initial_rects, &inserted, &updated_edges, &progress)?;
    if !skips_repair {
        edit::repair_edges(&mut state, previous, &defective, &progress)?;
    }
    titles.into_iter().for_each(|title| place_title(&mut state, title));
    let has_changed = |&node: &usize| state.is_group(node) && state.rect(node) != initial_rects[node];
    let changed_groups: Vec<usize> = (0..initial_rects.len()).filter(has_changed).collect();
    if needs_parents {
        check_requested_parents(&state, &requests, &changed_groups)?;
    }
    progress.finish();
    state.into_canvas(unplaced.into_iter())
}

fn validate_request(canvas: &Canvas, request: &NodeRequest) -> Result<(), LayoutError> {
    let node = &canvas.nodes[request.node];
    if request.arrangement != Arrangement::default() && !node.is_group() {
        let message = format!("\"{}\" is not a group, so it cannot have `layout`, `direction` or `columns`.", node.id);
        return Err(LayoutError::Invalid(message));
    }
    request.arrangement.validate().map_err(|error| LayoutError::Invalid(format!("The group \"{}\": {error}", node.id)))
}

/// Sets the order in which unplaced siblings are drawn, and defers the nodes that are placed relative to another.
fn order_and_defer(state: &mut LayoutState, requests: &[NodeRequest], references: &HashMap<usize, usize>) {
    let is_moved = |request: &&NodeRequest| request.needs_position() && request.width != Constraint::Auto;
    let is_stored = |request: &&NodeRequest| request.width == Constraint::Stored;
    let mut moved: Vec<usize> =
        requests.iter().filter(is_moved).filter(is_stored).map(|request| request.node).collect();
    if moved.len() < 2 && references.is_empty() {
        return;
    }
    // Stored nodes that move together keep their order on screen, and precede the new ones.
    sort_in_reading_order(&mut moved, |&node| state.rect(node));
    let added =
        requests.iter().filter(|request| request.needs_position() && !is_stored(request)).map(|request| request.node);
    let mut order: Vec<usize> = moved.into_iter().chain(added).collect();
    for request in requests {
        let Some(&reference) = references.get(&request.node) else { continue };
        let is_ordering = !matches!(request.placement, Some(Placement::RelativeTo(..)));
        if is_ordering
            && !state.is_placed(reference)
            && !references.contains_key(&reference)
            && order.contains(&reference)
        {
            order.retain(|&node| node != request.node);
            let index = order.iter().position(|&node| node == reference).unwrap_or_default();
            order.insert(index + usize::from(matches!(request.placement, Some(Placement::After(_)))), request.node);
            // A reference that joins an existing line is followed there; one in a new diagram only orders it.
            let is_in_new_diagram =
                state.parents[reference].map_or(state.extent().is_none(), |parent| !state.is_placed(parent));
            if is_in_new_diagram {
                continue;
            }
        }
        state.deferred.insert(request.node);
    }
    state.sort_keys = order.into_iter().zip(0..).collect();
}

/// Fits each requested group around its members that already have a position, and grows stored groups around theirs.
fn fit_groups_to_placed_members(state: &mut LayoutState, requests: &[NodeRequest]) {
    let nodes: Vec<usize> = requests.iter().map(|request| request.node).collect();
    // A member with one fixed coordinate cannot move with its group, so it is placed first.
    for &node in &nodes {
        let [x, y] = Axis::BOTH.map(|axis| state.get_fixed_start(node, axis));
        if !state.is_placed(node)
            && x.xor(y).is_some()
            && state.parents[node].is_some_and(|parent| !state.is_placed(parent))
        {
            let rect = state.rect(node);
            let compute_inset = |(group, depth): (usize, i32)| {
                let start = state.get_fixed_start(group, if x.is_none() { Axis::X } else { Axis::Y })?;
                Some(start + f64::from(depth) * (PADDING + GROUP_LABEL_HEIGHT))
            };
            let preferred =
                state.ancestors(node).zip(1..).find_map(compute_inset).map(|start| Rect { x: start, y: start, ..rect });
            let position = find_position(
                state,
                &PlacementRequest { size: get_size(&rect), x, y, preferred, ..Default::default() },
            );
            state.set_rect(node, position);
            for member in state
                .collect_subtrees(&[node])
                .into_iter()
                .filter(|member| state.carried.contains(member))
                .collect::<Vec<_>>()
            {
                state.set_rect(member, state.rect(member).translated(position.x - rect.x, position.y - rect.y));
            }
        }
    }
    for siblings in state.group_by_parent(nodes) {
        let placed = siblings.iter().filter(|&&node| state.is_placed(node));
        let (Some(group), Some(content)) =
            (state.parents[siblings[0]], compute_bounds(placed.map(|&node| state.outline(node))))
        else {
            continue;
        };
        let is_auto = |axis: &Axis| state.get_size_constraint(group, *axis) == Constraint::Auto;
        if state.is_placed(group) && !Axis::BOTH.iter().any(is_auto) {
            // Only a node that names its parent enlarges it. Any other is inside the group by definition.
            let named =
                siblings.iter().filter(|&&node| state.is_placed(node) && state.requests[&node].parent.is_some());
            if let Some(content) = compute_bounds(named.map(|&node| state.outline(node))) {
                state.grow_group(Some(group), content, 0.0);
            }
        } else if !state
            .children(group)
            .iter()
            .any(|member| state.carried.contains(member) && !state.is_placed(*member))
        {
            state.set_rect(group, fit_group(state, group, &state.compute_content_bounds(group).unwrap_or(content)));
        }
    }
}

/// The box of `group` around `content`, with its fixed values.
fn fit_group(state: &LayoutState, group: usize, content: &Rect) -> Rect {
    let padded = round_outwards(content.inflated(PADDING));
    Axis::BOTH.into_iter().fold(padded, |rect, axis| {
        match (state.get_fixed_start(group, axis), state.get_fixed_size(group, axis)) {
            (Some(start), Some(size)) => axis.with_span(&rect, start, size),
            (Some(start), None) => axis.with_span(&rect, start, (axis.end(&padded) - start).ceil().max(1.0)),
            (None, Some(size)) => {
                let margin = ((size - axis.size(content)) / 2.0).min(PADDING);
                axis.with_span(&rect, (axis.start(content) - margin).floor(), size)
            }
            (None, None) => rect,
        }
    })
}
