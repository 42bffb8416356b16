//! How large a response may be. The interface that makes a request chooses the values.

use serde::Serialize;

#[derive(Debug, Clone, Copy)]
pub struct ResponseLimits {
    /// For the lists in the response to a request without `limit`.
    pub default_page: Budget,
    /// For the lists in the response to a request with `limit`.
    pub max_page: Budget,
    /// A write without `include_canvas` returns a canvas whose JSON is shorter than this.
    pub echoed_canvas_bytes: usize,
    /// The longer side of a rendered image, in pixels.
    pub max_image_side: u32,
    /// For a rendered image, and for one page of the inline viewer's data.
    pub max_payload_bytes: usize,
}

impl ResponseLimits {
    /// Responses are complete, and a write returns its canvas only on request.
    pub const NONE: Self = Self {
        default_page: Budget::new(usize::MAX, str::len),
        max_page: Budget::new(usize::MAX, str::len),
        echoed_canvas_bytes: 0,
        // Larger images fail to open in some viewers.
        max_image_side: 16_000,
        max_payload_bytes: usize::MAX,
    };

    pub(crate) fn get_page_budget(&self, limit: Option<usize>) -> Budget {
        if limit.is_some() { self.max_page } else { self.default_page }
    }
}

/// The space that is left for the items of one page.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub(crate) remaining_bytes: usize,
    pub(crate) measure: fn(&str) -> usize,
    has_items: bool,
}

impl Budget {
    /// `measure` returns the number of bytes that a piece of JSON uses up, which is at most four times its length.
    pub const fn new(bytes: usize, measure: fn(&str) -> usize) -> Self {
        Self { remaining_bytes: bytes, measure, has_items: false }
    }

    /// Moves one part in `divisor` of this budget into a new one.
    pub(crate) fn split_off(&mut self, divisor: usize) -> Self {
        let bytes = self.remaining_bytes / divisor;
        self.remaining_bytes -= bytes;
        Self::new(bytes, self.measure)
    }

    /// Whether JSON of `length` bytes fits, whatever its content.
    pub(crate) fn fits_worst_case(&self, length: usize) -> bool {
        length <= self.remaining_bytes / 4
    }

    /// Returns whether an item of `bytes` belongs on the page. The first item always does, so that paging advances.
    /// After one item is rejected, all later ones are.
    pub(crate) fn consume(&mut self, bytes: usize) -> bool {
        let is_accepted = !std::mem::replace(&mut self.has_items, true) || bytes <= self.remaining_bytes;
        self.remaining_bytes = self.remaining_bytes.saturating_sub(bytes);
        is_accepted
    }

    /// Like [`Budget::consume`], for the JSON of `item` and the comma after it.
    pub(crate) fn consume_item(&mut self, item: &impl Serialize) -> bool {
        self.fits_worst_case(canvas::MAX_BYTES)
            || self.consume((self.measure)(&serde_json::to_string(item).expect("responses have only string keys")) + 2)
    }

    /// The part of `text` from the byte `offset` that fits as a JSON string, and the offset of the rest if there is any.
    pub(crate) fn take_text(mut self, text: &str, offset: usize) -> (&str, Option<usize>) {
        const CHUNK_BYTES: usize = 256;
        let start = text.floor_char_boundary(offset);
        let mut end = start;
        while end < text.len() {
            let chunk_end = text.floor_char_boundary(end + CHUNK_BYTES);
            if !self.consume_item(&&text[end..chunk_end]) {
                break;
            }
            end = chunk_end;
        }
        (&text[start..end], get_next_offset(end, 0, text.len()))
    }

    /// The leading `items` that belong on the page.
    pub(crate) fn take_items<T: Serialize>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        items.into_iter().take_while(|item| self.consume_item(item)).collect()
    }
}

/// The offset of the page after one that has `item_count` of `total` items from `offset`, unless it is the last.
pub(crate) fn get_next_offset(offset: usize, item_count: usize, total: usize) -> Option<usize> {
    Some(offset.saturating_add(item_count)).filter(|&next_offset| next_offset < total)
}
