//! Adds branches to a tree: a new child joins the line of its siblings, and the other branches move aside.

use super::insertion::Inserter;
use super::list::resize_to_match;
use crate::draft::Constraint;
use crate::layout::axis::Axis;
use crate::layout::placement::detect_flow_at;
use crate::layout::state::{Diagram, LayoutState};
use crate::layout::{
    Algorithm, Arrangement, Direction, EDGE_GAP, GAP, LABEL_CLEARANCE, LayoutError, MIN_GAP, compute_bounds,
    compute_median,
};
use canvas::Rect;
use foldhash::{HashMap, HashSet};

/// Moving branches aside compares all pairs of nodes, so it is limited to containers with this many.
const MAX_CONTAINER_NODES: usize = 1500;
const SIBLING_GAP: f64 = GAP - 10.0;

/// The children of one node on one side of it.
struct Fan {
    source: usize,
    direction: Direction,
    /// In order across the flow.
    children: Vec<usize>,
}

/// A child with its descendants, and their outlines as the insertion is computed.
struct Branch {
    nodes: Vec<(usize, Rect)>,
    /// For a branch that is being inserted.
    diagram: Option<Diagram>,
}

impl Branch {
    fn translate(&mut self, axis: Axis, distance: f64) {
        self.nodes.iter_mut().for_each(|(_, rect)| *rect = axis.translate(rect, distance.round()));
    }

    /// How far this branch must move in `direction` to be beyond each of `obstacles` that is level with a node of it.
    fn compute_clearance(&self, obstacles: &[Rect], direction: Direction, gap: f64) -> Option<f64> {
        let pairs = self.nodes.iter().flat_map(|(_, rect)| obstacles.iter().map(move |obstacle| (rect, obstacle)));
        let level = pairs.filter(|(rect, obstacle)| direction.axis().cross().gap(rect, obstacle) < MIN_GAP);
        level.map(|(rect, obstacle)| gap - direction.gap(obstacle, rect)).reduce(f64::max)
    }

    fn list_outlines(&self) -> impl Iterator<Item = Rect> {
        self.nodes.iter().map(|&(_, rect)| rect)
    }
}

/// The parent of `node` in a tree: its only source, if that is in the same group.
fn find_tree_parent(state: &LayoutState, node: usize) -> Option<usize> {
    state.find_only_source(node).filter(|&source| state.parents[source] == state.parents[node])
}

/// `root` and its descendants in the tree that satisfy `is_included`, parents first.
fn collect_branch(state: &LayoutState, root: usize, is_included: impl Fn(usize) -> bool) -> Vec<usize> {
    let (mut nodes, mut seen, mut cursor) = (vec![root], HashSet::from_iter([root]), 0);
    while let Some(&node) = nodes.get(cursor) {
        cursor += 1;
        let children = state
            .neighbors(node)
            .map(|(_, other, _)| other)
            .filter(|&other| find_tree_parent(state, other) == Some(node));
        nodes.extend(children.filter(|&child| is_included(child) && seen.insert(child)));
    }
    nodes
}

fn load_branch(state: &LayoutState, nodes: Vec<usize>) -> Branch {
    Branch { nodes: nodes.into_iter().map(|node| (node, state.outline(node))).collect(), diagram: None }
}

/// The fans of `source` whose children form a line, in the directions of [`Direction::ALL`].
fn list_fans(state: &LayoutState, source: usize) -> Vec<Fan> {
    let mut children =
        collect_branch(state, source, |node| state.is_placed(node) && find_tree_parent(state, node) == Some(source));
    children.remove(0);
    let create_fan = |direction: Direction| {
        let cross = direction.axis().cross();
        let mut members = children.clone();
        members.retain(|&child| direction.gap(&state.rect(source), &state.rect(child)) >= MIN_GAP);
        members.sort_by(|&a, &b| cross.center(&state.rect(a)).total_cmp(&cross.center(&state.rect(b))));
        let is_line =
            members.array_windows().all(|&[a, b]| direction.axis().are_aligned(&state.rect(a), &state.rect(b)));
        (is_line && !members.is_empty()).then_some(Fan { source, direction, children: members })
    };
    let mut fans: Vec<Fan> = Direction::ALL.into_iter().filter_map(create_fan).collect();
    // A child that is diagonal to its parent is in two fans. The axis whose fans have more children is the flow.
    let count_children = |axis: Axis| {
        fans.iter().filter(|fan| fan.direction.axis() == axis).map(|fan| fan.children.len()).sum::<usize>()
    };
    let axis = match count_children(Axis::X).cmp(&count_children(Axis::Y)) {
        std::cmp::Ordering::Equal => detect_flow_at(state, source).axis(),
        ordering => {
            if ordering.is_gt() {
                Axis::X
            } else {
                Axis::Y
            }
        }
    };
    fans.retain(|fan| fan.direction.axis() == axis);
    fans
}

