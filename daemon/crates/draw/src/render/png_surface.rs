//! The PNG surface.

use super::glyphs::{GlyphCache, Sprite};
use super::hairline::stroke_hairline;
use super::image::Image;
use super::shapes;
use super::surface::{Fill, Geometry, PathCommand, Stroke, Surface, Viewport, intersect_rects};
use crate::style::Rgb;
use crate::text::{PositionedGlyph, Run};
use canvas::{Point, Rect};
use png::{BitDepth, ColorType, DeflateCompression, Encoder, Filter};
use resvg::tiny_skia::{
    self as skia, FillRule, FilterQuality, LineCap, LineJoin, Paint, PathBuilder, Pattern, Pixmap, SpreadMode,
    StrokeDash, Transform,
};
use std::rc::Rc;

pub(super) struct PngSurface {
    pixmap: Pixmap,
    is_opaque: bool,
    viewport: Viewport,
    outer_viewports: Vec<Viewport>,
    text_clip: Option<Rect>,
    glyphs: GlyphCache,
    /// The most recently rasterized image and its width, cached for tiled backgrounds.
    last_image: Option<(Rc<Image>, f64, Option<Pixmap>)>,
}

impl PngSurface {
    pub fn new(frame: Rect, scale: f64, background: Option<Rgb>) -> Self {
        let [width, height] = [frame.width, frame.height].map(|side| (side * scale).round().max(1.0) as u32);
        let mut pixmap = Pixmap::new(width, height).expect("the scale keeps a picture within its limits");
        if let Some([red, green, blue]) = background {
            pixmap.fill(skia::Color::from_rgba8(red, green, blue, 255));
        }
        Self {
            pixmap,
            is_opaque: background.is_some(),
            viewport: Viewport::new(frame, scale),
            outer_viewports: Vec::new(),
            text_clip: None,
            glyphs: GlyphCache::default(),
            last_image: None,
        }
    }

    pub fn size(&self) -> (u32, u32) {
        (self.pixmap.width(), self.pixmap.height())
    }

    pub fn encode(self) -> Vec<u8> {
        let (width, height) = self.size();
        let pixels = if self.is_opaque {
            let mut pixels = self.pixmap.take();
            let pixel_count = pixels.len() / 4;
            for index in 0..pixel_count {
                pixels.copy_within(index * 4..index * 4 + 4, index * 3);
            }
            pixels.truncate(pixel_count * 3);
            pixels
        } else {
            self.pixmap.take_demultiplied()
        };
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, width, height);
        encoder.set_color(if self.is_opaque { ColorType::Rgb } else { ColorType::Rgba });
        encoder.set_depth(BitDepth::Eight);
        // Higher levels take several times as long to save a quarter.
        encoder.set_deflate_compression(DeflateCompression::Level(1));
        // Repeated glyphs compress best unfiltered; photographs need the Paeth filter.
        encoder.set_filter(if self.last_image.is_some() { Filter::Paeth } else { Filter::NoFilter });
        (encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)))
            .expect("the pixel count matches the header, and writing to a Vec cannot fail");
        file
    }

    fn build_path(&self, geometry: &Geometry) -> Option<skia::Path> {
        let commands = geometry.to_commands();
        let mut path = PathBuilder::with_capacity(commands.len(), 2 * commands.len());
        let (mut start, mut pen) = (Point::default(), Point::default());
        for command in commands.iter() {
            match *command {
                PathCommand::MoveTo(to) => {
                    let (x, y) = self.to_clamped_pixels(to);
                    path.move_to(x, y);
                    (start, pen) = (to, to);
                }
                PathCommand::LineTo(to) => self.add_curve(&mut path, [std::mem::replace(&mut pen, to); 2], [to; 2]),
                PathCommand::CubicTo(first, second, to) => {
                    self.add_curve(&mut path, [std::mem::replace(&mut pen, to), first], [second, to]);
                }
                PathCommand::Close => {
                    self.add_curve(&mut path, [pen; 2], [start; 2]);
                    path.close();
                }
            }
        }
        path.finish()
    }

    /// The rectangle to which paths are clamped. tiny-skia fails on distant points, and would compute every
    /// off-screen dash.
    fn clamp_bounds(&self) -> Rect {
        self.viewport.frame.inflated(500.0 / self.viewport.scale)
    }

    fn to_clamped_pixels(&self, position: Point) -> (f32, f32) {
        let bounds = self.clamp_bounds();
        self.viewport.to_output(Point {
            x: position.x.clamp(bounds.x, bounds.right()),
            y: position.y.clamp(bounds.y, bounds.bottom()),
        })
    }

    /// Adds a cubic curve, replacing its off-screen parts by line segments.
    fn add_curve(&self, path: &mut PathBuilder, [a, b]: [Point; 2], [c, d]: [Point; 2]) {
        let hull = [b, c, d].iter().fold(Rect::new(a.x, a.y, 0.0, 0.0), |all, position| {
            all.union(&Rect::new(position.x, position.y, 0.0, 0.0))
        });
        let is_in_bounds = self.clamp_bounds().contains(&hull);
        if (is_in_bounds && a == b && c == d)
            || !hull.intersects(&self.viewport.frame.inflated(20.0 / self.viewport.scale)) && !is_in_bounds
        {
            let (x, y) = self.to_clamped_pixels(d);
            path.line_to(x, y);
        } else if is_in_bounds {
            let [b, c, d] = [b, c, d].map(|position| self.viewport.to_output(position));
            path.cubic_to(b.0, b.1, c.0, c.1, d.0, d.1);
        } else {
            let compute_midpoint = |from, to| shapes::interpolate_point(from, to, 0.5);
            let (ab, bc, cd) = (compute_midpoint(a, b), compute_midpoint(b, c), compute_midpoint(c, d));
            let (before, after) = (compute_midpoint(ab, bc), compute_midpoint(bc, cd));
            self.add_curve(path, [a, ab], [before, compute_midpoint(before, after)]);
            self.add_curve(path, [compute_midpoint(before, after), after], [cd, d]);
        }
    }
}

