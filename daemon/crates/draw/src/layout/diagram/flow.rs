//! Composes a container whose children are drawn in ranks along their links.

use super::clusters::Cluster;
use super::compose::{Composer, Drawing, Heading, Packing};
use super::graph::{ItemKind, ROOT};
use super::layers::Layers;
use super::pack::pack_boxes;
use super::position::assign_cross_positions;
use super::ranked::{Arc, RankedDrawing, Vertex};
use super::tree::Tree;
use crate::layout::axis::Axis;
use crate::layout::{Algorithm, GAP, LayoutError, SCREEN, Size, compute_bounds, get_size};
use canvas::Rect;
use fastrand::Rng;

/// More clusters than this are packed as a block, even if links leave their container.
const MAX_CLUSTERS_IN_LINE: usize = 12;
const MAX_CLUSTERS_MOVED_TO_BORDER: usize = 1000;
/// The space that one step of [`super::compose::ContainerPlan::sibling_spacing`] adds.
pub(super) const SPACING_STEP: f64 = 40.0;

impl Composer<'_> {
    pub(super) fn compose_flow(
        &self,
        container: usize,
        algorithm: Algorithm,
        drawing: &mut Drawing,
    ) -> Result<(), LayoutError> {
        let outer_axis = self.resolve_outer_axis(container);
        let mut clusters: Vec<(Option<f64>, &Cluster)> = Vec::new();
        for cluster in &self.clusters[container] {
            match cluster.members[..] {
                [only] => drawing.flow_axes[only] = outer_axis,
                _ => self.draw_ranks(cluster, container, algorithm, drawing)?,
            }
            clusters.push((self.compute_attraction(container, &cluster.exits, outer_axis.cross()), cluster));
        }
        if clusters.len() < 2 {
            return Ok(());
        }
        // The attracted clusters are permuted among themselves.
        let mut attracted: Vec<(f64, &Cluster)> =
            clusters.iter().filter_map(|&(attraction, cluster)| Some((attraction?, cluster))).collect();
        attracted.sort_by(|a, b| a.0.total_cmp(&b.0));
        clusters
            .iter_mut()
            .filter(|slot| slot.0.is_some())
            .zip(attracted)
            .for_each(|(slot, attracted)| slot.1 = attracted.1);

        let bounds: Vec<Rect> =
            clusters.iter().map(|(_, cluster)| self.graph.compute_bounds(&cluster.members, &drawing.rects)).collect();
        let sizes: Vec<Size> = bounds.iter().map(get_size).collect();
        let exit_count = clusters.iter().filter(|(_, cluster)| !cluster.exits.is_empty()).count();
        let gap = GAP + SPACING_STEP * f64::from(self.plan.containers[container].sibling_spacing);
        let mut cells = pack_boxes(&sizes, self.choose_aspect_ratio(container, &sizes, exit_count, outer_axis), gap);
        if let Some(line_axis) = Axis::BOTH
            .into_iter()
            .find(|axis| cells.iter().all(|cell| axis.cross().start(cell) == 0.0))
            .filter(|_| exit_count > 0)
        {
            let (cross, breadth) =
                (line_axis.cross(), sizes.iter().map(|&size| line_axis.cross().select(size)).fold(0.0, f64::max));
            cells
                .iter_mut()
                .for_each(|cell| *cell = cross.with_start(cell, ((breadth - cross.size(cell)) / 2.0).round()));
        }
        if (MAX_CLUSTERS_IN_LINE + 1..=MAX_CLUSTERS_MOVED_TO_BORDER).contains(&clusters.len()) {
            self.move_exits_to_border(container, clusters.iter().map(|&(_, cluster)| cluster), &mut cells);
        }
        for (((_, cluster), bounds), cell) in clusters.iter().zip(bounds).zip(cells) {
            for &member in &cluster.members {
                self.graph.translate_subtree(member, (cell.x - bounds.x, cell.y - bounds.y), &mut drawing.rects);
            }
        }
        Ok(())
    }

    /// The mean position on `axis` of the far ends of `exits` in the previous drawing.
    fn compute_attraction(&self, container: usize, exits: &[(usize, usize)], axis: Axis) -> Option<f64> {
        let previous = self.previous.filter(|_| self.plan.containers[container].follows_exits && !exits.is_empty())?;
        Some(exits.iter().map(|exit| axis.center(&previous[exit.1])).sum::<f64>() / exits.len() as f64)
    }

    /// A link from the interior of a block would pass behind its cards, so each cluster with an exit swaps cells with
    /// one of the same size on the border that faces the link's far end.
    fn move_exits_to_border<'c>(
        &self,
        container: usize,
        clusters: impl Iterator<Item = &'c Cluster>,
        cells: &mut [Rect],
    ) {
        let Some(frame) =
            self.previous.filter(|_| self.plan.containers[container].follows_exits).map(|rects| &rects[container])
        else {
            return;
        };
        let block = compute_bounds(cells.iter().copied()).unwrap_or_default();
        let mut is_final = vec![false; cells.len()];
        for (index, cluster) in clusters.enumerate().filter(|(_, cluster)| !cluster.exits.is_empty()) {
            let compute_offset = |axis: Axis| {
                self.compute_attraction(container, &cluster.exits, axis).map_or(0.0, |far| far - axis.center(frame))
            };
            let compute_excess = |axis: Axis| compute_offset(axis).abs() - axis.size(frame) / 2.0;
            let axis = if compute_excess(Axis::X) > compute_excess(Axis::Y) { Axis::X } else { Axis::Y };
            let (sign, cross_target) =
                (compute_offset(axis).signum(), axis.cross().center(&block) + compute_offset(axis.cross()));
            let compute_cost = |&other: &usize| {
                (axis.cross().center(&cells[other]) - cross_target).abs() - 1e3 * sign * axis.center(&cells[other])
            };
            let candidates = (0..cells.len())
                .filter(|&other| !is_final[other] && get_size(&cells[other]) == get_size(&cells[index]));
            let best = candidates.min_by(|a, b| compute_cost(a).total_cmp(&compute_cost(b))).unwrap_or(index);
            cells.swap(index, best);
            is_final[index] = true;
        }
    }

    /// The ratio of width to height that the clusters of `container` are packed to.
    fn choose_aspect_ratio(&self, container: usize, sizes: &[Size], exit_count: usize, outer_axis: Axis) -> f64 {
        const LINE_RATIO: f64 = 1e4;
        let compute_area = || sizes.iter().map(|(width, height)| (width + GAP) * (height + GAP)).sum::<f64>();
        let required = match self.graph.items[container].fixed_size {
            (Some(width), Some(height)) => Some(width / height),
            (Some(width), None) => Some(0.6 * width * width / compute_area()),
            (None, Some(height)) => Some(compute_area() / (0.6 * height * height)),
            (None, None) => None,
        };
        let required = required.filter(|ratio| ratio.is_normal() && *ratio > 0.0);
        let is_line =
            required.is_none() && exit_count > 0 && sizes.len() <= (2 * exit_count + 3).min(MAX_CLUSTERS_IN_LINE);
        match self.plan.containers[container].packing {
            Packing::Auto if is_line => outer_axis.select((1.0 / LINE_RATIO, LINE_RATIO)),
            Packing::Auto => required.unwrap_or(SCREEN.0 / SCREEN.1),
            Packing::Wide => outer_axis.select((0.6, 3.5)),
            Packing::Square => 1.2,
            Packing::Serial => outer_axis.select((LINE_RATIO, 1.0 / LINE_RATIO)),
        }
    }

    fn draw_ranks(
        &self,
        cluster: &Cluster,
        container: usize,
        algorithm: Algorithm,
        drawing: &mut Drawing,
    ) -> Result<(), LayoutError> {
        let (graph, plan, direction) =
            (self.graph, &self.plan.containers[container], self.resolve_direction(container));
        let axis = direction.axis();
        let (vertices, arcs) = self.flatten_cluster(cluster, container, algorithm, &drawing.rects);
        let is_two_sided = (algorithm == Algorithm::Mindmap || (self.plan.is_two_sided && container == ROOT))
            && cluster.exits.is_empty();
        let is_tree = matches!(algorithm, Algorithm::Tree | Algorithm::Mindmap)
            || (cluster.is_tree && (plan.seed == 0 || cluster.exits.is_empty()));
        let (mut ranked, root_rank) = if is_tree {
            let tree = Tree::new(&vertices, &arcs);
            let is_before_root = |vertex: usize| {
                let [root, branch] =
                    [tree.root(), vertex].map(|vertex| axis.center(&graph.items[cluster.members[vertex]].stored));
                graph.has_geometry && (branch < root) == direction.is_positive()
            };
            let (ranked, root_rank) = tree.draw(&vertices, is_two_sided, is_before_root);
            (ranked, Some(root_rank))
        } else {
            let mut layers = Layers::new(&vertices, &arcs, &cluster.ranks);
            layers.order_vertices(&vertices, (plan.seed != 0).then(|| Rng::with_seed(plan.seed)), self.progress)?;
            let mut cross_positions =
                assign_cross_positions(&mut layers, plan.straightens_long_arcs, !plan.is_unbalanced);
            cross_positions.truncate(vertices.len());
            (RankedDrawing { ranks: cluster.ranks.clone(), cross_positions }, None)
        };
        ranked.mirror_towards_attractions(&vertices);

        // In a tree, the members of a rank are flush on the side of the root.
        let get_alignment = |rank: usize| root_rank.map_or(0.5, |root_rank| f64::from(rank < root_rank));
        let band_count = if container == ROOT { self.plan.band_count } else { 1 };
        let starts = ranked.stack_ranks(&vertices, &arcs, get_alignment, plan.rank_spacing, band_count);
        for (index, &member) in cluster.members.iter().enumerate() {
            let outline = graph.items[member].outline(drawing.rects[member]);
            let along =
                if direction.is_positive() { starts[index].0 } else { -starts[index].0 - vertices[index].depth };
            let across = ranked.cross_positions[index] - axis.cross().size(&outline) / 2.0;
            graph.move_subtree(member, axis.to_pair(along, across), &mut drawing.rects);
            drawing.flow_axes[member] = axis;
        }
        let is_strict = self.is_strict || self.find_requested_direction(container).is_some();
        for (arc, flat) in cluster.arcs.iter().zip(&arcs) {
            let (from, to) = (ranked.ranks[arc.from], ranked.ranks[arc.to]);
            let is_in_flow = starts[arc.from].1 == starts[arc.to].1 && (from < to || (is_tree && from > to));
            let direction = if from < to { direction } else { direction.reversed() };
            drawing.headings[arc.link] =
                is_in_flow.then_some(Heading { direction, is_strict, is_main: arc.is_main && !flat.has_group_end });
        }
        Ok(())
    }

    fn flatten_cluster(
        &self,
        cluster: &Cluster,
        container: usize,
        algorithm: Algorithm,
        rects: &[Rect],
    ) -> (Vec<Vertex>, Vec<Arc>) {
        let (graph, plan, axis) =
            (self.graph, &self.plan.containers[container], self.resolve_direction(container).axis());
        let cross = axis.cross();
        let get_outline = |member: usize| graph.items[member].outline(rects[member]);
        let spacing = SPACING_STEP * f64::from(plan.sibling_spacing);
        let create_vertex = |&member: &usize| {
            let loops =
                graph.items[member].links.iter().map(|&link| &graph.links[link]).filter(|link| link.from == link.to);
            let loop_space = loops.map(|link| 2.0 * GAP + cross.select(link.label_size)).fold(0.0, f64::max);
            let outline = get_outline(member);
            Vertex {
                breadth: cross.size(&outline).max(1.0) + loop_space + spacing,
                depth: axis.size(&outline),
                attraction: None,
            }
        };
        let mut vertices: Vec<Vertex> = cluster.members.iter().map(create_vertex).collect();
        for exits in cluster.exits.chunk_by(|a, b| a.0 == b.0) {
            vertices[exits[0].0].attraction = self.compute_attraction(container, exits, cross);
        }
        let (mut outgoing_labels, mut incoming_labels) = (vec![0; vertices.len()], vec![0; vertices.len()]);
        for arc in cluster.arcs.iter().filter(|arc| graph.links[arc.link].label_size.0 > 0.0) {
            outgoing_labels[arc.from] += 1;
            incoming_labels[arc.to] += 1;
        }
        let keeps_main_path = !plan.ignores_main_path && !matches!(algorithm, Algorithm::Tree | Algorithm::Mindmap);
        let mut arcs = Vec::with_capacity(cluster.arcs.len());
        for arc in &cluster.arcs {
            let link = &graph.links[arc.link];
            let ends = [(link.from, cluster.members[arc.from]), (link.to, cluster.members[arc.to])];
            let is_group = ends.map(|(end, member)| end != member && graph.items[member].kind == ItemKind::Group);
            let ports = ends.map(|(end, member)| cross.center(&rects[end]) - cross.center(&get_outline(member)));
            let has_group_end = is_group.contains(&true);
            let offsets = [0, 1].map(|end| if is_group[end] && !plan.follows_ports { 0.0 } else { ports[end] });
            let (label_depth, is_main) = (axis.select(link.label_size), arc.is_main && keeps_main_path);
            arcs.push(Arc { from: arc.from, to: arc.to, ports, offsets, label_depth, is_main, has_group_end });
            // The labels of a fan are half as far apart as the cards at its open end.
            for (vertex, label_count) in [(arc.to, outgoing_labels[arc.from]), (arc.from, incoming_labels[arc.to])] {
                if label_count > 1 {
                    vertices[vertex].breadth =
                        vertices[vertex].breadth.max(2.0 * cross.select(link.label_size) - 20.0 + spacing);
                }
            }
        }
        (vertices, arcs)
    }
}
