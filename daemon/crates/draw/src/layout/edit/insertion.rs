//! Places new and moved nodes: by their explicit relation, in the list or branch that they join, or in free space.

use super::list::List;
use crate::draft::{Constraint, Placement};
use crate::layout::axis::{Axis, compute_distance};
use crate::layout::diagram::{DiagramRequest, IntentSource, draw_diagram};
use crate::layout::placement::{ExternalEdge, PlacementRequest, detect_flow_at, find_position};
use crate::layout::progress::ProgressTracker;
use crate::layout::state::{Diagram, LayoutState};
use crate::layout::{
    Arrangement, Direction, EDGE_GAP, GAP, LABEL_CLEARANCE, LayoutError, Options, PADDING, compute_bounds, get_size,
};
use canvas::{Rect, Side};
use foldhash::{HashMap, HashSet};

/// Up to this many nodes are placed one by one. More form a diagram of their own.
const MAX_INDIVIDUAL_NODES: usize = 200;
/// The same limit for new nodes that are connected to each other.
const MAX_INDIVIDUAL_CHAIN: usize = 6;
/// A row and a column that is not part of a board grows to at most this many members. Then a new one starts.
const MAX_LIST_LENGTHS: (usize, usize) = (8, 20);

pub(in crate::layout) struct Inserter<'a> {
    pub(super) state: &'a mut LayoutState,
    options: &'a Options,
    references: &'a HashMap<usize, usize>,
    pub(super) progress: &'a ProgressTracker<'a>,
    is_individual: bool,
}

impl<'a> Inserter<'a> {
    pub fn new(
        state: &'a mut LayoutState,
        options: &'a Options,
        references: &'a HashMap<usize, usize>,
        progress: &'a ProgressTracker<'a>,
    ) -> Self {
        let is_individual =
            state.requests.values().filter(|request| request.needs_position()).count() <= MAX_INDIVIDUAL_NODES;
        Self { state, options, references, progress, is_individual }
    }

    /// Places `nodes`, each once its parent and its reference have a position. Returns `nodes`.
    pub fn place_all(mut self, nodes: Vec<usize>) -> Result<Vec<usize>, LayoutError> {
        let mut pending = nodes.clone();
        pending.sort_by_key(|node| self.state.sort_keys.get(node).copied().unwrap_or(*node));
        loop {
            let state = &*self.state;
            pending.retain(|&node| !state.is_placed(node));
            let Some(&first) = pending.first() else { return Ok(nodes) };
            let is_ready = |&node: &usize| {
                state.parents[node].is_none_or(|parent| state.is_placed(parent))
                    && (!state.deferred.contains(&node) || state.is_placed(self.references[&node]))
            };
            let (relative, free): (Vec<usize>, Vec<usize>) =
                pending.iter().copied().filter(is_ready).partition(|node| state.deferred.contains(node));
            if relative.is_empty() && free.is_empty() {
                return Err(LayoutError::Invalid(format!(
                    "The position of \"{}\" depends on itself through `parent`, `before`, `after` or `relative_to`.",
                    state.id(first)
                )));
            }
            let groups = state.group_by_parent(free);
            relative.into_iter().try_for_each(|node| self.place_relative(node))?;
            groups.into_iter().try_for_each(|siblings| self.place_siblings(siblings))?;
        }
    }

    fn get_arrangement(&self, parent: Option<usize>) -> Arrangement {
        match parent {
            Some(group) => self.state.requests.get(&group).map(|request| request.arrangement).unwrap_or_default(),
            None => self.options.to_arrangement(),
        }
    }

