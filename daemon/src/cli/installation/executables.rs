//! Finds the two executables, and gives them a path that a client entry or a service can record.

use canvasd_config::{Error, Result, generate_token, home_dir};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The extension of a replaced executable that Windows cannot delete until its processes have exited.
const REPLACED_EXTENSION: &str = "replaced";

pub struct Executables {
    pub daemon: PathBuf,
    pub shim: Option<PathBuf>,
}

impl Executables {
    /// Returns the running executable and the shim in its directory.
    pub fn find() -> Result<Self> {
        let daemon =
            env::current_exe().map_err(|cause| Error(format!("cannot find the canvasd executable: {cause}")))?;
        let shim = daemon.with_file_name(format!("canvasd-shim{}", env::consts::EXE_SUFFIX));
        Ok(Self { shim: shim.exists().then_some(shim), daemon })
    }

    /// Like [`Self::find`], but first copies the executables out of a package manager's directory. On Windows it
    /// always copies them, because an upgrade cannot overwrite an executable that is running.
    pub fn install() -> Result<Self> {
        let source = Self::find()?;
        if !cfg!(windows) && !is_in_package_directory(&source.daemon) {
            return Ok(source);
        }
        // Not in the configuration directory, which users delete to reset canvasd.
        let directory = home_dir()?.join(".local").join("share").join("canvasd").join("bin");
        let copy_file = |path: &Path| copy_executable(path, &directory).map_err(Error::io("write to", &directory));
        Ok(Self { daemon: copy_file(&source.daemon)?, shim: source.shim.as_deref().map(copy_file).transpose()? })
    }
}

/// Whether `executable` is in `node_modules` or a Python virtual environment. `npx` and `uvx` create these in caches.
pub fn is_in_package_directory(executable: &Path) -> bool {
    executable.ancestors().any(|directory| directory.ends_with("node_modules"))
        || executable.ancestors().nth(2).is_some_and(|prefix| prefix.join("pyvenv.cfg").exists())
}

/// Replaces the file of the same name in `directory`, even if it is running, and returns its path.
fn copy_executable(source: &Path, directory: &Path) -> io::Result<PathBuf> {
    let target = directory.join(source.file_name().unwrap_or_default());
    if fs::read(&target).ok() != Some(fs::read(source)?) {
        let create_sibling_path =
            |extension| target.with_added_extension(format!("{:.8}.{extension}", generate_token()));
        let temporary_path = create_sibling_path("tmp");
        fs::create_dir_all(directory)?;
        let result = fs::copy(source, &temporary_path).and_then(|_| {
            // Windows cannot replace a running executable, but it can rename one.
            fs::rename(&temporary_path, &target).or_else(|_| {
                fs::rename(&target, create_sibling_path(REPLACED_EXTENSION))?;
                fs::rename(&temporary_path, &target)
            })
        });
        result.inspect_err(|_| _ = fs::remove_file(&temporary_path))?;
    }
    let paths = fs::read_dir(directory)?.flatten().map(|entry| entry.path());
    paths
        .filter(|path| path.extension() == Some(REPLACED_EXTENSION.as_ref()))
        .for_each(|path| _ = fs::remove_file(path));
    Ok(target)
}
