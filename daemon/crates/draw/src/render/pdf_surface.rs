//! The PDF surface. krilla subsets and embeds the fonts, and maps glyphs back to text for copying and searching.

use super::RenderError;
use super::image::{Image, ImageSource};
use super::surface::{Fill, Geometry, PathCommand, Stroke, Surface, Viewport, intersect_rects};
use crate::style::Rgb;
use crate::text::{Glyphs, PositionedGlyph, Run};
use canvas::{Point, Rect};
use foldhash::HashMap;
use krilla::action::{Action, LinkAction};
use krilla::annotation::{Annotation, LinkAnnotation, Target};
use krilla::destination::XyzDestination;
use krilla::geom::{self, Path, PathBuilder, Size, Transform};
use krilla::metadata::Metadata;
use krilla::num::NormalizedF32;
use krilla::outline::{Outline, OutlineNode};
use krilla::page::PageSettings;
use krilla::paint::{self, FillRule, LineCap, LineJoin, StrokeDash};
use krilla::text::{Font, GlyphId, KrillaGlyph, Tag};
use krilla::{Data, Document};
use skrifa::MetadataProvider;
use std::rc::Rc;
use std::sync::Arc;

/// A CSS pixel is 1/96 inch and a PDF point is 1/72 inch.
const POINTS_PER_PIXEL: f64 = 0.75;
/// The longer side of a page in pixels. Readers support at most 14,400 points.
pub(super) const MAX_SIDE: f64 = 14_400.0 / POINTS_PER_PIXEL;
/// After this many bytes of image data, further images are drawn as placeholders.
const MAX_IMAGE_BYTES: usize = 256 << 20;
/// The maximum number of shapes and glyphs in a document, which bounds its memory.
const MAX_OBJECTS: usize = 4_000_000;
/// The skew of synthetic italics.
const SLANT: f32 = 0.25;

pub(super) struct PdfDocument {
    document: Document,
    outline: Option<Outline>,
    resources: Resources,
}

/// What all pages share.
#[derive(Default)]
struct Resources {
    /// By font file, index in that file and variation coordinates. `None` if krilla cannot read the font.
    fonts: HashMap<(u64, u32, Vec<i16>), Option<Font>>,
    image_bytes: usize,
    object_count: usize,
}

struct PdfSurface<'a, 'b> {
    surface: krilla::surface::Surface<'a>,
    resources: &'b mut Resources,
    /// Maps canvas coordinates to points.
    viewport: Viewport,
    outer_viewports: Vec<Viewport>,
    is_clipping: bool,
    links: Vec<(geom::Rect, String)>,
    /// The most recently embedded image and its width, cached for tiled backgrounds.
    last_image: Option<(Rc<Image>, f64, krilla::image::Image)>,
}

impl PdfDocument {
    pub fn new(title: &str) -> Self {
        let mut document = Document::new();
        document.set_metadata(Metadata::new().title(title.into()).creator("canvasd".into()));
        Self { document, outline: None, resources: Resources::default() }
    }

    /// Adds a page that shows `frame`, and calls `draw` to fill it.
    pub fn add_page<T>(
        &mut self,
        frame: Rect,
        scale: f64,
        background: Option<Rgb>,
        draw: impl FnOnce(&mut dyn Surface) -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        let viewport = Viewport::new(frame, scale * POINTS_PER_PIXEL);
        // Readers reject a page side under 3 points.
        let [width, height] = [frame.width, frame.height].map(|side| (side * viewport.scale).max(3.0) as f32);
        let mut page = self
            .document
            .start_page_with(PageSettings::from_wh(width, height).expect("both sides are positive and finite"));
        let (result, links) = {
            let mut surface = PdfSurface {
                surface: page.surface(),
                resources: &mut self.resources,
                viewport,
                outer_viewports: Vec::new(),
                is_clipping: false,
                links: Vec::new(),
                last_image: None,
            };
            if let Some(color) = background {
                surface.draw_geometry(&Geometry::Rect(frame, 0.0), Some(Fill::solid(color)), None);
            }
            (draw(&mut surface), std::mem::take(&mut surface.links))
        };
        for (rect, url) in links {
            page.add_annotation(Annotation::new_link(
                LinkAnnotation::new(rect, Target::Action(Action::Link(LinkAction::new(url)))),
                None,
            ));
        }
        result
    }

    pub fn add_bookmark(&mut self, title: String, page_index: usize) {
        let destination = XyzDestination::new(page_index, geom::Point::from_xy(0.0, 0.0));
        self.outline.get_or_insert_with(Outline::new).push_child(OutlineNode::new(title, destination));
    }

