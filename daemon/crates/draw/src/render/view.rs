//! The region of a canvas to render, and the elements that intersect it.

use super::routes::{self, Connection, Route};
use super::{Options, RenderError};
use crate::convert::resolve_edges;
use crate::size;
use canvas::{Canvas, Content, Edge, Node, Rect};
use foldhash::HashSet;

const DEFAULT_MARGIN: f64 = 40.0;
/// Beyond this, an `f64` coordinate loses pixel precision.
const MAX_COORDINATE: f64 = 1e15;
/// A group's label may be wider than the group, up to this.
const MAX_LABEL_WIDTH: f64 = 600.0;

pub(super) struct View<'a> {
    pub frame: Rect,
    /// Each node with its index in `Canvas::nodes`.
    pub nodes: Vec<(usize, &'a Node)>,
    pub edges: Vec<(&'a Edge, Route)>,
    pub warnings: Vec<String>,
}

impl<'a> View<'a> {
    pub fn new(canvas: &'a Canvas, options: &Options) -> Result<Self, RenderError> {
        Self::with_margin(canvas, options, DEFAULT_MARGIN)
    }

    pub fn with_margin(canvas: &'a Canvas, options: &Options, margin: f64) -> Result<Self, RenderError> {
        check_ids_exist(canvas, options.ids)?;
        let requested_ids: HashSet<&str> = options.ids.iter().map(String::as_str).collect();
        let is_requested = |id: &str| requested_ids.is_empty() || requested_ids.contains(id);
        let is_edge_requested =
            |edge: &Edge| is_requested(&edge.id) || (is_requested(&edge.from_node) && is_requested(&edge.to_node));
        if let Some(node) = canvas.nodes.iter().find(|node| !is_in_range(node.rect) && is_requested(&node.id)) {
            return Err(RenderError::TooLarge(format!(
                "Node \"{}\" has a coordinate or size beyond {MAX_COORDINATE:e}. Move it, or exclude it with ids.",
                node.id
            )));
        }
        let mut nodes: Vec<(usize, &Node, Rect)> =
            (canvas.nodes.iter().enumerate().filter(|(_, node)| is_in_range(node.rect)))
                .map(|(index, node)| {
                    (index, node, compute_group_label_rect(node).map_or(node.rect, |label| label.union(&node.rect)))
                })
                .collect();
        let connections = list_connections(canvas);
        let node_bounds = nodes.iter().filter(|(_, node, _)| is_requested(&node.id)).map(|&(.., bounds)| bounds);
        let endpoint_bounds =
            connections.iter().filter(|connection| is_edge_requested(connection.edge)).map(Connection::bounds);
        let bounds =
            node_bounds.chain(endpoint_bounds).reduce(|a, b| a.union(&b)).unwrap_or(Rect::new(0.0, 0.0, 240.0, 120.0));

        let (routes, warnings) = routes::compute_routes(canvas, &connections, bounds.inflated(margin), options)?;
        let mut edges: Vec<(&Edge, Route)> = connections.iter().map(|connection| connection.edge).zip(routes).collect();
        let requested_edges = edges.iter().filter(|(edge, _)| is_edge_requested(edge));
        let Rect { x, y, width, height } =
            requested_edges.fold(bounds, |bounds, (_, route)| bounds.union(&route.bounds)).inflated(margin);
        let frame = Rect::new(x.floor(), y.floor(), width.ceil().max(1.0), height.ceil().max(1.0));
        edges.retain(|(_, route)| route.bounds.intersects(&frame));
        nodes.retain(|(.., bounds)| bounds.intersects(&frame));
        Ok(Self { frame, nodes: nodes.into_iter().map(|(index, node, _)| (index, node)).collect(), edges, warnings })
    }

    pub fn longer_side(&self) -> f64 {
        self.frame.width.max(self.frame.height)
    }
}

/// Lists the edges whose two nodes exist and can be drawn.
pub(super) fn list_connections(canvas: &Canvas) -> Vec<Connection<'_>> {
    let all = resolve_edges(canvas).map(|(edge, from, to)| Connection {
        edge,
        from: &canvas.nodes[from],
        to: &canvas.nodes[to],
    });
    all.filter(|connection| is_in_range(connection.from.rect) && is_in_range(connection.to.rect)).collect()
}

pub(super) fn check_ids_exist(canvas: &Canvas, ids: &[String]) -> Result<(), RenderError> {
    if ids.is_empty() {
        return Ok(());
    }
    let known_ids: HashSet<&String> =
        canvas.nodes.iter().map(|node| &node.id).chain(canvas.edges.iter().map(|edge| &edge.id)).collect();
    ids.iter().find(|id| !known_ids.contains(id)).map_or(Ok(()), |id| Err(RenderError::UnknownId(id.clone())))
}

/// Returns the rectangle of a group's label, including the gap below it.
pub(super) fn compute_group_label_rect(node: &Node) -> Option<Rect> {
    let Content::Group { label: Some(label), .. } = &node.content else { return None };
    let (width, height) = size::measure_group_label(label);
    let width = width.min(node.rect.width.max(MAX_LABEL_WIDTH));
    (height > 0.0).then(|| Rect::new(node.rect.x, node.rect.y - height, width, height))
}

pub(super) fn is_in_range(rect: Rect) -> bool {
    [rect.x, rect.y, rect.width, rect.height].iter().all(|number| number.abs() <= MAX_COORDINATE)
}
