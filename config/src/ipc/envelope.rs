//! Extracts a JSON-RPC message's `id` and `method` without parsing the message.
//!
//! The scanner is incremental, uses constant memory and tolerates invalid JSON. An oversized or malformed message must
//! still be rejected by its id, which some clients send last.

use serde::{Deserialize, Serialize};

/// Ids and methods longer than this are treated as missing.
const MAX_FIELD_BYTES: usize = 1024;

/// The most JSON values that are parsed into a tree, where each takes about 100 bytes. Tool arguments stay text.
pub const MAX_TREE_VALUES: usize = 20_000;

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum MessageId {
    Number(i64),
    String(String),
}

#[derive(Debug, Default)]
pub struct Envelope {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    /// The top-level value has ended, or is not an object.
    is_finished: bool,
    field: Field,
    /// The source text of the current top-level key, or of its value if that is the id or the method.
    token: Vec<u8>,
    id: Option<MessageId>,
    method: Option<String>,
    is_response: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq)]
enum Field {
    #[default]
    Key,
    Id,
    Method,
    Other,
}

impl Envelope {
    pub fn scan(message: &[u8]) -> Self {
        let mut envelope = Self::default();
        envelope.update(message);
        envelope.finish_value();
        envelope
    }

    pub fn id(&self) -> Option<&MessageId> {
        self.id.as_ref()
    }

    pub fn method(&self) -> Option<&str> {
        self.method.as_deref()
    }

    /// Whether it has a `result` or an `error`.
    pub fn is_response(&self) -> bool {
        self.is_response
    }

    pub fn update(&mut self, mut bytes: &[u8]) {
        // Only the id of a response is needed, and its result can be megabytes long.
        while !(bytes.is_empty() || self.is_finished || self.is_response && self.id.is_some()) {
            let byte_count = if self.in_string { self.scan_string(bytes) } else { self.scan_structure(bytes[0]) };
            bytes = &bytes[byte_count..];
        }
    }

    fn scan_string(&mut self, bytes: &[u8]) -> usize {
        let byte_count = if std::mem::take(&mut self.is_escaped) {
            1
        } else if let Some(index) = memchr::memchr2(b'"', b'\\', bytes) {
            self.is_escaped = bytes[index] == b'\\';
            self.in_string = self.is_escaped;
            index + 1
        } else {
            bytes.len()
        };
        self.append_to_token(&bytes[..byte_count]);
        byte_count
    }

    fn scan_structure(&mut self, byte: u8) -> usize {
        match (self.depth, byte) {
            (0, b'{') => self.depth = 1,
            (0, _) => self.is_finished = byte == b'[',
            (1, b':') if self.field == Field::Key => self.finish_key(),
            (1, b',') => self.finish_value(),
            (1, b'}' | b']') => {
                self.finish_value();
                self.is_finished = true;
            }
            (_, b' ' | b'\t' | b'\r' | b'\n') => {}
            _ => {
                match byte {
                    b'"' => self.in_string = true,
                    b'{' | b'[' => self.depth += 1,
                    b'}' | b']' => self.depth -= 1,
                    _ => {}
                }
                self.append_to_token(&[byte]);
            }
        }
        1
    }

    fn append_to_token(&mut self, bytes: &[u8]) {
        if self.token.len() + bytes.len() > MAX_FIELD_BYTES {
            self.field = Field::Other;
        } else if self.field != Field::Other {
            self.token.extend_from_slice(bytes);
        }
    }

    fn finish_key(&mut self) {
        self.is_response |= matches!(&*self.token, b"\"result\"" | b"\"error\"");
        self.field = match &*self.token {
            b"\"id\"" => Field::Id,
            b"\"method\"" => Field::Method,
            _ => Field::Other,
        };
        self.token.clear();
    }

    fn finish_value(&mut self) {
        match std::mem::take(&mut self.field) {
            Field::Id => self.id = serde_json::from_slice(&self.token).ok(),
            Field::Method => self.method = serde_json::from_slice(&self.token).ok(),
            Field::Key | Field::Other => {}
        }
        self.token.clear();
    }
}

