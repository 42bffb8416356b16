//! Validates and decodes image attachments.

use crate::text::{DisplayItem, EMBEDDED_FONTS, Inline, Marks, TextLayout, TextStyle};
use canvas::Rect;
use imagesize::ImageType;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, ImageHrefResolver, ImageKind, Tree, filter, fontdb};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A larger image is drawn as a placeholder. Decoding allocates four bytes per pixel.
const MAX_PIXELS: f64 = 50e6;
const MAX_SVG_BYTES: usize = 4 << 20;
/// The maximum side length, in pixels, at which an image is rasterized.
const MAX_SIDE: f64 = 2400.0;

pub(super) struct Image {
    pub width: f64,
    pub height: f64,
    tree: Tree,
    pub source: ImageSource,
}

pub(super) enum ImageSource {
    Vector,
    /// A raster file that needs no EXIF transform, and its media type.
    Upright(Arc<Vec<u8>>, &'static str),
    /// A JPEG whose EXIF orientation rotates or mirrors it.
    Reoriented,
}

impl Image {
    /// Detects the format from `bytes`, since file extensions are often wrong.
    pub fn decode(bytes: Vec<u8>) -> Option<Self> {
        let bytes = Arc::new(bytes);
        let (tree, source) = match read_raster_header(&bytes) {
            Some(raster) => raster.into_tree(bytes)?,
            None => (parse_svg(&bytes)?, ImageSource::Vector),
        };
        Some(Self { width: tree.size().width().into(), height: tree.size().height().into(), tree, source })
    }

    /// The approximate number of pixels processed to draw the image once.
    pub fn estimate_pixel_cost(&self) -> f64 {
        if matches!(self.source, ImageSource::Vector) { 1e6 } else { self.width * self.height }
    }

    /// Returns the image's rectangle, scaled by `scale` and centred in `area`.
    pub fn center_in(&self, area: Rect, scale: f64) -> Rect {
        let (width, height) = (self.width * scale, self.height * scale);
        Rect::new(area.center().x - width / 2.0, area.center().y - height / 2.0, width, height)
    }

    /// Rasterizes the image at about `width` pixels. Returns `None` if its data is corrupt.
    pub fn rasterize(&self, width: f64) -> Option<Pixmap> {
        let is_vector = matches!(self.source, ImageSource::Vector);
        let mut scale = (width / self.width).min(MAX_SIDE / self.width.max(self.height));
        // Supersample raster images to avoid aliasing when they are scaled down.
        let mut samples = 1;
        if !is_vector {
            scale = scale.min(1.0);
            samples = ((1.0 / scale) as u32).clamp(1, 4);
        }
        let [width, height] = [self.width, self.height].map(|side| (side * scale).round().max(1.0) as u32 * samples);
        let mut source_pixmap = Pixmap::new(width, height)?;
        let transform = Transform::from_scale(width as f32 / self.width as f32, height as f32 / self.height as f32);
        resvg::render(&self.tree, transform, &mut source_pixmap.as_mut());
        source_pixmap.data().iter().any(|&byte| byte != 0).then(|| downsample_pixmap(source_pixmap, samples)).flatten()
    }

