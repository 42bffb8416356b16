//! Draws edges: lines, arrowheads and labels.

use super::crows_foot::parse_cardinalities;
use super::painter::Painter;
use super::routes::{Label, Route};
use super::shapes::{build_ellipse, build_polygon, build_polyline};
use super::surface::{Fill, Geometry, Stroke, create_point};
use crate::size;
use crate::style::{Rgb, get_attribute};
use crate::text::{Align, TextStyle};
use canvas::{Edge, End, Point, Rect};

const LINE_WIDTH: f64 = 2.0;
const ARROWHEAD_LENGTH: f64 = 15.0;
/// An arrowhead that is shorter than this in output pixels is indistinguishable from its line.
const MIN_ARROWHEAD_PIXELS: f64 = 2.0;

impl Painter<'_> {
    pub(super) fn draw_edge(&mut self, edge: &Edge, route: &Route) {
        let color = self.palette.derive_colors(&edge.color).edge;
        let dash = match get_attribute(&edge.extra, "path") {
            Some("dotted") => Some([0.5, 3.0]),
            Some("short-dashed") => Some([3.0, 4.0]),
            Some("long-dashed") => Some([8.0, 5.0]),
            _ => None,
        };
        let stroke = Stroke { dash, ..self.create_solid_stroke(color, LINE_WIDTH) };
        self.surface.draw_geometry(&Geometry::Path(route.commands.clone()), None, Some(stroke));
        if let Some(cardinalities) = parse_cardinalities(edge) {
            for (cardinality, &(tip, direction)) in cardinalities.into_iter().zip(&route.ends) {
                self.draw_cardinality(cardinality, tip, direction, color);
            }
            return;
        }
        for (end, &(tip, direction)) in [edge.from_end, edge.to_end].into_iter().zip(&route.ends) {
            if end == End::Arrow {
                self.draw_arrowhead(get_attribute(&edge.extra, "arrow").unwrap_or_default(), tip, direction, color);
            }
        }
    }

    fn draw_arrowhead(&mut self, kind: &str, tip: Point, direction: Point, color: Rgb) {
        // Enlarge arrowheads at small scales so that the direction stays visible.
        let unit = (0.55 / self.scale).clamp(1.0, 2.0);
        if ARROWHEAD_LENGTH * unit * self.scale < MIN_ARROWHEAD_PIXELS {
            return;
        }
        let to_point = |distance: f64, offset: f64| {
            let (distance, offset) = (distance * unit + 1.0, offset * unit);
            create_point(
                tip.x - direction.x * distance - direction.y * offset,
                tip.y - direction.y * distance + direction.x * offset,
            )
        };
        let build_shaft = |distance: f64| build_polyline(&[to_point(distance, 0.0), to_point(8.0, 0.0)]);
        let geometry = match kind.trim_end_matches("-outline") {
            "thin-triangle" => Geometry::Path(
                [build_polyline(&[to_point(11.0, -6.5), to_point(1.0, 0.0), to_point(11.0, 6.5)]), build_shaft(1.0)]
                    .concat(),
            ),
            "blunt" => {
                Geometry::Path([build_polyline(&[to_point(3.0, -8.0), to_point(3.0, 8.0)]), build_shaft(3.0)].concat())
            }
            "halved-triangle" => {
                build_polygon(&[to_point(0.0, 1.0), to_point(ARROWHEAD_LENGTH, -8.0), to_point(ARROWHEAD_LENGTH, 1.0)])
            }
            "diamond" => {
                build_polygon(&[to_point(0.0, 0.0), to_point(9.0, -6.0), to_point(18.0, 0.0), to_point(9.0, 6.0)])
            }
            "circle" => {
                let center = to_point(6.0, 0.0);
                build_ellipse(Rect::new(center.x, center.y, 0.0, 0.0).inflated(6.0 * unit))
            }
            _ => {
                build_polygon(&[to_point(0.0, 0.0), to_point(ARROWHEAD_LENGTH, -7.0), to_point(ARROWHEAD_LENGTH, 7.0)])
            }
        };
        let outline = Some(self.create_solid_stroke(color, LINE_WIDTH));
        match kind {
            "thin-triangle" | "blunt" => self.surface.draw_geometry(&geometry, None, outline),
            _ if kind.ends_with("-outline") => {
                self.surface.draw_geometry(&geometry, Some(Fill::solid(self.palette.background)), outline)
            }
            _ => self.surface.draw_geometry(&geometry, Some(Fill::solid(color)), None),
        }
    }

    pub(super) fn draw_edge_label(&mut self, edge: &Edge, route: &Route) {
        let (Some(text), Some(Label { rect, style, wrap_width })) = (&edge.label, route.label) else { return };
        if !self.is_text_legible(style) {
            return;
        }
        self.surface.draw_geometry(&Geometry::Rect(rect, 6.0), Some(Fill::solid(self.palette.background)), None);
        let mut layout = self.create_text_layout();
        let height = layout.layout_paragraph(
            &size::parse_label(text),
            TextStyle { align: Align::Center, ..style },
            0.0,
            0.0,
            wrap_width,
        );
        let origin =
            create_point(rect.center().x - f64::from(wrap_width) / 2.0, rect.center().y - f64::from(height) / 2.0);
        self.draw_runs(&layout.items, origin, self.palette.text);
    }
}
