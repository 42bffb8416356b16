//! Decodes a client's bytes into an rmcp message, or into an error response, which rmcp itself does not send.
//!
//! A tree of JSON values takes up to 60 times the size of its text. A tool call's arguments therefore stay text, in
//! [`RawArguments`], and the number of values in the rest of a message is limited.

use crate::mcp::RawArguments;
use canvasd_config::ipc::{
    BATCH_PROTOCOL_VERSION, Envelope, INVALID_PARAMS, INVALID_REQUEST, MAX_BATCH_MESSAGES, MAX_TREE_VALUES,
    PARSE_ERROR, estimate_value_count, format_error_response, strip_bom,
};
use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest,
    JsonRpcVersion2_0, RequestId, RequestMetaObject,
};
use serde::de::{Deserialize, IgnoredAny};
use serde_json::{Value, value::RawValue};

const INVALID_REQUEST_MESSAGE: &str =
    r#"A request needs "jsonrpc":"2.0", a method, an id that is a string or an integer, and params as an object."#;

/// rmcp's untagged enums buffer a message once for each variant, which is too slow for tool calls.
#[derive(serde::Deserialize)]
struct ToolCall<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    #[serde(rename = "method")]
    _method: CallToolRequestMethod,
    id: RequestId,
    #[serde(borrow)]
    params: ToolCallParams<'a>,
}

#[derive(serde::Deserialize)]
struct ToolCallParams<'a> {
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    #[serde(borrow, rename = "_meta")]
    meta: Option<&'a RawValue>,
}

impl<'a> ToolCall<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let is_object = |json: &RawValue| json.get().starts_with('{');
        let call: Self = serde_json::from_slice(bytes).ok()?;
        (bytes.trim_ascii_start().starts_with(b"{") && call.params.arguments.is_none_or(is_object)).then_some(call)
    }

    fn into_message(self) -> Option<ClientJsonRpcMessage> {
        let mut request = CallToolRequest::new(CallToolRequestParams::new(self.params.name));
        if let Some(meta) = self.params.meta {
            check_value_count(meta.get().as_bytes()).ok()?;
            request.extensions.insert(serde_json::from_str::<RequestMetaObject>(meta.get()).ok()?);
        }
        if let Some(arguments) = self.params.arguments {
            request.extensions.insert(RawArguments(arguments.get().into()));
        }
        Some(ClientJsonRpcMessage::request(request.into(), self.id))
    }
}

/// Returns `Ok(None)` for a message that needs no action. The error is a JSON-RPC response without a newline.
pub fn decode_message(bytes: &[u8]) -> Result<Option<ClientJsonRpcMessage>, String> {
    let bytes = strip_bom(bytes);
    if let Some(message) = ToolCall::parse(bytes).and_then(ToolCall::into_message) {
        return Ok(Some(message));
    }
    check_value_count(bytes)?;
    let reject_message = |code, text: &str| Err(format_error_response(Envelope::scan(bytes).id(), code, text));
    let value: Value = parse_json(bytes)?;
    let has_key = |key| value.get(key).is_some();
    let is_notification = value["method"].is_string() && !has_key("id");
    match ClientJsonRpcMessage::deserialize(&value) {
        // rmcp treats a known method with invalid parameters as an unknown method.
        Ok(ClientJsonRpcMessage::Request(request)) if is_invalid_tool_call(&request.request) => {
            reject_message(INVALID_PARAMS, "tools/call needs a name, and its arguments and _meta as objects.")
        }
        Ok(message @ (ClientJsonRpcMessage::Request(_) | ClientJsonRpcMessage::Notification(_))) => Ok(Some(message)),
        // The daemon sends no requests, and rmcp would close a connection that starts with a response.
        _ if is_notification || !has_key("method") && (has_key("result") || has_key("error")) => Ok(None),
        _ if value.is_array() => reject_message(
            INVALID_REQUEST,
            &format!("Batches need protocol version {BATCH_PROTOCOL_VERSION} and 1 to {MAX_BATCH_MESSAGES} messages."),
        ),
        _ => reject_message(INVALID_REQUEST, INVALID_REQUEST_MESSAGE),
    }
}

/// Prepares a message that rmcp will parse itself: returns it with `{}` in place of a tool call's arguments, and the
/// arguments. The error is a JSON-RPC response.
pub fn extract_arguments(bytes: &[u8]) -> Result<(Vec<u8>, Option<RawArguments>), String> {
    let arguments = ToolCall::parse(bytes).and_then(|call| call.params.arguments).map(RawValue::get);
    let start = arguments.map_or(0, |arguments| arguments.as_ptr().addr() - bytes.as_ptr().addr());
    let message = match arguments {
        Some(arguments) => [&bytes[..start], b"{}", &bytes[start + arguments.len()..]].concat(),
        None => bytes.to_vec(),
    };
    check_value_count(&message)?;
    Ok((message, arguments.map(|arguments| RawArguments(arguments.into()))))
}

