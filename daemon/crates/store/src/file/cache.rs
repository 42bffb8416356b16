//! Bounds the memory of the documents that file states hold.

use super::entry::{FileEntry, FileState};
use crate::Content;
use canvas::Kind;
use lru::LruCache;
use parking_lot::Mutex;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Of estimated memory. A canvas that is in use stays whatever its size.
const MAX_BYTES: usize = 64 << 20;
const MAX_FILES: usize = 256;
/// The memory of one element's typed model and source range, beyond its strings.
const ELEMENT_BYTES: usize = 200;

pub(crate) struct ContentCache(Mutex<CacheState>);

struct CacheState {
    entries: LruCache<Arc<Path>, CacheEntry, foldhash::fast::RandomState>,
    byte_count: usize,
}

struct CacheEntry {
    file: Arc<FileEntry>,
    byte_count: usize,
    last_used: Instant,
}

impl Default for ContentCache {
    fn default() -> Self {
        Self(Mutex::new(CacheState { entries: LruCache::unbounded_with_hasher(Default::default()), byte_count: 0 }))
    }
}

/// The text, and the typed model that repeats its strings. A previous revision has passed its model on.
fn estimate_memory(state: &FileState) -> usize {
    let get_text_size = |content: &Content| content.bytes().map_or(0, <[u8]>::len);
    let document = state.content.as_ref().and_then(Content::document);
    let element_count = document.map_or(0, |document| document.count(Kind::Node) + document.count(Kind::Edge));
    let previous_size = state.previous.as_ref().map_or(0, |(_, content)| get_text_size(content));
    2 * state.content.as_ref().map_or(0, get_text_size) + element_count * ELEMENT_BYTES + previous_size
}

impl ContentCache {
    /// Accounts for `state`, the locked state of `file`, and evicts the least recently used others as needed.
    pub(super) fn record_use(&self, file: &Arc<FileEntry>, state: &FileState) {
        let (mut cache, byte_count) = (self.0.lock(), estimate_memory(state));
        let replaced = cache
            .entries
            .put(file.path.clone(), CacheEntry { file: file.clone(), byte_count, last_used: Instant::now() });
        cache.byte_count = cache.byte_count + byte_count - replaced.map_or(0, |entry| entry.byte_count);
        while (cache.entries.len() > MAX_FILES || cache.byte_count > MAX_BYTES) && cache.evict_oldest(Duration::ZERO) {}
    }

    /// Evicts what has not been used for `idle_timeout`, and returns whether anything is left.
    pub fn evict_idle_content(&self, idle_timeout: Duration) -> bool {
        let mut cache = self.0.lock();
        while cache.evict_oldest(idle_timeout) {}
        !cache.entries.is_empty()
    }
}

impl CacheState {
    /// Evicts the least recently used entry that is at least `min_idle_time` old and not locked, if there is one.
    fn evict_oldest(&mut self, min_idle_time: Duration) -> bool {
        let mut candidates =
            self.entries.iter().rev().take_while(|(_, entry)| entry.last_used.elapsed() >= min_idle_time);
        let evicted_path = candidates.find_map(|(path, entry)| {
            entry.file.state.try_lock()?.evict_content();
            Some(path.clone())
        });
        let evicted = evicted_path.and_then(|path| self.entries.pop(&path));
        evicted.inspect(|entry| self.byte_count -= entry.byte_count).is_some()
    }
}
