//! Extracts formulas, inline footnotes and block ids, which a CommonMark parser would misread.

use super::Formula;
use crate::scanner::{Match, RewrittenText, get_line_prefix, rewrite_outside_code};
use std::ops::Range;
use std::sync::Arc;

/// These Unicode noncharacters enclose the index of a formula or an inline footnote in the rewritten text.
pub(super) const FORMULA_START: char = '\u{fdd0}';
pub(super) const FOOTNOTE_START: char = '\u{fdd1}';
pub(super) const PLACEHOLDER_END: char = '\u{fdd2}';
/// Surrounds an escaped `=` or `#`, so that it still differs from a highlight or a tag after the parser unescapes it.
pub(super) const ESCAPE: char = '\u{fdd3}';

const MAX_INLINE_BYTES: usize = 4_000;
const MAX_DEFINITION_BYTES: usize = 8_000;
/// `\text{…}` may contain formulas of its own. The limit on their dollar signs keeps the scan linear.
const MAX_NESTED_DOLLAR_COUNT: usize = 8;
const MAX_BRACKET_DEPTH: usize = 6;

/// All ranges refer to the source.
pub(crate) struct Extensions {
    /// The source without block ids, and with placeholders for formulas and inline footnotes.
    pub rewritten: RewrittenText,
    pub formulas: Vec<Formula>,
    /// The content of each `^[…]`.
    pub inline_footnotes: Vec<Range<usize>>,
    /// Each `^id` at the end of a line.
    pub block_ids: Vec<Range<usize>>,
}

