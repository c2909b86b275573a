//! Parses and analyzes a result, and applies it to the call's state.

use std::{sync::Arc, time::Duration};

use super::{options::PagingConsent, runner::CallRunner};
use crate::{
    engine::event::{EngineEvent, PageUpdate},
    model::{
        CallStatus, Request, SharedJson,
        redaction::{Confidential, REDACTED, Redactor},
    },
    profile::{
        Exchange, NextPage, NextStep, PagingState, ResultAnalysis, RunHandle, ServerMetadata,
    },
    result::Page,
};

/// A larger result is analyzed on a blocking thread.
const MAX_INLINE_BYTES: usize = 64 << 10;
/// The limit on a call's incomplete reasons, and on its notices.
const MAX_MESSAGES: usize = 20;
const MAX_TIMELINE_ENTRIES: usize = 50;

/// A redacted page, with the analysis of the original.
pub(super) struct AnalyzedPage {
    pub(super) index: usize,
    pub(super) page: Arc<Page>,
    pub(super) analysis: ResultAnalysis,
}

/// Owns the inputs of an analysis, so that it can move to a blocking thread.
struct AnalysisJob {
    metadata: Arc<ServerMetadata>,
    redactor: Redactor,
    initial_request: Request,
    request: Request,
    run: Option<RunHandle>,
    paging: PagingState,
    page_index: usize,
}

impl AnalysisJob {
    fn analyze_result(self, result: SharedJson) -> AnalyzedPage {
        let parse_page = |result| {
            self.metadata
                .parse_result(&self.initial_request, result, &self.paging)
        };
        let mut page = parse_page(result);
        let mut analysis = self.metadata.analyze_result(Exchange {
            initial_request: &self.initial_request,
            request: &self.request,
            page: &page,
            run: self.run.as_ref(),
            page_index: self.page_index,
            paging: &self.paging,
        });
        analysis
            .paging
            .remove_duplicate_rows(self.page_index, &mut page);
        if let Some(issue) = self.metadata.find_output_issue(&self.request, &page) {
            analysis.notices.push(format!(
                "the result violates the tool's output schema: {issue}"
            ));
        }
        if let Some(redacted_result) = self.redactor.redact_document(&page.result) {
            analysis.notices.push(format!(
                "the result contains a credential, which is redacted as {REDACTED}"
            ));
            let original = std::mem::replace(&mut page, parse_page(redacted_result));
            analysis
                .paging
                .remove_duplicate_rows(self.page_index, &mut page);
            page.original = Some(Confidential(Arc::new(original)));
        }
        AnalyzedPage {
            index: self.page_index,
            page: Arc::new(page),
            analysis,
        }
    }
}

impl CallRunner {
    /// Analyzes the result of `request` as the call's page at `page_index`.
    pub(super) async fn analyze_result(
        &self,
        request: &Request,
        result: SharedJson,
        page_index: usize,
    ) -> AnalyzedPage {
        let detail = &self.call_context.state.detail;
        let job = AnalysisJob {
            metadata: self.connection.get_metadata(),
            redactor: self.connection.engine_context.redactor.clone(),
            initial_request: self.call_context.initial_request.clone(),
            request: request.clone(),
            run: detail
                .run
                .clone()
                .filter(|run| matches!(run, RunHandle::Tool { .. })),
            paging: detail.paging.clone(),
            page_index,
        };
        if result.as_json_ref().get_source().len() < MAX_INLINE_BYTES {
            return job.analyze_result(result);
        }
        tokio::task::spawn_blocking(move || job.analyze_result(result))
            .await
            .expect("the analysis does not panic")
    }

    /// Adds a page to the call, moves the call to the analysis's next step, and records both.
    pub(super) fn apply_page(&mut self, analyzed_page: AnalyzedPage) {
        let AnalyzedPage {
            index,
            page,
            analysis,
        } = analyzed_page;
        let context = self.connection.engine_context.clone();
        self.record_run_status(analysis.run_status);
        if !analysis.is_page_discarded {
            self.add_page(index, &page);
        }
        if let Some(pin_update) = analysis.pin_update {
            context.emit_event(EngineEvent::PinUpdate(self.connection.id, pin_update));
        }
        let detail = &mut self.call_context.state.detail;
        detail.follow_up = analysis.retry_request.or(detail.follow_up.take());
        detail.inference_note = analysis.inference_note.or(detail.inference_note.take());
        detail.paging = analysis.paging;
        detail.is_complete = analysis.is_complete;
        add_messages(&mut detail.incomplete_reasons, analysis.incomplete_reasons);
        add_messages(&mut detail.notices, analysis.notices);
        self.apply_next_step(analysis.next_step, &page);
        if analysis.is_page_discarded {
            context.record_call(&self.call_context);
        } else {
            context.record_page(&self.call_context, index, &page.result);
        }
    }

