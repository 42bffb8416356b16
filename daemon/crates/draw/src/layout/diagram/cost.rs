//! The cost of drawing an edge, in three tiers: defects that mislead a reader, then crossings, then shape and length.

use super::compose::Heading;
use super::constraints::FORBIDDEN;
use super::graph::{ContainerLayout, Item, ItemKind, Link};
use crate::curve;
use crate::edge_path::{EdgePath, SharedEnds, Sides};
use crate::layout::GROUP_LABEL_HEIGHT;
use crate::layout::axis::compute_distance;
use crate::spatial::rects_intersect;
use canvas::{Rect, Side};

// Defects. The linter reports each of these.
const HIDDEN_ARROWHEAD: f64 = 360.0;
const BEHIND_CARD: f64 = 280.0;
const LABEL_ON_CARD: f64 = 200.0;
const LABEL_ON_EDGE: f64 = 160.0;
const MERGED_EDGES: f64 = 160.0;
const MIXED_PORT: f64 = 140.0;
const THROUGH_GROUP: f64 = 80.0;
/// A link whose cost is below this has no defect.
pub(super) const MIN_DEFECT_COST: f64 = 80.0;

const CROSSING: f64 = 60.0;
/// Two edges of one card are still easy to tell apart when they cross.
const CROSSING_AT_CARD: f64 = 22.0;
/// A link whose cost is below this has no crossing.
pub(super) const MIN_CONFLICT_COST: f64 = 20.0;

const ACROSS_FLOW: f64 = 16.0;
const THROUGH_GROUP_LABEL: f64 = 14.0;
const SHORT_VISIBLE_LINE: f64 = 12.0;
const TIGHT_BEND: f64 = 12.0;
/// A self-loop that ends where it starts is drawn as a single stroke.
const FLAT_LOOP: f64 = 40.0;
const OPPOSED_AT_PORT: f64 = 7.0;
const FACING_AWAY: f64 = 7.0;
const NEAR_CARD: f64 = 5.0;
const CHANGED_SIDE: f64 = 7.0;
const SIDE_OFF_FLOW: f64 = 3.0;
const MAIN_PATH_BEND: f64 = 10.0;
const BEND: f64 = 1.5;
const PER_PIXEL: f64 = 0.01;
/// More than the shape of a curve costs, so that the remainder justifies moving cards.
pub(super) const MIN_REFINED_COST: f64 = 6.0;

/// A curve that is closer than this to a card appears to touch it.
pub(super) const NEAR_DISTANCE: f64 = 12.0;
/// The space that is kept around labels and arrowheads.
const MARGIN: f64 = 7.0;
/// A target that is at least this far beyond its source advances in that direction.
pub(super) const MIN_FLOW_GAP: f64 = 30.0;

pub(super) fn create_path(link: &Link, sides: Sides, rects: &[Rect]) -> EdgePath {
    EdgePath::new(rects[link.from], rects[link.to], sides, link.label_size, link.has_arrowhead)
}

/// The lower bound of the cost of a link between these boxes, whatever its sides.
pub(super) fn compute_distance_cost(from: &Rect, to: &Rect, heading: Option<Heading>) -> f64 {
    let flow_cost = match heading {
        Some(heading) if heading.direction.gap(from, to) >= MIN_FLOW_GAP => 0.0,
        Some(heading) if heading.is_strict || heading.direction.gap(to, from) >= 0.0 => FORBIDDEN,
        Some(_) => ACROSS_FLOW,
        None => 0.0,
    };
    PER_PIXEL * compute_distance(from, to) + flow_cost
}

