//! Grows and shrinks groups, and pushes neighboring nodes out of the way.

use super::axis::Axis;
use super::state::LayoutState;
use super::{Direction, GAP, GROUP_LABEL_HEIGHT, PADDING, compute_bounds, round_outwards};
use canvas::Rect;
use foldhash::HashMap;
use std::collections::BTreeSet;

/// The largest gap between two groups of one board.
const MAX_PEER_GAP: f64 = 120.0;

impl LayoutState {
    /// The box of `group`, enlarged on each side where `content` is closer to its border than `min_margin`.
    pub fn compute_grown_rect(&self, group: usize, content: &Rect, min_margin: f64) -> Rect {
        let mut rect = self.rect(group);
        let padded = round_outwards(content.inflated(PADDING));
        let is_filled = rect == *content;
        for axis in Axis::BOTH.into_iter().filter(|&axis| self.get_fixed_size(group, axis).is_none()) {
            let (mut start, mut end) = (axis.start(&rect), axis.end(&rect));
            if axis.start(content) < start && self.get_fixed_start(group, axis).is_none() {
                start = axis.start(&padded);
            }
            if axis.end(content) + min_margin > end || is_filled {
                end = axis.end(&padded);
            }
            if (start, end) != (axis.start(&rect), axis.end(&rect)) {
                rect = axis.with_span(&rect, start, (end - start).ceil());
            }
        }
        rect
    }

    /// Enlarges `group` and its ancestors to contain `content`, and pushes their neighbors as far as that requires.
    pub fn grow_group(&mut self, group: Option<usize>, content: Rect, min_margin: f64) {
        let Some(group) = group else { return };
        let (original, target) = (self.rect(group), self.compute_grown_rect(group, &content, min_margin));
        if target == original {
            return;
        }
        let peers = Axis::BOTH.map(|axis| (axis, self.find_peers(group, axis)));
        let mut moved = self.enlarge_node(group, target);
        for (axis, peers) in peers {
            for peer in peers {
                let rect = axis.with_span(&self.rect(peer), axis.start(&target), axis.size(&target));
                let is_fixed = self.get_fixed_size(peer, axis).or(self.get_fixed_start(peer, axis)).is_some();
                if !is_fixed && rect.contains(&self.rect(peer)) && !self.is_growth_blocked(peer, &rect) {
                    moved.extend(self.enlarge_node(peer, rect));
                }
            }
        }
        self.grow_parent(&moved);
    }

    /// Whether enlarging `node` to `target` would cover a sibling that cannot be pushed.
    fn is_growth_blocked(&self, node: usize, target: &Rect) -> bool {
        let is_blocker = |other: usize| {
            let is_pinned = || Axis::BOTH.iter().any(|&axis| self.is_pinned(other, axis));
            other != node && self.parents[other] == self.parents[node] && is_pinned()
        };
        self.index.find(target, is_blocker).is_some()
    }

    /// Enlarges the common parent of `siblings` to contain them.
    pub fn grow_parent(&mut self, siblings: &[usize]) {
        if let Some(content) = compute_bounds(siblings.iter().map(|&node| self.outline(node))) {
            self.grow_group(self.parents[siblings[0]], content, PADDING / 2.0);
        }
    }

    /// Enlarges `node` to `target`, which contains its box. Returns it and the siblings that it pushed.
    pub fn enlarge_node(&mut self, node: usize, target: Rect) -> Vec<usize> {
        let mut moved = vec![node];
        for direction in Direction::ALL {
            let (axis, rect, old_outline) = (direction.axis(), self.rect(node), self.outline(node));
            let start = if direction.is_positive() { axis.start(&rect) } else { axis.start(&target) };
            let enlarged = axis.with_span(&rect, start, axis.size(&target) - (start - axis.start(&target)));
            if enlarged != rect {
                self.set_rect(node, enlarged);
                self.push_siblings(node, old_outline, direction, &mut moved);
            }
        }
        moved
    }

