//! Recognises a source's language from its first lines.

use super::{SourceFormat, normalize_newlines};
use crate::text::strip_front_matter;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use std::ops::Range;

/// The header keywords of the Mermaid diagrams that become cards, without a `-beta`, `-v2` or `-elk` suffix.
const CONVERTED_TYPES: &[(&str, DiagramType)] = &[
    ("flowchart", DiagramType::Flowchart),
    ("graph", DiagramType::Flowchart),
    ("swimlane", DiagramType::Swimlane),
    ("sequenceDiagram", DiagramType::Sequence),
    ("stateDiagram", DiagramType::State),
    ("classDiagram", DiagramType::Class),
    ("erDiagram", DiagramType::EntityRelationship),
    ("mindmap", DiagramType::Mindmap),
    ("kanban", DiagramType::Kanban),
    ("timeline", DiagramType::Timeline),
    ("quadrantChart", DiagramType::Quadrant),
];

const OTHER_TYPES: &str = "agentflow architecture block C4Component C4Container C4Context C4Deployment C4Dynamic cynefin \
    eventmodeling gantt gitGraph info ishikawa journey packet pie radar railroad railroad-abnf railroad-ebnf railroad-peg \
    requirement requirementDiagram sankey treemap treeView usecase venn wardley xychart zenuml";

/// The words that may follow the keyword in a header line.
const HEADER_ARGUMENTS: &str = "TB TD BT LR RL title showData showInfo horizontal vertical";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DiagramType {
    Flowchart,
    Swimlane,
    Sequence,
    State,
    Class,
    EntityRelationship,
    Mindmap,
    Kanban,
    Timeline,
    Quadrant,
    /// A Mermaid diagram that is not converted to cards.
    Other,
}

/// The first line of Mermaid code after its front matter, directives and comments.
pub(super) struct Header<'a> {
    /// The byte offset of `line` in the code.
    pub offset: usize,
    pub line: &'a str,
    pub keyword: &'a str,
}

impl<'a> Header<'a> {
    /// `None` if the code has no such line.
    pub fn find(code: &'a str) -> Option<Self> {
        let mut rest = strip_front_matter(code.trim_start()).trim_start();
        while rest.starts_with("%%") {
            let directive_end = rest.starts_with("%%{").then(|| rest.split_once("}%%")).flatten();
            rest = directive_end.or_else(|| rest.split_once('\n'))?.1.trim_start();
        }
        let line = rest.lines().next()?.trim_end();
        let keyword = line.split(|c: char| c.is_whitespace() || matches!(c, ';' | ':' | '{')).next()?;
        Some(Self { offset: code.len() - rest.len(), line, keyword })
    }

    /// The known keyword that matches in any letter case, and its type.
    fn find_keyword(&self) -> Option<(&'static str, DiagramType)> {
        let suffixes = ["-beta", "-v2", "-elk"];
        let name = suffixes.iter().find_map(|suffix| self.keyword.strip_suffix(suffix)).unwrap_or(self.keyword);
        let mut known =
            CONVERTED_TYPES.iter().copied().chain(OTHER_TYPES.split(' ').map(|name| (name, DiagramType::Other)));
        known.find(|&(keyword, kind)| {
            keyword == name || (kind != DiagramType::Other && keyword.eq_ignore_ascii_case(name))
        })
    }

    pub fn get_diagram_type(&self) -> Option<DiagramType> {
        self.find_keyword().map(|(_, kind)| kind)
    }

    /// The keyword in the letter case that Mermaid requires.
    pub fn get_canonical_keyword(&self) -> String {
        let name = self.find_keyword().map_or("", |(name, _)| name);
        name.to_owned() + &self.keyword[name.len()..]
    }

    /// Whether the line is a Mermaid header, as opposed to prose that starts with "graph" or "timeline".
    pub fn is_mermaid(&self) -> bool {
        let mut words = self.line[self.keyword.len()..].split([' ', '\t', ';', ':']).filter(|word| !word.is_empty());
        let is_argument = |word: &str| {
            word.starts_with("%%") || HEADER_ARGUMENTS.split(' ').any(|known| known.eq_ignore_ascii_case(word))
        };
        let Some((name, _)) = self.find_keyword() else { return false };
        let is_english_word = self.keyword.len() == name.len() && name.bytes().all(|byte| byte.is_ascii_lowercase());
        // A capitalised "Timeline" on a line of its own is a title.
        !is_english_word || words.next().map_or(self.keyword == name, is_argument)
    }
}

