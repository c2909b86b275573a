//! The data that a runner needs to continue a call.

use std::sync::Arc;

use super::{
    options::PagingConsent,
    state::{Call, CallState},
};
use crate::{
    mcp::RequestError,
    model::{
        CallStatus, Request, SharedError,
        redaction::{REDACTED, Redactor, has_placeholder},
    },
    profile::RunHandle,
    result::Page,
    store::CallRecord,
};

#[derive(Debug, thiserror::Error)]
#[error(
    "the request to {request_name} contains a credential, which history stores only as {REDACTED}"
)]
struct RedactedRequestError {
    request_name: String,
}

/// Owned by the runner while the call is active, and by the registry while it can be resumed.
pub(in crate::engine) struct CallContext {
    pub(in crate::engine) state: CallState,
    /// The request as it is sent, with its passwords.
    pub(super) initial_request: Request,
    /// A run's first response, until a poll replaces it.
    pub(super) initial_page: Option<Arc<Page>>,
    pub(super) paging_consent: PagingConsent,
    /// Whether the call was loaded from history, where its requests are redacted.
    is_restored: bool,
}

impl CallContext {
    pub(super) fn new(state: CallState, initial_request: Request) -> Self {
        Self {
            state,
            initial_request,
            initial_page: None,
            paging_consent: PagingConsent::NotGiven,
            is_restored: false,
        }
    }

    pub(in crate::engine) fn from_recorded_call(call: &Call) -> Self {
        let state = &call.state;
        let mut context = Self::new(state.clone(), state.request.clone());
        context.is_restored = true;
        if state.status == CallStatus::Running && state.initial_response.is_none() {
            context.initial_page = call.result.pages.first().cloned();
        }
        context
    }

    /// Rejects a request from history in which a placeholder replaces a credential.
    pub(super) fn check_sendable(&self, request: &Request) -> Result<(), RequestError> {
        if self.is_restored && has_placeholder(&request.arguments) {
            let error = RedactedRequestError {
                request_name: request.name.clone(),
            };
            return Err(RequestError::NotSent(SharedError::new(error)));
        }
        Ok(())
    }

    /// Returns the record for history, or `None` if history has not inserted the call.
    pub(in crate::engine) fn to_redacted_record(&self, redactor: &Redactor) -> Option<CallRecord> {
        self.state.record_id?;
        let mut state = self.state.clone();
        state.redact_messages(redactor);
        let detail = &mut state.detail;
        let mut requests: Vec<&mut Request> = detail.next_page.iter_mut().collect();
        if let Some(follow_up) = &mut detail.follow_up {
            requests.push(&mut follow_up.request);
        }
        if let Some(RunHandle::Tool {
            poll_request,
            cancel_request,
            ..
        }) = &mut detail.run
        {
            requests.push(poll_request);
            requests.extend(cancel_request);
        }
        for request in requests {
            *request = self.state.redact_request(request, redactor);
        }
        for id in detail.run_ids.values_mut() {
            redactor.redact_in_place(id);
        }
        // Consent lasts for this session only.
        if self.paging_consent == PagingConsent::Given && !detail.is_read_only {
            detail.next_page_needs_confirmation = detail.next_page.is_some();
        }
        // The paging state has column and field names from unredacted pages.
        detail.paging.redact_names(redactor);
        detail.page_count = state.page_count;
        Some(state.to_record())
    }
}
