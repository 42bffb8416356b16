//! Runs the layout to choose the positions, sizes and edge sides that a write omitted.

use crate::{JsonObject, RequestContext, Result};
use canvas::{Canvas, Color, Document, Kind};
use draw::draft::{Constraint, Draft, NodeRequest};
use draw::layout::{self, Arrangement, Options};
use foldhash::{HashMap, HashSet};

/// What a write asks of the layout, by ids.
#[derive(Clone, Default)]
pub struct LayoutRequests {
    /// At most one for each id. [`NodeRequest::node`] is not set.
    pub nodes: Vec<(String, NodeRequest)>,
    pub new_group_ids: Vec<String>,
    /// The edges that are new or were given a side.
    pub new_edge_ids: Vec<String>,
    /// Whether one of those lacks a side.
    pub has_unrouted_edges: bool,
    /// The stored edges with a new label or a new end.
    pub updated_edge_ids: Vec<String>,
    /// The indices in the previous canvas of the removed nodes that may leave a gap.
    pub removed_nodes: Vec<usize>,
}

impl LayoutRequests {
    pub fn append(&mut self, other: &Self) {
        self.nodes.extend_from_slice(&other.nodes);
        self.new_group_ids.extend_from_slice(&other.new_group_ids);
        self.new_edge_ids.extend_from_slice(&other.new_edge_ids);
        self.has_unrouted_edges |= other.has_unrouted_edges;
    }
}

/// A person who edits by hand sees the canvas, and expects only what they touch to change.
pub fn is_manual_edit(context: &RequestContext) -> bool {
    context.client.author == store::Author::Editor
}

/// Whether `request` does more than fix values, which by itself changes nothing else.
fn needs_layout(request: &NodeRequest) -> bool {
    [request.x, request.y, request.width, request.height].contains(&Constraint::Auto)
        || request.parent.is_some()
        || request.placement.is_some()
        || request.arrangement != Arrangement::default()
}

/// The index in `ids` of each id in `requested`, with its value, in ascending order.
fn find_indices<'a, T>(
    ids: impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator,
    requested: impl Iterator<Item = (&'a str, T)>,
) -> Vec<(usize, T)> {
    let mut requested: HashMap<_, _> = requested.collect();
    let count = requested.len();
    // New elements are last, so the search starts there.
    let mut found: Vec<_> =
        ids.enumerate().rev().filter_map(|(index, id)| Some((index, requested.remove(id)?))).take(count).collect();
    found.reverse();
    found
}

fn find_edges(canvas: &Canvas, ids: &[String]) -> Vec<usize> {
    let edge_ids = canvas.edges.iter().map(|edge| edge.id.as_str());
    find_indices(edge_ids, ids.iter().map(|id| (id.as_str(), ()))).into_iter().map(|(index, ())| index).collect()
}

/// `document` with every placeholder replaced. `previous` is the document before an edit.
pub fn apply_layout(
    context: &RequestContext,
    document: Document,
    previous: Option<&Document>,
    requests: &LayoutRequests,
    options: &Options,
) -> Result<Document> {
    // A group that was added to a canvas, or sized by the layout, must not cover its members.
    let placed_ids: HashSet<&str> =
        requests.nodes.iter().filter(|(_, request)| needs_layout(request)).map(|(id, _)| id.as_str()).collect();
    let is_new_canvas = previous.is_none_or(|previous| previous.count(Kind::Node) == 0);
    let group_ids: Vec<_> =
        requests.new_group_ids.iter().filter(|id| !is_new_canvas || placed_ids.contains(id.as_str())).collect();
    let has_changed_edges = requests.has_unrouted_edges || !requests.updated_edge_ids.is_empty();
    if placed_ids.is_empty() && !has_changed_edges && group_ids.is_empty() && requests.removed_nodes.is_empty() {
        return Ok(document);
    }
    let canvas = document.to_canvas();
    let list_node_ids = || canvas.nodes.iter().map(|node| node.id.as_str());
    let node_requests =
        find_indices(list_node_ids(), requests.nodes.iter().map(|(id, request)| (id.as_str(), request)));
    let (groups, ()): (Vec<_>, _) =
        find_indices(list_node_ids(), group_ids.iter().map(|id| (id.as_str(), ()))).into_iter().unzip();
    let draft = Draft {
        requests: node_requests.into_iter().map(|(node, request)| NodeRequest { node, ..request.clone() }).collect(),
        new_edges: find_edges(&canvas, &requests.new_edge_ids),
        updated_edges: find_edges(&canvas, &requests.updated_edge_ids),
        previous: previous.map(Document::canvas),
        removed_nodes: requests.removed_nodes.clone(),
        skips_repair: is_manual_edit(context),
        canvas,
    };
    let completed = context.with_control(|control| layout::complete_draft(draft, options, control))?;
    let colored = copy_colors(&document, &completed)?;
    Ok(colored.as_ref().unwrap_or(&document).with_geometry(&completed, &groups))
}

