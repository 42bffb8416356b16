//! Draws a tree with each parent centered on its children, and subtrees as close together as their contours allow.

use super::ranked::{Arc, RankedDrawing, Vertex};
use crate::layout::GAP;

/// A spanning tree of a connected graph. The arcs that are not in it have no influence on the positions.
pub(super) struct Tree {
    /// The root first, and each parent before its children.
    order: Vec<usize>,
    children: Vec<Vec<usize>>,
    /// For each vertex, its cross position relative to its parent when the arc between them is straight.
    straight_offsets: Vec<f64>,
    /// Whether the arc between each vertex and its parent is on the main path.
    is_main: Vec<bool>,
    /// Whether the arcs point towards the root.
    is_converging: bool,
}

/// The cross interval that a subtree covers in each rank, from its deepest rank to its root.
#[derive(Default)]
struct Contour {
    intervals: Vec<(f64, f64)>,
    /// To be added to every interval.
    offset: f64,
}

impl Tree {
    pub fn new(vertices: &[Vertex], arcs: &[Arc]) -> Self {
        let count = vertices.len();
        let (mut outgoing, mut incoming) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for arc in arcs {
            outgoing[arc.from].push(arc);
            incoming[arc.to].push(arc);
        }
        let count_empty = |lists: &[Vec<&Arc>]| lists.iter().filter(|list| list.is_empty()).count();
        let is_converging = count_empty(&outgoing) == 1 && count_empty(&incoming) > 1;
        if is_converging {
            std::mem::swap(&mut outgoing, &mut incoming);
        }
        let sources = (0..count).filter(|&vertex| incoming[vertex].is_empty());
        let root = sources.rev().max_by_key(|&vertex| outgoing[vertex].len()).unwrap_or(0);

        let (children, straight_offsets, is_main) = (vec![Vec::new(); count], vec![0.0; count], vec![false; count]);
        let mut tree = Self { order: vec![root], children, straight_offsets, is_main, is_converging };
        let mut is_visited = vec![false; count];
        is_visited[root] = true;
        // An arc is followed against its direction only when no other arc reaches a new vertex.
        let (mut forward_cursor, mut backward_cursor) = (0, 0);
        while backward_cursor < tree.order.len() {
            let (cursor, lists) = match forward_cursor < tree.order.len() {
                true => (&mut forward_cursor, &outgoing),
                false => (&mut backward_cursor, &incoming),
            };
            let parent = tree.order[*cursor];
            *cursor += 1;
            for arc in &lists[parent] {
                let (child, sign) = if arc.from == parent { (arc.to, 1.0) } else { (arc.from, -1.0) };
                if !std::mem::replace(&mut is_visited[child], true) {
                    tree.order.push(child);
                    tree.children[parent].push(child);
                    (tree.straight_offsets[child], tree.is_main[child]) =
                        (sign * (arc.offsets[0] - arc.offsets[1]), arc.is_main);
                }
            }
        }
        for children in tree
            .children
            .iter_mut()
            .filter(|children| children.iter().all(|&child| vertices[child].attraction.is_some()))
        {
            children.sort_by(|&a, &b| {
                vertices[a].attraction.unwrap_or_default().total_cmp(&vertices[b].attraction.unwrap_or_default())
            });
        }
        tree
    }

    pub fn root(&self) -> usize {
        self.order[0]
    }

