//! Rasterizes COLR glyphs, the emoji format of Windows and recent Linux desktops.

use super::glyphs::{Sprite, build_glyph_outline};
use crate::style::Rgb;
use resvg::tiny_skia::{
    self as skia, BlendMode, Color, FillRule, GradientStop, LinearGradient, Mask, Paint, PathBuilder, Pixmap,
    PixmapPaint, RadialGradient, Shader, SpreadMode, Transform,
};
use skrifa::MetadataProvider;
use skrifa::color::{self, Brush, ColorPainter, ColorStop, CompositeMode};
use skrifa::prelude::{FontRef, GlyphId, LocationRef, NormalizedCoord};
use skrifa::raw::types::{BoundingBox, Point};

/// `to_pixels` maps font units to pixels relative to the glyph's origin.
pub(super) fn rasterize_color_glyph(
    font: &FontRef,
    axes: &[NormalizedCoord],
    glyph: GlyphId,
    to_pixels: Transform,
    units_per_em: f32,
    text_color: Rgb,
) -> Option<Sprite> {
    let color_glyph = font.color_glyphs().get(glyph)?;
    let size = units_per_em * to_pixels.sx;
    let mut sprite = Sprite::with_bounds(-0.2 * size, -1.2 * size, 2.2 * size, 0.5 * size)?;
    let palettes = font.color_palettes();
    let mut layers = LayerStack {
        font,
        axes,
        palette: palettes.get(0).map(|palette| palette.colors().to_vec()).unwrap_or_default(),
        text_color,
        transforms: vec![sprite.to_local_transform(to_pixels)],
        clips: Vec::new(),
        pixels: &mut sprite.pixels,
        lower_layers: Vec::new(),
    };
    color_glyph.paint(LocationRef::new(axes), &mut layers).ok()?;
    Some(sprite)
}

struct LayerStack<'a> {
    font: &'a FontRef<'a>,
    axes: &'a [NormalizedCoord],
    palette: Vec<color::Color>,
    text_color: Rgb,
    transforms: Vec<Transform>,
    clips: Vec<Mask>,
    /// The top layer.
    pixels: &'a mut Pixmap,
    /// Each layer with the blend mode for compositing the next layer onto it.
    lower_layers: Vec<(Pixmap, BlendMode)>,
}

impl LayerStack<'_> {
    fn transform(&self) -> Transform {
        self.transforms.last().copied().unwrap_or_default()
    }

    fn push_clip(&mut self, path: Option<skia::Path>) {
        let mut mask = Mask::new(self.pixels.width(), self.pixels.height()).expect("a sprite has pixels");
        if let Some(path) = path {
            mask.fill_path(&path, FillRule::Winding, true, self.transform());
        }
        for (inner, outer) in mask.data_mut().iter_mut().zip(self.clips.last().map_or(&[][..], Mask::data)) {
            *inner = (*inner).min(*outer);
        }
        self.clips.push(mask);
    }

    fn resolve_color(&self, index: u16, alpha: f32) -> Color {
        let [red, green, blue] = self.text_color;
        let mut color = match self.palette.get(usize::from(index)) {
            Some(entry) => Color::from_rgba8(entry.red, entry.green, entry.blue, entry.alpha),
            None => Color::from_rgba8(red, green, blue, 255),
        };
        color.apply_opacity(alpha);
        color
    }

    fn create_shader(&self, brush: Brush) -> Option<Shader<'static>> {
        let to_point = |point: Point<f32>| skia::Point::from_xy(point.x, point.y);
        let convert_stops = |stops: &[ColorStop]| {
            stops
                .iter()
                .map(|stop| GradientStop::new(stop.offset, self.resolve_color(stop.palette_index, stop.alpha)))
                .collect()
        };
        match brush {
            Brush::Solid { palette_index, alpha } => Some(Shader::SolidColor(self.resolve_color(palette_index, alpha))),
            Brush::LinearGradient { p0, p1, color_stops, .. } => LinearGradient::new(
                to_point(p0),
                to_point(p1),
                convert_stops(color_stops),
                SpreadMode::Pad,
                self.transform(),
            ),
            Brush::RadialGradient { c0, r0, c1, r1, color_stops, .. } => RadialGradient::new(
                to_point(c0),
                r0,
                to_point(c1),
                r1,
                convert_stops(color_stops),
                SpreadMode::Pad,
                self.transform(),
            ),
            // At text sizes, the first stop approximates a sweep gradient.
            Brush::SweepGradient { color_stops, .. } => {
                color_stops.first().map(|stop| Shader::SolidColor(self.resolve_color(stop.palette_index, stop.alpha)))
            }
        }
    }
}

impl ColorPainter for LayerStack<'_> {
    fn push_transform(&mut self, transform: color::Transform) {
        self.transforms.push(self.transform().pre_concat(Transform::from_row(
            transform.xx,
            transform.yx,
            transform.xy,
            transform.yy,
            transform.dx,
            transform.dy,
        )));
    }

    fn pop_transform(&mut self) {
        self.transforms.pop();
    }

    fn push_clip_glyph(&mut self, glyph: GlyphId) {
        self.push_clip(build_glyph_outline(self.font, self.axes, glyph));
    }

    fn push_clip_box(&mut self, area: BoundingBox<f32>) {
        self.push_clip(
            skia::Rect::from_ltrb(area.x_min, area.y_min, area.x_max, area.y_max).map(PathBuilder::from_rect),
        );
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn fill(&mut self, brush: Brush) {
        let bounds = skia::Rect::from_xywh(0.0, 0.0, self.pixels.width() as f32, self.pixels.height() as f32);
        if let (Some(bounds), Some(shader)) = (bounds, self.create_shader(brush)) {
            self.pixels.fill_rect(
                bounds,
                &Paint { shader, ..Paint::default() },
                Transform::identity(),
                self.clips.last(),
            );
        }
    }

    fn push_layer(&mut self, mode: CompositeMode) {
        let blend_mode = match mode {
            CompositeMode::SrcIn => BlendMode::SourceIn,
            CompositeMode::DestIn => BlendMode::DestinationIn,
            CompositeMode::SoftLight => BlendMode::SoftLight,
            CompositeMode::Multiply => BlendMode::Multiply,
            _ => BlendMode::SourceOver,
        };
        self.lower_layers.push((self.pixels.clone(), blend_mode));
        self.pixels.fill(Color::TRANSPARENT);
    }

    fn pop_layer(&mut self) {
        let Some((lower_layers, blend_mode)) = self.lower_layers.pop() else { return };
        let above = std::mem::replace(self.pixels, lower_layers);
        let paint = PixmapPaint { blend_mode, ..PixmapPaint::default() };
        self.pixels.draw_pixmap(0, 0, above.as_ref(), &paint, Transform::identity(), None);
    }
}