    fn place_siblings(&mut self, mut siblings: Vec<usize>) -> Result<(), LayoutError> {
        siblings.retain(|&node| !self.state.is_placed(node));
        let (constrained, mut free): (Vec<usize>, Vec<usize>) =
            siblings.into_iter().partition(|&node| self.state.has_fixed_coordinate(node));
        constrained.into_iter().try_for_each(|node| self.place_in_free_space(&[node]))?;
        let Some(&first) = free.first() else { return Ok(()) };
        let is_arranged = self.get_arrangement(self.state.parents[first]).algorithm != Default::default();
        if self.is_individual
            && self.state.extent().is_some()
            && !(is_arranged && self.state.list_placed_members(self.state.parents[first]).is_empty())
        {
            self.grow_branches(&free)?;
            free.retain(|&node| !self.state.is_placed(node));
            let mut unconnected = Vec::new();
            for mut component in self.state.split_components(&free) {
                if component.len() == 1 && self.join_list(component[0])? {
                    continue;
                }
                if !component.iter().any(|&node| self.is_connected_to_placed(node)) {
                    unconnected.append(&mut component);
                } else if component.len() > MAX_INDIVIDUAL_CHAIN {
                    self.place_in_free_space(&component)?;
                } else {
                    while !component.is_empty() {
                        let next = component.iter().position(|&node| self.is_connected_to_placed(node)).unwrap_or(0);
                        self.place_in_free_space(&[component.remove(next)])?;
                    }
                }
            }
            free = unconnected;
        }
        if free.is_empty() { Ok(()) } else { self.place_in_free_space(&free) }
    }

    fn list_placed_neighbors(&self, node: usize) -> Vec<usize> {
        let subtree = self.state.collect_subtrees(&[node]);
        let neighbors = subtree.iter().flat_map(|&node| self.state.neighbors(node)).map(|(_, other, _)| other);
        neighbors.filter(|&other| self.state.is_placed(other)).collect()
    }

    fn is_connected_to_placed(&self, node: usize) -> bool {
        !self.list_placed_neighbors(node).is_empty()
    }

    pub(super) fn draw_nodes(&self, siblings: &[usize], arrangement: Arrangement) -> Result<Diagram, LayoutError> {
        let state = &*self.state;
        let neighbor = siblings
            .iter()
            .take(MAX_INDIVIDUAL_NODES)
            .find_map(|&node| self.list_placed_neighbors(node).first().copied());
        let default_direction = neighbor
            .filter(|_| siblings.len() > 1 || state.is_group(siblings[0]))
            .map(|neighbor| detect_flow_at(state, neighbor));
        draw_diagram(
            state,
            DiagramRequest { siblings, arrangement, source: IntentSource::Request, default_direction },
            self.progress,
        )
    }

    /// Draws `siblings` as one diagram and places it at the best free position.
    fn place_in_free_space(&mut self, siblings: &[usize]) -> Result<(), LayoutError> {
        let parent = self.state.parents[siblings[0]];
        let is_whole = siblings.len() > 1 || self.state.extent().is_none();
        let arrangement = if is_whole {
            self.get_arrangement(parent)
        } else {
            Arrangement { direction: self.options.direction, ..Arrangement::default() }
        };
        let diagram = self.draw_nodes(siblings, arrangement)?;
        let state = &*self.state;
        let first =
            diagram.nodes.iter().find(|(node, _)| *node == siblings[0]).map(|&(_, rect)| rect).unwrap_or_default();
        let [x, y] =
            Axis::BOTH.map(|axis| state.get_fixed_start(siblings[0], axis).map(|start| start - axis.start(&first)));
        let connections = self.list_external_edges(&diagram);
        // A new group of stored nodes stays where they were.
        let is_stored =
            |node: &usize| state.requests.get(node).is_some_and(|request| request.width == Constraint::Stored);
        let stored_bounds = compute_bounds(
            diagram.nodes.iter().map(|&(node, _)| node).filter(is_stored).map(|node| state.outline(node)),
        );
        let is_wrapping = connections.is_empty() && parent.is_none() && !siblings.iter().any(is_stored);
        let preferred = stored_bounds.filter(|_| is_wrapping).map(|bounds| bounds.inflated(PADDING));
        let request = PlacementRequest {
            size: diagram.size,
            parent,
            x,
            y,
            preferred,
            connections,
            avoids_edges: self.is_individual,
        };
        if state.extent().is_some() {
            self.state.index.flush();
        }
        let position = find_position(self.state, &request);

        let has_fixed_size = |group| Axis::BOTH.iter().any(|&axis| self.state.get_fixed_size(group, axis).is_some());
        let fits = |group| self.state.compute_grown_rect(group, &position, 0.0).contains(&position);
        if siblings.len() > 1 && parent.is_some_and(|group| has_fixed_size(group) && !fits(group)) {
            // Individually they may still fit between the other members.
            return siblings.iter().try_for_each(|&node| self.place_in_free_space(&[node]));
        }
        self.state.grow_group(parent, position, 0.0);
        self.state.apply_diagram(&diagram, position.x, position.y);
        Ok(())
    }

