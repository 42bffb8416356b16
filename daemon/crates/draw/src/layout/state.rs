//! The canvas during a layout: node positions, the group hierarchy, adjacency, and the caller's constraints.

use super::axis::Axis;
use super::disjoint_sets::DisjointSets;
use super::{LayoutError, Size, compute_bounds, compute_outline, get_group_label};
use crate::draft::{Constraint, NodeRequest};
use crate::edge_path::Sides;
use crate::endpoints::resolve_endpoints;
use crate::size;
use crate::spatial::{ABSENT, SpatialIndex};
use canvas::{Canvas, MAX_COORDINATE, Rect, Side};
use foldhash::{HashMap, HashSet};
use std::cell::OnceCell;

/// The maximum nesting depth of groups. Work grows with the depth, and no readable canvas comes near it.
pub(super) const MAX_NESTING: usize = 100;

/// Nodes and edges by their indices in the canvas. The top left corner of the nodes' outlines is the origin.
#[derive(Default)]
pub(super) struct Diagram {
    pub nodes: Vec<(usize, Rect)>,
    pub sides: Vec<(usize, Sides)>,
    pub size: Size,
    /// Comparable between diagrams of the same nodes.
    pub cost: f64,
}

pub(super) struct LayoutState {
    /// A node without a position keeps its size here.
    pub canvas: Canvas,
    /// [`ABSENT`] for a node without a position.
    pub index: SpatialIndex,
    pub endpoints: Vec<Option<(usize, usize)>>,
    /// The required parent of each node. Every move must keep the geometry consistent with it.
    pub parents: Vec<Option<usize>>,
    pub requests: HashMap<usize, NodeRequest>,
    /// The sides that the caller specified, by edge.
    pub fixed_sides: HashMap<usize, (Option<Side>, Option<Side>)>,
    /// The members of stored groups that are being moved. They keep their offsets in the group.
    pub carried: HashSet<usize>,
    /// Nodes that are left out of their group's diagram and placed after it.
    pub deferred: HashSet<usize>,
    /// The position of a node in the requested order, where that differs from its index.
    pub sort_keys: HashMap<usize, usize>,
    /// New sizes that the next diagram gives to cards.
    pub fitted_sizes: HashMap<usize, Size>,
    /// The edges whose sides a diagram has chosen.
    pub routed: HashSet<usize>,
    /// The number of diagrams that have been applied.
    pub diagram_count: usize,
    /// Contains every placed node. It never shrinks.
    extent: Option<Rect>,
    children: OnceCell<Vec<Vec<usize>>>,
    incident_edges: OnceCell<Vec<Vec<usize>>>,
}

impl LayoutState {
    /// `move_count` is an estimate of the number of nodes that will search for a position.
    pub fn new(canvas: Canvas, parents: Vec<Option<usize>>, unplaced: &[usize], move_count: usize) -> Self {
        let mut rects: Vec<Rect> = canvas.nodes.iter().map(|node| node.rect).collect();
        unplaced.iter().for_each(|&node| rects[node] = ABSENT);
        Self {
            extent: compute_bounds(rects.iter().copied().filter(|rect| rect.x.is_finite())),
            index: SpatialIndex::new(rects, 10 * move_count),
            endpoints: resolve_endpoints(&canvas),
            canvas,
            parents,
            requests: HashMap::default(),
            fixed_sides: HashMap::default(),
            carried: HashSet::default(),
            deferred: HashSet::default(),
            sort_keys: HashMap::default(),
            fitted_sizes: HashMap::default(),
            routed: HashSet::default(),
            diagram_count: 0,
            children: OnceCell::new(),
            incident_edges: OnceCell::new(),
        }
    }

    pub fn id(&self, node: usize) -> &str {
        &self.canvas.nodes[node].id
    }

    pub fn rect(&self, node: usize) -> Rect {
        self.canvas.nodes[node].rect
    }

    /// A node's box including its group label.
    pub fn outline(&self, node: usize) -> Rect {
        compute_outline(self.rect(node), get_group_label(&self.canvas.nodes[node]).is_some())
    }

    pub fn extent(&self) -> Option<Rect> {
        self.extent
    }

    pub fn is_group(&self, node: usize) -> bool {
        self.canvas.nodes[node].is_group()
    }

    pub fn is_placed(&self, node: usize) -> bool {
        self.index.rects()[node].x.is_finite()
    }

    pub fn get_size_constraint(&self, node: usize, axis: Axis) -> Constraint {
        self.requests.get(&node).map_or(Constraint::Stored, |request| axis.select((request.width, request.height)))
    }

