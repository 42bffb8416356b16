//! Positions Markdown in a card, and draws labels.

use super::painter::Painter;
use super::surface::{Fill, Geometry, create_point};
use crate::size::{self, INSET};
use crate::style::{Rgb, Shape};
use crate::text::{self, Align, Block, DisplayItem, RESERVED_EMBED_HEIGHT, TextLayout, TextStyle};
use canvas::{Point, Rect};

/// The result of laying out a card's text.
struct TextBlock {
    items: Vec<DisplayItem>,
    height: f64,
    embed_count: usize,
}

impl Painter<'_> {
    /// Draws the text of a text card.
    pub(super) fn draw_markdown(&mut self, source: &str, align: Align, shape: Shape, card: Rect, is_centered: bool) {
        let mut area = shape.text_rect(card);
        if !self.is_text_legible(TextStyle::BODY) {
            return self.draw_text_bars(source.len(), area);
        }
        let mut blocks = text::parse(source);
        let canvas_path = self.attachments.canvas_paths.last().map_or("", String::as_str);
        notes::expand_embeds(&mut blocks, canvas_path, &self.attachments);
        let mut block = self.layout_with_fitted_embeds(&blocks, align, area);
        // Text that overflows the inside of a shape gets the card's whole bounding box.
        if shape != Shape::Rectangle && block.height > area.height {
            area = card;
            block = self.layout_with_fitted_embeds(&blocks, align, area);
        }
        self.draw_text_block(block, area, card, is_centered);
    }

    /// Draws the `excerpt` of the note at `path` in the body of a file card.
    pub(super) fn draw_note_excerpt(&mut self, excerpt: &str, path: &str, area: Rect) {
        // The limit is well above what the card can display, and keeps a small card on a long note cheap.
        let mut blocks = notes::parse_prefix(excerpt, 8_000 + (area.area() / 20.0).min(200_000.0) as usize);
        notes::expand_embeds(&mut blocks, path, &self.attachments);
        let block = self.layout_text_block(&blocks, Align::Start, area, None);
        self.draw_text_block(block, area, area, false);
    }

    /// Limits the height of embeds if that makes the text fit, as it does in an automatically sized card.
    fn layout_with_fitted_embeds(&mut self, blocks: &[Block], align: Align, area: Rect) -> TextBlock {
        let unconstrained_block = self.layout_text_block(blocks, align, area, None);
        let available_height = area.height - 2.0 * INSET.1;
        if unconstrained_block.embed_count == 0
            || unconstrained_block.height <= area.height - 2.0 * size::compute_min_inset(area.height)
        {
            return unconstrained_block;
        }
        let compact = self.layout_text_block(blocks, align, area, Some(RESERVED_EMBED_HEIGHT));
        if compact.height > available_height {
            return unconstrained_block;
        }
        let extra_height = (available_height - compact.height) / compact.embed_count.max(1) as f64;
        self.layout_text_block(blocks, align, area, Some(RESERVED_EMBED_HEIGHT + extra_height as f32))
    }

    fn layout_text_block(
        &mut self,
        blocks: &[Block],
        align: Align,
        area: Rect,
        max_embed_height: Option<f32>,
    ) -> TextBlock {
        let mut layout = self.create_text_layout();
        let mut get_image_size =
            |source: &str| self.attachments.load_image(source).map(|image| (image.width as f32, image.height as f32));
        layout.get_image_size = Some(&mut get_image_size);
        layout.highlights_code = true;
        layout.max_embed_height = max_embed_height;
        layout.bottom = Some(area.height as f32);
        let height =
            layout.layout_column(blocks, TextStyle { align, ..TextStyle::BODY }, (area.width - 2.0 * INSET.0) as f32);
        TextBlock { items: layout.items, height: height.into(), embed_count: layout.embed_count }
    }

    /// Omits what does not fit in `card`, and then draws a scroll bar.
    fn draw_text_block(
        &mut self,
        TextBlock { mut items, height, .. }: TextBlock,
        area: Rect,
        card: Rect,
        is_centered: bool,
    ) {
        let max_top_inset = if is_centered { f64::INFINITY } else { INSET.1 };
        let top_inset = ((area.height - height) / 2.0).min(max_top_inset).max(size::compute_min_inset(area.height));
        let origin = create_point(area.x + INSET.0, area.y + top_inset);
        let clip = card.inflated(-1.0);
        let is_truncated = origin.y + height > card.bottom() + 2.0;
        // A partly visible line is omitted, unless it is the first.
        let visible_height = clip.bottom() - origin.y;
        items.retain_mut(|item| match item {
            DisplayItem::Text(_) => item.get_bottom() <= visible_height.max(30.0),
            DisplayItem::Canvas { rect, .. } | DisplayItem::Diagram { rect, .. } => {
                rect.height = rect.height.min(visible_height - rect.y);
                rect.height > 40.0
            }
            _ => item.get_bottom() <= visible_height,
        });
        self.draw_display_items(&items, origin, clip, is_truncated);
        if is_truncated && card.height > 40.0 {
            let scroll_bar = Rect::new(card.right() - 9.0, card.y + 8.0, 4.0, (card.height - 16.0) * 0.5);
            let fill = Fill { color: self.palette.muted, opacity: 0.35 };
            self.surface.draw_geometry(&Geometry::Rect(scroll_bar, 2.0), Some(fill), None);
        }
    }

    /// Draws grey bars instead of `byte_count` bytes of text that would be illegible.
    fn draw_text_bars(&mut self, byte_count: usize, area: Rect) {
        let line_pitch = (3.0 / self.scale).max(24.0);
        let width = area.width - 2.0 * INSET.0;
        let mut remaining_length = byte_count as f64 * 8.0 * 24.0 / line_pitch;
        let mut y = area.y + INSET.1 + 6.0;
        while remaining_length > 0.0 && width * self.scale > 4.0 && y + line_pitch / 2.0 < area.bottom() {
            let bar =
                Geometry::Rect(Rect::new(area.x + INSET.0, y, remaining_length.min(width), line_pitch * 0.4), 0.0);
            self.surface.draw_geometry(&bar, Some(Fill { color: self.palette.muted, opacity: 0.45 }), None);
            (remaining_length, y) = (remaining_length - width, y + line_pitch);
        }
    }

    /// Draws plain text on one line, truncated with an ellipsis if it is wider than `max_width`.
    pub(super) fn draw_single_line(&mut self, text: &str, style: TextStyle, origin: Point, max_width: f64, color: Rgb) {
        if !self.is_text_legible(style) {
            return;
        }
        let layout_line = |text: &str, mut layout: TextLayout| {
            layout.layout_paragraph(&size::parse_label(&text.replace('\n', " ")), style, 0.0, 0.0, f32::INFINITY);
            (layout.items, f64::from(layout.width) <= max_width)
        };
        let (mut items, fits) = layout_line(text, self.create_text_layout());
        if !fits {
            let offsets: Vec<usize> = text.char_indices().map(|(offset, _)| offset).take(400).collect();
            let truncate_text = |offset: usize| format!("{}…", text[..offset].trim_end());
            let fitting_count =
                offsets.partition_point(|&offset| layout_line(&truncate_text(offset), TextLayout::default()).1);
            let longest = offsets[..fitting_count].last();
            items = longest
                .map(|&offset| layout_line(&truncate_text(offset), self.create_text_layout()).0)
                .unwrap_or_default();
        }
        self.draw_runs(&items, origin, color);
    }
}
