//! A canvas as compact text: each node under its group, followed by its outgoing edges.

use crate::selection::Selection;
use canvas::{Canvas, Content, Edge, End, Kind, Node};
use foldhash::HashMap;
use serde_json::Value;

/// Deeper groups are not indented further, so that the outline grows no faster than the canvas.
const MAX_INDENT: usize = 12;

/// Quoted, so that a card's text can never pass for a line of the outline.
fn quote_text(text: &str) -> String {
    Value::from(text).to_string()
}

fn format_id(id: &str) -> String {
    let is_plain =
        !id.is_empty() && id.chars().all(|character| character.is_alphanumeric() || "_-.".contains(character));
    if is_plain { id.to_owned() } else { quote_text(id) }
}

fn format_color(color: Option<&canvas::Color>) -> String {
    color.map(|color| format!(" color={}", quote_text(color.as_str()))).unwrap_or_default()
}

fn format_node(node: &Node) -> String {
    let content = match &node.content {
        Content::Text { text } => quote_text(text),
        Content::File { file, subpath } => {
            format!("file {}", quote_text(&format!("{file}{}", subpath.as_deref().unwrap_or_default())))
        }
        Content::Link { url } => format!("link {}", quote_text(url)),
        Content::Group { label, .. } => format!("group {}", quote_text(label.as_deref().unwrap_or_default())),
        Content::Unknown { type_name } => format!("type={}", quote_text(type_name)),
    };
    let rect = node.rect;
    format!(
        "{} {content} @{},{} {}x{}{}",
        format_id(&node.id),
        rect.x,
        rect.y,
        rect.width,
        rect.height,
        format_color(node.color.as_ref())
    )
}

fn format_edge(edge: &Edge) -> String {
    let arrow = match (edge.from_end, edge.to_end) {
        (End::None, End::Arrow) => "->",
        (End::Arrow, End::Arrow) => "<->",
        (End::Arrow, End::None) => "<-",
        (End::None, End::None) => "--",
    };
    let label = edge.label.as_deref().map(|label| format!(" {}", quote_text(label))).unwrap_or_default();
    format!(
        "{arrow} {}{label} ({}){}",
        format_id(&edge.to_node),
        format_id(&edge.id),
        format_color(edge.color.as_ref())
    )
}

pub fn format_outline(canvas: &Canvas, page: &Selection) -> String {
    let (parents, (outgoing_edges, other_edges)) = (canvas.parents(), page.group_edges_by_source(canvas));
    let offsets: HashMap<usize, usize> =
        page.nodes.iter().enumerate().map(|(offset, &index)| (index, offset)).collect();
    let (mut members, mut stack) = (vec![Vec::new(); page.nodes.len()], Vec::new());
    for (offset, &index) in page.nodes.iter().enumerate().rev() {
        match parents[index].and_then(|parent| offsets.get(&parent)) {
            Some(&parent) => members[parent].push(offset),
            None => stack.push((offset, 0)),
        }
    }
    let mut lines = Vec::new();
    while let Some((offset, depth)) = stack.pop() {
        let (index, indent) = (page.nodes[offset], "  ".repeat(MAX_INDENT.min(depth)));
        let off_page_group =
            parents[index].filter(|_| depth == 0).map(|group| format!(" in={}", format_id(&canvas.nodes[group].id)));
        lines.push(format!("{indent}{}{}", format_node(&canvas.nodes[index]), off_page_group.unwrap_or_default()));
        lines.extend(
            outgoing_edges[offset].iter().map(|&edge| format!("{indent}  {}", format_edge(&canvas.edges[edge]))),
        );
        stack.extend(members[offset].iter().map(|&member| (member, depth + 1)));
    }
    let other_edges = other_edges.iter().map(|&edge| &canvas.edges[edge]);
    lines.extend(other_edges.map(|edge| format!("{} {}", format_id(&edge.from_node), format_edge(edge))));
    lines.join("\n")
}

/// An upper bound on the text that [`format_outline`] adds for an element. `parents` is [`Canvas::parents`].
pub fn format_longest_line(canvas: &Canvas, parents: &[Option<usize>], kind: Kind, index: usize) -> String {
    if kind == Kind::Edge {
        let edge = &canvas.edges[index];
        return format!("{:2$} {}\n", format_id(&edge.from_node), format_edge(edge), 2 * MAX_INDENT + 1);
    }
    let group = parents[index].map(|group| format!(" in={:1$}", format_id(&canvas.nodes[group].id), 2 * MAX_INDENT));
    format!("{}{}\n", format_node(&canvas.nodes[index]), group.unwrap_or_default())
}
