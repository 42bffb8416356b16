//! Finds a cheapest path for each edge by A* search on a grid around its two nodes.

use super::grid::Grid;
use super::obstacles::{ObstacleKind, Obstacles, RectIndex};
use super::{Axis, MAX_ROUTED_EDGES, RouteRequest, Terminal, compute_segment_bounds};
use canvas::{Point, Rect, Side};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

// Costs are in pixels of route length.
const BEND_COST: f32 = 50.0;
/// For a bend so close to an end that an arrowhead would not fit.
const SHORT_STUB_COST: f32 = 100.0;
const MIN_STUB_LENGTH: f32 = 20.0;
/// For leaving by another side than the stored one.
const SIDE_CHANGE_COST: f32 = 70.0;
/// For each other edge at a vertex of a diamond, and for each edge beyond the capacity of any side.
const SHARED_PORT_COST: f32 = 110.0;
/// For a side that has both incoming and outgoing edges.
const MIXED_DIRECTION_COST: f32 = 25.0;
const MIN_PORT_SPACING: f64 = 14.0;
/// How far a self-loop extends from its node, and half the distance between its ports.
const LOOP_DEPTH: f64 = 40.0;
const LOOP_RADIUS: f64 = 15.0;
/// How far a route may leave the bounding box of its two nodes.
const WINDOW_MARGIN: f64 = 320.0;
/// The maximum size of one edge's grid, which bounds memory at about 60 bytes per vertex.
const MAX_GRID_VERTICES: usize = 400_000;
/// Each state expansion counts as this many steps of the budget, since it includes heap operations.
const STEPS_PER_EXPANSION: usize = 4;

/// The four directions of travel, as an axis and whether the coordinate increases, in the order of `Side::ALL`.
const DIRECTIONS: [(Axis, bool); 4] = [(Axis::Y, false), (Axis::X, true), (Axis::Y, true), (Axis::X, false)];

/// A point at which a route may start or end.
#[derive(Clone, Copy)]
struct Port {
    point: Point,
    side: Side,
    /// The index in `DIRECTIONS` that leads away from the node.
    direction: usize,
    cost: f32,
}

/// Identifies a side by its node's rectangle.
type SideKey = ([u64; 4], Side);

struct Router<'a> {
    obstacles: &'a Obstacles,
    requests: &'a [RouteRequest],
    /// The segments of the paths found so far, each with the index of its request.
    segments: RectIndex<(Point, Point, usize)>,
    /// The number of outgoing and incoming edges on each side.
    side_loads: HashMap<SideKey, [usize; 2]>,
    remaining_steps: usize,
}

/// Returns the vertices of each request's path. A path is empty if it was not found within `step_budget`.
pub(super) fn find_paths(
    obstacles: &Obstacles,
    requests: &[RouteRequest],
    step_budget: usize,
    is_cancelled: &dyn Fn() -> bool,
) -> Vec<Vec<Point>> {
    let mut router = Router {
        obstacles,
        requests,
        segments: RectIndex::new([]),
        side_loads: HashMap::default(),
        remaining_steps: step_budget,
    };
    // Short edges go first: they have the fewest alternatives and use the least of the budget.
    let mut order: Vec<usize> = (0..requests.len()).collect();
    order.sort_by_cached_key(|&index| {
        let [from, to] = requests[index].terminals.map(|terminal| terminal.rect);
        if from == to {
            u64::MAX
        } else {
            f64::from(estimate_cost(from.center(), Rect::new(to.center().x, to.center().y, 0.0, 0.0))) as u64
        }
    });
    let mut paths = vec![Vec::new(); requests.len()];
    for index in order.into_iter().take(MAX_ROUTED_EDGES) {
        if router.remaining_steps == 0 || is_cancelled() {
            break;
        }
        paths[index] = router.find_path(index).unwrap_or_default();
    }
    paths
}

