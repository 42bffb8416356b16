//! Makes an existing arrangement of siblings regular: exact alignments, even gaps, centered parents and space for labels.
//!
//! The relative positions of the boxes stay, so rows, columns, tables, trees and captions remain what they were.

use super::axis::Axis;
use super::progress::ProgressTracker;
use super::separation::{MinGap, Separation};
use super::structure::find_alignments;
use super::{Direction, GAP, LABEL_CLEARANCE, LayoutError, MIN_GAP, Size, compute_median};
use crate::spatial::SpatialIndex;
use canvas::Rect;
use foldhash::HashSet;

/// Boxes that are misaligned by at most this much were meant to be aligned.
const ALIGNMENT_TOLERANCE: f64 = 60.0;
/// A box without connections that is at most this far from a larger one is a caption of it.
const MAX_CAPTION_GAP: f64 = 160.0;
/// The shortest gap in which an edge and its arrowhead are clear.
const MIN_EDGE_GAP: f64 = 50.0;

/// An edge between two of the boxes, or between their descendants.
pub(super) struct Connection {
    pub from: usize,
    pub to: usize,
    /// The boxes of the edge's two nodes in the original arrangement.
    pub original_ends: [Rect; 2],
    /// The centers of the edge's two nodes, relative to the top left corners of the boxes `from` and `to`.
    pub ports: [Size; 2],
    pub label_size: Size,
}

pub(super) struct Regularizer<'a> {
    pub original: &'a [Rect],
    /// The height of the group label above each box.
    pub label_heights: &'a [f64],
    pub connections: &'a [Connection],
    /// Whether wide empty corridors are narrowed.
    pub compacts: bool,
}

/// Sets of boxes that are aligned on one axis.
pub(super) struct AlignmentClasses {
    axis: Axis,
    /// The class of each box.
    pub classes: Vec<usize>,
    members: Vec<Vec<usize>>,
    /// The accumulated correction of each box.
    corrections: Vec<f64>,
}

impl AlignmentClasses {
    pub fn new(axis: Axis, count: usize) -> Self {
        let members = (0..count).map(|element| vec![element]).collect();
        Self { axis, classes: (0..count).collect(), members, corrections: vec![0.0; count] }
    }

    /// Merges the classes of `a` and `b`, and moves the smaller class so that `b` moves by `offset` relative to `a`.
    /// `error` is the part of that which corrects a misalignment; no box is corrected by more than `max_correction`.
    fn merge(&mut self, rects: &mut [Rect], (a, b): (usize, usize), offset: f64, error: f64, max_correction: f64) {
        let (mut kept, mut moved, mut sign) = (self.classes[a], self.classes[b], 1.0);
        if self.members[kept].len() < self.members[moved].len() {
            (kept, moved, sign) = (moved, kept, -1.0);
        }
        let is_within_limit = |&element: &usize| self.corrections[element] + error <= max_correction;
        if kept == moved || !self.members[moved].iter().all(is_within_limit) {
            return;
        }
        for element in std::mem::take(&mut self.members[moved]) {
            // A half-pixel offset between two centers cannot be corrected with integer coordinates.
            if offset.abs() > 0.5 {
                rects[element] =
                    self.axis.with_start(&rects[element], (self.axis.start(&rects[element]) + sign * offset).round());
            }
            self.corrections[element] += error;
            self.classes[element] = kept;
            self.members[kept].push(element);
        }
    }

    /// Aligns the boxes of `rects` whose `original` boxes are aligned within `tolerance`.
    pub fn align_neighbors(&mut self, original: &[Rect], rects: &mut [Rect], tolerance: f64) {
        let axis = self.axis;
        for alignment in find_alignments(original, axis, tolerance) {
            let locate = |element: usize| axis.start(&rects[element]) + alignment.fraction * axis.size(&rects[element]);
            let offset = locate(alignment.first) - locate(alignment.second);
            self.merge(rects, (alignment.first, alignment.second), offset, alignment.error, 1.5 * tolerance);
        }
    }

    fn is_single(&self, element: usize) -> bool {
        self.members[self.classes[element]].len() == 1
    }

    fn translate_class(&self, rects: &mut [Rect], element: usize, distance: f64) {
        for &member in &self.members[self.classes[element]] {
            rects[member] = self.axis.translate(&rects[member], distance.round());
        }
    }
}

