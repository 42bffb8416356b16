//! Positions the steps of a sequence diagram from top to bottom.

use super::model::{Diagram, Message, Participant, Step};
use super::{ACTIVATION_WIDTH, ANCHOR_SIZE, FRAME_PADDING, NOTE_OFFSET, SELF_LOOP_WIDTH};
use crate::convert::palette::YELLOW;
use crate::convert::{Builder, ImportError, get_node_text};
use crate::size;
use crate::style;
use canvas::{Color, Edge, End, Node, Rect, Side};
use merman_model::families::sequence::SequenceNotePlacement;

const ROW_GAP: f64 = 10.0;
const MIN_ROW_HEIGHT: f64 = 32.0;
/// Between the two ends of a message to its own sender.
const SELF_LOOP_HEIGHT: f64 = 32.0;
/// How far an activation extends beyond its first and last message.
const ACTIVATION_OVERHANG: f64 = 10.0;

/// Adds all nodes and edges. `centers` has the x of each lifeline.
pub(super) fn add_elements(diagram: Diagram, centers: &[f64], builder: &mut Builder) -> Result<(), ImportError> {
    let Diagram { mut participants, boxes, steps } = diagram;
    for (Participant { card, .. }, center) in participants.iter_mut().zip(centers) {
        card.rect.x = (center - card.rect.width / 2.0).round();
    }
    let mut top_row_bottom = participants.first().map_or(0.0, |participant| participant.card.rect.bottom());
    for (index, (mut group, first, last)) in boxes.into_iter().enumerate() {
        group.rect = participants[first].card.rect.union(&participants[last].card.rect).inflated(FRAME_PADDING);
        group.rect.width = group.rect.width.max(size::measure_group_label(&get_node_text(&group)).0.ceil());
        top_row_bottom = group.rect.bottom();
        let color = group.color.clone().unwrap_or_else(|| crate::convert::palette::get_series_color(index));
        participants[first..=last].iter_mut().for_each(|participant| participant.color = color.clone());
        builder.add_positioned_node(group, Some(color))?;
    }
    let lifelines = participants.into_iter().zip(centers).map(|(participant, &x)| Lifeline {
        participant,
        x,
        open_activations: Vec::new(),
        destroyed_at: None,
    });
    let mut rows = Rows {
        lifelines: lifelines.collect(),
        y: top_row_bottom + 2.0 * ROW_GAP,
        message_y: None,
        latest_anchors: Vec::new(),
        open_frames: Vec::new(),
        activations: Vec::new(),
        obstacles: Vec::new(),
        elements: Vec::new(),
        builder,
    };
    for step in steps {
        match step {
            Step::Message(message) => rows.add_message(*message)?,
            Step::Note { card, first, last, placement } => rows.add_note(*card, first, last, placement),
            Step::Activate(index) => rows.open_activation(index),
            Step::Deactivate(index) => rows.close_activation(index),
            Step::OpenFrame { group, color, is_branch } => rows.open_frame(*group, color, is_branch),
            Step::CloseFrame => rows.close_frame(),
        }
    }
    rows.finish()
}

struct Lifeline {
    participant: Participant,
    x: f64,
    /// The top of each open activation, outermost first.
    open_activations: Vec<f64>,
    /// The y at which the lifeline ends early.
    destroyed_at: Option<f64>,
}

impl Lifeline {
    fn get_activation_x(&self, level: usize) -> f64 {
        self.x + (level as f64 - 0.5) * ACTIVATION_WIDTH
    }

    /// The anchor for a message at `y`: on the lifeline, or next to its activations on `side`.
    fn get_anchor_rect(&self, y: f64, side: Side) -> Rect {
        let x = match (self.open_activations.len(), side) {
            (0, _) => self.x - ANCHOR_SIZE / 2.0,
            (_, Side::Left) => self.get_activation_x(0) - ANCHOR_SIZE,
            (count, _) => self.get_activation_x(count - 1) + ACTIVATION_WIDTH,
        };
        Rect::new(x, y - ANCHOR_SIZE / 2.0, ANCHOR_SIZE, ANCHOR_SIZE)
    }
}