pub(crate) fn extract_extensions(source: &str) -> Extensions {
    let bytes = source.as_bytes();
    let (mut formulas, mut inline_footnotes, mut block_ids) = (Vec::new(), Vec::new(), Vec::new());
    let mut definitions: Arc<str> = Arc::default();
    // Dollar signs and carets before this offset belong to a URL or a wikilink.
    let mut literal_end = 0;
    let rewritten = rewrite_outside_code(source, |offset| match bytes[offset..] {
        [b'\\', escaped @ (b'=' | b'#'), ..] => {
            Some(Match::Replace(offset..offset + 2, format!("{ESCAPE}{}{ESCAPE}", char::from(escaped))))
        }
        _ if offset < literal_end => None,
        [b':', b'/', b'/', ..] => {
            let is_terminator = |character: char| !character.is_ascii_graphic() || ")>\"".contains(character);
            literal_end = offset + source[offset..].find(is_terminator).unwrap_or(source.len() - offset);
            None
        }
        [b'[', b'[', ..] => {
            let end = offset + 2 + source[offset + 2..].find(['[', ']', '\n', '|'])?;
            literal_end = if bytes[end] == b']' || bytes[end] == b'|' { end } else { 0 };
            None
        }
        [b'$', ..] => {
            let is_display = bytes.get(offset + 1) == Some(&b'$');
            let start = offset + 1 + usize::from(is_display);
            let found = if is_display { find_display_end(source, start) } else { find_inline_end(source, start) };
            let Some(end) = found else { return Some(Match::SkipTo(start)) };
            let tex = strip_quote_markers(&source[start..end], get_line_prefix(source, offset));
            let new_definitions = find_definitions(&tex);
            formulas.push(Formula { tex, is_display, definitions: definitions.clone() });
            if !new_definitions.is_empty() && definitions.len() + new_definitions.len() <= MAX_DEFINITION_BYTES {
                definitions = format!("{definitions}{new_definitions}").into();
            }
            let placeholder = format!("{FORMULA_START}{}{PLACEHOLDER_END}", formulas.len() - 1);
            Some(Match::Replace(offset..end + start - offset, placeholder))
        }
        [b'^', b'[', ..] if offset == 0 || bytes[offset - 1] != b'[' => {
            let end = offset + 1 + measure_group(&source[offset + 1..], b'[', b']')?;
            inline_footnotes.push(offset + 2..end - 1);
            Some(Match::Replace(
                offset..end,
                format!("{FOOTNOTE_START}{}{PLACEHOLDER_END}", inline_footnotes.len() - 1),
            ))
        }
        [b'^', ..] if offset == 0 || bytes[offset - 1].is_ascii_whitespace() || bytes[..offset].ends_with(b"]]") => {
            let length =
                bytes[offset + 1..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
            let range = offset..offset + 1 + length;
            let rest = source[range.end..].trim_start_matches([' ', '\t', '\r']);
            (length > 0 && (rest.is_empty() || rest.starts_with('\n'))).then(|| {
                block_ids.push(range.clone());
                Match::Replace(range, String::new())
            })
        }
        _ => None,
    });
    Extensions { rewritten, formulas, inline_footnotes, block_ids }
}

/// Returns the offset of the closing `$$`, unless code comes first or only separators do, as in the price range `$$ - $$$`.
fn find_display_end(source: &str, start: usize) -> Option<usize> {
    let tex = &source[start..start + source[start..].find("$$")?];
    let has_content = tex.contains(|character: char| !" \t\r\n$,/|-".contains(character));
    (has_content && !tex.contains("```")).then_some(start + tex.len())
}

/// Returns the offset of the closing `$`. As in Obsidian, neither delimiter has a space on its inner side and no digit
/// follows the closing one, so `$5 or $6` is text.
fn find_inline_end(source: &str, start: usize) -> Option<usize> {
    let bytes = &source.as_bytes()[start..];
    if bytes.first()?.is_ascii_whitespace() {
        return None;
    }
    let (mut index, mut brace_depth, mut nested_dollar_count) = (0, 0_usize, 0);
    while index < MAX_INLINE_BYTES {
        match bytes.get(index)? {
            b'\\' => index += 1,
            b'`' => return None,
            b'{' => brace_depth += 1,
            b'}' => brace_depth = brace_depth.saturating_sub(1),
            b'$' if brace_depth > 0 && nested_dollar_count < MAX_NESTED_DOLLAR_COUNT => nested_dollar_count += 1,
            b'$' => {
                let tex = &source[start..start + index];
                let is_delimiter =
                    !bytes[index - 1].is_ascii_whitespace() && !bytes.get(index + 1).is_some_and(u8::is_ascii_digit);
                let is_one_paragraph =
                    !tex.contains('\n') || (tex.contains('\\') && tex.lines().all(|line| !line.trim().is_empty()));
                return (is_delimiter && is_one_paragraph).then_some(start + index);
            }
            _ => {}
        }
        index += 1;
    }
    None
}

/// Removes the `>` markers from the continuation lines of a formula that starts after `line_prefix` in a quote.
fn strip_quote_markers(tex: &str, line_prefix: &str) -> String {
    let quote_depth = line_prefix
        .chars()
        .take_while(|character| " \t>".contains(*character))
        .filter(|&character| character == '>')
        .count();
    let lines = tex.split('\n').enumerate().map(|(index, line)| {
        let marker_count = if index == 0 { 0 } else { quote_depth };
        (0..marker_count)
            .fold(line.trim_end_matches('\r'), |line, _| line.trim_start().strip_prefix('>').unwrap_or(line))
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Returns the length of the balanced group that `text` starts with, including its delimiters.
fn measure_group(text: &str, opening: u8, closing: u8) -> Option<usize> {
    let (mut depth, mut is_escaped) = (0, false);
    for (index, byte) in text.bytes().enumerate().take(MAX_INLINE_BYTES) {
        if !is_escaped {
            depth = depth + usize::from(byte == opening) - usize::from(byte == closing && depth > 0);
        }
        is_escaped = !is_escaped && byte == b'\\';
        if depth == 0 || (opening == b'[' && (depth > MAX_BRACKET_DEPTH || byte == b'\n')) {
            return (index > 0 && depth == 0).then_some(index + 1);
        }
    }
    None
}

/// Returns the macro definitions in `tex`, concatenated.
fn find_definitions(tex: &str) -> String {
    let mut definitions = String::new();
    let mut rest = tex;
    while let Some(start) = rest.find('\\') {
        let command = &rest[start..];
        let name_length = 1 + command[1..].bytes().take_while(u8::is_ascii_alphabetic).count();
        let is_definition =
            matches!(&command[1..name_length], "newcommand" | "renewcommand" | "def" | "gdef" | "DeclareMathOperator");
        rest = &command[name_length..];
        if is_definition {
            let arguments = rest.trim_start_matches(['*', ' ']);
            let after_name = &arguments[measure_group(arguments, b'{', b'}').unwrap_or(0)..];
            let Some(body) = after_name.find('{').map(|index| &after_name[index..]) else { break };
            let Some(body_length) = measure_group(body, b'{', b'}') else { break };
            rest = &body[body_length..];
            definitions.push_str(&command[..command.len() - rest.len()]);
        }
    }
    definitions
}
