//! Assigns idempotency keys. A retry of a call that the server never accepted reuses its key.

use super::{context::CallContext, detail::CallDetail, state::CallState};
use crate::{
    engine::{connection::Connection, handle::Engine},
    model::{CallStatus, Json, Request, lock_mutex},
    store::HistoryQuery,
};

/// The number of a tool's latest calls that are searched for the one being retried.
const MAX_RETRY_CANDIDATES: usize = 20;

/// Returns whether a retry needs a new key. If the user provided the key and the server rejected
/// the call, the key may be the cause, so it is not reused automatically.
fn is_key_consumed(status: CallStatus, detail: &CallDetail) -> bool {
    let is_rejected = matches!(status, CallStatus::Failed | CallStatus::Rejected);
    detail.was_accepted || (is_rejected && !detail.is_key_generated)
}

/// Returns the tool name and the other arguments, which identify the operation that a key is for.
fn build_key_scope(request: &Request, key_argument: &str) -> (String, Json) {
    let mut other_arguments = request.arguments.clone();
    other_arguments.remove(key_argument);
    (request.name.clone(), other_arguments)
}

impl Connection {
    fn find_key_argument(&self, request: &Request) -> Option<String> {
        let metadata = self.get_metadata();
        let entry = metadata.find_entry(request)?;
        metadata.get_idempotency_argument(entry).map(str::to_owned)
    }

    /// Adds a key to the initial request, if the tool takes one and the user provided none.
    pub(super) async fn assign_idempotency_key(&self, call: &mut CallContext) {
        let Some(key_argument) = self.find_key_argument(&call.initial_request) else {
            return;
        };
        let scope = build_key_scope(&call.initial_request, &key_argument);
        if let Some(provided_key) = call.initial_request.arguments.get(&key_argument) {
            lock_mutex(&self.reusable_keys).insert(scope, provided_key.to_text().into_owned());
            return;
        }
        let mut reusable_key = lock_mutex(&self.reusable_keys).get(&scope).cloned();
        if reusable_key.is_none() {
            reusable_key = self
                .find_reusable_key_in_history(&call.state.request, &key_argument)
                .await;
        }
        let key = reusable_key.unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        call.state.detail.is_key_generated = true;
        for request in [&mut call.initial_request, &mut call.state.request] {
            request.arguments.set(&key_argument, key.as_str().into());
        }
        lock_mutex(&self.reusable_keys).insert(scope, key);
    }

    /// Forgets the call's key if the response has consumed it.
    pub(super) fn release_idempotency_key(&self, call: &CallContext) {
        if is_key_consumed(call.state.status, &call.state.detail)
            && let Some(key_argument) = self.find_key_argument(&call.initial_request)
        {
            let scope = build_key_scope(&call.initial_request, &key_argument);
            lock_mutex(&self.reusable_keys).remove(&scope);
        }
    }

    /// Finds the key of an attempt by another process, as on the command line. History stores
    /// redacted arguments, so the comparison uses `redacted_request`.
    async fn find_reusable_key_in_history(
        &self,
        redacted_request: &Request,
        key_argument: &str,
    ) -> Option<String> {
        let (tool, other_arguments) = build_key_scope(redacted_request, key_argument);
        let query = HistoryQuery {
            server: Some(self.entry.name.clone()),
            request_name: Some(tool),
            limit: MAX_RETRY_CANDIDATES,
            ..HistoryQuery::default()
        };
        let records = self
            .engine_context
            .query_store(move |database| database.query_calls(&query))
            .await
            .ok()?;
        let latest_attempt = records.iter().find(|record| {
            let (_, recorded_arguments) = build_key_scope(&record.request, key_argument);
            record.request.kind == redacted_request.kind
                && recorded_arguments.is_equivalent(&other_arguments)
        })?;
        let detail: CallDetail = serde_json::from_str(&latest_attempt.detail).ok()?;
        if is_key_consumed(latest_attempt.status, &detail) {
            return None;
        }
        let key = latest_attempt.request.arguments.get(key_argument)?;
        Some(key.to_text().into_owned())
    }
}

impl Engine {
    /// Returns `request` without its idempotency key, so that repeating it is a new operation.
    pub fn remove_idempotency_key(&self, state: &CallState, request: &Request) -> Request {
        let metadata = self.get_call_metadata(state);
        let mut request = request.clone();
        if let Some(key_argument) = &metadata
            .get_rules(request.kind, &request.name)
            .idempotency_argument
        {
            request.arguments.remove(key_argument);
        }
        request
    }
}
