//! Assigns a rank to each vertex of a connected graph, so that arcs point to higher ranks and their total length is minimal.
//!
//! This is the network simplex method of Gansner, Koutsofios, North and Vo (1993), with a cap on its steps.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// How many vertices and arcs the simplex steps may visit in all.
const MAX_VISITS: usize = 400_000;

#[derive(Clone, Copy)]
struct Arc {
    from: usize,
    to: usize,
    weight: i64,
}

struct Network {
    arcs: Vec<Arc>,
    incident_arcs: Vec<Vec<usize>>,
    ranks: Vec<i64>,
}

pub(super) fn assign_ranks(count: usize, pairs: &[(usize, usize)]) -> Vec<usize> {
    if pairs.is_empty() {
        return vec![0; count];
    }
    let arcs = merge_parallel_arcs(pairs);
    let mut incident_arcs = vec![Vec::new(); count];
    for (index, arc) in arcs.iter().enumerate() {
        incident_arcs[arc.from].push(index);
        incident_arcs[arc.to].push(index);
    }
    let mut network = Network { arcs, incident_arcs, ranks: vec![0; count] };
    for vertex in network.break_cycles() {
        let incoming =
            network.incident_arcs[vertex].iter().map(|&arc| network.arcs[arc]).filter(|arc| arc.to == vertex);
        network.ranks[vertex] = incoming.map(|arc| network.ranks[arc.from] + 1).max().unwrap_or(0);
    }
    if (0..network.arcs.len()).any(|arc| network.slack(arc) > 0) {
        let mut is_in_tree = network.build_tight_tree();
        let steps = (2 * count).min(MAX_VISITS / (count + network.arcs.len()));
        (0..steps).take_while(|_| network.exchange_tree_arc(&mut is_in_tree)).count();
    }
    let min_rank = network.ranks.iter().copied().min().unwrap_or(0);
    network.ranks.iter().map(|rank| (rank - min_rank) as usize).collect()
}

/// One arc for each pair of vertices. It has the direction of the majority of their arcs, or else of the first.
fn merge_parallel_arcs(pairs: &[(usize, usize)]) -> Vec<Arc> {
    let mut indices = BTreeMap::new();
    let mut arcs: Vec<(Arc, i64)> = Vec::new();
    for &(from, to) in pairs {
        let index = *indices.entry((from.min(to), from.max(to))).or_insert(arcs.len());
        if index == arcs.len() {
            arcs.push((Arc { from, to, weight: 0 }, 0));
        }
        let (arc, direction_votes) = &mut arcs[index];
        arc.weight += 1;
        *direction_votes += if arc.from == from { 1 } else { -1 };
    }
    arcs.into_iter()
        .map(|(arc, direction_votes)| if direction_votes < 0 { Arc { from: arc.to, to: arc.from, ..arc } } else { arc })
        .collect()
}

impl Network {
    fn slack(&self, arc: usize) -> i64 {
        self.ranks[self.arcs[arc].to] - self.ranks[self.arcs[arc].from] - 1
    }

    /// Reverses the back arcs of a depth-first search from the sources in their requested order, which are the arcs that
    /// an author regards as loops. Returns the vertices in topological order.
    fn break_cycles(&mut self) -> Vec<usize> {
        let count = self.ranks.len();
        let mut starts: Vec<usize> = (0..count).collect();
        starts.sort_by_cached_key(|&vertex| self.incident_arcs[vertex].iter().any(|&arc| self.arcs[arc].to == vertex));
        let (mut is_visited, mut finished, mut path) = (vec![false; count], Vec::new(), Vec::new());
        for start in starts {
            if !std::mem::replace(&mut is_visited[start], true) {
                path.push((start, self.incident_arcs[start].iter()));
            }
            while let Some((vertex, arcs)) = path.last_mut() {
                match arcs.map(|&arc| self.arcs[arc].to).find(|&to| !is_visited[to]) {
                    Some(next) => {
                        is_visited[next] = true;
                        path.push((next, self.incident_arcs[next].iter()));
                    }
                    None => {
                        finished.push(*vertex);
                        path.pop();
                    }
                }
            }
        }
        finished.reverse();
        let mut positions = vec![0; count];
        finished.iter().enumerate().for_each(|(index, &vertex)| positions[vertex] = index);
        for arc in self.arcs.iter_mut().filter(|arc| positions[arc.from] > positions[arc.to]) {
            (arc.from, arc.to) = (arc.to, arc.from);
        }
        finished
    }

