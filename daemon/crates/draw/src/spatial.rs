//! A spatial index of boxes that can be updated.
//!
//! Building an R-tree costs about 100 linear scans, so few queries or few boxes use a scan.

use canvas::Rect;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use std::ops::ControlFlow;

/// The box of an element that has no position. It intersects nothing.
pub(crate) const ABSENT: Rect = Rect::new(f64::INFINITY, f64::INFINITY, 0.0, 0.0);

type Entry = GeomWithData<Rectangle<[f64; 2]>, usize>;

pub(crate) struct SpatialIndex {
    rects: Vec<Rect>,
    tree: Option<Tree>,
}

struct Tree {
    entries: RTree<Entry>,
    /// The boxes set since the last [`SpatialIndex::flush`], each with the box that the tree still stores.
    stale_entries: Vec<(usize, Rect)>,
    is_stale: Vec<bool>,
}

/// Keeps absurd coordinates from overflowing the tree's arithmetic.
fn clamp_corners(rect: &Rect) -> [[f64; 2]; 2] {
    [[rect.x, rect.y], [rect.right(), rect.bottom()]].map(|corner| corner.map(|value| value.clamp(-1e100, 1e100)))
}

fn create_entry(index: usize, rect: &Rect) -> Option<Entry> {
    let [min, max] = clamp_corners(rect);
    rect.x.is_finite().then(|| Entry::new(Rectangle::from_corners(min, max), index))
}

/// [`Rect::intersects`] without branches, which a scan could not predict.
pub(crate) fn rects_intersect(a: &Rect, b: &Rect) -> bool {
    (a.x < b.x + b.width) & (b.x < a.x + a.width) & (a.y < b.y + b.height) & (b.y < a.y + a.height)
}

impl SpatialIndex {
    /// `query_count` is an estimate of the number of queries.
    pub fn new(rects: Vec<Rect>, query_count: usize) -> Self {
        let tree = (rects.len() > 250 && query_count > 200).then(|| Tree {
            entries: RTree::bulk_load(
                rects.iter().enumerate().filter_map(|(index, rect)| create_entry(index, rect)).collect(),
            ),
            stale_entries: Vec::new(),
            is_stale: vec![false; rects.len()],
        });
        Self { rects, tree }
    }

    pub fn rects(&self) -> &[Rect] {
        &self.rects
    }

    pub fn set(&mut self, index: usize, rect: Rect) {
        let old_rect = std::mem::replace(&mut self.rects[index], rect);
        if let Some(tree) = &mut self.tree
            && !std::mem::replace(&mut tree.is_stale[index], true)
        {
            tree.stale_entries.push((index, old_rect));
        }
    }

    /// Updates the tree. Queries are correct without this, but scan every box set since the last flush. A change that
    /// is reverted before the flush never touches the tree.
    pub fn flush(&mut self) {
        let Some(tree) = &mut self.tree else { return };
        for (index, old_rect) in tree.stale_entries.drain(..) {
            tree.is_stale[index] = false;
            if old_rect != self.rects[index] {
                create_entry(index, &old_rect).and_then(|old| tree.entries.remove(&old));
                create_entry(index, &self.rects[index]).into_iter().for_each(|new| tree.entries.insert(new));
            }
        }
    }

    /// The first box found that intersects `area` and satisfies `predicate`.
    pub fn find(&self, area: &Rect, mut predicate: impl FnMut(usize) -> bool) -> Option<usize> {
        let Some(tree) = &self.tree else {
            return self
                .rects
                .iter()
                .enumerate()
                .position(|(index, rect)| rects_intersect(rect, area) && predicate(index));
        };
        let mut is_found = |index: usize| rects_intersect(&self.rects[index], area) && predicate(index);
        let [min, max] = clamp_corners(area);
        let stored = tree.entries.locate_in_envelope_intersecting_int(AABB::from_corners(min, max), |entry| {
            let found = !tree.is_stale[entry.data] && is_found(entry.data);
            if found { ControlFlow::Break(entry.data) } else { ControlFlow::Continue(()) }
        });
        stored.break_value().or_else(|| tree.stale_entries.iter().map(|entry| entry.0).find(|&index| is_found(index)))
    }

    pub fn for_each(&self, area: &Rect, mut visit: impl FnMut(usize)) {
        self.find(area, |index| {
            visit(index);
            false
        });
    }

    /// The indices of all boxes that intersect `area`, in ascending order.
    pub fn query(&self, area: &Rect) -> Vec<usize> {
        let mut found = Vec::new();
        self.for_each(area, |index| found.push(index));
        found.sort_unstable();
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tree_queries_match_linear_scans_after_updates() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut generate_rect = move || Rect::new(random.f64() * 5e3, random.f64() * 5e3, random.f64() * 600.0, 200.0);
        let rects: Vec<Rect> = (0..400).map(|_| generate_rect()).collect();
        let (mut scanned, mut indexed) = (SpatialIndex::new(rects.clone(), 0), SpatialIndex::new(rects, 1000));
        assert!(scanned.tree.is_none() && indexed.tree.is_some());
        for step in 0..600 {
            let rect = if step % 7 == 0 { ABSENT } else { generate_rect() };
            scanned.set(step * 13 % 400, rect);
            indexed.set(step * 13 % 400, rect);
            if step % 5 == 0 {
                indexed.flush();
            }
            let area = generate_rect();
            assert_eq!(indexed.query(&area), scanned.query(&area));
        }
    }
}
