//! The public form of an error, whichever transport carries it.

use operations::OperationError;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::borrow::Cow;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// One of [`code`], or a map page's own.
    pub code: Cow<'static, str>,
    pub message: String,
    pub details: Box<Map<String, Value>>,
}

impl Error {
    pub fn new(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), details: Box::default() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(code::INVALID_PARAMS, message)
    }

    pub fn with(mut self, key: &str, detail: impl Serialize) -> Self {
        self.details.insert(key.to_owned(), serde_json::to_value(detail).unwrap_or_default());
        self
    }

    /// Appends `hint`, a sentence that says what to do next, to the message.
    pub fn with_hint(mut self, hint: Option<String>) -> Self {
        self.message.extend(hint.map(|hint| format!(" {hint}")));
        self
    }

    /// The body of a failed call or command.
    pub fn to_json(&self) -> Value {
        json!({ "error": self })
    }
}

impl From<OperationError> for Error {
    fn from(error: OperationError) -> Self {
        let hint = match &error {
            OperationError::Store(store::StoreError::Io { source, .. }) => {
                get_privacy_hint(source, std::env::consts::OS)
            }
            _ => None,
        };
        Self { details: Box::new(error.details()), ..Self::new(error.code(), error.to_string()) }
            .with_hint(hint.map(Into::into))
    }
}

impl From<store::StoreError> for Error {
    fn from(error: store::StoreError) -> Self {
        OperationError::from(error).into()
    }
}

/// macOS reports a privacy denial as a bare `EPERM`. A denial by file permissions is `EACCES`.
pub fn get_privacy_hint(cause: &std::io::Error, operating_system: &str) -> Option<&'static str> {
    const EPERM: i32 = 1;
    (operating_system == "macos" && cause.raw_os_error() == Some(EPERM)).then_some(
        "macOS may be denying access to this directory. Add canvasd to Full Disk Access in System Settings, under \
         Privacy & Security, and run `canvasd stop`.",
    )
}

pub mod code {
    pub use operations::code::*;

    pub const BROWSER_DISCONNECTED: &str = "BROWSER_DISCONNECTED";
    pub const BROWSER_NOT_CONNECTED: &str = "BROWSER_NOT_CONNECTED";
    pub const BROWSER_TIMEOUT: &str = "BROWSER_TIMEOUT";
    pub const NOT_PAIRED: &str = "NOT_PAIRED";
}

#[test]
fn only_eperm_on_macos_gets_the_privacy_hint() {
    let has_hint = |errno, system| get_privacy_hint(&std::io::Error::from_raw_os_error(errno), system).is_some();
    assert_eq!([has_hint(1, "macos"), has_hint(13, "macos"), has_hint(1, "linux")], [true, false, false]);
}
