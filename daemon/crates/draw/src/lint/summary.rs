//! Warnings as one line for the response to a write.

use super::{MAX_PER_CODE, Warning, WarningCode};

/// The number of warnings of one code that are named.
const NAMED_COUNT: usize = 3;

/// Each code of `warnings`, which are sorted by code, with its first elements and a remedy.
pub fn summarize_warnings(warnings: &[Warning]) -> Option<String> {
    let summaries = warnings.chunk_by(|a, b| a.code == b.code).map(|same_code| {
        let (description, separator, remedy) = match same_code[0].code {
            WarningCode::Overlap => ("overlap", " and ", "layout_canvas tidy"),
            WarningCode::ClippedText => ("clipped text", "", "layout_canvas tidy with fit_text"),
            WarningCode::EdgeBehindCard => ("edge behind a card", " behind ", "layout_canvas edges, or auto"),
            WarningCode::HalfInGroup => ("card half in a group", " in ", "move it in or out"),
            WarningCode::MissingFile => ("missing file", "", "paths are relative to the vault's root"),
            WarningCode::BrokenLink => ("broken link", "", "correct it, or create its target"),
            WarningCode::HiddenArrowhead => ("hidden arrowhead", " under the label of ", "layout_canvas"),
            WarningCode::LabelOverlap => ("label overlap", " on ", "shorten the label, or layout_canvas"),
            WarningCode::AmbiguousEdge => ("ambiguous edges", " and ", "layout_canvas edges, or auto"),
            WarningCode::EdgeThroughGroup => ("edge through a group", " through ", "layout_canvas"),
            WarningCode::LiteralEscape => ("literal \\n in text", "", "escape line breaks only once"),
        };
        let named: Vec<String> =
            same_code.iter().take(NAMED_COUNT).map(|warning| warning.names.join(separator)).collect();
        let remainder = match same_code.len() {
            ..=NAMED_COUNT => String::new(),
            MAX_PER_CODE.. => format!(", at least {} more", same_code.len() - NAMED_COUNT),
            count => format!(", {} more", count - NAMED_COUNT),
        };
        format!("{description}: {}{remainder} ({remedy})", named.join(", ")).replace(['\n', '\r'], " ")
    });
    (!warnings.is_empty()).then(|| format!("Warnings: {}.", summaries.collect::<Vec<_>>().join("; ")))
}