impl Regularizer<'_> {
    /// `rects` are the boxes with their new sizes, near their original positions.
    pub fn apply(&self, rects: &mut [Rect], progress: &ProgressTracker) -> Result<(), LayoutError> {
        let fans = self.collect_fans();
        let classes = Axis::BOTH.map(|axis| {
            let mut classes = AlignmentClasses::new(axis, rects.len());
            self.straighten_connections(&fans, &mut classes, rects);
            classes.align_neighbors(self.original, rects, ALIGNMENT_TOLERANCE);
            classes
        });
        let min_gaps: Vec<MinGap> =
            self.connections.iter().filter_map(|connection| self.compute_min_gap(connection, rects)).collect();
        for (own, cross) in [(&classes[0], &classes[1]), (&classes[1], &classes[0])] {
            self.normalize_corridors(own.axis, &min_gaps, rects);
            self.equalize_gaps(own, cross, rects);
            self.center_parents(&fans, own, rects);
            self.snap_captions(&fans, own, rects);
        }
        let classes = classes.into_iter().map(|classes| (classes.axis, classes.classes)).collect();
        Separation {
            original: self.original,
            label_heights: self.label_heights,
            classes,
            min_gaps,
            is_symmetric: false,
        }
        .solve(rects, progress)
    }

    /// For each box and each direction, the connections whose other box is entirely beyond it in that direction.
    fn collect_fans(&self) -> Vec<[Vec<usize>; 4]> {
        let mut fans = vec![[const { Vec::new() }; 4]; self.original.len()];
        for (index, connection) in self.connections.iter().enumerate() {
            for (own, other) in [(connection.from, connection.to), (connection.to, connection.from)] {
                for direction in Direction::ALL {
                    if direction.gap(&self.original[own], &self.original[other]) >= 0.0 {
                        fans[own][direction as usize].push(index);
                    }
                }
            }
        }
        fans
    }

    /// Makes each nearly straight edge straight, unless it is one branch of a fan.
    fn straighten_connections(&self, fans: &[[Vec<usize>; 4]], classes: &mut AlignmentClasses, rects: &mut [Rect]) {
        let axis = classes.axis;
        let mut candidates = Vec::new();
        for connection @ Connection { from, to, original_ends: [from_end, to_end], .. } in self.connections {
            let direction = Direction::between(&self.original[*from], &self.original[*to]);
            let error = (axis.center(from_end) - axis.center(to_end)).abs();
            let is_only =
                fans[*from][direction as usize].len() == 1 && fans[*to][direction.reversed() as usize].len() == 1;
            let max_error = if is_only { 0.6 } else { 0.2 } * axis.size(from_end).min(axis.size(to_end));
            let is_separated = direction.gap(&self.original[*from], &self.original[*to]) >= 0.0;
            // Two groups that are aligned with each other stay so, whatever the edges between their members.
            let is_direct = (from_end, to_end) == (&self.original[*from], &self.original[*to]);
            if direction.axis() != axis && is_separated && (error <= 1.0 || (is_direct && error <= max_error)) {
                candidates.push((error, connection));
            }
        }
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (error, &Connection { from, to, ports, .. }) in candidates {
            let offset =
                axis.start(&rects[from]) + axis.select(ports[0]) - axis.start(&rects[to]) - axis.select(ports[1]);
            classes.merge(rects, (from, to), offset, error, 2.5 * ALIGNMENT_TOLERANCE);
        }
    }

    fn compute_min_gap(&self, connection: &Connection, rects: &[Rect]) -> Option<MinGap> {
        let direction = Direction::between(&self.original[connection.from], &self.original[connection.to]);
        let axis = direction.axis();
        if direction.gap(&self.original[connection.from], &self.original[connection.to]) < 0.0 {
            return None;
        }
        let ends = [(connection.from, 0), (connection.to, 1)];
        let [(first, first_end), (second, second_end)] =
            if direction.is_positive() { ends } else { [ends[1], ends[0]] };
        let compute_half_size = |end: usize| axis.size(&connection.original_ends[end]) / 2.0;
        // An edge that starts inside a group already has the distance to the group's border.
        let inner_length =
            (axis.size(&rects[first]) - axis.select(connection.ports[first_end]) - compute_half_size(first_end))
                .max(0.0)
                + (axis.select(connection.ports[second_end]) - compute_half_size(second_end)).max(0.0);
        let label_length = axis.select(connection.label_size);
        let length = if label_length > 0.0 { label_length + LABEL_CLEARANCE - 10.0 } else { MIN_EDGE_GAP };
        Some(MinGap { axis, first, second, gap: (length - inner_length).max(0.0) })
    }

    /// Gives similar corridors one width, and limits the width of all. A corridor is an interval on `axis` that no box
    /// covers; the boxes between two corridors form a band.
    fn normalize_corridors(&self, axis: Axis, min_gaps: &[MinGap], rects: &mut [Rect]) {
        let mut order: Vec<usize> = (0..rects.len()).collect();
        order.sort_by(|&a, &b| axis.start(&self.original[a]).total_cmp(&axis.start(&self.original[b])));
        let (mut bands, mut widths, mut band_by_box) = (Vec::<Vec<usize>>::new(), Vec::new(), vec![0; rects.len()]);
        let mut end = f64::NEG_INFINITY;
        for element in order {
            let rect = &self.original[element];
            if axis.start(rect) >= end {
                widths.push(if bands.is_empty() { 0.0 } else { axis.start(rect) - end });
                bands.push(Vec::new());
            }
            band_by_box[element] = bands.len() - 1;
            bands[band_by_box[element]].push(element);
            end = end.max(axis.end(rect));
        }

        let compute_label_height = |band: &[usize]| {
            axis.select((0.0, band.iter().map(|&element| self.label_heights[element]).fold(0.0, f64::max)))
        };
        let default_limit = if self.connections.is_empty() { 80.0 } else { 120.0 };
        let mut limits: Vec<f64> = bands.iter().map(|band| default_limit + compute_label_height(band)).collect();
        for connection in self.connections {
            let (a, b) = (band_by_box[connection.from], band_by_box[connection.to]);
            let [from, to] = connection.original_ends.each_ref().map(|rect| axis.cross().center(rect));
            if a.abs_diff(b) == 1 {
                let label_length = axis.select(connection.label_size) * 1.5 + LABEL_CLEARANCE;
                limits[a.max(b)] = limits[a.max(b)].max((60.0 + (from - to).abs() / 5.0).min(280.0)).max(label_length);
            }
        }
        if self.compacts {
            widths.iter_mut().zip(&limits).for_each(|(width, limit)| *width = width.min((limit / 20.0).ceil() * 20.0));
        }
        let mut min_widths = vec![0.0_f64; bands.len()];
        for min_gap in min_gaps.iter().filter(|min_gap| min_gap.axis == axis) {
            let band = band_by_box[min_gap.second];
            if band == band_by_box[min_gap.first] + 1
                && axis.gap(&self.original[min_gap.first], &self.original[min_gap.second]) < min_gap.gap
            {
                min_widths[band] = min_widths[band].max(min_gap.gap);
            }
        }
        widths.iter_mut().zip(min_widths).for_each(|(width, min_width)| *width = width.max(min_width));
        unify_similar_values(widths.get_mut(1..).unwrap_or_default());

        let mut previous_end = None;
        for (band, width) in bands.iter().zip(widths) {
            let start = band.iter().map(|&element| axis.start(&rects[element])).fold(f64::MAX, f64::min);
            let distance = previous_end.map_or(0.0, |end: f64| (end + width - start).round());
            band.iter().for_each(|&element| rects[element] = axis.translate(&rects[element], distance));
            previous_end = band.iter().map(|&element| axis.end(&rects[element])).reduce(f64::max);
        }
    }

    /// Distributes the inner boxes of each row or column evenly, where the original gaps were similar.
    fn equalize_gaps(&self, own: &AlignmentClasses, cross: &AlignmentClasses, rects: &mut [Rect]) {
        let axis = own.axis;
        for members in cross.members.iter().filter(|members| members.len() > 2) {
            let mut line = members.clone();
            line.sort_by(|&a, &b| axis.start(&self.original[a]).total_cmp(&axis.start(&self.original[b])));
            let gaps: Vec<f64> =
                line.array_windows().map(|&[a, b]| axis.gap(&self.original[a], &self.original[b])).collect();
            let mut first = 0;
            for run in gaps.chunk_by(|&a, &b| a >= 0.0 && b >= 0.0 && are_similar(a.min(b), a.max(b))) {
                let boxes = &line[first..=first + run.len()];
                first += run.len();
                let total: f64 = boxes.array_windows().map(|&[a, b]| axis.gap(&rects[a], &rects[b])).sum();
                if total >= 0.0 && boxes[1..run.len()].iter().all(|&element| own.is_single(element)) {
                    let mut end = axis.end(&rects[boxes[0]]);
                    for &element in &boxes[1..run.len()] {
                        end += total / run.len() as f64;
                        rects[element] = axis.with_start(&rects[element], end.round());
                        end += axis.size(&rects[element]);
                    }
                }
            }
        }
    }

    /// Gives the boxes without connections that are next to one side of a much larger box one distance from it.
    fn snap_captions(&self, fans: &[[Vec<usize>; 4]], classes: &AlignmentClasses, rects: &mut [Rect]) {
        let (axis, cross) = (classes.axis, classes.axis.cross());
        let index = SpatialIndex::new(self.original.to_vec(), rects.len());
        // Each entry is an anchor with its side, a caption, and their original gap.
        let mut captions = Vec::new();
        for (caption, rect) in
            self.original.iter().enumerate().filter(|&(caption, _)| fans[caption].iter().all(Vec::is_empty))
        {
            let area =
                axis.with_span(rect, axis.start(rect) - MAX_CAPTION_GAP, axis.size(rect) + 2.0 * MAX_CAPTION_GAP);
            let neighbors =
                index.query(&area).into_iter().filter(|&other| axis.gap(rect, &self.original[other]) >= 0.0);
            let nearest = neighbors
                .min_by(|&a, &b| axis.gap(rect, &self.original[a]).total_cmp(&axis.gap(rect, &self.original[b])));
            let is_anchor = |&other: &usize| {
                cross.size(&self.original[other]) >= 1.5 * cross.size(rect)
                    && cross.are_aligned(rect, &self.original[other])
            };
            if let Some(anchor) = nearest.filter(is_anchor).filter(|&anchor| {
                self.label_heights[caption] == 0.0 && classes.classes[anchor] != classes.classes[caption]
            }) {
                captions.push((
                    (anchor, axis.center(rect) > axis.center(&self.original[anchor])),
                    caption,
                    axis.gap(rect, &self.original[anchor]),
                ));
            }
        }
        captions.sort_by_key(|entry| entry.0);
        let is_caption: HashSet<usize> = captions.iter().map(|entry| entry.1).collect();
        for side in captions.chunk_by(|a, b| a.0 == b.0) {
            let ((anchor, is_after), min_gap) = (side[0].0, side.iter().map(|entry| entry.2).fold(f64::MAX, f64::min));
            let label_height = if is_after { 0.0 } else { axis.select((0.0, self.label_heights[anchor])) };
            let gap = if min_gap < MIN_GAP / 2.0 { min_gap } else { GAP.max(label_height + MIN_GAP) };
            // A box that is aligned with something other than captions is part of a row or a table.
            let is_free = |&caption: &usize| {
                classes.members[classes.classes[caption]].iter().all(|member| is_caption.contains(member))
            };
            for caption in side.iter().map(|entry| entry.1).filter(is_free) {
                let target = axis.to_direction(is_after).move_past(&rects[caption], &rects[anchor], gap);
                rects[caption] = axis.with_start(&rects[caption], axis.start(&target).round());
            }
        }
    }

    /// Centers each box on the fan of its targets, if it was roughly centered.
    fn center_parents(&self, fans: &[[Vec<usize>; 4]], classes: &AlignmentClasses, rects: &mut [Rect]) {
        let axis = classes.axis;
        for direction in [true, false].map(|is_positive| axis.cross().to_direction(is_positive)) {
            let mut parents: Vec<usize> =
                (0..rects.len()).filter(|&parent| fans[parent][direction as usize].len() > 1).collect();
            // Parents that are nearer to the leaves come first.
            let compute_depth = |parent: usize| direction.sign() * direction.axis().center(&self.original[parent]);
            parents.sort_by(|&a, &b| compute_depth(b).total_cmp(&compute_depth(a)));
            for parent in parents.into_iter().filter(|&parent| classes.is_single(parent)) {
                let compute_offset = |rects: &[Rect]| {
                    let connections = fans[parent][direction as usize].iter().map(|&index| &self.connections[index]);
                    let centers =
                        connections.map(|connection| axis.center(&rects[connection.from + connection.to - parent]));
                    let (min, max) =
                        centers.fold((f64::MAX, f64::MIN), |(min, max), center| (min.min(center), max.max(center)));
                    ((min + max) / 2.0 - axis.center(&rects[parent]), max - min)
                };
                let (original_offset, span) = compute_offset(self.original);
                if original_offset.abs() <= (0.2 * span).min(150.0) {
                    let (offset, _) = compute_offset(rects);
                    classes.translate_class(rects, parent, offset.trunc());
                }
            }
        }
    }
}

fn are_similar(smaller: f64, larger: f64) -> bool {
    larger <= 1.4 * smaller + 8.0
}

/// Replaces each cluster of similar values with its median.
fn unify_similar_values(values: &mut [f64]) {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut remaining = &order[..];
    while let Some(&first) = remaining.first() {
        let count = remaining.partition_point(|&index| are_similar(values[first], values[index]));
        let (cluster, rest) = remaining.split_at(count.max(1));
        let median = compute_median(cluster.iter().map(|&index| values[index])).unwrap_or_default();
        cluster.iter().for_each(|&index| values[index] = median);
        remaining = rest;
    }
}
