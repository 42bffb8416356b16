//! Finds free space for a card or a diagram in an existing arrangement, by best-first search.

use super::axis::{Axis, compute_distance};
use super::state::LayoutState;
use super::{
    Direction, EDGE_GAP, GAP, GROUP_LABEL_HEIGHT, LABEL_CLEARANCE, MIN_GAP, PADDING, Size, compute_bounds,
    compute_outline, compute_zoom, get_size,
};
use crate::curve::{self, Curve};
use crate::polyline::{Polyline, estimate_edge_bounds};
use crate::spatial::rects_intersect;
use canvas::{Canvas, Node, Rect};
use foldhash::HashSet;

/// The candidates that are tested before the positions beyond all other nodes, which are always free, are considered.
const MAX_CANDIDATES: usize = 64;
/// The edges that influence the position of their node.
const MAX_CONNECTIONS: usize = 6;

// Costs are in pixels of equivalent displacement.
const AGAINST_FLOW_COST: f64 = 320.0;
const HIDDEN_EDGE_COST: f64 = 900.0;
const GROUP_GROWTH_COST: f64 = 250.0;
const PUSH_COST: f64 = 600.0;
const INFEASIBLE_COST: f64 = 1e12;

#[derive(Default)]
pub(super) struct PlacementRequest {
    pub size: Size,
    pub parent: Option<usize>,
    /// Fixed coordinates.
    pub x: Option<f64>,
    pub y: Option<f64>,
    /// The position to stay closest to.
    pub preferred: Option<Rect>,
    pub connections: Vec<ExternalEdge>,
    /// Whether to avoid covering existing edges, which takes a pass over all of them for each candidate.
    pub avoids_edges: bool,
}

/// An edge between the box being placed and a placed node.
pub(super) struct ExternalEdge {
    pub edge: usize,
    /// The edge's node inside the box, relative to the box's top left corner.
    pub inner_rect: Rect,
    pub placed_node: usize,
    pub is_outgoing: bool,
}

/// The cheapest free box for `request`. It may extend beyond the parent, which must then grow.
pub(super) fn find_position(state: &LayoutState, request: &PlacementRequest) -> Rect {
    let search = PlacementSearch::new(state, request);
    let seeds = search.list_seeds();
    let mut visited = HashSet::default();
    let mut queue: Vec<Candidate> = seeds.iter().map(|&(rect, cost)| search.create_candidate(rect, cost)).collect();
    let mut best: Option<(f64, Rect)> = None;
    for _ in 0..MAX_CANDIDATES {
        let Some(cheapest) = (0..queue.len()).min_by(|&a, &b| queue[a].cost.total_cmp(&queue[b].cost)) else { break };
        let candidate = queue.remove(cheapest);
        if best.is_some_and(|(cost, _)| cost <= candidate.cost) {
            break;
        }
        let obstacle = search.find_obstacle(&candidate.rect).unwrap_or_else(|| {
            let cost = candidate.cost + search.compute_penalty(&candidate.rect);
            best = best.filter(|best| best.0 <= cost).or(Some((cost, candidate.rect)));
            candidate.rect
        });
        for direction in search.free_directions() {
            let rect = direction.move_past(&candidate.rect, &obstacle, GAP);
            if visited.insert((rect.x as i64, rect.y as i64)) {
                queue.push(search.derive_candidate(&candidate, rect));
            }
        }
    }
    let first = search.create_candidate(seeds[0].0, seeds[0].1);
    let is_optimal = best.is_some_and(|(cost, _)| queue.iter().all(|candidate| cost <= candidate.cost));
    let exterior = if is_optimal { Vec::new() } else { search.list_exterior_candidates(&first) };
    let exterior = exterior.into_iter().map(|candidate| {
        let obstruction = if search.find_obstacle(&candidate.rect).is_some() { INFEASIBLE_COST / 2.0 } else { 0.0 };
        (candidate.cost + obstruction + search.compute_penalty(&candidate.rect), candidate.rect)
    });
    best.into_iter().chain(exterior).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(first.rect, |(_, rect)| rect)
}

