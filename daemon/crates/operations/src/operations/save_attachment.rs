use crate::{Audience, Effect, Operation, OperationError, RequestContext, Response, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use imagesize::{Compression, ImageType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use store::{ErrorKind, Workspace, find_vault_root, name, resolve_real_path};

const MAX_ATTACHMENT_BYTES: usize = 20 << 20;
/// Leaves room for a number and an extension within the 255 bytes of a file name.
const MAX_STEM_BYTES: usize = 200;
const MAX_NAME_ATTEMPTS: usize = 1000;
/// Characters that Windows rejects in a file name, or that have a meaning in a wikilink.
const RESERVED_CHARACTERS: &str = r#"/\:*?"<>|#^[]"#;

/// Store an image as a new file in the vault's attachment directory.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct SaveAttachmentRequest {
    /// The canvas that will show the image.
    pub filename: String,
    /// The image's file name. The default has a timestamp. The extension always follows the content.
    pub name: Option<String>,
    /// Base64.
    pub data: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SaveAttachmentResponse {
    /// The path in the vault, for a card's `file`.
    pub path: String,
}

impl Response for SaveAttachmentResponse {}

impl Operation for SaveAttachmentRequest {
    const NAME: &str = "save_attachment";
    const EFFECT: Effect = Effect::AdditiveWrite;
    const AUDIENCE: Audience = Audience::Editor;
    type Response = SaveAttachmentResponse;

    fn execute(self, context: &RequestContext) -> Result<SaveAttachmentResponse> {
        if self.data.len() > MAX_ATTACHMENT_BYTES.div_ceil(3) * 4 {
            return Err(OperationError::TooLarge(format!(
                "An attachment can have at most {} MiB.",
                MAX_ATTACHMENT_BYTES >> 20
            )));
        }
        let bytes = STANDARD.decode(&self.data).unwrap_or_default();
        let extension = detect_image_extension(&bytes).ok_or_else(|| {
            OperationError::invalid_argument(
                "data",
                "`data` is not a PNG, JPEG, GIF, WebP, AVIF, BMP or SVG image in Base64.",
            )
        })?;
        let workspace = context.open_workspace()?;
        let directory = find_attachment_directory(&workspace, workspace.parse_name(&self.filename)?.as_str());
        let stem = self
            .name
            .as_deref()
            .and_then(sanitize_stem)
            .unwrap_or_else(|| format!("Pasted image {}", jiff::ZonedDateTime::now().strftime("%Y%m%d%H%M%S")));
        let vault_prefix = workspace.get_vault_prefix();
        let mut number = 0;
        loop {
            let suffix = if number == 0 { String::new() } else { format!(" {number}") };
            let path = format!("{vault_prefix}{}", name::join(&directory, &format!("{stem}{suffix}.{extension}")));
            match workspace.create_attachment(&path, &bytes) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && number < MAX_NAME_ATTEMPTS => number += 1,
                result => return Ok(result.map(|()| SaveAttachmentResponse { path })?),
            }
        }
    }
}

fn detect_image_extension(bytes: &[u8]) -> Option<&'static str> {
    match imagesize::image_type(bytes) {
        Ok(ImageType::Png) => Some("png"),
        Ok(ImageType::Jpeg) => Some("jpg"),
        Ok(ImageType::Gif) => Some("gif"),
        Ok(ImageType::Webp) => Some("webp"),
        Ok(ImageType::Bmp) => Some("bmp"),
        Ok(ImageType::Heif(Compression::Av1)) => Some("avif"),
        _ => {
            let text = std::str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}').trim();
            (text.starts_with('<') && text.contains("<svg") && !text.contains("<html")).then_some("svg")
        }
    }
}

/// `file_name` without its extension and reserved characters, unless nothing usable remains.
fn sanitize_stem(file_name: &str) -> Option<String> {
    let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    let stem = stem.replace(|character: char| character.is_control() || RESERVED_CHARACTERS.contains(character), " ");
    let stem = stem[..stem.floor_char_boundary(MAX_STEM_BYTES)].trim_matches([' ', '.']);
    name::parse_relative(stem).ok()
}

/// The workspace-relative directory for the attachments of the canvas `filename`: the one that Obsidian's
/// `attachmentFolderPath` names, or the canvas's own if there is no vault or that directory is outside the workspace.
fn find_attachment_directory(workspace: &Workspace, filename: &str) -> String {
    let canvas_directory = name::split(filename).0;
    let read_setting = || {
        let root = resolve_real_path(workspace.root());
        let settings = std::fs::read_to_string(find_vault_root(&root)?.join(".obsidian/app.json")).unwrap_or_default();
        let settings: serde_json::Value =
            serde_json::from_str(settings.trim_start_matches('\u{feff}')).unwrap_or_default();
        Some(settings["attachmentFolderPath"].as_str().unwrap_or("/").to_owned())
    };
    let configured = read_setting().and_then(|setting| {
        let directory = match setting.strip_prefix("./") {
            Some(subdirectory) => name::join(canvas_directory, subdirectory),
            None => format!("{}/", setting.trim_matches('/')).strip_prefix(&workspace.get_vault_prefix())?.to_owned(),
        };
        match directory.trim_matches('/') {
            "" => Some(String::new()),
            directory => name::parse_relative(directory).ok(),
        }
    });
    configured.unwrap_or_else(|| canvas_directory.to_owned())
}
