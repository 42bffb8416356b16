//! The text, tags and links of a workspace's notes.

use super::Query;
use super::index::{extract_snippet, fold_text};
use crate::fs::{FileFingerprint, Root, platform};
use foldhash::HashMap;
use notes::{LinkResolver, Vault};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The notes that do not fit in this much memory are read again for each search.
const MAX_INDEX_BYTES: usize = 256 << 20;
const MAX_EXCERPT_CACHE_BYTES: usize = 32 << 20;
/// A larger note matches only by its path.
const MAX_NOTE_BYTES: usize = 8 << 20;
/// Fewer notes than this are read before a second thread would have started.
const MIN_PARALLEL_NOTES: usize = 64;

/// The conditions that a note must all meet. Paths are vault paths.
#[derive(Debug, Default)]
pub struct NoteFilter<'a> {
    /// Occurs in the note's path or its visible text.
    pub query: Option<&'a str>,
    /// The note has this tag or one nested under it.
    pub tag: Option<&'a str>,
    pub directory: Option<&'a str>,
    /// The note links to or embeds the file at this path.
    pub linked_to: Option<&'a str>,
}

#[derive(Debug, Default)]
pub struct NoteSearchResults {
    /// The vault path and a snippet of each note in the requested page.
    pub matches: Vec<(String, String)>,
    pub total: usize,
}

pub(crate) struct IndexedNote {
    /// `None` if the file could change again without changing its fingerprint.
    fingerprint: Option<FileFingerprint>,
    /// The folded name, a separator, and the folded visible text.
    folded: Box<[u8]>,
    name_length: usize,
    tags: Box<[Box<str>]>,
    link_paths: Box<[Box<str>]>,
}

impl IndexedNote {
    fn read(root: &Root, name: &str) -> Self {
        let fingerprint = root.get_fingerprint(name).ok().flatten().filter(FileFingerprint::is_settled);
        let source = read_note(root, name);
        let mut folded = Vec::with_capacity(name.len() + source.len() + 1);
        fold_text(name, &mut folded);
        let name_length = folded.len();
        folded.push(0xff);
        fold_text(&to_searchable_text(&source), &mut folded);
        let link_paths: BTreeSet<Box<str>> =
            notes::find_links(&source).into_iter().map(|link| link.path.into()).collect();
        let tags = notes::find_tags(&source).into_iter().map(Into::into).collect();
        Self { fingerprint, folded: folded.into(), name_length, tags, link_paths: link_paths.into_iter().collect() }
    }

    fn size(&self) -> usize {
        let string_bytes: usize = self.tags.iter().chain(&self.link_paths).map(|text| text.len() + 32).sum();
        size_of::<Self>() + self.folded.len() + self.name_length + string_bytes
    }
}

/// Returns an empty text for a note that is unreadable, too large, or not downloaded from a cloud service.
pub(crate) fn read_note(root: &Root, name: &str) -> String {
    let is_local = !platform::is_dataless(&root.to_absolute_path(name));
    let file = is_local.then(|| root.read_file(name, MAX_NOTE_BYTES).ok().flatten()).flatten();
    file.map(|file| notes::decode_note(&file.bytes).into_owned()).unwrap_or_default()
}

/// Returns the visible text of `markdown` on one line, so that a phrase matches across markup and line breaks.
pub(super) fn to_searchable_text(markdown: &str) -> String {
    if markdown.bytes().any(|byte| b"\\`*_[<>&~=%$^|".contains(&byte)) || markdown.contains("--") {
        return collapse_whitespace(&notes::to_plain_text(markdown));
    }
    // Most cards have no markup but headings and bullets, and parsing them all would slow the first search.
    let lines =
        markdown.lines().map(|line| line.trim_start().trim_start_matches(['#', '-']).strip_prefix(' ').unwrap_or(line));
    collapse_whitespace(&lines.collect::<Vec<_>>().join(" "))
}

fn collapse_whitespace(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        collapsed.extend([if collapsed.is_empty() { "" } else { " " }, word]);
    }
    collapsed
}

