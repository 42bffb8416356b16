//! The step budget of a diagram, and the cost of the space that it takes.

use super::graph::Graph;
use crate::layout::{GAP, SCREEN, Size, compute_zoom};
use canvas::Rect;

/// With more links than this, plans are compared only by their size, order and link lengths.
pub(super) const MAX_EVALUATED_LINKS: usize = 150;

/// The steps for this many items and links. A diagram that is small enough to be seen whole gets far more for each.
pub(super) fn compute_step_budget(element_count: usize) -> u64 {
    let smallness = (MAX_EVALUATED_LINKS as f64 / element_count as f64).min(1.0).powi(3);
    (5_000.0 * element_count.min(60) as f64 * smallness) as u64 + 220 * element_count as u64
}

/// The parameters that all graphs of one diagram share: the budget, and the cost of space.
pub(super) struct Objective {
    /// Whether the direction or algorithm was requested. Then every group follows it, and ranks do not wrap.
    pub is_strict: bool,
    pub element_count: usize,
    pub step_budget: u64,
    /// The zoom that the whole diagram needs however well it is packed. A part gains little by being smaller.
    min_zoom: f64,
    mean_card_area: f64,
}

impl Objective {
    pub fn new<'a>(graphs: impl Iterator<Item = &'a Graph> + Clone, is_strict: bool) -> Self {
        let cards = graphs.clone().flat_map(|graph| &graph.items).filter(|item| item.children.is_empty());
        let area: f64 = cards.clone().map(|card| (card.size.0 + 2.0 * GAP) * (card.size.1 + 2.0 * GAP)).sum();
        let link_count: usize = graphs.clone().map(|graph| graph.links.len()).sum();
        let element_count = graphs.map(Graph::element_count).sum::<usize>().max(1);
        Self {
            is_strict,
            element_count,
            // Cards without links cause no conflicts, however many there are.
            step_budget: compute_step_budget(element_count).max(compute_step_budget(element_count.min(2 * link_count))),
            mean_card_area: area / cards.count().max(1) as f64,
            min_zoom: (area / (SCREEN.0 * SCREEN.1)).sqrt().max(1.0),
        }
    }

    /// The cost of zooming out by a factor of e.
    pub fn compute_zoom_cost(&self) -> f64 {
        40.0 + 4.0 * self.element_count as f64
    }

    pub fn compute_diagram_cost(&self, size: Size) -> f64 {
        self.compute_zoom_cost() * compute_zoom(size).max(1.0).ln()
    }

    pub fn compute_part_cost(&self, size: Size) -> f64 {
        let area_fraction = size.0 * size.1 / (SCREEN.0 * SCREEN.1 * self.min_zoom * self.min_zoom);
        self.compute_zoom_cost() * (compute_zoom(size).max(self.min_zoom).ln() + 0.15 * area_fraction.ln_1p())
    }

    /// A group with much empty space looks unfinished.
    pub fn compute_group_cost(&self, rect: &Rect) -> f64 {
        2.0 * rect.area() / self.mean_card_area
    }
}
