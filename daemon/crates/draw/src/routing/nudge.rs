//! Moves segments perpendicular to their direction, so that each edge has its own port and track.

use super::obstacles::{ObstacleKind, Obstacles, RectIndex};
use super::{Axis, CARD_MARGIN, EPSILON, Interval, RouteRequest, Terminal};
use canvas::Point;

const TRACK_SPACING: f64 = 16.0;
const PORT_SPACING: f64 = 28.0;
const MAX_JOG_LENGTH: f64 = 120.0;
/// The maximum distance by which a segment moves.
const MAX_SHIFT: f64 = 400.0;
/// A segment is separated from at most this many of the following segments that it overlaps.
const MAX_CONSTRAINTS: usize = 32;
/// A segment is ordered against at most this many collinear ones, which bounds the work at a hub.
const MAX_COMPARISONS: usize = 128;

/// A segment that is perpendicular to the axis being adjusted.
#[derive(Debug, Clone, Copy)]
struct Segment {
    path_index: usize,
    /// The index in the path of the first of its two vertices.
    vertex_index: usize,
    position: f64,
    /// The extent along its own direction.
    span: Interval,
    /// The positions that it can take without entering an obstacle or leaving its node's side.
    range: Interval,
    /// The preferred distance from both limits of `range`.
    margin: f64,
    /// The preferred distance from parallel segments.
    spacing: f64,
    /// Whether it is the middle of a Z shape, so that moving it does not change the path's length.
    is_centerable: bool,
    /// Whether its path is a self-loop, whose two ports must also be separated from each other.
    is_loop: bool,
}

pub(super) fn separate_paths(obstacles: &Obstacles, requests: &[RouteRequest], paths: &mut [Vec<Point>]) {
    for (path, request) in paths.iter_mut().zip(requests) {
        for terminal in &request.terminals {
            remove_initial_jog(obstacles, terminal, path);
            path.reverse();
        }
    }
    for axis in Axis::ALL {
        let mut segments = collect_segments(obstacles, requests, paths, axis);
        center_in_channels(&mut segments);
        apply_positions(&segments, paths, axis);
    }
    // Moving the segments of one axis changes the spans of the other, so each axis is adjusted twice. In the
    // first pass, segments that only touch may still be separated by the second.
    for (axis, span_margin) in [(Axis::X, -0.5), (Axis::Y, 4.0), (Axis::X, 4.0), (Axis::Y, 4.0)] {
        let mut segments = collect_segments(obstacles, requests, paths, axis);
        segments.sort_by(|a, b| a.position.total_cmp(&b.position));
        for collinear in segments.chunk_by_mut(|a, b| b.position - a.position < EPSILON) {
            order_collinear(collinear, paths, axis, span_margin);
        }
        solve_positions(&mut segments, span_margin);
        apply_positions(&segments, paths, axis);
    }
}

/// If `path` starts with a small Z shape, slides the port along its side so that the two bends disappear.
fn remove_initial_jog(obstacles: &Obstacles, terminal: &Terminal, path: &mut Vec<Point>) {
    let [port, first_bend, second_bend, next, ..] = path[..] else { return };
    let axis = Axis::from_segment(first_bend, second_bend);
    let [start, middle, end] = [port, first_bend, next].map(|point| axis.perpendicular().get(point));
    let (position, target) = (axis.get(port), axis.get(second_bend));
    let is_jog = (start < middle) == (middle < end) && (target - position).abs() <= MAX_JOG_LENGTH;
    let channel = find_channel(obstacles, axis, position, Interval::new(start, middle)).inflated(-6.0);
    if is_jog
        && !terminal.has_pointed_sides()
        && channel.intersection(terminal.port_range(axis).inflated(-5.0)).contains(target)
    {
        path.splice(..3, [axis.create_point(target, start)]);
    }
}

