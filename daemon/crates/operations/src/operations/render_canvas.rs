use crate::card_content::describe_unshared_files;
use crate::edge_ids::EdgeIdResolver;
use crate::renderer::CanvasRenderer;
use crate::warnings::{find_warnings, summarize_warnings};
use crate::write::join_notices;
use crate::{Effect, Operation, RequestContext, Response, Result};
use draw::lint::Warning;
use draw::render::{self, EdgeStyle, Limits, Options, Rendering, Theme};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Models scale a larger image down to about this many pixels.
const DEFAULT_SIDE: u32 = 1600;
/// More warnings than this are summarized in the text form.
const MAX_LISTED_WARNINGS: usize = 8;
const MAX_TEXT_BYTES: usize = 8_000;
/// Below this scale, card text is under 8 px.
const MIN_READABLE_SCALE: f64 = 0.5;

/// See a canvas as a PNG, with a list of what is wrong with its layout.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct RenderCanvasRequest {
    pub filename: String,
    /// Zoom in on these nodes or edges
    pub ids: Option<Vec<String>>,
    pub theme: Option<Theme>,
    pub edge_style: Option<EdgeStyle>,
    /// Longer side in px (1600)
    #[schemars(range(min = 16))]
    pub max_size: Option<u32>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RenderCanvasResponse {
    pub filename: String,
    pub revision: u64,
    pub width: u32,
    pub height: u32,
    /// Image pixels for each canvas pixel.
    pub scale: f64,
    #[schemars(with = "Vec<serde_json::Value>")]
    pub warnings: Vec<Warning>,
    /// What could not be drawn as requested, such as characters that no installed font has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
    #[serde(skip)]
    pub png: Vec<u8>,
}

impl Response for RenderCanvasResponse {
    fn to_text(&self) -> Option<String> {
        let Self { filename, revision, width, height, scale, warnings, .. } = self;
        let mut lines =
            vec![format!("{filename}, revision {revision}: {width} x {height} px at {:.0}%.", scale * 100.0)];
        if *scale < MIN_READABLE_SCALE {
            lines.push("Text is hard to read at this size. Give ids to zoom in.".into());
        }
        lines.extend(self.notice.clone());
        match summarize_warnings(warnings) {
            None => lines.push("No layout problems.".into()),
            Some(summary) if warnings.len() > MAX_LISTED_WARNINGS => {
                lines.push(summary + " validate_canvas lists them.")
            }
            Some(_) => lines.extend(warnings.iter().map(|warning| format!("- {} {}", warning.message, warning.remedy))),
        }
        let mut text = lines.join("\n");
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        Some(text)
    }

    fn take_png(&mut self) -> Option<Vec<u8>> {
        Some(std::mem::take(&mut self.png))
    }
}

impl Operation for RenderCanvasRequest {
    const NAME: &str = "render_canvas";
    const EFFECT: Effect = Effect::Read;
    type Response = RenderCanvasResponse;

    fn execute(self, context: &RequestContext) -> Result<RenderCanvasResponse> {
        let snapshot = context.read_snapshot(&self.filename, None)?;
        let ids = EdgeIdResolver::new(&snapshot.document).resolve_ids(&self.ids.unwrap_or_default())?;
        let max_side = self.max_size.unwrap_or(DEFAULT_SIDE).min(context.limits.max_image_side);
        let (theme, edge_style) = (self.theme.unwrap_or_default(), self.edge_style.unwrap_or_default());
        let renderer = CanvasRenderer {
            context,
            snapshot: &snapshot,
            options: Options { theme, edge_style, ids: &ids, ..Options::default() },
        };
        let (canvas, limits) =
            (snapshot.document.canvas(), Limits { max_side, max_bytes: context.limits.max_payload_bytes });
        let Rendering { content: image, warnings: notices } =
            renderer.render(|options| Ok(render::render_png(&canvas, options, limits)?))?;
        let visible_nodes = (!ids.is_empty()).then_some(&image.node_indices[..]);
        Ok(RenderCanvasResponse {
            warnings: find_warnings(context, &snapshot.filename, &canvas, visible_nodes)?,
            filename: snapshot.filename.to_string(),
            revision: snapshot.revision,
            width: image.width,
            height: image.height,
            scale: image.scale,
            notice: join_notices(
                notices.into_iter().chain(describe_unshared_files(
                    context,
                    image.node_indices.iter().map(|&index| &canvas.nodes[index]),
                )),
            ),
            png: image.bytes,
        })
    }
}
