//! Improves a drawing by local search around its most expensive links.
//!
//! The candidate positions are in line with other items, so rows stay rows. Only a defect justifies a position out of
//! line, or a wider gap.

use super::cost::{MIN_DEFECT_COST, MIN_REFINED_COST};
use super::graph::{ContainerLayout, ItemKind};
use super::objective::Objective;
use super::scene::Scene;
use super::transaction::{CLEARANCE, MoveTransaction};
use crate::layout::axis::{Axis, compute_distance};
use crate::layout::progress::ProgressTracker;
use crate::layout::{EDGE_GAP, GAP, LayoutError, Size};
use crate::spatial::rects_intersect;
use canvas::Rect;

/// The distance around an item within which neighbors are considered.
const SEARCH_RADIUS: f64 = 900.0;
const MAX_NEIGHBORS: usize = 14;
const MAX_CANDIDATES: usize = 20;
const MAX_COMPARED_DEFECTS: usize = 3;
/// Larger graphs get no moves that shift a whole half of the drawing.
const MAX_CORRIDOR_ITEMS: usize = 200;
/// The penalties for taking an item out of its rank, and for a position that is in line with nothing.
const RANK_PENALTY: f64 = 8.0;
const NUDGE_PENALTY: f64 = 25.0;

/// What a refinement may change.
#[derive(Clone, Copy)]
pub(super) struct RefineScope<'a> {
    /// The links to improve.
    pub links: &'a [usize],
    /// Whether items move only to remove defects. Otherwise they also move to remove crossings and bends.
    pub is_defects_only: bool,
    pub moves_items: bool,
}

/// Returns the sum of the move penalties, which measures the regularity that was given up.
pub(super) fn refine_scene(
    scene: &mut Scene,
    flow_axes: &[Axis],
    objective: &Objective,
    scope: RefineScope,
    progress: &ProgressTracker,
) -> Result<f64, LayoutError> {
    let mut transaction = MoveTransaction::new(scene, flow_axes, objective);
    let item_count = transaction.graph.items.len();
    // An item or link that could not be improved is not tried again until its cost changes.
    let mut failed_items = vec![[0.0; 2]; item_count];
    let mut failed_links = vec![[0.0; 2]; transaction.graph.links.len()];
    let is_small = item_count <= MAX_CORRIDOR_ITEMS;
    let mut improve_links = |transaction: &mut MoveTransaction, moves_items: bool| {
        let mut has_improved = false;
        // Comparing all moves around each defect is affordable only for a few.
        let count_defects = |scene: &Scene| scope.links.iter().filter(|&&link| scene.has_defect(link)).count();
        if !is_small || (moves_items && count_defects(transaction.scene) > MAX_COMPARED_DEFECTS) {
            return false;
        }
        for &link in scope.links {
            let excess = if transaction.scene.is_exhausted() { 0.0 } else { transaction.scene.compute_excess(link) };
            let failed_excess = &mut failed_links[link][usize::from(moves_items)];
            if excess >= MIN_DEFECT_COST && *failed_excess != excess && transaction.scene.has_defect(link) {
                *failed_excess = excess;
                has_improved |=
                    if moves_items { transaction.remove_defect(link) } else { transaction.scene.reroute_jointly(link) };
            }
        }
        has_improved
    };
    let mut improve_items = |transaction: &mut MoveTransaction, nudges: bool| {
        let mut has_improved = false;
        for (item, blame, has_defect) in transaction.rank_suspects(scope.links, scope.is_defects_only) {
            progress.check_cancelled()?;
            let failed_blame = &mut failed_items[item][usize::from(nudges)];
            if *failed_blame != blame && (has_defect || !nudges) && !transaction.scene.is_exhausted() {
                match if nudges { transaction.nudge_item(item) } else { transaction.improve_item(item) } {
                    true => has_improved = true,
                    false => *failed_blame = blame,
                }
            }
        }
        Ok(has_improved)
    };
    while !transaction.scene.is_exhausted() {
        transaction.scene.improve_sides(scope.links, progress)?;
        let mut has_improved = improve_links(&mut transaction, false);
        if scope.moves_items {
            has_improved |= improve_links(&mut transaction, true);
            has_improved |= improve_items(&mut transaction, false)?;
            has_improved = has_improved || improve_items(&mut transaction, true)?;
        }
        if !has_improved {
            break;
        }
    }
    if transaction.total_penalty > 0.0 && !scope.is_defects_only && is_small {
        transaction.straighten_links();
        transaction.narrow_corridors();
    }
    Ok(transaction.total_penalty)
}

