//! Appends revisions, and rebuilds their content from snapshots and deltas.

use super::record::{Body, FileId, Table, decode, encode, get_value, parse_path_key, parse_revision_key, put_value};
use super::{Action, History, Record, Revision, database};
use crate::content::{ContentHash, hash_bytes};
use crate::fs::failpoints;
use crate::{Content, Result, StoreError, WriteContext};
use canvas::Delta;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

/// Reading a revision replays at most this many deltas.
const MAX_CHAIN_LENGTH: usize = 500;

/// A path's latest revision.
#[derive(Debug, Clone, Copy, Default)]
pub struct Head {
    /// `None` until something is recorded.
    pub(super) file_id: Option<FileId>,
    pub revision: Revision,
    /// `None` if there was no file.
    pub hash: Option<ContentHash>,
    /// Set once the chain has been verified.
    pub(super) chain: Option<DeltaChain>,
}

/// A snapshot and the deltas after it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct DeltaChain {
    snapshot: ContentHash,
    length: usize,
    byte_count: usize,
}

/// Consecutive ids from a random start keep the records of a first scan on neighbouring pages of the database.
pub(super) fn generate_file_id() -> FileId {
    static NEXT_ID: LazyLock<AtomicU64> =
        LazyLock::new(|| getrandom::u64().expect("the system provides random numbers").into());
    NEXT_ID.fetch_add(1, SeqCst)
}

/// The file ids that have had `path`, the present one last.
pub(super) fn get_file_ids(database: &sled::Db, path: &Path) -> io::Result<Vec<FileId>> {
    Ok(get_value(database, Table::Paths.build_path_key(path))?.unwrap_or_default())
}

/// The records of `file_id` from revision `newest` backwards.
pub(super) fn iterate_records(
    database: &sled::Db,
    file_id: FileId,
    newest: Revision,
) -> impl Iterator<Item = io::Result<(Revision, Record)>> + use<> {
    let [first, last] = [0, newest].map(|revision| Table::Records.build_revision_key(file_id, revision));
    database.range(first..=last).rev().map(|entry| {
        let (key, value) = entry?;
        Ok((parse_revision_key(&key).1, decode(&value)?))
    })
}

impl History {
    /// A record without content, which [`History::append`] fills in.
    pub fn create_record(&self, context: &WriteContext, action: Action, summary: String) -> Record {
        Record {
            time: self.now(),
            author: context.client.author.to_string(),
            client: context.client.stored_id().to_owned(),
            idempotency_key: context.idempotency_key.map(|key| key.key.clone()),
            summary,
            action,
            moved_from: None,
            hash: None,
            body: Body::Absent,
        }
    }

    /// The head of `path`, with its record if it has one.
    pub fn load_head(&self, path: &Path) -> (Head, Option<Record>) {
        let file_id = self.try_with_database(|database| get_file_ids(database, path)).pop();
        let head = Head { file_id, ..Head::default() };
        let latest_record = self.find_record(&head, Revision::MAX).ok().flatten();
        latest_record
            .map_or((head, None), |(revision, record)| (Head { revision, hash: record.hash, ..head }, Some(record)))
    }

    /// The paths under `root` that have history, whether or not a file is there now.
    pub fn list_paths_under(&self, root: &Path) -> Vec<PathBuf> {
        self.try_with_database(|database| {
            scan_paths_under(database, root).map(|key| Ok(parse_path_key(&key?))).collect()
        })
    }

    pub fn has_paths_under(&self, root: &Path) -> bool {
        self.try_with_database(|database| Ok(scan_paths_under(database, root).next().is_some()))
    }

    /// Whether revisions after `head` may have been issued without being recorded.
    pub fn is_outdated(&self, head: &Head) -> bool {
        head.revision > 0 && head.revision < self.min_revision.load(SeqCst)
    }

    pub fn compute_next_revision(&self, head: &Head) -> Revision {
        match head.revision == 0 && self.check_available().is_err() {
            true => database::derive_revision_from_clock(),
            false => self.min_revision.load(SeqCst).max(head.revision + 1),
        }
    }

