//! Searches for the best plan for one graph, within a budget of steps.

use super::clusters::{Cluster, build_clusters};
use super::compose::{Composer, ContainerPlan, Drawing, Packing, Plan};
use super::constraints::FORBIDDEN;
use super::cost::{self, MIN_CONFLICT_COST, MIN_DEFECT_COST};
use super::graph::{ContainerLayout, Graph, Item, ItemKind, Link, ROOT};
use super::objective::{MAX_EVALUATED_LINKS, Objective};
use super::refine::{RefineScope, refine_scene};
use super::scene::Scene;
use crate::edge_path::Sides;
use crate::layout::progress::ProgressTracker;
use crate::layout::{Algorithm, Direction, GAP, LayoutError, SCREEN, compute_zoom, get_size};
use canvas::Rect;
use fastrand::Rng;
use std::cell::Cell;

const MAX_RESTARTS: usize = 40;
/// The restarts without an improvement after which the search ends, without and with a remaining defect.
const MAX_FAILED_RESTARTS: [usize; 2] = [7, 12];
/// The factor by which the budget of a small diagram is exceeded while a defect remains.
const DEFECT_BUDGET_FACTOR: u64 = 2;
const MIN_DEFECT_BUDGET: u64 = 500_000;

/// A graph with its clusters and relations.
pub(super) struct Part {
    pub graph: Graph,
    clusters: Vec<Vec<Cluster>>,
}

impl Part {
    pub fn new(mut graph: Graph) -> Self {
        let clusters = build_clusters(&graph);
        graph.add_relations(&clusters);
        Self { graph, clusters }
    }
}

/// A plan with its drawing and cost.
pub(super) struct Candidate {
    plan: Plan,
    pub drawing: Drawing,
    /// Empty until the candidate is refined.
    pub sides: Vec<Sides>,
    pub bounds: Rect,
    /// The cost without that of the size.
    pub clutter: f64,
    cost: f64,
    has_conflicts: bool,
    has_defects: bool,
}

impl Candidate {
    fn with_added_cost(self, cost: f64) -> Self {
        Self { clutter: self.clutter + cost, cost: self.cost + cost, ..self }
    }
}

type Mutation = fn(&mut ContainerPlan, &mut Rng);

pub(super) struct PlanSearch<'a> {
    graph: &'a Graph,
    clusters: &'a [Vec<Cluster>],
    objective: &'a Objective,
    progress: &'a ProgressTracker<'a>,
    step_count: Cell<u64>,
}

impl<'a> PlanSearch<'a> {
    pub fn new(part: &'a Part, objective: &'a Objective, progress: &'a ProgressTracker<'a>) -> Self {
        Self { graph: &part.graph, clusters: &part.clusters, objective, progress, step_count: Cell::new(0) }
    }

    fn is_evaluated(&self) -> bool {
        self.graph.links.len() <= MAX_EVALUATED_LINKS
    }

    /// The best of the default plan and the few that change its overall shape.
    pub fn create_initial(&self, direction: Direction) -> Result<Candidate, LayoutError> {
        let containers = vec![ContainerPlan::default(); self.graph.items.len()];
        let mut best = self.evaluate_plan(Plan { direction, is_two_sided: false, band_count: 1, containers }, None)?;
        let has_exits = self.clusters.iter().flatten().any(|cluster| !cluster.exits.is_empty());
        if has_exits || self.graph.items[ROOT].layout == ContainerLayout::Regularized {
            let mut plan = best.plan.clone();
            plan.containers
                .iter_mut()
                .for_each(|container| (container.follows_exits, container.keeps_spacing) = (true, true));
            self.replace_if_cheaper(&mut best, plan)?;
        }
        if !self.objective.is_strict && matches!(self.graph.items[ROOT].layout, ContainerLayout::Flow { .. }) {
            for plan in self.list_alternative_shapes(&best) {
                self.replace_if_cheaper(&mut best, plan)?;
            }
        }
        Ok(best)
    }

