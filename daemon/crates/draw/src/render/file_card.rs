//! Draws the content of file cards: an image, an excerpt of a note, or another canvas.

use super::painter::Painter;
use super::shapes::{CARD_RADIUS, Icon};
use super::surface::{Fill, Geometry, create_point};
use crate::size::INSET;
use crate::text::TextStyle;
use canvas::{Node, Rect};
use notes::{FileKind, Unavailable, Vault};

/// The height of the header that shows the file's name.
const HEADER_HEIGHT: f64 = 36.0;
const HEADER_STYLE: TextStyle = TextStyle { bold: true, ..TextStyle::new(14.0, 20.0) };
/// A lower card shows only the file's name.
const MIN_CONTENT_HEIGHT: f64 = HEADER_HEIGHT + 44.0;
/// The height that a placeholder needs for its icon, a title of two lines, and its detail.
const MIN_DETAIL_HEIGHT: f64 = 120.0;

impl Painter<'_> {
    pub(super) fn draw_file_card(&mut self, node: &Node, path: &str, subpath: &str) {
        let (kind, title) = (FileKind::from_path(path), notes::get_title(path, subpath));
        let result = match kind {
            FileKind::Image => self.draw_image_card(node.rect, path),
            FileKind::Note if self.is_text_legible(TextStyle::BODY) => {
                self.draw_note_card(node.rect, &title, path, subpath)
            }
            FileKind::Canvas => self.draw_canvas_card(node.rect, title.trim_end_matches(".canvas"), path),
            _ => Ok(false),
        };
        let (title, detail) = match result {
            Ok(true) => return,
            Ok(false) | Err(Unavailable::NotShared) => (title, notes::get_directory(path).to_owned()),
            // A low placeholder has no detail line, and its title would suggest that the section exists.
            Err(reason @ (Unavailable::HeadingNotFound | Unavailable::BlockNotFound))
                if node.rect.height < MIN_DETAIL_HEIGHT =>
            {
                (format!("{reason}: {title}"), String::new())
            }
            Err(reason) => (title, reason.to_string()),
        };
        self.draw_placeholder(node, if kind == FileKind::Image { Icon::Image } else { Icon::Note }, &title, &detail);
    }

    /// Like the other `draw_…_card` methods, it returns whether it drew the content.
    fn draw_image_card(&mut self, card: Rect, path: &str) -> Result<bool, Unavailable> {
        // An image of under 8 output pixels is not loaded.
        if card.width.max(card.height) * self.scale < 8.0 {
            return Ok(false);
        }
        let Some(image) = self.attachments.load_image(path) else {
            return self.attachments.read_file(path).map(|_| false);
        };
        self.attachments.consume_budget(&image);
        let area = card.inflated(-1.0);
        let destination = image.center_in(area, (area.width / image.width).min(area.height / image.height));
        Ok(self.surface.draw_image(&image, destination, area, CARD_RADIUS - 1.0))
    }

    fn draw_note_card(&mut self, card: Rect, title: &str, path: &str, subpath: &str) -> Result<bool, Unavailable> {
        let excerpt = notes::read_excerpt(&self.attachments, path, subpath)?;
        if card.height >= MIN_CONTENT_HEIGHT {
            let body = self.draw_file_header(card, title);
            self.draw_note_excerpt(&excerpt, path, body);
        }
        Ok(card.height >= MIN_CONTENT_HEIGHT)
    }

    fn draw_canvas_card(&mut self, card: Rect, title: &str, path: &str) -> Result<bool, Unavailable> {
        if card.height < MIN_CONTENT_HEIGHT || !self.can_nest_canvas() {
            return Ok(false);
        }
        self.attachments.load_canvas(path)?;
        let body = self.draw_file_header(card, title);
        self.draw_canvas_file(path, body.inflated(-2.0));
        Ok(true)
    }

    /// A nested canvas shows the canvases in it only by name, as in the editor.
    fn can_nest_canvas(&self) -> bool {
        self.attachments.canvas_paths.len() == 1
    }

    pub(super) fn draw_canvas_file(&mut self, path: &str, area: Rect) {
        if self.can_nest_canvas()
            && let Ok(canvas) = self.attachments.load_canvas(path)
        {
            self.attachments.canvas_paths.push(path.to_owned());
            self.draw_nested_canvas(&canvas, area);
            self.attachments.canvas_paths.pop();
        }
    }

    /// Returns the area below the header.
    fn draw_file_header(&mut self, card: Rect, title: &str) -> Rect {
        let color = self.palette.muted;
        self.draw_icon(Icon::Note, Rect::new(card.x + INSET.0, card.y + 11.0, 15.0, 15.0), color);
        let origin = create_point(card.x + INSET.0 + 22.0, card.y + 8.5);
        self.draw_single_line(title, HEADER_STYLE, origin, card.width - 2.0 * INSET.0 - 22.0, color);
        let separator = Rect { y: card.y + HEADER_HEIGHT, height: 1.0, ..card.inflated(-1.0) };
        self.surface.draw_geometry(&Geometry::Rect(separator, 0.0), Some(Fill { color, opacity: 0.25 }), None);
        Rect { y: separator.y, height: card.height - HEADER_HEIGHT, ..card }
    }
}
