//! One canvas's searchable text, folded so that letter case and Unicode form are ignored.

use super::note_index::to_searchable_text;
use super::{Query, SearchMatch};
use canvas::{Document, Kind};
use caseless::Caseless;
use notes::FileKind;
use std::iter::once;
use std::ops::Range;
use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// The id comes first, so that each field finds its element's by counting back.
const FIELDS: [&str; 6] = ["id", "text", "label", "file", "subpath", "url"];
const TEXT_FIELD: u8 = 1;
/// A card's text without its markup. It follows the card's `text` field, and is reported as that field.
const VISIBLE_TEXT_FIELD: u8 = FIELDS.len() as u8;
const SNIPPET_CHARS: usize = 200;
/// Enough to show the sentence around a hit.
const CONTEXT_CHARS: usize = 60;

pub struct TextIndex {
    original: String,
    /// Each field is followed by a byte that UTF-8 never has, so that no hit spans two.
    folded: Vec<u8>,
    fields: Vec<Field>,
    pub note_references: Vec<NoteReference>,
}

/// A note that a card displays, as its file or as an embed.
pub struct NoteReference {
    pub id: String,
    /// A vault path for a file card, and a link path for an embed.
    pub path: String,
    pub subpath: String,
    pub is_embed: bool,
}

struct Field {
    original_end: u32,
    folded_end: u32,
    kind: Kind,
    name: u8,
}

/// A field that has the query, and where in the folded text.
#[derive(Clone, Copy)]
pub struct Hit {
    field: usize,
    start: usize,
}

/// Splits where folding the parts gives the same as folding the whole.
fn split_clusters(text: &str) -> impl Iterator<Item = &str> {
    let starts_cluster = |character: char| {
        character < '\u{300}'
            || (canonical_combining_class(character) == 0 && is_nfc_quick(once(character)) == IsNormalized::Yes)
    };
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = rest
            .char_indices()
            .skip(1)
            .find(|(_, character)| starts_cluster(*character))
            .map_or(rest.len(), |(index, _)| index);
        let cluster;
        (cluster, rest) = rest.split_at(end);
        (end > 0).then_some(cluster)
    })
}

