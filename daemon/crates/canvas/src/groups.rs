//! Group membership. Files do not store it: a node belongs to the smallest group whose rectangle contains its own.

use crate::{Canvas, Rect};
use std::cmp::Ordering;

/// Finds the smallest of a set of groups that contains a rectangle.
///
/// This is a k-d tree over the four edges of each group, stored in an array: the root of a slice is its middle entry.
/// Each root also has the smallest group below it, so a query skips the enclosing groups of a deep nesting.
pub(crate) struct GroupIndex(Vec<Entry>);

#[derive(Clone, Copy)]
struct Entry {
    rect: Rect,
    key: Key,
    /// The maximum of each of [`get_extents`], over this entry's subtree.
    max_extents: [f64; 5],
    /// The minimum key in this entry's subtree.
    min_key: Key,
}

/// Orders groups by area, then by node index.
#[derive(Clone, Copy)]
struct Key {
    area: f64,
    index: usize,
}

impl Key {
    fn compare(&self, other: &Key) -> Ordering {
        self.area.total_cmp(&other.area).then(self.index.cmp(&other.index))
    }
}

/// A rectangle's four edges, signed so that each grows outwards, and its area.
fn get_extents(rect: &Rect) -> [f64; 5] {
    [-rect.x, -rect.y, rect.right(), rect.bottom(), rect.area()]
}

impl GroupIndex {
    /// Takes each group's node index and rectangle.
    pub fn new(groups: impl Iterator<Item = (usize, Rect)>) -> Self {
        let to_entry = |(index, rect): (usize, Rect)| {
            let key = Key { area: rect.area(), index };
            Entry { rect, key, max_extents: get_extents(&rect), min_key: key }
        };
        let mut entries: Vec<Entry> = groups.map(to_entry).collect();
        build_subtree(&mut entries, 0);
        Self(entries)
    }

    /// The node index of the smallest group that holds `rect`. Of groups with equal areas, the first is returned.
    pub fn find_parent(&self, rect: &Rect) -> Option<usize> {
        let mut best = None;
        search_subtree(&self.0, rect, &mut best);
        best.map(|key| key.index)
    }
}

fn get_root(subtree: &[Entry]) -> Option<&Entry> {
    subtree.get(subtree.len() / 2)
}

fn build_subtree(entries: &mut [Entry], depth: usize) {
    if entries.len() < 2 {
        return;
    }
    let get_coordinate = |entry: &Entry| get_extents(&entry.rect)[depth % 4];
    let (lower, root, upper) =
        entries.select_nth_unstable_by(entries.len() / 2, |a, b| get_coordinate(a).total_cmp(&get_coordinate(b)));
    for subtree in [lower, upper] {
        build_subtree(subtree, depth + 1);
        if let Some(child) = get_root(subtree) {
            root.max_extents = std::array::from_fn(|axis| root.max_extents[axis].max(child.max_extents[axis]));
            root.min_key = std::cmp::min_by(root.min_key, child.min_key, Key::compare);
        }
    }
}

fn search_subtree(entries: &[Entry], rect: &Rect, best: &mut Option<Key>) {
    let Some(root) = get_root(entries) else { return };
    let is_better_key = |key: &Key, best: &Option<Key>| best.is_none_or(|best| key.compare(&best).is_lt());
    let extents = get_extents(rect);
    let may_hold = (0..4).all(|axis| root.max_extents[axis] >= extents[axis]) && root.max_extents[4] > extents[4];
    if !may_hold || !is_better_key(&root.min_key, best) {
        return;
    }
    if root.rect.holds(rect) && is_better_key(&root.key, best) {
        *best = Some(root.key);
    }
    let mut subtrees = [&entries[..entries.len() / 2], &entries[entries.len() / 2 + 1..]];
    if let [Some(first), Some(second)] = subtrees.map(get_root)
        && second.min_key.compare(&first.min_key).is_lt()
    {
        subtrees.reverse();
    }
    for subtree in subtrees {
        search_subtree(subtree, rect, best);
    }
}

impl Canvas {
    /// For each node, the index of the smallest group that holds it.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let groups = self.nodes.iter().enumerate().filter(|(_, node)| node.is_group());
        let index = GroupIndex::new(groups.map(|(index, group)| (index, group.rect)));
        self.nodes.iter().map(|node| index.find_parent(&node.rect)).collect()
    }
}
