//! Draws the display items of [`crate::text`].

use super::painter::Painter;
use super::shapes;
use super::surface::{Fill, Geometry, PathCommand, Stroke, create_point, intersect_rects};
use crate::style::{self, Rgb};
use crate::text::{
    ColorRole, DisplayItem, FORMULA_SCALE, FormulaPlacement, FormulaShape, Inline, Marks, Run, TextLayout, TextStyle,
};
use canvas::{Point, Rect};
use ratex_types::path_command::PathCommand as OutlineCommand;

const HIGHLIGHT_FILL: Fill = Fill { color: [255, 208, 0], opacity: 0.4 };

type MarkPredicate = fn(Marks) -> bool;

impl Painter<'_> {
    /// Draws `items`, whose coordinates are relative to `origin`, inside `clip`.
    pub(super) fn draw_display_items(&mut self, items: &[DisplayItem], origin: Point, clip: Rect, is_truncated: bool) {
        for item in items {
            self.draw_non_text_item(item, origin, clip);
        }
        self.draw_text_decorations(items, origin, clip);
        let overflows_clip = |run: &Run| origin.x + f64::from(run.x + run.width) > clip.right();
        self.surface.set_text_clip((is_truncated || iter_runs(items).any(overflows_clip)).then_some(clip));
        self.draw_runs(items, origin, self.palette.text);
        self.surface.set_text_clip(None);
    }

    /// Draws the text in `items`. Text without a colour of its own gets `default_color`.
    pub(super) fn draw_runs(&mut self, items: &[DisplayItem], origin: Point, default_color: Rgb) {
        for run in iter_runs(items).filter(|run| !run.marks.padding && !run.text.trim().is_empty()) {
            self.missing_characters.extend(&run.missing);
            self.surface.draw_text(run, origin, self.resolve_text_color(run.marks, run.color_role, default_color));
        }
    }

    fn resolve_text_color(&self, marks: Marks, color_role: ColorRole, default_color: Rgb) -> Rgb {
        match marks.color {
            Some(color) => self.palette.ensure_contrast(color, 3.0),
            None if marks.link || marks.tag => self.palette.accent,
            None if color_role == ColorRole::Text => default_color,
            None => self.resolve_fill(color_role).color,
        }
    }

    fn resolve_fill(&self, color_role: ColorRole) -> Fill {
        let palette = self.palette;
        let resolve_hue =
            |hue: u8| hue.checked_sub(1).map_or(palette.blue, |index| palette.presets[usize::from(index)]);
        let (color, opacity) = match color_role {
            ColorRole::Text => (palette.text, 1.0),
            ColorRole::Muted => (palette.muted, 1.0),
            ColorRole::Rule => (palette.muted, 0.3),
            ColorRole::Accent => (palette.accent, 1.0),
            ColorRole::Panel => (palette.muted, 0.12),
            ColorRole::Hue(hue) => (resolve_hue(hue), 1.0),
            ColorRole::HuePanel(hue) => (resolve_hue(hue), 0.1),
            ColorRole::Token(hue) => (style::mix_colors(resolve_hue(hue), palette.text, 0.7), 1.0),
        };
        Fill { color, opacity }
    }

    fn fill_clipped(&mut self, rect: Rect, radius: f64, fill: Fill, clip: Rect) {
        let visible = intersect_rects(rect, clip);
        if visible.area() > 0.0 {
            self.surface.draw_geometry(&Geometry::Rect(visible, radius), Some(fill), None);
        }
    }

    /// Strokes a polyline whose `offsets` are relative to the top left corner of `rect`.
    fn stroke_polyline(&mut self, rect: Rect, offsets: &[(f64, f64)], color: Rgb) {
        let points: Vec<Point> = offsets.iter().map(|(x, y)| create_point(rect.x + x, rect.y + y)).collect();
        self.surface.draw_geometry(
            &Geometry::Path(shapes::build_polyline(&points)),
            None,
            Some(self.create_solid_stroke(color, 1.8)),
        );
    }

    fn draw_non_text_item(&mut self, item: &DisplayItem, origin: Point, clip: Rect) {
        let translate_rect = |rect: &Rect| rect.translated(origin.x, origin.y);
        match item {
            DisplayItem::Text(_) => {}
            DisplayItem::Formula(placement) if translate_rect(&placement.rect).right() > clip.right() + 1.0 => {}
            DisplayItem::Formula(placement) => self.draw_formula(placement, origin),
            DisplayItem::Fill { rect, radius, color_role } => {
                self.fill_clipped(translate_rect(rect), *radius, self.resolve_fill(*color_role), clip)
            }
            DisplayItem::Bullet(rect) => {
                self.fill_clipped(translate_rect(rect), 2.5, Fill::solid(self.palette.muted), clip)
            }
            DisplayItem::Checkbox { rect, .. } | DisplayItem::Chevron { rect, .. }
                if !clip.contains(&translate_rect(rect)) => {}
            DisplayItem::Checkbox { rect, state: ' ' } => {
                let stroke = self.create_solid_stroke(self.palette.muted, 1.2);
                self.surface.draw_geometry(
                    &Geometry::Rect(translate_rect(rect).inflated(-0.6), 4.0),
                    None,
                    Some(stroke),
                );
            }
            DisplayItem::Checkbox { rect, .. } => {
                self.fill_clipped(translate_rect(rect), 4.0, Fill::solid(self.palette.accent), clip);
                self.stroke_polyline(translate_rect(rect), &[(4.0, 8.5), (7.0, 11.5), (12.0, 5.0)], self.palette.card);
            }
            DisplayItem::Chevron { rect, is_expanded, color_role } => {
                let offsets =
                    [(5.0, 3.0), (9.0, 7.0), (5.0, 11.0)].map(|(x, y)| if *is_expanded { (y, x) } else { (x, y) });
                self.stroke_polyline(translate_rect(rect), &offsets, self.resolve_fill(*color_role).color);
            }
            DisplayItem::Image { rect, source } => {
                if let Some(image) = self.attachments.load_image(source) {
                    self.attachments.consume_budget(&image);
                    self.surface.draw_image(&image, translate_rect(rect), clip, 0.0);
                }
            }
            DisplayItem::Canvas { rect, path } => self.draw_canvas_file(path, translate_rect(rect)),
            DisplayItem::Diagram { rect, diagram } => {
                _ = self.draw_nested_canvas(&diagram.canvas, translate_rect(rect))
            }
        }
    }

    fn draw_formula(&mut self, placement: &FormulaPlacement, origin: Point) {
        let default_color = self.resolve_text_color(placement.marks, placement.color_role, self.palette.text);
        let (rect, size) = (placement.rect.translated(origin.x, origin.y), f64::from(placement.size));
        for shape in placement.formula.to_shapes() {
            match shape {
                FormulaShape::Outline { commands, x, y, scale, is_filled, color, .. } => {
                    let to_point = |dx: f64, dy: f64| {
                        create_point(rect.x + (x + dx * scale) * size, rect.y + (y + dy * scale) * size)
                    };
                    let (path, color) =
                        (Geometry::Path(convert_outline(&commands, to_point)), color.unwrap_or(default_color));
                    let stroke = (!is_filled).then_some(Stroke { color, width: 0.04 * size, dash: None });
                    self.surface.draw_geometry(&path, is_filled.then(|| Fill::solid(color)), stroke);
                }
                FormulaShape::Text { text, x, y, scale, color } => {
                    let style = TextStyle::new((size * scale) as f32 / FORMULA_SCALE, 0.0);
                    let mut layout = TextLayout::for_drawing();
                    layout.layout_paragraph(&Inline::verbatim(&text, Marks::default()), style, 0.0, 0.0, f32::INFINITY);
                    let baseline = iter_runs(&layout.items).next().map_or(0.0, |run| f64::from(run.baseline));
                    self.draw_runs(
                        &layout.items,
                        create_point(rect.x + x * size, rect.y + y * size - baseline),
                        color.unwrap_or(default_color),
                    );
                }
            }
        }
    }

    /// Draws the backgrounds of highlights, code and tags, and underlines, strikethroughs and link areas.
    fn draw_text_decorations(&mut self, items: &[DisplayItem], origin: Point, clip: Rect) {
        let runs: Vec<&Run> = iter_runs(items).collect();
        let backgrounds: [(MarkPredicate, Fill, f64); 3] = [
            (|marks| marks.highlight, HIGHLIGHT_FILL, 2.0),
            (|marks| marks.code && !marks.verbatim, self.resolve_fill(ColorRole::Panel), 4.0),
            (|marks| marks.tag, Fill { color: self.palette.accent, opacity: 0.12 }, 10.0),
        ];
        // `ascent` and `height` are in ems.
        let compute_run_bounds = |first: &Run, last: &Run, ascent: f32, height: f32| {
            let (x, y) = (origin.x + f64::from(first.x), origin.y + f64::from(first.baseline - ascent * first.size));
            Rect::new(x, y, (last.x + last.width - first.x).into(), (height * first.size).into())
        };
        for (has_mark, fill, radius) in backgrounds {
            let is_continuous = |a: &&Run, b: &&Run| has_mark(a.marks) == has_mark(b.marks) && a.baseline == b.baseline;
            for segment in runs.chunk_by(is_continuous) {
                if has_mark(segment[0].marks) && segment.iter().any(|run| !run.marks.padding) {
                    self.fill_clipped(
                        compute_run_bounds(segment[0], segment[segment.len() - 1], 0.95, 1.25),
                        radius,
                        fill,
                        clip,
                    );
                }
            }
        }
        for run in runs {
            if let Some(url) = &run.url {
                self.add_link(intersect_rects(compute_run_bounds(run, run, 0.95, 1.25), clip), url);
            }
            let fill = Fill::solid(self.resolve_text_color(run.marks, run.color_role, self.palette.text));
            for (is_drawn, ascent) in [(run.marks.strike, 0.32), (run.marks.underline || run.marks.link, -0.14)] {
                if is_drawn {
                    self.fill_clipped(compute_run_bounds(run, run, ascent, 0.0625), 0.0, fill, clip);
                }
            }
        }
    }
}

