//! Lists: rows and columns of adjacent siblings, such as the cards in a column of a board.

use crate::draft::Constraint;
use crate::layout::axis::Axis;
use crate::layout::sizing::{is_stretchable, set_size};
use crate::layout::state::LayoutState;
use crate::layout::structure::ATTACHMENT_DISTANCE;
use crate::layout::{GAP, MIN_GAP, PADDING, compute_median};
use crate::size;
use canvas::Rect;

/// The largest gap within a line that `before` or `after` refers to.
pub(super) const MAX_LINE_GAP: f64 = 240.0;
/// The largest offset between the starts or the centers of two boxes in one line.
const MAX_MISALIGNMENT: f64 = 12.0;
/// A group without a list of its own is a column of a board only up to this width.
const MAX_COLUMN_WIDTH: f64 = 600.0;

#[derive(Clone)]
pub(super) struct List {
    pub axis: Axis,
    pub gap: f64,
    /// In order. May be empty.
    pub members: Vec<usize>,
    /// The box of the first member, or of where it would be.
    pub first_slot: Rect,
    /// Whether all members have the cross size of `first_slot`.
    pub has_equal_breadths: bool,
    /// Whether the members are aligned by their centers and not by their starts.
    pub is_centered: bool,
}

fn are_in_line(a: &Rect, b: &Rect, axis: Axis) -> bool {
    let cross = axis.cross();
    (cross.start(a) - cross.start(b)).abs().min((cross.center(a) - cross.center(b)).abs()) <= MAX_MISALIGNMENT
}

/// The axis and the median gap, if `outlines` are one line with gaps of at most `max_gap`.
pub(super) fn detect_line(outlines: &[Rect], max_gap: f64) -> Option<(Axis, f64)> {
    Axis::BOTH.into_iter().find_map(|axis| {
        let mut sorted = outlines.to_vec();
        sorted.sort_by(|a, b| axis.start(a).total_cmp(&axis.start(b)));
        let is_adjacent = |[a, b]: &[Rect; 2]| are_in_line(a, b, axis) && (0.0..=max_gap).contains(&axis.gap(a, b));
        let gap = sorted
            .array_windows()
            .all(is_adjacent)
            .then(|| compute_median(sorted.array_windows().map(|[a, b]| axis.gap(a, b))));
        Some((axis, gap??))
    })
}

/// The placed members of `parent` that continue the line of `origin` along `axis`, in order.
pub(super) fn collect_line(
    state: &LayoutState,
    parent: Option<usize>,
    origin: &Rect,
    axis: Axis,
    max_gap: f64,
) -> Vec<usize> {
    let mut members = Vec::new();
    for direction in [false, true].map(|is_positive| axis.to_direction(is_positive)) {
        let mut last = *origin;
        loop {
            let compute_gap = |node: usize| direction.gap(&last, &state.outline(node));
            let is_next = |&node: &usize| {
                let outline = state.outline(node);
                state.parents[node] == parent
                    && axis.size(&outline) > 0.0
                    && are_in_line(&last, &outline, axis)
                    && (0.0..=max_gap).contains(&compute_gap(node))
            };
            let candidates = state.index.query(&last.inflated(max_gap + GAP + 1.0)).into_iter().filter(is_next);
            let Some(next) = candidates.min_by(|&a, &b| compute_gap(a).total_cmp(&compute_gap(b))) else { break };
            members.push(next);
            last = state.outline(next);
        }
    }
    members.sort_by(|&a, &b| axis.start(&state.rect(a)).total_cmp(&axis.start(&state.rect(b))));
    members
}

/// Whether `node` is in a column of its group, whose width it should keep.
pub(in crate::layout) fn is_in_list(state: &LayoutState, node: usize) -> bool {
    state.parents[node]
        .and_then(|group| List::find_in_group(state, group))
        .is_some_and(|list| list.axis == Axis::Y && list.has_equal_breadths)
}

impl List {
    fn new(state: &LayoutState, mut members: Vec<usize>, axis: Axis, gap: f64) -> Self {
        members.sort_by(|&a, &b| axis.start(&state.rect(a)).total_cmp(&axis.start(&state.rect(b))));
        let (first_slot, cross) = (state.outline(members[0]), axis.cross());
        let agree = |get: fn(Axis, &Rect) -> f64| {
            members.iter().all(|&node| (get(cross, &state.outline(node)) - get(cross, &first_slot)).abs() <= 2.0)
        };
        let is_centered = agree(Axis::center)
            && (!agree(Axis::start) || members.iter().any(|&node| !state.incident_edges(node).is_empty()));
        Self { axis, gap, first_slot, has_equal_breadths: agree(Axis::size), is_centered, members }
    }

