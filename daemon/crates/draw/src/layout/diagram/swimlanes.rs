//! Swimlanes: parallel groups of one length, whose members advance along them in ranks that all lanes share.

use super::compose::{Composer, Drawing, Heading};
use super::flow::SPACING_STEP;
use super::graph::ItemKind;
use super::rank::assign_ranks;
use crate::layout::disjoint_sets::DisjointSets;
use crate::layout::{Direction, GAP, LABEL_CLEARANCE, MIN_GAP, PADDING};
use canvas::Rect;
use fastrand::Rng;
use foldhash::{HashMap, HashSet};

const RANK_GAP: f64 = 70.0;
const MIN_LANE_BREADTH: f64 = 60.0;
/// A link that skips more ranks than this reserves no cells.
const MAX_RESERVED_RANKS: usize = 8;

/// A member of a lane. A track is a line along the lane; members of one rank are in different tracks.
struct Step {
    item: usize,
    lane: usize,
    rank: usize,
    track: usize,
}

/// A link with the indices of the steps at its ends.
type StepLink = (usize, usize, usize);

impl Composer<'_> {
    pub(super) fn compose_swimlanes(&self, container: usize, direction: Direction, drawing: &mut Drawing) {
        let (graph, plan) = (self.graph, &self.plan.containers[container]);
        let (axis, cross) = (direction.axis(), direction.axis().cross());
        let lanes = &graph.items[container].children;
        let (mut steps, links) = self.collect_steps(container);
        rank_steps(&mut steps, &links);
        assign_tracks(&mut steps, &links, (plan.seed != 0).then(|| Rng::with_seed(plan.seed)));

        let get_outline = |item: usize, rects: &[Rect]| graph.items[item].outline(rects[item]);
        let rank_count = steps.iter().map(|step| step.rank + 1).max().unwrap_or(0);
        let default_gap =
            if links.is_empty() { MIN_GAP } else { RANK_GAP + SPACING_STEP * f64::from(plan.rank_spacing) };
        let (mut depths, mut gaps) = (vec![0.0_f64; rank_count], vec![default_gap; rank_count]);
        let mut breadths = vec![vec![MIN_LANE_BREADTH]; lanes.len()];
        for step in &steps {
            let (outline, tracks) = (get_outline(step.item, &drawing.rects), &mut breadths[step.lane]);
            depths[step.rank] = depths[step.rank].max(axis.size(&outline));
            tracks.resize(tracks.len().max(step.track + 1), 0.0);
            tracks[step.track] = tracks[step.track].max(cross.size(&outline));
        }
        for &(link, from, to) in &links {
            let (from, to) = (&steps[from], &steps[to]);
            let label_length = axis.select(graph.links[link].label_size);
            if from.rank.abs_diff(to.rank) == 1 && label_length > 0.0 {
                let gap = &mut gaps[from.rank.min(to.rank)];
                *gap = gap.max(label_length + if from.lane == to.lane { LABEL_CLEARANCE } else { MIN_GAP });
            }
            drawing.headings[link] =
                (from.rank < to.rank).then_some(Heading { direction, is_strict: true, is_main: false });
        }
        let mut length = PADDING;
        let accumulate = |(depth, gap): (&f64, &f64)| {
            length += depth + gap;
            length - gap - depth / 2.0
        };
        let rank_centers: Vec<f64> = depths.iter().zip(&gaps).map(accumulate).collect();
        let label_length =
            axis.select((lanes.iter().map(|&lane| graph.items[lane].label_width).fold(0.0, f64::max), 0.0));
        let length = (length - gaps.last().unwrap_or(&0.0) + PADDING).max(label_length).max(300.0).ceil();

        let spacing = SPACING_STEP * f64::from(plan.sibling_spacing);
        let (mut lane_start, mut track_centers) = (0.0, Vec::new());
        for (&lane, tracks) in lanes.iter().zip(&breadths) {
            let item = &graph.items[lane];
            lane_start += cross.start(&drawing.rects[lane]) - cross.start(&get_outline(lane, &drawing.rects));
            let content_breadth = tracks.iter().sum::<f64>() + (GAP + spacing) * (tracks.len() - 1) as f64;
            let min_breadth =
                (content_breadth + 2.0 * PADDING + spacing).max(cross.select((item.label_width, 0.0))).ceil();
            let breadth = cross.select(item.fixed_size).unwrap_or(min_breadth);
            let mut end = lane_start + (breadth - content_breadth) / 2.0;
            let accumulate = |track_breadth: &f64| {
                end += track_breadth + GAP + spacing;
                end - GAP - spacing - track_breadth / 2.0
            };
            track_centers.push(tracks.iter().map(accumulate).collect::<Vec<f64>>());
            let rect = axis.with_span(&Rect::default(), 0.0, axis.select(item.fixed_size).unwrap_or(length));
            drawing.rects[lane] = cross.with_span(&rect, lane_start, breadth);
            lane_start = (lane_start
                + breadth
                + if item.kind == ItemKind::Block { 0.0 } else { cross.select((MIN_GAP, MIN_GAP / 2.0)) })
            .ceil();
        }
        for step in &steps {
            let outline = get_outline(step.item, &drawing.rects);
            let center =
                if direction.is_positive() { rank_centers[step.rank] } else { length - rank_centers[step.rank] };
            let position = axis.to_pair(
                center - axis.size(&outline) / 2.0,
                track_centers[step.lane][step.track] - cross.size(&outline) / 2.0,
            );
            graph.move_subtree(step.item, position, &mut drawing.rects);
            drawing.flow_axes[step.item] = axis;
        }
    }

    fn collect_steps(&self, container: usize) -> (Vec<Step>, Vec<StepLink>) {
        let graph = self.graph;
        let mut steps = Vec::new();
        for (lane, &lane_item) in graph.items[container].children.iter().enumerate() {
            steps.extend(graph.items[lane_item].children.iter().map(|&item| Step { item, lane, rank: 0, track: 0 }));
        }
        let find_step = |item: usize| {
            let index = steps.partition_point(|step| step.item <= item).checked_sub(1)?;
            graph.contains(steps[index].item, item).then_some(index)
        };
        let links = graph
            .links
            .iter()
            .enumerate()
            .filter_map(|(index, link)| Some((index, find_step(link.from)?, find_step(link.to)?)));
        let links = links.filter(|&(_, from, to)| from != to).collect();
        (steps, links)
    }
}

