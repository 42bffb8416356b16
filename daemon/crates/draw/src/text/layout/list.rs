//! Lists and their markers.

use super::{Region, TextLayout, is_right_to_left};
use crate::text::display_item::create_rect;
use crate::text::{Align, Block, ColorRole, DisplayItem, Inline, Marks, TextStyle};
use notes::Marker;

const ITEM_GAP: f32 = 2.0;
const LIST_INDENT: f32 = 30.0;

impl TextLayout<'_> {
    pub(super) fn layout_list(&mut self, items: &[(Marker, Vec<Block>)], style: TextStyle, mut region: Region) -> f32 {
        let list_style = TextStyle { align: Align::Start, ..style };
        for (marker, blocks) in items {
            if self.is_past_bottom(region.y) {
                return region.y + style.line_height;
            }
            let completed_style = TextStyle { strike: true, color_role: ColorRole::Muted, ..list_style };
            let style = if marker.is_completed() { completed_style } else { list_style };
            let is_marker_on_right = is_right_to_left(blocks);
            let (left, right) = if is_marker_on_right { (0.0, LIST_INDENT) } else { (LIST_INDENT, 0.0) };
            if self.is_drawing {
                self.layout_marker(*marker, region, is_marker_on_right);
            }
            let bottom = self.layout_padded(region, left, right, |layout, region| {
                layout.layout_blocks(blocks, style, region, ITEM_GAP)
            });
            region.y = bottom.max(region.y + style.line_height) + ITEM_GAP;
        }
        region.y - ITEM_GAP
    }

    fn layout_marker(&mut self, marker: Marker, region: Region, is_on_right: bool) {
        let (x, y) = (region.align_box(LIST_INDENT, if is_on_right { Align::Right } else { Align::Start }), region.y);
        match marker {
            Marker::Bullet => self.items.push(DisplayItem::Bullet(create_rect(x + 13.0, y + 9.5, 5.0, 5.0))),
            Marker::Task { state, .. } => {
                self.items.push(DisplayItem::Checkbox { rect: create_rect(x + 6.0, y + 4.0, 16.0, 16.0), state })
            }
            Marker::Number(number) => {
                const LABEL_WIDTH: f32 = 200.0;
                let (label, align, x) = match is_on_right {
                    true => (format!(".{number}"), Align::Start, x + 5.0),
                    false => (format!("{number}."), Align::Right, x + LIST_INDENT - 5.0 - LABEL_WIDTH),
                };
                let style = TextStyle { align, color_role: ColorRole::Muted, ..TextStyle::BODY };
                self.layout_inline(
                    &Inline::verbatim(&label, Marks::default()),
                    style,
                    Region { x, y, width: LABEL_WIDTH },
                );
            }
        }
    }
}