    pub fn get_fixed_start(&self, node: usize, axis: Axis) -> Option<f64> {
        let request = self.requests.get(&node)?;
        (axis.select((request.x, request.y)) == Constraint::Fixed).then(|| axis.start(&self.rect(node)))
    }

    pub fn get_fixed_size(&self, node: usize, axis: Axis) -> Option<f64> {
        (self.get_size_constraint(node, axis) == Constraint::Fixed).then(|| axis.size(&self.rect(node)))
    }

    pub fn has_fixed_coordinate(&self, node: usize) -> bool {
        Axis::BOTH.iter().any(|&axis| self.get_fixed_start(node, axis).is_some())
    }

    /// Whether moving `node` along `axis` would change a fixed coordinate of it or of a descendant.
    pub fn is_pinned(&self, node: usize, axis: Axis) -> bool {
        self.collect_subtrees(&[node]).into_iter().any(|node| self.get_fixed_start(node, axis).is_some())
    }

    pub fn children(&self, node: usize) -> &[usize] {
        if !self.is_group(node) {
            return &[];
        }
        let lists = self.children.get_or_init(|| {
            let mut lists = vec![Vec::new(); self.parents.len()];
            for (child, parent) in self.parents.iter().enumerate() {
                parent.iter().for_each(|&parent| lists[parent].push(child));
            }
            lists
        });
        &lists[node]
    }

    /// The placed members of `parent`, or the placed top-level nodes.
    pub fn list_placed_members(&self, parent: Option<usize>) -> Vec<usize> {
        match parent {
            Some(parent) => self.children(parent).iter().copied().filter(|&node| self.is_placed(node)).collect(),
            None => {
                (0..self.parents.len()).filter(|&node| self.parents[node].is_none() && self.is_placed(node)).collect()
            }
        }
    }

    pub fn incident_edges(&self, node: usize) -> &[usize] {
        let lists = self.incident_edges.get_or_init(|| {
            let mut lists = vec![Vec::new(); self.parents.len()];
            for (edge, from, to) in self.edges() {
                lists[from].push(edge);
                lists[to].extend((from != to).then_some(edge));
            }
            lists
        });
        &lists[node]
    }

