//! Turns a plan into boxes, from the innermost containers outwards. A finished container is one box in its parent.

use super::clusters::Cluster;
use super::graph::{ContainerLayout, Graph, ItemKind, ROOT};
use crate::layout::axis::Axis;
use crate::layout::progress::ProgressTracker;
use crate::layout::{Direction, LayoutError};
use canvas::Rect;

/// The choices that determine a drawing.
#[derive(Clone, PartialEq)]
pub(super) struct Plan {
    pub direction: Direction,
    /// Whether the outermost tree is drawn on both sides of its root although that was not requested.
    pub is_two_sided: bool,
    /// The number of lines that the outermost ranks wrap into.
    pub band_count: usize,
    /// For each item.
    pub containers: Vec<ContainerPlan>,
}

/// The choices for the children of one container. The default is the plainest drawing, in the intended order.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct ContainerPlan {
    /// Whether the flow is perpendicular to that of the plan, as in a tier of an architecture.
    pub is_transposed: bool,
    pub packing: Packing,
    /// Whether groups are offset so that links to their members are straight. Otherwise they are centered.
    pub follows_ports: bool,
    /// Whether children are reordered towards the items outside the container that they are linked to.
    pub follows_exits: bool,
    /// Whether arcs that skip ranks are kept straight, with the cards that they pass moved aside.
    pub straightens_long_arcs: bool,
    /// Whether a vertex is aligned with one of its neighbors. Otherwise it is centered between them.
    pub is_unbalanced: bool,
    pub ignores_main_path: bool,
    /// Steps of additional space between ranks, and within a rank.
    pub rank_spacing: u8,
    pub sibling_spacing: u8,
    /// Whether a stored arrangement keeps its wide gaps and margins.
    pub keeps_spacing: bool,
    /// 0 starts from the intended order. Any other value shuffles it.
    pub seed: u64,
}

/// How children without links to each other are packed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Packing {
    /// In one line across the flow if links leave the container, so that each has a free path. Otherwise a block.
    #[default]
    Auto,
    /// A block that is longer across the flow.
    Wide,
    Square,
    /// In one line along the flow.
    Serial,
}

/// The direction in which a link should run.
#[derive(Clone, Copy)]
pub(super) struct Heading {
    pub direction: Direction,
    /// Whether the target must be beyond the source. Otherwise it may also be next to it, but never behind it.
    pub is_strict: bool,
    /// Whether the link is on a main path.
    pub is_main: bool,
}

#[derive(Clone)]
pub(super) struct Drawing {
    pub rects: Vec<Rect>,
    /// For each link.
    pub headings: Vec<Option<Heading>>,
    /// For each item, the axis along which the ranks of its container advance.
    pub flow_axes: Vec<Axis>,
}

pub(super) struct Composer<'a> {
    pub graph: &'a Graph,
    pub clusters: &'a [Vec<Cluster>],
    pub plan: &'a Plan,
    /// Whether the direction or the algorithm was requested.
    pub is_strict: bool,
    /// An earlier drawing, which tells each container where its exits lead.
    pub previous: Option<&'a [Rect]>,
    pub progress: &'a ProgressTracker<'a>,
}

impl Composer<'_> {
    pub fn compose(&self) -> Result<Drawing, LayoutError> {
        let items = &self.graph.items;
        let mut drawing = Drawing {
            rects: items.iter().map(|item| Rect { width: item.size.0, height: item.size.1, ..item.stored }).collect(),
            headings: vec![None; self.graph.links.len()],
            flow_axes: vec![self.plan.direction.axis(); items.len()],
        };
        for (container, item) in items.iter().enumerate().rev().filter(|(_, item)| !item.children.is_empty()) {
            match item.layout {
                ContainerLayout::Flow { algorithm, .. } => self.compose_flow(container, algorithm, &mut drawing)?,
                ContainerLayout::Grid { columns, has_equal_cells } => {
                    self.compose_grid(container, columns, has_equal_cells, &mut drawing)
                }
                ContainerLayout::Swimlanes(direction) => self.compose_swimlanes(container, direction, &mut drawing),
                ContainerLayout::Radial => self.compose_radial(container, &mut drawing),
                ContainerLayout::Regularized => {
                    self.compose_regularized(container, &mut drawing)?;
                    continue;
                }
                ContainerLayout::Stored if item.kind == ItemKind::Group => {
                    self.keep_stored_headings(container, &mut drawing);
                    continue;
                }
                ContainerLayout::Stored => self.keep_stored_headings(container, &mut drawing),
                ContainerLayout::Lane => continue,
            }
            drawing.rects[container] = self.graph.fit_frame(container, &drawing.rects);
        }
        Ok(drawing)
    }

    /// The flow direction inside `container`: its own, or else that of the nearest ancestor that has one.
    pub(super) fn resolve_direction(&self, container: usize) -> Direction {
        let requested = self.find_requested_direction(container);
        let direction = requested.unwrap_or(self.plan.direction);
        let is_transposed = requested.is_none() && self.plan.containers[container].is_transposed;
        if is_transposed { direction.axis().cross().to_direction(true) } else { direction }
    }

    pub(super) fn find_requested_direction(&self, container: usize) -> Option<Direction> {
        self.graph.lineage(container).find_map(|item| match self.graph.items[item].layout {
            ContainerLayout::Flow { direction, .. } => direction,
            ContainerLayout::Swimlanes(direction) => Some(direction),
            _ => None,
        })
    }

    /// The flow axis of the parent of `container`.
    pub(super) fn resolve_outer_axis(&self, container: usize) -> Axis {
        self.resolve_direction(self.graph.items[container].parent.unwrap_or(ROOT)).axis()
    }
}
