//! Lays out a set of siblings, with their descendants, as one diagram.
//!
//! `builder` reads the intent into a graph, and `constraints` derives the relations to keep. `compose` draws the graph
//! container by container according to a plan. `search` compares plans by the curves that are really drawn (`scene`,
//! `cost`) and improves the best one locally (`refine`). Unconnected parts are then packed in order (`pack`).

mod builder;
mod clusters;
mod compose;
mod constraints;
mod cost;
mod flow;
mod graph;
mod grid;
mod layers;
mod objective;
mod pack;
mod position;
mod radial;
mod rank;
mod ranked;
mod refine;
mod repair;
mod scene;
mod search;
mod shifts;
mod stored;
mod swimlanes;
mod transaction;
mod tree;

pub(super) use builder::IntentSource;
pub(super) use pack::pack_boxes;
pub(super) use repair::{choose_sides, repair_defects};

use super::axis::Axis;
use super::disjoint_sets::DisjointSets;
use super::progress::ProgressTracker;
use super::regularize::Regularizer;
use super::state::{Diagram, LayoutState};
use super::structure::{find_attachments, sort_in_reading_order};
use super::{
    Algorithm, Arrangement, Control, Direction, GAP, LayoutError, SCREEN, compute_bounds, compute_zoom, get_size,
    round_outwards,
};
use crate::draft::Constraint;
use builder::GraphBuilder;
use canvas::Rect;
use graph::ROOT;
use objective::{MAX_EVALUATED_LINKS, Objective};
use search::{Candidate, Part, PlanSearch};

#[derive(Clone, Copy)]
pub(super) struct DiagramRequest<'a> {
    pub siblings: &'a [usize],
    pub arrangement: Arrangement,
    pub source: IntentSource,
    /// The direction to use if `arrangement` has none.
    pub default_direction: Option<Direction>,
}

