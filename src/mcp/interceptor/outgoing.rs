//! Encodes and logs the messages that rmcp sends.

use std::sync::Arc;

use rmcp::model::{ClientJsonRpcMessage, GetExtensions, JsonRpcMessage};

use super::state::{FrameInterceptor, PendingRequest, ResponseChannel};
use crate::{
    mcp::protocol::FORWARD_METHOD,
    model::{Json, WireEntryKind},
};

const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";

/// Returns `None` if `message` is not a request.
pub(crate) fn get_request_id(message: &ClientJsonRpcMessage) -> Option<String> {
    match message {
        JsonRpcMessage::Request(request) => Some(request.id.to_string()),
        _ => None,
    }
}

impl FrameInterceptor {
    /// Returns the text to send for `message`, logs it, and registers a request as pending.
    pub(crate) fn encode_outgoing(&self, message: &ClientJsonRpcMessage) -> String {
        let value = serde_json::to_value(message).expect("rmcp's messages can be serialized");
        let mut frame = Json::from(value);
        let response_channel = get_response_channel(message);
        if let Some(channel) = &response_channel
            && let Some(params) = frame.get_child_mut("params")
        {
            self.restore_params(params, &channel.params);
        }
        if let Some(result) = parse_forwarded_result(&frame) {
            frame.set("result", result);
        }

        let text = frame.to_string();
        let method = frame.get("method").map_or("response".into(), Json::to_text);
        let summary = format_summary(&method, &frame);
        let wire_log = &self.context.wire_log;
        let wire_entry = wire_log.add_entry(WireEntryKind::Sent, summary.trim_end(), &text);
        if let Some(id) = get_request_id(message) {
            let progress_token = frame.get_path(["params", "_meta", "progressToken"]);
            let request = PendingRequest {
                method: method.into_owned(),
                wire_entry,
                progress_token: progress_token.map(|token| token.to_text().into_owned()),
                response_channel,
            };
            self.lock_state().pending_requests.insert(id, request);
        }
        text
    }

    /// Overwrites rmcp's copy of the parameters, whose numbers may be rounded, and sets the log
    /// level.
    fn restore_params(&self, params: &mut Json, verbatim_params: &Json) {
        for (key, value) in verbatim_params.get_members() {
            params.set(key, value.clone());
        }
        if let Some(level) = &self.lock_state().log_level
            && let Some(metadata) = params.get_child_mut("_meta")
        {
            metadata.set(LOG_LEVEL_KEY, level.as_str().into());
        }
    }
}

fn get_response_channel(message: &ClientJsonRpcMessage) -> Option<Arc<ResponseChannel>> {
    match message {
        JsonRpcMessage::Request(request) => request.request.extensions().get().cloned(),
        _ => None,
    }
}

/// Returns the verbatim result in the response to a forwarded server request.
fn parse_forwarded_result(frame: &Json) -> Option<Json> {
    let text = frame.get_path(["result", FORWARD_METHOD])?.as_str()?;
    text.parse().ok()
}

/// Formats `method`, followed by the name or URI in the parameters of `frame`.
fn format_summary(method: &str, frame: &Json) -> String {
    let subject = frame
        .get("params")
        .and_then(|params| params.get("name").or_else(|| params.get("uri")))
        .map_or_default(Json::to_text);
    format!("{method} {subject}")
}
