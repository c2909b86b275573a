//! Applies a profile's `run` rule to a result.

use super::{
    exchange::{Exchange, NextStep, ResultAnalysis},
    rules::RunRule,
    run_handle::RunHandle,
    run_status::{RunPhase, is_terminal_poll_error},
    server_metadata::ServerMetadata,
    text_fields::{get_non_empty, is_null_marker},
};
use crate::{
    model::{Json, Request},
    result::{ContentKind, Page},
};

impl RunRule {
    /// Sets the run status and the next step in `analysis`.
    pub(super) fn analyze_run(
        &self,
        metadata: &ServerMetadata,
        exchange: Exchange<'_>,
        analysis: &mut ResultAnalysis,
    ) {
        let page = exchange.page;
        let extracted_run = self.extract_run_handle(metadata, exchange);
        let Some(status_path) = &self.status_path else {
            if let Some(run) = extracted_run
                && !has_rows(page)
            {
                analysis.run_status = Some("running".into());
                analysis.next_step = build_poll_step(run);
            }
            return;
        };
        analysis.run_status = page
            .get_path(status_path)
            .map(|status| status.to_text().into_owned());
        let Some(run) = exchange.run.cloned().or(extracted_run) else {
            let reason = format!("the run did not start: {}", page.to_text().trim());
            analysis.next_step = NextStep::Failed(reason);
            return;
        };

        let phase = analysis.run_status.as_deref().and_then(RunPhase::parse);
        let is_terminal = self.get_terminal_flag(page);
        let error_message = self.get_error_message(page);
        // The response that starts a run may report it as done without containing its result.
        let lacks_result =
            exchange.run.is_none() && self.poll_tool != exchange.initial_request.name;
        match (phase, is_terminal) {
            (_, Some(false)) | (Some(RunPhase::InProgress), None) => {
                analysis.next_step = build_poll_step(run);
            }
            (Some(RunPhase::Done), _) if lacks_result => analysis.next_step = build_poll_step(run),
            (None, None) if analysis.run_status.is_none() => {
                analysis.next_step = analyze_missing_status(status_path, run, exchange);
            }
            (None, _) if error_message.is_some() => {
                analysis.end_run(Some(RunPhase::Failed), error_message);
            }
            _ => analysis.end_run(phase, error_message),
        }
    }

    /// Whether an error result reports the failure of the run, as opposed to that of the poll.
    pub(super) fn is_run_failure(&self, page: &Page) -> bool {
        let phase = self
            .status_path
            .as_ref()
            .and_then(|path| RunPhase::parse(&page.get_path(path)?.to_text()));
        matches!(phase, Some(RunPhase::Failed | RunPhase::Cancelled))
    }

    fn get_terminal_flag(&self, page: &Page) -> Option<bool> {
        page.get_path(self.terminal_path.as_ref()?)?.as_bool()
    }

    fn get_error_message(&self, page: &Page) -> Option<String> {
        let message = get_non_empty(page.get_path(self.error_path.as_ref()?))?;
        Some(message.to_text().into_owned())
    }

    /// Returns the run whose IDs the result contains.
    fn extract_run_handle(
        &self,
        metadata: &ServerMetadata,
        exchange: Exchange<'_>,
    ) -> Option<RunHandle> {
        let page = exchange.page;
        let mut poll_arguments = if self.keep_arguments {
            exchange.initial_request.arguments.clone()
        } else {
            Json::default()
        };
        let mut ids = Json::default();
        for name in &self.id_fields {
            let id = get_non_empty(page.get_path(name)).or_else(|| self.find_id_in_text(page))?;
            poll_arguments.set(name, id.clone());
            ids.set(name, id);
        }
        let cancel_request = self
            .cancel_tool
            .as_ref()
            .filter(|tool| metadata.catalog.find_tool(tool).is_some())
            .map(|tool| Request::for_tool(tool, ids));
        Some(RunHandle::Tool {
            poll_request: Request::for_tool(&self.poll_tool, poll_arguments),
            cancel_request,
            is_long_poll: self.is_long_poll,
        })
    }

    fn find_id_in_text(&self, page: &Page) -> Option<Json> {
        let pattern = self.id_line_pattern.as_ref()?;
        if has_rows(page) {
            return None;
        }
        page.to_text()
            .lines()
            .filter_map(|line| pattern.capture_first_group(line))
            .find(|id| !is_null_marker(id))
            .map(Json::from)
    }
}

fn build_poll_step(run: RunHandle) -> NextStep {
    NextStep::Poll {
        run,
        interval: None,
    }
}

/// Returns the step after a response that has no value at `status_path`.
fn analyze_missing_status(status_path: &str, run: RunHandle, exchange: Exchange<'_>) -> NextStep {
    if exchange.run.is_none() {
        return build_poll_step(run);
    }
    let text = exchange.page.to_text();
    let reason = format!("the response has no {status_path}: {}", text.trim());
    if is_terminal_poll_error(&text, &run.get_nouns()) {
        NextStep::Failed(reason)
    } else {
        NextStep::PollFailed(reason)
    }
}

/// A short sentence above a labelled value parses as one-column CSV, so a single column counts as
/// rows only if it comes from JSON or has other text around it.
fn has_rows(page: &Page) -> bool {
    let Some(rows) = page.tables.first() else {
        return false;
    };
    page.content_kind == ContentKind::Table
        && (rows.columns.len() > 1 || page.data.is_some() || !page.surrounding_text.is_empty())
}