/// Applies `convert` to each of `items` on all cores, and returns the results in order.
pub(crate) fn map_in_parallel<T: Sync, R: Send>(items: &[T], convert: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let thread_count = std::thread::available_parallelism().map_or(1, usize::from).min(8);
    if items.len() < MIN_PARALLEL_NOTES {
        return items.iter().map(convert).collect();
    }
    let convert = &convert;
    std::thread::scope(|scope| {
        let convert_chunk = |chunk| scope.spawn(move || <[T]>::iter(chunk).map(convert).collect::<Vec<R>>());
        let threads: Vec<_> = items.chunks(items.len().div_ceil(thread_count)).map(convert_chunk).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// Holds nothing until the first search.
#[derive(Default)]
pub(crate) struct NoteIndex {
    /// By workspace-relative name. A note that exceeds the memory limit is `None`.
    notes: BTreeMap<String, Option<IndexedNote>>,
    stale_names: BTreeSet<String>,
    total_bytes: usize,
    is_loaded: bool,
}

impl NoteIndex {
    pub fn mark_stale(&mut self, name: &str) {
        self.stale_names.extend(self.is_loaded.then(|| name.to_owned()));
    }

    pub fn remove(&mut self, name: &str) {
        self.stale_names.remove(name);
        self.total_bytes -= self.notes.remove(name).flatten().map_or(0, |note| note.size());
    }

    /// Reads the notes that have changed, or on the first call all of `note_names`.
    pub fn update<'a>(&mut self, root: &Root, note_names: impl Iterator<Item = &'a String>) {
        let is_first_update = !std::mem::replace(&mut self.is_loaded, true);
        let mut names = if is_first_update {
            note_names.cloned().collect()
        } else {
            Vec::from_iter(std::mem::take(&mut self.stale_names))
        };
        names.retain(|name| {
            let fingerprint = self.notes.get(name).and_then(|note| note.as_ref()?.fingerprint);
            fingerprint.is_none() || fingerprint != root.get_fingerprint(name).ok().flatten()
        });
        names.iter().for_each(|name| self.remove(name));
        let total_bytes = AtomicUsize::new(self.total_bytes);
        let notes = map_in_parallel(&names, |name| {
            let note = (total_bytes.load(Relaxed) < MAX_INDEX_BYTES).then(|| IndexedNote::read(root, name))?;
            total_bytes.fetch_add(note.size(), Relaxed);
            Some(note)
        });
        self.total_bytes = total_bytes.into_inner();
        self.notes.extend(names.into_iter().zip(notes));
    }

    /// Lists the notes whose path matches the query before those whose text does, each sorted by path.
    pub fn search(
        &self,
        root: &Root,
        prefix: &str,
        resolver: &LinkResolver,
        filter: &NoteFilter,
        page: std::ops::Range<usize>,
    ) -> NoteSearchResults {
        let query = Query::new(&collapse_whitespace(filter.query.unwrap_or_default()));
        let tag = filter.tag.map(|tag| notes::fold_name(tag.trim().trim_start_matches('#')));
        let directory = filter.directory.map(|directory| notes::fold_name(directory.trim_matches('/')) + "/");
        let directory = directory.filter(|directory| !matches!(&**directory, "/" | "./"));
        let (mut name_hits, mut text_hits) = (Vec::new(), Vec::new());
        for (name, note) in &self.notes {
            let get_path = || format!("{prefix}{name}");
            if directory.as_ref().is_some_and(|directory| !notes::fold_name(&get_path()).starts_with(directory)) {
                continue;
            }
            let unindexed = note.is_none().then(|| IndexedNote::read(root, name));
            let Some(note) = note.as_ref().or(unindexed.as_ref()) else { continue };
            let has_tag = |tag: &String| {
                note.tags
                    .iter()
                    .filter_map(|own| own.strip_prefix(&**tag))
                    .any(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            let links_to = |target: &str| {
                let mut candidates = note.link_paths.iter().filter(|link_path| may_refer_to(link_path, target));
                candidates.any(|link_path| resolver.resolve(link_path, &get_path()) == Some(target))
                    && get_path() != target
            };
            let Some(offset) = tag.as_ref().is_none_or(has_tag).then(|| query.0.find(&note.folded)).flatten() else {
                continue;
            };
            if filter.linked_to.is_none_or(links_to) {
                let hits = if offset < note.name_length { &mut name_hits } else { &mut text_hits };
                hits.push(name);
            }
        }
        let total = name_hits.len() + text_hits.len();
        let hits = name_hits.into_iter().chain(text_hits).skip(page.start).take(page.len());
        let matches = hits.map(|name| {
            let text = SearchableText::new(to_searchable_text(&read_note(root, name)));
            (
                format!("{prefix}{name}"),
                text.find_snippet(&query).unwrap_or_else(|| extract_snippet(&text.original, 0..0)),
            )
        });
        NoteSearchResults { matches: matches.collect(), total }
    }
}

/// Returns false if the file names alone show that `link_path` does not refer to `target`. This is much faster than
/// resolving the link.
fn may_refer_to(link_path: &str, target: &str) -> bool {
    let [link_name, target_name] = [link_path.trim(), target].map(notes::get_file_name);
    let is_prefix = || target_name.get(..link_name.len()).is_some_and(|prefix| prefix.eq_ignore_ascii_case(link_name));
    !link_name.is_ascii() || !target_name.is_ascii() || is_prefix()
}

pub(crate) struct SearchableText {
    original: String,
    folded: Vec<u8>,
}

impl SearchableText {
    fn new(original: String) -> Self {
        let mut folded = Vec::with_capacity(original.len());
        fold_text(&original, &mut folded);
        Self { original, folded }
    }

    pub fn find_snippet(&self, Query(finder): &Query) -> Option<String> {
        let start = finder.find(&self.folded)?;
        Some(extract_snippet(&self.original, start..start + finder.needle().len()))
    }
}

/// The visible text of the note excerpts that cards display, by vault path and subpath.
#[derive(Default)]
pub(crate) struct ExcerptCache {
    texts: HashMap<(String, String), Arc<SearchableText>>,
    total_bytes: usize,
}

impl ExcerptCache {
    /// Includes the text of the notes that the excerpt embeds. An unavailable excerpt is empty.
    pub fn get_or_read(&mut self, vault: &dyn Vault, path: &str, subpath: &str) -> Arc<SearchableText> {
        let key = (path.to_owned(), subpath.to_owned());
        if let Some(text) = self.texts.get(&key) {
            return text.clone();
        }
        let blocks = notes::load_note_blocks(vault, path, subpath).unwrap_or_default();
        let text = Arc::new(SearchableText::new(collapse_whitespace(&notes::blocks_to_plain_text(&blocks))));
        if self.total_bytes < MAX_EXCERPT_CACHE_BYTES {
            self.total_bytes += 200 + path.len() + text.original.len() + text.folded.len();
            self.texts.insert(key, text.clone());
        }
        text
    }
}
