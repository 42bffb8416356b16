//! Reads the files and the JSON that a command is given.

use crate::error::{Error, Result, code};
use canvas::Document;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use operations::schema::InputSchema;
use operations::{JsonObject, Operation};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use store::{CanvasName, StoreError};

/// Up to `max_bytes` and one more of the file at `path`, or of standard input for `-`.
fn read_bytes(path: &Path, max_bytes: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read_limited_bytes = |reader: &mut dyn Read| reader.take(max_bytes as u64 + 1).read_to_end(&mut bytes);
    if path == "-" {
        read_limited_bytes(&mut io::stdin())
    } else {
        File::open(path).and_then(|mut file| read_limited_bytes(&mut file))
    }
    .map_err(|cause| {
        let code = if cause.kind() == io::ErrorKind::NotFound { code::NOT_FOUND } else { code::IO_ERROR };
        Error::new(code, format!("cannot read {}: {cause}", path.display()))
    })?;
    Ok(bytes)
}

/// The UTF-8 text of the file at `path`, or of standard input for `-`, without a byte-order mark.
pub fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let (bytes, name) =
        (read_bytes(path, max_bytes)?, if path == "-" { Path::new("standard input") } else { path }.display());
    if bytes.len() > max_bytes {
        return Err(Error::new(code::TOO_LARGE, format!("{name} is over {} MiB; split it", max_bytes >> 20)));
    }
    // UTF-16 without a byte-order mark is valid UTF-8 with a NUL beside each ASCII character.
    let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
        Error::new(code::UNREADABLE, format!("{name} is in another encoding, such as UTF-16 or GBK; save it as UTF-8"))
    })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Parses a file as a canvas whatever its name, as git requires. `-` is standard input.
pub fn read_document(path: &Path) -> Result<Document> {
    Document::from_bytes(read_bytes(path, canvas::MAX_BYTES)?)
        .map_err(|(error, _)| StoreError::from_parse_error(&path.to_string_lossy(), error).into())
}

/// The JSON object in `argument`, or else on standard input. `None` if that is a terminal or the text is blank.
pub fn read_json_object(argument: Option<String>) -> Result<Option<JsonObject>> {
    let text = match argument {
        None if io::stdin().is_terminal() => return Ok(None),
        Some(text) if text != "-" => text,
        _ => read_text(Path::new("-"), canvasd_config::MAX_MESSAGE_BYTES)?,
    };
    let object = (!text.trim().is_empty()).then(|| serde_json::from_str(&text)).transpose();
    object.map_err(|cause| Error::invalid(format!("the arguments are not a JSON object: {cause}")))
}

/// Like [`read_json_object`], for a write. Blank input is an error, since it is what a failed pipeline leaves.
pub fn require_json_object(argument: Option<String>) -> Result<JsonObject> {
    read_json_object(argument)?.ok_or_else(|| Error::invalid("give a JSON object as an argument or on standard input"))
}

/// The request that has `arguments` and is for the canvas `filename`.
pub fn parse_request<Request: Operation>(mut arguments: JsonObject, filename: &str) -> Result<Request> {
    let parse_name = |name: &str| CanvasName::parse(name).ok();
    if let Some(other) =
        arguments.take("filename").filter(|other| other.as_str().and_then(parse_name) != parse_name(filename))
    {
        return Err(Error::invalid(format!(
            "the JSON has the filename {other}, but the path is {filename:?}; omit `filename`"
        )));
    }
    arguments.insert("filename", filename);
    Ok(InputSchema::for_type::<Request>().parse(arguments.as_json().source())?)
}

/// Parses an option as an enum of a request. `aliases` are further names that the enum accepts and the help omits.
pub fn create_enum_parser<T>(aliases: &'static [&str]) -> impl TypedValueParser<Value = T>
where
    T: JsonSchema + DeserializeOwned + Clone + Send + Sync + 'static,
{
    let schema = InputSchema::for_type::<T>().json;
    let names = schema.get("enum").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    let names = names.map(|name| PossibleValue::new(&*name.to_owned().leak()));
    PossibleValuesParser::new(names.chain(aliases.iter().map(|alias| PossibleValue::new(alias).hide(true))))
        .try_map(|name| serde_json::from_value(name.into()))
}
