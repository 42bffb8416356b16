//! The rules for names: paths relative to a workspace, separated by `/`. Nothing here performs I/O.

use crate::{Result, StoreError};
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use unicode_normalization::{UnicodeNormalization, is_nfc};

pub const EXTENSION: &str = ".canvas";
const MAX_NAME_BYTES: usize = 1024;
const MAX_COMPONENT_BYTES: usize = 255;

/// A validated name that ends in `.canvas`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct CanvasName(String);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    #[error("is outside the root directory")]
    OutsideRoot,
    #[error("names no file")]
    Empty,
    #[error("has a component that starts with a dot, and hidden files are not served")]
    Hidden,
    #[error("is longer than {MAX_NAME_BYTES} bytes, or has a component longer than {MAX_COMPONENT_BYTES}")]
    TooLong,
    #[error("has a backslash, a control character or another character that a file name cannot have")]
    InvalidCharacter,
    #[error("cannot be stored on Windows; {suggestion:?} can")]
    NotPortable { suggestion: String },
}

impl CanvasName {
    /// Validates `filename` as [`parse_relative`] does, and adds the extension if it is missing.
    pub fn parse(filename: &str) -> Result<Self> {
        let name = parse_relative(filename)?;
        if is_canvas(&name) { Ok(Self(name)) } else { parse_relative(&(name + EXTENSION)).map(Self) }
    }

    pub(crate) fn from_disk(name: String) -> Self {
        Self(name)
    }

    /// `plans/q1.canvas` becomes `plans/2027-01-04-q1.canvas`.
    pub fn with_date_prefix(&self, date: jiff::civil::Date) -> Result<Self> {
        let (directory, file_name) = split(self);
        Self::parse(&join(directory, &format!("{date}-{file_name}")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::ops::Deref for CanvasName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for CanvasName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&self.0)
    }
}

impl From<CanvasName> for String {
    fn from(name: CanvasName) -> Self {
        name.0
    }
}

/// Validates a relative path, and removes its empty and `.` components.
pub fn parse_relative(filename: &str) -> Result<String> {
    let components: Vec<&str> = filename.split('/').filter(|component| !matches!(*component, "" | ".")).collect();
    let reason = if filename.starts_with('/') || components.contains(&"..") {
        NameError::OutsideRoot
    } else if components.is_empty() || filename.ends_with('/') || filename.trim().is_empty() {
        NameError::Empty
    } else if components.iter().any(|component| is_hidden(component)) {
        NameError::Hidden
    } else if filename.len() > MAX_NAME_BYTES
        || components.iter().any(|component| component.len() > MAX_COMPONENT_BYTES)
    {
        NameError::TooLong
    } else if filename.contains('\0') || (cfg!(windows) && filename.contains(['\\', ':'])) {
        NameError::InvalidCharacter
    } else {
        return Ok(components.join("/"));
    };
    Err(StoreError::InvalidName { filename: filename.to_owned(), reason })
}

/// Checks that the components after the first `existing_count` can be created on every system that a vault may sync to.
pub(crate) fn check_new(name: &str, existing_count: usize) -> Result<()> {
    let (existing, new) = (name.split('/').take(existing_count), name.split('/').skip(existing_count));
    let portable_name = existing.map(Into::into).chain(new.clone().map(make_portable)).collect::<Vec<_>>().join("/");
    let reason = if new.flat_map(str::chars).any(|character| character == '\\' || character.is_control()) {
        NameError::InvalidCharacter
    } else if portable_name != name {
        NameError::NotPortable { suggestion: portable_name }
    } else {
        return Ok(());
    };
    Err(StoreError::InvalidName { filename: name.to_owned(), reason })
}

/// `component` without the characters, endings and device names that Windows reserves.
fn make_portable(component: &str) -> String {
    let replaced = component.replace(": ", " - ").replace([':', '|'], "-").replace(['<', '>', '"', '?', '*'], "");
    let trimmed = replaced.trim_end_matches(['.', ' ']);
    let (stem, extension) = trimmed.split_at(trimmed.find('.').unwrap_or(trimmed.len()));
    let is_device = matches!(
        stem.trim_end().to_ascii_uppercase().as_bytes(),
        b"CON" | b"PRN" | b"AUX" | b"NUL" | [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']
    );
    if is_device || stem.is_empty() { format!("{stem}_{extension}") } else { trimmed.to_owned() }
}

/// The first character of `name` that a wikilink cannot contain.
pub(crate) fn find_wikilink_syntax(name: &str) -> Option<char> {
    name.chars().find(|character| matches!(character, '#' | '^' | '[' | ']'))
}

pub fn is_canvas(name: &str) -> bool {
    name.ends_with(EXTENSION)
}

pub fn is_hidden(component: &str) -> bool {
    component.starts_with('.')
}

/// The directory, which may be empty, and the file name.
pub fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('/').unwrap_or(("", name))
}

pub fn join(directory: &str, file_name: &str) -> String {
    if directory.is_empty() { file_name.to_owned() } else { format!("{directory}/{file_name}") }
}

/// The file name without `.canvas`.
pub fn get_stem(name: &str) -> &str {
    let file_name = split(name).1;
    file_name.strip_suffix(EXTENSION).unwrap_or(file_name)
}

pub fn to_nfc(text: &str) -> Cow<'_, str> {
    if is_nfc(text) { text.into() } else { text.nfc().collect::<String>().into() }
}

