//! What the operations that write a canvas share: the commit, and the response.

use crate::placement::is_manual_edit;
use crate::warnings::{find_warnings, summarize_warnings};
use crate::{CanvasElements, GeneratedIds, RequestContext, Response, Result};
use canvas::{Action, Change, Document, Kind};
use foldhash::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use store::{CanvasName, Committed, StaleWrite, Workspace};

/// The most generated ids of each kind in the text form of a response.
const MAX_IDS_IN_TEXT: usize = 50;

/// Commits what `edit` makes of the canvas `filename`. `edit` runs again if another program saves in the meantime.
pub fn commit_edit(
    context: &RequestContext,
    filename: &str,
    expected_revision: Option<u64>,
    mut edit: impl FnMut(&Arc<Document>) -> Result<Document>,
) -> Result<Committed> {
    context.open_workspace()?.edit(filename, &context.to_write_context(expected_revision), |document| {
        let edited = edit(document)?;
        context.check_cancelled().map(|()| edited)
    })
}

/// Describes the stale saves of `filename` that the caller has not been notified of.
pub fn take_stale_save_notices(context: &RequestContext, workspace: &Workspace, filename: &CanvasName) -> Vec<String> {
    let describe_stale_write = |stale_write: StaleWrite| {
        let (revision, dropped) = (stale_write.revision, stale_write.describe_dropped_revisions());
        format!(
            "Another program saved an older copy of {filename} as revision {revision}, which dropped the changes of \
             {dropped}. redo with revision {revision} restores them and keeps the rest of that save."
        )
    };
    workspace.take_stale_write_notices(filename, &context.client).into_iter().map(describe_stale_write).collect()
}

