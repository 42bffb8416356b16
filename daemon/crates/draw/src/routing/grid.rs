//! The non-uniform grid on which one edge is routed, and the cost of each step in it.

use super::obstacles::ObstacleKind;
use super::{Axis, CARD_MARGIN, EPSILON, Interval};
use canvas::{Point, Rect};
use std::ops::Range;

// Costs are in pixels of route length. A weight is an additional cost per pixel.
/// Cards are expensive rather than impassable, so that an edge between overlapping cards still has a route.
const SOLID_WEIGHT: f32 = 60.0;
const MARGIN_WEIGHT: f32 = 1.5;
const UNRELATED_GROUP_WEIGHT: f32 = 1.5;
const GROUP_BORDER_WEIGHT: f32 = 3.0;
const SHARED_TRACK_WEIGHT: f32 = 0.1;
const CROSSING_COST: f32 = 90.0;
/// The distance from a group's border within which a parallel segment is penalized.
const BORDER_MARGIN: f64 = 9.0;

pub(super) struct Grid {
    /// The sorted coordinates of the grid lines, for each axis.
    lines: [Vec<f64>; 2],
    /// For each axis and vertex, the additional cost of the step to the next vertex along that axis.
    penalties: [Vec<f32>; 2],
    step_count: usize,
}

impl Grid {
    /// Returns the grid lines inside `window`: around each obstacle, through narrow gaps, and through each of `ports`.
    pub fn compute_lines(window: Rect, obstacles: &[(Rect, ObstacleKind)], ports: &[Point]) -> [Vec<f64>; 2] {
        Axis::ALL.map(|axis| {
            let mut borders: Vec<f64> = obstacles
                .iter()
                .map(|&(rect, _)| axis.get_extent(rect))
                .flat_map(|extent| [extent.min, extent.max])
                .collect();
            borders.sort_by(f64::total_cmp);
            let gaps = borders.array_windows().map(|&[min, max]| Interval { min, max });
            let narrow_gaps = gaps.filter(|gap| (8.0..2.0 * CARD_MARGIN).contains(&gap.length()));
            let margins = obstacles.iter().map(|&(rect, _)| axis.get_extent(rect).inflated(CARD_MARGIN));
            let mut lines: Vec<f64> =
                margins.flat_map(|extent| [extent.min, extent.max]).chain(narrow_gaps.map(Interval::center)).collect();
            // A line close to a port's line would allow a barely visible jog.
            lines.retain(|&line| {
                axis.get_extent(window).contains(line) && ports.iter().all(|&port| (axis.get(port) - line).abs() >= 4.0)
            });
            lines.extend(ports.iter().map(|&port| axis.get(port)));
            lines.sort_by(f64::total_cmp);
            lines.dedup_by(|a, b| *a - *b < EPSILON);
            lines
        })
    }

    pub fn new(lines: [Vec<f64>; 2]) -> Self {
        let vertex_count = lines[0].len() * lines[1].len();
        Self { lines, penalties: [vec![0.0; vertex_count], vec![0.0; vertex_count]], step_count: vertex_count }
    }

    pub fn vertex_count(&self) -> usize {
        self.penalties[0].len()
    }

    /// The number of cells written so far, which counts against the work budget.
    pub fn step_count(&self) -> usize {
        self.step_count
    }

    /// Returns the vertex at `point`, which must be one of the ports that the lines were computed for.
    pub fn find_vertex(&self, point: Point) -> usize {
        let [column, row] = Axis::ALL.map(|axis| {
            let lines = &self.lines[axis as usize];
            lines.partition_point(|&line| line <= axis.get(point)).saturating_sub(1)
        });
        row * self.lines[0].len() + column
    }

    pub fn get_point(&self, vertex: usize) -> Point {
        let column_count = self.lines[0].len();
        Point { x: self.lines[0][vertex % column_count], y: self.lines[1][vertex / column_count] }
    }

