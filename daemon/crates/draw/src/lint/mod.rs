//! Finds what makes a valid canvas misleading or hard to read.

mod edges;
mod nodes;
mod summary;

#[cfg(test)]
mod tests;

pub use summary::summarize_warnings;

use crate::spatial::SpatialIndex;
use canvas::Canvas;
use serde::Serialize;

/// The maximum number of warnings with one code. The search for that code stops there.
pub const MAX_PER_CODE: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningCode {
    Overlap,
    ClippedText,
    EdgeBehindCard,
    HalfInGroup,
    MissingFile,
    /// Reported by callers that can resolve links.
    BrokenLink,
    HiddenArrowhead,
    LabelOverlap,
    AmbiguousEdge,
    EdgeThroughGroup,
    LiteralEscape,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub code: WarningCode,
    /// The element with the problem, then the one that it conflicts with.
    pub ids: Vec<String>,
    pub message: String,
    pub remedy: String,
    /// The elements of `ids` for a one-line summary, with edges as `FROM->TO`.
    #[serde(skip)]
    pub names: Vec<String>,
}

/// The warnings for a canvas, sorted by code. With `only`, just those that concern these nodes or their edges.
///
/// `file_exists` receives paths relative to the vault's root.
pub fn lint_canvas(canvas: &Canvas, only: Option<&[usize]>, file_exists: &dyn Fn(&str) -> bool) -> Vec<Warning> {
    let scope = LintScope::new(canvas, only);
    let mut warnings = [scope.check_overlaps(), scope.check_content(file_exists), scope.check_edges()].concat();
    warnings.sort_by_key(|warning| warning.code);
    warnings
}

pub(crate) fn has_overlaps(canvas: &Canvas) -> bool {
    !LintScope::new(canvas, None).check_overlaps().is_empty()
}

pub(crate) fn count_edge_defects(canvas: &Canvas) -> usize {
    LintScope::new(canvas, None).check_edges().len()
}

struct LintScope<'a> {
    canvas: &'a Canvas,
    /// The nodes to check, in ascending order.
    subjects: Vec<usize>,
    is_subject: Vec<bool>,
    index: SpatialIndex,
}

impl<'a> LintScope<'a> {
    fn new(canvas: &'a Canvas, only: Option<&[usize]>) -> Self {
        let mut subjects = only.map_or_else(|| (0..canvas.nodes.len()).collect(), <[usize]>::to_vec);
        subjects.sort_unstable();
        subjects.dedup();
        let mut is_subject = vec![false; canvas.nodes.len()];
        subjects.iter().for_each(|&node| is_subject[node] = true);
        let index = SpatialIndex::new(canvas.nodes.iter().map(|node| node.rect).collect(), 2 * subjects.len());
        Self { canvas, subjects, is_subject, index }
    }
}

impl Warning {
    /// A warning about the nodes with these ids.
    pub fn for_nodes(code: WarningCode, ids: &[&str], message: String, remedy: impl Into<String>) -> Self {
        let ids: Vec<String> = ids.iter().map(|&id| id.to_owned()).collect();
        Self { code, names: ids.clone(), ids, message, remedy: remedy.into() }
    }
}
