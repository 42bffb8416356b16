//! Checks of single nodes, and of overlaps between nodes.

use super::{LintScope, MAX_PER_CODE, Warning, WarningCode};
use crate::size;
use crate::style::is_marker;
use canvas::{Content, Node};

/// Boxes that overlap by at most this much only share a border.
const OVERLAP_TOLERANCE: f64 = 2.0;
/// The overlap check visits each node twice for every group around it, and stops at this average.
const MAX_VISITS_PER_NODE: usize = 100;

impl LintScope<'_> {
    pub(super) fn check_overlaps(&self) -> Vec<Warning> {
        // A pile of cards has a quadratic number of pairs.
        let mut remaining_pairs = 20 * MAX_PER_CODE;
        // So do concentric groups, none of which is reported.
        let mut remaining_visits = MAX_VISITS_PER_NODE * self.canvas.nodes.len().max(10_000);
        let (mut overlaps, mut partial_members) = (Vec::new(), Vec::new());
        for &subject in &self.subjects {
            let node = &self.canvas.nodes[subject];
            let limit_reached =
                self.index.find(&node.rect.inflated(-OVERLAP_TOLERANCE.min(node.rect.width / 4.0)), |index| {
                    remaining_visits -= 1;
                    if remaining_visits == 0 {
                        return true;
                    }
                    let other = &self.canvas.nodes[index];
                    let is_nested = |outer: &Node, inner: &Node| outer.is_group() && outer.rect.contains(&inner.rect);
                    let is_reported = self.is_subject[index] && index <= subject;
                    if is_reported
                        || is_nested(node, other)
                        || is_nested(other, node)
                        || is_marker(node)
                        || is_marker(other)
                    {
                        return false;
                    }
                    match (node.is_group(), other.is_group()) {
                        (false, true) => partial_members.push((node, other)),
                        (true, false) => partial_members.push((other, node)),
                        _ => overlaps.push((node, other)),
                    }
                    remaining_pairs -= 1;
                    remaining_pairs == 0
                });
            if limit_reached.is_some() {
                break;
            }
        }
        let overlaps = overlaps.into_iter().take(MAX_PER_CODE).map(|(node, other)| {
            let message = format!("\"{}\" and \"{}\" overlap.", node.id, other.id);
            Warning::for_nodes(
                WarningCode::Overlap,
                &[&node.id, &other.id],
                message,
                "Move one of them, or call layout_canvas with algorithm \"tidy\".",
            )
        });
        let partial_members = partial_members.into_iter().take(MAX_PER_CODE).map(|(card, group)| {
            let message = format!("\"{}\" lies partly in the group \"{}\", so it is not a member.", card.id, group.id);
            Warning::for_nodes(
                WarningCode::HalfInGroup,
                &[&card.id, &group.id],
                message,
                "Move the card entirely in or out, or enlarge the group.",
            )
        });
        overlaps.chain(partial_members).collect()
    }

    pub(super) fn check_content(&self, file_exists: &dyn Fn(&str) -> bool) -> Vec<Warning> {
        let list_nodes = || self.subjects.iter().map(|&node| &self.canvas.nodes[node]);
        let clipped = list_nodes().filter_map(check_clipped_text).take(MAX_PER_CODE);
        let missing = list_nodes().filter_map(|node| check_file(node, file_exists)).take(MAX_PER_CODE);
        clipped.chain(missing).chain(list_nodes().filter_map(check_literal_escape).take(MAX_PER_CODE)).collect()
    }
}

fn check_clipped_text(node: &Node) -> Option<Warning> {
    let height = size::compute_required_height(node)?;
    let message = format!("The text of \"{}\" is cut off at a height of {}.", node.id, node.rect.height);
    let remedy = format!("Set its height to {height}, or call layout_canvas with algorithm \"tidy\" and fit_text.");
    Some(Warning::for_nodes(WarningCode::ClippedText, &[&node.id], message, remedy))
}

fn check_file(node: &Node, file_exists: &dyn Fn(&str) -> bool) -> Option<Warning> {
    let (Content::File { file, .. } | Content::Group { background: Some(file), .. }) = &node.content else {
        return None;
    };
    (!file_exists(file)).then(|| {
        let message = format!("\"{}\" shows the file \"{file}\", which does not exist.", node.id);
        Warning::for_nodes(
            WarningCode::MissingFile,
            &[&node.id],
            message,
            "Create the file or correct the path, which is relative to the vault's root.",
        )
    })
}

/// A text whose line breaks were escaped twice has `\n` outside code, math and paths, and no real line break.
fn check_literal_escape(node: &Node) -> Option<Warning> {
    let Content::Text { text } = &node.content else { return None };
    let is_path = |word: &str| {
        word.contains(":\\") && !word.contains(":\\n")
            || word.starts_with("\\\\")
            || word.starts_with(".\\")
            || word.as_bytes().get(1..3) == Some(b":\\")
    };
    let has_escape = |prose: &str| prose.split_whitespace().any(|word| word.contains("\\n") && !is_path(word));
    let is_escaped = text.contains("\\n")
        && !text.trim_end().contains('\n')
        && text
            .split('`')
            .step_by(2)
            .flat_map(|part| part.split('$').step_by(2).filter(|_| !part.contains("$$")))
            .any(has_escape);
    is_escaped.then(|| {
        let message =
            format!("The text of \"{}\" shows a backslash and an n where a line break was probably meant.", node.id);
        Warning::for_nodes(
            WarningCode::LiteralEscape,
            &[&node.id],
            message,
            "Send the text again with line breaks that are escaped only once.",
        )
    })
}