    /// Returns the adjacent vertex along `axis` and the cost of the step, or `None` at the grid's boundary.
    pub fn get_neighbor(&self, vertex: usize, axis: Axis, is_forward: bool) -> Option<(usize, f32)> {
        let column_count = self.lines[0].len();
        let (index, stride) = axis.select_value((vertex % column_count, 1), (vertex / column_count, column_count));
        let (index, lower_vertex) = if is_forward { (index, vertex) } else { (index.checked_sub(1)?, vertex - stride) };
        let lines = &self.lines[axis as usize];
        let cost = (lines.get(index + 1)? - lines[index]) as f32 + self.penalties[axis as usize][lower_vertex];
        Some((if is_forward { vertex + stride } else { lower_vertex }, cost))
    }

    pub fn add_solid(&mut self, rect: Rect) {
        for axis in Axis::ALL {
            let (extent, cross_extent) = (axis.get_extent(rect), axis.perpendicular().get_extent(rect));
            self.add_weight(axis, extent, cross_extent.inflated(3.0), SOLID_WEIGHT);
            self.add_weight(axis, extent, cross_extent.inflated(CARD_MARGIN - 5.0), MARGIN_WEIGHT);
        }
    }

    /// `is_related` is true if the group contains an end of the edge.
    pub fn add_group(&mut self, rect: Rect, is_related: bool) {
        for axis in Axis::ALL {
            let (extent, cross_extent) = (axis.get_extent(rect), axis.perpendicular().get_extent(rect));
            for border in [cross_extent.min, cross_extent.max] {
                self.add_weight(
                    axis,
                    extent,
                    Interval::new(border, border).inflated(BORDER_MARGIN),
                    GROUP_BORDER_WEIGHT,
                );
            }
            if !is_related {
                self.add_weight(axis, extent, cross_extent, UNRELATED_GROUP_WEIGHT);
            }
        }
    }

    /// Penalizes crossing or following a segment of another route. Joining one is free if `is_sibling`, which means
    /// that the two edges have a node in common.
    pub fn add_segment(&mut self, start: Point, end: Point, is_sibling: bool) {
        let axis = Axis::from_segment(start, end);
        let (extent, position) = (Interval::new(axis.get(start), axis.get(end)), axis.perpendicular().get(start));
        let track = Interval::new(position, position).inflated(EPSILON);
        // If the segment lies on a grid line, the steps on both sides of it share the cost.
        let steps = self.find_steps(axis.perpendicular(), track);
        if !is_sibling {
            self.add_weight(axis, extent, track, SHARED_TRACK_WEIGHT);
        } else if steps.len() > 1 {
            return;
        }
        let cost = CROSSING_COST / steps.len().max(1) as f32;
        self.add_penalty(axis.perpendicular(), steps, extent.inflated(-1.0), |_| cost);
    }

    /// The indices of the steps along `axis` that overlap `extent`.
    fn find_steps(&self, axis: Axis, extent: Interval) -> Range<usize> {
        let lines = &self.lines[axis as usize];
        let first = lines.partition_point(|&line| line <= extent.min).saturating_sub(1);
        first..lines.partition_point(|&line| line < extent.max).min(lines.len() - 1)
    }

    fn add_weight(&mut self, axis: Axis, extent: Interval, cross_extent: Interval, weight: f32) {
        let steps = self.find_steps(axis, extent);
        self.add_penalty(axis, steps, cross_extent, |step| step.intersection(extent).length().max(0.0) as f32 * weight);
    }

    fn add_penalty(
        &mut self,
        axis: Axis,
        steps: Range<usize>,
        cross_extent: Interval,
        compute_penalty: impl Fn(Interval) -> f32,
    ) {
        let (lines, cross_lines) = (&self.lines[axis as usize], &self.lines[axis.perpendicular() as usize]);
        let cross_indices = cross_lines.partition_point(|&line| line < cross_extent.min)
            ..cross_lines.partition_point(|&line| line <= cross_extent.max);
        let (stride, cross_stride) = axis.select_value((1, lines.len()), (cross_lines.len(), 1));
        self.step_count += 1 + steps.len() * cross_indices.len() / 8;
        for step in steps {
            let penalty = compute_penalty(Interval { min: lines[step], max: lines[step + 1] });
            for cross_index in cross_indices.clone() {
                self.penalties[axis as usize][step * stride + cross_index * cross_stride] += penalty;
            }
        }
    }
}
