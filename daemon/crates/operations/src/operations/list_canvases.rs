use crate::limits::get_next_offset;
use crate::{Budget, Effect, Operation, RequestContext, Response, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// List the canvases, subdirectories included. `details` adds counts and revisions.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListCanvasesRequest {
    pub folder: Option<String>,
    pub details: Option<bool>,
    pub offset: Option<usize>,
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListCanvasesResponse {
    /// The filenames, sorted.
    pub result: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Vec<CanvasDetails>>,
    pub total: usize,
    pub next_offset: Option<usize>,
    pub skipped: Vec<SkippedFile>,
}

impl Response for ListCanvasesResponse {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CanvasDetails {
    pub filename: String,
    pub revision: u64,
    pub node_count: usize,
    pub edge_count: usize,
}

/// A canvas or a directory that cannot be read.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SkippedFile {
    pub filename: String,
    pub reason: String,
}

impl SkippedFile {
    /// As many of `files` as fit in a quarter of `budget`.
    pub(crate) fn take_page(files: Vec<store::SkippedFile>, budget: &mut Budget) -> Vec<Self> {
        let mut skipped_budget = budget.split_off(if files.is_empty() { usize::MAX } else { 4 });
        skipped_budget
            .take_items(files.into_iter().map(|store::SkippedFile { filename, reason }| Self { filename, reason }))
    }
}

impl Operation for ListCanvasesRequest {
    const NAME: &str = "list_canvases";
    const EFFECT: Effect = Effect::Read;
    type Response = ListCanvasesResponse;

    fn execute(self, context: &RequestContext) -> Result<ListCanvasesResponse> {
        let (workspace, offset) = (context.open_workspace()?, self.offset.unwrap_or(0));
        let listing = workspace.list(self.folder.as_deref().unwrap_or_default(), offset)?;
        let (total, mut budget) = (listing.total, context.limits.get_page_budget(self.limit));
        let (mut result, mut details) = (Vec::new(), Vec::new());
        let mut skipped = SkippedFile::take_page(listing.skipped_directories, &mut budget);
        for entry in listing.canvases.take(self.limit.unwrap_or(usize::MAX)) {
            let (filename, revision) = (String::from(entry.filename), entry.revision);
            let (entry_details, skipped_file) = match entry.counts {
                Ok(_) if self.details != Some(true) => (None, None),
                Ok([node_count, edge_count]) => {
                    (Some(CanvasDetails { filename: filename.clone(), revision, node_count, edge_count }), None)
                }
                Err(error) => (None, Some(SkippedFile { filename: filename.clone(), reason: error.to_string() })),
            };
            if !budget.consume_item(&(&filename, &entry_details, &skipped_file)) {
                break;
            }
            result.push(filename);
            details.extend(entry_details);
            skipped.extend(skipped_file);
        }
        let next_offset = get_next_offset(offset, result.len(), total);
        Ok(ListCanvasesResponse {
            result,
            details: (self.details == Some(true)).then_some(details),
            total,
            next_offset,
            skipped,
        })
    }
}