    /// Grows a spanning tree of arcs without slack, moving the whole tree towards the nearest vertex at each step.
    fn build_tight_tree(&mut self) -> Vec<bool> {
        let (mut is_in_tree, mut is_visited) = (vec![false; self.arcs.len()], vec![false; self.ranks.len()]);
        // The ranks of visited vertices are relative to `offset`, so that moving them all is one addition.
        let (mut outgoing, mut incoming, mut offset) = (BinaryHeap::new(), BinaryHeap::new(), 0);
        let mut vertex = 0;
        loop {
            is_visited[vertex] = true;
            self.ranks[vertex] -= offset;
            for &arc in &self.incident_arcs[vertex] {
                let heap = if self.arcs[arc].from == vertex { &mut outgoing } else { &mut incoming };
                heap.push(Reverse((self.slack(arc), arc)));
            }
            let find_nearest = |heap: &mut BinaryHeap<Reverse<(i64, usize)>>, sign: i64| loop {
                let Reverse((slack, arc)) = *heap.peek()?;
                if !is_visited[self.arcs[arc].from] || !is_visited[self.arcs[arc].to] {
                    break Some((slack - sign * offset, arc, sign));
                }
                heap.pop();
            };
            let Some((slack, arc, sign)) =
                find_nearest(&mut outgoing, 1).into_iter().chain(find_nearest(&mut incoming, -1)).min()
            else {
                return is_in_tree;
            };
            offset += sign * slack;
            is_in_tree[arc] = true;
            vertex = if sign > 0 { self.arcs[arc].to } else { self.arcs[arc].from };
        }
    }

    /// Stretches one tree arc if that shortens other arcs by more. Returns whether there was one.
    fn exchange_tree_arc(&mut self, is_in_tree: &mut [bool]) -> bool {
        let count = self.ranks.len();
        // The tree in preorder, so that each subtree is a contiguous range.
        let (mut order, mut stack) = (Vec::with_capacity(count), vec![(0, usize::MAX, 0)]);
        let (mut positions, mut surplus, mut size) = (vec![0; count], vec![0; count], vec![1; count]);
        while let Some(visit @ (vertex, reached_by, _)) = stack.pop() {
            positions[vertex] = order.len();
            order.push(visit);
            for &index in &self.incident_arcs[vertex] {
                let arc = self.arcs[index];
                surplus[vertex] += if arc.from == vertex { arc.weight } else { -arc.weight };
                if is_in_tree[index] && index != reached_by {
                    stack.push((arc.from + arc.to - vertex, index, vertex));
                }
            }
        }
        let mut best_exchange = None;
        for &(vertex, arc, parent) in order[1..].iter().rev() {
            let is_tail = self.arcs[arc].from == vertex;
            let gain = if is_tail { -surplus[vertex] } else { surplus[vertex] };
            best_exchange = best_exchange.max((gain > 0).then_some((gain, vertex, arc, is_tail)));
            surplus[parent] += surplus[vertex];
            size[parent] += size[vertex];
        }
        let Some((_, vertex, leaving, is_tail)) = best_exchange else { return false };
        let subtree = positions[vertex]..positions[vertex] + size[vertex];
        let is_on_tail_side = |vertex: usize| subtree.contains(&positions[vertex]) == is_tail;
        let opposing = |&arc: &usize| !is_on_tail_side(self.arcs[arc].from) && is_on_tail_side(self.arcs[arc].to);
        let Some(entering) = (0..self.arcs.len()).filter(opposing).min_by_key(|&arc| self.slack(arc)) else {
            return false;
        };
        let shift = if is_tail { -self.slack(entering) } else { self.slack(entering) };
        order[subtree].iter().for_each(|visit| self.ranks[visit.0] += shift);
        (is_in_tree[leaving], is_in_tree[entering]) = (false, true);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::assign_ranks;

    #[test]
    fn a_source_is_ranked_directly_before_its_targets() {
        assert_eq!(assign_ranks(6, &[(0, 1), (1, 2), (2, 3), (4, 3), (4, 5)]), [0, 1, 2, 3, 2, 3]);
    }

    #[test]
    fn a_vertex_moves_to_the_side_with_more_arcs() {
        let pairs = [(0, 1), (1, 2), (2, 3), (2, 4), (0, 5), (5, 3), (5, 4)];
        assert_eq!(assign_ranks(6, &pairs), [0, 1, 2, 3, 3, 2]);
    }

    #[test]
    fn a_cycle_starts_at_its_first_vertex() {
        assert_eq!(assign_ranks(3, &[(0, 1), (1, 2), (2, 0)]), [0, 1, 2]);
    }
}
