//! Prints what the user can do after a call: follow up, load pages, retry or watch the run.

use super::context::CommandContext;
use crate::{
    engine::CallState,
    model::{CallStatus, text},
    profile::RunHandle,
};

impl CommandContext {
    pub(super) fn print_next_steps(&mut self, state: &CallState) {
        let notes = [
            state.detail.inference_note.clone(),
            self.format_follow_up_note(state),
            self.format_next_page_note(state),
            self.format_retry_note(state),
        ];
        for note in notes.iter().flatten() {
            self.console.print_note(note);
        }
        if state.status == CallStatus::Running {
            self.console
                .print_message(&format!("run: {}", state.format_run_ids()));
            self.console
                .print_message(&self.format_run_instructions(state));
        }
    }

    fn format_follow_up_note(&self, state: &CallState) -> Option<String> {
        if !state.status.is_success() && state.status != CallStatus::Partial {
            return None;
        }
        let follow_up = state.detail.follow_up.as_ref()?;
        let command = self
            .engine
            .format_follow_up_command(state, &follow_up.request);
        Some(format!("to {}: {command}", follow_up.label))
    }

    fn format_next_page_note(&self, state: &CallState) -> Option<String> {
        let detail = &state.detail;
        let next_page = detail.next_page.as_ref()?;
        // Nothing indicates that a probe would return rows, unless `--all` tried to send it.
        if detail.is_next_page_speculative && detail.reason.is_none() {
            return None;
        }
        if detail.next_page_needs_confirmation || detail.reason.is_some() {
            let command = self.engine.format_follow_up_command(state, next_page);
            let note = format!("to request the next page: {command}");
            if detail.next_page_needs_confirmation {
                return Some(format!(
                    "the tool may write, so loading all pages requires --all --yes; {note}"
                ));
            }
            return Some(note);
        }
        let loaded_count = match state.row_count {
            Some(row_count) => text::format_count(row_count, "row"),
            None => text::format_count(state.page_count, "page"),
        };
        Some(format!(
            "{loaded_count} so far, and there are more pages; --all loads them"
        ))
    }

    /// Names the idempotency key of a call whose outcome is unknown.
    fn format_retry_note(&self, state: &CallState) -> Option<String> {
        if state.status != CallStatus::Unknown {
            return None;
        }
        let request = &state.request;
        let metadata = self.engine.get_call_metadata(state);
        let name = metadata
            .get_rules(request.kind, &request.name)
            .idempotency_argument
            .as_ref()?;
        let key = request.arguments.get(name)?.to_text();
        Some(format!(
            "a retry with {name}={key} is idempotent; with history enabled, a retry uses that key by default"
        ))
    }

    fn format_run_instructions(&self, state: &CallState) -> String {
        let Some(command) = self.engine.format_watch_command(state) else {
            return "The run is still running. Without history it cannot be watched again.".into();
        };
        if let Some(RunHandle::Tool {
            cancel_request: None,
            ..
        }) = state.detail.run
        {
            return format!(
                "The run is still running, and cannot be cancelled.\n  To resume polling: {command}"
            );
        }
        let cancel_tool = state
            .get_cancel_request()
            .map_or_default(|request| format!(" (this calls {})", request.name));
        format!(
            "The run is still running.\n  To resume polling: {command}\n  To cancel it{cancel_tool}: {command} --cancel"
        )
    }
}
