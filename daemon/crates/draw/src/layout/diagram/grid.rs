//! Rows, columns, grids and boards: children in order, in cells of one size.

use super::compose::{Composer, Drawing};
use super::flow::SPACING_STEP;
use super::graph::{ContainerLayout, Graph, ItemKind};
use super::pack::{choose_column_count, compute_grid_lines};
use crate::draft::Constraint;
use crate::layout::axis::Axis;
use crate::layout::sizing::is_stretchable;
use crate::layout::state::LayoutState;
use crate::layout::{EDGE_GAP, GAP, LABEL_CLEARANCE, MIN_GAP, PADDING, SCREEN, Size, get_size};
use crate::size;

/// Prose wraps at this width in a list or table. Only a card that needs more than [`MAX_WRAPPED_WIDTH`] widens them.
const CELL_WIDTH: f64 = 280.0;
const MAX_WRAPPED_WIDTH: f64 = 400.0;
const MIN_BOARD_CARD_WIDTH: f64 = 220.0;

fn get_equal_cell_columns(graph: &Graph, item: usize) -> Option<usize> {
    match graph.items[item].layout {
        ContainerLayout::Grid { columns, has_equal_cells: true } => columns,
        _ => None,
    }
}

/// Gives the text cards of each grid with equal cells one size. In a column only their widths are equal, and the
/// columns in the cells of one grid share that width.
pub(super) fn size_cells(graph: &mut Graph, state: &LayoutState) {
    let mut is_sized = vec![false; graph.items.len()];
    for container in 0..graph.items.len() {
        let Some(columns) = get_equal_cell_columns(graph, container).filter(|_| !is_sized[container]) else { continue };
        let children = graph.items[container].children.clone();
        size_cards(graph, state, &children, 0.0, columns > 1);
        let lists: Vec<usize> =
            children.into_iter().filter(|&child| get_equal_cell_columns(graph, child) == Some(1)).collect();
        let cards: Vec<usize> = lists.iter().flat_map(|&list| graph.items[list].children.clone()).collect();
        let label_width = lists.iter().map(|&list| graph.items[list].label_width - 2.0 * PADDING).fold(0.0, f64::max);
        let width = size_cards(graph, state, &cards, MIN_BOARD_CARD_WIDTH.max(label_width.min(600.0).ceil()), false);
        for list in lists {
            is_sized[list] = graph.items[list].children.iter().all(|&child| graph.items[child].kind == ItemKind::Card);
            if graph.items[list].children.is_empty() && graph.items[list].fixed_size.0.is_none() {
                graph.items[list].size.0 = width + 2.0 * PADDING;
            }
        }
    }
}

/// Returns the common width.
fn size_cards(graph: &mut Graph, state: &LayoutState, items: &[usize], min_width: f64, has_equal_heights: bool) -> f64 {
    let to_card = |&item: &usize| Some((item, graph.items[item].node.filter(|&node| !state.is_group(node))?));
    let cards: Vec<(usize, usize)> = items.iter().filter_map(to_card).collect();
    let is_resizable = |node: usize, axis: Axis| {
        is_stretchable(&state.canvas.nodes[node]) && state.get_size_constraint(node, axis) != Constraint::Fixed
    };
    let compute_width = |&(item, node): &(usize, usize)| {
        let width = graph.items[item].size.0;
        let can_wrap = is_resizable(node, Axis::X) && state.get_size_constraint(node, Axis::X) == Constraint::Auto;
        if can_wrap && width <= MAX_WRAPPED_WIDTH { width.min(CELL_WIDTH) } else { width }
    };
    let width = cards.iter().map(compute_width).fold(min_width, f64::max);
    for &(item, node) in cards.iter().filter(|&&(_, node)| is_resizable(node, Axis::X)) {
        let height = (state.get_size_constraint(node, Axis::Y) != Constraint::Auto).then_some(graph.items[item].size.1);
        graph.items[item].size = size::fit_node(&state.canvas.nodes[node], Some(width), height);
    }
    let height = cards.iter().map(|&(item, _)| graph.items[item].size.1).fold(0.0, f64::max);
    for &(item, _) in cards.iter().filter(|&&(_, node)| has_equal_heights && is_resizable(node, Axis::Y)) {
        graph.items[item].size.1 = height;
    }
    width
}

impl Composer<'_> {
    pub(super) fn compose_grid(
        &self,
        container: usize,
        columns: Option<usize>,
        has_equal_cells: bool,
        drawing: &mut Drawing,
    ) {
        let (graph, rects) = (self.graph, &mut drawing.rects);
        let children = &graph.items[container].children;
        if has_equal_cells {
            for axis in Axis::BOTH.into_iter().filter(|&axis| axis == Axis::X || columns != Some(1)) {
                let size = children.iter().map(|&child| axis.size(&rects[child])).fold(0.0, f64::max);
                children.iter().for_each(|&child| graph.stretch_group(child, axis, size, rects));
            }
        }
        let sizes: Vec<Size> =
            children.iter().map(|&child| get_size(&graph.items[child].outline(rects[child]))).collect();
        let columns =
            columns.unwrap_or_else(|| choose_column_count(&sizes, SCREEN.0 / SCREEN.1, GAP)).min(children.len());

        let are_cards = children.iter().all(|&child| graph.items[child].kind == ItemKind::Card);
        let mut gaps = [if are_cards && has_equal_cells { MIN_GAP } else { GAP }; 2];
        let mut is_linked = false;
        for cluster in &self.clusters[container] {
            for arc in &cluster.arcs {
                let [from, to] =
                    [arc.from, arc.to].map(|member| children.partition_point(|&child| child < cluster.members[member]));
                let axis = if from / columns == to / columns { Axis::X } else { Axis::Y };
                let label_length = axis.select(graph.links[arc.link].label_size);
                let spacing = SPACING_STEP * f64::from(self.plan.containers[container].sibling_spacing);
                gaps[axis as usize] =
                    gaps[axis as usize].max((EDGE_GAP - 10.0).max(label_length + LABEL_CLEARANCE) + spacing);
                is_linked = true;
            }
        }
        let (xs, ys) = compute_grid_lines(&sizes, columns, (gaps[0], gaps[1]));
        for (row, cells) in children.chunks(columns).enumerate() {
            let label_height = cells
                .iter()
                .map(|&child| rects[child].y - graph.items[child].outline(rects[child]).y)
                .fold(0.0, f64::max);
            for (column, &child) in cells.iter().enumerate() {
                // Centering keeps the edges between cards of different sizes straight.
                let fraction = if is_linked && graph.items[child].kind == ItemKind::Card { 0.5 } else { 0.0 };
                let x = xs[column] + fraction * (xs[column + 1] - xs[column] - gaps[0] - rects[child].width);
                let y = ys[row]
                    + label_height
                    + fraction * (ys[row + 1] - ys[row] - gaps[1] - label_height - rects[child].height);
                graph.translate_subtree(child, (x - rects[child].x, y - rects[child].y), rects);
            }
        }
    }
}
