//! Orthogonal edge routing: axis-aligned routes around cards, with a separate port and track for each edge.
//!
//! The stages follow Wybrow, Marriott and Stuckey, "Orthogonal Connector Routing" (2009):
//!
//! 1. [`search`] finds a cheapest route for each edge. Routes may still share segments and ports.
//! 2. [`nudge`] centres segments in their channels, orders the shared ones to avoid crossings, and separates them.
//! 3. [`labels`] puts each label where it covers the least.
//!
//! The result depends only on the input, and nothing is stored in the canvas.

mod grid;
mod labels;
mod nudge;
mod obstacles;
mod search;

use crate::style::Shape;
use canvas::{Point, Rect, Side};
pub(crate) use obstacles::Obstacles;

/// The maximum number of edges that are routed in one picture.
pub const MAX_ROUTED_EDGES: usize = 2_000;
/// The work budget of one call, in grid cells written plus search states expanded.
const STEP_BUDGET: usize = 40_000_000;
/// The preferred distance between a route and a card. It leaves space for an arrowhead and a rounded corner.
const CARD_MARGIN: f64 = 24.0;
/// Coordinates that differ by less than this are equal.
const EPSILON: f64 = 0.01;

/// One end of an edge.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Terminal {
    pub rect: Rect,
    pub shape: Shape,
    /// The side that the file stores.
    pub side: Option<Side>,
}

#[derive(Debug, Clone)]
pub(crate) struct RouteRequest {
    /// The source and the target.
    pub terminals: [Terminal; 2],
    /// Whether a stored side is mandatory. Otherwise it is only preferred.
    pub has_fixed_sides: bool,
    /// The width and height of the label for each way to wrap it, best first. Empty if there is no label.
    pub label_sizes: Vec<(f64, f64)>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct OrthogonalRoute {
    /// At least two vertices, from the source's outline to the target's.
    pub points: Vec<Point>,
    /// The label's rectangle, and the index of its size in [`RouteRequest::label_sizes`].
    pub label: Option<(Rect, usize)>,
}

/// Returns a route for each request, or `None` for those that exceed the work budget or have no route.
///
/// Once `is_cancelled` returns true, the remaining requests are not routed.
pub(crate) fn route_edges(
    obstacles: &Obstacles,
    requests: &[RouteRequest],
    is_cancelled: &dyn Fn() -> bool,
) -> Vec<Option<OrthogonalRoute>> {
    let mut paths = search::find_paths(obstacles, requests, STEP_BUDGET, is_cancelled);
    nudge::separate_paths(obstacles, requests, &mut paths);
    for (path, request) in paths.iter_mut().zip(requests).filter(|(path, _)| !path.is_empty()) {
        let last = path.len() - 1;
        path[0] = project_onto_outline(request.terminals[0], path[0], path[1]);
        path[last] = project_onto_outline(request.terminals[1], path[last], path[last - 1]);
    }
    let labels = labels::position_labels(obstacles, requests, &paths);
    paths
        .into_iter()
        .zip(labels)
        .map(|(points, label)| (!points.is_empty()).then_some(OrthogonalRoute { points, label }))
        .collect()
}

/// Extends the segment from `neighbor` to `port`, which is on the bounding box, until it meets the shape's outline.
fn project_onto_outline(terminal: Terminal, port: Point, neighbor: Point) -> Point {
    let axis = Axis::from_segment(neighbor, port);
    let is_far_side = axis.get(neighbor) > axis.get(port);
    let side = match (axis, is_far_side) {
        (Axis::X, false) => Side::Left,
        (Axis::X, true) => Side::Right,
        (Axis::Y, false) => Side::Top,
        (Axis::Y, true) => Side::Bottom,
    };
    let offset = axis.perpendicular().get(port) - axis.perpendicular().get(terminal.rect.center());
    let inset = terminal.shape.compute_outline_inset(terminal.rect, side, offset);
    axis.create_point(axis.get(port) + if is_far_side { -inset } else { inset }, axis.perpendicular().get(port))
}

impl Terminal {
    /// The interval along `axis` in which a port may lie.
    fn port_range(&self, axis: Axis) -> Interval {
        let extent = axis.get_extent(self.rect);
        let radius = match self.shape {
            Shape::Diamond | Shape::Circle => extent.length() * 0.25,
            Shape::Rectangle | Shape::PredefinedProcess => (extent.length() / 2.0 - 10.0).max(extent.length() * 0.25),
            _ => extent.length() * 0.32,
        };
        Interval::new(extent.center(), extent.center()).inflated(radius)
    }

    /// Whether a single edge should attach exactly at the midpoint of a side.
    fn has_pointed_sides(&self) -> bool {
        matches!(self.shape, Shape::Diamond | Shape::Circle)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Axis {
    X,
    Y,
}

impl Axis {
    const ALL: [Axis; 2] = [Axis::X, Axis::Y];

    /// The axis to which the segment is parallel.
    fn from_segment(start: Point, end: Point) -> Self {
        if (start.x - end.x).abs() >= (start.y - end.y).abs() { Axis::X } else { Axis::Y }
    }

    fn perpendicular(self) -> Self {
        self.select_value(Axis::Y, Axis::X)
    }

    fn select_value<T>(self, x: T, y: T) -> T {
        if self == Axis::X { x } else { y }
    }

    fn get(self, point: Point) -> f64 {
        self.select_value(point.x, point.y)
    }

    fn get_extent(self, rect: Rect) -> Interval {
        self.select_value(Interval::new(rect.x, rect.right()), Interval::new(rect.y, rect.bottom()))
    }

    /// Returns the point that has `coordinate` on this axis and `cross_coordinate` on the other.
    fn create_point(self, coordinate: f64, cross_coordinate: f64) -> Point {
        self.select_value(Point { x: coordinate, y: cross_coordinate }, Point { x: cross_coordinate, y: coordinate })
    }

    fn create_rect(self, extent: Interval, cross_extent: Interval) -> Rect {
        let (x, y) = self.select_value((extent, cross_extent), (cross_extent, extent));
        Rect::new(x.min, y.min, x.length(), y.length())
    }
}

/// A closed interval. An intersection of disjoint intervals has a negative length.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Interval {
    min: f64,
    max: f64,
}

impl Interval {
    fn new(a: f64, b: f64) -> Self {
        Self { min: a.min(b), max: a.max(b) }
    }

    fn length(self) -> f64 {
        self.max - self.min
    }

    fn center(self) -> f64 {
        (self.min + self.max) / 2.0
    }

    fn contains(self, value: f64) -> bool {
        self.min <= value && value <= self.max
    }

    fn inflated(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

fn compute_segment_bounds(start: Point, end: Point) -> Rect {
    Axis::X.create_rect(Interval::new(start.x, end.x), Interval::new(start.y, end.y))
}

#[cfg(test)]
mod tests;
