//! Repairs of flowchart statements.

use super::repair_label;
use crate::convert::mermaid::mask::mask;

/// The delimiters of a flowchart node's label, longest first.
const NODE_DELIMITERS: &[(&str, &[&str])] = &[
    ("(((", &[")))"]),
    ("([", &["])"]),
    ("[[", &["]]"]),
    ("[(", &[")]"]),
    ("((", &["))"]),
    ("{{", &["}}"]),
    ("[/", &["/]", "\\]"]),
    ("[\\", &["\\]", "/]"]),
    ("[", &["]"]),
    ("(", &[")"]),
    ("{", &["}"]),
    (">", &["]"]),
];
/// What can follow a node in a flowchart statement.
const NODE_TERMINATORS: [&str; 17] =
    ["->", "=>", "—>", "→", "--", "==", "-.", "~~", "<-", "<=", "o--", "x--", "&", ";", ":::", "%%", "@{"];
/// Links in other languages' syntax.
const FOREIGN_LINKS: [&str; 4] = ["->", "=>", "—>", "→"];
/// The words that cannot be ids.
const KEYWORDS: [&str; 9] = ["call", "class", "click", "end", "flowchart", "graph", "href", "style", "subgraph"];
/// A longer label is not repaired, which keeps the work linear in the size of the source.
const MAX_LABEL_BYTES: usize = 2_000;

/// Masks the last letter in `a--No-->b`, which Mermaid reads as the label `N` and a circle marker.
pub(super) fn repair_link_labels(statement: &str) -> String {
    let mut output = String::with_capacity(statement.len());
    let (mut is_in_link_label, mut is_in_quotes) = (false, false);
    for (offset, character) in statement.char_indices() {
        let (before, after) = (&statement[..offset], &statement[offset + character.len_utf8()..]);
        let follows_opener =
            |opener: &str| before.strip_suffix(opener).is_some_and(|rest| !rest.ends_with(['-', '=', '.']));
        match character {
            '"' => is_in_quotes = !is_in_quotes,
            '|' | '[' | ']' => is_in_link_label = false,
            '-' | '=' if after.starts_with([character, '>']) => is_in_link_label = false,
            '-' | '=' | '>' | '.' => {}
            'o' | 'x' if after.starts_with(' ') => {}
            _ => is_in_link_label |= !is_in_quotes && (follows_opener("--") || follows_opener("==")),
        }
        let is_misread = is_in_link_label
            && matches!(character, 'o' | 'x')
            && before.ends_with(char::is_alphabetic)
            && (after.starts_with("--") || after.starts_with("=="));
        output.push(if is_misread { mask(character) } else { character });
    }
    output
}

/// The line index and the word of the first link such as `dev---ops`.
pub(in crate::convert::mermaid) fn find_ambiguous_link(body: &str) -> Option<(usize, String)> {
    body.lines().enumerate().filter(|(_, line)| !line.trim_start().starts_with("%%")).find_map(|(index, line)| {
        let mut unquoted_parts = line.split('"').step_by(2);
        let word = unquoted_parts.find_map(|part| {
            let mut words =
                part.split("---").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next());
            words.find(|word| word.starts_with(['o', 'x']) && word[1..].starts_with(char::is_lowercase))
        })?;
        Some((index, word.chars().take(40).collect()))
    })
}

