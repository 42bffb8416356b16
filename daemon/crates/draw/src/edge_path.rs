//! The drawn geometry of an edge, and the conflicts between two edges.
//!
//! The layout's cost function and the linter share these predicates. The layout passes a larger `margin`, so a result
//! that it considers free of defects has no warnings.

use crate::curve::Curve;
use crate::polyline::Polyline;
use crate::spatial::rects_intersect;
use canvas::{Edge, End, Point, Rect, Side};

/// The source side and the target side.
pub(crate) type Sides = (Side, Side);

/// Half the size of an arrowhead.
const ARROWHEAD_RADIUS: f64 = 7.0;
/// The part of a label's box, on each side, that has no text.
const LABEL_PADDING: f64 = 5.0;
/// Two curves look like one if they are within this distance of each other for this length.
const MERGE_DISTANCE: f64 = 10.0;
const MERGE_LENGTH: f64 = 95.0;

#[derive(Clone, Copy)]
pub(crate) struct EdgePath {
    pub sides: Sides,
    pub polyline: Polyline,
    /// The box of the label's text.
    pub label: Option<Rect>,
    /// The start and the end of the curve.
    pub endpoints: [Point; 2],
    pub has_arrowhead: [bool; 2],
    /// The bounding box of the curve and the label.
    pub bounds: Rect,
}

/// Whether the source end and the target end of `edge` have an arrowhead.
pub(crate) fn get_arrowheads(edge: &Edge) -> [bool; 2] {
    [edge.from_end, edge.to_end].map(|end| end == End::Arrow)
}

impl EdgePath {
    /// `label_size` is the result of [`crate::size::measure_edge_label`].
    pub fn new(from: Rect, to: Rect, sides: Sides, label_size: (f64, f64), has_arrowhead: [bool; 2]) -> Self {
        let curve = Curve::between(from, sides.0, to, sides.1);
        let polyline = Polyline::new(&curve);
        let label = (label_size.0 > 0.0).then(|| {
            let (center, (width, height)) = (curve.point_at(0.5), label_size);
            Rect::new(center.x - width / 2.0, center.y - height / 2.0, width, height).inflated(-LABEL_PADDING)
        });
        let bounds = label.map_or(polyline.bounds, |label| polyline.bounds.union(&label));
        Self { sides, polyline, label, endpoints: [curve.start, curve.end], has_arrowhead, bounds }
    }

    pub fn label_intersects(&self, rect: &Rect, margin: f64) -> bool {
        self.label.is_some_and(|label| rects_intersect(&label.inflated(margin), rect))
    }

    /// Whether the label of this edge covers the curve or the label of `other`.
    pub fn label_covers_edge(&self, other: &EdgePath, margin: f64) -> bool {
        self.label.is_some_and(|label| {
            other.label_intersects(&label, margin) || other.polyline.intersects_rect(&label.inflated(margin))
        })
    }

    /// Whether the label of this edge covers an arrowhead of `other`, which may be the same edge.
    pub fn label_covers_arrowhead(&self, other: &EdgePath, margin: f64) -> bool {
        self.label.is_some()
            && other.endpoints.iter().zip(other.has_arrowhead).any(|(point, has_arrowhead)| {
                has_arrowhead
                    && self.label_intersects(&Rect::new(point.x, point.y, 0.0, 0.0), ARROWHEAD_RADIUS + margin)
            })
    }

    /// Whether the two curves are too close to tell apart over a long distance.
    pub fn is_merged_with(&self, other: &EdgePath, margin: f64) -> bool {
        let (a, b) = (self.polyline.bounds.inflated(MERGE_DISTANCE + margin), other.polyline.bounds);
        let (width, height) = (a.right().min(b.right()) - a.x.max(b.x), a.bottom().min(b.bottom()) - a.y.max(b.y));
        width.min(height) > 0.0
            && width + height >= MERGE_LENGTH - 2.0 * MERGE_DISTANCE
            && self.polyline.measure_overlap(&other.polyline, MERGE_DISTANCE + margin / 2.0) >= MERGE_LENGTH
    }
}

/// What two edges have in common at their ends. A port is one side of one node.
#[derive(Default)]
pub(crate) struct SharedEnds {
    pub node_count: u8,
    pub port_count: u8,
    /// A node with a shared port at which only one of the edges has an arrowhead, so that both appear to have one.
    pub mixed_node: Option<usize>,
    /// Whether one edge starts at a port at which the other ends.
    pub is_opposed: bool,
}

impl SharedEnds {
    /// Each edge is its source and target node, and its path.
    pub fn new(first: ([usize; 2], &EdgePath), second: ([usize; 2], &EdgePath)) -> Self {
        let mut shared = Self::default();
        let get_side = |path: &EdgePath, end: usize| if end == 0 { path.sides.0 } else { path.sides.1 };
        for (first_end, second_end) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            if first.0[first_end] != second.0[second_end] {
                continue;
            }
            shared.node_count += 1;
            if get_side(first.1, first_end) == get_side(second.1, second_end) {
                shared.port_count += 1;
                shared.is_opposed |= first_end != second_end;
                if first.1.has_arrowhead[first_end] != second.1.has_arrowhead[second_end] {
                    shared.mixed_node = Some(first.0[first_end]);
                }
            }
        }
        shared
    }
}
