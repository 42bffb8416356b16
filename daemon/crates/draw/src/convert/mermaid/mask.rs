//! Hides characters of label text from the parser, which would otherwise drop or misread them.
//!
//! Like Mermaid, the parser removes `<T>` as an unknown HTML tag, ends a message at `#` or `;`, and takes any line that
//! contains `direction LR` for a statement. Such a character is replaced by one private-use character, so lines and
//! columns stay the same, and [`unmask_text`] restores it in the parsed label.

use crate::convert::detect::DiagramType;

/// The mask of an ASCII character is this code point plus the character's own.
const MASK_BASE: u32 = 0x10_FF00;
/// The mask for a character that is to be removed.
pub(super) const DELETED: char = '\u{10FF00}';

const STYLE_KEYWORDS: [&str; 3] = ["style ", "classDef ", "linkStyle "];
const SEQUENCE_KEYWORDS: &str = "activate actor alt and autonumber box break create critical deactivate destroy else end \
    loop note opt option par participant rect";

/// `character` must be ASCII.
pub(super) fn mask(character: char) -> char {
    char::from_u32(MASK_BASE + character as u32).unwrap_or(character)
}

pub(in crate::convert) fn unmask_text(text: &str) -> String {
    let unmask_character = |character: char| match (character as u32).checked_sub(MASK_BASE) {
        Some(0) => None,
        Some(code @ 1..128) => Some(char::from(code as u8)),
        _ => Some(character),
    };
    text.chars().filter_map(unmask_character).collect()
}

/// Masks the label text in `body`, which starts with the diagram's header line.
pub(super) fn mask_label_text(body: &str, kind: DiagramType) -> String {
    let mut masker = Masker { kind, is_in_quotes: false, output: String::with_capacity(body.len()) };
    for line in body.split_inclusive('\n') {
        if !masker.is_in_quotes && line.trim_start().starts_with("%%") {
            masker.output.push_str(line);
        } else {
            masker.mask_line(line);
        }
    }
    masker.output
}

struct Masker {
    kind: DiagramType,
    is_in_quotes: bool,
    output: String,
}

impl Masker {
    fn mask_line(&mut self, line: &str) {
        let kind = self.kind;
        let is_flowchart = matches!(kind, DiagramType::Flowchart | DiagramType::Swimlane);
        let has_annotations = matches!(kind, DiagramType::Class | DiagramType::State);
        let starts_with_any = |text: &str, keywords: &[&str]| keywords.iter().any(|k| text.trim_start().starts_with(k));
        // In a style statement, `#333;` is a colour and the end of the statement.
        let has_styles = line.split(';').any(|statement| starts_with_any(statement, &STYLE_KEYWORDS));
        let is_free_text = match kind {
            DiagramType::Sequence => !starts_with_any(line, &["rect", "box", "link", "properties"]),
            DiagramType::Timeline => true,
            _ => false,
        };
        let indent = line.len() - line.trim_start().len();
        let (mut is_in_label, mut entity_end, mut tag_end) = (self.is_in_quotes, 0, 0);
        for (offset, character) in line.char_indices() {
            let (before, after) = (&line[..offset], &line[offset + character.len_utf8()..]);
            let is_masked = match character {
                '"' if offset < tag_end => true,
                '"' => {
                    self.is_in_quotes = !self.is_in_quotes;
                    false
                }
                '<' if after.starts_with(|next: char| next.is_alphabetic() || "/!?".contains(next)) => {
                    tag_end = tag_end.max(find_attributes_end(after).map_or(0, |end| offset + 1 + end));
                    !(has_annotations && before.ends_with('<') && !self.is_in_quotes)
                }
                '#' | '&'
                    if (self.is_in_quotes || !has_styles)
                        && let Some(length) = measure_entity(after) =>
                {
                    entity_end = offset + 1 + length;
                    true
                }
                '#' | ';' if offset < entity_end || offset < tag_end || self.is_in_quotes => true,
                ':' if kind == DiagramType::Timeline => {
                    before.ends_with(|c: char| c.is_ascii_digit()) && after.starts_with(|c: char| c.is_ascii_digit())
                }
                ':' => offset < tag_end,
                '%' => self.is_in_quotes,
                '#' => is_free_text && offset > indent,
                ';' if kind == DiagramType::Sequence => !starts_sequence_statement(after),
                ';' => is_free_text || (has_annotations && is_in_label && !has_styles && !after.trim().is_empty()),
                'd' => is_in_label && after.starts_with("irection") && after[8..].starts_with(char::is_whitespace),
                _ => false,
            };
            is_in_label = match character {
                '"' | '[' | '(' | '|' | ':' => true,
                '{' | '-' => is_in_label || is_flowchart,
                ';' => is_in_label && is_masked,
                _ => is_in_label,
            };
            self.output.push(if is_masked { mask(character) } else { character });
        }
        // Only a flowchart's quoted labels span lines.
        self.is_in_quotes &= is_flowchart;
    }
}

/// The length of an entity's name and semicolon, given the text after its `#` or `&`.
fn measure_entity(text: &str) -> Option<usize> {
    let is_name = |(index, byte): &(usize, u8)| byte.is_ascii_alphanumeric() || (*index == 0 && *byte == b'#');
    let length = text.bytes().take(32).enumerate().take_while(is_name).count();
    (length > 0 && text[length..].starts_with(';')).then_some(length + 1)
}

/// The offset of the `>` of an HTML tag with attributes, given the text after its `<`.
fn find_attributes_end(text: &str) -> Option<usize> {
    let text = &text[..text.floor_char_boundary(500)];
    let (name, attributes) = text[..text.find('>')?].split_once(' ')?;
    let is_tag =
        super::markup::is_known_tag(name) && attributes.contains('=') && attributes.matches('"').count() % 2 == 0;
    is_tag.then_some(name.len() + 1 + attributes.len())
}

/// Whether the text after a semicolon is another statement, as opposed to more of a message.
pub(super) fn starts_sequence_statement(text: &str) -> bool {
    let text = text[..text.floor_char_boundary(200)].split(';').next().unwrap_or_default().trim();
    let (head, has_colon) = text.split_once(':').map_or((text, false), |(head, _)| (head, true));
    let first_word = head.split(' ').next().unwrap_or_default().to_ascii_lowercase();
    let is_keyword = match first_word.as_str() {
        "and" | "else" | "break" | "option" | "end" => first_word == text,
        "create" => text.starts_with("create participant ") || text.starts_with("create actor "),
        "note" => has_colon,
        _ => SEQUENCE_KEYWORDS.split(' ').any(|keyword| keyword == first_word),
    };
    text.is_empty() || is_keyword || (has_colon && ["->", "-x", "-)"].iter().any(|arrow| head.contains(arrow)))
}
