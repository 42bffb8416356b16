//! Orders the vertices of each rank to minimize crossings, starting from the intended order and returning to it on ties.

use super::ranked::{Arc, Vertex};
use crate::layout::LayoutError;
use crate::layout::progress::ProgressTracker;
use fastrand::Rng;

/// An arc that skips this many ranks gets no dummy vertices. Its curve would not follow them anyway.
const MAX_SKIPPED_RANKS: usize = 6;
/// Comparing two hubs takes the product of their degrees, so only this many segments of each are compared.
const MAX_COMPARED_SEGMENTS: usize = 16;

/// The vertices, followed by one dummy vertex for each rank that an arc skips.
pub(super) struct Layers {
    /// The vertices of each rank, in order.
    pub layers: Vec<Vec<usize>>,
    /// The index of each vertex in its layer.
    pub indices: Vec<usize>,
    pub breadths: Vec<f64>,
    /// The segments from each vertex to the previous layer, and to the next.
    pub segments: [Vec<Vec<Segment>>; 2],
    ranks: Vec<usize>,
}

/// The part of an arc between two adjacent layers, seen from one of its ends.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub neighbor: usize,
    own_port: f64,
    neighbor_port: f64,
    /// The cross position of this vertex relative to the neighbor when the segment is straight.
    pub straight_offset: f64,
    /// Whether its arc skips a rank.
    pub is_long: bool,
    pub is_main: bool,
}

/// A vertex with an entry of [`Arc::ports`] and of [`Arc::offsets`].
type SegmentEnd = (usize, f64, f64);

impl Layers {
    pub fn new(vertices: &[Vertex], arcs: &[Arc], ranks: &[usize]) -> Self {
        let mut layers = Self {
            layers: vec![Vec::new(); ranks.iter().max().map_or(0, |last| last + 1)],
            indices: Vec::new(),
            breadths: vertices.iter().map(|vertex| vertex.breadth).collect(),
            segments: [vec![Vec::new(); vertices.len()], vec![Vec::new(); vertices.len()]],
            ranks: ranks.to_vec(),
        };
        for arc in arcs {
            let (mut upper, mut lower) =
                ((arc.from, arc.ports[0], arc.offsets[0]), (arc.to, arc.ports[1], arc.offsets[1]));
            if ranks[arc.from] > ranks[arc.to] {
                std::mem::swap(&mut upper, &mut lower);
            }
            let skipped = ranks[upper.0] + 1..ranks[lower.0];
            let is_long = !skipped.is_empty();
            if skipped.len() >= MAX_SKIPPED_RANKS {
                continue;
            }
            for rank in skipped {
                let dummy = (layers.ranks.len(), 0.0, 0.0);
                layers.ranks.push(rank);
                layers.breadths.push(0.0);
                layers.segments.iter_mut().for_each(|segments| segments.push(Vec::new()));
                layers.add_segment(std::mem::replace(&mut upper, dummy), dummy, is_long, false);
            }
            layers.add_segment(upper, lower, is_long, arc.is_main);
        }
        layers.indices = vec![0; layers.ranks.len()];
        layers
    }

    fn add_segment(&mut self, upper: SegmentEnd, lower: SegmentEnd, is_long: bool, is_main: bool) {
        for (segments, (own, other)) in self.segments.iter_mut().zip([(lower, upper), (upper, lower)]) {
            let straight_offset = other.2 - own.2;
            segments[own.0].push(Segment {
                neighbor: other.0,
                own_port: own.1,
                neighbor_port: other.1,
                straight_offset,
                is_long,
                is_main,
            });
        }
    }

    /// Orders the layers by barycenter sweeps. With `random`, they start from a shuffled order.
    pub fn order_vertices(
        &mut self,
        vertices: &[Vertex],
        random: Option<Rng>,
        progress: &ProgressTracker,
    ) -> Result<(), LayoutError> {
        let mut roots: Vec<usize> = (0..vertices.len()).collect();
        roots.sort_by_key(|&vertex| !self.segments[0][vertex].is_empty());
        self.fill_depth_first(roots.clone(), 1..2);
        if vertices.iter().any(|vertex| vertex.attraction.is_some()) {
            (0..self.layers.len()).for_each(|rank| self.sort_layer(rank, |_, vertex| vertices.get(vertex)?.attraction));
        }
        let intended_indices = self.indices.clone();
        let mut best = (self.count_crossings(), self.layers.clone());
        if best.0 > 0 || random.is_some() {
            if let Some(mut random) = random {
                random.shuffle(&mut roots);
                self.segments.iter_mut().flatten().for_each(|segments| random.shuffle(segments));
                best.0 = usize::MAX;
            }
            // Following predecessors as well puts the sources of one target next to each other.
            self.fill_depth_first(roots, 0..2);
            let crossings = self.count_crossings();
            if crossings < best.0 {
                best = (crossings, self.layers.clone());
            }
        }
        let (mut sweep, mut failed_sweeps) = (0, 0);
        while best.0 > 0 && failed_sweeps < 2 && sweep < 8 {
            progress.check_cancelled()?;
            let side = sweep % 2;
            for step in 1..self.layers.len() {
                let rank = if side == 0 { step } else { self.layers.len() - 1 - step };
                self.sort_layer(rank, |layers, vertex| {
                    let segments = &layers.segments[side][vertex];
                    let sum: f64 = segments.iter().map(|segment| layers.locate_neighbor(segment)).sum();
                    (!segments.is_empty()).then(|| sum / segments.len() as f64)
                });
            }
            (0..2).take_while(|_| self.swap_adjacent(None)).count();
            let crossings = self.count_crossings();
            (sweep, failed_sweeps) = (sweep + 1, failed_sweeps + 1);
            if crossings < best.0 {
                (best, failed_sweeps) = ((crossings, self.layers.clone()), 0);
            }
        }
        self.layers = best.1;
        (0..self.layers.len()).for_each(|rank| self.update_indices(rank));
        if self.indices != intended_indices {
            self.restore_order(&intended_indices);
        }
        Ok(())
    }

