//! Splits a file into its nodes and edges, or reports the position and cause of a parse error.

use crate::document::{Item, Kind, List, hash_id};
use crate::json::Json;
use crate::scan::{Cursor, ScanError, ScanResult};

/// The largest text that is parsed.
pub const MAX_BYTES: usize = 128 << 20;
/// The most nodes and edges, together, that a canvas may have.
pub const MAX_ELEMENTS: usize = 1_000_000;

/// Why a text is not a canvas, with the position of the error.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct ParseError {
    pub line: usize,
    pub column: usize,
    pub cause: Cause,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("the JSON is cut off")]
    CutOff,
    #[error("invalid JSON, expected {0}")]
    Syntax(&'static str),
    #[error("the file has git conflict markers")]
    ConflictMarkers,
    #[error("the text is in another encoding than UTF-8, such as UTF-16, GBK or Latin-1")]
    Encoding,
    #[error("this is another format than JSON Canvas: {0}")]
    OtherFormat(&'static str),
    #[error("a canvas may have at most 128 MiB and 1,000,000 nodes and edges")]
    TooLarge,
}

impl ParseError {
    fn at(bytes: &[u8], offset: usize, cause: Cause) -> Self {
        let before = &bytes[..offset];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let column = String::from_utf8_lossy(&before[line_start..]).chars().count() + 1;
        Self { line: memchr::memchr_iter(b'\n', before).count() + 1, column, cause }
    }

    pub(crate) fn encoding(bytes: &[u8], error: std::str::Utf8Error) -> Self {
        let ends_inside_a_character = error.error_len().is_none();
        Self::at(bytes, error.valid_up_to(), if ends_inside_a_character { Cause::CutOff } else { Cause::Encoding })
    }

    fn syntax(text: &str, error: ScanError) -> Self {
        let cause = match &text.as_bytes()[error.offset..] {
            [] | [b'\n'] | [b'\r', b'\n'] => Cause::CutOff,
            // UTF-16 without a byte-order mark is valid UTF-8 with a NUL byte beside each ASCII character.
            [0, 1..=255, ..] | [0] => Cause::Encoding,
            rest if rest.starts_with(b"<<<<<<<") => Cause::ConflictMarkers,
            _ if error.expected == EXPECTED_OBJECT => Cause::OtherFormat("it is not a JSON object"),
            _ if error.expected == EXPECTED_FEWER_ELEMENTS => Cause::TooLarge,
            _ => Cause::Syntax(error.expected),
        };
        Self::at(text.as_bytes(), error.offset, cause)
    }
}

const EXPECTED_OBJECT: &str = "an object";
const EXPECTED_FEWER_ELEMENTS: &str = "fewer elements";

#[derive(Default)]
pub(crate) struct ScanOutput {
    pub lists: [List; 2],
    has_list_key: bool,
    first_unknown_key_offset: Option<usize>,
    non_array_list_offset: Option<usize>,
}

pub(crate) fn parse_lists(text: &str) -> Result<[List; 2], ParseError> {
    let create_error = |offset, cause| Err(ParseError::at(text.as_bytes(), offset, cause));
    if text.len() > MAX_BYTES {
        return create_error(0, Cause::TooLarge);
    }
    match scan(text, MAX_ELEMENTS).map_err(|error| ParseError::syntax(text, error))? {
        ScanOutput { non_array_list_offset: Some(offset), .. } => {
            create_error(offset, Cause::OtherFormat("`nodes` and `edges` must be arrays"))
        }
        ScanOutput { has_list_key: false, first_unknown_key_offset: Some(offset), .. } => {
            create_error(offset, Cause::OtherFormat("it has neither `nodes` nor `edges`"))
        }
        scanned => Ok(scanned.lists),
    }
}

pub(crate) fn scan_lists(text: &str) -> ScanResult<ScanOutput> {
    scan(text, usize::MAX)
}

fn scan(text: &str, mut remaining_elements: usize) -> ScanResult<ScanOutput> {
    let mut scanned = ScanOutput::default();
    let mut cursor = Cursor::new(text, text.len() - text.trim_start_matches('\u{feff}').len());
    cursor.skip_whitespace();
    match cursor.peek() {
        None => return Ok(scanned),
        Some(b'{') => {}
        Some(_) => return cursor.fail_at_cursor(EXPECTED_OBJECT),
    }
    cursor.scan_object(|cursor, key| {
        let (name, start) = (Json(key).as_str().unwrap_or_default(), cursor.position);
        let Some(kind) = Kind::BOTH.into_iter().find(|kind| kind.list_name() == name) else {
            if name != "metadata" {
                scanned.first_unknown_key_offset.get_or_insert(Json(key).range_in(text).start);
            }
            return cursor.scan_value(1).map(drop);
        };
        scanned.has_list_key = true;
        let mut list = List::default();
        if cursor.peek() == Some(b'[') {
            cursor.scan_array(|cursor| {
                remaining_elements = remaining_elements
                    .checked_sub(1)
                    .map_or_else(|| cursor.fail_at_cursor(EXPECTED_FEWER_ELEMENTS), Ok)?;
                list.items.push(scan_item(cursor)?);
                Ok(())
            })?;
            list.range = Some(start..cursor.position);
        } else if cursor.scan_value(1)? != "null" {
            scanned.non_array_list_offset = Some(start);
        }
        scanned.lists[kind as usize] = list;
        Ok(())
    })?;
    cursor.skip_whitespace();
    if cursor.peek().is_some() { cursor.fail_at_cursor("the end of the file") } else { Ok(scanned) }
}

/// Reads the element that starts at the cursor.
pub(crate) fn scan_item(cursor: &mut Cursor) -> ScanResult<Item> {
    let (start, non_compact_count) = (cursor.position, cursor.non_compact_count);
    let mut id = None;
    if cursor.peek() == Some(b'{') {
        cursor.scan_object(|cursor, key| {
            let value = cursor.scan_value(3)?;
            // An escape makes a key at least five bytes longer, so only long keys need decoding.
            if key == "\"id\"" || (key.len() > 8 && key.contains('\\') && Json(key) == Json("\"id\"")) {
                id = Json(value).as_id();
            }
            Ok(())
        })?;
    } else {
        cursor.scan_value(2)?;
    }
    Ok(Item {
        start: start as u32,
        end: cursor.position as u32,
        id_hash: hash_id(&id.unwrap_or_default()),
        compact: cursor.non_compact_count == non_compact_count,
    })
}
