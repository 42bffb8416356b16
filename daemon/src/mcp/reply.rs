//! Serializes a tool's output or error as the members of an MCP result.

use super::limits::MAX_REPLY_BYTES;
use crate::error::{Error, Result, code};
use base64::prelude::{BASE64_STANDARD, Engine};
use operations::Output;

/// An upper bound on the JSON-RPC envelope around a result.
const ENVELOPE_BYTES: usize = 256;

/// The members of the result for a model, without the braces. The text block is self-sufficient, and so is the
/// structured content, because a host may show the model either one.
pub(super) fn serialize_for_model(outcome: Result<Output>) -> String {
    let members = match outcome {
        Ok(Output { json, text, png }) => {
            // Some hosts drop the image of a result that has structured content.
            let structured = png.is_none().then_some(json.as_str());
            serialize_members(text.as_ref().unwrap_or(&json), structured, png.as_deref(), false)
        }
        Err(error) => serialize_error(&error),
    };
    if members.len() + ENVELOPE_BYTES <= MAX_REPLY_BYTES {
        return members;
    }
    let message = "The reply would be over 8 MiB, which MCP clients reject. Request less with `limit` and `offset` or \
                   `ids`, omit `include_canvas`, or export to a file with `save_as`.";
    serialize_error(&Error::new(code::TOO_LARGE, message).with("bytes", members.len()).with("limit", MAX_REPLY_BYTES))
}

/// The members of the result for the command line, which reads only the structured content and accepts any size.
pub(super) fn serialize_for_cli(outcome: Result<Output>) -> String {
    match outcome {
        Ok(output) => serialize_members("", Some(&output.json), output.png.as_deref(), false),
        Err(error) => serialize_error(&error),
    }
}

fn serialize_error(error: &Error) -> String {
    let json = error.to_json().to_string();
    serialize_members(&json, Some(&json), None, true)
}

fn serialize_members(text: &str, structured: Option<&str>, png: Option<&[u8]>, is_error: bool) -> String {
    let mut output = Vec::with_capacity(text.len() * 5 / 4 + structured.map_or(0, str::len) + ENVELOPE_BYTES);
    output.extend_from_slice(br#""content":["#);
    if let Some(png) = png {
        output.extend_from_slice(br#"{"type":"image","mimeType":"image/png","data":""#);
        output.extend_from_slice(BASE64_STANDARD.encode(png).as_bytes());
        output.extend_from_slice(br#""},"#);
    }
    output.extend_from_slice(br#"{"type":"text","text":"#);
    serde_json::to_writer(&mut output, text).expect("writing to memory cannot fail");
    output.extend_from_slice(b"}]");
    if let Some(structured) = structured {
        output.extend_from_slice(br#","structuredContent":"#);
        append_without_line_breaks(&mut output, structured.as_bytes());
    }
    output.extend_from_slice(if is_error { br#","isError":true"# } else { br#","isError":false"# });
    // SAFETY: every part is a `str` or its JSON encoding, with only ASCII line breaks removed.
    unsafe { String::from_utf8_unchecked(output) }
}

/// A line break ends a message on stdio and in SSE. In valid JSON it can only be white space.
fn append_without_line_breaks(output: &mut Vec<u8>, json: &[u8]) {
    let mut start = 0;
    for line_break in memchr::memchr2_iter(b'\n', b'\r', json) {
        output.extend_from_slice(&json[start..line_break]);
        start = line_break + 1;
    }
    output.extend_from_slice(&json[start..]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn parse_result(output: Output) -> Value {
        let members = serialize_for_model(Ok(output));
        assert!(!members.contains(['\n', '\r']));
        serde_json::from_str(&format!("{{{members}}}")).unwrap()
    }

    #[test]
    fn structured_json_is_repeated_as_text_and_stays_on_one_line() {
        let source = "{\r\n\t\"text\": \"a\\nb\"\r\n}";
        assert_eq!(
            parse_result(Output::from_json(source.into())),
            json!({"content": [{"type": "text", "text": source}], "structuredContent": {"text": "a\nb"}, "isError": false})
        );
    }

    #[test]
    fn an_image_has_no_structured_content() {
        assert_eq!(
            parse_result(Output { json: "{}".into(), text: Some("fine".into()), png: Some(b"png".to_vec()) }),
            json!({"isError": false, "content": [
                {"type": "image", "mimeType": "image/png", "data": "cG5n"}, {"type": "text", "text": "fine"}
            ]})
        );
    }

    #[test]
    fn an_oversized_reply_becomes_an_error_in_both_forms() {
        let result = parse_result(Output::from_value(&json!({"text": "x".repeat(MAX_REPLY_BYTES / 2)})));
        assert_eq!(result["isError"], true);
        assert_eq!(result["structuredContent"]["error"]["code"], "TOO_LARGE");
        let text: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(text, result["structuredContent"]);
    }
}