/// Lays out the siblings and their descendants. Edges to other nodes are ignored.
pub(super) fn draw_diagram(
    state: &LayoutState,
    request: DiagramRequest,
    progress: &ProgressTracker,
) -> Result<Diagram, LayoutError> {
    let DiagramRequest { siblings, mut arrangement, source, default_direction } = request;
    if let &[node] = siblings
        && state.children(node).is_empty()
        && source == IntentSource::Request
    {
        let (rect, outline) = (state.rect(node), state.outline(node));
        progress.advance(1.0)?;
        let nodes = vec![(node, Rect { x: 0.0, y: (outline.height - rect.height).round(), ..rect })];
        return Ok(Diagram { nodes, size: get_size(&outline), ..Diagram::default() });
    }
    let is_auto = arrangement.algorithm == Algorithm::Auto && arrangement.columns.is_none();
    if is_auto && source == IntentSource::Request && builder::is_board(state, siblings) {
        arrangement.algorithm = Algorithm::Board;
    }
    let parts: Vec<Part> = (split_parts(state, siblings, arrangement, source).iter())
        .map(|members| Part::new(GraphBuilder::build(state, members, arrangement, source)))
        .collect();
    let objective = Objective::new(parts.iter().map(|part| &part.graph), arrangement.direction.is_some() || !is_auto);
    let packer = PartPacker { parts: &parts, aspect_ratio: get_target_aspect_ratio(state, siblings), source };
    let compute_cost = |candidates: &[Candidate]| {
        let cells = packer.pack(&candidates.iter().map(|candidate| candidate.bounds).collect::<Vec<_>>());
        let size = get_size(&compute_bounds(cells).unwrap_or_default());
        candidates.iter().map(|candidate| candidate.clutter).sum::<f64>() + objective.compute_diagram_cost(size)
    };
    let select_cheaper = |first: Vec<Candidate>, second: Vec<Candidate>| {
        if compute_cost(&second) < compute_cost(&first) { second } else { first }
    };
    let create_initial = |direction, progress: &ProgressTracker, fraction: f64| {
        let create = |part: &Part| {
            let candidate = PlanSearch::new(part, &objective, progress).create_initial(direction)?;
            progress.advance(fraction * (part.graph.items.len() - 1) as f64).map(|()| candidate)
        };
        parts.iter().map(create).collect::<Result<Vec<_>, _>>()
    };
    let optimize = |candidates: Vec<Candidate>, progress: &ProgressTracker| {
        let optimize_part = |(part, candidate): (&Part, Candidate)| {
            let candidate = PlanSearch::new(part, &objective, progress).optimize(candidate)?;
            progress.advance(0.7 * (part.graph.items.len() - 1) as f64).map(|()| candidate)
        };
        parts.iter().zip(candidates).map(optimize_part).collect::<Result<Vec<_>, _>>()
    };
    let solve = |direction, progress: &ProgressTracker| optimize(create_initial(direction, progress, 0.3)?, progress);
    let has_links = parts.iter().any(|part| !part.graph.links.is_empty());
    let is_undirected = !has_links || source == IntentSource::Arrangement;
    // All parts have one direction, because diagrams that run in different directions are hard to read together.
    let candidates = match arrangement.direction.or(default_direction).or(is_undirected.then_some(Direction::Right)) {
        Some(direction) => solve(direction, progress)?,
        // An initial candidate says little about what refinement can achieve, so a small diagram is solved both ways.
        None if objective.element_count <= MAX_EVALUATED_LINKS => std::thread::scope(|scope| {
            let down = scope.spawn(|| solve(Direction::Down, &ProgressTracker::new(Control::default(), 0)));
            let right = solve(Direction::Right, progress)?;
            Ok(select_cheaper(right, down.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
        })?,
        None => {
            let [right, down] =
                [Direction::Right, Direction::Down].map(|direction| create_initial(direction, progress, 0.15));
            optimize(select_cheaper(right?, down?), progress)?
        }
    };

    let mut diagram = Diagram { cost: compute_cost(&candidates), ..Diagram::default() };
    let bounds: Vec<Rect> = candidates.iter().map(|candidate| round_outwards(candidate.bounds)).collect();
    let mut outlines = Vec::new();
    for (((part, candidate), bounds), cell) in parts.iter().zip(candidates).zip(&bounds).zip(packer.pack(&bounds)) {
        for (item, rect) in part.graph.items.iter().zip(candidate.drawing.rects) {
            if let Some(node) = item.node {
                let rect = rect.translated((cell.x - bounds.x).round(), (cell.y - bounds.y).round());
                diagram.nodes.push((node, rect));
                outlines.push(item.outline(rect));
            }
        }
        diagram.sides.extend(part.graph.links.iter().map(|link| link.edge).zip(candidate.sides));
    }
    let bounds = compute_bounds(outlines).unwrap_or_default();
    diagram.nodes.iter_mut().for_each(|(_, rect)| *rect = rect.translated(-bounds.x, -bounds.y));
    diagram.size = get_size(&bounds);
    Ok(diagram)
}

/// The sets of `siblings` that are laid out independently, in their intended order.
fn split_parts(
    state: &LayoutState,
    siblings: &[usize],
    arrangement: Arrangement,
    source: IntentSource,
) -> Vec<Vec<usize>> {
    let is_flow =
        matches!(arrangement.algorithm, Algorithm::Auto | Algorithm::Layered | Algorithm::Tree | Algorithm::Mindmap);
    if !is_flow || arrangement.columns.is_some() || source == IntentSource::Arrangement {
        return vec![siblings.to_vec()];
    }
    let mut siblings = siblings.to_vec();
    match source {
        IntentSource::Request => siblings.sort_by_key(|node| state.sort_keys.get(node).copied().unwrap_or(*node)),
        _ => sort_in_reading_order(&mut siblings, |&node| state.rect(node)),
    }
    let mut pairs = state.list_connected_pairs(&siblings);
    if source == IntentSource::Structure {
        pairs.extend(find_attachments(state, &siblings));
    }
    let sets = DisjointSets::from_pairs(siblings.len(), pairs).into_sets();
    sets.into_iter().map(|set| set.into_iter().map(|index| siblings[index]).collect()).collect()
}

struct PartPacker<'a> {
    parts: &'a [Part],
    aspect_ratio: f64,
    source: IntentSource,
}

impl PartPacker<'_> {
    /// The position of each part. Stored relative positions are kept unless packing is much more compact.
    fn pack(&self, bounds: &[Rect]) -> Vec<Rect> {
        let are_cards = self.parts.iter().all(|part| part.graph.items.len() == 2);
        let packed = pack_boxes(
            &bounds.iter().map(get_size).collect::<Vec<_>>(),
            self.aspect_ratio,
            if are_cards { GAP } else { 2.0 * GAP },
        );
        if self.source != IntentSource::Structure || bounds.len() < 2 {
            return packed;
        }
        let original: Vec<Rect> = self.parts.iter().map(|part| part.graph.items[ROOT].stored).collect();
        let mut kept: Vec<Rect> =
            original.iter().zip(bounds).map(|(stored, bounds)| Rect { x: stored.x, y: stored.y, ..*bounds }).collect();
        let regularizer = Regularizer {
            original: &original,
            label_heights: &vec![0.0; original.len()],
            connections: &[],
            compacts: true,
        };
        let result = regularizer.apply(&mut kept, &ProgressTracker::new(Control::default(), 0));
        let compute_cost = |rects: &[Rect]| {
            compute_zoom(get_size(&compute_bounds(rects.iter().copied()).unwrap_or_default())).max(1.0)
        };
        if result.is_ok() && compute_cost(&kept) <= 1.3 * compute_cost(&packed) { kept } else { packed }
    }
}

/// The ratio of width to height that a diagram should have: that of its group, unless the group is fitted to it.
fn get_target_aspect_ratio(state: &LayoutState, siblings: &[usize]) -> f64 {
    let has_size =
        |&group: &usize| Axis::BOTH.iter().all(|&axis| state.get_size_constraint(group, axis) != Constraint::Auto);
    let (width, height) =
        state.parents[siblings[0]].filter(has_size).map_or(SCREEN, |group| get_size(&state.rect(group)));
    (width / height.max(1.0)).clamp(0.05, 20.0)
}