    fn from_members(state: &LayoutState, members: Vec<usize>, max_gap: f64) -> Option<Self> {
        let (axis, gap) = detect_line(&members.iter().map(|&node| state.outline(node)).collect::<Vec<_>>(), max_gap)?;
        Some(Self::new(state, members, axis, gap))
    }

    /// The list that all members of `group` form. With fewer than two members it follows the other groups of its board.
    pub fn find_in_group(state: &LayoutState, group: usize) -> Option<Self> {
        let (members, frame) = (state.list_placed_members(Some(group)), state.rect(group));
        if members.len() > 1 {
            return Self::from_members(state, members, ATTACHMENT_DISTANCE);
        }
        let (columns, lanes) = (state.find_peers(group, Axis::Y), state.find_peers(group, Axis::X));
        let translate_from =
            |peer: usize, slot: Rect| slot.translated(frame.x - state.rect(peer).x, frame.y - state.rect(peer).y);
        let template = columns.iter().chain(&lanes).find_map(|&peer| {
            let list = Self::from_members(state, state.list_placed_members(Some(peer)), ATTACHMENT_DISTANCE)?;
            let first_slot = translate_from(peer, list.first_slot);
            (list.axis.cross().end(&first_slot) <= list.axis.cross().end(&frame)).then(|| Self {
                members: Vec::new(),
                first_slot,
                ..list
            })
        });
        let (axis, gap) = match &template {
            Some(template) => (template.axis, template.gap),
            None if !columns.is_empty() && frame.width <= MAX_COLUMN_WIDTH => (Axis::Y, MIN_GAP),
            None if !lanes.is_empty() && frame.width > frame.height => (Axis::X, MIN_GAP),
            None => return None,
        };
        if !members.is_empty() {
            return Some(Self::new(state, members, axis, gap));
        }
        let first_slot = frame.inflated(-PADDING);
        let has_equal_breadths = axis == Axis::Y && first_slot.width >= 100.0;
        template.or(Some(Self { axis, gap, members, first_slot, has_equal_breadths, is_centered: false }))
    }

    /// The longest line through `node`.
    pub fn find_through(state: &LayoutState, node: usize) -> Self {
        let parent = state.parents[node];
        if let Some(list) = parent.and_then(|group| Self::find_in_group(state, group)) {
            return list;
        }
        let [row, column] =
            Axis::BOTH.map(|axis| collect_line(state, parent, &state.outline(node), axis, MAX_LINE_GAP));
        let is_row = row.len() > column.len() || (row.len() == column.len() && state.is_group(node));
        let (axis, members) =
            if is_row { (Axis::X, [row, vec![node]].concat()) } else { (Axis::Y, [column, vec![node]].concat()) };
        let mut list = Self::new(state, members, axis, 0.0);
        let gaps = list.members.array_windows().map(|&[a, b]| axis.gap(&state.outline(a), &state.outline(b)));
        list.gap = compute_median(gaps).unwrap_or(if state.is_group(node) { GAP } else { MIN_GAP });
        list
    }

    /// Gives the text card `node` the size that the members have in common, unless its own is fixed.
    pub fn match_size(&self, state: &mut LayoutState, node: usize) {
        let is_uniform = |axis: Axis| {
            self.members
                .iter()
                .all(|&member| (axis.size(&state.rect(member)) - axis.size(&self.first_slot)).abs() <= 2.0)
        };
        let width = (self.axis == Axis::Y && self.has_equal_breadths)
            || (self.axis == Axis::X && self.members.len() > 1 && is_uniform(Axis::X));
        let height =
            !self.members.is_empty() && is_uniform(Axis::Y) && (self.axis == Axis::X || self.members.len() > 2);
        resize_to_match(state, node, width.then_some(self.first_slot.width), height.then_some(self.first_slot.height));
    }
}

/// Gives the text card `node` this width, and this height if its text fits. Fixed values stay.
pub(super) fn resize_to_match(state: &mut LayoutState, node: usize, width: Option<f64>, height: Option<f64>) {
    if !is_stretchable(&state.canvas.nodes[node]) {
        return;
    }
    let rect = state.rect(node);
    let width = state.get_fixed_size(node, Axis::X).or(width).unwrap_or(rect.width);
    let is_stored_size = width == rect.width && state.get_size_constraint(node, Axis::Y) == Constraint::Stored;
    let required_height = size::fit_node(&state.canvas.nodes[node], Some(width), None).1;
    let default_height = if is_stored_size {
        rect.height.max(size::compute_required_height(&state.canvas.nodes[node]).unwrap_or(0.0))
    } else {
        required_height
    };
    let height = state
        .get_fixed_size(node, Axis::Y)
        .or(height.filter(|&height| height >= required_height))
        .unwrap_or(default_height);
    set_size(state, node, (width, height));
}
