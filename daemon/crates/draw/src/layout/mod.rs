//! Chooses node positions, node sizes and edge sides.
//!
//! A layout has three steps. It reads the intent, from the request or from the stored geometry (`structure`). It turns
//! that into constraints, such as order, alignment, attachment and flow direction. Within those it minimizes defects,
//! crossings, edge length and area (`diagram`), or after an edit the movement of other nodes (`edit`).
//!
//! Every entry point keeps the order of the node and edge arrays and the group membership of nodes that it was not
//! asked to move. Results are deterministic, because work is budgeted in steps and never in time.

mod align;
mod arrange;
mod axis;
mod complete;
mod diagram;
mod disjoint_sets;
mod edit;
mod groups;
mod membership;
mod options;
mod placement;
mod progress;
mod rebase;
mod regularize;
mod separation;
mod sizing;
mod state;
mod structure;
mod tidy;

#[cfg(test)]
mod tests;

pub use arrange::arrange_canvas;
pub use complete::complete_draft;
pub use edit::leaves_gap;
pub use options::{Algorithm, Arrangement, Control, Direction, LayoutError, Options};
pub use placement::find_free_offset;
pub use rebase::rebase_layout;

use canvas::{Content, Node, Rect};

/// The gap between neighboring cards.
const GAP: f64 = 40.0;
/// The gap between two connected cards, in which their edge bends.
const EDGE_GAP: f64 = 90.0;
/// The gap between the cards of a list, and the minimum between any two nodes.
const MIN_GAP: f64 = 20.0;
/// The length of an edge, at both ends together, that its label must leave visible.
const LABEL_CLEARANCE: f64 = 70.0;
/// The distance between a group's border and its members.
const PADDING: f64 = 30.0;
/// The height of a group's label, which is drawn above its box.
const GROUP_LABEL_HEIGHT: f64 = 40.0;
/// The viewport that a diagram should fit.
const SCREEN: Size = (1600.0, 1000.0);

/// A width and a height.
type Size = (f64, f64);

fn get_size(rect: &Rect) -> Size {
    (rect.width, rect.height)
}

/// The factor by which one must zoom out to fit this size in [`SCREEN`].
fn compute_zoom((width, height): Size) -> f64 {
    (width / SCREEN.0).max(height / SCREEN.1)
}

fn compute_bounds(rects: impl IntoIterator<Item = Rect>) -> Option<Rect> {
    rects.into_iter().reduce(|bounds, rect| bounds.union(&rect))
}

/// The smallest box with integer coordinates that contains `rect`.
fn round_outwards(rect: Rect) -> Rect {
    let (x, y) = (rect.x.floor(), rect.y.floor());
    Rect::new(x, y, (rect.right() - x).ceil(), (rect.bottom() - y).ceil())
}

/// The lower median.
fn compute_median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied()
}

fn get_group_label(node: &Node) -> Option<&str> {
    let Content::Group { label, .. } = &node.content else { return None };
    label.as_deref().filter(|label| !label.is_empty())
}

/// A node's outline: its box, extended upwards by the group label if it has one.
fn compute_outline(rect: Rect, has_label: bool) -> Rect {
    let label_height = if has_label { GROUP_LABEL_HEIGHT } else { 0.0 };
    Rect { y: rect.y - label_height, height: rect.height + label_height, ..rect }
}
