//! One tentative move of items. It is completed so that nothing overlaps or leaves its group, checked against the
//! constraints, and committed only if it lowers the cost.

use super::graph::{Graph, ItemKind, ROOT};
use super::objective::Objective;
use super::scene::Scene;
use crate::layout::axis::Axis;
use crate::layout::groups::compute_margin;
use crate::layout::{Direction, GAP, MIN_GAP, PADDING, Size, get_size, round_outwards};
use crate::spatial::rects_intersect;
use canvas::Rect;

/// Boxes that are closer than this obstruct each other.
pub(super) const CLEARANCE: f64 = GAP - 11.0;
/// Limits what a move gains by restoring a relation, so that it cannot pay for a defect.
const MAX_RELATION_GAIN: f64 = 40.0;
const MAX_PUSHES: usize = 8;
/// Up to this many top-level items, the bounding box is recomputed for each move. Above it, a move can only enlarge it.
const MAX_MEASURED_ITEMS: usize = 150;

pub(super) struct MoveTransaction<'a, 'scene> {
    pub graph: &'a Graph,
    pub scene: &'a mut Scene<'scene>,
    pub flow_axes: &'a [Axis],
    objective: &'a Objective,
    /// The scene's boxes, except for the items in `moved`.
    pub rects: Vec<Rect>,
    moved: Vec<usize>,
    bounds: Rect,
    /// The sum of the penalties of all committed moves.
    pub total_penalty: f64,
    /// While moves are being compared, the best so far.
    best_trial: Option<Trial>,
}

#[derive(Default)]
struct Trial {
    gain: f64,
    penalty: f64,
    rects: Vec<(usize, Rect)>,
}

