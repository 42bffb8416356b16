//! Repairs of sequence diagram statements.

use crate::convert::mermaid::mask::starts_sequence_statement;
use foldhash::HashMap;
use std::ops::Range;

/// The ends of the arrows after which `+` or `-` can follow.
const ARROW_ENDS: [&str; 4] = [">", "-x", "-)", "-X"];

/// Moves a line that continues a message's or note's text to the end of that statement, and leaves it blank.
pub(super) fn join_wrapped_text(body: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    let mut statement_index = None;
    for line in body.split('\n') {
        let text = line.trim();
        let is_statement =
            starts_sequence_statement(text) || ["->", "<-", ":", "%%"].iter().any(|sign| text.contains(sign));
        let is_branch = ["else", "and", "option", "break"].contains(&text.split(' ').next().unwrap_or_default());
        match statement_index.filter(|_| !is_statement && !is_branch && !text.starts_with(['#', '/'])) {
            Some(index) => {
                let statement: &mut String = &mut lines[index];
                statement.extend([" ", text]);
                lines.push(String::new());
            }
            None => {
                statement_index = (text.contains(": ") && !text.contains("%%")).then_some(lines.len());
                lines.push(line.to_owned());
            }
        }
    }
    lines.join("\n")
}

/// Rewrites `Note over A,B,C` as `Note over A,C`: a note names at most two participants.
pub(super) fn repair_note(statement: &str) -> String {
    let head = statement.split(':').next().unwrap_or_default();
    match (head.find(','), head.rfind(',')) {
        (Some(first), Some(last)) if head.to_ascii_lowercase().starts_with("note over ") => {
            [&statement[..first], &statement[last..]].concat()
        }
        _ => statement.to_owned(),
    }
}

/// Removes surplus deactivations, such as one in each branch of an `alt`. The last one ends the activation.
pub(super) fn repair_activations(body: &str) -> String {
    let mut lines: Vec<String> = body.split('\n').map(str::to_owned).collect();
    let mut open_counts: HashMap<&str, usize> = HashMap::default();
    // The line index and byte range of each participant's latest deactivation.
    let mut latest_ends: HashMap<&str, (usize, Range<usize>)> = HashMap::default();
    for (index, line) in body.split('\n').enumerate() {
        let Some((name, end_range)) = parse_activation(line) else { continue };
        let open_count = open_counts.entry(name).or_default();
        let Some(range) = end_range else {
            *open_count += 1;
            continue;
        };
        let previous_end = latest_ends.remove(name);
        if *open_count > 0 || previous_end.is_some() {
            latest_ends.insert(name, (index, range.clone()));
        }
        match open_count.checked_sub(1) {
            Some(remaining) => *open_count = remaining,
            None => {
                let (index, range) = previous_end.unwrap_or((index, range));
                lines[index].replace_range(range, "");
            }
        }
    }
    lines.join("\n")
}

/// The participant that `line` activates or deactivates. For a deactivation, also the byte range that specifies it.
fn parse_activation(line: &str) -> Option<(&str, Option<Range<usize>>)> {
    match line.trim().trim_end_matches(';').split_once(' ') {
        Some(("activate", name)) => return Some((name.trim(), None)),
        Some(("deactivate", name)) => return Some((name.trim(), Some(0..line.len()))),
        _ => {}
    }
    let head = line.split_once(':').filter(|_| !line.trim_start().starts_with("%%"))?.0;
    let arrow_end = ARROW_ENDS.iter().find_map(|end| Some(head.rfind(end)? + end.len()))?;
    let receiver = head[arrow_end..].trim_start();
    let sign = head.len() - receiver.len();
    match receiver.chars().next()? {
        '+' => Some((receiver[1..].trim(), None)),
        '-' => {
            let sender = head[..arrow_end - 1].trim_end_matches(['-', '>']).trim();
            Some((sender, Some(sign..sign + 1)))
        }
        _ => None,
    }
}