pub(crate) fn differs_only_in_case(first: &str, second: &str) -> bool {
    let (first, second) = (to_nfc(first), to_nfc(second));
    first != second && first.to_lowercase() == second.to_lowercase()
}

pub(crate) fn to_absolute_path(root: &Path, name: &str) -> PathBuf {
    let mut path = root.to_owned();
    path.extend(name.split('/'));
    path
}

/// The name of `path` in `root`: empty for `root` itself, and `None` if it is outside or not Unicode.
pub(crate) fn from_absolute_path(root: &Path, path: &Path) -> Option<String> {
    let components = path.strip_prefix(root).ok()?.iter().map(|component| component.to_str());
    Some(components.collect::<Option<Vec<_>>>()?.join("/"))
}

/// Up to five of `candidates` that `requested` may have meant. Its date-prefixed forms come first, newest first.
pub(crate) fn suggest_similar<'a>(requested: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<String> {
    let fold_stem = |name: &str| to_nfc(get_stem(name)).to_lowercase();
    let (directory, requested) = (split(requested).0, fold_stem(requested));
    let ranked = candidates.filter_map(|name| {
        let stem = fold_stem(name);
        let date = stem.get(..10).filter(|date| date.parse::<jiff::civil::Date>().is_ok());
        let undated = date.and_then(|_| stem[10..].strip_prefix('-')).unwrap_or(&stem);
        let similarity = match strsim::normalized_damerau_levenshtein(undated, &requested) {
            _ if undated == requested => 2.0 + f64::from(date.is_some()) + 2.0 * f64::from(split(name).0 == directory),
            similarity if stem.contains(&requested) => similarity.max(0.7),
            similarity => similarity.max(strsim::normalized_damerau_levenshtein(&stem, &requested)),
        };
        (similarity >= 0.6).then_some((similarity, name))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(a.1)));
    ranked.into_iter().take(5).map(|(_, name)| name.to_owned()).collect()
}

/// The first 80 characters of a text that a message quotes.
pub fn truncate_for_message(text: &str) -> Cow<'_, str> {
    text.char_indices().nth(80).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_their_dots_and_stay_inside_the_root() {
        for (input, expected) in [("v1.2", "v1.2.canvas"), ("./a//b.canvas", "a/b.canvas"), ("a..b", "a..b.canvas")] {
            assert_eq!(CanvasName::parse(input).unwrap().as_str(), expected);
        }
        for input in ["", " ", "a/", "/etc/a", "../a", "a/../../b", ".canvas", ".obsidian/a", "a\0", &"x".repeat(250)] {
            assert!(CanvasName::parse(input).is_err(), "{input:?}");
        }
    }

    #[test]
    fn new_names_that_windows_reserves_get_a_valid_suggestion() {
        let cases = [
            ("Q1: plan.canvas", "Q1 - plan.canvas"),
            ("why?.canvas", "why.canvas"),
            ("?.canvas", "_.canvas"),
            ("con.canvas", "con_.canvas"),
            ("LPT1/a.canvas", "LPT1_/a.canvas"),
            ("notes. /a.canvas", "notes/a.canvas"),
        ];
        for (name, expected) in cases {
            let Err(StoreError::InvalidName { reason, .. }) = check_new(name, 0) else { panic!("{name} was accepted") };
            assert_eq!(reason, NameError::NotPortable { suggestion: expected.into() });
            check_new(expected, 0).unwrap();
        }
        check_new("Q1: plans/console.canvas", 1).unwrap();
    }

    #[test]
    fn the_newest_date_prefixed_name_is_suggested_first() {
        let names =
            ["2027-01-02-plan.canvas", "2027-01-04-plan.canvas", "other.canvas", "plans.canvas", "x/Plan.canvas"];
        assert_eq!(suggest_similar("plan.canvas", names.into_iter()), [names[1], names[0], names[4], names[3]]);
    }
}