/// Ranks each connected set of steps by its links. A step without links follows the previous step of its lane.
fn rank_steps(steps: &mut [Step], links: &[StepLink]) {
    let sets = DisjointSets::from_pairs(steps.len(), links.iter().map(|&(_, from, to)| (from, to))).into_sets();
    let mut locations = vec![(0, 0); steps.len()];
    for (set_index, set) in sets.iter().enumerate() {
        set.iter().enumerate().for_each(|(index, &step)| locations[step] = (set_index, index));
    }
    let mut pairs = vec![Vec::new(); sets.len()];
    links.iter().for_each(|&(_, from, to)| pairs[locations[from].0].push((locations[from].1, locations[to].1)));
    for (set, pairs) in sets.iter().zip(pairs) {
        match set[..] {
            [only] if only > 0 && steps[only - 1].lane == steps[only].lane => {
                steps[only].rank = steps[only - 1].rank + 1
            }
            _ => set.iter().zip(assign_ranks(set.len(), &pairs)).for_each(|(&step, rank)| steps[step].rank = rank),
        }
    }
}

/// Puts each step in the track of its predecessor in the lane if that is free, or else in the first free one. A link
/// within a lane reserves the cells that it skips.
fn assign_tracks(steps: &mut [Step], links: &[StepLink], mut random: Option<Rng>) {
    let mut order: Vec<usize> = (0..steps.len()).collect();
    order.sort_by_key(|&step| steps[step].rank);
    let (mut predecessors, mut reserved_until) = (HashMap::default(), vec![0; steps.len()]);
    for &(_, from, to) in
        links.iter().filter(|&&(_, from, to)| steps[from].lane == steps[to].lane && steps[from].rank < steps[to].rank)
    {
        predecessors.entry(to).or_insert(from);
        if steps[to].rank - steps[from].rank <= MAX_RESERVED_RANKS {
            let nearest = &mut reserved_until[from];
            *nearest = if *nearest == 0 { steps[to].rank } else { steps[to].rank.min(*nearest) };
        }
    }
    let mut occupied = HashSet::default();
    for index in order {
        let Step { lane, rank, .. } = steps[index];
        let inherited = predecessors.get(&index).map_or(0, |&predecessor| steps[predecessor].track);
        let preferred = inherited ^ usize::from(random.as_mut().is_some_and(|random| random.u8(..4) == 0));
        let track = [preferred]
            .into_iter()
            .chain(0..)
            .find(|&track| !occupied.contains(&(lane, rank, track)))
            .unwrap_or_default();
        steps[index].track = track;
        occupied.extend((rank..reserved_until[index].max(rank + 1)).map(|rank| (lane, rank, track)));
    }
    // A random choice may have left the first tracks of a lane empty.
    for lane in steps.chunk_by_mut(|a, b| a.lane == b.lane) {
        let min_track = lane.iter().map(|step| step.track).min().unwrap_or(0);
        lane.iter_mut().for_each(|step| step.track -= min_track);
    }
}
