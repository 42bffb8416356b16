//! Kanban boards. A column is a group, and a card's metadata is a line below its text.

use super::Label;
use crate::convert::escape::format_link;
use crate::convert::{Builder, Feature, ImportError};
use crate::layout::Algorithm;
use canvas::Node;
use merman_model::families::kanban::{KanbanDiagramModel, KanbanNodeModel};

/// In `ticket_url`, `#TICKET#` stands for a card's ticket.
pub(super) fn convert(
    board: &KanbanDiagramModel,
    ticket_url: Option<&str>,
    builder: &mut Builder,
) -> Result<(), ImportError> {
    builder.options.algorithm = Algorithm::Board;
    let mut column_id = None;
    for item in &board.nodes {
        // Mermaid allows duplicate ids here, and uses the text of an item that has none.
        let id = builder.generate_id(if item.id == item.label && item.id.len() > 24 { "card" } else { &item.id });
        let label = Label::parse_as(&item.label, true).record_dropped_features(&id, builder);
        if item.icon.is_some() {
            builder.record_dropped(Feature::Icon, &id);
        }
        if item.is_group {
            builder.add_node(Node::group(&id, label.to_plain_text().unwrap_or_default()))?;
            column_id = Some(id);
        } else {
            let blocks = [label.to_markdown(), format_metadata(item, ticket_url)];
            builder.add_node(Node::text(id, blocks.join("\n").trim_end()))?.parent = column_id.clone();
        }
    }
    Ok(())
}

fn format_metadata(item: &KanbanNodeModel, ticket_url: Option<&str>) -> String {
    let ticket = item.ticket.as_deref().map(|ticket| {
        let text = Label::parse(ticket).to_single_line();
        ticket_url
            .and_then(|url| format_link(&text, &url.replace("#TICKET#", &super::unmask_text(ticket))))
            .unwrap_or(text)
    });
    let assignee = item.assigned.as_ref().map(|name| Label::parse(&format!("<i>@{name}</i>")).to_single_line());
    let priority =
        item.priority.as_ref().map(|name| Label::parse(&format!("{name} priority")).into_bold().to_single_line());
    [ticket, assignee, priority].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
