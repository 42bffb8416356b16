//! Determines the parent of each node of a draft, and verifies that the finished geometry agrees.

use super::state::LayoutState;
use super::{LayoutError, PADDING, compute_bounds, round_outwards};
use crate::draft::{Constraint, NodeRequest, Placement};
use crate::endpoints::index_nodes_by_id;
use canvas::{Canvas, Rect};
use foldhash::{HashMap, HashSet};

/// Up to this many ids are looked up by scanning the nodes, which is faster than building a map.
const MAX_SCANNED_IDS: usize = 8;
/// Each relation is an insertion that may move all other nodes, so the work is quadratic in their number.
const MAX_RELATIONS: usize = 500;

pub(super) struct Membership {
    pub parents: Vec<Option<usize>>,
    /// The descendants of stored groups that are being moved.
    pub carried: HashSet<usize>,
    /// For each node with `before`, `after` or `relative_to`, the node that it refers to.
    pub references: HashMap<usize, usize>,
}

/// Resolves the ids in `requests`. A request that would move a node into the group that it is in is cancelled.
///
/// Computing parents from geometry takes a query for each node, so without `needs_parents` all are `None`.
pub(super) fn resolve_membership(
    canvas: &mut Canvas,
    previous: Option<&Canvas>,
    requests: &mut [NodeRequest],
    needs_parents: bool,
) -> Result<Membership, LayoutError> {
    let (named_parents, references) = resolve_ids(canvas, requests)?;
    let is_move = |request: &NodeRequest| request.needs_position() && request.width != Constraint::Auto;
    let previous_parents = match previous.filter(|_| requests.iter().any(is_move)) {
        Some(previous) if needs_parents => map_previous_parents(canvas, previous),
        _ => HashMap::default(),
    };
    for (request, parent) in requests.iter_mut().zip(&named_parents) {
        let is_unpositioned = [request.x, request.y] == [Constraint::Auto; 2] && request.placement.is_none();
        if is_unpositioned
            && request.width == Constraint::Stored
            && parent.is_some()
            && previous_parents.get(&request.node) == parent.as_ref()
        {
            (request.x, request.y) = (Constraint::Stored, Constraint::Stored);
        }
    }

    let moved: HashSet<usize> =
        requests.iter().filter(|request| request.needs_position()).map(|request| request.node).collect();
    let is_positioned = |request: &&NodeRequest| [request.x, request.y] != [Constraint::Stored; 2];
    let positioned: HashSet<usize> = requests.iter().filter(is_positioned).map(|request| request.node).collect();
    let is_carried = |&node: &usize| {
        let mut chain = std::iter::successors(Some(node), |node| previous_parents.get(node).copied());
        chain.find(|node| positioned.contains(node)).is_some_and(|found| found != node && moved.contains(&found))
    };
    let carried: HashSet<usize> = previous_parents.keys().copied().filter(is_carried).collect();

    let mut parents = vec![None; canvas.nodes.len()];
    if needs_parents && moved.len() < canvas.nodes.len() {
        // A box without a position must not contain anything.
        let unplaced = moved.iter().chain(&carried);
        let rects: Vec<(usize, Rect)> =
            unplaced.map(|&node| (node, std::mem::take(&mut canvas.nodes[node].rect))).collect();
        parents = canvas.parents();
        for (node, rect) in rects {
            canvas.nodes[node].rect = rect;
            parents[node] = previous_parents.get(&node).copied().filter(|_| carried.contains(&node));
        }
    }
    for (request, named) in requests.iter().zip(&named_parents) {
        parents[request.node] = named.or(parents[request.node]);
    }
    inherit_parents(canvas, requests, &references, &mut parents)?;
    Ok(Membership { parents, carried, references })
}

type ResolvedIds = (Vec<Option<usize>>, HashMap<usize, usize>);

