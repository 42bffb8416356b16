//! Rings around the child with the most links. Each subtree gets a sector in proportion to its number of leaves.

use super::compose::{Composer, Drawing};
use super::flow::SPACING_STEP;
use crate::layout::axis::Axis;
use crate::layout::{EDGE_GAP, GAP, LABEL_CLEARANCE, Size};
use crate::spatial::{ABSENT, SpatialIndex};
use canvas::Rect;
use std::f64::consts::{FRAC_PI_2, TAU};

/// The ratio of a ring's horizontal radius to its vertical radius.
const ELLIPSE_RATIO: f64 = 1.5;
const RADIUS_GROWTH: f64 = 1.04;

impl Composer<'_> {
    pub(super) fn compose_radial(&self, container: usize, drawing: &mut Drawing) {
        let (graph, children) = (self.graph, &self.graph.items[container].children);
        let mut neighbors: Vec<Vec<(usize, Size)>> = vec![Vec::new(); children.len()];
        for cluster in &self.clusters[container] {
            for arc in &cluster.arcs {
                let [from, to] =
                    [arc.from, arc.to].map(|member| children.partition_point(|&child| child < cluster.members[member]));
                neighbors[from].push((to, graph.links[arc.link].label_size));
                neighbors[to].push((from, graph.links[arc.link].label_size));
            }
        }
        let (rings, angles) = assign_angles(&neighbors);
        let spacing = SPACING_STEP * f64::from(self.plan.containers[container].sibling_spacing);
        let mut outlines: Vec<Rect> =
            children.iter().map(|&child| graph.items[child].outline(drawing.rects[child])).collect();
        let (mut index, mut radius) = (SpatialIndex::new(vec![ABSENT; children.len()], children.len()), 0.0);
        for ring in rings {
            loop {
                for &vertex in &ring {
                    let (outline, (sin, cos)) = (&mut outlines[vertex], compute_sin_cos(angles[vertex]));
                    outline.x = (ELLIPSE_RATIO * radius * cos - outline.width / 2.0).round();
                    outline.y = (radius * sin - outline.height / 2.0).round();
                    index.set(vertex, *outline);
                }
                index.flush();
                if !radius.is_finite() || is_ring_clear(&ring, &index, &neighbors, spacing) {
                    break;
                }
                radius = radius * RADIUS_GROWTH + 10.0;
            }
            radius += EDGE_GAP;
        }
        children
            .iter()
            .zip(outlines)
            .for_each(|(&child, outline)| graph.move_subtree(child, (outline.x, outline.y), &mut drawing.rects));
    }
}

/// Rounded, so that the last bits of the platform's math library cannot change a layout.
fn compute_sin_cos(angle: f64) -> (f64, f64) {
    let (sin, cos) = angle.sin_cos();
    ((sin * 1e6).round() / 1e6, (cos * 1e6).round() / 1e6)
}

/// Whether the boxes of `ring` are clear of each other and of the inner rings, with space for the links to those.
fn is_ring_clear(ring: &[usize], index: &SpatialIndex, neighbors: &[Vec<(usize, Size)>], spacing: f64) -> bool {
    let outlines = index.rects();
    ring.iter().all(|&vertex| {
        let has_space = |&(other, label_size): &(usize, Size)| {
            let is_sufficient = |axis: &Axis| {
                axis.gap(&outlines[vertex], &outlines[other])
                    >= EDGE_GAP.max(axis.select(label_size) + LABEL_CLEARANCE) + spacing
            };
            !outlines[other].x.is_finite() || Axis::BOTH.iter().any(is_sufficient)
        };
        index.find(&outlines[vertex].inflated(GAP - 10.0 + spacing), |other| other != vertex).is_none()
            && neighbors[vertex].iter().all(has_space)
    })
}

/// The vertices of each ring of a breadth-first tree, and the angle of each vertex, clockwise from the top. Vertices
/// that are not connected to the center are attached to it.
fn assign_angles(neighbors: &[Vec<(usize, Size)>]) -> (Vec<Vec<usize>>, Vec<f64>) {
    let count = neighbors.len();
    let center = (0..count).rev().max_by_key(|&vertex| neighbors[vertex].len()).unwrap_or(0);
    let (mut order, mut depths, mut children) = (vec![center], vec![None; count], vec![Vec::new(); count]);
    depths[center] = Some(0);
    let mut unvisited = 0..count;
    for cursor in 0..count {
        if cursor == order.len() {
            let vertex =
                unvisited.find(|&vertex| depths[vertex].is_none()).expect("fewer than `count` vertices are visited");
            depths[vertex] = Some(1);
            order.push(vertex);
            children[center].push(vertex);
        }
        let parent = order[cursor];
        for &(vertex, _) in &neighbors[parent] {
            if depths[vertex].is_none() {
                depths[vertex] = depths[parent].map(|depth| depth + 1);
                order.push(vertex);
                children[parent].push(vertex);
            }
        }
    }
    let mut weights = vec![1.0_f64; count];
    for &vertex in order.iter().rev() {
        children[vertex].sort_unstable();
        weights[vertex] = children[vertex].iter().map(|&child| weights[child]).sum::<f64>().max(1.0);
    }
    let unit = TAU / weights[center];
    let (mut starts, mut rings) = (vec![0.0; count], Vec::new());
    starts[center] = -FRAC_PI_2 - children[center].first().map_or(0.0, |&first| unit * weights[first] / 2.0);
    for &vertex in &order {
        let mut start = starts[vertex];
        for &child in &children[vertex] {
            starts[child] = start;
            start += unit * weights[child];
        }
        let depth = depths[vertex].unwrap_or_default();
        rings.resize(rings.len().max(depth + 1), Vec::new());
        rings[depth].push(vertex);
    }
    (rings, (0..count).map(|vertex| starts[vertex] + unit * weights[vertex] / 2.0).collect())
}
