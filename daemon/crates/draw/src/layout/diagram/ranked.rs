//! A flat drawing in ranks, independent of its direction. *Depth* is measured along the flow and *breadth* across it.

use crate::layout::{EDGE_GAP, GAP, LABEL_CLEARANCE};

/// The widest gap between ranks that bending needs. Beyond it, a curve's control distance no longer grows.
const MAX_BEND_GAP: f64 = 170.0;

pub(super) struct Vertex {
    pub breadth: f64,
    pub depth: f64,
    /// The mean cross position of the items outside this drawing that the vertex is linked to.
    pub attraction: Option<f64>,
}

pub(super) struct Arc {
    pub from: usize,
    pub to: usize,
    /// The cross offset of each end from the center of its vertex, as for a card inside a group.
    pub ports: [f64; 2],
    /// The cross offsets that are aligned when the arc is straightened: `ports`, or zero to center the vertices.
    pub offsets: [f64; 2],
    pub label_depth: f64,
    pub is_main: bool,
    /// Whether an end is a card inside a group.
    pub has_group_end: bool,
}

pub(super) struct RankedDrawing {
    pub ranks: Vec<usize>,
    /// The center of each vertex across the flow.
    pub cross_positions: Vec<f64>,
}

impl RankedDrawing {
    /// The start of each vertex along the flow, and its band. `get_alignment` returns the fraction of a rank's spare
    /// depth that precedes a vertex. With a `band_count` above 1 the ranks wrap like lines of text.
    pub fn stack_ranks(
        &mut self,
        vertices: &[Vertex],
        arcs: &[Arc],
        get_alignment: impl Fn(usize) -> f64,
        spacing: u8,
        band_count: usize,
    ) -> Vec<(f64, usize)> {
        let rank_count = self.ranks.iter().max().map_or(0, |last| last + 1);
        let (mut depths, mut gaps) = (vec![0.0_f64; rank_count], vec![EDGE_GAP - 10.0; rank_count]);
        for (vertex, &rank) in vertices.iter().zip(&self.ranks) {
            depths[rank] = depths[rank].max(vertex.depth);
        }
        // The number of arcs that span the gap after each rank.
        let mut spanning = vec![0_i64; rank_count + 1];
        for arc in arcs {
            let (first, last) =
                (self.ranks[arc.from].min(self.ranks[arc.to]), self.ranks[arc.from].max(self.ranks[arc.to]));
            spanning[first] += 1;
            spanning[last] -= 1;
            if last == first + 1 {
                let sideways =
                    (self.cross_positions[arc.from] + arc.ports[0] - self.cross_positions[arc.to] - arc.ports[1]).abs();
                let bend_gap = (60.0 + sideways / 8.0).min(MAX_BEND_GAP);
                let label_gap = if arc.label_depth > 0.0 {
                    arc.label_depth + LABEL_CLEARANCE + (sideways / 12.0).min(GAP)
                } else {
                    0.0
                };
                gaps[first] = gaps[first].max((bend_gap.max(label_gap) / 20.0).round() * 20.0);
            }
        }
        (1..rank_count).for_each(|rank| spanning[rank] += spanning[rank - 1]);
        for (gap, _) in gaps.iter_mut().zip(&spanning).filter(|(_, count)| **count > 1) {
            *gap += 50.0 * f64::from(spacing);
        }

        let band_length = depths.iter().chain(&gaps).sum::<f64>() / band_count as f64;
        let (mut starts, mut start, mut band) = (Vec::with_capacity(rank_count), 0.0, 0);
        for rank in 0..rank_count {
            starts.push((start, band));
            start += depths[rank] + gaps[rank];
            let next_depth = depths.get(rank + 1).unwrap_or(&0.0);
            if band + 1 < band_count && start + next_depth / 2.0 > band_length && spanning[rank] <= 1 {
                (start, band) = (0.0, band + 1);
            }
        }
        if band > 0 {
            let has_labels = arcs.iter().any(|arc| arc.label_depth > 0.0);
            let bands: Vec<usize> = self.ranks.iter().map(|&rank| starts[rank].1).collect();
            self.separate_bands(vertices, &bands, band + 1, EDGE_GAP + if has_labels { 1.5 * GAP } else { 30.0 });
        }
        let locate = |(vertex, &rank): (&Vertex, &usize)| {
            (starts[rank].0 + get_alignment(rank) * (depths[rank] - vertex.depth), starts[rank].1)
        };
        vertices.iter().zip(&self.ranks).map(locate).collect()
    }

    fn separate_bands(&mut self, vertices: &[Vertex], bands: &[usize], band_count: usize, gap: f64) {
        let mut spans = vec![(f64::INFINITY, f64::NEG_INFINITY); band_count];
        for ((vertex, center), &band) in vertices.iter().zip(&self.cross_positions).zip(bands) {
            let (min, max) = spans[band];
            spans[band] = (min.min(center - vertex.breadth / 2.0), max.max(center + vertex.breadth / 2.0));
        }
        let (mut shifts, mut next_start) = (Vec::new(), 0.0);
        for (min, max) in spans {
            shifts.push(next_start - min);
            next_start += (max - min).max(0.0) + gap;
        }
        self.cross_positions.iter_mut().zip(bands).for_each(|(center, &band)| *center += shifts[band]);
    }

    /// Mirrors the drawing if its cross positions correlate negatively with the attractions.
    pub fn mirror_towards_attractions(&mut self, vertices: &[Vertex]) {
        let list_attracted = || {
            vertices
                .iter()
                .zip(&self.cross_positions)
                .filter_map(|(vertex, &center)| Some((vertex.attraction?, center)))
        };
        let mean =
            list_attracted().map(|(attraction, _)| attraction).sum::<f64>() / list_attracted().count().max(1) as f64;
        if list_attracted().map(|(attraction, center)| (attraction - mean) * center).sum::<f64>() < -1.0 {
            self.cross_positions.iter_mut().for_each(|center| *center = -*center);
        }
    }
}
