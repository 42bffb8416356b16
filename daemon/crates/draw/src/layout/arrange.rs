//! Rearranges a canvas, or a part of it, in which every node has a position.

use super::align::{AlignOperation, align_nodes};
use super::axis::Axis;
use super::diagram::{DiagramRequest, IntentSource, choose_sides, draw_diagram};
use super::edit::{is_in_list, list_distorted_edges};
use super::membership::check_parents_unchanged;
use super::placement::{PlacementRequest, find_position, place_title};
use super::progress::ProgressTracker;
use super::sizing::{compute_grown_size, equalize_widths, set_size};
use super::state::{Diagram, LayoutState};
use super::structure::{detect_main_direction, find_title, is_unarranged, measure_regularity};
use super::tidy::tidy_nodes;
use super::{Algorithm, Arrangement, Control, LayoutError, Options, PADDING, compute_bounds, compute_zoom, get_size};
use crate::endpoints::index_nodes_by_id;
use crate::size;
use canvas::{Canvas, Content, MAX_COORDINATE, Rect};

/// A new diagram replaces a fully regular arrangement only if it is cheaper by this much plus this fraction of its cost.
const REDRAW_THRESHOLD: (f64, f64) = (260.0, 1.0);
/// It also must not need more than this factor of zoom.
const MAX_REDRAW_ZOOM: f64 = 1.3;

/// The canvas with new boxes and sides. With [`Options::ids`], other nodes change only if a group must grow.
pub fn arrange_canvas(canvas: &Canvas, options: &Options, control: Control) -> Result<Canvas, LayoutError> {
    let node_count = canvas.nodes.len();
    let alignment = AlignOperation::from_algorithm(options.algorithm);
    let is_diagram = alignment.is_none() && !matches!(options.algorithm, Algorithm::Tidy | Algorithm::Edges);
    options.to_arrangement().validate()?;
    let move_count = if is_diagram && options.ids.is_none() { 0 } else { node_count };
    let mut state = LayoutState::new(canvas.clone(), canvas.parents(), &[], move_count);
    state.check_nesting(0..node_count)?;
    let selection = select_outermost(&state, options.ids.as_deref())?;
    let nodes = state.collect_subtrees(&selection);
    check_sizes(&state, &nodes)?;
    let progress = ProgressTracker::new(control, nodes.len());
    let original: Vec<Rect> = canvas.nodes.iter().map(|node| node.rect).collect();

    if is_diagram {
        if options.fit_text {
            fit_all_cards(&mut state, &nodes, &progress)?;
        }
        match selection[..] {
            [group] if options.ids.is_some() && state.is_group(group) => {
                redraw_group(&mut state, group, options.to_arrangement(), &progress)?
            }
            _ => redraw_selection(&mut state, &selection, options, &progress)?,
        }
    } else {
        if options.fit_text {
            grow_clipped_cards(&mut state, &nodes, &progress)?;
        }
        if options.fit_text || options.algorithm == Algorithm::Tidy {
            tidy_nodes(&mut state, &selection, &original, options.algorithm == Algorithm::Tidy, &progress)?;
        }
        if let Some(operation) = alignment {
            align_nodes(&mut state, &selection, operation, &progress)?;
        }
    }
    let mut edges = list_distorted_edges(&state, &original);
    if options.algorithm == Algorithm::Edges {
        edges.extend(nodes.iter().flat_map(|&node| state.incident_edges(node)));
    }
    edges.retain(|edge| !state.routed.contains(edge));
    state.index.flush();
    choose_sides(&mut state, &edges, &progress)?;
    check_parents_unchanged(&state)?;
    progress.finish();
    let moved: Vec<usize> = (0..node_count).filter(|&node| state.rect(node) != original[node]).collect();
    state.into_canvas(moved.into_iter())
}

/// The nodes of `ids` that have no ancestor in `ids`, or without `ids` the top-level nodes.
fn select_outermost(state: &LayoutState, ids: Option<&[String]>) -> Result<Vec<usize>, LayoutError> {
    let mut is_selected = vec![ids.is_none(); state.parents.len()];
    if let Some(ids) = ids {
        let nodes_by_id = index_nodes_by_id(&state.canvas);
        for id in ids {
            is_selected[*nodes_by_id.get(id.as_str()).ok_or_else(|| LayoutError::UnknownNode(id.clone()))?] = true;
        }
    }
    Ok((0..is_selected.len())
        .filter(|&node| is_selected[node] && !state.ancestors(node).any(|group| is_selected[group]))
        .collect())
}

fn check_sizes(state: &LayoutState, nodes: &[usize]) -> Result<(), LayoutError> {
    let is_too_large =
        |&&node: &&usize| state.rect(node).width.abs().max(state.rect(node).height.abs()) > MAX_COORDINATE;
    let Some(&node) = nodes.iter().find(is_too_large) else { return Ok(()) };
    Err(LayoutError::TooLarge(format!(
        "\"{}\" is more than {MAX_COORDINATE} wide or high. Give it a smaller size first.",
        state.id(node)
    )))
}

/// Records a new size for every text card. The stored boxes stay until the diagram has read its intent from them.
fn fit_all_cards(state: &mut LayoutState, nodes: &[usize], progress: &ProgressTracker) -> Result<(), LayoutError> {
    let is_text = |&node: &usize| matches!(state.canvas.nodes[node].content, Content::Text { .. });
    let cards: Vec<usize> = nodes.iter().copied().filter(is_text).collect();
    let stored_sizes: Vec<_> = cards.iter().map(|&card| get_size(&state.rect(card))).collect();
    for &card in &cards {
        progress.check_cancelled()?;
        set_size(state, card, size::fit_node(&state.canvas.nodes[card], None, None));
    }
    equalize_widths(state, cards.clone());
    for (card, stored_size) in cards.into_iter().zip(stored_sizes) {
        state.fitted_sizes.insert(card, get_size(&state.rect(card)));
        set_size(state, card, stored_size);
    }
    Ok(())
}