    pub fn finish(mut self) -> Result<Vec<u8>, RenderError> {
        if let Some(outline) = self.outline {
            self.document.set_outline(outline);
        }
        self.document.finish().map_err(|error| RenderError::Pdf(error.to_string()))
    }
}

impl PdfSurface<'_, '_> {
    fn build_path(&self, geometry: &Geometry) -> Option<Path> {
        let mut builder = PathBuilder::new();
        for command in geometry.to_commands().iter() {
            match *command {
                PathCommand::MoveTo(to) => {
                    let (x, y) = self.viewport.to_output(to);
                    builder.move_to(x, y);
                }
                PathCommand::LineTo(to) => {
                    let (x, y) = self.viewport.to_output(to);
                    builder.line_to(x, y);
                }
                PathCommand::CubicTo(first, second, to) => {
                    let [first, second, to] = [first, second, to].map(|position| self.viewport.to_output(position));
                    builder.cubic_to(first.0, first.1, second.0, second.1, to.0, to.1);
                }
                PathCommand::Close => builder.close(),
            }
        }
        builder.finish()
    }

    fn set_paint(&mut self, fill: Option<Fill>, stroke: Option<Stroke>) {
        let create_paint = |[red, green, blue]: Rgb| krilla::color::rgb::Color::new(red, green, blue).into();
        self.surface.set_fill(fill.map(|Fill { color, opacity }| paint::Fill {
            paint: create_paint(color),
            opacity: NormalizedF32::new(opacity).unwrap_or(NormalizedF32::ONE),
            rule: FillRule::NonZero,
        }));
        let scale = self.viewport.scale;
        self.surface.set_stroke(stroke.map(|Stroke { color, width, dash }| paint::Stroke {
            paint: create_paint(color),
            width: (width * scale) as f32,
            line_cap: LineCap::Round,
            line_join: LineJoin::Round,
            dash: dash.map(|lengths| StrokeDash {
                array: lengths.map(|length| (length * width * scale) as f32).into(),
                offset: 0.0,
            }),
            ..paint::Stroke::default()
        }));
    }

    fn embed_image(&mut self, image: &Rc<Image>, width: f64) -> Option<krilla::image::Image> {
        if let Some((.., embedded)) =
            self.last_image.as_ref().filter(|(last, last_width, _)| Rc::ptr_eq(last, image) && *last_width == width)
        {
            return Some(embedded.clone());
        }
        if self.resources.image_bytes > MAX_IMAGE_BYTES {
            return None;
        }
        // Rasterizing also verifies that the data decodes. Three pixels per canvas pixel are 288 dpi.
        let pixmap = image.rasterize(3.0 * width)?;
        let (embedded, byte_count) = match &image.source {
            ImageSource::Upright(file, "image/jpeg") if file.len() < pixmap.data().len() => {
                (krilla::image::Image::from_jpeg(file.clone().into(), true).ok()?, file.len())
            }
            _ => {
                let (width, height, byte_count) = (pixmap.width(), pixmap.height(), pixmap.data().len());
                (krilla::image::Image::from_rgba8(pixmap.take_demultiplied(), width, height), byte_count)
            }
        };
        self.resources.image_bytes += byte_count;
        self.last_image = Some((image.clone(), width, embedded.clone()));
        Some(embedded)
    }
}

fn load_font(glyphs: &Glyphs) -> Option<Font> {
    // krilla takes variation coordinates in user units, and the shaper reports them normalized to ±16384.
    let axes = skrifa::FontRef::from_index(glyphs.font.data.data(), glyphs.font.index).ok()?.axes();
    let denormalize_coordinate = |(axis, &coordinate): (skrifa::Axis, &i16)| {
        let limit = if coordinate < 0 { axis.min_value() } else { axis.max_value() };
        (
            Tag::new(&axis.tag().to_be_bytes()),
            axis.default_value() + (limit - axis.default_value()) * f32::from(coordinate).abs() / 16_384.0,
        )
    };
    let coordinates: Vec<(Tag, f32)> = axes.iter().zip(&glyphs.axes).map(denormalize_coordinate).collect();
    let data: Arc<dyn AsRef<[u8]> + Send + Sync> = Arc::new(glyphs.font.data.clone());
    Font::new_variable(Data::from(data), glyphs.font.index, &coordinates)
}

/// Returns the text with the characters of each cluster in visual order. A PDF stores right-to-left text in visual
/// order, and readers that reverse it character by character would otherwise turn the lam-alef ligature into alef-lam.
fn reverse_clusters(glyphs: &Glyphs) -> String {
    let mut text = glyphs.text.clone();
    for PositionedGlyph { text_range, .. } in &glyphs.positions {
        text.replace_range(text_range.clone(), &glyphs.text[text_range.clone()].chars().rev().collect::<String>());
    }
    text
}

