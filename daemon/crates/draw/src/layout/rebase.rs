//! Applies a layout to a canvas that was edited while the layout was computed.

use super::{Control, LayoutError, Options, complete_draft};
use crate::draft::{Constraint, Draft, NodeRequest};
use crate::endpoints::{index_nodes_by_id, resolve_endpoints};
use crate::spatial::SpatialIndex;
use canvas::{Canvas, Edge};
use foldhash::HashMap;

/// `current` with the boxes and sides that changed from `base` to `arranged`.
///
/// A node that was added, moved or resized since `base` is unchanged, unless it would overlap another node or change
/// its group. Then it is placed like a new node.
pub fn rebase_layout(
    base: &Canvas,
    arranged: &Canvas,
    mut current: Canvas,
    control: Control,
) -> Result<Canvas, LayoutError> {
    let parents = current.parents();
    let (base_nodes, mut edited) = (index_nodes_by_id(base), Vec::new());
    for (index, node) in current.nodes.iter_mut().enumerate() {
        match base_nodes.get(node.id.as_str()).filter(|&&base_index| base.nodes[base_index].rect == node.rect) {
            Some(&base_index) => node.rect = arranged.nodes[base_index].rect,
            None => edited.push(index),
        }
    }
    let base_edges: HashMap<&str, usize> =
        base.edges.iter().enumerate().map(|(index, edge)| (edge.id.as_str(), index)).collect();
    let have_same_ends = |a: &Edge, b: &Edge| {
        (&a.from_node, a.from_side, &a.to_node, a.to_side) == (&b.from_node, b.from_side, &b.to_node, b.to_side)
    };
    for edge in &mut current.edges {
        if let Some(&index) =
            base_edges.get(edge.id.as_str()).filter(|&&index| have_same_ends(&base.edges[index], edge))
        {
            (edge.from_side, edge.to_side) = (arranged.edges[index].from_side, arranged.edges[index].to_side);
        }
    }

    let ancestors = |node: usize| std::iter::successors(parents[node], |&group| parents[group]);
    let mut is_misplaced: Vec<bool> =
        current.parents().iter().zip(&parents).map(|(actual, expected)| actual != expected).collect();
    let index = SpatialIndex::new(current.nodes.iter().map(|node| node.rect).collect(), edited.len());
    for node in edited {
        let is_unrelated = |other: usize| {
            other != node
                && !ancestors(node).any(|group| group == other)
                && !ancestors(other).any(|group| group == node)
        };
        is_misplaced[node] |= index.find(&current.nodes[node].rect, is_unrelated).is_some();
    }
    let needs_position: Vec<bool> =
        (0..parents.len()).map(|node| ancestors(node).chain([node]).any(|node| is_misplaced[node])).collect();
    let requests = (0..parents.len()).filter(|&node| needs_position[node]).map(|node| {
        let size = if current.nodes[node].is_group() { Constraint::Auto } else { Constraint::Fixed };
        let parent = parents[node].map(|parent| current.nodes[parent].id.clone());
        NodeRequest { width: size, height: size, ..NodeRequest::auto(node, parent) }
    });
    let requests = requests.collect();
    let endpoints = resolve_endpoints(&current);
    let is_affected =
        |&edge: &usize| endpoints[edge].is_some_and(|(from, to)| needs_position[from] || needs_position[to]);
    let new_edges: Vec<usize> = (0..endpoints.len()).filter(is_affected).collect();
    new_edges.iter().for_each(|&edge| (current.edges[edge].from_side, current.edges[edge].to_side) = (None, None));
    complete_draft(Draft { canvas: current, requests, new_edges, ..Draft::default() }, &Options::default(), control)
}
