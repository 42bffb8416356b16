//! A canvas as Markdown or Mermaid.

mod card;
mod markdown;
mod mermaid;
mod order;

pub use markdown::to_markdown;
pub use mermaid::to_mermaid;

use super::warning::record_dropped;
use super::{Feature, Warning};
use canvas::{Canvas, Content, Edge, Node};
use foldhash::{HashMap, HashSet};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Export {
    pub text: String,
    pub warnings: Vec<Warning>,
}

/// The edges whose two nodes exist, with the indices of those nodes.
pub(crate) fn resolve_edges(canvas: &Canvas) -> impl Iterator<Item = (&Edge, usize, usize)> {
    let indices: HashMap<&str, usize> =
        canvas.nodes.iter().enumerate().rev().map(|(index, node)| (node.id.as_str(), index)).collect();
    let find_index = move |id: &str| indices.get(id).copied();
    canvas.edges.iter().filter_map(move |edge| Some((edge, find_index(&edge.from_node)?, find_index(&edge.to_node)?)))
}

/// A card's Markdown, a file's path, a link's URL or a group's label.
pub(crate) fn get_node_text(node: &Node) -> String {
    match &node.content {
        Content::Text { text } => text.clone(),
        Content::File { file, subpath } => format!("{file}{}", subpath.as_deref().unwrap_or_default()),
        Content::Link { url } => url.clone(),
        Content::Group { label, .. } => label.clone().unwrap_or_default(),
        Content::Unknown { type_name } => {
            ["text", "label"].iter().find_map(|key| node.extra.get(*key)?.as_str()).unwrap_or(type_name).to_owned()
        }
    }
}

/// The warnings for what neither text format can hold.
fn list_common_warnings(canvas: &Canvas) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let ids: HashSet<&str> = canvas.nodes.iter().map(|node| node.id.as_str()).collect();
    for edge in canvas.edges.iter().filter(|edge| !ids.contains(&*edge.from_node) || !ids.contains(&*edge.to_node)) {
        record_dropped(&mut warnings, Feature::DanglingEdge, &edge.id);
    }
    for node in canvas.nodes.iter().filter(|node| matches!(node.content, Content::Group { background: Some(_), .. })) {
        record_dropped(&mut warnings, Feature::GroupBackground, &node.id);
    }
    warnings
}
