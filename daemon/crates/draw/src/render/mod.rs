//! Renders a canvas. `Painter` computes the drawing commands, and each output format implements `Surface`.
//!
//! This module performs no I/O: notes and images come only from [`Options::vault`].

mod attachments;
mod cards;
mod color_glyph;
mod crows_foot;
mod diff;
mod edges;
mod file_card;
mod glyphs;
mod groups;
mod hairline;
mod image;
mod markdown;
mod missing_glyphs;
mod painter;
mod pdf_surface;
mod png_surface;
mod routes;
mod selection;
mod shapes;
mod slides;
mod surface;
mod svg_surface;
mod text_items;
mod theme;
mod view;

pub use diff::build_diff_canvas;
pub use routes::{AvoidingRoute, EdgeStyle, route_for_browser};
pub use selection::extract_selection;
pub use slides::{order_slides, render_pdf_slides, render_svg_slides};
pub use theme::Theme;

use crate::layout::Control;
use crate::style::Rgb;
use canvas::Canvas;
use painter::Painter;
use pdf_surface::PdfDocument;
use png_surface::PngSurface;
use svg_surface::SvgSurface;
use view::View;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub theme: Theme,
    pub edge_style: EdgeStyle,
    /// Whether to omit the theme's background.
    pub is_transparent: bool,
    /// Output pixels per canvas pixel. The default is 2 for PNG and 1 otherwise, reduced to fit the format's limits.
    /// An explicit value that exceeds those limits is an error.
    pub scale: Option<f64>,
    /// The nodes and edges to frame. If empty, the whole canvas is rendered.
    pub ids: &'a [String],
    /// If `None`, file cards are drawn as placeholders.
    pub vault: Option<&'a dyn notes::Vault>,
    /// The vault path of the canvas, which the links in its cards resolve against.
    pub canvas_path: &'a str,
    pub control: Control<'a>,
}

/// Size limits for a PNG, which is scaled down until it satisfies them.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The longer side, in pixels.
    pub max_side: u32,
    pub max_bytes: usize,
}

/// A rendered picture or document.
#[derive(Debug, Clone, PartialEq)]
pub struct Rendering<T> {
    pub content: T,
    /// What could not be drawn as requested, such as characters that no installed font has.
    pub warnings: Vec<String>,
}

impl<T> Rendering<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Rendering<U> {
        Rendering { content: convert(self.content), warnings: self.warnings }
    }
}

#[derive(Debug, Clone)]
pub struct Png {
    pub bytes: Vec<u8>,
    pub width: u32,
    pub height: u32,
    /// Output pixels per canvas pixel.
    pub scale: f64,
    /// The indices of the nodes that intersect the frame.
    pub node_indices: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RenderError {
    #[error("Rendering was cancelled.")]
    Cancelled,
    /// The message names the exceeded limit and a remedy.
    #[error("{0}")]
    TooLarge(String),
    #[error("There is no node or edge \"{0}\" to show. Read the canvas for its ids.")]
    UnknownId(String),
    #[error("The canvas has no group to make a slide of. Put each slide's cards in a group, or omit pages.")]
    NoGroups,
    #[error("Cannot write the PDF: {0}. Export an SVG or a PNG instead.")]
    Pdf(String),
}

/// Sufficient for a high-DPI display.
const DEFAULT_PNG_SCALE: f64 = 2.0;
/// Bounds the pixel buffer, at four bytes per pixel.
const MAX_PIXELS: f64 = 32e6;
/// The maximum ratio of total node area to frame area, which bounds the fill time of a PNG.
const MAX_OVERDRAW: f64 = 1000.0;

/// In an SVG with more nodes, line widths ignore kerning, so a line may break one word earlier than in the PNG.
const MAX_SHAPED_SVG_NODES: usize = 200;

impl Options<'_> {
    fn get_background(&self) -> Option<Rgb> {
        (!self.is_transparent).then_some(self.theme.palette().background)
    }

    fn resolve_scale(&self, default_scale: f64, max_scale: f64) -> Result<f64, RenderError> {
        match self.scale {
            Some(scale) if scale > max_scale => Err(RenderError::TooLarge(format!(
                "scale {scale} exceeds this format's size limit. Use at most {}, omit scale, or select fewer nodes with ids.",
                (max_scale * 1000.0).floor() / 1000.0
            ))),
            Some(scale) => Ok(scale),
            None => Ok(default_scale.min(max_scale)),
        }
    }
}

/// Renders a self-contained SVG whose text is selectable.
pub fn render_svg(canvas: &Canvas, options: &Options) -> Result<Rendering<String>, RenderError> {
    let view = View::new(canvas, options)?;
    let scale = options.resolve_scale(1.0, svg_surface::MAX_SIDE / view.longer_side())?;
    let mut surface = SvgSurface::new(view.frame, scale, options.get_background(), "");
    let mut painter = Painter::for_vector_output(&mut surface, options);
    painter.skips_shaping = view.nodes.len() > MAX_SHAPED_SVG_NODES;
    painter.draw_view(&view)?;
    Ok(Rendering { content: surface.finish(), warnings: view.warnings })
}

/// Renders a one-page PDF with selectable text, links and embedded font subsets.
pub fn render_pdf(title: &str, canvas: &Canvas, options: &Options) -> Result<Rendering<Vec<u8>>, RenderError> {
    let view = View::new(canvas, options)?;
    let scale = options.resolve_scale(1.0, pdf_surface::MAX_SIDE / view.longer_side())?;
    let mut document = PdfDocument::new(title);
    let font_advice = document.add_page(view.frame, scale, options.get_background(), |surface| {
        let mut painter = Painter::for_vector_output(surface, options);
        painter.draw_view(&view).map(|()| missing_glyphs::format_font_advice(&painter.missing_characters))
    })?;
    Ok(Rendering { content: document.finish()?, warnings: view.warnings.into_iter().chain(font_advice).collect() })
}

pub fn render_png(canvas: &Canvas, options: &Options, limits: Limits) -> Result<Rendering<Png>, RenderError> {
    let view = View::new(canvas, options)?;
    let frame = view.frame;
    let covered_area: f64 = view.nodes.iter().map(|&(_, node)| surface::intersect_rects(node.rect, frame).area()).sum();
    if covered_area > MAX_OVERDRAW * frame.area() {
        return Err(RenderError::TooLarge("Too many nodes overlap. Lay the canvas out first.".into()));
    }
    let max_scale = (f64::from(limits.max_side) / view.longer_side()).min((MAX_PIXELS / frame.area()).sqrt());
    let mut scale = options.resolve_scale(DEFAULT_PNG_SCALE, max_scale)?;
    loop {
        let mut surface = PngSurface::new(frame, scale, options.get_background());
        let mut painter = Painter::for_raster_output(&mut surface, options, scale);
        painter.draw_view(&view)?;
        let font_advice = missing_glyphs::format_font_advice(&painter.missing_characters);
        let (width, height) = surface.size();
        let bytes = surface.encode();
        if bytes.len() <= limits.max_bytes || width.max(height) == 1 {
            let node_indices = view.nodes.iter().map(|&(index, _)| index).collect();
            let warnings = view.warnings.into_iter().chain(font_advice).collect();
            return Ok(Rendering { content: Png { bytes, width, height, scale, node_indices }, warnings });
        }
        // The encoded size of photographs is roughly proportional to their area.
        scale *= 0.9 * (limits.max_bytes as f64 / bytes.len() as f64).sqrt();
    }
}

#[cfg(test)]
mod export_tests;
#[cfg(test)]
mod tests;
