use crate::export_canvas::ExportCanvasRequest;
use crate::{Audience, Effect, Operation, RequestContext, Response, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use store::name;

/// Export a canvas for the browser to download. Nothing is saved, so `save_as` and `overwrite` are ignored.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct DownloadExportRequest(pub ExportCanvasRequest);

#[derive(Debug, Serialize, JsonSchema)]
pub struct DownloadExportResponse {
    pub file_name: String,
    pub content_base64: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl Response for DownloadExportResponse {}

impl Operation for DownloadExportRequest {
    const NAME: &str = "download_export";
    const EFFECT: Effect = Effect::Read;
    const AUDIENCE: Audience = Audience::Editor;
    type Response = DownloadExportResponse;

    fn execute(self, context: &RequestContext) -> Result<DownloadExportResponse> {
        let export = self.0.convert(context)?;
        Ok(DownloadExportResponse {
            file_name: export.format.get_default_name(name::split(&self.0.filename).1),
            content_base64: BASE64_STANDARD.encode(export.bytes),
            warning: export.warning,
        })
    }
}
