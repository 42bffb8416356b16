//! The resources: a few static documents, and each canvas of the caller's workspace.

use super::hints::add_hint;
use super::limits::MAX_REPLY_BYTES;
use crate::error::{Error, code};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::{ListResourcesResult, Resource, ResourceContents, ResourceTemplate};
use serde_json::json;
use store::{StoreError, Workspace};

const FILE_PREFIX: &str = "canvas://file/";
const CURSOR_PREFIX: &str = "after:";
const JSON: &str = "application/json";
const PAGE_SIZE: usize = 500;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

struct StaticResource {
    uri: &'static str,
    name: &'static str,
    mime_type: &'static str,
    text: &'static str,
}

const STATIC_RESOURCES: &[StaticResource] = &[
    StaticResource {
        uri: "canvas://schema",
        name: "JSON Canvas schema",
        mime_type: JSON,
        text: include_str!("resources/schema.json"),
    },
    StaticResource {
        uri: "canvas://examples/basic",
        name: "Example canvas",
        mime_type: JSON,
        text: include_str!("resources/example.canvas"),
    },
    StaticResource {
        uri: super::tool::VIEWER_URI,
        name: "Canvas viewer",
        mime_type: "text/html;profile=mcp-app",
        text: include_str!("../../assets/viewer.html"),
    },
];

/// The canvas's name in a `canvas://file/` URI, as it was given.
pub fn parse_filename(uri: &str) -> Option<String> {
    Some(percent_decode_str(uri.strip_prefix(FILE_PREFIX)?).decode_utf8().ok()?.into_owned())
}

pub fn list_templates() -> Vec<ResourceTemplate> {
    vec![ResourceTemplate::new(format!("{FILE_PREFIX}{{path}}"), "Canvas file").with_mime_type(JSON)]
}

/// The cursor is the last name of the previous page, so that canvases may be created and deleted between pages.
pub fn list_resources(workspace: Option<&Workspace>, cursor: Option<String>) -> Result<ListResourcesResult, ErrorData> {
    let last_name =
        cursor.as_ref().map(|cursor| cursor.strip_prefix(CURSOR_PREFIX).ok_or_else(create_cursor_error)).transpose()?;
    let static_resources = STATIC_RESOURCES.iter().filter(|_| cursor.is_none());
    let mut resources: Vec<_> = static_resources
        .map(|resource| Resource::new(resource.uri, resource.name).with_mime_type(resource.mime_type))
        .collect();
    let mut names = workspace.map(Workspace::list_names).transpose().map_err(convert_store_error)?.unwrap_or_default();
    names.retain(|name| Some(name.as_str()) > last_name);
    let next_cursor = (names.len() > PAGE_SIZE).then(|| format!("{CURSOR_PREFIX}{}", names[PAGE_SIZE - 1]));
    resources.extend(names.into_iter().take(PAGE_SIZE).map(|name| {
        Resource::new(format!("{FILE_PREFIX}{}", utf8_percent_encode(&name, ESCAPED)), name).with_mime_type(JSON)
    }));
    let mut page = ListResourcesResult::with_all_items(resources);
    page.next_cursor = next_cursor;
    Ok(page)
}

pub fn read_resource(workspace: Option<&Workspace>, uri: &str) -> Result<ResourceContents, ErrorData> {
    if let Some(resource) = STATIC_RESOURCES.iter().find(|resource| resource.uri == uri) {
        return Ok(ResourceContents::text(resource.text, uri).with_mime_type(resource.mime_type));
    }
    let create_not_found_error = |message: String| ErrorData::resource_not_found(message, Some(json!({"uri": uri})));
    let (workspace, name) = workspace
        .zip(parse_filename(uri))
        .ok_or_else(|| create_not_found_error("There is no such resource.".into()))?;
    let snapshot = workspace.read(&name).map_err(|error| match add_hint(error.into(), "") {
        error if error.code == code::NOT_FOUND => create_not_found_error(error.message),
        error => to_protocol_error(error),
    })?;
    let (document, mut text) = (&snapshot.document, String::new());
    // A byte-order mark or a trailing comma is valid in a file, but a client needs strict JSON.
    match document.root() {
        Some(root) if serde_json::from_str::<serde::de::IgnoredAny>(document.text()).is_err() => {
            root.write_compact(&mut text)
        }
        Some(_) => text.push_str(document.text()),
        None => text.push_str("{}"),
    }
    let escapes = text.bytes().filter(|byte| matches!(byte, b'"' | b'\\' | ..b' ')).count();
    if text.len() + escapes + uri.len() + 1024 > MAX_REPLY_BYTES {
        let message =
            format!("{} is over the 8 MiB that a reply may have. read_canvas returns it in pages.", snapshot.filename);
        return Err(to_protocol_error(Error::new(code::TOO_LARGE, message)));
    }
    Ok(ResourceContents::text(text, uri).with_mime_type(JSON))
}

pub fn create_cursor_error() -> ErrorData {
    ErrorData::invalid_params("The cursor is not one that this server issued.", None)
}

pub fn convert_store_error(error: StoreError) -> ErrorData {
    to_protocol_error(error.into())
}

fn to_protocol_error(error: Error) -> ErrorData {
    ErrorData::invalid_params(error.message, Some(json!({"code": error.code, "details": error.details})))
}
