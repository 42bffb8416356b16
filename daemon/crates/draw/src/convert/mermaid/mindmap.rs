//! Mind maps.

use super::Label;
use crate::convert::{Builder, Feature, ImportError, tree};
use crate::layout::Algorithm;
use merman_model::families::mindmap::MindmapDiagramModel;

pub(super) fn convert(
    map: &MindmapDiagramModel,
    max_depth: Option<usize>,
    builder: &mut Builder,
) -> Result<(), ImportError> {
    builder.options.algorithm = Algorithm::Mindmap;
    let max_depth = max_depth.unwrap_or(usize::MAX).max(1);
    // For each node, which the model lists in source order: its parent's card and its depth.
    let mut ancestry: Vec<(Option<usize>, usize)> = vec![(None, 1); map.nodes.len()];
    let mut cards: Vec<(String, Option<usize>)> = Vec::new();
    for (index, node) in map.nodes.iter().enumerate() {
        let (parent, depth) = ancestry[index];
        let card = parent.filter(|_| depth > max_depth).unwrap_or(cards.len());
        let id = format!("n{}", card + 1);
        let label = Label::parse_as(&node.descr, true).record_dropped_features(&id, builder);
        if node.icon.is_some() {
            builder.record_dropped(Feature::Icon, &id);
        }
        if depth > max_depth {
            let indent = "  ".repeat((depth - max_depth - 1).min(20));
            cards[card].0.push_str(&format!("\n{indent}- {}", label.to_single_line()));
        } else if parent.is_none() {
            cards.push((label.into_heading(2), None));
        } else {
            cards.push((label.to_markdown(), parent));
        }
        for &child in &node.children {
            ancestry[child as usize] = (Some(card), depth + 1);
        }
    }
    tree::add_tree(cards, builder)
}
