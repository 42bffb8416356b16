//! Opens sled, detects that it has lost data, and compacts it.
//!
//! sled silently drops what it cannot read. Each checkpoint's number is therefore also kept in a file beside it: a
//! database that is behind that file has been damaged, and revision numbers then continue from the clock.

use super::Revision;
use super::record::{CHECKPOINT_KEY, FORMAT, FORMAT_KEY, MIN_REVISION_KEY, get_value, put_value};
use crate::clock::UnixMillis;
use crate::fs::{Directory, create_private_directory, ignore_not_found, platform};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, panic};

const CORRUPT_MARKER: &str = "damaged";
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);
const CLOCK_REVISIONS_PER_MILLISECOND: u64 = 10;

pub struct OpenedDatabase {
    pub database: sled::Db,
    pub min_revision: Revision,
    pub has_raised_min_revision: bool,
    /// When an earlier daemon last wrote a checkpoint.
    pub last_checkpoint_time: Option<UnixMillis>,
    /// What was lost, if anything.
    pub loss: Option<String>,
}

/// This increases faster than any canvas is written, so it is above every revision so far.
pub fn derive_revision_from_clock() -> Revision {
    jiff::Timestamp::now().as_microsecond().max(0) as u64 * CLOCK_REVISIONS_PER_MILLISECOND / 1000
}

/// Outside the history directory, so that it also shows when that was deleted.
fn get_checkpoint_path(directory: &Path) -> PathBuf {
    directory.with_extension("checkpoint")
}

pub fn open(directory: &Path) -> io::Result<OpenedDatabase> {
    let checkpoint_file = ignore_not_found(fs::read(get_checkpoint_path(directory)))?;
    let is_first_run = checkpoint_file.is_none() && !directory.exists();
    let expected_checkpoint = checkpoint_file.and_then(|number| str::from_utf8(&number).ok()?.parse::<u64>().ok());
    let (database, mut loss) = match open_and_check_format(directory) {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::UnexpectedEof) => {
            let moved_path =
                directory.with_extension(format!("{CORRUPT_MARKER}-{}", jiff::Timestamp::now().as_millisecond()));
            fs::rename(directory, &moved_path)?;
            let loss = format!("History was damaged and has been moved to {}.", moved_path.display());
            (open_and_check_format(directory)?, Some(loss))
        }
        opened => (opened?, None),
    };
    let checkpoint: Option<u64> = get_value(&database, CHECKPOINT_KEY)?;
    if expected_checkpoint > checkpoint {
        loss.get_or_insert_with(|| "History was damaged or removed, so some revisions are gone.".into());
    }
    let has_raised_min_revision = loss.is_some() || (expected_checkpoint.is_none() && !is_first_run);
    if has_raised_min_revision {
        put_value(&database, MIN_REVISION_KEY, &derive_revision_from_clock())?;
    }
    if has_raised_min_revision || is_first_run {
        write_checkpoint(&database, directory)?;
    }
    let min_revision = get_value(&database, MIN_REVISION_KEY)?.unwrap_or(0);
    let last_checkpoint_time = checkpoint.map(|number| (number / CLOCK_REVISIONS_PER_MILLISECOND) as UnixMillis);
    Ok(OpenedDatabase { database, min_revision, has_raised_min_revision, last_checkpoint_time, loss })
}

fn open_and_check_format(directory: &Path) -> io::Result<sled::Db> {
    if directory.join(CORRUPT_MARKER).exists() {
        return Err(ErrorKind::InvalidData.into());
    }
    create_private_directory(&directory.join("snapshots"))?;
    let (current_path, compacted_path) = (directory.join("sled"), directory.join("sled.new"));
    if !current_path.exists() {
        ignore_not_found(fs::rename(&compacted_path, &current_path))?;
    }
    let database = open_sled(&current_path)?;
    match get_value(&database, FORMAT_KEY)? {
        None => put_value(&database, FORMAT_KEY, &FORMAT)?,
        Some(FORMAT) => {}
        Some(format) => {
            return Err(io::Error::new(
                ErrorKind::Unsupported,
                format!("it has format {format}, from a later canvasd"),
            ));
        }
    }
    Ok(database)
}

