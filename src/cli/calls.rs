//! Waits for a call, and displays its progress.

use super::{
    common_args::OutputArgs,
    context::CommandContext,
    error::{CliError, CliExitCode, CliResult},
};
use crate::{
    engine::{Call, EngineEvent},
    model::{CallId, CallStatus, ServerId},
    profile::PinUpdate,
};

/// A call that no runner works on any more.
pub(super) struct FinishedCall {
    pub(super) call: Call,
    pub(super) is_interrupted: bool,
}

impl CommandContext {
    /// Waits until the runner of `call` ends. An interrupt closes the engine, which cancels a
    /// pending request and leaves a run unfinished.
    pub(super) async fn wait_for_call(&mut self, call: Call) -> FinishedCall {
        let call_id = self.calls.insert_call(call);
        let is_interrupted = self.apply_events_until_finished(call_id).await.is_err();
        if is_interrupted {
            self.close_engine().await;
        }
        let call = self
            .calls
            .remove_call(call_id)
            .expect("the call was inserted above");
        self.engine.release_call(call_id);
        FinishedCall {
            call,
            is_interrupted,
        }
    }

    /// Prints what a call has received, even if it was interrupted, and returns its exit code.
    pub(super) fn print_finished_call(
        &mut self,
        finished: &FinishedCall,
        output: &OutputArgs,
    ) -> CliResult<CliExitCode> {
        let exit_code = self.print_call(&finished.call, output)?;
        if finished.is_interrupted {
            return Err(CliError::Interrupted);
        }
        Ok(exit_code)
    }

    async fn apply_events_until_finished(&mut self, call_id: CallId) -> CliResult<()> {
        loop {
            match self.receive_event().await.ok_or(CliError::Interrupted)? {
                EngineEvent::Call(event) => match self.calls.apply_event(event) {
                    Some(change) if change.call_id == call_id && change.has_finished => {
                        return Ok(());
                    }
                    Some(_) => self.show_call_progress(call_id),
                    None => {}
                },
                EngineEvent::PinUpdate(server_id, update) => {
                    self.apply_pin_update(server_id, &update).await;
                }
                _ => {}
            }
        }
    }

    fn show_call_progress(&mut self, call_id: CallId) {
        if let Some(state) = self.calls.get_state(call_id)
            && (state.status == CallStatus::Running
                || state.progress.is_some()
                || state.activity.is_some())
        {
            self.console.show_progress(&format!(
                "{}: {}",
                state.request.name,
                state.describe_status()
            ));
        }
    }

    /// Only the workbench uses pins, but they must not outlive an object that a script deletes.
    async fn apply_pin_update(&self, server_id: ServerId, update: &PinUpdate) {
        if let Some(connection) = self.engine.get_connection(server_id) {
            let server_name = &connection.entry.name;
            let mut preferences = self.engine.load_preferences(server_name).await;
            self.engine
                .apply_pin_update(server_name, &mut preferences, update);
        }
    }
}
