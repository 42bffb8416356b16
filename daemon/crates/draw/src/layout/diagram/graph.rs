//! The part of a canvas that one diagram consists of: a tree of items, the links between them, and their constraints.

use super::constraints::Relation;
use crate::layout::axis::Axis;
use crate::layout::{Algorithm, Direction, PADDING, Size, compute_bounds, compute_outline, round_outwards};
use canvas::{Rect, Side};
use std::ops::Range;

/// The index of the item that contains all others.
pub(super) const ROOT: usize = 0;

/// The items are in preorder.
pub(super) struct Graph {
    pub items: Vec<Item>,
    pub links: Vec<Link>,
    pub relations: Vec<Relation>,
    /// Whether the stored boxes of the items carry intent.
    pub has_geometry: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ItemKind {
    Card,
    Group,
    /// An invisible container, such as the root or a card with its captions.
    Block,
}

/// How the children of an item are arranged.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ContainerLayout {
    /// In ranks along the links. `algorithm` is `Auto`, `Layered`, `Tree` or `Mindmap`.
    Flow {
        algorithm: Algorithm,
        direction: Option<Direction>,
    },
    /// Row by row. With `has_equal_cells`, groups are stretched to one size.
    Grid {
        columns: Option<usize>,
        has_equal_cells: bool,
    },
    Swimlanes(Direction),
    /// A child of [`ContainerLayout::Swimlanes`], which also positions the lane's children.
    Lane,
    Radial,
    /// As stored, made regular.
    Regularized,
    /// Exactly as stored.
    Stored,
}

pub(super) struct Item {
    /// The index in the canvas. `None` for a block.
    pub node: Option<usize>,
    pub kind: ItemKind,
    /// The box in the canvas.
    pub stored: Rect,
    /// The size of an item without children.
    pub size: Size,
    /// The width of a group's label, or 0.
    pub label_width: f64,
    /// The width and height that a group must have whatever its content.
    pub fixed_size: (Option<f64>, Option<f64>),
    pub layout: ContainerLayout,
    /// Whether the children keep the relative positions that `layout` gives them.
    pub locks_children: bool,
    /// Whether a group's box stays as it is when its children move inside it.
    pub keeps_frame: bool,
    /// Whether a group has a background image, which its box is part of.
    pub has_background: bool,
    /// The cost of moving this item during refinement. Infinite if its position is fixed.
    pub move_penalty: f64,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The item and its descendants.
    pub subtree: Range<usize>,
    pub links: Vec<usize>,
    pub relations: Vec<usize>,
}

pub(super) struct Link {
    /// The index in the canvas.
    pub edge: usize,
    pub from: usize,
    pub to: usize,
    /// Zero without a label.
    pub label_size: Size,
    pub has_arrowhead: [bool; 2],
    pub fixed_sides: (Option<Side>, Option<Side>),
    /// Sides that are kept unless others are clearly better.
    pub preferred_sides: (Option<Side>, Option<Side>),
}

impl Item {
    /// `rect` including this item's group label.
    pub fn outline(&self, rect: Rect) -> Rect {
        compute_outline(rect, self.label_width > 0.0)
    }
}

impl Graph {
    pub fn element_count(&self) -> usize {
        self.items.len() - 1 + self.links.len()
    }

    /// Whether `inner` is `outer` or a descendant of it.
    pub fn contains(&self, outer: usize, inner: usize) -> bool {
        self.items[outer].subtree.contains(&inner)
    }

    /// `item` and its ancestors, innermost first.
    pub fn lineage(&self, item: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(item), |&item| self.items[item].parent)
    }

    /// The bounding box of the outlines of `items`.
    pub fn compute_bounds(&self, items: &[usize], rects: &[Rect]) -> Rect {
        compute_bounds(items.iter().map(|&item| self.items[item].outline(rects[item]))).unwrap_or_default()
    }

    /// The box of `container` that fits its children. With a fixed size it may be too small for them.
    pub fn fit_frame(&self, container: usize, rects: &[Rect]) -> Rect {
        let item = &self.items[container];
        let content = self.compute_bounds(&item.children, rects);
        if item.kind == ItemKind::Block {
            return content;
        }
        Axis::BOTH.into_iter().fold(round_outwards(content.inflated(PADDING)), |frame, axis| {
            let min_size = axis.select((item.label_width.min(1200.0).ceil(), 0.0));
            let size = axis.select(item.fixed_size).unwrap_or(axis.size(&frame).max(min_size));
            axis.with_span(&frame, (axis.center(&frame) - size / 2.0).round(), size)
        })
    }

    /// Whether the fixed size of `group` is too small for its children.
    pub fn is_overflowing(&self, group: usize, rects: &[Rect]) -> bool {
        let item = &self.items[group];
        item.fixed_size != (None, None) && item.children.iter().any(|&child| !rects[group].holds(&rects[child]))
    }

    /// Moves `item` and its descendants, by whole numbers.
    pub fn translate_subtree(&self, item: usize, (dx, dy): Size, rects: &mut [Rect]) {
        rects[self.items[item].subtree.clone()]
            .iter_mut()
            .for_each(|rect| *rect = rect.translated(dx.round(), dy.round()));
    }

    /// Moves `item` and its descendants so that its outline starts at this point.
    pub fn move_subtree(&self, item: usize, (x, y): Size, rects: &mut [Rect]) {
        let outline = self.items[item].outline(rects[item]);
        self.translate_subtree(item, (x - outline.x, y - outline.y), rects);
    }

    /// Enlarges a group to `size` on `axis`. Its children stay at the top. They are centered horizontally, unless they
    /// were stored off center.
    pub fn stretch_group(&self, group: usize, axis: Axis, size: f64, rects: &mut [Rect]) {
        let (item, growth) = (&self.items[group], size - axis.size(&rects[group]));
        if item.kind == ItemKind::Group && axis.select(item.fixed_size).is_none() && growth > 0.0 {
            rects[group] = axis.with_size(&rects[group], size);
            let stored =
                compute_bounds(item.children.iter().map(|&child| self.items[child].stored)).unwrap_or_default();
            let is_off_center = item.layout == ContainerLayout::Regularized
                && (axis.center(&stored) - axis.center(&item.stored)).abs() > PADDING / 2.0;
            if axis == Axis::X && !is_off_center {
                item.children.iter().for_each(|&child| self.translate_subtree(child, (growth / 2.0, 0.0), rects));
            }
        }
    }
}
