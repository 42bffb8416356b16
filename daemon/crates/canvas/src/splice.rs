//! Rewrites a document element by element, keeping every byte that is not touched. It does not validate.

use crate::document::{Item, List, hash_id};
use crate::scan::Cursor;
use crate::style::{EMPTY_CANVAS, Style, is_empty};
use crate::{Canvas, Document, Edge, Json, Kind, Member, Node};
use foldhash::HashMap;
use std::cell::{Cell, OnceCell};
use std::sync::{Arc, Mutex};

/// An element during a splice. Those of the original document keep their indices; added ones are numbered after them.
pub(crate) type Handle = usize;

/// Where an element goes in its list.
#[derive(Debug, Clone, Copy)]
pub(crate) enum InsertPosition {
    Last,
    /// Before the original index of this element.
    Before(Handle),
}

#[derive(Default)]
struct PendingEdits {
    /// The new text of each changed or added element, or `None` once it is removed.
    texts: HashMap<Handle, Option<String>>,
    added_hashes: Vec<u64>,
    /// The added and moved elements, in call order.
    insertions: Vec<(Handle, InsertPosition)>,
    /// Built lazily, since a few linear scans cost less than building it.
    by_id: OnceCell<HashMap<u64, Vec<Handle>>>,
    lookup_count: Cell<usize>,
}

pub(crate) struct Splicer<'a> {
    pub base: &'a Document,
    lists: [PendingEdits; 2],
    styles: [OnceCell<Style<'a>>; 2],
    margins: [OnceCell<String>; 2],
    properties: Vec<(String, Option<String>)>,
}

impl<'a> Splicer<'a> {
    pub fn new(base: &'a Document) -> Self {
        Self {
            base,
            lists: Default::default(),
            styles: Default::default(),
            margins: Default::default(),
            properties: Vec::new(),
        }
    }