impl Router<'_> {
    fn find_path(&mut self, index: usize) -> Option<Vec<Point>> {
        let request = &self.requests[index];
        let [from, to] = request.terminals;
        let has_distinct_sides = request.has_fixed_sides && from.side.zip(to.side).is_some_and(|(a, b)| a != b);
        let (path, sides) = if from.rect == to.rect && !has_distinct_sides {
            self.build_loop(request)
        } else {
            let ports = [0, 1].map(|end| self.list_ports(request, end));
            let grid = self.build_grid(request, &ports)?;
            self.search(&grid, &ports, [from.rect, to.rect])?
        };
        for (end, side) in sides.into_iter().enumerate() {
            self.side_loads.entry(create_side_key(request.terminals[end].rect, side)).or_default()[end] += 1;
        }
        for &[start, end] in path.array_windows() {
            self.segments.insert(compute_segment_bounds(start, end), (start, end, index));
        }
        Some(path)
    }

    /// Lists the candidate ports of the source (`end` 0) or the target (`end` 1).
    fn list_ports(&self, request: &RouteRequest, end: usize) -> Vec<Port> {
        let (terminal, opposite) = (request.terminals[end], request.terminals[1 - end]);
        let required_side = terminal.side.filter(|_| request.has_fixed_sides);
        let mut ports = Vec::new();
        for &side in Side::ALL.iter().filter(|&&side| required_side.is_none_or(|required| required == side)) {
            let (axis, is_far_side) = DIRECTIONS[side as usize];
            let extent = axis.get_extent(terminal.rect);
            let border = if is_far_side { extent.max } else { extent.min };
            // An edge between a group and its own member leaves the group's border inwards.
            let direction = (side as usize + if terminal.rect.holds(&opposite.rect) { 2 } else { 0 }) % 4;
            let cost = self.compute_side_cost(terminal, side, end);
            let midpoint = axis.perpendicular().get(terminal.rect.center());
            ports.push(Port { point: axis.create_point(border, midpoint), side, direction, cost });
            for aligned in
                list_straight_positions(request.terminals, axis.perpendicular()).filter(|&aligned| aligned != midpoint)
            {
                let offset = (aligned - midpoint).abs() as f32;
                // The cost slightly exceeds the length that the offset can save, so it is used only to avoid bends.
                let cost = cost + 1.0 + offset.min(40.0) + 0.05 * offset;
                ports.push(Port { point: axis.create_point(border, aligned), side, direction, cost });
            }
        }
        ports
    }

    /// Returns a U-shaped path for an edge from a node to itself, on the side with the most free space.
    fn build_loop(&self, request: &RouteRequest) -> (Vec<Point>, [Side; 2]) {
        let terminal = request.terminals[0];
        let build_path = |side: Side, depth: f64, radius: f64| {
            let (axis, is_far_side) = DIRECTIONS[side as usize];
            let (extent, midpoint) = (axis.get_extent(terminal.rect), axis.perpendicular().get(terminal.rect.center()));
            let (border, outer) =
                if is_far_side { (extent.max, extent.max + depth) } else { (extent.min, extent.min - depth) };
            [(border, -radius), (outer, -radius), (outer, radius), (border, radius)]
                .map(|(coordinate, offset)| axis.create_point(coordinate, midpoint + offset))
        };
        let count_conflicts = |&side: &Side| {
            let axis = DIRECTIONS[side as usize].0;
            let label_depth =
                request.label_sizes.first().map_or(0.0, |&(width, height)| axis.select_value(width, height));
            let path = build_path(side, LOOP_DEPTH + label_depth, LOOP_RADIUS);
            let area = compute_segment_bounds(path[0], path[2]);
            let is_card =
                |&(rect, kind): &(Rect, ObstacleKind)| kind == ObstacleKind::Solid && !rect.contains(&terminal.rect);
            2 * self.obstacles.query(area).filter(is_card).count() + self.segments.query(area).take(8).count()
        };
        let best_side = [Side::Right, Side::Top, Side::Bottom, Side::Left].into_iter().min_by_key(count_conflicts);
        let side = terminal.side.filter(|_| request.has_fixed_sides).or(best_side).unwrap_or(Side::Right);
        let radius = LOOP_RADIUS.min(terminal.port_range(DIRECTIONS[side as usize].0.perpendicular()).length() / 2.0);
        (build_path(side, LOOP_DEPTH, radius).into(), [side; 2])
    }

    fn compute_side_cost(&self, terminal: Terminal, side: Side, end: usize) -> f32 {
        let load = self.side_loads.get(&create_side_key(terminal.rect, side)).copied().unwrap_or_default();
        let side_axis = DIRECTIONS[side as usize].0.perpendicular();
        let capacity =
            if terminal.has_pointed_sides() { 0.0 } else { terminal.port_range(side_axis).length() / MIN_PORT_SPACING };
        let costs = [
            (terminal.side.is_some_and(|stored| stored != side), SIDE_CHANGE_COST),
            (load[1 - end] > 0, MIXED_DIRECTION_COST),
            ((load[0] + load[1]) as f64 > capacity, SHARED_PORT_COST),
        ];
        costs.into_iter().filter_map(|(applies, cost)| applies.then_some(cost)).sum()
    }

    fn build_grid(&mut self, request: &RouteRequest, ports: &[Vec<Port>; 2]) -> Option<Grid> {
        let [from, to] = request.terminals.map(|terminal| terminal.rect);
        let window = from.union(&to).inflated(WINDOW_MARGIN);
        let obstacles: Vec<_> = self.obstacles.query(window).collect();
        let port_points: Vec<Point> = ports.iter().flatten().map(|port| port.point).collect();
        let lines = Grid::compute_lines(window, &obstacles, &port_points);
        self.consume_budget(obstacles.len() * 8)?;
        if lines[0].len() * lines[1].len() > MAX_GRID_VERTICES {
            return None;
        }
        let mut grid = Grid::new(lines);
        for (rect, kind) in obstacles {
            // A card that has other cards on top of it acts as their group.
            let is_container = rect.holds(&from) || rect.holds(&to);
            if !is_container && (kind == ObstacleKind::Solid || rect == from || rect == to) {
                grid.add_solid(rect);
            } else {
                grid.add_group(rect, is_container);
            }
            if grid.step_count() >= self.remaining_steps {
                break;
            }
        }
        for (start, end, other) in self.segments.query(window) {
            let [other_from, other_to] = self.requests[other].terminals.map(|terminal| terminal.rect);
            grid.add_segment(start, end, [other_from, other_to].iter().any(|rect| *rect == from || *rect == to));
        }
        self.consume_budget(grid.step_count())?;
        Some(grid)
    }

    /// Returns `None` if the budget is exhausted.
    fn consume_budget(&mut self, step_count: usize) -> Option<()> {
        self.remaining_steps = self.remaining_steps.saturating_sub(step_count);
        (self.remaining_steps > 0).then_some(())
    }

    /// A state is `4 * vertex + direction`, where `direction` is that of the step that reached `vertex`.
    fn search(
        &mut self,
        grid: &Grid,
        [sources, targets]: &[Vec<Port>; 2],
        [source_rect, target_rect]: [Rect; 2],
    ) -> Option<(Vec<Point>, [Side; 2])> {
        const NO_STATE: u32 = u32::MAX;
        let to_state = |port: &Port, turn: usize| 4 * grid.find_vertex(port.point) + (port.direction + turn) % 4;
        let target_states: Vec<usize> = targets.iter().map(|port| to_state(port, 2)).collect();
        let mut costs = vec![f32::INFINITY; 4 * grid.vertex_count()];
        let mut predecessors = vec![NO_STATE; costs.len()];
        // Non-negative floats have the same order as their bits.
        let mut queue = BinaryHeap::new();
        for port in sources {
            costs[to_state(port, 0)] = port.cost;
            queue.push(Reverse(((port.cost + estimate_cost(port.point, target_rect)).to_bits(), to_state(port, 0))));
        }
        let mut best: Option<(f32, usize)> = None;
        while let Some(Reverse((estimate, state))) = queue.pop() {
            let (estimate, vertex, direction, cost) = (f32::from_bits(estimate), state / 4, state % 4, costs[state]);
            if best.is_some_and(|(best_cost, _)| estimate >= best_cost) {
                break;
            }
            if estimate > cost + estimate_cost(grid.get_point(vertex), target_rect) {
                continue;
            }
            self.consume_budget(STEPS_PER_EXPANSION)?;
            let is_source = predecessors[state] == NO_STATE;
            if let Some(target) = target_states.iter().position(|&target| target == state).filter(|_| !is_source) {
                let total = cost + targets[target].cost;
                best = best.filter(|&(best_cost, _)| best_cost <= total).or(Some((total, target)));
            }
            let is_near_end = [source_rect, target_rect]
                .iter()
                .any(|&rect| (0.01..MIN_STUB_LENGTH).contains(&estimate_cost(grid.get_point(vertex), rect)));
            let bend_cost = BEND_COST + if is_near_end { SHORT_STUB_COST } else { 0.0 };
            for turn in if is_source { &[0][..] } else { &[0, 1, 3] } {
                let next_direction = (direction + turn) % 4;
                let (axis, is_forward) = DIRECTIONS[next_direction];
                let Some((neighbor, step_cost)) = grid.get_neighbor(vertex, axis, is_forward) else { continue };
                let (next_state, next_cost) =
                    (4 * neighbor + next_direction, cost + step_cost + if *turn == 0 { 0.0 } else { bend_cost });
                if next_cost < costs[next_state] {
                    (costs[next_state], predecessors[next_state]) = (next_cost, state as u32);
                    queue.push(Reverse((
                        (next_cost + estimate_cost(grid.get_point(neighbor), target_rect)).to_bits(),
                        next_state,
                    )));
                }
            }
        }
        let target = best?.1;
        let mut state = target_states[target];
        let mut path = vec![grid.get_point(state / 4)];
        while predecessors[state] != NO_STATE {
            let previous = predecessors[state] as usize;
            if previous % 4 != state % 4 || predecessors[previous] == NO_STATE {
                path.push(grid.get_point(previous / 4));
            }
            state = previous;
        }
        path.reverse();
        let source = sources.iter().find(|port| to_state(port, 0) == state)?;
        Some((path, [source.side, targets[target].side]))
    }
}