pub(super) fn create_paint(Fill { color: [red, green, blue], opacity }: Fill) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (opacity * 255.0).round() as u8);
    paint
}

impl Surface for PngSurface {
    fn draw_geometry(&mut self, geometry: &Geometry, fill: Option<Fill>, stroke: Option<Stroke>) {
        let Some(path) = self.build_path(geometry) else { return };
        if let Some(fill) = fill {
            self.pixmap.fill_path(&path, &create_paint(fill), FillRule::Winding, Transform::identity(), None);
        }
        if let Some(Stroke { color, width, dash }) = stroke {
            let width = (width * self.viewport.scale) as f32;
            if width <= 1.001 && dash.is_none() {
                return stroke_hairline(&mut self.pixmap, &path, color);
            }
            let dash =
                dash.and_then(|lengths| StrokeDash::new(lengths.map(|length| length as f32 * width).into(), 0.0));
            let (line_cap, line_join) = (LineCap::Round, LineJoin::Round);
            let stroke = skia::Stroke { width, dash, line_cap, line_join, ..Default::default() };
            self.pixmap.stroke_path(&path, &create_paint(Fill::solid(color)), &stroke, Transform::identity(), None);
        }
    }

    fn push_viewport(&mut self, frame: Rect, destination: Rect) {
        self.outer_viewports.push(self.viewport);
        self.viewport = self.viewport.create_nested(frame, destination);
    }

    fn pop_viewport(&mut self) {
        self.viewport = self.outer_viewports.pop().expect("pop_viewport follows push_viewport");
    }

    fn set_text_clip(&mut self, clip: Option<Rect>) {
        self.text_clip = clip;
    }

