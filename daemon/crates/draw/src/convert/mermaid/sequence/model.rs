//! A parsed sequence diagram as sized cards and a list of steps, without positions.

use crate::convert::mermaid::{Label, color, create_caption, create_card, shrink_to_text};
use crate::convert::palette::{CYAN, GREEN, PURPLE, RED, get_series_color};
use crate::convert::{Builder, Feature, ImportError, MAX_ELEMENTS, MAX_GROUP_DEPTH};
use crate::size;
use crate::style::{self, Shape};
use canvas::{Color, Edge, End, Node};
use foldhash::HashMap;
use merman_model::families::sequence::{
    SequenceActor, SequenceCentralDecoration, SequenceControlKind, SequenceControlRole, SequenceDiagramModel,
    SequenceMessage, SequenceMessageKind, SequenceMessageMarker, SequenceMessagePayload, SequenceMessageStroke,
    SequenceNotePlacement,
};

const MAX_PARTICIPANTS: usize = 200;

pub(super) struct Diagram {
    pub participants: Vec<Participant>,
    /// Each `box` as a group, with the indices of its first and last participant.
    pub boxes: Vec<(Node, usize, usize)>,
    pub steps: Vec<Step>,
}

pub(super) struct Participant {
    pub card: Node,
    pub color: Color,
}

/// Participants are given by index.
pub(super) enum Step {
    Message(Box<Message>),
    /// A note beside `first`, or over the participants from `first` to `last`.
    Note {
        card: Box<Node>,
        first: usize,
        last: usize,
        placement: SequenceNotePlacement,
    },
    Activate(usize),
    Deactivate(usize),
    /// The start of a frame, or of its next branch. The colour is the palette's.
    OpenFrame {
        group: Box<Node>,
        color: Option<Color>,
        is_branch: bool,
    },
    CloseFrame,
}

pub(super) struct Message {
    /// Its ends are not set yet.
    pub edge: Edge,
    pub from: usize,
    pub to: usize,
    /// The text of a message to its own sender. An edge label would cover the whole loop.
    pub caption: Option<Node>,
    pub creates_receiver: bool,
    pub destroyed_participant: Option<usize>,
}

impl Diagram {
    pub fn new(source: &SequenceDiagramModel, builder: &mut Builder) -> Result<Self, ImportError> {
        if source.actor_order.len() > MAX_PARTICIPANTS {
            return Err(ImportError::exceeds_limit(format_args!("{MAX_PARTICIPANTS} participants")));
        }
        if source.messages.len() > MAX_ELEMENTS {
            return Err(ImportError::exceeds_limit(format_args!("{MAX_ELEMENTS} nodes")));
        }
        let indices: HashMap<&str, usize> = source.actor_order.iter().map(String::as_str).zip(0..).collect();
        let mut participants = Vec::new();
        for (index, name) in source.actor_order.iter().enumerate() {
            let card = create_participant_card(name, source.actors.get(name), builder);
            participants.push(Participant { card, color: get_series_color(index) });
        }
        let height = participants.iter().map(|participant| participant.card.rect.height).fold(0.0, f64::max);
        participants.iter_mut().for_each(|participant| participant.card.rect.height = height);
        let mut boxes = Vec::new();
        for (source_box, number) in source.boxes.iter().zip(1..) {
            let members = source_box.actor_keys.iter().filter_map(|name| indices.get(name.as_str()).copied());
            let (Some(first), Some(last)) = (members.clone().min(), members.max()) else { continue };
            let label = source_box.name.as_deref().and_then(|name| Label::parse(name).to_plain_text());
            let group = Node::group(builder.generate_id(&format!("box{number}")), label.unwrap_or_default());
            boxes.push((Node { color: color::parse_color(&source_box.fill), ..group }, first, last));
        }
        let mut reader = StepReader {
            source,
            indices,
            builder,
            is_numbered: false,
            next_number: 1.0,
            number_step: 1.0,
            id_counts: HashMap::default(),
            frame_depth: 0,
        };
        let mut steps = Vec::new();
        for index in 0..source.messages.len() {
            steps.extend(reader.read_step(index));
            if reader.frame_depth > MAX_GROUP_DEPTH {
                return Err(ImportError::exceeds_limit(format_args!("{MAX_GROUP_DEPTH} levels of nested frames")));
            }
        }
        Ok(Self { participants, boxes, steps })
    }
}

fn create_participant_card(name: &str, actor: Option<&SequenceActor>, builder: &mut Builder) -> Node {
    let id = builder.get_id(name);
    let label = Label::parse(actor.map_or(name, |actor| &actor.description))
        .record_dropped_features(&id, builder)
        .into_heading(4);
    let (shape, mut text) = match actor.map_or("participant", |actor| &actor.actor_type) {
        "participant" => (Shape::Rectangle, label),
        "database" => (Shape::Database, label),
        "actor" => (Shape::Pill, label),
        kind => (Shape::Rectangle, format!("«{kind}»\n{label}")),
    };
    for (title, url) in actor.iter().flat_map(|actor| &actor.links) {
        let link = crate::convert::mermaid::add_link(Label::parse(title).to_single_line(), url.as_str(), &id, builder);
        text.extend(["\n", &link]);
    }
    let card = create_card(id, text, shape);
    let (width, height) = size::fit_node(&card, None, None);
    card.sized(width, height)
}

struct StepReader<'a> {
    source: &'a SequenceDiagramModel,
    indices: HashMap<&'a str, usize>,
    builder: &'a mut Builder,
    is_numbered: bool,
    next_number: f64,
    number_step: f64,
    /// How many ids have been generated with each prefix.
    id_counts: HashMap<&'static str, usize>,
    frame_depth: usize,
}

