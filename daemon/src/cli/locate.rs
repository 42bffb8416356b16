//! Maps a path on the command line to a workspace and a name in it.

use super::Context;
use crate::error::{Error, Result};
use std::fmt;
use std::path::{Path, PathBuf};
use store::{find_vault_root, name, resolve_real_path};

pub struct Location {
    pub root: PathBuf,
    /// Empty if the path is the root itself.
    pub filename: String,
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.to_path().display().fmt(formatter)
    }
}

impl Location {
    pub fn to_path(&self) -> PathBuf {
        self.root.join(&self.filename)
    }

    /// The same path as a name under `root`, if it is inside it.
    pub fn to_name_under(&self, root: &Path) -> Option<String> {
        let path = self.to_path();
        Some(
            path.strip_prefix(root)
                .ok()?
                .iter()
                .map(|component| component.to_string_lossy())
                .collect::<Vec<_>>()
                .join("/"),
        )
    }
}

/// A directory is its own workspace. A file's workspace is the configured root if that contains it, else the enclosing
/// vault, else its directory. A relative path that does not exist here is a name in the configured root.
pub fn locate_path(context: &Context, argument: &Path) -> Result<Location> {
    let configured_root = context.get_configured_root();
    let mut path = canvasd_config::resolve_path(argument)?;
    // The root is created at its first write.
    if path.is_dir() || configured_root == Some(&path) {
        return Ok(Location { root: path, filename: String::new() });
    }
    let exists = path.exists() || path.with_added_extension("canvas").exists();
    let is_name = !exists && argument.is_relative() && !argument.starts_with("~");
    if let Some(root) = configured_root.filter(|root| is_name && !path.starts_with(root)) {
        path = root.join(argument);
    }
    let directory = resolve_real_path(path.parent().unwrap_or(&path));
    let serves_directory = |root: &PathBuf| {
        let relative_path = directory.strip_prefix(root);
        relative_path.is_ok_and(|path| !path.iter().any(|component| name::is_hidden(&component.to_string_lossy())))
    };
    let find_vault = || find_vault_root(&directory).map(Path::to_owned).filter(serves_directory);
    let root = configured_root.map(resolve_real_path).filter(serves_directory).or_else(find_vault);
    let root = root.unwrap_or(directory.clone());
    let in_directory =
        Location { root: directory, filename: path.file_name().unwrap_or_default().to_string_lossy().into() };
    Ok(Location { filename: in_directory.to_name_under(&root).unwrap_or_default(), root })
}

/// Like [`locate_path`], for an argument that must not be a directory.
pub fn locate_canvas(context: &Context, argument: &Path) -> Result<Location> {
    let location = Some(locate_path(context, argument)?).filter(|location| !location.filename.is_empty());
    location.ok_or_else(|| Error::invalid(format!("{} is a directory; give the path of a canvas", argument.display())))
}

/// Like [`locate_path`], with a directory replaced by the canvases under it.
pub fn locate_canvases(context: &Context, argument: &Path) -> Result<Vec<Location>> {
    let location = locate_path(context, argument)?;
    if !location.filename.is_empty() {
        return Ok(vec![location]);
    }
    let names = context.create_local_context(&location.root).open_workspace()?.list_names()?;
    names.iter().map(|name| locate_path(context, &location.root.join(name.as_str()))).collect()
}

/// Whether `path` names a directory, which need not exist if it ends in a separator.
pub fn is_directory(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}
