//! Approximates an edge's curve by line segments, for intersection tests.

use crate::curve::{CLEARANCE, Curve, MAX_CONTROL_DISTANCE};
use crate::spatial::rects_intersect;
use canvas::{Point, Rect};

/// Enough to stay within two pixels of the curve, and a count that vector instructions divide evenly.
const POINT_COUNT: usize = 16;
const SEGMENT_MASK: u32 = (1 << (POINT_COUNT - 1)) - 1;

/// The Bernstein weight of the second, third and fourth control point in each point.
const WEIGHTS: [[f32; POINT_COUNT]; 3] = {
    let mut weights = [[0.0; POINT_COUNT]; 3];
    let mut index = 0;
    while index < POINT_COUNT {
        let t = index as f32 / (POINT_COUNT - 1) as f32;
        let s = 1.0 - t;
        (weights[0][index], weights[1][index], weights[2][index]) = (3.0 * s * s * t, 3.0 * s * t * t, t * t * t);
        index += 1;
    }
    weights
};

/// The last point is repeated, so that each point has a successor.
type Coordinates = [f32; POINT_COUNT + 1];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Polyline {
    pub bounds: Rect,
    /// The points are relative to this, so that single precision is enough anywhere on the canvas.
    origin: Point,
    xs: Coordinates,
    ys: Coordinates,
}

/// One bit for each index that satisfies `predicate`. As a sum over a table, this compiles to vector instructions.
#[inline(always)]
fn build_mask(predicate: impl Fn(usize) -> bool) -> u32 {
    const BITS: [u32; POINT_COUNT] = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768];
    let mut bits = 0;
    for (index, bit) in BITS.iter().enumerate() {
        bits += if predicate(index) { *bit } else { 0 };
    }
    bits
}

/// One coordinate of each point, given that of the last three control points, followed by their minimum and extent.
#[inline(never)]
fn sample_axis(a: f32, b: f32, c: f32) -> (Coordinates, f64, f64) {
    let mut values = [c; POINT_COUNT + 1];
    for index in 0..POINT_COUNT {
        values[index] = WEIGHTS[0][index] * a + WEIGHTS[1][index] * b + WEIGHTS[2][index] * c;
    }
    let (mut min, mut max) = (c.min(0.0), c.max(0.0));
    // A curve extends beyond its ends only if a control point does.
    if a < min || b < min {
        min = values.iter().fold(min, |min, &value| if value < min { value } else { min });
    }
    if a > max || b > max {
        max = values.iter().fold(max, |max, &value| if value > max { value } else { max });
    }
    // A straight line's box still needs an area to intersect others.
    (values, f64::from(min) - 0.5, f64::from(max - min) + 1.0)
}

fn iterate_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

impl Polyline {
    pub fn new(curve: &Curve) -> Self {
        let Curve { start: origin, start_control: a, end_control: b, end: c } = *curve;
        let (xs, x, width) = sample_axis((a.x - origin.x) as f32, (b.x - origin.x) as f32, (c.x - origin.x) as f32);
        let (ys, y, height) = sample_axis((a.y - origin.y) as f32, (b.y - origin.y) as f32, (c.y - origin.y) as f32);
        Self { bounds: Rect::new(origin.x + x, origin.y + y, width, height), origin, xs, ys }
    }

    fn localize_rect(&self, rect: &Rect) -> [f32; 4] {
        let (x, y) = (rect.x - self.origin.x, rect.y - self.origin.y);
        [x as f32, y as f32, (x + rect.width) as f32, (y + rect.height) as f32]
    }

    /// The segments that do not lie wholly to one side of a box.
    fn find_segments_near(&self, [left, top, right, bottom]: [f32; 4]) -> u32 {
        let is_outside_range = |values: &Coordinates, index: usize, start: f32, end: f32| {
            (values[index] < start) & (values[index + 1] < start) | (values[index] > end) & (values[index + 1] > end)
        };
        !build_mask(|index| {
            is_outside_range(&self.xs, index, left, right) | is_outside_range(&self.ys, index, top, bottom)
        }) & SEGMENT_MASK
    }

    /// Positive on one side of a segment's line and negative on the other.
    #[inline(always)]
    fn compute_orientation(&self, segment: usize, x: f32, y: f32) -> f32 {
        let (start_x, start_y) = (self.xs[segment], self.ys[segment]);
        (self.xs[segment + 1] - start_x) * (y - start_y) - (self.ys[segment + 1] - start_y) * (x - start_x)
    }

    pub fn intersects_rect(&self, rect: &Rect) -> bool {
        if !rects_intersect(&self.bounds, rect) {
            return false;
        }
        let area @ [left, top, right, bottom] = self.localize_rect(rect);
        iterate_bits(self.find_segments_near(area)).any(|segment| {
            let corners = [(left, top), (right, top), (left, bottom), (right, bottom)];
            let on_one_side = corners.iter().filter(|(x, y)| self.compute_orientation(segment, *x, *y) > 0.0).count();
            on_one_side % 4 != 0
        })
    }

