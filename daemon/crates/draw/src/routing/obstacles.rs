//! The rectangles that routes and labels avoid.

use canvas::Rect;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum ObstacleKind {
    /// A card or a group's label.
    Solid,
    /// Routes may cross a group's border, but do not run along it.
    Group,
}

pub(crate) struct Obstacles(RectIndex<(Rect, ObstacleKind)>);

impl Obstacles {
    pub fn new(solid_rects: impl Iterator<Item = Rect>, group_rects: impl Iterator<Item = Rect>) -> Self {
        let obstacles = solid_rects
            .map(|rect| (rect, ObstacleKind::Solid))
            .chain(group_rects.map(|rect| (rect, ObstacleKind::Group)));
        Self(RectIndex::new(
            obstacles.filter(|(rect, _)| rect.width > 0.0 && rect.height > 0.0).map(|obstacle| (obstacle.0, obstacle)),
        ))
    }

    pub(super) fn query(&self, area: Rect) -> impl Iterator<Item = (Rect, ObstacleKind)> {
        self.0.query(area)
    }
}

/// An R-tree of values. Unlike `Rect::intersects`, a query also matches rectangles that only touch or have no area.
pub(super) struct RectIndex<T>(RTree<GeomWithData<Rectangle<[f64; 2]>, T>>);

impl<T: Copy> RectIndex<T> {
    pub fn new(entries: impl IntoIterator<Item = (Rect, T)>) -> Self {
        Self(RTree::bulk_load(
            entries.into_iter().map(|(rect, value)| GeomWithData::new(to_envelope(rect).into(), value)).collect(),
        ))
    }

    pub fn insert(&mut self, rect: Rect, value: T) {
        self.0.insert(GeomWithData::new(to_envelope(rect).into(), value));
    }

    pub fn query(&self, area: Rect) -> impl Iterator<Item = T> {
        self.0.locate_in_envelope_intersecting(to_envelope(area)).map(|entry| entry.data)
    }
}

fn to_envelope(rect: Rect) -> AABB<[f64; 2]> {
    AABB::from_corners([rect.x, rect.y], [rect.right(), rect.bottom()])
}
