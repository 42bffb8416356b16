//! Positions each label on or beside its route, where it covers the fewest cards, labels and other routes.

use super::obstacles::{ObstacleKind, Obstacles, RectIndex};
use super::{Axis, Interval, RouteRequest, compute_segment_bounds};
use canvas::{Point, Rect};

const CARD_OVERLAP_COST: f64 = 400.0;
const LABEL_OVERLAP_COST: f64 = 500.0;
const ARROWHEAD_OVERLAP_COST: f64 = 200.0;
const ROUTE_OVERLAP_COST: f64 = 100.0;
const BORDER_OVERLAP_COST: f64 = 25.0;
/// For covering a bend or another segment of the label's own route.
const OWN_ROUTE_OVERLAP_COST: f64 = 40.0;
/// For a label beside its line rather than on it.
const OFFSET_COST: f64 = 30.0;
/// For each step to a narrower wrapping.
const WRAP_COST: f64 = 12.0;
/// The length at each end of a route that stays visible.
const END_CLEARANCE: f64 = 14.0;
/// The candidate positions along a segment.
const FRACTIONS: [f64; 11] = [0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18, 0.82, 0.1, 0.9];
/// Overlaps beyond this count do not change a candidate's cost, which bounds the work in dense regions.
const MAX_COUNTED_OVERLAPS: usize = 12;

/// A label's rectangle, and the index of its size in [`RouteRequest::label_sizes`].
type Placement = (Rect, usize);

pub(super) fn position_labels(
    obstacles: &Obstacles,
    requests: &[RouteRequest],
    paths: &[Vec<Point>],
) -> Vec<Option<Placement>> {
    let segments = RectIndex::new(paths.iter().enumerate().flat_map(|(index, path)| {
        path.array_windows().map(move |&[start, end]| (compute_segment_bounds(start, end), index))
    }));
    let ends = RectIndex::new(
        paths
            .iter()
            .flat_map(|path| [path.first(), path.last()])
            .flatten()
            .map(|&end| (compute_segment_bounds(end, end).inflated(END_CLEARANCE), ())),
    );
    let mut order: Vec<usize> = (0..paths.len()).filter(|&index| !requests[index].label_sizes.is_empty()).collect();
    // Short routes have the fewest candidates, so they choose first.
    order.sort_by_cached_key(|&index| compute_length(&paths[index]) as u64);
    let mut placements: Vec<Option<Placement>> = vec![None; paths.len()];
    // In the second pass, each label also avoids the labels that chose after it.
    let mut labels = RectIndex::new([]);
    for &index in order.iter().chain(&order) {
        let compute_overlap_cost = |rect: Rect| {
            let mut cost = 0.0;
            for (obstacle, kind) in obstacles.query(rect).take(MAX_COUNTED_OVERLAPS) {
                let is_container = kind == ObstacleKind::Group
                    || requests[index].terminals.iter().any(|terminal| obstacle.holds(&terminal.rect));
                cost += match is_container {
                    true if obstacle.contains(&rect) => 0.0,
                    true => BORDER_OVERLAP_COST,
                    false => CARD_OVERLAP_COST * compute_overlap_severity(rect, obstacle),
                };
            }
            let is_current = |&(other, label): &(usize, Rect)| {
                other != index && placements[other].is_some_and(|(current, _)| current == label)
            };
            let other_labels = labels.query(rect).filter(is_current).take(MAX_COUNTED_OVERLAPS);
            cost +=
                other_labels.map(|(_, label)| LABEL_OVERLAP_COST * compute_overlap_severity(rect, label)).sum::<f64>();
            cost += ARROWHEAD_OVERLAP_COST * ends.query(rect).take(MAX_COUNTED_OVERLAPS).count() as f64;
            let other_segments = segments.query(rect.inflated(2.0)).filter(|&other| other != index);
            cost + ROUTE_OVERLAP_COST * other_segments.take(MAX_COUNTED_OVERLAPS).count() as f64
        };
        let mut best: Option<(f64, Placement)> = None;
        for (base_cost, placement) in list_candidates(&paths[index], &requests[index].label_sizes) {
            if best.is_some_and(|(best_cost, _)| base_cost >= best_cost) {
                break;
            }
            let cost = base_cost + compute_overlap_cost(placement.0);
            best = best.filter(|&(best_cost, _)| best_cost <= cost).or(Some((cost, placement)));
        }
        if let Some((_, placement)) = best.filter(|&(_, placement)| placements[index] != Some(placement)) {
            placements[index] = Some(placement);
            labels.insert(placement.0, (index, placement.0));
        }
    }
    placements
}

/// Returns the candidate placements with their costs before overlaps, cheapest first.
fn list_candidates(path: &[Point], sizes: &[(f64, f64)]) -> Vec<(f64, Placement)> {
    let total_length = compute_length(path).max(1.0);
    let mut candidates = Vec::new();
    let mut distance = 0.0;
    for &[start, end] in path.array_windows() {
        let (axis, length) = (Axis::from_segment(start, end), compute_length(&[start, end]));
        for (size_index, &(width, height)) in sizes.iter().enumerate() {
            let (radius, cross_radius) = axis.select_value((width / 2.0, height / 2.0), (height / 2.0, width / 2.0));
            for fraction in FRACTIONS {
                let center = axis.get(start) + (axis.get(end) - axis.get(start)) * fraction;
                let cost = WRAP_COST * size_index as f64
                    + 10.0 * (fraction - 0.5).abs()
                    + 14.0 * ((distance + length * fraction) / total_length - 0.5).abs();
                for offset in [0.0, -cross_radius - 2.0, cross_radius + 2.0] {
                    let cross_center = axis.perpendicular().get(start) + offset;
                    let rect = axis.create_rect(
                        Interval::new(center, center).inflated(radius),
                        Interval::new(cross_center, cross_center).inflated(cross_radius),
                    );
                    let margin = if offset == 0.0 { 6.0 } else { 0.0 };
                    let is_covered = |&&[a, b]: &&[Point; 2]| {
                        [a, b] != [start, end] && compute_segment_bounds(a, b).intersects(&rect.inflated(margin))
                    };
                    let own_route_cost =
                        OWN_ROUTE_OVERLAP_COST * path.array_windows().filter(is_covered).count() as f64;
                    let offset_cost = if offset == 0.0 { 0.0 } else { OFFSET_COST };
                    candidates.push((cost + own_route_cost + offset_cost, (rect, size_index)));
                }
            }
        }
        distance += length;
    }
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    candidates
}

fn compute_length(path: &[Point]) -> f64 {
    path.array_windows().map(|[start, end]| (end.x - start.x).abs() + (end.y - start.y).abs()).sum()
}

/// From 0.25 for rectangles that touch to 2.25 for a `label` that lies entirely on `other`.
fn compute_overlap_severity(label: Rect, other: Rect) -> f64 {
    let [width, height] =
        Axis::ALL.map(|axis| axis.get_extent(label).intersection(axis.get_extent(other)).length().max(0.0));
    0.25 + 2.0 * width * height / label.area().max(1.0)
}
