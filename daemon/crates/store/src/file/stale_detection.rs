//! Decides from history whether another program's save was made from an older copy, and so drops later changes.
//!
//! A save is stale if it is nearer to an earlier revision than to the latest. A person who reverts the latest changes
//! by hand produces the same file, so a stale save is only reported and never corrected unasked.

use super::CanvasFile;
use super::stale_writes::format_revision_range;
use crate::history::{Head, History, Record, StaleWriteRecord};
use crate::{Action, Author, Client, Content, Revision, WriteContext, summary};
use canvas::{Action as StepAction, Change, Document, FieldChange, Source, Step};
use foldhash::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

/// The parts of a distance: an added or removed element, a changed field, and a text that was edited from that version.
const ELEMENT_COST: usize = 8;
const FIELD_COST: usize = 2;
const ANCESTOR_TEXT_COST: usize = 1;
/// The search ends after this many consecutive revisions that are farther, and after fewer for large canvases.
const MAX_MISSES: usize = 8;
const MISS_BUDGET_BYTES: usize = 4 << 20;
/// Repeated edits of one field are all equally far, so this many ties count as one miss.
const TIES_PER_MISS: usize = 8;
/// Beyond this many revisions back, the interval between samples grows.
const DENSE_SAMPLE_COUNT: usize = 32;
/// A program that takes back fewer of its own words than this is being typed in.
const MIN_LOST_WORDS: usize = 3;
/// How many new words are considered as corrected spellings.
const MAX_RESPELLED_WORDS: usize = 16;

impl CanvasFile {
    /// The record for a save of `saved` over `before`, the content at `head`, and the stale write if it is one.
    pub(super) fn describe_external_write(
        &self,
        head: &Head,
        before: Option<&Content>,
        saved: &Content,
    ) -> (Record, Option<StaleWriteRecord>) {
        let (history, change) = (self.history(), summary::diff_contents(before, saved));
        let mut summary = summary::summarize_write(head.hash.is_some(), change.as_ref(), saved);
        let documents = before.and_then(Content::document).zip(saved.document());
        let stale_write =
            documents.zip(change.filter(|change| !change.is_empty())).and_then(|((before, saved), change)| {
                BaseSearch { history, head, before, saved, timeline: Vec::new() }.detect_stale_write(&change)
            });
        if let Some(StaleWriteRecord { based_on, last_dropped, .. }) = stale_write {
            summary = format!("Dropped the changes of {}. {summary}", format_revision_range(based_on, last_dropped));
        }
        let action = Action::External { based_on: stale_write.as_ref().map(|stale_write| stale_write.based_on) };
        (history.create_record(&WriteContext::new(Client::EXTERNAL), action, summary), stale_write)
    }
}

/// The search for the revision that `saved` was made from.
struct BaseSearch<'a> {
    history: &'a History,
    head: &'a Head,
    before: &'a Document,
    saved: &'a Document,
    /// The revisions that have been loaded, from the head backwards, each with its author unless it is a baseline.
    timeline: Vec<(Revision, Option<String>)>,
}

struct Candidate {
    /// Into the timeline.
    index: usize,
    distance: usize,
    document: Arc<Document>,
}

