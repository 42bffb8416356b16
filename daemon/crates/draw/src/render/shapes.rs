//! The outlines of cards, arrowheads and icons.

use super::surface::{Geometry, PathCommand, create_point};
use crate::style::{Shape, compute_curve_height, compute_skew_offset};
use canvas::{Point, Rect};

pub(super) const CARD_RADIUS: f64 = 8.0;
/// The control point distance, as a fraction of the radius, at which a cubic curve approximates a quarter circle.
const KAPPA: f64 = 0.552_284_75;

/// Returns a card's outline and, for shapes that have them, its interior lines.
pub(super) fn build_card_outline(shape: Shape, rect: Rect) -> (Geometry, Option<Geometry>) {
    let to_point =
        |x_scale: f64, y_scale: f64| create_point(rect.x + rect.width * x_scale, rect.y + rect.height * y_scale);
    match shape {
        Shape::Rectangle => (Geometry::Rect(rect, CARD_RADIUS), None),
        Shape::Pill => (Geometry::Rect(rect, rect.width.min(rect.height) / 2.0), None),
        Shape::Circle => (build_ellipse(rect), None),
        Shape::Diamond => {
            (build_polygon(&[to_point(0.5, 0.0), to_point(1.0, 0.5), to_point(0.5, 1.0), to_point(0.0, 0.5)]), None)
        }
        Shape::Parallelogram => {
            let skew = compute_skew_offset(rect) / rect.width;
            (
                build_polygon(&[
                    to_point(skew, 0.0),
                    to_point(1.0, 0.0),
                    to_point(1.0 - skew, 1.0),
                    to_point(0.0, 1.0),
                ]),
                None,
            )
        }
        Shape::PredefinedProcess => {
            let inset = (12.0 / rect.width).min(0.1);
            let bars = [inset, 1.0 - inset].map(|x_scale| {
                [PathCommand::MoveTo(to_point(x_scale, 0.0)), PathCommand::LineTo(to_point(x_scale, 1.0))]
            });
            (Geometry::Rect(rect, 4.0), Some(Geometry::Path(bars.concat())))
        }
        Shape::Document => {
            let wave_amplitude = compute_curve_height(rect) / rect.height;
            let mut commands = build_polyline(&[
                to_point(0.0, 1.0 - wave_amplitude),
                to_point(0.0, 0.0),
                to_point(1.0, 0.0),
                to_point(1.0, 1.0 - wave_amplitude),
            ]);
            commands.push(PathCommand::CubicTo(
                to_point(2.0 / 3.0, 1.0 - 3.0 * wave_amplitude),
                to_point(1.0 / 3.0, 1.0 + 2.0 * wave_amplitude),
                to_point(0.0, 1.0 - wave_amplitude),
            ));
            commands.push(PathCommand::Close);
            (Geometry::Path(commands), None)
        }
        Shape::Database => {
            let cap_height = compute_curve_height(rect) / rect.height;
            let build_half_ellipse = |from: f64, base_y: f64, arc_height: f64| {
                let (start, middle, end) =
                    (to_point(from, base_y), to_point(0.5, base_y + arc_height), to_point(1.0 - from, base_y));
                [
                    build_quarter_arc(start, to_point(from, base_y + arc_height), middle),
                    build_quarter_arc(middle, to_point(1.0 - from, base_y + arc_height), end),
                ]
            };
            let start = [PathCommand::MoveTo(to_point(0.0, cap_height))];
            let side = [PathCommand::LineTo(to_point(1.0, 1.0 - cap_height))];
            let body = [
                &start[..],
                &build_half_ellipse(0.0, cap_height, -cap_height),
                &side,
                &build_half_ellipse(1.0, 1.0 - cap_height, cap_height),
                &[PathCommand::Close],
            ];
            (
                Geometry::Path(body.concat()),
                Some(Geometry::Path([&start[..], &build_half_ellipse(0.0, cap_height, cap_height)].concat())),
            )
        }
    }
}

