//! How a file is formatted, so that new elements match the existing ones.

use crate::{Document, Json, Kind, Member};
use serde_json::Value;
use std::cell::OnceCell;
use std::fmt::Write;
use std::ops::Range;

pub(crate) const EMPTY_CANVAS: &str = "{\n\t\"nodes\":[],\n\t\"edges\":[]\n}";

/// Which objects and arrays get one member a line.
#[derive(Clone, Copy, PartialEq)]
enum Expand {
    Never,
    /// Obsidian's rule: those that hold anything but strings, numbers and booleans.
    Nested,
    Always,
}

pub(crate) struct Style<'a> {
    text: &'a str,
    /// Empty in a file that is one line.
    pub newline: &'static str,
    pub indent: &'a str,
    colon: &'static str,
    /// What separates the members of a one-line object, and what pads its braces.
    comma: &'static str,
    padding: &'static str,
    expand: Expand,
    sorted_keys: bool,
    escapes_non_ascii: OnceCell<bool>,
}

impl<'a> Style<'a> {
    pub fn detect(document: &'a Document, kind: Kind) -> Self {
        let text = document.text();
        let root = document.root().filter(|root| !is_empty(*root)).map_or(EMPTY_CANVAS, Json::source);
        let leading_whitespace = &root[1..root.len() - root[1..].trim_ascii_start().len()];
        let other = if kind == Kind::Node { Kind::Edge } else { Kind::Node };
        let list_samples = || {
            let candidates = document.elements(kind).take(16).chain(document.elements(other).take(16));
            candidates.filter(|element| element.members().nth(1).is_some())
        };
        let flat = list_samples().find(|element| element.members().all(|member| is_scalar(member.value)));
        let sample = flat.or_else(|| list_samples().next());
        let sample_text = sample.map_or(root, Json::source);
        let has_spaces = sample_text.split_once("\":").is_some_and(|(_, after)| after.starts_with(' '));
        let indent = leading_whitespace.rsplit_once('\n').map_or("", |(_, indent)| indent);
        let is_obsidian_style = indent == "\t" && !has_spaces;
        let expand = match sample.map(|sample| sample.source().contains('\n')) {
            _ if !leading_whitespace.contains('\n') => Expand::Never,
            Some(true) if flat.is_some() => Expand::Always,
            _ if is_obsidian_style => Expand::Nested,
            Some(false) => Expand::Never,
            _ => Expand::Always,
        };
        Self {
            text,
            newline: ["\r\n", "\n"]
                .into_iter()
                .find(|newline| leading_whitespace.contains(newline))
                .unwrap_or_default(),
            indent,
            colon: if has_spaces { ": " } else { ":" },
            comma: if has_spaces { ", " } else { "," },
            padding: if sample_text.starts_with("{ \"") { " " } else { "" },
            expand,
            sorted_keys: sample.is_some_and(|sample| {
                sample.members().nth(3).is_some() && sample.members().map(|member| member.name()).is_sorted()
            }),
            escapes_non_ascii: OnceCell::new(),
        }
    }

    /// What goes between two elements whose lines start with `margin`.
    pub fn separator(&self, margin: &str) -> String {
        if self.newline.is_empty() { self.comma.to_owned() } else { format!(",{}{margin}", self.newline) }
    }

    /// Prints a value that starts on a line indented by `margin`, or inside a one-line object if that is `None`.
    pub fn print(&self, value: Json, margin: Option<&str>) -> String {
        let mut out = String::with_capacity(value.source().len());
        self.write(value, margin, &mut out);
        out
    }

