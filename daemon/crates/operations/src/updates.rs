//! Prepares the updates of an edit: resolves their ids, and derives what they ask of the layout.

use crate::additions::is_omitted;
use crate::edge_ids::EdgeIdResolver;
use crate::layout_fields::LayoutFieldReader;
use crate::placement::LayoutRequests;
use crate::{EdgeFields, JsonObject, NodeFields, Result};
use canvas::{Document, Json, Kind};
use draw::draft::{Constraint, NodeRequest};
use draw::layout::Arrangement;
use draw::size::compute_required_height;
use foldhash::HashMap;

/// Up to this many elements are found by scanning the document, which is faster than building a map.
const MAX_SCANNED_IDS: usize = 16;

/// Finds the elements of one kind by id.
pub struct ElementFinder<'a> {
    document: &'a Document,
    kind: Kind,
    indices: Option<HashMap<std::borrow::Cow<'a, str>, usize>>,
}

impl<'a> ElementFinder<'a> {
    pub fn new(document: &'a Document, kind: Kind, lookup_count: usize) -> Self {
        let indices =
            (lookup_count > MAX_SCANNED_IDS).then(|| document.elements(kind).map(Json::id).zip(0..).collect());
        Self { document, kind, indices }
    }

    pub fn find_index(&self, id: &str) -> Option<usize> {
        self.indices.as_ref().map_or_else(|| self.document.position(self.kind, id), |indices| indices.get(id).copied())
    }

    fn find_element(&self, id: &str) -> Option<Json<'a>> {
        self.find_index(id).map(|index| self.document.element(self.kind, index))
    }
}

fn has_changed(fields: &JsonObject, stored: Option<Json>, names: &[&str]) -> bool {
    let is_changed = |name: &&str| {
        fields.as_json().get(name).is_some_and(|value| stored.and_then(|stored| stored.get(name)) != Some(value))
    };
    names.iter().any(is_changed)
}

/// The updates without their layout fields, which are merged into `requests`. Also returns the ids of the stored nodes
/// whose text or shape changes and whose height is not given.
pub fn prepare_node_updates(
    document: &Document,
    updates: &[NodeFields],
    requests: &mut LayoutRequests,
) -> Result<(Vec<JsonObject>, Vec<String>)> {
    let finder = ElementFinder::new(document, Kind::Node, updates.len());
    let mut indices: HashMap<String, usize> =
        requests.nodes.iter().take_while(|_| !updates.is_empty()).map(|(id, _)| id.clone()).zip(0..).collect();
    let (mut prepared, mut edited_ids) = (Vec::new(), Vec::new());
    for NodeFields(update) in updates {
        let (mut fields, id) = (update.clone(), update.as_json().id().into_owned());
        let stored = finder.find_element(&id);
        let mut reader = LayoutFieldReader { fields: &mut fields, id: &id, stored };
        let NodeRequest { parent, placement, arrangement, .. } = reader.take_node_request()?;
        reader.convert_style(Kind::Node)?;
        let is_given = fields.as_json().pick(["x", "y", "width", "height"]).map(|value| !is_omitted(value));
        if stored.is_some() && !is_given[3] && has_changed(&fields, stored, &["text", "styleAttributes"]) {
            edited_ids.push(id.clone());
        }
        prepared.push(fields);

        let is_moved = parent.is_some() || placement.is_some();
        if !is_moved && !is_given.contains(&true) && arrangement == Arrangement::default() {
            continue;
        }
        let index = *indices.entry(id.clone()).or_insert_with(|| {
            requests.nodes.push((id, NodeRequest::default()));
            requests.nodes.len() - 1
        });
        let request = &mut requests.nodes[index].1;
        for (index, constraint) in
            [&mut request.x, &mut request.y, &mut request.width, &mut request.height].into_iter().enumerate()
        {
            match *constraint {
                _ if is_given[index] => *constraint = Constraint::Fixed,
                Constraint::Stored if is_moved && index < 2 => *constraint = Constraint::Auto,
                _ => {}
            }
        }
        request.parent = parent.or(request.parent.take());
        request.placement = placement.or(request.placement.take());
        if arrangement != Arrangement::default() {
            request.arrangement = arrangement;
        }
    }
    Ok((prepared, edited_ids))
}

/// Requests a larger size for each of the cards `ids` whose text fitted in `previous` and is clipped in `edited`.
pub fn request_growth(previous: &Document, edited: &Document, ids: &[String], requests: &mut LayoutRequests) {
    let [previous_finder, finder] =
        [previous, edited].map(|document| ElementFinder::new(document, Kind::Node, ids.len()));
    let is_clipped = |finder: &ElementFinder, id: &str| {
        finder.find_index(id).map(|index| compute_required_height(&finder.document.canvas().nodes[index]).is_some())
    };
    let mut indices: HashMap<String, usize> =
        requests.nodes.iter().take_while(|_| !ids.is_empty()).map(|(id, _)| id.clone()).zip(0..).collect();
    for id in
        ids.iter().filter(|id| is_clipped(&finder, id) == Some(true) && is_clipped(&previous_finder, id) == Some(false))
    {
        let index = *indices.entry(id.clone()).or_insert_with(|| {
            requests.nodes.push((id.clone(), NodeRequest::default()));
            requests.nodes.len() - 1
        });
        requests.nodes[index].1.height = Constraint::Auto;
    }
}

/// The updates with their real ids and their styles. The edges that get a side, a label or another end are added to
/// `requests`.
pub fn prepare_edge_updates(
    document: &Document,
    updates: &[EdgeFields],
    requests: &mut LayoutRequests,
) -> Result<Vec<JsonObject>> {
    let (finder, resolver) = (ElementFinder::new(document, Kind::Edge, updates.len()), EdgeIdResolver::new(document));
    let prepare_update = |EdgeFields(update): &EdgeFields| {
        let (mut fields, sent_id) = (update.clone(), update.as_json().id());
        let id = resolver.resolve_id(&sent_id)?;
        if id != sent_id {
            fields.insert("id", id.as_str());
        }
        let stored = finder.find_element(&id);
        LayoutFieldReader { fields: &mut fields, id: &id, stored }.convert_style(Kind::Edge)?;
        if fields.as_json().pick(["fromSide", "toSide"]).iter().any(Option::is_some) {
            // An edge whose side is removed faces its other node, and the layout does not choose one again.
            let has_both_sides = ["fromSide", "toSide"]
                .iter()
                .all(|name| !is_omitted(fields.as_json().get(name).or(stored.and_then(|stored| stored.get(name)))));
            requests.new_edge_ids.extend(has_both_sides.then_some(id));
        } else if stored.is_some() && has_changed(&fields, stored, &["label", "fromNode", "toNode"]) {
            requests.updated_edge_ids.push(id);
        }
        Ok(fields)
    };
    updates.iter().map(prepare_update).collect()
}
