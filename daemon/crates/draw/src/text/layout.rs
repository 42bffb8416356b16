//! Stacks blocks vertically, with Obsidian's dimensions.

mod embed;
mod list;
mod paragraph;
mod table;

pub(crate) use embed::RESERVED_EMBED_HEIGHT;

use super::display_item::create_rect;
use super::{Align, Block, ColorRole, DisplayItem, FormulaPlacement, Inline, Marks, TextStyle};
use super::{build_diagram, get_callout_hue, highlight_code, typeset_formula};
use notes::{Fold, Formula};

/// The font size and line height of each heading level.
const HEADING_METRICS: [(f32, f32); 6] =
    [(26.0, 31.0), (23.4, 28.0), (21.0, 27.0), (19.0, 27.0), (17.2, 26.0), (16.0, 24.0)];
const BLOCK_GAP: f32 = 16.0;
const HEADING_GAP: f32 = 24.0;
const QUOTE_INDENT: f32 = 24.0;
const CHEVRON_WIDTH: f32 = 20.0;
/// The horizontal and vertical padding of code blocks and callouts.
const PANEL_PADDING: (f32, f32) = (16.0, 12.0);
/// A diagram that is scaled down further than this asks for a wider card.
const MIN_DIAGRAM_SCALE: f32 = 0.8;

/// Returns the intrinsic width and height of the image at a vault path or `data:` URL.
type ImageSizeProvider<'a> = &'a mut dyn FnMut(&str) -> Option<(f32, f32)>;

/// One layout pass over a text. Every `layout_` method returns the y coordinate below what it laid out.
#[derive(Default)]
pub(crate) struct TextLayout<'a> {
    /// Whether to shape all text and record `items`. Otherwise the text is only measured, which is faster.
    pub is_drawing: bool,
    /// Whether runs may lack glyphs and kerning, which makes drawing faster.
    pub skips_shaping: bool,
    /// Whether to leave space for what differs on another machine: wider fonts, and the content of embeds.
    pub has_font_margin: bool,
    pub highlights_code: bool,
    pub get_image_size: Option<ImageSizeProvider<'a>>,
    /// Images are scaled down to this height, and embedded notes are cut off at it.
    pub max_embed_height: Option<f32>,
    /// Blocks that start below this y coordinate are skipped.
    pub bottom: Option<f32>,
    pub items: Vec<DisplayItem>,
    /// The width that the content occupies.
    pub width: f32,
    /// Whether code, a table, a formula or a diagram was wrapped or scaled down.
    pub needs_more_width: bool,
    /// The number of embeds that `max_embed_height` applies to.
    pub embed_count: usize,
    /// The width below which words would be broken.
    min_width: f32,
    /// The total padding to the right of the current block.
    right_padding: f32,
}

/// The top left corner and the width that are available to a block.
#[derive(Clone, Copy)]
struct Region {
    x: f32,
    y: f32,
    width: f32,
}

impl Region {
    fn with_y(self, y: f32) -> Self {
        Self { y, ..self }
    }

    /// Returns the x coordinate of a box of `width` that is aligned in the region.
    fn align_box(self, width: f32, align: Align) -> f32 {
        let free_width = if self.width.is_finite() { self.width - width } else { 0.0 };
        match align {
            Align::Start => self.x,
            Align::Center => self.x + free_width / 2.0,
            Align::Right => self.x + free_width,
        }
    }
}