    fn list_external_edges(&self, diagram: &Diagram) -> Vec<ExternalEdge> {
        let state = &*self.state;
        let mut seen = HashSet::default();
        let nodes = diagram.nodes.iter().filter(|_| state.extent().is_some());
        let edges = nodes.flat_map(|&(node, rect)| state.neighbors(node).map(move |neighbor| (node, rect, neighbor)));
        let to_external = |(node, inner_rect, (edge, placed_node, is_outgoing))| {
            let is_external = state.is_placed(placed_node) && state.ancestors(node).all(|group| group != placed_node);
            (is_external && seen.insert(placed_node)).then_some(ExternalEdge {
                edge,
                inner_rect,
                placed_node,
                is_outgoing,
            })
        };
        edges.filter_map(to_external).collect()
    }

    /// Appends `node` to the list of its group, or a new group to a board. Returns whether there is one to join.
    fn join_list(&mut self, node: usize) -> Result<bool, LayoutError> {
        let (state, parent) = (&*self.state, self.state.parents[node]);
        let neighbors = self.list_placed_neighbors(node);
        let list = match parent.and_then(|group| List::find_in_group(state, group)) {
            _ if state.is_group(node) => {
                let last_group =
                    state.list_placed_members(parent).into_iter().rfind(|&sibling| state.is_group(sibling));
                let has_peers =
                    |&group: &usize| Axis::BOTH.iter().any(|&axis| !state.find_peers(group, axis).is_empty());
                last_group
                    .filter(has_peers)
                    .filter(|_| neighbors.is_empty() && self.is_new_list(node))
                    .map(|group| List::find_through(state, group))
            }
            Some(list) if !neighbors.iter().any(|neighbor| list.members.contains(neighbor)) => {
                parent.filter(|&group| self.accepts_member(group, &list, node)).map(|_| list)
            }
            _ => None,
        };
        let Some(list) = list else { return Ok(false) };
        // A card with edges takes the index at which they are shortest.
        let compute_length = |index: &usize| {
            let slot = compute_slot_origin(state, &list, *index);
            neighbors.iter().map(|&neighbor| compute_distance(&slot, &state.rect(neighbor))).sum::<f64>()
        };
        let index = (0..=list.members.len())
            .rev()
            .min_by(|a, b| compute_length(a).total_cmp(&compute_length(b)))
            .unwrap_or_default();
        if list.members[index..].iter().any(|&member| state.is_pinned(member, list.axis)) {
            return Ok(false);
        }
        self.insert_into_list(node, &list, index).map(|()| true)
    }

    /// Whether `group` is new, has no size or layout of its own, and holds only cards.
    fn is_new_list(&self, group: usize) -> bool {
        let state = &*self.state;
        Axis::BOTH.iter().all(|&axis| state.get_size_constraint(group, axis) == Constraint::Auto)
            && self.get_arrangement(Some(group)) == Arrangement::default()
            && state
                .children(group)
                .iter()
                .all(|&member| !state.is_group(member) && state.incident_edges(member).is_empty())
    }

