//! Applies a change to a canvas that may have changed since, and does three-way merges.

use crate::change::{Action, Change, FieldChange, Key, Source, Step, diff};
use crate::splice::{Handle, InsertPosition, Splicer};
use crate::{Document, Json, Kind, Node};
use foldhash::{HashMap, HashSet};
use serde_json::Value;
use std::fmt;

/// A conflict between a change and the canvas that it is applied to.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Clash {
    /// `None` for a top-level key, whose name is then the `id`.
    pub kind: Option<Kind>,
    pub id: String,
    pub reason: Reason,
    /// The id or key under which a merge kept their side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theirs_kept_as: Option<String>,
}

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Both sides gave these fields different values.
    BothChanged(Vec<String>),
    BothAdded,
    ChangedAndRemoved,
    /// One side removed the node that the other attached this edge to.
    RemovedUnderEdge(String),
}

impl fmt::Display for Clash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} \"{}\": ", self.kind.map_or("key", Kind::as_str), self.id)?;
        match &self.reason {
            Reason::BothChanged(fields) => write!(f, "both sides changed {}", fields.join(", ")),
            Reason::BothAdded => write!(f, "both sides added it, differently"),
            Reason::ChangedAndRemoved => write!(f, "one side changed it and the other removed it"),
            Reason::RemovedUnderEdge(edge) => write!(f, "one side removed it and the other attached edge \"{edge}\""),
        }?;
        self.theirs_kept_as.iter().try_for_each(|copy| write!(f, " (the other side is kept as \"{copy}\")"))
    }
}

/// The result of a [`merge`]: always a well-formed canvas, with nothing of either side lost.
#[derive(Debug)]
pub struct Merged {
    pub document: Document,
    pub clashes: Vec<Clash>,
}

impl Document {
    /// This document with `change` applied, unless a value that the change expects is no longer there.
    pub fn apply(&self, change: &Change) -> Result<Document, Vec<Clash>> {
        let mut merger = Merger::new(self, None);
        merger.apply(change);
        if merger.conflicts.is_empty() { Ok(merger.splicer.finish()) } else { Err(merger.conflicts) }
    }
}

/// Brings what `theirs` changed since `base` into `ours`, by id and field, keeping the formatting of `ours`.
///
/// Where both changed one thing, ours stays and theirs is added beside it under a new id. Something that one side
/// removed and the other changed, or attached an edge to, stays.
pub fn merge(base: &Document, ours: &Document, theirs: &Document) -> Merged {
    let mut merger = Merger::new(ours, Some(theirs));
    merger.apply(&diff(base, theirs));
    merger.restore_endpoint_nodes(theirs);
    Merged { document: merger.splicer.finish(), clashes: merger.conflicts }
}

struct Merger<'a> {
    splicer: Splicer<'a>,
    /// The canvas that the change leads to, for looking up the whole of a conflicting element.
    theirs: Option<Splicer<'a>>,
    /// Where the elements added so far went, for those that follow them.
    insert_positions: HashMap<(Kind, Key), InsertPosition>,
    conflicts: Vec<Clash>,
}

fn find_original(splicer: &Splicer, kind: Kind, key: &Key) -> Option<Handle> {
    splicer
        .find_by_id_including_removed(kind, &key.id)
        .get(key.repeat)
        .copied()
        .filter(|&handle| handle < splicer.base.count(kind))
}

impl<'a> Merger<'a> {
    fn new(ours: &'a Document, theirs: Option<&'a Document>) -> Self {
        let (insert_positions, conflicts) = Default::default();
        Self { splicer: Splicer::new(ours), theirs: theirs.map(Splicer::new), insert_positions, conflicts }
    }

    fn apply(&mut self, change: &Change) {
        // Removals come first, since an addition may take over a removed element's key.
        let is_removal = |step: &&Step| matches!(step.action, Action::Remove { .. });
        for step in change.steps.iter().filter(is_removal).chain(change.steps.iter().filter(|step| !is_removal(step))) {
            self.apply_step(step);
        }
        let properties = self.splicer.base.properties();
        for FieldChange { name, old, new } in &change.properties {
            let current = properties.iter().rfind(|member| member.name() == *name).map(|member| member.value);
            let (old, new) = (old.as_ref().map(Source::json), new.as_ref().map(Source::json));
            if current == old {
                self.splicer.set_property(name, new);
            } else if current != new {
                let copy = find_unused_name(name, |name| properties.iter().any(|member| member.name() == name));
                self.splicer.set_property(&copy, new);
                let theirs_kept_as = self.theirs.as_ref().and(new).map(|_| copy);
                let reason = Reason::BothChanged(vec![name.clone()]);
                self.conflicts.push(Clash { kind: None, id: name.clone(), reason, theirs_kept_as });
            }
        }
    }