/// The translation that moves `nodes`, which are not part of `canvas`, together into free space on it. `None` if there
/// are no nodes.
pub fn find_free_offset<'a>(canvas: &Canvas, nodes: impl Iterator<Item = &'a Node>) -> Option<(f64, f64)> {
    let bounds = compute_bounds(nodes.map(|node| compute_outline(node.rect, super::get_group_label(node).is_some())))?;
    if canvas.nodes.is_empty() {
        return Some((0.0, 0.0));
    }
    // The margin keeps the two arrangements visibly apart.
    let area = bounds.inflated(GAP);
    let state = LayoutState::new(canvas.clone(), vec![None; canvas.nodes.len()], &[], 1);
    let position =
        find_position(&state, &PlacementRequest { size: get_size(&area), avoids_edges: true, ..Default::default() });
    Some(((position.x - area.x).round(), (position.y - area.y).round()))
}

/// The direction in which the edges of the placed `node` run.
pub(super) fn detect_flow_at(state: &LayoutState, node: usize) -> Direction {
    let mut votes = [0; 4];
    for (edge, from, to) in state.edges().filter(|&(_, from, to)| (from == node) != (to == node)) {
        if state.is_placed(from) && state.is_placed(to) {
            let (from_side, to_side) =
                curve::resolve_sides(&state.canvas.edges[edge], state.rect(from), state.rect(to));
            match from == node {
                true => votes[Direction::from_side(from_side) as usize] += 2,
                false => votes[Direction::from_side(to_side).reversed() as usize] += 1,
            }
        }
    }
    Direction::ALL.into_iter().min_by_key(|&direction| -votes[direction as usize]).unwrap_or(Direction::Right)
}

struct Candidate {
    rect: Rect,
    /// The cost of the path from the seed.
    displacement: f64,
    /// `displacement` plus the costs that need no spatial query.
    cost: f64,
}

struct PlacementSearch<'a> {
    state: &'a LayoutState,
    request: &'a PlacementRequest,
    connections: &'a [ExternalEdge],
    /// The bounding box of the future siblings.
    sibling_bounds: Option<Rect>,
    last_sibling: Option<usize>,
}

impl<'a> PlacementSearch<'a> {
    fn new(state: &'a LayoutState, request: &'a PlacementRequest) -> Self {
        let (sibling_bounds, last_sibling) = match request.parent {
            Some(parent) => (state.compute_content_bounds(parent), state.list_placed_members(Some(parent)).pop()),
            None => (state.extent(), state.index.rects().iter().rposition(|rect| rect.x.is_finite())),
        };
        let connections = &request.connections[..request.connections.len().min(MAX_CONNECTIONS)];
        Self { state, request, connections, sibling_bounds, last_sibling }
    }

    fn free_directions(&self) -> impl Iterator<Item = Direction> {
        Direction::ALL
            .into_iter()
            .filter(|direction| direction.axis().select((self.request.x, self.request.y)).is_none())
    }

    fn create_rect(&self, x: f64, y: f64) -> Rect {
        Rect::new(x, y, self.request.size.0, self.request.size.1)
    }

    /// The starting positions of the search, each with its initial cost. Never empty.
    fn list_seeds(&self) -> Vec<(Rect, f64)> {
        let (state, request) = (self.state, self.request);
        if let Some(preferred) = request.preferred {
            return vec![(self.create_rect(preferred.x, preferred.y), 0.0)];
        }
        let mut seeds: Vec<(Rect, f64)> =
            self.connections.iter().flat_map(|edge| self.list_adjacent_seeds(edge)).collect();
        let base_cost = if seeds.is_empty() { 0.0 } else { 2.0 * AGAINST_FLOW_COST };
        if let (Some(last_sibling), Some(bounds)) = (self.last_sibling, self.sibling_bounds)
            && (seeds.is_empty() || request.parent.is_some())
        {
            // Reading order: continue the row, then start a new row, then a new column.
            let is_container = |node: &usize| request.parent.is_none() && state.is_group(*node);
            let containers = state.index.query(&state.rect(last_sibling)).into_iter().filter(is_container);
            let last = compute_bounds(containers.chain([last_sibling]).map(|node| state.rect(node))).unwrap_or(bounds);
            let positions = [
                (last.right() + GAP, last.y),
                (bounds.x, last.bottom() + GAP),
                (last.x, last.bottom() + GAP),
                (bounds.x, bounds.bottom() + GAP),
                (bounds.right() + GAP, bounds.y),
            ];
            seeds.extend(
                positions
                    .into_iter()
                    .zip(0..)
                    .map(|((x, y), rank)| (self.create_rect(x, y), base_cost + f64::from(rank))),
            );
        }
        match request.parent.map(|parent| state.rect(parent)) {
            Some(parent) => seeds.push((self.create_rect(parent.x + PADDING, parent.y + PADDING), base_cost + GAP)),
            None if seeds.is_empty() => seeds.push((self.create_rect(0.0, 0.0), 0.0)),
            None => {}
        }
        seeds
    }