    /// Whether the list of `group` should get one more member. Otherwise the group has space for it elsewhere, or the
    /// list is long enough.
    fn accepts_member(&self, group: usize, list: &List, node: usize) -> bool {
        let (state, axis, cross) = (&*self.state, list.axis, list.axis.cross());
        let (frame, rect) = (state.rect(group), state.rect(node));
        let slot = axis.with_size(&compute_slot_origin(state, list, list.members.len()), axis.size(&rect));
        let is_obstacle = |other: usize| other != group && !state.ancestors(group).any(|ancestor| ancestor == other);
        let is_free =
            state.index.find(&slot, |other| is_obstacle(other) && state.rect(other).intersects(&frame)).is_none();
        let grown = state.compute_grown_rect(group, &slot, 0.0);
        let is_blocked = state.index.find(&grown, |other| {
            state.parents[other] == state.parents[group] && other != group && state.is_pinned(other, axis)
        });
        let is_narrow = cross.size(&frame) < cross.size(&list.first_slot) + cross.size(&rect) + 2.0 * PADDING;
        let may_grow = !state.find_peers(group, axis).is_empty()
            || (is_narrow && list.members.len() < axis.select(MAX_LIST_LENGTHS));
        is_free && (frame.contains(&slot) || (may_grow && grown.contains(&slot) && is_blocked.is_none()))
    }

    fn insert_into_list(&mut self, node: usize, list: &List, index: usize) -> Result<(), LayoutError> {
        let (axis, cross) = (list.axis, list.axis.cross());
        let model = list.members.get(index.saturating_sub(1)).copied().filter(|&member| self.state.is_group(member));
        let diagram = match model.filter(|_| self.state.is_group(node) && self.is_new_list(node)) {
            // The group takes the size of its neighbor. Its members then join it one by one.
            Some(model) => {
                let (rect, label_height) =
                    (self.state.rect(model), self.state.rect(node).y - self.state.outline(node).y);
                let nodes = vec![(node, Rect { x: 0.0, y: label_height, ..rect })];
                Diagram { nodes, size: (rect.width, rect.height + label_height), ..Diagram::default() }
            }
            None => {
                list.match_size(self.state, node);
                self.draw_nodes(&[node], Arrangement::default())?
            }
        };
        let state = &mut *self.state;
        let origin = compute_slot_origin(state, list, index);
        let offset =
            if list.is_centered { ((cross.size(&origin) - cross.select(diagram.size)) / 2.0).round() } else { 0.0 };
        let target = cross.translate(&Rect::new(origin.x, origin.y, diagram.size.0, diagram.size.1), offset);
        let (direction, mut moved) = (axis.to_direction(true), Vec::new());
        for &member in list.members[index..].iter().rev() {
            if state.is_pinned(member, axis) {
                return Err(LayoutError::Invalid(format!(
                    "\"{}\" cannot be inserted before \"{}\", whose position is fixed by the same request.",
                    state.id(node),
                    state.id(member)
                )));
            }
            let old_outline = state.outline(member);
            state.translate_subtree(member, axis.to_pair((axis.size(&target) + list.gap).ceil(), 0.0));
            state.push_siblings(member, old_outline, direction, &mut moved);
            moved.push(member);
            // It is now at the gap of the list, and must not be pushed further.
            state.unplace(member);
        }
        let seed_start = if index == 0 { axis.start(&target) } else { axis.start(&target) - list.gap };
        let seed = cross.with_span(&axis.with_span(&target, seed_start, 0.0), cross.center(&target), 0.0);
        moved.extend(self.occupy_space(node, &diagram, seed, target));
        list.members[index..].iter().for_each(|&member| self.state.set_rect(member, self.state.rect(member)));
        self.state.grow_parent(&moved);
        Ok(())
    }

    /// Places `diagram` at `target`, after pushing the siblings away from `seed`, an empty box that is known to be free.
    /// Returns `node` and the pushed siblings.
    fn occupy_space(&mut self, node: usize, diagram: &Diagram, seed: Rect, mut target: Rect) -> Vec<usize> {
        let (parent, state) = (self.state.parents[node], &mut *self.state);
        let label_height = state.rect(node).y - state.outline(node).y;
        let area = seed.union(&target);
        let area = Rect { y: area.y + label_height, height: area.height - label_height, ..area };
        state.set_rect(node, Rect { y: seed.y.clamp(area.y, area.bottom().max(area.y)), ..seed });
        let moved = state.enlarge_node(node, area);
        state.unplace(node);
        if state.index.find(&target, |other| state.parents[other] == parent).is_some() {
            target = find_position(
                state,
                &PlacementRequest { size: get_size(&target), parent, preferred: Some(target), ..Default::default() },
            );
        }
        state.apply_diagram(diagram, target.x, target.y);
        moved
    }

