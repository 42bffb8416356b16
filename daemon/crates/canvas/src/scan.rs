//! Finds where JSON values begin and end, without building them.
//!
//! The grammar is JSON's plus the trailing commas that Obsidian once wrote. Escapes are checked for form only,
//! so a lone surrogate is accepted, as it does in JavaScript.

/// The maximum nesting depth: more than any plugin uses, and within every client's parser limit inside a reply.
pub const MAX_DEPTH: usize = 64;

#[derive(Debug, Clone, Copy)]
pub(crate) struct ScanError {
    pub offset: usize,
    pub expected: &'static str,
}

pub(crate) type ScanResult<T> = Result<T, ScanError>;

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    pub position: usize,
    /// Counts the tokens that compact, portable JSON excludes: whitespace, trailing commas and surrogate escapes.
    pub non_compact_count: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, position: usize) -> Self {
        Self { text, position, non_compact_count: 0 }
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    pub fn fail_at_cursor<T>(&self, expected: &'static str) -> ScanResult<T> {
        Err(ScanError { offset: self.position, expected })
    }

    fn consume(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.position += usize::from(found);
        found
    }

    pub fn skip_whitespace(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t' | b'\n' | b'\r')) {
            self.position += 1;
            self.non_compact_count += 1;
        }
    }

    /// Steps to the next entry of an object or array, or past its end. The `first` call is made on the bracket.
    pub fn next_entry(&mut self, first: bool, close: u8) -> ScanResult<bool> {
        self.position += usize::from(first);
        self.skip_whitespace();
        if self.consume(close) {
            return Ok(false);
        }
        if first {
            return Ok(true);
        }
        if !self.consume(b',') {
            return self.fail_at_cursor(if close == b'}' { "`,` or `}`" } else { "`,` or `]`" });
        }
        self.skip_whitespace();
        let trailing_comma = self.consume(close);
        self.non_compact_count += usize::from(trailing_comma);
        Ok(!trailing_comma)
    }

    /// Reads a quoted key and its colon, and stops on the value.
    pub fn scan_key(&mut self) -> ScanResult<&'a str> {
        let start = self.position;
        if self.peek() != Some(b'"') {
            return self.fail_at_cursor("a key in double quotes");
        }
        self.scan_string()?;
        let key = &self.text[start..self.position];
        self.skip_whitespace();
        if !self.consume(b':') {
            return self.fail_at_cursor("`:`");
        }
        self.skip_whitespace();
        Ok(key)
    }

    /// Reads the object that starts here. `value` must consume the value of each key that it is given.
    pub fn scan_object(&mut self, mut value: impl FnMut(&mut Self, &'a str) -> ScanResult<()>) -> ScanResult<()> {
        let mut first = true;
        while self.next_entry(std::mem::take(&mut first), b'}')? {
            let key = self.scan_key()?;
            value(self, key)?;
        }
        Ok(())
    }

    pub fn scan_array(&mut self, mut item: impl FnMut(&mut Self) -> ScanResult<()>) -> ScanResult<()> {
        let mut first = true;
        while self.next_entry(std::mem::take(&mut first), b']')? {
            item(self)?;
        }
        Ok(())
    }

    pub fn scan_value(&mut self, depth: usize) -> ScanResult<&'a str> {
        let start = self.position;
        match self.peek() {
            Some(b'"') => self.scan_string()?,
            Some(b'-' | b'0'..=b'9') => self.scan_number()?,
            Some(b'{' | b'[') if depth >= MAX_DEPTH => return self.fail_at_cursor("at most 64 levels of nesting"),
            Some(b'{') => self.scan_object(|cursor, _| cursor.scan_value(depth + 1).map(drop))?,
            Some(b'[') => self.scan_array(|cursor| cursor.scan_value(depth + 1).map(drop))?,
            Some(b't') => self.scan_word("true")?,
            Some(b'f') => self.scan_word("false")?,
            Some(b'n') => self.scan_word("null")?,
            _ => return self.fail_at_cursor("a value"),
        }
        Ok(&self.text[start..self.position])
    }

    fn scan_word(&mut self, word: &'static str) -> ScanResult<()> {
        if word.bytes().all(|byte| self.consume(byte)) { Ok(()) } else { self.fail_at_cursor(word) }
    }

    fn scan_number(&mut self) -> ScanResult<()> {
        self.consume(b'-');
        if !self.consume(b'0') {
            self.scan_digits()?;
        }
        if self.consume(b'.') {
            self.scan_digits()?;
        }
        if self.consume(b'e') || self.consume(b'E') {
            let _ = self.consume(b'+') || self.consume(b'-');
            self.scan_digits()?;
        }
        Ok(())
    }

    fn scan_digits(&mut self) -> ScanResult<()> {
        let start = self.position;
        while matches!(self.peek(), Some(b'0'..=b'9')) {
            self.position += 1;
        }
        if self.position > start { Ok(()) } else { self.fail_at_cursor("a digit") }
    }

    fn scan_string(&mut self) -> ScanResult<()> {
        self.position += 1;
        loop {
            self.position += count_unescaped_bytes(&self.text.as_bytes()[self.position..]);
            if self.consume(b'"') {
                return Ok(());
            }
            if !self.consume(b'\\') {
                return self.fail_at_cursor("a closing `\"` (line breaks and tabs in text are written \\n and \\t)");
            }
            self.scan_escape()?;
        }
    }

    fn scan_escape(&mut self) -> ScanResult<()> {
        if matches!(self.peek(), Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't')) {
            self.position += 1;
            return Ok(());
        }
        if !self.consume(b'u') {
            return self.fail_at_cursor("an escape such as \\n (a backslash is written \\\\)");
        }
        self.non_compact_count += usize::from(matches!(self.peek(), Some(b'd' | b'D')));
        for _ in 0..4 {
            if !self.peek().is_some_and(|byte| byte.is_ascii_hexdigit()) {
                return self.fail_at_cursor("four hex digits after \\u");
            }
            self.position += 1;
        }
        Ok(())
    }
}

/// How many bytes come before the first quote, backslash or control character. Tests eight at a time.
fn count_unescaped_bytes(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let match_bytes_below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let match_equal_bytes = |word: u64, byte: u8| match_bytes_below(word ^ (ONES * u64::from(byte)), 1);
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let matches = (match_bytes_below(word, 0x20) | match_equal_bytes(word, b'"') | match_equal_bytes(word, b'\\'))
            & (ONES << 7);
        if matches != 0 {
            return index * 8 + matches.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|&&byte| byte >= 0x20 && byte != b'"' && byte != b'\\').count()
}