fn collect_segments(
    obstacles: &Obstacles,
    requests: &[RouteRequest],
    paths: &[Vec<Point>],
    axis: Axis,
) -> Vec<Segment> {
    let mut segments = Vec::new();
    for (path_index, (path, request)) in
        paths.iter().zip(requests).enumerate().filter(|(_, (path, _))| !path.is_empty())
    {
        let last_index = path.len() - 2;
        let compute_length =
            |index: usize| (path[index].x - path[index + 1].x).abs() + (path[index].y - path[index + 1].y).abs();
        let longest_index = (0..=last_index).max_by(|&a, &b| compute_length(a).total_cmp(&compute_length(b)));
        // Directions alternate. Deriving them from the first segment stays correct if an inner one has zero length.
        let first_index = usize::from(Axis::from_segment(path[0], path[1]) == axis);
        for vertex_index in (first_index..=last_index).step_by(2) {
            let position = axis.get(path[vertex_index]);
            let span = Interval::new(
                axis.perpendicular().get(path[vertex_index]),
                axis.perpendicular().get(path[vertex_index + 1]),
            );
            let mut range = find_channel(obstacles, axis, position, span);
            let neighbors =
                [vertex_index.checked_sub(1), Some(vertex_index + 2)].map(|index| Some(axis.get(*path.get(index?)?)));
            let is_port = neighbors.contains(&None);
            if is_port {
                range = range.inflated(-6.0);
            }
            for (neighbor, terminal) in neighbors.into_iter().zip(&request.terminals) {
                match neighbor {
                    None => range = range.intersection(terminal.port_range(axis)),
                    Some(_) if is_port => {}
                    Some(neighbor) if neighbor < position => range.min = range.min.max(neighbor),
                    Some(neighbor) => range.max = range.max.min(neighbor),
                }
            }
            let label_size = request.label_sizes.first().filter(|_| longest_index == Some(vertex_index));
            let label_radius = label_size.map_or(0.0, |&(width, height)| axis.select_value(width, height) / 2.0 + 6.0);
            segments.push(Segment {
                path_index,
                vertex_index,
                position,
                span,
                is_loop: request.terminals[0].rect == request.terminals[1].rect,
                range: range.union(Interval::new(position, position)),
                margin: if is_port { 0.0 } else { CARD_MARGIN.max(label_radius.min(80.0)) },
                spacing: label_radius.min(80.0).max(if is_port { PORT_SPACING } else { TRACK_SPACING }),
                is_centerable: matches!(neighbors, [Some(before), Some(after)] if (before < position) != (after < position)),
            });
        }
    }
    segments
}

/// Returns the free interval around `position`, between the nearest cards or group borders beside `span`.
fn find_channel(obstacles: &Obstacles, axis: Axis, position: f64, span: Interval) -> Interval {
    let mut channel = Interval::new(position, position).inflated(MAX_SHIFT);
    for (rect, kind) in obstacles.query(axis.create_rect(channel, span)) {
        let extent = axis.get_extent(rect);
        let is_beside = axis.perpendicular().get_extent(rect).intersection(span).length() > EPSILON;
        if !is_beside || (kind == ObstacleKind::Solid && extent.contains(position)) {
            continue;
        }
        for border in [extent.min, extent.max] {
            if border < position {
                channel.min = channel.min.max(border);
            } else {
                channel.max = channel.max.min(border);
            }
        }
    }
    channel
}

/// Moves the centerable segments that share a channel to its centre line, where they can be ordered together.
fn center_in_channels(segments: &mut [Segment]) {
    struct Channel {
        span: Interval,
        range: Interval,
        members: Vec<usize>,
    }
    let mut order: Vec<usize> = (0..segments.len()).filter(|&index| segments[index].is_centerable).collect();
    order.sort_by(|&a, &b| segments[a].span.min.total_cmp(&segments[b].span.min));
    let mut channels: Vec<Channel> = Vec::new();
    for index in order {
        let Segment { span, range, .. } = segments[index];
        let is_shared = |channel: &&mut Channel| {
            channel.span.intersection(span).length() > -TRACK_SPACING
                && channel.range.intersection(range).length() >= 0.7 * channel.range.length().min(range.length())
        };
        match channels.iter_mut().find(is_shared) {
            Some(channel) => {
                (channel.span, channel.range) = (channel.span.union(span), channel.range.intersection(range));
                channel.members.push(index);
            }
            None => channels.push(Channel { span, range, members: vec![index] }),
        }
    }
    for channel in channels {
        for index in channel.members {
            segments[index].position = channel.range.center();
        }
    }
}

