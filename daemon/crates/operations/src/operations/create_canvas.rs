use crate::additions::Additions;
use crate::note_map::{build_note_map, read_source_file};
use crate::placement::{apply_layout, layout_draft};
use crate::{
    EdgeFields, Effect, InitialLayout, NodeFields, Operation, OperationError, RequestContext, Result, WriteResponse,
};
use canvas::{Document, Kind};
use draw::convert::{self, Import, ImportOptions, Palette, SourceFormat};
use draw::layout::{Algorithm, Direction, Options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::num::NonZeroUsize;

/// Create a canvas from Mermaid or a Markdown outline in `source`, or from nodes and edges. Omit x, y, width, height and
/// sides: cards are sized and laid out in the order sent. A node needs `type` and its text (Markdown), file, url or
/// group label. `parent` is a group's id; a group may have its own `layout`. `color` is "1"-"6" or hex; `shape` is pill,
/// diamond, circle, parallelogram, document or database; an edge's `line_style` is dashed or dotted. Use the returned
/// `filename` afterwards.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CreateCanvasRequest {
    pub filename: String,
    pub nodes: Option<Vec<NodeFields>>,
    pub edges: Option<Vec<EdgeFields>>,
    pub source: Option<String>,
    pub source_format: Option<SourceFormat>,
    /// Outline levels that become cards
    pub max_depth: Option<NonZeroUsize>,
    pub palette: Option<Palette>,
    /// A note to use as `source`
    pub source_file: Option<String>,
    /// Notes to map, with those within `depth` (0) links
    pub notes: Option<Vec<String>>,
    pub depth: Option<u32>,
    /// board: groups as columns; swimlanes: groups as lanes; grid with `columns`: a table
    pub layout: Option<InitialLayout>,
    pub direction: Option<Direction>,
    pub columns: Option<usize>,
    pub title: Option<String>,
    /// Put today's date before the name (default true)
    pub date_prefix: Option<bool>,
    pub overwrite: Option<bool>,
    pub expected_revision: Option<u64>,
    pub include_canvas: Option<bool>,
}

impl CreateCanvasRequest {
    /// `defaults` with the layout and direction that the request specifies.
    fn resolve_options(&self, defaults: Options) -> Options {
        let requested = self.layout.map(Algorithm::from).filter(|&algorithm| algorithm != Algorithm::Auto);
        let algorithm = requested.or(self.columns.map(|_| Algorithm::Grid)).unwrap_or(defaults.algorithm);
        Options { algorithm, direction: self.direction.or(defaults.direction), columns: self.columns, ..defaults }
    }

    /// Also returns the notice about what the import repaired or dropped.
    fn import_source(&self, context: &RequestContext, source: &str) -> Result<(Document, Option<String>)> {
        let options = ImportOptions {
            format: self.source_format,
            name: store::name::get_stem(&self.filename),
            title: self.title.as_deref(),
            max_depth: self.max_depth.map(NonZeroUsize::get),
            palette: self.palette,
        };
        let Import { draft, options, warnings } = convert::import_source(source, &options)?;
        Ok((layout_draft(context, draft, &self.resolve_options(options))?, convert::summarize_warnings(&warnings)))
    }

    /// Replaces `notes` with `nodes` and `edges`, and `source_file` with `source`.
    fn load_notes(&mut self, context: &RequestContext) -> Result<()> {
        let names = self.notes.take().filter(|names| !names.is_empty());
        let has_elements = self.nodes.as_ref().is_some_and(|nodes| !nodes.is_empty())
            || self.edges.as_ref().is_some_and(|edges| !edges.is_empty());
        let has_other_input = has_elements || self.source.is_some();
        match (names, self.source_file.take()) {
            (None, None) => {}
            (Some(names), None) if !has_other_input => {
                let (nodes, edges) = build_note_map(context, &names, self.depth.unwrap_or(0))?;
                (self.nodes, self.edges) = (Some(nodes), Some(edges));
            }
            (None, Some(source_file)) if !has_other_input => {
                self.source = Some(read_source_file(context, &source_file)?);
            }
            _ => {
                return Err(OperationError::invalid_request(
                    "Give only one of `notes`, `source_file`, `source`, and `nodes` with `edges`.",
                ));
            }
        }
        Ok(())
    }

    fn build_document(&self, context: &RequestContext, additions: &mut Additions) -> Result<Document> {
        let empty = Document::empty();
        let mut editor = empty.edit();
        Kind::BOTH.into_iter().for_each(|kind| additions.add_to(&mut editor, kind));
        additions.release_elements();
        apply_layout(context, editor.finish()?, None, &additions.requests, &self.resolve_options(Options::default()))
    }
}

impl Operation for CreateCanvasRequest {
    const NAME: &str = "create_canvas";
    const EFFECT: Effect = Effect::DestructiveWrite;
    type Response = WriteResponse;

    fn execute(mut self, context: &RequestContext) -> Result<WriteResponse> {
        let workspace = context.open_workspace()?;
        let mut filename = workspace.parse_name(&self.filename)?;
        if self.date_prefix != Some(false) {
            filename = filename.with_date_prefix(jiff::ZonedDateTime::now().date())?;
        }
        self.load_notes(context)?;
        let (nodes, edges) = (self.nodes.take().unwrap_or_default(), self.edges.take().unwrap_or_default());
        let ((document, notice), mut generated_ids) = match &self.source {
            Some(_) if !nodes.is_empty() || !edges.is_empty() => {
                return Err(OperationError::invalid_request("Give either `source`, or `nodes` and `edges`."));
            }
            Some(source) => (self.import_source(context, source)?, Default::default()),
            None => {
                let mut additions = Additions::new(context, nodes, edges)?;
                self.title
                    .iter()
                    .filter(|title| !title.trim().is_empty())
                    .for_each(|title| additions.push_title(title));
                let document = self.build_document(context, &mut additions);
                let document = document.map_err(|error| additions.replace_generated_ids(error, ["nodes", "edges"]))?;
                let document = if self.palette == Some(Palette::Auto) { apply_palette(&document)? } else { document };
                ((document, None), additions.generated_ids)
            }
        };
        // Few callers need a new canvas's edge ids, and they would be most of the response.
        generated_ids.edges.clear();

        context.check_cancelled()?;
        let write_context = context.to_write_context(self.expected_revision);
        let committed = workspace.create(&filename, &write_context, document, self.overwrite == Some(true))?;
        let mut response = WriteResponse::for_elements(context, &committed, generated_ids, self.include_canvas)?;
        response.add_notices(notice);
        Ok(response)
    }
}

/// `document` with the palette's colour on each node that has none.
fn apply_palette(document: &Document) -> Result<Document> {
    let canvas = document.canvas();
    let mut editor = document.edit();
    for (node, color) in canvas.nodes.iter().zip(convert::choose_colors(&canvas.nodes, &canvas.parents())) {
        if let Some(color) = color {
            let fields = [("id", node.id.as_str()), ("color", color.as_str())];
            editor.update(Kind::Node, &fields.into_iter().map(|(key, value)| (key.into(), value.into())).collect());
        }
    }
    Ok(editor.finish()?)
}
