//! Closes the gaps that removed and moved nodes leave in lists, and shrinks the groups that they leave.

use super::list::{MAX_LINE_GAP, collect_line, detect_line};
use crate::draft::{Constraint, NodeRequest, Placement};
use crate::layout::axis::{Axis, compute_distance};
use crate::layout::groups::compute_margin;
use crate::layout::state::LayoutState;
use crate::layout::structure::ATTACHMENT_DISTANCE;
use crate::layout::{Direction, compute_bounds, compute_outline, get_group_label};
use canvas::{Canvas, Rect};
use foldhash::HashMap;

/// An edit that takes more nodes than this from their positions is a rewrite, and leaves the remaining nodes alone.
const MAX_DEPARTURES: usize = 200;
/// A group whose margin was at most this wide was fitted to its content, and stays so.
const MAX_FITTED_MARGIN: f64 = 60.0;

/// The former position of a node.
#[derive(Clone, Copy)]
struct Departure {
    outline: Rect,
    parent: Option<usize>,
    /// The only source of the node's incoming edges.
    source: Option<usize>,
    has_edges: bool,
    /// Whether the node is being given another index in its line.
    is_reordered: bool,
}

/// A side of a group that was fitted to its content, with its margin.
pub(in crate::layout) type FittedSide = (usize, Direction, f64);

/// Whether removing `node` from `canvas` may change other nodes, as a quick test before a draft is built.
pub fn leaves_gap(canvas: &Canvas, node: usize) -> bool {
    let rect = canvas.nodes[node].rect;
    let is_near = |(index, other): (usize, &canvas::Node)| {
        index != node && compute_distance(&rect, &other.rect) <= ATTACHMENT_DISTANCE
    };
    canvas.nodes.iter().enumerate().any(is_near)
}

/// Returns the sides that [`shrink_groups`] should refit once all nodes are placed.
pub(in crate::layout) fn close_gaps(
    state: &mut LayoutState,
    previous: &Canvas,
    removed_nodes: &[usize],
    requests: &[NodeRequest],
    references: &HashMap<usize, usize>,
) -> Vec<FittedSide> {
    let moved: Vec<&NodeRequest> =
        requests.iter().filter(|request| request.needs_position() && request.width != Constraint::Auto).collect();
    if removed_nodes.len() + moved.len() > MAX_DEPARTURES {
        return Vec::new();
    }
    let find_previous =
        |request: &NodeRequest| previous.nodes.iter().position(|node| node.id == state.id(request.node));
    let mut departures: Vec<Departure> =
        removed_nodes.iter().filter_map(|&node| describe_departure(state, previous, node)).collect();
    for request in moved {
        let Some(departure) = find_previous(request).and_then(|node| describe_departure(state, previous, node)) else {
            continue;
        };
        let is_reordered = matches!(request.placement, Some(Placement::Before(_) | Placement::After(_)));
        // A branch closes its own gap when it is reordered.
        let is_branch = is_reordered
            && departure.source.is_some()
            && departure.source == state.find_only_source(references[&request.node]);
        departures.extend((!is_branch).then_some(Departure { is_reordered, ..departure }));
    }
    departures.sort_by_key(|departure| departure.parent);
    let mut fitted_sides = Vec::new();
    for departures in departures.chunk_by(|a, b| a.parent == b.parent) {
        if let Some(group) = departures[0].parent {
            let content = compute_bounds(
                departures.iter().map(|departure| departure.outline).chain(state.compute_content_bounds(group)),
            );
            fitted_sides.extend(list_fitted_sides(state, group, content.unwrap_or_default()));
        }
        close_gaps_among(state, departures);
    }
    fitted_sides
}

/// `None` if the node's group was removed or moved as well.
fn describe_departure(state: &LayoutState, previous: &Canvas, index: usize) -> Option<Departure> {
    let node = &previous.nodes[index];
    let find_placed =
        |id: &str| state.canvas.nodes.iter().position(|node| node.id == id).filter(|&node| state.is_placed(node));
    let containers = previous.nodes.iter().filter(|group| group.is_group() && group.rect.holds(&node.rect));
    let parent = match containers.min_by(|a, b| a.rect.area().total_cmp(&b.rect.area())) {
        Some(group) => Some(
            find_placed(&group.id).filter(|&current| state.rect(current) == group.rect && state.is_group(current))?,
        ),
        None => None,
    };
    let mut sources = previous.edges.iter().filter(|edge| edge.to_node == node.id).map(|edge| &edge.from_node);
    let source = sources.next().filter(|&first| sources.all(|source| source == first)).and_then(|id| find_placed(id));
    let has_edges = previous.edges.iter().any(|edge| edge.from_node == node.id || edge.to_node == node.id);
    Some(Departure {
        outline: compute_outline(node.rect, get_group_label(node).is_some()),
        parent,
        source,
        has_edges,
        is_reordered: false,
    })
}

