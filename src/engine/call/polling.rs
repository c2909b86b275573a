//! Polls a run until it ends, and cancels it on request.

use std::{ops::ControlFlow, time::Duration};

use super::{
    error::CancelError,
    phase::CallPhase,
    request::{RequestTrigger, Response},
    runner::CallRunner,
};
use crate::{
    engine::{
        connection::ResendPolicy,
        delays::{FIRST_POLL_DELAY, get_backoff_delay, get_poll_delay},
    },
    mcp::RequestError,
    model::{CallStatus, Request, SharedError, text},
    profile::{NextStep, PagingState, RunHandle, RunPhase, is_terminal_poll_error},
};

/// With backoff, these take about five minutes.
const MAX_FAILED_POLLS: u32 = 8;
/// The lower bound on the poll interval that a protocol task requests.
const MIN_TASK_POLL_INTERVAL: Duration = Duration::from_millis(250);
/// The lower bound for a status tool, whose calls may be rate-limited.
const MIN_TOOL_POLL_INTERVAL: Duration = Duration::from_secs(1);
const MAX_POLL_INTERVAL: Duration = Duration::from_hours(1);
/// A long poll is repeated without delay until this many in a row have returned immediately.
const MAX_IMMEDIATE_RESPONSES: u32 = 10;
/// The width of a poll's error in the call's activity.
const MAX_ERROR_WIDTH: usize = 40;
/// The JSON-RPC error with which `tasks/get` reports an unknown task.
const INVALID_PARAMS: i64 = -32602;

#[derive(Default)]
#[expect(
    clippy::struct_field_names,
    reason = "a count ends in `_count` throughout the crate"
)]
struct PollCounters {
    poll_count: u32,
    /// The number of consecutive failed polls.
    failure_count: u32,
    /// The number of consecutive polls that returned within [`FIRST_POLL_DELAY`].
    immediate_response_count: u32,
}

impl PollCounters {
    /// Returns the delay before the next poll. `requested_interval` comes from the server.
    fn get_next_delay(&self, run: &RunHandle, requested_interval: Option<Duration>) -> Duration {
        // A failed poll has been followed by its backoff already.
        if self.failure_count > 0 {
            return Duration::ZERO;
        }
        match (run, requested_interval) {
            (RunHandle::Task { .. }, Some(interval)) => {
                interval.clamp(MIN_TASK_POLL_INTERVAL, MAX_POLL_INTERVAL)
            }
            (RunHandle::Tool { .. }, Some(interval)) => {
                interval.clamp(MIN_TOOL_POLL_INTERVAL, MAX_POLL_INTERVAL)
            }
            (
                RunHandle::Tool {
                    is_long_poll: true, ..
                },
                None,
            ) => {
                if self.immediate_response_count < MAX_IMMEDIATE_RESPONSES {
                    Duration::ZERO
                } else {
                    FIRST_POLL_DELAY
                }
            }
            (_, None) => get_poll_delay(self.poll_count),
        }
    }
}

/// Returns whether a protocol error means that no later poll of `run` can succeed.
fn is_terminal_rejection(code: i64, message: &str, run: &RunHandle) -> bool {
    let is_unknown_task = matches!(run, RunHandle::Task { .. }) && code == INVALID_PARAMS;
    is_unknown_task || is_terminal_poll_error(message, &run.get_nouns())
}

impl CallRunner {
    /// Polls the call's run, if it has one, until the run ends or the call is stopped.
    pub(super) async fn poll_run(&mut self) {
        if self.call_context.state.detail.run.is_some() {
            self.set_phase(CallPhase::Polling);
        }
        let mut counters = PollCounters::default();
        while let Some(run) = self.call_context.state.detail.run.clone() {
            if let RunHandle::Tool { poll_request, .. } = &run
                && let Err(error) = self.call_context.check_sendable(poll_request)
            {
                let reason = format!("the run cannot be polled: {error}");
                return self.set_outcome(CallStatus::Unknown, Some(reason));
            }
            self.call_context.state.detail.reason = None;
            self.emit_state();
            match self.poll_once(&run, &mut counters).await {
                Ok(()) => counters.failure_count = 0,
                Err(error) => {
                    if self
                        .handle_poll_error(error, &run, &mut counters)
                        .await
                        .is_break()
                    {
                        return;
                    }
                }
            }
        }
    }

    async fn poll_once(
        &mut self,
        run: &RunHandle,
        counters: &mut PollCounters,
    ) -> Result<(), RequestError> {
        let delay = counters.get_next_delay(run, self.poll_interval.take());
        if !delay.is_zero() {
            self.sleep_cancellable(delay).await?;
        }
        counters.poll_count += 1;
        match run {
            RunHandle::Task { id } => self.poll_task(id).await,
            RunHandle::Tool { poll_request, .. } => {
                self.poll_status_tool(poll_request, counters).await
            }
        }
    }

