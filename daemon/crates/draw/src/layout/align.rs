//! Aligns and distributes nodes. Only the selected nodes and their descendants move.

use super::axis::Axis;
use super::progress::ProgressTracker;
use super::separation::Separation;
use super::state::LayoutState;
use super::tidy::{measure_label_heights, move_nodes};
use super::{Algorithm, LayoutError, MIN_GAP, compute_bounds};
use canvas::Rect;

#[derive(Debug, Clone, Copy)]
pub(super) enum AlignOperation {
    /// The number is the aligned point as a fraction of each box: 0 for its start, 1 for its end.
    Align(Axis, f64),
    Distribute(Axis),
}

impl AlignOperation {
    pub fn from_algorithm(algorithm: Algorithm) -> Option<Self> {
        Some(match algorithm {
            Algorithm::AlignLeft => Self::Align(Axis::X, 0.0),
            Algorithm::AlignCenter => Self::Align(Axis::X, 0.5),
            Algorithm::AlignRight => Self::Align(Axis::X, 1.0),
            Algorithm::AlignTop => Self::Align(Axis::Y, 0.0),
            Algorithm::AlignMiddle => Self::Align(Axis::Y, 0.5),
            Algorithm::AlignBottom => Self::Align(Axis::Y, 1.0),
            Algorithm::DistributeHorizontal => Self::Distribute(Axis::X),
            Algorithm::DistributeVertical => Self::Distribute(Axis::Y),
            _ => return None,
        })
    }
}

/// Nodes that would overlap are separated along the line. A group grows to keep its members, but pushes nothing.
pub(super) fn align_nodes(
    state: &mut LayoutState,
    nodes: &[usize],
    operation: AlignOperation,
    progress: &ProgressTracker,
) -> Result<(), LayoutError> {
    let original: Vec<Rect> = nodes.iter().map(|&node| state.rect(node)).collect();
    let Some(bounds) = compute_bounds(original.iter().copied()) else { return Ok(()) };
    let mut rects = original.clone();
    match operation {
        AlignOperation::Align(axis, fraction) => {
            for rect in &mut rects {
                *rect = axis.with_start(
                    rect,
                    (axis.start(&bounds) + fraction * (axis.size(&bounds) - axis.size(rect))).round(),
                );
            }
            let (label_heights, classes) =
                (measure_label_heights(state, nodes), vec![(axis.cross(), (0..nodes.len()).collect())]);
            Separation {
                original: &original,
                label_heights: &label_heights,
                classes,
                min_gaps: Vec::new(),
                is_symmetric: true,
            }
            .solve(&mut rects, progress)?;
        }
        AlignOperation::Distribute(axis) => {
            let mut ordered: Vec<&mut Rect> = rects.iter_mut().collect();
            ordered.sort_by(|a, b| axis.center(a).total_cmp(&axis.center(b)));
            let free_space = axis.size(&bounds) - ordered.iter().map(|rect| axis.size(rect)).sum::<f64>();
            let gap = if free_space < 0.0 { MIN_GAP } else { free_space / (ordered.len() - 1).max(1) as f64 };
            let mut start = axis.start(&bounds);
            for rect in ordered {
                *rect = axis.with_start(rect, start.round());
                start += axis.size(rect) + gap;
            }
        }
    }
    move_nodes(state, nodes, &rects);
    for &node in nodes {
        let mut content = state.rect(node);
        for group in state.ancestors(node).collect::<Vec<_>>() {
            let grown = state.compute_grown_rect(group, &content, 0.0);
            check_growth(state, node, group, &grown)?;
            state.set_rect(group, grown);
            content = grown;
        }
    }
    Ok(())
}

fn check_growth(state: &LayoutState, node: usize, group: usize, grown: &Rect) -> Result<(), LayoutError> {
    let is_newly_covered = |other: usize| {
        state.parents[other] == state.parents[group] && !state.rect(other).intersects(&state.rect(group))
    };
    let Some(other) = state.index.find(grown, is_newly_covered) else { return Ok(()) };
    Err(LayoutError::Invalid(format!(
        "This alignment would move \"{}\" out of the group \"{}\", which cannot grow without covering \"{}\", so nothing was changed. Put the group in ids instead.",
        state.id(node),
        state.id(group),
        state.id(other)
    )))
}
