//! Suggests fonts to install for characters that have no glyph.

use crate::text::{is_emoji, is_ideographic};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const SCRIPTS: [(RangeInclusive<char>, &str); 13] = [
    ('\u{530}'..='\u{58f}', "Armenian"),
    ('\u{590}'..='\u{5ff}', "Hebrew"),
    ('\u{600}'..='\u{6ff}', "Arabic"),
    ('\u{900}'..='\u{97f}', "Devanagari"),
    ('\u{980}'..='\u{9ff}', "Bengali"),
    ('\u{a80}'..='\u{aff}', "Gujarati"),
    ('\u{b80}'..='\u{bff}', "Tamil"),
    ('\u{c00}'..='\u{c7f}', "Telugu"),
    ('\u{e00}'..='\u{e7f}', "Thai"),
    ('\u{10a0}'..='\u{10ff}', "Georgian"),
    ('\u{1200}'..='\u{137f}', "Ethiopic"),
    ('\u{1780}'..='\u{17ff}', "Khmer"),
    ('\u{1d400}'..='\u{1d7ff}', "Math"),
];

pub(super) fn format_font_advice(missing_characters: &BTreeSet<char>) -> Option<String> {
    let mut fonts: Vec<(String, Vec<char>)> = Vec::new();
    for &character in missing_characters {
        let font = suggest_font(character);
        match fonts.iter_mut().find(|(name, _)| *name == font) {
            Some((_, characters)) => characters.push(character),
            None => fonts.push((font, vec![character])),
        }
    }
    let format_suggestion = |(font, characters): &(String, Vec<char>)| {
        let sample: String = characters.iter().take(5).collect();
        format!("{font} for {sample} (U+{:04X})", characters[0] as u32)
    };
    let suggestions = fonts.iter().map(format_suggestion).collect::<Vec<_>>().join("; ");
    (!fonts.is_empty()).then(|| {
        format!("Some characters are drawn as boxes, since no installed font has them. Install {suggestions}.")
    })
}

fn suggest_font(character: char) -> String {
    let (font, package) = match SCRIPTS.iter().find(|(range, _)| range.contains(&character)) {
        _ if is_ideographic(character) => ("Noto Sans CJK".to_owned(), "fonts-noto-cjk"),
        // A digit is only ever missing as the start of a keycap emoji.
        _ if is_emoji(character) || character.is_ascii() => ("Noto Color Emoji".to_owned(), "fonts-noto-color-emoji"),
        _ if matches!(character, '\u{2000}'..='\u{2bff}') => ("DejaVu Sans".to_owned(), "fonts-dejavu-core"),
        _ if matches!(character, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..) => {
            return "the icon font that it was written with".into();
        }
        Some((_, script)) => (format!("Noto Sans {script}"), "fonts-noto-core"),
        None => ("the Noto fonts".to_owned(), "fonts-noto-core"),
    };
    format!("{font} (Debian: {package})")
}
