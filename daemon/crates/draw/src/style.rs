//! Colours, and the `styleAttributes` of the Advanced Canvas plugin.

use canvas::{Color, Content, Node, Rect, Side};
use serde_json::{Map, Value};

const STYLE_ATTRIBUTES_KEY: &str = "styleAttributes";

/// Returns `styleAttributes[name]` from the extra keys of a node or an edge, if it is a string.
pub(crate) fn get_attribute<'a>(extra: &'a Map<String, Value>, name: &str) -> Option<&'a str> {
    extra.get(STYLE_ATTRIBUTES_KEY)?.get(name)?.as_str()
}

pub(crate) fn set_attribute(extra: &mut Map<String, Value>, name: &str, value: &str) {
    extra.entry(STYLE_ATTRIBUTES_KEY).or_insert(Value::Null)[name] = value.into();
}

/// Whether `edge` is drawn as Obsidian's curve. Otherwise it is straight or square, as a lifeline is.
pub(crate) fn is_curved(edge: &canvas::Edge) -> bool {
    !matches!(get_attribute(&edge.extra, "pathfindingMethod"), Some("direct" | "square" | "a-star"))
}

pub(crate) type Rgb = [u8; 3];

/// The six preset colours of Obsidian's light theme.
pub(crate) const PRESETS: [Rgb; 6] =
    [[233, 49, 71], [236, 117, 0], [224, 172, 0], [8, 185, 78], [0, 191, 188], [120, 82, 238]];

/// Returns `None` if `color` is not a valid colour, such as `"0"`.
pub(crate) fn resolve_color(color: &Color, presets: &[Rgb; 6]) -> Option<Rgb> {
    match color {
        Color::Preset(number) => presets.get(usize::from(*number).wrapping_sub(1)).copied(),
        Color::Hex(text) | Color::Other(text) => {
            parse_css_color(text).or_else(|| parse_css_color(&format!("rgb({text})")))
        }
    }
}

pub(crate) fn parse_css_color(text: &str) -> Option<Rgb> {
    let color: svgtypes::Color = text.parse().ok()?;
    (color.alpha > 0).then_some([color.red, color.green, color.blue])
}

pub(crate) fn format_hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Interpolates linearly from `base` (`weight` 0) to `color` (`weight` 1).
pub(crate) fn mix_colors(color: Rgb, base: Rgb, weight: f32) -> Rgb {
    std::array::from_fn(|channel| {
        (f32::from(color[channel]) * weight + f32::from(base[channel]) * (1.0 - weight)).round() as u8
    })
}

