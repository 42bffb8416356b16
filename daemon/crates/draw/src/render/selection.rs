//! Extracts part of a canvas for export.

use super::RenderError;
use super::view::check_ids_exist;
use canvas::Canvas;
use foldhash::HashSet;

/// Returns the nodes in `ids`, the ends of the edges in `ids`, the members of the groups among those, and every edge
/// between two of the returned nodes.
pub fn extract_selection(canvas: &Canvas, ids: &[String]) -> Result<Canvas, RenderError> {
    check_ids_exist(canvas, ids)?;
    let mut selected_ids: HashSet<&String> = ids.iter().collect();
    for edge in &canvas.edges {
        if selected_ids.contains(&edge.id) {
            selected_ids.extend([&edge.from_node, &edge.to_node]);
        }
    }
    let parents = canvas.parents();
    let is_selected = |index: usize| {
        std::iter::successors(Some(index), |&index| parents[index])
            .any(|index| selected_ids.contains(&canvas.nodes[index].id))
    };
    let nodes: Vec<_> =
        (0..canvas.nodes.len()).filter(|&index| is_selected(index)).map(|index| canvas.nodes[index].clone()).collect();
    let node_ids: HashSet<&String> = nodes.iter().map(|node| &node.id).collect();
    let edges = canvas
        .edges
        .iter()
        .filter(|edge| node_ids.contains(&edge.from_node) && node_ids.contains(&edge.to_node))
        .cloned()
        .collect();
    Ok(Canvas { nodes, edges })
}
