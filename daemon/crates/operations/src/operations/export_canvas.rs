use crate::card_content::{CardReader, describe_unshared_files};
use crate::edge_ids::EdgeIdResolver;
use crate::note_text::remove_hidden_text;
use crate::renderer::CanvasRenderer;
use crate::write::join_notices;
use crate::{
    Effect, Operation, OperationError, RequestContext, Response, ResponseLimits, Result, html, html_slides,
    serialize_elements,
};
use canvas::{Canvas, Document, Kind};
use draw::render::{self, EdgeStyle, Limits, Options, Rendering, Theme};
use draw::{convert, size};
use foldhash::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;
use store::{CanvasSnapshot, StoreError, Workspace, name};

/// Export a canvas. Returns the content, or the path when saved; png, pdf, html and a large svg are saved.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ExportCanvasRequest {
    pub filename: String,
    pub format: ExportFormat,
    /// Path in the root directory to save to
    pub save_as: Option<String>,
    /// Let save_as replace a file
    pub overwrite: Option<bool>,
    pub theme: Option<Theme>,
    pub edge_style: Option<EdgeStyle>,
    /// Only these nodes, with group members
    pub ids: Option<Vec<String>>,
    /// pdf, html: a slide per top-level group
    pub pages: Option<Pages>,
    #[schemars(range(min = 0.01))]
    pub scale: Option<f64>,
    pub background: Option<Background>,
    // Counts the bytes of the content.
    pub offset: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    #[serde(alias = "md")]
    Markdown,
    Svg,
    Png,
    Mermaid,
    Html,
    Pdf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pages {
    Groups,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Background {
    Theme,
    Transparent,
}

/// Below this scale, card text in a PNG is under 6 px.
const MIN_READABLE_SCALE: f64 = 0.375;

/// Each format's file extension and media type.
const FILE_TYPES: [(ExportFormat, &str, &str); 6] = [
    (ExportFormat::Markdown, "md", "text/markdown"),
    (ExportFormat::Svg, "svg", "image/svg+xml"),
    (ExportFormat::Png, "png", "image/png"),
    (ExportFormat::Mermaid, "mmd", "text/vnd.mermaid"),
    (ExportFormat::Html, "html", "text/html"),
    (ExportFormat::Pdf, "pdf", "application/pdf"),
];

impl ExportFormat {
    pub fn from_extension_of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        FILE_TYPES.iter().find(|(_, known, _)| extension.eq_ignore_ascii_case(known)).map(|(format, ..)| *format)
    }

    pub fn extension(self) -> &'static str {
        FILE_TYPES[self as usize].1
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Png | Self::Pdf)
    }

    /// The default name of an export of the canvas `filename`.
    pub fn get_default_name(self, filename: &str) -> String {
        name::join(name::split(filename).0, &format!("{}.{}", name::get_stem(filename), self.extension()))
    }
}

/// Has `path` if the export was saved, and otherwise `content`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ExportCanvasResponse {
    pub format: ExportFormat,
    pub mime_type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// The `offset` of the rest of the content.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A copy of the file that was replaced, unless that was an unmodified earlier export.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup_path: Option<String>,
    /// What the export does not show or could not represent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl Response for ExportCanvasResponse {}

/// A canvas in another format, before it is returned or saved.
pub struct Export {
    pub format: ExportFormat,
    pub bytes: Vec<u8>,
    pub warning: Option<String>,
}

impl Export {
    /// Renders `canvas` as an SVG, a PNG or a one-page PDF. Any other `format` is an error.
    pub fn render_image(format: ExportFormat, title: &str, canvas: &Canvas, options: &Options) -> Result<Self> {
        let Rendering { content: bytes, warnings } = match format {
            ExportFormat::Svg => render::render_svg(canvas, options)?.map(String::into_bytes),
            ExportFormat::Pdf => render::render_pdf(title, canvas, options)?,
            ExportFormat::Png => {
                let limits = Limits { max_side: ResponseLimits::NONE.max_image_side, max_bytes: usize::MAX };
                let mut rendering = render::render_png(canvas, options, limits)?;
                if options.scale.is_none() && rendering.content.scale < MIN_READABLE_SCALE {
                    rendering.warnings.push("The canvas is too large for readable text in a PNG. Export an SVG or a PDF, or select fewer nodes.".into());
                }
                rendering.map(|png| png.bytes)
            }
            _ => return Err(OperationError::invalid_argument("format", "must be svg, png or pdf")),
        };
        Ok(Self { format, bytes, warning: join_notices(warnings) })
    }

