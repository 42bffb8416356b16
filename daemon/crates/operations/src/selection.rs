//! The nodes and edges that a read selects, and their division into pages.

use crate::{Budget, OperationError, Result};
use canvas::{Canvas, Document, Kind};
use foldhash::{HashMap, HashSet};

/// A node with more outgoing edges than this would overflow a page, so they are paged with their targets.
const MAX_OUTGOING_EDGES: usize = 100;

/// Indices in the file, in ascending order.
#[derive(Default)]
pub struct Selection {
    pub nodes: Vec<usize>,
    pub edges: Vec<usize>,
}

pub struct Filter<'a> {
    pub ids: Option<&'a [String]>,
    /// A node's id, and the largest distance from it in edges.
    pub around: Option<(&'a str, u32)>,
    pub group: Option<&'a str>,
}

impl Selection {
    /// The nodes that any part of `filter` matches, the edges between them, and the edges in `filter.ids`.
    /// Also returns the entries of `filter.ids` that match nothing.
    pub fn from_filter(document: &Document, filter: &Filter) -> Result<(Self, Vec<String>)> {
        if filter.ids.is_none() && filter.around.is_none() && filter.group.is_none() {
            let [nodes, edges] = Kind::BOTH.map(|kind| (0..document.count(kind)).collect());
            return Ok((Self { nodes, edges }, Vec::new()));
        }
        let canvas = document.canvas();
        let requested_ids: HashSet<&str> = filter.ids.into_iter().flatten().map(String::as_str).collect();
        let neighbors = filter.around.map(|(id, depth)| find_neighbors(&canvas, id, depth)).transpose()?;
        let find_group = |id| {
            let group = canvas.nodes.iter().find(|node| node.is_group() && node.id == id);
            group.ok_or_else(|| OperationError::element_not_found("group", id))
        };
        let group = filter.group.map(find_group).transpose()?;
        let is_selected = |node: &canvas::Node| {
            requested_ids.contains(node.id.as_str())
                || neighbors.as_ref().is_some_and(|neighbors| neighbors.contains(node.id.as_str()))
                || group.is_some_and(|group| group.id == node.id || group.rect.holds(&node.rect))
        };
        let nodes: Vec<_> = (0..canvas.nodes.len()).filter(|&index| is_selected(&canvas.nodes[index])).collect();
        let mut selected_ids: HashSet<&str> = nodes.iter().map(|&index| canvas.nodes[index].id.as_str()).collect();
        let is_selected = |edge: &canvas::Edge| {
            requested_ids.contains(edge.id.as_str())
                || selected_ids.contains(edge.from_node.as_str()) && selected_ids.contains(edge.to_node.as_str())
        };
        let edges: Vec<_> = (0..canvas.edges.len()).filter(|&index| is_selected(&canvas.edges[index])).collect();
        selected_ids.extend(edges.iter().map(|&index| canvas.edges[index].id.as_str()));
        let missing_ids = filter.ids.into_iter().flatten().filter(|id| !selected_ids.contains(id.as_str()));
        Ok((Self { nodes, edges }, missing_ids.cloned().collect()))
    }

    /// For each selected node, the selected edges that start at it; and the edges whose source is not selected.
    pub fn group_edges_by_source(&self, canvas: &Canvas) -> (Vec<Vec<usize>>, Vec<usize>) {
        let offsets = self.map_ids_to_offsets(canvas);
        let (mut outgoing, mut others) = (vec![Vec::new(); self.nodes.len()], Vec::new());
        for &edge in &self.edges {
            offsets
                .get(canvas.edges[edge].from_node.as_str())
                .map_or(&mut others, |&node| &mut outgoing[node])
                .push(edge);
        }
        (outgoing, others)
    }

    fn map_ids_to_offsets<'a>(&self, canvas: &'a Canvas) -> HashMap<&'a str, usize> {
        self.nodes.iter().enumerate().rev().map(|(offset, &index)| (canvas.nodes[index].id.as_str(), offset)).collect()
    }

    /// Assigns each edge to one node, so that the pages together contain each edge once.
    fn assign_edges(&self, canvas: &Canvas) -> Vec<Vec<usize>> {
        let (mut assigned, mut unassigned) = self.group_edges_by_source(canvas);
        assigned.resize(self.nodes.len().max(1), Vec::new());
        for edges in assigned.iter_mut().filter(|edges| edges.len() > MAX_OUTGOING_EDGES) {
            unassigned.append(edges);
        }
        let offsets = if unassigned.is_empty() { HashMap::default() } else { self.map_ids_to_offsets(canvas) };
        for index in unassigned {
            let edge = &canvas.edges[index];
            let ends = [&edge.to_node, &edge.from_node].into_iter().filter_map(|id| offsets.get(id.as_str()).copied());
            let owner = ends.min_by_key(|&node| assigned[node].len());
            assigned[owner.unwrap_or(0)].push(index);
        }
        assigned
    }

    /// At most `limit` nodes from `offset` with their edges. `measure` returns what an element takes of `budget`.
    pub fn take_page(
        &self,
        canvas: &Canvas,
        (offset, limit): (usize, usize),
        mut budget: Budget,
        measure: impl Fn(Kind, usize) -> usize,
    ) -> Self {
        let mut page = Self::default();
        for (offset, edges) in self.assign_edges(canvas).into_iter().enumerate().skip(offset).take(limit) {
            let node = self.nodes.get(offset).copied();
            let edge_bytes: usize = edges.iter().map(|&index| measure(Kind::Edge, index)).sum();
            if !budget.consume(node.map_or(0, |index| measure(Kind::Node, index)) + edge_bytes) {
                break;
            }
            page.nodes.extend(node);
            page.edges.extend(edges);
        }
        page.edges.sort_unstable();
        page
    }
}

/// The ids of the nodes within `depth` edges of the node `id`, including itself.
fn find_neighbors<'a>(canvas: &'a Canvas, id: &str, depth: u32) -> Result<HashSet<&'a str>> {
    let center = canvas.nodes.iter().find(|node| node.id == id);
    let center = center.ok_or_else(|| OperationError::element_not_found("node", id))?.id.as_str();
    let mut adjacency = HashMap::<&str, Vec<&str>>::default();
    // Depth 1 needs only the center's own edges, which avoids a large table.
    for edge in canvas.edges.iter().filter(|edge| depth > 1 || edge.from_node == id || edge.to_node == id) {
        adjacency.entry(&edge.from_node).or_default().push(&edge.to_node);
        adjacency.entry(&edge.to_node).or_default().push(&edge.from_node);
    }
    let (mut visited, mut frontier) = (HashSet::from_iter([center]), vec![center]);
    for _ in 0..depth {
        let adjacent = frontier.iter().filter_map(|id| adjacency.get(id)).flatten().copied();
        frontier = adjacent.filter(|id| visited.insert(id)).collect();
        if frontier.is_empty() {
            break;
        }
    }
    Ok(visited)
}
