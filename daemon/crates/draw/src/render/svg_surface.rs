//! The SVG surface. Text from the canvas only ever becomes escaped character data; attributes contain only generated
//! values and percent-encoded URLs.

use super::RenderError;
use super::image::{Image, ImageSource};
use super::surface::{Fill, Geometry, PathCommand, Stroke, Surface, Viewport};
use crate::style::{Rgb, format_hex};
use crate::text::{Face, Run, is_ideographic};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use canvas::{Point, Rect};
use std::fmt::{self, Display, Write};
use std::rc::Rc;

const MAX_BYTES: usize = 192 << 20;
/// After this many embedded bytes, further images are drawn as placeholders.
const MAX_IMAGE_BYTES: usize = 48 << 20;
/// A larger file is downsampled to its display size, if that reduces its byte count.
const SMALL_IMAGE_BYTES: usize = 200 << 10;
/// The maximum `width` and `height` attribute; viewers fail on much larger values.
pub(super) const MAX_SIDE: f64 = 16_000.0;
const TEXT_FONTS: &str = "Inter,'Helvetica Neue','Segoe UI',Roboto,'Noto Sans',Arial,sans-serif";
const CODE_FONTS: &str = "'JetBrains Mono',Menlo,Consolas,monospace";

pub(super) struct SvgSurface {
    markup: String,
    frame: Rect,
    outer_frames: Vec<Rect>,
    /// Prepended to every element id.
    id_prefix: String,
    /// Each embedded image and the maximum pixel width that its resolution supports. The index is its element id.
    images: Vec<(Rc<Image>, f64)>,
    image_bytes: usize,
    clip_count: usize,
    is_clipping: bool,
}

/// A number with at most two decimals.
struct Decimal(f64);

impl Display for Decimal {
    // Formatting integers is several times faster than formatting floats.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let hundredths = (self.0 * 100.0).round() as i64;
        if hundredths < 0 {
            formatter.write_char('-')?;
        }
        let (integer, fraction) = (hundredths.unsigned_abs() / 100, hundredths.unsigned_abs() % 100);
        match fraction {
            0 => integer.fmt(formatter),
            _ if fraction.is_multiple_of(10) => write!(formatter, "{integer}.{}", fraction / 10),
            _ => write!(formatter, "{integer}.{fraction:02}"),
        }
    }
}

