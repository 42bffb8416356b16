//! What the cards of one canvas display: their HTML, and the files that they show.

use crate::visible::{VisibleCanvas, get_card_text};
use crate::{OperationError, RequestContext, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use canvas::{Canvas, Content, Document, Node};
use draw::render::EdgeStyle;
use notes::{Block, Embed, EmbedContent, FileKind, Target, Unavailable, Vault};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use store::{Workspace, WorkspaceVault};

/// Formulas, diagrams and highlighting beyond this much HTML in one card are replaced by their source.
const MAX_CARD_HTML_BYTES: usize = 8 << 20;

// A text card's `text`, or a note card's `file` and `subpath`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct CardSource {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subpath: Option<String>,
}

impl CardSource {
    /// Returns `None` for a node that shows no Markdown, or only a line of plain text. Hidden text is removed.
    pub(crate) fn from_node(node: &Node) -> Option<Self> {
        if let Content::File { file, subpath } = &node.content {
            let subpath = Some(subpath.clone().unwrap_or_default());
            return (FileKind::from_path(file) == FileKind::Note).then(|| Self {
                text: None,
                file: Some(file.clone()),
                subpath,
            });
        }
        let text = get_card_text(node).filter(|text| !notes::is_plain_line(text))?;
        Some(Self { text: Some(notes::strip_hidden_text(text).into()), ..Self::default() })
    }

    pub(crate) fn to_visible(&self) -> Self {
        Self { text: self.text.as_deref().map(|text| notes::strip_hidden_text(text).into()), ..self.clone() }
    }
}

/// Has `html`, or else in `error` the reason why the card's note cannot be displayed.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct RenderedCard {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub html: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Reads the content of cards with the permissions of one request.
pub(crate) struct CardReader<'a> {
    pub vault: WorkspaceVault<'a>,
    filename: &'a str,
}

impl<'a> CardReader<'a> {
    pub fn new(context: &RequestContext, workspace: &'a Workspace, filename: &'a str) -> Self {
        Self { vault: workspace.open_vault(context.access.share_files), filename }
    }

    /// Finding the vault's root takes system calls, which a request without links should not pay for.
    pub fn get_canvas_path(&self) -> String {
        self.vault.to_vault_path(self.filename)
    }

    fn load_blocks(&self, source: &CardSource) -> std::result::Result<Vec<Block>, Unavailable> {
        match &source.file {
            Some(file) if FileKind::from_path(file) != FileKind::Note => Err(Unavailable::Unreadable),
            Some(file) => notes::load_note_blocks(&self.vault, file, source.subpath.as_deref().unwrap_or_default()),
            None => Ok(notes::load_text_blocks(
                &self.vault,
                source.text.as_deref().unwrap_or_default(),
                &self.get_canvas_path(),
            )),
        }
    }

    pub fn render_card(&self, source: &CardSource, max_bytes: usize) -> RenderedCard {
        match self.load_blocks(source) {
            Ok(blocks) => RenderedCard::from_blocks(&blocks, max_bytes),
            Err(reason) => RenderedCard { html: None, error: Some(reason.to_string()) },
        }
    }

    /// Returns the vault paths of the images and canvases that `canvas` displays, in cards, embeds and backgrounds.
    pub fn list_displayed_files(&self, canvas: &Canvas) -> BTreeSet<String> {
        let mut paths: BTreeSet<String> = canvas.nodes.iter().filter_map(get_file_path).map(str::to_owned).collect();
        let sources: BTreeSet<CardSource> = canvas.nodes.iter().filter_map(CardSource::from_node).collect();
        for block in sources.iter().flat_map(|source| self.load_blocks(source).unwrap_or_default()) {
            block.walk(&mut |block| {
                if let Block::Embed(Embed { content: EmbedContent::File { path }, .. }) = block {
                    paths.insert(path.clone());
                }
            });
        }
        paths.retain(|path| matches!(FileKind::from_path(path), FileKind::Image | FileKind::Canvas));
        paths
    }

    /// Returns an image as a `data:` URL, or the visible part of a canvas as JSON.
    pub fn read_displayed_file(&self, context: &RequestContext, path: &str, max_bytes: usize) -> Result<String> {
        let to_error = |reason| OperationError::FileUnavailable { path: path.to_owned(), reason };
        let bytes = self.vault.read_file(path).map_err(to_error)?;
        if bytes.len() > max_bytes {
            return Err(to_error(Unavailable::TooLarge));
        }
        if FileKind::from_path(path) == FileKind::Image {
            return Ok(format!("data:{};base64,{}", notes::get_media_type(path), BASE64_STANDARD.encode(bytes)));
        }
        let document = Document::from_bytes(bytes).map_err(|_| to_error(Unavailable::Unreadable))?;
        Ok(serde_json::to_string(&VisibleCanvas::new(context, &document, EdgeStyle::Curved))
            .expect("it has only string keys"))
    }
}

impl RenderedCard {
    pub(crate) fn from_blocks(blocks: &[Block], max_bytes: usize) -> Self {
        Self { html: Some(draw::card_html::render_card_html(blocks, max_bytes.min(MAX_CARD_HTML_BYTES))), error: None }
    }
}

/// Renders the leading `sources` until their HTML exceeds a third of the payload limit, and at least one. `render`
/// receives the same limit for one card, which leaves a margin for JSON escapes.
pub(crate) fn render_card_page(
    context: &RequestContext,
    sources: &[CardSource],
    render: impl Fn(&CardSource, usize) -> RenderedCard,
) -> Vec<RenderedCard> {
    let max_bytes = (context.limits.max_payload_bytes / 3).min(MAX_CARD_HTML_BYTES);
    let (mut cards, mut total_bytes) = (Vec::new(), 0);
    for source in sources {
        if total_bytes > max_bytes || context.cancellation.is_cancelled() {
            break;
        }
        let card = render(source, max_bytes);
        total_bytes += card.html.as_ref().map_or(0, String::len);
        cards.push(card);
    }
    cards
}

/// Returns the vault path of a file card's file or a group's background.
pub(crate) fn get_file_path(node: &Node) -> Option<&str> {
    let (Content::File { file, .. } | Content::Group { background: Some(file), .. }) = &node.content else {
        return None;
    };
    Some(file)
}

/// Says which flag would display the notes and images of `nodes`, if the caller lacks it and there are any.
pub(crate) fn describe_unshared_files<'a>(
    context: &RequestContext,
    nodes: impl Iterator<Item = &'a Node>,
) -> Option<String> {
    if context.access.share_files {
        return None;
    }
    let shows_unshared_file = |node: &&Node| {
        let mut has_file = get_file_path(node)
            .is_some_and(|path| matches!(FileKind::from_path(path), FileKind::Note | FileKind::Image));
        let text = get_card_text(node).filter(|text| text.contains("![") || text.contains("<img"));
        for block in notes::parse_prefix(text.unwrap_or_default(), notes::MAX_DISPLAYED_BYTES) {
            block.walk(&mut |block| {
                has_file |= matches!(block, Block::Embed(Embed { target: Target::File { path, .. }, .. }) if FileKind::from_path(path) != FileKind::Canvas);
            });
        }
        has_file
    };
    let count = nodes.filter(shows_unshared_file).count();
    let cards = store::summary::format_count(count, "card");
    (count > 0).then(|| format!("Notes and images appear only by name in {cards}. The user can share them by starting this client with --share-files."))
}