    /// Like [`Style::print`], for the object that has `members`.
    pub fn print_members<'m>(&self, members: impl Iterator<Item = Member<'m>>, margin: &str) -> String {
        let mut entries = Vec::with_capacity(16);
        entries.extend(members.map(|member| (Some(member.key), member.value)));
        let length: usize =
            entries.iter().map(|(key, value)| key.map_or(0, |key| key.0.len()) + value.0.len() + 2).sum();
        let mut out = String::with_capacity(length + 1);
        self.write_entries(entries, true, Some(margin), &mut out);
        out
    }

    fn write(&self, value: Json, margin: Option<&str>, out: &mut String) {
        if !value.is_object() && !value.is_array() {
            return self.write_scalar(value.source(), out);
        }
        let members = value.members().map(|member| (Some(member.key), member.value));
        self.write_entries(
            members.chain(value.items().map(|item| (None, item))).collect(),
            value.is_object(),
            margin,
            out,
        );
    }

    fn write_entries(
        &self,
        mut entries: Vec<(Option<Json>, Json)>,
        is_object: bool,
        margin: Option<&str>,
        out: &mut String,
    ) {
        if self.sorted_keys {
            entries.sort_by_key(|(key, _)| key.and_then(Json::as_str));
        }
        let expands = match self.expand {
            Expand::Never => false,
            Expand::Nested => !entries.iter().all(|(_, value)| is_scalar(*value)),
            Expand::Always => true,
        };
        let margin = margin.filter(|_| expands);
        let inner = margin.map(|margin| format!("{margin}{}", self.indent));
        let padding = if is_object { self.padding } else { "" };
        let start_line = |out: &mut String, margin: Option<&str>| match margin {
            Some(margin) => out.extend([self.newline, margin]),
            None => out.push_str(padding),
        };
        out.push(if is_object { '{' } else { '[' });
        for (index, (key, entry)) in entries.iter().enumerate() {
            match (index, &inner) {
                (0, _) => start_line(out, inner.as_deref()),
                (_, Some(inner)) => out.extend([",", self.newline, inner]),
                (_, None) => out.push_str(self.comma),
            }
            if let Some(key) = key {
                self.write_scalar(key.source(), out);
                out.push_str(self.colon);
            }
            self.write(*entry, inner.as_deref(), out);
        }
        if !entries.is_empty() {
            start_line(out, margin);
        }
        out.push(if is_object { '}' } else { ']' });
    }

    fn write_scalar(&self, source: &str, out: &mut String) {
        if source.is_ascii() || !*self.escapes_non_ascii.get_or_init(|| escapes_non_ascii(self.text)) {
            return out.push_str(source);
        }
        for unit in source.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if byte.is_ascii() => out.push(char::from(byte)),
                _ => write!(out, "\\u{unit:04x}").expect("writing to a String cannot fail"),
            }
        }
    }

    /// The text of `object` with one key set, or removed if `value` is `None`. No other byte changes.
    pub fn set_member(&self, object: Json, name: &str, value: Option<Json>) -> String {
        let text = object.source();
        let members: Vec<_> = object.members().collect();
        let get_key_range = |index: usize| members[index].key.range_in(text);
        let get_value_range = |index: usize| members[index].value.range_in(text);
        let get_gap_before = |index: usize| {
            &text[if index == 0 { 1 } else { get_value_range(index - 1).end }..get_key_range(index).start]
        };
        let get_margin =
            |index: usize| get_gap_before(index).rsplit_once('\n').and_then(|(_, line)| line.split(',').next());
        let replace_range = |range: Range<usize>, new: &str| [&text[..range.start], new, &text[range.end..]].concat();
        let format_new_key = || self.print(Json(&Value::from(name).to_string()), None);

        match (members.iter().rposition(|member| member.name() == name), value, members.len()) {
            (None, None, _) => text.to_owned(),
            (Some(index), Some(value), _) => {
                replace_range(get_value_range(index), &self.print(value, get_margin(index)))
            }
            // Every occurrence of a repeated key is removed, or an earlier value would take effect.
            (Some(_), None, count) => {
                let mut kept = (0..count).filter(|&index| members[index].name() != name);
                let Some(first) = kept.next() else { return "{}".to_owned() };
                let mut parts = vec![
                    &text[..get_key_range(0).start],
                    &text[get_key_range(first).start..get_value_range(first).end],
                ];
                parts.extend(kept.map(|index| &text[get_value_range(index - 1).end..get_value_range(index).end]));
                parts.push(&text[get_value_range(count - 1).end..]);
                parts.concat()
            }
            (None, Some(value), 0) => format!("{{{}{}{}}}", format_new_key(), self.colon, self.print(value, None)),
            (None, Some(value), count) => {
                let last = count - 1;
                let separator =
                    if last == 0 { format!(",{}", get_gap_before(0)) } else { get_gap_before(last).to_owned() };
                let colon = &text[get_key_range(last).end..get_value_range(last).start];
                let member = format!("{}{colon}{}", format_new_key(), self.print(value, get_margin(last)));
                match members.iter().position(|member| self.sorted_keys && *member.name() > *name) {
                    Some(next) => {
                        replace_range(get_key_range(next).start..get_key_range(next).start, &(member + &separator))
                    }
                    None => replace_range(get_value_range(last).end..get_value_range(last).end, &(separator + &member)),
                }
            }
        }
    }
}

fn is_scalar(value: Json) -> bool {
    !value.is_object() && !value.is_array() && !value.is_null()
}

pub(crate) fn is_empty(object: Json) -> bool {
    object.source()[1..].trim_ascii_start() == "}"
}

/// Whether the file escapes non-ASCII characters as `\u00e9`, as Python's `json` does. Every writer escapes control
/// characters and lone surrogates, so those are ignored.
fn escapes_non_ascii(text: &str) -> bool {
    let parse_code_unit = |offset: usize| {
        text.get(offset..offset + 6)?.strip_prefix("\\u").and_then(|hex| u16::from_str_radix(hex, 16).ok())
    };
    let is_letter = |offset: usize| match parse_code_unit(offset) {
        Some(0xd800..0xdc00) => matches!(parse_code_unit(offset + 6), Some(0xdc00..0xe000)),
        Some(0x80..0xd800 | 0xe000..) => !text[..offset].ends_with('\\'),
        _ => false,
    };
    text.trim_start_matches('\u{feff}').is_ascii() && memchr::memmem::find_iter(text.as_bytes(), "\\u").any(is_letter)
}