    async fn poll_status_tool(
        &mut self,
        request: &Request,
        counters: &mut PollCounters,
    ) -> Result<(), RequestError> {
        let clock = self.connection.engine_context.options.clock.clone();
        let sent_at = clock.now();
        let Response::Page(page) = self.send_with_retry(request, RequestTrigger::Poll).await?
        else {
            return Ok(());
        };
        if clock.now().saturating_sub(sent_at) < FIRST_POLL_DELAY {
            counters.immediate_response_count += 1;
        } else {
            counters.immediate_response_count = 0;
        }
        if let NextStep::RateLimited(reason) | NextStep::PollFailed(reason) =
            page.analysis.next_step
        {
            return Err(RequestError::NotSent(SharedError::new(reason)));
        }
        self.apply_page(*page);
        Ok(())
    }

    /// Backs off after a failed poll, or decides that polling ends.
    async fn handle_poll_error(
        &mut self,
        error: RequestError,
        run: &RunHandle,
        counters: &mut PollCounters,
    ) -> ControlFlow<()> {
        match &error {
            RequestError::Protocol { code, message }
                if is_terminal_rejection(*code, message, run) =>
            {
                let reason = format!("the server rejected the poll: {error}");
                self.set_outcome(CallStatus::Rejected, Some(reason));
                return ControlFlow::Break(());
            }
            RequestError::Cancelled => return self.handle_cancellation(run, counters).await,
            _ => {}
        }
        if counters.failure_count == MAX_FAILED_POLLS {
            self.call_context.state.detail.reason = Some(format!(
                "polling stopped after {MAX_FAILED_POLLS} retries: {error}"
            ));
            return ControlFlow::Break(());
        }
        let delay = get_backoff_delay(counters.failure_count);
        counters.failure_count += 1;
        let message = self
            .connection
            .engine_context
            .redactor
            .redact(error.to_string());
        let message = text::truncate_to_width(&message, MAX_ERROR_WIDTH);
        let activity = format!("poll failed ({message}); retrying in");
        match self.sleep_with_activity(&activity, delay).await {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => self.handle_cancellation(run, counters).await,
        }
    }

    /// Handles a stopped call, a request to cancel the run, or declined input for a task. Polling
    /// continues if the server accepts a cancellation, since the run may still end another way.
    async fn handle_cancellation(
        &mut self,
        run: &RunHandle,
        counters: &mut PollCounters,
    ) -> ControlFlow<()> {
        let is_only_stopped =
            self.tokens.stop_token.is_cancelled() && !self.tokens.cancel_run_token.is_cancelled();
        if is_only_stopped || self.connection.shutdown.is_cancelled() {
            return ControlFlow::Break(());
        }
        self.reset_cancellation();
        self.set_phase(CallPhase::Cancelling);
        self.set_activity(Some("cancelling".into()));
        let outcome = self.send_cancellation(run).await;
        self.call_context.state.activity = None;
        self.set_phase(CallPhase::Polling);
        if let Err(error) = outcome {
            self.call_context.state.detail.reason =
                Some(format!("the run is still running: {error}"));
            return ControlFlow::Break(());
        }
        *counters = PollCounters::default();
        self.poll_interval = Some(MIN_TOOL_POLL_INTERVAL);
        ControlFlow::Continue(())
    }

    async fn send_cancellation(&mut self, run: &RunHandle) -> Result<(), CancelError> {
        match run {
            RunHandle::Task { id } => Ok(self.cancel_task(id).await?),
            RunHandle::Tool { cancel_request, .. } => {
                let request = cancel_request.as_ref().ok_or(CancelError::Unsupported)?;
                self.call_cancel_tool(request).await
            }
        }
    }

    async fn call_cancel_tool(&mut self, request: &Request) -> Result<(), CancelError> {
        let result = self.send_request(request, ResendPolicy::Forbidden).await?;
        let metadata = self.connection.get_metadata();
        let page = metadata.parse_result(request, result, &PagingState::default());
        if page.is_error {
            return Err(CancelError::ToolFailed {
                tool: request.name.clone(),
                message: page.to_text().into_owned(),
            });
        }
        let Some((_, run_status)) = page.find_field(&["status", "state"]) else {
            return Ok(());
        };
        let run_status = run_status.to_text().into_owned();
        match RunPhase::parse(&run_status) {
            Some(RunPhase::Cancelled) => {
                self.record_run_status(Some(run_status));
                self.set_outcome(CallStatus::Cancelled, Some("the run was cancelled".into()));
                let initial_request = &self.call_context.initial_request;
                if let Some(rule) = &metadata
                    .get_rules(initial_request.kind, &initial_request.name)
                    .run
                    && let Some(note) = &rule.cancel_note
                {
                    self.call_context.state.detail.notices.push(note.clone());
                }
            }
            Some(_) => {}
            None => {
                let notice = format!(
                    "{} returned the status \"{run_status}\", so nothing was cancelled",
                    request.name
                );
                self.call_context.state.detail.notices.push(notice);
            }
        }
        Ok(())
    }
}