    /// The four positions at which `connection` is a straight line.
    fn list_adjacent_seeds(&self, connection: &ExternalEdge) -> [(Rect, f64); 4] {
        let (placed, label_size) = (self.state.rect(connection.placed_node), self.state.measure_label(connection.edge));
        let (from_side, to_side) = self.state.fixed_sides.get(&connection.edge).copied().unwrap_or_default();
        let (inner_side, placed_side) =
            if connection.is_outgoing { (from_side, to_side) } else { (to_side, from_side) };
        let requested =
            placed_side.map(Direction::from_side).or(inner_side.map(|side| Direction::from_side(side).reversed()));
        let flow = if self.request.avoids_edges {
            detect_flow_at(self.state, connection.placed_node)
        } else {
            Direction::Right
        };
        let preferred = requested.unwrap_or(if connection.is_outgoing { flow.reversed() } else { flow });
        Direction::ALL.map(|direction| {
            let (axis, cross) = (direction.axis(), direction.axis().cross());
            let rect = cross
                .translate(&self.create_rect(0.0, 0.0), cross.center(&placed) - cross.center(&connection.inner_rect));
            let rect = direction.move_past(&rect, &placed, EDGE_GAP.max(axis.select(label_size) + LABEL_CLEARANCE));
            let deviation =
                if direction == preferred { 0.0 } else { 1.0 + f64::from(direction == preferred.reversed()) / 2.0 };
            (rect, deviation * AGAINST_FLOW_COST * if requested.is_some() { 3.0 } else { 1.0 })
        })
    }

    fn create_candidate(&self, rect: Rect, displacement: f64) -> Candidate {
        let (state, request) = (self.state, self.request);
        let rect = self.create_rect(request.x.unwrap_or(rect.x.round()), request.y.unwrap_or(rect.y.round()));
        let lengths = (self.connections.iter())
            .map(|edge| compute_distance(&edge.inner_rect.translated(rect.x, rect.y), &state.rect(edge.placed_node)));
        let mean_length = lengths.sum::<f64>() / self.connections.len().max(1) as f64;
        let growth_cost = match (request.parent, self.sibling_bounds) {
            (Some(parent), _) => {
                let (before, after) = (state.rect(parent), state.compute_grown_rect(parent, &rect, 0.0));
                let added_area = (after.area() - before.area()) / rect.width.max(rect.height).max(1.0);
                let added_size = after.width - before.width + after.height - before.height;
                let origin_shift = before.x - after.x + before.y - after.y;
                let has_margin = request.preferred.is_some() || before.inflated(-MIN_GAP / 2.0).contains(&rect);
                match after.contains(&rect) {
                    false => INFEASIBLE_COST,
                    true if after == before => f64::from(!has_margin) * GROUP_GROWTH_COST / 2.0,
                    true => GROUP_GROWTH_COST + (added_area + added_size) / 2.0 + origin_shift,
                }
            }
            (None, Some(bounds)) if self.connections.is_empty() && request.preferred.is_none() => {
                1000.0
                    * (compute_zoom(get_size(&bounds.union(&rect))).max(1.0) - compute_zoom(get_size(&bounds)).max(1.0))
            }
            (None, _) => 0.0,
        };
        Candidate { rect, displacement, cost: displacement + mean_length + growth_cost }
    }

    fn derive_candidate(&self, source: &Candidate, rect: Rect) -> Candidate {
        let distance = (rect.x - source.rect.x).abs() + (rect.y - source.rect.y).abs();
        self.create_candidate(rect, source.displacement + distance / 2.0)
    }

    /// `seed`, moved beyond all siblings in each direction, and in a group also beyond the group.
    fn list_exterior_candidates(&self, seed: &Candidate) -> Vec<Candidate> {
        let siblings = self.sibling_bounds.map(|bounds| compute_outline(bounds, self.request.parent.is_none()));
        let obstacles = siblings.into_iter().chain(self.request.parent.map(|parent| self.state.rect(parent)));
        let move_beyond =
            |bounds| self.free_directions().map(move |direction| direction.move_past(&seed.rect, &bounds, EDGE_GAP));
        obstacles.flat_map(move_beyond).map(|rect| self.derive_candidate(seed, rect)).collect()
    }

