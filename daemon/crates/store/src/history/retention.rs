//! Deletes old revisions. A canvas's latest record always stays, so that its revision number never decreases.

use super::database::{self, OpenedDatabase};
use super::record::{
    Body, FileId, TRUSTED_TIME_KEY, Table, decode, get_value, parse_path_key, parse_revision_key, put_value,
};
use super::revisions::iterate_records;
use super::{Action, ClientLifetime, Head, History, Record, Revision};
use crate::clock::{DAY_MILLIS, UnixMillis};
use crate::content::{ContentHash, hash_bytes};
use crate::fs::platform;
use crate::{Client, Result, StoreError, WriteContext};
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{fs, io};

/// The bytes that sled spends on a record beyond its value, and how many copies of each byte it holds.
const RECORD_OVERHEAD_BYTES: u64 = 48;
const SLED_AMPLIFICATION: u64 = 4;
/// The size of an empty database.
const SLED_MIN_BYTES: u64 = 1 << 20;
/// A clock that has advanced by more than this since the last pruning is not trusted at once.
const MAX_TRUSTED_ADVANCE: UnixMillis = 3 * DAY_MILLIS;

#[derive(Debug, Clone, Copy, Default)]
pub struct Retention {
    pub max_age: Duration,
    pub max_bytes: u64,
}

/// The time from which ages are measured. It follows a jump of the clock only once the clock has stayed there for a day.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct TrustedTime {
    time: UnixMillis,
    unconfirmed_time: Option<UnixMillis>,
}

impl TrustedTime {
    fn advance(self, now: UnixMillis) -> Self {
        let since_jump = self.unconfirmed_time.map(|time| now - time).filter(|elapsed| *elapsed >= 0);
        match since_jump {
            _ if now - self.time <= MAX_TRUSTED_ADVANCE => Self { time: now, unconfirmed_time: None },
            None => Self { unconfirmed_time: Some(now), ..self },
            Some(elapsed) if elapsed < DAY_MILLIS => self,
            // This reading confirms the earlier one, and may itself be another jump.
            Some(elapsed) => Self { time: now - elapsed, unconfirmed_time: None }.advance(now),
        }
    }
}

struct IndexEntry {
    revision: Revision,
    time: UnixMillis,
    byte_count: u64,
    snapshot: Option<ContentHash>,
}

/// Each file's revisions, oldest first.
type RevisionIndex = HashMap<FileId, Vec<IndexEntry>>;

impl History {
    pub(super) fn initialize_trusted_time(&self, opened: &OpenedDatabase) -> io::Result<()> {
        if opened.database.contains_key(TRUSTED_TIME_KEY)? {
            return Ok(());
        }
        let time = opened.last_checkpoint_time.map_or(self.now(), |time| time.min(self.now()));
        put_value(&opened.database, TRUSTED_TIME_KEY, &TrustedTime { time, unconfirmed_time: None })
    }

    /// Whether enough has been written that the size limit may be exceeded.
    pub fn needs_size_check(&self, retention: Retention) -> bool {
        self.bytes_since_prune.load(SeqCst) * SLED_AMPLIFICATION > retention.max_bytes / 8
    }

    pub fn prune(&self, retention: Retention) {
        self.bytes_since_prune.store(0, SeqCst);
        let Ok(index) = self.with_database(build_index) else { return };
        let Ok(now) = self.with_database(|database| advance_trusted_time(database, self.now())) else { return };
        let age_cutoff = now.saturating_sub_unsigned(retention.max_age.as_millis() as u64);
        // Pruning to three quarters of the limit keeps it infrequent.
        let target_bytes = retention.max_bytes / 4 * 3;
        let is_over_limit = self.measure_disk_usage() > retention.max_bytes;
        let size_cutoff = if is_over_limit { self.find_size_cutoff(&index, target_bytes) } else { UnixMillis::MIN };
        self.try_with_database(|database| delete_client_lifetimes_before(database, age_cutoff));
        let deleted_count = self.delete_revisions_before(&index, age_cutoff.max(size_cutoff));
        if deleted_count.is_ok_and(|count| count > 0) && self.measure_disk_usage() > target_bytes {
            let _ = self.compact().inspect_err(|error| tracing::warn!("{error}"));
        }
    }

