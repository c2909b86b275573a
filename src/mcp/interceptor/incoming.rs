//! Parses the frames from a server, and dispatches their messages.

use rmcp::model::ServerJsonRpcMessage;

use super::state::FrameInterceptor;
use crate::{
    mcp::{context::ClientEvent, error::ResponseError, rmcp_messages},
    model::{
        JsonKind, JsonRef, Progress, RequestKind, SharedJson, WireEntryKind,
        json::{JsonDocument, JsonError},
    },
};

const MAX_INVALID_FRAME_SUMMARY_BYTES: usize = 16 << 10;
const MAX_LOG_FIELD_BYTES: usize = 400;
/// The lengths of the prefix and suffix of an invalid frame that are searched for its id.
const ID_SEARCH_PREFIX_BYTES: usize = 60;
const ID_SEARCH_SUFFIX_BYTES: usize = 30;

impl FrameInterceptor {
    /// Handles one frame, which is a message or a batch. Returns the messages for rmcp.
    pub(crate) fn handle_incoming(&self, frame: String) -> Vec<ServerJsonRpcMessage> {
        let frame = match JsonDocument::parse(frame) {
            Ok(document) => SharedJson::from(document),
            Err((error, frame)) => return Vec::from_iter(self.handle_invalid_frame(error, &frame)),
        };
        if frame.as_json_ref().get_kind() != JsonKind::Array {
            return Vec::from_iter(self.handle_message(&frame));
        }
        frame
            .iter_items()
            .filter_map(|message| self.handle_message(&message))
            .collect()
    }

    /// Logs a frame that is not JSON. If it is recognizable as a response, fails its request.
    fn handle_invalid_frame(&self, error: JsonError, frame: &str) -> Option<ServerJsonRpcMessage> {
        if frame.trim().is_empty() {
            return None;
        }
        let prefix = &frame[..frame.floor_char_boundary(MAX_INVALID_FRAME_SUMMARY_BYTES)];
        self.log_note(&format!("not JSON: {prefix}"), frame);
        let id = find_response_id(frame)?;
        self.fail_request(id, ResponseError::InvalidJson(error).into())
    }

    fn handle_message(&self, message: &SharedJson) -> Option<ServerJsonRpcMessage> {
        let envelope = message.as_json_ref();
        let id = envelope.get("id").filter(|id| !id.is_null());
        let Some(method) = envelope.get_string("method") else {
            return self.handle_response(message, id);
        };
        let params = envelope.get("params");
        let wire_log = &self.context.wire_log;
        if method == "notifications/message"
            && let Some(params) = params
        {
            let summary = format_log_message(params);
            wire_log.add_entry(WireEntryKind::Log, &summary, envelope.get_source());
            return None;
        }
        wire_log.add_entry(WireEntryKind::Received, &method, envelope.get_source());
        if let Some(id) = id {
            return rmcp_messages::build_request(id, &method, params);
        }
        if method == "notifications/cancelled" {
            return rmcp_messages::decode_value(envelope);
        }
        // The other notifications bypass rmcp, whose handler would reorder them.
        if method == "notifications/progress" {
            self.handle_progress(params?);
        } else if let Some(event) = parse_event(&method, params) {
            self.emit_event(event);
        }
        None
    }

    fn handle_progress(&self, params: JsonRef<'_>) {
        let Some(token) = params.get("progressToken").map(JsonRef::to_text) else {
            return;
        };
        let state = self.lock_state();
        let mut requests = state.pending_requests.values();
        if let Some(request) =
            requests.find(|request| request.progress_token.as_deref() == Some(&token))
            && let Some(channel) = &request.response_channel
        {
            channel.progress.send_replace(Some(parse_progress(params)));
        }
    }
}

/// Finds the id of a response that is not valid JSON: before its `"result"` key, or at its end.
fn find_response_id(frame: &str) -> Option<&str> {
    let prefix = &frame[..frame.floor_char_boundary(ID_SEARCH_PREFIX_BYTES)];
    let (before_result, _) = prefix.split_once("\"result\"")?;
    let suffix_offset = frame.len().saturating_sub(ID_SEARCH_SUFFIX_BYTES);
    let suffix = &frame[frame.floor_char_boundary(suffix_offset)..];
    find_id_value(before_result).or_else(|| find_id_value(suffix))
}

fn find_id_value(text: &str) -> Option<&str> {
    let (_, remainder) = text.rsplit_once("\"id\":")?;
    remainder.split([',', '}']).next().map(str::trim)
}

fn format_log_message(params: JsonRef<'_>) -> String {
    let fields: Vec<_> = ["level", "logger", "data"]
        .into_iter()
        .filter_map(|key| params.get(key))
        .map(|value| value.get_preview(MAX_LOG_FIELD_BYTES))
        .collect();
    fields.join(": ")
}

fn parse_event(method: &str, params: Option<JsonRef<'_>>) -> Option<ClientEvent> {
    Some(match method.strip_prefix("notifications/")? {
        "tools/list_changed" => ClientEvent::ListChanged(RequestKind::Tool),
        "prompts/list_changed" => ClientEvent::ListChanged(RequestKind::Prompt),
        "resources/list_changed" => ClientEvent::ListChanged(RequestKind::Resource),
        "resources/updated" => ClientEvent::ResourceUpdated(params?.get_string("uri")?),
        _ => return None,
    })
}

fn parse_progress(params: JsonRef<'_>) -> Progress {
    let get_number = |key| params.get(key).and_then(JsonRef::as_f64);
    Progress {
        completed: get_number("progress").unwrap_or(0.0),
        total: get_number("total"),
        message: params.get_string("message"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn id_of_an_invalid_response_is_found_at_either_end() {
        assert_eq!(
            find_response_id(r#"{"id": 7, "result": {"id": NaN}}"#),
            Some("7")
        );
        assert_eq!(
            find_response_id(r#"{"result": NaN, "id": "8"}"#),
            Some(r#""8""#)
        );
        assert_eq!(find_response_id(r#"log: {"id": 9}"#), None);
    }
}
