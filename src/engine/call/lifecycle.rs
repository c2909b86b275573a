//! The task that runs a call: concurrency permit, initial request, polling, then further pages.

use tokio::sync::OwnedSemaphorePermit;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::{
    phase::CallPhase,
    request::{RequestTrigger, Response},
    runner::CallRunner,
};
use crate::{mcp::RequestError, model::CallStatus};

/// The work that a runner is spawned for.
#[derive(Debug, Clone, Copy)]
pub(super) enum RunnerCommand {
    Send { polls_run: bool, max_pages: usize },
    LoadPages { max_pages: usize },
    WatchRun,
    CancelRun,
}

impl CallRunner {
    /// Runs the call in a task that the connection and the engine wait for when they close.
    pub(super) fn spawn(mut self, command: RunnerCommand) {
        let connection = self.connection.clone();
        let pending_token = connection.pending_calls.token();
        let task = connection.call_tasks.track_future(async move {
            self.run_call(command, pending_token).await;
            self.finish_call();
        });
        connection.engine_context.tasks.spawn(task);
    }

    /// `pending_token` keeps a replaced connection open, and is held until the initial request ends.
    async fn run_call(&mut self, command: RunnerCommand, pending_token: TaskTrackerToken) {
        let pending_token = matches!(command, RunnerCommand::Send { .. }).then_some(pending_token);
        let _permit = self.acquire_permit().await;
        match command {
            RunnerCommand::Send {
                polls_run,
                max_pages,
            } => {
                self.send_initial_request().await;
                drop(pending_token);
                if polls_run {
                    self.poll_run().await;
                }
                self.load_pages(max_pages).await;
            }
            RunnerCommand::LoadPages { max_pages } => self.load_pages(max_pages).await,
            // Format 1 allows a running call without its poll request, if that held a password.
            RunnerCommand::WatchRun | RunnerCommand::CancelRun
                if self.call_context.state.detail.run.is_none() =>
            {
                let reason = "cannot resume the run: its poll request contains a password, which history does not store";
                self.set_outcome(CallStatus::Unknown, Some(reason.into()));
            }
            RunnerCommand::WatchRun => self.poll_run().await,
            RunnerCommand::CancelRun => {
                self.tokens.cancel_run_token.cancel();
                self.poll_run().await;
            }
        }
    }

    /// Waits for a permit if the profile limits the tool's concurrency. Returns `None` if it does
    /// not, or if the call is stopped; the next request then fails as cancelled.
    async fn acquire_permit(&mut self) -> Option<OwnedSemaphorePermit> {
        let request = &self.call_context.initial_request;
        let max_concurrency = self
            .connection
            .get_metadata()
            .get_rules(request.kind, &request.name)
            .max_concurrency?;
        let semaphore = self
            .connection
            .rate_limiter
            .get_semaphore(&request.name, max_concurrency);
        if semaphore.available_permits() == 0 {
            self.set_activity(Some("queued behind the concurrency limit".into()));
        }
        let permit = self
            .tokens
            .stop_token
            .run_until_cancelled(semaphore.acquire_owned())
            .await;
        self.set_activity(None);
        permit?.ok()
    }

    async fn send_initial_request(&mut self) {
        self.set_phase(CallPhase::Sending);
        self.connection
            .assign_idempotency_key(&mut self.call_context)
            .await;
        self.call_context.state.record_id = self
            .connection
            .engine_context
            .insert_call(&self.call_context.state)
            .await;
        self.emit_state();
        let request = self.call_context.initial_request.clone();
        match self.send_with_retry(&request, RequestTrigger::User).await {
            Ok(Response::Page(page)) => self.apply_page(*page),
            Ok(Response::Task) => {}
            Err(error) => self.fail_initial_request(&error),
        }
        self.connection.release_idempotency_key(&self.call_context);
    }

    fn fail_initial_request(&mut self, error: &RequestError) {
        let status = match error {
            RequestError::Protocol { .. } => CallStatus::Rejected,
            RequestError::Cancelled => CallStatus::Cancelled,
            RequestError::OutcomeUnknown(_) | RequestError::TimedOut(_) => CallStatus::Unknown,
            _ => CallStatus::NotSent,
        };
        let may_write = !self.is_read_only(&self.call_context.initial_request);
        let write_warning = match status {
            CallStatus::Cancelled if may_write => "; its side effects so far are not rolled back",
            CallStatus::Unknown if may_write => "\nThe call may have run, and was not sent again.",
            _ => "",
        };
        self.set_outcome(status, Some(format!("{error}{write_warning}")));
    }
}