    pub fn crosses(&self, other: &Polyline) -> bool {
        let own_segments = self.find_segments_near(self.localize_rect(&other.bounds));
        if own_segments == 0 {
            return false;
        }
        let other_segments = other.find_segments_near(other.localize_rect(&self.bounds));
        let (dx, dy) = ((other.origin.x - self.origin.x) as f32, (other.origin.y - self.origin.y) as f32);
        other_segments != 0
            && iterate_bits(own_segments).any(|segment| {
                let sides = build_mask(|index| {
                    self.compute_orientation(segment, other.xs[index] + dx, other.ys[index] + dy) > 0.0
                });
                iterate_bits((sides ^ sides >> 1) & other_segments).any(|other_segment| {
                    let is_on_positive_side = |index: usize| {
                        other.compute_orientation(other_segment, self.xs[index] - dx, self.ys[index] - dy) > 0.0
                    };
                    is_on_positive_side(segment) != is_on_positive_side(segment + 1)
                })
            })
    }

    /// The length of the parts of this polyline that are within `distance` of `other`.
    pub fn measure_overlap(&self, other: &Polyline, distance: f64) -> f64 {
        let own_segments = self.find_segments_near(self.localize_rect(&other.bounds.inflated(distance)));
        let (dx, dy) = ((other.origin.x - self.origin.x) as f32, (other.origin.y - self.origin.y) as f32);
        let distance = distance as f32;
        let measure_segment = |segment: usize| {
            let [x0, x1] = [self.xs[segment] - dx, self.xs[segment + 1] - dx];
            let [y0, y1] = [self.ys[segment] - dy, self.ys[segment + 1] - dy];
            let area = [x0.min(x1) - distance, y0.min(y1) - distance, x0.max(x1) + distance, y0.max(y1) + distance];
            let fractions = iterate_bits(other.find_segments_near(area)).map(|near| {
                let (ux, uy) = (other.xs[near + 1] - other.xs[near], other.ys[near + 1] - other.ys[near]);
                let length = (ux * ux + uy * uy).sqrt().max(1e-3);
                // The coordinates of a point along and across the segment `near`, multiplied by its length.
                let project_point = |x: f32, y: f32| {
                    let (x, y) = (x - other.xs[near], y - other.ys[near]);
                    (x * ux + y * uy, y * ux - x * uy)
                };
                let (start, end) = (project_point(x0, y0), project_point(x1, y1));
                let along = clip_interval(start.0, end.0, 0.0, length * length);
                let across = clip_interval(start.1, end.1, -distance * length, distance * length);
                (along.1.min(across.1) - along.0.max(across.0)).max(0.0)
            });
            let fraction = fractions.sum::<f32>().min(1.0);
            if fraction > 0.0 { fraction * ((x1 - x0).powi(2) + (y1 - y0).powi(2)).sqrt() } else { 0.0 }
        };
        iterate_bits(own_segments).map(measure_segment).sum::<f32>().into()
    }
}

/// The interval of `t` in 0..=1 for which the interpolation from `start` to `end` is within `min..=max`.
fn clip_interval(start: f32, end: f32, min: f32, max: f32) -> (f32, f32) {
    if start == end {
        return (0.0, f32::from((min..=max).contains(&start)));
    }
    let (a, b) = ((min - start) / (end - start), (max - start) / (end - start));
    (a.min(b).max(0.0), a.max(b).min(1.0))
}

/// A box that contains the edge between two nodes for any sides. Much cheaper than sampling the curve.
pub(crate) fn estimate_edge_bounds(from: &Rect, to: &Rect) -> Rect {
    from.union(to).inflated(CLEARANCE + 0.75 * MAX_CONTROL_DISTANCE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use canvas::Side;

    fn create_card(x: f64, y: f64) -> Rect {
        Rect::new(x, y, 200.0, 60.0)
    }

    fn connect_rightwards(from: Rect, to: Rect) -> Polyline {
        Polyline::new(&Curve::between(from, Side::Right, to, Side::Left))
    }

    #[test]
    fn intersection_follows_the_curve_and_not_its_bounding_box() {
        for offset in [0.0, 9e8] {
            let polyline = connect_rightwards(create_card(offset, 0.0), create_card(offset + 1000.0, 600.0));
            assert!(polyline.intersects_rect(&create_card(offset + 500.0, 300.0)));
            assert!(!polyline.intersects_rect(&create_card(offset + 750.0, 20.0)));
            assert!(!polyline.intersects_rect(&create_card(offset, 0.0)));
        }
        assert!(
            connect_rightwards(create_card(0.0, 0.0), create_card(1000.0, 0.0))
                .intersects_rect(&create_card(500.0, 0.0))
        );
    }

    #[test]
    fn curves_cross_only_when_their_order_swaps() {
        let descending = connect_rightwards(create_card(0.0, 0.0), create_card(600.0, 300.0));
        assert!(descending.crosses(&connect_rightwards(create_card(0.0, 300.0), create_card(600.0, 0.0))));
        assert!(!descending.crosses(&connect_rightwards(create_card(0.0, 100.0), create_card(600.0, 400.0))));
        let vertical = Polyline::new(&Curve::between(
            create_card(300.0, -200.0),
            Side::Bottom,
            create_card(300.0, 200.0),
            Side::Top,
        ));
        assert!(vertical.crosses(&connect_rightwards(create_card(0.0, 0.0), create_card(600.0, 0.0))));
    }
}
