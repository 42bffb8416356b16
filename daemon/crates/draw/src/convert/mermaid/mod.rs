//! Mermaid source to nodes and edges. `merman-core` parses it, and each diagram type has a converter here.

mod class;
mod color;
mod entity_relationship;
mod error;
mod flowchart;
mod kanban;
mod label;
mod markup;
mod mask;
mod mindmap;
mod quadrant;
mod repair;
mod sequence;
mod state;
mod timeline;

pub(super) use mask::unmask_text;

use super::detect::{DiagramType, Header, detect_other_language, list_code_blocks};
use super::escape::{format_code_block, format_link};
use super::palette::YELLOW;
use super::{Builder, Feature, ImportError, ImportOptions, MAX_ELEMENTS, MAX_SOURCE_BYTES, Warning};
use crate::layout::Direction;
use crate::size;
use crate::style::{self, Shape};
use canvas::{Edge, End, Node};
use label::Label;
use merman_core::{Error, SemanticParser};
use merman_model::config::MermaidConfig;
use merman_model::resources::InputResourcePolicy;
use merman_model::{OperationControl, ParsedSemanticDiagram, SemanticDiagramModel};
use serde_json::json;

/// The size of the card that holds an unconverted diagram.
const BLOCK_CARD_SIZE: (f64, f64) = (900.0, 640.0);
const MIN_CARD_WIDTH: f64 = 80.0;
/// The statements that add no node, edge or text, so that an invalid one need not fail the import.
const IGNORABLE_STATEMENTS: [&str; 7] = ["style ", "linkStyle ", "classDef ", "click ", "skinparam ", "//", "# "];
/// A larger source with syntax errors is not repaired, which bounds the time until its error.
const MAX_REPAIRED_BYTES: usize = 200_000;
/// Each ignored statement costs another parse.
const MAX_IGNORED_STATEMENTS: usize = 50;

/// Converts a diagram, bare or in the first `mermaid` code block of a Markdown text.
pub(super) fn convert(source: &str, options: &ImportOptions, builder: &mut Builder) -> Result<(), ImportError> {
    if let Some(language) = detect_other_language(source) {
        return Err(ImportError::new(format!(
            "The source is {language}, which cannot be imported. Rewrite it as Mermaid, such as \"flowchart LR\" \
             followed by lines like \"a --> b\", or as a Markdown outline."
        )));
    }
    // The parser rejects no-break spaces, and spaces after a subgraph's quoted title.
    let source = source.replace('\u{a0}', " ").split('\n').map(str::trim_end).collect::<Vec<_>>().join("\n");
    let is_bare = Header::find(&source).is_some_and(|header| header.is_mermaid());
    let mut blocks = if is_bare { Vec::new() } else { list_code_blocks(&source) };
    blocks.retain(|block| block.language == "mermaid" || block.is_whole_source);
    if blocks.len() > 1 {
        builder.warnings.push(Warning::IgnoredBlocks { count: blocks.len() - 1 });
    }
    let range = blocks.first().map_or(0..source.len(), |block| block.code.clone());
    // Front matter is recognised only at the very start.
    let leading_blank_lines = source[range.clone()].len() - source[range.clone()].trim_start_matches('\n').len();
    let range = range.start + leading_blank_lines..range.end;
    let (code, first_line) = (&source[range.clone()], source[..range.start].matches('\n').count() + 1);
    let header = Header::find(code).ok_or_else(error::create_empty_source_error)?;
    let kind = header.get_diagram_type().ok_or_else(|| error::create_header_error(&header, code, first_line))?;
    if kind == DiagramType::Other {
        builder.warnings.push(Warning::UnconvertedDiagram { keyword: header.keyword.to_owned() });
        let card = Node::text(builder.generate_id("diagram"), format_code_block("mermaid", code.trim_end()));
        return builder.add_positioned_node(card.sized(BLOCK_CARD_SIZE.0, BLOCK_CARD_SIZE.1), None);
    }
    let parsed = parse_leniently(code, &header, kind, first_line, builder)?;
    if !parsed.metadata.config.is_empty_object() {
        builder.record_dropped(Feature::Configuration, "");
    }
    if code.lines().any(|line| ["accTitle", "accDescr"].iter().any(|key| line.trim_start().starts_with(key))) {
        builder.record_dropped(Feature::AccessibleText, "");
    }
    set_title(parsed.metadata.title.as_deref(), builder);
    match &parsed.model {
        SemanticDiagramModel::Flowchart(chart) => flowchart::convert(chart, kind == DiagramType::Swimlane, builder),
        SemanticDiagramModel::Sequence(diagram) => sequence::convert(diagram, builder),
        SemanticDiagramModel::State(diagram) => state::convert(diagram, builder),
        SemanticDiagramModel::Class(diagram) => class::convert(diagram, builder),
        SemanticDiagramModel::Er(diagram) => entity_relationship::convert(diagram, builder),
        SemanticDiagramModel::Mindmap(map) => mindmap::convert(map, options.max_depth, builder),
        SemanticDiagramModel::Kanban(board) => {
            kanban::convert(board, parsed.metadata.config.get_str("kanban.ticketBaseUrl"), builder)
        }
        SemanticDiagramModel::Timeline(timeline) => timeline::convert(timeline, builder),
        SemanticDiagramModel::QuadrantChart(chart) => quadrant::convert(chart, builder),
        _ => Err(error::create_header_error(&header, code, first_line)),
    }
}