/// Lists coordinates on `axis` at which both terminals can have a port, so that one straight segment joins them. The
/// second one passes the label of a group, which is on the left.
fn list_straight_positions(terminals: [Terminal; 2], axis: Axis) -> impl Iterator<Item = f64> {
    let [from, to] = terminals.map(|terminal| {
        let range = terminal.port_range(axis);
        if terminal.has_pointed_sides() { range.inflated(1.0 - range.length() / 2.0) } else { range.inflated(-5.0) }
    });
    let common = from.intersection(to);
    let midpoints =
        if from.length() < to.length() { [from.center(), to.center()] } else { [to.center(), from.center()] };
    let preferred = midpoints.into_iter().find(|&midpoint| common.contains(midpoint)).unwrap_or(common.center());
    let positions = [
        (common.length() >= 0.0).then_some(preferred),
        (axis == Axis::X && common.length() >= 80.0).then_some(common.max - 10.0),
    ];
    positions.into_iter().flatten()
}

/// The Manhattan distance from `point` to `rect`, a lower bound of the remaining cost.
fn estimate_cost(point: Point, rect: Rect) -> f32 {
    ((rect.x - point.x).max(point.x - rect.right()).max(0.0) + (rect.y - point.y).max(point.y - rect.bottom()).max(0.0))
        as f32
}

fn create_side_key(rect: Rect, side: Side) -> SideKey {
    ([rect.x, rect.y, rect.width, rect.height].map(f64::to_bits), side)
}