    fn apply_step(&mut self, Step { kind, key, action }: &Step) {
        let (kind, ours) = (*kind, self.splicer.base);
        let handle = find_original(&self.splicer, kind, key).filter(|&handle| self.splicer.get(kind, handle).is_some());
        let reason = match (action, handle.map(|handle| (handle, ours.element(kind, handle)))) {
            (Action::Add { element, after }, None) => return self.insert(kind, key, element.json(), after.as_ref()),
            (Action::Add { element, .. }, Some((_, current))) if current == element.json() => return,
            (Action::Add { .. }, Some(_)) => Reason::BothAdded,
            (Action::Remove { .. }, None) => return,
            (Action::Remove { element, .. }, Some((handle, current))) if current == element.json() => {
                return self.splicer.remove(kind, handle);
            }
            (Action::Remove { .. }, Some(_)) | (Action::Update { .. }, None) => Reason::ChangedAndRemoved,
            (Action::Update { fields }, Some((handle, current))) => {
                let current = current.index_members();
                let mut conflicting_fields = Vec::new();
                for FieldChange { name, old, new } in fields {
                    let (current, new) = (current.get(name.as_str()).copied(), new.as_ref().map(Source::json));
                    if current == old.as_ref().map(Source::json) {
                        self.splicer.set(kind, handle, name, new);
                    } else if current != new {
                        conflicting_fields.push(name.clone());
                    }
                }
                if conflicting_fields.is_empty() {
                    return;
                }
                Reason::BothChanged(conflicting_fields)
            }
        };
        let theirs_kept_as = self.keep_their_element(kind, key, handle.is_some());
        self.conflicts.push(Clash { kind: Some(kind), id: key.id.clone(), reason, theirs_kept_as });
    }

    fn insert(&mut self, kind: Kind, key: &Key, element: Json, after: Option<&Key>) {
        let position_after = |after: &Key| {
            let added = self.insert_positions.get(&(kind, after.clone())).copied();
            added.or_else(|| find_original(&self.splicer, kind, after).map(|handle| InsertPosition::Before(handle + 1)))
        };
        let position =
            after.map_or(InsertPosition::Before(0), |after| position_after(after).unwrap_or(InsertPosition::Last));
        self.splicer.add(kind, element, position);
        self.insert_positions.insert((kind, key.clone()), position);
    }

    /// Adds their version of a conflicting element, and returns its id if it needed a new one.
    fn keep_their_element(&mut self, kind: Kind, key: &Key, id_is_taken: bool) -> Option<String> {
        let theirs = self.theirs.as_ref()?;
        let element = theirs.base.element(kind, find_original(theirs, kind, key)?);
        if !id_is_taken || !element.is_object() {
            self.splicer.add(kind, element, InsertPosition::Last);
            return None;
        }
        let is_taken = |id: &str| {
            [&self.splicer, theirs].iter().any(|side| !side.find_by_id_including_removed(kind, id).is_empty())
        };
        let id = find_unused_name(&key.id, is_taken);
        let style = crate::style::Style::detect(self.splicer.base, kind);
        let copy = style.set_member(element, "id", Some(Json(&Value::from(id.as_str()).to_string())));
        let copy = self.splicer.add(kind, Json(&copy), InsertPosition::Last);
        let ours = find_original(&self.splicer, kind, key).and_then(|handle| self.splicer.get(kind, handle));
        if let Some(ours) = ours.filter(|_| kind == Kind::Node) {
            // At the same position the copy would be hidden, so it moves to the right.
            let (ours, theirs) = (Node::read(ours).rect, Node::read(element).rect);
            if (ours.x, ours.y) == (theirs.x, theirs.y) && (ours.right() + 40.0).is_finite() {
                self.splicer.set_number(copy, "x", (ours.right() + 40.0).round());
            }
        }
        Some(id)
    }

    /// Restores each removed node whose removal by this merge would leave an edge dangling.
    fn restore_endpoint_nodes(&mut self, theirs: &'a Document) {
        let sides = [self.splicer.base, theirs].map(|side| (side, side.canvas()));
        let positions = sides.each_ref().map(|(_, canvas)| {
            let ids = canvas.nodes.iter().enumerate().map(|(position, node)| (node.id.as_str(), position));
            ids.collect::<HashMap<_, _>>()
        });
        let mut already_dangling = HashSet::default();
        for ((_, canvas), positions) in sides.iter().zip(&positions) {
            let ends =
                canvas.edges.iter().flat_map(|edge| [(&*edge.id, &*edge.from_node), (&*edge.id, &*edge.to_node)]);
            already_dangling.extend(ends.filter(|(_, node)| !positions.contains_key(node)));
        }
        for handle in 0..self.splicer.count_handles(Kind::Edge) {
            let Some(edge) = self.splicer.get(Kind::Edge, handle).map(crate::Edge::read) else { continue };
            for node in [&edge.from_node, &edge.to_node] {
                let occurrences =
                    [0, 1].map(|side| positions[side].get(node.as_str()).map(|index| (sides[side].0, *index)));
                if let [Some((side, position)), None] | [None, Some((side, position))] = occurrences
                    && !already_dangling.contains(&(edge.id.as_str(), node.as_str()))
                    && self.splicer.find_by_id(Kind::Node, node).is_empty()
                {
                    self.splicer.add(Kind::Node, side.element(Kind::Node, position), InsertPosition::Last);
                    let reason = Reason::RemovedUnderEdge(edge.id.clone());
                    self.conflicts.push(Clash {
                        kind: Some(Kind::Node),
                        id: node.clone(),
                        reason,
                        theirs_kept_as: None,
                    });
                }
            }
        }
    }
}

/// The suffix has no `-`, which would mark a portal's element for the Advanced Canvas plugin.
fn find_unused_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut candidate = format!("{name}_theirs");
    while is_taken(&candidate) {
        candidate.push('_');
    }
    candidate
}
