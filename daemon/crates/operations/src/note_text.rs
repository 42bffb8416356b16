//! The Markdown that cards display of notes, for `read_canvas` and the text exports.

use crate::card_content::CardReader;
use crate::visible::strip_if_hidden;
use canvas::{Canvas, Content, Node};
use notes::{FileKind, Unavailable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use store::summary::format_count;

const MAX_EXPORTED_NOTE_BYTES: usize = 64 << 20;

/// Has `text`, or else in `error` the reason why the card displays none.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NoteText {
    /// The id of the card.
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl CardReader<'_> {
    /// Returns the Markdown of a note card, or of a text card that embeds notes, with each embedded note in place.
    fn read_expanded_markdown(&self, node: &Node) -> Option<Result<String, Unavailable>> {
        match &node.content {
            Content::File { file, subpath } if FileKind::from_path(file) == FileKind::Note => {
                let excerpt = notes::read_excerpt(&self.vault, file, subpath.as_deref().unwrap_or_default());
                Some(excerpt.map(|excerpt| notes::inline_embedded_notes(&self.vault, &excerpt, file)))
            }
            Content::Text { text } if text.contains("![") => {
                let visible = notes::strip_hidden_text(text);
                Some(notes::inline_embedded_notes(&self.vault, &visible, &self.get_canvas_path()))
                    .filter(|expanded| *expanded != visible)
                    .map(Ok)
            }
            _ => None,
        }
    }

    /// The text is truncated until `fits` accepts it.
    pub fn read_note_text(&self, node: &Node, fits: impl Fn(&str) -> bool) -> Option<NoteText> {
        let id = node.id.clone();
        Some(match self.read_expanded_markdown(node)? {
            Ok(mut text) => {
                let full_length = text.len();
                while !text.is_empty() && !fits(&text) {
                    text.truncate(text.floor_char_boundary(text.len() * 7 / 8));
                }
                NoteText { id, truncated: text.len() < full_length, text: Some(text), error: None }
            }
            Err(reason) => NoteText { id, error: Some(reason.to_string()), ..NoteText::default() },
        })
    }

    /// Replaces each note card of `canvas` with a text card that has its link and the text that it displays. Once the
    /// notes exceed [`MAX_EXPORTED_NOTE_BYTES`], further cards stay links.
    pub fn insert_note_text(&self, canvas: &mut Canvas) {
        let mut total_bytes = 0;
        for node in &mut canvas.nodes {
            let mut text =
                match (total_bytes < MAX_EXPORTED_NOTE_BYTES).then(|| self.read_expanded_markdown(node)).flatten() {
                    None
                    | Some(Err(Unavailable::NotShared | Unavailable::FileNotFound | Unavailable::OutsideWorkspace)) => {
                        continue;
                    }
                    Some(result) => result.unwrap_or_else(|reason| format!("*{reason}*")),
                };
            total_bytes += text.len();
            if let Content::File { file, subpath } = &node.content {
                text = format!("[[{file}{}]]\n\n{text}", subpath.as_deref().unwrap_or_default());
            }
            node.content = Content::Text { text };
        }
    }
}

/// Removes the hidden text from the cards of `canvas`. Returns a warning if there was any.
pub(crate) fn remove_hidden_text(canvas: &mut Canvas) -> Option<String> {
    let mut card_count = 0;
    for node in &mut canvas.nodes {
        let text = match &mut node.content {
            Content::Text { text } => text,
            _ if let Some(serde_json::Value::String(text)) = node.extra.get_mut("text") => text,
            _ => continue,
        };
        protect_malformed_hidden_text(text);
        if let Some(visible) = strip_if_hidden(text) {
            (*text, card_count) = (visible.into_owned(), card_count + 1);
        }
    }
    (card_count > 0).then(|| {
        format!(
            "The comments and front matter in {}, which cards do not show, were not exported.",
            format_count(card_count, "card")
        )
    })
}

/// A `<!--` that is never closed, or a block between `---` lines that has no property, is more likely a slip than an
/// attempt to hide text, so a text export keeps it.
fn protect_malformed_hidden_text(text: &mut String) {
    let search_start = text.rfind("-->").unwrap_or(0);
    let is_hidden = |_: &usize| !notes::strip_hidden_text(text).contains("<!--");
    if let Some(offset) = text[search_start..].find("<!--").filter(is_hidden) {
        text.insert(search_start + offset, '\\');
    }
    let front_matter = &text[..text.len() - notes::strip_front_matter(text).len()];
    if front_matter.contains(char::is_alphanumeric) && !front_matter.contains(':') {
        text.insert(0, '\n');
    }
}
