//! Crow's foot notation for the ends of an edge whose `arrow` is `crows-foot`.
//!
//! The cardinalities come from the last line of the edge's label, such as `1 to 0..*`, which is what an application
//! without this arrowhead shows.

use super::painter::Painter;
use super::shapes::{build_ellipse, build_polyline};
use super::surface::{Fill, Geometry, create_point};
use crate::style::{Rgb, get_attribute};
use canvas::{Edge, Point, Rect};

const HALF_WIDTH: f64 = 8.0;
const FOOT_LENGTH: f64 = 13.0;
const CIRCLE_RADIUS: f64 = 4.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Cardinality {
    is_optional: bool,
    is_many: bool,
}

/// The cardinalities at the start and at the end of `edge`.
pub(super) fn parse_cardinalities(edge: &Edge) -> Option<[Cardinality; 2]> {
    get_attribute(&edge.extra, "arrow").filter(|&arrow| arrow == "crows-foot")?;
    let parse_cardinality = |text: &str| {
        let is_known = matches!(text, "1" | "0..1" | "1..*" | "0..*");
        is_known.then(|| Cardinality { is_optional: text.starts_with('0'), is_many: text.ends_with('*') })
    };
    let (from, to) = edge.label.as_deref()?.lines().last()?.trim().split_once(" to ")?;
    Some([parse_cardinality(from)?, parse_cardinality(to)?])
}

impl Painter<'_> {
    /// `tip` is on the card's outline, and `direction` points into the card.
    pub(super) fn draw_cardinality(&mut self, cardinality: Cardinality, tip: Point, direction: Point, color: Rgb) {
        let to_point = |distance: f64, offset: f64| {
            create_point(
                tip.x - direction.x * distance - direction.y * offset,
                tip.y - direction.y * distance + direction.x * offset,
            )
        };
        let build_bar =
            |distance: f64| build_polyline(&[to_point(distance, -HALF_WIDTH), to_point(distance, HALF_WIDTH)]);
        let mut commands = build_polyline(&[tip, to_point(FOOT_LENGTH, 0.0)]);
        commands.extend(match cardinality.is_many {
            true => {
                build_polyline(&[to_point(0.0, -HALF_WIDTH), to_point(FOOT_LENGTH, 0.0), to_point(0.0, HALF_WIDTH)])
            }
            false => build_bar(FOOT_LENGTH - 4.0),
        });
        if !cardinality.is_optional {
            commands.extend(build_bar(FOOT_LENGTH + 2.0));
        }
        let stroke = Some(self.create_solid_stroke(color, 2.0));
        self.surface.draw_geometry(&Geometry::Path(commands), None, stroke);
        if cardinality.is_optional {
            let center = to_point(FOOT_LENGTH + CIRCLE_RADIUS + 1.0, 0.0);
            let circle = build_ellipse(Rect::new(center.x, center.y, 0.0, 0.0).inflated(CIRCLE_RADIUS));
            self.surface.draw_geometry(&circle, Some(Fill::solid(self.palette.background)), stroke);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cardinalities_come_from_the_last_line_of_the_label() {
        let parse_label = |label: &str| {
            let mut edge = Edge::new("e", "a", "b").labelled(label);
            crate::style::set_attribute(&mut edge.extra, "arrow", "crows-foot");
            parse_cardinalities(&edge).map(|ends| ends.map(|end| (end.is_optional, end.is_many)))
        };
        assert_eq!(parse_label("places\n1 to 0..*"), Some([(false, false), (true, true)]));
        assert_eq!(parse_label("1..* to 0..1"), Some([(false, true), (true, false)]));
        assert_eq!(parse_label("goes to town"), None);
        assert_eq!(parse_cardinalities(&Edge::new("e", "a", "b").labelled("1 to 1")), None);
    }
}
