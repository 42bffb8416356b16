//! Boxes and the curves between them, with incremental evaluation of their cost.

use super::compose::Heading;
use super::cost::{self, MIN_DEFECT_COST, MIN_REFINED_COST, NEAR_DISTANCE, create_path};
use super::graph::{Graph, Link, ROOT};
use crate::edge_path::{EdgePath, Sides};
use crate::layout::progress::ProgressTracker;
use crate::layout::{LayoutError, compute_bounds};
use crate::spatial::{ABSENT, SpatialIndex};
use canvas::{Rect, Side};
use std::cell::Cell;

/// Conflicts of a path beyond this many candidates are not counted.
const MAX_TESTED_CONFLICTS: u64 = 400;
/// The most links that are rerouted together with a link that has a defect.
const MAX_JOINTLY_REROUTED: usize = 7;

pub(super) struct Scene<'a> {
    pub graph: &'a Graph,
    pub rects: Vec<Rect>,
    /// The outline of each item except the root.
    pub outlines: SpatialIndex,
    headings: Vec<Option<Heading>>,
    pub paths: Vec<EdgePath>,
    /// The area in which each path can have conflicts. [`ABSENT`] while the path is being rerouted.
    path_areas: SpatialIndex,
    /// A step is about one test of a curve against a box or another curve.
    step_count: Cell<u64>,
    step_limit: u64,
    /// The items of the last attempted move and their cost before it. The next attempt is often for the same items.
    cached_cost: (Vec<usize>, f64),
}

fn to_sides(pair: usize) -> Sides {
    (Side::ALL[pair / 4], Side::ALL[pair % 4])
}

fn find_cheapest(costs: &[f64; 16]) -> usize {
    (1..16).fold(0, |best, pair| if costs[pair] < costs[best] { pair } else { best })
}

fn compute_conflict_area(path: &EdgePath) -> Rect {
    path.bounds.inflated(NEAR_DISTANCE)
}

impl<'a> Scene<'a> {
    /// Gives each link its preferred sides, or else the sides with the best shape regardless of conflicts.
    pub fn new(graph: &'a Graph, rects: Vec<Rect>, headings: Vec<Option<Heading>>) -> Self {
        let route_link = |(link, &heading): (&Link, _)| {
            let sides = match link
                .fixed_sides
                .0
                .or(link.preferred_sides.0)
                .zip(link.fixed_sides.1.or(link.preferred_sides.1))
            {
                Some(sides) => sides,
                None => to_sides(find_cheapest(&cost::compute_side_costs(
                    link,
                    &rects[link.from],
                    &rects[link.to],
                    heading,
                ))),
            };
            create_path(link, sides, &rects)
        };
        let paths: Vec<EdgePath> = graph.links.iter().zip(&headings).map(route_link).collect();
        let query_count =
            4 * graph.links.iter().filter(|link| link.fixed_sides.0.and(link.fixed_sides.1).is_none()).count();
        let mut outlines: Vec<Rect> = graph.items.iter().zip(&rects).map(|(item, &rect)| item.outline(rect)).collect();
        outlines[ROOT] = ABSENT;
        Self {
            outlines: SpatialIndex::new(outlines, query_count),
            path_areas: SpatialIndex::new(paths.iter().map(compute_conflict_area).collect(), query_count),
            step_count: Cell::new(4 * paths.len() as u64),
            step_limit: u64::MAX,
            cached_cost: (Vec::new(), 0.0),
            graph,
            rects,
            headings,
            paths,
        }
    }

    /// Allows `steps` more steps from now on.
    pub fn set_budget(&mut self, steps: u64) {
        self.step_limit = self.step_count() + steps;
    }

    pub fn add_steps(&self, steps: u64) {
        self.step_count.set(self.step_count.get() + steps);
    }

    pub fn step_count(&self) -> u64 {
        self.step_count.get()
    }

    pub fn is_exhausted(&self) -> bool {
        self.step_count() >= self.step_limit
    }

    pub fn list_sides(&self) -> Vec<Sides> {
        self.paths.iter().map(|path| path.sides).collect()
    }