fn have_overlapping_spans(a: &Segment, b: &Segment, span_margin: f64) -> bool {
    a.span.intersection(b.span).length() + 2.0 * span_margin > 0.0
}

/// Sorts segments that have the same position into the order that causes the fewest crossings.
fn order_collinear(segments: &mut [Segment], paths: &[Vec<Point>], axis: Axis, span_margin: f64) {
    let count = segments.len();
    let (mut successors, mut predecessor_counts) = (vec![Vec::new(); count], vec![0_usize; count]);
    for a in 0..count {
        for b in (a + 1..count)
            .filter(|&b| have_overlapping_spans(&segments[a], &segments[b], span_margin))
            .take(MAX_COMPARISONS)
        {
            let (first, second) = if should_precede(&segments[a], &segments[b], paths, axis) { (a, b) } else { (b, a) };
            successors[first].push(second);
            predecessor_counts[second] += 1;
        }
    }
    // A topological sort that breaks a cycle at the segment with the fewest predecessors.
    let (unordered, mut remaining) = (segments.to_vec(), Vec::from_iter(0..count));
    for slot in segments {
        let next = (0..remaining.len())
            .min_by_key(|&index| predecessor_counts[remaining[index]])
            .expect("one remains for each slot");
        let index = remaining.remove(next);
        successors[index].iter().for_each(|&successor| predecessor_counts[successor] -= 1);
        *slot = unordered[index];
    }
}

/// Returns whether `a` should get a lower coordinate than `b`, by following both paths to where they diverge.
fn should_precede(a: &Segment, b: &Segment, paths: &[Vec<Point>], axis: Axis) -> bool {
    // Always following the lower-numbered path forwards gives the same answer on every segment that the two share.
    if a.path_index > b.path_index {
        return !should_precede(b, a, paths, axis);
    }
    let is_ascending = |segment: &Segment| {
        let path = &paths[segment.path_index];
        axis.perpendicular().get(path[segment.vertex_index]) < axis.perpendicular().get(path[segment.vertex_index + 1])
    };
    let list_vertices = |segment: &Segment, ascending: bool| -> Vec<Point> {
        let path = &paths[segment.path_index];
        if ascending == is_ascending(segment) {
            path[segment.vertex_index..].to_vec()
        } else {
            path[..segment.vertex_index + 2].iter().rev().copied().collect()
        }
    };
    let compare_in_direction =
        |ascending: bool| Some((is_on_right(&list_vertices(a, ascending), &list_vertices(b, ascending))?, ascending));
    let (is_right, ascending) = compare_in_direction(is_ascending(a))
        .or_else(|| compare_in_direction(!is_ascending(a)))
        .unwrap_or((true, is_ascending(a)));
    // With y pointing down, the right-hand side has the lower x when travelling down, and the lower y when travelling left.
    is_right == (ascending == (axis == Axis::X))
}

/// For two paths whose first segments are collinear and equally directed, returns whether `a` leaves to the right
/// of `b`. Returns `None` if they do not diverge.
fn is_on_right(a: &[Point], b: &[Point]) -> Option<bool> {
    let turns_right = |path: &[Point], index: usize| {
        let (start, corner, end) = (path[index - 1], path[index], path.get(index + 1)?);
        Some((corner.x - start.x) * (end.y - corner.y) > (corner.y - start.y) * (end.x - corner.x))
    };
    for index in 1..a.len().min(b.len()) {
        let axis = Axis::from_segment(a[index - 1], a[index]);
        let signed_offset =
            (axis.get(a[index]) - axis.get(b[index])) * (axis.get(a[index]) - axis.get(a[index - 1])).signum();
        match (turns_right(a, index), turns_right(b, index)) {
            (a_turn, _) if signed_offset < -EPSILON => return a_turn,
            (_, b_turn) if signed_offset > EPSILON => return b_turn.map(|is_right| !is_right),
            (Some(a_turn), Some(b_turn)) if a_turn == b_turn => {}
            (a_turn, b_turn) => return a_turn.or(b_turn.map(|is_right| !is_right)),
        }
    }
    None
}