/// `document` with the colors that new branches inherited in `completed`, or `None` if there are none.
fn copy_colors(document: &Document, completed: &Canvas) -> Result<Option<Document>> {
    let original = document.canvas();
    let nodes =
        original.nodes.iter().zip(&completed.nodes).map(|(old, new)| (Kind::Node, &new.id, &old.color, &new.color));
    let edges =
        original.edges.iter().zip(&completed.edges).map(|(old, new)| (Kind::Edge, &new.id, &old.color, &new.color));
    let mut editor = None;
    for (kind, id, _, color) in nodes.chain(edges).filter(|(_, _, old, new)| old != new) {
        // A value outside the specification is valid in a stored node, but not in a new one.
        if let Some(color @ (Color::Preset(_) | Color::Hex(_))) = color {
            let fields = JsonObject::from_fields([("id", id.as_str()), ("color", color.as_str())]);
            editor.get_or_insert_with(|| document.edit()).update_json(kind, fields.as_json());
        }
    }
    Ok(editor.map(canvas::Editor::finish).transpose()?)
}

/// Lays out an imported `draft` as a new document.
pub fn layout_draft(context: &RequestContext, draft: Draft, options: &Options) -> Result<Document> {
    let completed = context.with_control(|control| layout::complete_draft(draft, options, control))?;
    let groups: Vec<_> = (0..completed.nodes.len()).filter(|&index| completed.nodes[index].is_group()).collect();
    Ok(completed.to_document().with_geometry(&completed, &groups))
}

/// Describes each stored node whose group differs between the two canvases, for a summary.
pub fn describe_membership_changes(before: &Document, after: &Document) -> Option<String> {
    const NAMED_COUNT: usize = 5;
    // The edit took over the typed view of `before`, and building it again is wasted if there is no group.
    if !after.canvas().nodes.iter().any(canvas::Node::is_group) && !before.text().contains("\"group\"") {
        return None;
    }
    let (before, after) = (&before.canvas(), &after.canvas());
    fn map_parents(canvas: &Canvas) -> HashMap<&str, &str> {
        if !canvas.nodes.iter().any(canvas::Node::is_group) {
            return HashMap::default();
        }
        let parents = canvas.nodes.iter().zip(canvas.parents());
        parents.filter_map(|(node, parent)| Some((node.id.as_str(), canvas.nodes[parent?].id.as_str()))).collect()
    }
    let (old_parents, new_parents) = (map_parents(before), map_parents(after));
    if old_parents == new_parents {
        return None;
    }
    let stored: HashSet<&str> = before.nodes.iter().map(|node| node.id.as_str()).collect();
    let describe_parent_change =
        |node: &canvas::Node| match (old_parents.get(node.id.as_str()), new_parents.get(node.id.as_str())) {
            (old, new) if old == new || !stored.contains(node.id.as_str()) => None,
            (Some(old), Some(new)) => Some(format!("\"{}\" moved from the group \"{old}\" to \"{new}\"", node.id)),
            (old, new) => Some(format!(
                "\"{}\" {} the group \"{}\"",
                node.id,
                if new.is_some() { "joined" } else { "left" },
                new.or(old)?
            )),
        };
    let mut changes: Vec<String> = after.nodes.iter().filter_map(describe_parent_change).collect();
    let remaining_count = changes.len().saturating_sub(NAMED_COUNT);
    changes.truncate(NAMED_COUNT);
    changes.extend((remaining_count > 0).then(|| format!("{remaining_count} more changed their group")));
    (!changes.is_empty()).then(|| changes.join(", ").replace(['\n', '\r'], " "))
}
