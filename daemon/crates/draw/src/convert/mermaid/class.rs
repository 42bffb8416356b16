//! Class diagrams. A class is a card with a rule between its name, attributes and methods.
//!
//! Without a plugin Obsidian draws every relation as a plain arrow, so the edge's label also names the relation's kind.

use super::{Label, add_link, add_note, color, create_card, parse_direction};
use crate::convert::palette::{CYAN, get_series_color};
use crate::convert::{Builder, Feature, ImportError};
use crate::layout::Algorithm;
use crate::style::{self, Shape};
use canvas::{End, Node};
use merman_model::families::class::{
    ClassDiagramModel, ClassMember, ClassNode, ClassRelation, LINE_DOTTED, REL_AGGREGATION, REL_COMPOSITION,
    REL_DEPENDENCY, REL_EXTENSION, REL_LOLLIPOP, REL_NONE,
};

pub(super) fn convert(diagram: &ClassDiagramModel, builder: &mut Builder) -> Result<(), ImportError> {
    builder.options.algorithm = Algorithm::Layered;
    builder.options.direction = Some(parse_direction(&diagram.direction));
    // A namespace can have the name of a class, so the two use different keys.
    let get_namespace_id = |name: &str, builder: &mut Builder| builder.get_id(&format!("{name}_namespace"));
    for namespace in diagram.namespaces.values() {
        let id = get_namespace_id(&namespace.id, builder);
        let label = Label::parse(&namespace.label).record_dropped_features(&id, builder).to_plain_text();
        let parent = namespace.parent.as_ref().map(|parent| get_namespace_id(parent, builder));
        builder.add_node(Node::group(id, label.unwrap_or_default()))?.parent = parent;
    }
    let classes = diagram.classes.values().filter(|class| !diagram.namespace_facade_aliases.contains_key(&class.id));
    for (index, class) in classes.enumerate() {
        let card = convert_class(diagram, class, builder);
        let parent = class.parent.as_ref().map(|parent| get_namespace_id(parent, builder));
        let pending = builder.add_node(card)?;
        // Yellow is for notes.
        (pending.palette_color, pending.parent) = (parent.is_none().then(|| get_series_color(index % 4)), parent);
    }
    for interface in &diagram.interfaces {
        let card =
            create_card(builder.get_id(&interface.id), Label::parse(&interface.label).to_markdown(), Shape::Pill);
        builder.add_node(card)?.palette_color = Some(CYAN);
    }
    for relation in &diagram.relations {
        add_relation(diagram, relation, builder)?;
    }
    for note in &diagram.notes {
        let class = note.class_id.as_ref().and_then(|name| diagram.classes.get(name));
        let parent = note.parent.as_ref().or(class.and_then(|class| class.parent.as_ref()));
        let parent = parent.map(|parent| get_namespace_id(parent, builder));
        add_note(&note.text, class.map(|class| builder.get_id(&class.id)).as_deref(), parent, builder)?;
    }
    Ok(())
}

fn convert_class(diagram: &ClassDiagramModel, class: &ClassNode, builder: &mut Builder) -> Node {
    let id = builder.get_id(&class.id);
    let type_parameters = if class.type_param.is_empty() { String::new() } else { format!("<{}>", class.type_param) };
    let name = Label::parse(&format!("{}{type_parameters}", class.label)).record_dropped_features(&id, builder);
    let name = if class.link.is_none() && class.annotations.is_empty() {
        name.into_heading(4)
    } else {
        name.into_bold().to_markdown()
    };
    let annotations = class.annotations.iter().map(|name| Label::parse(&format!("«{name}»")).to_single_line());
    let header: Vec<String> = annotations.chain([add_link(name, class.link.as_deref(), &id, builder)]).collect();
    let mut compartments = vec![header.join("\n")];
    for members in [&class.members, &class.methods].into_iter().filter(|members| !members.is_empty()) {
        compartments.push(members.iter().map(format_member).collect::<Vec<_>>().join("\n"));
    }
    for (feature, is_dropped) in [(Feature::Callback, class.have_callback), (Feature::Tooltip, class.tooltip.is_some())]
    {
        if is_dropped {
            builder.record_dropped(feature, &id);
        }
    }
    let mut card = match &compartments[..] {
        [header] => create_card(id, header, Shape::Rectangle),
        _ => Node::text(id, compartments.join("\n\n---\n\n")),
    };
    let class_styles = class.css_classes.split(' ').rev().filter_map(|name| diagram.style_classes.get(name));
    card.color =
        color::resolve_declarations(class.styles.iter().rev().chain(class_styles.flat_map(|class| &class.styles)));
    card
}

