//! What differs between two canvases, by id and field. Order and formatting are no part of it.

use crate::{Document, Json, Kind};
use foldhash::HashMap;

/// A value's source text, kept apart from its document.
#[derive(Debug, Clone)]
pub struct Source(String);

impl Source {
    pub fn json(&self) -> Json<'_> {
        Json(&self.0)
    }
}

impl From<Json<'_>> for Source {
    fn from(value: Json) -> Self {
        Self(value.source().to_owned())
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}

/// Identifies an element. `repeat` distinguishes elements with a duplicate id: 0 is the first of them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub id: String,
    pub repeat: usize,
}

/// One field's value before and after. `None` is absent.
#[derive(Debug, Clone, PartialEq)]
pub struct FieldChange {
    pub name: String,
    pub old: Option<Source>,
    pub new: Option<Source>,
}

/// What happened to one element. `after` is the element that it follows in its list.
#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    Add { element: Source, after: Option<Key> },
    Remove { element: Source, after: Option<Key> },
    Update { fields: Vec<FieldChange> },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub kind: Kind,
    pub key: Key,
    pub action: Action,
}

/// The difference between two canvases. It holds the old values too, so it has an [inverse](Change::inverse),
/// and [applying](Document::apply) it elsewhere detects when they no longer match.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Change {
    pub steps: Vec<Step>,
    /// Changes to top-level keys other than `nodes` and `edges`.
    pub properties: Vec<FieldChange>,
    /// Whether elements that both canvases have are in a different order.
    pub reordered: bool,
}

impl Change {
    /// Whether the two canvases mean the same, order aside.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.properties.is_empty()
    }

    /// The change that undoes this one.
    pub fn inverse(&self) -> Change {
        let invert_fields = |fields: &[FieldChange]| {
            fields.iter().cloned().map(|field| FieldChange { old: field.new, new: field.old, ..field }).collect()
        };
        let invert_step = |step: &Step| {
            let action = match step.action.clone() {
                Action::Add { element, after } => Action::Remove { element, after },
                Action::Remove { element, after } => Action::Add { element, after },
                Action::Update { fields } => Action::Update { fields: invert_fields(&fields) },
            };
            Step { kind: step.kind, key: step.key.clone(), action }
        };
        Change {
            steps: self.steps.iter().map(invert_step).collect(),
            properties: invert_fields(&self.properties),
            ..*self
        }
    }
}

/// For each element of `new`'s list, the position of the element with its key in `old`'s.
pub(crate) fn match_elements(old: &Document, new: &Document, kind: Kind) -> Vec<Option<usize>> {
    let (old, new) = (old.items(kind), new.items(kind));
    let common_prefix_length = old.iter().zip(new).take_while(|(old, new)| old.id_hash == new.id_hash).count();
    // Equal ids are chained, so that repeats pair up in order.
    let mut first = HashMap::with_capacity_and_hasher(old.len() - common_prefix_length, Default::default());
    let mut next = vec![None; old.len()];
    for position in (common_prefix_length..old.len()).rev() {
        next[position] = first.insert(old[position].id_hash, Some(position)).flatten();
    }
    let rest = new[common_prefix_length..].iter().map(|item| {
        let unmatched = first.get_mut(&item.id_hash)?;
        unmatched.take().inspect(|&position| *unmatched = next[position])
    });
    (0..common_prefix_length).map(Some).chain(rest).collect()
}

/// Returns a function from an element's index to its key. Duplicates are counted on the first call.
fn create_key_lookup(document: &Document, kind: Kind) -> impl Fn(usize) -> Key {
    let repeats = std::cell::LazyCell::new(move || {
        let mut seen = HashMap::with_capacity_and_hasher(document.count(kind), Default::default());
        let repeats =
            document.items(kind).iter().map(|item| *seen.entry(item.id_hash).and_modify(|n| *n += 1).or_insert(0));
        repeats.collect::<Vec<usize>>()
    });
    move |position| Key { id: document.element(kind, position).id().into_owned(), repeat: repeats[position] }
}

fn diff_fields<'a>(
    old: impl Iterator<Item = crate::Member<'a>>,
    new: impl Iterator<Item = crate::Member<'a>>,
) -> Vec<FieldChange> {
    let mut positions = HashMap::default();
    let mut values = Vec::new();
    for (side, member) in old.map(|member| (0, member)).chain(new.map(|member| (1, member))) {
        let position = *positions.entry(member.name()).or_insert_with(|| {
            values.push((member.name(), [None; 2]));
            values.len() - 1
        });
        values[position].1[side] = Some(member.value);
    }
    let changed = values.into_iter().filter(|(_, [old, new])| old != new);
    changed
        .map(|(name, [old, new])| FieldChange { name: name.into(), old: old.map(Into::into), new: new.map(Into::into) })
        .collect()
}

/// What must change to turn `old` into `new`.
pub fn diff(old: &Document, new: &Document) -> Change {
    let properties = diff_fields(old.properties().into_iter(), new.properties().into_iter());
    let mut change = Change { properties, ..Change::default() };
    for kind in Kind::BOTH {
        let (old_key, new_key) = (create_key_lookup(old, kind), create_key_lookup(new, kind));
        let mut old_indices = match_elements(old, new, kind);
        let mut is_kept = vec![false; old.count(kind)];
        for (position, (element, old_index)) in new.elements(kind).zip(&mut old_indices).enumerate() {
            let both_have_fields = |before: Json| before.is_object() && element.is_object();
            let action = match old_index.map(|old_index| old.element(kind, old_index)) {
                Some(before) if before.source() == element.source() => None,
                Some(before) if both_have_fields(before) => {
                    let fields = diff_fields(before.members(), element.members());
                    (!fields.is_empty()).then_some(Action::Update { fields })
                }
                _ => {
                    *old_index = None;
                    Some(Action::Add { element: element.into(), after: position.checked_sub(1).map(&new_key) })
                }
            };
            if let Some(old_index) = *old_index {
                is_kept[old_index] = true;
            }
            change.steps.extend(action.map(|action| Step { kind, key: new_key(position), action }));
        }
        for position in (0..is_kept.len()).filter(|&position| !is_kept[position]) {
            let (element, after) = (old.element(kind, position).into(), position.checked_sub(1).map(&old_key));
            change.steps.push(Step { kind, key: old_key(position), action: Action::Remove { element, after } });
        }
        change.reordered |= !old_indices.iter().flatten().is_sorted();
    }
    change
}
