//! The snapshot of a call that front ends display and history records.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{detail::CallDetail, phase::CallPhase};
use crate::{
    model::{
        CallId, CallStatus, Progress, RecordId, Request, ServerId,
        redaction::{Confidential, Redactor},
        text,
    },
    profile::RunHandle,
    result::{CallResult, Page},
    store::CallRecord,
};

/// A call's state together with its result.
#[derive(Debug, Clone)]
pub struct Call {
    pub state: CallState,
    pub result: CallResult,
}

#[derive(Debug, Clone)]
pub struct CallState {
    pub id: CallId,
    /// `None` until history has recorded the call.
    pub record_id: Option<RecordId>,
    /// `None` for a call that was loaded from history and has not been resumed.
    pub server_id: Option<ServerId>,
    pub server_name: String,
    /// The initial request, with credentials redacted.
    pub request: Request,
    /// The initial request before redaction, if that differs. History does not store it.
    pub original_request: Option<Confidential<Request>>,
    /// A run's first response, once a poll has replaced it. It may have values that the server
    /// returns only once.
    pub initial_response: Option<Arc<Page>>,
    pub status: CallStatus,
    pub(super) phase: CallPhase,
    pub started_at: Timestamp,
    /// `None` until the call has a final status.
    pub duration: Option<Duration>,
    pub page_count: usize,
    pub row_count: Option<usize>,
    /// Describes the current step, where the status does not.
    pub activity: Option<String>,
    pub progress: Option<Progress>,
    pub detail: CallDetail,
}

impl CallState {
    /// Returns the state of a call that has not been sent.
    pub(in crate::engine) fn new(id: CallId, server_name: String, request: Request) -> Self {
        Self {
            id,
            record_id: None,
            server_id: None,
            server_name,
            request,
            original_request: None,
            initial_response: None,
            status: CallStatus::Pending,
            phase: CallPhase::Idle,
            started_at: Timestamp::now(),
            duration: None,
            page_count: 0,
            row_count: None,
            activity: None,
            progress: None,
            detail: CallDetail::default(),
        }
    }

    pub(in crate::engine) fn from_record(id: CallId, record: CallRecord) -> Self {
        let mut detail: CallDetail = serde_json::from_str(&record.detail).unwrap_or_default();
        if record.status == CallStatus::Unknown && detail.reason.is_none() {
            detail.reason = Some("mcpdesk exited before the response arrived".into());
        }
        Self {
            record_id: Some(record.id),
            status: record.status,
            started_at: record.started_at,
            duration: record.duration,
            row_count: record.row_count,
            detail,
            ..Self::new(id, record.server, record.request)
        }
    }

    /// Converts the state to a record. The store assigns the session, and the id on insertion.
    pub(in crate::engine) fn to_record(&self) -> CallRecord {
        CallRecord {
            id: self.record_id.unwrap_or(RecordId(0)),
            session_id: 0,
            session_name: None,
            server: self.server_name.clone(),
            request: self.request.clone(),
            status: self.status,
            started_at: self.started_at,
            duration: self.duration,
            row_count: self.row_count,
            star: None,
            detail: serde_json::to_string(&self.detail).expect("CallDetail has only string keys"),
            is_watched: self.is_active(),
        }
    }

    #[cfg(test)]
    pub(in crate::engine) fn with_phase(self, phase: CallPhase) -> Self {
        Self { phase, ..self }
    }

    pub fn get_phase(&self) -> CallPhase {
        self.phase
    }

    /// Returns whether a runner in this process works on the call.
    pub fn is_active(&self) -> bool {
        self.phase != CallPhase::Idle
    }

    /// Returns whether the call has a next page or an unfinished run.
    pub fn is_resumable(&self) -> bool {
        self.status == CallStatus::Running || self.detail.next_page.is_some()
    }

    /// Returns whether the call is done with rows, but without evidence that they are all the rows.
    pub fn is_completeness_unknown(&self) -> bool {
        self.status == CallStatus::Done && self.row_count.is_some() && !self.detail.is_complete
    }

    /// Returns the initial request before redaction, if it is still in memory.
    pub fn get_original_request(&self) -> &Request {
        self.original_request
            .as_ref()
            .map_or(&self.request, |original| &original.0)
    }

