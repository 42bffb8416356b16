//! Measures or shapes one paragraph.

use super::{Region, TextLayout};
use crate::text::estimate::{Extent, estimate_extent};
use crate::text::shaping::{MAX_SPAN_COUNT, ShapedParagraph};
use crate::text::unshaped::layout_unshaped;
use crate::text::{Inline, TextStyle, typeset_formula};

/// Text in a narrower region overflows instead of wrapping after every character.
const MIN_LINE_WIDTH: f32 = 16.0;
/// Many fonts have no semibold weight, and their bold is wider.
const BOLD_MARGIN: f32 = 1.05;
/// Fonts for Arabic and Indic scripts vary far more in width than those for Latin.
const SHAPED_MARGIN: f32 = 1.25;

impl TextLayout<'_> {
    pub fn layout_paragraph(&mut self, inline: &Inline, style: TextStyle, x: f32, y: f32, width: f32) -> f32 {
        self.layout_inline(inline, style, Region { x, y, width })
    }

    pub(super) fn layout_inline(&mut self, inline: &Inline, style: TextStyle, region: Region) -> f32 {
        if inline.spans().len() > MAX_SPAN_COUNT {
            let mut head = inline.clone();
            let tail = head.split_off(inline.get_span(MAX_SPAN_COUNT).0.start);
            let y = self.layout_inline(&head, style, region);
            return if self.is_past_bottom(y) { y } else { self.layout_inline(&tail, style, region.with_y(y)) };
        }
        let width = region.width.max(MIN_LINE_WIDTH);
        for formula in (0..inline.spans().len()).filter_map(|index| inline.get_formula(index)) {
            let Some(formula) = typeset_formula(formula) else {
                let fallback = inline.replace_formulas_with_source(|formula| typeset_formula(formula).is_none());
                return self.layout_inline(&fallback, style, region);
            };
            self.needs_more_width |= formula.get_size(style.size, width) < formula.get_size(style.size, f32::INFINITY);
        }
        let unshaped = self.skips_shaping.then(|| layout_unshaped(inline, style, region.x, region.y, width)).flatten();
        let extent = if let Some((items, extent)) = unshaped {
            self.items.extend(items);
            extent
        } else if self.is_drawing && !inline.text.is_empty() {
            let paragraph = ShapedParagraph::new(inline, style, width);
            self.items.extend(paragraph.to_display_items(region.x, region.y, self.bottom.unwrap_or(f32::INFINITY)));
            paragraph.get_extent()
        } else {
            self.measure_inline(inline, style, width)
        };
        self.extend_width(region.x + extent.width);
        self.min_width = self.min_width.max(region.x + extent.min_width + self.right_padding);
        region.y + extent.height
    }

    fn measure_inline(&self, inline: &Inline, style: TextStyle, max_width: f32) -> Extent {
        let (bold_scale, shaped_scale) = if self.has_font_margin { (BOLD_MARGIN, SHAPED_MARGIN) } else { (1.0, 1.0) };
        estimate_extent(inline, style, max_width, bold_scale).unwrap_or_else(|| {
            let extent = ShapedParagraph::new(inline, style, max_width / shaped_scale).get_extent();
            Extent { width: extent.width * shaped_scale, min_width: extent.min_width * shaped_scale, ..extent }
        })
    }
}
