//! What every layout guarantees, on small examples and on seeded random graphs.

mod additions;
mod arrangements;
mod diagrams;
mod edits;
mod random_edits;
mod rearranging;

use super::axis::Axis;
use super::{Algorithm, Arrangement, Control, Direction, LayoutError, Options, arrange_canvas, complete_draft};
use crate::draft::{Constraint, Draft, NodeRequest, Placement};
use crate::lint::{WarningCode, lint_canvas};
use canvas::{Canvas, Edge, Node, Rect};
use std::sync::Arc;

/// An edit of `canvas`, written as words: `a` adds a card, `G` a group, `G/a` a member, `a>b` an edge and `a>b:text` a
/// labeled edge. `G/a` for a stored `a` moves it into `G`, and `-a` removes it.
fn parse_draft(canvas: &Canvas, words: &str) -> Draft {
    let mut draft = Draft { canvas: canvas.clone(), previous: Some(Arc::new(canvas.clone())), ..Draft::default() };
    for id in words.split_whitespace().filter_map(|word| word.strip_prefix('-')) {
        draft.removed_nodes.push(find_index(canvas, id));
        draft.canvas.nodes.retain(|node| node.id != id);
        draft.canvas.edges.retain(|edge| edge.from_node != id && edge.to_node != id);
    }
    let Canvas { nodes, edges } = &mut draft.canvas;
    for word in words.split_whitespace().filter(|word| !word.starts_with('-')) {
        if let Some((from, rest)) = word.split_once('>') {
            let (to, label) =
                rest.split_once(':').map_or((rest, None), |(to, label)| (to, Some(label.replace('_', " "))));
            draft.new_edges.push(edges.len());
            edges.push(Edge { label, ..Edge::new(format!("{word}#{}", edges.len()), from, to) });
            continue;
        }
        let (parent, id) = word.split_once('/').map_or((None, word), |(parent, id)| (Some(parent.to_owned()), id));
        draft.requests.push(match nodes.iter().position(|node| node.id == id) {
            Some(node) => {
                NodeRequest { width: Constraint::Stored, height: Constraint::Stored, ..NodeRequest::auto(node, parent) }
            }
            None => {
                nodes.push(if id.starts_with(char::is_uppercase) { Node::group(id, id) } else { Node::text(id, id) });
                NodeRequest::auto(nodes.len() - 1, parent)
            }
        });
    }
    draft
}

fn find_index(canvas: &Canvas, id: &str) -> usize {
    canvas.nodes.iter().position(|node| node.id == id).unwrap()
}

fn get_rect(canvas: &Canvas, id: &str) -> Rect {
    canvas.nodes[find_index(canvas, id)].rect
}

fn create_options(algorithm: Algorithm, direction: Option<Direction>) -> Options {
    Options { algorithm, direction, ..Options::default() }
}

fn create_cards(positions: &[(&str, i32, i32)]) -> Canvas {
    Canvas { nodes: positions.iter().map(|&(id, x, y)| Node::text(id, id).at(x, y)).collect(), edges: Vec::new() }
}

fn draw_words(words: &str, options: &Options) -> Canvas {
    complete_and_check(parse_draft(&Canvas::default(), words), options)
}

#[track_caller]
fn edit_words(canvas: &Canvas, words: &str) -> Canvas {
    complete_and_check(parse_draft(canvas, words), &Options::default())
}

fn rearrange(canvas: &Canvas, options: &Options) -> Canvas {
    arrange_canvas(canvas, options, Control::default()).unwrap()
}

fn get_error_message(draft: Draft) -> String {
    complete_draft(draft, &Options::default(), Control::default()).unwrap_err().to_string()
}

fn list_warnings(canvas: &Canvas, is_included: impl Fn(WarningCode) -> bool) -> Vec<String> {
    let warnings = lint_canvas(canvas, None, &|_| true).into_iter();
    warnings.filter(|warning| is_included(warning.code)).map(|warning| warning.message).collect()
}

#[track_caller]
fn assert_no_overlaps(canvas: &Canvas) {
    assert_eq!(list_warnings(canvas, |code| matches!(code, WarningCode::Overlap | WarningCode::HalfInGroup)), [""; 0]);
}

#[track_caller]
fn assert_no_warnings(canvas: &Canvas) {
    assert_eq!(list_warnings(canvas, |_| true), [""; 0]);
}

/// Asserts that the nodes `ids` form one line along `axis` in that order, with one cross size. Returns their gaps.
#[track_caller]
fn assert_line(canvas: &Canvas, ids: &str, axis: Axis) -> Vec<f64> {
    let rects: Vec<Rect> = ids.split(' ').map(|id| get_rect(canvas, id)).collect();
    let get_cross_span = |rect: &Rect| (axis.cross().start(rect), axis.cross().size(rect));
    assert!(rects.iter().all(|rect| get_cross_span(rect) == get_cross_span(&rects[0])), "{ids}: {rects:?}");
    let gaps: Vec<f64> = rects.array_windows().map(|[a, b]| axis.start(b) - axis.end(a)).collect();
    assert!(gaps.iter().all(|&gap| gap > 0.0), "{ids}: {rects:?}");
    gaps
}

/// Nested groups, cycles, self-loops and edges to groups. New nodes may join and link to those in `ids`.
fn generate_words(random: &mut fastrand::Rng, ids: &mut Vec<String>, count: usize) -> String {
    let mut words = String::new();
    for _ in 0..count {
        let groups: Vec<&String> = ids.iter().filter(|id| id.starts_with('G')).collect();
        let parent = random.choice(groups).filter(|_| random.bool()).map_or(String::new(), |group| format!("{group}/"));
        ids.push(format!("{}{}", if random.u8(..5) == 0 { 'G' } else { 'n' }, ids.len()));
        words += &format!(" {parent}{}", ids[ids.len() - 1]);
        for _ in 0..random.u8(..3) {
            let mut ends = [&ids[ids.len() - 1], &ids[random.usize(..ids.len())]];
            random.shuffle(&mut ends);
            words += &format!(" {}>{}", ends[0], ends[1]);
        }
    }
    words
}

/// Completes `draft` and asserts what holds for any graph.
#[track_caller]
fn complete_and_check(draft: Draft, options: &Options) -> Canvas {
    let canvas = complete_draft(draft.clone(), options, Control::default()).unwrap();
    assert_no_overlaps(&canvas);
    let parents = canvas.parents();
    for request in draft.requests.iter().filter(|request| request.placement.is_none() && request.needs_position()) {
        let node = &canvas.nodes[request.node];
        assert_eq!(
            parents[request.node].map(|parent| &canvas.nodes[parent].id),
            request.parent.as_ref(),
            "{}",
            node.id
        );
        assert!([node.rect.x, node.rect.y].iter().all(|value| value.fract() == 0.0), "{:?}", node.rect);
    }
    assert!(draft.new_edges.iter().all(|&edge| canvas.edges[edge].from_side.and(canvas.edges[edge].to_side).is_some()));
    canvas
}
