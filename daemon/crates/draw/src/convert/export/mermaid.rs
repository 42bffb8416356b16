//! A canvas as a Mermaid flowchart.

use super::order::compute_reading_order;
use super::{Export, get_node_text, list_common_warnings, resolve_edges};
use crate::convert::warning::record_dropped;
use crate::convert::{Feature, Warning};
use crate::style::{self, Shape};
use crate::text;
use canvas::{Canvas, Content, Edge, End, Node};
use foldhash::HashSet;
use pulldown_cmark::{Event, Options, Parser, Tag};
use std::fmt::Write;

/// Mermaid's default `maxEdges` and `maxTextSize`.
const MERMAID_MAX_EDGES: usize = 500;
const MERMAID_MAX_CHARACTERS: usize = 50_000;
/// Mermaid looks for these words anywhere in a line, also inside ids and quoted labels.
const UNQUOTABLE_WORDS: [&str; 3] = ["direction", "style", "classDef"];

/// An id that is one of these, or starts like one, would be read as syntax.
const KEYWORDS: &[&str] = &[
    "acc",
    "call",
    "class",
    "click",
    "default",
    "direction",
    "end",
    "flowchart",
    "graph",
    "href",
    "interpolate",
    "linkstyle",
    "style",
    "subgraph",
    "swimlane",
];

/// Groups become subgraphs, and cards keep their text, link targets, shapes and colours.
pub fn to_mermaid(canvas: &Canvas) -> Export {
    let names = assign_names(canvas);
    let mut warnings = list_common_warnings(canvas);
    let mut chart = format!("flowchart {}\n", detect_direction(canvas));
    let mut click_statements = String::new();
    let mut open_count = 0;
    let format_indent = |depth: usize| "    ".repeat(depth.min(12) + 1);
    let mut close_subgraphs = |chart: &mut String, depth: usize, opens_subgraph: bool| {
        for closed in (depth..open_count).rev() {
            _ = writeln!(chart, "{}end", format_indent(closed));
        }
        open_count = depth + usize::from(opens_subgraph);
    };
    for (index, depth) in compute_reading_order(canvas, &canvas.parents()) {
        let node = &canvas.nodes[index];
        close_subgraphs(&mut chart, depth, node.is_group());
        let (label, url) = extract_label(node, &mut warnings);
        _ = writeln!(
            chart,
            "{}{}",
            format_indent(depth),
            format_declaration(node, &names[index], &quote_label(&label))
        );
        if let Some(url) = url {
            _ = writeln!(click_statements, "    click {} \"{url}\"", names[index]);
        }
    }
    close_subgraphs(&mut chart, 0, false);
    for (edge, from, to) in resolve_edges(canvas) {
        let (from, to) = if (edge.from_end, edge.to_end) == (End::Arrow, End::None) { (to, from) } else { (from, to) };
        _ = writeln!(chart, "    {} {} {}", names[from], format_link(edge), names[to]);
    }
    for (node, name) in canvas.nodes.iter().zip(&names) {
        if let Some(rgb) = node.color.as_ref().and_then(|color| style::resolve_color(color, &style::PRESETS)) {
            let tint = style::mix_colors(rgb, [255; 3], 0.12);
            _ = writeln!(
                chart,
                "    style {name} fill:{},stroke:{},color:#222222",
                style::format_hex(tint),
                style::format_hex(rgb)
            );
        }
    }
    for (number, (edge, ..)) in resolve_edges(canvas).enumerate() {
        if let Some(rgb) = edge.color.as_ref().and_then(|color| style::resolve_color(color, &style::PRESETS)) {
            _ = writeln!(chart, "    linkStyle {number} stroke:{}", style::format_hex(rgb));
        }
    }
    chart += &click_statements;
    if resolve_edges(canvas).count() > MERMAID_MAX_EDGES {
        warnings.push(Warning::MermaidLimit { setting: "maxEdges", limit: MERMAID_MAX_EDGES });
    }
    if chart.encode_utf16().nth(MERMAID_MAX_CHARACTERS).is_some() {
        warnings.push(Warning::MermaidLimit { setting: "maxTextSize", limit: MERMAID_MAX_CHARACTERS });
    }
    Export { text: chart, warnings }
}

/// Each node's own id where Mermaid can read it, and otherwise one made from its index.
fn assign_names(canvas: &Canvas) -> Vec<String> {
    let ids: HashSet<&str> = canvas.nodes.iter().map(|node| node.id.as_str()).collect();
    let mut used = HashSet::default();
    let choose_name = |(index, node): (usize, &Node)| {
        let lower = node.id.to_ascii_lowercase();
        let is_identifier = lower.starts_with(|first: char| first.is_ascii_alphabetic())
            && lower.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_generated = lower.len() == 16 && lower.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_syntax = matches!(node.id.as_str(), "o" | "x" | "v")
            || KEYWORDS.iter().any(|keyword| lower.starts_with(keyword))
            || UNQUOTABLE_WORDS.iter().any(|word| node.id.contains(word));
        if is_identifier && !is_generated && !is_syntax && used.insert(node.id.clone()) {
            return node.id.clone();
        }
        let mut name = format!("n{}", index + 1);
        while ids.contains(name.as_str()) {
            name.push('_');
        }
        name
    };
    canvas.nodes.iter().enumerate().map(choose_name).collect()
}

