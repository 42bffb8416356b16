//! The MCP tools: every operation in the registry, and the tools that wait for a browser tab.

use super::browser_tool::BrowserTool;
use super::hints::add_hint;
use super::tools::BROWSER_TOOLS;
use crate::browser::Bridge;
use crate::error::Result;
use canvas::Json;
use operations::create_canvas::CreateCanvasRequest;
use operations::edit_canvas::EditCanvasRequest;
use operations::layout_canvas::LayoutCanvasRequest;
use operations::read_canvas::ReadCanvasRequest;
use operations::schema::{InputSchema, Schema, get_properties};
use operations::{Access, Audience, Descriptor, Effect, OPERATIONS, Operation, Output, RequestContext};
use rmcp::model::{self, MetaObject, ToolAnnotations};
use serde_json::{Map, json};
use std::sync::Arc;

pub const VIEWER_URI: &str = "ui://canvas/viewer.html";

/// Hosts that support MCP Apps show the results of these operations in the inline viewer.
const VIEWER_OPERATIONS: [&str; 4] =
    [CreateCanvasRequest::NAME, EditCanvasRequest::NAME, ReadCanvasRequest::NAME, LayoutCanvasRequest::NAME];

pub(super) enum Tool {
    Operation(&'static Descriptor),
    Browser(&'static BrowserTool),
}

impl Tool {
    /// `undo` and `redo` are both operations and map tools. The map tool takes a call that names a page and no canvas.
    pub fn find(access: &Access, name: &str, arguments: &str) -> Option<Self> {
        let operation = operations::find_operation(access, name).filter(|found| found.audience != Audience::Editor);
        let find_browser_tool = || BROWSER_TOOLS.iter().find(|tool| tool.name == name && tool.is_available(access));
        let is_for_page = || {
            let targets = Json::parse(arguments).map(|object| object.pick(["browser_session_id", "filename"]));
            targets.map(|targets| targets.map(|target| target.is_some_and(|value| !value.is_null())))
                == Some([true, false])
        };
        let browser_tool = find_browser_tool().filter(|_| operation.is_none() || is_for_page());
        browser_tool.map(Self::Browser).or(operation.map(Self::Operation))
    }

    /// Must run on a multi-threaded runtime.
    pub async fn call(self, bridge: &Arc<Bridge>, context: RequestContext, arguments: Arc<str>) -> Result<Output> {
        match self {
            // Moving the worker's other tasks to another thread, rather than this call, saves two thread switches.
            Self::Operation(operation) => {
                let is_agent = matches!(context.client.author, store::Author::Agent(_));
                let outcome = tokio::task::block_in_place(|| operation.call(&context, arguments));
                outcome.map_err(|error| if is_agent { add_hint(error, operation.name) } else { error.into() })
            }
            Self::Browser(tool) => {
                if tool.effect.is_write() {
                    context.access.require_writable()?;
                }
                (tool.handler)(bridge.clone(), context, &arguments, &tool.input_schema)?.await
            }
        }
    }
}

fn describe_tool(
    access: &Access,
    name: &'static str,
    effect: Effect,
    description: &'static str,
    schema: &Schema,
) -> model::Tool {
    let annotations = match effect {
        Effect::Read => ToolAnnotations::new().read_only(true),
        Effect::OptionalWrite if access.read_only => ToolAnnotations::new().read_only(true),
        effect => ToolAnnotations::new().read_only(false).destructive(effect != Effect::AdditiveWrite),
    };
    let mut tool = model::Tool::new(name, description, schema.clone());
    tool.annotations = Some(annotations.open_world(false));
    tool
}

fn describe_operation(access: &Access, operation: &'static Descriptor) -> model::Tool {
    let InputSchema { description, json: schema, .. } = &*operation.input_schema;
    let mut tool = describe_tool(access, operation.name, operation.effect, description, schema);
    let mut ui = VIEWER_OPERATIONS.contains(&operation.name).then(|| json!({"resourceUri": VIEWER_URI}));
    if operation.audience == Audience::InlineViewer {
        // The host hides it from the model, and the viewer needs no schema.
        tool.input_schema =
            Arc::new(Map::from_iter([("type".into(), "object".into()), ("properties".into(), json!({}))]));
        ui = Some(json!({"visibility": ["app"]}));
    }
    tool.meta = ui.map(|ui| MetaObject(Map::from_iter([("ui".into(), ui)])));
    tool
}

/// The tools that `access` may call. An operation and a map tool with the same name are listed as one.
pub(super) fn list_tools(access: &Access, supports_apps: bool) -> Vec<model::Tool> {
    let is_permitted = |effect: Effect| !(access.read_only && effect.is_write());
    let is_listed = |operation: &&Descriptor| {
        (operation.is_available)(access)
            && is_permitted(operation.effect)
            && (operation.audience == Audience::Everyone
                || operation.audience == Audience::InlineViewer && supports_apps)
    };
    let mut tools: Vec<_> =
        OPERATIONS.iter().filter(is_listed).map(|found| describe_operation(access, found)).collect();
    for tool in BROWSER_TOOLS.iter().filter(|tool| tool.is_available(access) && is_permitted(tool.effect)) {
        match tools.iter_mut().find(|listed| listed.name == tool.name) {
            Some(listed) => {
                listed.input_schema = Arc::new(merge_schemas(&listed.input_schema, &tool.input_schema.json));
                listed.description =
                    listed.description.take().map(|first| format!("{first} {}", tool.description).into());
            }
            None => {
                tools.push(describe_tool(access, tool.name, tool.effect, tool.description, &tool.input_schema.json))
            }
        }
    }
    tools
}

/// A schema that accepts the arguments of `first` and those of `second`, and requires none.
fn merge_schemas(first: &Schema, second: &Schema) -> Schema {
    let mut properties = Map::new();
    for (name, property) in get_properties(first).chain(get_properties(second)) {
        properties.entry(name).or_insert_with(|| property.clone());
    }
    Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())])
}

