//! Composes a container that keeps its stored arrangement.

use super::compose::{Composer, Drawing, Heading};
use super::cost::MIN_FLOW_GAP;
use super::graph::ItemKind;
use crate::layout::axis::Axis;
use crate::layout::disjoint_sets::DisjointSets;
use crate::layout::groups::compute_margin;
use crate::layout::regularize::{Connection, Regularizer};
use crate::layout::structure::find_alignments;
use crate::layout::{Direction, LayoutError, compute_bounds, round_outwards};
use canvas::Rect;

/// Margins between a group and its content that look deliberate.
const PLAUSIBLE_MARGINS: std::ops::RangeInclusive<f64> = 10.0..=80.0;

impl Composer<'_> {
    /// Makes each link between the children of `container` keep the direction that it has.
    pub(super) fn keep_stored_headings(&self, container: usize, drawing: &mut Drawing) {
        for arc in self.clusters[container].iter().flat_map(|cluster| &cluster.arcs) {
            let link = &self.graph.links[arc.link];
            let [from, to] = [link.from, link.to].map(|item| self.graph.items[item].stored);
            let is_advancing = |direction: &Direction| {
                direction.gap(&from, &to).min(direction.gap(&drawing.rects[link.from], &drawing.rects[link.to]))
                    >= MIN_FLOW_GAP
            };
            let direction = [self.plan.direction, Direction::between(&from, &to)].into_iter().find(is_advancing);
            drawing.headings[arc.link] =
                direction.map(|direction| Heading { direction, is_strict: true, is_main: false });
        }
    }

    /// Regularizes the children of `container` and sets its box.
    pub(super) fn compose_regularized(&self, container: usize, drawing: &mut Drawing) -> Result<(), LayoutError> {
        let (graph, item) = (self.graph, &self.graph.items[container]);
        let compacts = !self.plan.containers[container].keeps_spacing && !item.has_background;
        let original: Vec<Rect> = item.children.iter().map(|&child| graph.items[child].stored).collect();
        self.equalize_groups(&item.children, &original, &mut drawing.rects);
        for (&child, stored) in item.children.iter().zip(&original) {
            let rect = drawing.rects[child];
            graph.translate_subtree(child, (stored.x - rect.x, stored.y - rect.y), &mut drawing.rects);
        }

        let mut connections = Vec::new();
        for cluster in &self.clusters[container] {
            for arc in &cluster.arcs {
                let link = &graph.links[arc.link];
                let members = [arc.from, arc.to].map(|member| cluster.members[member]);
                let [from, to] = members.map(|member| item.children.partition_point(|&child| child < member));
                let ports = [(link.from, members[0]), (link.to, members[1])].map(|(end, member)| {
                    let center = drawing.rects[end].center();
                    (center.x - drawing.rects[member].x, center.y - drawing.rects[member].y)
                });
                let original_ends = [link.from, link.to].map(|end| graph.items[end].stored);
                connections.push(Connection { from, to, original_ends, ports, label_size: link.label_size });
            }
        }
        let mut rects: Vec<Rect> = item.children.iter().map(|&child| drawing.rects[child]).collect();
        let label_heights: Vec<f64> = item
            .children
            .iter()
            .zip(&rects)
            .map(|(&child, &rect)| rect.y - graph.items[child].outline(rect).y)
            .collect();
        Regularizer { original: &original, label_heights: &label_heights, connections: &connections, compacts }
            .apply(&mut rects, self.progress)?;
        for (&child, rect) in item.children.iter().zip(rects) {
            let current = drawing.rects[child];
            graph.translate_subtree(child, (rect.x - current.x, rect.y - current.y), &mut drawing.rects);
        }
        drawing.rects[container] = self.fit_stored_frame(container, compacts, &drawing.rects);
        self.keep_stored_headings(container, drawing);
        Ok(())
    }

    /// A box around the children with the stored margins, on each axis on which those are plausible and balanced.
    fn fit_stored_frame(&self, container: usize, compacts: bool, rects: &[Rect]) -> Rect {
        let (graph, item) = (self.graph, &self.graph.items[container]);
        let fitted = graph.fit_frame(container, rects);
        if item.kind == ItemKind::Block {
            return fitted;
        }
        let stored_outlines = item.children.iter().map(|&child| graph.items[child].outline(graph.items[child].stored));
        let (stored_content, content) =
            (compute_bounds(stored_outlines).unwrap_or_default(), graph.compute_bounds(&item.children, rects));
        let frame = Axis::BOTH.into_iter().fold(fitted, |frame, axis| {
            let margins = [false, true]
                .map(|is_positive| compute_margin(&item.stored, &stored_content, axis.to_direction(is_positive)));
            let is_plausible = margins.iter().all(|margin| PLAUSIBLE_MARGINS.contains(margin))
                && (margins[0] - margins[1]).abs() <= 4.0;
            match is_plausible || (!compacts && margins.iter().all(|&margin| margin > 0.0)) {
                true => axis.with_span(
                    &frame,
                    axis.start(&content) - margins[0],
                    axis.size(&content) + margins[0] + margins[1],
                ),
                false => frame,
            }
        });
        round_outwards(frame)
    }

    /// Gives aligned groups of similar stored size one size again.
    fn equalize_groups(&self, children: &[usize], original: &[Rect], rects: &mut [Rect]) {
        let graph = self.graph;
        let is_group = |index: usize| graph.items[children[index]].kind == ItemKind::Group;
        if (0..children.len()).filter(|&index| is_group(index)).count() < 2 {
            return;
        }
        let alignments = Axis::BOTH.map(|axis| find_alignments(original, axis, 60.0));
        for axis in Axis::BOTH {
            // Groups in one row share their height if it was similar, and their width only if it was equal.
            let pairs = Axis::BOTH.into_iter().flat_map(|aligned| {
                let max_ratio = if aligned == axis { 1.25 } else { 1.02 };
                let are_similar = move |&(a, b): &(usize, usize)| {
                    let (a_size, b_size) = (axis.size(&original[a]), axis.size(&original[b]));
                    is_group(a) && is_group(b) && a_size.max(b_size) <= max_ratio * a_size.min(b_size)
                };
                alignments[aligned as usize]
                    .iter()
                    .map(|alignment| (alignment.first, alignment.second))
                    .filter(are_similar)
            });
            for set in DisjointSets::from_pairs(children.len(), pairs).into_sets() {
                let size = set.iter().map(|&index| axis.size(&rects[children[index]])).fold(0.0, f64::max);
                set.iter().for_each(|&index| graph.stretch_group(children[index], axis, size, rects));
            }
        }
    }
}