/// Separates overlapping segments, keeping their order in `segments` and moving them as little as possible.
fn solve_positions(segments: &mut [Segment], span_margin: f64) {
    let compute_swept_rect = |segment: &Segment| {
        Axis::X.create_rect(segment.range.inflated(2.0), segment.span.inflated(span_margin.max(0.0)))
    };
    let index = RectIndex::new(segments.iter().map(compute_swept_rect).zip(0_usize..));
    // Each constraint is `position[first] + gap <= position[second]`. They are sorted by `first`.
    let mut constraints: Vec<(usize, usize, f64)> = Vec::new();
    for (first, a) in segments.iter().enumerate() {
        let is_conflict = |&second: &usize| {
            second > first
                && (segments[second].path_index != a.path_index || a.is_loop)
                && have_overlapping_spans(a, &segments[second], span_margin)
        };
        let mut conflicts: Vec<usize> = index.query(compute_swept_rect(a)).filter(is_conflict).collect();
        conflicts.sort_unstable();
        conflicts.truncate(MAX_CONSTRAINTS);
        constraints.extend(conflicts.into_iter().map(|second| {
            let spacing = a.spacing.max(segments[second].spacing);
            // Segments that overlap only near their ends do not need the space for a label.
            let is_alongside = a.span.intersection(segments[second].span).length()
                > 0.5 * a.span.length().min(segments[second].span.length());
            (first, second, if is_alongside { spacing } else { TRACK_SPACING })
        }));
    }
    let push_up = |mut positions: Vec<f64>, constraints: &[(usize, usize, f64)]| {
        constraints
            .iter()
            .for_each(|&(first, second, gap)| positions[second] = positions[second].max(positions[first] + gap));
        positions
    };
    let push_down = |mut positions: Vec<f64>, constraints: &[(usize, usize, f64)]| {
        constraints
            .iter()
            .rev()
            .for_each(|&(first, second, gap)| positions[first] = positions[first].min(positions[second] - gap));
        positions
    };
    // Shrink the gaps and margins along every chain that does not fit its channel, the largest ones fastest.
    let shrink_gap = |gap: &mut f64| *gap *= if *gap > PORT_SPACING { 0.75 } else { 0.87 };
    let (mut lower, mut upper) = (Vec::new(), Vec::new());
    for _ in 0..48 {
        lower = push_up(segments.iter().map(|segment| segment.range.min + segment.margin).collect(), &constraints);
        upper = push_down(segments.iter().map(|segment| segment.range.max - segment.margin).collect(), &constraints);
        let is_infeasible = |index: usize| lower[index] > upper[index] + EPSILON;
        if !(0..segments.len()).any(is_infeasible) {
            break;
        }
        constraints
            .iter_mut()
            .filter(|(first, second, gap)| lower[*first] + gap > upper[*second] + EPSILON)
            .for_each(|(.., gap)| shrink_gap(gap));
        segments
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| is_infeasible(*index))
            .for_each(|(_, segment)| shrink_gap(&mut segment.margin));
    }
    // Pushing only up and pushing only down both satisfy the constraints, so their mean does too, and is symmetric.
    let preferred: Vec<f64> = segments
        .iter()
        .enumerate()
        .map(|(index, segment)| segment.position.max(lower[index]).min(upper[index]))
        .collect();
    let (raised, lowered) = (push_up(preferred.clone(), &constraints), push_down(preferred, &constraints));
    for (index, segment) in segments.iter_mut().enumerate() {
        segment.position = ((raised[index] + lowered[index]) / 2.0).max(segment.range.min).min(segment.range.max);
    }
}

fn apply_positions(segments: &[Segment], paths: &mut [Vec<Point>], axis: Axis) {
    for segment in segments {
        for point in &mut paths[segment.path_index][segment.vertex_index..][..2] {
            *point = axis.create_point(segment.position, axis.perpendicular().get(*point));
        }
    }
}
