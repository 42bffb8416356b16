//! Quadrant charts. Each quadrant is a group, each point a dot with a caption, and each axis an arrow between labels.

use super::{Label, color, create_caption, set_title};
use crate::convert::palette::{CYAN, GREEN, ORANGE, PURPLE};
use crate::convert::{Builder, Feature, ImportError};
use crate::size;
use crate::style;
use canvas::{Color, Node, Rect, Side};
use merman_model::families::quadrant_chart::{QuadrantChartDiagramModel, QuadrantChartPointModel};

/// In Mermaid's order: top right, top left, bottom left, bottom right.
const QUADRANT_COLORS: [Color; 4] = [GREEN, CYAN, ORANGE, PURPLE];
const MIN_QUADRANT_SIZE: (f64, f64) = (360.0, 280.0);
/// The quadrants grow by these factors in turn until no captions overlap.
const SCALES: [f64; 5] = [1.0, 1.25, 1.5, 2.0, 3.0];
const DOT_SIZE: f64 = 18.0;
const GAP: f64 = 12.0;
const Y_LABEL_WIDTH: f64 = 150.0;
/// Caption placement is quadratic in the number of points.
const MAX_POINTS: usize = 500;

pub(super) fn convert(chart: &QuadrantChartDiagramModel, builder: &mut Builder) -> Result<(), ImportError> {
    if chart.points.len() > MAX_POINTS {
        return Err(ImportError::exceeds_limit(format_args!("{MAX_POINTS} points")));
    }
    set_title(chart.title.as_deref(), builder);
    let names = &chart.quadrants;
    let labels = [&names.quadrant1_text, &names.quadrant2_text, &names.quadrant3_text, &names.quadrant4_text]
        .map(|text| Label::parse(text).to_plain_text().unwrap_or_default().replace('\n', " "));
    // The model lists the points in reverse.
    let points: Vec<&QuadrantChartPointModel> = chart.points.iter().rev().collect();
    let mut captions = Vec::new();
    for (point, number) in points.iter().zip(1..) {
        let id = builder.generate_id(&format!("point{number}_label"));
        let text = Label::parse(&point.text).record_dropped_features(&id, builder).to_markdown();
        captions.push(create_caption(id, text));
    }
    let label_sizes = labels.each_ref().map(|label| size::measure_group_label(label));
    let widths = label_sizes.iter().map(|size| size.0).chain(captions.iter().map(|caption| 2.0 * caption.rect.width));
    let width = widths.fold(MIN_QUADRANT_SIZE.0, f64::max);
    // The lower quadrants' labels stand in the gap between the rows.
    let row_gap = label_sizes[2].1.max(label_sizes[3].1).ceil() + GAP;
    let plots = SCALES.map(|scale| {
        Plot::new(((width * scale / 2.0).ceil() * 2.0, MIN_QUADRANT_SIZE.1 * scale), row_gap, &points, &captions)
    });
    let plot = plots.iter().find(|plot| !plot.has_overlap).unwrap_or(&plots[SCALES.len() - 1]);

    for (index, label) in labels.into_iter().enumerate() {
        let group = Node::group(builder.generate_id(&format!("quadrant{}", index + 1)), label);
        builder
            .add_positioned_node(Node { rect: plot.quadrants[index], ..group }, Some(QUADRANT_COLORS[index].clone()))?;
    }
    for (index, (point, caption)) in points.iter().zip(captions).enumerate() {
        let class = point.class_name.as_ref().and_then(|name| chart.classes.get(name));
        let iter_styles = || [&point.styles].into_iter().chain(class);
        let mut dot =
            Node { rect: plot.dots[index], ..Node::text(builder.generate_id(&format!("point{}", index + 1)), "") };
        dot.color = iter_styles().find_map(|styles| color::parse_color(styles.color.as_deref()?));
        style::set_attribute(&mut dot.extra, "shape", "circle");
        if iter_styles().any(|styles| styles.radius.is_some()) {
            builder.record_dropped(Feature::PointSize, &dot.id);
        }
        builder.add_positioned_node(dot, Some(QUADRANT_COLORS[get_quadrant_index(point)].clone()))?;
        builder.add_positioned_node(Node { rect: plot.captions[index], ..caption }, None)?;
    }
    let (axes, bounds) = (&chart.axes, plot.quadrants[0].union(&plot.quadrants[2]));
    add_axis("x", [&axes.x_axis_left_text, &axes.x_axis_right_text], bounds, builder)?;
    add_axis("y", [&axes.y_axis_bottom_text, &axes.y_axis_top_text], bounds, builder)
}

