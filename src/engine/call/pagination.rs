//! Requests a call's further pages. `profile` decides which request is next.

use super::{
    phase::CallPhase,
    request::{RequestTrigger, Response},
    runner::CallRunner,
};
use crate::{
    mcp::RequestError,
    model::{CallStatus, Request},
    profile::NextStep,
};

/// The reason that a page was not loaded. The call keeps its request, so that it can be retried.
#[derive(Debug, thiserror::Error)]
enum PageError {
    #[error(
        "there are more pages, but the tool is not marked read-only, so repeating it requires confirmation"
    )]
    NotConfirmed,
    #[error("page {page_number} failed: {reason}")]
    ToolFailed { page_number: usize, reason: String },
    #[error("page {page_number} was returned as a task, which is not polled")]
    UnexpectedTask { page_number: usize },
    #[error("page {page_number} failed: {source}")]
    Request {
        page_number: usize,
        source: RequestError,
    },
}

impl CallRunner {
    /// Loads pages until the call has `max_pages` or has no next page.
    pub(super) async fn load_pages(&mut self, max_pages: usize) {
        while self.call_context.state.page_count < max_pages
            && let Some(request) = self.call_context.state.detail.next_page.clone()
        {
            match self.load_page(&request).await {
                Ok(()) => {}
                Err(PageError::Request {
                    source: RequestError::Cancelled,
                    ..
                }) => return,
                Err(error) => {
                    return self.set_outcome(CallStatus::Partial, Some(error.to_string()));
                }
            }
        }
    }

    async fn load_page(&mut self, request: &Request) -> Result<(), PageError> {
        if self.call_context.state.detail.next_page_needs_confirmation {
            return Err(PageError::NotConfirmed);
        }
        if self.call_context.state.phase != CallPhase::LoadingPages {
            self.set_phase(CallPhase::LoadingPages);
        }
        let page_number = self.call_context.state.page_count + 1;
        self.set_activity(Some(format!("loading page {page_number}")));
        let response = self
            .send_with_retry(request, RequestTrigger::NextPage)
            .await
            .map_err(|source| PageError::Request {
                page_number,
                source,
            })?;
        let Response::Page(page) = response else {
            return Err(PageError::UnexpectedTask { page_number });
        };
        if let NextStep::Failed(reason) | NextStep::RateLimited(reason) = page.analysis.next_step {
            return Err(PageError::ToolFailed {
                page_number,
                reason,
            });
        }
        self.apply_page(*page);
        Ok(())
    }
}