/// What the shape of the curve adds to that for each pair of sides, indexed by `4 * from + to`.
pub(super) fn compute_side_costs(link: &Link, from: &Rect, to: &Rect, heading: Option<Heading>) -> [f64; 16] {
    let min_length = compute_distance(from, to);
    let heading = heading.filter(|heading| heading.direction.gap(from, to) >= MIN_FLOW_GAP);
    let list_ports = |rect: &Rect, fixed: Option<Side>, preferred: Option<Side>, in_flow: Option<Side>| {
        [0, 1, 2, 3].map(|index| {
            let side = Side::ALL[index];
            let differs = |other: Option<Side>| f64::from(other.is_some_and(|other| other != side));
            let cost = if differs(fixed) > 0.0 {
                f64::INFINITY
            } else {
                SIDE_OFF_FLOW * differs(in_flow) + CHANGED_SIDE * differs(preferred)
            };
            (curve::compute_anchor(*rect, side), curve::get_normal(side), cost)
        })
    };
    let starts = list_ports(
        from,
        link.fixed_sides.0,
        link.preferred_sides.0,
        heading.map(|heading| heading.direction.to_side()),
    );
    let ends = list_ports(
        to,
        link.fixed_sides.1,
        link.preferred_sides.1,
        heading.map(|heading| heading.direction.reversed().to_side()),
    );
    let bend_cost = if heading.is_some_and(|heading| heading.is_main) { MAIN_PATH_BEND } else { BEND };
    std::array::from_fn(|pair| {
        let ((start, start_normal, start_cost), (end, end_normal, end_cost)) = (starts[pair / 4], ends[pair % 4]);
        let (dx, dy) = (end.x - start.x, end.y - start.y);
        let length = (dx * dx + dy * dy).sqrt().max(1.0);
        // How far the other end is in front of each side.
        let (start_lead, end_lead) =
            (dx * start_normal.x + dy * start_normal.y, -dx * end_normal.x - dy * end_normal.y);
        let shape_cost = match (pair / 4).abs_diff(pair % 4) {
            0 if link.from == link.to => FLAT_LOOP,
            _ if link.from == link.to => BEND * (pair / 4).abs_diff(1) as f64 + BEND * (pair % 4) as f64,
            0 => 2.0 * BEND + bend_cost,
            2 => {
                let sideways = (dx * start_normal.y - dy * start_normal.x).abs();
                // A slight offset looks like a mistake, and a curve with too short a lead doubles back.
                let bend = if sideways < 1.5 { 0.0 } else { bend_cost + BEND * f64::from(sideways < 24.0) };
                bend + TIGHT_BEND * (1.0 - start_lead / (40.0 + sideways / 4.0).min(70.0)).clamp(0.0, 1.5)
            }
            _ => bend_cost + TIGHT_BEND / 2.0 * (1.0 - start_lead.min(end_lead) / 40.0).clamp(0.0, 1.0),
        };
        let facing_cost = FACING_AWAY * ((-start_lead).max(0.0) + (-end_lead).max(0.0)) / length;
        start_cost + end_cost + shape_cost + facing_cost + PER_PIXEL * (length - min_length).max(0.0)
    })
}

/// The cost of a label that covers the ends of its own edge.
pub(super) fn compute_label_cost(path: &EdgePath) -> f64 {
    if !path.label_covers_arrowhead(path, 3.0 * MARGIN) {
        return 0.0;
    }
    if path.label_covers_arrowhead(path, MARGIN) { HIDDEN_ARROWHEAD } else { SHORT_VISIBLE_LINE }
}

/// The cost of the conflicts between a link and the item at `index`.
pub(super) fn compute_item_cost(link: &Link, path: &EdgePath, index: usize, item: &Item, rects: &[Rect]) -> f64 {
    let rect = &rects[index];
    let is_endpoint = index == link.from || index == link.to;
    match item.kind {
        ItemKind::Block => 0.0,
        ItemKind::Group => {
            let title = Rect::new(rect.x, rect.y - GROUP_LABEL_HEIGHT, item.label_width, GROUP_LABEL_HEIGHT);
            let is_near_title = item.label_width > 0.0 && rects_intersect(&title.inflated(MARGIN), &path.bounds);
            let is_unrelated =
                !rect.holds(&rects[link.from]) && !rect.holds(&rects[link.to]) && item.layout != ContainerLayout::Lane;
            THROUGH_GROUP_LABEL * f64::from(is_near_title && path.polyline.intersects_rect(&title))
                + LABEL_ON_CARD * f64::from(is_near_title && path.label_intersects(&title, MARGIN))
                + THROUGH_GROUP * f64::from(is_unrelated && path.polyline.intersects_rect(&rect.inflated(MARGIN)))
        }
        ItemKind::Card => {
            let curve_cost = if !is_endpoint && !path.polyline.intersects_rect(&rect.inflated(NEAR_DISTANCE)) {
                0.0
            } else if path.polyline.intersects_rect(&rect.inflated(1.0)) {
                BEHIND_CARD
            } else {
                NEAR_CARD * f64::from(!is_endpoint)
            };
            curve_cost + LABEL_ON_CARD * f64::from(path.label_intersects(rect, MARGIN))
        }
    }
}

/// The cost of the conflicts between two links.
pub(super) fn compute_pair_cost(
    (first_link, first): (&Link, &EdgePath),
    (second_link, second): (&Link, &EdgePath),
) -> f64 {
    let shared =
        SharedEnds::new(([first_link.from, first_link.to], first), ([second_link.from, second_link.to], second));
    let mut cost =
        if shared.mixed_node.is_some() { MIXED_PORT } else { OPPOSED_AT_PORT * f64::from(shared.is_opposed) };
    if shared.port_count > 1 {
        cost += MERGED_EDGES;
    } else if shared.port_count == 0 {
        if rects_intersect(&first.polyline.bounds, &second.polyline.bounds) && first.polyline.crosses(&second.polyline)
        {
            cost += if shared.node_count > 0 { CROSSING_AT_CARD } else { CROSSING };
        }
        cost += MERGED_EDGES * f64::from(first.is_merged_with(second, MARGIN / 2.0));
    }
    for (labeled, other) in
        [(first, second), (second, first)].into_iter().filter(|(labeled, _)| labeled.label.is_some())
    {
        cost += LABEL_ON_EDGE * f64::from(labeled.label_covers_edge(other, MARGIN))
            + HIDDEN_ARROWHEAD * f64::from(labeled.label_covers_arrowhead(other, MARGIN));
    }
    cost
}
