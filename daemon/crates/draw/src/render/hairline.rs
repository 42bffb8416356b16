//! Draws opaque lines that are one pixel wide. They make up most of the work in the overview of a large canvas, and
//! tiny-skia sets up its general blending pipeline for every two pixels of such a line.

use crate::style::Rgb;
use resvg::tiny_skia::{Path, PathSegment, Pixmap, Point};

pub(super) fn stroke_hairline(pixmap: &mut Pixmap, path: &Path, color: Rgb) {
    let (mut start, mut pen) = (Point::zero(), Point::zero());
    for segment in path.segments() {
        let mut line_to = |pen: &mut Point, end: Point| draw_line(pixmap, std::mem::replace(pen, end), end, color);
        match segment {
            PathSegment::MoveTo(to) => (start, pen) = (to, to),
            PathSegment::LineTo(to) | PathSegment::QuadTo(_, to) => line_to(&mut pen, to),
            PathSegment::Close => line_to(&mut pen, start),
            PathSegment::CubicTo(first, second, to) => {
                let points = [pen, first, second, to];
                // Wang's formula, for an error of at most a third of a pixel.
                let deviation = (pen - first - first + second).length().max((first - second - second + to).length());
                let step_count = (2.25 * deviation).sqrt().ceil().max(1.0) as u16;
                for step in 1..=step_count {
                    line_to(&mut pen, evaluate_cubic(points, f32::from(step) / f32::from(step_count)));
                }
            }
        }
    }
}

fn evaluate_cubic([a, b, c, d]: [Point; 4], t: f32) -> Point {
    let s = 1.0 - t;
    let weights = [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t];
    let compute_weighted_sum = |values: [f32; 4]| (0..4).map(|index| weights[index] * values[index]).sum();
    Point::from_xy(compute_weighted_sum([a.x, b.x, c.x, d.x]), compute_weighted_sum([a.y, b.y, c.y, d.y]))
}

/// Xiaolin Wu's algorithm: each step along the major axis divides full coverage between two adjacent pixels.
fn draw_line(pixmap: &mut Pixmap, start: Point, end: Point, [red, green, blue]: Rgb) {
    let (width, height) = (pixmap.width() as usize, pixmap.height() as usize);
    let is_steep = (end.y - start.y).abs() > (end.x - start.x).abs();
    let to_major_minor = |point: Point| if is_steep { (point.y, point.x) } else { (point.x, point.y) };
    let (start, end) = (to_major_minor(start), to_major_minor(end));
    let (start, end) = if start.0 <= end.0 { (start, end) } else { (end, start) };
    let ((major_count, major_stride), (minor_count, minor_stride)) =
        if is_steep { ((height, width), (width, 1)) } else { ((width, 1), (height, width)) };
    // Only the pixels whose centres lie in the half-open range are drawn, so that adjoining lines share none.
    let [first, last] = [start.0, end.0].map(|major| ((major - 0.5).ceil() as usize).min(major_count));
    let slope = (end.1 - start.1) / (end.0 - start.0);
    // The minor coordinate is in 16.16 fixed point.
    let mut minor = ((start.1 + (first as f32 + 0.5 - start.0) * slope - 0.5) * 65_536.0) as i64;
    let minor_step = (slope * 65_536.0) as i64;
    let source = u32::from_ne_bytes([red, green, blue, 255]);
    let pixels = pixmap.data_mut().as_chunks_mut::<4>().0;
    for major in first..last {
        let (index, coverage) = ((minor >> 16) as usize, (minor >> 8) as u32 & 255);
        for (index, coverage) in [(index, 256 - coverage), (index.wrapping_add(1), coverage)] {
            if index < minor_count {
                let pixel = &mut pixels[major * major_stride + index * minor_stride];
                *pixel = blend_pixel(source, u32::from_ne_bytes(*pixel), coverage).to_ne_bytes();
            }
        }
        minor += minor_step;
    }
}

/// Interpolates two channels per multiplication. `coverage` is from 0 to 256.
fn blend_pixel(source: u32, target: u32, coverage: u32) -> u32 {
    const MASK: u32 = 0x00ff_00ff;
    let blend_channels =
        |shift: u32| ((source >> shift & MASK) * coverage + (target >> shift & MASK) * (256 - coverage)) >> 8 & MASK;
    blend_channels(0) | blend_channels(8) << 8
}
