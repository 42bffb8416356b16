//! The relations between items that a layout keeps: order, membership of one row or column, and attachment.

use super::clusters::Cluster;
use super::graph::{ContainerLayout, Graph, ItemKind, ROOT};
use crate::layout::axis::{Axis, compute_distance};
use crate::layout::structure::{ATTACHMENT_DISTANCE, detect_line_axis, find_alignments, sort_in_reading_order};
use crate::layout::{Direction, compute_bounds};
use crate::spatial::SpatialIndex;
use canvas::Rect;

/// The penalty that no gain can outweigh.
pub(super) const FORBIDDEN: f64 = 1e4;
/// Less than a crossing and more than bends and edge length, so the requested order holds unless it causes a crossing.
const REQUESTED_ORDER_PENALTY: f64 = 13.0;
/// More than a crossing: a row or column that is visible in the stored geometry was a decision.
const STORED_SEQUENCE_PENALTY: f64 = 160.0;
const MISALIGNMENT_PENALTY: f64 = 16.0;
/// A layout that keeps an arrangement gives up an exact alignment only for a defect that hides something.
const EXACT_ALIGNMENT_PENALTY: f64 = 100.0;

#[derive(Clone, Copy)]
pub(super) enum RelationKind {
    /// The first item precedes the second in reading order.
    ReadingOrder,
    /// As `ReadingOrder`, and both are in one row or column.
    Sequence,
    /// The center of the first item is before that of the second on this axis.
    Precedes(Axis),
    /// The points at this fraction of the two boxes have the same coordinate on this axis.
    Aligned(Axis, f64),
    Attached,
}

#[derive(Clone, Copy)]
pub(super) struct Relation {
    pub first: usize,
    pub second: usize,
    pub kind: RelationKind,
    pub penalty: f64,
}

impl Relation {
    pub fn is_satisfied(&self, rects: &[Rect]) -> bool {
        let (a, b) = (&rects[self.first], &rects[self.second]);
        let is_in_reading_order = || if Axis::Y.gap(a, b) < 0.0 { a.center().x < b.center().x } else { a.y < b.y };
        match self.kind {
            RelationKind::ReadingOrder => is_in_reading_order(),
            RelationKind::Sequence => is_in_reading_order() && Axis::BOTH.iter().any(|axis| axis.gap(a, b) < 0.0),
            RelationKind::Precedes(axis) => axis.center(a) < axis.center(b),
            RelationKind::Aligned(axis, fraction) => {
                (axis.start(a) - axis.start(b) + fraction * (axis.size(a) - axis.size(b))).abs() <= 2.0
            }
            RelationKind::Attached => compute_distance(a, b) <= 1.5 * ATTACHMENT_DISTANCE,
        }
    }

    pub fn compute_penalty(&self, rects: &[Rect]) -> f64 {
        if self.is_satisfied(rects) { 0.0 } else { self.penalty }
    }
}

impl Graph {
    fn add_relation(&mut self, first: usize, second: usize, kind: RelationKind, penalty: f64) {
        self.items[first].relations.push(self.relations.len());
        self.items[second].relations.push(self.relations.len());
        self.relations.push(Relation { first, second, kind, penalty });
    }

    fn add_chain(&mut self, items: &[usize], kind: RelationKind, penalty: f64) {
        items.array_windows().for_each(|&[first, second]| self.add_relation(first, second, kind, penalty));
    }

    /// Sorts siblings into the order that they should have on screen.
    pub fn sort_siblings<T>(&self, siblings: &mut [T], get_item: impl Fn(&T) -> usize) {
        match self.has_geometry {
            true => sort_in_reading_order(siblings, |sibling| self.items[get_item(sibling)].stored),
            false => siblings.sort_by_key(get_item),
        }
    }

    /// Derives the relations of every container.
    pub fn add_relations(&mut self, clusters: &[Vec<Cluster>]) {
        for (container, clusters) in clusters.iter().enumerate() {
            match self.items[container].layout {
                ContainerLayout::Flow { .. } => self.add_flow_relations(clusters),
                ContainerLayout::Regularized | ContainerLayout::Stored if self.has_geometry => {
                    self.add_stored_relations(container)
                }
                _ => {}
            }
        }
        if self.has_geometry {
            self.add_fan_sequences();
        }
        if self.items[ROOT].layout == ContainerLayout::Regularized {
            self.add_alignments_across_groups();
        }
    }

    /// Orders the clusters, and in each cluster the members of one rank that have a common neighbor.
    fn add_flow_relations(&mut self, clusters: &[Cluster]) {
        let singles = clusters.iter().filter(|cluster| cluster.members.len() == 1).map(|cluster| cluster.members[0]);
        self.add_chain(&singles.collect::<Vec<_>>(), RelationKind::ReadingOrder, REQUESTED_ORDER_PENALTY);
        for cluster in clusters {
            let mut has_source = vec![false; cluster.members.len()];
            cluster.arcs.iter().for_each(|arc| has_source[arc.to] = true);
            // Each entry is the key of a fan and one of its members.
            let targets = cluster.arcs.iter().map(|arc| ((false, arc.from, cluster.ranks[arc.to]), arc.to));
            let sources = cluster
                .arcs
                .iter()
                .filter(|arc| !has_source[arc.from])
                .map(|arc| ((true, arc.to, cluster.ranks[arc.from]), arc.from));
            let mut entries: Vec<_> = targets.chain(sources).collect();
            entries.sort_unstable();
            entries.dedup();
            let mut pairs = Vec::new();
            for fan in entries.chunk_by(|a, b| a.0 == b.0).filter(|fan| fan.len() > 1) {
                let mut items: Vec<usize> = fan.iter().map(|entry| cluster.members[entry.1]).collect();
                self.sort_siblings(&mut items, |&item| item);
                pairs.extend(items.array_windows::<2>().copied());
            }
            pairs.sort_unstable();
            pairs.dedup();
            for [first, second] in pairs {
                self.add_relation(first, second, RelationKind::ReadingOrder, REQUESTED_ORDER_PENALTY);
            }
        }
    }