impl Inserter<'_> {
    /// Places each of `siblings` that is the root of a new subtree under a placed node, with that subtree.
    pub(super) fn grow_branches(&mut self, siblings: &[usize]) -> Result<(), LayoutError> {
        let state = &*self.state;
        let mut roots_by_source: Vec<(usize, Vec<usize>)> = Vec::new();
        for &node in siblings {
            let Some(source) = find_tree_parent(state, node)
                .filter(|&source| state.is_placed(source) && self.is_new_subtree(node, source))
            else {
                continue;
            };
            match roots_by_source.iter_mut().find(|(other, _)| *other == source) {
                Some((_, roots)) => roots.push(node),
                None => roots_by_source.push((source, vec![node])),
            }
        }
        for (source, roots) in roots_by_source {
            let mut fans = list_fans(self.state, source);
            if fans.is_empty()
                && self.state.neighbors(source).all(|(_, other, is_target)| !is_target || !self.state.is_placed(other))
            {
                fans.push(Fan { source, direction: detect_flow_at(self.state, source), children: Vec::new() });
            }
            // The root of a mind map has two fans, and each new branch joins the one with fewer.
            let mut batches = vec![Vec::new(); fans.len()];
            for root in roots {
                let smallest = (0..fans.len()).min_by_key(|&index| fans[index].children.len() + batches[index].len());
                smallest.into_iter().for_each(|index| batches[index].push(root));
            }
            for (fan, roots) in fans.iter().zip(batches).filter(|(_, roots)| !roots.is_empty()) {
                self.insert_branches(fan, &roots, fan.children.len(), false)?;
            }
        }
        Ok(())
    }

    /// Whether the unplaced tree under `root` is connected to the rest of the canvas only by the edges from `source`.
    fn is_new_subtree(&self, root: usize, source: usize) -> bool {
        let state = &*self.state;
        let nodes = collect_branch(state, root, |node| !state.is_placed(node) && !state.deferred.contains(&node));
        let is_internal = |node: usize, other: usize| {
            nodes.contains(&other) || state.deferred.contains(&other) || (node, other) == (root, source)
        };
        nodes.iter().all(|&node| {
            !state.is_group(node)
                && !state.has_fixed_coordinate(node)
                && state.neighbors(node).all(|(_, other, _)| is_internal(node, other))
        })
    }

    /// Inserts `node` next to its sibling `reference` in their fan. `offset` is 0 for before it and 1 for after it.
    /// Returns whether they are siblings in a fan.
    pub(super) fn insert_branch(&mut self, node: usize, reference: usize, offset: usize) -> Result<bool, LayoutError> {
        let state = &*self.state;
        let source = find_tree_parent(state, node)
            .filter(|&source| find_tree_parent(state, reference) == Some(source) && state.is_placed(source));
        let fans = source.filter(|_| !state.is_group(node)).map(|source| list_fans(state, source)).unwrap_or_default();
        let locate = |fan: &Fan| fan.children.iter().position(|&child| child == reference);
        let Some((fan, index)) = fans.iter().find_map(|fan| Some((fan, locate(fan)?))) else { return Ok(false) };
        let is_reordering = state.get_size_constraint(node, Axis::X) == Constraint::Stored;
        self.insert_branches(fan, &[node], index + offset, is_reordering)
    }

    /// Inserts the subtrees of `roots` into `fan` at `index`. Returns whether that was possible.
    fn insert_branches(
        &mut self,
        fan: &Fan,
        roots: &[usize],
        index: usize,
        is_reordering: bool,
    ) -> Result<bool, LayoutError> {
        let container = self.state.list_placed_members(self.state.parents[fan.source]);
        if container.len() > MAX_CONTAINER_NODES {
            return Ok(false);
        }
        let (cross, forward) = (fan.direction.axis().cross(), fan.direction.axis().cross().to_direction(true));
        let mut added = Vec::new();
        for &root in roots {
            added.push(self.draw_branch(fan, root, roots)?);
        }
        let state = &*self.state;
        let is_stored = |node: usize| state.is_placed(node) && node != fan.source;
        let mut branches: Vec<Branch> =
            fan.children.iter().map(|&child| load_branch(state, collect_branch(state, child, is_stored))).collect();
        let gaps = fan.children.array_windows().map(|&[a, b]| cross.gap(&state.rect(a), &state.rect(b)));
        let gap =
            gaps.reduce(f64::min).map_or(SIBLING_GAP, |gap| if gap > 2.0 * GAP { SIBLING_GAP } else { gap.max(0.0) });
        let source_center = cross.center(&state.rect(fan.source));
        let compute_imbalance = |branches: &[Branch]| match branches {
            [] => 0.0,
            _ => {
                (cross.center(&branches[0].nodes[0].1) + cross.center(&branches[branches.len() - 1].nodes[0].1)) / 2.0
                    - source_center
            }
        };
        let was_centered =
            is_reordering || compute_imbalance(&branches).abs() <= cross.size(&state.rect(fan.source)) + gap;
        let first_start = branches.first().map(|branch| cross.start(&branch.nodes[0].1));
        branches.splice(index..index, added);

        // Each branch follows the earlier ones. A stored branch moves only as far as it must, unless all are restacked.
        let mut settled: Vec<Rect> = Vec::new();
        for (position, branch) in branches.iter_mut().enumerate() {
            let clearance = branch.compute_clearance(&settled, forward, gap);
            let distance = match (clearance, branch.diagram.is_some() || is_reordering) {
                (Some(clearance), true) => clearance,
                (Some(clearance), false) if position > index => clearance.max(0.0),
                (None, _) if branch.diagram.is_some() => {
                    first_start.map_or(0.0, |start| start - cross.start(&branch.nodes[0].1))
                }
                _ => 0.0,
            };
            branch.translate(cross, distance);
            settled.extend(branch.list_outlines());
        }
        let imbalance = compute_imbalance(&branches);
        if was_centered
            && (is_reordering || fan.children.is_empty() || imbalance.abs() > cross.size(&state.rect(fan.source)))
        {
            branches.iter_mut().for_each(|branch| branch.translate(cross, -imbalance));
        }
        let Some(displaced) = displace_other_branches(state, fan, &branches, &container) else { return Ok(false) };

        let mut moved = Vec::new();
        for branch in branches.into_iter().chain(displaced) {
            for &(node, outline) in &branch.nodes {
                let current = self.state.outline(node);
                match &branch.diagram {
                    Some(diagram) if node == branch.nodes[0].0 => {
                        let origin =
                            diagram.nodes.iter().find(|entry| entry.0 == node).map(|entry| entry.1).unwrap_or_default();
                        self.state.apply_diagram(diagram, outline.x - origin.x, outline.y - origin.y);
                    }
                    Some(_) => {}
                    None if outline == current => continue,
                    None => self.state.translate_subtree(node, (outline.x - current.x, outline.y - current.y)),
                }
                moved.push(node);
            }
        }
        self.state.grow_parent(&moved);
        roots.iter().for_each(|&root| inherit_color(self.state, fan, root));
        Ok(true)
    }

    /// Draws the subtree of `root` with `root` in the line of `fan`, centered on its source.
    fn draw_branch(&mut self, fan: &Fan, root: usize, all_roots: &[usize]) -> Result<Branch, LayoutError> {
        let (axis, cross) = (fan.direction.axis(), fan.direction.axis().cross());
        let is_new = self.state.get_size_constraint(root, Axis::X) == Constraint::Auto;
        let sibling_size =
            |axis: Axis| compute_median(fan.children.iter().map(|&child| axis.size(&self.state.rect(child))));
        let (width, height) =
            (sibling_size(Axis::X).filter(|&width| width >= 0.6 * self.state.rect(root).width), sibling_size(Axis::Y));
        if is_new {
            let has_equal_heights = fan.children.iter().all(|&child| Some(self.state.rect(child).height) == height);
            resize_to_match(self.state, root, width, height.filter(|_| has_equal_heights));
        }
        let state = &*self.state;
        let is_descendant =
            |node: usize| node != fan.source && !state.deferred.contains(&node) && (!is_new || !state.is_placed(node));
        let nodes = collect_branch(state, root, is_descendant);
        let stored = compute_bounds(nodes.iter().map(|&node| state.outline(node))).unwrap_or_default();
        let keeps_shape = !is_new
            && nodes.iter().all(|&node| {
                node == root || state.is_placed(node) && fan.direction.gap(&state.rect(root), &state.rect(node)) >= 0.0
            });
        let diagram = if keeps_shape {
            let subtree = state.collect_subtrees(&nodes).into_iter();
            Diagram {
                nodes: subtree.map(|node| (node, state.rect(node).translated(-stored.x, -stored.y))).collect(),
                ..Diagram::default()
            }
        } else {
            self.draw_nodes(
                &nodes,
                Arrangement { algorithm: Algorithm::Tree, direction: Some(fan.direction), columns: None },
            )?
        };

        let rects: HashMap<usize, Rect> = diagram.nodes.iter().copied().collect();
        let source = state.rect(fan.source);
        let labels =
            all_roots.iter().flat_map(|&root| state.neighbors(root)).filter(|&(_, other, _)| other == fan.source);
        let default_gap = labels
            .map(|(edge, ..)| axis.select(state.measure_label(edge)) + LABEL_CLEARANCE)
            .fold(EDGE_GAP - 10.0, f64::max);
        let gap = compute_median(fan.children.iter().map(|&child| fan.direction.gap(&source, &state.rect(child))))
            .unwrap_or(default_gap);
        let target = cross.translate(
            &fan.direction.move_past(&rects[&root], &source, gap),
            cross.center(&source) - cross.center(&rects[&root]),
        );
        let (dx, dy) = ((target.x - rects[&root].x).round(), (target.y - rects[&root].y).round());
        Ok(Branch {
            nodes: nodes.into_iter().map(|node| (node, rects[&node].translated(dx, dy))).collect(),
            diagram: Some(diagram),
        })
    }
}