    /// Visits the records from revision `newest` backwards, until `visit` breaks.
    pub fn walk<T>(
        &self,
        head: &Head,
        newest: Revision,
        mut visit: impl FnMut(Revision, Record) -> ControlFlow<T>,
    ) -> Result<Option<T>> {
        self.with_database(|database| {
            for entry in head.file_id.into_iter().flat_map(|file_id| iterate_records(database, file_id, newest)) {
                let (revision, record) = entry?;
                if let ControlFlow::Break(result) = visit(revision, record) {
                    return Ok(Some(result));
                }
            }
            Ok(None)
        })
    }

    /// The latest record at or before revision `newest`.
    pub fn find_record(&self, head: &Head, newest: Revision) -> Result<Option<(Revision, Record)>> {
        self.walk(head, newest, |revision, record| ControlFlow::Break((revision, record)))
    }

    /// The content at `revision`, whichever directory the canvas was in. Clients read through a `RevisionLog` instead.
    pub fn read_content(&self, head: &Head, revision: Revision) -> Result<Content> {
        let create_lost_error = || StoreError::RevisionContentLost { revision };
        let (_, record) =
            self.find_record(head, revision)?.filter(|(found, _)| *found == revision).ok_or_else(create_lost_error)?;
        let rebuild_content = |hash| {
            self.with_database(|database| self.rebuild(database, head, revision, hash))?.ok_or_else(create_lost_error)
        };
        Ok(Content::parse(record.hash.map(rebuild_content).transpose()?.map(|(bytes, _)| bytes)))
    }

    /// `None` if the snapshot is missing or the result does not have `expected_hash`.
    pub(super) fn rebuild(
        &self,
        database: &sled::Db,
        head: &Head,
        revision: Revision,
        expected_hash: ContentHash,
    ) -> io::Result<Option<(Vec<u8>, DeltaChain)>> {
        let (mut deltas, mut snapshot) = (Vec::new(), None);
        for entry in head.file_id.into_iter().flat_map(|file_id| iterate_records(database, file_id, revision)) {
            let (_, record) = entry?;
            match record.body {
                Body::Delta(delta) => deltas.push(delta),
                Body::Unchanged => {}
                body => {
                    snapshot = record.hash.filter(|_| body == Body::Snapshot);
                    break;
                }
            }
        }
        Ok(snapshot.and_then(|snapshot| {
            let bytes = Delta::replay(&self.snapshots.read(snapshot).ok()?, deltas.iter().rev())?;
            let chain = DeltaChain { snapshot, length: deltas.len(), byte_count: deltas.iter().map(Delta::size).sum() };
            (hash_bytes(&bytes) == expected_hash).then_some((bytes, chain))
        }))
    }

    /// The chain that rebuilds `head`. If history has lost that content and `content` has it, it is stored again.
    /// The inner error is the snapshot's, and leaves history available.
    fn ensure_chain(
        &self,
        database: &sled::Db,
        head: &Head,
        content: Option<&Content>,
    ) -> io::Result<io::Result<DeltaChain>> {
        let Some((file_id, hash)) = head.file_id.zip(head.hash) else { return Ok(Err(io::ErrorKind::NotFound.into())) };
        if let Some(chain) = head.chain.filter(|chain| self.snapshots.exists(chain.snapshot)) {
            return Ok(Ok(chain));
        } else if let Some((_, chain)) = self.rebuild(database, head, head.revision, hash)? {
            return Ok(Ok(chain));
        }
        let key = Table::Records.build_revision_key(file_id, head.revision);
        let Some((bytes, record)) = content.and_then(Content::bytes).zip(get_value::<Record>(database, &key)?) else {
            return Ok(Err(io::ErrorKind::NotFound.into()));
        };
        let chain = self.write_snapshot(hash, bytes);
        if chain.is_ok() {
            put_value(database, key, &Record { body: Body::Snapshot, ..record })?;
        }
        Ok(chain)
    }

    /// Records `after` as the next revision of `path`. It survives a crash only after [`History::flush`].
    /// `before` is the content at `head`, if the caller has it.
    pub fn append(&self, path: &Path, head: &Head, record: Record, before: Option<&Content>, after: &Content) -> Head {
        let (revision, hash) = (self.compute_next_revision(head), after.compute_hash());
        let mut next = Head { file_id: head.file_id, revision, hash, chain: None };
        self.try_with_database(|database| {
            failpoints::check("record")?;
            let file_id = ensure_file_id(database, path, &mut next)?;
            let (body, chain) = self.store_content(database, head, before, after, hash)?;
            let value = encode(&Record { hash, body, ..record })?;
            self.count_written_bytes(value.len());
            database.insert(Table::Records.build_revision_key(file_id, revision), value)?;
            next.chain = chain;
            Ok(())
        });
        next
    }

