//! Flowcharts and swimlane diagrams.

use super::{Label, add_link, color, create_card, parse_direction};
use crate::convert::{Builder, Feature, ImportError};
use crate::layout::Algorithm;
use crate::style::{self, Shape};
use canvas::{Color, End, Node};
use foldhash::{HashMap, HashSet};
use merman_model::families::flowchart::{FlowEdgeMarker, FlowEdgeStroke, FlowEdgeVisibility, FlowNode, FlowchartModel};

/// Mermaid's names for each canvas shape: first those that it draws alike, then those that it only resembles.
const SHAPES: [(Shape, &str, &str); 8] = [
    (Shape::Rectangle, "squareRect square rect rectangle proc process round rounded roundedRect event text", ""),
    (Shape::Pill, "stadium pill terminal", "delay half-rounded-rectangle hexagon hex prepare"),
    (Shape::Diamond, "diamond diam decision question", ""),
    (
        Shape::Circle,
        "circle circ ellipse sm-circ small-circle start",
        "doublecircle double-circle dbl-circ fr-circ framed-circle stop f-circ filled-circle junction cross-circ \
         crossed-circle summary",
    ),
    (Shape::PredefinedProcess, "subroutine subproc subprocess fr-rect framed-rectangle", ""),
    (
        Shape::Document,
        "doc document",
        "docs documents st-doc stacked-document lin-doc lined-document tag-doc tagged-document",
    ),
    (
        Shape::Database,
        "cylinder cyl database db",
        "disk das lin-cyl lined-cylinder h-cyl horizontal-cylinder datastore data-store",
    ),
    (
        Shape::Parallelogram,
        "lean_right lean-r lean-right in-out",
        "lean_left lean-l lean-left out-in trapezoid inv_trapezoid trap-b trap-t",
    ),
];

pub(super) fn convert(chart: &FlowchartModel, has_lanes: bool, builder: &mut Builder) -> Result<(), ImportError> {
    builder.options.algorithm = if has_lanes { Algorithm::Swimlanes } else { Algorithm::Layered };
    builder.options.direction = Some(parse_direction(chart.direction.as_deref().unwrap_or_default()));
    // A member that several subgraphs name belongs to the first.
    let members =
        chart.subgraphs.iter().rev().flat_map(|group| group.nodes.iter().map(move |member| (member, &group.id)));
    let parents: HashMap<&String, &String> = members.collect();
    let mut added_names = HashSet::default();
    for (ordinal, subgraph) in chart.subgraphs.iter().enumerate().filter(|(_, group)| added_names.insert(&group.id)) {
        let id = builder.get_id(&subgraph.id);
        let title = parse_label(chart.subgraph_title_source(ordinal, subgraph), &subgraph.label_type)
            .record_dropped_features(&id, builder);
        let (classes, styles) = chart.effective_subgraph_css(ordinal, subgraph);
        let color = resolve_color(chart, classes, styles);
        let parent = parents.get(&subgraph.id).map(|parent| builder.get_id(parent));
        let group = builder.add_node(Node { color, ..Node::group(id, title.to_plain_text().unwrap_or_default()) })?;
        group.parent = parent;
        group.direction = subgraph.dir.as_deref().filter(|_| subgraph.has_explicit_dir).map(parse_direction);
    }
    for node in chart.nodes.iter().filter(|node| added_names.insert(&node.id)) {
        let card = convert_node(chart, node, builder);
        let parent = parents.get(&node.id).map(|parent| builder.get_id(parent));
        builder.add_node(card)?.parent = parent;
    }
    (0..chart.edges.len()).try_for_each(|index| add_link_edge(chart, index, builder))
}

fn parse_label(source: &str, label_type: &Option<String>) -> Label {
    Label::parse_as(source, label_type.as_deref() == Some("markdown"))
}

