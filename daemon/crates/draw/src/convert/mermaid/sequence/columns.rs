//! The horizontal positions of the lifelines.

use super::model::{Diagram, Step};
use super::{ACTIVATION_WIDTH, FRAME_PADDING, NOTE_OFFSET, SELF_LOOP_WIDTH};
use crate::size;
use merman_model::families::sequence::SequenceNotePlacement;

const CARD_GAP: f64 = 30.0;
/// The length of a message's line that stays visible on each side of its label.
const LABEL_MARGIN: f64 = 56.0;

/// The x of each lifeline: as close together as the cards, labels and notes between them allow.
pub(super) fn compute_lifeline_positions(diagram: &Diagram) -> Vec<f64> {
    let get_half_width = |participant: usize| diagram.participants[participant].card.rect.width / 2.0;
    let count = diagram.participants.len();
    let mut gaps: Vec<f64> =
        (1..count).map(|right| get_half_width(right - 1) + get_half_width(right) + CARD_GAP).collect();
    // Each entry is the minimum distance between two lifelines.
    let mut constraints: Vec<(usize, usize, f64)> = Vec::new();
    for (group, first, last) in &diagram.boxes {
        let label_width = size::measure_group_label(&crate::convert::get_node_text(group)).0;
        // A label that is wider than its participants widens the box to the right.
        let next_half_width = if last + 1 < count { get_half_width(last + 1) } else { 0.0 };
        constraints.push((*first, last + 1, label_width - get_half_width(*first) + next_half_width + CARD_GAP));
        for gap in [first.checked_sub(1), Some(*last)].into_iter().flatten().filter(|&gap| gap + 1 < count) {
            gaps[gap] += FRAME_PADDING;
        }
    }
    let clearance = ACTIVATION_WIDTH + FRAME_PADDING;
    // The current and the maximum number of open activations of each participant.
    let mut activation_counts = vec![(0_usize, 0_usize); count];
    for step in &diagram.steps {
        match step {
            Step::Activate(participant) => {
                let (open_count, max_count) = &mut activation_counts[*participant];
                *open_count += 1;
                *max_count = (*max_count).max(*open_count);
            }
            Step::Deactivate(participant) => {
                activation_counts[*participant].0 = activation_counts[*participant].0.saturating_sub(1);
            }
            Step::Message(message) if message.from == message.to => {
                let caption_width = message.caption.as_ref().map_or(0.0, |caption| caption.rect.width);
                constraints.push((message.from, message.from + 1, SELF_LOOP_WIDTH + caption_width + clearance));
            }
            Step::Message(message) => {
                let label_width = size::measure_edge_label(message.edge.label.as_deref().unwrap_or_default()).0;
                let card_width = if message.creates_receiver { get_half_width(message.to) } else { 0.0 };
                let (left, right) = (message.from.min(message.to), message.from.max(message.to));
                constraints.push((left, right, label_width + 2.0 * LABEL_MARGIN + card_width));
            }
            Step::Note { card, first, last, placement } => {
                let width = card.rect.width;
                let (left_extent, right_extent) = match placement {
                    SequenceNotePlacement::LeftOf => (width + NOTE_OFFSET, 0.0),
                    SequenceNotePlacement::RightOf => (0.0, width + NOTE_OFFSET),
                    SequenceNotePlacement::Over if first == last => (width / 2.0, width / 2.0),
                    SequenceNotePlacement::Over => {
                        constraints.push((*first, *last, width - 4.0 * NOTE_OFFSET));
                        (0.0, 0.0)
                    }
                };
                constraints.extend(first.checked_sub(1).map(|left| (left, *first, left_extent + clearance)));
                constraints.push((*last, last + 1, right_extent + clearance));
            }
            _ => {}
        }
    }
    // Short spans come first, so that a long one widens its gaps only by what is still missing.
    constraints.retain(|&(_, right, _)| right < count);
    constraints.sort_by_key(|&(left, right, _)| right - left);
    for (left, right, distance) in constraints {
        let deficit = (distance - gaps[left..right].iter().sum::<f64>()).max(0.0);
        gaps[left..right].iter_mut().for_each(|gap| *gap += deficit / (right - left) as f64);
    }
    // Nested activations extend to the right.
    for (gap, (_, max_count)) in gaps.iter_mut().zip(activation_counts) {
        *gap += max_count.saturating_sub(1) as f64 * ACTIVATION_WIDTH;
    }
    let offsets = gaps.iter().scan(0.0, |x, gap| {
        *x += (gap / 10.0).ceil() * 10.0;
        Some(*x)
    });
    [0.0].into_iter().chain(offsets).collect()
}
