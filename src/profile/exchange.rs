//! The input and the output of result analysis.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{paging_state::PagingState, run_handle::RunHandle, run_status::RunPhase};
use crate::{
    model::{Json, Request},
    result::Page,
};

/// One request of a call, and its result.
#[derive(Clone, Copy)]
pub struct Exchange<'a> {
    /// The request that started the call.
    pub initial_request: &'a Request,
    pub request: &'a Request,
    /// The result of `request`, before redaction.
    pub page: &'a Page,
    /// The run that `request` polled.
    pub run: Option<&'a RunHandle>,
    /// The index that `page` gets in the call, unless it is discarded.
    pub page_index: usize,
    /// The [`ResultAnalysis::paging`] of the previous page, or the default for the first.
    pub paging: &'a PagingState,
}

/// What the runner does after a result.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum NextStep {
    #[default]
    Done,
    Page(NextPage),
    Poll {
        run: RunHandle,
        /// The delay that the server requested.
        interval: Option<Duration>,
    },
    /// Retry the request after a delay.
    RateLimited(String),
    /// A poll failed, so the status of its run is unknown.
    PollFailed(String),
    Failed(String),
    Cancelled(String),
}

/// The request for a call's next page.
#[derive(Debug, Clone, PartialEq)]
pub struct NextPage {
    pub request: Request,
    /// Nothing indicates that the page exists. It is requested only when the user asks for more.
    pub is_speculative: bool,
    /// The tool is not marked read-only, so repeating it requires the user's consent.
    pub needs_confirmation: bool,
}

/// A request that is offered to the user after a call. Stored in history.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FollowUp {
    #[serde(rename = "label")]
    pub label: String,
    #[serde(rename = "request")]
    pub request: Request,
}

/// Reports that a call renamed or deleted the entity that an argument may be pinned to.
#[derive(Debug, Clone, PartialEq)]
pub struct PinUpdate {
    pub argument: String,
    pub old_value: Json,
    /// `None` if the entity was deleted.
    pub new_value: Option<Json>,
}

impl PinUpdate {
    /// Compares as text, because a form coerces a pin to the schema's type: `7` equals `"7"`.
    pub fn applies_to(&self, pinned_value: &Json) -> bool {
        pinned_value.to_text() == self.old_value.to_text()
    }
}

/// Everything that follows from one result.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct ResultAnalysis {
    pub next_step: NextStep,
    /// A run's status, as the server spelled it.
    pub run_status: Option<String>,
    /// The reasons why the result is partial.
    pub incomplete_reasons: Vec<String>,
    pub notices: Vec<String>,
    /// Describes how `next_step` was inferred, if no profile specified it.
    pub inference_note: Option<String>,
    /// The state to analyze the next page with.
    pub paging: PagingState,
    /// There is evidence that the call has all rows: the result says so, or the pages ran out.
    pub is_complete: bool,
    /// The page is a repeat or an empty probe, and is not added to the call. `next_step` applies.
    pub is_page_discarded: bool,
    /// The request that resends the failed items of a bulk write.
    pub retry_request: Option<FollowUp>,
    pub pin_update: Option<PinUpdate>,
}

impl ResultAnalysis {
    /// Ends a run in `phase`. An unknown status is not a failure, so it ends as done with a notice.
    pub(super) fn end_run(&mut self, phase: Option<RunPhase>, reason: Option<String>) {
        let suffix = reason.map_or_default(|reason| format!(": {reason}"));
        self.next_step = match phase {
            Some(RunPhase::Failed) => NextStep::Failed(format!("the run failed{suffix}")),
            Some(RunPhase::Cancelled) => {
                NextStep::Cancelled(format!("the run was cancelled{suffix}"))
            }
            Some(RunPhase::Done) => NextStep::Done,
            Some(RunPhase::InProgress) | None => {
                self.notices.push(match &self.run_status {
                    Some(status) => format!(
                        "polling stopped at the status \"{status}\", whose meaning is not known{suffix}"
                    ),
                    None => "polling stopped at a response without a status".into(),
                });
                NextStep::Done
            }
        };
    }
}
