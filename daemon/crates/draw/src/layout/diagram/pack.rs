//! Packs unconnected boxes, in reading order, to an aspect ratio.

use crate::layout::{Size, compute_bounds, get_size};
use canvas::Rect;

/// The boxes, starting at the origin. A grid reads best, so it is given up only for a clearly smaller result.
pub(in crate::layout) fn pack_boxes(sizes: &[Size], aspect_ratio: f64, gap: f64) -> Vec<Rect> {
    let mut best = pack_grid(sizes, choose_column_count(sizes, aspect_ratio, gap), (gap, gap));
    let area: f64 = sizes.iter().map(|(width, height)| (width + gap) * (height + gap)).sum();
    let max_width = sizes.iter().map(|size| size.0).fold(0.0, f64::max);
    let max_height = sizes.iter().map(|size| size.1).fold(0.0, f64::max);
    let ideal_width = (area * aspect_ratio).sqrt().max(max_width).max(max_height * aspect_ratio);
    let compute_cost = |rects: &[Rect]| {
        compute_fit_cost(get_size(&compute_bounds(rects.iter().copied()).unwrap_or_default()), aspect_ratio)
    };
    let mut best_cost = compute_cost(&best);
    if sizes.len() < 3 || best_cost < 1.1 * ideal_width {
        return best;
    }
    let factors: &[f64] = if sizes.len() > 200 { &[1.05] } else { &[1.0, 1.06, 1.12, 1.2, 1.3, 1.45] };
    for width in factors.iter().map(|factor| ideal_width * factor) {
        for (rects, handicap) in [(pack_shelves(sizes, width, gap), 1.05), (pack_skyline(sizes, width, gap), 1.15)] {
            let cost = compute_cost(&rects) * handicap;
            if cost < best_cost {
                (best_cost, best) = (cost, rects);
            }
        }
    }
    best
}

/// The width of the smallest box of `aspect_ratio` that contains this size, with a small term for the area.
fn compute_fit_cost((width, height): Size, aspect_ratio: f64) -> f64 {
    0.85 * width.max(height * aspect_ratio) + 0.15 * (width * height * aspect_ratio).sqrt()
}

pub(super) fn choose_column_count(sizes: &[Size], aspect_ratio: f64, gap: f64) -> usize {
    let count = sizes.len().max(1);
    let (widths, heights) = sizes.iter().fold((0.0, 0.0), |sums, size| (sums.0 + size.0 + gap, sums.1 + size.1 + gap));
    let estimate = ((count as f64 * aspect_ratio * heights / widths).sqrt() as usize).clamp(1, count);
    let evaluate = |columns: usize| {
        let (xs, ys) = compute_grid_lines(sizes, columns, (gap, gap));
        (compute_fit_cost((xs[columns] - gap, ys[ys.len() - 1] - gap), aspect_ratio), columns)
    };
    let candidates = (estimate.saturating_sub(2).max(1)..=(estimate + 3).min(count)).map(evaluate);
    candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |(_, columns)| columns)
}

/// The start of each column and of each row, followed by the end of the last one's gap.
pub(super) fn compute_grid_lines(sizes: &[Size], columns: usize, gaps: Size) -> (Vec<f64>, Vec<f64>) {
    let (mut xs, mut ys) = (vec![0.0_f64; columns + 1], vec![0.0_f64; sizes.len().div_ceil(columns) + 1]);
    for (index, (width, height)) in sizes.iter().enumerate() {
        xs[index % columns + 1] = xs[index % columns + 1].max(width.ceil() + gaps.0);
        ys[index / columns + 1] = ys[index / columns + 1].max(height.ceil() + gaps.1);
    }
    for lines in [&mut xs, &mut ys] {
        (1..lines.len()).for_each(|index| lines[index] += lines[index - 1]);
    }
    (xs, ys)
}

/// Fills a grid row by row. Each row and column is as large as its largest box.
fn pack_grid(sizes: &[Size], columns: usize, gaps: Size) -> Vec<Rect> {
    let (xs, ys) = compute_grid_lines(sizes, columns, gaps);
    sizes
        .iter()
        .enumerate()
        .map(|(index, size)| Rect::new(xs[index % columns], ys[index / columns], size.0, size.1))
        .collect()
}

/// Fills rows of at most `max_width`, like words in lines.
fn pack_shelves(sizes: &[Size], max_width: f64, gap: f64) -> Vec<Rect> {
    let (mut x, mut y, mut next_y) = (0.0, 0.0, 0.0_f64);
    let place_box = |&(width, height): &Size| {
        if x > 0.0 && x + width > max_width {
            (x, y) = (0.0, next_y);
        }
        let rect = Rect::new(x, y, width, height);
        (x, next_y) = (x + width.ceil() + gap, next_y.max(y + height.ceil() + gap));
        rect
    };
    sizes.iter().map(place_box).collect()
}

/// Places each box at the highest position at which it fits within `max_width`.
fn pack_skyline(sizes: &[Size], max_width: f64, gap: f64) -> Vec<Rect> {
    // The start of each segment of the skyline, and the y at which the free space below it begins.
    let mut skyline = vec![(0.0_f64, 0.0_f64)];
    let place_box = |&(width, height): &Size| {
        let span = width.ceil() + gap;
        let count_covered = |first: usize| {
            skyline[first..].iter().take_while(|segment| segment.0 < skyline[first].0 + span).count().max(1)
        };
        let compute_top = |first: usize| {
            skyline[first..first + count_covered(first)].iter().map(|segment| segment.1).fold(0.0, f64::max)
        };
        let fitting = (0..skyline.len()).filter(|&first| first == 0 || skyline[first].0 + width <= max_width);
        let (first, y) =
            fitting.map(|first| (first, compute_top(first))).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let (x, end) = (skyline[first].0, first + count_covered(first));
        let remainder =
            skyline.get(end).is_none_or(|segment| segment.0 > x + span).then_some((x + span, skyline[end - 1].1));
        skyline.splice(first..end, [(x, y + height.ceil() + gap)].into_iter().chain(remainder));
        skyline.dedup_by(|later, earlier| later.1 == earlier.1);
        Rect::new(x, y, width, height)
    };
    sizes.iter().map(place_box).collect()
}