    fn add_page(&mut self, index: usize, page: &Arc<Page>) {
        let state = &mut self.call_context.state;
        if let Some(initial_page) = self.call_context.initial_page.take() {
            self.connection
                .engine_context
                .record_initial_response(state, &initial_page.result);
            state.initial_response = Some(initial_page);
        }
        debug_assert!(self.pending_page.is_none(), "a page was not emitted");
        self.pending_page = Some(PageUpdate {
            index,
            page: page.clone(),
        });
        if index == 0 {
            state.row_count = None;
        }
        if let Some(row_count) = page.get_row_count() {
            *state.row_count.get_or_insert(0) += row_count;
        }
        state.page_count = index + 1;
        state.progress = None;
        state.detail.was_accepted |= !page.is_error;

        let metadata = self.connection.get_metadata();
        let request = &self.call_context.initial_request;
        if let Some(rule) = &metadata.get_rules(request.kind, &request.name).conversation
            && let Some(conversation_id) = page.get_path(&rule.id_path)
        {
            state.detail.conversation_id = Some(conversation_id.to_text().into_owned());
        }
        if let Some(follow_up) = metadata.find_follow_up(request, page.get_original()) {
            state.detail.follow_up = Some(follow_up);
        }
    }

    fn apply_next_step(&mut self, next_step: NextStep, page: &Arc<Page>) {
        let detail = &mut self.call_context.state.detail;
        detail.next_page = None;
        detail.next_page_needs_confirmation = false;
        detail.is_next_page_speculative = false;
        match next_step {
            NextStep::Poll { run, interval } => self.apply_poll_step(run, interval, page),
            NextStep::Failed(reason)
            | NextStep::RateLimited(reason)
            | NextStep::PollFailed(reason) => {
                self.set_outcome(CallStatus::Failed, Some(reason));
            }
            NextStep::Cancelled(reason) => {
                self.set_outcome(CallStatus::Cancelled, Some(reason));
            }
            NextStep::Page(NextPage {
                request,
                is_speculative,
                needs_confirmation,
            }) => {
                detail.next_page = Some(request);
                detail.is_next_page_speculative = is_speculative;
                detail.next_page_needs_confirmation = needs_confirmation
                    && self.call_context.paging_consent == PagingConsent::NotGiven;
                self.set_result_status();
            }
            NextStep::Done => self.set_result_status(),
        }
    }

    fn apply_poll_step(
        &mut self,
        run: RunHandle,
        poll_interval: Option<Duration>,
        page: &Arc<Page>,
    ) {
        let state = &mut self.call_context.state;
        if state.initial_response.is_none() {
            self.call_context.initial_page = Some(page.clone());
        }
        if let RunHandle::Tool { poll_request, .. } = &run {
            let initial_arguments = &self.call_context.initial_request.arguments;
            state.detail.run_ids = poll_request
                .arguments
                .get_members()
                .iter()
                .filter(|(name, _)| initial_arguments.get(name).is_none())
                .map(|(name, id)| (name.clone(), id.to_text().into_owned()))
                .collect();
        }
        self.set_running(run);
        self.poll_interval = poll_interval;
    }

    /// Sets the status of a call whose latest request succeeded.
    fn set_result_status(&mut self) {
        let detail = &self.call_context.state.detail;
        let status = if !detail.incomplete_reasons.is_empty() {
            CallStatus::Partial
        } else if detail.next_page.is_some() && !detail.is_next_page_speculative {
            CallStatus::HasMorePages
        } else {
            CallStatus::Done
        };
        self.set_outcome(status, None);
    }

    /// Appends `run_status` to the timeline if it differs from the latest entry.
    pub(super) fn record_run_status(&mut self, run_status: Option<String>) {
        let Some(run_status) = run_status else {
            return;
        };
        let elapsed = self.call_context.state.get_elapsed();
        let timeline = &mut self.call_context.state.detail.timeline;
        if timeline
            .last()
            .is_none_or(|(_, latest_status)| *latest_status != run_status)
        {
            timeline.truncate(MAX_TIMELINE_ENTRIES - 1);
            timeline.push((
                elapsed.as_millis().try_into().unwrap_or(u64::MAX),
                run_status,
            ));
        }
    }
}

fn add_messages(messages: &mut Vec<String>, new_messages: Vec<String>) {
    for message in new_messages {
        if messages.len() < MAX_MESSAGES && !messages.contains(&message) {
            messages.push(message);
        }
    }
}
