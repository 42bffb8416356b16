//! Points and rectangles in canvas pixels. `y` grows downwards.

use crate::Side;

/// A position on the canvas.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// A rectangle, by its top left corner and its size.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub const fn new(x: f64, y: f64, width: f64, height: f64) -> Self {
        Self { x, y, width, height }
    }

    pub fn right(&self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(&self) -> f64 {
        self.y + self.height
    }

    pub fn area(&self) -> f64 {
        self.width * self.height
    }

    pub fn center(&self) -> Point {
        Point { x: self.x + self.width / 2.0, y: self.y + self.height / 2.0 }
    }

    /// Whether `inner` lies wholly inside. Shared borders count as inside.
    pub fn contains(&self, inner: &Rect) -> bool {
        self.x <= inner.x && self.y <= inner.y && inner.right() <= self.right() && inner.bottom() <= self.bottom()
    }

    /// Whether a group with this rectangle holds a node with the rectangle `inner`.
    /// Of two equal rectangles neither holds the other, so membership has no cycles.
    pub fn holds(&self, inner: &Rect) -> bool {
        self.area() > inner.area() && self.contains(inner)
    }

    /// Whether the two share any area. Touching is not intersecting.
    pub fn intersects(&self, other: &Rect) -> bool {
        self.x < other.right() && other.x < self.right() && self.y < other.bottom() && other.y < self.bottom()
    }

    /// The smallest rectangle around both.
    pub fn union(&self, other: &Rect) -> Rect {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Rect::new(x, y, self.right().max(other.right()) - x, self.bottom().max(other.bottom()) - y)
    }

    /// This rectangle with `margin` added on every side.
    pub fn inflated(&self, margin: f64) -> Rect {
        Rect::new(self.x - margin, self.y - margin, self.width + 2.0 * margin, self.height + 2.0 * margin)
    }

    pub fn translated(&self, dx: f64, dy: f64) -> Rect {
        Rect { x: self.x + dx, y: self.y + dy, ..*self }
    }

    /// The side that faces `other`, which is where an edge without a stored side attaches.
    pub fn side_facing(&self, other: &Rect) -> Side {
        let (from, to) = (self.center(), other.center());
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        match dy.abs() * self.width > dx.abs() * self.height {
            true if dy > 0.0 => Side::Bottom,
            true => Side::Top,
            false if dx > 0.0 => Side::Right,
            false => Side::Left,
        }
    }
}
