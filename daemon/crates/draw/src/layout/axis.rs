//! Geometry that is generic over the two axes and the four directions.

use super::{Direction, Size};
use canvas::{Rect, Side};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    X,
    Y,
}

impl Axis {
    pub const BOTH: [Axis; 2] = [Axis::X, Axis::Y];

    /// The perpendicular axis.
    pub fn cross(self) -> Self {
        self.select((Axis::Y, Axis::X))
    }

    /// This axis's component of an `(x, y)` pair.
    pub fn select<T>(self, (x, y): (T, T)) -> T {
        match self {
            Axis::X => x,
            Axis::Y => y,
        }
    }

    /// The `(x, y)` pair with `along` on this axis and `across` on the other.
    pub fn to_pair(self, along: f64, across: f64) -> Size {
        self.select(((along, across), (across, along)))
    }

    pub fn start(self, rect: &Rect) -> f64 {
        self.select((rect.x, rect.y))
    }

    pub fn size(self, rect: &Rect) -> f64 {
        self.select((rect.width, rect.height))
    }

    pub fn center(self, rect: &Rect) -> f64 {
        self.start(rect) + self.size(rect) / 2.0
    }

    pub fn end(self, rect: &Rect) -> f64 {
        self.start(rect) + self.size(rect)
    }

    /// The distance between two boxes on this axis. Negative if their projections overlap.
    pub fn gap(self, a: &Rect, b: &Rect) -> f64 {
        (self.start(b) - self.end(a)).max(self.start(a) - self.end(b))
    }

    /// Whether the projections of two boxes overlap by at least half of the smaller one.
    pub fn are_aligned(self, a: &Rect, b: &Rect) -> bool {
        -self.gap(a, b) >= self.size(a).min(self.size(b)) / 2.0
    }

    pub fn translate(self, rect: &Rect, distance: f64) -> Rect {
        let (dx, dy) = self.to_pair(distance, 0.0);
        rect.translated(dx, dy)
    }

    /// `rect` with this start and size on this axis.
    pub fn with_span(self, rect: &Rect, start: f64, size: f64) -> Rect {
        self.select((Rect { x: start, width: size, ..*rect }, Rect { y: start, height: size, ..*rect }))
    }

    pub fn with_start(self, rect: &Rect, start: f64) -> Rect {
        self.with_span(rect, start, self.size(rect))
    }

    pub fn with_size(self, rect: &Rect, size: f64) -> Rect {
        self.with_span(rect, self.start(rect), size)
    }

    pub fn to_direction(self, is_positive: bool) -> Direction {
        match is_positive {
            true => self.select((Direction::Right, Direction::Down)),
            false => self.select((Direction::Left, Direction::Up)),
        }
    }
}

/// The length of the shortest line between two boxes.
pub(super) fn compute_distance(a: &Rect, b: &Rect) -> f64 {
    let (dx, dy) = (Axis::X.gap(a, b).max(0.0), Axis::Y.gap(a, b).max(0.0));
    (dx * dx + dy * dy).sqrt()
}

impl Direction {
    pub(super) const ALL: [Direction; 4] = [Direction::Right, Direction::Down, Direction::Left, Direction::Up];

    /// The direction from `from` to `to`, on the axis with the larger gap.
    pub(super) fn between(from: &Rect, to: &Rect) -> Self {
        let axis = if Axis::X.gap(from, to) >= Axis::Y.gap(from, to) { Axis::X } else { Axis::Y };
        axis.to_direction(axis.center(from) <= axis.center(to))
    }

    pub(super) fn from_side(side: Side) -> Self {
        match side {
            Side::Right => Direction::Right,
            Side::Bottom => Direction::Down,
            Side::Left => Direction::Left,
            Side::Top => Direction::Up,
        }
    }

    pub(super) fn axis(self) -> Axis {
        if matches!(self, Direction::Right | Direction::Left) { Axis::X } else { Axis::Y }
    }

    /// Whether coordinates increase in this direction.
    pub(super) fn is_positive(self) -> bool {
        matches!(self, Direction::Right | Direction::Down)
    }

    pub(super) fn sign(self) -> f64 {
        if self.is_positive() { 1.0 } else { -1.0 }
    }

    pub(super) fn reversed(self) -> Self {
        self.axis().to_direction(!self.is_positive())
    }

    /// The side of a box that faces this direction.
    pub(super) fn to_side(self) -> Side {
        match self {
            Direction::Right => Side::Right,
            Direction::Down => Side::Bottom,
            Direction::Left => Side::Left,
            Direction::Up => Side::Top,
        }
    }

    /// How far `to` is beyond `from` in this direction. Negative if it is not entirely beyond it.
    pub(super) fn gap(self, from: &Rect, to: &Rect) -> f64 {
        let (first, second) = if self.is_positive() { (from, to) } else { (to, from) };
        self.axis().start(second) - self.axis().end(first)
    }

    pub(super) fn translate(self, rect: &Rect, distance: f64) -> Rect {
        self.axis().translate(rect, self.sign() * distance)
    }

    /// `rect`, translated on this axis so that it is `gap` beyond `obstacle`.
    pub(super) fn move_past(self, rect: &Rect, obstacle: &Rect, gap: f64) -> Rect {
        self.translate(rect, gap - self.gap(obstacle, rect))
    }
}
