//! The notes and other files that cards link to, by their paths in the vault.

use super::Workspace;
use crate::fs::name;
use crate::{FileOperation, Result, StoreError};
use notes::FileKind;
use std::path::{Path, PathBuf};

/// Besides canvases, only notes, images, PDFs, audio and video are ever read.
pub(super) fn is_attachment(name: &str) -> bool {
    !matches!(FileKind::from_path(name), FileKind::Canvas | FileKind::Other)
}

/// `path` with its symlinks resolved, or unchanged if it does not exist.
pub fn resolve_real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The Obsidian vault that is, or contains, `directory`.
pub fn find_vault_root(directory: &Path) -> Option<&Path> {
    directory.ancestors().find(|ancestor| ancestor.join(".obsidian").is_dir())
}

impl Workspace {
    /// What a vault path has before a name in this workspace: empty, or such as `sub/` for a root inside a vault.
    pub fn get_vault_prefix(&self) -> String {
        let root = resolve_real_path(self.root());
        let relative_root = find_vault_root(&root).and_then(|vault| name::from_absolute_path(vault, &root));
        relative_root.filter(|name| !name.is_empty()).map(|name| name + "/").unwrap_or_default()
    }

    /// The vault paths of all attachments, sorted.
    pub fn list_attachments(&self) -> Result<Vec<String>> {
        let resolver = self.get_link_resolver()?;
        let mut paths: Vec<String> = resolver.paths().filter(|path| is_attachment(path)).map(str::to_owned).collect();
        paths.sort_unstable();
        Ok(paths)
    }

    pub fn read_attachment(&self, vault_path: &str, max_bytes: usize) -> Result<Vec<u8>> {
        let create_not_found_error = || StoreError::AttachmentNotFound { path: vault_path.to_owned() };
        let name = self.parse_attachment_path(vault_path)?;
        let root = self.open_root()?.ok_or_else(create_not_found_error)?;
        let name =
            root.canonicalize_name(&name).map_err(|_| StoreError::AttachmentNotServed { path: vault_path.into() })?;
        let file = root.read_file(&name, max_bytes).map_err(FileOperation::Read.wrap_error(vault_path))?;
        Ok(file.ok_or_else(create_not_found_error)?.bytes)
    }

    /// Writes a new attachment atomically. It fails with `AlreadyExists` rather than replace a file.
    pub fn create_attachment(&self, vault_path: &str, bytes: &[u8]) -> Result<()> {
        self.write_whole_file(&self.parse_attachment_path(vault_path)?, bytes, None).map(drop)
    }

    /// Returns a predicate for whether a vault path exists. A path that is not served may exist, so it counts as existing.
    pub fn create_existence_checker(&self) -> impl Fn(&str) -> bool {
        let opened = std::cell::LazyCell::new(|| (self.get_vault_prefix(), self.open_root().ok().flatten()));
        move |vault_path| {
            let (prefix, root) = &*opened;
            let Some(name) = strip_vault_prefix(prefix, vault_path) else { return true };
            root.as_ref().is_some_and(|root| root.canonicalize_name(&name).map_or(true, |name| root.exists(&name)))
        }
    }

    fn parse_attachment_path(&self, vault_path: &str) -> Result<String> {
        let name = strip_vault_prefix(&self.get_vault_prefix(), vault_path).filter(|name| is_attachment(name));
        name.ok_or_else(|| StoreError::AttachmentNotServed { path: vault_path.to_owned() })
    }
}

/// The workspace-relative name of `vault_path`, if it is served.
pub(super) fn strip_vault_prefix(prefix: &str, vault_path: &str) -> Option<String> {
    let depth = prefix.matches('/').count();
    let name = vault_path.splitn(depth + 1, '/').nth(depth)?;
    let has_prefix = name::to_nfc(&vault_path[..vault_path.len() - name.len()]) == name::to_nfc(prefix);
    name::parse_relative(name).ok().filter(|_| has_prefix)
}
