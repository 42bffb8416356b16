//! Checks of edges against cards, groups and other edges, on the curves that are drawn.

use super::{LintScope, MAX_PER_CODE, Warning, WarningCode};
use crate::edge_path::{EdgePath, SharedEnds, get_arrowheads};
use crate::endpoints::resolve_endpoints;
use crate::polyline::estimate_edge_bounds;
use crate::spatial::{SpatialIndex, rects_intersect};
use crate::style::{is_curved, is_marker};
use crate::{curve, size};
use canvas::{Content, Edge, Node, Rect};
use foldhash::HashSet;

/// How far a curve may cut a card's corner before any of it is hidden.
const CORNER_TOLERANCE: f64 = 2.0;
/// The most edges that one edge is compared with. In a denser tangle the first conflicts are warning enough.
const MAX_COMPARED_EDGES: usize = 100;
const REROUTE_REMEDY: &str = "Call layout_canvas with algorithm \"edges\", or without an algorithm to let cards move.";

struct DrawnEdge<'a> {
    edge: &'a Edge,
    ends: [usize; 2],
    path: EdgePath,
    /// Whether one of its nodes is being checked.
    is_subject: bool,
}

/// An element that an edge conflicts with.
enum Conflict<'a> {
    Node(&'a Node),
    Edge(&'a Edge),
    None,
}

#[derive(Default)]
struct Findings {
    warnings: Vec<Warning>,
    counts: [usize; 16],
}

fn format_ends(edge: &Edge) -> String {
    format!("{}->{}", edge.from_node, edge.to_node)
}

fn describe_edge(edge: &Edge) -> String {
    format!("the edge {} (\"{}\")", format_ends(edge), edge.id)
}

impl Findings {
    /// `format_message` receives the descriptions of `edge` and of `conflict`.
    fn add(
        &mut self,
        code: WarningCode,
        edge: &Edge,
        conflict: Conflict,
        format_message: impl Fn(&str, &str) -> String,
    ) {
        self.counts[code as usize] += 1;
        if self.counts[code as usize] > MAX_PER_CODE {
            return;
        }
        let (id, name, description) = match conflict {
            Conflict::Node(node) => (Some(&node.id), Some(node.id.clone()), format!("\"{}\"", node.id)),
            Conflict::Edge(other) => (Some(&other.id), Some(format_ends(other)), describe_edge(other)),
            Conflict::None => (None, None, String::new()),
        };
        let mut message = format_message(&describe_edge(edge), &description);
        message[..1].make_ascii_uppercase();
        let (ids, names) = (
            [&edge.id].into_iter().chain(id).cloned().collect(),
            [format_ends(edge)].into_iter().chain(name).collect(),
        );
        self.warnings.push(Warning { code, ids, names, message, remedy: REROUTE_REMEDY.into() });
    }
}

impl<'a> LintScope<'a> {
    pub(super) fn check_edges(&self) -> Vec<Warning> {
        let edges = self.collect_drawn_edges();
        let index = SpatialIndex::new(edges.iter().map(|edge| edge.path.bounds.inflated(12.0)).collect(), edges.len());
        let (mut findings, mut mixed_ports) = (Findings::default(), HashSet::default());
        for (position, drawn) in edges.iter().enumerate() {
            let is_label_reported = self.check_against_nodes(drawn, &mut findings);
            let mut others = Vec::new();
            index.find(&drawn.path.bounds, |other| {
                others.extend((other != position && (drawn.is_subject || edges[other].is_subject)).then_some(other));
                others.len() == MAX_COMPARED_EDGES
            });
            others.sort_unstable();
            let list_others = || others.iter().map(|&other| &edges[other]);

            if let Some(other) = list_others()
                .chain(drawn.is_subject.then_some(drawn))
                .find(|other| other.path.label_covers_arrowhead(&drawn.path, 0.0))
            {
                let conflict = if std::ptr::eq(other, drawn) { Conflict::None } else { Conflict::Edge(other.edge) };
                findings.add(WarningCode::HiddenArrowhead, drawn.edge, conflict, |edge, other| match other {
                    "" => format!("the label of {edge} hides its arrowhead."),
                    _ => format!("the arrowhead of {edge} is hidden by the label of {other}."),
                });
            }
            if let Some(other) =
                list_others().find(|other| !is_label_reported && drawn.path.label_covers_edge(&other.path, 0.0))
            {
                findings.add(WarningCode::LabelOverlap, drawn.edge, Conflict::Edge(other.edge), |edge, other| {
                    format!("the label of {edge} also lies on {other}.")
                });
            }
            for other in others.iter().filter(|&&other| other > position).map(|&other| &edges[other]) {
                let shared = SharedEnds::new((drawn.ends, &drawn.path), (other.ends, &other.path));
                if let Some(node) = shared.mixed_node {
                    let side = if drawn.ends[0] == node { drawn.path.sides.0 } else { drawn.path.sides.1 };
                    if mixed_ports.insert((node, side)) {
                        let (id, side) = (&self.canvas.nodes[node].id, side.as_str());
                        findings.add(WarningCode::AmbiguousEdge, drawn.edge, Conflict::Edge(other.edge), |edge, other| {
                            format!("{edge} and {other} share the {side} side of \"{id}\", so both appear to have an arrowhead there.")
                        });
                    }
                } else if shared.port_count > 1
                    || (shared.port_count == 0 && drawn.path.is_merged_with(&other.path, 0.0))
                {
                    findings.add(WarningCode::AmbiguousEdge, drawn.edge, Conflict::Edge(other.edge), |edge, other| {
                        format!("{edge} and {other} run along the same line.")
                    });
                }
            }
        }
        findings.warnings
    }

    /// The curved edges that can conflict with the subjects or their edges. An edge that a plugin draws as straight
    /// segments, such as a lifeline, does not follow the curve and is not checked.
    fn collect_drawn_edges(&self) -> Vec<DrawnEdge<'a>> {
        let (rects, endpoints) = (self.index.rects(), resolve_endpoints(self.canvas));
        let list_edges = || {
            self.canvas
                .edges
                .iter()
                .zip(&endpoints)
                .filter_map(|(edge, ends)| Some((edge, <[usize; 2]>::from((*ends)?))))
        };
        let is_subject = |ends: [usize; 2]| ends.iter().any(|&node| self.is_subject[node]);
        let estimate_bounds = |[from, to]: [usize; 2]| estimate_edge_bounds(&rects[from], &rects[to]);
        let subject_edges = list_edges().filter(|&(_, ends)| is_subject(ends)).map(|(_, ends)| estimate_bounds(ends));
        let Some(area) =
            self.subjects.iter().map(|&node| rects[node]).chain(subject_edges).reduce(|area, rect| area.union(&rect))
        else {
            return Vec::new();
        };
        let create_drawn = |(edge, ends @ [from, to]): (&'a Edge, [usize; 2])| {
            let sides = curve::resolve_sides(edge, rects[from], rects[to]);
            let label_size = edge.label.as_deref().map_or((0.0, 0.0), size::measure_edge_label);
            DrawnEdge {
                edge,
                ends,
                path: EdgePath::new(rects[from], rects[to], sides, label_size, get_arrowheads(edge)),
                is_subject: is_subject(ends),
            }
        };
        list_edges()
            .filter(|&(edge, ends)| rects_intersect(&estimate_bounds(ends), &area) && is_curved(edge))
            .map(create_drawn)
            .collect()
    }

    /// Returns whether the edge's label was reported.
    fn check_against_nodes(&self, drawn: &DrawnEdge, findings: &mut Findings) -> bool {
        let (path, nodes) = (&drawn.path, &self.canvas.nodes);
        let area = Rect { height: path.bounds.height + 40.0, ..path.bounds };
        let find_node = |predicate: &dyn Fn(&Node) -> bool| {
            self.index
                .find(&area, |node| (drawn.is_subject || self.is_subject[node]) && predicate(&nodes[node]))
                .map(|node| &nodes[node])
        };
        let ends = drawn.ends.map(|node| nodes[node].rect);
        // A card that contains the whole curve is a backdrop.
        let is_backdrop =
            |node: &Node| node.rect.contains(&path.polyline.bounds) && ends.iter().all(|end| node.rect.holds(end));
        let is_obstacle = |node: &Node| !(node.is_group() || is_marker(node) || is_backdrop(node));
        if let Some(card) = find_node(&|node| {
            is_obstacle(node) && path.polyline.intersects_rect(&node.rect.inflated(-CORNER_TOLERANCE))
        }) {
            findings.add(WarningCode::EdgeBehindCard, drawn.edge, Conflict::Node(card), |edge, card| {
                format!("{edge} passes behind {card}.")
            });
        }
        let is_unrelated = |group: &Node| group.is_group() && ends.iter().all(|end| !rects_intersect(&group.rect, end));
        if let Some(group) = find_node(&|node| {
            is_unrelated(node) && path.polyline.intersects_rect(&node.rect) && !self.is_lane_between(node, &ends)
        }) {
            findings.add(WarningCode::EdgeThroughGroup, drawn.edge, Conflict::Node(group), |edge, group| {
                format!("{edge} passes through the group {group}, which contains neither of its ends.")
            });
        }
        let is_under_label = |node: &Node| match &node.content {
            Content::Group { label: Some(label), .. } => path.label_intersects(
                &Rect::new(node.rect.x, node.rect.y - 40.0, size::measure_group_label(label).0, 36.0),
                0.0,
            ),
            _ => is_obstacle(node) && path.label_intersects(&node.rect, 0.0),
        };
        let covered = path.label.and_then(|_| find_node(&is_under_label));
        if let Some(node) = covered {
            findings.add(WarningCode::LabelOverlap, drawn.edge, Conflict::Node(node), |edge, node| {
                format!("the label of {edge} covers part of {node}.")
            });
        }
        covered.is_some()
    }

    /// Whether `group` is one of several parallel lanes, and both `ends` are in others. Edges must cross such a lane.
    fn is_lane_between(&self, group: &Node, ends: &[Rect; 2]) -> bool {
        let rect = group.rect;
        let is_parallel = |other: &Rect| match rect.width > rect.height {
            true => (other.x, other.width) == (rect.x, rect.width),
            false => (other.y, other.height) == (rect.y, rect.height),
        };
        let is_in_lane = |end: &Rect| {
            self.index
                .find(end, |node| self.canvas.nodes[node].is_group() && is_parallel(&self.canvas.nodes[node].rect))
                .is_some()
        };
        ends.iter().all(is_in_lane)
    }
}
