//! Draws a view in z-order, at the top level or scaled into a rectangle.

use super::attachments::Attachments;
use super::surface::{Stroke, Surface};
use super::theme::Palette;
use super::view::View;
use super::{Options, RenderError};
use crate::layout::Control;
use crate::style::{self, Rgb};
use crate::text::{TextLayout, TextStyle};
use canvas::{Canvas, Node, Rect};
use std::collections::BTreeSet;

/// In a raster image or a nested canvas, text below this size in output pixels is not shaped.
const MIN_FONT_SIZE: f64 = 3.0;
const MAX_NESTING_DEPTH: usize = 2;
/// The total number of nodes and edges that are drawn inside nested canvases.
const MAX_NESTED_ELEMENTS: usize = 50_000;
const LINK_SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

pub(super) struct Painter<'a> {
    pub surface: &'a mut dyn Surface,
    pub palette: &'static Palette,
    /// Output pixels per canvas pixel.
    pub scale: f64,
    pub attachments: Attachments<'a>,
    /// The characters that no font has.
    pub missing_characters: BTreeSet<char>,
    /// See [`TextLayout::skips_shaping`].
    pub skips_shaping: bool,
    is_raster: bool,
    nesting_depth: usize,
    nested_element_count: usize,
    control: Control<'a>,
}

impl<'a> Painter<'a> {
    pub fn for_vector_output(surface: &'a mut dyn Surface, options: &Options<'a>) -> Self {
        Self {
            surface,
            palette: options.theme.palette(),
            scale: 1.0,
            attachments: Attachments::new(options.vault, options.canvas_path),
            missing_characters: BTreeSet::new(),
            skips_shaping: false,
            is_raster: false,
            nesting_depth: 0,
            nested_element_count: 0,
            control: options.control,
        }
    }

    pub fn for_raster_output(surface: &'a mut dyn Surface, options: &Options<'a>, scale: f64) -> Self {
        Self { scale, is_raster: true, ..Self::for_vector_output(surface, options) }
    }

    pub fn draw_view(&mut self, view: &View) -> Result<(), RenderError> {
        let nodes =
            view.nodes.iter().map(|&(_, node)| node).filter(|node| node.rect.width > 0.0 && node.rect.height > 0.0);
        let (mut groups, cards): (Vec<&Node>, Vec<&Node>) = nodes.partition(|node| node.is_group());
        groups.sort_by(|a, b| b.rect.area().total_cmp(&a.rect.area()));
        self.draw_each(&groups, |painter, group| painter.draw_group(group))?;
        self.draw_each(&view.edges, |painter, (edge, route)| painter.draw_edge(edge, route))?;
        self.draw_each(&groups, |painter, group| painter.draw_group_label(group))?;
        self.draw_each(&cards, |painter, card| painter.draw_card(card))?;
        self.draw_each(&view.edges, |painter, (edge, route)| painter.draw_edge_label(edge, route))?;
        if self.is_raster && self.nesting_depth == 0 {
            self.draw_overview_labels(&groups, view.frame);
        }
        Ok(())
    }

    /// Draws `view` centred in `area`, at the largest scale that fits and does not exceed `max_scale`.
    pub fn draw_view_in(&mut self, view: &View, area: Rect, max_scale: f64) -> Result<(), RenderError> {
        let scale = (area.width / view.frame.width).min(area.height / view.frame.height).min(max_scale);
        let (width, height) = (view.frame.width * scale, view.frame.height * scale);
        self.surface.push_viewport(
            view.frame,
            Rect::new(area.center().x - width / 2.0, area.center().y - height / 2.0, width, height),
        );
        let outer_scale = self.scale;
        self.scale *= scale;
        let result = self.draw_view(view);
        self.scale = outer_scale;
        self.surface.pop_viewport();
        result
    }

    /// Draws `canvas` inside `area`. Returns false if it is empty, too small to see or beyond the nesting limits.
    pub fn draw_nested_canvas(&mut self, canvas: &Canvas, area: Rect) -> bool {
        let element_count = self.nested_element_count + canvas.nodes.len() + canvas.edges.len();
        let is_visible = area.width.min(area.height) * self.scale >= 8.0 && !canvas.nodes.is_empty();
        if !is_visible || self.nesting_depth == MAX_NESTING_DEPTH || element_count > MAX_NESTED_ELEMENTS {
            return false;
        }
        let Ok(view) = View::with_margin(canvas, &Options { control: self.control, ..Options::default() }, 12.0) else {
            return false;
        };
        self.nested_element_count = element_count;
        self.nesting_depth += 1;
        // The outer `draw_each` reports a cancellation or an exceeded size limit after this card.
        let result = self.draw_view_in(&view, area, 1.0);
        self.nesting_depth -= 1;
        result.is_ok()
    }

    fn draw_each<T>(&mut self, items: &[T], draw: impl Fn(&mut Self, &T)) -> Result<(), RenderError> {
        items.iter().try_for_each(|item| {
            if self.control.cancelled.is_some_and(|cancelled| cancelled()) {
                return Err(RenderError::Cancelled);
            }
            draw(self, item);
            self.surface.check_size_limit()
        })
    }

    pub fn create_text_layout<'b>(&self) -> TextLayout<'b> {
        let mut layout = TextLayout::for_drawing();
        layout.skips_shaping = self.skips_shaping;
        layout
    }

    pub fn is_text_legible(&self, style: TextStyle) -> bool {
        (!self.is_raster && self.nesting_depth == 0) || f64::from(style.size) * self.scale >= MIN_FONT_SIZE
    }

    /// Returns a solid stroke that is at least one output pixel wide.
    pub fn create_solid_stroke(&self, color: Rgb, width: f64) -> Stroke {
        Stroke { color, width: width.max(1.0 / self.scale), dash: None }
    }

    /// Returns `None` if the node's border is invisible.
    pub fn create_border_stroke(&self, node: &Node, color: Rgb, width: f64) -> Option<Stroke> {
        let dash = match style::get_attribute(&node.extra, "border") {
            Some("invisible") => return None,
            Some("dashed") => Some([3.0, 3.5]),
            Some("dotted") => Some([0.1, 2.5]),
            _ => None,
        };
        Some(Stroke { dash, ..self.create_solid_stroke(color, width) })
    }

    /// Makes `area` a link. Only web and mail addresses qualify, so that an export cannot run a script or open a file.
    pub fn add_link(&mut self, area: Rect, url: &str) {
        let has_scheme =
            |scheme: &&str| url.get(..scheme.len()).is_some_and(|prefix| prefix.eq_ignore_ascii_case(scheme));
        if LINK_SCHEMES.iter().any(has_scheme) {
            self.surface.add_link(area, &percent_encoding::utf8_percent_encode(url, URL_ESCAPES).to_string());
        }
    }
}

/// The ASCII characters that are invalid in a URL. Non-ASCII characters are always escaped.
const URL_ESCAPES: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');