fn fold_cluster(cluster: &str, output: &mut Vec<u8>) {
    match cluster.as_bytes() {
        [byte] => output.push(byte.to_ascii_lowercase()),
        // Kana and the common ideographs have neither case nor another composed form.
        [0xe3..=0xe9, _, _] => output.extend_from_slice(cluster.as_bytes()),
        _ => {
            for character in cluster.nfd().default_case_fold().nfc() {
                output.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
    }
}

pub(super) fn fold_text(text: &str, output: &mut Vec<u8>) {
    if text.is_ascii() {
        output.extend(text.bytes().map(|byte| byte.to_ascii_lowercase()));
    } else {
        split_clusters(text).for_each(|cluster| fold_cluster(cluster, output));
    }
}

impl TextIndex {
    pub fn new(document: &Document) -> Self {
        let mut index =
            Self { original: String::new(), folded: Vec::new(), fields: Vec::new(), note_references: Vec::new() };
        for kind in Kind::BOTH {
            for element in document.elements(kind) {
                let values = element.pick(FIELDS).map(|value| value.and_then(canvas::Json::as_id).unwrap_or_default());
                if kind == Kind::Node {
                    let [id, text, _, file, subpath, _] = &values;
                    index.add_note_references(id, text, file, subpath);
                }
                for (name, text) in values.iter().enumerate() {
                    if name == 0 || (!text.is_empty() && (kind == Kind::Node || FIELDS[name] == "label")) {
                        index.push_field(kind, name as u8, text);
                        if name as u8 == TEXT_FIELD && !notes::is_plain_line(text) {
                            index.push_field(kind, VISIBLE_TEXT_FIELD, &to_searchable_text(text));
                        }
                    }
                }
            }
        }
        index.original.shrink_to_fit();
        index.folded.shrink_to_fit();
        index.fields.shrink_to_fit();
        index
    }

    fn add_note_references(&mut self, id: &str, text: &str, file: &str, subpath: &str) {
        if FileKind::from_path(file) == FileKind::Note {
            self.note_references.push(NoteReference {
                id: id.into(),
                path: file.into(),
                subpath: subpath.into(),
                is_embed: false,
            });
        } else if text.contains("![") {
            let embeds = notes::find_links(&notes::strip_hidden_text(text)).into_iter().filter(|link| link.is_embed);
            let embeds =
                embeds.filter(|link| matches!(FileKind::from_path(&link.path), FileKind::Note | FileKind::Other));
            self.note_references.extend(embeds.map(|link| NoteReference {
                id: id.into(),
                path: link.path,
                subpath: link.subpath,
                is_embed: true,
            }));
        }
    }

    fn push_field(&mut self, kind: Kind, name: u8, text: &str) {
        self.original.push_str(text);
        fold_text(text, &mut self.folded);
        self.folded.push(0xff);
        self.fields.push(Field {
            original_end: self.original.len() as u32,
            folded_end: self.folded.len() as u32,
            kind,
            name,
        });
    }

    pub fn size(&self) -> usize {
        self.original.len() + self.folded.len() + size_of_val(&*self.fields) + 2 * size_of_val(&*self.note_references)
    }

    /// The first hit in each field that has one.
    pub fn find_hits<'a>(&'a self, Query(finder): &'a Query) -> impl Iterator<Item = Hit> + 'a {
        let (mut from, mut field) = (0, 0);
        std::iter::from_fn(move || {
            let start = from + finder.find(&self.folded[from..])?;
            field += self.fields[field..].partition_point(|field| field.folded_end as usize <= start);
            let visible_text = self.fields.get(field + 1).filter(|next| next.name == VISIBLE_TEXT_FIELD);
            from = visible_text.or(self.fields.get(field))?.folded_end as usize;
            Some(Hit { field, start })
        })
    }

    fn get_field_text(&self, field: usize) -> &str {
        let start = field.checked_sub(1).map_or(0, |before| self.fields[before].original_end);
        &self.original[start as usize..self.fields[field].original_end as usize]
    }

    pub fn describe_hit(&self, filename: &str, hit: Hit, Query(finder): &Query) -> SearchMatch {
        let id_field = self.fields[..=hit.field].iter().rposition(|field| field.name == 0).unwrap_or_default();
        let start = hit.start - hit.field.checked_sub(1).map_or(0, |before| self.fields[before].folded_end as usize);
        let (field, text) = (&self.fields[hit.field], self.get_field_text(hit.field));
        SearchMatch {
            filename: filename.to_owned(),
            kind: field.kind,
            id: self.get_field_text(id_field).to_owned(),
            field: FIELDS.get(usize::from(field.name)).unwrap_or(&FIELDS[usize::from(TEXT_FIELD)]),
            snippet: extract_snippet(text, start..start + finder.needle().len()),
        }
    }
}

/// Where a range of the folded text lies in the original.
fn map_to_original_range(text: &str, folded: Range<usize>) -> Range<usize> {
    if text.is_ascii() {
        return folded;
    }
    let (mut folded_prefix, mut range) = (Vec::new(), 0..0);
    for cluster in split_clusters(text) {
        if folded_prefix.len() >= folded.end {
            break;
        } else if folded_prefix.len() <= folded.start {
            range.start = range.end;
        }
        fold_cluster(cluster, &mut folded_prefix);
        range.end += cluster.len();
    }
    range
}

pub(super) fn extract_snippet(text: &str, folded_hit: Range<usize>) -> String {
    if text.len() <= 2 * CONTEXT_CHARS {
        return text.to_owned();
    }
    let hit = map_to_original_range(text, folded_hit);
    let hit_chars = text[hit.clone()].chars().count();
    if hit_chars > SNIPPET_CHARS - 2 {
        return text[hit].chars().take(SNIPPET_CHARS).collect();
    }
    let context = CONTEXT_CHARS.min((SNIPPET_CHARS - 2 - hit_chars) / 2);
    let start = text[..hit.start].char_indices().rev().take(context).last().map_or(hit.start, |(index, _)| index);
    let end = text[hit.end..].char_indices().nth(context).map_or(text.len(), |(index, _)| hit.end + index);
    [if start > 0 { "…" } else { "" }, &text[start..end], if end < text.len() { "…" } else { "" }].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use canvas::{Canvas, Node};

    fn find_snippets(text: &str, query: &str) -> Vec<String> {
        let index = TextIndex::new(&Canvas::default().with_node(Node::text("1", text)).to_document());
        let query = Query::new(query);
        index.find_hits(&query).map(|hit| index.describe_hit("a.canvas", hit, &query).snippet).collect()
    }

    #[test]
    fn letter_case_and_unicode_form_are_ignored() {
        let pairs = [
            ("Straße", "STRASSE"),
            ("cafe\u{301}", "CAFÉ"),
            ("ΟΔΟΣ", "οδος"),
            ("か\u{3099}", "が"),
            ("한", "\u{1112}\u{1161}\u{11ab}"),
        ];
        for (text, query) in pairs {
            assert_eq!(find_snippets(text, query), [text]);
            assert_eq!(find_snippets(query, text), [query]);
        }
        assert_eq!(find_snippets("text", "1t"), [""; 0]);
    }

    #[test]
    fn a_snippet_contains_the_hit_when_folding_changes_offsets() {
        for (filler, hit) in [("İß", "Needle".into()), ("e\u{301}", "针".repeat(150)), ("x", "N".repeat(200))] {
            let text = format!("{0} {hit} {0}", filler.repeat(500));
            let [snippet] = &find_snippets(&text, &hit.to_lowercase())[..] else { panic!("one hit") };
            assert!(snippet.contains(&hit) && snippet.chars().count() <= SNIPPET_CHARS, "{snippet}");
        }
    }
}
