//! Builds the minimal messages that rmcp receives in place of a server's, so that its strict
//! decoding cannot fail on the remaining content.

use rmcp::{
    ErrorData,
    model::{
        CustomRequest, DiscoverResult, InitializeResult, ListToolsResult, ProtocolVersion,
        RequestId, ServerCapabilities, ServerJsonRpcMessage, ServerRequest, ServerResult, Tool,
    },
};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{
    param_headers::HEADER_KEYWORD,
    protocol::{FORWARD_METHOD, PROBE_METHOD},
    rpc_error::parse_error_code,
};
use crate::model::{Json, JsonKind, JsonRef};

pub(super) fn decode_value<T: DeserializeOwned>(value: JsonRef<'_>) -> Option<T> {
    serde_json::from_str(value.get_source()).ok()
}

/// Builds the response to a request of rmcp. Returns `None` if `id` is not one of its numeric ids.
pub(super) fn build_response(
    id: &str,
    outcome: Result<ServerResult, ErrorData>,
) -> Option<ServerJsonRpcMessage> {
    let id = RequestId::Number(id.parse().ok()?);
    Some(match outcome {
        Ok(result) => ServerJsonRpcMessage::response(result, id),
        Err(error) => ServerJsonRpcMessage::error(error, Some(id)),
    })
}

/// Builds a result that has only the protocol version for a handshake, and is empty otherwise.
pub(super) fn build_result(method: &str, result: JsonRef<'_>) -> ServerResult {
    match method {
        "initialize"
            if let Some(version) = result.get("protocolVersion").and_then(decode_value) =>
        {
            ServerResult::InitializeResult(
                InitializeResult::new(ServerCapabilities::default()).with_protocol_version(version),
            )
        }
        PROBE_METHOD => ServerResult::DiscoverResult(DiscoverResult::new(
            vec![ProtocolVersion::V_2026_07_28],
            ServerCapabilities::default(),
        )),
        _ => ServerResult::empty(()),
    }
}

/// Builds a `tools/list` result with only the tools that rmcp sends `Mcp-Param-*` headers for.
pub(super) fn build_tool_list(result: JsonRef<'_>) -> ServerResult {
    let tools = result
        .get("tools")
        .into_iter()
        .flat_map(JsonRef::iter_items)
        .filter_map(build_tool_with_headers);
    ServerResult::ListToolsResult(ListToolsResult::with_all_items(tools.collect()))
}

fn build_tool_with_headers(definition: JsonRef<'_>) -> Option<Tool> {
    let schema = definition.get("inputSchema")?;
    if schema.get_kind() != JsonKind::Object || !schema.get_source().contains(HEADER_KEYWORD) {
        return None;
    }
    let schema = Json::from(schema).to_serde_value().as_object()?.clone();
    Some(Tool::new(definition.get_string("name")?, "", schema))
}

/// Keeps the code and `data.supported`, from which rmcp selects another protocol version.
pub(super) fn build_error(error: JsonRef<'_>) -> ErrorData {
    let supported_versions = error
        .get_path("data.supported")
        .map(|versions| Json::from(versions).to_serde_value());
    let data = json!({"supported": supported_versions});
    ErrorData::new(parse_error_code(error), "", Some(data))
}

/// Wraps a server's request in a [`FORWARD_METHOD`] request, with `params` as verbatim text.
pub(super) fn build_request(
    id: JsonRef<'_>,
    method: &str,
    params: Option<JsonRef<'_>>,
) -> Option<ServerJsonRpcMessage> {
    let forwarded = json!({"method": method, "params": params.map_or("{}", JsonRef::get_source)});
    let request = ServerRequest::CustomRequest(CustomRequest::new(FORWARD_METHOD, Some(forwarded)));
    Some(ServerJsonRpcMessage::request(request, decode_value(id)?))
}
