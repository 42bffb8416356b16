//! Moves that shift many items at once and so keep their alignments: across a corridor, or along a straight chain.

use super::graph::{ContainerLayout, ROOT};
use super::transaction::MoveTransaction;
use crate::layout::axis::Axis;
use crate::layout::{EDGE_GAP, GAP, LABEL_CLEARANCE};

const CORRIDOR_PENALTY: f64 = 8.0;
const MAX_CHAIN_LENGTH: usize = 24;

impl<'a, 'scene: 'a> MoveTransaction<'a, 'scene> {
    /// Proposes to shift everything beyond the middle of `link`, which keeps every order and every alignment on the other axis.
    pub(super) fn widen_corridor(&mut self, link: usize) {
        let (graph, path) = (self.graph, self.scene.paths[link]);
        let ends = [graph.links[link].from, graph.links[link].to].map(|item| self.rects[item]);
        for axis in Axis::BOTH {
            let middle = (axis.center(&ends[0]) + axis.center(&ends[1])) / 2.0;
            let is_separated = axis.gap(&ends[0], &ends[1]) > 0.0;
            let cuts = if is_separated {
                vec![path.label.map_or(middle, |label| axis.center(&label))]
            } else {
                vec![middle + 2.0, middle - 2.0]
            };
            // Space for a label between its own cards is tried exactly. Other distances are guesses.
            let shortfall = axis.select(graph.links[link].label_size) + LABEL_CLEARANCE - axis.gap(&ends[0], &ends[1]);
            let distances = if is_separated && shortfall > 10.0 {
                [shortfall.ceil(), shortfall.ceil() + 80.0]
            } else {
                [60.0, 160.0]
            };
            for (cut, distance) in cuts.into_iter().flat_map(|cut| distances.map(|distance| (cut, distance))) {
                if !self.scene.is_exhausted() {
                    self.shift_beyond_cut(ROOT, axis, cut, distance);
                    self.commit(CORRIDOR_PENALTY + distance / 20.0);
                }
            }
        }
    }

    /// Translates the children of `container` whose centers are beyond `cut`. Groups that span the cut are stretched.
    fn shift_beyond_cut(&mut self, container: usize, axis: Axis, cut: f64, distance: f64) {
        let graph = self.graph;
        let is_elastic = |item: usize| {
            let item = &graph.items[item];
            let is_free = !item.locks_children || matches!(item.layout, ContainerLayout::Swimlanes(_));
            is_free
                && (!item.children.is_empty() || item.layout == ContainerLayout::Lane)
                && axis.select(item.fixed_size).is_none()
        };
        for &child in graph.items[container].children.iter().filter(|_| is_elastic(container)) {
            let rect = self.rects[child];
            if is_elastic(child) && axis.start(&rect) < cut && cut < axis.end(&rect) {
                self.resize_item(child, axis.with_size(&rect, axis.size(&rect) + distance));
                self.shift_beyond_cut(child, axis, cut, distance);
                if !graph.items[child].keeps_frame {
                    self.resize_item(child, graph.fit_frame(child, &self.rects));
                }
            } else if axis.center(&rect) > cut {
                self.translate_subtree(child, axis.to_pair(distance, 0.0));
            }
        }
    }

    /// Closes the empty corridors that moves have left between siblings.
    pub(super) fn narrow_corridors(&mut self) {
        let containers =
            self.graph.items.iter().rev().filter(|item| matches!(item.layout, ContainerLayout::Flow { .. }));
        for (container, axis) in containers.flat_map(|container| Axis::BOTH.map(|axis| (container, axis))) {
            let mut order = container.children.clone();
            order.sort_by(|&a, &b| axis.start(&self.outline(a)).total_cmp(&axis.start(&self.outline(b))));
            for split in 1..order.len() {
                let end = order[..split].iter().map(|&item| axis.end(&self.outline(item))).fold(f64::MIN, f64::max);
                let width = axis.start(&self.outline(order[split])) - end;
                for gap in [GAP, EDGE_GAP, 2.0 * EDGE_GAP].into_iter().filter(|gap| width > gap + GAP) {
                    order[split..]
                        .iter()
                        .for_each(|&item| self.translate_subtree(item, axis.to_pair(gap - width, 0.0)));
                    let penalty = -self.sum_move_penalties();
                    if self.resolve_and_commit(&order[split..=split], penalty) {
                        break;
                    }
                }
            }
        }
    }

    /// Straightens each link between two siblings by moving one of them with the chain that is straight beyond it.
    /// Moving one item at a time only transfers the bend to the next link.
    pub(super) fn straighten_links(&mut self) {
        let graph = self.graph;
        for link in graph.links.iter().filter(|link| graph.items[link.from].parent == graph.items[link.to].parent) {
            let cross = self.flow_axes[link.from].cross();
            let is_in_flow = graph.items[link.from]
                .parent
                .is_some_and(|parent| matches!(graph.items[parent].layout, ContainerLayout::Flow { .. }));
            for (end, other) in [(link.to, link.from), (link.from, link.to)].into_iter().filter(|_| is_in_flow) {
                let offset = cross.center(&self.rects[other]) - cross.center(&self.rects[end]);
                if offset.abs() < 1.5 {
                    break;
                }
                let chain = self.collect_straight_chain(end, cross);
                if chain.len() > 1 {
                    chain.iter().for_each(|&item| self.translate_subtree(item, cross.to_pair(offset, 0.0)));
                    let penalty = 0.5 - self.sum_move_penalties();
                    self.resolve_and_commit(&chain, penalty);
                }
            }
        }
    }

    /// `start` and the siblings that are connected to it by links whose ends have one center on `axis`.
    fn collect_straight_chain(&self, start: usize, axis: Axis) -> Vec<usize> {
        let (graph, mut chain, mut cursor) = (self.graph, vec![start], 0);
        while let Some(&item) = chain.get(cursor).filter(|_| chain.len() < MAX_CHAIN_LENGTH) {
            cursor += 1;
            for link in graph.items[item].links.iter().map(|&link| &graph.links[link]) {
                let other = link.from + link.to - item;
                let is_straight = (axis.center(&self.rects[other]) - axis.center(&self.rects[item])).abs() < 1.5;
                if is_straight && graph.items[other].parent == graph.items[start].parent && !chain.contains(&other) {
                    chain.push(other);
                }
            }
        }
        chain
    }
}
