//! Turns a Mermaid or Markdown `source`, or a part of another canvas, into additions to a canvas.

use crate::additions::Additions;
use crate::updates::ElementFinder;
use crate::{JsonObject, NodeFields, OperationError, Result};
use canvas::{Canvas, Content, Document, Edge, Kind, Node};
use draw::convert::{self, Import, ImportOptions, Palette, SourceFormat};
use draw::draft::{NodeRequest, Placement};
use draw::layout::{self, Algorithm, Control};
use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The text of the root that an outline without a single top-level item gets. That root stands for `attach_to`.
const PLACEHOLDER_ROOT: &str = "attachmentpoint";
const GEOMETRY_KEYS: [&str; 4] = ["x", "y", "width", "height"];

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CopySource {
    pub filename: String,
    pub ids: Option<Vec<String>>,
}

#[derive(Default)]
pub struct Fragment {
    pub additions: Additions,
    /// Moves the stored cards that the source puts in a group.
    pub node_updates: Vec<NodeFields>,
    pub notices: Vec<String>,
}

pub struct SourceRequest<'a> {
    pub source: &'a str,
    pub format: Option<SourceFormat>,
    pub attach_to: Option<&'a str>,
    /// The root's text, for an outline without a single top-level item and without `attach_to`.
    pub name: &'a str,
}

/// The first line of a text card, without heading marks.
fn get_first_line(node: &Node) -> Option<&str> {
    let Content::Text { text } = &node.content else { return None };
    Some(text.lines().next()?.trim_start_matches('#').trim())
}

impl Fragment {
    pub fn new(id_seed: u64) -> Self {
        Self { additions: Additions::with_seed(id_seed), ..Self::default() }
    }

    /// Adds the diagram in `request` to `target`.
    pub fn add_source(&mut self, target: &Document, request: &SourceRequest) -> Result<()> {
        let canvas = target.canvas();
        let find_node = |id: &str| canvas.nodes.iter().position(|node| node.id == id);
        let anchor = request
            .attach_to
            .map(|id| find_node(id).ok_or_else(|| OperationError::element_not_found("node", id)))
            .transpose()?;
        let anchor_card = anchor.filter(|&anchor| !canvas.nodes[anchor].is_group());
        let format = request.format.unwrap_or_else(|| convert::detect_format(request.source));
        let name = if anchor_card.is_some() { PLACEHOLDER_ROOT } else { request.name };
        let palette = (!canvas.nodes.is_empty()).then_some(Palette::None);
        let options = ImportOptions { format: Some(format), name, palette, ..ImportOptions::default() };
        let Import { mut draft, options, warnings } = convert::import_source(request.source, &options)?;
        self.notices.extend(convert::summarize_warnings(&warnings));

        let is_tree = format == SourceFormat::Markdown || options.algorithm == Algorithm::Mindmap;
        let is_standalone =
            anchor.is_none() && (is_tree || draft.canvas.nodes.iter().all(|node| find_node(&node.id).is_none()));
        // A diagram with positions of its own, such as a sequence diagram, cannot be merged card by card.
        if is_standalone || draft.requests.len() < draft.canvas.nodes.len() {
            let diagram = layout::complete_draft(draft, &options, Control::default())?.to_document();
            return self.add_copy(target, &diagram, None, is_tree);
        }
        // The title belongs to a whole diagram. In a fragment it is a card like any other.
        draft
            .requests
            .iter_mut()
            .for_each(|request| _ = request.placement.take_if(|placement| *placement == Placement::Title));

        let mut ids: HashMap<&str, String> = HashMap::default();
        if let Some(anchor) = anchor_card.map(|anchor| &canvas.nodes[anchor]).filter(|_| is_tree) {
            let root = &draft.canvas.nodes[0];
            let is_one_line = matches!(&root.content, Content::Text { text } if text.trim_end().lines().count() == 1);
            if is_one_line && [Some(PLACEHOLDER_ROOT), get_first_line(anchor)].contains(&get_first_line(root)) {
                ids.insert(&root.id, anchor.id.clone());
            }
        }
        let container =
            anchor.and_then(|anchor| if anchor_card.is_some() { canvas.parents()[anchor] } else { Some(anchor) });
        let targets: HashSet<&str> = draft.canvas.edges.iter().map(|edge| edge.to_node.as_str()).collect();
        let (mut edges, mut kept_ids) = (Vec::new(), Vec::new());
        for node_request in &draft.requests {
            let node = &draft.canvas.nodes[node_request.node];
            if ids.contains_key(node.id.as_str()) {
                continue;
            }
            if let Some(stored) = find_node(&node.id).filter(|_| !is_tree).map(|index| &canvas.nodes[index]) {
                let has_own_text =
                    get_first_line(node).is_some_and(|line| line != node.id) && node.content != stored.content;
                kept_ids.extend(has_own_text.then_some(node.id.as_str()));
                let move_to = |parent: &String| {
                    NodeFields(JsonObject::from_fields([("id", node.id.as_str()), ("parent", parent)]))
                };
                self.node_updates.extend(node_request.parent.as_ref().map(move_to));
                continue;
            }
            let id = if is_tree { self.additions.generate_id(Kind::Node) } else { node.id.clone() };
            let mut fields = Node { id: id.clone(), ..node.clone() }.to_fields();
            GEOMETRY_KEYS.iter().for_each(|key| _ = fields.shift_remove(*key));
            if let Some(Content::Text { text }) =
                Some(&node.content).filter(|_| get_first_line(node) == Some(PLACEHOLDER_ROOT))
            {
                fields.insert("text".into(), text.split_once('\n').map_or("", |(_, rest)| rest.trim_start()).into());
            }
            let parent = node_request.parent.clone().or(container.map(|group| canvas.nodes[group].id.clone()));
            self.additions.push_node(
                id.clone(),
                JsonObject::from_fields(fields),
                NodeRequest { parent, ..node_request.clone() },
            );
            if let Some(anchor) = anchor_card.filter(|_| !node.is_group() && !targets.contains(node.id.as_str())) {
                edges.push(Edge::new("", &canvas.nodes[anchor].id, &id));
            }
            ids.insert(&node.id, id);
        }
        let map_id = |id: &String| ids.get(id.as_str()).unwrap_or(id).clone();
        edges.extend(draft.canvas.edges.iter().map(|edge| Edge {
            from_node: map_id(&edge.from_node),
            to_node: map_id(&edge.to_node),
            ..edge.clone()
        }));
        let stored: HashSet<_> =
            canvas.edges.iter().map(|edge| (&edge.from_node, &edge.to_node, &edge.label)).collect();
        for edge in edges.iter().filter(|edge| !stored.contains(&(&edge.from_node, &edge.to_node, &edge.label))) {
            let id = self.additions.generate_id(Kind::Edge);
            self.additions.push_edge(id.clone(), JsonObject::from_fields(Edge { id, ..edge.clone() }.to_fields()));
        }
        self.notices.extend((!kept_ids.is_empty()).then(|| {
            format!("These cards exist and keep their text, which differs from the source's: {}. Use update_nodes to change it.", kept_ids.join(", "))
        }));
        Ok(())
    }