/// The WCAG 2 contrast ratio, from 1 to 21.
pub(crate) fn compute_contrast(a: Rgb, b: Rgb) -> f64 {
    let [a, b] = [a, b].map(|color| {
        let [red, green, blue] = color.map(|channel| match f64::from(channel) / 255.0 {
            value if value <= 0.04045 => value / 12.92,
            value => ((value + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
    });
    a.max(b) / a.min(b)
}

/// Whether `node` is a blank card too narrow for text, such as an activation bar in a sequence diagram.
pub(crate) fn is_marker(node: &Node) -> bool {
    node.rect.width < 20.0 && matches!(&node.content, Content::Text { text } if text.trim().is_empty())
}

/// Whether a card's text is centred vertically. In taller cards it starts at the top, as in Obsidian.
pub(crate) fn is_vertically_centered(node: &Node) -> bool {
    let max_height = if get_attribute(&node.extra, "textAlign") == Some("center") { 240.0 } else { 120.0 };
    Shape::from_node(node) != Shape::Rectangle || node.rect.height <= max_height
}

/// The horizontal offset of a parallelogram's top side from its bottom side.
pub(crate) fn compute_skew_offset(rect: Rect) -> f64 {
    (rect.height * 0.36).min(rect.width * 0.12)
}

/// The vertical radius of a database's cap, and the amplitude of a document's wave.
pub(crate) fn compute_curve_height(rect: Rect) -> f64 {
    (rect.height * 0.14).min(20.0)
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Rectangle,
    Pill,
    Diamond,
    Parallelogram,
    Circle,
    PredefinedProcess,
    Document,
    Database,
}

/// The plugin's name for each shape except the default rectangle.
const SHAPE_NAMES: [(&str, Shape); 7] = [
    ("pill", Shape::Pill),
    ("diamond", Shape::Diamond),
    ("parallelogram", Shape::Parallelogram),
    ("circle", Shape::Circle),
    ("predefined-process", Shape::PredefinedProcess),
    ("document", Shape::Document),
    ("database", Shape::Database),
];

impl Shape {
    pub fn from_node(node: &Node) -> Self {
        let name = get_attribute(&node.extra, "shape");
        SHAPE_NAMES
            .iter()
            .find(|(shape_name, _)| name == Some(shape_name))
            .map_or(Shape::Rectangle, |&(_, shape)| shape)
    }

    pub fn name(self) -> Option<&'static str> {
        SHAPE_NAMES.iter().find(|(_, shape)| *shape == self).map(|&(name, _)| name)
    }

    /// The distance from `side` of the bounding box `rect` to the outline, at `offset` from the side's midpoint.
    pub fn compute_outline_inset(self, rect: Rect, side: Side, offset: f64) -> f64 {
        let is_horizontal = matches!(side, Side::Top | Side::Bottom);
        let (length, depth) = if is_horizontal { (rect.width, rect.height) } else { (rect.height, rect.width) };
        let fraction = offset / length.max(1.0);
        let compute_arc_inset = |radius: f64, sine: f64| radius * (1.0 - (1.0 - sine * sine).max(0.0).sqrt());
        match (self, side) {
            (Shape::Diamond, _) => depth * fraction.abs(),
            (Shape::Circle, _) => compute_arc_inset(depth / 2.0, 2.0 * fraction),
            (Shape::Pill, _) => {
                let radius = (length.min(depth) / 2.0).max(1.0);
                compute_arc_inset(radius, (offset.abs() - length / 2.0 + radius).max(0.0) / radius)
            }
            (Shape::Parallelogram, Side::Left) => compute_skew_offset(rect) * (0.5 - fraction),
            (Shape::Parallelogram, Side::Right) => compute_skew_offset(rect) * (0.5 + fraction),
            (Shape::Database, Side::Top | Side::Bottom) => {
                compute_arc_inset(compute_curve_height(rect), 2.0 * fraction)
            }
            (Shape::Document, Side::Bottom) => {
                let (t, s) = (0.5 - fraction, 0.5 + fraction);
                compute_curve_height(rect) * (1.0 + 6.0 * s * s * t - 9.0 * s * t * t)
            }
            _ => 0.0,
        }
    }

    /// The fractions of a card's width and height that are available to its text, including the padding.
    pub fn text_fraction(self) -> (f64, f64) {
        match self {
            Shape::Rectangle => (1.0, 1.0),
            Shape::Pill | Shape::PredefinedProcess => (0.9, 1.0),
            Shape::Diamond => (0.66, 0.56),
            Shape::Parallelogram => (0.82, 1.0),
            Shape::Circle => (0.8, 0.76),
            Shape::Document => (1.0, 0.8),
            Shape::Database => (1.0, 0.64),
        }
    }

    /// The rectangle inside `card` that is available to its text.
    pub fn text_rect(self, card: Rect) -> Rect {
        let (width_fraction, height_fraction) = self.text_fraction();
        let (width, height) = (card.width * width_fraction, card.height * height_fraction);
        let top_fraction = match self {
            Shape::Document => 0.2,
            Shape::Database => 0.8,
            _ => 0.5,
        };
        Rect::new(card.x + (card.width - width) / 2.0, card.y + (card.height - height) * top_fraction, width, height)
    }
}
