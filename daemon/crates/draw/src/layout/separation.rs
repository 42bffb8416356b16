//! Removes overlaps between boxes with separation constraints, without changing their order or breaking their rows.

use super::axis::Axis;
use super::progress::ProgressTracker;
use super::{LayoutError, MIN_GAP, compute_bounds};
use crate::spatial::SpatialIndex;
use canvas::Rect;

const MAX_ROUNDS: usize = 24;
/// The overlaps of one box that become constraints in one round. A pile has a quadratic number.
const MAX_OVERLAPS_PER_ROUND: usize = 8;

/// A minimum gap on `axis` from the end of box `first` to the start of box `second`.
#[derive(Clone, Copy)]
pub(super) struct MinGap {
    pub axis: Axis,
    pub first: usize,
    pub second: usize,
    pub gap: f64,
}

pub(super) struct Separation<'a> {
    /// The boxes before any resizing. They decide on which axis and in which order two boxes are separated.
    pub original: &'a [Rect],
    /// The height of the group label above each box.
    pub label_heights: &'a [f64],
    /// The axes on which boxes may move, each with a class for each box. The boxes of one class move together.
    pub classes: Vec<(Axis, Vec<usize>)>,
    pub min_gaps: Vec<MinGap>,
    /// Whether both of two overlapping boxes move. Otherwise only the later one does.
    pub is_symmetric: bool,
}

impl Separation<'_> {
    /// Moves `rects` until none overlap and all minimum gaps that are consistent with the order hold.
    pub fn solve(mut self, rects: &mut [Rect], progress: &ProgressTracker) -> Result<(), LayoutError> {
        let desired = rects.to_vec();
        let mut solvers: Vec<AxisSolver> = Vec::new();
        for _ in 0..MAX_ROUNDS {
            progress.check_cancelled()?;
            solvers =
                self.classes.iter().map(|(axis, classes)| AxisSolver::new(self.original, *axis, classes)).collect();
            solvers.iter().for_each(|solver| solver.solve(&self, &desired, rects));
            let overlaps = find_overlaps(rects);
            if overlaps.is_empty() {
                return Ok(());
            }
            overlaps.into_iter().for_each(|(a, b)| self.add_constraint(&solvers, a, b));
        }
        solvers.last().map_or(Ok(()), |solver| self.remove_remaining_overlaps(solver.axis, rects, progress))
    }

    fn add_constraint(&mut self, solvers: &[AxisSolver], a: usize, b: usize) {
        let compute_gap = |index: &usize| solvers[*index].axis.gap(&self.original[a], &self.original[b]);
        // A box that lies on another is equally deep on both axes. It then extends the row or column that they are in.
        let is_on_top = self.original[a].contains(&self.original[b]) || self.original[b].contains(&self.original[a]);
        let compute_preference = |index: &usize| if is_on_top { solvers[*index].extent } else { compute_gap(index) };
        let Some(index) = (0..solvers.len()).max_by(|x, y| compute_preference(x).total_cmp(&compute_preference(y)))
        else {
            return;
        };
        let (axis, original_gap) = (solvers[index].axis, compute_gap(&index));
        let is_ordered = (axis.center(&self.original[a]), a) < (axis.center(&self.original[b]), b);
        let (first, second) = if is_ordered { (a, b) } else { (b, a) };
        if solvers[index].ranks[first] >= solvers[index].ranks[second] {
            // The classes contradict the order, so both boxes leave theirs.
            for element in [first, second] {
                self.classes[index].1[element] = self.original.len() + element;
            }
        }
        let label_height = axis.select((0.0, self.label_heights[second]));
        let gap = if original_gap >= 0.0 { original_gap.min(2.0 * MIN_GAP) } else { MIN_GAP };
        self.min_gaps.push(MinGap { axis, first, second, gap: gap.max(label_height + MIN_GAP.min(gap)) });
    }

    /// Moves each box past the earlier boxes that it overlaps, which always terminates.
    fn remove_remaining_overlaps(
        &self,
        axis: Axis,
        rects: &mut [Rect],
        progress: &ProgressTracker,
    ) -> Result<(), LayoutError> {
        let AxisSolver { ranks, .. } = AxisSolver::new(self.original, axis, &(0..rects.len()).collect::<Vec<_>>());
        let mut order: Vec<usize> = (0..rects.len()).collect();
        order.sort_by_key(|&element| ranks[element]);
        let mut index = SpatialIndex::new(rects.to_vec(), rects.len());
        for element in order {
            progress.check_cancelled()?;
            while let Some(other) = index.find(&rects[element], |other| ranks[other] < ranks[element]) {
                let start =
                    (axis.end(&rects[other]) + MIN_GAP + axis.select((0.0, self.label_heights[element]))).ceil();
                if start <= axis.start(&rects[element]) {
                    break;
                }
                rects[element] = axis.with_start(&rects[element], start);
            }
            index.set(element, rects[element]);
            index.flush();
        }
        Ok(())
    }
}