    fn draw_text(&mut self, run: &Run, origin: Point, color: Rgb) {
        let clip = self.text_clip.map_or(self.viewport.frame, |clip| intersect_rects(clip, self.viewport.frame));
        let (left, top) = self.viewport.to_output(Point { x: clip.x, y: clip.y });
        let (right, bottom) = self.viewport.to_output(Point { x: clip.right(), y: clip.bottom() });
        let (width, height) = self.size();
        let clip_rect = [left as i32, top as i32, (right as i32).min(width as i32), (bottom as i32).min(height as i32)];
        let (x, baseline) =
            self.viewport.to_output(Point { x: origin.x + f64::from(run.x), y: origin.y + f64::from(run.baseline) });
        let scale = self.viewport.scale as f32;
        let size = run.size * scale;
        if !(top - 2.0 * size..bottom + 2.0 * size).contains(&baseline) {
            return;
        }
        for glyphs in &run.glyphs {
            for &PositionedGlyph { id, x: x_offset, y: y_offset, .. } in &glyphs.positions {
                let x = x + x_offset * scale;
                if (left - 4.0 * size..right + size).contains(&x)
                    && let Some(sprite) = self.glyphs.get_sprite(glyphs, id, size, x - x.floor(), color)
                {
                    // A baseline on a whole pixel keeps small text sharp.
                    let y = baseline.round() + (y_offset * scale).round();
                    blit_sprite(&mut self.pixmap, sprite, x.floor() as i32, y as i32, clip_rect);
                }
            }
        }
    }

    fn draw_image(&mut self, image: &Rc<Image>, destination: Rect, clip_rect: Rect, radius: f64) -> bool {
        let width = destination.width * self.viewport.scale;
        if !self
            .last_image
            .as_ref()
            .is_some_and(|(last, last_width, _)| Rc::ptr_eq(last, image) && *last_width == width)
        {
            self.last_image = Some((image.clone(), width, image.rasterize(width)));
        }
        let visible_rect = intersect_rects(destination, clip_rect);
        // Round the corners only if the image fills `clip_rect`.
        let radius = if destination.inflated(radius / 2.0).contains(&clip_rect) { radius } else { 0.0 };
        let (Some((.., Some(pixels))), Some(path)) =
            (&self.last_image, self.build_path(&Geometry::Rect(visible_rect, radius)))
        else {
            return false;
        };
        let (x, y) = self.viewport.to_output(Point { x: destination.x, y: destination.y });
        let scale_x = width as f32 / pixels.width() as f32;
        let scale_y = (destination.height * self.viewport.scale) as f32 / pixels.height() as f32;
        let transform = Transform::from_row(scale_x, 0.0, 0.0, scale_y, x, y);
        let shader = Pattern::new(pixels.as_ref(), SpreadMode::Pad, FilterQuality::Bilinear, 1.0, transform);
        // Anti-aliased edges would show as seams between tiles.
        let paint = Paint { shader, anti_alias: radius > 0.0, ..Paint::default() };
        self.pixmap.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None);
        true
    }
}

/// Blends `sprite` onto `pixmap` inside `clip_rect` (left, top, right, bottom). For glyph-sized sprites this is
/// faster than setting up `Pixmap::draw_pixmap`.
fn blit_sprite(pixmap: &mut Pixmap, sprite: &Sprite, x: i32, y: i32, clip_rect: [i32; 4]) {
    let (x, y, width) = (x + sprite.left, y + sprite.top, sprite.pixels.width() as i32);
    let (left, right) = (x.max(clip_rect[0]), (x + width).min(clip_rect[2]));
    let stride = pixmap.width() as usize;
    let (target, source) = (pixmap.data_mut().as_chunks_mut::<4>().0, sprite.pixels.data().as_chunks::<4>().0);
    if left >= right {
        return;
    }
    for row in y.max(clip_rect[1])..(y + sprite.pixels.height() as i32).min(clip_rect[3]) {
        let target = &mut target[row as usize * stride + left as usize..][..(right - left) as usize];
        let source = &source[((row - y) * width + left - x) as usize..];
        for (target_pixel, source_pixel) in
            target.iter_mut().zip(source).filter(|(_, source_pixel)| source_pixel[3] > 0)
        {
            let inverse_alpha = 255 - u16::from(source_pixel[3]);
            *target_pixel = std::array::from_fn(|position| {
                source_pixel[position]
                    .saturating_add(((u16::from(target_pixel[position]) * inverse_alpha + 127) / 255) as u8)
            });
        }
    }
}