/// The other subtrees of `container` that must move across the flow to make space for `branches`, at their new
/// positions. `None` if a node that cannot move is in the way.
fn displace_other_branches(
    state: &LayoutState,
    fan: &Fan,
    branches: &[Branch],
    container: &[usize],
) -> Option<Vec<Branch>> {
    let cross = fan.direction.axis().cross();
    let mut trunk = vec![fan.source];
    while let Some(parent) = find_tree_parent(state, trunk[trunk.len() - 1])
        .filter(|parent| !trunk.contains(parent) && state.is_placed(*parent))
    {
        trunk.push(parent);
    }
    let mut assigned: HashSet<usize> =
        branches.iter().flat_map(|branch| &branch.nodes).map(|&(node, _)| node).chain(trunk.iter().copied()).collect();
    // Each subtree with its signed distance from the trunk, and whether it is a branch of the trunk.
    let mut subtrees: Vec<(f64, bool, Branch)> = Vec::new();
    for is_first_pass in [true, false] {
        for &root in container {
            let level = find_tree_parent(state, root).map(|parent| trunk.iter().position(|&node| node == parent));
            if assigned.contains(&root) || (is_first_pass && level == Some(None)) {
                continue;
            }
            let nodes = collect_branch(state, root, |node| state.is_placed(node) && !assigned.contains(&node));
            assigned.extend(&nodes);
            let sibling = trunk[level.flatten().unwrap_or(0).saturating_sub(1)];
            subtrees.push((
                cross.center(&state.rect(root)) - cross.center(&state.rect(sibling)),
                level.flatten().is_some(),
                load_branch(state, nodes),
            ));
        }
    }
    let distance_from_source =
        |branch: &Branch| (cross.center(&branch.nodes[0].1) - cross.center(&state.rect(fan.source))).abs();
    subtrees.sort_by(|a, b| distance_from_source(&a.2).total_cmp(&distance_from_source(&b.2)));

    let own: Vec<Rect> = branches.iter().flat_map(Branch::list_outlines).collect();
    let mut obstacles = [own.clone(), own];
    let (mut displaced, mut unmoved) = (Vec::new(), trunk.iter().map(|&node| state.outline(node)).collect::<Vec<_>>());
    for (offset, is_related, mut branch) in subtrees {
        let (direction, obstacles) = (cross.to_direction(offset >= 0.0), &mut obstacles[usize::from(offset >= 0.0)]);
        let is_touching = || {
            branch
                .list_outlines()
                .any(|rect| obstacles.iter().any(|obstacle| obstacle.inflated(MIN_GAP - 1.0).intersects(&rect)))
        };
        let is_required = |&clearance: &f64| if is_related { clearance > GAP + 10.0 - MIN_GAP } else { is_touching() };
        match branch.compute_clearance(obstacles, direction, GAP + 10.0).filter(is_required) {
            Some(clearance) => {
                branch.translate(cross, direction.sign() * clearance);
                obstacles.extend(branch.list_outlines());
                displaced.push(branch);
            }
            None => unmoved.extend(branch.list_outlines()),
        }
    }
    let changed: Vec<(usize, Rect)> =
        branches.iter().chain(&displaced).flat_map(|branch| branch.nodes.iter().copied()).collect();
    let is_valid = changed.iter().all(|&(node, rect)| {
        let is_clear = || {
            unmoved.iter().all(|other| !other.intersects(&rect))
                && changed.iter().all(|(other, other_rect)| *other == node || !other_rect.intersects(&rect))
        };
        (state.is_placed(node) && rect == state.outline(node))
            || (!Axis::BOTH.iter().any(|&axis| state.is_pinned(node, axis)) && is_clear())
    });
    is_valid.then_some(displaced)
}

