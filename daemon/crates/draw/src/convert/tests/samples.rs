//! Compares the import of real Mermaid files with the parser's model of the unmodified source.

use super::*;
use merman_core::SemanticParser;
use merman_model::{OperationControl, SemanticDiagramModel};
use std::path::PathBuf;

/// The label of each node, and of each edge in order.
fn list_expected_labels(model: SemanticDiagramModel) -> (Vec<String>, Vec<String>) {
    match model {
        SemanticDiagramModel::Flowchart(chart) => {
            let groups = chart.subgraphs.iter().map(|group| group.title.clone());
            let cards = chart.nodes.iter().filter(|node| chart.subgraphs.iter().all(|group| group.id != node.id));
            let edges = chart.edges.iter().filter(|edge| edge.stroke.as_deref() != Some("invisible"));
            let cards = cards.map(|node| node.label.clone().unwrap_or(node.id.clone()));
            (groups.chain(cards).collect(), edges.map(|edge| edge.label.clone().unwrap_or_default()).collect())
        }
        SemanticDiagramModel::Sequence(diagram) => {
            let (messages, others): (Vec<_>, Vec<_>) =
                diagram.messages.iter().partition(|m| m.signal_semantics().is_some());
            let has_text = |text: &String| !text.is_empty() && crate::style::parse_css_color(text).is_none();
            let others = others.into_iter().map(|record| record.message_text().to_owned()).filter(has_text);
            let participants = diagram.actors.values().map(|actor| actor.description.clone());
            (participants.chain(others).collect(), messages.iter().map(|m| m.message_text().to_owned()).collect())
        }
        SemanticDiagramModel::State(diagram) => {
            let states = diagram.nodes.iter().filter(|state| state.shape != "noteGroup").map(|state| {
                let has_text = ["rect", "rectWithTitle", "roundedWithTitle", "note"].contains(&&*state.shape);
                let name = state.label.as_ref().and_then(|label| label.as_str()).filter(|_| has_text);
                format!("{} {}", name.unwrap_or_default(), state.description.clone().unwrap_or_default().join(" "))
            });
            (states.collect(), diagram.edges.iter().map(|edge| edge.label.clone()).collect())
        }
        SemanticDiagramModel::Class(diagram) => {
            let classes = diagram.classes.values().map(|class| {
                let members = class.members.iter().chain(&class.methods).map(|member| member.display_text.as_str());
                [class.label.as_str()].into_iter().chain(members).collect::<Vec<_>>().join(" ")
            });
            let notes = diagram.notes.iter().map(|note| note.text.clone());
            (classes.chain(notes).collect(), diagram.relations.iter().map(|relation| relation.title.clone()).collect())
        }
        SemanticDiagramModel::Er(diagram) => {
            let entities = diagram.entities.values().map(|entity| {
                let name = if entity.alias.is_empty() { &entity.label } else { &entity.alias };
                entity
                    .attributes
                    .iter()
                    .fold(name.clone(), |text, a| format!("{text} {} {} {}", a.name, a.ty, a.comment))
            });
            (entities.collect(), diagram.relationships.iter().map(|edge| edge.role_a.clone()).collect())
        }
        SemanticDiagramModel::Mindmap(map) => (map.nodes.into_iter().map(|node| node.descr).collect(), Vec::new()),
        SemanticDiagramModel::Kanban(board) => (board.nodes.into_iter().map(|node| node.label).collect(), Vec::new()),
        SemanticDiagramModel::Timeline(timeline) => {
            let tasks = timeline.tasks.into_iter().flat_map(|task| [vec![task.task], task.events].concat());
            (tasks.chain(timeline.sections).collect(), Vec::new())
        }
        SemanticDiagramModel::QuadrantChart(chart) => {
            (chart.points.into_iter().map(|point| point.text).collect(), Vec::new())
        }
        _ => Default::default(),
    }
}

/// Whether `text` has every word of `label`, apart from its tags, entities and icons.
fn contains_words(text: &str, label: &str) -> bool {
    let label = merman_model::text::decode_mermaid_entities_to_unicode(label).replace("\\n", " ");
    let outside_tags = label.split('<').enumerate().map(|(index, part)| match part.split_once('>') {
        Some((_, rest)) if index > 0 => rest,
        _ => part,
    });
    let words = outside_tags.flat_map(str::split_whitespace).filter(|word| !word.contains(":fa-"));
    words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric())).all(|word| text.contains(word))
}

#[test]
#[ignore = "needs CANVASD_MERMAID_SAMPLES, a directory of real .mmd files"]
fn real_diagrams_import_with_every_node_edge_and_label() {
    let mut pending_paths =
        vec![PathBuf::from(std::env::var_os("CANVASD_MERMAID_SAMPLES").expect("the variable is set"))];
    let (mut file_count, mut errors) = (0, Vec::new());
    while let Some(path) = pending_paths.pop() {
        if path.is_dir() {
            pending_paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "mmd") {
            let source = std::fs::read_to_string(&path).unwrap();
            file_count += 1;
            match import_source(&source, &ImportOptions::default()) {
                Ok(import) => assert_nothing_is_lost(&source, &import.draft.canvas, &path.display().to_string()),
                Err(error) => errors.push(format!("{}: {error}", path.display())),
            }
        }
    }
    println!("{} of {file_count} files were imported.", file_count - errors.len());
    assert!(file_count > 0 && errors.len() * 50 <= file_count, "{errors:#?}");
}

fn assert_nothing_is_lost(source: &str, canvas: &Canvas, name: &str) {
    // A source that imports only after a repair has no model to compare with.
    let Ok(Ok(parsed)) = SemanticParser::new().parse_diagram_controlled_sync(source, &OperationControl::new()) else {
        return;
    };
    let is_sequence = matches!(parsed.model, SemanticDiagramModel::Sequence(_));
    let (node_labels, edge_labels) = list_expected_labels(parsed.model);
    assert!(canvas.nodes.len() >= node_labels.len() && canvas.edges.len() >= edge_labels.len(), "{name}");
    let texts: Vec<String> = canvas.nodes.iter().map(get_node_text).collect();
    for label in &node_labels {
        assert!(texts.iter().any(|text| contains_words(text, label)), "{name} lost {label:?}");
    }
    let mut previous_y = f64::MIN;
    for (edge, label) in canvas.edges.iter().zip(&edge_labels) {
        let caption = canvas.nodes.iter().find(|node| node.id == format!("{}_label", edge.id)).map(get_node_text);
        assert!(contains_words(&edge.label.clone().or(caption).unwrap_or_default(), label), "{name} lost {label:?}");
        let y = find_node(canvas, &edge.from_node).rect.y;
        assert!(!is_sequence || std::mem::replace(&mut previous_y, y) < y, "{name} has {label:?} out of order");
    }
}