/// Removes a leading UTF-8 byte order mark, which PowerShell writes to pipes.
pub fn strip_bom(message: &[u8]) -> &[u8] {
    message.strip_prefix("\u{feff}".as_bytes()).unwrap_or(message)
}

/// Returns an upper bound for the number of values in `json`, without parsing it.
pub fn estimate_value_count(json: &[u8]) -> usize {
    1 + memchr::memchr3_iter(b',', b'[', b'{', json).count()
}

/// Returns `Null` if `message` is not JSON or has more than [`MAX_TREE_VALUES`] values.
pub fn parse_small_message(message: &[u8]) -> serde_json::Value {
    let is_small = estimate_value_count(message) <= MAX_TREE_VALUES;
    is_small.then(|| serde_json::from_slice(strip_bom(message)).ok()).flatten().unwrap_or_default()
}

/// Returns a JSON-RPC error response without a newline.
pub fn format_error_response(id: Option<&MessageId>, code: i32, message: &str) -> String {
    serde_json::json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }).to_string()
}

/// Returns the response to a message larger than [`crate::MAX_MESSAGE_BYTES`].
pub fn format_too_large_response(id: Option<&MessageId>) -> String {
    let limit = crate::MAX_MESSAGE_BYTES >> 20;
    let message =
        format!("TOO_LARGE: a message may have at most {limit} MiB. Send the nodes in several edit_canvas calls.");
    format_error_response(id, INVALID_REQUEST, &message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    #[test]
    fn finds_the_id_of_malformed_messages() {
        for (message, id) in [
            (r#"{"params":{"id":1,"x":1e400},"id":2}"#, Some(MessageId::Number(2))),
            (r#"{"params":"\ud83d\\","id" : "\u0041 b"}"#, Some(MessageId::String("A b".into()))),
            (r#"{"id":7,"params":{"cut":"#, Some(MessageId::Number(7))),
            (r#"{"method":"ping","id":7"#, Some(MessageId::Number(7))),
            (r#"{"params":"\",\"id\":3"}"#, None),
            (r#"[{"id":1}]"#, None),
            (r#"{"id":{"id":1}}"#, None),
            (r#"{"id":1.5}"#, None),
            ("}}]]", None),
        ] {
            assert_eq!(Envelope::scan(message.as_bytes()).id(), id.as_ref(), "{message}");
        }
    }

    fn generate_value(rng: &mut fastrand::Rng, depth: u8) -> Value {
        let generate_text = |rng: &mut fastrand::Rng| -> String {
            let fragments = ["id", "method", "\"", "\\", "{", "}", "[", ",", ":", " ", "é", "\n"];
            (0..rng.usize(..4)).map(|_| fragments[rng.usize(..fragments.len())]).collect()
        };
        match rng.u8(..if depth == 0 { 2 } else { 4 }) {
            0 => rng.i64(..).into(),
            1 => generate_text(rng).into(),
            2 => (0..rng.usize(..4)).map(|_| generate_value(rng, depth - 1)).collect(),
            _ => (0..rng.usize(..4)).map(|_| (generate_text(rng), generate_value(rng, depth - 1))).collect(),
        }
    }

    #[test]
    fn agrees_with_a_parser_for_any_chunking_and_tolerates_corruption() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let id = generate_value(&mut rng, 0);
            let mut fields = [("id", id.clone()), ("method", json!("a/b")), ("params", generate_value(&mut rng, 4))];
            rng.shuffle(&mut fields);
            let mut bytes = serde_json::to_vec_pretty(&fields.into_iter().collect::<Value>()).unwrap();

            let mut envelope = Envelope::default();
            bytes.chunks(rng.usize(1..9)).for_each(|chunk| envelope.update(chunk));
            assert_eq!((json!(envelope.id()), envelope.method()), (id, Some("a/b")));

            let index = rng.usize(..bytes.len());
            bytes[index] = *rng.choice(b"\"\\{}[],:\xff").unwrap();
            let mut chunked = Envelope::default();
            bytes.chunks(rng.usize(1..9)).for_each(|chunk| chunked.update(chunk));
            chunked.finish_value();
            assert_eq!(chunked.id(), Envelope::scan(&bytes).id());
        }
    }
}