fn get_quadrant_index(point: &QuadrantChartPointModel) -> usize {
    match (point.x >= 0.5, point.y >= 0.5) {
        (true, true) => 0,
        (false, true) => 1,
        (false, false) => 2,
        (true, false) => 3,
    }
}

/// The geometry of a chart at one size.
struct Plot {
    quadrants: [Rect; 4],
    dots: Vec<Rect>,
    captions: Vec<Rect>,
    has_overlap: bool,
}

impl Plot {
    fn new((width, height): (f64, f64), row_gap: f64, points: &[&QuadrantChartPointModel], captions: &[Node]) -> Self {
        let (right, bottom) = (width + GAP, height + row_gap);
        let quadrants =
            [(right, 0.0), (0.0, 0.0), (0.0, bottom), (right, bottom)].map(|(x, y)| Rect::new(x, y, width, height));
        let position_dot = |point: &&QuadrantChartPointModel| {
            let area = quadrants[get_quadrant_index(point)].inflated(-4.0);
            let to_fraction =
                |value: f64| if value >= 0.5 { (2.0 * value - 1.0).min(1.0) } else { (2.0 * value).max(0.0) };
            let x = area.x + to_fraction(point.x) * (area.width - DOT_SIZE);
            let y = area.y + (1.0 - to_fraction(point.y)) * (area.height - DOT_SIZE);
            Rect::new(x.round(), y.round(), DOT_SIZE, DOT_SIZE)
        };
        let mut plot = Self {
            quadrants,
            dots: points.iter().map(position_dot).collect(),
            captions: Vec::new(),
            has_overlap: false,
        };
        for (index, (point, caption)) in points.iter().zip(captions).enumerate() {
            plot.position_caption(plot.dots[index], caption.rect, quadrants[get_quadrant_index(point)]);
        }
        plot
    }

    /// Puts a caption on the first side of its dot where it overlaps least.
    fn position_caption(&mut self, dot: Rect, size: Rect, quadrant: Rect) {
        let (centered_x, centered_y) = (dot.center().x - size.width / 2.0, dot.center().y - size.height / 2.0);
        let corners = [
            (dot.right(), centered_y),
            (dot.x - size.width, centered_y),
            (centered_x, dot.bottom()),
            (centered_x, dot.y - size.height),
        ];
        let candidates = corners.map(|(x, y)| Rect {
            x: x.min(quadrant.right() - size.width).max(quadrant.x).round(),
            y: y.min(quadrant.bottom() - size.height).max(quadrant.y).round(),
            ..size
        });
        let count_overlaps =
            |rect: &Rect| self.dots.iter().chain(&self.captions).filter(|other| other.intersects(rect)).count();
        let best = candidates.into_iter().min_by_key(count_overlaps).unwrap_or(size);
        self.has_overlap |= count_overlaps(&best) > 0;
        self.captions.push(best);
    }
}

/// Adds the labels of the axis `name`, below or to the left of `bounds`, with an arrow from the low one to the high one.
fn add_axis(name: &str, texts: [&String; 2], bounds: Rect, builder: &mut Builder) -> Result<(), ImportError> {
    let is_horizontal = name == "x";
    let mut cards = Vec::new();
    for (text, end) in texts.into_iter().zip(["low", "high"]).filter(|(text, _)| !text.trim().is_empty()) {
        let id = builder.generate_id(&format!("{name}_axis_{end}"));
        let mut card = create_caption(id, Label::parse(text).into_bold().to_markdown());
        style::set_attribute(&mut card.extra, "textAlign", "center");
        if !is_horizontal {
            (card.rect.width, card.rect.height) = size::fit_node(&card, Some(Y_LABEL_WIDTH), None);
        }
        cards.push((card, end == "high"));
    }
    if let [(low, _), (high, _)] = &cards[..] {
        let (from_side, to_side) = if is_horizontal { (Side::Right, Side::Left) } else { (Side::Top, Side::Bottom) };
        let arrow = builder.create_edge(&low.id, &high.id).sides(from_side, to_side);
        builder.add_edge(arrow, None)?;
    }
    let row_height = cards.iter().map(|(card, _)| card.rect.height).fold(0.0, f64::max);
    for (mut card, is_high) in cards {
        let Rect { width, height, .. } = card.rect;
        card.rect = match is_horizontal {
            true => Rect::new(
                if is_high { bounds.right() - width } else { bounds.x },
                bounds.bottom() + GAP,
                width,
                row_height,
            ),
            false => Rect::new(
                bounds.x - GAP - width,
                if is_high { bounds.y } else { bounds.bottom() - height },
                width,
                height,
            ),
        };
        builder.add_positioned_node(card, None)?;
    }
    Ok(())
}