/// The parent of each request, and [`Membership::references`].
fn resolve_ids(canvas: &Canvas, requests: &[NodeRequest]) -> Result<ResolvedIds, LayoutError> {
    let nodes_by_id = (requests.len() > MAX_SCANNED_IDS).then(|| index_nodes_by_id(canvas));
    let find_node = |id: &str| match &nodes_by_id {
        Some(nodes_by_id) => nodes_by_id.get(id).copied(),
        None => canvas.nodes.iter().position(|node| node.id == id),
    };
    let (mut parents, mut references) = (Vec::new(), HashMap::default());
    for request in requests {
        let id = &canvas.nodes[request.node].id;
        parents.push(match request.parent.as_deref().map(|parent| (parent, find_node(parent))) {
            None => None,
            Some((_, Some(parent))) if canvas.nodes[parent].is_group() => Some(parent),
            Some((parent, found)) => {
                let problem = if found.is_some() { "is not a group" } else { "does not exist" };
                return Err(LayoutError::Invalid(format!(
                    "The parent \"{parent}\" of \"{id}\" {problem}. Name a node of type \"group\", or leave out parent."
                )));
            }
        });
        let (field, reference) = match &request.placement {
            Some(Placement::Before(reference)) => ("before", reference),
            Some(Placement::After(reference)) => ("after", reference),
            Some(Placement::RelativeTo(reference, _)) => ("relative_to", reference),
            Some(Placement::Title) | None => continue,
        };
        let problem = match find_node(reference) {
            _ if [request.x, request.y].contains(&Constraint::Fixed) => "cannot be combined with x or y",
            None => "is not the id of a node",
            Some(node) if node == request.node => "is that node itself",
            Some(node) => {
                references.insert(request.node, node);
                continue;
            }
        };
        return Err(LayoutError::Invalid(format!("The `{field}` of \"{id}\", \"{reference}\", {problem}.")));
    }
    if references.len() > MAX_RELATIONS {
        return Err(LayoutError::TooLarge(format!(
            "More than {MAX_RELATIONS} nodes have `before`, `after` or `relative_to`. Send the nodes in their order instead."
        )));
    }
    Ok((parents, references))
}

/// The parent that each node had in `previous`, by indices in `canvas`. Removed groups are skipped.
fn map_previous_parents(canvas: &Canvas, previous: &Canvas) -> HashMap<usize, usize> {
    let (parents, nodes_by_id) = (previous.parents(), index_nodes_by_id(canvas));
    let find_current = |old: usize| nodes_by_id.get(previous.nodes[old].id.as_str()).copied();
    let map_node = |old: usize| {
        let mut ancestors = std::iter::successors(parents[old], |&group| parents[group]);
        Some((
            find_current(old)?,
            ancestors.find_map(|group| find_current(group).filter(|&group| canvas.nodes[group].is_group()))?,
        ))
    };
    // Duplicate ids could otherwise form a cycle.
    let is_first_with_id = {
        let old_by_id = index_nodes_by_id(previous);
        move |old: usize| old_by_id[previous.nodes[old].id.as_str()] == old
    };
    let is_unambiguous = |&old: &usize| {
        is_first_with_id(old) && std::iter::successors(parents[old], |&group| parents[group]).all(&is_first_with_id)
    };
    (0..parents.len()).filter(is_unambiguous).filter_map(map_node).collect()
}

