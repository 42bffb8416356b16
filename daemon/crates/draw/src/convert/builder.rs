//! Collects the nodes, edges and warnings of an import, and enforces its limits.

use super::warning::record_dropped;
use super::{Feature, Import, ImportError, ImportOptions, MAX_ELEMENTS, MAX_GROUP_DEPTH, Palette, Warning, palette};
use crate::draft::NodeRequest;
use crate::layout::{Direction, Options};
use crate::style;
use canvas::{Color, Edge, Node};
use foldhash::{HashMap, HashSet};
use std::iter::successors;

#[derive(Default)]
pub(super) struct Builder {
    pub options: Options,
    pub warnings: Vec<Warning>,
    /// Markdown.
    pub title: Option<String>,
    nodes: Vec<PendingNode>,
    edges: Vec<(Edge, Option<Color>)>,
    ids_by_name: HashMap<String, String>,
    used_ids: HashSet<String>,
}

/// A node with its layout request. `node.color` is the colour that the source specifies.
pub(super) struct PendingNode {
    pub node: Node,
    /// The id of the node's group.
    pub parent: Option<String>,
    /// For a group: the direction of the edges between its members.
    pub direction: Option<Direction>,
    /// The colour under [`Palette::Auto`], if it is not the one that [`palette::choose_colors`] gives.
    pub palette_color: Option<Color>,
    /// Whether `node.rect` is final. The palette gives such a node only its `palette_color`.
    is_positioned: bool,
}

impl Builder {
    /// The id for a name in the source. It equals the name, so that a caller can use it in later edits, except that
    /// `-` becomes `_`: the Advanced Canvas plugin reserves `-`.
    pub fn get_id(&mut self, name: &str) -> String {
        if let Some(id) = self.ids_by_name.get(name) {
            return id.clone();
        }
        let id = self.generate_id(name);
        self.ids_by_name.insert(name.to_owned(), id.clone());
        id
    }

    /// An unused id that starts with `prefix`.
    pub fn generate_id(&mut self, prefix: &str) -> String {
        let prefix = super::mermaid::unmask_text(prefix).replace(|c: char| c == '-' || c.is_control(), "_");
        let mut id = if prefix.is_empty() { "n".to_owned() } else { prefix };
        while !self.used_ids.insert(id.clone()) {
            id = format!("{id}_{}", self.used_ids.len());
        }
        id
    }

    /// Adds a node that the layout sizes and positions.
    pub fn add_node(&mut self, node: Node) -> Result<&mut PendingNode, ImportError> {
        if self.nodes.len() == MAX_ELEMENTS {
            return Err(ImportError::exceeds_limit(format_args!("{MAX_ELEMENTS} nodes")));
        }
        let pending = PendingNode { node, parent: None, direction: None, palette_color: None, is_positioned: false };
        Ok(self.nodes.push_mut(pending))
    }

    /// Adds a node whose rectangle is final.
    pub fn add_positioned_node(&mut self, node: Node, palette_color: Option<Color>) -> Result<(), ImportError> {
        let pending = self.add_node(node)?;
        (pending.is_positioned, pending.palette_color) = (true, palette_color);
        Ok(())
    }

    /// An edge with the next free id, to be passed to [`Self::add_edge`].
    pub fn create_edge(&mut self, from_id: &str, to_id: &str) -> Edge {
        Edge::new(self.generate_id(&format!("e{}", self.edges.len() + 1)), from_id, to_id)
    }

    pub fn add_edge(&mut self, edge: Edge, palette_color: Option<Color>) -> Result<(), ImportError> {
        if self.edges.len() == MAX_ELEMENTS {
            return Err(ImportError::exceeds_limit(format_args!("{MAX_ELEMENTS} edges")));
        }
        self.edges.push((edge, palette_color));
        Ok(())
    }

    pub fn record_dropped(&mut self, feature: Feature, id: &str) {
        record_dropped(&mut self.warnings, feature, id);
    }