    /// Each edge that is not dangling, with its source and target.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.endpoints.iter().enumerate().filter_map(|(edge, ends)| ends.map(|(from, to)| (edge, from, to)))
    }

    /// The other end of each edge of `node`, without self-loops: the edge, that node, and whether it is the target.
    pub fn neighbors(&self, node: usize) -> impl Iterator<Item = (usize, usize, bool)> {
        self.incident_edges(node).iter().filter_map(move |&edge| {
            let (from, to) = self.endpoints[edge]?;
            (from != to).then_some((edge, from + to - node, from == node))
        })
    }

    /// The source of the edges that end at `node`, if they all have the same one.
    pub fn find_only_source(&self, node: usize) -> Option<usize> {
        let mut sources = self.neighbors(node).filter(|&(.., is_target)| !is_target).map(|(_, source, _)| source);
        sources.next().filter(|&first| sources.all(|source| source == first))
    }

    /// Zero for an edge without a label.
    pub fn measure_label(&self, edge: usize) -> Size {
        self.canvas.edges[edge].label.as_deref().map_or((0.0, 0.0), size::measure_edge_label)
    }

    /// The groups that contain a node, innermost first.
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[node], |&group| self.parents[group])
    }

    /// These nodes and their descendants, in preorder.
    pub fn collect_subtrees(&self, nodes: &[usize]) -> Vec<usize> {
        let (mut collected, mut stack) = (Vec::new(), nodes.iter().rev().copied().collect::<Vec<_>>());
        while let Some(node) = stack.pop() {
            collected.push(node);
            stack.extend(self.children(node).iter().rev());
        }
        collected
    }

    /// Partitions `nodes` by parent, keeping their order. The deepest come first, so that a group's size is final
    /// before the group itself is processed.
    pub fn group_by_parent(&self, mut nodes: Vec<usize>) -> Vec<Vec<usize>> {
        nodes.sort_by_cached_key(|&node| (std::cmp::Reverse(self.ancestors(node).count()), self.parents[node]));
        nodes.chunk_by(|&a, &b| self.parents[a] == self.parents[b]).map(<[usize]>::to_vec).collect()
    }

    /// The pairs of indices into `siblings` that an edge connects, directly or through descendants.
    pub fn list_connected_pairs(&self, siblings: &[usize]) -> Vec<(usize, usize)> {
        let subtree = |(index, &node)| self.collect_subtrees(&[node]).into_iter().map(move |inner| (inner, index));
        let owners: Vec<(usize, usize)> = siblings.iter().enumerate().flat_map(subtree).collect();
        let owner_by_node: HashMap<usize, usize> = owners.iter().copied().collect();
        let pairs = owners.iter().flat_map(|&(node, owner)| {
            let targets =
                self.incident_edges(node).iter().filter_map(|&edge| owner_by_node.get(&self.endpoints[edge]?.1));
            targets.filter(move |&&other| other != owner).map(move |&other| (owner, other))
        });
        pairs.collect()
    }

    /// Partitions `siblings` into connected components, keeping their order.
    pub fn split_components(&self, siblings: &[usize]) -> Vec<Vec<usize>> {
        let sets = DisjointSets::from_pairs(siblings.len(), self.list_connected_pairs(siblings)).into_sets();
        sets.into_iter().map(|set| set.into_iter().map(|index| siblings[index]).collect()).collect()
    }

    /// Rejects a group that contains itself, and nesting deeper than [`MAX_NESTING`].
    pub fn check_nesting(&self, mut nodes: impl Iterator<Item = usize>) -> Result<(), LayoutError> {
        let Some(group) = nodes.find_map(|node| self.ancestors(node).nth(MAX_NESTING)) else { return Ok(()) };
        let id = self.id(group);
        Err(match self.ancestors(group).take(self.parents.len()).any(|ancestor| ancestor == group) {
            true => LayoutError::Invalid(format!("The group \"{id}\" would be inside itself. Change its parent.")),
            false => LayoutError::TooLarge(format!(
                "Groups are nested more than {MAX_NESTING} deep in \"{id}\". Reduce the nesting."
            )),
        })
    }

    pub fn set_rect(&mut self, node: usize, rect: Rect) {
        self.index.flush();
        self.set_rect_without_flush(node, rect);
    }

    /// For a batch of nodes. The last batch of a layout then never updates the R-tree.
    pub fn set_rect_without_flush(&mut self, node: usize, rect: Rect) {
        self.canvas.nodes[node].rect = rect;
        self.extent = compute_bounds(self.extent.into_iter().chain([rect]));
        self.index.set(node, rect);
    }

    /// Removes a node from the spatial index until its box is set again.
    pub fn unplace(&mut self, node: usize) {
        self.index.set(node, ABSENT);
    }

    /// Moves a node and its placed descendants.
    pub fn translate_subtree(&mut self, node: usize, (dx, dy): Size) {
        for node in self.collect_subtrees(&[node]) {
            if self.is_placed(node) && (dx, dy) != (0.0, 0.0) {
                self.set_rect(node, self.rect(node).translated(dx, dy));
            }
        }
    }

    /// Places a diagram's nodes with its origin at `x`, `y`, and stores its edges' sides.
    pub fn apply_diagram(&mut self, diagram: &Diagram, x: f64, y: f64) {
        for &(node, rect) in &diagram.nodes {
            // A fixed fractional coordinate must stay exact, and must not propagate to other nodes.
            let rect = Axis::BOTH.into_iter().fold(rect.translated(x, y), |rect, axis| {
                axis.with_start(&rect, self.get_fixed_start(node, axis).unwrap_or(axis.start(&rect).round()))
            });
            self.set_rect_without_flush(node, rect);
        }
        self.set_sides(&diagram.sides);
        self.routed.extend(diagram.sides.iter().map(|&(edge, _)| edge));
        self.diagram_count += 1;
    }

    pub fn set_sides(&mut self, sides: &[(usize, Sides)]) {
        for &(edge, (from_side, to_side)) in sides {
            let edge = &mut self.canvas.edges[edge];
            (edge.from_side, edge.to_side) = (Some(from_side), Some(to_side));
        }
    }

    /// The finished canvas, or an error if one of `nodes` has a coordinate beyond [`MAX_COORDINATE`].
    pub fn into_canvas(self, mut nodes: impl Iterator<Item = usize>) -> Result<Canvas, LayoutError> {
        let allowed = Rect::default().inflated(MAX_COORDINATE);
        match nodes.find(|&node| !allowed.contains(&Rect { width: 0.0, height: 0.0, ..self.rect(node) })) {
            None => Ok(self.canvas),
            Some(node) => Err(LayoutError::TooLarge(format!(
                "\"{}\" would lie more than {MAX_COORDINATE} from the origin. Use smaller coordinates and sizes.",
                self.id(node)
            ))),
        }
    }
}
