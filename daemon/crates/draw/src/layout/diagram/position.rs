//! Assigns cross positions to ordered layers so that as many arcs as possible are straight.
//!
//! This follows Brandes and Köpf (2001): vertices are aligned into blocks with their median neighbors in four passes,
//! and each vertex takes the median of its four positions.

use super::layers::{Layers, Segment};
use crate::layout::GAP;

/// The center of each vertex, including the dummy vertices. With `straightens_long_arcs`, arcs that skip ranks have
/// priority; otherwise the main path and then the short arcs have it.
pub(super) fn assign_cross_positions(layers: &mut Layers, straightens_long_arcs: bool, is_balanced: bool) -> Vec<f64> {
    retain_aligned_segments(layers, straightens_long_arcs);
    let mut passes = [(0, false), (0, true), (1, false), (1, true)].map(|(side, is_mirrored)| {
        let positions = align_and_compact(layers, side, is_mirrored);
        let spans = positions
            .iter()
            .zip(&layers.breadths)
            .map(|(center, breadth)| (center - breadth / 2.0, center + breadth / 2.0));
        let (min, max) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        (positions, min, max, is_mirrored)
    });
    passes.sort_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)));
    let (_, min, max, _) = passes[0];
    let compute_median = |vertex: usize| {
        let mut positions =
            passes.each_ref().map(|pass| pass.0[vertex] + if pass.3 { max - pass.2 } else { min - pass.1 });
        positions.sort_by(f64::total_cmp);
        (positions[1] + positions[2]) / 2.0
    };
    (0..layers.breadths.len())
        .map(|vertex| if is_balanced { compute_median(vertex) } else { passes[0].0[vertex] })
        .collect()
}

/// Removes each segment that has a lower priority than another at one of its ends, and sorts the rest by neighbor.
fn retain_aligned_segments(layers: &mut Layers, straightens_long_arcs: bool) {
    let get_priority = |segment: &Segment| {
        if straightens_long_arcs {
            u8::from(segment.is_long)
        } else {
            u8::from(!segment.is_long) + u8::from(segment.is_main)
        }
    };
    let max_priorities = (layers.segments.each_ref()).map(|lists| {
        lists.iter().map(|segments| segments.iter().map(get_priority).max().unwrap_or(0)).collect::<Vec<_>>()
    });
    for side in 0..2 {
        let mut lists = std::mem::take(&mut layers.segments[side]);
        for (vertex, segments) in lists.iter_mut().enumerate() {
            segments.retain(|segment| {
                get_priority(segment) >= max_priorities[side][vertex].max(max_priorities[1 - side][segment.neighbor])
            });
            segments.sort_by(|a, b| layers.locate_neighbor(a).total_cmp(&layers.locate_neighbor(b)));
        }
        layers.segments[side] = lists;
    }
}

fn align_and_compact(layers: &Layers, side: usize, is_mirrored: bool) -> Vec<f64> {
    let count = layers.breadths.len();
    let sign = if is_mirrored { -1.0 } else { 1.0 };
    let orient_index =
        |length: usize, index: usize, is_reversed: bool| if is_reversed { length - 1 - index } else { index };
    // The first vertex of each vertex's block, and the offset of its center from the center of that vertex.
    let (mut blocks, mut offsets): (Vec<usize>, _) = ((0..count).collect(), vec![0.0; count]);
    // For each block, a linked list through `next` of its vertices that have a successor in their layer.
    let (mut heads, mut next) = (vec![None; count], vec![None; count]);
    let (mut successors, mut in_degrees) = (vec![0; count], vec![0; count]);
    for step in 0..layers.layers.len() {
        let layer = &layers.layers[orient_index(layers.layers.len(), step, side == 1)];
        let mut last_aligned = f64::NEG_INFINITY;
        for index in 0..layer.len() {
            let vertex = layer[orient_index(layer.len(), index, is_mirrored)];
            let segments = &layers.segments[side][vertex];
            let medians =
                [segments.len().saturating_sub(1) / 2, segments.len() / 2].into_iter().filter(|_| !segments.is_empty());
            let locate = |segment: &Segment| sign * layers.indices[segment.neighbor] as f64;
            let mut candidates = medians.map(|median| &segments[orient_index(segments.len(), median, is_mirrored)]);
            if let Some(segment) = candidates.find(|segment| locate(segment) > last_aligned) {
                last_aligned = locate(segment);
                (blocks[vertex], offsets[vertex]) =
                    (blocks[segment.neighbor], offsets[segment.neighbor] + sign * segment.straight_offset);
            }
            if index > 0 {
                let previous = layer[orient_index(layer.len(), index - 1, is_mirrored)];
                (successors[previous], next[previous]) = (vertex, heads[blocks[previous]].replace(previous));
                in_degrees[blocks[vertex]] += 1;
            }
        }
    }

    // The blocks that directly follow a block, each with the minimum distance between the two.
    let list_constraints = |block: usize| {
        std::iter::successors(heads[block], |&vertex| next[vertex]).map(|vertex| {
            let successor = successors[vertex];
            let breadths = [layers.breadths[vertex], layers.breadths[successor]];
            let gap = [0.0, 0.7 * GAP, GAP][breadths.iter().filter(|&&breadth| breadth > 0.0).count()];
            (blocks[successor], offsets[vertex] + (breadths[0] + breadths[1]) / 2.0 + gap - offsets[successor])
        })
    };
    let mut positions = vec![0.0_f64; count];
    let mut order: Vec<usize> =
        (0..count).filter(|&vertex| blocks[vertex] == vertex && in_degrees[vertex] == 0).collect();
    let mut processed = 0;
    while let Some(&block) = order.get(processed) {
        processed += 1;
        for (other, distance) in list_constraints(block) {
            positions[other] = positions[other].max(positions[block] + distance);
            in_degrees[other] -= 1;
            order.extend((in_degrees[other] == 0).then_some(other));
        }
    }
    // A block without predecessors is still at 0, which may be far from its successors.
    for &block in order.iter().rev() {
        let latest = list_constraints(block).map(|(other, distance)| positions[other] - distance).reduce(f64::min);
        positions[block] = latest.unwrap_or(positions[block]);
    }
    (0..count).map(|vertex| sign * (positions[blocks[vertex]] + offsets[vertex])).collect()
}