/// Gives each node with a reference the parent of that node, unless it has a `parent` of its own.
fn inherit_parents(
    canvas: &Canvas,
    requests: &[NodeRequest],
    references: &HashMap<usize, usize>,
    parents: &mut [Option<usize>],
) -> Result<(), LayoutError> {
    if references.is_empty() {
        return Ok(());
    }
    let get_id = |node: usize| &canvas.nodes[node].id;
    let requests_by_node: HashMap<usize, &NodeRequest> =
        requests.iter().map(|request| (request.node, request)).collect();
    let mut resolved = HashSet::default();
    for request in requests {
        let mut chain = vec![request.node];
        while let Some(&next) =
            chain.last().filter(|node| !resolved.contains(*node)).and_then(|node| references.get(node))
        {
            if chain.len() > references.len() {
                return Err(LayoutError::Invalid(format!(
                    "The positions of \"{}\" and \"{}\" depend on each other. Remove one `before`, `after` or `relative_to`.",
                    get_id(next),
                    get_id(references[&next])
                )));
            }
            chain.push(next);
        }
        for &[node, reference] in chain.array_windows().rev() {
            let request = requests_by_node[&node];
            match (&request.parent, &request.placement) {
                (None, _) => parents[node] = parents[reference],
                (Some(parent), Some(Placement::Before(_) | Placement::After(_)))
                    if parents[node] != parents[reference] =>
                {
                    return Err(LayoutError::Invalid(format!(
                        "\"{}\" cannot be both in the group \"{parent}\" and next to \"{}\", which is not in that group.",
                        get_id(node),
                        get_id(reference)
                    )));
                }
                _ => {}
            }
            resolved.insert(node);
        }
    }
    Ok(())
}

/// Rejects a result in which fixed coordinates or sizes have put a node outside its parent, or inside another group.
pub(super) fn check_requested_parents(
    state: &LayoutState,
    requests: &[NodeRequest],
    grown_groups: &[usize],
) -> Result<(), LayoutError> {
    for request in requests.iter().filter(|request| request.parent.is_some()) {
        let Some(group) =
            state.parents[request.node].filter(|&group| !state.rect(group).holds(&state.rect(request.node)))
        else {
            continue;
        };
        let content = compute_bounds(state.children(group).iter().map(|&member| state.outline(member)));
        let required = round_outwards(content.unwrap_or_default().inflated(PADDING));
        return Err(LayoutError::Invalid(format!(
            "\"{}\" does not fit in the group \"{}\", whose members need {} x {}. Leave out the group's x, y, width and \
             height to have it fitted.",
            state.id(request.node),
            state.id(group),
            required.width,
            required.height
        )));
    }
    let has_position = |request: &&NodeRequest| state.has_fixed_coordinate(request.node);
    let is_checked = |request: &&NodeRequest| request.parent.is_some() || !grown_groups.is_empty();
    let mut candidates = requests.iter().filter(has_position).filter(is_checked).peekable();
    if candidates.peek().is_none() {
        return Ok(());
    }
    let actual = state.canvas.parents();
    for request in candidates {
        let is_captured = |group: &usize| request.parent.is_some() || grown_groups.contains(group);
        let is_expected = |group: usize| state.parents[request.node] == Some(group);
        // A position inside a subgroup of the parent is what the caller asked for on both counts.
        let is_in_subgroup = |group: usize| {
            request.parent.is_some() && state.ancestors(group).any(is_expected) && !grown_groups.contains(&group)
        };
        if let Some(group) =
            actual[request.node].filter(|&group| !is_expected(group) && !is_in_subgroup(group)).filter(is_captured)
        {
            return Err(LayoutError::Invalid(format!(
                "At its x and y, \"{}\" would become a member of the group \"{}\". Change or leave out its x and y, or set its parent to that group.",
                state.id(request.node),
                state.id(group)
            )));
        }
    }
    Ok(())
}

/// Rejects a rearrangement that changes the group of a node, such as aligning it with a node in another group.
pub(super) fn check_parents_unchanged(state: &LayoutState) -> Result<(), LayoutError> {
    let actual = state.canvas.parents();
    let Some(node) = (0..actual.len()).find(|&node| actual[node] != state.parents[node]) else { return Ok(()) };
    let change = match (actual[node], state.parents[node]) {
        (Some(group), _) if !state.ancestors(node).any(|ancestor| ancestor == group) => {
            format!("into the group \"{}\"", state.id(group))
        }
        (_, group) => format!("out of the group \"{}\"", group.map_or("", |group| state.id(group))),
    };
    Err(LayoutError::Invalid(format!(
        "This layout would move \"{}\" {change}, so nothing was changed. Put the group in ids too, or leave ids out.",
        state.id(node)
    )))
}
