//! Mermaid errors with a position and a remedy.

use crate::convert::detect::{DiagramType, Header};
use crate::convert::{ImportError, MAX_ELEMENTS};
use merman_core::Error;

const HEADER_REMEDY: &str = "Start with one of flowchart, sequenceDiagram, stateDiagram-v2, classDiagram, erDiagram, \
    swimlane-beta, mindmap, kanban, timeline or quadrantChart, such as \"flowchart TD\", or import the text as Markdown.";

pub(super) fn create_empty_source_error() -> ImportError {
    ImportError::new(format!("The Mermaid source is empty. {HEADER_REMEDY}"))
}

/// `first_line` is the number of the first line of `code` in the source.
pub(super) fn create_header_error(header: &Header, code: &str, first_line: usize) -> ImportError {
    let keyword = &header.keyword[..header.keyword.floor_char_boundary(40)];
    let cause = format!("\"{keyword}\" is not a diagram type");
    create_positioned_error(code, get_position(code, header.offset), first_line, &cause, HEADER_REMEDY)
}

/// `error` refers to `masked_code`, which has the same lines and columns as `code`.
pub(super) fn convert_parse_error(
    error: &Error,
    masked_code: &str,
    code: &str,
    first_line: usize,
    kind: DiagramType,
) -> ImportError {
    let (cause, span) = match error {
        Error::OperationResourceTerminal(_) => return ImportError::exceeds_limit("a Mermaid diagram can hold"),
        Error::DiagramParse { diagnostic, .. } if diagnostic.message().contains("maxEdges") => {
            return ImportError::exceeds_limit(format_args!("{MAX_ELEMENTS} edges"));
        }
        Error::DiagramParse { diagnostic, .. } if diagnostic.message().contains("pre-admission limit") => {
            return ImportError::exceeds_limit("a Mermaid diagram can hold");
        }
        Error::DiagramParse { diagnostic, .. } | Error::SourceConfig { diagnostic } => {
            let help = diagnostic.help().map(|help| format!(" ({help})")).unwrap_or_default();
            (format!("{}{help}", diagnostic.message()), diagnostic.span())
        }
        Error::MalformedFrontMatter { span } | Error::InvalidFrontMatterYaml { span, .. } => (error.to_string(), *span),
        _ => (error.to_string(), None),
    };
    let cause = super::unmask_text(cause[..cause.floor_char_boundary(400)].trim_end_matches('.'));
    let remedy = get_remedy(kind);
    let offset = span.map_or_else(|| find_failing_line(error, masked_code), |span| span.start);
    let offset = masked_code.floor_char_boundary(offset.min(masked_code.trim_end().len()));
    create_positioned_error(code, get_position(masked_code, offset), first_line, &cause, remedy)
}

/// For an error without a span: the offset of the first statement with which a prefix of `code` gives the same error.
fn find_failing_line(error: &Error, code: &str) -> usize {
    let message = error.to_string();
    let line_ends: Vec<usize> = code.match_indices('\n').map(|(offset, _)| offset + 1).collect();
    let has_error = |end: usize| super::parse(&code[..end]).is_err_and(|other| other.to_string() == message);
    let start = line_ends[..line_ends.partition_point(|&end| !has_error(end))].last().map_or(0, |&end| end);
    code.len() - code[start..].trim_start().len()
}

/// The zero-based line and column of a byte offset.
fn get_position(code: &str, offset: usize) -> (usize, usize) {
    let line_start = code[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    (code[..offset].matches('\n').count(), code[line_start..offset].chars().count())
}

fn create_positioned_error(
    code: &str,
    (line_index, column_index): (usize, usize),
    first_line: usize,
    cause: &str,
    remedy: &str,
) -> ImportError {
    let text = code.lines().nth(line_index).unwrap_or_default();
    let excerpt: String = text.chars().skip(column_index.saturating_sub(60)).take(120).collect();
    let (line, column) = (first_line + line_index, column_index + 1);
    let message =
        format!("Mermaid error at line {line}, column {column}: {cause}. {remedy} The line reads: {}", excerpt.trim());
    ImportError { position: Some((line, column)), ..ImportError::new(message.replace(char::is_control, " ")) }
}

fn get_remedy(kind: DiagramType) -> &'static str {
    match kind {
        DiagramType::Flowchart | DiagramType::Swimlane => {
            "Write a link as a[\"Text\"] -->|\"label\"| b, with ids without spaces, and close each subgraph with end."
        }
        DiagramType::Sequence => "Write a message as A->>B: text, and close each loop, alt, opt, par and box with end.",
        DiagramType::State => "Write a transition as A --> B: text, and name a state with state \"Text\" as A.",
        DiagramType::Class => "Write a relation as A <|-- B : text, and members inside class A { }.",
        DiagramType::EntityRelationship => {
            "Write a relationship as A ||--o{ B : \"text\", and an attribute as type name PK \"comment\"."
        }
        DiagramType::Mindmap => "Use one root, indent each child below its parent, and quote text as id[\"Text\"].",
        DiagramType::Kanban => "Indent each card below its column, and quote text as id[\"Text\"].",
        DiagramType::Timeline => "Write each entry as period : event : event.",
        DiagramType::Quadrant => "Write a point as Name: [0.3, 0.6], with both numbers from 0 to 1.",
        DiagramType::Other => HEADER_REMEDY,
    }
}
