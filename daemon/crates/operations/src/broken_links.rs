//! Finds the files, links and subpaths of cards that lead nowhere, and their likely targets.

use crate::card_content::{CardReader, get_file_path};
use canvas::{Canvas, Content, Node};
use draw::lint::{Warning, WarningCode};
use notes::{FileKind, Unavailable, Vault};
use schemars::JsonSchema;
use serde::Serialize;
use store::name::truncate_for_message;

pub(crate) const SUGGESTION_PREFIX: &str = "The likely target is";
const MAX_BROKEN_LINK_COUNT: usize = 200;
/// Finding a similar name compares it with every file name of the vault, so only the first links get that search.
const MAX_SIMILARITY_SEARCH_COUNT: usize = 10;

#[derive(Debug, Serialize, JsonSchema)]
pub struct BrokenLink {
    /// The id of the card.
    pub id: String,
    /// The path as written.
    pub path: String,
    pub subpath: String,
    /// Such as "File not found" or "Heading not found".
    pub reason: String,
    /// The vault path of the file that was probably meant, if the file is missing.
    pub likely_file: Option<String>,
    pub likely_subpath: Option<String>,
    /// Whether the missing file is that of a file card or a group's background, rather than the target of a link.
    #[serde(skip)]
    is_missing_card_file: bool,
}

impl BrokenLink {
    fn format_remedy(&self) -> Option<String> {
        let for_file = self
            .likely_file
            .as_ref()
            .map(|file| format!("{SUGGESTION_PREFIX} \"{file}\"; relink_files repairs it in every canvas."));
        for_file.or_else(|| self.likely_subpath.as_ref().map(|subpath| format!("{SUGGESTION_PREFIX} \"{subpath}\".")))
    }
}

impl CardReader<'_> {
    /// Adds the broken links of the nodes at `node_indices`, or of all nodes, to `warnings`, and adds the likely target
    /// to each warning about a missing file.
    pub fn add_link_warnings(&self, canvas: &Canvas, node_indices: Option<&[usize]>, warnings: &mut Vec<Warning>) {
        let broken_links = match node_indices {
            Some(indices) => self.find_broken_links(indices.iter().map(|&index| &canvas.nodes[index])),
            None => self.find_broken_links(canvas.nodes.iter()),
        };
        for link in broken_links {
            let remedy = link.format_remedy();
            if !link.is_missing_card_file {
                let target = link.path + &link.subpath;
                let message =
                    format!("\"{}\" links to \"{}\": {}.", link.id, truncate_for_message(&target), link.reason);
                let remedy = remedy.unwrap_or_else(|| "Correct the link, or create its target.".to_owned());
                warnings.push(Warning::for_nodes(WarningCode::BrokenLink, &[&link.id], message, remedy));
            } else if let Some(remedy) = remedy {
                let is_about_card =
                    |warning: &&mut Warning| warning.code == WarningCode::MissingFile && warning.ids[0] == link.id;
                warnings
                    .iter_mut()
                    .find(is_about_card)
                    .into_iter()
                    .for_each(|warning| warning.remedy.clone_from(&remedy));
            }
        }
        warnings.sort_by_key(|warning| warning.code);
    }

    pub fn find_broken_links<'a>(&self, nodes: impl Iterator<Item = &'a Node>) -> Vec<BrokenLink> {
        let file_exists = self.vault.workspace().create_existence_checker();
        let mut broken_links = Vec::new();
        for (node, (path, subpath)) in nodes.flat_map(|node| std::iter::repeat(node).zip(list_references(node))) {
            let is_card_file = get_file_path(node).is_some();
            let target = match is_card_file {
                true => Some(path.as_str()).filter(|path| file_exists(path)),
                false => self.vault.get_resolver().resolve(&path, &self.get_canvas_path()),
            };
            let (reason, likely_file, likely_subpath) = match target {
                Some(target) => match self.check_subpath(target, &subpath) {
                    Some((reason, likely_subpath)) => (reason, None, likely_subpath),
                    None => continue,
                },
                // The rest of an enclosing vault is not listed, so the link may be valid.
                None if !is_card_file && !self.vault.get_prefix().is_empty() => continue,
                None => (Unavailable::FileNotFound, self.suggest_file(&path, broken_links.len()), None),
            };
            let is_missing_card_file = is_card_file && reason == Unavailable::FileNotFound;
            let (id, reason) = (node.id.clone(), reason.to_string());
            broken_links.push(BrokenLink {
                id,
                path,
                subpath,
                reason,
                likely_file,
                likely_subpath,
                is_missing_card_file,
            });
            if broken_links.len() == MAX_BROKEN_LINK_COUNT {
                break;
            }
        }
        broken_links
    }

    /// Returns why `subpath` is not in the note at `path`, and the most similar one. An unshared note is not checked.
    fn check_subpath(&self, path: &str, subpath: &str) -> Option<(Unavailable, Option<String>)> {
        let has_note_subpath = !subpath.is_empty() && FileKind::from_path(path) == FileKind::Note;
        let bytes = has_note_subpath.then(|| self.vault.read_file(path).ok())??;
        let note = notes::decode_note(&bytes);
        Some((notes::extract_subpath(&note, subpath).err()?, notes::suggest_subpath(&note, subpath)))
    }

    /// A file of the same name is always suggested, and one of a similar name only if it is shared with the caller.
    fn suggest_file(&self, link_path: &str, broken_count: usize) -> Option<String> {
        let resolver = self.vault.get_resolver();
        let find_similar = || resolver.find_similar_file(link_path, |path| self.vault.is_shared(path));
        let same_name = resolver.find_by_name(link_path).first().map(|path| &**path);
        same_name
            .or_else(|| (broken_count < MAX_SIMILARITY_SEARCH_COUNT).then(find_similar).flatten())
            .map(str::to_owned)
    }
}

/// Returns the path and subpath of a node's file, or of each visible link in its text.
fn list_references(node: &Node) -> Vec<(String, String)> {
    let mut references: Vec<_> = match &node.content {
        Content::File { file, subpath } => vec![(file.clone(), subpath.clone().unwrap_or_default())],
        Content::Group { background: Some(file), .. } => vec![(file.clone(), String::new())],
        Content::Text { text } if text.contains('[') => {
            let links = notes::find_links(&notes::strip_hidden_text(text));
            links.into_iter().filter(|link| !link.path.is_empty()).map(|link| (link.path, link.subpath)).collect()
        }
        _ => Vec::new(),
    };
    references.sort_unstable();
    references.dedup();
    references
}
