//! Timelines. The periods form a chain of arrows, each period's events branch off it, and a section is a group.

use super::{Label, create_card, set_title};
use crate::convert::palette::get_series_color;
use crate::convert::{Builder, ImportError};
use crate::size;
use crate::style::{self, Shape};
use canvas::{Color, End, Node, Rect, Side};
use merman_model::families::timeline::{TimelineDiagramModel, TimelineDirection, TimelineTask};

const CARD_WIDTHS: (f64, f64) = (160.0, 240.0);
const PERIOD_GAP: f64 = 60.0;
/// Between a period and its first event.
const CONNECTOR_LENGTH: f64 = 50.0;
const EVENT_GAP: f64 = 16.0;
const SECTION_PADDING: f64 = 24.0;

/// A period's card followed by its events' cards, with the index of its section.
type Period = (Vec<Node>, Option<usize>);

pub(super) fn convert(timeline: &TimelineDiagramModel, builder: &mut Builder) -> Result<(), ImportError> {
    set_title(timeline.title.as_deref(), builder);
    let is_vertical = timeline.direction == TimelineDirection::TopDown;
    let mut periods: Vec<Period> = timeline
        .tasks
        .iter()
        .zip(1..)
        .map(|(task, number)| (create_cards(task, number, builder), task.section_index))
        .collect();
    size_cards(&mut periods);
    let mut periods = periods.into_iter().peekable();
    let mut layout = PeriodLayout { is_vertical, offset: 0.0, previous_id: None, period_count: 0 };
    let mut groups = Vec::new();
    for section in [None].into_iter().chain((0..timeline.sections.len()).map(Some)) {
        let label = section.and_then(|index| Label::parse(&timeline.sections[index]).to_plain_text());
        let label = label.unwrap_or_default().replace('\n', " ");
        let (label_width, label_height) = size::measure_group_label(&label);
        if section.is_some() {
            layout.offset += SECTION_PADDING + if is_vertical { label_height } else { 0.0 };
        }
        let start = layout.transpose(Rect::new(layout.offset, 0.0, CARD_WIDTHS.0, CARD_WIDTHS.0));
        let mut bounds = None::<Rect>;
        while let Some((cards, _)) = periods.next_if(|(_, period_section)| *period_section <= section) {
            let color = get_series_color(section.unwrap_or(layout.period_count));
            let rect = layout.add_period(cards, color, builder)?;
            bounds = Some(bounds.map_or(rect, |bounds| bounds.union(&rect)));
        }
        if let Some(index) = section {
            let mut rect = bounds.unwrap_or(start).inflated(SECTION_PADDING);
            rect.width = rect.width.max(label_width.ceil());
            layout.offset = layout.transpose(rect).right() + PERIOD_GAP - SECTION_PADDING;
            groups.push(Node { rect, ..Node::group(builder.generate_id(&format!("section{}", index + 1)), label) });
        }
    }
    // All sections have the same extent across the timeline.
    let extent = groups.iter().map(|group| layout.transpose(group.rect).height).fold(0.0, f64::max);
    for (index, mut group) in groups.into_iter().enumerate() {
        group.rect = layout.transpose(Rect { height: extent, ..layout.transpose(group.rect) });
        builder.add_positioned_node(group, Some(get_series_color(index)))?;
    }
    Ok(())
}

fn create_cards(task: &TimelineTask, number: usize, builder: &mut Builder) -> Vec<Node> {
    let id = builder.generate_id(&format!("period{number}"));
    let name = Label::parse(&task.task).record_dropped_features(&id, builder).into_heading(4);
    let mut cards = vec![create_card(&id, name, Shape::Pill)];
    for (event, number) in task.events.iter().zip(1..) {
        let id = builder.generate_id(&format!("{id}_event{number}"));
        let text = Label::parse(event).record_dropped_features(&id, builder).to_markdown();
        cards.push(create_card(id, text, Shape::Rectangle));
    }
    cards
}

/// Gives all cards one width, and all periods one height.
fn size_cards(periods: &mut [Period]) {
    let widths = periods.iter().flat_map(|(cards, _)| cards).map(|card| size::fit_node(card, None, None).0);
    let width = widths.fold(CARD_WIDTHS.0, f64::max).min(CARD_WIDTHS.1);
    for card in periods.iter_mut().flat_map(|(cards, _)| cards) {
        (card.rect.width, card.rect.height) = size::fit_node(card, Some(width), None);
    }
    let height = periods.iter().map(|(cards, _)| cards[0].rect.height).fold(0.0, f64::max);
    periods.iter_mut().for_each(|(cards, _)| cards[0].rect.height = height);
}

/// Positions periods one after another.
struct PeriodLayout {
    is_vertical: bool,
    /// Where the next period starts along the timeline.
    offset: f64,
    previous_id: Option<String>,
    period_count: usize,
}

impl PeriodLayout {
    /// Converts between canvas coordinates and coordinates in which the timeline runs along x.
    fn transpose(&self, rect: Rect) -> Rect {
        if self.is_vertical { Rect::new(rect.y, rect.x, rect.height, rect.width) } else { rect }
    }

    /// Returns the bounds of the period and its events.
    fn add_period(&mut self, mut cards: Vec<Node>, color: Color, builder: &mut Builder) -> Result<Rect, ImportError> {
        let ([forward, backward], [outward, inward]) = match self.is_vertical {
            true => ([Side::Bottom, Side::Top], [Side::Right, Side::Left]),
            false => ([Side::Right, Side::Left], [Side::Bottom, Side::Top]),
        };
        let thickness = cards.iter().map(|card| self.transpose(card.rect).width).fold(0.0, f64::max);
        let mut distance = 0.0;
        for (index, card) in cards.iter_mut().enumerate() {
            let size = self.transpose(card.rect);
            card.rect =
                self.transpose(Rect { x: self.offset + ((thickness - size.width) / 2.0).round(), y: distance, ..size });
            distance += size.height + if index == 0 { CONNECTOR_LENGTH } else { EVENT_GAP };
        }
        if let Some(previous_id) = self.previous_id.replace(cards[0].id.clone()) {
            let arrow = builder.create_edge(&previous_id, &cards[0].id).sides(forward, backward);
            builder.add_edge(arrow, None)?;
        }
        if let [period, first_event, ..] = &cards[..] {
            let mut connector =
                builder.create_edge(&period.id, &first_event.id).sides(outward, inward).ends(End::None, End::None);
            style::set_attribute(&mut connector.extra, "path", "dotted");
            builder.add_edge(connector, Some(color.clone()))?;
        }
        let bounds = cards.iter().fold(cards[0].rect, |bounds, card| bounds.union(&card.rect));
        cards.into_iter().try_for_each(|card| builder.add_positioned_node(card, Some(color.clone())))?;
        self.offset += thickness + PERIOD_GAP;
        self.period_count += 1;
        Ok(bounds)
    }
}