    /// Redacts a request that follows from this call, and so may repeat its passwords.
    pub(in crate::engine) fn redact_request(
        &self,
        request: &Request,
        redactor: &Redactor,
    ) -> Request {
        let original_arguments = &self.get_original_request().arguments;
        let mut arguments = redactor.redact_json(&request.arguments);
        for (name, value) in request.arguments.get_members() {
            if original_arguments.get(name) == Some(value)
                && let Some(redacted_value) = self.request.arguments.get(name)
            {
                arguments.set(name, redacted_value.clone());
            }
        }
        Request {
            kind: request.kind,
            name: redactor.redact(&request.name).into_owned(),
            arguments,
        }
    }

    /// Redacts the text that is only displayed. Requests and IDs keep their values, since they are
    /// sent to the server.
    pub(in crate::engine) fn redact_messages(&mut self, redactor: &Redactor) {
        let detail = &mut self.detail;
        let progress_message = self
            .progress
            .as_mut()
            .and_then(|progress| progress.message.as_mut());
        let run_statuses = detail.timeline.iter_mut().map(|(_, status)| status);
        let messages = run_statuses
            .chain(&mut detail.reason)
            .chain(&mut detail.conversation_id)
            .chain(&mut detail.inference_note)
            .chain(&mut detail.incomplete_reasons)
            .chain(&mut detail.notices)
            .chain(&mut self.activity)
            .chain(progress_message);
        for message in messages {
            redactor.redact_in_place(message);
        }
    }

    /// Returns the request that cancels the run, if a tool does that.
    pub fn get_cancel_request(&self) -> Option<&Request> {
        match &self.detail.run {
            Some(RunHandle::Tool { cancel_request, .. }) => cancel_request.as_ref(),
            _ => None,
        }
    }

    /// Formats the IDs of the run as `name=value` pairs.
    pub fn format_run_ids(&self) -> String {
        if let Some(RunHandle::Task { id }) = &self.detail.run {
            return format!("taskId={id}");
        }
        let pairs: Vec<String> = self
            .detail
            .run_ids
            .iter()
            .map(|(name, id)| format!("{name}={id}"))
            .collect();
        pairs.join(" ")
    }

    /// Formats the record id as `#12`, or the call id as `·12` if history has no record.
    pub fn format_id(&self) -> String {
        match self.record_id {
            Some(record_id) => format!("#{record_id}"),
            None => format!("·{}", self.id),
        }
    }

    /// Returns the call's duration, or the time since it started if it has none yet.
    pub fn get_elapsed(&self) -> Duration {
        self.duration.unwrap_or_else(|| {
            let elapsed = Timestamp::now().duration_since(self.started_at);
            elapsed.try_into().unwrap_or_default()
        })
    }

    /// Describes the activity, the progress or the status in a few words.
    pub fn describe_status(&self) -> String {
        if let Some(activity) = &self.activity {
            return activity.clone();
        }
        let run_status = self
            .detail
            .timeline
            .last()
            .map(|(_, status)| status.as_str());
        match self.status {
            CallStatus::Pending if let Some(progress) = &self.progress => progress.to_string(),
            CallStatus::Running if !self.is_active() => "running, not watched".into(),
            CallStatus::Running => run_status.unwrap_or("running").into(),
            CallStatus::Done if self.row_count.is_some() && self.detail.is_complete => {
                "complete".into()
            }
            CallStatus::Failed if run_status.is_some() => "run failed".into(),
            CallStatus::Partial if self.detail.next_page.is_some() => {
                "partial, more to load".into()
            }
            status => status.get_label().into(),
        }
    }

    /// Describes the cause of a failure and what is missing from the result, if there is either.
    pub fn describe_reasons(&self) -> Option<String> {
        let detail = &self.detail;
        let reasons: Vec<&str> = detail
            .reason
            .iter()
            .chain(&detail.incomplete_reasons)
            .map(String::as_str)
            .collect();
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }

    /// Formats the statuses of the run with their times. Returns `None` if there was no run.
    pub fn format_timeline(&self) -> Option<String> {
        let format_entry = |(milliseconds, status): &(u64, String)| {
            let time = text::format_duration(Duration::from_millis(*milliseconds));
            format!("{status} {time}")
        };
        let entries: Vec<String> = self.detail.timeline.iter().map(format_entry).collect();
        (!entries.is_empty()).then(|| entries.join(" → "))
    }
}