impl<'a, 'scene: 'a> MoveTransaction<'a, 'scene> {
    /// The movable items that contribute to the cost of a link, the most promising first. Each has its share of that
    /// cost, and whether a defect is part of it.
    fn rank_suspects(&self, links: &[usize], is_defects_only: bool) -> Vec<(usize, f64, bool)> {
        let graph = self.graph;
        let mut blames = vec![(0.0, false); graph.items.len()];
        for &index in links.iter().take_while(|_| !self.scene.is_exhausted()) {
            let (link, excess) = (&graph.links[index], self.scene.compute_excess(index));
            let has_defect = excess >= MIN_DEFECT_COST && self.scene.has_defect(index);
            let min_excess =
                if graph.items[link.from].parent != graph.items[link.to].parent { 2.0 } else { MIN_REFINED_COST };
            if excess < min_excess || (is_defects_only && !has_defect) {
                continue;
            }
            let mut links = vec![index];
            if is_defects_only {
                links.extend(self.scene.find_conflicting_links(index, MIN_DEFECT_COST));
            }
            let ends = links
                .iter()
                .map(|&link| &graph.links[link])
                .flat_map(|link| [(link.from, link.to), (link.to, link.from)]);
            let containers =
                ends.flat_map(|(end, other)| graph.lineage(end).take_while(move |&item| !graph.contains(item, other)));
            let obstacles = self.scene.find_obstacles(index, MIN_REFINED_COST).into_iter();
            for item in
                containers.chain(obstacles.filter_map(|item| graph.lineage(item).find(|&item| self.is_movable(item))))
            {
                blames[item] = (blames[item].0 + excess, blames[item].1 || has_defect);
            }
        }
        // Moving an item with many links or descendants is expensive and seldom helps.
        let to_suspect = |(index, (blame, has_defect)): (usize, (f64, bool))| {
            let item = &graph.items[index];
            (index, blame / ((item.links.len() + 3 * item.subtree.len()) as f64 + item.move_penalty), has_defect)
        };
        let mut suspects: Vec<_> = blames
            .into_iter()
            .enumerate()
            .map(to_suspect)
            .filter(|&(item, blame, _)| blame > 0.0 && self.is_movable(item))
            .collect();
        suspects.sort_by(|a, b| b.1.total_cmp(&a.1));
        suspects
    }

    /// Commits the best of the moves around `link`. The first that removes a defect is often a needless detour.
    fn remove_defect(&mut self, link: usize) -> bool {
        const MAX_SUSPECTS: usize = 4;
        let suspects = self.rank_suspects(&[link], true);
        self.commit_best(|transaction| {
            transaction.widen_corridor(link);
            for &(item, ..) in suspects.iter().take(MAX_SUSPECTS) {
                transaction.improve_item(item);
            }
        })
    }

    /// Tries positions that are in line with nothing, at increasing distances.
    fn nudge_item(&mut self, item: usize) -> bool {
        let (axis, is_in_lane) = (self.flow_axes[item], self.is_in_lane(item));
        for distance in [30.0, 70.0, 130.0, 220.0, 360.0] {
            for (along, across) in
                [(0.0, 1.0), (0.0, -1.0), (1.0, 0.0), (-1.0, 0.0), (1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)]
            {
                if self.scene.is_exhausted() {
                    return false;
                }
                if along == 0.0 || !is_in_lane {
                    self.translate_subtree(item, axis.to_pair(along * distance, across * distance));
                    if self.resolve_and_commit(&[item], NUDGE_PENALTY) {
                        return true;
                    }
                }
            }
        }
        false
    }

    fn is_in_lane(&self, item: usize) -> bool {
        self.graph.items[item].parent.is_some_and(|parent| self.graph.items[parent].layout == ContainerLayout::Lane)
    }

    fn improve_item(&mut self, item: usize) -> bool {
        let neighbors = self.find_nearest_siblings(item);
        // The item's links may improve when all of them are routed again.
        self.translate_subtree(item, (0.0, 0.0));
        if self.commit(0.5) {
            return true;
        }
        for (penalty, offset) in self.list_candidate_offsets(item, &neighbors) {
            self.translate_subtree(item, offset);
            let has_moved = self.resolve_and_commit(&[item], penalty);
            if has_moved || self.scene.is_exhausted() {
                return has_moved;
            }
        }
        neighbors.iter().take(MAX_NEIGHBORS / 2).any(|&other| self.swap_items(item, other))
            || self.mirror_children(item)
    }

    fn swap_items(&mut self, first: usize, second: usize) -> bool {
        let (axis, first_rect, second_rect) = (self.flow_axes[first], self.rects[first], self.rects[second]);
        let (cross, is_same_rank) = (axis.cross(), axis.gap(&first_rect, &second_rect) < 0.0);
        if !is_same_rank && self.is_in_lane(first) {
            return false;
        }
        for (item, from, to) in [(first, first_rect, second_rect), (second, second_rect, first_rect)] {
            // Within a rank each takes the other's outer end, so that the rank keeps its length.
            let across = match cross.start(&from) < cross.start(&to) {
                _ if !is_same_rank => cross.center(&to) - cross.center(&from),
                true => cross.end(&to) - cross.end(&from),
                false => cross.start(&to) - cross.start(&from),
            };
            self.translate_subtree(
                item,
                axis.to_pair(if is_same_rank { 0.0 } else { axis.center(&to) - axis.center(&from) }, across),
            );
        }
        self.resolve_and_commit(&[first, second], if is_same_rank { 0.0 } else { RANK_PENALTY })
    }

    fn mirror_children(&mut self, container: usize) -> bool {
        let item = &self.graph.items[container];
        let mirror = |axis: Axis| {
            let content = self.graph.compute_bounds(&item.children, &self.rects);
            for &child in &item.children {
                self.translate_subtree(
                    child,
                    axis.to_pair(2.0 * (axis.center(&content) - axis.center(&self.outline(child))), 0.0),
                );
            }
            self.resolve_and_commit(&item.children[..1], 0.0)
        };
        item.children.len() > 1
            && matches!(item.layout, ContainerLayout::Flow { .. })
            && Axis::BOTH.into_iter().any(mirror)
    }

    fn find_nearest_siblings(&self, item: usize) -> Vec<usize> {
        let rect = self.rects[item];
        let mut siblings = self.scene.outlines.query(&rect.inflated(SEARCH_RADIUS));
        self.scene.add_steps(siblings.len() as u64);
        siblings.retain(|&other| other != item && self.graph.items[other].parent == self.graph.items[item].parent);
        siblings.sort_by_cached_key(|&other| compute_distance(&rect, &self.rects[other]) as u64);
        siblings.truncate(MAX_NEIGHBORS);
        siblings
    }

    /// The most promising translations of `item`, each with its penalty.
    fn list_candidate_offsets(&mut self, item: usize, neighbors: &[usize]) -> Vec<(f64, Size)> {
        let (graph, axis) = (self.graph, self.flow_axes[item]);
        let cross = axis.cross();
        // The links that leave the item's subtree, each with its inner and its outer end.
        let links = graph.items[item]
            .subtree
            .clone()
            .flat_map(|inner| graph.items[inner].links.iter().map(move |&link| (link, inner)));
        let links = links.map(|(link, inner)| (link, inner, graph.links[link].from + graph.links[link].to - inner));
        let links: Vec<_> = links.filter(|&(.., outer)| !graph.contains(item, outer)).take(12).collect();

        let (mut along_offsets, mut cross_offsets) = (vec![0.0], vec![0.0]);
        cross_offsets.extend(
            links.iter().map(|&(_, inner, outer)| cross.center(&self.rects[outer]) - cross.center(&self.rects[inner])),
        );
        for &(_, inner, outer) in links.iter().take(3) {
            let (inner, outer) = (self.rects[inner], self.rects[outer]);
            let adjacent =
                [true, false].map(|is_positive| axis.to_direction(is_positive).move_past(&inner, &outer, EDGE_GAP));
            let is_new_rank = |rect: &&Rect| neighbors.iter().all(|&other| axis.gap(rect, &self.rects[other]) > 0.0);
            along_offsets.extend(adjacent.iter().filter(is_new_rank).map(|rect| axis.start(rect) - axis.start(&inner)));
        }
        for &other in neighbors {
            let (neighbor, outline) = (self.outline(other), self.outline(item));
            along_offsets.push(axis.center(&neighbor) - axis.center(&outline));
            cross_offsets.push(cross.center(&neighbor) - cross.center(&outline));
            cross_offsets.push(cross.end(&neighbor) + GAP - cross.start(&outline));
            cross_offsets.push(cross.start(&neighbor) - GAP - cross.end(&outline));
        }
        along_offsets.truncate(if self.is_in_lane(item) { 1 } else { usize::MAX });
        let (along_offsets, cross_offsets) =
            (remove_near_duplicates(&along_offsets, 1), remove_near_duplicates(&cross_offsets, 1 + links.len()));

        let mut candidates = Vec::new();
        for &along in &along_offsets {
            for &across in cross_offsets.iter().filter(|&&across| (along, across) != (0.0, 0.0)) {
                let (dx, dy) = axis.to_pair(along, across);
                let penalty =
                    if along == 0.0 && graph.items[item].kind != ItemKind::Group { 0.0 } else { RANK_PENALTY };
                let mut estimate = penalty + (dx.abs() + dy.abs()) / 400.0;
                for &(link, inner, _) in &links {
                    self.rects[inner] = self.scene.rects[inner].translated(dx, dy);
                    estimate += self.scene.compute_min_cost(link, &self.rects);
                    self.rects[inner] = self.scene.rects[inner];
                }
                let target = self.rects[item].translated(dx, dy);
                let is_occupied =
                    neighbors.iter().any(|&other| rects_intersect(&self.rects[other].inflated(CLEARANCE), &target));
                candidates.push((estimate + 4.0 * f64::from(is_occupied), penalty, (dx, dy)));
            }
        }
        self.scene.add_steps((candidates.len() * (links.len() + 2) / 3) as u64);
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        candidates.into_iter().take(MAX_CANDIDATES).map(|(_, penalty, offset)| (penalty, offset)).collect()
    }
}

/// The rounded `offsets`. After the first `exact_count`, one within 30 px of an earlier one is dropped.
fn remove_near_duplicates(offsets: &[f64], exact_count: usize) -> Vec<f64> {
    let mut distinct: Vec<f64> = Vec::new();
    for (index, offset) in offsets.iter().map(|offset| offset.round()).enumerate() {
        let tolerance = if index < exact_count { 0.0 } else { 30.0 };
        distinct.extend(distinct.iter().all(|other| (other - offset).abs() > tolerance).then_some(offset));
    }
    distinct
}
