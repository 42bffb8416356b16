//! The drawing interface that each output format implements. All coordinates and lengths are in canvas pixels.

use super::RenderError;
use super::image::Image;
use super::shapes::build_rounded_rect;
use crate::style::Rgb;
use crate::text::Run;
use canvas::{Point, Rect};
use std::borrow::Cow;
use std::rc::Rc;

pub(super) trait Surface {
    fn draw_geometry(&mut self, geometry: &Geometry, fill: Option<Fill>, stroke: Option<Stroke>);

    /// Clips subsequent text to `clip`. `None` removes the clip.
    fn set_text_clip(&mut self, clip: Option<Rect>);

    /// Draws `run`, whose coordinates are relative to `origin`.
    fn draw_text(&mut self, run: &Run, origin: Point, color: Rgb);

    /// Scales `image` to `destination` and clips it to `clip` with corner `radius`. Returns false if it cannot be decoded.
    fn draw_image(&mut self, image: &Rc<Image>, destination: Rect, clip: Rect, radius: f64) -> bool;

    /// Makes `area` a link to `url`, if the format has links.
    fn add_link(&mut self, _area: Rect, _url: &str) {}

    /// Maps `frame` onto `destination`, which has the same aspect ratio, until the matching `pop_viewport`.
    fn push_viewport(&mut self, frame: Rect, destination: Rect);

    fn pop_viewport(&mut self);

    /// Returns an error once the output exceeds the format's size limit.
    fn check_size_limit(&self) -> Result<(), RenderError> {
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Fill {
    pub color: Rgb,
    pub opacity: f32,
}

impl Fill {
    pub fn solid(color: Rgb) -> Self {
        Self { color, opacity: 1.0 }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Stroke {
    pub color: Rgb,
    pub width: f64,
    /// Dash and gap lengths, as multiples of `width`. Dashes have round caps.
    pub dash: Option<[f64; 2]>,
}

#[derive(Debug, Clone)]
pub(super) enum Geometry {
    /// A rectangle and its corner radius.
    Rect(Rect, f64),
    Path(Vec<PathCommand>),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum PathCommand {
    MoveTo(Point),
    LineTo(Point),
    CubicTo(Point, Point, Point),
    Close,
}

pub(super) fn create_point(x: f64, y: f64) -> Point {
    Point { x, y }
}

/// The result has zero area if `a` and `b` are disjoint.
pub(super) fn intersect_rects(a: Rect, b: Rect) -> Rect {
    let (x, y) = (a.x.max(b.x), a.y.max(b.y));
    Rect::new(x, y, (a.right().min(b.right()) - x).max(0.0), (a.bottom().min(b.bottom()) - y).max(0.0))
}

impl Geometry {
    pub fn to_commands(&self) -> Cow<'_, [PathCommand]> {
        match *self {
            Geometry::Path(ref commands) => commands.into(),
            Geometry::Rect(rect, radius) => {
                let radius = radius.min(rect.width.min(rect.height) / 2.0);
                build_rounded_rect(rect, radius, radius).into()
            }
        }
    }
}

/// The mapping from canvas coordinates to output units.
#[derive(Debug, Clone, Copy)]
pub(super) struct Viewport {
    /// The whole output, in canvas coordinates.
    pub frame: Rect,
    /// Output units per canvas pixel.
    pub scale: f64,
}

impl Viewport {
    pub fn new(frame: Rect, scale: f64) -> Self {
        Self { frame, scale }
    }

    pub fn to_output(self, position: Point) -> (f32, f32) {
        (((position.x - self.frame.x) * self.scale) as f32, ((position.y - self.frame.y) * self.scale) as f32)
    }

    /// Returns the viewport of a nested canvas whose `frame` is drawn at `destination`.
    pub fn create_nested(self, frame: Rect, destination: Rect) -> Self {
        let factor = destination.width / frame.width;
        let (x, y) =
            (frame.x + (self.frame.x - destination.x) / factor, frame.y + (self.frame.y - destination.y) / factor);
        Self::new(Rect::new(x, y, self.frame.width / factor, self.frame.height / factor), self.scale * factor)
    }
}