    /// The bounding box of the items, the curves and their labels.
    pub fn compute_bounds(&self) -> Rect {
        let items = self.graph.compute_bounds(&self.graph.items[ROOT].children, &self.rects);
        compute_bounds(self.paths.iter().map(|path| path.bounds).chain([items])).unwrap_or_default()
    }

    /// The lower bound of a link's cost with the items at `rects`.
    pub fn compute_min_cost(&self, link: usize, rects: &[Rect]) -> f64 {
        let Link { from, to, .. } = self.graph.links[link];
        cost::compute_distance_cost(&rects[from], &rects[to], self.headings[link])
    }

    fn compute_side_costs(&self, link: usize) -> [f64; 16] {
        let ends = &self.graph.links[link];
        self.add_steps(4);
        cost::compute_side_costs(ends, &self.rects[ends.from], &self.rects[ends.to], self.headings[link])
    }

    /// The cost of the conflicts that `path` would have as the curve of `link`. Summing stops at `limit`.
    fn compute_conflict_cost(&self, link: usize, path: &EdgePath, limit: f64) -> f64 {
        let (ends, area) = (&self.graph.links[link], compute_conflict_area(path));
        let (mut total, mut tested) = (cost::compute_label_cost(path), 0);
        let mut accumulate = |cost: f64| {
            (total, tested) = (total + cost, tested + 1);
            total >= limit || tested >= MAX_TESTED_CONFLICTS
        };
        let compute_item_cost =
            |item: usize| cost::compute_item_cost(ends, path, item, &self.graph.items[item], &self.rects);
        if self.outlines.find(&area, |item| accumulate(compute_item_cost(item))).is_none() {
            self.path_areas
                .find(&path.bounds, |other| other != link && accumulate(self.compute_pair_cost(link, path, other)));
        }
        self.add_steps(tested + 3 + self.paths.len().min(300) as u64 / 12);
        total
    }

    fn compute_pair_cost(&self, link: usize, path: &EdgePath, other: usize) -> f64 {
        cost::compute_pair_cost((&self.graph.links[link], path), (&self.graph.links[other], &self.paths[other]))
    }

    /// The cost of a link as it is drawn, above its lower bound.
    pub fn compute_excess(&self, link: usize) -> f64 {
        let path = &self.paths[link];
        self.compute_side_costs(link)[4 * path.sides.0 as usize + path.sides.1 as usize]
            + self.compute_conflict_cost(link, path, f64::INFINITY)
    }

    /// Whether a single conflict of `link` is a defect.
    pub fn has_defect(&self, link: usize) -> bool {
        cost::compute_label_cost(&self.paths[link]) >= MIN_DEFECT_COST
            || !self.find_obstacles(link, MIN_DEFECT_COST).is_empty()
            || !self.find_conflicting_links(link, MIN_DEFECT_COST).is_empty()
    }

    /// The items whose conflict with `link` costs at least `min_cost`.
    pub fn find_obstacles(&self, link: usize, min_cost: f64) -> Vec<usize> {
        let (ends, path) = (&self.graph.links[link], &self.paths[link]);
        let mut items = self.outlines.query(&compute_conflict_area(path));
        self.add_steps(items.len() as u64);
        items.retain(|&item| {
            cost::compute_item_cost(ends, path, item, &self.graph.items[item], &self.rects) >= min_cost
        });
        items
    }

    /// The links whose conflict with `link` costs at least `min_cost`.
    pub fn find_conflicting_links(&self, link: usize, min_cost: f64) -> Vec<usize> {
        let mut links = self.path_areas.query(&self.paths[link].bounds);
        self.add_steps(links.len() as u64);
        links.retain(|&other| other != link && self.compute_pair_cost(link, &self.paths[link], other) >= min_cost);
        links
    }

    /// The cheapest path of `link` and its excess, if that is below `limit`.
    fn find_best_path(&self, link: usize, mut limit: f64) -> Option<(EdgePath, f64)> {
        let (mut costs, mut best) = (self.compute_side_costs(link), None);
        loop {
            let pair = find_cheapest(&costs);
            let side_cost = std::mem::replace(&mut costs[pair], f64::INFINITY);
            if side_cost >= limit || !side_cost.is_finite() {
                return best;
            }
            let path = create_path(&self.graph.links[link], to_sides(pair), &self.rects);
            let total = side_cost + self.compute_conflict_cost(link, &path, limit - side_cost);
            if total < limit {
                (limit, best) = (total, Some((path, total)));
            }
        }
    }

