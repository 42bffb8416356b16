use crate::limits::get_next_offset;
use crate::list_canvases::SkippedFile;
use crate::{Effect, Operation, RequestContext, Response, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DEFAULT_LIMIT: usize = 200;
/// No match is shorter as JSON. It bounds how many are built for one page.
const MIN_MATCH_BYTES: usize = 64;

/// Find text in the cards, labels, paths, URLs and ids of all canvases, or of one. Ignores case.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SearchCanvasesRequest {
    #[schemars(length(min = 1))]
    pub query: String,
    pub filename: Option<String>,
    pub offset: Option<usize>,
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SearchCanvasesResponse {
    pub matches: Vec<SearchMatch>,
    pub total: usize,
    pub skipped: Vec<SkippedFile>,
    pub next_offset: Option<usize>,
}

impl Response for SearchCanvasesResponse {}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SearchMatch {
    pub filename: String,
    /// `node` or `edge`.
    pub kind: &'static str,
    pub id: String,
    pub field: &'static str,
    pub snippet: String,
}

impl Operation for SearchCanvasesRequest {
    const NAME: &str = "search_canvases";
    const EFFECT: Effect = Effect::Read;
    type Response = SearchCanvasesResponse;

    fn execute(self, context: &RequestContext) -> Result<SearchCanvasesResponse> {
        let (offset, mut budget) = (self.offset.unwrap_or(0), context.limits.get_page_budget(self.limit));
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT).min(budget.remaining_bytes / MIN_MATCH_BYTES + 1);
        let range = offset..offset.saturating_add(limit);
        let found = context.open_workspace()?.search(
            &self.query,
            self.filename.as_deref(),
            range,
            context.access.share_files,
        )?;

        let skipped = SkippedFile::take_page(found.skipped, &mut budget);
        let matches = budget.take_items(found.matches.into_iter().map(|found| SearchMatch {
            filename: found.filename.to_string(),
            kind: found.kind.as_str(),
            id: found.id,
            field: found.field,
            snippet: found.snippet,
        }));
        let next_offset = get_next_offset(offset, matches.len(), found.total);
        Ok(SearchCanvasesResponse { matches, total: found.total, skipped, next_offset })
    }
}