impl<'a, 'scene: 'a> MoveTransaction<'a, 'scene> {
    pub fn new(scene: &'a mut Scene<'scene>, flow_axes: &'a [Axis], objective: &'a Objective) -> Self {
        let graph = scene.graph;
        let bounds = graph.compute_bounds(&graph.items[ROOT].children, &scene.rects);
        Self {
            graph,
            rects: scene.rects.clone(),
            scene,
            flow_axes,
            objective,
            moved: Vec::new(),
            bounds,
            total_penalty: 0.0,
            best_trial: None,
        }
    }

    pub fn outline(&self, item: usize) -> Rect {
        self.graph.items[item].outline(self.rects[item])
    }

    /// Whether `item` may move relative to its siblings.
    pub fn is_movable(&self, item: usize) -> bool {
        self.graph.items[item].parent.is_some_and(|parent| !self.graph.items[parent].locks_children)
    }

    pub fn translate_subtree(&mut self, item: usize, offset: Size) {
        self.graph.translate_subtree(item, offset, &mut self.rects);
        self.moved.extend(self.graph.items[item].subtree.clone());
    }

    pub fn resize_item(&mut self, item: usize, rect: Rect) {
        self.rects[item] = rect;
        self.moved.push(item);
    }

    /// The sum of the move penalties of the items moved so far.
    pub fn sum_move_penalties(&mut self) -> f64 {
        self.moved.sort_unstable();
        self.moved.dedup();
        let changed = self.moved.iter().filter(|&&item| self.rects[item] != self.scene.rects[item]);
        changed.map(|&item| self.graph.items[item].move_penalty).sum()
    }

    /// Makes space for the translated `siblings` and tries to commit.
    pub fn resolve_and_commit(&mut self, siblings: &[usize], penalty: f64) -> bool {
        match self.resolve_collisions(siblings.to_vec()) {
            true => {
                let penalty = penalty + self.sum_move_penalties();
                self.commit(penalty)
            }
            false => self.finish(false),
        }
    }

    /// Commits a move that needs no collision handling, if it lowers the cost by more than `penalty`.
    pub fn commit(&mut self, penalty: f64) -> bool {
        let (graph, objective) = (self.graph, self.objective);
        if self.sum_move_penalties().is_infinite() {
            return self.finish(false);
        }
        let bounds = match graph.items[ROOT].children.len() <= MAX_MEASURED_ITEMS {
            true => graph.compute_bounds(&graph.items[ROOT].children, &self.rects),
            false => self.moved.iter().fold(self.bounds, |bounds, &item| bounds.union(&self.outline(item))),
        };
        let mut change =
            objective.compute_part_cost(get_size(&bounds)) - objective.compute_part_cost(get_size(&self.bounds));
        for &item in &self.moved {
            if graph.items[item].kind == ItemKind::Group {
                change += objective.compute_group_cost(&self.rects[item])
                    - objective.compute_group_cost(&self.scene.rects[item]);
            }
            for relation in graph.items[item].relations.iter().map(|&relation| &graph.relations[relation]) {
                let other = relation.first + relation.second - item;
                if item < other || self.moved.binary_search(&other).is_err() {
                    change += (relation.compute_penalty(&self.rects) - relation.compute_penalty(&self.scene.rects))
                        .max(-MAX_RELATION_GAIN);
                }
            }
        }
        if let Some(best) = &mut self.best_trial {
            if let Some(gain) = self.scene.try_move(&self.moved, &self.rects, penalty + change + best.gain, true) {
                *best = Trial {
                    gain: best.gain + gain,
                    penalty,
                    rects: self.moved.iter().map(|&item| (item, self.rects[item])).collect(),
                };
            }
            return self.finish(false);
        }
        let is_committed = self.scene.try_move(&self.moved, &self.rects, penalty + change, false).is_some();
        if is_committed {
            (self.bounds, self.total_penalty) = (bounds, self.total_penalty + penalty);
        }
        self.finish(is_committed)
    }

    /// Evaluates every move that `propose_moves` tries to commit, and commits only the best.
    pub fn commit_best(&mut self, propose_moves: impl FnOnce(&mut Self)) -> bool {
        self.best_trial = Some(Trial::default());
        propose_moves(self);
        let Some(best) = self.best_trial.take().filter(|best| !best.rects.is_empty()) else { return false };
        best.rects.into_iter().for_each(|(item, rect)| self.resize_item(item, rect));
        self.commit(best.penalty)
    }

    /// Resets the transaction to the state of the scene, and returns `is_committed`.
    fn finish(&mut self, is_committed: bool) -> bool {
        self.scene.add_steps(4 + self.moved.len() as u64);
        self.moved.drain(..).for_each(|item| self.rects[item] = self.scene.rects[item]);
        is_committed
    }

    /// Pushes other siblings aside within their ranks and refits the ancestors. Returns whether that was possible.
    fn resolve_collisions(&mut self, mut settled: Vec<usize>) -> bool {
        let mut push_count = 0;
        loop {
            let parent = self.graph.items[settled[0]].parent;
            let (cross, mut cursor) = (self.flow_axes[settled[0]].cross(), 0);
            while let Some(&pusher) = settled.get(cursor) {
                cursor += 1;
                let outline = self.outline(pusher);
                let area = outline.inflated(CLEARANCE);
                let old_outline = self.scene.outlines.rects()[pusher];
                // Two boxes that were already close may stay as close as they were.
                let is_too_close = |own: &Self, other: usize| {
                    let compute_gap = |a: &Rect, b: &Rect| Axis::X.gap(a, b).max(Axis::Y.gap(a, b));
                    let old_gap = compute_gap(&old_outline, &own.scene.outlines.rects()[other]);
                    rects_intersect(&own.outline(other), &area)
                        && compute_gap(&outline, &own.outline(other)) < old_gap.max(0.0)
                };
                if settled.iter().any(|&other| other != pusher && is_too_close(self, other)) {
                    return false;
                }
                for other in self.scene.outlines.query(&area) {
                    if self.graph.items[other].parent != parent
                        || settled.contains(&other)
                        || !is_too_close(self, other)
                    {
                        continue;
                    }
                    push_count += 1;
                    if push_count > MAX_PUSHES {
                        return false;
                    }
                    let obstacle = self.outline(other);
                    let pushed = cross
                        .to_direction(cross.center(&obstacle) > cross.center(&outline))
                        .move_past(&obstacle, &outline, GAP);
                    self.translate_subtree(other, (pushed.x - obstacle.x, pushed.y - obstacle.y));
                    settled.push(other);
                }
                self.scene.add_steps(3);
            }
            let Some(container) = parent.filter(|&parent| parent != ROOT) else { return true };
            let frame = self.refit_frame(container, &settled);
            self.scene.add_steps(self.graph.items[container].children.len() as u64 / 4);
            let is_unchanged = frame == self.rects[container];
            if !is_unchanged {
                self.resize_item(container, frame);
            }
            if self.graph.is_overflowing(container, &self.rects) || !(is_unchanged || self.is_movable(container)) {
                return false;
            }
            if is_unchanged {
                return true;
            }
            settled = vec![container];
        }
    }

    /// The box of `container` after `children` have moved.
    fn refit_frame(&self, container: usize, children: &[usize]) -> Rect {
        let (item, frame) = (&self.graph.items[container], self.rects[container]);
        if !item.keeps_frame {
            return self.graph.fit_frame(container, &self.rects);
        }
        let content = self.graph.compute_bounds(children, &self.rects);
        let (min_margin, padding) = if item.kind == ItemKind::Block { (0.0, 0.0) } else { (MIN_GAP / 2.0, PADDING) };
        let padded = round_outwards(content.inflated(padding));
        Direction::ALL.into_iter().fold(frame, |frame, direction| {
            let axis = direction.axis();
            if compute_margin(&frame, &content, direction) >= min_margin || axis.select(item.fixed_size).is_some() {
                return frame;
            }
            let (start, end) = if direction.is_positive() {
                (axis.start(&frame), axis.end(&padded))
            } else {
                (axis.start(&padded), axis.end(&frame))
            };
            axis.with_span(&frame, start, end - start)
        })
    }
}