    /// The drawing and the rank of the root. A two-sided tree has the branches that satisfy `is_before_root` before its
    /// root, or the second half of them if that predicate does not divide them.
    pub fn draw(
        &self,
        vertices: &[Vertex],
        is_two_sided: bool,
        is_before_root: impl Fn(usize) -> bool,
    ) -> (RankedDrawing, usize) {
        let count = vertices.len();
        let mut contours: Vec<Contour> = (0..count).map(|_| Contour::default()).collect();
        // Relative to the parent until the last loop.
        let mut cross_positions = vec![0.0; count];
        for &vertex in self.order[1..].iter().rev() {
            let mut contour = self.place_siblings(&self.children[vertex], &mut contours, &mut cross_positions);
            let half_breadth = vertices[vertex].breadth / 2.0;
            contour.intervals.push((-half_breadth - contour.offset, half_breadth - contour.offset));
            contours[vertex] = contour;
        }
        let branches = &self.children[self.root()];
        let (mut before, mut after): (Vec<usize>, Vec<usize>) =
            branches.iter().partition(|&&branch| is_two_sided && is_before_root(branch));
        if is_two_sided && (before.is_empty() || after.is_empty()) {
            after.clone_from(branches);
            before = after.split_off(find_balanced_split(branches, &contours));
        }
        self.place_siblings(&after, &mut contours, &mut cross_positions);
        self.place_siblings(&before, &mut contours, &mut cross_positions);

        let step = if self.is_converging && !is_two_sided { -1 } else { 1 };
        let mut levels = vec![0_i64; count];
        after.iter().for_each(|&branch| levels[branch] = step);
        before.iter().for_each(|&branch| levels[branch] = -step);
        for &vertex in &self.order[1..] {
            for &child in &self.children[vertex] {
                levels[child] = levels[vertex] + levels[vertex].signum();
                cross_positions[child] += cross_positions[vertex];
            }
        }
        let min_level = levels.iter().copied().min().unwrap_or(0);
        (
            RankedDrawing { ranks: levels.iter().map(|level| (level - min_level) as usize).collect(), cross_positions },
            -min_level as usize,
        )
    }

    /// Places subtrees next to each other relative to their parent, and returns their combined contour.
    fn place_siblings(&self, siblings: &[usize], contours: &mut [Contour], cross_positions: &mut [f64]) -> Contour {
        let mut combined = Contour::default();
        for &sibling in siblings {
            let mut contour = std::mem::take(&mut contours[sibling]);
            let common_ranks = combined.intervals.iter().rev().zip(contour.intervals.iter().rev()).enumerate();
            // Cousins are further apart than siblings, so that the subtrees are distinguishable.
            let distances = common_ranks
                .map(|(depth, (left, right))| left.1 - right.0 + if depth == 0 { GAP - 10.0 } else { GAP + 10.0 });
            cross_positions[sibling] =
                distances.reduce(f64::max).map_or(0.0, |distance| distance + combined.offset - contour.offset);
            contour.offset += cross_positions[sibling];
            // Only the shorter contour is traversed, which keeps the total time linear.
            if contour.intervals.len() > combined.intervals.len() {
                std::mem::swap(&mut combined, &mut contour);
            }
            let shift = contour.offset - combined.offset;
            for (kept, added) in combined.intervals.iter_mut().rev().zip(contour.intervals.iter().rev()) {
                *kept = (kept.0.min(added.0 + shift), kept.1.max(added.1 + shift));
            }
        }
        // The parent position at which the arc to each child is straight.
        let locate_parent = |&sibling: &usize| cross_positions[sibling] - self.straight_offsets[sibling];
        let center = siblings
            .first()
            .zip(siblings.last())
            .map_or(0.0, |(first, last)| (locate_parent(first) + locate_parent(last)) / 2.0);
        let main = siblings.iter().find(|&&sibling| self.is_main[sibling]).map(locate_parent);
        let parent = main
            .or(siblings.iter().map(locate_parent).find(|position| (position - center).abs() < GAP))
            .unwrap_or(center);
        siblings.iter().for_each(|&sibling| cross_positions[sibling] -= parent);
        combined.offset -= parent;
        combined
    }
}

/// The number of leading branches that have about half of the total breadth.
fn find_balanced_split(branches: &[usize], contours: &[Contour]) -> usize {
    let measure_breadth =
        |&branch: &usize| contours[branch].intervals.iter().map(|(min, max)| max - min).fold(0.0, f64::max) + GAP;
    let (half, mut sum) = (branches.iter().map(measure_breadth).sum::<f64>() / 2.0, 0.0);
    let is_in_first_half = |breadth: &f64| {
        sum += breadth;
        sum - breadth / 2.0 <= half
    };
    branches.iter().map(measure_breadth).take_while(is_in_first_half).count()
}
