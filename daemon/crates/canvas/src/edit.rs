//! Edits by id. Only the values that an edit supplies are validated, so existing defects do not block it.

use crate::groups::GroupIndex;
use crate::json::write_joined;
use crate::scan::Cursor;
use crate::splice::{Handle, InsertPosition, Splicer};
use crate::typed::{EDGE_KEYS, NODE_KEYS};
use crate::validate::{FIELDS_BY_TYPE, ProblemSubject, find_owning_type, has_field, is_required};
use crate::{Canvas, Document, Edge, Json, Kind, Member, Node, Problem, ProblemCode, Rect, Side};
use foldhash::{HashMap, HashSet};
use serde_json::{Map, Value};

/// A node or edge as JSON, whole or in part.
pub type Fields = Map<String, Value>;

/// A batch of edits to a [`Document`]. They take effect together in [`Editor::finish`], or not at all.
pub struct Editor<'a> {
    splicer: Splicer<'a>,
    problems: Vec<Problem>,
    /// Nodes of the original that this batch gives a position, which a moving group therefore leaves alone.
    positioned: HashSet<Handle>,
    removed_nodes: HashSet<String>,
}

impl Document {
    pub fn edit(&self) -> Editor<'_> {
        let (positioned, removed_nodes) = Default::default();
        Editor { splicer: Splicer::new(self), problems: Vec::new(), positioned, removed_nodes }
    }

    /// This document with the boxes and edge sides of `arranged`, a changed copy of its [`Document::canvas`].
    /// Each group at a position in `restack` goes below the nodes that it holds, so that it hides none.
    pub fn with_geometry(&self, arranged: &Canvas, restack: &[usize]) -> Document {
        let mut splicer = Splicer::new(self);
        let current = self.canvas();
        let list_geometry_fields =
            |rect: Rect| [("x", rect.x), ("y", rect.y), ("width", rect.width), ("height", rect.height)];
        for (handle, (old, new)) in current.nodes.iter().zip(&arranged.nodes).enumerate() {
            for ((name, old), (_, new)) in
                list_geometry_fields(old.rect).into_iter().zip(list_geometry_fields(new.rect))
            {
                if old != new && new.is_finite() {
                    splicer.set_number(handle, name, new);
                }
            }
        }
        let list_side_fields = |edge: &Edge| [("fromSide", edge.from_side), ("toSide", edge.to_side)];
        for (handle, (old, new)) in current.edges.iter().zip(&arranged.edges).enumerate() {
            for ((name, _), (_, side)) in
                list_side_fields(old).into_iter().zip(list_side_fields(new)).filter(|(old, new)| old != new)
            {
                let word = side.map(|side| format!("\"{}\"", Side::as_str(side)));
                splicer.set(Kind::Edge, handle, name, word.as_deref().map(Json));
            }
        }
        drop(current);
        restack_groups(&mut splicer, arranged, restack);
        splicer.finish()
    }
}

fn restack_groups(splicer: &mut Splicer, canvas: &Canvas, groups: &[usize]) {
    if groups.is_empty() {
        return;
    }
    let parents = canvas.parents();
    let mut lowest_member: Vec<usize> = (0..parents.len()).collect();
    for node in 0..parents.len() {
        let mut group = parents[node];
        while let Some(ancestor) = group.filter(|&ancestor| lowest_member[ancestor] > node) {
            lowest_member[ancestor] = node;
            group = parents[ancestor];
        }
    }
    let mut groups: Vec<_> = groups.iter().copied().filter(|&group| lowest_member[group] < group).collect();
    groups.sort_by(|&a, &b| canvas.nodes[b].rect.area().total_cmp(&canvas.nodes[a].rect.area()));
    for group in groups {
        splicer.move_element(Kind::Node, group, InsertPosition::Before(lowest_member[group]));
    }
}

