//! Computes the sizes of cards and labels from their text, at Obsidian's font sizes.
//!
//! Latin, Greek, Cyrillic, CJK and emoji are measured from tables, alike on every machine. Other scripts are shaped
//! with the system's fonts, and a character without a glyph counts as one em.

use crate::style::Shape;
use crate::text::{self, Block, Inline, MAX_SOURCE_BYTES, Marks, TextLayout, TextStyle};
use canvas::{Content, Node};

/// The horizontal and vertical distance between a card's border and its text.
pub(crate) const INSET: (f64, f64) = (16.0, 17.0);
const MIN_WIDTH: f64 = 160.0;
const MIN_HEIGHT: f64 = 60.0;
/// The widths tried for a text, until its card is no longer too tall.
const CANDIDATE_WIDTHS: [f64; 6] = [280.0, 340.0, 400.0, 480.0, 560.0, 720.0];

pub(crate) const EDGE_LABEL: TextStyle = TextStyle::new(20.0, 26.0);
pub(crate) const EDGE_LABEL_MAX_WIDTH: f32 = 340.0;
pub(crate) const GROUP_LABEL: TextStyle = TextStyle::new(22.0, 29.0);

/// The size for a node. A width or height that is given is returned as it is.
pub fn fit_node(node: &Node, width: Option<f64>, height: Option<f64>) -> (f64, f64) {
    let text = match (&node.content, width, height) {
        (_, Some(width), Some(height)) => return (width, height),
        (Content::Text { text }, ..) => ParsedText::new(text, node),
        (content, ..) => {
            let default_size = match content {
                Content::Group { label, .. } => (
                    round_up(measure_group_label(label.as_deref().unwrap_or_default()).0, 20.0).clamp(300.0, 1200.0),
                    200.0,
                ),
                Content::File { .. } => (400.0, 300.0),
                Content::Link { .. } => (400.0, 240.0),
                _ => (260.0, MIN_HEIGHT),
            };
            return (width.unwrap_or(default_size.0), height.unwrap_or(default_size.1));
        }
    };
    if let Some(width) = width {
        return (width, text.measure_at_width(width).height);
    }
    let mut card = CardSize::default();
    for width in CANDIDATE_WIDTHS {
        card = text.measure_at_width(width / text.shape.text_fraction().0);
        let is_acceptable = match height {
            Some(height) => card.height <= height,
            None => !card.has_forced_wrap && (card.height <= width * 0.7 || width >= 560.0),
        };
        if is_acceptable {
            break;
        }
    }
    // Tables and images take their height from the width, so the narrowed card is measured again.
    let is_one_paragraph = matches!(text.blocks[..], [Block::Paragraph(_)]);
    (
        card.width,
        height.unwrap_or_else(|| if is_one_paragraph { card.height } else { text.measure_at_width(card.width).height }),
    )
}

/// The size at which a text card shows its text without wrapping.
pub fn fit_single_line(node: &Node) -> (f64, f64) {
    const MAX_WIDTH: f64 = 4000.0;
    let Content::Text { text } = &node.content else { return fit_node(node, None, None) };
    let card = ParsedText::new(text, node).measure_at_width(MAX_WIDTH);
    (card.width + 20.0, card.height)
}

/// The height that a text card needs at its present width, if some of its text is cut off. Otherwise `None`.
pub fn compute_required_height(node: &Node) -> Option<f64> {
    let Content::Text { text } = &node.content else { return None };
    let area = Shape::from_node(node).text_rect(node.rect);
    let width = (area.width - 2.0 * INSET.0) as f32;
    let available = (area.height - compute_min_inset(area.height)) as f32;
    let text = ParsedText::new(text, node);
    let fits_size = |mut layout: TextLayout, width, height| {
        layout.layout_column(&text.blocks, TextStyle::BODY, width) * text.scale <= height
    };
    // The table-based estimate is slightly too large, so a result within 6% is verified by shaping.
    let is_visible = fits_size(TextLayout::default(), width, available)
        || (fits_size(TextLayout::default(), width * 1.06, available) && fits_size(TextLayout::for_drawing(), width, available))
        // The outline of a shape is outside its text area, so there the text needs no inset.
        || (area != node.rect && fits_size(TextLayout::default(), area.width as f32, area.height as f32));
    (!is_visible).then(|| text.measure_at_width(node.rect.width).height)
}

