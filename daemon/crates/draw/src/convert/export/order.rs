//! The order in which an export lists the nodes: along the edges, with each group's members together.

use super::resolve_edges;
use canvas::Canvas;
use std::iter::successors;

/// Each node's index and the number of groups that contain it. A group directly precedes its members.
pub(super) fn compute_reading_order(canvas: &Canvas, parents: &[Option<usize>]) -> Vec<(usize, usize)> {
    let node_count = canvas.nodes.len();
    // Obsidian reorders the nodes in a file, so ties are broken by position.
    let mut by_position: Vec<usize> = (0..node_count).collect();
    by_position.sort_by(|&a, &b| {
        let (a, b) = (canvas.nodes[a].rect, canvas.nodes[b].rect);
        a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x))
    });
    // The last entry has the top-level nodes.
    let mut members = vec![Vec::new(); node_count + 1];
    for node in by_position {
        members[parents[node].unwrap_or(node_count)].push(node);
    }
    let mut graph = SiblingGraph::new(canvas, parents);
    let mut order = Vec::with_capacity(node_count);
    let mut pending = vec![(node_count, 0)];
    while let Some((node, depth)) = pending.pop() {
        if node < node_count {
            order.push((node, depth - 1));
        }
        pending.extend(graph.sort_topologically(&members[node]).into_iter().rev().map(|member| (member, depth + 1)));
    }
    order
}

/// The edges between siblings. An edge between members of different groups counts for the ancestors that are siblings.
struct SiblingGraph {
    targets: Vec<Vec<usize>>,
    in_degrees: Vec<usize>,
    is_listed: Vec<bool>,
}

impl SiblingGraph {
    /// An edge that leaves more groups than this does not affect the order.
    const MAX_ANCESTORS: usize = 16;

    fn new(canvas: &Canvas, parents: &[Option<usize>]) -> Self {
        let count = canvas.nodes.len();
        let mut graph =
            Self { targets: vec![Vec::new(); count], in_degrees: vec![0; count], is_listed: vec![false; count] };
        let list_ancestors = |node: usize| successors(Some(node), |&node| parents[node]).take(Self::MAX_ANCESTORS);
        for (_, from, to) in resolve_edges(canvas) {
            let mut pairs = list_ancestors(from).flat_map(|from| list_ancestors(to).map(move |to| (from, to)));
            if let Some((from, to)) = pairs.find(|&(from, to)| parents[from] == parents[to])
                && from != to
            {
                graph.targets[from].push(to);
                graph.in_degrees[to] += 1;
            }
        }
        graph
    }

    /// Each of `siblings` after those that point at it, following one branch to its end before the next.
    fn sort_topologically(&mut self, siblings: &[usize]) -> Vec<usize> {
        let mut ready: Vec<usize> = siblings.iter().rev().copied().filter(|&node| self.in_degrees[node] == 0).collect();
        // A cycle is entered where an edge reached it, and otherwise at its first node.
        let (mut reached, mut remaining) = (Vec::new(), siblings.iter().copied());
        let mut order = Vec::with_capacity(siblings.len());
        while let Some(node) = ready.pop().or_else(|| reached.pop()).or_else(|| remaining.next()) {
            if std::mem::replace(&mut self.is_listed[node], true) {
                continue;
            }
            order.push(node);
            for &target in self.targets[node].iter().rev() {
                self.in_degrees[target] -= 1;
                if self.in_degrees[target] == 0 { &mut ready } else { &mut reached }.push(target);
            }
        }
        order
    }
}