/// Joins `notices` into the value of a response's `notice`.
pub fn join_notices(notices: impl IntoIterator<Item = String>) -> Option<String> {
    notices.into_iter().reduce(|joined, notice| format!("{joined} {notice}"))
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WriteResponse {
    /// Absolute.
    pub path: String,
    pub filename: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edge_count: Option<usize>,
    pub revision: u64,
    pub changed: bool,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated_ids: Option<GeneratedIds>,
    /// Layout problems near the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// Anything else that the caller should know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canvas: Option<CanvasElements>,
}

impl WriteResponse {
    pub(crate) fn new(context: &RequestContext, committed: &Committed) -> Result<Self> {
        let workspace = context.open_workspace()?;
        let count_elements = |kind| committed.content.document().map(|document| document.count(kind));
        let stale_saves = take_stale_save_notices(context, &workspace, &committed.filename);
        Ok(Self {
            path: workspace.to_absolute_path(&committed.filename).to_string_lossy().into_owned(),
            filename: committed.filename.to_string(),
            node_count: count_elements(Kind::Node),
            edge_count: count_elements(Kind::Edge),
            revision: committed.revision,
            changed: committed.changed,
            summary: committed.summary.clone(),
            generated_ids: None,
            warning: None,
            notice: join_notices(committed.warnings.iter().map(ToString::to_string).chain(stale_saves)),
            canvas: None,
        })
    }

    /// The response to a write of nodes and edges, which also has layout warnings and may have the canvas.
    pub(crate) fn for_elements(
        context: &RequestContext,
        committed: &Committed,
        generated_ids: GeneratedIds,
        include_canvas: Option<bool>,
    ) -> Result<Self> {
        let mut response = Self::new(context, committed)?;
        let Some(document) = committed.content.document() else { return Ok(response) };
        // A person in the editor sees the result, and is shown no warnings.
        let affected_nodes = match &committed.change {
            _ if !committed.changed || is_manual_edit(context) => Some(Vec::new()),
            change => change.as_ref().map(|change| find_affected_nodes(change, document)),
        };
        if affected_nodes.as_ref().is_none_or(|nodes| !nodes.is_empty()) {
            let warnings = find_warnings(context, &committed.filename, &document.canvas(), affected_nodes.as_deref())?;
            response.warning = summarize_warnings(&warnings);
        }
        response.set_generated_ids(context, generated_ids);
        response.set_canvas(context, document, include_canvas);
        Ok(response)
    }

    pub(crate) fn add_notices(&mut self, notices: impl IntoIterator<Item = String>) {
        self.notice = join_notices(self.notice.take().into_iter().chain(notices));
    }

    fn set_generated_ids(&mut self, context: &RequestContext, GeneratedIds { nodes, edges }: GeneratedIds) {
        let (total, mut budget) = (nodes.len() + edges.len(), context.limits.default_page);
        let ids = GeneratedIds { nodes: budget.take_items(nodes), edges: budget.take_items(edges) };
        let count = ids.nodes.len() + ids.edges.len();
        self.add_notices((count < total).then(|| {
            format!("Only the first {count} of {total} generated ids are listed. Read the canvas for the others.")
        }));
        self.generated_ids = (total > 0).then_some(ids);
    }

    fn set_canvas(&mut self, context: &RequestContext, document: &Document, include_canvas: Option<bool>) {
        let max_bytes = match include_canvas {
            Some(false) => return,
            // A write that succeeded must not be answered with a size error, so the other fields keep a share.
            Some(true) => context.limits.max_page.remaining_bytes / 4 * 3,
            None => context.limits.echoed_canvas_bytes,
        };
        // Indentation is less than three quarters of a real file, so a larger file need not be serialized to be measured.
        let canvas = (document.text().len() / 4 < max_bytes).then(|| CanvasElements::from_document(document));
        self.canvas = canvas.filter(|canvas| canvas.nodes.get().len() + canvas.edges.get().len() < max_bytes);
        if self.canvas.is_none() && include_canvas.is_some() {
            self.add_notices(["The canvas is too large for one reply. Read it in pages.".to_owned()]);
        }
    }
}

impl Response for WriteResponse {
    fn to_text(&self) -> Option<String> {
        let mut lines = vec![format!("{}, revision {}. {}.", self.filename, self.revision, self.summary)];
        let id_lists = self.generated_ids.iter().flat_map(|ids| [("node", &ids.nodes), ("edge", &ids.edges)]);
        for (kind, ids) in id_lists.filter(|(_, ids)| !ids.is_empty()) {
            let ellipsis = if ids.len() > MAX_IDS_IN_TEXT { ", …" } else { "" };
            lines.push(format!("New {kind} ids: {}{ellipsis}", ids[..ids.len().min(MAX_IDS_IN_TEXT)].join(", ")));
        }
        lines.extend([&self.warning, &self.notice].into_iter().flatten().cloned());
        Some(lines.join("\n"))
    }
}

/// The indices of the nodes that `change` may have given a layout problem.
fn find_affected_nodes(change: &Change, document: &Document) -> Vec<usize> {
    let mut ids = [HashSet::default(), HashSet::default()];
    for step in &change.steps {
        match &step.action {
            Action::Remove { .. } => {}
            Action::Update { fields } if fields.iter().all(|field| field.name == "color") => {}
            _ => drop(ids[step.kind as usize].insert(step.key.id.as_str())),
        }
    }
    let [mut node_ids, edge_ids] = ids;
    if node_ids.is_empty() && edge_ids.is_empty() {
        return Vec::new();
    }
    let canvas = document.canvas();
    // New elements are last, so a search from the end usually stops at once.
    let edges = canvas.edges.iter().rev().filter(|edge| edge_ids.contains(edge.id.as_str())).take(edge_ids.len());
    node_ids.extend(edges.flat_map(|edge| [edge.from_node.as_str(), edge.to_node.as_str()]));
    let indices = (0..canvas.nodes.len()).rev().filter(|&index| node_ids.contains(canvas.nodes[index].id.as_str()));
    let mut indices: Vec<_> = indices.take(node_ids.len()).collect();
    indices.reverse();
    indices
}