pub(super) fn build_polyline(points: &[Point]) -> Vec<PathCommand> {
    points
        .iter()
        .enumerate()
        .map(|(index, &to)| if index == 0 { PathCommand::MoveTo(to) } else { PathCommand::LineTo(to) })
        .collect()
}

pub(super) fn build_polygon(corners: &[Point]) -> Geometry {
    Geometry::Path([build_polyline(corners), vec![PathCommand::Close]].concat())
}

pub(super) fn build_ellipse(rect: Rect) -> Geometry {
    Geometry::Path(build_rounded_rect(rect, rect.width / 2.0, rect.height / 2.0))
}

/// Returns the outline of `rect` with elliptical corners.
pub(super) fn build_rounded_rect(rect: Rect, radius_x: f64, radius_y: f64) -> Vec<PathCommand> {
    let (left, top, right, bottom) = (rect.x, rect.y, rect.right(), rect.bottom());
    let corners = [
        [create_point(right - radius_x, top), create_point(right, top), create_point(right, top + radius_y)],
        [create_point(right, bottom - radius_y), create_point(right, bottom), create_point(right - radius_x, bottom)],
        [create_point(left + radius_x, bottom), create_point(left, bottom), create_point(left, bottom - radius_y)],
        [create_point(left, top + radius_y), create_point(left, top), create_point(left + radius_x, top)],
    ];
    let arcs = corners
        .into_iter()
        .flat_map(|[from, corner, to]| [PathCommand::LineTo(from), build_quarter_arc(from, corner, to)]);
    [PathCommand::MoveTo(create_point(left + radius_x, top))]
        .into_iter()
        .chain(arcs)
        .chain([PathCommand::Close])
        .collect()
}

/// The arc from `from` to `to` that rounds off `corner`.
pub(super) fn build_quarter_arc(from: Point, corner: Point, to: Point) -> PathCommand {
    PathCommand::CubicTo(interpolate_point(from, corner, KAPPA), interpolate_point(to, corner, KAPPA), to)
}

pub(super) fn interpolate_point(from: Point, to: Point, fraction: f64) -> Point {
    create_point(from.x + (to.x - from.x) * fraction, from.y + (to.y - from.y) * fraction)
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Icon {
    Note,
    Image,
    Globe,
}

/// Returns the strokes of `icon`, scaled to `square`.
pub(super) fn build_icon(icon: Icon, square: Rect) -> Geometry {
    let unit = square.width / 20.0;
    let to_point = |(x, y): (f64, f64)| create_point(square.x + x * unit, square.y + y * unit);
    let build_stroke =
        |points: &[(f64, f64)]| build_polyline(&points.iter().copied().map(to_point).collect::<Vec<_>>());
    let build_outline = |x: f64, y: f64, width: f64, height: f64, radius_x: f64, radius_y: f64| {
        let corner = to_point((x, y));
        build_rounded_rect(Rect::new(corner.x, corner.y, width * unit, height * unit), radius_x * unit, radius_y * unit)
    };
    let parts = match icon {
        Icon::Note => vec![
            build_stroke(&[
                (12.0, 1.0),
                (3.0, 1.0),
                (3.0, 19.0),
                (17.0, 19.0),
                (17.0, 6.0),
                (12.0, 1.0),
                (12.0, 6.0),
                (17.0, 6.0),
            ]),
            build_stroke(&[(6.5, 11.0), (13.5, 11.0)]),
            build_stroke(&[(6.5, 15.0), (13.5, 15.0)]),
        ],
        Icon::Image => vec![
            build_outline(1.0, 2.0, 18.0, 16.0, 2.0, 2.0),
            build_outline(5.0, 5.5, 3.5, 3.5, 1.75, 1.75),
            build_stroke(&[(4.0, 18.0), (13.5, 9.0), (19.0, 14.0)]),
        ],
        Icon::Globe => vec![
            build_outline(1.0, 1.0, 18.0, 18.0, 9.0, 9.0),
            build_outline(6.0, 1.0, 8.0, 18.0, 4.0, 9.0),
            build_stroke(&[(1.0, 10.0), (19.0, 10.0)]),
        ],
    };
    Geometry::Path(parts.concat())
}