/// The direction in which most edges point.
fn detect_direction(canvas: &Canvas) -> &'static str {
    let mut direction_counts = [0; 4];
    for (_, from, to) in resolve_edges(canvas) {
        let (from, to) = (canvas.nodes[from].rect, canvas.nodes[to].rect);
        let directions = [to.bottom() <= from.y, to.right() <= from.x, to.x >= from.right(), to.y >= from.bottom()];
        for (count, is_match) in direction_counts.iter_mut().zip(directions) {
            *count += usize::from(is_match);
        }
    }
    ["BT", "RL", "LR", "TD"]
        .into_iter()
        .zip(direction_counts)
        .max_by_key(|&(_, count)| count)
        .map_or("TD", |(direction, _)| direction)
}

/// A node's plain text, and the URL for its `click` statement. Any other link target is a further line of the text.
fn extract_label(node: &Node, warnings: &mut Vec<Warning>) -> (String, Option<String>) {
    let source = get_node_text(node);
    // The plain text of a longer card would be truncated.
    if !matches!(node.content, Content::Text { .. }) || source.len() > text::MAX_SOURCE_BYTES {
        return (source, None);
    }
    let mut label = text::to_plain_text(&source);
    let visible_source = notes::strip_hidden_text(&source);
    if visible_source.split_whitespace().ne(source.trim_start_matches('\u{feff}').split_whitespace()) {
        record_dropped(warnings, Feature::HiddenText, &node.id);
    }
    let mut targets = list_link_targets(&visible_source);
    targets.retain(|target| !label.contains(target.as_str()));
    if let [url] = &targets[..]
        && url.starts_with("http")
        && url.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"<>;\\".contains(&byte))
    {
        return (label, targets.pop());
    }
    targets.iter().for_each(|target| label.extend(["\n", target]));
    (label, None)
}

/// The distinct targets of the links and images.
fn list_link_targets(markdown: &str) -> Vec<String> {
    if !markdown.contains('[') {
        return Vec::new();
    }
    let mut seen = HashSet::default();
    let targets = Parser::new_ext(markdown, Options::ENABLE_WIKILINKS).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    });
    targets.filter(|target| !target.starts_with("data:") && seen.insert(target.clone())).collect()
}

/// Plain text as a quoted label, with entities for every character that Mermaid would interpret.
fn quote_label(text: &str) -> String {
    let mut label = String::from('"');
    let last_colon = text.rfind(':');
    for (offset, character) in text.char_indices() {
        let rest = &text[offset..];
        let ends_word = rest.chars().nth(1).is_none_or(|next| next == ' ');
        let is_syntax = match character {
            '#' | '&' | '%' => !ends_word || text[..offset].ends_with('%'),
            '<' | '>' | '`' | '\\' | '*' | '$' => true,
            // Mermaid uses these two in its placeholders for entities.
            'ﬂ' | '¶' => true,
            ':' => rest.starts_with(":fa-"),
            '_' => rest.starts_with("__"),
            _ => {
                UNQUOTABLE_WORDS.iter().any(|word| rest.starts_with(word))
                    && is_unquotable(rest, last_colon > Some(offset))
            }
        };
        match character {
            '\n' => label.push_str("<br>"),
            '"' => label.push_str("#quot;"),
            _ if is_syntax => _ = write!(label, "#{};", character as u32),
            _ if character.is_control() => label.push(' '),
            _ => label.push(character),
        }
    }
    // Mermaid rejects an empty label.
    label + if text.is_empty() { " \"" } else { "\"" }
}

/// Whether Mermaid would take the word that `text` starts with for a `direction` or style statement.
fn is_unquotable(text: &str, has_colon: bool) -> bool {
    match text.strip_prefix("direction") {
        Some(rest) => ["TB", "TD", "BT", "LR", "RL"].iter().any(|name| rest.trim_start().starts_with(name)),
        None => has_colon,
    }
}

fn format_declaration(node: &Node, name: &str, label: &str) -> String {
    match Shape::from_node(node) {
        _ if node.is_group() => format!("subgraph {name}[{label}]"),
        Shape::Rectangle => format!("{name}[{label}]"),
        Shape::Pill => format!("{name}([{label}])"),
        Shape::Diamond => format!("{name}{{{label}}}"),
        Shape::Parallelogram => format!("{name}[/{label}/]"),
        Shape::Circle => format!("{name}(({label}))"),
        Shape::PredefinedProcess => format!("{name}[[{label}]]"),
        Shape::Document => format!("{name}[{label}]@{{ shape: doc }}"),
        Shape::Database => format!("{name}[({label})]"),
    }
}

fn format_link(edge: &Edge) -> String {
    let is_dotted =
        matches!(style::get_attribute(&edge.extra, "path"), Some("dotted" | "short-dashed" | "long-dashed"));
    let arrow = match (edge.from_end, edge.to_end, is_dotted) {
        (End::None, End::None, false) => "---",
        (End::None, End::None, true) => "-.-",
        (End::Arrow, End::Arrow, false) => "<-->",
        (End::Arrow, End::Arrow, true) => "<-.->",
        (.., false) => "-->",
        (.., true) => "-.->",
    };
    match edge.label.as_deref().map(str::trim).filter(|label| !label.is_empty()) {
        Some(label) => format!("{arrow}|{}|", quote_label(label)),
        None => arrow.to_owned(),
    }
}
