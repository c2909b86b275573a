//! The state of a connection: its pending requests, its handshake and its close reason.

use std::{
    collections::HashMap,
    mem,
    sync::{Arc, Mutex, MutexGuard},
};

use rmcp::{ErrorData, model::ServerJsonRpcMessage};
use tokio::sync::watch;

use crate::{
    mcp::{
        context::{ClientContext, ClientEvent},
        error::{RequestError, ResponseError},
        protocol::PROBE_METHOD,
        rmcp_messages,
    },
    model::{Json, Progress, SharedJson, WireEntry, WireEntryKind, lock_mutex},
};

/// Stored in the rmcp request's extensions. Holds the verbatim `params`, and the senders for
/// progress and the response.
pub(crate) struct ResponseChannel {
    pub params: Json,
    pub progress: watch::Sender<Option<Progress>>,
    pub response: watch::Sender<Option<Result<SharedJson, RequestError>>>,
}

impl ResponseChannel {
    pub(crate) fn new(params: Json) -> Self {
        Self {
            params,
            progress: watch::Sender::new(None),
            response: watch::Sender::new(None),
        }
    }

    pub(crate) fn take_response(&self) -> Option<Result<SharedJson, RequestError>> {
        self.response.send_replace(None)
    }
}

pub(super) struct PendingRequest {
    pub method: String,
    pub wire_entry: Arc<WireEntry>,
    pub progress_token: Option<String>,
    /// `None` for a handshake request, which rmcp creates.
    pub response_channel: Option<Arc<ResponseChannel>>,
}

#[derive(Default)]
pub(crate) struct InterceptorState {
    /// Keyed by request id, without quotes.
    pub(super) pending_requests: HashMap<String, PendingRequest>,
    /// The outcome of the latest `initialize` or `server/discover` request.
    pub handshake: Option<Result<SharedJson, RequestError>>,
    /// Whether the response to the probe listed the modern revision, even if it arrived too late.
    pub is_modern: bool,
    /// Whether `initialize` follows a failed probe, so that the probe may be abandoned.
    pub has_fallback: bool,
    /// Whether the probe was abandoned for lack of a response.
    pub is_probe_ignored: bool,
    pub close_reason: Option<String>,
    /// In the modern era, this is sent in the `_meta` of each request.
    pub log_level: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TransportKind {
    /// One message per line, as over stdio.
    Lines,
    Http,
}

pub(crate) struct FrameInterceptor {
    pub context: ClientContext,
    transport_kind: TransportKind,
    state: Mutex<InterceptorState>,
}

/// Removes the quotes from a JSON id, since some servers return a numeric id as a string.
pub(super) fn normalize_id(id: &str) -> &str {
    id.trim_matches('"')
}

impl FrameInterceptor {
    pub(crate) fn new(context: ClientContext, transport_kind: TransportKind) -> Self {
        Self {
            context,
            transport_kind,
            state: Mutex::default(),
        }
    }

    pub(crate) fn is_http(&self) -> bool {
        self.transport_kind == TransportKind::Http
    }

    pub(crate) fn lock_state(&self) -> MutexGuard<'_, InterceptorState> {
        lock_mutex(&self.state)
    }

    pub(crate) fn log_note(&self, summary: &str, body: &str) {
        self.context
            .wire_log
            .add_entry(WireEntryKind::Note, summary, body);
    }

    pub(super) fn emit_event(&self, event: ClientEvent) {
        self.context.delegate.handle_event(event);
    }

    pub(crate) fn emit_warning(&self, warning: impl Into<String>) {
        self.emit_event(ClientEvent::Warning(warning.into()));
    }

    /// Returns the id of the probe, if it is pending and may be abandoned.
    pub(crate) fn find_pending_probe(&self) -> Option<String> {
        let state = self.lock_state();
        if !state.has_fallback {
            return None;
        }
        state
            .pending_requests
            .iter()
            .find(|(_, request)| request.method == PROBE_METHOD)
            .map(|(id, _)| id.clone())
    }

    pub(crate) fn remove_pending(&self, id: &str) {
        self.lock_state().pending_requests.remove(id);
    }

    /// Completes the pending request `id` with `error`. Returns the error response for rmcp.
    pub(crate) fn fail_request(
        &self,
        id: &str,
        error: RequestError,
    ) -> Option<ServerJsonRpcMessage> {
        let id = normalize_id(id);
        let request = self.lock_state().pending_requests.remove(id)?;
        let rmcp_error = ErrorData::invalid_request(error.to_string(), None);
        self.deliver_response(&request, Err(error));
        rmcp_messages::build_response(id, Err(rmcp_error))
    }

    /// Marks the connection as closed, and fails every pending request. Only the first call counts.
    pub(crate) fn close(&self, reason: &str) {
        let reason = self.context.wire_log.redactor.redact(reason).into_owned();
        let mut state = self.lock_state();
        if state.close_reason.is_some() {
            return;
        }
        state.close_reason = Some(reason.clone());
        let pending_requests = mem::take(&mut state.pending_requests);
        let was_connected = matches!(state.handshake, Some(Ok(_)));
        drop(state);

        self.log_note(&reason, "");
        let error = RequestError::from(ResponseError::ConnectionClosed {
            reason: reason.clone(),
        });
        for request in pending_requests.values() {
            self.deliver_response(request, Err(error.clone()));
        }
        if was_connected {
            self.emit_event(ClientEvent::Closed(reason));
        }
    }

    pub(super) fn deliver_response(
        &self,
        request: &PendingRequest,
        response: Result<SharedJson, RequestError>,
    ) {
        match &request.response_channel {
            Some(channel) => {
                channel.response.send_replace(Some(response));
            }
            None => self.lock_state().handshake = Some(response),
        }
    }
}