fn check_value_count(json: &[u8]) -> Result<(), String> {
    if estimate_value_count(json) <= MAX_TREE_VALUES {
        return Ok(());
    }
    parse_json::<IgnoredAny>(json)?;
    let text = format!(
        "TOO_LARGE: a message may have at most {MAX_TREE_VALUES} values outside the arguments of a valid tools/call."
    );
    Err(format_error_response(Envelope::scan(json).id(), INVALID_REQUEST, &text))
}

fn parse_json<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, String> {
    serde_json::from_slice(json).map_err(|error| {
        format_error_response(
            Envelope::scan(json).id(),
            PARSE_ERROR,
            &format!("The message is not valid JSON: {error}"),
        )
    })
}

fn is_invalid_tool_call(request: &ClientRequest) -> bool {
    matches!(request, ClientRequest::CustomRequest(custom) if custom.method == "tools/call")
}

#[cfg(test)]
mod tests {
    use super::*;
    use rmcp::model::GetExtensions;
    use serde_json::json;

    #[test]
    fn the_arguments_of_a_call_stay_text() {
        let arguments = r#"{"z":1,"b":[0.10]}"#;
        let format_call = |arguments: &str| {
            let params = format!(r#"{{"name":"a","arguments":{arguments},"_meta":{{"progressToken":3}}}}"#);
            format!(r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":"x"}}"#).into_bytes()
        };
        let (message, extracted) = extract_arguments(&format_call(arguments)).unwrap();
        assert_eq!((message, &*extracted.unwrap().0), (format_call("{}"), arguments));

        let decoded = decode_message(&format_call(arguments)).unwrap().unwrap();
        assert_eq!(json!(decoded)["params"], json!({"name": "a", "_meta": {"progressToken": 3}}));
        let (request, _) = decoded.into_request().unwrap();
        assert_eq!(&*request.extensions().get::<RawArguments>().unwrap().0, arguments);
    }

    #[test]
    fn a_malformed_message_is_rejected_by_its_id_or_dropped() {
        let many_values = format!("[{}0]", "0,".repeat(MAX_TREE_VALUES));
        let format_call =
            |params: &str| format!(r#"{{"jsonrpc":"2.0","method":"tools/call","params":{params},"id":4}}"#);
        for (text, expected) in [
            (format_call(r#"{"name":"a","_meta":{"x":1e400}}"#), json!([4, PARSE_ERROR])),
            (format_call(r#"{"name":"a","_meta":{"x":"\ud83d"}}"#), json!([4, PARSE_ERROR])),
            (
                format_call(&format!(r#"{{"arguments":{}{}}}"#, "[".repeat(9999), "]".repeat(9999))),
                json!([4, PARSE_ERROR]),
            ),
            (format_call(r#"{"name":"a","arguments":[]}"#), json!([4, INVALID_PARAMS])),
            (format_call("{}"), json!([4, INVALID_PARAMS])),
            (format_call(&format!(r#"{{"name":"a","arguments":{{"x":{many_values},}}}}"#)), json!([4, PARSE_ERROR])),
            (format_call(&format!(r#"{{"name":"a","_meta":{{"x":{many_values}}}}}"#)), json!([4, INVALID_REQUEST])),
            (format_call(&format!(r#"{{"name":"a","arguments":{{"x":{many_values}}}}}"#)), json!("accepted")),
            (format_call(r#"{"name":"a","arguments":null}"#), json!("accepted")),
            ("\u{feff}".to_owned() + &format_call(r#"{"name":"a"}"#), json!("accepted")),
            (r#"{"id":4,"method":"ping"}"#.into(), json!([4, INVALID_REQUEST])),
            (r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#.into(), json!([null, INVALID_REQUEST])),
            (r#"{"jsonrpc":"2.0","id":4}"#.into(), json!([4, INVALID_REQUEST])),
            (format!("[{}]", format_call("{}")), json!([null, INVALID_REQUEST])),
            ("hello".into(), json!([null, PARSE_ERROR])),
            (r#"{"jsonrpc":"2.0","id":4,"result":{}}"#.into(), json!("dropped")),
            (r#"{"method":"notifications/cancelled","params":7}"#.into(), json!("dropped")),
        ] {
            let outcome = match decode_message(text.as_bytes()) {
                Ok(message) => json!(if message.is_some() { "accepted" } else { "dropped" }),
                Err(response) => {
                    let response: Value = serde_json::from_str(&response).unwrap();
                    json!([response["id"], response["error"]["code"]])
                }
            };
            assert_eq!(outcome, expected, "{text:.200}");
        }
    }
}