/// The sides of `group` and of its ancestors that are close to their content. `content` is that of `group`.
fn list_fitted_sides(state: &LayoutState, group: usize, content: Rect) -> Vec<FittedSide> {
    let mut sides = Vec::new();
    for container in [group].into_iter().chain(state.ancestors(group)) {
        let content =
            if container == group { content } else { state.compute_content_bounds(container).unwrap_or(content) };
        for direction in Direction::ALL {
            let margin = compute_margin(&state.rect(container), &content, direction);
            // The columns of a board keep their width, and the lanes of a diagram their breadth.
            let is_across_board = !state.find_peers(container, direction.axis().cross()).is_empty();
            if (0.0..=MAX_FITTED_MARGIN).contains(&margin) && !is_across_board {
                sides.push((container, direction, margin));
            }
        }
    }
    sides
}

pub(in crate::layout) fn shrink_groups(state: &mut LayoutState, mut sides: Vec<FittedSide>) {
    sides.sort_by_cached_key(|&(group, ..)| std::cmp::Reverse(state.ancestors(group).count()));
    sides.into_iter().for_each(|(group, direction, margin)| state.shrink_group(group, direction, margin));
}

/// `departures` have one parent.
fn close_gaps_among(state: &mut LayoutState, departures: &[Departure]) {
    let members = state.list_placed_members(departures[0].parent);
    if departures[0].parent.is_some() && close_line(state, &members, departures, ATTACHMENT_DISTANCE) {
        return;
    }
    // From the last to the first, so that closing one gap does not move the others.
    let mut departures = departures.to_vec();
    departures.sort_by(|a, b| (b.outline.x + b.outline.y).total_cmp(&(a.outline.x + a.outline.y)));
    for departure in departures {
        let max_gap = if departure.is_reordered { MAX_LINE_GAP } else { ATTACHMENT_DISTANCE };
        let lines = Axis::BOTH.map(|axis| collect_line(state, departure.parent, &departure.outline, axis, max_gap));
        let (mut line, cross_line) = match lines {
            [row, column] if row.len() > column.len() => (row, column),
            [row, column] => (column, row),
        };
        let is_leaf_sibling = |&node: &usize| {
            state.find_only_source(node) == departure.source && state.neighbors(node).all(|(.., is_target)| !is_target)
        };
        let is_list = match departure.source {
            _ if departure.is_reordered => true,
            Some(source) => {
                line.retain(|&node| state.find_only_source(node) == Some(source));
                line.iter().all(is_leaf_sibling)
            }
            // A cell of a table has neighbors on both axes, and its row and column must stay as they are.
            None => {
                !departure.has_edges
                    && cross_line.is_empty()
                    && line.len() > 1
                    && line.iter().all(|&node| state.incident_edges(node).is_empty())
            }
        };
        if is_list {
            close_line(state, &line, &[departure], max_gap);
        }
    }
}

/// Moves each of `members` back over the departures before it, if together they are one line. Returns whether they are.
fn close_line(state: &mut LayoutState, members: &[usize], departures: &[Departure], max_gap: f64) -> bool {
    let outlines: Vec<Rect> = members
        .iter()
        .map(|&node| state.outline(node))
        .chain(departures.iter().map(|departure| departure.outline))
        .collect();
    let Some((axis, _)) = detect_line(&outlines, max_gap) else { return false };
    let mut order: Vec<usize> = (0..outlines.len()).collect();
    order.sort_by(|&a, &b| axis.start(&outlines[a]).total_cmp(&axis.start(&outlines[b])));
    let mut distance = 0.0;
    for &[index, next] in order.array_windows() {
        if index >= members.len() {
            distance += axis.start(&outlines[next]) - axis.start(&outlines[index]);
        }
        let Some(&node) = members.get(next).filter(|_| distance > 0.0) else { continue };
        let target = axis.translate(&state.rect(node), -distance.round());
        let is_obstacle = |other: usize| other != node && state.parents[other] == state.parents[node];
        if state.is_pinned(node, axis) || state.index.find(&target, is_obstacle).is_some() {
            break;
        }
        state.translate_subtree(node, axis.to_pair(-distance.round(), 0.0));
    }
    true
}
