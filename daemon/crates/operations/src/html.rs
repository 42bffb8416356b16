//! The HTML export.

use crate::card_content::CardReader;
use crate::visible::VisibleCanvas;
use crate::{CardSource, RenderedCard, RequestContext, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use draw::render::EdgeStyle;
use serde::Serialize;
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use store::{CanvasSnapshot, name};

const PAGE_TEMPLATE: &str = include_str!("../../../assets/standalone.html");
const PLACEHOLDER: &str = "<!-- The daemon puts the policy, the title and the canvas here. -->";
/// Cards whose files exceed this total show only their names.
const MAX_EMBEDDED_BYTES: usize = 64 << 20;

/// The `script-src` value that allows the inline scripts of `html` and no others.
pub fn compute_script_hashes(html: &str) -> String {
    let scripts = html.split("</script>").filter_map(|part| Some(part.split_once("<script")?.1.split_once('>')?.1));
    // Browsers normalize line endings before they hash a script, and a checkout may have changed them.
    let hashes = scripts.map(|script| BASE64_STANDARD.encode(Sha256::digest(script.replace("\r\n", "\n"))));
    hashes.map(|hash| format!("'sha256-{hash}'")).collect::<Vec<_>>().join(" ")
}

#[derive(Serialize)]
struct EmbeddedCanvas<'a> {
    /// Only the stem, so that a shared page does not reveal the directory.
    filename: &'a str,
    revision: u64,
    #[serde(flatten)]
    elements: VisibleCanvas,
    /// The images and canvases that the cards display, by vault path.
    files: Vec<(String, String)>,
    cards: Vec<(CardSource, RenderedCard)>,
}

/// A self-contained page that shows `snapshot` and loads nothing. It contains only what the cards display.
pub(crate) fn export_html(
    context: &RequestContext,
    snapshot: &CanvasSnapshot,
    edge_style: EdgeStyle,
) -> Result<String> {
    let (workspace, canvas) = (context.open_workspace()?, snapshot.document.canvas());
    let reader = CardReader::new(context, &workspace, &snapshot.filename);
    let (mut cards, mut files, mut remaining_bytes) = (Vec::new(), Vec::new(), MAX_EMBEDDED_BYTES);
    for source in canvas.nodes.iter().filter_map(CardSource::from_node).collect::<BTreeSet<_>>() {
        context.check_cancelled()?;
        // The reader of an export cannot act on a message about --share-files, so such a card shows only its name.
        if remaining_bytes > 0 && source.file.as_ref().is_none_or(|file| reader.vault.is_shared(file)) {
            let card = reader.render_card(&source, remaining_bytes);
            remaining_bytes = remaining_bytes.saturating_sub(card.html.as_ref().map_or(0, String::len));
            cards.push((source, card));
        }
    }
    for path in reader.list_displayed_files(&canvas) {
        context.check_cancelled()?;
        if let Ok(content) = reader.read_displayed_file(context, &path, remaining_bytes) {
            remaining_bytes = remaining_bytes.saturating_sub(content.len());
            files.push((path, content));
        }
    }
    let (filename, elements) =
        (name::get_stem(&snapshot.filename), VisibleCanvas::new(context, &snapshot.document, edge_style));
    let embedded = EmbeddedCanvas { filename, revision: snapshot.revision, elements, files, cards };
    // Only `<` can end a script or a title, and in JSON it occurs only inside strings.
    let json = serde_json::to_string(&embedded).expect("it has only string keys").replace('<', "\\u003c");
    let title = name::get_stem(&snapshot.filename).replace('&', "&amp;").replace('<', "&lt;");
    let policy = format!(
        "default-src 'none'; script-src {}; style-src 'unsafe-inline'; img-src data:; font-src data:; base-uri 'none'; \
         form-action 'none'",
        compute_script_hashes(PAGE_TEMPLATE)
    );
    let head = format!(
        r#"<meta http-equiv="Content-Security-Policy" content="{policy}"><title>{title}</title><script type="application/json" id="canvas">{json}</script>"#
    );
    Ok(PAGE_TEMPLATE.replacen(PLACEHOLDER, &head, 1))
}
