use crate::write::{join_notices, take_stale_save_notices};
use crate::{Effect, ElementChange, Operation, RequestContext, Response, Result, list_changes};
use canvas::Document;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use store::{Action, Content, Revision, RevisionInfo, Workspace};

const DEFAULT_LIMIT: usize = 50;

/// List a canvas's revisions, newest first, by agents, people and other programs. With `since`, also what changed after
/// that revision, by id and field.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CanvasHistoryRequest {
    pub filename: String,
    pub since: Option<u64>,
    // Counts changes.
    pub offset: Option<usize>,
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CanvasHistoryResponse {
    pub filename: String,
    /// The latest revision.
    pub revision: u64,
    pub revisions: Vec<RevisionSummary>,
    /// Whether older revisions were left out.
    pub more: bool,
    /// The stale saves whose dropped changes are still missing, oldest first.
    pub stale_saves: Vec<StaleSave>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<ElementChange>>,
    /// The `offset` of the next page of changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

impl Response for CanvasHistoryResponse {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RevisionSummary {
    pub revision: u64,
    #[schemars(with = "String")]
    pub time: jiff::Timestamp,
    pub author: String,
    pub summary: String,
    /// For a stale save, the revision that it was based on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_changes_after: Option<u64>,
}

/// A save by another program that was based on an older revision. `redo` with its `revision` restores what it dropped.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StaleSave {
    pub revision: u64,
    pub dropped_changes_after: u64,
}

impl From<RevisionInfo> for RevisionSummary {
    fn from(RevisionInfo { revision, time, author, summary, action }: RevisionInfo) -> Self {
        let dropped_changes_after = if let Action::External { based_on } = action { based_on } else { None };
        Self { revision, time, author: author.to_string(), summary, dropped_changes_after }
    }
}

impl Operation for CanvasHistoryRequest {
    const NAME: &str = "canvas_history";
    const EFFECT: Effect = Effect::Read;
    type Response = CanvasHistoryResponse;

    fn execute(self, context: &RequestContext) -> Result<CanvasHistoryResponse> {
        let (workspace, limit) = (context.open_workspace()?, self.limit.unwrap_or(DEFAULT_LIMIT));
        let list = workspace.list_revisions(&self.filename, self.since.unwrap_or(0), limit.saturating_add(1))?;
        let (filename, revision, revision_count) = (list.filename, list.latest_revision, list.revisions.len());
        let mut budget = context.limits.get_page_budget(self.limit);
        let mut revision_budget = budget.split_off(if self.since.is_some() { 3 } else { 1 });
        let revisions = revision_budget.take_items(list.revisions.into_iter().take(limit).map(RevisionSummary::from));
        let stale_writes = workspace.list_stale_writes(&filename)?.into_iter();
        let mut response = CanvasHistoryResponse {
            filename: filename.to_string(),
            revision,
            more: revisions.len() < revision_count,
            revisions,
            stale_saves: stale_writes
                .map(|write| StaleSave { revision: write.revision, dropped_changes_after: write.based_on })
                .collect(),
            change_count: None,
            changes: None,
            next_offset: None,
            notice: None,
        };
        if let Some(since) = self.since {
            let [old, new] = [since, revision].map(|revision| read_document(&workspace, &filename, revision));
            let (change, offset) = (canvas::diff(&*old?, &*new?), self.offset.unwrap_or(0));
            let change_count = change.steps.len() + usize::from(!change.properties.is_empty());
            let changes = budget.take_items(list_changes(&change).skip(offset));
            response.next_offset = crate::limits::get_next_offset(offset, changes.len(), change_count);
            (response.change_count, response.changes) = (Some(change_count), Some(changes));
        }
        response.notice = join_notices(take_stale_save_notices(context, &workspace, &filename));
        Ok(response)
    }
}

/// The canvas at `revision`, which is empty if the file did not exist.
fn read_document(workspace: &Workspace, filename: &str, revision: Revision) -> Result<Arc<Document>> {
    match if revision == 0 { Content::Absent } else { workspace.read_revision_content(filename, revision)? } {
        Content::Absent => Ok(Document::empty().into()),
        content => Ok(content.require_document(&format!("{filename} at revision {revision}"))?.clone()),
    }
}