    /// Keeps the alignments of a stored arrangement, the order within them, and its attachments.
    fn add_stored_relations(&mut self, container: usize) {
        if self.items[container].locks_children {
            return;
        }
        let is_regularized = self.items[container].layout == ContainerLayout::Regularized;
        let children = self.items[container].children.clone();
        let rects: Vec<Rect> = children.iter().map(|&child| self.items[child].stored).collect();
        for axis in Axis::BOTH {
            let mut is_linked = vec![false; children.len()];
            for alignment in find_alignments(&rects, axis, 24.0) {
                let (first, second) = (children[alignment.first], children[alignment.second]);
                self.add_relation(first, second, RelationKind::Precedes(axis.cross()), FORBIDDEN);
                if !std::mem::replace(&mut is_linked[alignment.first], true) {
                    let penalty = if is_regularized && alignment.error <= 2.0 {
                        EXACT_ALIGNMENT_PENALTY
                    } else {
                        MISALIGNMENT_PENALTY
                    };
                    self.add_relation(first, second, RelationKind::Aligned(axis, alignment.fraction), penalty);
                }
            }
        }
        let is_anchored =
            |&item: &usize| self.items[item].subtree.clone().any(|inner| !self.items[inner].links.is_empty());
        let is_loose: Vec<bool> = children.iter().map(|child| !is_anchored(child)).collect();
        if is_loose.iter().all(|&is_loose| is_loose) {
            return;
        }
        let index = SpatialIndex::new(rects.clone(), rects.len());
        for first in (0..children.len()).filter(|&first| is_loose[first]) {
            let neighbors = index
                .query(&rects[first].inflated(ATTACHMENT_DISTANCE + 1.0))
                .into_iter()
                .filter(|&second| second != first);
            for second in neighbors
                .filter(|&second| compute_distance(&rects[first], &rects[second]) <= ATTACHMENT_DISTANCE)
                .take(4)
            {
                self.add_relation(children[first], children[second], RelationKind::Attached, FORBIDDEN);
            }
        }
    }

    /// Keeps the exact alignments between cards in different groups, such as the cells of a table with grouped rows.
    fn add_alignments_across_groups(&mut self) {
        let cards: Vec<usize> = (0..self.items.len()).filter(|&item| self.items[item].kind == ItemKind::Card).collect();
        let rects: Vec<Rect> = cards.iter().map(|&card| self.items[card].stored).collect();
        for axis in Axis::BOTH.into_iter().filter(|_| cards.len() + 1 < self.items.len()).collect::<Vec<_>>() {
            for alignment in find_alignments(&rects, axis, 2.0) {
                let (first, second) = (cards[alignment.first], cards[alignment.second]);
                if self.items[first].parent != self.items[second].parent {
                    self.add_relation(
                        first,
                        second,
                        RelationKind::Aligned(axis, alignment.fraction),
                        MISALIGNMENT_PENALTY / 4.0,
                    );
                }
            }
        }
    }

    /// Keeps the targets of each item in their stored order, and in one line if they are in one.
    fn add_fan_sequences(&mut self) {
        let find_group = |graph: &Graph, item: usize| {
            graph.lineage(item).skip(1).find(|&outer| graph.items[outer].kind == ItemKind::Group)
        };
        let mut entries = Vec::new();
        for (target, item) in self.items.iter().enumerate() {
            let incoming = item
                .links
                .iter()
                .map(|&link| &self.links[link])
                .filter(|link| link.to == target && link.from != target);
            let mut sources = incoming.map(|link| link.from);
            let source = sources.next().filter(|&first| sources.all(|source| source == first));
            entries.extend(source.map(|source| ((source, find_group(self, target)), target)));
        }
        entries.sort_unstable();
        for fan in entries.chunk_by(|a, b| a.0 == b.0).filter(|fan| fan.len() > 1) {
            let mut targets: Vec<usize> = fan.iter().map(|entry| entry.1).collect();
            let rects: Vec<Rect> = targets.iter().map(|&target| self.items[target].stored).collect();
            let container = &self.items[self.items[targets[0]].parent.unwrap_or_default()];
            let is_preserved = matches!(container.layout, ContainerLayout::Regularized | ContainerLayout::Stored)
                && !container.locks_children;
            if let Some(axis) = detect_line_axis(&rects) {
                self.sort_siblings(&mut targets, |&target| target);
                let penalty = if targets.len() > 2 { STORED_SEQUENCE_PENALTY } else { REQUESTED_ORDER_PENALTY };
                self.add_chain(&targets, RelationKind::Sequence, if is_preserved { FORBIDDEN } else { penalty });
                if is_preserved {
                    self.add_chain(&targets, RelationKind::Precedes(axis), FORBIDDEN);
                }
            } else if is_preserved {
                let bounds = compute_bounds(rects).unwrap_or_default();
                let source = self.items[fan[0].0.0].stored;
                let axis = Direction::between(&source, &bounds).axis().cross();
                targets.sort_by(|&a, &b| {
                    axis.center(&self.items[a].stored).total_cmp(&axis.center(&self.items[b].stored))
                });
                self.add_chain(&targets, RelationKind::Precedes(axis), FORBIDDEN);
            }
        }
    }
}
