//! The geometry of edges: Obsidian's curves, Advanced Canvas's direct and square lines, and orthogonal routes.

use super::shapes::{self, interpolate_point};
use super::surface::{PathCommand, create_point};
use super::view::{compute_group_label_rect, is_in_range, list_connections};
use super::{Options, RenderError};
use crate::curve::{self, CLEARANCE, Curve};
use crate::layout::Control;
use crate::routing::{self, MAX_ROUTED_EDGES, Obstacles, OrthogonalRoute, RouteRequest, Terminal};
use crate::size::{self, EDGE_LABEL, EDGE_LABEL_MAX_WIDTH};
use crate::style::{self, Shape, get_attribute};
use crate::text::{TextLayout, TextStyle};
use canvas::{Canvas, Edge, End, Node, Point, Rect, Side};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The length of the first and last segment of a `square` route.
const STUB_LENGTH: f64 = 24.0;
const BEND_RADIUS: f64 = 10.0;
/// Orthogonal pictures need not match Obsidian, so their labels are no larger than card text.
const COMPACT_LABEL: TextStyle = TextStyle::new(16.0, 20.0);
/// The wrapping widths that are tried for a compact label.
const COMPACT_LABEL_WIDTHS: [f32; 3] = [260.0, 150.0, 90.0];

// The variants have no doc comments, since those would go into every client's tool list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EdgeStyle {
    #[default]
    Curved,
    Orthogonal,
}

/// An edge with its two nodes.
pub(super) struct Connection<'a> {
    pub edge: &'a Edge,
    pub from: &'a Node,
    pub to: &'a Node,
}

/// The geometry of one edge.
pub(super) struct Route {
    pub commands: Vec<PathCommand>,
    /// For the source and the target: the point on the node's outline, and the unit vector into the node.
    pub ends: [(Point, Point); 2],
    pub label: Option<Label>,
    /// The bounding box of the line and the label.
    pub bounds: Rect,
}

#[derive(Clone, Copy)]
pub(super) struct Label {
    /// Includes the padding.
    pub rect: Rect,
    pub style: TextStyle,
    pub wrap_width: f32,
}

/// The router's vertices for one edge, and its positioned label.
type LabeledPath = (Vec<Point>, Option<Label>);

/// An edge that was routed around the cards, for the browser to draw.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct AvoidingRoute {
    pub edge_id: String,
    /// The vertices, from the source's outline to the target's.
    pub points: Vec<[f64; 2]>,
    pub label_center: Option<[f64; 2]>,
}

/// Routes the edges that avoid cards in `edge_style`, with labels at the browser's size. For `Curved` these are the
/// `a-star` edges, as in the default picture. Edges beyond the router's limits are omitted.
pub fn route_for_browser(canvas: &Canvas, edge_style: EdgeStyle, control: Control) -> Vec<AvoidingRoute> {
    let connections = list_connections(canvas);
    let selected: Vec<&Connection> =
        connections.iter().filter(|connection| connection.needs_router(edge_style)).collect();
    let routes = run_router(canvas, &selected, EdgeStyle::Curved, control).into_iter().zip(selected);
    let to_pair = |Point { x, y }| [x, y];
    let create_route = |(route, connection): (Option<LabeledPath>, &Connection)| {
        let (points, label) = route?;
        Some(AvoidingRoute {
            edge_id: connection.edge.id.clone(),
            points: points.into_iter().map(to_pair).collect(),
            label_center: label.map(|label| to_pair(label.rect.center())),
        })
    };
    routes.filter_map(create_route).collect()
}

