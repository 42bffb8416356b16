//! Rasterizes glyphs and caches them by font, size and colour.

use super::color_glyph;
use super::png_surface::create_paint;
use super::surface::Fill;
use crate::style::Rgb;
use crate::text::Glyphs;
use foldhash::HashMap;
use resvg::tiny_skia::{FillRule, FilterQuality, Path, PathBuilder, Pixmap, PixmapPaint, Rect, Stroke, Transform};
use skrifa::bitmap::{BitmapData, Origin};
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::prelude::{FontRef, GlyphId, LocationRef, NormalizedCoord, Size};
use skrifa::{MetadataProvider, raw::TableProvider};

/// The number of horizontal subpixel offsets that are cached for a glyph.
const SUBPIXEL_POSITIONS: f32 = 3.0;
const MAX_SPRITES: usize = 8_192;
/// The skew of synthetic italics.
const SLANT: f32 = 0.25;

pub(super) struct Sprite {
    pub pixels: Pixmap,
    /// The offset of the top left pixel from the glyph's origin.
    pub left: i32,
    pub top: i32,
}

impl Sprite {
    /// Creates a transparent sprite. The bounds are in pixels, relative to the glyph's origin.
    pub fn with_bounds(left: f32, top: f32, right: f32, bottom: f32) -> Option<Self> {
        let (left, top) = (left.floor(), top.floor());
        let [width, height] = [right - left, bottom - top].map(|side| (side.ceil() as u32).min(1024));
        Some(Self { pixels: Pixmap::new(width, height)?, left: left as i32, top: top as i32 })
    }

    /// Converts `transform`, whose output is relative to the glyph's origin, to sprite coordinates.
    pub fn to_local_transform(&self, transform: Transform) -> Transform {
        transform.post_translate(-self.left as f32, -self.top as f32)
    }
}

#[derive(PartialEq, Eq, Hash)]
struct SpriteKey {
    font: (u64, u32),
    axes: Vec<i16>,
    synthesis: (bool, bool),
    glyph: u32,
    size: u32,
    subpixel: u8,
    color: Rgb,
}

#[derive(Default)]
pub(super) struct GlyphCache(HashMap<SpriteKey, Option<Sprite>>);

impl GlyphCache {
    /// Returns `None` for an empty glyph. `offset` is the horizontal subpixel offset, from 0 to 1.
    pub fn get_sprite(&mut self, glyphs: &Glyphs, glyph: u32, size: f32, offset: f32, color: Rgb) -> Option<&Sprite> {
        if self.0.len() == MAX_SPRITES {
            self.0.clear();
        }
        let subpixel = (offset * SUBPIXEL_POSITIONS) as u8;
        let (font, axes) = ((glyphs.font.data.id(), glyphs.font.index), glyphs.axes.clone());
        let key = SpriteKey {
            font,
            axes,
            synthesis: (glyphs.embolden, glyphs.slant),
            glyph,
            size: size.to_bits(),
            subpixel,
            color,
        };
        let offset = f32::from(subpixel) / SUBPIXEL_POSITIONS;
        self.0.entry(key).or_insert_with(|| rasterize_glyph(glyphs, GlyphId::new(glyph), size, offset, color)).as_ref()
    }
}

