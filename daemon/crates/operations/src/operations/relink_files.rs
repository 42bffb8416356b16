use crate::card_content::get_file_path;
use crate::write::{commit_edit, join_notices};
use crate::{Effect, Operation, OperationError, RequestContext, Response, Result};
use canvas::Content;
use notes::{FileKind, LinkResolver, Relinker, Unavailable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use store::summary::format_count;
use store::{Workspace, WorkspaceVault};

const MAX_LISTED_ERRORS: usize = 10;

/// Repoint cards and links in every canvas from one vault path (file or folder) to another. With neither, repair each
/// missing file that has one candidate of its name.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RelinkFilesRequest {
    pub from: Option<String>,
    pub to: Option<String>,
}

/// Each list has as many entries as fit.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RelinkFilesResponse {
    pub summary: String,
    /// The canvases that changed. Each has one new revision, which `undo` reverts.
    pub relinked: Vec<String>,
    /// The missing files that had one candidate.
    pub repairs: Vec<Repair>,
    /// The missing files that have several candidates, and were left as they are.
    pub ambiguous: Vec<AmbiguousFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Repair {
    pub from: String,
    pub to: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AmbiguousFile {
    pub file: String,
    pub candidates: Vec<String>,
}

impl Response for RelinkFilesResponse {
    fn to_text(&self) -> Option<String> {
        let separator = if self.relinked.is_empty() { "" } else { ": " };
        let mut lines = vec![format!("{}{separator}{}.", self.summary, self.relinked.join(", "))];
        lines.extend(self.repairs.iter().map(|Repair { from, to }| format!("{from} -> {to}")));
        lines.extend(self.ambiguous.iter().map(|AmbiguousFile { file, candidates }| {
            format!("{file} was not repaired, because it may be any of: {}", candidates.join(", "))
        }));
        lines.extend(self.notice.clone());
        Some(lines.join("\n"))
    }
}

impl Operation for RelinkFilesRequest {
    const NAME: &str = "relink_files";
    const EFFECT: Effect = Effect::DestructiveWrite;
    type Response = RelinkFilesResponse;

    fn execute(self, context: &RequestContext) -> Result<RelinkFilesResponse> {
        let workspace = context.open_workspace()?;
        let (vault, resolver) = (workspace.open_vault(false), workspace.get_link_resolver()?);
        let (mut repairs, mut ambiguous) = (Vec::new(), Vec::new());
        let replacements = match (&self.from, &self.to) {
            (Some(from), Some(to)) => expand_replacement(&resolver, from, to)?,
            (None, None) => {
                for (file, candidates) in find_missing_files(context, &workspace, &vault, &resolver)? {
                    match candidates {
                        [to] => repairs.push(Repair { from: file, to: to.to_string() }),
                        _ => ambiguous.push(AmbiguousFile {
                            file,
                            candidates: candidates.iter().take(10).map(|path| path.to_string()).collect(),
                        }),
                    }
                }
                repairs.iter().map(|repair| (repair.from.clone(), repair.to.clone())).collect()
            }
            _ => return Err(OperationError::invalid_request("Give both `from` and `to`, or neither.")),
        };

        let filenames = if replacements.is_empty() { Vec::new() } else { workspace.list_names()? };
        let relinker = Relinker::for_replacements(&resolver, replacements);
        // Relinking is idempotent, so a resent request needs no key, and one key must not cover several commits.
        let context = &RequestContext { idempotency_key: None, ..context.clone() };
        let (mut relinked, mut errors) = (Vec::new(), Vec::new());
        for filename in filenames {
            let path = vault.to_vault_path(&filename);
            let relink_document = |document: &std::sync::Arc<canvas::Document>| {
                relinker.relink_document(document, &path, &path).map_err(OperationError::InvalidElements)
            };
            let needs_change = |snapshot: store::CanvasSnapshot| {
                relink_document(&snapshot.document).map(|edited| edited.text() != snapshot.document.text())
            };
            let result = workspace.read(&filename).map_err(OperationError::from).and_then(needs_change).and_then(
                |needs_change| Ok(needs_change && commit_edit(context, &filename, None, relink_document)?.changed),
            );
            match result {
                Ok(is_changed) => relinked.extend(is_changed.then(|| filename.to_string())),
                Err(error) => errors.push(format!("{filename} was not updated: {error}")),
            }
            if context.cancellation.is_cancelled() {
                break;
            }
        }
        let mut budget = context.limits.default_page;
        Ok(RelinkFilesResponse {
            summary: format!("Updated the links in {}", format_count(relinked.len(), "file")),
            repairs: budget.split_off(3).take_items(repairs),
            ambiguous: budget.split_off(2).take_items(ambiguous),
            relinked: budget.take_items(relinked),
            notice: join_notices(errors.into_iter().take(MAX_LISTED_ERRORS)),
        })
    }
}

/// Returns the old and new path of the file `to`, or of each file in the directory `to`.
fn expand_replacement(resolver: &LinkResolver, from: &str, to: &str) -> Result<Vec<(String, String)>> {
    let (from, to) = (from.trim_matches('/'), to.trim_matches('/'));
    if from.is_empty() {
        return Err(OperationError::invalid_argument("from", "`from` is empty."));
    }
    if let Some(target) = resolver.resolve(to, "") {
        return Ok(vec![(complete_extension(from, target), target.to_owned())]);
    }
    let prefix = format!("{to}/");
    let pairs: Vec<_> = resolver
        .paths()
        .filter_map(|path| Some((format!("{from}/{}", path.strip_prefix(&prefix)?), path.to_owned())))
        .collect();
    if pairs.is_empty() {
        Err(OperationError::FileUnavailable { path: to.to_owned(), reason: Unavailable::FileNotFound })
    } else {
        Ok(pairs)
    }
}

/// Appends `.md` to a `path` that omits it, if its `target` is a note.
fn complete_extension(path: &str, target: &str) -> String {
    let omits_extension = FileKind::from_path(target) == FileKind::Note && FileKind::from_path(path) == FileKind::Other;
    if omits_extension { format!("{path}.md") } else { path.to_owned() }
}

/// Returns each missing file that a canvas refers to, with the files of the same name if there are any.
fn find_missing_files<'a>(
    context: &RequestContext,
    workspace: &Workspace,
    vault: &WorkspaceVault,
    resolver: &'a LinkResolver,
) -> Result<BTreeMap<String, &'a [Box<str>]>> {
    let (file_exists, mut missing_paths) = (workspace.create_existence_checker(), BTreeSet::new());
    for filename in workspace.list_names()? {
        context.check_cancelled()?;
        // An unreadable canvas is reported when it is relinked.
        let Ok(snapshot) = workspace.read(&filename) else { continue };
        let canvas_path = vault.to_vault_path(&filename);
        for node in &snapshot.document.canvas().nodes {
            missing_paths.extend(get_file_path(node).filter(|path| !file_exists(path)).map(str::to_owned));
            let Content::Text { text } = &node.content else { continue };
            let links =
                notes::find_links(text).into_iter().filter(|link| resolver.resolve(&link.path, &canvas_path).is_none());
            let paths = links.filter_map(|link| notes::to_vault_path(&link.path, &canvas_path));
            // A path outside the workspace may exist, although it is not listed.
            missing_paths.extend(paths.filter(|path| vault.to_workspace_name(path).is_some()));
        }
    }
    let with_candidates = missing_paths.into_iter().filter_map(|path| {
        let candidates = resolver.find_by_name(&path);
        Some((complete_extension(&path, candidates.first()?), candidates))
    });
    Ok(with_candidates.collect())
}
