//! The owner of an active call's state.

use std::{sync::Arc, time::Duration};

use super::{context::CallContext, phase::CallPhase, registry::CallTokens};
use crate::{
    engine::{
        connection::Connection,
        event::{CallEvent, EngineEvent, PageUpdate},
    },
    mcp::RequestError,
    model::{CallStatus, text},
    profile::RunHandle,
};

/// The reason is copied into every event. The page has the whole of a longer error.
const MAX_REASON_BYTES: usize = 64 << 10;

pub(super) struct CallRunner {
    pub(super) call_context: CallContext,
    pub(super) connection: Arc<Connection>,
    pub(super) tokens: CallTokens,
    /// The delay that the server requested before the next poll.
    pub(super) poll_interval: Option<Duration>,
    /// A page that is emitted together with the next state.
    pub(super) pending_page: Option<PageUpdate>,
}

impl CallRunner {
    /// Takes over an idle call, and registers it as active.
    pub(super) fn new(connection: Arc<Connection>, mut call_context: CallContext) -> Self {
        call_context.state.server_id = Some(connection.id);
        let tokens = CallTokens::new(&connection.shutdown);
        connection
            .engine_context
            .calls
            .set_active(call_context.state.id, tokens.clone());
        let mut runner = Self {
            call_context,
            connection,
            tokens,
            poll_interval: None,
            pending_page: None,
        };
        runner.set_phase(CallPhase::Queued);
        runner
    }

    /// Makes the call idle, records it, and emits its last state.
    pub(super) fn finish_call(mut self) {
        self.set_phase(CallPhase::Idle);
        self.call_context.state.activity = None;
        self.call_context.state.progress = None;
        let event = self.take_event();
        let context = &self.connection.engine_context;
        context.record_call(&self.call_context);
        // The front end may resume the call as soon as it receives the event.
        context.calls.set_idle(self.call_context);
        context.emit_event(event);
    }

    pub(super) fn set_phase(&mut self, next: CallPhase) {
        let previous = std::mem::replace(&mut self.call_context.state.phase, next);
        debug_assert!(
            previous.can_transition_to(next),
            "invalid transition from {previous:?} to {next:?}"
        );
    }

    /// Replaces cancelled tokens, so that the call can be stopped again.
    pub(super) fn reset_cancellation(&mut self) {
        self.tokens = CallTokens::new(&self.connection.shutdown);
        self.connection
            .engine_context
            .calls
            .set_active(self.call_context.state.id, self.tokens.clone());
    }

    /// Emits the state, with the pending page if there is one.
    pub(super) fn emit_state(&mut self) {
        let event = self.take_event();
        self.connection.engine_context.emit_event(event);
    }

    fn take_event(&mut self) -> EngineEvent {
        EngineEvent::Call(CallEvent::Updated {
            state: Box::new(self.call_context.state.clone()),
            page: self.pending_page.take(),
        })
    }

    /// Sets the activity, and emits the state if that changes it or a page is pending.
    pub(super) fn set_activity(&mut self, activity: Option<String>) {
        if self.call_context.state.activity != activity || self.pending_page.is_some() {
            self.call_context.state.activity = activity;
            self.emit_state();
        }
    }

    /// Sleeps for `delay`, or returns [`RequestError::Cancelled`] when the call is stopped.
    pub(super) async fn sleep_cancellable(&self, delay: Duration) -> Result<(), RequestError> {
        let sleep = self.connection.engine_context.options.clock.sleep(delay);
        self.tokens
            .stop_token
            .run_until_cancelled(sleep)
            .await
            .ok_or(RequestError::Cancelled)
    }

    /// Sleeps for `delay`, with `activity_prefix` and the delay as the call's activity.
    pub(super) async fn sleep_with_activity(
        &mut self,
        activity_prefix: &str,
        delay: Duration,
    ) -> Result<(), RequestError> {
        let previous_activity = self.call_context.state.activity.clone();
        self.set_activity(Some(format!(
            "{activity_prefix} {}",
            text::format_duration(delay)
        )));
        self.sleep_cancellable(delay).await?;
        self.set_activity(previous_activity);
        Ok(())
    }

    /// Marks the call as having an unfinished run on this connection's server.
    pub(super) fn set_running(&mut self, run: RunHandle) {
        let state = &mut self.call_context.state;
        state.status = CallStatus::Running;
        state.detail.run = Some(run);
        state.detail.reason = None;
        state.detail.server_digest = Some(self.connection.compute_server_digest());
    }

    /// Sets a status other than pending or running, which also ends the run.
    pub(super) fn set_outcome(&mut self, status: CallStatus, reason: Option<String>) {
        let redactor = &self.connection.engine_context.redactor;
        let state = &mut self.call_context.state;
        state.status = status;
        state.duration = Some(state.get_elapsed());
        state.detail.run = None;
        // Truncating first could cut a credential, which redaction would then not recognize.
        state.detail.reason = reason.map(|reason| {
            let reason = redactor.redact(reason);
            reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].to_owned()
        });
    }
}
