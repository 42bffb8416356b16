use crate::limits::get_next_offset;
use crate::note_map::resolve_file_argument;
use crate::{Access, Effect, Operation, RequestContext, Response, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use store::NoteFilter;

const DEFAULT_LIMIT: usize = 50;
/// Each match on a page costs one file read, for its snippet.
const MAX_LIMIT: usize = 1_000;

/// Find notes that meet all the given conditions. Pass their `file`s to create_canvas as `notes` to map them.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SearchNotesRequest {
    /// A phrase in the path or visible text. Ignores case
    pub query: Option<String>,
    pub tag: Option<String>,
    pub folder: Option<String>,
    /// A note or other file that they link to
    pub linked_to: Option<String>,
    pub offset: Option<usize>,
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SearchNotesResponse {
    pub matches: Vec<NoteMatch>,
    pub total: usize,
    pub next_offset: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct NoteMatch {
    /// The path in the vault.
    pub file: String,
    pub snippet: String,
}

impl Response for SearchNotesResponse {}

impl Operation for SearchNotesRequest {
    const NAME: &str = "search_notes";
    const EFFECT: Effect = Effect::Read;
    type Response = SearchNotesResponse;

    fn is_available(access: &Access) -> bool {
        access.tools.notes
    }

    fn execute(self, context: &RequestContext) -> Result<SearchNotesResponse> {
        let workspace = context.open_workspace()?;
        let [query, tag, directory, linked_to] = [&self.query, &self.tag, &self.folder, &self.linked_to]
            .map(|value| value.as_deref().filter(|value| !value.is_empty()));
        let linked_to = linked_to.map(|name| resolve_file_argument(&workspace.open_vault(true), name)).transpose()?;
        let (offset, limit) = (self.offset.unwrap_or(0), self.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT));
        let filter = NoteFilter { query, tag, directory, linked_to: linked_to.as_deref() };
        let results = workspace.search_notes(&filter, offset..offset.saturating_add(limit))?;
        let matches = results.matches.into_iter().map(|(file, snippet)| NoteMatch { file, snippet });
        let matches = context.limits.get_page_budget(self.limit).take_items(matches);
        Ok(SearchNotesResponse {
            next_offset: get_next_offset(offset, matches.len(), results.total),
            matches,
            total: results.total,
        })
    }
}
