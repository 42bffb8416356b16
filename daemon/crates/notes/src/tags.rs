//! Finds the tags of a note.

use crate::hidden::strip_front_matter;
use crate::markdown::measure_tag;
use crate::paths::fold_name;
use crate::scanner::rewrite_outside_code;

/// Returns the distinct tags in the body and the `tags` property of `note`, in lower case and without `#`.
pub fn find_tags(note: &str) -> Vec<String> {
    let body = strip_front_matter(note);
    let mut tags: Vec<String> = find_property_tags(&note[..note.len() - body.len()]).map(fold_name).collect();
    let bytes = body.as_bytes();
    rewrite_outside_code(body, |offset| {
        if bytes[offset] == b'#' && (offset == 0 || bytes[offset - 1].is_ascii_whitespace()) {
            tags.extend(measure_tag(&body[offset..]).map(|length| fold_name(&body[offset + 1..offset + length])));
        }
        None
    });
    tags.sort_unstable();
    tags.dedup();
    tags
}

/// Reads `tags: a, b`, `tags: [a, b]`, and a list with one `- tag` per line.
fn find_property_tags(front_matter: &str) -> impl Iterator<Item = &str> {
    let is_tags_key = |key: &str| key.eq_ignore_ascii_case("tags") || key.eq_ignore_ascii_case("tag");
    let mut lines = front_matter.lines();
    let first_value = lines.find_map(|line| Some(line.split_once(':').filter(|(key, _)| is_tags_key(key))?.1));
    let items = lines.take_while(|line| line.starts_with([' ', '\t']) || line.starts_with("- "));
    let words = first_value.into_iter().chain(items).flat_map(|value| value.split([',', ' ', '\t']));
    words.map(|word| word.trim_matches(['[', ']', '"', '\'', '#'])).filter(|tag| !matches!(*tag, "" | "-"))
}
