//! Resolves node ids to indices. Of nodes with the same id, the first is used.

use canvas::Canvas;
use foldhash::{HashMap, HashMapExt};

/// The indices of each edge's source and target node, or `None` for a dangling edge.
pub(crate) fn resolve_endpoints(canvas: &Canvas) -> Vec<Option<(usize, usize)>> {
    if canvas.edges.is_empty() {
        return Vec::new();
    }
    let nodes = index_nodes_by_id(canvas);
    canvas.edges.iter().map(|edge| Some((*nodes.get(&*edge.from_node)?, *nodes.get(&*edge.to_node)?))).collect()
}

pub(crate) fn index_nodes_by_id(canvas: &Canvas) -> HashMap<&str, usize> {
    let mut nodes = HashMap::with_capacity(canvas.nodes.len());
    nodes.extend(canvas.nodes.iter().enumerate().rev().map(|(index, node)| (node.id.as_str(), index)));
    nodes
}
