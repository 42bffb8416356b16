//! Converts Markdown to the text that a reader sees.

use super::{Block, Embed, EmbedContent, Marker, parse_prefix};

/// Returns the visible text of `source`, with a line for each line, block and table row.
pub fn to_plain_text(source: &str) -> String {
    blocks_to_plain_text(&parse_prefix(source, usize::MAX))
}

pub fn blocks_to_plain_text(blocks: &[Block]) -> String {
    let mut lines = Vec::new();
    for block in blocks {
        match block {
            Block::Paragraph(inline) | Block::Heading(_, inline) => lines.push(inline.to_plain_text()),
            Block::Code { text, .. } => lines.push(text.clone()),
            Block::Formula(formula) => lines.push(formula.to_source()),
            Block::Rule => {}
            Block::Embed(Embed { label, content: EmbedContent::Note { body, .. }, .. }) => {
                lines.extend([label.clone(), blocks_to_plain_text(body)]);
            }
            Block::Embed(embed) => lines.push(embed.label.clone()),
            Block::Quote(body) | Block::Aligned(_, body) => lines.push(blocks_to_plain_text(body)),
            Block::Callout { title, body, .. } => {
                lines.push(title.to_plain_text());
                lines.extend((!body.is_empty()).then(|| blocks_to_plain_text(body)));
            }
            Block::List(items) => {
                lines.extend(items.iter().map(|(marker, body)| format_marker(*marker) + &blocks_to_plain_text(body)))
            }
            Block::Table(rows) => {
                for cells in rows {
                    lines.push(
                        cells.iter().map(|cell| blocks_to_plain_text(&cell.blocks)).collect::<Vec<_>>().join(" | "),
                    );
                }
            }
        }
    }
    lines.join("\n")
}

fn format_marker(marker: Marker) -> String {
    match marker {
        Marker::Bullet => "• ".to_owned(),
        Marker::Number(number) => format!("{number}. "),
        Marker::Task { state: ' ', .. } => "☐ ".to_owned(),
        Marker::Task { .. } => "☑ ".to_owned(),
    }
}