    /// Saves the export as `filename` in `workspace`, which need not be the canvas's.
    pub fn save(self, workspace: &Workspace, filename: &str, overwrite: bool) -> Result<ExportCanvasResponse> {
        let saved = workspace.save_export(filename, &self.bytes, overwrite).map_err(|error| match error {
            StoreError::AlreadyExists { filename } => {
                OperationError::ExportExists { path: workspace.to_absolute_path(&filename), filename }
            }
            error => error.into(),
        })?;
        let [path, backup_path] = [Some(saved.path), saved.backup_path].map(|path| Some(path?.display().to_string()));
        Ok(ExportCanvasResponse { path, backup_path, ..self.to_empty_response() })
    }

    pub fn into_inline_response(self) -> ExportCanvasResponse {
        ExportCanvasResponse { content: Some(String::from_utf8_lossy(&self.bytes).into()), ..self.to_empty_response() }
    }

    fn to_empty_response(&self) -> ExportCanvasResponse {
        let (format, mime_type) = (self.format, FILE_TYPES[self.format as usize].2);
        ExportCanvasResponse {
            format,
            mime_type,
            content: None,
            next_offset: None,
            path: None,
            backup_path: None,
            warning: self.warning.clone(),
        }
    }
}

impl ExportCanvasRequest {
    /// Converts the canvas, and ignores `save_as` and `overwrite`.
    pub fn convert(&self, context: &RequestContext) -> Result<Export> {
        self.convert_snapshot(context, &context.read_snapshot(&self.filename, None)?)
    }

    fn convert_snapshot(&self, context: &RequestContext, snapshot: &CanvasSnapshot) -> Result<Export> {
        self.validate_options()?;
        let ids = EdgeIdResolver::new(&snapshot.document).resolve_ids(self.ids.as_deref().unwrap_or_default())?;
        let snapshot = &select_elements(snapshot, &ids)?;
        let (format, title, canvas) = (self.format, name::get_stem(&snapshot.filename), snapshot.document.canvas());
        let options = Options {
            theme: self.theme.unwrap_or_default(),
            edge_style: self.edge_style.unwrap_or_default(),
            is_transparent: self.background == Some(Background::Transparent),
            scale: self.scale,
            ..Options::default()
        };
        let unshared_files =
            describe_unshared_files(context, canvas.nodes.iter()).filter(|_| format != ExportFormat::Mermaid);
        let create_text_export = |text: String, warning: Option<String>| Export {
            format,
            bytes: text.into_bytes(),
            warning: join_notices(warning.into_iter().chain(unshared_files.clone())),
        };
        let create_slide_export = |slides: Rendering<Vec<u8>>| Export {
            format,
            bytes: slides.content,
            warning: join_notices(slides.warnings),
        };
        let renderer = CanvasRenderer { context, snapshot, options };
        let mut export = match (format, self.pages) {
            (ExportFormat::Markdown | ExportFormat::Mermaid, _) => {
                let mut canvas = Canvas::clone(&canvas);
                let hidden_text = remove_hidden_text(&mut canvas);
                let export = if format == ExportFormat::Mermaid {
                    convert::to_mermaid(&canvas)
                } else {
                    CardReader::new(context, &*context.open_workspace()?, &snapshot.filename)
                        .insert_note_text(&mut canvas);
                    convert::to_markdown(title, &canvas)
                };
                return Ok(create_text_export(
                    export.text,
                    join_notices(convert::summarize_warnings(&export.warnings).into_iter().chain(hidden_text)),
                ));
            }
            (ExportFormat::Html, None) => {
                return Ok(create_text_export(html::export_html(context, snapshot, options.edge_style)?, None));
            }
            (ExportFormat::Html, Some(Pages::Groups)) => {
                let slides = renderer.render(|options| Ok(render::render_svg_slides(&canvas, options)?))?;
                create_slide_export(slides.map(|slides| html_slides::build_slides_page(title, &slides).into_bytes()))
            }
            (_, Some(Pages::Groups)) => {
                create_slide_export(renderer.render(|options| Ok(render::render_pdf_slides(title, &canvas, options)?))?)
            }
            (_, None) => renderer.render(|options| Export::render_image(format, title, &canvas, options))?,
        };
        export.warning =
            join_notices(export.warning.into_iter().chain(describe_clipped_text(&canvas)).chain(unshared_files));
        Ok(export)
    }

    fn validate_options(&self) -> Result<()> {
        if self.pages.is_some() && !matches!(self.format, ExportFormat::Pdf | ExportFormat::Html) {
            return Err(OperationError::invalid_argument("pages", "applies only to the formats pdf and html"));
        }
        if self.scale.is_some_and(|scale| !(0.01..).contains(&scale)) {
            return Err(OperationError::invalid_argument("scale", "must be at least 0.01"));
        }
        Ok(())
    }

