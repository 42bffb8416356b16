use crate::{Audience, Effect, Operation, RequestContext, Response, Result};
use notes::Vault;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Find the file that a link refers to, by Obsidian's rules.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ResolveLinkRequest {
    /// The link's path as written, without its subpath.
    pub path: String,
    /// The vault path of the file that contains the link.
    pub from: String,
}

/// Has the vault `path` of the file, or else the reason in `error`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ResolveLinkResponse {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Response for ResolveLinkResponse {}

impl Operation for ResolveLinkRequest {
    const NAME: &str = "resolve_link";
    const EFFECT: Effect = Effect::Read;
    const AUDIENCE: Audience = Audience::Editor;
    type Response = ResolveLinkResponse;

    fn execute(self, context: &RequestContext) -> Result<ResolveLinkResponse> {
        let workspace = context.open_workspace()?;
        let result = workspace.open_vault(context.access.share_files).resolve_link(&self.path, &self.from);
        Ok(ResolveLinkResponse { error: result.as_ref().err().map(ToString::to_string), path: result.ok() })
    }
}
