use crate::additions::{Additions, apply_each};
use crate::edge_ids::EdgeIdResolver;
use crate::fragments::{CopySource, Fragment, SourceRequest};
use crate::placement::{apply_layout, describe_membership_changes, is_manual_edit};
use crate::updates::{ElementFinder, prepare_edge_updates, prepare_node_updates, request_growth};
use crate::write::commit_edit;
use crate::{EdgeFields, Effect, NodeFields, Operation, OperationError, RequestContext, Result, WriteResponse};
use canvas::{Document, Kind};
use draw::convert::SourceFormat;
use draw::layout::{self, Options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An edit that removes more nodes than this closes no gaps.
const MAX_CLOSED_GAPS: usize = 50;

/// Change a canvas, all or nothing. Fields are as in create_canvas. Without x and y, a node joins its `parent`'s list or
/// goes near what it connects to; `before` or `after` a sibling's id sets its order, and `relative_to` an id with `side`
/// (top, right, bottom, left) its position. An update has `id` (for an edge also FROM->TO) and only the fields to change;
/// null removes one. Removing a node removes its edges; moving a group moves its members. `source` adds Mermaid (an
/// existing id means that card), or an outline under `attach_to`.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct EditCanvasRequest {
    pub filename: String,
    pub add_nodes: Option<Vec<NodeFields>>,
    pub update_nodes: Option<Vec<NodeFields>>,
    pub add_edges: Option<Vec<EdgeFields>>,
    pub update_edges: Option<Vec<EdgeFields>>,
    pub remove_edge_ids: Option<Vec<String>>,
    pub remove_node_ids: Option<Vec<String>>,
    /// Raise in z-order
    pub front_node_ids: Option<Vec<String>>,
    pub back_node_ids: Option<Vec<String>>,
    pub source: Option<String>,
    pub source_format: Option<SourceFormat>,
    pub attach_to: Option<String>,
    pub copy_from: Option<CopySource>,
    pub fit_text: Option<bool>,
    pub expected_revision: Option<u64>,
    pub include_canvas: Option<bool>,
}

impl Operation for EditCanvasRequest {
    const NAME: &str = "edit_canvas";
    const EFFECT: Effect = Effect::DestructiveWrite;
    type Response = WriteResponse;

    fn execute(mut self, context: &RequestContext) -> Result<WriteResponse> {
        if self.source.is_none() && self.attach_to.is_some() {
            return Err(OperationError::invalid_argument("attach_to", "`attach_to` needs `source`."));
        }
        if self.source.is_some() && self.copy_from.is_some() {
            return Err(OperationError::invalid_request("Give either `source` or `copy_from`."));
        }
        let mut additions = Additions::new(
            context,
            self.add_nodes.take().unwrap_or_default(),
            self.add_edges.take().unwrap_or_default(),
        )?;
        let copied = self.copy_from.as_ref().map(|source| context.read_snapshot(&source.filename, None)).transpose()?;

        let (mut fragment, mut previous) = (Fragment::default(), None);
        let committed = commit_edit(context, &self.filename, self.expected_revision, |document| {
            fragment = Fragment::new(additions.id_seed);
            if let Some(source) = &self.source {
                let name = store::name::get_stem(&self.filename);
                fragment.add_source(
                    document,
                    &SourceRequest { source, format: self.source_format, attach_to: self.attach_to.as_deref(), name },
                )?;
            }
            if let Some((snapshot, source)) = copied.as_ref().zip(self.copy_from.as_ref()) {
                fragment.add_copy(document, &snapshot.document, source.ids.as_deref(), false)?;
            }
            // Holding the typed view here would make the edit copy it instead of taking it over.
            previous = Some(document.clone());
            self.reorder_nodes(self.edit_document(context, document, &additions, &fragment)?)
        });
        let committed =
            committed.map_err(|error| additions.replace_generated_ids(error, ["add_nodes", "add_edges"]))?;

        additions.generated_ids.nodes.append(&mut fragment.additions.generated_ids.nodes);
        let mut response =
            WriteResponse::for_elements(context, &committed, additions.generated_ids, self.include_canvas)?;
        response.add_notices(fragment.notices);
        let canvases = previous
            .zip(committed.content.document().filter(|_| committed.change.as_ref().is_some_and(can_change_membership)));
        if let Some(changes) = canvases.and_then(|(previous, edited)| describe_membership_changes(&previous, edited)) {
            response.summary = format!("{}; {changes}", response.summary);
        }
        Ok(response)
    }
}

