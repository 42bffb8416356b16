//! Splits a graph into flat subproblems: one cluster for each connected set of a container's children.
//!
//! A link between items in different containers is an arc between the two siblings that contain them.

use super::graph::{ContainerLayout, Graph, ItemKind, ROOT};
use super::rank::assign_ranks;
use crate::layout::disjoint_sets::DisjointSets;

/// A vertex with more successors than this is a hub, and none of them is its main path.
const MAX_MAIN_PATH_DEGREE: usize = 3;

#[derive(Default)]
pub(super) struct Cluster {
    /// Items with the same parent.
    pub members: Vec<usize>,
    pub arcs: Vec<ClusterArc>,
    /// The rank of each member in a layered drawing. Empty unless the container is a flow.
    pub ranks: Vec<usize>,
    /// The links that leave the container: the index of the member at one end, and the item at the other.
    pub exits: Vec<(usize, usize)>,
    /// Whether the links connect the members themselves, and only diverge or only converge.
    pub is_tree: bool,
}

/// A link between two members, by their indices in [`Cluster::members`].
#[derive(Clone, Copy)]
pub(super) struct ClusterArc {
    pub link: usize,
    pub from: usize,
    pub to: usize,
    /// Whether the arc is on the longest path through both of its ends, which should be straight.
    pub is_main: bool,
}

/// The clusters of each item.
pub(super) fn build_clusters(graph: &Graph) -> Vec<Vec<Cluster>> {
    let count = graph.items.len();
    let mut arcs: Vec<Vec<ClusterArc>> = vec![Vec::new(); count];
    let mut exits: Vec<Vec<usize>> = vec![Vec::new(); count];
    for (index, link) in graph.links.iter().enumerate() {
        if graph.contains(link.from, link.to) || graph.contains(link.to, link.from) {
            continue;
        }
        let mut find_outermost = |mut item: usize, other_end: usize| {
            while let Some(parent) = graph.items[item].parent.filter(|&parent| !graph.contains(parent, other_end)) {
                exits[item].push(other_end);
                item = parent;
            }
            item
        };
        let (from, to) = (find_outermost(link.from, link.to), find_outermost(link.to, link.from));
        arcs[graph.items[from].parent.unwrap_or(ROOT)].push(ClusterArc { link: index, from, to, is_main: false });
    }

    // For each item, the index of its cluster and its index in that cluster.
    let mut locations = vec![(0, 0); count];
    let build_for_container = |(container, arcs): (usize, Vec<ClusterArc>)| {
        let children = &graph.items[container].children;
        children.iter().enumerate().for_each(|(index, &child)| locations[child] = (0, index));
        let sets = DisjointSets::from_pairs(
            children.len(),
            arcs.iter().map(|arc| (locations[arc.from].1, locations[arc.to].1)),
        );
        let mut clusters = Vec::new();
        for set in sets.into_sets() {
            let members: Vec<usize> = set.into_iter().map(|index| children[index]).collect();
            members.iter().enumerate().for_each(|(index, &member)| locations[member] = (clusters.len(), index));
            let member_exits = members
                .iter()
                .enumerate()
                .flat_map(|(index, &member)| exits[member].iter().map(move |&end| (index, end)));
            clusters.push(Cluster { exits: member_exits.collect(), members, ..Cluster::default() });
        }
        for arc in arcs {
            clusters[locations[arc.from].0].arcs.push(ClusterArc {
                from: locations[arc.from].1,
                to: locations[arc.to].1,
                ..arc
            });
        }
        if matches!(graph.items[container].layout, ContainerLayout::Flow { .. }) {
            clusters.iter_mut().for_each(|cluster| cluster.analyze_flow(graph));
        }
        clusters
    };
    arcs.into_iter().enumerate().map(build_for_container).collect()
}

impl Cluster {
    fn analyze_flow(&mut self, graph: &Graph) {
        // Traversals follow the arcs in this order, which puts the successors of each member in their intended order.
        self.arcs.sort_by_key(|arc| arc.from);
        for fan in self.arcs.chunk_by_mut(|a, b| a.from == b.from) {
            graph.sort_siblings(fan, |arc| self.members[arc.to]);
        }
        let pairs: Vec<(usize, usize)> = self.arcs.iter().map(|arc| (arc.from, arc.to)).collect();
        self.ranks = assign_ranks(self.members.len(), &pairs);
        self.is_tree = self.check_tree(graph);
        self.mark_main_arcs();
    }

    fn check_tree(&self, graph: &Graph) -> bool {
        let is_direct = |end: usize, member: usize| {
            end == self.members[member] || graph.items[self.members[member]].kind == ItemKind::Block
        };
        let are_distinct = |get_end: fn(&ClusterArc) -> usize| {
            let mut is_seen = vec![false; self.members.len()];
            self.arcs.iter().all(|arc| !std::mem::replace(&mut is_seen[get_end(arc)], true))
        };
        self.arcs.len() + 1 == self.members.len()
            && self.arcs.iter().all(|arc| {
                is_direct(graph.links[arc.link].from, arc.from) && is_direct(graph.links[arc.link].to, arc.to)
            })
            && (are_distinct(|arc| arc.to) || are_distinct(|arc| arc.from))
    }

    fn mark_main_arcs(&mut self) {
        let mut forward: Vec<(usize, usize)> = self
            .arcs
            .iter()
            .map(|arc| (arc.from, arc.to))
            .filter(|&(from, to)| self.ranks[from] < self.ranks[to])
            .collect();
        forward.sort_unstable_by_key(|&(from, to)| (self.ranks[from], from, to));
        forward.dedup();
        // In a tree, uneven branches are usual, so only a much longer one is a main path.
        let min_lead = if self.is_tree { 2 } else { 1 };
        let main_successors = find_dominant_neighbors(self.members.len(), forward.iter().rev().copied(), min_lead);
        let main_predecessors =
            find_dominant_neighbors(self.members.len(), forward.iter().map(|&(from, to)| (to, from)), min_lead);
        for arc in &mut self.arcs {
            arc.is_main = self.ranks[arc.from] + 1 == self.ranks[arc.to]
                && main_successors[arc.from] == Some(arc.to)
                && main_predecessors[arc.to] == Some(arc.from);
        }
    }
}

/// For each vertex, the neighbor whose longest path exceeds that of every other neighbor by at least `min_lead`. In
/// `pairs`, all neighbors of a vertex are listed before that vertex appears as a neighbor.
fn find_dominant_neighbors(
    count: usize,
    pairs: impl Iterator<Item = (usize, usize)>,
    min_lead: usize,
) -> Vec<Option<usize>> {
    #[derive(Clone, Copy, Default)]
    struct Paths {
        longest: usize,
        second_longest: usize,
        neighbor: Option<usize>,
        degree: usize,
    }
    let mut paths = vec![Paths::default(); count];
    for (vertex, neighbor) in pairs {
        let length = paths[neighbor].longest + 1;
        let own = &mut paths[vertex];
        own.degree += 1;
        own.second_longest = own.second_longest.max(length.min(own.longest));
        if length > own.longest {
            (own.longest, own.neighbor) = (length, Some(neighbor));
        }
    }
    let is_dominant = |paths: &Paths| {
        paths.degree == 1 || (paths.degree <= MAX_MAIN_PATH_DEGREE && paths.longest >= paths.second_longest + min_lead)
    };
    paths.iter().map(|paths| paths.neighbor.filter(|_| is_dominant(paths))).collect()
}