pub(super) fn check_byte_count(byte_count: usize) -> Result<(), RenderError> {
    if byte_count > MAX_BYTES {
        let message =
            format!("The SVG would be over {} MiB. Export a PNG, or select fewer nodes with ids.", MAX_BYTES >> 20);
        return Err(RenderError::TooLarge(message));
    }
    Ok(())
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl SvgSurface {
    pub fn new(frame: Rect, scale: f64, background: Option<Rgb>, id_prefix: &str) -> Self {
        let Rect { width, height, .. } = frame;
        let [display_width, display_height] = [width, height].map(|side| (side * scale).round().max(1.0));
        let mut markup = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{display_width}\" height=\"{display_height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"{TEXT_FONTS}\" font-size=\"16\" text-rendering=\"geometricPrecision\" \
             stroke-linecap=\"round\" stroke-linejoin=\"round\">\n"
        );
        if let Some(color) = background {
            _ = writeln!(markup, r#"<rect width="{width}" height="{height}" fill="{}"/>"#, format_hex(color));
        }
        Self {
            markup,
            frame,
            outer_frames: Vec::new(),
            id_prefix: id_prefix.into(),
            images: Vec::new(),
            image_bytes: 0,
            clip_count: 0,
            is_clipping: false,
        }
    }

    pub fn finish(self) -> String {
        self.markup + "</svg>\n"
    }

    fn to_local(&self, position: Point) -> (Decimal, Decimal) {
        (Decimal(position.x - self.frame.x), Decimal(position.y - self.frame.y))
    }

    /// Writes the tag name and geometry attributes of an element, leaving the tag open.
    fn write_element_start(&mut self, geometry: &Geometry) {
        match geometry {
            &Geometry::Rect(Rect { x, y, width, height }, radius) => {
                let (x, y) = self.to_local(Point { x, y });
                _ = write!(
                    self.markup,
                    r#"<rect x="{x}" y="{y}" width="{}" height="{}""#,
                    Decimal(width.max(0.0)),
                    Decimal(height.max(0.0))
                );
                if radius > 0.0 {
                    _ = write!(self.markup, r#" rx="{}""#, Decimal(radius.min(width.min(height) / 2.0)));
                }
            }
            Geometry::Path(commands) => {
                self.markup.push_str("<path d=\"");
                for command in commands {
                    let (letter, points): (char, &[Point]) = match *command {
                        PathCommand::MoveTo(to) => ('M', &[to]),
                        PathCommand::LineTo(to) => ('L', &[to]),
                        PathCommand::CubicTo(first, second, to) => ('C', &[first, second, to]),
                        PathCommand::Close => ('Z', &[]),
                    };
                    self.markup.push(letter);
                    for (index, &position) in points.iter().enumerate() {
                        let (x, y) = self.to_local(position);
                        _ = write!(self.markup, "{}{x},{y}", if index > 0 { " " } else { "" });
                    }
                }
                self.markup.push('"');
            }
        }
    }

    fn write_clip_start(&mut self, clip_rect: Rect, radius: f64) {
        self.clip_count += 1;
        _ = write!(self.markup, r#"<clipPath id="{}c{}">"#, self.id_prefix, self.clip_count);
        self.write_element_start(&Geometry::Rect(clip_rect, radius));
        _ = writeln!(self.markup, r#"/></clipPath><g clip-path="url(#{}c{})">"#, self.id_prefix, self.clip_count);
    }

    /// Returns the id of an embedded copy of `image` with enough resolution for `width`.
    fn embed_image(&mut self, image: &Rc<Image>, width: f64) -> Option<usize> {
        let pixel_width = width * 2.0;
        if let Some(id) = self
            .images
            .iter()
            .position(|(embedded, max_width)| Rc::ptr_eq(embedded, image) && *max_width >= pixel_width)
        {
            return Some(id);
        }
        let encode_downsampled = || image.rasterize(pixel_width)?.encode_png().ok();
        let (bytes, media_type, max_width) = match &image.source {
            _ if self.image_bytes > MAX_IMAGE_BYTES => return None,
            ImageSource::Vector => (image.to_sanitized_svg().into_bytes(), "image/svg+xml", f64::INFINITY),
            ImageSource::Reoriented => (encode_downsampled()?, "image/png", pixel_width),
            ImageSource::Upright(file, media_type) => {
                match (file.len() > SMALL_IMAGE_BYTES)
                    .then(encode_downsampled)
                    .flatten()
                    .filter(|png| png.len() < file.len())
                {
                    Some(png) => (png, "image/png", pixel_width),
                    None => (file.to_vec(), *media_type, f64::INFINITY),
                }
            }
        };
        let (id, width, height) = (self.images.len(), image.width, image.height);
        _ = write!(
            self.markup,
            r#"<defs><image id="{}i{id}" width="{width}" height="{height}" preserveAspectRatio="none" "#,
            self.id_prefix
        );
        _ = writeln!(self.markup, r#"xlink:href="data:{media_type};base64,{}"/></defs>"#, STANDARD.encode(&bytes));
        self.image_bytes += bytes.len();
        self.images.push((image.clone(), max_width));
        Some(id)
    }
}

impl Surface for SvgSurface {
    fn draw_geometry(&mut self, geometry: &Geometry, fill: Option<Fill>, stroke: Option<Stroke>) {
        self.write_element_start(geometry);
        let markup = &mut self.markup;
        _ = write!(markup, r#" fill="{}""#, fill.map_or_else(|| "none".to_owned(), |fill| format_hex(fill.color)));
        if let Some(Fill { opacity, .. }) = fill.filter(|fill| fill.opacity < 1.0) {
            _ = write!(markup, r#" fill-opacity="{opacity}""#);
        }
        if let Some(Stroke { color, width, dash }) = stroke {
            _ = write!(markup, r#" stroke="{}" stroke-width="{}""#, format_hex(color), Decimal(width));
            if let Some([on, off]) = dash {
                _ = write!(markup, r#" stroke-dasharray="{} {}""#, Decimal(on * width), Decimal(off * width));
            }
        }
        markup.push_str("/>\n");
    }

    fn set_text_clip(&mut self, clip: Option<Rect>) {
        if std::mem::replace(&mut self.is_clipping, clip.is_some()) {
            self.markup.push_str("</g>\n");
        }
        if let Some(clip_rect) = clip {
            self.write_clip_start(clip_rect, 0.0);
        }
    }

    fn draw_text(&mut self, run: &Run, origin: Point, color: Rgb) {
        let (x, y) = self.to_local(Point { x: origin.x + f64::from(run.x), y: origin.y + f64::from(run.baseline) });
        let markup = &mut self.markup;
        _ = write!(markup, r#"<text x="{x}" y="{y}" fill="{}""#, format_hex(color));
        if run.size != 16.0 {
            _ = write!(markup, r#" font-size="{}""#, Decimal(run.size.into()));
        }
        if Face::for_marks(run.marks) == Face::Mono {
            _ = write!(markup, r#" font-family="{CODE_FONTS}""#);
        }
        let has_collapsible_spaces = run.text.starts_with(' ') || run.text.ends_with(' ') || run.text.contains("  ");
        let attributes = [
            (run.marks.bold, r#" font-weight="600""#),
            (run.marks.italic, r#" font-style="italic""#),
            (has_collapsible_spaces, r#" xml:space="preserve""#),
        ];
        markup.extend(attributes.into_iter().filter_map(|(applies, attribute)| applies.then_some(attribute)));
        // `textLength` fits the viewer's font to the measured width. Omit it if missing glyphs make that width unreliable.
        if run.missing.iter().all(|&character| is_ideographic(character)) {
            _ = write!(markup, r#" textLength="{}" lengthAdjust="spacingAndGlyphs""#, Decimal(run.width.into()));
        }
        // Without these marks, spaces and punctuation would go to the wrong end of a right-to-left run.
        let (before, after) = if run.right_to_left { ("\u{202b}", "\u{200f}\u{202c}") } else { ("", "") };
        let text = escape_xml(&run.text);
        _ = writeln!(markup, ">{before}{text}{after}</text>");
    }

    fn draw_image(&mut self, image: &Rc<Image>, destination: Rect, clip_rect: Rect, radius: f64) -> bool {
        let Some(id) = (destination.area() > 0.0).then(|| self.embed_image(image, destination.width)).flatten() else {
            return false;
        };
        self.write_clip_start(clip_rect, radius);
        let ((x, y), scale) =
            (self.to_local(Point { x: destination.x, y: destination.y }), (destination.width / image.width) as f32);
        _ = writeln!(
            self.markup,
            r##"<use xlink:href="#{}i{id}" transform="translate({x} {y}) scale({scale})"/></g>"##,
            self.id_prefix
        );
        true
    }

    fn add_link(&mut self, area: Rect, url: &str) {
        _ = write!(self.markup, r#"<a href="{}" target="_blank" rel="noreferrer">"#, escape_xml(url));
        self.write_element_start(&Geometry::Rect(area, 0.0));
        self.markup.push_str(" fill=\"none\" pointer-events=\"all\"/></a>\n");
    }

    fn push_viewport(&mut self, frame: Rect, destination: Rect) {
        let nested = Viewport::new(self.frame, 1.0).create_nested(frame, destination);
        self.outer_frames.push(std::mem::replace(&mut self.frame, nested.frame));
        _ = writeln!(self.markup, r#"<g transform="scale({})">"#, nested.scale as f32);
    }

    fn pop_viewport(&mut self) {
        self.frame = self.outer_frames.pop().expect("pop_viewport follows push_viewport");
        self.markup.push_str("</g>\n");
    }

    fn check_size_limit(&self) -> Result<(), RenderError> {
        check_byte_count(self.markup.len())
    }
}
