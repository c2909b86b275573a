//! Sends one request of a call, within the server's rate limit.

use std::sync::Arc;

use super::{response::AnalyzedPage, runner::CallRunner};
use crate::{
    engine::{
        connection::ResendPolicy,
        delays::get_backoff_delay,
        event::{CallEvent, EngineEvent},
    },
    mcp::{RequestError, RequestOptions},
    model::{Json, Request, RequestKind, SharedJson, SideEffect, uri_template},
    profile::{NextStep, ServerMetadata},
};

const MAX_RATE_LIMIT_RETRIES: u32 = 5;
const HTTP_TOO_MANY_REQUESTS: u16 = 429;

/// What caused a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RequestTrigger {
    /// The call's initial request. It counts towards the rate limit, but is never delayed by it.
    User,
    Poll,
    NextPage,
}

pub(super) enum Response {
    Page(Box<AnalyzedPage>),
    /// The server created a protocol task, which is now the call's run.
    Task,
}

impl CallRunner {
    /// Sends `request` and analyzes the result. A poll or a read-only request that the server
    /// rate-limits is retried with backoff.
    pub(super) async fn send_with_retry(
        &mut self,
        request: &Request,
        trigger: RequestTrigger,
    ) -> Result<Response, RequestError> {
        let resend_policy = if trigger == RequestTrigger::Poll || self.is_read_only(request) {
            ResendPolicy::Allowed
        } else {
            ResendPolicy::Forbidden
        };
        let page_index = match trigger {
            RequestTrigger::NextPage => self.call_context.state.page_count,
            RequestTrigger::User | RequestTrigger::Poll => 0,
        };
        let mut retry_count = 0;
        loop {
            self.wait_for_rate_limit(request, trigger).await?;
            let can_retry =
                resend_policy == ResendPolicy::Allowed && retry_count < MAX_RATE_LIMIT_RETRIES;
            match self.send_request(request, resend_policy).await {
                Ok(result) => {
                    if self.try_adopt_task(&result) {
                        return Ok(Response::Task);
                    }
                    let page = self.analyze_result(request, result, page_index).await;
                    let is_rate_limited =
                        matches!(page.analysis.next_step, NextStep::RateLimited(_));
                    if !(is_rate_limited && can_retry) {
                        return Ok(Response::Page(Box::new(page)));
                    }
                }
                Err(RequestError::HttpStatus {
                    status: HTTP_TOO_MANY_REQUESTS,
                    ..
                }) if can_retry => {}
                Err(error) => return Err(error),
            }
            let delay = get_backoff_delay(retry_count);
            self.sleep_with_activity("rate limited; trying again in", delay)
                .await?;
            retry_count += 1;
        }
    }

    pub(super) fn is_read_only(&self, request: &Request) -> bool {
        self.connection
            .get_metadata()
            .get_request_side_effect(request)
            == SideEffect::ReadOnly
    }

    async fn wait_for_rate_limit(
        &mut self,
        request: &Request,
        trigger: RequestTrigger,
    ) -> Result<(), RequestError> {
        let connection = self.connection.clone();
        let metadata = connection.get_metadata();
        let Some(calls_per_minute) = metadata
            .profile
            .as_ref()
            .and_then(|profile| profile.calls_per_minute)
        else {
            return Ok(());
        };
        let max_per_minute = if trigger == RequestTrigger::User {
            usize::MAX
        } else {
            calls_per_minute
        };
        let clock = &connection.engine_context.options.clock;
        while let Err(delay) =
            connection
                .rate_limiter
                .try_acquire(&request.name, max_per_minute, clock.now())
        {
            self.sleep_with_activity("staying within the rate limit; resuming in", delay)
                .await?;
        }
        Ok(())
    }

    /// Sends `request` once, without the rate limit, and returns the verbatim result.
    pub(super) async fn send_request(
        &self,
        request: &Request,
        resend_policy: ResendPolicy,
    ) -> Result<SharedJson, RequestError> {
        self.call_context.check_sendable(request)?;
        let metadata = self.connection.get_metadata();
        let (method, mut params) = encode_request(&metadata, request);
        if is_task_required(&metadata, request)
            && self.connection.get_server_info().has_capability("tasks")
        {
            params.set("task", Json::default());
        }
        self.connection
            .send_request(
                method,
                &params,
                &self.build_request_options(),
                resend_policy,
            )
            .await
    }

    /// Returns options that stop the request with the call, and emit its progress as events.
    pub(super) fn build_request_options(&self) -> RequestOptions {
        let context = self.connection.engine_context.clone();
        let state = self.call_context.state.clone();
        let emit_progress = move |progress| {
            let mut state = Box::new(state.clone());
            state.progress = Some(progress);
            context.emit_event(EngineEvent::Call(CallEvent::Updated { state, page: None }));
        };
        RequestOptions {
            cancellation: self.tokens.stop_token.clone(),
            on_progress: Some(Arc::new(emit_progress)),
            timeout: None,
        }
    }
}

/// Returns the JSON-RPC method and params of `request`.
fn encode_request(metadata: &ServerMetadata, request: &Request) -> (&'static str, Json) {
    let name = metadata
        .catalog
        .get_original_name(request.kind, &request.name);
    let build_named_params = || {
        Json::from_members([
            ("name", name.into()),
            ("arguments", request.arguments.clone()),
        ])
    };
    match request.kind {
        RequestKind::Tool => ("tools/call", build_named_params()),
        RequestKind::Prompt => ("prompts/get", build_named_params()),
        RequestKind::Resource => {
            let uri = uri_template::expand_template(name, &request.arguments);
            ("resources/read", Json::from_members([("uri", uri.into())]))
        }
    }
}

fn is_task_required(metadata: &ServerMetadata, request: &Request) -> bool {
    metadata
        .find_entry(request)
        .and_then(|entry| {
            entry
                .definition
                .as_json_ref()
                .get_path("execution.taskSupport")
        })
        .is_some_and(|support| support.to_text() == "required")
}
