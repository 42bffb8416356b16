//! A canvas with incomplete geometry, which [`crate::layout::complete_draft`] completes.

use crate::layout::Arrangement;
use canvas::{Canvas, Node, Side};
use std::sync::Arc;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Draft {
    pub canvas: Canvas,
    /// What the caller specified for each node that it added, moved or resized. At most one for each node.
    pub requests: Vec<NodeRequest>,
    /// Indices of the edges that the caller added or gave sides. Their sides are kept and their missing sides chosen.
    pub new_edges: Vec<usize>,
    /// Indices of the stored edges with a new label or a new end, whose sides may have to change.
    pub updated_edges: Vec<usize>,
    /// The canvas before the edit, which tells where each node was.
    pub previous: Option<Arc<Canvas>>,
    /// Indices in `previous` of the nodes that the edit removed.
    pub removed_nodes: Vec<usize>,
    /// Whether the defects of edges are left as they are when only moving nodes could remove them.
    pub skips_repair: bool,
}

/// What a layout may do with one of `x`, `y`, `width` and `height`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Constraint {
    /// The value is stored in the file. It changes only where the edit requires it.
    #[default]
    Stored,
    /// The caller specified the value. It never changes.
    Fixed,
    /// The value is a placeholder that the layout replaces.
    Auto,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct NodeRequest {
    /// An index into the canvas's nodes.
    pub node: usize,
    pub x: Constraint,
    pub y: Constraint,
    pub width: Constraint,
    /// `Auto` on a card with a stored position enlarges it if its text is clipped.
    pub height: Constraint,
    /// The id of the group that must directly contain the node.
    pub parent: Option<String>,
    pub placement: Option<Placement>,
    /// For a group: how its members are arranged.
    pub arrangement: Arrangement,
}

/// A position that is expressed by a relation. Strings are node ids.
#[derive(Debug, Clone, PartialEq)]
pub enum Placement {
    /// Directly before this sibling in its row, column or branch.
    Before(String),
    After(String),
    /// Next to this node, on the specified side or else on a free one.
    RelativeTo(String, Option<Side>),
    /// Above all other nodes, with its text on one line.
    Title,
}

impl NodeRequest {
    /// A request to choose the position and the size of `node`.
    pub fn auto(node: usize, parent: Option<String>) -> Self {
        let auto = Constraint::Auto;
        Self { node, x: auto, y: auto, width: auto, height: auto, parent, ..Self::default() }
    }

    /// Whether the layout chooses at least one coordinate.
    pub fn needs_position(&self) -> bool {
        self.x == Constraint::Auto || self.y == Constraint::Auto
    }
}

impl Draft {
    /// Appends a heading card that is placed above the diagram. `id` must be unused.
    pub fn add_title(&mut self, id: impl Into<String>, title: &str) {
        let request = NodeRequest::auto(self.canvas.nodes.len(), None);
        self.requests.push(NodeRequest { placement: Some(Placement::Title), ..request });
        self.canvas.nodes.push(Node::text(id, format_title(title)));
    }
}

/// The Markdown of a title card: one level 1 heading.
pub fn format_title(title: &str) -> String {
    format!("# {}", title.split_whitespace().collect::<Vec<_>>().join(" "))
}