    /// Moves the vertices towards `intended_indices` without adding crossings.
    fn restore_order(&mut self, intended_indices: &[usize]) {
        let pairs = self.layers.iter().flat_map(|layer| layer.array_windows());
        let agreement: i64 = pairs.map(|&[a, b]| if intended_indices[a] < intended_indices[b] { 1 } else { -1 }).sum();
        let has_ports =
            self.segments[0].iter().flatten().any(|segment| segment.own_port != 0.0 || segment.neighbor_port != 0.0);
        if agreement < 0 && !has_ports {
            self.layers.iter_mut().for_each(|layer| layer.reverse());
            (0..self.layers.len()).for_each(|rank| self.update_indices(rank));
        }
        (0..6).take_while(|_| self.swap_adjacent(Some(intended_indices))).count();
    }

    /// Fills the layers in the order of a traversal along `sides` of [`Layers::segments`]. A tree gets no crossing.
    fn fill_depth_first(&mut self, mut stack: Vec<usize>, sides: std::ops::Range<usize>) {
        self.layers.iter_mut().for_each(Vec::clear);
        let mut is_visited = vec![false; self.ranks.len()];
        stack.reverse();
        while let Some(vertex) = stack.pop() {
            if !std::mem::replace(&mut is_visited[vertex], true) {
                let layer = &mut self.layers[self.ranks[vertex]];
                self.indices[vertex] = layer.len();
                layer.push(vertex);
                stack.extend(
                    self.segments[sides.clone()]
                        .iter()
                        .flat_map(|segments| segments[vertex].iter().rev())
                        .map(|segment| segment.neighbor),
                );
            }
        }
    }

    /// The index of a segment's neighbor in its layer, with the port as a fraction.
    pub fn locate_neighbor(&self, segment: &Segment) -> f64 {
        self.indices[segment.neighbor] as f64 + segment.neighbor_port / (self.breadths[segment.neighbor] + 1.0)
    }

    /// Vertices without a key keep their indices.
    fn sort_layer(&mut self, rank: usize, get_key: impl Fn(&Self, usize) -> Option<f64>) {
        let mut keyed: Vec<(f64, usize)> =
            self.layers[rank].iter().filter_map(|&vertex| Some((get_key(self, vertex)?, vertex))).collect();
        let indices: Vec<usize> = keyed.iter().map(|&(_, vertex)| self.indices[vertex]).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        indices.into_iter().zip(keyed).for_each(|(index, (_, vertex))| self.layers[rank][index] = vertex);
        self.update_indices(rank);
    }

    fn update_indices(&mut self, rank: usize) {
        self.layers[rank].iter().enumerate().for_each(|(index, &vertex)| self.indices[vertex] = index);
    }

    /// Swaps adjacent vertices where that removes crossings, or adds none and restores the order of `preferred_indices`.
    /// Returns whether any were swapped.
    fn swap_adjacent(&mut self, preferred_indices: Option<&[usize]>) -> bool {
        let mut has_swapped = false;
        for rank in 0..self.layers.len() {
            for index in 1..self.layers[rank].len() {
                let (left, right) = (self.layers[rank][index - 1], self.layers[rank][index]);
                let mut gain = 0;
                for segments in &self.segments {
                    let locate_all = |vertex: usize| {
                        segments[vertex].iter().take(MAX_COMPARED_SEGMENTS).map(|segment| self.locate_neighbor(segment))
                    };
                    for first in locate_all(left) {
                        gain += locate_all(right)
                            .map(|second| i32::from(first > second) - i32::from(first < second))
                            .sum::<i32>();
                    }
                }
                if gain > 0 || (gain == 0 && preferred_indices.is_some_and(|indices| indices[left] > indices[right])) {
                    self.layers[rank].swap(index - 1, index);
                    self.indices.swap(left, right);
                    has_swapped = true;
                }
            }
        }
        has_swapped
    }

    fn count_crossings(&self) -> usize {
        let (mut ends, mut positions, mut buffer) = (Vec::new(), Vec::new(), Vec::new());
        let count_below_layer = |layer: &Vec<usize>| {
            positions.clear();
            for &vertex in layer {
                ends.extend(
                    self.segments[1][vertex].iter().map(|segment| (segment.own_port, self.locate_neighbor(segment))),
                );
                ends.sort_by(|a: &(f64, f64), b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
                positions.extend(ends.drain(..).map(|end| end.1));
            }
            count_inversions(&mut positions, &mut buffer)
        };
        self.layers.iter().map(count_below_layer).sum()
    }
}

/// Counts the pairs that are out of order, by merge sort.
fn count_inversions(values: &mut [f64], buffer: &mut Vec<f64>) -> usize {
    if values.is_sorted() {
        return 0;
    }
    let (left, right) = values.split_at_mut(values.len() / 2);
    let mut count = count_inversions(left, buffer) + count_inversions(right, buffer);
    buffer.clear();
    let mut remaining = &left[..];
    for &value in right.iter() {
        let smaller_count = remaining.iter().take_while(|&&other| other <= value).count();
        buffer.extend(&remaining[..smaller_count]);
        buffer.push(value);
        remaining = &remaining[smaller_count..];
        count += remaining.len();
    }
    buffer.extend(remaining);
    values.copy_from_slice(buffer);
    count
}