    /// Varies and refines `initial`. While conflicts remain and the budget allows, restarts from other plans.
    pub fn optimize(&self, initial: Candidate) -> Result<Candidate, LayoutError> {
        let budget =
            self.objective.step_budget * self.graph.element_count() as u64 / self.objective.element_count as u64;
        let mutations = if self.is_evaluated() { self.list_mutations() } else { Vec::new() };
        if mutations.is_empty() {
            return self.refine(initial, budget);
        }
        let mut random = Rng::with_seed(1);
        let varied = self.vary_plan(initial, &mutations, budget / 3, &mut random)?;
        let mut best = self.refine(varied, budget / 2)?;
        let has_choices = |item: &Item| {
            matches!(item.layout, ContainerLayout::Flow { .. } | ContainerLayout::Swimlanes(_))
                && item.children.len() > 1
        };
        if self.graph.items[ROOT].layout == ContainerLayout::Regularized || !self.graph.items.iter().any(has_choices) {
            return Ok(best);
        }
        // However small a diagram is, a defect is worth the budget of a large one.
        let defect_budget = (DEFECT_BUDGET_FACTOR * budget)
            .max(MIN_DEFECT_BUDGET * self.graph.element_count() as u64 / self.objective.element_count as u64);
        let mut last_improvement = 0;
        for restart in 0..MAX_RESTARTS {
            let limit = if best.has_defects { defect_budget } else { budget * 7 / 8 };
            let is_stalled = restart - last_improvement >= MAX_FAILED_RESTARTS[usize::from(best.has_defects)];
            if !best.has_conflicts || self.step_count.get() >= limit || is_stalled {
                break;
            }
            let mut plan = best.plan.clone();
            for _ in 0..2 + mutations.len() / 6 {
                let (container, mutate) = mutations[random.usize(..mutations.len())];
                mutate(&mut plan.containers[container], &mut random);
            }
            plan.containers[ROOT].seed = random.u64(1..);
            if best.has_defects && restart % 2 == 0 {
                // Labels have a fixed size, so a uniformly looser drawing has fewer conflicts.
                let spacing = 1 + (restart / 2 % 3) as u8;
                plan.containers
                    .iter_mut()
                    .for_each(|container| (container.rank_spacing, container.sibling_spacing) = (spacing, spacing));
            }
            let start = self.evaluate_plan(plan, Some(&best.drawing.rects))?;
            let refined = self.refine(self.vary_plan(start, &mutations, budget / 12, &mut random)?, budget / 2)?;
            if refined.cost < best.cost {
                (best, last_improvement) = (refined, restart);
            }
        }
        Ok(best)
    }

    /// The single changes to a plan that can affect the drawing, each with its container.
    fn list_mutations(&self) -> Vec<(usize, Mutation)> {
        let mut all = Vec::new();
        for (container, item) in self.graph.items.iter().enumerate().filter(|(_, item)| item.children.len() > 1) {
            let clusters = &self.clusters[container];
            let has_arcs = clusters.iter().any(|cluster| !cluster.arcs.is_empty());
            let has_exits = clusters.iter().any(|cluster| !cluster.exits.is_empty());
            let is_layered = clusters.iter().any(|cluster| !cluster.arcs.is_empty() && (!cluster.is_tree || has_exits));
            let has_groups = item.children.iter().any(|&child| self.graph.items[child].kind == ItemKind::Group);
            let mut add =
                |is_applicable: bool, mutation: Mutation| all.extend(is_applicable.then_some((container, mutation)));
            let widen_ranks: Mutation = |plan, random| plan.rank_spacing = (plan.rank_spacing + random.u8(1..3)) % 4;
            let widen_siblings: Mutation =
                |plan, random| plan.sibling_spacing = (plan.sibling_spacing + random.u8(1..3)) % 4;
            let shuffle: Mutation = |plan, random| plan.seed = random.u64(1..);
            match item.layout {
                ContainerLayout::Flow { direction, .. } => {
                    add(has_exits, |plan, _| plan.follows_exits ^= true);
                    add(has_arcs && has_groups, |plan, _| plan.follows_ports ^= true);
                    add(is_layered, |plan, _| plan.straightens_long_arcs ^= true);
                    add(is_layered, |plan, _| plan.is_unbalanced ^= true);
                    add(is_layered, |plan, _| plan.ignores_main_path ^= true);
                    add(has_arcs, widen_ranks);
                    add(has_arcs || has_exits, widen_siblings);
                    add(
                        has_arcs && container != ROOT && direction.is_none() && !self.objective.is_strict,
                        |plan, _| plan.is_transposed ^= true,
                    );
                    add(clusters.len() > 1, |plan, _| plan.packing = toggle_packing(plan.packing, Packing::Wide));
                    add(clusters.len() > 2, |plan, _| plan.packing = toggle_packing(plan.packing, Packing::Square));
                    add(clusters.len() > 1, |plan, _| plan.packing = toggle_packing(plan.packing, Packing::Serial));
                    (0..3).for_each(|_| add(is_layered, shuffle));
                }
                ContainerLayout::Swimlanes(_) => {
                    add(true, widen_ranks);
                    add(true, widen_siblings);
                    (0..8).for_each(|_| add(true, shuffle));
                }
                ContainerLayout::Grid { .. } | ContainerLayout::Radial => add(has_arcs, widen_siblings),
                ContainerLayout::Regularized => {
                    add(has_arcs || has_exits || container != ROOT, |plan, _| plan.keeps_spacing ^= true)
                }
                ContainerLayout::Lane | ContainerLayout::Stored => {}
            }
        }
        all
    }

