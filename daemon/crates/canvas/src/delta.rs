//! The difference between two texts, byte for byte, for storing revisions compactly.

use crate::change::match_elements;
use crate::{Document, Kind};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How to build a new text from runs of an old one and new bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delta(Vec<Operation>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
enum Operation {
    Copy(Range<usize>),
    Insert(Vec<u8>),
}

impl Delta {
    /// Pairs elements by id, so that its size follows the edit also when a save reorders the file.
    pub fn between(old: &Document, new: &Document) -> Self {
        let mut pairs = Vec::new();
        for kind in Kind::BOTH {
            let matches = match_elements(old, new, kind).into_iter().zip(new.items(kind));
            pairs.extend(matches.filter_map(|(index, item)| Some((old.items(kind)[index?].range(), item.range()))));
        }
        pairs.sort_by_key(|(_, new)| new.start);
        let (old, new) = (old.text().as_bytes(), new.text().as_bytes());
        pairs.push((old.len()..old.len(), new.len()..new.len()));

        let mut delta = Delta::default();
        let (mut old_end, mut new_end) = (0, 0);
        for (from, to) in pairs {
            delta.push_similar(old, old_end.min(from.start)..from.start, &new[new_end..to.start]);
            (old_end, new_end) = (from.end, to.end);
            delta.push_similar(old, from, &new[to]);
        }
        delta
    }

    /// Appends `target`, copying the prefix and suffix that it shares with `old[source_range]`.
    fn push_similar(&mut self, old: &[u8], source_range: Range<usize>, target: &[u8]) {
        let source_bytes = &old[source_range.clone()];
        if source_bytes == target {
            return self.push_copy(source_range);
        }
        let prefix_length = source_bytes.iter().zip(target).take_while(|(a, b)| a == b).count();
        let suffix_length = source_bytes[prefix_length..]
            .iter()
            .rev()
            .zip(target[prefix_length..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        self.push_copy(source_range.start..source_range.start + prefix_length);
        match (self.0.last_mut(), &target[prefix_length..target.len() - suffix_length]) {
            (_, []) => {}
            (Some(Operation::Insert(bytes)), new_bytes) => bytes.extend_from_slice(new_bytes),
            (_, new_bytes) => self.0.push(Operation::Insert(new_bytes.to_vec())),
        }
        self.push_copy(source_range.end - suffix_length..source_range.end);
    }

    fn push_copy(&mut self, range: Range<usize>) {
        match self.0.last_mut() {
            _ if range.is_empty() => {}
            Some(Operation::Copy(last)) if last.end == range.start => last.end = range.end,
            _ => self.0.push(Operation::Copy(range)),
        }
    }

    /// About how many bytes it takes to store.
    pub fn size(&self) -> usize {
        self.0.iter().map(|operation| if let Operation::Insert(bytes) = operation { bytes.len() + 3 } else { 7 }).sum()
    }

    /// The text that results from applying `deltas` to `base` in turn, or `None` if one does not fit.
    /// Only the final text is built, so a long chain on a large file costs one copy.
    pub fn replay<'a>(base: &'a [u8], deltas: impl IntoIterator<Item = &'a Delta>) -> Option<Vec<u8>> {
        // Each run with the offset at which it ends.
        let mut runs = vec![(base, base.len())];
        for delta in deltas {
            let mut next: Vec<(&[u8], usize)> = Vec::with_capacity(runs.len() + delta.0.len());
            let mut push_run = |run: &'a [u8]| next.push((run, next.last().map_or(0, |last| last.1) + run.len()));
            for operation in &delta.0 {
                match operation {
                    Operation::Insert(bytes) => push_run(bytes),
                    Operation::Copy(Range { start, end }) => {
                        let mut position = *start;
                        let mut source = runs[runs.partition_point(|run| run.1 <= position)..].iter();
                        while position < *end {
                            let &(run, run_end) = source.next()?;
                            let (run_start, stop) = (run_end - run.len(), run_end.min(*end));
                            push_run(&run[position - run_start..stop - run_start]);
                            position = stop;
                        }
                    }
                }
            }
            runs = next;
        }
        Some(runs.iter().map(|(run, _)| *run).collect::<Vec<_>>().concat())
    }
}
