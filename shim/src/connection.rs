//! A connection to a running daemon. This module never starts one.

use crate::platform;
use canvasd_config::ipc::{ControlRequest, Handshake, HandshakeResponse, Line, LineBuffer, encode_line};
use canvasd_config::{Error, Paths, Result};
use interprocess::local_socket::{Stream, prelude::*};
use serde::de::{DeserializeOwned, IgnoredAny};
use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::time::Duration;

/// The time that a daemon has to respond or to exit. Expiry is an error; it does not prove that the daemon is dead.
pub const RESPONSE_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Connection {
    pub(crate) stream: Arc<Stream>,
    lines: LineBuffer,
}

impl Connection {
    /// Sends `handshake` and reads the response. Returns `None` if no daemon is listening or it exits first.
    pub fn open<T: DeserializeOwned>(paths: &Paths, handshake: &Handshake) -> Result<Option<(Self, T)>> {
        let stream = match platform::with_socket_name(paths, Stream::connect) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {
                return Ok(None);
            }
            result => result.map_err(Error::io("connect to", &paths.socket))?,
        };
        let line = encode_line(handshake).map_err(|cause| Error(format!("cannot encode the handshake: {cause}")))?;
        // Named pipes do not support timeouts, so on Windows the read blocks indefinitely.
        let _ = stream.set_recv_timeout(Some(RESPONSE_TIMEOUT));
        // A daemon that rejects the connection may have closed it already, and its error can still be read.
        let _ = (&stream).write_all(&line);

        let mut connection = Self { stream: Arc::new(stream), lines: LineBuffer::new(usize::MAX) };
        let response: HandshakeResponse<T> = match connection.read_line() {
            Ok(Some(line)) => serde_json::from_slice(line)
                .map_err(|cause| Error(format!("cannot parse the daemon's response ({cause}); run `canvasd stop`")))?,
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                return Err(create_timeout_error(paths));
            }
            Ok(None) | Err(_) => return Ok(None),
        };
        let _ = connection.stream.set_recv_timeout(None);
        Ok(Some((connection, response.map_err(Error)?)))
    }

    /// Returns the next line, including its newline. An incomplete last line is discarded.
    pub(crate) fn read_line(&mut self) -> io::Result<Option<&[u8]>> {
        Ok(match read_line(&mut &*self.stream, &mut self.lines)? {
            Some(Line::Complete(line)) => Some(line),
            Some(Line::TooLarge(_)) | None => None,
        })
    }
}

/// Returns `None` if no daemon is running.
pub fn send_control_request<T: DeserializeOwned>(paths: &Paths, request: ControlRequest) -> Result<Option<T>> {
    Ok(Connection::open(paths, &Handshake::Control(request))?.map(|(_, response)| response))
}

/// Sends [`ControlRequest::Stop`] or [`ControlRequest::HandOver`] and waits for the daemon to exit. Returns whether a
/// daemon was running.
pub fn request_shutdown(paths: &Paths, request: ControlRequest) -> Result<bool> {
    let Some((mut connection, IgnoredAny)) = Connection::open(paths, &Handshake::Control(request))? else {
        return Ok(false);
    };
    while let Ok(Some(_)) = connection.read_line() {}
    Ok(true)
}

/// Returns the error for a daemon that is running but did not respond within [`RESPONSE_TIMEOUT`].
pub fn create_timeout_error(paths: &Paths) -> Error {
    let pid = std::fs::read_to_string(&paths.daemon_lock).map(|pid| format!(" (process {pid})")).unwrap_or_default();
    let log_file = paths.log_file.display();
    Error(format!("the daemon{pid} is running but does not respond; terminate that process, and see {log_file}"))
}

/// Returns `None` at the end of `input`.
pub(crate) fn read_line<'a>(input: &mut impl Read, lines: &'a mut LineBuffer) -> io::Result<Option<Line<'a>>> {
    while !lines.has_line() {
        match input.read(lines.unfilled_mut()) {
            Ok(0) => return Ok(None),
            Ok(byte_count) => lines.advance(byte_count),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(Some(lines.take_line()))
}