pub(super) fn repair_statement(statement: &str) -> String {
    let is_command = |keyword: &&str| statement.strip_prefix(keyword).is_some_and(|rest| !ends_node(rest));
    if ["style ", "linkStyle ", "click ", "accTitle", "accDescr"].iter().any(is_command)
        || statement.trim_end_matches(';') == "end"
    {
        return statement.to_owned();
    }
    if let Some(title) = statement.strip_prefix("subgraph ").filter(|title| !title.ends_with([']', ';'])) {
        return format!("subgraph {}", repair_label(title));
    }
    let (mut output, mut rest) = (String::new(), statement);
    while let Some(character) = rest.chars().next() {
        let follows_id = output.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        if !output.ends_with(['-', '=', '.'])
            && let Some(after) = FOREIGN_LINKS.iter().find_map(|link| rest.strip_prefix(link))
        {
            output.push_str("-->");
            rest = after;
            continue;
        }
        if !follows_id && KEYWORDS.iter().any(|keyword| rest.strip_prefix(keyword).is_some_and(is_end_of_id)) {
            output.push(character.to_ascii_uppercase());
            rest = &rest[1..];
            continue;
        }
        // The start and end of the label in the next token, and the token's end.
        let span = match character {
            '%' if rest.starts_with("%%") => return output,
            '-' | '=' if let Some(end) = find_inline_label_end(rest).filter(|_| !output.ends_with(['-', '='])) => {
                Some((end, end, end))
            }
            '@' if rest.starts_with("@{") => rest.find('}').map(|end| (end + 1, end + 1, end + 1)),
            '"' => rest[1..].find('"').map(|end| (end + 2, end + 2, end + 2)),
            '|' => find_link_label_end(rest).map(|end| (1, end, end + 1)),
            '[' | '(' | '{' | '>' if follows_id || character == '[' => find_node_label(rest),
            _ => Some((character.len_utf8(), character.len_utf8(), character.len_utf8())),
        };
        let Some((label_start, label_end, end)) = span else { break };
        let label = match &rest[label_start..label_end] {
            "" | "\"\"" if label_end < end => "\" \"".to_owned(),
            label => repair_label(label),
        };
        output.extend([&rest[..label_start], &label, &rest[label_end..end]]);
        rest = &rest[end..];
    }
    output + rest
}

fn is_end_of_id(rest: &str) -> bool {
    ends_node(rest)
        || rest.starts_with(['[', '(', '{', '>'])
        || rest.starts_with(" fill:")
        || rest.starts_with(" stroke:")
}

fn ends_node(rest: &str) -> bool {
    let rest = rest.trim_start();
    rest.is_empty() || NODE_TERMINATORS.iter().any(|terminator| rest.starts_with(terminator))
}

/// The offset of the second half of a link such as `-- text -->` at the start of `text`.
fn find_inline_label_end(text: &str) -> Option<usize> {
    let (_, closer) =
        [("-- ", "--"), ("== ", "=="), ("-. ", ".-")].into_iter().find(|(opener, _)| text.starts_with(opener))?;
    Some(text[3..text.floor_char_boundary(MAX_LABEL_BYTES)].find(closer)? + 4)
}

/// The offset of the `|` that closes the link label at the start of `text`.
fn find_link_label_end(text: &str) -> Option<usize> {
    let text = &text[..text.floor_char_boundary(MAX_LABEL_BYTES)];
    let quoted_end = text.starts_with("|\"").then(|| text[2..].find("\"|")).flatten();
    quoted_end.map(|end| end + 3).or_else(|| Some(text[1..].find('|')? + 1))
}

/// The start and end of the label, and the end of its closing delimiter, for the node shape at the start of `text`.
pub(super) fn find_node_label(text: &str) -> Option<(usize, usize, usize)> {
    let window = &text[..text.floor_char_boundary(MAX_LABEL_BYTES)];
    let find_end = |needs_balance: bool| {
        let shapes = NODE_DELIMITERS.iter().filter(|(opener, _)| text.starts_with(opener));
        let candidates =
            shapes.flat_map(|&(opener, closers)| closers.iter().map(move |&closer| (opener.len(), closer)));
        let ends = candidates.filter_map(|(start, closer)| {
            let mut depth = 0_i32;
            let end = (start..window.len()).find(|&end| {
                let is_end = text.as_bytes()[end..].starts_with(closer.as_bytes())
                    && (depth == 0 || !needs_balance)
                    && ends_node(&text[end + closer.len()..]);
                depth += i32::from(b"([{".contains(&text.as_bytes()[end]))
                    - i32::from(b")]}".contains(&text.as_bytes()[end]));
                is_end
            })?;
            Some((start, end, end + closer.len()))
        });
        ends.min_by_key(|&(.., end)| end)
    };
    // An unbalanced label that contains a link more probably lacks its closing delimiter.
    find_end(true).or_else(|| find_end(false).filter(|&(start, end, _)| !text[start..end].contains("--")))
}