    /// `save_as` as a name in `workspace`. The format's extension is appended to any other, so that an export never
    /// becomes a canvas or a script.
    fn parse_output_name(&self, workspace: &Workspace, save_as: &str) -> Result<String> {
        let name = name::parse_relative(workspace.to_relative_name(Path::new(save_as)).as_deref().unwrap_or(save_as))
            .map_err(|error| OperationError::invalid_argument("save_as", error.to_string()))?;
        let has_extension = ExportFormat::from_extension_of(Path::new(&name)) == Some(self.format);
        Ok(if has_extension { name } else { format!("{name}.{}", self.format.extension()) })
    }
}

impl Operation for ExportCanvasRequest {
    const NAME: &str = "export_canvas";
    const EFFECT: Effect = Effect::OptionalWrite;
    type Response = ExportCanvasResponse;

    fn execute(self, context: &RequestContext) -> Result<ExportCanvasResponse> {
        let (workspace, snapshot) = (context.open_workspace()?, context.read_snapshot(&self.filename, None)?);
        let save_as = self.save_as.as_ref().map(|save_as| self.parse_output_name(&workspace, save_as)).transpose()?;
        let must_save = save_as.is_some() || self.format.is_binary();
        if must_save {
            context.access.require_writable()?;
        }
        let export = self.convert_snapshot(context, &snapshot)?;
        if !must_save {
            let (offset, text) = (self.offset.unwrap_or(0), String::from_utf8_lossy(&export.bytes));
            let (page, next_offset) = context.limits.default_page.take_text(&text, offset);
            // A part of an SVG or of an HTML page is of no use, so the file is saved where that is allowed.
            let is_pageable =
                matches!(self.format, ExportFormat::Markdown | ExportFormat::Mermaid) || self.offset.is_some();
            if next_offset.is_none() || is_pageable || context.access.read_only {
                let mut response =
                    ExportCanvasResponse { content: Some(page.into()), next_offset, ..export.to_empty_response() };
                let paging = next_offset
                    .map(|next| format!("This is a part of the export. Continue with offset {next}, or use save_as."));
                response.warning = join_notices(response.warning.into_iter().chain(paging));
                return Ok(response);
            }
        }
        let output_name = save_as.unwrap_or_else(|| self.format.get_default_name(&snapshot.filename));
        export.save(&workspace, &output_name, self.overwrite == Some(true))
    }
}

/// Returns `snapshot` reduced to the selection that `ids` names, or all of it if `ids` is empty.
fn select_elements(snapshot: &CanvasSnapshot, ids: &[String]) -> Result<CanvasSnapshot> {
    if ids.is_empty() {
        return Ok(snapshot.clone());
    }
    let document = &snapshot.document;
    let selection = render::extract_selection(&document.canvas(), ids)?;
    let selected_ids: [HashSet<&str>; 2] = [
        selection.nodes.iter().map(|node| &*node.id).collect(),
        selection.edges.iter().map(|edge| &*edge.id).collect(),
    ];
    let [nodes, edges] = Kind::BOTH.map(|kind| {
        let is_selected = |&index: &usize| {
            let [id] = document.element(kind, index).pick(["id"]);
            id.is_some_and(|id| selected_ids[kind as usize].contains(&*id.as_str().unwrap_or(id.source().into())))
        };
        serialize_elements(document, kind, (0..document.count(kind)).filter(is_selected))
    });
    let document = Document::parse(format!(r#"{{"nodes":{nodes},"edges":{edges}}}"#))
        .expect("the elements come from a parsed canvas");
    Ok(CanvasSnapshot { document: Arc::new(document), ..snapshot.clone() })
}

/// Names the first few cards that are too small for their text, which an image cuts off.
fn describe_clipped_text(canvas: &Canvas) -> Option<String> {
    const MAX_LISTED_IDS: usize = 5;
    let mut clipped = canvas.nodes.iter().filter(|node| size::compute_required_height(node).is_some());
    let ids: Vec<_> = clipped
        .by_ref()
        .take(MAX_LISTED_IDS)
        .map(|node| format!("{:?}", name::truncate_for_message(&node.id)))
        .collect();
    let others = if clipped.next().is_some() { " and others" } else { "" };
    (!ids.is_empty()).then(|| {
        format!(
            "The text of {}{others} is clipped. Lay the canvas out with fit_text to enlarge the cards.",
            ids.join(", ")
        )
    })
}