    fn store_content(
        &self,
        database: &sled::Db,
        head: &Head,
        before: Option<&Content>,
        after: &Content,
        hash: Option<ContentHash>,
    ) -> io::Result<(Body, Option<DeltaChain>)> {
        let Some((bytes, hash)) = after.bytes().zip(hash) else { return Ok((Body::Absent, None)) };
        if let Some(chain) =
            self.ensure_chain(database, head, before)?.ok().filter(|chain| chain.length < MAX_CHAIN_LENGTH)
        {
            let chain = DeltaChain { length: chain.length + 1, ..chain };
            if head.hash == Some(hash) {
                return Ok((Body::Unchanged, Some(chain)));
            }
            if let Some((before, after)) = before.and_then(Content::document).zip(after.document()) {
                let delta = Delta::between(before, after);
                let chain = DeltaChain { byte_count: chain.byte_count + delta.size(), ..chain };
                // sled copies a value many times as its page grows, so large ones are cheaper as files.
                if delta.size() <= (bytes.len() / 64).clamp(4 << 10, 128 << 10)
                    && chain.byte_count <= bytes.len().max(64 << 10)
                {
                    return Ok((Body::Delta(delta), Some(chain)));
                }
            }
        }
        let chain = self
            .write_snapshot(hash, bytes)
            .inspect_err(|error| tracing::warn!("cannot write a snapshot: {error}"))
            .ok();
        Ok((if chain.is_some() { Body::Snapshot } else { Body::Lost }, chain))
    }

    pub(super) fn write_snapshot(&self, hash: ContentHash, bytes: &[u8]) -> io::Result<DeltaChain> {
        self.count_written_bytes(self.snapshots.write(hash, bytes)?);
        Ok(DeltaChain { snapshot: hash, ..DeltaChain::default() })
    }

    /// Fails if the content of `head`, which [`History::append`] returned, was not stored.
    pub fn check_appended(&self, head: &Head) -> Result<()> {
        self.check_available()?;
        let is_stored = head.hash.is_none() || head.chain.is_some();
        if is_stored {
            Ok(())
        } else {
            Err(StoreError::HistoryUnavailable { cause: "a snapshot could not be written".into() })
        }
    }

    /// Removes the record of the latest [`History::append`], whose file was never written.
    pub fn rollback_append(&self, head: &Head) {
        self.try_with_database(|database| {
            head.file_id
                .map(|file_id| database.remove(Table::Records.build_revision_key(file_id, head.revision)))
                .transpose()?;
            Ok(database.flush()?)
        });
    }

    /// Verifies that history can rebuild `content`, the content at `head`, and makes that survive a power failure.
    /// This precedes every write that deletes or replaces a file.
    pub fn sync_snapshot(&self, filename: &str, head: &mut Head, content: &Content) -> Result<()> {
        head.chain = None;
        let chain = self.with_database(|database| self.ensure_chain(database, head, Some(content)))?;
        let synced = chain.and_then(|chain| self.snapshots.sync(chain.snapshot).map(|()| chain));
        let to_error = |source| StoreError::SnapshotFailed { filename: filename.to_owned(), source: Arc::new(source) };
        head.chain = Some(synced.map_err(to_error)?);
        self.with_database(|database| database::write_checkpoint(database, &self.directory))
    }
}

pub(super) fn scan_paths_under(
    database: &sled::Db,
    root: &Path,
) -> impl Iterator<Item = sled::Result<sled::IVec>> + use<> {
    database.scan_prefix(Table::Paths.build_path_key(&root.join(""))).keys()
}

/// Gives `head` a file id if it has none.
pub(super) fn ensure_file_id(database: &sled::Db, path: &Path, head: &mut Head) -> io::Result<FileId> {
    if let Some(file_id) = head.file_id {
        return Ok(file_id);
    }
    let file_id = generate_file_id();
    put_value(database, Table::Paths.build_path_key(path), &vec![file_id])?;
    Ok(*head.file_id.insert(file_id))
}
