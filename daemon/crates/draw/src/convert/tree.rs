//! A mind map or an outline as cards, each connected to its parent.

use super::palette::{PURPLE, get_series_color};
use super::{Builder, ImportError};
use canvas::{Color, Edge, Node};

/// Takes each card's Markdown and the index of its parent, which must precede it. Each branch gets one colour.
pub(super) fn add_tree(
    cards: impl IntoIterator<Item = (String, Option<usize>)>,
    builder: &mut Builder,
) -> Result<(), ImportError> {
    let mut branch_colors: Vec<Option<Color>> = Vec::new();
    // The root has the first colour of the series.
    let mut series = (1..).map(get_series_color);
    for (index, (text, parent)) in cards.into_iter().enumerate() {
        let id = builder.generate_id(&format!("n{}", index + 1));
        let color = parent.and_then(|parent| branch_colors[parent].clone().or_else(|| series.next()));
        builder.add_node(Node::text(&id, text))?.palette_color = color.clone().or(Some(PURPLE));
        if let Some(parent) = parent {
            builder.add_edge(Edge::new(format!("e{}", index + 1), format!("n{}", parent + 1), id), color.clone())?;
        }
        branch_colors.push(color);
    }
    Ok(())
}