impl Editor<'_> {
    pub fn contains(&self, kind: Kind, id: &str) -> bool {
        !self.splicer.find_by_id(kind, id).is_empty()
    }

    pub fn add_node(&mut self, node: &Node) -> &mut Self {
        self.add(Kind::Node, &node.to_fields())
    }

    pub fn add_edge(&mut self, edge: &Edge) -> &mut Self {
        self.add(Kind::Edge, &edge.to_fields())
    }

    /// Adds a whole element on top of the others. A field of the specification that is `null` is left out.
    pub fn add(&mut self, kind: Kind, fields: &Fields) -> &mut Self {
        self.add_json(kind, Json(&serialize_fields(fields)))
    }

    /// Like [`Editor::add`], for an element that is JSON text. Its values are stored as they are spelled.
    pub fn add_json(&mut self, kind: Kind, element: Json) -> &mut Self {
        self.add_element(kind, element, true)
    }

    /// Like [`Editor::add_json`], for an element of another file. Its values may depart from the specification.
    pub fn add_copy(&mut self, kind: Kind, element: Json) -> &mut Self {
        self.add_element(kind, element, false)
    }

    fn add_element(&mut self, kind: Kind, element: Json, checks_values: bool) -> &mut Self {
        let keys: &[&str] = if kind == Kind::Node { &NODE_KEYS } else { &EDGE_KEYS };
        // The element is scanned once, since this runs for every element of a new canvas.
        let (mut known, mut unknown) = ([None; NODE_KEYS.len()], Vec::new());
        for member in element.members() {
            let name = member.name();
            match keys.iter().position(|key| *key == name) {
                Some(index) => known[index] = Some(member).filter(|member| !member.value.is_null()),
                None => unknown.push(member),
            }
        }
        let values = known.map(|member| Some(member?.value));
        let id = values[0].and_then(Json::as_str).unwrap_or_default();
        let subject = ProblemSubject { kind, id: &id };
        if memchr::memchr2(b'[', b'{', &element.source().as_bytes()[1..]).is_some()
            && !self.check_depth(subject, element)
        {
            return self;
        }
        if checks_values {
            subject.check_values(keys, &values, &mut self.problems);
        }
        if self.contains(kind, &id) {
            let remedy = "Choose another id, leave it out, or update the existing one.";
            self.problems.push(subject.create_problem(ProblemCode::DuplicateId, Some("id"), "already exists", remedy));
        }
        if kind == Kind::Edge {
            for (field, value) in keys.iter().zip(values) {
                value.into_iter().for_each(|value| self.check_endpoint(subject, field, value));
            }
        }
        self.splicer.add_members(kind, &id, known.into_iter().flatten().chain(unknown));
        self
    }

    /// Changes the given fields of the element with that `id`; `null` removes an optional one.
    ///
    /// A new `type` drops the old type's fields and needs the new one's. A group that moves without changing size
    /// moves its members, except the nodes that this batch positions.
    pub fn update(&mut self, kind: Kind, fields: &Fields) -> &mut Self {
        self.update_json(kind, Json(&serialize_fields(fields)))
    }

    /// Like [`Editor::update`], for fields that are JSON text. Their values are stored as they are spelled.
    pub fn update_json(&mut self, kind: Kind, fields: Json) -> &mut Self {
        let id = fields.get("id").and_then(Json::as_str);
        let subject = ProblemSubject { kind, id: id.as_deref().unwrap_or_default() };
        if id.is_none() {
            let remedy = "Give the `id` of the element to change, as a string.";
            self.problems.push(subject.create_problem(
                ProblemCode::MissingField,
                Some("id"),
                "cannot be updated",
                remedy,
            ));
        } else if let Some(handle) = self.find_unique(subject)
            && self.check_depth(subject, fields)
        {
            self.update_fields(subject, handle, fields);
        }
        self
    }

    /// The number of problems found so far. [`Editor::finish`] fails unless it is zero.
    pub fn problem_count(&self) -> usize {
        self.problems.len()
    }

    fn update_fields(&mut self, subject: ProblemSubject, handle: Handle, fields: Json) {
        let kind = subject.kind;
        let before = self.splicer.get(kind, handle).map(Json::source).unwrap_or_default().to_owned();
        let before = Json(&before);
        let old_type = before.get("type").and_then(Json::as_str).unwrap_or_default();
        let new_type = &*fields.get("type").and_then(Json::as_str).unwrap_or_else(|| old_type.clone());
        let get_type_fields =
            |name: &str| FIELDS_BY_TYPE.iter().find(|(known, _)| *known == name).map_or(&[][..], |entry| entry.1);
        if kind == Kind::Node && new_type != old_type {
            get_type_fields(&old_type).iter().for_each(|field| self.splicer.set(kind, handle, field, None));
            let required_fields = get_type_fields(new_type).iter().filter(|field| is_required(field));
            let missing_fields =
                required_fields.filter(|field| fields.get(field).is_none() && before.get(field).is_none());
            self.problems.extend(missing_fields.map(|field| subject.create_missing_field_problem(field)));
        }
        if kind == Kind::Node && ["x", "y"].iter().any(|axis| fields.get(axis).is_some()) {
            self.positioned.insert(handle);
        }
        for member in fields.members().filter(|member| member.name() != "id") {
            let (field, value) = (&*member.name(), member.value);
            let new = Some(value).filter(|new| !new.is_null());
            // An unchanged value is not validated, so that a client can send back an invalid one that it read.
            if self.splicer.get(kind, handle).and_then(|element| element.get(field)) == new {
                continue;
            }
            match (new, has_field(kind, new_type, field), find_owning_type(field)) {
                (Some(new), true, _) => self.problems.extend(subject.check_value(field, new)),
                (None, true, _) if is_required(field) => {
                    self.problems.push(subject.create_missing_field_problem(field))
                }
                (Some(_), false, Some(owner))
                    if kind == Kind::Node && !get_type_fields(new_type).is_empty() && before.get(field).is_none() =>
                {
                    let predicate = format!("is of type {new_type}, which has no `{field}`");
                    let remedy =
                        format!("Set `{}` instead, or change `type` to {owner}.", get_type_fields(new_type)[0]);
                    self.problems.push(subject.create_problem(
                        ProblemCode::InvalidValue,
                        Some(field),
                        &predicate,
                        remedy,
                    ));
                }
                _ => {}
            }
            self.check_endpoint(subject, field, value);
            self.splicer.set(kind, handle, field, new);
        }
    }

    /// Removes every element with this id. A node's edges are removed with it.
    pub fn remove(&mut self, kind: Kind, id: &str) -> &mut Self {
        let handles = self.splicer.find_by_id_including_removed(kind, id);
        if handles.is_empty() {
            self.report_unknown(ProblemSubject { kind, id });
        }
        handles.into_iter().for_each(|handle| self.splicer.remove(kind, handle));
        if kind == Kind::Node {
            self.removed_nodes.insert(id.to_owned());
        }
        self
    }

    /// The edited document, or everything that is wrong with the batch.
    pub fn finish(mut self) -> Result<Document, Vec<Problem>> {
        if !self.problems.is_empty() {
            return Err(self.problems);
        }
        self.move_group_members();
        self.remove_dangling_edges();
        Ok(self.splicer.finish())
    }

    fn find_unique(&mut self, subject: ProblemSubject) -> Option<Handle> {
        match self.splicer.find_by_id(subject.kind, subject.id)[..] {
            [handle] => return Some(handle),
            [] => self.report_unknown(subject),
            _ => {
                let predicate = "is ambiguous: the file has that id more than once";
                let remedy = "Remove that id, then add back what should stay under separate ids.";
                self.problems.push(subject.create_problem(ProblemCode::DuplicateId, Some("id"), predicate, remedy));
            }
        }
        None
    }

    fn report_unknown(&mut self, subject: ProblemSubject) {
        let remedy = "Read the canvas for its current ids.";
        self.problems.push(subject.create_problem(ProblemCode::UnknownId, None, "does not exist", remedy));
    }

    fn check_endpoint(&mut self, subject: ProblemSubject, field: &str, value: Json) {
        if subject.kind == Kind::Edge
            && matches!(field, "fromNode" | "toNode")
            && let Some(node) = value.as_str().filter(|node| !node.is_empty() && !self.contains(Kind::Node, node))
        {
            self.problems.push(subject.create_dangling_edge_problem(field, &node));
        }
    }

    /// Whether the file would parse again with `element` in it. An element's values start at depth 3.
    fn check_depth(&mut self, subject: ProblemSubject, element: Json) -> bool {
        if Cursor::new(element.source(), 0).scan_value(2).is_ok() {
            return true;
        }
        let too_deep = element.members().find(|member| Cursor::new(member.value.source(), 0).scan_value(3).is_err());
        let field = too_deep.map(|member| member.name());
        let remedy = "Use at most 61 levels.";
        self.problems.push(subject.create_problem(
            ProblemCode::InvalidValue,
            field.as_deref(),
            "nests too deeply",
            remedy,
        ));
        false
    }

    fn move_group_members(&mut self) {
        let base = self.splicer.base;
        let mut moves = HashMap::default();
        for &handle in self.positioned.iter().filter(|&&handle| handle < base.count(Kind::Node)) {
            let old = Node::read(base.element(Kind::Node, handle));
            let Some(new) = self.splicer.get(Kind::Node, handle).filter(|_| old.is_group()) else { continue };
            let (old, new) = (old.rect, Node::read(new).rect);
            if (old.width, old.height) == (new.width, new.height) {
                moves.insert(handle, (old, new.x - old.x, new.y - old.y));
            }
        }
        if moves.is_empty() {
            return;
        }
        let moved = GroupIndex::new(moves.iter().map(|(&handle, (rect, ..))| (handle, *rect)));
        for (handle, node) in base.canvas().nodes.iter().enumerate() {
            let Some(group) = moved.find_parent(&node.rect) else { continue };
            let (_, dx, dy) = moves[&group];
            for (axis, from, distance) in [("x", node.rect.x, dx), ("y", node.rect.y, dy)] {
                if distance != 0.0 && !self.positioned.contains(&handle) {
                    // An integer coordinate stays an integer, also when the group's own was fractional.
                    let to = if from.fract() == 0.0 { (from + distance).round() } else { from + distance };
                    self.splicer.set_number(handle, axis, to);
                }
            }
        }
    }

    fn remove_dangling_edges(&mut self) {
        let mut removed_ids = std::mem::take(&mut self.removed_nodes);
        removed_ids.retain(|id| !self.contains(Kind::Node, id));
        if removed_ids.is_empty() {
            return;
        }
        let original = self.splicer.base.canvas();
        let is_dangling = |edge: &Edge| removed_ids.contains(&edge.from_node) || removed_ids.contains(&edge.to_node);
        for handle in 0..self.splicer.count_handles(Kind::Edge) {
            let is_dangling_edge = match self.splicer.is_modified(Kind::Edge, handle) {
                true => self.splicer.get(Kind::Edge, handle).is_some_and(|edge| is_dangling(&Edge::read(edge))),
                false => is_dangling(&original.edges[handle]),
            };
            if is_dangling_edge {
                self.splicer.remove(Kind::Edge, handle);
            }
        }
        self.remove_plugin_references(&removed_ids);
    }

    /// Advanced Canvas refers to nodes from a portal's `interdimensionalEdges` and from `metadata.startNode`.
    fn remove_plugin_references(&mut self, removed_ids: &HashSet<String>) {
        const PORTAL_EDGES: &str = "interdimensionalEdges";
        let is_removed = |id: Option<Json>| id.and_then(Json::as_id).is_some_and(|id| removed_ids.contains(&*id));
        let base = self.splicer.base;
        let has_portals = memchr::memmem::find(base.text().as_bytes(), PORTAL_EDGES.as_bytes()).is_some();
        for handle in (0..self.splicer.count_handles(Kind::Node)).take_while(|_| has_portals) {
            let portal = self.splicer.get(Kind::Node, handle);
            let Some(edges) = portal.and_then(|portal| portal.get(PORTAL_EDGES)) else { continue };
            let is_dangling = |edge: &Json| edge.pick(["fromNode", "toNode"]).into_iter().any(is_removed);
            if edges.items().any(|edge| is_dangling(&edge)) {
                let kept: Vec<_> = edges.items().filter(|edge| !is_dangling(edge)).map(Json::source).collect();
                let kept = format!("[{}]", kept.join(","));
                self.splicer.set(Kind::Node, handle, PORTAL_EDGES, Some(Json(&kept)));
            }
        }
        let metadata = base.properties().into_iter().rfind(|property| property.name() == "metadata");
        if let Some(metadata) = metadata.filter(|metadata| is_removed(metadata.value.get("startNode"))) {
            let kept = serialize_members(metadata.value.members().filter(|member| member.name() != "startNode"));
            self.splicer.set_property("metadata", Some(Json(&kept)));
        }
    }
}

fn serialize_fields(fields: &Fields) -> String {
    serde_json::to_string(fields).expect("a JSON map has only string keys")
}

fn serialize_members<'a>(members: impl Iterator<Item = Member<'a>>) -> String {
    let mut text = String::with_capacity(256);
    write_joined(&mut text, ['{', '}'], members, |text, member| {
        text.extend([member.key.source(), ":", member.value.source()]);
    });
    text
}