/// Whether `change` moves or resizes a node, or adds or removes a group.
fn can_change_membership(change: &canvas::Change) -> bool {
    change.steps.iter().filter(|step| step.kind == Kind::Node).any(|step| match &step.action {
        canvas::Action::Update { fields } => {
            fields.iter().any(|field| matches!(&*field.name, "x" | "y" | "width" | "height" | "type"))
        }
        canvas::Action::Add { element, .. } | canvas::Action::Remove { element, .. } => {
            element.json().get("type").is_some_and(|name| name.source() == "\"group\"")
        }
    })
}

impl EditCanvasRequest {
    fn reorder_nodes(&self, document: Document) -> Result<Document> {
        let [front_ids, back_ids] =
            [&self.front_node_ids, &self.back_node_ids].map(|ids| ids.as_deref().unwrap_or_default());
        if front_ids.is_empty() && back_ids.is_empty() {
            return Ok(document);
        }
        document
            .reorder_nodes(front_ids, back_ids)
            .map_err(|id| OperationError::ElementNotFound { kind: "node", id: id.to_owned() })
    }

    pub(crate) fn edit_document(
        &self,
        context: &RequestContext,
        document: &Document,
        additions: &Additions,
        fragment: &Fragment,
    ) -> Result<Document> {
        let mut requests = additions.requests.clone();
        requests.append(&fragment.additions.requests);
        let (fragment_updates, _) = prepare_node_updates(document, &fragment.node_updates, &mut requests)?;
        let (node_updates, edited_ids) =
            prepare_node_updates(document, self.update_nodes.as_deref().unwrap_or_default(), &mut requests)?;
        let edge_updates =
            prepare_edge_updates(document, self.update_edges.as_deref().unwrap_or_default(), &mut requests)?;
        let removed_edge_ids =
            EdgeIdResolver::new(document).resolve_ids(self.remove_edge_ids.as_deref().unwrap_or_default())?;
        let removed_node_ids = self.remove_node_ids.as_deref().unwrap_or_default();

        let mut editor = document.edit();
        for (kind, updates) in [(Kind::Node, [fragment_updates, node_updates].concat()), (Kind::Edge, edge_updates)] {
            fragment.additions.add_to(&mut editor, kind);
            additions.add_to(&mut editor, kind);
            apply_each(&mut editor, &updates, |editor, update| _ = editor.update_json(kind, update.as_json()));
        }
        for (kind, ids) in [(Kind::Edge, &removed_edge_ids[..]), (Kind::Node, removed_node_ids)] {
            apply_each(&mut editor, ids, |editor, id| _ = editor.remove(kind, id));
        }
        let edited = editor.finish()?;

        let is_manual = is_manual_edit(context);
        if self.fit_text.unwrap_or(!is_manual) {
            request_growth(document, &edited, &edited_ids, &mut requests);
        }
        if is_manual {
            requests.updated_edge_ids.clear();
        } else if removed_node_ids.len() <= MAX_CLOSED_GAPS {
            let finder = ElementFinder::new(document, Kind::Node, removed_node_ids.len());
            let removed = removed_node_ids.iter().filter_map(|id| finder.find_index(id));
            requests.removed_nodes = removed.filter(|&node| layout::leaves_gap(&document.canvas(), node)).collect();
            requests.removed_nodes.sort_unstable();
            requests.removed_nodes.dedup();
        }
        apply_layout(context, edited, Some(document), &requests, &Options::default())
    }
}
