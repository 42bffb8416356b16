//! Draws cards: the outline, then the text, file or link content.

use super::painter::Painter;
use super::shapes::{self, Icon};
use super::surface::{Fill, create_point};
use crate::convert::get_node_text;
use crate::size::{self, INSET};
use crate::style::{self, Shape};
use crate::text::{Align, TextStyle};
use canvas::{Content, Node, Rect};

const TITLE: TextStyle = TextStyle { bold: true, ..TextStyle::BODY };
const DETAIL: TextStyle = TextStyle::new(13.0, 18.0);
const BORDER_WIDTH: f64 = 2.0;

impl Painter<'_> {
    pub(super) fn draw_card(&mut self, node: &Node) {
        let shape = Shape::from_node(node);
        let (outline, inner_lines) = shapes::build_card_outline(shape, node.rect);
        let colors = self.palette.derive_colors(&node.color);
        let border = self.create_border_stroke(node, colors.border, BORDER_WIDTH);
        if border.is_some() {
            let fill = if style::is_marker(node) { colors.marker_fill } else { colors.fill };
            self.surface.draw_geometry(&outline, Some(Fill::solid(fill)), border);
            if let Some(lines) = inner_lines {
                self.surface.draw_geometry(&lines, None, border);
            }
        }
        match &node.content {
            Content::File { file, subpath } => self.draw_file_card(node, file, subpath.as_deref().unwrap_or_default()),
            Content::Link { url } => {
                let address = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
                let host = address.split(['/', '?', '#']).next().unwrap_or_default();
                self.draw_placeholder(node, Icon::Globe, host.trim_start_matches("www."), url);
                self.add_link(node.rect, url);
            }
            _ => {
                let align = match style::get_attribute(&node.extra, "textAlign") {
                    Some("center") => Align::Center,
                    Some("right") => Align::Right,
                    None if matches!(shape, Shape::Diamond | Shape::Circle) => Align::Center,
                    _ => Align::Start,
                };
                self.draw_markdown(&get_node_text(node), align, shape, node.rect, style::is_vertically_centered(node));
            }
        }
    }

    /// Draws an icon, `title` and `detail` instead of the node's content, omitting what does not fit.
    pub(super) fn draw_placeholder(&mut self, node: &Node, icon: Icon, title: &str, detail: &str) {
        if !self.is_text_legible(TextStyle::BODY) {
            return;
        }
        const ICON_SIZE: f64 = 28.0;
        let rect = node.rect;
        let color = self.palette.derive_colors(&node.color).edge;
        let width = rect.width - 2.0 * INSET.0;
        let lay_out = |text: &str, style: TextStyle| {
            let mut layout = self.create_text_layout();
            let style = TextStyle { align: Align::Center, ..style };
            let height = layout.layout_paragraph(&size::parse_label(text), style, 0.0, 0.0, width as f32);
            (layout.items, if text.is_empty() { 0.0 } else { f64::from(height) })
        };
        let ((title_lines, title_height), (detail_lines, detail_height)) =
            (lay_out(title, TITLE), lay_out(detail, DETAIL));
        let free_height = rect.height - 16.0 - ICON_SIZE - 8.0 - title_height;
        if free_height < 0.0 {
            let center_y = rect.center().y;
            self.draw_icon(icon, Rect::new(rect.x + 12.0, center_y - 9.0, 18.0, 18.0), color);
            return self.draw_single_line(
                title,
                TITLE,
                create_point(rect.x + 38.0, center_y - 12.0),
                rect.width - 48.0,
                self.palette.text,
            );
        }
        let has_detail = detail_height <= free_height;
        let top = rect.y + 8.0 + (free_height - if has_detail { detail_height } else { 0.0 }) / 2.0;
        self.draw_icon(icon, Rect::new(rect.center().x - ICON_SIZE / 2.0, top, ICON_SIZE, ICON_SIZE), color);
        let (left, title_top) = (rect.x + INSET.0, top + ICON_SIZE + 8.0);
        self.draw_runs(&title_lines, create_point(left, title_top), self.palette.text);
        if has_detail {
            self.draw_runs(&detail_lines, create_point(left, title_top + title_height + 2.0), self.palette.muted);
        }
    }

    pub(super) fn draw_icon(&mut self, icon: Icon, square: Rect, color: style::Rgb) {
        self.surface.draw_geometry(
            &shapes::build_icon(icon, square),
            None,
            Some(self.create_solid_stroke(color, square.width / 13.0)),
        );
    }
}