fn iter_runs(items: &[DisplayItem]) -> impl Iterator<Item = &Run> {
    items.iter().filter_map(|item| if let DisplayItem::Text(run) = item { Some(run) } else { None })
}

/// Transforms an outline with `to_point`, and converts its quadratic segments to cubic ones.
fn convert_outline(commands: &[OutlineCommand], to_point: impl Fn(f64, f64) -> Point) -> Vec<PathCommand> {
    let mut current = create_point(0.0, 0.0);
    let convert_command = |command: &OutlineCommand| {
        let command = match *command {
            OutlineCommand::MoveTo { x, y } => PathCommand::MoveTo(to_point(x, y)),
            OutlineCommand::LineTo { x, y } => PathCommand::LineTo(to_point(x, y)),
            OutlineCommand::CubicTo { x1, y1, x2, y2, x, y } => {
                PathCommand::CubicTo(to_point(x1, y1), to_point(x2, y2), to_point(x, y))
            }
            OutlineCommand::QuadTo { x1, y1, x, y } => {
                let (control, end) = (to_point(x1, y1), to_point(x, y));
                let compute_cubic_control =
                    |from: Point| create_point((from.x + 2.0 * control.x) / 3.0, (from.y + 2.0 * control.y) / 3.0);
                PathCommand::CubicTo(compute_cubic_control(current), compute_cubic_control(end), end)
            }
            OutlineCommand::Close => PathCommand::Close,
        };
        if let PathCommand::MoveTo(end) | PathCommand::LineTo(end) | PathCommand::CubicTo(_, _, end) = command {
            current = end;
        }
        command
    };
    commands.iter().map(convert_command).collect()
}
