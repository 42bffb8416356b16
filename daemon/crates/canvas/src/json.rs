//! A view of one JSON value in its source text.

use crate::scan::Cursor;
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

/// The source text of a well-formed value. Two are equal when they have the same value, whatever their formatting.
#[derive(Debug, Clone, Copy)]
pub struct Json<'a>(pub(crate) &'a str);

/// One key of an object and its value.
#[derive(Debug, Clone, Copy)]
pub struct Member<'a> {
    pub(crate) key: Json<'a>,
    pub value: Json<'a>,
}

impl<'a> Member<'a> {
    /// The key as it is written, with its quotes.
    pub fn key(&self) -> Json<'a> {
        self.key
    }

    pub fn name(&self) -> Cow<'a, str> {
        self.key.as_str().unwrap_or_default()
    }
}

impl<'a> Json<'a> {
    /// `None` unless `text` is one well-formed value that nests at most [`MAX_DEPTH`](crate::MAX_DEPTH) levels.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim_ascii();
        Cursor::new(text, 0).scan_value(0).ok().filter(|value| value.len() == text.len()).map(Self)
    }

    /// The value exactly as it is written.
    pub fn source(self) -> &'a str {
        self.0
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    /// A string's text. A lone surrogate is decoded as U+FFFD.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        Some(if inner.contains('\\') { unescape_string(inner).into() } else { inner.into() })
    }

    pub fn as_f64(self) -> Option<f64> {
        self.0.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// A number, also one in quotes.
    pub fn as_coordinate(self) -> Option<f64> {
        self.as_f64().or_else(|| Json(self.as_str()?.trim()).as_f64())
    }

    /// An id, also one that was written as a number.
    pub fn as_id(self) -> Option<Cow<'a, str>> {
        self.as_str().or_else(|| self.as_f64().map(|_| self.0.into()))
    }

    /// An object's members in their written order. Other values have none.
    pub fn members(self) -> impl Iterator<Item = Member<'a>> {
        self.entries(self.is_object(), b'}', |cursor| {
            Some(Member { key: Json(cursor.scan_key().ok()?), value: Json(cursor.scan_value(0).ok()?) })
        })
    }

    /// An array's items. Other values have none.
    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        self.entries(self.is_array(), b']', |cursor| cursor.scan_value(0).ok().map(Json))
    }

    fn entries<T>(
        self,
        mut open: bool,
        close: u8,
        entry: impl Fn(&mut Cursor<'a>) -> Option<T>,
    ) -> impl Iterator<Item = T> {
        let mut cursor = Cursor::new(self.0, 0);
        std::iter::from_fn(move || {
            open = open && cursor.next_entry(cursor.position == 0, close).ok()?;
            if open { entry(&mut cursor) } else { None }
        })
    }

    /// The value of a key. Of repeated keys the last counts, as in JavaScript.
    pub fn get(self, name: &str) -> Option<Json<'a>> {
        self.members().filter(|member| member.name() == name).last().map(|member| member.value)
    }

    /// The values of several keys, in one pass.
    pub fn pick<const N: usize>(self, names: [&str; N]) -> [Option<Json<'a>>; N] {
        let mut values = [None; N];
        for member in self.members() {
            let name = member.name();
            if let Some(index) = names.iter().position(|requested| *requested == name) {
                values[index] = Some(member.value);
            }
        }
        values
    }

    /// An element's id, or "" if it has none.
    pub fn id(self) -> Cow<'a, str> {
        self.get("id").and_then(Json::as_id).unwrap_or_default()
    }

    pub(crate) fn index_members(self) -> BTreeMap<Cow<'a, str>, Json<'a>> {
        self.members().map(|member| (member.name(), member.value)).collect()
    }

    /// Appends the value as one line of strict JSON that any parser accepts.
    pub fn write_compact(self, out: &mut String) {
        if self.is_object() {
            write_joined(out, ['{', '}'], self.members(), |out, member| {
                member.key.write_compact(out);
                out.push(':');
                member.value.write_compact(out);
            });
        } else if self.is_array() {
            write_joined(out, ['[', ']'], self.items(), |out, item| item.write_compact(out));
        } else if self.0.contains("\\ud") || self.0.contains("\\uD") {
            out.push_str(&Value::from(self.as_str()).to_string());
        } else {
            out.push_str(self.0);
        }
    }

    /// The value as a tree. A number too large for a float becomes null.
    pub fn to_value(self) -> Value {
        if self.is_object() {
            self.members().map(|member| (member.name(), member.value.to_value())).collect()
        } else if self.is_array() {
            self.items().map(Json::to_value).collect()
        } else {
            self.as_str().map_or_else(|| self.0.parse().unwrap_or_default(), Value::from)
        }
    }

    /// The byte range of this value in `text`, of which it must be a slice.
    pub(crate) fn range_in(self, text: &str) -> Range<usize> {
        let start = self.0.as_ptr() as usize - text.as_ptr() as usize;
        start..start + self.0.len()
    }
}

impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        if self.0 == other.0 {
            true
        } else if self.is_object() {
            other.is_object() && self.index_members() == other.index_members()
        } else if self.is_array() {
            other.is_array() && self.items().eq(other.items())
        } else if self.is_string() {
            self.as_str() == other.as_str()
        } else {
            self.as_f64().is_some() && self.as_f64() == other.as_f64()
        }
    }
}

pub(crate) fn write_joined<T>(
    out: &mut String,
    [open, close]: [char; 2],
    entries: impl Iterator<Item = T>,
    mut write: impl FnMut(&mut String, T),
) {
    out.push(open);
    for (index, entry) in entries.enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(out, entry);
    }
    out.push(close);
}

/// serde_json refuses lone surrogates, which editors leave behind when they truncate a surrogate pair.
fn unescape_string(mut rest: &str) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some(backslash) = rest.find('\\') {
        text.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        let units = std::iter::from_fn(|| {
            let (digits, after) = rest.strip_prefix("\\u")?.split_at(4);
            rest = after;
            u16::from_str_radix(digits, 16).ok()
        });
        let length = text.len();
        text.extend(char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)));
        if text.len() == length {
            text.push(match rest.as_bytes()[1] {
                b'b' => '\u{8}',
                b'f' => '\u{c}',
                b'n' => '\n',
                b'r' => '\r',
                b't' => '\t',
                literal => char::from(literal),
            });
            rest = &rest[2..];
        }
    }
    text + rest
}
