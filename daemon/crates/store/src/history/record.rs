//! What history stores, and under which keys. Changing a value's layout requires a new `FORMAT` and a migration.
//!
//! | Key | Value |
//! |---|---|
//! | `f` | `FORMAT` |
//! | `c` | the number of the last checkpoint |
//! | `l` | the lowest number that a new revision may have |
//! | `t` | the `TrustedTime` of retention |
//! | `p`, a path | the file ids that have had this path, the present one last |
//! | `r`, a file id, a revision | a [`Record`] |
//! | `w`, a file id, a revision | a [`StaleWriteRecord`] |
//! | `m`, a file id, a revision | the file id that left the path at this revision |
//! | `n`, a file id | the present path of a file that was moved |
//! | `d`, a directory's path | nothing: a temporary file may be there |
//! | `i`, a path | an [`Intent`] |
//! | `k`, a path | the [`RelinkTask`] of a move from that path |
//! | `o`, a root's path | the `DirectoryIdentity` of each directory that has had it, the present one first |
//! | `a` or `s`, a client id | the [`ClientLifetime`] of an agent that may be running, or that has exited |
//!
//! Numbers in keys are big-endian, and values are in postcard's encoding. Only `f`, `p` and `r` need to be present.

use crate::clock::UnixMillis;
use crate::content::ContentHash;
use crate::{Author, Client, ClientId};
use canvas::Delta;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io;
use std::path::{Path, PathBuf};

pub const FORMAT: u64 = 1;

pub const FORMAT_KEY: &[u8] = b"f";
pub const CHECKPOINT_KEY: &[u8] = b"c";
pub const MIN_REVISION_KEY: &[u8] = b"l";
pub const TRUSTED_TIME_KEY: &[u8] = b"t";

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Table {
    Paths = b'p',
    Records = b'r',
    StaleWrites = b'w',
    MovedFiles = b'm',
    PresentPaths = b'n',
    TemporaryDirectories = b'd',
    Intents = b'i',
    RelinkTasks = b'k',
    Roots = b'o',
    ActiveClients = b'a',
    EndedClients = b's',
}

/// A number that only increases for each canvas. 0 stands for the time before its first revision.
pub type Revision = u64;

/// Identifies one canvas across renames.
pub type FileId = u64;

/// One revision.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub time: UnixMillis,
    pub author: String,
    /// The client id, or empty if it is unknown.
    pub client: String,
    pub idempotency_key: Option<String>,
    pub summary: String,
    pub action: Action,
    /// The previous path, if this revision moved the canvas.
    pub moved_from: Option<PathBuf>,
    /// `None` if there was no file.
    pub hash: Option<ContentHash>,
    pub body: Body,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// A state that is not a change by anyone, such as the one in which the file was first found.
    Baseline,
    /// A save by another program. `based_on` is set if it was made from that older revision, and so is stale.
    External {
        based_on: Option<Revision>,
    },
    Edit,
    Undo {
        reverts: Revision,
    },
    Redo {
        reverts: Revision,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Body {
    Absent,
    /// In the snapshot file that is named after the record's hash.
    Snapshot,
    /// From the previous record.
    Delta(Delta),
    Unchanged,
    /// The content could not be stored, or was erased.
    Lost,
}

/// What to record once a file has been deleted or moved. It is stored first, so that a crash in between loses nothing.
#[derive(Debug, Serialize, Deserialize)]
pub struct Intent {
    /// Where the file must then be, for a move.
    pub destination: Option<PathBuf>,
    pub writes: Vec<(Vec<u8>, Vec<u8>)>,
}

/// A stale save whose dropped changes have not been restored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StaleWriteRecord {
    pub based_on: Revision,
    pub last_dropped: Revision,
    pub time: UnixMillis,
    /// The authors of the dropped revisions.
    pub affected_authors: Vec<String>,
    /// Each client that has been notified, and when it first was.
    pub notified_clients: Vec<(String, UnixMillis)>,
}

/// The links that still have to follow a move. `from` and `to` are names in `root`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RelinkTask {
    pub root: PathBuf,
    pub from: String,
    pub to: String,
    pub author: String,
    pub client: String,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ClientLifetime {
    pub started_at: UnixMillis,
    /// The last time at which it is known to have been running.
    pub last_seen_at: UnixMillis,
    /// Set while its process may still be running.
    pub pid: Option<u32>,
}

impl ClientLifetime {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.started_at <= other.last_seen_at && other.started_at <= self.last_seen_at
    }
}

impl RelinkTask {
    pub fn to_client(&self) -> Client {
        let id = (!self.client.is_empty()).then(|| ClientId::new(&self.client));
        Client { author: Author::from_stored_name(self.author.clone()), id }
    }
}

impl Table {
    pub fn build_key(self, suffix: impl AsRef<[u8]>) -> Vec<u8> {
        [&[self as u8], suffix.as_ref()].concat()
    }

    pub fn build_path_key(self, path: &Path) -> Vec<u8> {
        self.build_key(path.to_string_lossy().as_bytes())
    }

    pub fn build_revision_key(self, file_id: FileId, revision: Revision) -> Vec<u8> {
        self.build_key([file_id.to_be_bytes(), revision.to_be_bytes()].as_flattened())
    }

    /// The entries whose keys continue with `suffix`, in order.
    pub fn scan<T: DeserializeOwned>(
        self,
        database: &sled::Db,
        suffix: impl AsRef<[u8]>,
    ) -> io::Result<Vec<(sled::IVec, T)>> {
        let entries = database.scan_prefix(self.build_key(suffix));
        entries
            .map(|entry| entry.map_err(io::Error::from).and_then(|(key, value)| Ok((key, decode(&value)?))))
            .collect()
    }
}

pub fn parse_path_key(key: &[u8]) -> PathBuf {
    String::from_utf8_lossy(&key[1..]).into_owned().into()
}

pub fn parse_revision_key(key: &[u8]) -> (FileId, Revision) {
    let parse_number = |bytes: Option<&[u8; 8]>| bytes.copied().map_or(0, u64::from_be_bytes);
    (parse_number(key[1..].first_chunk()), parse_number(key.last_chunk()))
}

pub fn get_value<T: DeserializeOwned>(database: &sled::Db, key: impl AsRef<[u8]>) -> io::Result<Option<T>> {
    database.get(key)?.map(|bytes| decode(&bytes)).transpose()
}

pub fn put_value(database: &sled::Db, key: impl AsRef<[u8]>, value: &impl Serialize) -> io::Result<()> {
    Ok(database.insert(key, encode(value)?).map(drop)?)
}

pub fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(io::Error::other)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    postcard::from_bytes(bytes).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}