    /// Hill climbing: applies `mutations` in turn until a whole round brings no gain or `steps` are used.
    fn vary_plan(
        &self,
        mut best: Candidate,
        mutations: &[(usize, Mutation)],
        steps: u64,
        random: &mut Rng,
    ) -> Result<Candidate, LayoutError> {
        let (limit, mut failures) = (self.step_count.get() + steps, 0);
        let mut order = mutations.to_vec();
        random.shuffle(&mut order);
        // The outermost container has the largest effect, so it comes first in case the budget ends early.
        order.sort_by_key(|&(container, _)| container != ROOT);
        for &(container, mutate) in order.iter().cycle() {
            if failures == order.len() || self.step_count.get() >= limit {
                break;
            }
            let mut plan = best.plan.clone();
            mutate(&mut plan.containers[container], random);
            failures = if self.replace_if_cheaper(&mut best, plan)? { 0 } else { failures + 1 };
        }
        Ok(best)
    }

    /// Transposed tiers, a two-sided tree, and wrapped ranks, where they apply.
    fn list_alternative_shapes(&self, initial: &Candidate) -> Vec<Plan> {
        let (mut plans, base) = (Vec::new(), &initial.plan);
        if self.clusters[ROOT + 1..].iter().flatten().any(|cluster| cluster.members.len() > 1) {
            let mut plan = base.clone();
            plan.containers[ROOT + 1..].iter_mut().for_each(|container| container.is_transposed = true);
            plans.push(plan);
        }
        let child_count = self.graph.items[ROOT].children.len();
        if child_count > 5 && self.clusters[ROOT].iter().all(|cluster| cluster.is_tree) {
            plans.push(Plan { is_two_sided: true, ..base.clone() });
        }
        let (axis, cross) = (base.direction.axis(), base.direction.axis().cross());
        let elongation = (axis.size(&initial.bounds) / axis.select(SCREEN))
            / ((cross.size(&initial.bounds) + 3.0 * GAP) / cross.select(SCREEN));
        if elongation > 2.0 && child_count > 3 && compute_zoom(get_size(&initial.bounds)) > 2.0 {
            let band_counts =
                [0, 1].map(|extra| elongation.sqrt() as usize + extra).into_iter().filter(|&count| count > 1);
            plans.extend(band_counts.map(|band_count| Plan { band_count, ..base.clone() }));
        }
        plans
    }

    fn compose_plan(&self, plan: &Plan, previous: Option<&[Rect]>) -> Result<Drawing, LayoutError> {
        self.progress.check_cancelled()?;
        self.step_count.set(self.step_count.get() + 30 * self.graph.element_count() as u64);
        let (graph, clusters, is_strict, progress) =
            (self.graph, self.clusters, self.objective.is_strict, self.progress);
        Composer { graph, clusters, plan, is_strict, previous, progress }.compose()
    }

    fn evaluate_plan(&self, plan: Plan, previous: Option<&[Rect]>) -> Result<Candidate, LayoutError> {
        let drawing = self.compose_plan(&plan, previous)?;
        let candidate = self.evaluate_boxes(plan, drawing);
        let link_cost = self.compute_link_cost(&candidate.drawing, f64::INFINITY);
        Ok(candidate.with_added_cost(link_cost.unwrap_or(f64::INFINITY)))
    }

    fn replace_if_cheaper(&self, best: &mut Candidate, plan: Plan) -> Result<bool, LayoutError> {
        let drawing = self.compose_plan(&plan, Some(&best.drawing.rects))?;
        if drawing.rects == best.drawing.rects {
            return Ok(false);
        }
        let candidate = self.evaluate_boxes(plan, drawing);
        // The margin keeps near ties from flipping the drawing after a small change of the input.
        let link_cost = self.compute_link_cost(&candidate.drawing, best.cost - candidate.cost - 2.0);
        Ok(link_cost.map(|link_cost| *best = candidate.with_added_cost(link_cost)).is_some())
    }

