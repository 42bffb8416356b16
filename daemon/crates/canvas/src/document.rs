//! A canvas as its exact text, with the byte range of every node and edge in it.

use crate::json::{Json, write_joined};
use crate::parse::{self, ParseError};
use crate::{Canvas, Edge, Node};
use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

/// Which of a canvas's two lists an element is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Node,
    Edge,
}

impl Kind {
    pub const BOTH: [Kind; 2] = [Kind::Node, Kind::Edge];

    pub fn as_str(self) -> &'static str {
        ["node", "edge"][self as usize]
    }

    /// The key of this kind's list.
    pub fn list_name(self) -> &'static str {
        ["nodes", "edges"][self as usize]
    }
}

/// The byte range of an element.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Item {
    pub start: u32,
    pub end: u32,
    pub id_hash: u64,
    /// Whether its text is already one line of strict JSON.
    pub compact: bool,
}

impl Item {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct List {
    /// The array with its brackets, or `None` if the file has no such array.
    pub range: Option<Range<usize>>,
    pub items: Vec<Item>,
}

pub(crate) fn hash_id(id: &str) -> u64 {
    static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);
    HASHER.hash_one(id)
}

/// A `.canvas` file, byte for byte. It never changes: an edit makes a new document that shares every untouched byte.
///
/// Parsing checks only that the text is JSON in the shape of a canvas. [`Document::validate`] reports the rest.
#[derive(Debug)]
pub struct Document {
    pub(crate) text: String,
    pub(crate) lists: [List; 2],
    /// Built on first use. An edit moves it to the new document, so that a small edit of a large canvas reads one element.
    pub(crate) typed: Mutex<Option<Arc<Canvas>>>,
}

impl Document {
    pub fn parse(text: impl Into<String>) -> Result<Self, ParseError> {
        Self::from_bytes(text.into().into_bytes()).map_err(|(error, _)| error)
    }

    /// Parses a file's content. An error returns the bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, (ParseError, Vec<u8>)> {
        let text = String::from_utf8(bytes)
            .map_err(|error| (ParseError::encoding(error.as_bytes(), error.utf8_error()), error.into_bytes()))?;
        match parse::parse_lists(&text) {
            Ok(lists) => Ok(Self { text, lists, typed: Mutex::default() }),
            Err(error) => Err((error, text.into_bytes())),
        }
    }

    /// An empty canvas as Obsidian writes it.
    pub fn empty() -> Self {
        Self::reparse(crate::style::EMPTY_CANVAS.to_owned())
    }

    /// Parses text that this crate assembled from well-formed parts.
    pub(crate) fn reparse(text: String) -> Self {
        let lists = parse::scan_lists(&text).expect("splicing keeps JSON well-formed").lists;
        Self { text, lists, typed: Mutex::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The outermost object, or `None` for a blank file.
    pub fn root(&self) -> Option<Json<'_>> {
        Some(Json(self.text.trim_start_matches('\u{feff}').trim_ascii())).filter(|root| root.is_object())
    }

    /// The top-level members other than `nodes` and `edges`, such as a plugin's `metadata`.
    pub fn properties(&self) -> Vec<crate::Member<'_>> {
        let Some(root) = self.root() else { return Vec::new() };
        let mut members = Vec::new();
        let mut cursor = crate::scan::Cursor::new(&self.text, root.range_in(&self.text).start);
        let scanned = cursor.scan_object(|cursor, key| {
            let start = cursor.position;
            match self.lists.iter().filter_map(|list| list.range.as_ref()).find(|range| range.start == start) {
                Some(list) => cursor.position = list.end,
                None => members.push(crate::Member { key: Json(key), value: Json(cursor.scan_value(0)?) }),
            }
            Ok(())
        });
        debug_assert!(scanned.is_ok());
        members.retain(|member| Kind::BOTH.iter().all(|kind| kind.list_name() != member.name()));
        members
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.items(kind).len()
    }

    pub(crate) fn items(&self, kind: Kind) -> &[Item] {
        &self.lists[kind as usize].items
    }

    /// The element at an index of its list. Panics if there is none.
    pub fn element(&self, kind: Kind, index: usize) -> Json<'_> {
        Json(&self.text[self.items(kind)[index].range()])
    }

    pub fn elements(&self, kind: Kind) -> impl ExactSizeIterator<Item = Json<'_>> {
        self.items(kind).iter().map(|item| Json(&self.text[item.range()]))
    }

    /// The index of the first element with this id.
    pub fn position(&self, kind: Kind, id: &str) -> Option<usize> {
        let hash = hash_id(id);
        let items = self.items(kind);
        (0..items.len()).find(|&index| items[index].id_hash == hash && self.element(kind, index).id() == id)
    }

    pub fn find(&self, kind: Kind, id: &str) -> Option<Json<'_>> {
        self.position(kind, id).map(|index| self.element(kind, index))
    }

    /// An element as one line of strict JSON, with all its keys.
    pub fn compact_element(&self, kind: Kind, index: usize) -> Cow<'_, str> {
        let element = self.element(kind, index);
        if self.items(kind)[index].compact {
            return element.source().into();
        }
        let mut compact = String::with_capacity(element.source().len());
        element.write_compact(&mut compact);
        compact.into()
    }

    /// Appends the elements at these indices as a one-line array of strict JSON.
    pub fn write_elements(&self, kind: Kind, positions: impl Iterator<Item = usize>, out: &mut String) {
        write_joined(out, ['[', ']'], positions, |out, index| out.push_str(&self.compact_element(kind, index)));
    }

    /// The typed view, with one node or edge per element and in the same order. It is tolerant:
    /// a missing or unusable value gets the default that Obsidian would draw.
    pub fn canvas(&self) -> Arc<Canvas> {
        let build_canvas = || Canvas {
            nodes: self.elements(Kind::Node).map(Node::read).collect(),
            edges: self.elements(Kind::Edge).map(Edge::read).collect(),
        };
        self.lock_typed_view().get_or_insert_with(|| Arc::new(build_canvas())).clone()
    }

    /// A copy of [`Document::canvas`] to change.
    pub fn to_canvas(&self) -> Canvas {
        Canvas::clone(&self.canvas())
    }

    pub(crate) fn lock_typed_view(&self) -> MutexGuard<'_, Option<Arc<Canvas>>> {
        self.typed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Document {
    fn clone(&self) -> Self {
        Self { text: self.text.clone(), lists: self.lists.clone(), typed: Mutex::default() }
    }
}
