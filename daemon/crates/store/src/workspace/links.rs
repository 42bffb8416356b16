//! Finds the canvases and notes that link to a canvas, and updates the canvases when it moves.

use super::Workspace;
use super::catalog::Consistency;
use crate::file::PendingWrite;
use crate::fs::{Root, name};
use crate::search::{Query, map_in_parallel, read_note};
use crate::{CanvasName, Client, Result, StoreError, WriteContext};
use canvas::{Content, Node};
use notes::{FileKind, Relinker};
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Relinked {
    /// The canvases that now link to the new name.
    pub filenames: Vec<CanvasName>,
    /// Why other canvases still link to the old name.
    pub errors: Vec<StoreError>,
    /// Whether the root is inside a larger vault, whose other canvases were neither searched nor updated.
    pub is_vault_partly_searched: bool,
}

impl Workspace {
    /// Finishes the relinking of the moves that a crash interrupted.
    pub(super) fn resume_relinking(&self, root: &Arc<Root>) {
        for task in self.services.history().take_interrupted_relink_tasks(root.path()) {
            let relinked = self.relink_after_move(root, &task.from, &task.to, &task.to_client());
            relinked
                .errors
                .iter()
                .for_each(|error| tracing::warn!("cannot relink {} to {}: {error}", task.from, task.to));
        }
    }

    /// This is idempotent. History keeps a task for it from the move until it returns.
    pub(super) fn relink_after_move(&self, root: &Arc<Root>, from: &str, to: &str, client: &Client) -> Relinked {
        let prefix = self.get_vault_prefix();
        let old_path = format!("{prefix}{from}");
        let mut relinked = Relinked { is_vault_partly_searched: !prefix.is_empty(), ..Relinked::default() };
        // A link that has the new file name may now reach the moved canvas instead of its former target.
        let queries = [from, to].map(create_link_query);
        let found = self.find_canvases_containing(&queries).and_then(|names| Ok((names, self.get_link_resolver()?)));
        let (mut candidates, resolver) = found.map_err(|error| relinked.errors.push(error)).unwrap_or_default();
        if root.exists(to) && !candidates.iter().any(|name| name == to) {
            candidates.push(to.to_owned());
        }
        let relinker = Relinker::for_move(&resolver, &old_path, &format!("{prefix}{to}"));
        for filename in candidates {
            let path = format!("{prefix}{filename}");
            let (previous_path, is_moved_canvas) = if filename == to { (&old_path, true) } else { (&path, false) };
            let file = self.get_file(root, filename);
            // An unreadable canvas can be moved, and has no links to update.
            if is_moved_canvas && file.load().is_ok_and(|(_, content)| content.document().is_none()) {
                continue;
            }
            let result = file.commit(&WriteContext::new(client), |_, content| {
                let document =
                    relinker
                        .relink_document(content.require_document(file.name())?, previous_path, &path)
                        .map_err(|problems| StoreError::InvalidEdit { filename: file.name().to_string(), problems })?;
                Ok(PendingWrite {
                    headline: Some(format!("Followed {from} to {to}")),
                    ..PendingWrite::new(document.into())
                })
            });
            match result {
                Ok(committed) => relinked.filenames.extend(committed.changed.then_some(committed.filename)),
                Err(error) => relinked.errors.push(error),
            }
        }
        self.services.history().finish_relink_task(&root.to_absolute_path(from));
        relinked
    }

    /// Returns each other canvas that has a file card, link or embed for the canvas `filename`, with those cards' ids.
    pub fn list_backlinks(&self, filename: &str) -> Result<Vec<(String, Vec<String>)>> {
        let vault = self.open_vault(false);
        let target = vault.to_vault_path(filename);
        let candidates = self.find_canvases_containing(&[create_link_query(filename)])?;
        let backlinks = candidates.into_iter().filter(|name| name != filename).filter_map(|name| {
            let source_path = vault.to_vault_path(&name);
            let links_to_target = |node: &&Node| match &node.content {
                Content::File { file, .. } => name::to_nfc(file) == name::to_nfc(&target),
                Content::Text { text } => {
                    let links = notes::find_links(&notes::strip_hidden_text(text));
                    links.iter().any(|link| vault.get_resolver().resolve(&link.path, &source_path) == Some(&target))
                }
                _ => false,
            };
            let canvas = self.read(&name).ok()?.document.canvas();
            let ids: Vec<String> = canvas.nodes.iter().filter(links_to_target).map(|node| node.id.clone()).collect();
            (!ids.is_empty()).then_some((name, ids))
        });
        Ok(backlinks.collect())
    }

    /// Returns the vault paths of the notes whose links were broken by the move of the canvas `from` to `to`. This
    /// reads every note and retains none.
    pub fn list_notes_with_stale_links(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let Some((root, index)) = self.update_vault_index(Consistency::Exact)? else { return Ok(Vec::new()) };
        let names: Vec<String> =
            index.names.iter().filter(|name| FileKind::from_path(name) == FileKind::Note).cloned().collect();
        let (prefix, resolver) = (index.prefix.clone(), index.resolver.clone());
        drop(index);
        let relinker = Relinker::for_move(&resolver, &format!("{prefix}{from}"), &format!("{prefix}{to}"));
        let query = create_link_query(from);
        let paths = map_in_parallel(&names, |name| {
            let (note, path) = (read_note(&root, name), format!("{prefix}{name}"));
            (query.is_in(&note) && relinker.has_stale_link(&note, &path)).then_some(path)
        });
        Ok(paths.into_iter().flatten().collect())
    }
}

/// Returns a query that every reference to the canvas `filename` contains. A Markdown link may percent-encode its
/// path, so the query is the end of the file name that has no character that needs encoding.
fn create_link_query(filename: &str) -> Query {
    let may_be_encoded = |character: char| !character.is_ascii_alphanumeric() && !"-._".contains(character);
    Query::new(filename.rsplit(may_be_encoded).next().unwrap_or_default())
}
