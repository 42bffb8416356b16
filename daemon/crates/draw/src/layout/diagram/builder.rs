//! Builds a [`Graph`] from the canvas, and decides from the request and the geometry how each container is arranged.

use super::graph::{ContainerLayout, Graph, Item, ItemKind, Link, ROOT};
use crate::curve;
use crate::draft::Constraint;
use crate::edge_path::get_arrowheads;
use crate::layout::axis::Axis;
use crate::layout::disjoint_sets::DisjointSets;
use crate::layout::state::LayoutState;
use crate::layout::structure::{find_attachments, has_external_edges, is_unarranged, sort_in_reading_order};
use crate::layout::{Algorithm, Arrangement, Direction, compute_bounds, get_group_label, get_size};
use crate::{size, style};
use canvas::Content;
use foldhash::HashMap;

/// The cost of moving a node that the caller did not ask to move, from a position that carries intent.
const STORED_MOVE_PENALTY: f64 = 14.0;
const MOVE_PENALTY: f64 = 0.5;

/// Where the intent of a diagram comes from.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::layout) enum IntentSource {
    /// The order of the request. Stored positions are ignored.
    Request,
    /// The stored order, attachments, and arrangements of nodes without edges. Connected nodes are laid out again.
    Structure,
    /// The whole stored arrangement, which is only made regular.
    Arrangement,
    /// The exact stored positions.
    Positions,
}

pub(super) struct GraphBuilder<'a> {
    state: &'a LayoutState,
    source: IntentSource,
    /// The flow algorithm of groups that do not have their own.
    inherited: Algorithm,
    /// Whether only sides are being chosen, for which every requested edge needs a link.
    is_flat: bool,
    graph: Graph,
    item_by_node: HashMap<usize, usize>,
}

impl<'a> GraphBuilder<'a> {
    fn new(state: &'a LayoutState, source: IntentSource, inherited: Algorithm) -> Self {
        let graph = Graph {
            items: Vec::new(),
            links: Vec::new(),
            relations: Vec::new(),
            has_geometry: source != IntentSource::Request,
        };
        Self { state, source, inherited, is_flat: false, graph, item_by_node: HashMap::default() }
    }

    /// The graph of `siblings`, their descendants, and the edges between all of those.
    pub fn build(state: &'a LayoutState, siblings: &[usize], arrangement: Arrangement, source: IntentSource) -> Graph {
        let is_inherited = matches!(arrangement.algorithm, Algorithm::Layered | Algorithm::Tree | Algorithm::Mindmap);
        let mut builder = Self::new(state, source, if is_inherited { arrangement.algorithm } else { Algorithm::Auto });
        builder.add_item(None, None);
        builder.add_children(ROOT, siblings.to_vec(), arrangement);
        let nodes = builder.graph.items.iter().filter_map(|item| item.node);
        let mut edges: Vec<usize> = nodes.flat_map(|node| state.incident_edges(node)).copied().collect();
        edges.sort_unstable();
        edges.dedup();
        edges.into_iter().for_each(|edge| builder.add_link(edge, false));
        let mut graph = builder.graph;
        super::grid::size_cells(&mut graph, state);
        graph
    }

    /// A flat graph of `nodes` whose first links are `edges`. The links of `context_edges` keep their sides.
    pub fn build_flat(
        state: &'a LayoutState,
        mut nodes: Vec<usize>,
        edges: &[usize],
        context_edges: &[usize],
    ) -> Graph {
        let mut builder = Self { is_flat: true, ..Self::new(state, IntentSource::Positions, Algorithm::Auto) };
        nodes.extend(
            edges.iter().chain(context_edges).filter_map(|&edge| state.endpoints[edge]).flat_map(<[usize; 2]>::from),
        );
        nodes.sort_unstable();
        nodes.dedup();
        builder.add_item(None, None);
        nodes.into_iter().for_each(|node| _ = builder.add_item(Some(node), Some(ROOT)));
        edges.iter().for_each(|&edge| builder.add_link(edge, false));
        context_edges.iter().for_each(|&edge| builder.add_link(edge, true));
        builder.graph
    }

