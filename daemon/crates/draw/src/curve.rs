//! The curve that Obsidian draws for an edge.
//!
//! The browser has the same curve in TypeScript; `tests/fixtures/curves.json` tests that both agree.

use canvas::{Edge, Point, Rect, Side};

/// The distance between a card's border and the end of a curve.
pub const CLEARANCE: f64 = 7.0;
/// The minimum and maximum distance from an end to its control point.
pub const MIN_CONTROL_DISTANCE: f64 = 70.0;
pub const MAX_CONTROL_DISTANCE: f64 = 150.0;

/// One cubic Bézier curve.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Curve {
    pub start: Point,
    pub start_control: Point,
    pub end_control: Point,
    pub end: Point,
}

impl Curve {
    pub fn between(from: Rect, from_side: Side, to: Rect, to_side: Side) -> Self {
        let (start, end) = (compute_anchor(from, from_side), compute_anchor(to, to_side));
        let (dx, dy) = (end.x - start.x, end.y - start.y);
        let control_distance = ((dx * dx + dy * dy).sqrt() / 2.0).clamp(MIN_CONTROL_DISTANCE, MAX_CONTROL_DISTANCE);
        let (start_control, end_control) =
            (offset_point(start, from_side, control_distance), offset_point(end, to_side, control_distance));
        Self { start, start_control, end_control, end }
    }

    /// The curve of `edge`, given the boxes of its two nodes.
    pub fn from_edge(edge: &Edge, from: Rect, to: Rect) -> Self {
        let (from_side, to_side) = resolve_sides(edge, from, to);
        Self::between(from, from_side, to, to_side)
    }

    /// The point at `t`, from 0 at the start to 1 at the end. A label is centred on `point_at(0.5)`.
    pub fn point_at(&self, t: f64) -> Point {
        let s = 1.0 - t;
        let (a, b, c, d) = (s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t);
        Point {
            x: a * self.start.x + b * self.start_control.x + c * self.end_control.x + d * self.end.x,
            y: a * self.start.y + b * self.start_control.y + c * self.end_control.y + d * self.end.y,
        }
    }

    /// The bounding box of the four control points, which contains the curve.
    pub fn bounds(&self) -> Rect {
        let points = [self.start, self.start_control, self.end_control, self.end];
        let compute_range = |values: [f64; 4]| {
            let min = values.into_iter().fold(f64::INFINITY, f64::min);
            (min, values.into_iter().fold(f64::NEG_INFINITY, f64::max) - min)
        };
        let ((x, width), (y, height)) =
            (compute_range(points.map(|point| point.x)), compute_range(points.map(|point| point.y)));
        Rect::new(x, y, width, height)
    }
}

/// The sides that `edge` is drawn between. A missing side is the one that faces the other node.
pub fn resolve_sides(edge: &Edge, from: Rect, to: Rect) -> (Side, Side) {
    (edge.from_side.unwrap_or_else(|| from.side_facing(&to)), edge.to_side.unwrap_or_else(|| to.side_facing(&from)))
}

/// The unit vector that points out of a side.
pub fn get_normal(side: Side) -> Point {
    let (x, y) = match side {
        Side::Top => (0.0, -1.0),
        Side::Right => (1.0, 0.0),
        Side::Bottom => (0.0, 1.0),
        Side::Left => (-1.0, 0.0),
    };
    Point { x, y }
}

/// The end point of a curve: [`CLEARANCE`] outside the midpoint of `side`.
pub fn compute_anchor(rect: Rect, side: Side) -> Point {
    let normal = get_normal(side);
    let midpoint =
        Point { x: rect.x + rect.width * (1.0 + normal.x) / 2.0, y: rect.y + rect.height * (1.0 + normal.y) / 2.0 };
    offset_point(midpoint, side, CLEARANCE)
}

fn offset_point(point: Point, side: Side, distance: f64) -> Point {
    let normal = get_normal(side);
    Point { x: point.x + normal.x * distance, y: point.y + normal.y * distance }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::Value;

    #[test]
    fn matches_the_fixture_that_the_browser_shares() {
        let cases: Vec<Value> = serde_json::from_str(include_str!("../../../../tests/fixtures/curves.json")).unwrap();
        assert!(cases.len() > 16);
        for case in cases {
            let get_number = |key: &str, field: &str| case[key][field].as_f64().unwrap();
            let get_rect = |key| {
                Rect::new(
                    get_number(key, "x"),
                    get_number(key, "y"),
                    get_number(key, "width"),
                    get_number(key, "height"),
                )
            };
            let get_side = |key: &str| case[key].as_str().and_then(Side::parse);
            let edge =
                Edge { from_side: get_side("fromSide"), to_side: get_side("toSide"), ..Edge::new("edge", "a", "b") };
            let curve = Curve::from_edge(&edge, get_rect("from"), get_rect("to"));
            let points = [
                ("start", curve.start),
                ("startControl", curve.start_control),
                ("endControl", curve.end_control),
                ("end", curve.end),
                ("middle", curve.point_at(0.5)),
            ];
            for (key, point) in points {
                let error = (point.x - get_number(key, "x")).abs() + (point.y - get_number(key, "y")).abs();
                assert!(error < 1e-5, "{key} of {} is {point:?}", case["name"]);
            }
        }
    }
}