#[cfg(test)]
mod tests {
    use super::*;
    use canvasd_config::ToolSets;
    use serde_json::Value;

    fn list_all_tools(map: bool) -> Vec<model::Tool> {
        list_tools(
            &Access { tools: ToolSets { canvas: true, map, notes: false }, ..Access::unrestricted("/".into()) },
            true,
        )
    }

    /// Each rule is something that a real client or model API rejects.
    fn assert_portable(schema: &Value, path: &str) {
        let schema = schema.as_object().unwrap_or_else(|| panic!("{path} is a boolean schema"));
        for key in ["$ref", "$defs", "oneOf", "anyOf", "allOf", "prefixItems", "format", "const"] {
            assert!(!schema.contains_key(key), "{path} has {key}");
        }
        let type_name = schema.get("type").and_then(Value::as_str).unwrap_or_else(|| panic!("{path} needs one type"));
        if type_name == "array" {
            assert_portable(schema.get("items").unwrap_or_else(|| panic!("{path} needs items")), &format!("{path}[]"));
        }
        for (name, property) in get_properties(schema) {
            assert_portable(property, &format!("{path}.{name}"));
        }
    }

    #[test]
    fn every_client_accepts_the_schemas() {
        for tool in list_all_tools(true).into_iter().chain(list_all_tools(false)) {
            assert_eq!(tool.input_schema["type"], "object");
            assert_portable(&tool.schema_as_json_value(), &tool.name);
            assert!(tool.description.unwrap().len() < 2048, "clients truncate the description of {}", tool.name);
        }
    }

    #[test]
    fn the_list_stays_within_its_budget() {
        for (map, budget) in [(false, 17_000), (true, 25_000)] {
            let sizes: Vec<_> =
                list_all_tools(map).into_iter().map(|tool| (json!(tool).to_string().len() + 1, tool.name)).collect();
            let total: usize = sizes.iter().map(|(size, _)| size).sum();
            assert!(total + 100 < budget, "{total} bytes of {budget}: {sizes:?}");
        }
    }
}