/// The box of an edge's label, which is centred on the middle of the curve.
pub fn measure_edge_label(label: &str) -> (f64, f64) {
    measure_label(label, EDGE_LABEL, EDGE_LABEL_MAX_WIDTH, (12.0, 12.0))
}

/// The box of a group's label, which is drawn above the group's top left corner. The height includes the gap between them.
pub fn measure_group_label(label: &str) -> (f64, f64) {
    measure_label(&label.replace('\n', " "), GROUP_LABEL, f32::INFINITY, (20.0, 12.0))
}

fn measure_label(label: &str, style: TextStyle, max_width: f32, padding: (f64, f64)) -> (f64, f64) {
    if label.trim().is_empty() {
        return (0.0, 0.0);
    }
    let mut layout = TextLayout::default();
    let height = layout.layout_paragraph(&parse_label(label), style, 0.0, 0.0, max_width);
    (f64::from(layout.width).ceil() + padding.0, f64::from(height) + padding.1)
}

/// Labels are plain text, not Markdown.
pub(crate) fn parse_label(label: &str) -> Inline {
    Inline::verbatim(label[..label.floor_char_boundary(2_000)].trim(), Marks::default())
}

/// Obsidian reduces the vertical inset to this value before the text scrolls.
pub(crate) fn compute_min_inset(card_height: f64) -> f64 {
    (card_height * 0.1 - 1.0).clamp(2.0, INSET.1)
}

struct ParsedText {
    blocks: Vec<Block>,
    shape: Shape,
    /// The ratio of the text's length to the length of the parsed prefix.
    scale: f32,
}

#[derive(Default)]
struct CardSize {
    /// The width of the longest line, with the insets.
    width: f64,
    height: f64,
    /// Whether code or a table had to wrap.
    has_forced_wrap: bool,
}

impl ParsedText {
    fn new(source: &str, node: &Node) -> Self {
        let scale = (source.len() as f32 / MAX_SOURCE_BYTES as f32).max(1.0);
        Self { blocks: text::parse(source), shape: Shape::from_node(node), scale }
    }

    fn measure_at_width(&self, width: f64) -> CardSize {
        // Tolerance for applications whose fonts or borders are a little wider than ours.
        const BORDER_WIDTH: f64 = 4.0;
        const FONT_TOLERANCE: f64 = 1.02;
        let (width_ratio, height_ratio) = self.shape.text_fraction();
        let horizontal_inset = 2.0 * INSET.0 + BORDER_WIDTH;
        let mut layout = TextLayout::default();
        layout.has_font_margin = true;
        let height = layout.layout_column(
            &self.blocks,
            TextStyle::BODY,
            ((width * width_ratio - horizontal_inset) / FONT_TOLERANCE) as f32,
        );
        // Obsidian's themes have a larger margin above a heading than we draw.
        let later_headings = self.blocks.iter().skip(1).filter(|block| matches!(block, Block::Heading(..))).count();
        let height = f64::from(height * self.scale) + 8.0 * later_headings as f64;
        // In a short card the vertical inset absorbs the borders.
        let height = if height > 100.0 { height + BORDER_WIDTH } else { height };
        CardSize {
            width: round_up((f64::from(layout.width) * FONT_TOLERANCE + horizontal_inset) / width_ratio - 0.01, 20.0)
                .max(MIN_WIDTH),
            height: round_up((height + 2.0 * INSET.1) / height_ratio, 10.0).max(MIN_HEIGHT),
            has_forced_wrap: layout.needs_more_width,
        }
    }
}

