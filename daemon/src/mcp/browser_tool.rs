//! A tool that is not an operation, because it waits for a browser tab.

use crate::browser::Bridge;
use crate::error::Result;
use futures::future::BoxFuture;
use operations::schema::InputSchema;
use operations::{Access, Effect, Output, RequestContext};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use std::sync::{Arc, LazyLock};

/// The value of `--tools` that enables a browser tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Set {
    Canvas,
    Map,
    Both,
}

pub type BrowserHandler =
    dyn Fn(Arc<Bridge>, RequestContext, &str, &InputSchema) -> Result<BoxFuture<'static, Result<Output>>> + Send + Sync;

/// A tool that waits for a browser tab.
pub struct BrowserTool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    set: Set,
    pub input_schema: LazyLock<InputSchema>,
    pub handler: Box<BrowserHandler>,
}

impl BrowserTool {
    pub fn new<Request: DeserializeOwned + JsonSchema, Pending: Future<Output = Result<Output>> + Send + 'static>(
        name: &'static str,
        effect: Effect,
        set: Set,
        description: &'static str,
        handle: impl Fn(Arc<Bridge>, RequestContext, Request) -> Pending + Send + Sync + 'static,
    ) -> Self {
        let handler: Box<BrowserHandler> = Box::new(move |bridge, context, arguments, schema| {
            Ok(Box::pin(handle(bridge, context, schema.parse(arguments)?)))
        });
        Self { name, description, effect, set, input_schema: LazyLock::new(InputSchema::for_type::<Request>), handler }
    }

    pub fn is_available(&self, access: &Access) -> bool {
        match self.set {
            Set::Canvas => access.tools.canvas,
            Set::Map => access.tools.map,
            Set::Both => true,
        }
    }
}
