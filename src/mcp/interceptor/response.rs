//! Matches a response to its pending request, and delivers it.

use rmcp::{
    ErrorData,
    model::{ErrorCode, ServerJsonRpcMessage, ServerResult},
};

use super::state::{FrameInterceptor, PendingRequest, normalize_id};
use crate::{
    mcp::{
        context::ClientEvent,
        error::{RequestError, ResponseError, SendError},
        protocol::{MODERN_PROTOCOL_VERSION, PROBE_METHOD},
        rmcp_messages,
        rpc_error::{iter_url_elicitations, parse_rpc_error},
    },
    model::{JsonRef, SharedJson, WireEntryKind},
};

/// A response in the forms for its two recipients.
struct DecodedResponse {
    for_caller: Result<SharedJson, RequestError>,
    for_rmcp: Result<ServerResult, ErrorData>,
}

impl DecodedResponse {
    /// Turns a handshake result that cannot be used into an error with `code`.
    fn from_unusable_handshake(error: SendError, code: ErrorCode) -> Self {
        Self {
            for_caller: Err(error.into()),
            for_rmcp: Err(ErrorData::new(code, "", None)),
        }
    }
}

impl FrameInterceptor {
    /// Logs and delivers the response `message`. Returns the response for rmcp.
    pub(super) fn handle_response(
        &self,
        message: &SharedJson,
        id: Option<JsonRef<'_>>,
    ) -> Option<ServerJsonRpcMessage> {
        let result = message.get("result");
        let error = message
            .get("error")
            .filter(|error| !error.as_json_ref().is_null());
        let id = match id {
            Some(id) => Some(normalize_id(id.get_source()).to_owned()),
            None if error.is_some() => self.get_only_pending_id(),
            None => None,
        };
        let request = id
            .as_ref()
            .and_then(|id| self.lock_state().pending_requests.remove(id));

        // The response to an abandoned probe has no pending request, but still shows the era.
        let may_be_probe = request
            .as_ref()
            .is_none_or(|request| request.method == PROBE_METHOD);
        if may_be_probe && result.as_ref().is_some_and(supports_modern_era) {
            self.lock_state().is_modern = true;
        }
        self.log_response(message, request.as_ref(), error.as_ref());

        let request = request?;
        let response = match (error, result) {
            (Some(error), _) => self.decode_error(&error),
            (None, Some(result)) => self.decode_result(&request.method, result),
            (None, None) => DecodedResponse {
                for_caller: Err(ResponseError::MissingResult.into()),
                for_rmcp: Ok(ServerResult::empty(())),
            },
        };
        self.deliver_response(&request, response.for_caller);
        rmcp_messages::build_response(&id?, response.for_rmcp)
    }

    /// An error without an id can be attributed only if exactly one request is pending.
    fn get_only_pending_id(&self) -> Option<String> {
        let state = self.lock_state();
        if state.pending_requests.len() != 1 {
            return None;
        }
        state.pending_requests.keys().next().cloned()
    }

    fn log_response(
        &self,
        message: &SharedJson,
        request: Option<&PendingRequest>,
        error: Option<&SharedJson>,
    ) {
        let subject = request.map_or("unmatched response", |request| &request.method);
        let suffix = if error.is_some() { " error" } else { "" };
        self.context.wire_log.add_response(
            WireEntryKind::Received,
            &format!("{subject}{suffix}"),
            message.as_json_ref().get_source(),
            request.map(|request| &*request.wire_entry),
        );
    }

    fn decode_error(&self, error: &SharedJson) -> DecodedResponse {
        for elicitation in iter_url_elicitations(error.as_json_ref()) {
            self.emit_event(ClientEvent::UrlElicitationRequired(elicitation.into()));
        }
        // Redact first, since `parse_rpc_error` truncates `data` and could split a credential.
        let redacted = self.context.wire_log.redactor.redact_document(error);
        DecodedResponse {
            for_caller: Err(parse_rpc_error(
                redacted.as_ref().unwrap_or(error).as_json_ref(),
            )),
            for_rmcp: Err(rmcp_messages::build_error(error.as_json_ref())),
        }
    }

    fn decode_result(&self, method: &str, result: SharedJson) -> DecodedResponse {
        match method {
            PROBE_METHOD if !supports_modern_era(&result) => {
                return DecodedResponse::from_unusable_handshake(
                    SendError::ModernEraUnsupported,
                    ErrorCode::METHOD_NOT_FOUND,
                );
            }
            "initialize" if result.get("protocolVersion").is_none() => {
                return DecodedResponse::from_unusable_handshake(
                    SendError::MissingProtocolVersion,
                    ErrorCode::INVALID_REQUEST,
                );
            }
            "initialize" if !has_name_and_version(&result) => {
                self.emit_warning("the server's serverInfo has no name or no version");
            }
            _ => {}
        }
        let rmcp_result = if method == "tools/list" && self.is_http() && self.lock_state().is_modern
        {
            rmcp_messages::build_tool_list(result.as_json_ref())
        } else {
            rmcp_messages::build_result(method, result.as_json_ref())
        };
        DecodedResponse {
            for_caller: Ok(result),
            for_rmcp: Ok(rmcp_result),
        }
    }
}

fn supports_modern_era(probe_result: &SharedJson) -> bool {
    let versions = probe_result.as_json_ref().get("supportedVersions");
    versions
        .into_iter()
        .flat_map(JsonRef::iter_items)
        .any(|version| version.to_text() == MODERN_PROTOCOL_VERSION)
}

fn has_name_and_version(initialize_result: &SharedJson) -> bool {
    initialize_result
        .get("serverInfo")
        .is_some_and(|info| info.get("name").is_some() && info.get("version").is_some())
}