impl BaseSearch<'_> {
    /// `change` leads from `before` to `saved`.
    fn detect_stale_write(&mut self, change: &Change) -> Option<StaleWriteRecord> {
        let base = self.find_nearest(measure_distance(change, |_, _| false))?;
        if self.is_only_external(base.index) && !adds_content(&canvas::diff(&base.document, self.before)) {
            return None;
        }
        let authors: HashSet<_> = self.timeline[..base.index].iter().filter_map(|(_, author)| author.clone()).collect();
        Some(StaleWriteRecord {
            based_on: self.timeline[base.index].0,
            last_dropped: self.head.revision,
            time: self.history.now(),
            affected_authors: authors.into_iter().collect(),
            notified_clients: Vec::new(),
        })
    }

    /// The latest of the nearest earlier revisions, if it is nearer than `head_distance`.
    fn find_nearest(&mut self, head_distance: usize) -> Option<Candidate> {
        let max_misses = (MISS_BUDGET_BYTES / self.before.text().len().max(1)).clamp(2, MAX_MISSES);
        let (mut nearest, mut index, mut penalty) = (None::<Candidate>, 0, 0);
        while penalty < max_misses * TIES_PER_MISS && nearest.as_ref().is_none_or(|nearest| nearest.distance > 0) {
            let next_index = self.load_timeline(index + 1 + index / DENSE_SAMPLE_COUNT);
            if std::mem::replace(&mut index, next_index) == next_index {
                break;
            }
            let best_distance = nearest.as_ref().map_or(head_distance, |nearest| nearest.distance);
            match self.evaluate_candidate(index) {
                Some(candidate) if candidate.distance < best_distance => (nearest, penalty) = (Some(candidate), 0),
                Some(candidate) if candidate.distance == best_distance => penalty += 1,
                _ => penalty += TIES_PER_MISS,
            }
        }
        // The true base may lie between two samples.
        let (nearest_index, interval) =
            nearest.as_ref().map(|nearest| (nearest.index, nearest.index / DENSE_SAMPLE_COUNT))?;
        let indexes = nearest_index - interval..=self.load_timeline(nearest_index + interval);
        let neighbours =
            indexes.filter(|&index| index != nearest_index).filter_map(|index| self.evaluate_candidate(index));
        neighbours.chain(nearest).min_by_key(|candidate| (candidate.distance, candidate.index))
    }

    /// Loads the timeline up to `index`, or to the canvas's creation if that comes first. Returns the index reached.
    fn load_timeline(&mut self, index: usize) -> usize {
        let newest = self.timeline.last().map_or(self.head.revision, |(revision, _)| revision - 1);
        let _ = self.history.walk(self.head, newest, |revision, record| {
            if self.timeline.len() > index || record.hash.is_none() {
                return ControlFlow::Break(());
            }
            self.timeline.push((revision, (record.action != Action::Baseline).then_some(record.author)));
            ControlFlow::Continue(())
        });
        index.min(self.timeline.len().saturating_sub(1))
    }

    /// Whether only other programs have written since the revision at `index`.
    fn is_only_external(&self, index: usize) -> bool {
        self.timeline[..index]
            .iter()
            .filter_map(|(_, author)| author.as_deref())
            .all(|author| author == Author::External.as_str())
    }

    fn evaluate_candidate(&self, index: usize) -> Option<Candidate> {
        let document = self.history.read_content(self.head, self.timeline[index].0).ok()?.document()?.clone();
        // Between autosaves of one program, a corrected word would look like an edit of an older version.
        let compares_words = !self.is_only_external(index);
        let is_ancestor_text = |step: &Step, field: &FieldChange| {
            let get_latest = || self.before.find(step.kind, &step.key.id)?.get(&field.name)?.as_str();
            compares_words
                && is_text_field(field)
                && get_latest()
                    .is_some_and(|latest| bypasses_edit(&read_text(&field.old), &latest, &read_text(&field.new)))
        };
        Some(Candidate {
            index,
            distance: measure_distance(&canvas::diff(&document, self.saved), is_ancestor_text),
            document,
        })
    }
}

fn measure_distance(change: &Change, is_ancestor_text: impl Fn(&Step, &FieldChange) -> bool) -> usize {
    let measure_step = |step: &Step| match &step.action {
        StepAction::Update { fields } => {
            fields.iter().map(|field| if is_ancestor_text(step, field) { ANCESTOR_TEXT_COST } else { FIELD_COST }).sum()
        }
        _ => ELEMENT_COST,
    };
    change.steps.iter().map(measure_step).sum()
}

/// Whether `saved` lacks a quarter or more of the edit from `old` to `latest`, and so may have been made from `old`.
fn bypasses_edit(old: &str, latest: &str, saved: &str) -> bool {
    let [old, latest, saved] = [old, latest, saved].map(split_words);
    let added: Vec<_> = latest.difference(&old).collect();
    if added.is_empty() {
        return 2 * old.difference(&latest).filter(|word| saved.contains(*word)).count()
            > old.difference(&latest).count();
    }
    // A word whose spelling was corrected is not lost.
    let new_words: Vec<_> = saved.difference(&latest).take(MAX_RESPELLED_WORDS).collect();
    let is_respelled = |word: &str| {
        new_words
            .iter()
            .any(|new| new.len().max(word.len()) < 64 && strsim::normalized_damerau_levenshtein(word, new) > 0.7)
    };
    4 * added.iter().filter(|word| !saved.contains(**word) && !is_respelled(word)).count() >= added.len()
}

/// Whether `change` adds an element or words, as opposed to moving, restyling or removing.
fn adds_content(change: &Change) -> bool {
    let adds_words = |field: &FieldChange| {
        let (old, new) = (read_text(&field.old), read_text(&field.new));
        is_text_field(field) && split_words(&new).difference(&split_words(&old)).count() >= MIN_LOST_WORDS
    };
    change.steps.iter().any(|step| match &step.action {
        StepAction::Add { element, .. } => {
            element.json().get("text").and_then(|text| text.as_str()).is_none_or(|text| !text.is_empty())
        }
        StepAction::Update { fields } => fields.iter().any(adds_words),
        StepAction::Remove { .. } => false,
    })
}

fn is_text_field(field: &FieldChange) -> bool {
    matches!(field.name.as_str(), "text" | "label")
}

fn read_text(value: &Option<Source>) -> std::borrow::Cow<'_, str> {
    value.as_ref().and_then(|value| value.json().as_str()).unwrap_or_default()
}

/// Each ideograph and kana counts as a word, because those scripts have no spaces.
fn split_words(text: &str) -> HashSet<&str> {
    let is_unspaced = |character: char| matches!(character, '\u{2e80}'..='\u{9fff}');
    let words = text.split(|character: char| !character.is_alphanumeric() || is_unspaced(character));
    words.filter(|word| !word.is_empty()).chain(text.matches(is_unspaced)).collect()
}
