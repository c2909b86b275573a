//! Builders of JSON-RPC messages and MCP results.

use serde_json::{Value, json};

pub(crate) const METHOD_NOT_FOUND: i32 = -32601;

/// Builds a request from the server to the client.
pub(crate) fn build_request(id: impl Into<Value>, method: &str, params: impl Into<Value>) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params.into()})
}

/// `name` is the method without its `notifications/` prefix.
pub(crate) fn build_notification(name: &str, params: impl Into<Value>) -> Value {
    json!({"jsonrpc": "2.0", "method": format!("notifications/{name}"), "params": params.into()})
}

/// Builds the `error` member of a response.
pub(crate) fn build_rpc_error(code: i32, message: &str) -> Value {
    json!({"code": code, "message": message})
}

/// Builds the definition of a read-only tool.
pub(crate) fn build_tool(name: &str, input_schema: impl Into<Value>) -> Value {
    json!({"name": name, "inputSchema": input_schema.into(), "annotations": {"readOnlyHint": true}})
}

pub(crate) fn build_text_result(text: impl Into<String>) -> Value {
    json!({"content": [{"type": "text", "text": text.into()}]})
}

/// Returns the JSON text of a result that has only structured content.
pub(crate) fn build_structured_result(data: impl Into<Value>) -> String {
    json!({"content": [], "structuredContent": data.into()}).to_string()
}
