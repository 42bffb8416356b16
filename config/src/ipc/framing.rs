//! Splits a byte stream into lines of bounded length. It performs no I/O, so blocking and async readers share it.

use super::{Envelope, MessageId};
use serde::Serialize;

const INITIAL_CAPACITY: usize = 32 << 10;

/// A buffer larger than this is deallocated as soon as it is empty.
const MAX_RETAINED_CAPACITY: usize = 1 << 20;

pub struct LineBuffer {
    max_line_bytes: usize,
    buffer: Vec<u8>,
    /// `buffer[start..end]` is unconsumed, and `buffer[start..searched]` contains no newline.
    start: usize,
    searched: usize,
    end: usize,
    /// Scans the current line for its id if it exceeds `max_line_bytes`, in which case its bytes are discarded.
    oversized: Option<Envelope>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// Includes the newline.
    Complete(&'a [u8]),
    TooLarge(Option<MessageId>),
}

impl LineBuffer {
    /// `max_line_bytes` excludes the newline.
    pub fn new(max_line_bytes: usize) -> Self {
        Self { max_line_bytes, buffer: Vec::new(), start: 0, searched: 0, end: 0, oversized: None }
    }

    /// Whether [`Self::take_line`] can be called. If not, read into [`Self::unfilled_mut`].
    pub fn has_line(&mut self) -> bool {
        let newline = memchr::memchr(b'\n', &self.buffer[self.searched..self.end]);
        self.searched = newline.map_or(self.end, |offset| self.searched + offset);
        if self.oversized.is_some() || self.searched - self.start > self.max_line_bytes {
            self.oversized.get_or_insert_default().update(&self.buffer[self.start..self.searched]);
            self.start = self.searched;
        }
        newline.is_some()
    }

    /// Consumes the line that [`Self::has_line`] found.
    pub fn take_line(&mut self) -> Line<'_> {
        self.searched += 1;
        let start = std::mem::replace(&mut self.start, self.searched);
        match self.oversized.take() {
            Some(envelope) => Line::TooLarge(envelope.id().cloned()),
            None => Line::Complete(&self.buffer[start..self.searched]),
        }
    }

    /// Returns a non-empty slice to read into. Pass the number of bytes read to [`Self::advance`].
    pub fn unfilled_mut(&mut self) -> &mut [u8] {
        let length = self.end - self.start;
        let capacity = match self.buffer.len() {
            capacity if capacity == 0 || length == 0 && capacity > MAX_RETAINED_CAPACITY => INITIAL_CAPACITY,
            capacity if length == capacity => capacity.saturating_mul(4).min(self.max_line_bytes.saturating_add(1)),
            capacity => capacity,
        };
        if capacity != self.buffer.len() {
            // Unlike `resize`, a zeroed allocation is not resident until it is written.
            let mut resized = vec![0; capacity];
            resized[..length].copy_from_slice(&self.buffer[self.start..self.end]);
            self.buffer = resized;
        } else if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
        }
        (self.searched, self.start, self.end) = (self.searched - self.start, 0, length);
        &mut self.buffer[length..]
    }

    pub fn advance(&mut self, byte_count: usize) {
        self.end += byte_count;
    }
}

/// One JSON-RPC message from a shim: `<sequence> <json>`, or `<sequence>r <json>` if an earlier daemon may have
/// executed it.
#[derive(Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    pub sequence: u64,
    pub is_resent: bool,
    pub json: &'a [u8],
}

impl<'a> Frame<'a> {
    pub const MAX_PREFIX_BYTES: usize = 24;

    pub fn encode(&self) -> Vec<u8> {
        [format!("{}{} ", self.sequence, if self.is_resent { "r" } else { "" }).as_bytes(), self.json].concat()
    }

    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let space_index = line.iter().take(Self::MAX_PREFIX_BYTES).position(|&byte| byte == b' ')?;
        let prefix = str::from_utf8(&line[..space_index]).ok()?;
        let sequence = prefix.strip_suffix('r').unwrap_or(prefix).parse().ok()?;
        Some(Self { sequence, is_resent: prefix.ends_with('r'), json: &line[space_index + 1..] })
    }
}

/// Serializes `value` as JSON followed by a newline.
pub fn encode_line(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_complete_or_rejected_by_id_for_any_chunking() {
        let mut rng = fastrand::Rng::with_seed(11);
        for limit in [40, INITIAL_CAPACITY - 1, INITIAL_CAPACITY, 2 * MAX_RETAINED_CAPACITY] {
            let lengths = [30, limit - 1, limit, limit + 1, 2 * limit];
            let sent: Vec<_> = (10..30)
                .map(|id| format!("{{\"a\":\"{}\",\"id\":{id}}}\n", "x".repeat(rng.choice(lengths).unwrap() - 16)))
                .collect();
            let stream = sent.concat() + "{\"truncated";
            let (mut remaining, mut lines) = (stream.as_bytes(), LineBuffer::new(limit));
            let mut expected_lines = sent.iter().zip(10..);
            while !remaining.is_empty() {
                let unfilled = lines.unfilled_mut();
                let byte_count = rng.usize(1..=unfilled.len().min(remaining.len()).min(3 * limit));
                unfilled[..byte_count].copy_from_slice(remaining.split_off(..byte_count).unwrap());
                lines.advance(byte_count);
                while lines.has_line() {
                    let (line, id) = expected_lines.next().unwrap();
                    let too_large = Line::TooLarge(Some(MessageId::Number(id)));
                    let expected = if line.len() > limit + 1 { too_large } else { Line::Complete(line.as_bytes()) };
                    assert!(lines.take_line() == expected);
                }
                assert!(lines.buffer.len() <= INITIAL_CAPACITY.max(limit + 1));
            }
            assert!(expected_lines.next().is_none());
        }
    }

    #[test]
    fn frames_round_trip() {
        for (sequence, is_resent) in [(0, false), (u64::MAX, true)] {
            let frame = Frame { sequence, is_resent, json: b"{ }" };
            assert_eq!(Frame::parse(&frame.encode()), Some(frame));
        }
        assert_eq!(Frame::parse(b"{ }"), None);
    }
}