impl Surface for PdfSurface<'_, '_> {
    fn draw_geometry(&mut self, geometry: &Geometry, fill: Option<Fill>, stroke: Option<Stroke>) {
        let Some(path) = self.build_path(geometry) else { return };
        self.set_paint(fill, stroke);
        self.surface.draw_path(&path);
        self.resources.object_count += 1;
    }

    fn set_text_clip(&mut self, clip: Option<Rect>) {
        let path = clip.and_then(|clip| self.build_path(&Geometry::Rect(clip, 0.0)));
        if std::mem::replace(&mut self.is_clipping, path.is_some()) {
            self.surface.pop();
        }
        if let Some(path) = path {
            self.surface.push_clip_path(&path, &FillRule::NonZero);
        }
    }

    fn draw_text(&mut self, run: &Run, origin: Point, color: Rgb) {
        for glyphs in &run.glyphs {
            let key = (glyphs.font.data.id(), glyphs.font.index, glyphs.axes.clone());
            let font = self.resources.fonts.entry(key).or_insert_with(|| load_font(glyphs)).clone();
            let (Some(font), Some(first)) = (font, glyphs.positions.first()) else { continue };
            // krilla measures in ems, with y pointing up.
            let mut pen = first.x;
            let convert_glyph = |glyph: &PositionedGlyph| {
                let x_offset = (glyph.x - pen) / run.size;
                pen += glyph.advance;
                KrillaGlyph::new(
                    GlyphId::new(glyph.id),
                    glyph.advance / run.size,
                    x_offset,
                    -glyph.y / run.size,
                    0.0,
                    glyph.text_range.clone(),
                    None,
                )
            };
            let converted: Vec<KrillaGlyph> = glyphs.positions.iter().map(convert_glyph).collect();
            let text = if run.right_to_left { reverse_clusters(glyphs) } else { glyphs.text.clone() };
            let bold_stroke = glyphs.embolden.then(|| Stroke { color, width: f64::from(run.size) / 36.0, dash: None });
            self.set_paint(Some(Fill::solid(color)), bold_stroke);
            let (x, y) = self
                .viewport
                .to_output(Point { x: origin.x + f64::from(run.x + first.x), y: origin.y + f64::from(run.baseline) });
            if glyphs.slant {
                self.surface.push_transform(&Transform::from_row(1.0, 0.0, -SLANT, 1.0, SLANT * y, 0.0));
            }
            self.surface.draw_glyphs(
                geom::Point::from_xy(x, y),
                &converted,
                font,
                &text,
                run.size * self.viewport.scale as f32,
                false,
            );
            if glyphs.slant {
                self.surface.pop();
            }
            self.resources.object_count += converted.len();
        }
    }

    fn draw_image(&mut self, image: &Rc<Image>, destination: Rect, clip: Rect, radius: f64) -> bool {
        let scale = self.viewport.scale;
        let size = Size::from_wh((destination.width * scale) as f32, (destination.height * scale) as f32);
        let (Some(size), Some(path)) = (size, self.build_path(&Geometry::Rect(clip, radius))) else { return false };
        let Some(embedded) = self.embed_image(image, destination.width * scale / POINTS_PER_PIXEL) else {
            return false;
        };
        let (x, y) = self.viewport.to_output(Point { x: destination.x, y: destination.y });
        self.surface.push_clip_path(&path, &FillRule::NonZero);
        self.surface.push_transform(&Transform::from_translate(x, y));
        self.surface.draw_image(embedded, size);
        self.surface.pop();
        self.surface.pop();
        true
    }

    fn add_link(&mut self, area: Rect, url: &str) {
        let area = intersect_rects(area, self.viewport.frame);
        let [(left, top), (right, bottom)] =
            [(area.x, area.y), (area.right(), area.bottom())].map(|(x, y)| self.viewport.to_output(Point { x, y }));
        self.links.extend(geom::Rect::from_ltrb(left, top, right, bottom).map(|rect| (rect, url.to_owned())));
    }

    fn push_viewport(&mut self, frame: Rect, destination: Rect) {
        self.outer_viewports.push(self.viewport);
        self.viewport = self.viewport.create_nested(frame, destination);
    }

    fn pop_viewport(&mut self) {
        self.viewport = self.outer_viewports.pop().expect("pop_viewport follows push_viewport");
    }

    fn check_size_limit(&self) -> Result<(), RenderError> {
        if self.resources.object_count > MAX_OBJECTS {
            return Err(RenderError::TooLarge(format!(
                "The PDF would have over {MAX_OBJECTS} shapes and characters. Export a PNG, or select fewer nodes with ids."
            )));
        }
        Ok(())
    }
}