    pub fn finish(mut self, options: &ImportOptions) -> Result<Import, ImportError> {
        if self.nodes.is_empty() {
            return Err(ImportError::new("The diagram has no nodes. Add some below its first line."));
        }
        self.sort_groups_first()?;
        let has_colors = self.nodes.iter().any(|pending| !pending.is_positioned && pending.node.color.is_some());
        if options.palette.map_or(!has_colors, |palette| palette == Palette::Auto) {
            self.apply_palette();
        }
        let title = options.title.map(str::to_owned).or(self.title.take()).filter(|title| !title.trim().is_empty());
        let title_id = self.generate_id("title");
        let mut import = Import { options: self.options, warnings: self.warnings, ..Import::default() };
        let draft = &mut import.draft;
        for (index, pending) in self.nodes.into_iter().enumerate() {
            if !pending.is_positioned {
                let mut request = NodeRequest::auto(index, pending.parent);
                request.arrangement.direction = pending.direction;
                draft.requests.push(request);
            }
            draft.canvas.nodes.push(pending.node);
        }
        draft.canvas.edges = self.edges.into_iter().map(|(edge, _)| edge).collect();
        let edges = draft.canvas.edges.iter().enumerate();
        draft.new_edges = edges.filter(|(_, edge)| edge.from_side.is_none()).map(|(index, _)| index).collect();
        if let Some(title) = title {
            draft.add_title(title_id, &title);
            // With a border, the title would look like a node of the diagram.
            if let Some(card) = draft.canvas.nodes.last_mut() {
                style::set_attribute(&mut card.extra, "border", "invisible");
            }
        }
        Ok(import)
    }

    /// The index of each node's group.
    fn resolve_parents(&self) -> Vec<Option<usize>> {
        let groups = self.nodes.iter().enumerate().filter(|(_, pending)| pending.node.is_group());
        let indices: HashMap<&str, usize> = groups.map(|(index, pending)| (pending.node.id.as_str(), index)).collect();
        self.nodes.iter().map(|pending| indices.get(pending.parent.as_deref()?).copied()).collect()
    }

    /// Puts the nodes in z-order: outer groups, inner groups, then cards. Breaks any cycle of groups.
    fn sort_groups_first(&mut self) -> Result<(), ImportError> {
        let mut parents = self.resolve_parents();
        let list_ancestors = |parents: &[Option<usize>], index: usize| -> Vec<usize> {
            successors(parents[index], |&group| parents[group]).take(MAX_GROUP_DEPTH + 1).collect()
        };
        for index in 0..parents.len() {
            if parents[index].is_none() || list_ancestors(&parents, index).contains(&index) {
                (parents[index], self.nodes[index].parent) = (None, None);
            }
        }
        let depths: Vec<usize> = (0..parents.len()).map(|index| list_ancestors(&parents, index).len()).collect();
        if depths.iter().any(|&depth| depth > MAX_GROUP_DEPTH) {
            return Err(ImportError::exceeds_limit(format_args!("{MAX_GROUP_DEPTH} levels of nested groups")));
        }
        let mut nodes: Vec<_> = depths.into_iter().zip(self.nodes.drain(..)).collect();
        nodes.sort_by_key(|(depth, pending)| if pending.node.is_group() { *depth } else { usize::MAX });
        self.nodes = nodes.into_iter().map(|(_, pending)| pending).collect();
        Ok(())
    }

    fn apply_palette(&mut self) {
        for pending in &mut self.nodes {
            pending.node.color = pending.node.color.take().or(pending.palette_color.take());
        }
        let nodes: Vec<Node> = self.nodes.iter().map(|pending| pending.node.clone()).collect();
        let colors = palette::choose_colors(&nodes, &self.resolve_parents());
        for (pending, color) in self.nodes.iter_mut().zip(colors).filter(|(pending, _)| !pending.is_positioned) {
            pending.node.color = color;
        }
        for (edge, palette_color) in &mut self.edges {
            edge.color = edge.color.take().or(palette_color.take());
        }
    }
}
