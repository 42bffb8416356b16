//! The workspace's files as the targets of links and embeds.

use super::Workspace;
use super::attachments::strip_vault_prefix;
use super::catalog::Consistency;
use super::watcher::Watcher;
use crate::fs::{Root, WalkEvent, name};
use crate::search::{ExcerptCache, NoteIndex};
use crate::{ErrorKind, Result, StoreError};
use notes::{FileKind, LinkResolver, Unavailable, Vault};
use parking_lot::{Mutex, MutexGuard};
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The largest file that a card displays.
const MAX_CARD_FILE_BYTES: usize = 32 << 20;

/// What is known about all files of a workspace. Each part is empty until a request needs it. Its lock is taken
/// before the catalog's.
#[derive(Default)]
pub(super) struct VaultIndex {
    pub prefix: String,
    /// Workspace-relative names.
    pub names: BTreeSet<String>,
    /// The same files by vault path.
    pub resolver: Arc<LinkResolver>,
    pub notes: NoteIndex,
    /// Replaced whenever a note changes. It is locked without this index, because filling it reads files.
    pub excerpts: Arc<Mutex<ExcerptCache>>,
}

impl VaultIndex {
    /// Lists `subtree` again, and marks the notes in it as possibly changed.
    fn rescan_subtree(&mut self, root: &Root, subtree: &str) {
        let (mut found, mut has_changed_notes) = (BTreeSet::new(), false);
        root.walk(subtree, |event| {
            if let WalkEvent::File { directory, file_name } = event
                && !name::is_hidden(file_name)
            {
                found.insert(name::join(directory, file_name));
            }
        });
        let known = super::catalog::collect_subtree(subtree, |start| self.names.range(start..));
        for name in known.iter().filter(|name| !found.contains(*name)) {
            self.names.remove(name);
            Arc::make_mut(&mut self.resolver).remove(&format!("{}{name}", self.prefix));
            self.notes.remove(name);
            has_changed_notes = true;
        }
        for name in found {
            if FileKind::from_path(&name) == FileKind::Note {
                self.notes.mark_stale(&name);
                has_changed_notes = true;
            }
            if !self.names.contains(&name) {
                Arc::make_mut(&mut self.resolver).insert(&format!("{}{name}", self.prefix));
                self.names.insert(name);
            }
        }
        if has_changed_notes {
            self.excerpts = Arc::default();
        }
    }
}

impl Workspace {
    /// Returns the index with its file names up to date, or `None` if the root does not exist.
    pub(super) fn update_vault_index(
        &self,
        consistency: Consistency,
    ) -> Result<Option<(Arc<Root>, MutexGuard<'_, VaultIndex>)>> {
        let (Some(root), catalog) = self.update_catalog(consistency)? else { return Ok(None) };
        drop(catalog);
        let prefix = self.get_vault_prefix();
        let mut index = self.vault_index.lock();
        let mut subtrees = self.catalog.lock().changed_subtrees.take();
        if index.prefix != prefix {
            (*index, subtrees) = (VaultIndex { prefix, ..VaultIndex::default() }, vec![String::new()]);
        }
        subtrees.iter().for_each(|subtree| index.rescan_subtree(&root, subtree));
        Ok(Some((root, index)))
    }

    /// Returns a resolver for all files of the workspace, by vault path.
    pub fn get_link_resolver(&self) -> Result<Arc<LinkResolver>> {
        Ok(self.update_vault_index(Consistency::Exact)?.map(|(_, index)| index.resolver.clone()).unwrap_or_default())
    }

    /// Returns read access for one request. Unless `shares_files`, only canvases can be resolved and read.
    pub fn open_vault(&self, shares_files: bool) -> WorkspaceVault<'_> {
        WorkspaceVault { workspace: self, shares_files, prefix: OnceCell::new(), resolver: OnceCell::new() }
    }
}

/// The subtrees that changed since the [`VaultIndex`] was updated. Nothing is recorded before its first use.
#[derive(Default)]
pub struct ChangedSubtrees(Option<BTreeSet<String>>);

