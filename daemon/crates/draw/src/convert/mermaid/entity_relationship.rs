//! Entity relationship diagrams. An entity is a card with a table of attributes, and an edge's label gives the
//! cardinalities in the direction of its arrow.

use super::{Label, color, create_card, parse_direction};
use crate::convert::palette::get_series_color;
use crate::convert::{Builder, ImportError};
use crate::layout::Algorithm;
use crate::style::{self, Shape};
use canvas::Node;
use foldhash::{HashMap, HashSet};
use merman_model::families::er::{ErAttribute, ErDiagramModel};

const COLUMN_NAMES: [&str; 4] = ["Attribute", "Type", "Key", "Comment"];

pub(super) fn convert(diagram: &ErDiagramModel, builder: &mut Builder) -> Result<(), ImportError> {
    builder.options.algorithm = Algorithm::Layered;
    builder.options.direction = Some(parse_direction(&diagram.direction));
    let members =
        diagram.subgraphs.iter().rev().flat_map(|group| group.nodes.iter().map(move |name| (name, &group.id)));
    let parents: HashMap<&String, &String> = members.collect();
    let mut group_names = HashSet::default();
    for subgraph in diagram.subgraphs.iter().filter(|subgraph| group_names.insert(&subgraph.id)) {
        let id = builder.get_id(&subgraph.id);
        let title =
            Label::parse(&subgraph.title).record_dropped_features(&id, builder).to_plain_text().unwrap_or_default();
        let parent = parents.get(&subgraph.id).map(|parent| builder.get_id(parent));
        let group = builder
            .add_node(Node { color: color::resolve_declarations(&subgraph.css_styles), ..Node::group(id, title) })?;
        (group.parent, group.direction) = (parent, subgraph.dir.as_deref().map(parse_direction));
    }
    for (index, (name, entity)) in diagram.entities.iter().filter(|(name, _)| !group_names.contains(name)).enumerate() {
        let id = builder.get_id(name);
        let title = if entity.alias.is_empty() { &entity.label } else { &entity.alias };
        let title = Label::parse_as(title, true).record_dropped_features(&id, builder).into_heading(4);
        let mut card = match &entity.attributes[..] {
            [] => create_card(id, title, Shape::Rectangle),
            attributes => Node::text(id, format!("{title}\n\n{}", format_attribute_table(attributes))),
        };
        let classes = entity.css_classes.split(' ').rev().filter_map(|name| diagram.classes.get(name));
        card.color =
            color::resolve_declarations(entity.css_styles.iter().chain(classes.flat_map(|class| &class.styles)));
        let parent = parents.get(name).or(parents.get(&entity.id)).map(|parent| builder.get_id(parent));
        let pending = builder.add_node(card)?;
        (pending.palette_color, pending.parent) = (parent.is_none().then(|| get_series_color(index)), parent);
    }
    let names: HashMap<&String, &String> = diagram.entities.iter().map(|(name, entity)| (&entity.id, name)).collect();
    for relationship in &diagram.relationships {
        let ends = [&relationship.entity_a, &relationship.entity_b];
        let [from_id, to_id] = ends.map(|end| builder.get_id(names.get(end).unwrap_or(&end)));
        let mut edge = builder.create_edge(&from_id, &to_id);
        let spec = &relationship.rel_spec;
        // In Mermaid's model, `card_b` is the cardinality at entity A.
        let cardinalities = format!("{} to {}", format_cardinality(&spec.card_b), format_cardinality(&spec.card_a));
        let role = Label::parse(&relationship.role_a).record_dropped_features(&edge.id, builder).to_plain_text();
        edge.label = Some(role.into_iter().chain([cardinalities]).collect::<Vec<_>>().join("\n"));
        style::set_attribute(&mut edge.extra, "arrow", "crows-foot");
        if spec.rel_type == "NON_IDENTIFYING" {
            style::set_attribute(&mut edge.extra, "path", "short-dashed");
        }
        builder.add_edge(edge, None)?;
    }
    Ok(())
}

fn format_cardinality(cardinality: &str) -> &'static str {
    match cardinality {
        "ZERO_OR_ONE" => "0..1",
        "ZERO_OR_MORE" => "0..*",
        "ONE_OR_MORE" => "1..*",
        "MD_PARENT" => "parent",
        _ => "1",
    }
}

/// A Markdown table without the columns that are empty in every row.
fn format_attribute_table(attributes: &[ErAttribute]) -> String {
    let format_cell = |text: &str| Label::parse(text).to_single_line().replace('|', "\\|");
    let to_row = |attribute: &ErAttribute| {
        let type_name = merman_model::text::parse_generic_types(&attribute.ty);
        [&attribute.name, &type_name, &attribute.keys.join(", "), &attribute.comment].map(|text| format_cell(text))
    };
    let rows: Vec<[String; 4]> = attributes.iter().map(to_row).collect();
    let columns: Vec<usize> = (0..4).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
    let format_row =
        |row: [&str; 4]| format!("| {} |", columns.iter().map(|&column| row[column]).collect::<Vec<_>>().join(" | "));
    let body = rows.iter().map(|row| row.each_ref().map(String::as_str));
    [COLUMN_NAMES, ["---"; 4]].into_iter().chain(body).map(format_row).collect::<Vec<_>>().join("\n")
}
