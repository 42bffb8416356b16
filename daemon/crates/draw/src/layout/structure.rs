//! Reads the intent of an arrangement from its geometry: order, rows and columns, attachments, flow direction and title.
//!
//! Nothing about a layout is stored in the file, so this works equally on canvases that people drew.

use super::axis::{Axis, compute_distance};
use super::disjoint_sets::DisjointSets;
use super::state::LayoutState;
use super::{Direction, compute_bounds};
use crate::spatial::SpatialIndex;
use canvas::{Content, Rect};
use foldhash::HashSet;

/// A card without edges that is at most this far from a sibling belongs to it, as a caption or a list item does.
pub(super) const ATTACHMENT_DISTANCE: f64 = 60.0;
/// Two boxes that are further apart than this are not perceived as one row or column.
const MAX_LINE_GAP: f64 = 700.0;
/// The number of nearest boxes that each box is compared with.
const NEIGHBOR_COUNT: usize = 4;

/// The axis along which `rects` form one row (`X`) or one column (`Y`).
pub(super) fn detect_line_axis(rects: &[Rect]) -> Option<Axis> {
    let is_line = |axis: &Axis| {
        let cross = axis.cross();
        let max_start = rects.iter().map(|rect| cross.start(rect)).fold(f64::MIN, f64::max);
        rects.iter().all(|rect| cross.end(rect) > max_start)
    };
    Axis::BOTH.into_iter().find(is_line).filter(|_| rects.len() > 1)
}

/// Sorts along the row or column that the elements form, or else row by row.
pub(super) fn sort_in_reading_order<T>(elements: &mut [T], get_rect: impl Fn(&T) -> Rect) {
    let rects: Vec<Rect> = elements.iter().map(&get_rect).collect();
    let axis = detect_line_axis(&rects);
    let primary = axis.unwrap_or(Axis::Y);
    elements.sort_by(|a, b| primary.start(&get_rect(a)).total_cmp(&primary.start(&get_rect(b))));
    let mut remaining = if axis.is_some() { &mut [] } else { elements };
    while let Some(first) = remaining.first().map(&get_rect) {
        let count = remaining.iter().take_while(|element| Axis::Y.are_aligned(&first, &get_rect(element))).count();
        let (row, rest) = remaining.split_at_mut(count.max(1));
        row.sort_by(|a, b| get_rect(a).x.total_cmp(&get_rect(b).x));
        remaining = rest;
    }
}

/// Two boxes whose starts, centers or ends on one axis are equal or nearly so.
pub(super) struct Alignment {
    pub first: usize,
    pub second: usize,
    /// The aligned point as a fraction of each box: 0 for the start, 1 for the end.
    pub fraction: f64,
    pub error: f64,
}

/// The alignments on `axis` between neighboring boxes, with errors of at most `tolerance`, the most exact first.
pub(super) fn find_alignments(rects: &[Rect], axis: Axis, tolerance: f64) -> Vec<Alignment> {
    let (index, cross) = (SpatialIndex::new(rects.to_vec(), rects.len()), axis.cross());
    let mut alignments = Vec::new();
    for (first, rect) in rects.iter().enumerate() {
        let strip = cross.with_span(rect, cross.end(rect), MAX_LINE_GAP);
        let mut candidates = Vec::new();
        index.find(&strip, |second| {
            let is_ahead = cross.start(&rects[second]) > cross.center(rect);
            candidates.extend(is_ahead.then_some(second));
            candidates.len() >= 16 * NEIGHBOR_COUNT
        });
        candidates.sort_by(|&a, &b| cross.start(&rects[a]).total_cmp(&cross.start(&rects[b])).then(a.cmp(&b)));
        for second in candidates.into_iter().take(NEIGHBOR_COUNT) {
            let other = &rects[second];
            let create_alignment = |fraction: f64| {
                let offset = axis.start(rect) - axis.start(other) + fraction * (axis.size(rect) - axis.size(other));
                Alignment { first, second, fraction, error: offset.abs() }
            };
            let best = [0.0, 0.5, 1.0].map(create_alignment).into_iter().min_by(|a, b| a.error.total_cmp(&b.error));
            // A card that is near the border of a much larger box is usually aligned with something inside that box.
            let (min_size, max_size) = (axis.size(rect).min(axis.size(other)), axis.size(rect).max(axis.size(other)));
            let max_error = tolerance.min(if max_size > 2.0 * min_size { 0.12 } else { 0.4 } * min_size);
            alignments.extend(best.filter(|alignment| alignment.error <= max_error));
        }
    }
    alignments.sort_by(|a, b| a.error.total_cmp(&b.error));
    alignments
}

