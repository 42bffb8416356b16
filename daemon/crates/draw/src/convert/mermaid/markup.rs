//! The markup inside a label: HTML tags, entities, formulas and `**`.

use foldhash::HashMap;
use merman_model::text::decode_html_entities_to_unicode;

/// The tags that need no closing tag.
const VOID_TAGS: [&str; 4] = ["br", "hr", "img", "li"];
/// The tags that start a new line.
pub(super) const BLOCK_TAGS: [&str; 13] =
    ["center", "div", "h1", "h2", "h3", "h4", "h5", "h6", "ol", "p", "table", "tr", "ul"];
/// The inline tags that a card shows as they are.
pub(super) const KEPT_TAGS: [&str; 10] = ["code", "del", "ins", "kbd", "mark", "s", "small", "sub", "sup", "u"];
const OTHER_TAGS: [&str; 11] = ["a", "b", "big", "em", "font", "i", "span", "strong", "tbody", "td", "th"];
/// A longer tag or formula is text, which keeps the work linear in the size of the label.
const MAX_TOKEN_BYTES: usize = 1_000;

pub(super) fn is_known_tag(name: &str) -> bool {
    find_known_tag(name).is_some()
}

fn find_known_tag(name: &str) -> Option<&'static str> {
    let mut known = [&VOID_TAGS[..], &BLOCK_TAGS, &KEPT_TAGS, &OTHER_TAGS].into_iter().flatten();
    known.find(|known| known.eq_ignore_ascii_case(name)).copied()
}

pub(super) enum Token<'a> {
    Text(&'a str),
    Math(&'a str),
    Open { name: &'static str, source: &'a str },
    Close { name: &'static str, source: &'a str },
}

/// Splits `source` into text, formulas and tags. A tag that lacks its partner is text, as `<B>` is in `Option<B>`.
pub(super) fn tokenize_markup(source: &str, is_markdown: bool) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut unclosed: HashMap<&str, Vec<usize>> = HashMap::default();
    let (mut text_start, mut offset) = (0, 0);
    while let Some(start) = source[offset..].find(['<', '$', '*']).map(|distance| offset + distance) {
        offset = start + 1;
        let Some((token, length)) = read_markup(source, start, is_markdown) else { continue };
        tokens.push(Token::Text(&source[text_start..start]));
        (text_start, offset) = (start + length, start + length);
        let token = match token {
            Token::Open { name, source } if !VOID_TAGS.contains(&name) => {
                // `**` closes as well as opens.
                let key = if source == "**" { source } else { name };
                unclosed.entry(key).or_default().push(tokens.len());
                token
            }
            Token::Close { name, source } if !VOID_TAGS.contains(&name) => {
                let key = if source == "**" { source } else { name };
                if unclosed.get_mut(key).and_then(Vec::pop).is_some() { token } else { Token::Text(source) }
            }
            token => token,
        };
        tokens.push(token);
    }
    tokens.push(Token::Text(&source[text_start..]));
    for index in unclosed.into_values().flatten() {
        if let Token::Open { source, .. } = tokens[index]
            && !source.contains('=')
        {
            tokens[index] = Token::Text(source);
        }
    }
    tokens
}

/// The tag, formula or `**` at `start`, and its length.
fn read_markup(source: &str, start: usize, is_markdown: bool) -> Option<(Token<'_>, usize)> {
    let rest = &source[start..source.floor_char_boundary(start + MAX_TOKEN_BYTES)];
    if let Some(formula) = rest.strip_prefix("$$") {
        let formula = &formula[..formula.find("$$")?];
        return (!formula.trim().is_empty() && !formula.contains(['$', '\n']))
            .then_some((Token::Math(formula), formula.len() + 4));
    }
    // In a plain label, `**` around whole words is meant as bold, but not in `2**3**4`.
    if rest.starts_with("**") && !is_markdown {
        let (before, after) = (source[..start].chars().next_back(), rest[2..].chars().next());
        let is_boundary = |c: Option<char>| c.is_none_or(|c| c.is_whitespace() || "<>:,.;()!?".contains(c));
        let is_text = |c: Option<char>| c.is_some_and(|c| !c.is_whitespace() && !"*<>/".contains(c));
        return match () {
            () if is_text(before) && is_boundary(after) => Some((Token::Close { name: "b", source: "**" }, 2)),
            () if is_boundary(before) && is_text(after) => Some((Token::Open { name: "b", source: "**" }, 2)),
            () => None,
        };
    }
    let inside = rest.strip_prefix('<')?;
    let inside = &inside[..inside.find(['<', '>']).filter(|&end| inside[end..].starts_with('>'))?];
    let tag = &rest[..inside.len() + 2];
    let (name, attributes) = inside.trim_matches('/').split_once(' ').unwrap_or((inside.trim_matches('/'), ""));
    let name = find_known_tag(name).filter(|_| attributes.trim().is_empty() || attributes.contains('='))?;
    let token =
        if inside.starts_with('/') { Token::Close { name, source: tag } } else { Token::Open { name, source: tag } };
    Some((token, tag.len()))
}

pub(super) fn get_attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    let value = tag.split_once(&format!(" {name}="))?.1;
    match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split(quote).next(),
        _ => value.split([' ', '>']).next(),
    }
}

/// Decodes `&amp;` and Mermaid's spelling `#amp;`. What is not a known entity stays as it is.
pub(super) fn decode_entities(text: &str) -> String {
    let (mut decoded, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(['&', '#']) {
        decoded.push_str(&rest[..start]);
        rest = &rest[start..];
        let prefix_length = if rest.starts_with("&#") { 2 } else { 1 };
        let name_length = rest[prefix_length..].bytes().take(32).take_while(u8::is_ascii_alphanumeric).count();
        let (name, after) = rest[prefix_length..].split_at(name_length);
        let is_numeric = prefix_length == 2 || name.bytes().all(|byte| byte.is_ascii_digit());
        let entity = format!("&{}{name};", if is_numeric { "#" } else { "" });
        let value = decode_html_entities_to_unicode(&entity);
        // A prefix of the name can be an entity too, as `&not` is in `&notes;`.
        let is_entity = after.starts_with(';') && value.chars().count() <= 2 && !name.is_empty();
        // In "order #12; urgent", no control character is meant.
        if is_entity && !value.contains(|c: char| c.is_control() && !"\t\n\r".contains(c)) {
            decoded.push_str(&value);
            rest = &after[1..];
        } else {
            decoded.push_str(&rest[..1]);
            rest = &rest[1..];
        }
    }
    decoded + rest
}
