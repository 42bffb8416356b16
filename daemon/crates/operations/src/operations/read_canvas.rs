use crate::card_content::{CardReader, describe_unshared_files};
use crate::edge_ids::EdgeIdResolver;
use crate::limits::get_next_offset;
use crate::outline::{format_longest_line, format_outline};
use crate::selection::{Filter, Selection};
use crate::write::{join_notices, take_stale_save_notices};
use crate::{Budget, Effect, NoteText, Operation, RequestContext, Response, Result, serialize_elements};
use canvas::{Document, Kind};
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use std::cell::{LazyCell, RefCell};

/// Read a canvas or a part of it. The outline view is much cheaper: a line per node (id, text, @x,y size) under its
/// group, then its edges (-> target "label" (id)). A large canvas is paged by nodes.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ReadCanvasRequest {
    pub filename: String,
    pub view: Option<View>,
    pub ids: Option<Vec<String>>,
    /// A node's id: it and what lies within `depth` (1) edges
    pub around: Option<String>,
    pub depth: Option<u32>,
    /// A group's id: it and its members
    pub group: Option<String>,
    pub offset: Option<usize>,
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
    /// An earlier revision
    pub revision: Option<u64>,
    /// Add the text that note cards show
    pub include_notes: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Json,
    Outline,
}

/// Has `outline` for the outline view, and otherwise `nodes` and `edges`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReadCanvasResponse {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<Value>>")]
    pub nodes: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<Value>>")]
    pub edges: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<Vec<NoteText>>,
    pub filename: String,
    pub revision: u64,
    pub node_count: usize,
    pub edge_count: usize,
    pub next_offset: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_ids: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

impl Response for ReadCanvasResponse {
    fn to_text(&self) -> Option<String> {
        let (outline, Self { filename, revision, node_count, edge_count, .. }) = (self.outline.as_ref()?, self);
        let mut lines = vec![format!("{filename}, revision {revision}: {node_count} nodes, {edge_count} edges")];
        lines.extend(self.notice.clone());
        lines.extend((!self.missing_ids.is_empty()).then(|| format!("No such ids: {:?}", self.missing_ids)));
        lines.push(outline.clone());
        lines.extend(self.notes.iter().flatten().map(|NoteText { id, text, error, truncated }| {
            let content = text.as_ref().or(error.as_ref()).map_or("", String::as_str);
            format!("Note of {id}{}:\n{content}\n", if *truncated { " (truncated)" } else { "" })
        }));
        Some(lines.join("\n"))
    }
}

impl ReadCanvasRequest {
    fn select_page(
        &self,
        document: &Document,
        selection: Selection,
        budget: Budget,
        measure_note: Option<&dyn Fn(usize) -> usize>,
    ) -> Selection {
        let range @ (offset, limit) = (self.offset.unwrap_or(0), self.limit.unwrap_or(usize::MAX));
        if measure_note.is_none()
            && offset == 0
            && limit >= selection.nodes.len()
            && budget.fits_worst_case(document.text().len())
        {
            return selection;
        }
        let canvas = document.canvas();
        let parents = (self.view == Some(View::Outline)).then(|| canvas.parents());
        selection.take_page(&canvas, range, budget, |kind, index| {
            measure_note.filter(|_| kind == Kind::Node).map_or(0, |measure| measure(index))
                + match &parents {
                    Some(parents) => {
                        (budget.measure)(&Value::from(format_longest_line(&canvas, parents, kind, index)).to_string())
                    }
                    None => (budget.measure)(&document.compact_element(kind, index)) + 2,
                }
        })
    }
}

impl Operation for ReadCanvasRequest {
    const NAME: &str = "read_canvas";
    const EFFECT: Effect = Effect::Read;
    type Response = ReadCanvasResponse;

    fn execute(self, context: &RequestContext) -> Result<ReadCanvasResponse> {
        let snapshot = context.read_snapshot(&self.filename, self.revision)?;
        let document = &*snapshot.document;
        let around = self.around.as_deref().map(|id| (id, self.depth.unwrap_or(1)));
        let ids = self.ids.as_deref().map(|ids| EdgeIdResolver::new(document).resolve_ids(ids)).transpose()?;
        let filter = Filter { ids: ids.as_deref(), around, group: self.group.as_deref() };
        let (selection, missing_ids) = Selection::from_filter(document, &filter)?;
        let (offset, total) = (self.offset.unwrap_or(0), selection.nodes.len());
        let (workspace, budget) = (context.open_workspace()?, context.limits.get_page_budget(self.limit));
        let includes_notes = self.include_notes == Some(true) && context.access.share_files;
        let reader = LazyCell::new(|| CardReader::new(context, &workspace, &snapshot.filename));
        let notes = RefCell::new(HashMap::default());
        let measure_note = |index: usize| {
            // A note is truncated so that it fits on a page together with its card.
            let max_bytes = budget.remaining_bytes / 8 * 7;
            let measure_text = |text: &str| (budget.measure)(&Value::from(text).to_string());
            let note = reader.read_note_text(&document.canvas().nodes[index], |text| {
                text.len() <= max_bytes && measure_text(text) <= max_bytes
            });
            let bytes =
                note.as_ref().map_or(0, |note| 64 + note.id.len() + note.text.as_deref().map_or(0, measure_text));
            notes.borrow_mut().extend(note.map(|note| (index, note)));
            bytes
        };
        let page = self.select_page(document, selection, budget, includes_notes.then_some(&measure_note));
        let notes =
            includes_notes.then(|| page.nodes.iter().filter_map(|index| notes.borrow_mut().remove(index)).collect());
        let unshared_files = (self.include_notes == Some(true))
            .then(|| describe_unshared_files(context, document.canvas().nodes.iter()));

        let next_offset = get_next_offset(offset, page.nodes.len(), total);
        let paging_notice = next_offset.map(|next| {
            let last = next - 1;
            format!(
                "This page has nodes {offset} to {last} of {total}. Continue with offset {next}, or narrow the read."
            )
        });
        let stale_saves = take_stale_save_notices(context, &workspace, &snapshot.filename);
        let is_outline = self.view == Some(View::Outline);
        let serialize_indices = |kind, indices: &[usize]| serialize_elements(document, kind, indices.iter().copied());
        Ok(ReadCanvasResponse {
            nodes: (!is_outline).then(|| serialize_indices(Kind::Node, &page.nodes)),
            edges: (!is_outline).then(|| serialize_indices(Kind::Edge, &page.edges)),
            outline: is_outline.then(|| format_outline(&document.canvas(), &page)),
            notes,
            filename: snapshot.filename.to_string(),
            revision: snapshot.revision,
            node_count: document.count(Kind::Node),
            edge_count: document.count(Kind::Edge),
            next_offset,
            missing_ids,
            notice: join_notices(paging_notice.into_iter().chain(stale_saves).chain(unshared_files.flatten())),
        })
    }
}