    fn set_path(&mut self, link: usize, path: EdgePath) {
        self.path_areas.set(link, compute_conflict_area(&path));
        self.paths[link] = path;
    }

    /// Removes `links` from the index. Returns their total excess, with each conflict among them counted once.
    fn remove_paths(&mut self, links: &[usize]) -> f64 {
        let remove = |&link: &usize| {
            let excess = self.compute_excess(link);
            self.path_areas.set(link, ABSENT);
            excess
        };
        links.iter().map(remove).sum()
    }

    /// Routes the removed `links` in order. Returns the remainder of `budget` after their excess, if it is positive.
    fn route_paths(&mut self, links: &[usize], mut budget: f64) -> Option<f64> {
        for &link in links {
            let (path, excess) = self.find_best_path(link, budget)?;
            self.set_path(link, path);
            budget -= excess;
        }
        (budget > 0.0).then_some(budget)
    }

    fn sort_by_length(&self, links: &mut [usize]) {
        links.sort_by_cached_key(|&link| self.compute_min_cost(link, &self.rects).to_bits());
    }

    /// Routes all links again, the shortest first. Returns the scene's cost if it is below `limit`.
    pub fn reroute_all(&mut self, limit: f64) -> Option<f64> {
        let limit = limit.min(1e12);
        let mut links: Vec<usize> = (0..self.paths.len()).collect();
        self.sort_by_length(&mut links);
        links.iter().for_each(|&link| self.path_areas.set(link, ABSENT));
        let min_cost: f64 = links.iter().map(|&link| self.compute_min_cost(link, &self.rects)).sum();
        let remainder = self.route_paths(&links, limit - min_cost)?;
        self.path_areas.flush();
        Some(limit - remainder)
    }

    /// The cost of all links as they are drawn.
    pub fn compute_total_cost(&mut self) -> f64 {
        let links: Vec<usize> = (0..self.paths.len()).collect();
        let excess = self.remove_paths(&links);
        links.iter().for_each(|&link| self.set_path(link, self.paths[link]));
        self.path_areas.flush();
        excess + links.iter().map(|&link| self.compute_min_cost(link, &self.rects)).sum::<f64>()
    }

    /// Gives each of `links` its best sides in turn, until none improves or the budget is exhausted.
    pub fn improve_sides(&mut self, links: &[usize], progress: &ProgressTracker) -> Result<(), LayoutError> {
        // Short links are the cheapest to improve, which matters if the budget does not suffice for all.
        let mut links = links.to_vec();
        self.sort_by_length(&mut links);
        for _ in 0..3 {
            let mut has_improved = false;
            for &link in &links {
                if self.is_exhausted() {
                    return Ok(());
                }
                progress.check_cancelled()?;
                if let Some((path, _)) = self.find_best_path(link, self.compute_excess(link) - 0.01) {
                    self.set_path(link, path);
                    self.path_areas.flush();
                    self.cached_cost.0.clear();
                    has_improved = true;
                }
            }
            if !has_improved || links.len() == 1 {
                break;
            }
        }
        Ok(())
    }