impl StepReader<'_> {
    fn generate_id(&mut self, prefix: &'static str) -> String {
        let count = self.id_counts.entry(prefix).and_modify(|count| *count += 1).or_insert(1);
        self.builder.generate_id(&format!("{prefix}{count}"))
    }

    fn read_step(&mut self, index: usize) -> Option<Step> {
        let record = &self.source.messages[index];
        let [from, to] = [&record.from, &record.to].map(|name| self.indices.get(name.as_deref()?).copied());
        match record.semantic_kind() {
            SequenceMessageKind::Signal => Some(Step::Message(Box::new(self.read_message(index, from?, to?)?))),
            SequenceMessageKind::Note => {
                let id = self.generate_id("note");
                let text = Label::parse(record.message_text()).record_dropped_features(&id, self.builder).to_markdown();
                let card = Box::new(shrink_to_text(create_card(id, text, Shape::Rectangle)));
                let (from, to) = (from?, to.or(from)?);
                let placement = record.note_placement().unwrap_or(SequenceNotePlacement::Over);
                Some(Step::Note { card, first: from.min(to), last: from.max(to), placement })
            }
            SequenceMessageKind::ActivationStart => from.map(Step::Activate),
            SequenceMessageKind::ActivationEnd => from.map(Step::Deactivate),
            SequenceMessageKind::Control => self.read_frame(record),
            SequenceMessageKind::Autonumber => {
                if let SequenceMessagePayload::Autonumber(numbering) = &record.message {
                    self.is_numbered = numbering.visible;
                    self.next_number = numbering.start.unwrap_or(self.next_number);
                    self.number_step = numbering.step.unwrap_or(self.number_step);
                }
                None
            }
            SequenceMessageKind::CentralDecorationRecord | SequenceMessageKind::Unknown => None,
        }
    }

    fn read_message(&mut self, index: usize, from: usize, to: usize) -> Option<Message> {
        let record = &self.source.messages[index];
        let signal = record.signal_semantics()?;
        let to_end = |marker| if marker == SequenceMessageMarker::None { End::None } else { End::Arrow };
        let mut edge =
            Edge::new(self.generate_id("m"), "", "").ends(to_end(signal.source_marker), to_end(signal.target_marker));
        match if edge.to_end == End::Arrow { signal.target_marker } else { signal.source_marker } {
            SequenceMessageMarker::None | SequenceMessageMarker::Filled => {}
            SequenceMessageMarker::Cross => style::set_attribute(&mut edge.extra, "arrow", "blunt"),
            SequenceMessageMarker::Point => style::set_attribute(&mut edge.extra, "arrow", "thin-triangle"),
            _ => style::set_attribute(&mut edge.extra, "arrow", "halved-triangle"),
        }
        if signal.stroke == SequenceMessageStroke::Dotted {
            style::set_attribute(&mut edge.extra, "path", "short-dashed");
        }
        if record.central_decoration().is_some_and(|decoration| decoration != SequenceCentralDecoration::None) {
            self.builder.record_dropped(Feature::CentralConnection, &edge.id);
        }
        let number =
            if self.is_numbered { format!("{}. ", (self.next_number * 100.0).round() / 100.0) } else { String::new() };
        self.next_number += self.number_step;
        let label = Label::parse(&(number + record.message_text())).record_dropped_features(&edge.id, self.builder);
        let mut caption = None;
        if from != to {
            edge.label = label.to_plain_text();
            style::set_attribute(&mut edge.extra, "pathfindingMethod", "direct");
        } else if label.to_plain_text().is_some() {
            caption =
                Some(create_caption(self.builder.generate_id(&format!("{}_label", edge.id)), label.to_markdown()));
        }
        let is_destroyed =
            |&participant: &usize| self.source.destroyed_actor_message_index_at(participant) == Some(index);
        let creates_receiver = from != to && self.source.created_actor_message_index_at(to) == Some(index);
        Some(Message {
            edge,
            from,
            to,
            caption,
            creates_receiver,
            destroyed_participant: [to, from].into_iter().find(is_destroyed),
        })
    }

    fn read_frame(&mut self, record: &SequenceMessage) -> Option<Step> {
        let control = record.control_semantics()?;
        let keyword = match control.role {
            SequenceControlRole::Start => control.kind.keyword(),
            SequenceControlRole::Separator => control.kind.separator_keyword()?,
            SequenceControlRole::End => {
                self.frame_depth = self.frame_depth.saturating_sub(1);
                return Some(Step::CloseFrame);
            }
        };
        let is_branch = control.role == SequenceControlRole::Separator;
        self.frame_depth += usize::from(!is_branch);
        let id = self.generate_id(keyword);
        let color = match control.kind {
            SequenceControlKind::Rect => {
                let group = Node { color: color::parse_color(record.message_text()), ..Node::group(id, "") };
                return Some(Step::OpenFrame { group: Box::new(group), color: None, is_branch });
            }
            SequenceControlKind::Loop => CYAN,
            SequenceControlKind::Alt | SequenceControlKind::Opt => PURPLE,
            SequenceControlKind::Par | SequenceControlKind::ParOver => GREEN,
            SequenceControlKind::Break | SequenceControlKind::Critical => RED,
        };
        let condition = Label::parse(record.message_text()).record_dropped_features(&id, self.builder).to_plain_text();
        let label =
            condition.map_or(keyword.to_owned(), |condition| format!("{keyword}: {}", condition.replace('\n', " ")));
        Some(Step::OpenFrame { group: Box::new(Node::group(id, label)), color: Some(color), is_branch })
    }
}