fn convert_node(chart: &FlowchartModel, node: &FlowNode, builder: &mut Builder) -> Node {
    let id = builder.get_id(&node.id);
    let label = parse_label(chart.node_label_source(node).unwrap_or(&node.id), &node.label_type)
        .record_dropped_features(&id, builder);
    let text = add_link(label.to_markdown(), node.link.as_deref(), &id, builder);
    let name = node.layout_shape.as_deref().or(node.shape.as_deref()).unwrap_or("rect");
    let contains_name = |names: &str| names.split(' ').any(|known| known == name);
    let entry = SHAPES.iter().find(|(_, same, similar)| contains_name(same) || contains_name(similar));
    let dropped = [
        (
            Feature::Shape,
            entry.is_none_or(|(_, same, _)| !contains_name(same)) && node.icon.is_none() && node.img.is_none(),
        ),
        (Feature::Icon, node.icon.is_some()),
        (Feature::Image, node.img.is_some()),
        (Feature::Callback, node.have_callback),
        (Feature::Tooltip, chart.tooltips.contains_key(&node.id)),
    ];
    for (feature, _) in dropped.into_iter().filter(|&(_, is_dropped)| is_dropped) {
        builder.record_dropped(feature, &id);
    }
    let mut card = create_card(id, text, entry.map_or(Shape::Rectangle, |&(shape, ..)| shape));
    card.color = resolve_color(chart, &node.classes, &node.styles);
    if list_declarations(chart, &node.classes, &node.styles).any(|style| style.trim().starts_with("stroke-dasharray")) {
        style::set_attribute(&mut card.extra, "border", "dashed");
    }
    card
}

fn add_link_edge(chart: &FlowchartModel, index: usize, builder: &mut Builder) -> Result<(), ImportError> {
    let link = &chart.edges[index];
    let (from_id, to_id) = (builder.get_id(&link.from), builder.get_id(&link.to));
    let name = format!("{from_id}->{to_id}");
    let label = chart
        .edge_label_source(index, link)
        .map(|text| parse_label(text, &link.label_type).record_dropped_features(&name, builder));
    let label = label.and_then(|label| label.to_plain_text());
    if link.visibility == FlowEdgeVisibility::Invisible && label.is_none() {
        builder.record_dropped(Feature::InvisibleLink, &name);
        return Ok(());
    }
    let to_end = |marker| if marker == FlowEdgeMarker::None { End::None } else { End::Arrow };
    let mut edge = builder.create_edge(&from_id, &to_id).ends(to_end(link.start_marker), to_end(link.end_marker));
    edge.label = label;
    let class_styles = link.classes.iter().filter_map(|name| chart.class_defs.get(name)).flatten();
    let default_styles = chart.edge_defaults.iter().flat_map(|defaults| &defaults.style);
    edge.color = color::resolve_declarations(link.style.iter().chain(class_styles).chain(default_styles));
    match link.stroke_kind {
        FlowEdgeStroke::Dotted => style::set_attribute(&mut edge.extra, "path", "dotted"),
        FlowEdgeStroke::Thick => builder.record_dropped(Feature::ThickLine, &name),
        FlowEdgeStroke::Normal => {}
    }
    match link.end_marker {
        FlowEdgeMarker::Circle => style::set_attribute(&mut edge.extra, "arrow", "circle"),
        FlowEdgeMarker::Cross => style::set_attribute(&mut edge.extra, "arrow", "blunt"),
        FlowEdgeMarker::Point | FlowEdgeMarker::None => {}
    }
    if link.animate == Some(true) || link.animation.is_some() {
        builder.record_dropped(Feature::Animation, &name);
    }
    // A colour keeps a thick link distinct from the others.
    builder.add_edge(edge, (link.stroke_kind == FlowEdgeStroke::Thick).then_some(crate::convert::palette::PURPLE))
}

/// A node's CSS declarations, in order of precedence.
fn list_declarations<'a>(
    chart: &'a FlowchartModel,
    classes: &'a [String],
    styles: &'a [String],
) -> impl Iterator<Item = &'a String> {
    let names = classes.iter().rev().map(String::as_str).chain(["default"]);
    styles
        .iter()
        .rev()
        .chain(names.filter_map(|name| chart.class_defs.get(name)).flatten())
        .take(color::MAX_DECLARATIONS)
}

fn resolve_color(chart: &FlowchartModel, classes: &[String], styles: &[String]) -> Option<Color> {
    color::resolve_declarations(list_declarations(chart, classes, styles))
}