/// Returns the route of each connection, and a warning if some exceeded the router's budget.
pub(super) fn compute_routes(
    canvas: &Canvas,
    connections: &[Connection],
    frame: Rect,
    options: &Options,
) -> Result<(Vec<Route>, Vec<String>), RenderError> {
    let style = options.edge_style;
    let is_routed = |connection: &Connection| {
        connection.needs_router(style) && connection.bounds().inflated(400.0).intersects(&frame)
    };
    let selected: Vec<&Connection> = connections.iter().filter(|connection| is_routed(connection)).collect();
    if style == EdgeStyle::Orthogonal && selected.len() > MAX_ROUTED_EDGES {
        return Err(RenderError::TooLarge(format!(
            "edge_style \"orthogonal\" routes at most {MAX_ROUTED_EDGES} edges, and this picture has {}. Select fewer nodes with ids, or use \"curved\".",
            selected.len()
        )));
    }
    let routed = run_router(canvas, &selected, style, options.control);
    let unrouted_count = routed.iter().filter(|route| route.is_none()).count();
    let warning = (unrouted_count > 0).then(|| {
        format!("{unrouted_count} of {} edges exceeded the routing budget and may cross cards. Select fewer nodes with ids.", routed.len())
    });
    let mut routed = routed.into_iter();
    let create_route = |connection: &Connection| match is_routed(connection).then(|| routed.next()).flatten().flatten()
    {
        Some((points, label)) => Route::from_polyline(connection.edge, &points, label),
        None => Route::ignoring_obstacles(connection, style),
    };
    Ok((connections.iter().map(create_route).collect(), warning.into_iter().collect()))
}

fn run_router(
    canvas: &Canvas,
    connections: &[&Connection],
    style: EdgeStyle,
    control: Control,
) -> Vec<Option<LabeledPath>> {
    if connections.is_empty() {
        return Vec::new();
    }
    let iter_nodes = || canvas.nodes.iter().filter(|node| is_in_range(node.rect));
    let cards = iter_nodes().filter(|node| !node.is_group() && !style::is_marker(node)).map(|node| node.rect);
    let obstacles = Obstacles::new(
        cards.chain(iter_nodes().filter_map(compute_group_label_rect)),
        iter_nodes().filter(|node| node.is_group()).map(|node| node.rect),
    );
    let labels: Vec<Vec<Label>> =
        connections.iter().map(|connection| list_label_variants(connection.edge, style)).collect();
    let create_request = |(&&Connection { edge, from, to }, labels): (&&Connection, &Vec<Label>)| RouteRequest {
        terminals: [(from, edge.from_side), (to, edge.to_side)].map(|(node, side)| Terminal {
            rect: node.rect,
            shape: Shape::from_node(node),
            side,
        }),
        has_fixed_sides: get_attribute(&edge.extra, "pathfindingMethod")
            .is_some_and(|method| matches!(method, "a-star" | "square")),
        label_sizes: labels.iter().map(|label| (label.rect.width, label.rect.height)).collect(),
    };
    let requests: Vec<RouteRequest> = connections.iter().zip(&labels).map(create_request).collect();
    let routes =
        routing::route_edges(&obstacles, &requests, &|| control.cancelled.is_some_and(|cancelled| cancelled()))
            .into_iter()
            .zip(labels);
    routes
        .map(|(route, labels)| {
            route.map(|OrthogonalRoute { points, label }| {
                (points, label.map(|(rect, index)| Label { rect, ..labels[index] }))
            })
        })
        .collect()
}

/// Lists the ways to wrap the edge's label, best first, each centred on the origin.
fn list_label_variants(edge: &Edge, style: EdgeStyle) -> Vec<Label> {
    let Some(text) = edge.label.as_deref().filter(|text| !text.trim().is_empty()) else { return Vec::new() };
    let create_label = |(width, height): (f64, f64), style, wrap_width| Label {
        rect: Rect::new(-width / 2.0, -height / 2.0, width, height),
        style,
        wrap_width,
    };
    if style == EdgeStyle::Curved {
        let (width, height) = size::measure_edge_label(text);
        return vec![create_label((width, height - 6.0), EDGE_LABEL, EDGE_LABEL_MAX_WIDTH)];
    }
    let inline = size::parse_label(text);
    let longest_word =
        text.split_whitespace().filter(|word| word.is_ascii()).max_by_key(|word| word.len()).unwrap_or_default();
    let mut word_layout = TextLayout::default();
    word_layout.layout_paragraph(&size::parse_label(longest_word), COMPACT_LABEL, 0.0, 0.0, EDGE_LABEL_MAX_WIDTH);
    let mut labels = Vec::from(COMPACT_LABEL_WIDTHS.map(|wrap_width| {
        let (mut layout, wrap_width) = (TextLayout::default(), wrap_width.max(word_layout.width + 2.0));
        let height = layout.layout_paragraph(&inline, COMPACT_LABEL, 0.0, 0.0, wrap_width);
        create_label((f64::from(layout.width).ceil() + 10.0, f64::from(height) + 4.0), COMPACT_LABEL, wrap_width)
    }));
    labels.dedup_by_key(|label| label.rect.height);
    labels
}

