use crate::placement::layout_draft;
use crate::{Audience, CanvasElements, Effect, Operation, RequestContext, Response, Result};
use draw::convert::{self, Import, ImportOptions, SourceFormat};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Convert Mermaid to positioned nodes and edges without writing them.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ImportDiagramRequest {
    pub source: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ImportDiagramResponse {
    pub canvas: CanvasElements,
    /// What the import repaired or could not convert.
    pub warning: Option<String>,
}

impl Response for ImportDiagramResponse {}

impl Operation for ImportDiagramRequest {
    const NAME: &str = "import_diagram";
    const EFFECT: Effect = Effect::Read;
    const AUDIENCE: Audience = Audience::Editor;
    type Response = ImportDiagramResponse;

    fn execute(self, context: &RequestContext) -> Result<ImportDiagramResponse> {
        let options = ImportOptions { format: Some(SourceFormat::Mermaid), ..ImportOptions::default() };
        let Import { draft, options, warnings } = convert::import_source(&self.source, &options)?;
        let canvas = CanvasElements::from_document(&layout_draft(context, draft, &options)?);
        Ok(ImportDiagramResponse { canvas, warning: convert::summarize_warnings(&warnings) })
    }
}