fn open_sled(path: &Path) -> io::Result<sled::Db> {
    let to_corruption_error = |message: String| io::Error::new(ErrorKind::InvalidData, message);
    let start_time = Instant::now();
    loop {
        let opened =
            panic::catch_unwind(|| sled::Config::new().path(path).cache_capacity(1 << 20).flush_every_ms(None).open());
        return match opened.map_err(|_| to_corruption_error("sled panicked".into()))? {
            Ok(database) => Ok(database),
            // A daemon that is shutting down still holds the lock.
            Err(sled::Error::Io(error))
                if error.to_string().contains("lock") && start_time.elapsed() < LOCK_TIMEOUT =>
            {
                std::thread::sleep(Duration::from_millis(10));
                continue;
            }
            Err(sled::Error::Io(error)) => Err(error),
            Err(error) => Err(to_corruption_error(error.to_string())),
        };
    }
}

/// On Linux, sled's own flush survives a crash of the process but not a power failure.
fn sync_database(database: &sled::Db, path: &Path) -> io::Result<()> {
    database.flush()?;
    // Each flush leaves a 512 KB buffer in this thread's epoch garbage, where dozens would otherwise accumulate.
    crossbeam_epoch::pin().flush();
    sync_blobs(&path.join("blobs"))?;
    if cfg!(target_os = "linux") { fs::File::open(path.join("db"))?.sync_data() } else { Ok(()) }
}

/// sled stores each page over 128 KB in a file of its own, and never syncs those.
fn sync_blobs(directory: &Path) -> io::Result<()> {
    // A checkpoint follows every write within seconds, so older files are already synced.
    const MAX_UNSYNCED_AGE: Duration = Duration::from_secs(60);
    let mut has_synced = false;
    for entry in fs::read_dir(directory)? {
        // sled removes a page's file when it rewrites the page.
        let Some(file) = ignore_not_found(fs::File::options().write(true).open(entry?.path()))? else { continue };
        if !file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > MAX_UNSYNCED_AGE) {
            platform::sync_file(&file)?;
            has_synced = true;
        }
    }
    if has_synced { Directory::open(directory)?.sync_entries() } else { Ok(()) }
}

pub fn write_checkpoint(database: &sled::Db, directory: &Path) -> io::Result<()> {
    let number = derive_revision_from_clock().max(get_value::<u64>(database, CHECKPOINT_KEY)?.unwrap_or(0) + 1);
    put_value(database, CHECKPOINT_KEY, &number)?;
    sync_database(database, &directory.join("sled"))?;
    canvasd_config::write_private_file(&get_checkpoint_path(directory), number.to_string().as_bytes())
}

/// Tells the next opening that revisions were issued without being recorded. Truncating works on a full disk too.
pub fn invalidate_checkpoint(directory: &Path) {
    let _ = canvasd_config::private_file_options().truncate(true).open(get_checkpoint_path(directory));
}

/// Makes the next opening move the history aside.
pub fn mark_corrupt(directory: &Path) {
    let _ = fs::write(directory.join(CORRUPT_MARKER), "");
}

/// Removes the damaged histories that were moved aside.
pub fn remove_corrupt_copies(directory: &Path) -> io::Result<()> {
    let prefix = directory.with_extension(format!("{CORRUPT_MARKER}-"));
    for entry in fs::read_dir(directory.parent().unwrap_or(directory))? {
        let path = entry?.path();
        if path.as_os_str().as_encoded_bytes().starts_with(prefix.as_os_str().as_encoded_bytes()) {
            fs::remove_dir_all(path)?;
        }
    }
    Ok(())
}

/// Copies the live entries into a new database, because sled neither shrinks nor erases its file.
pub fn compact(database: &mut Option<sled::Db>, directory: &Path) -> io::Result<()> {
    let Some(source) = database else { return Err(ErrorKind::NotConnected.into()) };
    let [current_path, new_path, old_path] = ["sled", "sled.new", "sled.old"].map(|name| directory.join(name));
    ignore_not_found(fs::remove_dir_all(&new_path))?;
    ignore_not_found(fs::remove_dir_all(&old_path))?;
    let copy = open_sled(&new_path)?;
    for entry in source.iter() {
        let (key, value) = entry?;
        copy.insert(key, value)?;
    }
    sync_database(&copy, &new_path)?;
    drop((copy, database.take()));
    fs::rename(&current_path, &old_path)?;
    fs::rename(&new_path, &current_path)?;
    *database = Some(open_sled(&current_path)?);
    fs::remove_dir_all(&old_path)
}