/// Parses `code`, and if that fails, parses it again with its common mistakes repaired.
fn parse_leniently(
    code: &str,
    header: &Header,
    kind: DiagramType,
    first_line: usize,
    builder: &mut Builder,
) -> Result<ParsedSemanticDiagram, ImportError> {
    let (preamble, body) = code.split_at(header.offset);
    let header_line = first_line + preamble.matches('\n').count();
    let is_flowchart = matches!(kind, DiagramType::Flowchart | DiagramType::Swimlane);
    let parse_body = |body: &str| {
        let masked_code = preamble.to_owned() + &mask::mask_label_text(body, kind);
        parse(&masked_code).map_err(|error| error::convert_parse_error(&error, &masked_code, code, first_line, kind))
    };
    let mut repaired = repair::repair_misread_statements(body, header, kind);
    let mut result = parse_body(&repaired);
    if result.as_ref().is_err_and(|error| !error.too_large) && body.len() <= MAX_REPAIRED_BYTES {
        repaired = repair::repair_rejected_statements(&repaired, kind);
        result = parse_body(&repaired);
    }
    let (mut ignored_lines, mut retry_count) = (Vec::new(), 0);
    while let Err(ImportError { position: Some((line, _)), .. }) = result
        && retry_count < MAX_IGNORED_STATEMENTS.min(MAX_SOURCE_BYTES / body.len())
        && let Some(index) = line.checked_sub(header_line).filter(|&index| index > 0)
    {
        let mut lines: Vec<&str> = repaired.split('\n').collect();
        let statement = lines.get_mut(index).map(std::mem::take).unwrap_or_default().trim_start();
        if let Some(title) = statement.strip_prefix("title ").or(statement.strip_prefix("title:")) {
            set_title(Some(title.trim().trim_matches('"')), builder);
        } else if IGNORABLE_STATEMENTS.iter().any(|keyword| statement.starts_with(keyword)) && !statement.contains("--")
        {
            ignored_lines.push(line);
        } else {
            break;
        }
        retry_count += 1;
        repaired = lines.join("\n");
        result = parse_body(&repaired);
    }
    let parsed = result?;
    let changed_lines =
        body.split('\n').zip(repaired.split('\n')).zip(header_line..).filter(|((old, new), _)| old != new);
    let lines: Vec<usize> = changed_lines.map(|(_, line)| line).filter(|line| !ignored_lines.contains(line)).collect();
    if !ignored_lines.is_empty() {
        builder.warnings.push(Warning::IgnoredStatements { lines: ignored_lines });
    }
    if !lines.is_empty() {
        builder.warnings.push(Warning::RepairedSyntax { lines });
    }
    if is_flowchart && let Some((index, word)) = repair::find_ambiguous_link(body) {
        builder.warnings.push(Warning::AmbiguousLink { line: header_line + index, word });
    }
    Ok(parsed)
}