    /// A candidate with the cost of its boxes and relations, without that of its links.
    fn evaluate_boxes(&self, plan: Plan, drawing: Drawing) -> Candidate {
        let (graph, objective) = (self.graph, self.objective);
        // One direction of flow is worth some space, and groups that are centered on each other a few bends.
        let mut clutter = objective.compute_zoom_cost()
            * (0.45 * f64::from(plan.band_count > 1) + 0.2 * f64::from(plan.is_two_sided));
        for (index, item) in graph.items.iter().enumerate().filter(|(_, item)| !item.children.is_empty()) {
            let container = &plan.containers[index];
            clutter += 2.0 * f64::from(container.rank_spacing + container.sibling_spacing)
                + 4.0 * f64::from(container.keeps_spacing && item.layout == ContainerLayout::Regularized);
            if item.kind == ItemKind::Group {
                clutter += objective.compute_group_cost(&drawing.rects[index])
                    + 3.0 * f64::from(plan.containers[item.parent.unwrap_or(ROOT)].follows_ports)
                    + 4.0 * f64::from(container.is_transposed)
                    + FORBIDDEN * f64::from(graph.is_overflowing(index, &drawing.rects));
            }
        }
        clutter += graph
            .relations
            .iter()
            .map(|relation| relation.compute_penalty(&drawing.rects).min(MIN_DEFECT_COST * 2.0))
            .sum::<f64>();
        let bounds = graph.compute_bounds(&graph.items[ROOT].children, &drawing.rects);
        let cost = clutter + objective.compute_part_cost(get_size(&bounds));
        Candidate { plan, drawing, sides: Vec::new(), bounds, clutter, cost, has_conflicts: false, has_defects: false }
    }

    /// `None` if the cost would reach `limit`.
    fn compute_link_cost(&self, drawing: &Drawing, limit: f64) -> Option<f64> {
        if limit <= 0.0 {
            return None;
        }
        if !self.is_evaluated() {
            let compute_cost =
                |link: &Link| cost::compute_distance_cost(&drawing.rects[link.from], &drawing.rects[link.to], None);
            return Some(3.0 * self.graph.links.iter().map(compute_cost).sum::<f64>()).filter(|&cost| cost < limit);
        }
        let mut scene = Scene::new(self.graph, drawing.rects.clone(), drawing.headings.clone());
        let cost = scene.reroute_all(limit);
        self.step_count.set(self.step_count.get() + scene.step_count());
        cost
    }

    /// Chooses the sides of a candidate's links and moves the items that obstruct them.
    fn refine(&self, candidate: Candidate, steps: u64) -> Result<Candidate, LayoutError> {
        let links: Vec<usize> = (0..self.graph.links.len()).collect();
        let root_layout = self.graph.items[ROOT].layout;
        let is_stored = root_layout == ContainerLayout::Regularized;
        let mut scene = Scene::new(self.graph, candidate.drawing.rects.clone(), candidate.drawing.headings.clone());
        if self.is_evaluated() && !is_stored {
            scene.reroute_all(f64::INFINITY);
        }
        scene.set_budget(steps);
        // A tree that was requested by name must stay one.
        let is_tree =
            matches!(root_layout, ContainerLayout::Flow { algorithm: Algorithm::Tree | Algorithm::Mindmap, .. });
        let scope = RefineScope {
            links: &links,
            is_defects_only: is_stored || is_tree,
            moves_items: !is_tree || self.is_evaluated(),
        };
        let penalty = refine_scene(&mut scene, &candidate.drawing.flow_axes, self.objective, scope, self.progress)?;
        let boxes = self.evaluate_boxes(candidate.plan, Drawing { rects: scene.rects.clone(), ..candidate.drawing });
        let mut refined = Candidate { sides: scene.list_sides(), bounds: scene.compute_bounds(), ..boxes };
        if self.is_evaluated() {
            let conflicting: Vec<usize> =
                links.into_iter().filter(|&link| scene.compute_excess(link) >= MIN_CONFLICT_COST).collect();
            (refined.has_conflicts, refined.has_defects) =
                (!conflicting.is_empty(), conflicting.iter().any(|&link| scene.has_defect(link)));
            refined = refined.with_added_cost(scene.compute_total_cost() + penalty);
        } else {
            let link_cost = self.compute_link_cost(&refined.drawing, f64::INFINITY);
            refined = refined.with_added_cost(link_cost.unwrap_or_default());
        }
        self.step_count.set(self.step_count.get() + scene.step_count());
        Ok(refined)
    }

    /// The drawing of the default plan, without a search.
    pub fn compose_default(&self, direction: Direction) -> Result<Drawing, LayoutError> {
        let containers = vec![ContainerPlan::default(); self.graph.items.len()];
        self.compose_plan(&Plan { direction, is_two_sided: false, band_count: 1, containers }, None)
    }
}

fn toggle_packing(current: Packing, packing: Packing) -> Packing {
    if current == packing { Packing::Auto } else { packing }
}
