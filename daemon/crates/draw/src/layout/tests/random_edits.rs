//! Seeded sequences of edits, compared with a new layout of their result.

use super::*;
use crate::lint::count_edge_defects;
use fastrand::Rng;

const EDIT_COUNT: usize = 20;

fn list_card_ids(canvas: &Canvas) -> Vec<String> {
    canvas.nodes.iter().filter(|node| !node.is_group()).map(|node| node.id.clone()).collect()
}

/// `G/` for a node in the group `G`.
fn format_parent(canvas: &Canvas, id: &str) -> String {
    canvas.parents()[find_index(canvas, id)].map_or(String::new(), |group| format!("{}/", canvas.nodes[group].id))
}

/// A flow with three groups, a tree, or a board.
fn generate_diagram(random: &mut Rng, kind: u64) -> String {
    let mut words = String::from(if kind == 1 { "" } else { "G0 G1 G2" });
    for index in 0..9_usize {
        words += &if kind == 1 { format!(" n{index}") } else { format!(" G{}/n{index}", index / 3) };
        if index > 0 && kind != 2 {
            words += &format!(
                " n{}>n{index}{}",
                random.usize(index.saturating_sub(3)..index),
                if random.u8(..4) == 0 { ":label" } else { "" }
            );
        }
    }
    words
}

/// The words of one edit, and the id of the node that it moves.
fn generate_edit(random: &mut Rng, canvas: &Canvas, kind: u64, new_id: &str) -> (String, Option<String>) {
    let cards = list_card_ids(canvas);
    let (card, other, group) = (random.choice(&cards).unwrap(), random.choice(&cards).unwrap(), random.u8(..3));
    match (kind, random.u8(..10)) {
        (_, 0) if cards.len() > 4 => (format!("-{card}"), None),
        (0, 1) | (2, 1..=5) => (format!("G{group}/{card}"), Some(card.clone())),
        (2, _) => (format!("G{group}/{new_id}"), None),
        (_, 2) if card != other => (format!("{card}>{other}"), None),
        (_, choice) => (
            format!(
                "{}{new_id} {card}>{new_id}{}",
                format_parent(canvas, card),
                if choice == 3 { ":label" } else { "" }
            ),
            None,
        ),
    }
}

/// The siblings that form a row or a column, in order: the targets of one card, and the members of a group without edges.
fn list_sequences(canvas: &Canvas) -> Vec<(Axis, Vec<String>)> {
    let get_key = |id: &String| {
        let sources: Vec<&String> =
            canvas.edges.iter().filter(|edge| edge.to_node == *id).map(|edge| &edge.from_node).collect();
        let is_unconnected = sources.is_empty() && canvas.edges.iter().all(|edge| edge.from_node != *id);
        (sources.len() == 1 || (is_unconnected && canvas.edges.is_empty()))
            .then(|| (sources.first().copied(), format_parent(canvas, id)))
    };
    let mut ids: Vec<String> = list_card_ids(canvas).into_iter().filter(|id| get_key(id).is_some()).collect();
    ids.sort_by_key(get_key);
    let to_sequence = |siblings: &[String]| {
        let axis = crate::layout::structure::detect_line_axis(
            &siblings.iter().map(|id| get_rect(canvas, id)).collect::<Vec<_>>(),
        )?;
        let mut siblings = siblings.to_vec();
        siblings.sort_by_key(|id| axis.center(&get_rect(canvas, id)) as i64);
        Some((axis, siblings))
    };
    ids.chunk_by(|a, b| get_key(a) == get_key(b)).filter_map(to_sequence).collect()
}

fn lay_out_again(canvas: &Canvas, options: &Options) -> Canvas {
    let requests = canvas
        .parents()
        .into_iter()
        .enumerate()
        .map(|(node, parent)| NodeRequest::auto(node, parent.map(|group| canvas.nodes[group].id.clone())));
    let mut draft = Draft {
        canvas: canvas.clone(),
        requests: requests.collect(),
        new_edges: (0..canvas.edges.len()).collect(),
        ..Draft::default()
    };
    draft.canvas.edges.iter_mut().for_each(|edge| (edge.from_side, edge.to_side) = (None, None));
    complete_and_check(draft, options)
}

#[test]
fn edits_keep_sibling_order_and_cause_at_most_one_more_defect_than_a_new_layout() {
    let seed_count = std::env::var("CANVASD_LAYOUT_SEEDS").map_or(6, |count| count.parse().unwrap());
    for seed in 0..seed_count {
        let (mut random, kind) = (Rng::with_seed(seed), seed % 3);
        let options = create_options(Algorithm::Auto, Some([Direction::Right, Direction::Down][seed as usize % 2]));
        let mut canvas = draw_words(&generate_diagram(&mut random, kind), &options);
        for step in 0..EDIT_COUNT {
            let (words, moved_id) = generate_edit(&mut random, &canvas, kind, &format!("new{step}"));
            let edited = edit_words(&canvas, &words);
            for (axis, mut ids) in list_sequences(&canvas) {
                ids.retain(|id| Some(id) != moved_id.as_ref() && edited.nodes.iter().any(|node| node.id == *id));
                assert!(
                    ids.is_sorted_by_key(|id| axis.center(&get_rect(&edited, id))),
                    "seed {seed}: {words} reordered {ids:?}"
                );
            }
            canvas = edited;
        }
        let expected = count_edge_defects(&lay_out_again(&canvas, &options));
        assert!(
            count_edge_defects(&canvas) <= expected + 1,
            "seed {seed}: {expected} and {:?}",
            list_warnings(&canvas, |_| true)
        );
    }
}