fn parse(code: &str) -> Result<ParsedSemanticDiagram, Error> {
    let limits = MermaidConfig::from_value(json!({ "maxEdges": MAX_ELEMENTS }));
    let control = OperationControl::new().with_input_resource_policy(InputResourcePolicy::default());
    SemanticParser::new().with_site_config(limits).parse_diagram_controlled_sync(code, &control)?
}

/// A `title` statement takes precedence over the front matter's title.
fn set_title(title: Option<&str>, builder: &mut Builder) {
    let title = title.map(|title| Label::parse(title).to_single_line()).filter(|title| !title.is_empty());
    builder.title = title.or(builder.title.take());
}

fn parse_direction(direction: &str) -> Direction {
    match direction {
        "LR" | ">" => Direction::Right,
        "RL" | "<" => Direction::Left,
        "BT" | "^" => Direction::Up,
        _ => Direction::Down,
    }
}

/// A text card with centred text.
fn create_card(id: impl Into<String>, markdown: impl Into<String>, shape: Shape) -> Node {
    let mut card = Node::text(id, markdown);
    if let Some(name) = shape.name() {
        style::set_attribute(&mut card.extra, "shape", name);
    }
    style::set_attribute(&mut card.extra, "textAlign", "center");
    card
}

/// `markdown` as a link to `url`. If `url` cannot be a link, that is recorded for the node `id`.
fn add_link(markdown: String, url: Option<&str>, id: &str, builder: &mut Builder) -> String {
    let Some(url) = url.map(unmask_text) else { return markdown };
    // A link can neither contain another nor span blocks.
    let link = match markdown.contains("](") || markdown.contains("\n\n") || markdown.starts_with("- ") {
        true => format_link("link", &url).map(|link| format!("{markdown}\n\n{link}")),
        false => format_link(&markdown, &url),
    };
    link.unwrap_or_else(|| {
        builder.record_dropped(Feature::Link, id);
        markdown
    })
}

/// Adds a note card in the group `parent`, with a dotted line to the node `target_id`, if there is one.
fn add_note(
    text: &str,
    target_id: Option<&str>,
    parent: Option<String>,
    builder: &mut Builder,
) -> Result<(), ImportError> {
    let id = builder.generate_id(&target_id.map_or("note".to_owned(), |target| format!("{target}_note")));
    let mut card = Node::text(&id, Label::parse(text).record_dropped_features(&id, builder).to_markdown());
    style::set_attribute(&mut card.extra, "border", "dashed");
    let pending = builder.add_node(card)?;
    (pending.parent, pending.palette_color) = (parent, Some(YELLOW));
    let Some(target_id) = target_id else { return Ok(()) };
    let mut edge: Edge = builder.create_edge(target_id, &id).ends(End::None, End::None);
    style::set_attribute(&mut edge.extra, "path", "dotted");
    builder.add_edge(edge, Some(YELLOW))
}

/// A borderless card that is just large enough for its text.
fn create_caption(id: impl Into<String>, markdown: impl Into<String>) -> Node {
    let mut card = Node::text(id, markdown);
    style::set_attribute(&mut card.extra, "border", "invisible");
    shrink_to_text(card)
}

/// `card` at the smallest size that shows its text in as few lines as the usual size does.
fn shrink_to_text(card: Node) -> Node {
    let (mut width, height) = size::fit_node(&card, None, None);
    let min_width = MIN_CARD_WIDTH.max(width - 80.0);
    while width > min_width && size::fit_node(&card, Some(width - 20.0), None).1 <= height {
        width -= 20.0;
    }
    // Obsidian reduces a card's vertical padding before it clips the text.
    card.sized(width, height - 10.0)
}
