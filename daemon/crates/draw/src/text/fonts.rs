//! The embedded fonts, and character advances without shaping.

use super::Marks;
use foldhash::HashMap;
use skrifa::MetadataProvider;
use skrifa::prelude::{FontRef, LocationRef, Size};
use std::sync::OnceLock;

/// In the order of [`Face`].
pub(crate) static EMBEDDED_FONTS: [&[u8]; 5] = [
    include_bytes!("../../fonts/Inter-Regular.otf"),
    include_bytes!("../../fonts/Inter-SemiBold.otf"),
    include_bytes!("../../fonts/Inter-Italic.otf"),
    include_bytes!("../../fonts/Inter-SemiBoldItalic.otf"),
    include_bytes!("../../fonts/JetBrainsMono-Regular.ttf"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Face {
    Regular,
    Bold,
    Italic,
    BoldItalic,
    Mono,
}

impl Face {
    pub fn for_marks(marks: Marks) -> Self {
        match (marks.code && !marks.padding, marks.bold, marks.italic) {
            (true, ..) => Face::Mono,
            (_, false, false) => Face::Regular,
            (_, true, false) => Face::Bold,
            (_, false, true) => Face::Italic,
            (_, true, true) => Face::BoldItalic,
        }
    }

    pub(super) fn get_advances(self) -> &'static Advances {
        static TABLES: [OnceLock<Advances>; 5] = [const { OnceLock::new() }; 5];
        TABLES[self as usize].get_or_init(|| Advances::from_font(EMBEDDED_FONTS[self as usize]))
    }
}

/// The advance in ems of each character in a face.
pub(super) struct Advances {
    ascii: [f32; 128],
    non_ascii: HashMap<char, f32>,
}

impl Advances {
    fn from_font(data: &[u8]) -> Self {
        let font = FontRef::new(data).expect("the embedded fonts are valid");
        let metrics = font.glyph_metrics(Size::unscaled(), LocationRef::default());
        let units_per_em = f32::from(font.metrics(Size::unscaled(), LocationRef::default()).units_per_em);
        let mut table = Self { ascii: [0.0; 128], non_ascii: HashMap::default() };
        for (code, glyph) in font.charmap().mappings() {
            let advance = metrics.advance_width(glyph).unwrap_or(units_per_em) / units_per_em;
            match table.ascii.get_mut(code as usize) {
                Some(entry) => *entry = advance,
                None => table.non_ascii.extend(char::from_u32(code).map(|character| (character, advance))),
            }
        }
        table
    }

    pub fn get(&self, character: char) -> Option<f32> {
        self.ascii.get(character as usize).or_else(|| self.non_ascii.get(&character)).copied()
    }
}

/// Returns true for Chinese, Japanese and Korean characters, which are at most one em wide in every font.
pub(crate) fn is_ideographic(character: char) -> bool {
    matches!(character,
        '\u{2E80}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '\u{F900}'..='\u{FAFF}' | '\u{FE30}'..='\u{FE4F}'
        | '\u{FF00}'..='\u{FFEF}' | '\u{20000}'..='\u{3FFFF}')
}

/// Returns true for the Unicode blocks of emoji and of symbols that may be drawn as emoji.
pub(crate) fn is_emoji(character: char) -> bool {
    matches!(character,
        '\u{2139}' | '\u{2196}'..='\u{21AA}' | '\u{2300}'..='\u{23FF}' | '\u{25FB}'..='\u{27BF}'
        | '\u{2B00}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}')
}