/// As in UML, a static member is underlined and an abstract one is italic.
fn format_member(member: &ClassMember) -> String {
    let text = member.display_text.strip_prefix('\\').unwrap_or(&member.display_text);
    let html = match member.classifier.as_str() {
        "$" => format!("<u>{text}</u>"),
        "*" => format!("<i>{text}</i>"),
        _ => text.to_owned(),
    };
    Label::parse(&html).to_single_line()
}

fn add_relation(
    diagram: &ClassDiagramModel,
    relation: &ClassRelation,
    builder: &mut Builder,
) -> Result<(), ImportError> {
    let names = [&relation.id1, &relation.id2].map(|name| diagram.namespace_facade_aliases.get(name).unwrap_or(name));
    let [from_id, to_id] = names.map(|name| builder.get_id(name));
    let markers = [relation.relation.type1, relation.relation.type2];
    let is_dotted = relation.relation.line_type == LINE_DOTTED;
    // An edge has one kind of arrowhead, so a plain arrow opposite a UML marker is left out.
    let kind =
        markers.into_iter().find(|marker| ![REL_NONE, REL_DEPENDENCY].contains(marker)).unwrap_or(REL_DEPENDENCY);
    let [from_end, to_end] = markers.map(|marker| if marker == kind { End::Arrow } else { End::None });
    let mut edge = builder.create_edge(&from_id, &to_id).ends(from_end, to_end);
    // The arrowhead, the label that reads correctly along the arrow, and the symbol before the author's own label.
    let (arrowhead, verb, symbol) = match kind {
        REL_EXTENSION if is_dotted => ("triangle-outline", "implements", "△ "),
        REL_EXTENSION => ("triangle-outline", "extends", "△ "),
        REL_COMPOSITION => ("diamond", "part of", "◆ "),
        REL_AGGREGATION => ("diamond-outline", "belongs to", "◇ "),
        REL_LOLLIPOP => ("circle-outline", "provides", "○ "),
        _ => ("thin-triangle", "", ""),
    };
    style::set_attribute(&mut edge.extra, "arrow", arrowhead);
    if is_dotted {
        style::set_attribute(&mut edge.extra, "path", "short-dashed");
    }
    let description = match Label::parse(&relation.title).record_dropped_features(&edge.id, builder).to_plain_text() {
        Some(title) if title == verb => title,
        Some(title) => format!("{symbol}{title}"),
        None => verb.to_owned(),
    };
    let parse_multiplicity = |text: &Option<String>| Label::parse(text.as_deref()?).to_plain_text();
    let multiplicities = match [&relation.relation_title_1, &relation.relation_title_2].map(parse_multiplicity) {
        [Some(first), Some(second)] if first == second => format!("{first} to {second}"),
        [Some(first), Some(second)] if kind == REL_DEPENDENCY && (from_end, to_end) == (End::None, End::Arrow) => {
            format!("{first} to {second}")
        }
        // Where no arrow gives the reading order, each multiplicity is followed by its class.
        ends => {
            let named = ends
                .into_iter()
                .zip(names)
                .filter_map(|(count, name)| Some(format!("{} {}", count?, super::unmask_text(name))));
            named.collect::<Vec<_>>().join(" to ")
        }
    };
    edge.label = Some(format!("{description}\n{multiplicities}").trim().to_owned()).filter(|label| !label.is_empty());
    builder.add_edge(edge, None)
}