    /// Serializes a vector image as shapes only, without scripts, links or external references.
    pub fn to_sanitized_svg(&self) -> String {
        self.tree.to_string(&usvg::WriteOptions {
            coordinates_precision: 3,
            indent: usvg::Indent::None,
            ..Default::default()
        })
    }
}

/// Averages each square of `factor` by `factor` pixels.
pub(super) fn downsample_pixmap(source_pixmap: Pixmap, factor: u32) -> Option<Pixmap> {
    if factor == 1 {
        return Some(source_pixmap);
    }
    let mut output_pixmap = Pixmap::new(source_pixmap.width() / factor, source_pixmap.height() / factor)?;
    let (factor, source_width, output_width) =
        (factor as usize, source_pixmap.width() as usize, output_pixmap.width() as usize);
    let bands = source_pixmap.data().as_chunks::<4>().0.chunks_exact(source_width * factor);
    for (row, band) in output_pixmap.data_mut().as_chunks_mut::<4>().0.chunks_exact_mut(output_width).zip(bands) {
        for (column, pixel) in row.iter_mut().enumerate() {
            let square = band.chunks_exact(source_width).flat_map(|line| &line[column * factor..][..factor]);
            let sums = square
                .fold([0; 4], |sums, sample| std::array::from_fn(|offset| sums[offset] + usize::from(sample[offset])));
            *pixel = sums.map(|sum| (sum / (factor * factor)) as u8);
        }
    }
    Some(output_pixmap)
}

struct RasterHeader {
    kind: ImageKind,
    media_type: &'static str,
    width: usize,
    height: usize,
}

/// Reads only the header.
fn read_raster_header(bytes: &Arc<Vec<u8>>) -> Option<RasterHeader> {
    let (kind, media_type) = match imagesize::image_type(bytes).ok()? {
        ImageType::Png => (ImageKind::PNG(bytes.clone()), "image/png"),
        ImageType::Jpeg => (ImageKind::JPEG(bytes.clone()), "image/jpeg"),
        ImageType::Gif => (ImageKind::GIF(bytes.clone()), "image/gif"),
        ImageType::Webp => (ImageKind::WEBP(bytes.clone()), "image/webp"),
        _ => return None,
    };
    let imagesize::ImageSize { width, height } = imagesize::blob_size(bytes).ok()?;
    (width as f64 * height as f64 <= MAX_PIXELS).then_some(RasterHeader { kind, media_type, width, height })
}

impl RasterHeader {
    /// Wraps the image in an SVG tree, since resvg decodes raster images only as SVG elements.
    fn into_tree(self, bytes: Arc<Vec<u8>>) -> Option<(Tree, ImageSource)> {
        let Self { kind, media_type, width: w, height: h } = self;
        let orientation = if media_type == "image/jpeg" { read_exif_orientation(&bytes).unwrap_or(1) } else { 1 };
        let (matrix, (x_extent, y_extent)) = match orientation {
            2 => (format!("-1 0 0 1 {w} 0"), (w, h)),
            3 => (format!("-1 0 0 -1 {w} {h}"), (w, h)),
            4 => (format!("1 0 0 -1 0 {h}"), (w, h)),
            5 => ("0 1 1 0 0 0".to_owned(), (h, w)),
            6 => (format!("0 1 -1 0 {h} 0"), (h, w)),
            7 => (format!("0 -1 -1 0 {h} {w}"), (h, w)),
            8 => (format!("0 -1 1 0 0 {w}"), (h, w)),
            _ => ("1 0 0 1 0 0".to_owned(), (w, h)),
        };
        let wrapper_svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{x_extent}" height="{y_extent}"><image href="i" transform="matrix({matrix})" image-rendering="smooth"/></svg>"#
        );
        let mut options = usvg::Options::default();
        options.image_href_resolver.resolve_string = Box::new(move |_, _| Some(kind.clone()));
        let source = if (2..=8).contains(&orientation) {
            ImageSource::Reoriented
        } else {
            ImageSource::Upright(bytes, media_type)
        };
        Some((Tree::from_str(&wrapper_svg, &options).ok()?, source))
    }
}

fn read_exif_orientation(jpeg: &[u8]) -> Option<u16> {
    const ORIENTATION: u16 = 0x112;
    let start = jpeg.windows(6).take(4096).position(|window| window == b"Exif\0\0")?;
    let tiff = &jpeg[start + 6..];
    let is_little_endian = tiff.starts_with(b"II");
    let read_u16 = |offset: usize| {
        let pair = *tiff.get(offset..)?.first_chunk()?;
        Some(if is_little_endian { u16::from_le_bytes(pair) } else { u16::from_be_bytes(pair) })
    };
    // A segment is under 64 KB, so the low half of the directory's offset is all of it.
    let directory = usize::from(read_u16(if is_little_endian { 4 } else { 6 })?);
    let mut entries = (0..usize::from(read_u16(directory)?)).map(|number| directory + 2 + 12 * number);
    read_u16(entries.find(|&entry| read_u16(entry) == Some(ORIENTATION))? + 8)
}