impl Connection<'_> {
    /// The bounding box of the two nodes.
    pub fn bounds(&self) -> Rect {
        self.from.rect.union(&self.to.rect)
    }

    fn needs_router(&self, style: EdgeStyle) -> bool {
        let has_area = [self.from, self.to].iter().all(|node| node.rect.width >= 1.0 && node.rect.height >= 1.0);
        has_area
            && match get_attribute(&self.edge.extra, "pathfindingMethod") {
                Some("a-star") => true,
                Some("direct") => false,
                _ => style == EdgeStyle::Orthogonal,
            }
    }
}

impl Route {
    fn ignoring_obstacles(&Connection { edge, from, to }: &Connection, style: EdgeStyle) -> Self {
        let (from_side, to_side) = curve::resolve_sides(edge, from.rect, to.rect);
        let curve = Curve::between(compute_anchor_rect(from), from_side, compute_anchor_rect(to), to_side);
        let ends = [(curve.start, from_side), (curve.end, to_side)].map(|(anchor, side)| {
            let normal = curve::get_normal(side);
            (translate(anchor, normal, -CLEARANCE), create_point(-normal.x, -normal.y))
        });
        let (start, end) = (ends[0].0, ends[1].0);
        let create_label = |center: Point| {
            list_label_variants(edge, style)
                .first()
                .map(|&label| Label { rect: label.rect.translated(center.x, center.y), ..label })
        };
        match get_attribute(&edge.extra, "pathfindingMethod") {
            Some("direct") if start != end => {
                let mut label = create_label(interpolate_point(start, end, 0.5));
                // A label on a horizontal line, such as a message in a sequence diagram, would hide most of it.
                if let Some(label) = label.as_mut().filter(|_| style == EdgeStyle::Orthogonal && start.y == end.y) {
                    label.rect.y = start.y - label.rect.height - 2.0;
                }
                Self::from_polyline(edge, &[start, end], label)
            }
            method if style == EdgeStyle::Orthogonal || matches!(method, Some("square" | "a-star")) => {
                let points = compute_square_route(start, from_side, end, to_side);
                let middle = interpolate_point(points[(points.len() - 1) / 2], points[points.len() / 2], 0.5);
                Self::from_polyline(edge, &points, create_label(middle))
            }
            _ => {
                let mut commands =
                    vec![PathCommand::MoveTo(if edge.from_end == End::Arrow { curve.start } else { start })];
                commands.extend((edge.from_end == End::None).then_some(PathCommand::LineTo(curve.start)));
                commands.push(PathCommand::CubicTo(curve.start_control, curve.end_control, curve.end));
                commands.extend((edge.to_end == End::None).then_some(PathCommand::LineTo(end)));
                let samples: [Point; 9] = std::array::from_fn(|index| curve.point_at(index as f64 / 8.0));
                let label = create_label(samples[4]);
                Self { commands, ends, label, bounds: compute_bounds(&samples, label) }
            }
        }
    }