    fn add_item(&mut self, node: Option<usize>, parent: Option<usize>) -> usize {
        let (state, index) = (self.state, self.graph.items.len());
        let stored = node.map(|node| state.rect(node)).unwrap_or_default();
        let content = node.map(|node| &state.canvas.nodes[node]);
        let is_requested = node
            .and_then(|node| state.requests.get(&node))
            .is_some_and(|request| request.needs_position() && request.placement.is_none());
        self.graph.items.push(Item {
            node,
            kind: content
                .map_or(ItemKind::Block, |node| if node.is_group() { ItemKind::Group } else { ItemKind::Card }),
            stored,
            size: node.and_then(|node| state.fitted_sizes.get(&node).copied()).unwrap_or(get_size(&stored)),
            label_width: content
                .and_then(get_group_label)
                .map_or(0.0, |label| size::measure_group_label(label).0.max(1.0)),
            fixed_size: node.map_or((None, None), |node| {
                (state.get_fixed_size(node, Axis::X), state.get_fixed_size(node, Axis::Y))
            }),
            layout: ContainerLayout::Stored,
            locks_children: false,
            keeps_frame: parent.is_some_and(|parent| self.graph.items[parent].locks_children),
            has_background: content
                .is_some_and(|node| matches!(node.content, Content::Group { background: Some(_), .. })),
            move_penalty: match self.source {
                IntentSource::Positions if node.is_some_and(|node| state.has_fixed_coordinate(node)) => f64::INFINITY,
                IntentSource::Positions | IntentSource::Arrangement if !is_requested => STORED_MOVE_PENALTY,
                _ => MOVE_PENALTY,
            },
            parent,
            children: Vec::new(),
            subtree: index..index + 1,
            links: Vec::new(),
            relations: Vec::new(),
        });
        parent.iter().for_each(|&parent| self.graph.items[parent].children.push(index));
        self.item_by_node.extend(node.map(|node| (node, index)));
        index
    }

    /// `default` is the arrangement of a group that has none of its own. `None` makes the group a lane.
    fn add_node(&mut self, node: usize, parent: usize, default: Option<Arrangement>) {
        let state = self.state;
        let item = self.add_item(Some(node), Some(parent));
        let mut members = state.children(node).to_vec();
        members.retain(|member| !state.deferred.contains(member));
        if self.source == IntentSource::Request && members.iter().any(|member| state.carried.contains(member)) {
            members.retain(|member| state.carried.contains(member));
            return self.add_locked_children(item, members, ContainerLayout::Stored);
        }
        let own =
            state.requests.get(&node).map(|request| request.arrangement).filter(|own| *own != Arrangement::default());
        match default.map(|default| own.filter(|_| self.source != IntentSource::Positions).unwrap_or(default)) {
            _ if !state.is_group(node) => {}
            Some(arrangement) => self.add_children(item, members, arrangement),
            None => self.add_lane_children(item, members),
        }
    }

    fn add_locked_children(&mut self, container: usize, members: Vec<usize>, layout: ContainerLayout) {
        self.set_layout(container, layout, true);
        members.into_iter().for_each(|member| self.add_node(member, container, Some(Arrangement::default())));
        self.close_container(container);
    }

    fn add_lane_children(&mut self, lane: usize, mut members: Vec<usize>) {
        self.set_layout(lane, ContainerLayout::Lane, false);
        self.sort_members(&mut members);
        members.into_iter().for_each(|member| self.add_node(member, lane, Some(Arrangement::default())));
        self.close_container(lane);
    }

    fn set_layout(&mut self, container: usize, layout: ContainerLayout, locks_children: bool) {
        let item = &mut self.graph.items[container];
        (item.layout, item.locks_children) = (layout, locks_children);
        item.keeps_frame |= matches!(layout, ContainerLayout::Regularized | ContainerLayout::Stored);
    }

    fn close_container(&mut self, container: usize) {
        let items = &mut self.graph.items;
        items[container].subtree.end = items.len();
        if items[container].kind == ItemKind::Block {
            let children = items[container].children.iter().map(|&child| items[child].stored);
            items[container].stored = compute_bounds(children).unwrap_or_default();
        }
    }

    fn sort_members(&self, members: &mut [usize]) {
        match self.source {
            IntentSource::Request => {
                members.sort_by_key(|member| self.state.sort_keys.get(member).copied().unwrap_or(*member))
            }
            IntentSource::Structure => sort_in_reading_order(members, |&member| self.state.rect(member)),
            IntentSource::Arrangement | IntentSource::Positions => {}
        }
    }

    fn add_children(&mut self, container: usize, mut members: Vec<usize>, arrangement: Arrangement) {
        self.sort_members(&mut members);
        let create_grid = |columns| ContainerLayout::Grid { columns, has_equal_cells: columns.is_some() };
        let layout = match arrangement.algorithm {
            Algorithm::Board | Algorithm::Swimlanes => return self.add_lanes(container, members, arrangement),
            Algorithm::Row => create_grid(Some(members.len().max(1))),
            Algorithm::Column => create_grid(Some(1)),
            Algorithm::Grid => create_grid(arrangement.columns),
            Algorithm::Radial => ContainerLayout::Radial,
            _ if arrangement.columns.is_some() => create_grid(arrangement.columns),
            _ => return self.add_free_children(container, members, arrangement),
        };
        self.add_locked_children(container, members, layout);
    }