impl TextLayout<'_> {
    pub fn for_drawing() -> Self {
        Self { is_drawing: true, ..Self::default() }
    }

    /// Lays out `blocks` in a column of `width` and returns their height.
    pub fn layout_column(&mut self, blocks: &[Block], style: TextStyle, width: f32) -> f32 {
        self.layout_blocks(blocks, style, Region { x: 0.0, y: 0.0, width }, BLOCK_GAP)
    }

    fn layout_blocks(&mut self, blocks: &[Block], style: TextStyle, mut region: Region, gap: f32) -> f32 {
        for (index, block) in blocks.iter().enumerate() {
            if index > 0 {
                region.y += if matches!(block, Block::Heading(..)) { HEADING_GAP } else { gap };
            }
            if self.is_past_bottom(region.y) {
                return region.y + style.line_height;
            }
            region.y = self.layout_block(block, style, region);
        }
        region.y
    }

    fn layout_block(&mut self, block: &Block, style: TextStyle, region: Region) -> f32 {
        match block {
            Block::Paragraph(inline) => self.layout_inline(inline, style, region),
            Block::Heading(level, inline) => {
                let (size, line_height) = HEADING_METRICS[level - 1];
                self.layout_inline(inline, TextStyle { size, line_height, bold: true, ..style }, region)
            }
            Block::Rule => {
                self.push_fill(region, 2.0, ColorRole::Rule);
                region.y + 2.0
            }
            Block::Code { language, text } => self.layout_code(language, text, region),
            Block::Formula(formula) => self.layout_formula(formula, style, region),
            Block::Embed(embed) => self.layout_embed(embed, style, region),
            Block::Callout { kind, title, fold, body } => self.layout_callout(kind, title, *fold, body, style, region),
            Block::Quote(body) => self.layout_with_bar(region, is_right_to_left(body), |layout, region| {
                layout.layout_blocks(body, style, region, BLOCK_GAP)
            }),
            Block::List(items) => self.layout_list(items, style, region),
            Block::Table(rows) => self.layout_table(rows, region),
            Block::Aligned(align, body) => {
                self.layout_blocks(body, TextStyle { align: *align, ..style }, region, BLOCK_GAP)
            }
        }
    }

    fn layout_code(&mut self, language: &str, text: &str, region: Region) -> f32 {
        if let Some(diagram) = build_diagram(language, text) {
            let scale = (region.width / diagram.width).clamp(0.0, 1.0);
            let (width, height) = (diagram.width * scale, diagram.height * scale);
            self.needs_more_width |= scale < MIN_DIAGRAM_SCALE;
            self.extend_width(region.x + width);
            let rect = create_rect(region.align_box(width, Align::Center), region.y, width, height);
            self.push_item(|| DisplayItem::Diagram { rect, diagram });
            return region.y + self.add_scaling_margin(height, scale < 1.0);
        }
        let tokens = if self.highlights_code { highlight_code(language, text) } else { vec![(text, None)] };
        let mut inline = Inline::default();
        for (text, token) in tokens {
            inline.push_verbatim(text, Marks { code: true, verbatim: true, token, ..Marks::default() });
        }
        self.layout_panel(ColorRole::Panel, region, |layout, region| {
            let style = TextStyle::new(16.0, 21.0);
            let bottom = layout.layout_inline(&inline, style, region);
            layout.needs_more_width |= bottom - region.y > (text.split('\n').count() as f32 + 0.5) * style.line_height;
            bottom
        })
    }

    fn layout_formula(&mut self, source: &Formula, style: TextStyle, region: Region) -> f32 {
        let Some(formula) = typeset_formula(source) else { return self.layout_code("", &source.to_source(), region) };
        let size = formula.get_size(style.size, region.width.max(1.0));
        let (width, height) = (formula.width * size, formula.height() * size);
        let is_scaled_down = size < formula.get_size(style.size, f32::INFINITY);
        self.needs_more_width |= is_scaled_down;
        self.extend_width(region.x + width);
        let rect = create_rect(region.align_box(width, Align::Center), region.y, width, height);
        let (marks, color_role) = (Marks::default(), style.color_role);
        self.push_item(|| DisplayItem::Formula(FormulaPlacement { formula, rect, size, marks, color_role }));
        region.y + self.add_scaling_margin(height, is_scaled_down)
    }

    /// Sizing measures in a column that is narrower than the real one, where scaled content is therefore taller.
    fn add_scaling_margin(&self, height: f32, is_scaled_down: bool) -> f32 {
        if self.has_font_margin && is_scaled_down { height * 1.04 } else { height }
    }

    fn layout_callout(
        &mut self,
        kind: &str,
        title: &Inline,
        fold: Fold,
        body: &[Block],
        style: TextStyle,
        region: Region,
    ) -> f32 {
        let hue = get_callout_hue(kind);
        self.layout_panel(ColorRole::HuePanel(hue), region, |layout, region| {
            let color_role = ColorRole::Hue(hue);
            let chevron_width = if fold == Fold::NotFoldable { 0.0 } else { CHEVRON_WIDTH };
            if fold != Fold::NotFoldable {
                let rect = create_rect(region.x, region.y + 5.0, 14.0, 14.0);
                layout.push_item(|| DisplayItem::Chevron { rect, is_expanded: fold == Fold::Expanded, color_role });
            }
            let title_bottom = layout.layout_padded(region, chevron_width, 0.0, |layout, region| {
                layout.layout_inline(title, TextStyle { bold: true, color_role, ..style }, region)
            });
            if body.is_empty() || fold == Fold::Collapsed {
                return title_bottom;
            }
            layout.layout_blocks(body, style, region.with_y(title_bottom + 8.0), BLOCK_GAP)
        })
    }

    fn layout_padded(
        &mut self,
        region: Region,
        left: f32,
        right: f32,
        layout_content: impl FnOnce(&mut Self, Region) -> f32,
    ) -> f32 {
        self.right_padding += right;
        let bottom = layout_content(self, Region { x: region.x + left, width: region.width - left - right, ..region });
        self.right_padding -= right;
        bottom
    }

    /// Lays out content beside the vertical bar of a quote or an embedded note.
    fn layout_with_bar(
        &mut self,
        region: Region,
        is_bar_on_right: bool,
        layout_content: impl FnOnce(&mut Self, Region) -> f32,
    ) -> f32 {
        let (left, right) = if is_bar_on_right { (0.0, QUOTE_INDENT) } else { (QUOTE_INDENT, 0.0) };
        let bottom = self.layout_padded(region, left, right, layout_content);
        let x = region.align_box(2.0, if is_bar_on_right { Align::Right } else { Align::Start });
        self.push_fill(Region { x, width: 2.0, ..region }, bottom - region.y, ColorRole::Accent);
        bottom
    }

    /// Lays out content on a tinted background.
    fn layout_panel(
        &mut self,
        color_role: ColorRole,
        region: Region,
        layout_content: impl FnOnce(&mut Self, Region) -> f32,
    ) -> f32 {
        let (padding_x, padding_y) = PANEL_PADDING;
        let first_item_index = self.items.len();
        let bottom =
            self.layout_padded(region.with_y(region.y + padding_y), padding_x, padding_x, layout_content) + padding_y;
        if self.is_drawing {
            let rect = create_rect(region.x, region.y, region.width, bottom - region.y);
            self.items.insert(first_item_index, DisplayItem::Fill { rect, radius: 4.0, color_role });
        }
        bottom
    }

    fn push_item(&mut self, create_item: impl FnOnce() -> DisplayItem) {
        self.items.extend(self.is_drawing.then(create_item));
    }

    fn push_fill(&mut self, Region { x, y, width }: Region, height: f32, color_role: ColorRole) {
        self.push_item(|| DisplayItem::Fill { rect: create_rect(x, y, width, height), radius: 0.0, color_role });
    }

    fn extend_width(&mut self, right: f32) {
        self.width = self.width.max(right + self.right_padding);
    }

    fn is_past_bottom(&self, y: f32) -> bool {
        self.bottom.is_some_and(|bottom| y > bottom)
    }
}

/// Returns the direction of the first letter in `blocks`, as `dir="auto"` does in a browser.
pub(crate) fn is_right_to_left(blocks: &[Block]) -> bool {
    fn find_first_letter(blocks: &[Block]) -> Option<char> {
        blocks.iter().find_map(|block| match block {
            Block::Paragraph(inline) | Block::Heading(_, inline) => {
                inline.text.chars().find(|character| character.is_alphabetic())
            }
            _ => block.children().into_iter().find_map(find_first_letter),
        })
    }
    matches!(find_first_letter(blocks), Some('\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{feff}'))
}
