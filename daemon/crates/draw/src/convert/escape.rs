//! Plain text as Markdown that shows the same characters, in Obsidian and in our renderer.

/// The characters that are syntax only in pairs, which may span lines.
const PAIRED_DELIMITERS: [char; 7] = ['*', '_', '~', '`', '$', '[', ']'];

/// Escapes one line of plain text that will stand next to other Markdown.
pub(super) fn escape_line(line: &str) -> String {
    Escaper::new().escape(line, true)
}

/// Escapes only the characters that could be syntax, so that the result stays easy to search and edit.
pub(super) struct Escaper {
    /// The subset of [`PAIRED_DELIMITERS`] to escape.
    delimiters: Vec<char>,
}

impl Escaper {
    pub fn new() -> Self {
        Self { delimiters: PAIRED_DELIMITERS.into() }
    }

    /// For the lines of `text`, if no other Markdown is added to them. A delimiter without a partner stays as it is.
    pub fn for_whole_text(text: &str) -> Self {
        let has_link = ["](", "]]", "]:", "[^", "^[", "[!"].iter().any(|syntax| text.contains(syntax));
        let is_paired = |&delimiter: &char| match delimiter {
            '[' | ']' => has_link,
            _ => text.matches(delimiter).nth(1).is_some(),
        };
        Self { delimiters: PAIRED_DELIMITERS.into_iter().filter(is_paired).collect() }
    }

    /// For text in which emphasis and inline code are meant as Markdown.
    pub fn keep_emphasis(mut self) -> Self {
        self.delimiters.retain(|delimiter| !"*_`".contains(*delimiter));
        self
    }

    /// Escapes a line, or a part of one.
    pub fn escape(&self, fragment: &str, starts_line: bool) -> String {
        let characters: Vec<char> = fragment.chars().collect();
        let digit_count = characters.iter().take_while(|character| character.is_ascii_digit()).count();
        let is_rule = characters.iter().all(|&character| "-=|: ".contains(character));
        let mut text = String::with_capacity(fragment.len());
        for (index, &character) in characters.iter().enumerate() {
            let before = index.checked_sub(1).map(|before| characters[before]);
            let after = characters.get(index + 1).copied();
            let is_first = starts_line && index == 0;
            let (starts_word, ends_word) = (matches!(before, None | Some(' ')), matches!(after, None | Some(' ')));
            let precedes_digit = after.is_some_and(|after| after.is_ascii_digit());
            let is_syntax = match character {
                '*' | '+' | '-' if is_first && ends_word => true,
                '-' | '=' | '|' | ':' if is_first && is_rule => true,
                _ if PAIRED_DELIMITERS.contains(&character) && !self.delimiters.contains(&character) => false,
                '*' | '~' => before != Some(' ') || after != Some(' '),
                '_' => !(before.is_some_and(char::is_alphanumeric) && after.is_some_and(char::is_alphanumeric)),
                '$' => !(starts_word && precedes_digit),
                '`' | '[' | ']' => true,
                '\\' => after.is_none_or(|after| after.is_ascii_punctuation()),
                '<' => !matches!(after, Some(' ' | '=')) && !precedes_digit,
                '&' => {
                    characters[index + 1..].iter().take(34).find(|c| !c.is_alphanumeric() && **c != '#') == Some(&';')
                }
                '%' | '=' => before == Some(character),
                '#' => starts_word && !precedes_digit && (is_first || !ends_word),
                '^' => starts_word && !ends_word,
                '>' => is_first,
                '.' | ')' => starts_line && digit_count > 0 && index == digit_count && ends_word,
                _ => false,
            };
            if is_syntax {
                text.push('\\');
            }
            text.push(character);
        }
        text
    }
}

/// `code` as a fenced block, with a fence that is longer than any run of backticks in it.
pub(super) fn format_code_block(language: &str, code: &str) -> String {
    let longest_run = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    format!("{fence}{language}\n{code}\n{fence}")
}

/// A Markdown link, or `None` unless `url` is relative or an `http`, `https` or `mailto` URL.
pub(super) fn format_link(markdown: &str, url: &str) -> Option<String> {
    let is_relative = !url.contains([':', '&']) && !url.starts_with("//");
    let is_allowed = is_relative || ["http://", "https://", "mailto:"].iter().any(|scheme| url.starts_with(scheme));
    (is_allowed && !url.contains(['<', '>', '\n', '\\'])).then(|| format!("[{markdown}](<{url}>)"))
}
