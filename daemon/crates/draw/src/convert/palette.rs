//! Preset colours for the nodes of a diagram that has none.

use crate::style::{self, Shape};
use canvas::{Color, Content, Node};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) const RED: Color = Color::Preset(1);
pub(super) const ORANGE: Color = Color::Preset(2);
pub(super) const YELLOW: Color = Color::Preset(3);
pub(super) const GREEN: Color = Color::Preset(4);
pub(super) const CYAN: Color = Color::Preset(5);
pub(super) const PURPLE: Color = Color::Preset(6);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Palette {
    Auto,
    None,
}

/// The colour of the branch, group or participant at `index`. Adjacent ones differ clearly, and red comes last
/// because it suggests an error.
pub(super) fn get_series_color(index: usize) -> Color {
    [PURPLE, CYAN, ORANGE, GREEN, YELLOW, RED][index % 6].clone()
}

/// The colour for each node under [`Palette::Auto`], given the index of each node's group.
///
/// Groups get the series colours in order. A card is coloured by its shape, and a plain card like its group. A node
/// that has a colour keeps it; files, links, titles and borderless cards get none.
pub fn choose_colors(nodes: &[Node], parents: &[Option<usize>]) -> Vec<Option<Color>> {
    let mut colors: Vec<Option<Color>> = nodes.iter().map(|node| node.color.clone()).collect();
    let mut series = (0..).map(get_series_color);
    for index in (0..nodes.len()).filter(|&index| nodes[index].is_group() && nodes[index].color.is_none()) {
        let parent_color = parents[index].and_then(|parent| colors[parent].clone());
        colors[index] = series.find(|color| Some(color) != parent_color.as_ref());
    }
    for (index, node) in nodes.iter().enumerate() {
        let is_borderless = style::get_attribute(&node.extra, "border") == Some("invisible");
        let Content::Text { text } = &node.content else { continue };
        let is_title = parents[index].is_none() && text.starts_with("# ") && !text.contains('\n');
        if node.color.is_some() || is_borderless || is_title {
            continue;
        }
        let group_color = parents[index].and_then(|parent| colors[parent].clone());
        colors[index] = Some(match Shape::from_node(node) {
            Shape::Diamond => YELLOW,
            _ if let Some(color) = group_color => color,
            Shape::Pill | Shape::Circle => GREEN,
            Shape::Database | Shape::Parallelogram => CYAN,
            Shape::Document | Shape::PredefinedProcess => ORANGE,
            Shape::Rectangle => PURPLE,
        });
    }
    colors
}