fn grow_clipped_cards(state: &mut LayoutState, nodes: &[usize], progress: &ProgressTracker) -> Result<(), LayoutError> {
    let mut sizes = Vec::new();
    for &node in nodes {
        progress.check_cancelled()?;
        sizes
            .extend(compute_grown_size(&state.canvas.nodes[node], || is_in_list(state, node)).map(|size| (node, size)));
    }
    sizes.into_iter().for_each(|(node, size)| set_size(state, node, size));
    Ok(())
}

/// Lays out each set of selected siblings, as close to its former position as the other nodes allow.
fn redraw_selection(
    state: &mut LayoutState,
    selection: &[usize],
    options: &Options,
    progress: &ProgressTracker,
) -> Result<(), LayoutError> {
    for siblings in state.group_by_parent(selection.to_vec()) {
        let parent = state.parents[siblings[0]];
        let title = find_title(state, &siblings).filter(|_| options.ids.is_none());
        let diagram = draw_from_geometry(state, &siblings, title, options.to_arrangement(), progress)?;
        // A node with an out-of-range position must not take the others with it.
        let is_in_range = |bounds: &Rect| bounds.x.abs().max(bounds.y.abs()) < MAX_COORDINATE / 2.0;
        let bounds = compute_bounds(diagram.nodes.iter().map(|&(node, _)| state.outline(node)))
            .filter(is_in_range)
            .unwrap_or_default();
        let separate_title = title.filter(|title| diagram.nodes.iter().all(|(node, _)| node != title));
        diagram.nodes.iter().map(|&(node, _)| node).chain(separate_title).for_each(|node| state.unplace(node));
        state.index.flush();
        let position = find_position(
            state,
            &PlacementRequest { size: diagram.size, parent, preferred: Some(bounds), ..Default::default() },
        );
        state.grow_group(parent, position, 0.0);
        state.apply_diagram(&diagram, position.x, position.y);
        separate_title.into_iter().for_each(|title| place_title(state, title));
    }
    Ok(())
}

/// Lays out the members of `group` and fits it around them. Its top left corner stays.
pub(super) fn redraw_group(
    state: &mut LayoutState,
    group: usize,
    arrangement: Arrangement,
    progress: &ProgressTracker,
) -> Result<(), LayoutError> {
    let members = state.children(group).to_vec();
    if members.is_empty() {
        return Ok(());
    }
    let diagram = draw_from_geometry(state, &members, None, arrangement, progress)?;
    let rect = state.rect(group);
    let fitted = Axis::BOTH.into_iter().fold(rect, |fitted, axis| {
        let required = (axis.select(diagram.size) + 2.0 * PADDING).ceil();
        let min_size = if state.find_peers(group, axis).is_empty() { 0.0 } else { axis.size(&rect) };
        axis.with_size(&fitted, state.get_fixed_size(group, axis).unwrap_or(required.max(min_size)))
    });
    let moved = state.enlarge_node(group, rect.union(&fitted));
    state.set_rect(group, fitted);
    state.apply_diagram(&diagram, rect.x + PADDING, rect.y + PADDING);
    state.grow_parent(&moved);
    Ok(())
}

/// Draws `siblings` with the intent that their stored geometry has. The result has `title` only if it keeps the stored
/// arrangement.
fn draw_from_geometry(
    state: &LayoutState,
    siblings: &[usize],
    title: Option<usize>,
    arrangement: Arrangement,
    progress: &ProgressTracker,
) -> Result<Diagram, LayoutError> {
    let content: Vec<usize> = siblings.iter().copied().filter(|&node| Some(node) != title).collect();
    let nodes = state.collect_subtrees(&content);
    let request =
        DiagramRequest { siblings: &content, arrangement, source: IntentSource::Request, default_direction: None };
    if is_unarranged(state, &nodes) {
        return draw_diagram(state, request, progress);
    }
    let direction = detect_main_direction(state, &nodes);
    let redraw = || {
        draw_diagram(
            state,
            DiagramRequest { source: IntentSource::Structure, default_direction: direction, ..request },
            progress,
        )
    };
    let is_auto = arrangement.algorithm == Algorithm::Auto && arrangement.columns.is_none();
    let has_edges = nodes.iter().any(|&node| !state.incident_edges(node).is_empty());
    if !is_auto || (has_edges && arrangement.direction.is_some()) {
        return redraw();
    }
    let regularized = draw_diagram(
        state,
        DiagramRequest { siblings, source: IntentSource::Arrangement, default_direction: direction, ..request },
        progress,
    )?;
    if !has_edges {
        return Ok(regularized);
    }
    let redrawn = redraw()?;
    let regularity = measure_regularity(state, &nodes);
    let is_cheaper =
        redrawn.cost + regularity * (REDRAW_THRESHOLD.0 + REDRAW_THRESHOLD.1 * redrawn.cost) < regularized.cost;
    let is_compact =
        regularity < 0.5 || compute_zoom(redrawn.size) <= MAX_REDRAW_ZOOM * compute_zoom(regularized.size).max(1.0);
    Ok(if is_cheaper && is_compact { redrawn } else { regularized })
}
