//! Selects the result that a pane displays: the stored one, or a copy that is parsed as the text
//! format that the user chose.

use std::sync::Arc;

use crate::{
    engine::CallStore,
    model::CallId,
    result::{CallResult, TextFormat},
    tui::message::ReparsedResult,
};

/// Parses a result again, in time proportional to its size.
pub(crate) struct ReparseJob {
    result: CallResult,
    text_format: TextFormat,
    tool_name: String,
}

impl ReparseJob {
    pub(crate) fn get_byte_count(&self) -> usize {
        self.result.get_byte_count()
    }

    pub(crate) fn reparse_result(self) -> ReparsedResult {
        ReparsedResult {
            result: self.result.reparse(Some(self.text_format), &self.tool_name),
            text_format: self.text_format,
            last_source_page: self.result.pages.last().cloned(),
        }
    }
}

pub(crate) struct ResultSource {
    call_id: CallId,
    /// Overrides the detected format.
    text_format: Option<TextFormat>,
    /// Lags behind the stored result while a job parses that result's new pages.
    reparsed: Option<ReparsedResult>,
    has_running_job: bool,
}

impl ResultSource {
    pub(super) fn new(call_id: CallId) -> Self {
        Self {
            call_id,
            text_format: None,
            reparsed: None,
            has_running_job: false,
        }
    }

    pub(crate) fn get_text_format(&self) -> Option<TextFormat> {
        self.text_format
    }

    /// Returns `None` if the result is evicted, or is not yet parsed as the chosen format.
    pub(crate) fn get_result<'a>(&'a self, calls: &'a CallStore) -> Option<&'a CallResult> {
        let stored_result = calls.get_result(self.call_id)?;
        if self.text_format.is_none() {
            return Some(stored_result);
        }
        Some(&self.reparsed.as_ref()?.result)
    }

    pub(super) fn is_waiting_for_reparse(&self) -> bool {
        self.text_format.is_some() && self.reparsed.is_none()
    }

    pub(super) fn set_text_format(&mut self, text_format: Option<TextFormat>) {
        self.text_format = text_format;
        self.release_result();
    }

    /// Drops the reparsed copy, which shares the stored result's text.
    pub(super) fn release_result(&mut self) {
        self.reparsed = None;
    }

    /// Returns the job that brings the reparsed copy up to date. One job runs at a time.
    pub(crate) fn take_job(&mut self, calls: &CallStore) -> Option<ReparseJob> {
        let text_format = self.text_format.filter(|_| !self.has_running_job)?;
        let result = calls.get_result(self.call_id)?;
        let is_current = self.reparsed.as_ref().is_some_and(|reparsed| {
            reparsed.last_source_page.as_ref().map(Arc::as_ptr)
                == result.pages.last().map(Arc::as_ptr)
        });
        if is_current {
            return None;
        }
        let tool_name = calls.get_state(self.call_id)?.request.name.clone();
        self.has_running_job = true;
        Some(ReparseJob {
            result: result.clone(),
            text_format,
            tool_name,
        })
    }

    /// Discards `reparsed` if the user has since chosen another format.
    pub(crate) fn apply_job_output(&mut self, reparsed: ReparsedResult) {
        self.has_running_job = false;
        if self.text_format == Some(reparsed.text_format) {
            self.reparsed = Some(reparsed);
        }
    }
}
