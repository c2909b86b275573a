//! Starts, resumes and stops calls.

use std::sync::Arc;

use super::{
    context::CallContext,
    detail::CallDetail,
    error::CallError,
    lifecycle::RunnerCommand,
    options::{CallOptions, PagingConsent},
    prepare::PreparedCall,
    runner::CallRunner,
    state::{Call, CallState},
};
use crate::{
    engine::{
        connection::Connection,
        event::{CallEvent, EngineEvent},
        handle::Engine,
    },
    model::{CallId, CallStatus, Request, SideEffect, ValueOrigin, redaction::Confidential},
    result::CallResult,
    schema::redact_passwords,
    store::CallRecord,
};

impl Engine {
    /// Sends a call in the background. The caller inserts the returned call into its `CallStore`,
    /// and later changes arrive as [`CallEvent`]s.
    pub fn start_call(
        &self,
        connection: &Arc<Connection>,
        call: PreparedCall,
        options: CallOptions,
    ) -> Call {
        let request = call.into_request();
        let mut state = build_initial_state(connection, &request, options.origins);
        state.detail.text_format = options.text_format;
        state.detail.paging = state.detail.build_initial_paging();
        let mut context = CallContext::new(state, request);
        context.paging_consent = options.paging_consent;
        let runner = CallRunner::new(connection.clone(), context);
        let state = runner.call_context.state.clone();
        runner.spawn(RunnerCommand::Send {
            polls_run: options.polls_run,
            max_pages: options.max_pages,
        });
        Call {
            state,
            result: CallResult::default(),
        }
    }

    /// Loads up to `page_count` further pages in the background.
    ///
    /// The caller applies the returned event to its `CallStore` at once, so that the call is active
    /// there before the next key is handled.
    pub fn load_pages(
        &self,
        call_id: CallId,
        page_count: usize,
        consent: PagingConsent,
    ) -> Result<CallEvent, CallError> {
        let state = self.context.calls.get_idle_state(call_id)?;
        if state.status == CallStatus::Running {
            return Err(CallError::NotResumable { call_id });
        }
        let connection = self.require_call_connection(&state)?;
        let mut context = self.context.calls.take_idle(call_id)?;
        if consent == PagingConsent::Given {
            context.paging_consent = consent;
            context.state.detail.next_page_needs_confirmation = false;
        }
        let max_pages = context.state.page_count.saturating_add(page_count);
        let runner = CallRunner::new(connection, context);
        let mut state = Box::new(runner.call_context.state.clone());
        state.redact_messages(&self.context.redactor);
        runner.spawn(RunnerCommand::LoadPages { max_pages });
        Ok(CallEvent::Updated { state, page: None })
    }

    /// Resumes polling an unfinished run. Does nothing if the call is active.
    pub async fn watch_run(&self, call_id: CallId) -> Result<(), CallError> {
        if self.context.calls.get_tokens(call_id).is_some() {
            return Ok(());
        }
        self.resume_run(call_id, RunnerCommand::WatchRun).await
    }

    /// Asks the server to cancel a run, which may call a tool. The caller confirms that first.
    pub async fn cancel_run(&self, call_id: CallId) -> Result<(), CallError> {
        if let Some(tokens) = self.context.calls.get_tokens(call_id) {
            tokens.cancel_run_token.cancel();
            return Ok(());
        }
        self.resume_run(call_id, RunnerCommand::CancelRun).await
    }

    /// Stops a request, the loading of pages or the polling of a run. It never calls a tool.
    pub fn stop_call(&self, call_id: CallId) {
        if let Some(tokens) = self.context.calls.get_tokens(call_id) {
            tokens.stop_token.cancel();
        }
    }

    /// Frees the engine's data for an idle call that the front end has dropped.
    pub fn release_call(&self, call_id: CallId) {
        // An active or finished call has nothing to free.
        let _ = self.context.calls.take_idle(call_id);
    }