    /// `points` runs from the source's outline to the target's.
    fn from_polyline(edge: &Edge, points: &[Point], label: Option<Label>) -> Self {
        let last = points.len() - 1;
        let ends = [(0, 1), (last, last - 1)]
            .map(|(end, neighbor)| (points[end], compute_direction(points[neighbor], points[end])));
        // The line stops inside an arrowhead, so that its cap does not blunt the tip.
        let trim_endpoint = |end: End, (position, direction): (Point, Point)| {
            translate(position, direction, if end == End::Arrow { -CLEARANCE } else { 0.0 })
        };
        let mut commands = vec![PathCommand::MoveTo(trim_endpoint(edge.from_end, ends[0]))];
        for &[before, corner, after] in points.array_windows() {
            let radius =
                BEND_RADIUS.min(compute_distance(before, corner) / 2.0).min(compute_distance(corner, after) / 2.0);
            let [from, to] = [before, after].map(|other| translate(corner, compute_direction(corner, other), radius));
            commands.extend([PathCommand::LineTo(from), shapes::build_quarter_arc(from, corner, to)]);
        }
        commands.push(PathCommand::LineTo(trim_endpoint(edge.to_end, ends[1])));
        Self { commands, ends, label, bounds: compute_bounds(points, label) }
    }
}

fn compute_bounds(points: &[Point], label: Option<Label>) -> Rect {
    let rects = points.iter().map(|point| Rect::new(point.x, point.y, 0.0, 0.0)).chain(label.map(|label| label.rect));
    rects.reduce(|a, b| a.union(&b)).unwrap_or_default().inflated(4.0)
}

/// Returns the rectangle whose side midpoints lie on the outline of `node`.
fn compute_anchor_rect(node: &Node) -> Rect {
    let inset = Shape::from_node(node).compute_outline_inset(node.rect, Side::Left, 0.0);
    Rect { x: node.rect.x + inset, width: node.rect.width - 2.0 * inset, ..node.rect }
}

fn compute_distance(from: Point, to: Point) -> f64 {
    (to.x - from.x).hypot(to.y - from.y)
}

fn compute_direction(from: Point, to: Point) -> Point {
    let length = compute_distance(from, to).max(f64::MIN_POSITIVE);
    create_point((to.x - from.x) / length, (to.y - from.y) / length)
}

fn translate(position: Point, direction: Point, distance: f64) -> Point {
    create_point(position.x + direction.x * distance, position.y + direction.y * distance)
}

/// Returns the vertices of an axis-aligned route that ignores obstacles.
fn compute_square_route(start: Point, from_side: Side, end: Point, to_side: Side) -> Vec<Point> {
    // Solve for a horizontal `from_side`; transpose the coordinates for a vertical one.
    let is_transposed = matches!(from_side, Side::Top | Side::Bottom);
    let transpose_point = |position: Point| if is_transposed { create_point(position.y, position.x) } else { position };
    let [start, end, start_normal, end_normal] =
        [start, end, curve::get_normal(from_side), curve::get_normal(to_side)].map(transpose_point);
    let (first, last) =
        (translate(start, start_normal, STUB_LENGTH + CLEARANCE), translate(end, end_normal, STUB_LENGTH + CLEARANCE));
    let is_ahead = (end.x - start.x) * start_normal.x > 0.0;
    let middle = interpolate_point(start, end, 0.5);
    let bends = if end_normal.x == start_normal.x {
        let x = if is_ahead { last.x } else { first.x };
        vec![create_point(x, start.y), create_point(x, end.y)]
    } else if end_normal.x == -start_normal.x && is_ahead {
        vec![create_point(middle.x, start.y), create_point(middle.x, end.y)]
    } else if end_normal.x == -start_normal.x {
        vec![first, create_point(first.x, middle.y), create_point(last.x, middle.y), last]
    } else if is_ahead && (start.y - end.y) * end_normal.y > 0.0 {
        vec![create_point(end.x, start.y)]
    } else {
        vec![first, create_point(first.x, last.y), last]
    };
    [vec![start], bends, vec![end]].concat().into_iter().map(transpose_point).collect()
}