    fn get_style(&self, kind: Kind) -> &Style<'a> {
        self.styles[kind as usize].get_or_init(|| Style::detect(self.base, kind))
    }

    /// How many handles there are, those of removed elements included.
    pub fn count_handles(&self, kind: Kind) -> usize {
        self.base.count(kind) + self.lists[kind as usize].added_hashes.len()
    }

    /// The element as it now stands, or `None` if it was removed.
    pub fn get(&self, kind: Kind, handle: Handle) -> Option<Json<'_>> {
        match self.lists[kind as usize].texts.get(&handle) {
            Some(text) => text.as_deref().map(Json),
            None => Some(self.base.element(kind, handle)),
        }
    }

    /// Whether the element is new, changed or removed.
    pub fn is_modified(&self, kind: Kind, handle: Handle) -> bool {
        self.lists[kind as usize].texts.contains_key(&handle)
    }

    /// The elements with this id, removed ones included.
    pub fn find_by_id_including_removed(&self, kind: Kind, id: &str) -> Vec<Handle> {
        let (list, id_hash) = (&self.lists[kind as usize], hash_id(id));
        let hashes = self.base.items(kind).iter().map(|item| item.id_hash).chain(list.added_hashes.iter().copied());
        list.lookup_count.set(list.lookup_count.get() + 1);
        if list.lookup_count.get() < 64 {
            return hashes.enumerate().filter(|(_, hash)| *hash == id_hash).map(|(handle, _)| handle).collect();
        }
        let table = list.by_id.get_or_init(|| {
            let mut table = HashMap::<u64, Vec<Handle>>::default();
            hashes.enumerate().for_each(|(handle, hash)| table.entry(hash).or_default().push(handle));
            table
        });
        table.get(&id_hash).cloned().unwrap_or_default()
    }

    pub fn find_by_id(&self, kind: Kind, id: &str) -> Vec<Handle> {
        let mut handles = self.find_by_id_including_removed(kind, id);
        // The id is usually the first member, which avoids a scan of the others.
        let starts_with_id = |element: Json| {
            element
                .members()
                .next()
                .is_some_and(|first| first.name() == "id" && first.value.as_str().is_some_and(|value| value == id))
        };
        handles.retain(|&handle| {
            self.get(kind, handle).is_some_and(|element| starts_with_id(element) || element.id() == id)
        });
        handles
    }

    /// Adds an element, printed in the file's style.
    pub fn add(&mut self, kind: Kind, element: Json, position: InsertPosition) -> Handle {
        let text = self.get_style(kind).print(element, Some(self.get_margin(kind)));
        self.add_text(kind, &element.id(), text, position)
    }

    /// Like [`Splicer::add`], for the object that has `members`, whose id is `id`.
    pub fn add_members<'m>(&mut self, kind: Kind, id: &str, members: impl Iterator<Item = Member<'m>>) -> Handle {
        let text = self.get_style(kind).print_members(members, self.get_margin(kind));
        self.add_text(kind, id, text, InsertPosition::Last)
    }

    fn add_text(&mut self, kind: Kind, id: &str, text: String, position: InsertPosition) -> Handle {
        let (handle, hash) = (self.count_handles(kind), hash_id(id));
        let list = &mut self.lists[kind as usize];
        list.texts.insert(handle, Some(text));
        list.added_hashes.push(hash);
        list.insertions.push((handle, position));
        if let Some(table) = list.by_id.get_mut() {
            table.entry(hash).or_default().push(handle);
        }
        handle
    }

    /// Sets one field, or removes it if `value` is `None`. An equal value keeps its spelling.
    pub fn set(&mut self, kind: Kind, handle: Handle, name: &str, value: Option<Json>) {
        if let Some(element) = self.get(kind, handle).filter(|element| element.is_object())
            && element.get(name) != value
        {
            let text = self.get_style(kind).set_member(element, name, value);
            self.lists[kind as usize].texts.insert(handle, Some(text));
        }
    }

    pub fn set_number(&mut self, handle: Handle, name: &str, number: f64) {
        // Adding zero turns -0 into 0.
        self.set(Kind::Node, handle, name, Some(Json(&(number + 0.0).to_string())));
    }

    pub fn remove(&mut self, kind: Kind, handle: Handle) {
        self.lists[kind as usize].texts.insert(handle, None);
    }

    /// Moves an element of the original document. Each is moved at most once.
    pub fn move_element(&mut self, kind: Kind, handle: Handle, position: InsertPosition) {
        self.lists[kind as usize].insertions.push((handle, position));
    }

    /// Sets or removes a top-level key.
    pub fn set_property(&mut self, name: &str, value: Option<Json>) {
        self.properties.push((name.to_owned(), value.map(|value| value.source().to_owned())));
    }

    /// The indentation of the list's elements.
    fn get_margin(&self, kind: Kind) -> &str {
        self.margins[kind as usize].get_or_init(|| self.detect_margin(kind))
    }

    fn detect_margin(&self, kind: Kind) -> String {
        let list = &self.base.lists[kind as usize];
        let prefix = list.range.as_ref().zip(list.items.first());
        let prefix = prefix.map(|(array, first)| &self.base.text[array.start..first.range().start]);
        let margin = prefix.and_then(|prefix| prefix.rsplit_once('\n'));
        margin.map_or_else(|| self.get_style(kind).indent.repeat(2), |(_, margin)| margin.to_owned())
    }

    /// The handles of a list's final elements, in their final order.
    fn compute_order(&self, kind: Kind) -> Vec<Handle> {
        let (list, count) = (&self.lists[kind as usize], self.base.count(kind));
        let mut is_in_place = vec![true; self.count_handles(kind)];
        list.texts.iter().filter(|(_, text)| text.is_none()).for_each(|(&handle, _)| is_in_place[handle] = false);
        let get_gap_index = |position: InsertPosition| {
            if let InsertPosition::Before(handle) = position { handle.min(count) } else { count }
        };
        let mut insertions: Vec<_> = list.insertions.iter().filter(|(handle, _)| is_in_place[*handle]).collect();
        insertions.sort_by_key(|(_, position)| get_gap_index(*position));
        insertions.iter().for_each(|(handle, _)| is_in_place[*handle] = false);

        let mut insertions = insertions.into_iter().peekable();
        let mut order = Vec::with_capacity(is_in_place.len());
        for (index, is_in_place) in is_in_place[..count].iter().enumerate() {
            while let Some((handle, _)) = insertions.next_if(|(_, position)| get_gap_index(*position) == index) {
                order.push(*handle);
            }
            if *is_in_place {
                order.push(index);
            }
        }
        order.extend(insertions.map(|(handle, _)| handle));
        order
    }

    /// Appends one array and returns its byte range and those of its elements.
    fn write_list(&self, kind: Kind, order: &[Handle], out: &mut String) -> List {
        let (text, old) = (self.base.text(), &self.base.lists[kind as usize]);
        let start = out.len();
        let mut items = Vec::with_capacity(order.len());
        let array = old.range.clone().unwrap_or_default();
        if order.is_empty() {
            out.push_str(if old.items.is_empty() && old.range.is_some() { &text[array] } else { "[]" });
            return List { range: Some(start..out.len()), items };
        }
        let (style, margin) = (self.get_style(kind), self.get_margin(kind));
        let get_separator_before =
            |position: usize| &text[old.items[position - 1].range().end..old.items[position].range().start];
        let default_separator =
            if old.items.len() > 1 { get_separator_before(1).to_owned() } else { style.separator(margin) };
        match old.items.first() {
            Some(first) => out.push_str(&text[array.start..first.range().start]),
            None => out.extend(["[", style.newline, margin]),
        }
        for (position, &handle) in order.iter().enumerate() {
            if position > 0 {
                out.push_str(if (1..old.items.len()).contains(&handle) {
                    get_separator_before(handle)
                } else {
                    &default_separator
                });
            }
            let start = out.len();
            items.push(match self.lists[kind as usize].texts.get(&handle).and_then(Option::as_ref) {
                Some(new) => {
                    out.push_str(new);
                    crate::parse::scan_item(&mut Cursor::new(out, start)).expect("splicing keeps JSON well-formed")
                }
                None => {
                    out.push_str(&text[old.items[handle].range()]);
                    Item { start: start as u32, end: out.len() as u32, ..old.items[handle] }
                }
            });
        }
        match old.items.last() {
            Some(last) => out.push_str(&text[last.range().end..array.end]),
            None => out.extend([style.newline, style.indent, "]"]),
        }
        List { range: Some(start..out.len()), items }
    }

    pub fn finish(mut self) -> Document {
        let orders = Kind::BOTH.map(|kind| self.compute_order(kind));
        let text = self.base.text();
        let added_bytes: usize =
            self.lists.iter().flat_map(|list| list.texts.values().flatten()).map(String::len).sum();
        let mut out = String::with_capacity(text.len() + added_bytes + 256);
        let mut lists = <[List; 2]>::default();
        let mut kinds = Kind::BOTH;
        kinds.sort_by_key(|&kind| self.base.lists[kind as usize].range.as_ref().map(|range| range.start));
        let (mut copied, mut new_arrays) = (0, Vec::new());
        for kind in kinds {
            let order = &orders[kind as usize];
            if let Some(array) = &self.base.lists[kind as usize].range {
                out.push_str(&text[copied..array.start]);
                lists[kind as usize] = self.write_list(kind, order, &mut out);
                copied = array.end;
            } else if !order.is_empty() {
                let mut array = String::new();
                self.write_list(kind, order, &mut array);
                new_arrays.push((kind.list_name().to_owned(), Some(array)));
            }
        }
        out.push_str(&text[copied..]);

        let typed = self.take_typed(&orders);
        let mut document = Document { text: out, lists, typed: Mutex::default() };
        for (name, value) in new_arrays.into_iter().chain(std::mem::take(&mut self.properties)) {
            document = set_root_member(&document, &name, value.as_deref().map(Json));
        }
        *document.lock_typed_view() = typed;
        document
    }

    /// Brings the original's typed view up to date, if it has one.
    fn take_typed(&self, orders: &[Vec<Handle>; 2]) -> Option<Arc<Canvas>> {
        let Canvas { nodes, edges } = Arc::unwrap_or_clone(self.base.lock_typed_view().take()?);
        Some(Arc::new(Canvas {
            nodes: self.update_typed_list(Kind::Node, nodes, &orders[0], Node::read),
            edges: self.update_typed_list(Kind::Edge, edges, &orders[1], Edge::read),
        }))
    }

    fn update_typed_list<T>(&self, kind: Kind, mut old: Vec<T>, order: &[Handle], read: fn(Json) -> T) -> Vec<T> {
        let texts = &self.lists[kind as usize].texts;
        let mut modified: Vec<_> = texts.iter().map(|(&handle, text)| (handle, text.as_deref())).collect();
        modified.sort_unstable();
        for (handle, text) in modified {
            let element = read(Json(text.unwrap_or("null")));
            if handle < old.len() { old[handle] = element } else { old.push(element) }
        }
        if order.iter().copied().eq(0..old.len()) {
            return old;
        }
        let mut old: Vec<_> = old.into_iter().map(Some).collect();
        order.iter().filter_map(|&handle| old[handle].take()).collect()
    }
}

/// Sets a top-level key. A blank file or `{}` first becomes an empty canvas as Obsidian writes it.
fn set_root_member(document: &Document, name: &str, value: Option<Json>) -> Document {
    let (text, root) = (document.text(), document.root());
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let range = root.map_or(start..start, |root| root.range_in(text));
    let root = root.filter(|root| !is_empty(*root)).unwrap_or(Json(EMPTY_CANVAS));
    let style = Style::detect(document, Kind::Node);
    let mut root = style.set_member(root, name, value);
    if Kind::BOTH.iter().all(|kind| Json(&root).get(kind.list_name()).is_none()) {
        // Without either list the file would read as another format.
        root = style.set_member(Json(&root), Kind::Node.list_name(), Some(Json("[]")));
    }
    Document::reparse([&text[..range.start], &root, &text[range.end..]].concat())
}