fn find_overlaps(rects: &[Rect]) -> Vec<(usize, usize)> {
    let (index, mut overlaps) = (SpatialIndex::new(rects.to_vec(), rects.len()), Vec::new());
    for (element, rect) in rects.iter().enumerate() {
        let limit = overlaps.len() + MAX_OVERLAPS_PER_ROUND;
        index.find(rect, |other| {
            overlaps.extend((other != element).then_some((element, other)));
            overlaps.len() == limit
        });
    }
    overlaps
}

struct AxisSolver {
    axis: Axis,
    /// For each box, the position of its class when the classes are sorted by their mean center.
    ranks: Vec<usize>,
    /// The size on this axis of the bounding box of all boxes.
    extent: f64,
}

impl AxisSolver {
    fn new(original: &[Rect], axis: Axis, classes: &[usize]) -> Self {
        let mut sums = vec![(0.0, 0.0); 2 * original.len()];
        for (rect, &class) in original.iter().zip(classes) {
            sums[class] = (sums[class].0 + axis.center(rect), sums[class].1 + 1.0);
        }
        let mut order: Vec<usize> = (0..sums.len()).filter(|&class| sums[class].1 > 0.0).collect();
        let compute_mean = |class: usize| sums[class].0 / sums[class].1;
        order.sort_by(|&a, &b| {
            compute_mean(a).total_cmp(&compute_mean(b)).then((a % original.len()).cmp(&(b % original.len())))
        });
        let mut class_ranks = vec![0; sums.len()];
        order.iter().enumerate().for_each(|(rank, &class)| class_ranks[class] = rank);
        let extent = axis.size(&compute_bounds(original.iter().copied()).unwrap_or_default());
        Self { axis, extent, ranks: classes.iter().map(|&class| class_ranks[class]).collect() }
    }

    /// Pushing only forwards satisfies every constraint, and so does pushing only backwards. Their mean does too, and
    /// divides the movement evenly.
    fn solve(&self, problem: &Separation, desired: &[Rect], rects: &mut [Rect]) {
        let axis = self.axis;
        // Each constraint is two class ranks and the minimum difference between their displacements.
        let mut constraints: Vec<(usize, usize, f64)> = (problem.min_gaps.iter())
            .filter(|min_gap| min_gap.axis == axis && self.ranks[min_gap.first] < self.ranks[min_gap.second])
            .map(|&MinGap { first, second, gap, .. }| {
                (
                    self.ranks[first],
                    self.ranks[second],
                    (axis.end(&desired[first]) + gap - axis.start(&desired[second])).ceil(),
                )
            })
            .collect();
        constraints.sort_by_key(|constraint| constraint.0);
        let (mut forward, mut backward) = (vec![0.0_f64; rects.len()], vec![0.0_f64; rects.len()]);
        for &(first, second, difference) in &constraints {
            forward[second] = forward[second].max(forward[first] + difference);
        }
        for &(first, second, difference) in constraints.iter().rev() {
            backward[first] = backward[first].min(backward[second] - difference);
        }
        for ((rect, desired), &rank) in rects.iter_mut().zip(desired).zip(&self.ranks) {
            let displacement =
                if problem.is_symmetric { ((forward[rank] + backward[rank]) / 2.0).floor() } else { forward[rank] };
            *rect = axis.with_start(rect, axis.start(desired) + displacement);
        }
    }
}
