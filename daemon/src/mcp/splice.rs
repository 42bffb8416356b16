//! Passes a tool's serialized result through rmcp, which would otherwise need it as a tree of values.
//!
//! rmcp serializes a result with empty content, and the real members replace `"content":[]` in its output. No client
//! or canvas can imitate that placeholder, because quotes inside a JSON string are escaped.
//!
//! Every transport must therefore write the handler's messages with [`encode_message`], or provide a [`ResultSlot`].

use parking_lot::Mutex;
use rmcp::model::{CallToolResult, ContentBlock, ServerJsonRpcMessage, ServerResult};
use std::sync::Arc;

const PLACEHOLDER: &[u8] = br#""content":[]"#;

/// Holds the members when rmcp itself serializes the response. It is passed in the HTTP request's extensions.
#[derive(Clone, Default)]
pub struct ResultSlot(Arc<Mutex<Option<String>>>);

impl ResultSlot {
    /// Returns `frame` with the members spliced in, if it contains the placeholder.
    pub fn splice_into(&self, frame: &[u8]) -> Option<Vec<u8>> {
        let mut members = self.0.lock();
        let completed = replace_placeholder(frame, members.as_deref()?)?;
        *members = None;
        Some(completed)
    }
}

/// Returns the result for rmcp. Without a `slot`, its only text block carries `members` to [`encode_message`].
pub(super) fn wrap_members(members: String, slot: Option<&ResultSlot>) -> CallToolResult {
    let mut result = CallToolResult::default();
    match slot {
        Some(slot) => *slot.0.lock() = Some(members),
        None => result.content.push(ContentBlock::text(members)),
    }
    result
}

/// Serializes a message from the handler on one line, with spare capacity for the newline.
pub fn encode_message(mut message: ServerJsonRpcMessage) -> Vec<u8> {
    let text_block = match &mut message {
        ServerJsonRpcMessage::Response(response) => match &mut response.result {
            ServerResult::CallToolResult(result) => result.content.pop(),
            _ => None,
        },
        _ => None,
    };
    let envelope = serde_json::to_vec(&message).expect("messages have only string keys");
    match text_block {
        Some(ContentBlock::Text(members)) => {
            replace_placeholder(&envelope, &members.text).expect("the content was emptied")
        }
        _ => envelope,
    }
}

fn replace_placeholder(envelope: &[u8], members: &str) -> Option<Vec<u8>> {
    let index = memchr::memmem::rfind(envelope, PLACEHOLDER)?;
    let mut output = Vec::with_capacity(envelope.len() + members.len());
    output.extend_from_slice(&envelope[..index]);
    output.extend_from_slice(members.as_bytes());
    output.extend_from_slice(&envelope[index + PLACEHOLDER.len()..]);
    Some(output)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rmcp::model::RequestId;
    use serde_json::{Value, json};

    #[test]
    fn a_request_id_cannot_imitate_the_placeholder() {
        let id = r#""content":[]"#;
        let members = r#""content":[],"structuredContent":{"x":1.50}"#;
        let create_response =
            |result| ServerJsonRpcMessage::response(ServerResult::CallToolResult(result), RequestId::String(id.into()));

        let line = encode_message(create_response(wrap_members(members.into(), None)));
        let slot = ResultSlot::default();
        let frame = serde_json::to_vec(&create_response(wrap_members(members.into(), Some(&slot)))).unwrap();
        assert_eq!(slot.splice_into(b": keep-alive\n\n"), None);
        assert_eq!(slot.splice_into(&frame).as_ref(), Some(&line));

        assert!(str::from_utf8(&line).unwrap().contains("1.50"));
        let result = json!({"resultType": "complete", "content": [], "structuredContent": {"x": 1.5}});
        assert_eq!(
            serde_json::from_slice::<Value>(&line).unwrap(),
            json!({"jsonrpc": "2.0", "id": id, "result": result})
        );
    }
}
