//! Builds a canvas that shows the differences between two versions, so that every output format can draw them.

use crate::convert::get_node_text;
use crate::size;
use crate::style::{self, PRESETS};
use crate::text::is_ideographic;
use canvas::{Canvas, Color, Content, Edge, End, Node, Rect};
use foldhash::HashMap;
use similar::{Algorithm, DiffTag};
use std::fmt::Write;

/// Longer changed passages are shown as replaced entirely, since the comparison takes quadratic time.
const MAX_COMPARED_WORDS: usize = 4_000;

/// Each value is the number of its preset colour.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Status {
    Removed = 1,
    Changed = 2,
    Added = 4,
    Moved = 6,
}

const LEGEND: [(Status, &str); 4] =
    [(Status::Added, "Added"), (Status::Removed, "Removed"), (Status::Changed, "Changed"), (Status::Moved, "Moved")];

impl Status {
    fn to_color(self) -> Option<Color> {
        Some(Color::Preset(self as u8))
    }
}

/// Returns `new` with its changes since `old` marked, and a legend. Elements are matched by id.
///
/// Unchanged elements lose their colour. Removed elements are dashed, a moved node has a dotted outline at its
/// origin, and changed text shows its source with the removed and added words marked.
pub fn build_diff_canvas(old: &Canvas, new: &Canvas) -> Canvas {
    let [old_nodes, new_nodes] =
        [old, new].map(|canvas| canvas.nodes.iter().map(|node| (&node.id, node)).collect::<HashMap<_, _>>());
    let [old_edges, new_edges] =
        [old, new].map(|canvas| canvas.edges.iter().map(|edge| (&edge.id, edge)).collect::<HashMap<_, _>>());
    // Outlines of earlier positions come first, so that the current nodes are drawn on top of them.
    let (mut diff, mut current_nodes) = (Canvas::default(), Vec::new());
    for node in old.nodes.iter().filter(|node| !new_nodes.contains_key(&node.id)) {
        let mut removed = Node { color: Status::Removed.to_color(), ..node.clone() };
        style::set_attribute(&mut removed.extra, "border", "dashed");
        if let Content::Text { text } = &mut removed.content {
            *text = mark_word_changes(text, "");
        }
        diff.nodes.push(removed);
    }
    let get_offset =
        |node: &Node| old_nodes.get(&node.id).map(|before| (node.rect.x - before.rect.x, node.rect.y - before.rect.y));
    for (node, parent) in new.nodes.iter().zip(new.parents()) {
        let Some(&before) = old_nodes.get(&node.id) else {
            current_nodes.push(Node { color: Status::Added.to_color(), ..node.clone() });
            continue;
        };
        let has_moved_with_parent = parent.is_some_and(|parent| get_offset(&new.nodes[parent]) == get_offset(node));
        let has_moved = get_offset(node) != Some((0.0, 0.0)) && !has_moved_with_parent;
        if has_moved {
            add_origin(&mut diff, before);
        }
        let has_changed =
            *node != Node { rect: Rect { x: node.rect.x, y: node.rect.y, ..before.rect }, ..before.clone() };
        let status = if has_changed { Some(Status::Changed) } else { has_moved.then_some(Status::Moved) };
        current_nodes.push(Node { color: status.and_then(Status::to_color), ..mark_content_change(before, node) });
    }
    diff.nodes.append(&mut current_nodes);

    let get_ends = |edge: &Edge| (edge.from_node.clone(), edge.to_node.clone());
    for edge in
        old.edges.iter().filter(|edge| new_edges.get(&edge.id).is_none_or(|after| get_ends(after) != get_ends(edge)))
    {
        let mut removed = Edge { color: Status::Removed.to_color(), ..edge.clone() };
        style::set_attribute(&mut removed.extra, "path", "short-dashed");
        diff.edges.push(removed);
    }
    for edge in &new.edges {
        let (status, label) = match old_edges.get(&edge.id).filter(|before| get_ends(before) == get_ends(edge)) {
            None => (Some(Status::Added), edge.label.clone()),
            Some(&before) => {
                ((before != edge).then_some(Status::Changed), mark_label_change(&before.label, &edge.label))
            }
        };
        diff.edges.push(Edge { color: status.and_then(Status::to_color), label, ..edge.clone() });
    }
    add_legend(&mut diff);
    diff
}

