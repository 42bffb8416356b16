//! Chooses the sizes of cards.

use super::progress::ProgressTracker;
use super::state::LayoutState;
use super::{LayoutError, Size};
use crate::draft::{Constraint, NodeRequest, Placement};
use crate::size;
use crate::style::Shape;
use canvas::{Canvas, Content, Node, Rect};
use foldhash::HashMap;

/// Whether `node` is a text card whose appearance does not depend on its aspect ratio.
pub(super) fn is_stretchable(node: &Node) -> bool {
    matches!(node.content, Content::Text { .. }) && !matches!(Shape::from_node(node), Shape::Circle | Shape::Diamond)
}

/// Whether `request` asks to enlarge a stored card for its new text.
pub(super) fn is_growth_request(request: &NodeRequest) -> bool {
    request.height == Constraint::Auto
        && request.width != Constraint::Auto
        && request.x == Constraint::Stored
        && request.y == Constraint::Stored
}

/// Replaces every placeholder width and height.
pub(super) fn size_requested_nodes(
    canvas: &mut Canvas,
    requests: &[NodeRequest],
    progress: &ProgressTracker,
) -> Result<(), LayoutError> {
    for request in requests.iter().filter(|request| !is_growth_request(request)) {
        progress.check_cancelled()?;
        let node = &mut canvas.nodes[request.node];
        let width = (request.width != Constraint::Auto).then_some(node.rect.width);
        let height = (request.height != Constraint::Auto).then_some(node.rect.height);
        let is_title = request.placement == Some(Placement::Title);
        (node.rect.width, node.rect.height) =
            if is_title { size::fit_single_line(node) } else { size::fit_node(node, width, height) };
    }
    Ok(())
}

pub(super) fn set_size(state: &mut LayoutState, node: usize, (width, height): Size) {
    let rect = Rect { width, height, ..state.rect(node) };
    match state.is_placed(node) {
        true => state.set_rect_without_flush(node, rect),
        false => state.canvas.nodes[node].rect = rect,
    }
}

/// Gives one width to similar cards in the same group, and then to the targets of the same card.
pub(super) fn equalize_widths(state: &mut LayoutState, mut cards: Vec<usize>) {
    cards.retain(|&card| is_stretchable(&state.canvas.nodes[card]));
    if cards.len() < 2 {
        return;
    }
    let mut widths: HashMap<usize, f64> = cards.iter().map(|&card| (card, state.rect(card).width)).collect();
    for (is_by_source, min_ratio, max_growth) in [(false, 0.65, 120.0), (true, 0.5, 160.0)] {
        let get_key = |card: usize| {
            (state.parents[card], is_by_source.then(|| state.find_only_source(card).unwrap_or(usize::MAX - card)))
        };
        let mut sorted: Vec<_> = cards.iter().map(|&card| (get_key(card), widths[&card], card)).collect();
        sorted.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        for siblings in sorted.chunk_by(|a, b| a.0 == b.0) {
            let mut target = f64::INFINITY;
            for &(_, width, card) in siblings {
                if width < min_ratio * target || target - width > max_growth {
                    target = width;
                }
                widths.insert(card, target);
            }
        }
    }
    for card in cards {
        if widths[&card] != state.rect(card).width {
            set_size(state, card, size::fit_node(&state.canvas.nodes[card], Some(widths[&card]), None));
        }
    }
}

/// The size at which a clipped card shows all its text, or `None` if it is not clipped. A card that would become taller
/// than wide is widened, and one in a list only if it would become twice as tall.
pub(super) fn compute_grown_size(node: &Node, is_in_list: impl Fn() -> bool) -> Option<Size> {
    let height = size::compute_required_height(node)?;
    if height <= node.rect.width || (height <= 2.0 * node.rect.width && is_in_list()) {
        return Some((node.rect.width, height));
    }
    let width = size::fit_node(node, None, None).0.max(node.rect.width);
    Some((width, size::fit_node(node, Some(width), None).1.max(node.rect.height)))
}