/// Gives the new nodes and edges of the branch `root` the colors that its siblings share, unless they have their own.
fn inherit_color(state: &mut LayoutState, fan: &Fan, root: usize) {
    // The first child of a branch continues that branch.
    let models = if fan.children.is_empty() {
        find_tree_parent(state, fan.source).map(|_| vec![fan.source]).unwrap_or_default()
    } else {
        fan.children.clone()
    };
    let list_incoming = |node: usize| {
        state.neighbors(node).filter(|&(.., is_target)| !is_target).map(|(edge, ..)| edge).collect::<Vec<_>>()
    };
    let find_common = |colors: Vec<&Option<canvas::Color>>| {
        colors.first().filter(|first| colors.iter().all(|color| color == *first)).and_then(|&color| color.clone())
    };
    let node_color = find_common(models.iter().map(|&node| &state.canvas.nodes[node].color).collect());
    let edge_color = find_common(
        models.iter().flat_map(|&node| list_incoming(node)).map(|edge| &state.canvas.edges[edge].color).collect(),
    );
    let is_new = |node: usize| {
        state.requests.get(&node).is_some_and(|request| request.needs_position() && request.width != Constraint::Stored)
    };
    let nodes = if is_new(root) { collect_branch(state, root, is_new) } else { Vec::new() };
    let edges: Vec<usize> = nodes.iter().flat_map(|&node| list_incoming(node)).collect();
    nodes
        .into_iter()
        .for_each(|node| state.canvas.nodes[node].color = state.canvas.nodes[node].color.take().or(node_color.clone()));
    edges
        .into_iter()
        .for_each(|edge| state.canvas.edges[edge].color = state.canvas.edges[edge].color.take().or(edge_color.clone()));
}
