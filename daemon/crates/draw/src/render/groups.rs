//! Draws groups: the fill, the background image, the border and the label.

use super::painter::Painter;
use super::surface::{Fill, Geometry, create_point};
use super::view::compute_group_label_rect;
use crate::size::GROUP_LABEL;
use crate::text::TextStyle;
use canvas::{BackgroundStyle, Content, Node, Rect};

const GROUP_RADIUS: f64 = 12.0;
/// A repeated background is enlarged until it has no more tiles than this.
const MAX_TILES: f64 = 400.0;
/// When a group's label would be smaller than this in output pixels, it is enlarged to `OVERVIEW_FONT_SIZE`.
const MIN_LABEL_FONT_SIZE: f64 = 8.0;
const OVERVIEW_FONT_SIZE: f64 = 12.0;
/// A group that is narrower than this in output pixels gets no enlarged label.
const MIN_OVERVIEW_GROUP_WIDTH: f64 = 40.0;

impl Painter<'_> {
    pub(super) fn draw_group(&mut self, group: &Node) {
        let outline = Geometry::Rect(group.rect, GROUP_RADIUS);
        let colors = self.palette.derive_colors(&group.color);
        self.surface.draw_geometry(&outline, Some(colors.group_fill), None);
        self.draw_group_background(group, group.rect);
        if let Some(border) = self.create_border_stroke(group, colors.border, 1.5) {
            self.surface.draw_geometry(&outline, None, Some(border));
        }
    }

    /// Fills `area` with the group's background image, if it has one.
    pub(super) fn draw_group_background(&mut self, group: &Node, area: Rect) {
        let Content::Group { background: Some(file), background_style, .. } = &group.content else { return };
        let Some(image) = self.attachments.load_image(file) else { return };
        self.attachments.consume_budget(&image);
        let (scale_x, scale_y) = (area.width / image.width, area.height / image.height);
        let tiles = match background_style.unwrap_or(BackgroundStyle::Cover) {
            BackgroundStyle::Cover => vec![image.center_in(area, scale_x.max(scale_y))],
            BackgroundStyle::Ratio => vec![image.center_in(area, scale_x.min(scale_y))],
            BackgroundStyle::Repeat => {
                let tile_scale = (scale_x * scale_y / MAX_TILES).sqrt().max(scale_x.max(scale_y) / MAX_TILES).max(1.0);
                let (width, height) = (image.width * tile_scale, image.height * tile_scale);
                let list_indices = |count: f64| (0..(count / tile_scale).ceil() as u32).map(f64::from);
                let create_tile =
                    |column: f64, row: f64| Rect::new(area.x + column * width, area.y + row * height, width, height);
                list_indices(scale_y)
                    .flat_map(|row| list_indices(scale_x).map(move |column| create_tile(column, row)))
                    .collect()
            }
        };
        for tile in tiles {
            self.surface.draw_image(&image, tile, area, GROUP_RADIUS);
        }
    }

    pub(super) fn draw_group_label(&mut self, group: &Node) {
        if let Some(rect) = compute_group_label_rect(group) {
            self.draw_label_in(group, rect, 1.0);
        }
    }

    /// In a picture too small for normal labels, draws legible ones on top. `groups` is sorted by descending area,
    /// and a label that would cover an earlier one is omitted.
    pub(super) fn draw_overview_labels(&mut self, groups: &[&Node], frame: Rect) {
        let font_size = f64::from(GROUP_LABEL.size) * self.scale;
        if font_size >= MIN_LABEL_FONT_SIZE {
            return;
        }
        let (magnification, min_width) = (OVERVIEW_FONT_SIZE / font_size, MIN_OVERVIEW_GROUP_WIDTH / self.scale);
        let mut occupied: Vec<Rect> = Vec::new();
        for group in groups.iter().filter(|group| group.rect.width >= min_width) {
            let Some(label) = compute_group_label_rect(group) else { continue };
            let (width, height) = (
                (label.width * magnification).min(group.rect.width.max(2.0 * min_width)),
                label.height * magnification,
            );
            let x = group.rect.x.min(frame.right() - width).max(frame.x);
            let candidates = [group.rect.y - height, group.rect.y].map(|y| Rect::new(x, y.max(frame.y), width, height));
            if let Some(rect) = candidates.into_iter().find(|rect| !occupied.iter().any(|other| other.intersects(rect)))
            {
                self.draw_label_in(group, rect, magnification);
                occupied.push(Rect { height: height * 0.85, ..rect });
            }
        }
    }

    fn draw_label_in(&mut self, group: &Node, rect: Rect, magnification: f64) {
        let Content::Group { label: Some(label), .. } = &group.content else { return };
        let fill = Fill::solid(self.palette.derive_colors(&group.color).label_fill);
        self.surface.draw_geometry(
            &Geometry::Rect(Rect { height: rect.height - 6.0 * magnification, ..rect }, 6.0 * magnification),
            Some(fill),
            None,
        );
        let style =
            TextStyle::new(GROUP_LABEL.size * magnification as f32, GROUP_LABEL.line_height * magnification as f32);
        let origin = create_point(rect.x + 10.0 * magnification, rect.y + 3.0 * magnification);
        self.draw_single_line(label, style, origin, rect.width - 18.0 * magnification, self.palette.text);
    }
}
