//! Rewrites the mistakes that authors commonly make, so that a diagram parses as it was meant.
//!
//! A repair never adds or removes a line, and most replace one character by its mask, so error positions stay valid.

mod flowchart;
mod sequence;

pub(super) use flowchart::find_ambiguous_link;

use super::mask::{DELETED, mask};
use crate::convert::detect::{DiagramType, Header};

/// Repairs what Mermaid would accept but misread. `body` starts with `header`.
pub(super) fn repair_misread_statements(body: &str, header: &Header, kind: DiagramType) -> String {
    let is_flowchart = matches!(kind, DiagramType::Flowchart | DiagramType::Swimlane);
    let (arguments, rest) = body[header.keyword.len()..].split_at(header.line.len() - header.keyword.len());
    let is_direction = is_flowchart && arguments.trim_matches([' ', ';']).len() == 2;
    let arguments = if is_direction { arguments.to_ascii_uppercase() } else { arguments.to_owned() };
    let body = format!("{}{arguments}{rest}", header.get_canonical_keyword());
    let mut is_in_note = false;
    map_statements(&body, is_flowchart, |statement| match kind {
        _ if is_flowchart => flowchart::repair_link_labels(statement),
        DiagramType::State => {
            is_in_note =
                (is_in_note || (statement.starts_with("note ") && !statement.contains(':'))) && statement != "end note";
            if is_in_note { statement.to_owned() } else { repair_transition(statement) }
        }
        DiagramType::Mindmap | DiagramType::Kanban if has_parenthetical(statement) => repair_tree_item(statement),
        _ => statement.to_owned(),
    })
}

/// Repairs `body`, which starts with the header line and did not parse.
pub(super) fn repair_rejected_statements(body: &str, kind: DiagramType) -> String {
    if kind == DiagramType::Sequence {
        return sequence::repair_activations(&map_statements(
            &sequence::join_wrapped_text(body),
            false,
            sequence::repair_note,
        ));
    }
    let is_flowchart = matches!(kind, DiagramType::Flowchart | DiagramType::Swimlane);
    let mut is_in_block = false;
    map_statements(body, is_flowchart, |statement| {
        let is_balanced = statement.matches('{').count() == statement.matches('}').count();
        let repaired = match kind {
            _ if is_flowchart => flowchart::repair_statement(statement),
            DiagramType::Mindmap | DiagramType::Kanban => repair_tree_item(statement),
            DiagramType::State => repair_text_after_colon(statement, ":;"),
            DiagramType::Class if is_in_block && is_balanced => mask_characters(statement, "{}"),
            DiagramType::Class if !is_in_block => repair_class_declaration(statement),
            DiagramType::EntityRelationship if is_in_block => repair_attribute(statement),
            DiagramType::EntityRelationship => repair_relationship(statement),
            DiagramType::Quadrant => repair_quadrant_statement(statement),
            _ => statement.to_owned(),
        };
        let opens_block = statement.ends_with('{') && !statement.starts_with("namespace ");
        is_in_block = opens_block || (is_in_block && (is_balanced || !statement.ends_with('}')));
        repaired
    })
}

