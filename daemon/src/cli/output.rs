//! Everything that a command prints. Users' text never reaches the terminal with its control characters.

use crate::error::{Error, Result, code};
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, Write};

/// `text` on one line, with a space for each control character.
pub fn sanitize_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// `text` with a space for each control character other than tabs and line endings.
pub fn sanitize_text(text: &str) -> String {
    let is_unsafe = |character: char| character.is_control() && !matches!(character, '\t' | '\n');
    text.split("\r\n").map(|part| part.replace(is_unsafe, " ")).collect::<Vec<_>>().join("\r\n")
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    let mut json =
        serde_json::to_string_pretty(value).map_err(|error| Error::new(code::INTERNAL, error.to_string()))?;
    // JSON requires no escape for DEL and the C1 controls, and they can occur only inside strings. In UTF-8 they
    // start with the bytes 0x7f and 0xc2.
    if memchr::memchr2(0x7f, 0xc2, json.as_bytes()).is_some() {
        for control in '\u{7f}'..='\u{9f}' {
            json = json.replace(control, &format!("\\u{:04x}", u32::from(control)));
        }
    }
    json.push('\n');
    print_bytes(json.as_bytes())
}

pub fn print_line(text: impl Display) -> Result<()> {
    print_bytes(sanitize_text(&format!("{text}\n")).as_bytes())
}

/// Unlike `print!`, this does not panic when the reader closes the pipe, as `head` does.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(code::IO_ERROR, format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints to stderr, after the program's name.
pub fn print_warning(message: impl Display) {
    canvasd_shim::print_warning(sanitize_text(&message.to_string()));
}