fn rasterize_glyph(glyphs: &Glyphs, glyph: GlyphId, size: f32, offset: f32, color: Rgb) -> Option<Sprite> {
    let font = FontRef::from_index(glyphs.font.data.data(), glyphs.font.index).ok()?;
    let axes: Vec<NormalizedCoord> = glyphs.axes.iter().copied().map(NormalizedCoord::from_bits).collect();
    let units_per_em = f32::from(font.head().ok()?.units_per_em());
    let to_pixels = Transform::from_row(size / units_per_em, 0.0, 0.0, -size / units_per_em, offset, 0.0);
    if let Some(sprite) = decode_bitmap_glyph(&font, glyph, size, units_per_em)
        .or_else(|| color_glyph::rasterize_color_glyph(&font, &axes, glyph, to_pixels, units_per_em, color))
    {
        return Some(sprite);
    }
    let slant = Transform::from_skew(if glyphs.slant { SLANT } else { 0.0 }, 0.0);
    let path = if glyph == GlyphId::NOTDEF {
        build_missing_glyph_path(units_per_em)
    } else {
        build_glyph_outline(&font, &axes, glyph)
    };
    let path = path?.transform(to_pixels.pre_concat(slant))?;
    let bounds = path.bounds().outset(1.0, 1.0)?;
    let mut sprite = Sprite::with_bounds(bounds.left(), bounds.top(), bounds.right(), bounds.bottom())?;
    let (paint, transform) = (create_paint(Fill::solid(color)), sprite.to_local_transform(Transform::identity()));
    sprite.pixels.fill_path(&path, &paint, FillRule::Winding, transform, None);
    if glyphs.embolden {
        sprite.pixels.stroke_path(&path, &paint, &Stroke { width: size / 36.0, ..Stroke::default() }, transform, None);
    }
    Some(sprite)
}

/// Returns an empty box to replace Inter's `.notdef` glyph, which is a heavy striped block.
fn build_missing_glyph_path(units_per_em: f32) -> Option<Path> {
    let square =
        PathBuilder::from_rect(Rect::from_xywh(0.17 * units_per_em, 0.0, 0.66 * units_per_em, 0.72 * units_per_em)?);
    square.stroke(&Stroke { width: units_per_em / 18.0, ..Stroke::default() }, 1.0)
}

/// Decodes a glyph that the font stores as PNG, such as an emoji.
fn decode_bitmap_glyph(font: &FontRef, glyph: GlyphId, size: f32, units_per_em: f32) -> Option<Sprite> {
    let bitmap = font.bitmap_strikes().glyph_for_size(Size::new(size), glyph)?;
    let BitmapData::Png(file) = bitmap.data else { return None };
    let mut source = Pixmap::decode_png(file).ok()?;
    let scale = size / bitmap.ppem_y;
    let (width, height) = (source.width() as f32 * scale, source.height() as f32 * scale);
    let left = bitmap.inner_bearing_x * scale - bitmap.bearing_x * size / units_per_em;
    let top = bitmap.bearing_y * size / units_per_em - bitmap.inner_bearing_y * scale;
    let top = if bitmap.placement_origin == Origin::BottomLeft { top - height } else { top };
    let mut sprite = Sprite::with_bounds(left, top, left + width, top + height)?;
    let factor = ((1.0 / scale) as u32).max(1);
    source = super::image::downsample_pixmap(source, factor)?;
    let scale = scale * factor as f32;
    let transform = sprite.to_local_transform(Transform::from_row(scale, 0.0, 0.0, scale, left, top));
    let paint = PixmapPaint { quality: FilterQuality::Bilinear, ..PixmapPaint::default() };
    sprite.pixels.draw_pixmap(0, 0, source.as_ref(), &paint, transform, None);
    Some(sprite)
}

/// The path is in font units, with `y` pointing up.
pub(super) fn build_glyph_outline(font: &FontRef, axes: &[NormalizedCoord], glyph: GlyphId) -> Option<Path> {
    let mut pen = PathPen(PathBuilder::new());
    font.outline_glyphs()
        .get(glyph)?
        .draw(DrawSettings::unhinted(Size::unscaled(), LocationRef::new(axes)), &mut pen)
        .ok()?;
    pen.0.finish()
}

struct PathPen(PathBuilder);

impl OutlinePen for PathPen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        self.0.quad_to(control_x, control_y, x, y);
    }

    fn curve_to(&mut self, first_x: f32, first_y: f32, second_x: f32, second_y: f32, x: f32, y: f32) {
        self.0.cubic_to(first_x, first_y, second_x, second_y, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