    fn place_relative(&mut self, node: usize) -> Result<(), LayoutError> {
        let (reference, placement) = (self.references[&node], self.state.requests[&node].placement.clone());
        self.state.deferred.remove(&node);
        match placement {
            _ if self.state.is_placed(node) => Ok(()),
            Some(Placement::RelativeTo(_, side)) => self.place_beside(node, reference, side),
            placement => {
                let offset = usize::from(matches!(placement, Some(Placement::After(_))));
                if self.insert_branch(node, reference, offset)? {
                    return Ok(());
                }
                let list = List::find_through(self.state, reference);
                let index = list.members.iter().position(|&member| member == reference).unwrap_or_default();
                self.insert_into_list(node, &list, index + offset)
            }
        }
    }

    fn place_beside(&mut self, node: usize, reference: usize, side: Option<Side>) -> Result<(), LayoutError> {
        let diagram = self.draw_nodes(&[node], Arrangement::default())?;
        let (state, parent) = (&*self.state, self.state.parents[node]);
        // Next to a node in another group means next to that group, in line with the node.
        let anchor =
            [reference].into_iter().chain(state.ancestors(reference)).find(|&outer| state.parents[outer] == parent);
        let Some(anchor) = anchor.map(|anchor| state.outline(anchor)) else {
            return Err(LayoutError::Invalid(format!(
                "\"{}\" cannot be both in its parent and next to \"{}\", which is outside that group.",
                state.id(node),
                state.id(reference)
            )));
        };
        let edges = state.neighbors(node).filter(|&(_, other, _)| other == reference);
        let label_sizes: Vec<_> = edges.map(|(edge, ..)| state.measure_label(edge)).collect();
        let compute_target = |direction: Direction| {
            let (axis, cross) = (direction.axis(), direction.axis().cross());
            let gap =
                label_sizes.iter().map(|&size| EDGE_GAP.max(axis.select(size) + LABEL_CLEARANCE)).fold(GAP, f64::max);
            let rect = Rect::new(0.0, 0.0, diagram.size.0, diagram.size.1);
            let rect = cross.translate(&rect, cross.center(&state.rect(reference)) - cross.center(&diagram.nodes[0].1));
            let rect = direction.move_past(&rect, &anchor, gap);
            Rect { x: rect.x.round(), y: rect.y.round(), ..rect }
        };
        let is_free = |direction: &Direction| {
            state
                .index
                .find(&compute_target(*direction).inflated(GAP / 2.0), |other| state.parents[other] == parent)
                .is_none()
        };
        let direction =
            side.map(Direction::from_side).or(Direction::ALL.into_iter().find(is_free)).unwrap_or(Direction::Right);
        let (axis, target) = (direction.axis(), compute_target(direction));
        let border = if direction.is_positive() { axis.end(&anchor) } else { axis.start(&anchor) };
        // The seed is as broad as the anchor, so that what is next to the anchor on that side is pushed outwards.
        let (start, end) = (
            axis.cross().start(&target).max(axis.cross().start(&anchor)),
            axis.cross().end(&target).min(axis.cross().end(&anchor)),
        );
        let seed = axis.cross().with_span(&axis.with_span(&target, border, 0.0), start, (end - start).max(0.0));
        let moved = self.occupy_space(node, &diagram, seed, target);
        self.state.grow_parent(&moved);
        Ok(())
    }
}

/// A box with the breadth of `list`, at the position that a new member with this index would have.
fn compute_slot_origin(state: &LayoutState, list: &List, index: usize) -> Rect {
    let start = match (list.members.get(index), list.members.last()) {
        (Some(&member), _) => list.axis.start(&state.outline(member)),
        (None, Some(&last)) => list.axis.end(&state.outline(last)) + list.gap,
        (None, None) => list.axis.start(&list.first_slot),
    };
    list.axis.with_span(&list.first_slot, start.round(), 1.0)
}