/// A frame whose end has not been reached.
struct Frame {
    /// The group of each branch, with its palette colour. Only their y and height are final.
    branches: Vec<(Node, Option<Color>)>,
    /// The left and right edge of the contents.
    extent: Option<(f64, f64)>,
}

struct Rows<'a> {
    lifelines: Vec<Lifeline>,
    /// The top of the next row.
    y: f64,
    /// The y of the latest message, unless another row follows it.
    message_y: Option<f64>,
    /// The latest message's anchors, each with its participant, its index in `elements` and its side.
    latest_anchors: Vec<(usize, usize, Side)>,
    open_frames: Vec<Frame>,
    /// Each finished activation, with the index of its participant.
    activations: Vec<(usize, Rect)>,
    /// The notes, frame labels and frame borders, at which activations are interrupted so that nothing overlaps.
    obstacles: Vec<Rect>,
    /// The nodes that follow the participants, with their palette colours.
    elements: Vec<(Node, Option<Color>)>,
    builder: &'a mut Builder,
}

impl Rows<'_> {
    /// Widens the innermost frame to contain the range from `left` to `right`.
    fn extend_frame(&mut self, left: f64, right: f64) {
        if let Some(Frame { extent, .. }) = self.open_frames.last_mut() {
            *extent = Some(extent.map_or((left, right), |(min, max)| (min.min(left), max.max(right))));
        }
    }

    fn add_element(&mut self, node: Node, color: Option<Color>) {
        self.extend_frame(node.rect.x, node.rect.right());
        self.elements.push((node, color));
    }

    /// Returns the anchor's id and rectangle.
    fn add_anchor(&mut self, participant: usize, message_id: &str, y: f64, side: Side) -> (String, Rect) {
        let lifeline = &self.lifelines[participant];
        let id = self.builder.generate_id(&format!("{}_{message_id}", lifeline.participant.card.id));
        let (rect, color, x) = (lifeline.get_anchor_rect(y, side), lifeline.participant.color.clone(), lifeline.x);
        self.extend_frame(x - ACTIVATION_WIDTH, x + ACTIVATION_WIDTH);
        self.latest_anchors.push((participant, self.elements.len(), side));
        self.add_element(Node { rect, ..Node::text(&id, "") }, Some(color));
        (id, rect)
    }

    fn add_message(&mut self, message: Message) -> Result<(), ImportError> {
        let Message { edge, from, to, caption, creates_receiver, destroyed_participant } = message;
        let (from_side, to_side) = match from.cmp(&to) {
            std::cmp::Ordering::Less => (Side::Right, Side::Left),
            std::cmp::Ordering::Equal => (Side::Right, Side::Right),
            std::cmp::Ordering::Greater => (Side::Left, Side::Right),
        };
        let loop_height = if from == to { SELF_LOOP_HEIGHT } else { 0.0 };
        let heights = [
            MIN_ROW_HEIGHT + loop_height / 2.0,
            size::measure_edge_label(edge.label.as_deref().unwrap_or_default()).1,
            caption.as_ref().map_or(0.0, |caption| caption.rect.height),
            if creates_receiver { self.lifelines[to].participant.card.rect.height } else { 0.0 },
        ];
        let half_height = (heights.into_iter().fold(0.0, f64::max) / 2.0).ceil();
        // An image with orthogonal edges has the label above the line instead of on it.
        let label_top = self.message_y.map_or(self.y - ROW_GAP, |y| y + ROW_GAP / 2.0);
        let middle = (self.y + half_height).max(label_top + heights[1].ceil());
        let (from_y, to_y) = (middle - loop_height / 2.0, middle + loop_height / 2.0);
        self.latest_anchors.clear();
        let (from_node, _) = self.add_anchor(from, &edge.id, from_y, from_side);
        self.message_y = Some(to_y);
        let (to_node, to_rect) = if creates_receiver {
            let card = &mut self.lifelines[to].participant.card;
            card.rect.y = (to_y - card.rect.height / 2.0).round();
            let (id, rect) = (card.id.clone(), card.rect);
            self.obstacles.push(rect);
            self.extend_frame(rect.x, rect.right());
            (id, rect)
        } else {
            self.add_anchor(to, &edge.id, to_y, to_side)
        };
        if from == to {
            let loop_right = to_rect.right() + SELF_LOOP_WIDTH;
            self.extend_frame(to_rect.x, loop_right);
            if let Some(caption) = caption {
                let y = (middle - caption.rect.height / 2.0).round();
                self.add_element(caption.at(loop_right, y), None);
            }
        }
        self.y = middle + half_height + ROW_GAP;
        if let Some(participant) = destroyed_participant {
            self.close_activations(participant);
            self.lifelines[participant].destroyed_at = Some(self.y);
            let rect = self.lifelines[participant].participant.card.rect;
            self.extend_frame(rect.x, rect.right());
            self.y += rect.height + ROW_GAP;
        }
        self.builder.add_edge(Edge { from_node, to_node, ..edge }.sides(from_side, to_side), None)
    }

    fn add_note(&mut self, mut card: Node, first: usize, last: usize, placement: SequenceNotePlacement) {
        let (left, right) = (self.lifelines[first].x, self.lifelines[last].x);
        if first != last {
            let width = card.rect.width.max(right - left + 4.0 * NOTE_OFFSET);
            card.rect.height = card.rect.height.min(size::fit_node(&card, Some(width), None).1 - 10.0);
            card.rect.width = width;
        }
        let nesting_width = self.lifelines[last].open_activations.len().saturating_sub(1) as f64 * ACTIVATION_WIDTH;
        let x = match placement {
            SequenceNotePlacement::LeftOf => left - NOTE_OFFSET - card.rect.width,
            SequenceNotePlacement::RightOf => right + nesting_width + NOTE_OFFSET,
            SequenceNotePlacement::Over => (left + right - card.rect.width) / 2.0,
        };
        let card = card.at(x.round(), self.y + ROW_GAP / 2.0);
        (self.y, self.message_y) = (card.rect.bottom() + 1.5 * ROW_GAP, None);
        self.obstacles.push(card.rect);
        self.extend_frame(left - ACTIVATION_WIDTH, right + ACTIVATION_WIDTH);
        self.add_element(card, Some(YELLOW));
    }

    fn open_activation(&mut self, participant: usize) {
        let top = self.message_y.map_or(self.y, |y| y - ACTIVATION_OVERHANG);
        let lifeline = &mut self.lifelines[participant];
        lifeline.open_activations.push(top);
        // The message at which an activation starts attaches to it.
        for &(_, element, side) in self.latest_anchors.iter().filter(|anchor| anchor.0 == participant) {
            let rect = &mut self.elements[element].0.rect;
            if rect.y > top {
                *rect = lifeline.get_anchor_rect(rect.center().y, side);
            }
        }
    }

    fn close_activation(&mut self, participant: usize) {
        let lifeline = &mut self.lifelines[participant];
        let Some(top) = lifeline.open_activations.pop() else { return };
        let bottom = self.message_y.map_or(self.y, |y| y + ACTIVATION_OVERHANG).max(top + 2.0 * ACTIVATION_OVERHANG);
        let x = lifeline.get_activation_x(lifeline.open_activations.len());
        self.activations.push((participant, Rect::new(x, top, ACTIVATION_WIDTH, bottom - top)));
        self.y = self.y.max(bottom);
    }

    fn close_activations(&mut self, participant: usize) {
        while !self.lifelines[participant].open_activations.is_empty() {
            self.close_activation(participant);
        }
    }

    fn open_frame(&mut self, group: Node, color: Option<Color>, is_branch: bool) {
        if is_branch {
            self.close_branch();
        } else {
            self.open_frames.push(Frame { branches: Vec::new(), extent: None });
        }
        // Nested frames of different colours would blend into grey.
        let outer_color = self.open_frames.first().and_then(|frame| frame.branches.first()?.1.clone());
        let color = color.map(|color| outer_color.unwrap_or(color));
        // A group's label stands above its rectangle.
        let top = self.y + size::measure_group_label(&get_node_text(&group)).1.ceil() + ROW_GAP / 2.0;
        (self.y, self.message_y) = (top + ROW_GAP, None);
        if let Some(frame) = self.open_frames.last_mut() {
            frame.branches.push((group.at(0, top), color));
        }
    }

    fn close_branch(&mut self) {
        if let Some((group, _)) = self.open_frames.last_mut().and_then(|frame| frame.branches.last_mut()) {
            group.rect.height = (self.y - group.rect.y).max(MIN_ROW_HEIGHT);
            (self.y, self.message_y) = (group.rect.bottom(), None);
        }
    }

    fn close_frame(&mut self) {
        self.close_branch();
        let Some(Frame { branches, extent }) = self.open_frames.pop() else { return };
        self.y += ROW_GAP + ROW_GAP / 2.0;
        let (left, right) = extent.unwrap_or((0.0, self.lifelines.last().map_or(0.0, |lifeline| lifeline.x)));
        let label_sizes: Vec<_> =
            branches.iter().map(|(group, _)| size::measure_group_label(&get_node_text(group))).collect();
        let width = label_sizes.iter().map(|size| size.0.ceil()).fold(right - left + 2.0 * FRAME_PADDING, f64::max);
        for ((mut group, color), (label_width, label_height)) in branches.into_iter().zip(label_sizes) {
            let rect = Rect { x: left - FRAME_PADDING, width, ..group.rect };
            self.obstacles.extend([
                Rect::new(rect.x, rect.y - label_height.ceil(), label_width, label_height.ceil()),
                Rect { height: 0.0, ..rect },
                Rect { y: rect.bottom(), height: 0.0, ..rect },
            ]);
            group.rect = rect;
            self.add_element(group, color);
        }
    }

    fn finish(mut self) -> Result<(), ImportError> {
        self.message_y = None;
        (0..self.lifelines.len()).for_each(|participant| self.close_activations(participant));
        let builder = self.builder;
        for Lifeline { participant, .. } in &self.lifelines {
            builder.add_positioned_node(participant.card.clone(), Some(participant.color.clone()))?;
        }
        self.elements.into_iter().try_for_each(|(node, color)| builder.add_positioned_node(node, color))?;
        self.obstacles.sort_by(|a, b| a.y.total_cmp(&b.y));
        for (index, rect) in self.activations {
            let Participant { card, color, .. } = &self.lifelines[index].participant;
            for rect in split_at_obstacles(rect, &self.obstacles) {
                let bar = Node { rect, ..Node::text(builder.generate_id(&format!("{}_active", card.id)), "") };
                builder.add_positioned_node(bar, Some(color.clone()))?;
            }
        }
        for Lifeline { participant: Participant { card, color, .. }, destroyed_at, .. } in self.lifelines {
            let mut footer = Node { id: builder.generate_id(&format!("{}_end", card.id)), ..card.clone() };
            footer.rect.y = destroyed_at.unwrap_or(self.y + ROW_GAP);
            if destroyed_at.is_some() {
                footer.content = canvas::Content::Text { text: format!("{} ✗", get_node_text(&card)) };
            }
            let id = builder.generate_id(&format!("{}_lifeline", card.id));
            let mut line = Edge::new(id, card.id, &footer.id).sides(Side::Bottom, Side::Top).ends(End::None, End::None);
            style::set_attribute(&mut line.extra, "pathfindingMethod", "direct");
            builder.add_edge(line, Some(color.clone()))?;
            builder.add_positioned_node(footer, Some(color))?;
        }
        Ok(())
    }
}

/// The parts of `bar` above, between and below the `obstacles`, which must be sorted by y.
fn split_at_obstacles(bar: Rect, obstacles: &[Rect]) -> Vec<Rect> {
    let mut parts = Vec::new();
    let mut top = bar.y;
    for obstacle in obstacles.iter().filter(|obstacle| obstacle.intersects(&bar)) {
        parts.push(Rect { y: top, height: obstacle.y - top, ..bar });
        top = top.max(obstacle.bottom());
    }
    parts.push(Rect { y: top, height: bar.bottom() - top, ..bar });
    parts.retain(|part| part.height >= ACTIVATION_OVERHANG + ANCHOR_SIZE);
    parts
}