    /// Adds the groups among `members` as the columns of a board or as lanes. All cards form one more, invisible one.
    fn add_lanes(&mut self, container: usize, members: Vec<usize>, arrangement: Arrangement) {
        let (groups, cards): (Vec<usize>, Vec<usize>) =
            members.into_iter().partition(|&member| self.state.is_group(member));
        let column = (arrangement.algorithm == Algorithm::Board)
            .then_some(Arrangement { algorithm: Algorithm::Column, ..Arrangement::default() });
        let layout = match column {
            Some(_) => ContainerLayout::Grid {
                columns: Some((groups.len() + usize::from(!cards.is_empty())).max(1)),
                has_equal_cells: true,
            },
            None => ContainerLayout::Swimlanes(arrangement.direction.unwrap_or(Direction::Right)),
        };
        self.set_layout(container, layout, true);
        groups.into_iter().for_each(|group| self.add_node(group, container, column));
        if !cards.is_empty() {
            let block = self.add_item(None, Some(container));
            match column {
                Some(column) => self.add_children(block, cards, column),
                None => self.add_lane_children(block, cards),
            }
        }
        self.close_container(container);
    }

    /// Adds children whose arrangement follows from their edges or from the stored geometry.
    fn add_free_children(&mut self, container: usize, members: Vec<usize>, arrangement: Arrangement) {
        let state = self.state;
        let algorithm = if arrangement.algorithm == Algorithm::Auto { self.inherited } else { arrangement.algorithm };
        let flow = ContainerLayout::Flow { algorithm, direction: arrangement.direction.filter(|_| container != ROOT) };
        let has_edges = || members.iter().any(|&member| has_external_edges(state, member));
        let (layout, attachments) = match self.source {
            IntentSource::Positions => (ContainerLayout::Stored, Vec::new()),
            IntentSource::Request => (flow, Vec::new()),
            _ if is_unarranged(state, &members) => (flow, Vec::new()),
            IntentSource::Structure if has_edges() => (flow, find_attachments(state, &members)),
            IntentSource::Structure => {
                return self.add_locked_children(container, members, ContainerLayout::Regularized);
            }
            IntentSource::Arrangement => (ContainerLayout::Regularized, Vec::new()),
        };
        self.set_layout(container, layout, false);
        for set in DisjointSets::from_pairs(members.len(), attachments).into_sets() {
            match set[..] {
                [only] => self.add_node(members[only], container, Some(Arrangement::default())),
                _ => {
                    let block = self.add_item(None, Some(container));
                    self.add_locked_children(
                        block,
                        set.iter().map(|&index| members[index]).collect(),
                        ContainerLayout::Regularized,
                    );
                }
            }
        }
        self.close_container(container);
    }

    /// Adds `index`, unless one of its nodes is not in the graph.
    fn add_link(&mut self, index: usize, keeps_sides: bool) {
        let state = self.state;
        let Some((from_node, to_node)) = state.endpoints[index] else { return };
        let (Some(&from), Some(&to)) = (self.item_by_node.get(&from_node), self.item_by_node.get(&to_node)) else {
            return;
        };
        let edge = &state.canvas.edges[index];
        let is_carried = [from_node, to_node].iter().all(|node| state.carried.contains(node))
            && self.source == IntentSource::Request;
        let fixed_sides = if keeps_sides || is_carried {
            let (from_side, to_side) = curve::resolve_sides(edge, state.rect(from_node), state.rect(to_node));
            (Some(from_side), Some(to_side))
        } else {
            state.fixed_sides.get(&index).copied().unwrap_or_default()
        };
        let is_stored = matches!(self.source, IntentSource::Arrangement | IntentSource::Positions);
        // The cost of a curve says nothing about an edge that is drawn otherwise, so it is no reason to move a node.
        if is_stored && !style::is_curved(edge) && !self.is_flat {
            return;
        }
        let preferred_sides = if is_stored { (edge.from_side, edge.to_side) } else { (None, None) };
        let Graph { items, links, .. } = &mut self.graph;
        items[from].links.push(links.len());
        items[to].links.extend((from != to).then_some(links.len()));
        let (label_size, has_arrowhead) = (state.measure_label(index), get_arrowheads(edge));
        links.push(Link { edge: index, from, to, label_size, has_arrowhead, fixed_sides, preferred_sides });
    }
}

/// Whether `siblings` look like the columns of a board: a few groups of cards, without edges or sizes.
pub(super) fn is_board(state: &LayoutState, siblings: &[usize]) -> bool {
    const MAX_COLUMNS: usize = 8;
    const MAX_CARDS: usize = 16;
    let is_unconstrained = |node: usize| {
        let has_auto_size = Axis::BOTH.iter().all(|&axis| state.get_size_constraint(node, axis) == Constraint::Auto);
        has_auto_size && state.incident_edges(node).is_empty()
    };
    let is_card = |&node: &usize| !state.is_group(node) && state.incident_edges(node).is_empty();
    let is_column = |&group: &usize| {
        let members = state.children(group);
        state.is_group(group) && is_unconstrained(group) && members.len() <= MAX_CARDS && members.iter().all(is_card)
    };
    (2..=MAX_COLUMNS).contains(&siblings.len()) && siblings.iter().all(is_column)
}