    async fn resume_run(&self, call_id: CallId, command: RunnerCommand) -> Result<(), CallError> {
        let state = self.context.calls.get_idle_state(call_id)?;
        if state.status != CallStatus::Running {
            return Err(CallError::NotResumable { call_id });
        }
        let connection = self.require_call_connection(&state)?;
        if let Some(record_id) = state.record_id {
            let claim = self.context.query_store(move |database| {
                database.claim_runs(&state.server_name, |record| record.id == record_id)
            });
            // A failing store must not prevent watching the run.
            if claim.await.is_ok_and(|records| records.is_empty()) {
                return Err(CallError::RunClaimed { call_id });
            }
        }
        let mut runner = CallRunner::new(connection, self.context.calls.take_idle(call_id)?);
        runner.emit_state();
        runner.spawn(command);
        Ok(())
    }

    fn require_call_connection(&self, state: &CallState) -> Result<Arc<Connection>, CallError> {
        self.find_call_connection(state)
            .ok_or_else(|| CallError::ServerNotOpen {
                server_name: state.server_name.clone(),
            })
    }
}

impl Connection {
    /// Resumes the unfinished runs that history has for this server, unless another process
    /// watches them.
    pub(in crate::engine) async fn resume_stored_runs(self: &Arc<Self>) {
        let context = &self.engine_context;
        let server_name = self.entry.name.clone();
        let server_digest = self.compute_server_digest();
        let is_same_server = move |record: &CallRecord| {
            let detail: CallDetail = serde_json::from_str(&record.detail).unwrap_or_default();
            // Release 0.1.0 records no digest.
            detail
                .server_digest
                .is_none_or(|digest| digest == server_digest)
        };
        let claim =
            context.query_store(move |database| database.claim_runs(&server_name, is_same_server));
        let records = match claim.await {
            Ok(records) => records,
            Err(error) => return context.report_history_error(&error),
        };
        for record in records {
            if let Some(call_id) = context.calls.find_idle_call(record.id, self.id)
                && let Ok(call) = context.calls.take_idle(call_id)
            {
                CallRunner::new(self.clone(), call).spawn(RunnerCommand::WatchRun);
            } else if let Ok(mut call) = context.load_recorded_call(record).await {
                let runner = CallRunner::new(self.clone(), CallContext::from_recorded_call(&call));
                call.state = runner.call_context.state.clone();
                context.emit_event(EngineEvent::Call(CallEvent::Restored(Box::new(call))));
                runner.spawn(RunnerCommand::WatchRun);
            }
        }
    }
}

/// Builds the redacted state of a new call, and registers its passwords with the wire log.
fn build_initial_state(
    connection: &Connection,
    request: &Request,
    mut origins: Vec<ValueOrigin>,
) -> CallState {
    let metadata = connection.get_metadata();
    let redactor = &connection.engine_context.redactor;
    let (arguments, passwords) =
        redact_passwords(&metadata.get_arguments_schema(request), &request.arguments);
    for password in &passwords {
        connection.wire_log.redact_password(password);
    }
    // An origin repeats its value, which may be a password.
    origins.retain(|origin| {
        !passwords.contains(&origin.value) && !redactor.contains_credential(&origin.value)
    });
    let redacted_request = Request {
        kind: request.kind,
        name: redactor.redact(&request.name).into_owned(),
        arguments: redactor.redact_json(&arguments),
    };
    let call_id = connection.engine_context.allocate_call_id();
    let mut state = CallState::new(call_id, connection.entry.name.clone(), redacted_request);
    if state.request != *request {
        state.original_request = Some(Confidential(request.clone()));
    }
    state.detail = CallDetail {
        is_read_only: metadata.get_request_side_effect(request) == SideEffect::ReadOnly,
        profile_name: metadata
            .profile
            .as_ref()
            .map(|profile| profile.name.clone()),
        has_output_schema: metadata
            .find_entry(request)
            .is_some_and(|entry| entry.get_output_schema().is_some()),
        origins,
        ..CallDetail::default()
    };
    state
}