    /// The adjacent sibling groups with the same start and size on `axis`, such as the other columns of a board.
    pub fn find_peers(&self, group: usize, axis: Axis) -> Vec<usize> {
        let rect = self.rect(group);
        let is_peer = |other: usize| {
            let other_rect = self.rect(other);
            self.is_group(other)
                && self.parents[other] == self.parents[group]
                && (axis.start(&other_rect) - axis.start(&rect)).abs() <= 2.0
                && (axis.size(&other_rect) - axis.size(&rect)).abs() <= 2.0
        };
        let mut peers = Vec::new();
        for direction in [false, true].map(|is_positive| axis.cross().to_direction(is_positive)) {
            let mut last = rect;
            while let Some(next) = self.index.find(&last.inflated(MAX_PEER_GAP), |other| {
                let other_rect = self.rect(other);
                is_peer(other) && axis.cross().size(&other_rect) > 0.0 && direction.gap(&last, &other_rect) >= 0.0
            }) {
                peers.push(next);
                last = self.rect(next);
            }
        }
        peers
    }

    /// Pushes the siblings that were ahead of `old_outline` in `direction` and are now too close to `node`, and so on
    /// transitively. Each keeps its former gap, up to [`GAP`]. The pushed nodes are appended to `moved`.
    pub fn push_siblings(&mut self, node: usize, old_outline: Rect, direction: Direction, moved: &mut Vec<usize>) {
        let axis = direction.axis();
        // In the order of the original positions, each node is final before it pushes others.
        let compute_priority = |rect: &Rect| (axis.center(rect) * direction.sign() * 16.0) as i64;
        let mut originals = HashMap::from_iter([(node, old_outline)]);
        let mut queue = BTreeSet::from([(compute_priority(&old_outline), node)]);
        while let Some((priority, pusher)) = queue.pop_first() {
            let (before, after) = (originals[&pusher], self.outline(pusher));
            for other in self.index.query(&after.union(&before).inflated(GAP + GROUP_LABEL_HEIGHT)) {
                let outline = self.outline(other);
                let original = originals.get(&other).copied().unwrap_or(outline);
                let original_gap = direction.gap(&before, &original);
                let distance = (original_gap.min(GAP) - direction.gap(&after, &outline)).ceil();
                let is_ahead = original_gap >= -GROUP_LABEL_HEIGHT && compute_priority(&original) > priority;
                let is_obstacle = is_ahead && axis.cross().gap(&after, &outline) < 0.0 && distance > 0.0;
                if is_obstacle
                    && other != node
                    && self.parents[other] == self.parents[node]
                    && !self.is_pinned(other, axis)
                {
                    self.translate_subtree(other, axis.to_pair(direction.sign() * distance, 0.0));
                    originals.insert(other, original);
                    queue.insert((compute_priority(&original), other));
                    moved.push(other);
                }
            }
        }
    }

    /// The bounding box of the placed members of `group`.
    pub fn compute_content_bounds(&self, group: usize) -> Option<Rect> {
        compute_bounds(self.list_placed_members(Some(group)).into_iter().map(|node| self.outline(node)))
    }

    /// Moves the side of `group` that faces `direction` inwards, until it is `margin` from the content. Peers keep a
    /// common size.
    pub fn shrink_group(&mut self, group: usize, direction: Direction, margin: f64) {
        let axis = direction.axis();
        let groups = [vec![group], self.find_peers(group, axis)].concat();
        let compute_excess = |&group: &usize| {
            let is_fixed = self.get_fixed_size(group, axis).or(self.get_fixed_start(group, axis)).is_some();
            let excess = compute_margin(&self.rect(group), &self.compute_content_bounds(group)?, direction) - margin;
            Some(if is_fixed { 0.0 } else { excess.floor() })
        };
        let Some(excess) = groups.iter().filter_map(compute_excess).reduce(f64::min).filter(|&excess| excess > 0.0)
        else {
            return;
        };
        for group in groups {
            let rect = self.rect(group);
            let start = axis.start(&rect) + if direction.is_positive() { 0.0 } else { excess };
            self.set_rect(group, axis.with_span(&rect, start, axis.size(&rect) - excess));
        }
    }
}

/// The distance from `content` to the side of `frame` that faces `direction`.
pub(super) fn compute_margin(frame: &Rect, content: &Rect, direction: Direction) -> f64 {
    let axis = direction.axis();
    if direction.is_positive() { axis.end(frame) - axis.end(content) } else { axis.start(content) - axis.start(frame) }
}
