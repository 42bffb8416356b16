//! The warnings about a stored canvas: the layout's, and those that need its workspace.

use crate::broken_links::SUGGESTION_PREFIX;
use crate::card_content::CardReader;
use crate::{RequestContext, Result};
use canvas::{Canvas, Content};
use draw::lint::{self, Warning, WarningCode};
use std::path::Path;
use store::{Workspace, find_vault_root, name, resolve_real_path};

/// The warnings for the canvas `filename`. With `only`, those that concern the nodes at these indices.
pub fn find_warnings(
    context: &RequestContext,
    filename: &str,
    canvas: &Canvas,
    only: Option<&[usize]>,
) -> Result<Vec<Warning>> {
    let workspace = context.open_workspace()?;
    let file_exists = workspace.create_existence_checker();
    let mut warnings = lint::lint_canvas(canvas, only, &|path| is_vault_path(path) && file_exists(path));
    CardReader::new(context, &workspace, filename).add_link_warnings(canvas, only, &mut warnings);
    for warning in warnings.iter_mut().filter(|warning| warning.code == WarningCode::MissingFile) {
        let node = canvas.nodes.iter().find(|node| node.id == warning.ids[0]).map(|node| &node.content);
        if let Some(Content::File { file, .. } | Content::Group { background: Some(file), .. }) = node
            && !is_vault_path(file)
        {
            let (id, path) = (&warning.ids[0], name::truncate_for_message(file));
            warning.message = format!("\"{id}\" has the path \"{path}\", which is not relative to the vault's root.");
            warning.remedy = match convert_to_vault_path(&workspace, filename, file) {
                Some(vault_path) => format!("{CORRECTION_PREFIX} \"{vault_path}\" for \"{id}\"."),
                None => "Copy the file into the vault, and use its path from the vault's root.".into(),
            };
        }
    }
    Ok(warnings)
}

const CORRECTION_PREFIX: &str = "Use the path";

/// One line for a write's response, with the first few corrected paths.
pub fn summarize_warnings(warnings: &[Warning]) -> Option<String> {
    let corrections = warnings
        .iter()
        .map(|warning| &warning.remedy)
        .filter(|remedy| [CORRECTION_PREFIX, SUGGESTION_PREFIX].iter().any(|prefix| remedy.starts_with(prefix)));
    Some(
        corrections
            .take(3)
            .fold(lint::summarize_warnings(warnings)?, |line, correction| format!("{line} {correction}")),
    )
}

fn has_drive_letter(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Whether Obsidian can resolve `path` in a file card, which it looks up from the vault's root as it is written.
fn is_vault_path(path: &str) -> bool {
    !path.starts_with('/')
        && !has_drive_letter(path)
        && !path.split('/').any(|component| matches!(component, "." | ".."))
}

/// The vault path that `path` in the canvas `filename` stands for, unless it leads outside the vault.
fn convert_to_vault_path(workspace: &Workspace, filename: &str, path: &str) -> Option<String> {
    let prefix = workspace.get_vault_prefix();
    if let Some(name) = workspace.to_relative_name(Path::new(path)) {
        return name::parse_relative(&(prefix + &name)).ok();
    }
    if path.starts_with('/') || has_drive_letter(path) {
        let root = resolve_real_path(workspace.root());
        let in_vault = find_vault_root(&root).and_then(|vault| Path::new(path).strip_prefix(vault).ok());
        // `/x` may also be meant from the vault's root, which is suggested only if that file is there.
        let resolve_from_root = || {
            name::parse_relative(path.strip_prefix('/')?).ok().filter(|path| workspace.create_existence_checker()(path))
        };
        return in_vault
            .map_or_else(resolve_from_root, |path| name::parse_relative(&path.to_str()?.replace('\\', "/")).ok());
    }
    notes::to_vault_path(&format!("./{path}"), &(prefix + filename))
}