impl ChangedSubtrees {
    /// Beyond this many, one scan of the whole workspace replaces them.
    const MAX_COUNT: usize = 4096;

    pub fn record(&mut self, subtrees: &[String]) {
        if let Some(changed) = &mut self.0 {
            changed.extend(subtrees.iter().cloned());
        }
        self.0.take_if(|changed| changed.len() > Self::MAX_COUNT || changed.contains(""));
    }

    fn take(&mut self) -> Vec<String> {
        self.0.replace(BTreeSet::new()).map_or_else(|| vec![String::new()], Vec::from_iter)
    }
}

pub struct WorkspaceVault<'a> {
    workspace: &'a Workspace,
    shares_files: bool,
    prefix: OnceCell<String>,
    resolver: OnceCell<Arc<LinkResolver>>,
}

impl WorkspaceVault<'_> {
    pub fn workspace(&self) -> &Workspace {
        self.workspace
    }

    /// See [`Workspace::get_vault_prefix`].
    pub fn get_prefix(&self) -> &str {
        self.prefix.get_or_init(|| self.workspace.get_vault_prefix())
    }

    pub fn to_vault_path(&self, filename: &str) -> String {
        format!("{}{filename}", self.get_prefix())
    }

    /// Returns the workspace-relative name of `vault_path`, if it is in the workspace.
    pub fn to_workspace_name(&self, vault_path: &str) -> Option<String> {
        strip_vault_prefix(self.get_prefix(), vault_path)
    }

    /// Returns a resolver for all files, whether or not they are shared.
    pub fn get_resolver(&self) -> &LinkResolver {
        self.resolver.get_or_init(|| {
            // Without inotify an exact update scans the whole vault, which is too slow for drawing a card.
            let consistency = if Watcher::IS_EXACT { Consistency::Exact } else { Consistency::Eventual };
            let index = self.workspace.update_vault_index(consistency).ok().flatten();
            index.map(|(_, index)| index.resolver.clone()).unwrap_or_default()
        })
    }

    /// Returns the cache of the note text that cards display, unless notes are not shared.
    pub(super) fn get_excerpt_cache(&self) -> Option<Arc<Mutex<ExcerptCache>>> {
        let index =
            self.shares_files.then(|| self.workspace.update_vault_index(Consistency::Exact).ok().flatten())??;
        Some(index.1.excerpts.clone())
    }

    pub fn is_shared(&self, path: &str) -> bool {
        self.shares_files || FileKind::from_path(path) == FileKind::Canvas
    }
}

impl Vault for WorkspaceVault<'_> {
    fn resolve_link(&self, link_path: &str, source_path: &str) -> Result<String, Unavailable> {
        if !self.is_shared(link_path) {
            return Err(Unavailable::NotShared);
        }
        match self.get_resolver().resolve(link_path, source_path) {
            Some(path) if self.is_shared(path) => Ok(path.to_owned()),
            Some(_) => Err(Unavailable::NotShared),
            // The rest of an enclosing vault is not listed, so the file may be there.
            None if !self.get_prefix().is_empty() => Err(Unavailable::NotInWorkspace),
            None => Err(Unavailable::FileNotFound),
        }
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>, Unavailable> {
        if !self.is_shared(path) {
            return Err(Unavailable::NotShared);
        }
        let result = if FileKind::from_path(path) == FileKind::Canvas {
            let name = self.to_workspace_name(path).ok_or(Unavailable::OutsideWorkspace)?;
            self.workspace.read(&name).map(|snapshot| snapshot.document.text().into())
        } else {
            self.workspace.read_attachment(path, MAX_CARD_FILE_BYTES)
        };
        result.map_err(|error| match error {
            StoreError::AttachmentNotFound { .. } | StoreError::CanvasNotFound { .. } => Unavailable::FileNotFound,
            StoreError::AttachmentNotServed { .. } | StoreError::SymlinkNotServed { .. } => {
                Unavailable::OutsideWorkspace
            }
            error if error.kind() == ErrorKind::TooLarge => Unavailable::TooLarge,
            _ => Unavailable::Unreadable,
        })
    }
}
