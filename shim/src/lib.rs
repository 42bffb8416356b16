//! The client side of the local socket: connects to or starts the daemon, and relays MCP across restarts and upgrades.
//!
//! It uses threads and blocking I/O, and has no knowledge of tools. The daemon deduplicates resent calls.

pub mod connection;
pub mod launcher;
pub mod platform;
mod relay;
mod request_tracker;

pub use relay::Relay;

use canvasd_config::ipc::{BatchTracker, ClientKind, Line, LineBuffer, format_too_large_response};
use canvasd_config::{Error, MAX_MESSAGE_BYTES, Result, Settings};
use launcher::Launcher;
use relay::lock;
use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// Relays MCP on stdio until stdin closes and every response is written. `daemon_executable` is started if necessary.
pub fn serve_stdio(settings: Settings, daemon_executable: PathBuf) -> Result<()> {
    platform::configure_allocator(128 << 10, 128 << 10);
    let launcher = Launcher::new(settings.clone(), daemon_executable, ClientKind::Agent);
    let batches = Arc::new(Mutex::new(BatchTracker::default()));
    let reader_batches = batches.clone();
    let (relay, daemon) = Relay::connect(launcher, move |line| {
        let joined = lock(&reader_batches).join_response(line);
        match joined {
            Some(Cow::Borrowed(line)) => write_to_client(line),
            Some(Cow::Owned(batch)) => write_to_client(&append_newline(&batch)),
            None => {}
        }
    })?;
    launcher::list_setting_mismatches(&settings, &daemon).into_iter().for_each(print_warning);

    let mut lines = LineBuffer::new(MAX_MESSAGE_BYTES);
    let mut input = io::stdin().lock().chain(&b"\n"[..]);
    let to_error = |cause| Error(format!("cannot read stdin: {cause}"));
    while let Some(line) = connection::read_line(&mut input, &mut lines).map_err(to_error)? {
        match line {
            Line::Complete(line) if line.trim_ascii().is_empty() => {}
            Line::Complete(line) => {
                let messages = lock(&batches).split_request(line);
                match messages {
                    Some(messages) => messages.into_iter().for_each(|message| relay.send(&append_newline(message))),
                    None => relay.send(line),
                }
                while let Some(batch) = lock(&batches).take_completed() {
                    write_to_client(&append_newline(&batch));
                }
            }
            Line::TooLarge(id) => write_to_client(&append_newline(format_too_large_response(id.as_ref()).as_bytes())),
        }
    }
    relay.finish();
    Ok(())
}

fn append_newline(message: &[u8]) -> Vec<u8> {
    [message, b"\n"].concat()
}

fn write_to_client(line: &[u8]) {
    if io::stdout().write_all(line).is_err() {
        // The client has exited.
        std::process::exit(0);
    }
}

/// Writes `message` to stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
pub fn print_warning(message: impl Display) {
    let _ = io::stderr().write_all(format!("canvasd: {message}\n").as_bytes());
}