fn round_up(value: f64, step: f64) -> f64 {
    (value / step).ceil() * step
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_fitted_card(text: &str) -> Node {
        let node = Node::text("card", text);
        let (width, height) = fit_node(&node, None, None);
        node.sized(width, height)
    }

    #[test]
    fn a_few_words_get_a_small_card() {
        assert_eq!(fit_node(&Node::text("a", "Start"), None, None), (160.0, 60.0));
        assert_eq!(fit_node(&Node::text("a", ""), None, None), (160.0, 60.0));
        assert_eq!(fit_node(&Node::text("a", "one\ntwo"), Some(251.0), None), (251.0, 90.0));
    }

    #[test]
    fn chinese_takes_an_em_a_character() {
        // 13 characters fit the 210 px that a 250 px card leaves.
        assert_eq!(fit_node(&Node::text("a", "字".repeat(13)), Some(250.0), None).1, 60.0);
        assert_eq!(fit_node(&Node::text("a", "字".repeat(40)), Some(250.0), None).1, 130.0);
    }

    #[test]
    fn a_given_height_widens_the_card() {
        let node = Node::text("a", "A sentence that is too long for one line of a usual card.");
        let (width, height) = fit_node(&node, None, Some(60.0));
        assert!(width > 400.0 && height == 60.0);
        assert_eq!(compute_required_height(&node.sized(width, height)), None);
    }

    #[test]
    fn code_and_tables_widen_the_card_instead_of_wrapping() {
        assert!(create_fitted_card(&format!("```\n{}\n```", "x".repeat(60))).rect.width >= 60.0 * 8.4 + 64.0);
        assert_eq!(
            create_fitted_card("|Service name|What it is responsible for|Owning team|\n|-|-|-|\n|a|b|c|").rect.height,
            100.0
        );
    }

    #[test]
    fn only_clipped_cards_need_more_height() {
        let node = Node::text("a", "word ".repeat(60));
        let required = compute_required_height(&node).unwrap();
        assert!(required > 200.0);
        assert_eq!(compute_required_height(&node.sized(250, required)), None);
        assert_eq!(compute_required_height(&Node::text("a", "One line").sized(250, 50)), None);
        assert_eq!(compute_required_height(&Node::link("a", "https://example.com").sized(1, 1)), None);
    }

    #[test]
    fn text_that_fits_inside_a_diamond_is_not_clipped() {
        let mut node = Node::text("a", "Invoice paid?");
        crate::style::set_attribute(&mut node.extra, "shape", "diamond");
        assert_eq!(compute_required_height(&node.clone().sized(180, 70)), None);
        assert!(compute_required_height(&node.sized(60, 50)).is_some());
    }

    #[test]
    fn a_fitted_card_holds_its_shaped_text() {
        let samples: Vec<String> =
            serde_json::from_str(include_str!("../../../../tests/fixtures/multilingual.json")).unwrap();
        for sample in samples {
            let rect = create_fitted_card(&sample).rect;
            let mut layout = TextLayout::for_drawing();
            let height =
                layout.layout_column(&text::parse(&sample), TextStyle::BODY, (rect.width - 2.0 * INSET.0) as f32);
            assert!(f64::from(height) + 2.0 * INSET.1 <= rect.height, "{sample}: {height} in {rect:?}");
        }
    }

    #[test]
    fn huge_and_deeply_nested_texts_are_sized() {
        assert!(create_fitted_card(&"word ".repeat(400_000)).rect.height > 500_000.0);
        assert!(create_fitted_card(&(">".repeat(50_000) + " deep")).rect.height >= MIN_HEIGHT);
    }

    #[test]
    fn labels_are_sized_for_their_text() {
        assert_eq!(measure_edge_label(" "), (0.0, 0.0));
        assert_eq!(measure_edge_label("是\n否"), (32.0, 64.0));
        assert_eq!(measure_group_label("前端"), (64.0, 41.0));
    }
}
