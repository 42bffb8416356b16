//! Resolves link paths to files by Obsidian's rules.

use crate::paths::{find_most_similar, fold_name, get_directory, get_file_name, strip_note_extension};
use foldhash::HashMap;

/// The files of a vault, indexed by file name.
#[derive(Debug, Default, Clone)]
pub struct LinkResolver {
    paths_by_name: HashMap<Box<str>, Vec<Box<str>>>,
}

impl<P: AsRef<str>> FromIterator<P> for LinkResolver {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        let mut resolver = Self::default();
        paths.into_iter().for_each(|path| resolver.insert(path.as_ref()));
        resolver
    }
}

impl LinkResolver {
    pub fn insert(&mut self, path: &str) {
        let paths = self.paths_by_name.entry(fold_name(get_file_name(path)).into()).or_default();
        if let Err(index) = paths.binary_search_by(|known| (**known).cmp(path)) {
            paths.reserve_exact(1);
            paths.insert(index, path.into());
        }
    }

    pub fn remove(&mut self, path: &str) {
        if let Some(paths) = self.paths_by_name.get_mut(&*fold_name(get_file_name(path))) {
            paths.retain(|known| **known != *path);
        }
    }

    /// Iterates over all paths in no particular order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths_by_name.values().flatten().map(|path| &**path)
    }

    /// Returns the file that `link_path` refers to when it is written in the file `source_path`.
    ///
    /// The exact path from the vault root has priority. Then come the paths that end with `link_path`: first those
    /// under the source's directory, then the shortest. Only `./` and `../` are relative to the source. Letter case is
    /// ignored, and `.md` is optional.
    pub fn resolve(&self, link_path: &str, source_path: &str) -> Option<&str> {
        let link_path = link_path.trim();
        let directory = get_directory(source_path);
        let path = to_vault_path(link_path, source_path)?;
        let is_exact = link_path.is_empty() || link_path.starts_with('/') || is_relative(link_path);
        let with_extension = get_file_name(&path).contains('.').then(|| self.find_best(&path, directory, is_exact));
        with_extension.flatten().or_else(|| self.find_best(&format!("{path}.md"), directory, is_exact))
    }

    fn find_best(&self, path: &str, directory: &str, is_exact: bool) -> Option<&str> {
        let expected = fold_name(path);
        let candidates = self.paths_by_name.get(get_file_name(&expected))?;
        let directory_prefix = fold_name(directory) + "/";
        let ranked = candidates.iter().filter_map(|candidate| {
            let folded = fold_name(candidate);
            let parent = folded.strip_suffix(&expected)?;
            let rank = (!parent.is_empty(), !folded.starts_with(&directory_prefix), folded.chars().count());
            let is_match = parent.is_empty() || (!is_exact && parent.ends_with('/'));
            is_match.then(|| (rank, !candidate.ends_with(path), &**candidate))
        });
        ranked.min().map(|(.., candidate)| candidate)
    }

    /// Returns the files that have the file name of `link_path`, in any directory.
    pub fn find_by_name(&self, link_path: &str) -> &[Box<str>] {
        let name = fold_name(get_file_name(link_path.trim()));
        let find_paths = |name: &str| self.paths_by_name.get(name).filter(|paths| !paths.is_empty());
        find_paths(&name).or_else(|| find_paths(&format!("{name}.md"))).map_or(&[], Vec::as_slice)
    }

    /// Returns the file whose name most resembles that of `link_path`, among those that `is_allowed` accepts.
    pub fn find_similar_file(&self, link_path: &str, is_allowed: impl Fn(&str) -> bool) -> Option<&str> {
        let name = strip_note_extension(get_file_name(link_path));
        let extension = name.rsplit_once('.').map_or("", |(stem, _)| &name[stem.len()..]);
        let names = self.paths().filter(|path| is_allowed(path)).map(get_file_name).map(strip_note_extension);
        let stems = names.filter_map(|candidate| candidate.strip_suffix(extension));
        let stem = find_most_similar(&name[..name.len() - extension.len()], stems)?;
        self.find_by_name(&format!("{stem}{extension}")).iter().map(|path| &**path).find(|path| is_allowed(path))
    }
}

/// Returns `link_path` as a path from the vault root, or `None` if it is relative and leaves the vault.
pub fn to_vault_path(link_path: &str, source_path: &str) -> Option<String> {
    match link_path {
        "" => Some(source_path.to_owned()),
        _ if is_relative(link_path) => join_relative(get_directory(source_path), link_path),
        _ => Some(link_path.trim_start_matches('/').to_owned()),
    }
}

pub(crate) fn is_relative(link_path: &str) -> bool {
    link_path.starts_with("./") || link_path.starts_with("../")
}

/// Returns `None` if `relative_path` leaves the vault.
fn join_relative(directory: &str, relative_path: &str) -> Option<String> {
    let mut components: Vec<&str> = directory.split_terminator('/').collect();
    for component in relative_path.split('/') {
        match component {
            "" | "." => {}
            ".." => _ = components.pop()?,
            _ => components.push(component),
        }
    }
    Some(components.join("/"))
}
