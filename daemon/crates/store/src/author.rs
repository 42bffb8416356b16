//! Who makes a change.

use crate::Revision;
use serde::{Serialize, Serializer};
use std::fmt;

const MAX_AGENT_NAME_CHARS: usize = 64;

/// The author of a revision. Privileges depend on the variant, never on an agent's name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Author {
    /// An MCP client. Construct it with [`Author::from_agent_name`].
    Agent(String),
    /// A person in the editor or the inline viewer.
    Editor,
    /// The command line. With a client id it may undo any command's change, and without one any author's.
    Cli,
    /// Any other program that writes the file.
    External,
}

impl Author {
    /// An agent whose `name` is another variant's gets a suffix, so that history never confuses the two.
    pub fn from_agent_name(name: &str) -> Self {
        let name = name.chars().filter(|character| !character.is_control()).take(MAX_AGENT_NAME_CHARS).collect();
        match Self::from_stored_name(name) {
            Self::Agent(name) if name.is_empty() => Self::Agent("agent".into()),
            agent @ Self::Agent(_) => agent,
            reserved => Self::Agent(format!("{reserved} (agent)")),
        }
    }

    pub(crate) fn from_stored_name(name: String) -> Self {
        [Self::Editor, Self::Cli, Self::External]
            .into_iter()
            .find(|author| author.as_str() == name)
            .unwrap_or(Self::Agent(name))
    }

    /// The name in history and in replies.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Agent(name) => name,
            Self::Editor => "editor",
            Self::Cli => "cli",
            Self::External => "outside",
        }
    }
}

impl fmt::Display for Author {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Serialize for Author {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Identifies one shim, HTTP session or browser tab for its whole lifetime, across daemon restarts.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ClientId(String);

impl ClientId {
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The caller of an operation.
#[derive(Debug, Clone)]
pub struct Client {
    pub author: Author,
    /// `None` if the transport cannot tell this caller from others of the same name, as with stateless HTTP.
    pub id: Option<ClientId>,
}

impl Client {
    pub(crate) const EXTERNAL: &Self = &Self { author: Author::External, id: None };

    /// The id as history stores it: empty for an unidentified client.
    pub(crate) fn stored_id(&self) -> &str {
        self.id.as_ref().map_or("", ClientId::as_str)
    }
}

/// Identifies one request across reconnections and daemon restarts, so that its write is applied once.
#[derive(Debug, Clone)]
pub struct IdempotencyKey {
    pub key: String,
    /// Whether a daemon may already have applied the request.
    pub resent: bool,
}

/// Who writes, and on what condition.
#[derive(Debug, Clone, Copy)]
pub struct WriteContext<'a> {
    pub client: &'a Client,
    pub idempotency_key: Option<&'a IdempotencyKey>,
    /// The write fails with `RevisionConflict` if the canvas is at another revision.
    pub expected_revision: Option<Revision>,
}

impl<'a> WriteContext<'a> {
    /// An unconditional write that is never resent.
    pub fn new(client: &'a Client) -> Self {
        Self { client, idempotency_key: None, expected_revision: None }
    }

    /// The key of a request that may already have been applied.
    pub(crate) fn resent_key(&self) -> Option<&'a str> {
        self.idempotency_key.filter(|key| key.resent).map(|key| key.key.as_str())
    }
}