    /// Copies the nodes `ids` of `source` (all without `ids`), their members and the edges between those into free
    /// space in `target`. An id is kept unless `target` has it or `renames_all` is set.
    pub fn add_copy(
        &mut self,
        target: &Document,
        source: &Document,
        ids: Option<&[String]>,
        renames_all: bool,
    ) -> Result<()> {
        self.additions.are_copies = true;
        let canvas = source.canvas();
        let nodes = select_with_members(source, &canvas, ids)?;
        let Some((dx, dy)) = layout::find_free_offset(&target.canvas(), nodes.iter().map(|&node| &canvas.nodes[node]))
        else {
            return Ok(());
        };
        let finders = Kind::BOTH.map(|kind| ElementFinder::new(target, kind, nodes.len()));
        let (mut new_ids, mut used_edge_ids, mut renamed) = (HashMap::default(), HashSet::default(), Vec::new());
        for &index in &nodes {
            let node = &canvas.nodes[index];
            let is_taken = finders[0].find_index(&node.id).is_some()
                || new_ids.contains_key(node.id.as_str())
                || node.id.is_empty();
            let id = if is_taken || renames_all { self.additions.generate_id(Kind::Node) } else { node.id.clone() };
            renamed.extend((is_taken && !renames_all).then(|| format!("\"{}\" is \"{id}\"", node.id)));
            let mut fields = copy_element(source, Kind::Node, index, &id)?;
            let rect = node.rect.translated(dx, dy);
            // Rounding the borders, and not the size, keeps each node inside its group.
            let (x, y) = (rect.x.round(), rect.y.round());
            for (key, value) in GEOMETRY_KEYS.into_iter().zip([
                x,
                y,
                (rect.right().round() - x).max(1.0),
                (rect.bottom().round() - y).max(1.0),
            ]) {
                fields.insert(key, value as i64);
            }
            self.additions.push_node(id.clone(), fields, NodeRequest::default());
            new_ids.entry(node.id.as_str()).or_insert(id);
        }
        for (index, edge) in canvas.edges.iter().enumerate() {
            let (Some(from), Some(to)) = (new_ids.get(edge.from_node.as_str()), new_ids.get(edge.to_node.as_str()))
            else {
                continue;
            };
            let is_taken =
                finders[1].find_index(&edge.id).is_some() || !used_edge_ids.insert(&edge.id) || edge.id.is_empty();
            let id = if is_taken || renames_all { self.additions.generate_id(Kind::Edge) } else { edge.id.clone() };
            let mut fields = copy_element(source, Kind::Edge, index, &id)?;
            fields.insert("fromNode", from.as_str());
            fields.insert("toNode", to.as_str());
            self.additions.push_edge(id, fields);
        }
        let ellipsis = if renamed.len() > 20 { ", …" } else { "" };
        renamed.truncate(20);
        self.notices.extend(
            (!renamed.is_empty())
                .then(|| format!("Copies whose id was taken have a new one: {}{ellipsis}.", renamed.join(", "))),
        );
        Ok(())
    }
}

/// The element with all its keys, under `id`.
fn copy_element(source: &Document, kind: Kind, index: usize, id: &str) -> Result<JsonObject> {
    let create_error = || {
        OperationError::invalid_request(format!(
            "Element {index} of the copied `{}` is not an object.",
            kind.list_name()
        ))
    };
    let mut fields = JsonObject::parse(&source.compact_element(kind, index)).ok_or_else(create_error)?;
    fields.insert("id", id);
    Ok(fields)
}

/// The indices of the nodes `ids` and their descendants, in ascending order.
fn select_with_members(source: &Document, canvas: &Canvas, ids: Option<&[String]>) -> Result<Vec<usize>> {
    let Some(ids) = ids else { return Ok((0..canvas.nodes.len()).collect()) };
    let (finder, parents) = (ElementFinder::new(source, Kind::Node, ids.len()), canvas.parents());
    let find_node = |id: &String| finder.find_index(id).ok_or_else(|| OperationError::element_not_found("node", id));
    let selected = ids.iter().map(find_node).collect::<Result<HashSet<usize>>>()?;
    let is_selected =
        |&node: &usize| std::iter::successors(Some(node), |&node| parents[node]).any(|node| selected.contains(&node));
    Ok((0..parents.len()).filter(is_selected).collect())
}