fn parse_svg(bytes: &[u8]) -> Option<Tree> {
    let source = std::str::from_utf8(bytes).ok().filter(|source| source.len() <= MAX_SVG_BYTES)?;
    let image_href_resolver = ImageHrefResolver {
        resolve_data: Box::new(|_, bytes, _| read_raster_header(&bytes).map(|raster| raster.kind)),
        // The default resolver would open any file that the SVG references.
        resolve_string: Box::new(|_, _| None),
    };
    let options =
        usvg::Options { image_href_resolver, fontdb: load_fonts(source), max_depth: 64, ..Default::default() };
    let tree = Tree::from_str(source, &options).ok()?;
    let scale = MAX_SIDE as f32 / tree.size().width().max(tree.size().height());
    is_within_budget(tree.root(), scale, 0, &mut 200_000).then_some(tree)
}

/// The embedded fonts, and the system's for the characters in `source` that those lack.
fn load_fonts(source: &str) -> Arc<fontdb::Database> {
    let mut fonts = fontdb::Database::new();
    for data in EMBEDDED_FONTS {
        fonts.load_font_source(fontdb::Source::Binary(Arc::new(data)));
    }
    let non_ascii: BTreeSet<char> = source.chars().filter(|character| !character.is_ascii()).take(2_000).collect();
    let mut layout = TextLayout::for_drawing();
    layout.layout_paragraph(
        &Inline::verbatim(&String::from_iter(non_ascii), Marks::default()),
        TextStyle::BODY,
        0.0,
        0.0,
        f32::INFINITY,
    );
    let mut loaded = BTreeSet::new();
    for piece in layout.items {
        let DisplayItem::Text(run) = piece else { continue };
        for glyphs in run.glyphs.into_iter().filter(|glyphs| loaded.insert(glyphs.font.data.id())) {
            fonts.load_font_source(fontdb::Source::Binary(Arc::new(glyphs.font.data)));
        }
    }
    // usvg falls back to the serif family for unknown font names.
    fonts.set_serif_family("Inter");
    fonts.set_monospace_family("JetBrains Mono");
    Arc::new(fonts)
}

/// Returns whether rendering `group` fits `remaining_budget`. A short SVG can require unbounded memory and time.
fn is_within_budget(group: &usvg::Group, scale: f32, layers: usize, remaining_budget: &mut isize) -> bool {
    const MAX_LAYERS: usize = 6;
    let layers = layers + usize::from(group.should_isolate());
    let iter_filter_primitives = || group.filters().iter().flat_map(|filter| filter.primitives());
    let is_slow = |effect: &filter::Primitive| {
        matches!(
            effect.kind(),
            filter::Kind::Morphology(_) | filter::Kind::ConvolveMatrix(_) | filter::Kind::Turbulence(_)
        )
    };
    let area = group.abs_layer_bounding_box().map_or(0.0, |layer| layer.width() * layer.height());
    let megapixels = (area * scale * scale / 1e6).min(1e3);
    *remaining_budget -= (iter_filter_primitives().count() as f32 * megapixels * 4_000.0) as isize;
    let is_node_within_budget = |node: &usvg::Node| {
        *remaining_budget -= 1;
        let (x_extent, y_extent) = node.abs_transform().get_scale();
        let mut is_valid = *remaining_budget > 0;
        match node {
            usvg::Node::Group(inner) => is_valid = is_valid && is_within_budget(inner, scale, layers, remaining_budget),
            usvg::Node::Image(image) => {
                *remaining_budget -= (image.size().width() * image.size().height() / 1e3) as isize
            }
            usvg::Node::Path(path) => {
                for paint in [path.fill().map(usvg::Fill::paint), path.stroke().map(usvg::Stroke::paint)] {
                    let Some(usvg::Paint::Pattern(pattern)) = paint else { continue };
                    let (pattern_scale_x, pattern_scale_y) = pattern.transform().get_scale();
                    let tile = (
                        pattern.rect().width() * x_extent * pattern_scale_x,
                        pattern.rect().height() * y_extent * pattern_scale_y,
                    );
                    is_valid &= f64::from(tile.0.max(tile.1) * scale) <= 2.0 * MAX_SIDE;
                }
            }
            usvg::Node::Text(_) => {}
        }
        node.subroots(|root| {
            is_valid = is_valid && is_within_budget(root, scale * x_extent.max(y_extent), layers + 1, remaining_budget)
        });
        is_valid
    };
    layers <= MAX_LAYERS
        && !iter_filter_primitives().any(is_slow)
        && group.children().iter().all(is_node_within_budget)
        && *remaining_budget > 0
}
