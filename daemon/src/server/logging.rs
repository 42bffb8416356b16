//! Logging. Tokens and card text must never be logged, so libraries' events, which include whole frames, are dropped.

use canvasd_config::{LogLevel, private_file_options};
use parking_lot::Mutex;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt::MakeWriter, prelude::*};

/// One rotated file of this size is also kept.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub fn log_to_stderr(level: LogLevel) {
    install_subscriber(level, io::stderr);
}

pub fn log_to_file(level: LogLevel, path: &Path) {
    install_subscriber(level, Arc::new(RotatingFile { path: path.to_owned(), lock: Mutex::new(()) }));
}

fn install_subscriber(level: LogLevel, writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    let level = match level {
        LogLevel::Off => LevelFilter::OFF,
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Trace => LevelFilter::TRACE,
    };
    let layer = tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false).with_writer(writer);
    tracing_subscriber::registry().with(Targets::new().with_target("canvasd", level)).with(layer).init();
    // A panic's message may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("panic at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
}

/// Reopened for each entry, because entries are rare and the user may delete the file at any time.
struct RotatingFile {
    path: PathBuf,
    lock: Mutex<()>,
}

impl Write for &RotatingFile {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let _guard = self.lock.lock();
        if fs::metadata(&self.path).is_ok_and(|file| file.len() + entry.len() as u64 > MAX_FILE_BYTES) {
            fs::rename(&self.path, self.path.with_added_extension("1"))?;
        }
        private_file_options().append(true).open(&self.path)?.write(entry)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_keeps_its_newest_entries_within_two_files() {
        let directory = tempfile::tempdir().unwrap();
        let log = RotatingFile { path: directory.path().join("daemon.log"), lock: Mutex::new(()) };
        let entry_bytes = MAX_FILE_BYTES as usize / 2;
        for letter in b'a'..=b'g' {
            (&log).write_all(&vec![letter; entry_bytes]).unwrap();
        }
        let read_entries =
            |name| fs::read(directory.path().join(name)).unwrap().into_iter().step_by(entry_bytes).collect::<Vec<_>>();
        assert_eq!((read_entries("daemon.log.1"), read_entries("daemon.log")), (b"ef".to_vec(), b"g".to_vec()));
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
    }
}