/// Whether most of `nodes` are piled on their siblings, so that their positions carry no intent. A sticker on a card or a
/// collage is no pile: in a pile, two boxes cover much of each other.
pub(super) fn is_unarranged(state: &LayoutState, nodes: &[usize]) -> bool {
    let index = SpatialIndex::new(nodes.iter().map(|&node| state.rect(node)).collect(), nodes.len());
    let is_piled = |&(position, &node): &(usize, &usize)| {
        let rect = state.rect(node);
        let covers = |other: usize| {
            let other_rect = state.rect(nodes[other]);
            let is_same_corner = (rect.x - other_rect.x).abs().max((rect.y - other_rect.y).abs()) <= 2.0;
            let overlap =
                |axis: Axis| (-axis.gap(&rect, &other_rect)).min(axis.size(&rect)).min(axis.size(&other_rect));
            is_same_corner || overlap(Axis::X) * overlap(Axis::Y) >= 0.4 * rect.area().max(other_rect.area())
        };
        index
            .find(&rect, |other| {
                other != position && state.parents[nodes[other]] == state.parents[node] && covers(other)
            })
            .is_some()
    };
    5 * nodes.iter().enumerate().filter(is_piled).count() > 3 * nodes.len()
}

/// Whether an edge connects `node` or a descendant with a node outside it.
pub(super) fn has_external_edges(state: &LayoutState, node: usize) -> bool {
    let is_external = |other: usize| other != node && state.ancestors(other).all(|group| group != node);
    state
        .collect_subtrees(&[node])
        .into_iter()
        .any(|inner| state.neighbors(inner).any(|(_, other, _)| is_external(other)))
}

/// A spanning forest of the attachments among `siblings`, as pairs of indices into it. Each tree has at most one node
/// with edges.
pub(super) fn find_attachments(state: &LayoutState, siblings: &[usize]) -> Vec<(usize, usize)> {
    let mut is_anchored: Vec<bool> = siblings.iter().map(|&node| has_external_edges(state, node)).collect();
    let index = SpatialIndex::new(siblings.iter().map(|&node| state.rect(node)).collect(), siblings.len());
    let mut candidates = Vec::new();
    for (first, rect) in index.rects().iter().enumerate().filter(|&(first, _)| !is_anchored[first]) {
        let limit = candidates.len() + 4 * NEIGHBOR_COUNT;
        index.find(&rect.inflated(ATTACHMENT_DISTANCE + 1.0), |second| {
            let distance = compute_distance(rect, &index.rects()[second]);
            candidates
                .extend((second != first && distance <= ATTACHMENT_DISTANCE).then_some((distance, first, second)));
            candidates.len() >= limit
        });
    }
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let (mut sets, mut pairs) = (DisjointSets::new(siblings.len()), Vec::new());
    for (_, first, second) in candidates {
        let (a, b) = (sets.find(first), sets.find(second));
        if a != b && !(is_anchored[a] && is_anchored[b]) {
            sets.union(a, b);
            is_anchored[a.min(b)] = is_anchored[a] || is_anchored[b];
            pairs.push((first, second));
        }
    }
    pairs
}

/// The direction in which at least two thirds of the edges between `nodes` advance.
pub(super) fn detect_main_direction(state: &LayoutState, nodes: &[usize]) -> Option<Direction> {
    let included: HashSet<usize> = nodes.iter().copied().collect();
    let (mut advancing, mut facing, mut edge_count) = ([0; 4], [0; 4], 0);
    for &from in nodes {
        for (_, to, _) in state.neighbors(from).filter(|&(_, to, is_target)| is_target && included.contains(&to)) {
            let (from, to) = (state.rect(from), state.rect(to));
            edge_count += 1;
            for (index, direction) in Direction::ALL.into_iter().enumerate() {
                advancing[index] += usize::from(direction.gap(&from, &to) >= 0.0);
                facing[index] += usize::from(Direction::between(&from, &to) == direction);
            }
        }
    }
    let best = (0..4).rev().max_by_key(|&index| (advancing[index], facing[index]))?;
    (edge_count > 0 && 3 * advancing[best] >= 2 * edge_count).then_some(Direction::ALL[best])
}

/// The card among `siblings` that has only a heading, has no edges, and is above all the others.
pub(super) fn find_title(state: &LayoutState, siblings: &[usize]) -> Option<usize> {
    let title = siblings.iter().copied().min_by(|&a, &b| state.rect(a).y.total_cmp(&state.rect(b).y))?;
    let Content::Text { text } = &state.canvas.nodes[title].content else { return None };
    let others = compute_bounds(siblings.iter().filter(|&&node| node != title).map(|&node| state.rect(node)))?;
    let is_heading = text.starts_with("# ") && text.trim_end().lines().count() == 1;
    (is_heading && state.incident_edges(title).is_empty() && state.rect(title).bottom() <= others.y).then_some(title)
}

/// The fraction of `nodes` that are aligned with a sibling. It is near 1 for a deliberate arrangement.
pub(super) fn measure_regularity(state: &LayoutState, nodes: &[usize]) -> f64 {
    let mut aligned_count = 0;
    for siblings in state.group_by_parent(nodes.to_vec()) {
        let rects: Vec<Rect> = siblings.iter().map(|&node| state.rect(node)).collect();
        let mut is_aligned = vec![rects.len() == 1; rects.len()];
        for alignment in Axis::BOTH.into_iter().flat_map(|axis| find_alignments(&rects, axis, 20.0)) {
            (is_aligned[alignment.first], is_aligned[alignment.second]) = (true, true);
        }
        aligned_count += is_aligned.into_iter().filter(|&is_aligned| is_aligned).count();
    }
    aligned_count as f64 / nodes.len().max(1) as f64
}