    /// Returns the number of deleted revisions.
    pub fn clear(&self, within: Option<&Path>) -> Result<usize> {
        let mut selected_ids = HashSet::default();
        self.with_database(|database| {
            for (key, file_ids) in Table::Paths.scan::<Vec<FileId>>(database, "")? {
                let path = parse_path_key(&key);
                if within.is_none_or(|within| path.starts_with(within)) {
                    file_ids
                        .last()
                        .map(|&file_id| self.supersede_outdated_content(database, &path, file_id))
                        .transpose()?;
                    selected_ids.extend(file_ids);
                }
            }
            if within.is_none() { database::remove_corrupt_copies(&self.directory) } else { Ok(()) }
        })?;
        self.invalidate_heads();
        let mut index = self.with_database(build_index)?;
        index.retain(|file_id, _| within.is_none() || selected_ids.contains(file_id));
        let deleted_count = self.delete_revisions_before(&index, UnixMillis::MAX)?;
        self.invalidate_heads();
        self.compact().map(|()| deleted_count)
    }

    /// If the file at `path` is gone or has changed unobserved, its latest record still has text that the user removed.
    /// This appends a record without content, so that the other can be deleted.
    fn supersede_outdated_content(&self, database: &sled::Db, path: &Path, file_id: FileId) -> io::Result<()> {
        let Some((revision, record)) = iterate_records(database, file_id, Revision::MAX).next().transpose()? else {
            return Ok(());
        };
        if record.hash.is_none() || platform::is_dataless(path) {
            return Ok(());
        }
        let hash = path.is_file().then(|| fs::read(path).ok()).flatten().as_deref().map(hash_bytes);
        if hash == record.hash {
            return Ok(());
        }
        let baseline = self.create_record(&WriteContext::new(Client::EXTERNAL), Action::Baseline, String::new());
        let baseline = Record { hash, body: if hash.is_some() { Body::Lost } else { Body::Absent }, ..baseline };
        put_value(database, Table::Records.build_revision_key(file_id, revision + 1), &baseline)
    }