    /// The outline of a node that prevents this position. A node outside the parent is pushed when the parent grows,
    /// unless it already overlaps the parent.
    fn find_obstacle(&self, rect: &Rect) -> Option<Rect> {
        let state = self.state;
        let area = rect.inflated(MIN_GAP - 1.0);
        let is_obstacle = |node: usize| {
            let blocks_member_of = |parent: usize| {
                let is_ancestor = || node == parent || state.ancestors(parent).any(|group| group == node);
                state.parents[node] == Some(parent)
                    || (rects_intersect(&state.rect(node), &state.rect(parent)) && !is_ancestor())
            };
            self.request.parent.is_none_or(blocks_member_of) && rects_intersect(&state.outline(node), &area)
        };
        let obstacle = state.index.find(&Rect { height: area.height + GROUP_LABEL_HEIGHT, ..area }, is_obstacle);
        obstacle.map(|node| state.outline(node))
    }

    /// The cost of the edges that this position would hide, and of the nodes that the parent's growth would push.
    fn compute_penalty(&self, rect: &Rect) -> f64 {
        let state = self.state;
        let rects = state.index.rects();
        let hidden_connections = self.connections.iter().filter(|edge| {
            let (inner, placed) = (edge.inner_rect.translated(rect.x, rect.y), state.rect(edge.placed_node));
            Axis::BOTH.into_iter().filter(|axis| axis.gap(&inner, &placed) > 0.0).all(|axis| {
                let direction = axis.to_direction(axis.center(&inner) < axis.center(&placed));
                let polyline =
                    Polyline::new(&Curve::between(inner, direction.to_side(), placed, direction.reversed().to_side()));
                state
                    .index
                    .find(&polyline.bounds, |node| !state.is_group(node) && polyline.intersects_rect(&rects[node]))
                    .is_some()
            })
        });
        let covers_edge = self.request.avoids_edges
            && state.edges().any(|(edge, from, to)| {
                rects_intersect(&estimate_edge_bounds(&rects[from], &rects[to]), rect)
                    && state.is_placed(from)
                    && state.is_placed(to)
                    && Polyline::new(&Curve::from_edge(&state.canvas.edges[edge], rects[from], rects[to]))
                        .intersects_rect(&rect.inflated(8.0))
            });
        let mut push_cost = 0.0_f64;
        if let Some(parent) = self.request.parent {
            let grown = state.compute_grown_rect(parent, rect, 0.0);
            if grown != state.rect(parent) {
                state.index.for_each(&grown.inflated(MIN_GAP), |node| {
                    if node != parent && state.parents[node] == state.parents[parent] {
                        let is_pinned = Axis::BOTH.iter().any(|&axis| state.is_pinned(node, axis));
                        let is_blocked = is_pinned && rects_intersect(&grown, &rects[node]);
                        push_cost = push_cost.max(if is_blocked { INFEASIBLE_COST / 4.0 } else { PUSH_COST });
                    }
                });
            }
        }
        HIDDEN_EDGE_COST * (hidden_connections.count() as f64 + f64::from(covers_edge)) + push_cost
    }
}

/// Places `title` above all other nodes and edges, flush with the leftmost node.
pub(super) fn place_title(state: &mut LayoutState, title: usize) {
    let others = (0..state.parents.len()).filter(|&node| node != title && state.is_placed(node));
    let bounds = compute_bounds(others.map(|node| state.outline(node))).unwrap_or_default();
    let compute_top = |(edge, from, to): (usize, usize, usize)| {
        let curve = Curve::from_edge(&state.canvas.edges[edge], state.rect(from), state.rect(to));
        Polyline::new(&curve).bounds.y - state.measure_label(edge).1 / 2.0 + GAP / 2.0
    };
    let top =
        state.edges().filter(|&(_, from, to)| from != title && to != title).map(compute_top).fold(bounds.y, f64::min);
    let rect = state.rect(title);
    state.set_rect(title, Rect { x: bounds.x.floor(), y: (top - GAP - rect.height).floor(), ..rect });
}
