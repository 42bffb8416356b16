//! The default configuration directory and the default root.

use crate::{Paths, Result, home_dir, resolve_path};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub fn find_config_directory() -> Result<PathBuf> {
    let home = home_dir()?;
    Ok(if cfg!(windows) {
        // Not under AppData, where an MSIX package such as Claude Desktop sees different files than a terminal does.
        migrate_config_directory(home.join(".canvasd"), || list_legacy_config_directories(&home))
    } else if cfg!(target_os = "macos") {
        home.join("Library/Application Support/canvasd")
    } else {
        home.join(".config/canvasd")
    })
}

/// Returns the existing configuration directories of version 0.1 on Windows: the one in `AppData\Local`, then its
/// redirected copies in MSIX packages.
pub fn list_legacy_config_directories(home: &Path) -> Vec<PathBuf> {
    let local = home.join("AppData").join("Local");
    let packages = fs::read_dir(local.join("Packages")).into_iter().flatten().flatten();
    let parents = packages.map(|package| package.path().join("LocalCache").join("Local"));
    [local].into_iter().chain(parents).map(|parent| parent.join("canvasd")).filter(|path| path.is_dir()).collect()
}

/// Unless `target` exists, renames the most recently used legacy directory to it. Returns the directory to use, which
/// remains the legacy one while a daemon is running there or the rename fails.
fn migrate_config_directory(target: PathBuf, list_legacy: impl FnOnce() -> Vec<PathBuf>) -> PathBuf {
    if target.exists() {
        return target;
    }
    let get_last_start = |paths: &Paths| fs::metadata(&paths.daemon_lock).and_then(|lock| lock.modified()).ok();
    let Some(legacy) = list_legacy().into_iter().rev().map(Paths::new).max_by_key(get_last_start) else {
        return target;
    };
    let is_in_use = File::open(&legacy.daemon_lock).is_ok_and(|lock| lock.try_lock().is_err());
    if !is_in_use {
        // A concurrent process may rename it first, so only the outcome is checked.
        let _ = fs::rename(&legacy.config_directory, &target);
    }
    if target.exists() { target } else { legacy.config_directory }
}

/// Returns `./output`, or `~/output` if that could not be created: desktop clients launch servers in `/` or in a
/// system directory.
pub fn find_root() -> Result<PathBuf> {
    let root = resolve_path(Path::new("output"))?;
    let is_usable = root.exists() || root.parent().is_some_and(is_writable_directory);
    Ok(if is_usable { root } else { home_dir().map_or(root, |home| home.join("output")) })
}

#[cfg(unix)]
fn is_writable_directory(directory: &Path) -> bool {
    rustix::fs::access(directory, rustix::fs::Access::WRITE_OK).is_ok()
}

/// Windows has no cheap equivalent of `access`, so this recognizes the system's directories.
#[cfg(windows)]
fn is_writable_directory(directory: &Path) -> bool {
    let to_lowercase_path = |path: &std::ffi::OsStr| PathBuf::from(path.to_ascii_lowercase());
    let mut system_directories = ["SystemRoot", "ProgramFiles"].into_iter().filter_map(std::env::var_os);
    !system_directories.any(|system| to_lowercase_path(directory.as_os_str()).starts_with(to_lowercase_path(&system)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::{Duration, SystemTime};

    /// Returns the directory's daemon lock, last written `age_seconds` ago.
    fn create_legacy_directory(home: &Path, parent: &str, age_seconds: u64) -> File {
        let paths = Paths::new(home.join(parent).join("canvasd"));
        paths.create_directories().unwrap();
        fs::write(&paths.credentials_file, parent).unwrap();
        let lock = File::create(&paths.daemon_lock).unwrap();
        lock.set_modified(SystemTime::now() - Duration::from_secs(age_seconds)).unwrap();
        lock
    }

    fn run_migration(home: &Path) -> PathBuf {
        migrate_config_directory(home.join(".canvasd"), || list_legacy_config_directories(home))
    }

    #[test]
    fn the_most_recently_used_legacy_directory_is_migrated_once() {
        let home = tempfile::tempdir().unwrap();
        let (home, redirected) = (home.path(), "AppData/Local/Packages/Claude_1/LocalCache/Local");
        assert_eq!(run_migration(home), home.join(".canvasd"));
        create_legacy_directory(home, "AppData/Local", 1000);
        create_legacy_directory(home, redirected, 10);
        for _ in 0..2 {
            assert_eq!(fs::read_to_string(run_migration(home).join("credentials.json")).unwrap(), redirected);
            assert_eq!(run_migration(home), home.join(".canvasd"));
            assert_eq!(list_legacy_config_directories(home), [home.join("AppData/Local/canvasd")]);
        }
    }

    #[test]
    fn a_legacy_directory_is_not_migrated_while_its_daemon_runs() {
        let home = tempfile::tempdir().unwrap();
        let lock = create_legacy_directory(home.path(), "AppData/Local", 0);
        lock.lock().unwrap();
        assert_eq!(run_migration(home.path()), home.path().join("AppData/Local/canvasd"));
        drop(lock);
        assert_eq!(run_migration(home.path()), home.path().join(".canvasd"));
    }
}
