//! Images and embedded notes and canvases.

use super::{BLOCK_GAP, Region, TextLayout};
use crate::text::display_item::create_rect;
use crate::text::{Block, ColorRole, DisplayItem, Inline, Marks, TextStyle};
use notes::{Embed, EmbedContent, FileKind, Target, Unavailable};

/// The height that automatic sizing reserves for the content of an embed, since sizing reads no files.
pub(crate) const RESERVED_EMBED_HEIGHT: f32 = 180.0;
const TITLE_GAP: f32 = 4.0;

impl TextLayout<'_> {
    pub(super) fn layout_embed(&mut self, embed: &Embed, style: TextStyle, region: Region) -> f32 {
        let mut label = Inline::verbatim(&embed.label, Marks { link: true, ..Marks::default() });
        let (path, kind) = match (&embed.content, &embed.target) {
            (EmbedContent::Note { path, .. } | EmbedContent::File { path }, _) | (_, Target::File { path, .. }) => {
                (path, FileKind::from_path(path))
            }
            (_, Target::Url(url)) => (url, FileKind::Image),
        };
        match (&embed.content, kind) {
            (EmbedContent::Unresolved, FileKind::Image) if self.has_font_margin => {
                self.extend_width(region.x + embed.width.unwrap_or(f32::INFINITY).min(region.width).min(720.0));
                return region.y + RESERVED_EMBED_HEIGHT;
            }
            (EmbedContent::Unresolved, FileKind::Note | FileKind::Canvas | FileKind::Other) if self.has_font_margin => {
                self.extend_width(region.x + region.width.min(720.0));
                return self.layout_titled(embed, style, region, |_, region| region.y + RESERVED_EMBED_HEIGHT);
            }
            (EmbedContent::Note { body, .. }, _) => {
                return self.layout_titled(embed, style, region, |layout, region| {
                    layout.layout_note_body(body, style, region)
                });
            }
            (EmbedContent::File { .. }, FileKind::Canvas) => {
                return self.layout_titled(embed, style, region, |layout, Region { x, y, width }| {
                    layout.push_item(|| DisplayItem::Canvas {
                        rect: create_rect(x, y, width, RESERVED_EMBED_HEIGHT),
                        path: path.clone(),
                    });
                    y + RESERVED_EMBED_HEIGHT
                });
            }
            (EmbedContent::Unavailable(Unavailable::NotShared), _) => {}
            (EmbedContent::Unavailable(reason), _) => label.push_verbatim(&format!(" ({reason})"), Marks::default()),
            (_, FileKind::Image) => {
                if let Some(size) = self.get_image_size.as_mut().and_then(|get_size| get_size(path)) {
                    return self.layout_image(path, size, embed.width, style, region);
                }
            }
            _ => {}
        }
        self.layout_inline(&label, TextStyle { color_role: ColorRole::Muted, ..style }, region)
    }

    fn layout_image(
        &mut self,
        source: &str,
        (width, height): (f32, f32),
        requested_width: Option<f32>,
        style: TextStyle,
        region: Region,
    ) -> f32 {
        let max_width = requested_width.unwrap_or(width).min(region.width).max(0.0);
        let scale = (max_width / width).min(self.max_embed_height.unwrap_or(f32::INFINITY) / height);
        let (width, height) = (width * scale, height * scale);
        self.embed_count += 1;
        self.extend_width(region.x + width);
        let rect = create_rect(region.align_box(width, style.align), region.y, width, height);
        self.push_item(|| DisplayItem::Image { rect, source: source.to_owned() });
        region.y + height
    }

    /// Lays out the label of `embed` as a title, and the content below it.
    fn layout_titled(
        &mut self,
        embed: &Embed,
        style: TextStyle,
        region: Region,
        layout_content: impl FnOnce(&mut Self, Region) -> f32,
    ) -> f32 {
        self.layout_with_bar(region, false, |layout, region| {
            let title = Inline::verbatim(&embed.label, Marks::default());
            let title_bottom =
                layout.layout_inline(&title, TextStyle { bold: true, color_role: ColorRole::Accent, ..style }, region);
            layout_content(layout, region.with_y(title_bottom + TITLE_GAP))
        })
    }

    fn layout_note_body(&mut self, body: &[Block], style: TextStyle, region: Region) -> f32 {
        let (outer_bottom, outer_embed_count, first_item_index) = (self.bottom, self.embed_count, self.items.len());
        let max_bottom = region.y + self.max_embed_height.unwrap_or(f32::INFINITY);
        self.bottom = Some(outer_bottom.map_or(max_bottom, |bottom| bottom.min(max_bottom)));
        let bottom = self.layout_blocks(body, style, region, BLOCK_GAP);
        (self.bottom, self.embed_count) = (outer_bottom, outer_embed_count + 1);
        if bottom > max_bottom {
            let mut body_items = self.items.split_off(first_item_index);
            body_items.retain_mut(|item| match item {
                DisplayItem::Fill { rect, .. } => {
                    rect.height = rect.height.min(f64::from(max_bottom) - rect.y);
                    rect.height > 0.0
                }
                DisplayItem::Image { rect, .. } => rect.bottom() <= max_bottom.into(),
                _ => item.get_bottom() <= max_bottom.into(),
            });
            self.items.append(&mut body_items);
        }
        bottom.min(max_bottom)
    }
}
