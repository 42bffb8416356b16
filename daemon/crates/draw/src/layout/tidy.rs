//! Removes overlaps and straightens rows and columns with minimal movement.

use super::axis::Axis;
use super::diagram::pack_boxes;
use super::placement::{PlacementRequest, find_position};
use super::progress::ProgressTracker;
use super::regularize::AlignmentClasses;
use super::separation::Separation;
use super::state::LayoutState;
use super::{GAP, LayoutError, PADDING, SCREEN, compute_bounds, get_size};
use canvas::Rect;
use foldhash::HashSet;

/// Nodes that are misaligned by at most this much were meant to be aligned.
const ALIGNMENT_TOLERANCE: f64 = 24.0;
/// Separation can misalign a row and alignment can cause an overlap, so they alternate up to this many times.
const MAX_PASSES: usize = 4;

/// Tidies `selection` and its descendants. `original` has the box of every node before any card was resized. Unless
/// `straightens` is set, only overlaps are removed.
pub(super) fn tidy_nodes(
    state: &mut LayoutState,
    selection: &[usize],
    original: &[Rect],
    straightens: bool,
    progress: &ProgressTracker,
) -> Result<(), LayoutError> {
    let nodes = state.collect_subtrees(selection);
    let selected: HashSet<usize> = nodes.iter().copied().collect();
    for siblings in state.group_by_parent(nodes) {
        let mut rects: Vec<Rect> = siblings.iter().map(|&node| state.rect(node)).collect();
        let mut reference: Vec<Rect> = siblings.iter().map(|&node| original[node]).collect();
        // A node that has grown stays in place and pushes the later ones.
        let is_symmetric = reference == rects;
        if spread_piles(&mut rects) {
            reference.clone_from(&rects);
        }
        let label_heights = measure_label_heights(state, &siblings);
        for _ in 0..MAX_PASSES {
            let before = rects.clone();
            let classes = Axis::BOTH.map(|axis| {
                let mut classes = AlignmentClasses::new(axis, rects.len());
                let mut aligned = rects.clone();
                classes.align_neighbors(&reference, &mut aligned, if straightens { ALIGNMENT_TOLERANCE } else { 1.0 });
                if straightens {
                    rects = aligned;
                }
                (axis, classes.classes)
            });
            Separation {
                original: &reference,
                label_heights: &label_heights,
                classes: classes.into(),
                min_gaps: Vec::new(),
                is_symmetric,
            }
            .solve(&mut rects, progress)?;
            if rects == before {
                break;
            }
            reference.clone_from(&rects);
        }
        move_nodes(state, &siblings, &rects);
        let changed = siblings.iter().filter(|&&node| state.rect(node) != original[node]);
        let content = compute_bounds(changed.map(|&node| state.rect(node)));
        match (state.parents[siblings[0]].filter(|parent| selected.contains(parent)), content) {
            // The parent is separated from its own siblings in a later iteration.
            (Some(parent), Some(content)) => {
                let min_margin = if is_symmetric { 0.0 } else { PADDING / 3.0 };
                state.set_rect(parent, state.compute_grown_rect(parent, &content, min_margin));
            }
            (Some(_), None) => {}
            (None, _) => avoid_unselected(state, &siblings, &selected),
        }
        progress.advance(siblings.len() as f64)?;
    }
    Ok(())
}

pub(super) fn measure_label_heights(state: &LayoutState, nodes: &[usize]) -> Vec<f64> {
    nodes.iter().map(|&node| state.rect(node).y - state.outline(node).y).collect()
}

/// Moves each of `nodes`, with its descendants, to the position in `rects`.
pub(super) fn move_nodes(state: &mut LayoutState, nodes: &[usize], rects: &[Rect]) {
    for (&node, target) in nodes.iter().zip(rects) {
        let rect = state.rect(node);
        state.translate_subtree(node, (target.x - rect.x, target.y - rect.y));
    }
}

/// Moves each of `siblings` off the nodes that are not selected, and grows their parent to contain them.
fn avoid_unselected(state: &mut LayoutState, siblings: &[usize], selected: &HashSet<usize>) {
    for &node in siblings {
        let parent = state.parents[node];
        state.index.flush();
        let is_obstacle = |other: usize| state.parents[other] == parent && !selected.contains(&other);
        if state.index.find(&state.rect(node), is_obstacle).is_some() {
            let (outline, subtree) = (state.outline(node), state.collect_subtrees(&[node]));
            subtree.iter().for_each(|&node| state.unplace(node));
            let request =
                PlacementRequest { size: get_size(&outline), parent, preferred: Some(outline), ..Default::default() };
            let position = find_position(state, &request);
            for node in subtree {
                state.set_rect(node, state.rect(node).translated(position.x - outline.x, position.y - outline.y));
            }
        }
        state.grow_group(parent, state.rect(node), 0.0);
    }
}

/// Packs each set of more than three boxes at one position, which separation would turn into one long line. Returns
/// whether there was such a set.
fn spread_piles(rects: &mut [Rect]) -> bool {
    let compute_cell = |rect: &Rect| ((rect.x / GAP).round() as i64, (rect.y / GAP).round() as i64);
    let mut order: Vec<usize> = (0..rects.len()).collect();
    order.sort_by_key(|&index| compute_cell(&rects[index]));
    let cells = order.chunk_by(|&a, &b| compute_cell(&rects[a]) == compute_cell(&rects[b]));
    let piles: Vec<&[usize]> = cells.filter(|pile| pile.len() > 3).collect();
    for pile in &piles {
        let origin = rects[pile[0]];
        let sizes: Vec<_> = pile.iter().map(|&index| get_size(&rects[index])).collect();
        for (&index, packed) in pile.iter().zip(pack_boxes(&sizes, SCREEN.0 / SCREEN.1, GAP)) {
            rects[index] = packed.translated(origin.x.round(), origin.y.round());
        }
    }
    !piles.is_empty()
}
