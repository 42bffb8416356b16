//! The inputs of `create_canvas` that come from notes: a map of notes and their links, or one note as an outline.

use crate::{EdgeFields, NodeFields, OperationError, RequestContext, Result};
use foldhash::{HashMap, HashSet};
use notes::{FileKind, Vault};
use serde_json::{Value, json};
use store::WorkspaceVault;

const MAX_NOTE_COUNT: usize = 1_000;
/// A map of up to this many notes has cards that show their text. A larger one has cards that fit only a title.
const MAX_PREVIEW_COUNT: usize = 16;
const PREVIEW_SIZE: (u32, u32) = (360, 240);
const TITLE_HEIGHT: u32 = 60;
const START_COLOR: &str = "5";

fn require_notes_tools(context: &RequestContext, field: &str) -> Result<()> {
    let message = format!(
        "`{field}` needs the notes tool set. The user can enable it by starting this client with --tools canvas,notes."
    );
    if context.access.tools.notes { Ok(()) } else { Err(OperationError::invalid_argument(field, message)) }
}

/// Resolves `name`, which is a path or the text of a wikilink, to the vault path of a file.
pub(crate) fn resolve_file_argument(vault: &WorkspaceVault, name: &str) -> Result<String> {
    let link_path = name.strip_prefix("[[").and_then(|link| link.strip_suffix("]]")).unwrap_or(name);
    vault
        .resolve_link(link_path, "")
        .map_err(|reason| OperationError::FileUnavailable { path: name.to_owned(), reason })
}

fn resolve_note_argument(vault: &WorkspaceVault, field: &str, name: &str) -> Result<String> {
    let path = resolve_file_argument(vault, name)?;
    let is_note = FileKind::from_path(&path) == FileKind::Note;
    if is_note {
        Ok(path)
    } else {
        Err(OperationError::invalid_argument(field, format!("{path} is not a Markdown note.")))
    }
}

/// Returns the visible Markdown of the note `source_file`, which may end in a subpath.
pub(crate) fn read_source_file(context: &RequestContext, source_file: &str) -> Result<String> {
    require_notes_tools(context, "source_file")?;
    let workspace = context.open_workspace()?;
    let vault = workspace.open_vault(true);
    let is_exact_name = resolve_file_argument(&vault, source_file).is_ok();
    let (name, subpath) = if is_exact_name { (source_file, "") } else { notes::split_subpath(source_file) };
    let path = resolve_note_argument(&vault, "source_file", name)?;
    let excerpt = notes::read_excerpt(&vault, &path, subpath);
    excerpt.map_err(|reason| OperationError::FileUnavailable { path: source_file.to_owned(), reason })
}

/// Returns a file card for each of `names` and each note within `depth` outgoing links, and an edge for each link.
pub(crate) fn build_note_map(
    context: &RequestContext,
    names: &[String],
    depth: u32,
) -> Result<(Vec<NodeFields>, Vec<EdgeFields>)> {
    require_notes_tools(context, "notes")?;
    let workspace = context.open_workspace()?;
    let vault = workspace.open_vault(true);
    // Each note with its distance from the named ones, in breadth-first order.
    let mut notes: Vec<(String, u32)> = Vec::new();
    let mut indices: HashMap<String, usize> = HashMap::default();
    for name in names {
        let path = resolve_note_argument(&vault, "notes", name)?;
        if !indices.contains_key(&path) {
            indices.insert(path.clone(), notes.len());
            notes.push((path, 0));
        }
    }
    let (mut links, mut next_index) = (Vec::new(), 0);
    while let Some((path, distance)) = notes.get(next_index).cloned() {
        context.check_cancelled()?;
        if notes.len() > MAX_NOTE_COUNT {
            return Err(OperationError::TooLarge(format!(
                "The map has more than {MAX_NOTE_COUNT} notes. Use a smaller `depth` or fewer `notes`."
            )));
        }
        for target in list_linked_notes(&vault, &path) {
            if distance < depth && !indices.contains_key(target) {
                indices.insert(target.to_owned(), notes.len());
                notes.push((target.to_owned(), distance + 1));
            }
            links.extend(indices.get(target).map(|&target_index| (next_index, target_index)));
        }
        next_index += 1;
    }

    let format_id = |index: usize| format!("n{}", index + 1);
    let longest_title = notes.iter().map(|(path, _)| notes::get_title(path, "").len()).max().unwrap_or(0) as u32;
    let title_width = (longest_title * 9 + 64).next_multiple_of(20).clamp(200, PREVIEW_SIZE.0);
    let (width, height) = if notes.len() <= MAX_PREVIEW_COUNT { PREVIEW_SIZE } else { (title_width, TITLE_HEIGHT) };
    let has_neighbors = notes.last().is_some_and(|(_, distance)| *distance > 0);
    let nodes = notes.iter().enumerate().map(|(index, (path, distance))| {
        let mut node = json!({"id": format_id(index), "type": "file", "file": path, "width": width, "height": height});
        if has_neighbors && *distance == 0 {
            node["color"] = START_COLOR.into();
        }
        NodeFields(to_object(&node))
    });
    let edges = links
        .into_iter()
        .map(|(from, to)| EdgeFields(to_object(&json!({"fromNode": format_id(from), "toNode": format_id(to)}))));
    Ok((nodes.collect(), edges.collect()))
}

fn to_object(value: &Value) -> crate::JsonObject {
    serde_json::from_str(&value.to_string()).expect("the value is an object")
}

/// Returns the other notes that the note at `path` links to in its properties or its visible text, each once.
fn list_linked_notes<'a>(vault: &'a WorkspaceVault, path: &str) -> Vec<&'a str> {
    let bytes = vault.read_file(path).unwrap_or_default();
    let note = notes::decode_note(&bytes);
    let front_matter = &note[..note.len() - notes::strip_front_matter(&note).len()];
    let links = [front_matter, &notes::strip_hidden_text(&note)].map(notes::find_links);
    let targets = links.iter().flatten().filter_map(|link| vault.get_resolver().resolve(&link.path, path));
    let mut seen = HashSet::default();
    targets
        .filter(|target| *target != path && FileKind::from_path(target) == FileKind::Note && seen.insert(*target))
        .collect()
}