/// A fenced code block.
pub(super) struct CodeBlock {
    /// In lower case.
    pub language: String,
    pub code: Range<usize>,
    /// Whether the source has nothing else.
    pub is_whole_source: bool,
}

pub(super) fn list_code_blocks(source: &str) -> Vec<CodeBlock> {
    let mut blocks = Vec::new();
    if !source.contains("```") && !source.contains("~~~") {
        return blocks;
    }
    let mut events = Parser::new(source).into_offset_iter();
    while let Some((event, range)) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event {
            let lines = events.by_ref().map_while(|(event, range)| matches!(event, Event::Text(_)).then_some(range));
            blocks.push(CodeBlock {
                language: info.split_whitespace().next().unwrap_or_default().to_lowercase(),
                code: lines.reduce(|first, last| first.start..last.end).unwrap_or(range.end..range.end),
                is_whole_source: source[..range.start].trim().is_empty() && source[range.end..].trim().is_empty(),
            });
        }
    }
    blocks
}

/// [`SourceFormat::Mermaid`] for diagram code, bare or as the only fenced block, and otherwise Markdown.
///
/// Code in another diagram language, or Mermaid without its header, also counts as Mermaid, whose importer then
/// returns an error that names the cause.
pub fn detect_format(source: &str) -> SourceFormat {
    let source = normalize_newlines(source.trim_start_matches('\u{feff}')).replace('\u{a0}', " ");
    let block = list_code_blocks(&source).pop().filter(|block| block.is_whole_source);
    let code = block.as_ref().map_or(&*source, |block| &source[block.code.clone()]);
    let starts_with_link = |header: &Header| {
        let mut ends = ["-->", "->>"].iter().filter_map(|arrow| header.line.split_once(arrow));
        header.line.starts_with(char::is_alphanumeric)
            && ends.any(|(from, _)| !from.split(['[', '(', '{']).next().unwrap_or(from).trim().contains(' '))
    };
    let is_diagram = block.as_ref().is_some_and(|block| block.language == "mermaid")
        || Header::find(code).is_some_and(|header| header.is_mermaid() || starts_with_link(&header))
        || detect_other_language(&source).is_some();
    if is_diagram { SourceFormat::Mermaid } else { SourceFormat::Markdown }
}

/// The name of the source's language, if it is a diagram language other than Mermaid.
pub(super) fn detect_other_language(source: &str) -> Option<&'static str> {
    let block = list_code_blocks(source).pop().filter(|block| block.is_whole_source);
    match block.as_ref().map(|block| block.language.as_str()) {
        Some("dot" | "graphviz") => return Some("Graphviz DOT"),
        Some("plantuml" | "puml") => return Some("PlantUML"),
        Some("d2") => return Some("D2"),
        _ => {}
    }
    let code = block.map_or(source, |block| &source[block.code]).trim();
    let is_comment = |line: &str| line.is_empty() || ["//", "/*", "* ", "*/", "'"].iter().any(|s| line.starts_with(s));
    let mut lines = code.lines().map(str::trim).skip_while(|line| is_comment(line));
    let first_line = lines.next()?;
    let opens_block = code.ends_with('}') && (first_line.contains('{') || lines.next() == Some("{"));
    let words: Vec<&str> = first_line.split('{').next()?.split_whitespace().take(2).collect();
    let has_mermaid_direction = Header::find(code).is_some_and(|header| header.is_mermaid() && words.len() > 1);
    Some(match words[..] {
        ["digraph" | "graph", ..] | ["strict", "digraph" | "graph"] if opens_block && !has_mermaid_direction => {
            "Graphviz DOT"
        }
        ["workspace", ..] if opens_block => "Structurizr DSL",
        ["Table" | "Project", _] if opens_block => "DBML",
        ["direction:", "up" | "down" | "left" | "right"] => "D2",
        _ if first_line.starts_with("@start") => "PlantUML",
        _ if first_line.starts_with("\\begin{tikzpicture}") => "TikZ",
        _ if first_line.starts_with("<mxfile") || first_line.starts_with("<mxGraphModel") => "draw.io XML",
        _ if first_line.starts_with("<svg") => "SVG",
        _ if first_line.starts_with("<?xml") => "XML",
        _ if code.starts_with('{') && serde_json::from_str::<serde::de::IgnoredAny>(code).is_ok() => "JSON",
        _ => return None,
    })
}
