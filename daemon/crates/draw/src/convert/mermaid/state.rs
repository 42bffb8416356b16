//! State diagrams. A composite state is a group, and each of its concurrent regions a group inside it.

use super::{Label, add_link, add_note, color, create_card, parse_direction};
use crate::convert::palette::{GREEN, ORANGE, RED};
use crate::convert::{Builder, ImportError};
use crate::layout::Algorithm;
use crate::style::{self, Shape};
use canvas::Node;
use foldhash::HashMap;
use merman_model::families::state::{StateDiagramModel, StateLinks, StateNode};
use serde_json::Value;

pub(super) fn convert(diagram: &StateDiagramModel, builder: &mut Builder) -> Result<(), ImportError> {
    builder.options.algorithm = Algorithm::Layered;
    builder.options.direction = Some(parse_direction(&diagram.direction));
    for state in diagram.nodes.iter().filter(|state| !matches!(state.shape.as_str(), "note" | "noteGroup")) {
        add_state(diagram, state, builder)?;
    }
    let states: HashMap<&str, &StateNode> = diagram.nodes.iter().map(|state| (state.id.as_str(), state)).collect();
    for transition in &diagram.edges {
        let ends = [&transition.start, &transition.end].map(|name| states.get(name.as_str()));
        match ends {
            [Some(note), Some(state)] | [Some(state), Some(note)] if note.shape == "note" => {
                let parent = state.parent_id.as_ref().map(|parent| builder.get_id(parent));
                add_note(&list_label_lines(note).join("\n"), Some(&builder.get_id(&state.id)), parent, builder)?;
            }
            _ => {
                let (from_id, to_id) = (builder.get_id(&transition.start), builder.get_id(&transition.end));
                let mut edge = builder.create_edge(&from_id, &to_id);
                edge.label = Label::parse(&transition.label).record_dropped_features(&edge.id, builder).to_plain_text();
                builder.add_edge(edge, None)?;
            }
        }
    }
    Ok(())
}

/// A state's name, then its descriptions.
fn list_label_lines(state: &StateNode) -> Vec<&str> {
    let names = match &state.label {
        Some(Value::Array(lines)) => lines.iter().filter_map(Value::as_str).collect(),
        label => Vec::from_iter(label.as_ref().and_then(Value::as_str)),
    };
    names.into_iter().chain(state.description.iter().flatten().map(String::as_str)).collect()
}

fn add_state(diagram: &StateDiagramModel, state: &StateNode, builder: &mut Builder) -> Result<(), ImportError> {
    let id = builder.get_id(&state.id);
    let lines = list_label_lines(state);
    let label = Label::parse(&lines.join("\n")).record_dropped_features(&id, builder);
    // Pseudostates have text, since Obsidian shows no shapes without a plugin.
    let (mut node, palette_color) = match state.shape.as_str() {
        _ if state.is_group => (Node::group(id, label.to_plain_text().unwrap_or_default()), None),
        "stateStart" => (create_card(id, "● Start", Shape::Pill), Some(GREEN)),
        "stateEnd" => (create_card(id, "■ End", Shape::Pill), Some(RED)),
        "choice" => (create_card(id, "?", Shape::Diamond), None),
        kind @ ("fork" | "join") => (create_card(id, format!("«{kind}»"), Shape::Pill), Some(ORANGE)),
        _ => {
            let text = match &lines[..] {
                [name, descriptions @ ..] if !descriptions.is_empty() => {
                    let name = Label::parse(name).into_bold().to_markdown();
                    format!("{name}\n{}", Label::parse(&descriptions.join("\n")).to_markdown())
                }
                _ => label.to_markdown(),
            };
            let link = diagram.links.get(&state.id).and_then(|links| match links {
                StateLinks::One(link) => Some(link),
                StateLinks::Many(links) => links.last(),
            });
            let text = add_link(text, link.map(|link| link.url.trim_matches('"')), &id, builder);
            (create_card(id, text, Shape::Rectangle), None)
        }
    };
    if state.shape == "divider" {
        style::set_attribute(&mut node.extra, "border", "dashed");
    }
    node.color = color::resolve_declarations(state.css_styles.iter().chain(state.css_compiled_styles.iter().rev()));
    let parent = state.parent_id.as_ref().map(|parent| builder.get_id(parent));
    let pending = builder.add_node(node)?;
    (pending.parent, pending.palette_color) = (parent, palette_color);
    pending.direction = state.dir.as_deref().filter(|_| state.explicit_dir == Some(true)).map(parse_direction);
    Ok(())
}