/// Adds an outline at the position of `before`, and an arrow from there to the current node.
fn add_origin(diff: &mut Canvas, before: &Node) {
    // Files have no id with a NUL character in practice, so these do not collide.
    let id = format!("\0{}", before.id);
    let mut outline = Node { rect: before.rect, color: Status::Moved.to_color(), ..Node::group(&id, "") };
    style::set_attribute(&mut outline.extra, "border", "dotted");
    let mut arrow = Edge { color: Status::Moved.to_color(), from_end: End::None, ..Edge::new(&id, &id, &before.id) };
    for (name, value) in [("path", "dotted"), ("pathfindingMethod", "direct"), ("arrow", "thin-triangle")] {
        style::set_attribute(&mut arrow.extra, name, value);
    }
    diff.nodes.push(outline);
    diff.edges.push(arrow);
}

fn add_legend(diff: &mut Canvas) {
    let Some(bounds) = diff.nodes.iter().map(|node| node.rect).reduce(|a, b| a.union(&b)) else { return };
    let is_used = |status: Status| {
        diff.nodes
            .iter()
            .map(|node| &node.color)
            .chain(diff.edges.iter().map(|edge| &edge.color))
            .any(|color| *color == status.to_color())
    };
    let entries: Vec<_> = LEGEND.into_iter().filter(|&(status, _)| is_used(status)).collect();
    for (index, (status, name)) in entries.into_iter().enumerate() {
        let rect = Rect::new(bounds.x + 132.0 * index as f64, bounds.y - 120.0, 120.0, 36.0);
        let mut entry = Node { rect, color: status.to_color(), ..Node::text(format!("\0\0{name}"), name) };
        style::set_attribute(&mut entry.extra, "shape", "pill");
        style::set_attribute(&mut entry.extra, "textAlign", "center");
        diff.nodes.push(entry);
    }
}

fn mark_content_change(before: &Node, after: &Node) -> Node {
    let (old_text, new_text, mut node) = (get_node_text(before), get_node_text(after), after.clone());
    match &mut node.content {
        _ if old_text == new_text => {}
        Content::Group { label, .. } => *label = mark_label_change(&Some(old_text), label),
        content => {
            *content = Content::Text { text: mark_word_changes(&old_text, &new_text) };
            node.rect.height = size::compute_required_height(&node).unwrap_or(node.rect.height);
        }
    }
    node
}

/// Labels are plain text, so a change is written as `old → new`.
fn mark_label_change(old: &Option<String>, new: &Option<String>) -> Option<String> {
    let [old_text, new_text] =
        [old, new].map(|label| label.as_deref().filter(|text| !text.is_empty()).unwrap_or("(none)"));
    if old_text == new_text { new.clone() } else { Some(format!("{old_text} → {new_text}")) }
}