    pub fn measure_disk_usage(&self) -> u64 {
        fn measure_directory(path: &Path) -> u64 {
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            let entries = entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path())));
            entries
                .map(|(metadata, path)| if metadata.is_dir() { measure_directory(&path) } else { metadata.len() })
                .sum()
        }
        measure_directory(&self.directory)
    }

    /// The time up to which changes must be deleted for the rest to fit in `max_bytes`.
    fn find_size_cutoff(&self, index: &RevisionIndex, max_bytes: u64) -> UnixMillis {
        let snapshot_sizes = self.snapshots.list_sizes();
        let estimate_size = |entry: &IndexEntry| {
            let snapshot_size = entry.snapshot.and_then(|hash| snapshot_sizes.get(&hash));
            (entry.byte_count + RECORD_OVERHEAD_BYTES) * SLED_AMPLIFICATION + snapshot_size.copied().unwrap_or(0)
        };
        // A revision is needed until the change that followed it is deleted.
        let pairs = index.values().flat_map(|entries| entries.windows(2));
        let mut sizes: Vec<_> = pairs.map(|pair| (pair[1].time, estimate_size(&pair[0]))).collect();
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        // The latest revisions stay whatever their size, but they never displace all the others.
        let latest_bytes: u64 = index.values().filter_map(|entries| entries.last()).map(estimate_size).sum();
        let mut kept_bytes = (SLED_MIN_BYTES + latest_bytes).min(max_bytes / 8 * 7);
        let first_excess = sizes.into_iter().find(|(_, size)| {
            kept_bytes += size;
            kept_bytes > max_bytes
        });
        first_excess.map_or(UnixMillis::MIN, |(time, _)| time)
    }

    /// Deletes the changes made up to `cutoff`, keeping the state that they led to. Returns their number.
    fn delete_revisions_before(&self, index: &RevisionIndex, cutoff: UnixMillis) -> Result<usize> {
        let mut deleted_count = 0;
        for (&file_id, entries) in index {
            let base = entries.iter().take_while(|entry| entry.time <= cutoff).count().saturating_sub(1);
            if base == 0
                || !self
                    .with_database(|database| self.convert_to_baseline(database, file_id, entries[base].revision))?
            {
                continue;
            }
            // Waits for any reader that saw the old record and still needs those before it.
            drop(self.database.write());
            self.with_database(|database| delete_rows_before(database, file_id, entries[base].revision))?;
            deleted_count += base;
        }
        if deleted_count > 0 {
            self.invalidate_heads();
        }
        self.with_database(|database| database::write_checkpoint(database, &self.directory))?;
        self.collect_snapshots().map(|()| deleted_count)
    }

    /// Makes a revision readable without those before it. Returns false if its snapshot cannot be written.
    fn convert_to_baseline(&self, database: &sled::Db, file_id: FileId, revision: Revision) -> io::Result<bool> {
        let key = Table::Records.build_revision_key(file_id, revision);
        let Some(mut record) = get_value::<Record>(database, &key)? else { return Ok(false) };
        if let Some(hash) = record.hash.filter(|_| matches!(record.body, Body::Delta(_) | Body::Unchanged)) {
            record.body =
                match self.rebuild(database, &Head { file_id: Some(file_id), ..Head::default() }, revision, hash)? {
                    Some((bytes, _)) if self.write_snapshot(hash, &bytes).is_ok() => Body::Snapshot,
                    Some(_) => return Ok(false),
                    None => Body::Lost,
                };
        }
        // The change can no longer be undone, and its summary may quote a deleted card.
        let summary = "Oldest revision kept".into();
        put_value(database, key, &Record { action: Action::Baseline, summary, moved_from: None, ..record })
            .map(|()| true)
    }

    fn collect_snapshots(&self) -> Result<()> {
        let candidates = {
            let _no_writers = self.database.write();
            self.snapshots.begin_collection()
        };
        let used = self.with_database(build_index)?.values().flatten().filter_map(|entry| entry.snapshot).collect();
        self.snapshots.remove_unused(candidates, &used);
        Ok(())
    }

    fn compact(&self) -> Result<()> {
        let mut database = self.database.write();
        database::compact(&mut database, &self.directory).map_err(|error| {
            if database.is_none() {
                self.record_failure(&error);
            }
            StoreError::HistoryUnavailable { cause: format!("it could not be compacted: {}", error.kind()) }
        })
    }
}

fn advance_trusted_time(database: &sled::Db, now: UnixMillis) -> io::Result<UnixMillis> {
    let stored = get_value(database, TRUSTED_TIME_KEY)?.unwrap_or(TrustedTime { time: now, unconfirmed_time: None });
    let trusted = stored.advance(now);
    put_value(database, TRUSTED_TIME_KEY, &trusted).map(|()| trusted.time)
}

fn delete_rows_before(database: &sled::Db, file_id: FileId, base: Revision) -> io::Result<()> {
    for table in [Table::Records, Table::MovedFiles] {
        for key in database.range(table.build_revision_key(file_id, 0)..table.build_revision_key(file_id, base)).keys()
        {
            database.remove(key?)?;
        }
    }
    for (key, stale_write) in Table::StaleWrites.scan::<super::StaleWriteRecord>(database, file_id.to_be_bytes())? {
        if stale_write.based_on < base {
            database.remove(key)?;
        }
    }
    Ok(())
}

fn delete_client_lifetimes_before(database: &sled::Db, cutoff: UnixMillis) -> io::Result<()> {
    let lifetimes = Table::EndedClients.scan::<ClientLifetime>(database, "")?;
    let mut expired = lifetimes.into_iter().filter(|(_, lifetime)| lifetime.last_seen_at < cutoff);
    expired.try_for_each(|(key, _)| Ok(database.remove(key).map(drop)?))
}

fn build_index(database: &sled::Db) -> io::Result<RevisionIndex> {
    let mut index = RevisionIndex::default();
    for entry in database.scan_prefix(Table::Records.build_key("")) {
        let (key, value) = entry?;
        let ((file_id, revision), record): (_, Record) = (parse_revision_key(&key), decode(&value)?);
        let snapshot = record.hash.filter(|_| record.body == Body::Snapshot);
        index.entry(file_id).or_default().push(IndexEntry {
            revision,
            time: record.time,
            byte_count: value.len() as u64,
            snapshot,
        });
    }
    Ok(index)
}
