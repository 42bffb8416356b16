//! Replaces Obsidian's additions to Markdown before the CommonMark parser runs, leaving code untouched.

use std::ops::Range;

/// A text after replacements, with a map from its offsets to those of the source.
#[derive(Default)]
pub(crate) struct RewrittenText {
    pub text: String,
    /// The offsets in `text` and in the source at the end of each replacement.
    anchors: Vec<(usize, usize)>,
}

impl RewrittenText {
    pub fn get_source_offset(&self, offset: usize) -> usize {
        let preceding = &self.anchors[..self.anchors.partition_point(|&(anchor, _)| anchor <= offset)];
        preceding.last().map_or(offset, |(anchor, source_offset)| source_offset + offset - anchor)
    }
}

/// The result of looking for a construct at one offset.
pub(crate) enum Match {
    Replace(Range<usize>, String),
    SkipTo(usize),
}

/// Calls `find_match` at each byte offset that is neither in code nor escaped, and applies its replacements.
pub(crate) fn rewrite_outside_code(source: &str, mut find_match: impl FnMut(usize) -> Option<Match>) -> RewrittenText {
    let (bytes, mut output) = (source.as_bytes(), RewrittenText::default());
    let (mut offset, mut copied_end) = (0, 0);
    while offset < bytes.len() {
        let is_line_start = offset == 0 || bytes[offset - 1] == b'\n';
        if is_line_start && let Some(end) = find_fenced_code_end(source, offset) {
            offset = end;
            continue;
        }
        offset = match bytes[offset] {
            b'`' => find_code_span_end(bytes, offset),
            _ => match find_match(offset) {
                Some(Match::Replace(range, replacement)) => {
                    output.text.push_str(&source[copied_end..range.start.max(copied_end)]);
                    output.text.push_str(&replacement);
                    output.anchors.push((output.text.len(), range.end));
                    copied_end = range.end;
                    range.end
                }
                Some(Match::SkipTo(end)) => end,
                None if bytes[offset] == b'\\' && bytes.get(offset + 1).is_some_and(u8::is_ascii_punctuation) => {
                    offset + 2
                }
                None => offset + 1,
            },
        };
    }
    output.text.push_str(&source[copied_end..]);
    output
}

/// If the line at `line_start` opens a fenced code block, returns the offset after that block.
pub(crate) fn find_fenced_code_end(source: &str, line_start: usize) -> Option<usize> {
    let is_container_prefix = |character: char| character.is_ascii_digit() || " \t>-+*.)".contains(character);
    let opening = source[line_start..].trim_start_matches(is_container_prefix);
    let delimiter = opening.chars().next().filter(|character| matches!(character, '`' | '~'))?;
    let fence_length = opening.len() - opening.trim_start_matches(delimiter).len();
    let mut lines = opening.split_inclusive('\n');
    let first_line = lines.next()?;
    if fence_length < 3 || (delimiter == '`' && first_line[fence_length..].contains('`')) {
        return None;
    }
    let fence_start = source.len() - opening.len();
    let is_quoted = source[line_start..fence_start].contains('>');
    let mut end = fence_start + first_line.len();
    for line in lines {
        if is_quoted && !line.trim_start().starts_with('>') {
            break;
        }
        end += line.len();
        let content = line.trim_start_matches(|character| " \t".contains(character) || (is_quoted && character == '>'));
        let content = content.trim_end();
        if content.len() >= fence_length && content.chars().all(|character| character == delimiter) {
            break;
        }
    }
    Some(end)
}

/// Returns the offset after the code span at `start`, or after its backticks if the line has no closing run.
fn find_code_span_end(bytes: &[u8], start: usize) -> usize {
    let count_backticks = |offset: usize| bytes[offset..].iter().take_while(|&&byte| byte == b'`').count();
    let run_length = count_backticks(start);
    let mut offset = start + run_length;
    while bytes.get(offset).is_some_and(|&byte| byte != b'\n') {
        let length = count_backticks(offset);
        offset += length.max(1);
        if length == run_length {
            return offset;
        }
    }
    start + run_length
}

/// Returns the text between the start of the line and `offset`, or its last 200 bytes on a longer line.
pub(crate) fn get_line_prefix(source: &str, offset: usize) -> &str {
    let preceding = &source[source.floor_char_boundary(offset.saturating_sub(200))..offset];
    preceding.rsplit_once('\n').map_or(preceding, |(_, prefix)| prefix)
}