/// Returns Markdown that displays both texts literally, with removed words struck out and added words underlined.
fn mark_word_changes(old: &str, new: &str) -> String {
    let (old_words, new_words) = (split_words(old), split_words(new));
    let prefix_length = old_words.iter().zip(&new_words).take_while(|(a, b)| a == b).count();
    let (old_rest, new_rest) = (&old_words[prefix_length..], &new_words[prefix_length..]);
    let suffix_length = old_rest.iter().rev().zip(new_rest.iter().rev()).take_while(|(a, b)| a == b).count();
    let [old_rest, new_rest] = [old_rest, new_rest].map(|words| &words[..words.len() - suffix_length]);
    let changes = if old_rest.len() + new_rest.len() > MAX_COMPARED_WORDS {
        vec![(DiffTag::Replace, 0..old_rest.len(), 0..new_rest.len())]
    } else {
        similar::capture_diff_slices(Algorithm::Myers, old_rest, new_rest)
            .iter()
            .map(|change| change.as_tag_tuple())
            .collect()
    };
    let mut markdown = escape_words(&old_words[..prefix_length]);
    for (tag, old_range, new_range) in changes {
        if tag == DiffTag::Equal {
            markdown += &escape_words(&old_rest[old_range]);
            continue;
        }
        for (words, element, status) in
            [(&old_rest[old_range], "s", Status::Removed), (&new_rest[new_range], "u", Status::Added)]
        {
            if !words.is_empty() {
                let color = style::format_hex(PRESETS[status as usize - 1]);
                _ = write!(
                    markdown,
                    r#"<span style="color:{color}"><{element}>{}</{element}></span>"#,
                    escape_words(words)
                );
            }
        }
    }
    markdown + &escape_words(&old_words[old_words.len() - suffix_length..])
}

/// Each ideograph and each character that is not a letter or a digit is a word of its own.
fn split_words(text: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let end = rest
            .find(|character: char| !character.is_alphanumeric() || is_ideographic(character))
            .unwrap_or(rest.len());
        let (word, remainder) = rest.split_at(end.max(first.len_utf8()));
        words.push(word);
        rest = remainder;
    }
    words
}

fn escape_words(words: &[&str]) -> String {
    let mut markdown = String::new();
    for word in words {
        match word.as_bytes() {
            b"\n" => markdown += "<br>",
            b"\r" => {}
            [byte] if byte.is_ascii_punctuation() => markdown.extend(["\\", word]),
            _ => markdown += word,
        }
    }
    markdown
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_status(diff: &Canvas, id: &str) -> Option<Status> {
        let color = &diff.nodes.iter().find(|node| node.id == id).unwrap().color;
        LEGEND.into_iter().map(|(status, _)| status).find(|status| status.to_color() == *color)
    }

    #[test]
    fn each_kind_of_change_has_its_status() {
        let create_canvas = |nodes: Vec<Node>| Canvas { nodes, edges: Vec::new() };
        let unchanged = Node::text("unchanged", "x").at(0, 900).colored("4");
        let old = create_canvas(vec![
            unchanged.clone(),
            Node::text("removed", "x").at(0, 700),
            Node::text("edited", "x").at(0, 500),
            Node::group("group", "").sized(400, 200),
            Node::text("member", "x").at(20, 20),
        ]);
        let new = create_canvas(vec![
            unchanged,
            Node::text("added", "x").at(300, 700),
            Node::text("edited", "y").at(0, 500),
            Node::group("group", "").at(900, 0).sized(400, 200),
            Node::text("member", "x").at(920, 20),
        ]);
        let diff = build_diff_canvas(&old, &new);
        let statuses = ["unchanged", "member", "added", "removed", "edited", "group"].map(|id| get_status(&diff, id));
        assert_eq!(
            statuses,
            [None, None, Some(Status::Added), Some(Status::Removed), Some(Status::Changed), Some(Status::Moved)]
        );
        let origin = diff.nodes.iter().find(|node| node.id == diff.edges[0].from_node).unwrap();
        assert_eq!((diff.edges.len(), origin.rect), (1, old.nodes[3].rect));
    }

    #[test]
    fn only_changed_words_are_marked_and_markup_is_literal() {
        let (removed, added) = (r##"<span style="color:#e93147"><s>"##, r##"<span style="color:#08b94e"><u>"##);
        let expected = format!(
            "\\# Ship {removed}Monday</s></span>{added}Friday</u></span><br>周{removed}一</s></span>{added}五</u></span>"
        );
        assert_eq!(mark_word_changes("# Ship Monday\n周一", "# Ship Friday\n周五"), expected);
    }
}