    /// Tries other sides for `link` while rerouting the links around it, which escapes the local minima of
    /// [`Scene::improve_sides`]. Returns whether the cost fell.
    pub fn reroute_jointly(&mut self, link: usize) -> bool {
        let Link { from, to, .. } = self.graph.links[link];
        let mut others = self.find_conflicting_links(link, MIN_REFINED_COST);
        for &other in
            self.graph.items[from].links.iter().chain(&self.graph.items[to].links).take(4 * MAX_JOINTLY_REROUTED)
        {
            others.extend((other != link && !others.contains(&other)).then_some(other));
        }
        others.retain(|&other| {
            self.graph.links[other].fixed_sides.0.and(self.graph.links[other].fixed_sides.1).is_none()
        });
        others.truncate(MAX_JOINTLY_REROUTED);
        if others.is_empty() {
            return false;
        }
        self.sort_by_length(&mut others);
        let links = [&[link][..], &others].concat();
        let mut best_paths: Vec<EdgePath> = links.iter().map(|&link| self.paths[link]).collect();
        let (mut best_cost, mut has_improved) = (self.remove_paths(&links) - 0.5, false);
        for (pair, side_cost) in
            self.compute_side_costs(link).into_iter().enumerate().filter(|(_, cost)| cost.is_finite())
        {
            let path = create_path(&self.graph.links[link], to_sides(pair), &self.rects);
            let excess = side_cost + self.compute_conflict_cost(link, &path, MIN_DEFECT_COST);
            if excess < MIN_DEFECT_COST.min(best_cost) {
                self.set_path(link, path);
                if let Some(remainder) = self.route_paths(&others, best_cost - excess) {
                    (best_cost, has_improved) = (best_cost - remainder - 0.5, true);
                    best_paths = links.iter().map(|&link| self.paths[link]).collect();
                }
                links.iter().for_each(|&link| self.path_areas.set(link, ABSENT));
            }
        }
        links.iter().zip(best_paths).for_each(|(&link, path)| self.set_path(link, path));
        self.path_areas.flush();
        self.cached_cost.0.clear();
        has_improved
    }

    /// The cost of the conflicts between `item` and the paths that are in the index.
    fn compute_obstruction_cost(&self, item: usize) -> f64 {
        let (mut total, mut tested) = (0.0, 0);
        self.path_areas.for_each(&self.outlines.rects()[item], |link| {
            total += cost::compute_item_cost(
                &self.graph.links[link],
                &self.paths[link],
                item,
                &self.graph.items[item],
                &self.rects,
            );
            tested += 1;
        });
        self.add_steps(tested + 2);
        total
    }

    fn set_rect(&mut self, item: usize, rect: Rect) {
        self.rects[item] = rect;
        self.outlines.set(item, self.graph.items[item].outline(rect));
    }

    /// The amount by which moving `items` to their boxes in `rects` and rerouting their links lowers the cost beyond
    /// `penalty`, if it does. The move is then kept, unless `is_trial` is set.
    pub fn try_move(&mut self, items: &[usize], rects: &[Rect], penalty: f64, is_trial: bool) -> Option<f64> {
        let mut links: Vec<usize> = items.iter().flat_map(|&item| &self.graph.items[item].links).copied().collect();
        links.sort_unstable();
        links.dedup();
        self.sort_by_length(&mut links);
        self.add_steps(6 + (items.len() + links.len()) as u64);
        let sum_min_costs =
            |scene: &Self, rects: &[Rect]| links.iter().map(|&link| scene.compute_min_cost(link, rects)).sum::<f64>();
        if self.cached_cost.0 == items {
            links.iter().for_each(|&link| self.path_areas.set(link, ABSENT));
        } else {
            let link_cost = self.remove_paths(&links) + sum_min_costs(self, &self.rects);
            self.cached_cost = (
                items.to_vec(),
                link_cost + items.iter().map(|&item| self.compute_obstruction_cost(item)).sum::<f64>(),
            );
        }

        let old_rects: Vec<Rect> = items.iter().map(|&item| self.rects[item]).collect();
        let old_paths: Vec<EdgePath> = links.iter().map(|&link| self.paths[link]).collect();
        items.iter().for_each(|&item| self.set_rect(item, rects[item]));
        let mut budget = self.cached_cost.1 - penalty - sum_min_costs(self, rects);
        for &item in items {
            if budget > 0.0 {
                budget -= self.compute_obstruction_cost(item);
            }
        }
        let gain = self.route_paths(&links, budget);
        if gain.is_some() && !is_trial {
            self.cached_cost.0.clear();
        } else {
            items.iter().zip(old_rects).for_each(|(&item, rect)| self.set_rect(item, rect));
            links.iter().zip(old_paths).for_each(|(&link, path)| self.set_path(link, path));
        }
        self.outlines.flush();
        self.path_areas.flush();
        gain
    }
}