/// Applies `repair` to each line after the header, without its indent. Comments are skipped, and with
/// `has_multiline_labels` so are the lines of a quoted label that spans several.
fn map_statements(body: &str, has_multiline_labels: bool, mut repair: impl FnMut(&str) -> String) -> String {
    let mut is_in_label = false;
    let lines = body.split('\n').enumerate().map(|(index, line)| {
        let statement = line.trim_start();
        if index == 0 || statement.starts_with("%%") {
            return line.to_owned();
        }
        let was_in_label = is_in_label;
        if has_multiline_labels && !statement.matches('"').count().is_multiple_of(2) {
            is_in_label = !is_in_label
                && statement.rsplit_once('"').is_some_and(|(before, _)| before.ends_with(['[', '(', '{', '|']));
        }
        match was_in_label || is_in_label {
            true => line.to_owned(),
            false => line[..line.len() - statement.len()].to_owned() + &repair(statement),
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn mask_characters(text: &str, characters: &str) -> String {
    text.chars().map(|character| if characters.contains(character) { mask(character) } else { character }).collect()
}

/// Masks the quotes inside a quoted label, or the delimiters inside an unquoted one.
fn repair_label(label: &str) -> String {
    let (start, end) = (label.len() - label.trim_start().len(), label.trim_end().len());
    let mask_text =
        |text: &str, characters| mask_characters(&text.replace("\\\"", &format!("{DELETED}\"")), characters);
    match label.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(text) => format!("{}\"{}\"{}", &label[..start], mask_text(text, "\""), &label[end..]),
        // After `[`, a slash would start a parallelogram.
        None if label.starts_with(['/', '\\']) => mask_text(label, "()[]{}|\"@/\\"),
        None => mask_text(label, "()[]{}|\"@"),
    }
}

/// Whether a mind map's or kanban board's item is text such as `Machine learning (ML)`, of which Mermaid would keep only
/// the part in brackets.
fn has_parenthetical(item: &str) -> bool {
    let Some((prefix, rest)) = item.find(['(', '[']).map(|offset| item.split_at(offset)) else { return false };
    let is_parenthetical =
        prefix.trim_end().contains(' ') || (prefix.ends_with(' ') && rest.starts_with('(') && !rest.starts_with("(("));
    is_parenthetical && !prefix.contains(['"', '{', ')']) && !item.starts_with("::")
}

/// Masks the delimiters inside the text of a mind map's or kanban board's item.
fn repair_tree_item(item: &str) -> String {
    let (text, metadata) = item.split_at(item.find("@{").unwrap_or(item.len()));
    let id_length = text.find(|c: char| c.is_whitespace() || "([{".contains(c)).unwrap_or(text.len());
    match flowchart::find_node_label(&text[id_length..]).filter(|&(.., end)| id_length + end == text.trim_end().len()) {
        _ if item.starts_with("::") => item.to_owned(),
        Some((start, end, _)) => {
            let (start, end) = (id_length + start, id_length + end);
            [&text[..start], &repair_label(&text[start..end]), &text[end..], metadata].concat()
        }
        None => mask_characters(text, "()[]{}") + metadata,
    }
}

/// Masks `characters` in the unquoted label of a transition or relation.
fn repair_text_after_colon(statement: &str, characters: &str) -> String {
    let is_single =
        |&(offset, _): &(usize, &str)| !statement[..offset].ends_with(':') && !statement[offset + 1..].starts_with(':');
    let is_style = ["style ", "classDef ", "click ", "link "].iter().any(|keyword| statement.starts_with(keyword));
    match statement.match_indices(':').find(is_single) {
        Some((offset, _)) if !is_style && statement[..offset].matches('"').count().is_multiple_of(2) => {
            let label = statement[offset + 1..].trim_start();
            let repaired =
                if label.starts_with('"') { repair_label(label) } else { mask_characters(label, characters) };
            statement[..statement.len() - label.len()].to_owned() + &repaired
        }
        _ => statement.to_owned(),
    }
}

/// Reads `Waiting for input --> In-Progress` as two states. Mermaid makes a state of each word.
fn repair_transition(statement: &str) -> String {
    let (ends, label) = statement.split_at(statement.find(':').unwrap_or(statement.len()));
    let Some((from, to)) = ends.split_once("-->").filter(|_| !ends.contains(['"', '{', '%', ';'])) else {
        return statement.to_owned();
    };
    let repair_name = |name: &str| name.replacen(name.trim(), &mask_characters(name.trim(), " -"), 1);
    if to.contains("-->") {
        statement.to_owned()
    } else {
        format!("{}-->{}{label}", repair_name(from), repair_name(to))
    }
}

/// Rewrites `interface A {`, `enum A {` and `abstract class A {`, which are PlantUML.
fn repair_class_declaration(statement: &str) -> String {
    let kinds = [("interface ", "interface"), ("enum ", "enumeration"), ("abstract class ", "abstract")];
    let Some((rest, annotation)) =
        kinds.iter().find_map(|(keyword, kind)| Some((statement.strip_prefix(keyword)?, kind)))
    else {
        return repair_text_after_colon(statement, ":;");
    };
    match rest.ends_with('{') {
        true => format!("class {rest} <<{annotation}>>"),
        false => format!("class {rest} {{ <<{annotation}>> }}"),
    }
}

/// Gives a relationship the label that the grammar requires, as one word.
fn repair_relationship(statement: &str) -> String {
    match !statement.contains(':') && (statement.contains("--") || statement.contains("..")) {
        true => format!("{statement} : \"\""),
        false => repair_text_after_colon(statement, " ,/()'&.+"),
    }
}

/// Reads an attribute that is written like SQL, such as `decimal(10, 2) total PK FK NOT NULL`.
fn repair_attribute(attribute: &str) -> String {
    let (definition, comment) = attribute.split_once('"').unwrap_or((attribute, ""));
    let definition = match (definition.find('('), definition.find(')')) {
        (Some(start), Some(end)) if start < end => {
            [&definition[..start], &mask_characters(&definition[start..end], ", '"), &definition[end..]].concat()
        }
        _ => definition.to_owned(),
    };
    let words: Vec<&str> = definition.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
    let Some(([type_name, name], rest)) = words.split_first_chunk().filter(|_| !definition.contains('}')) else {
        return attribute.to_owned();
    };
    let is_key = |word: &&str| ["PK", "FK", "UK"].iter().any(|key| key.eq_ignore_ascii_case(word));
    let (keys, mut constraints): (Vec<&str>, Vec<&str>) = rest.iter().copied().partition(is_key);
    if constraints.is_empty() && keys.len() <= definition.matches(',').count() + 1 {
        return [&definition, &attribute[attribute.find('"').unwrap_or(attribute.len())..]].concat();
    }
    constraints.push(comment.trim_end_matches('"'));
    format!("{type_name} {name} {} \"{}\"", keys.join(", "), constraints.join(" ").trim())
}

/// Masks the punctuation that the grammar allows only in quoted names.
fn repair_quadrant_statement(statement: &str) -> String {
    if statement.contains('"') || statement.starts_with("classDef") || statement.starts_with("title") {
        return statement.to_owned();
    }
    let (name, point) = statement.split_at(statement.find(":::").or(statement.rfind(": [")).unwrap_or(statement.len()));
    // The grammar has no `1.0`.
    let point = point.replace("1.00", "1").replace("1.0", "1");
    name.split("-->").map(|part| mask_characters(part, "()[]{}:<>@|~^")).collect::<Vec<_>>().join("-->") + &point
}
