//! One call in the store, and whether its result can be evicted.

use std::sync::Arc;

use super::size::{estimate_page_bytes, estimate_state_bytes};
use crate::{
    engine::{
        call::{Call, CallState},
        event::PageUpdate,
        history::HistoryError,
    },
    result::{CallResult, Page},
};

pub(super) struct StoredCall {
    pub(super) state: CallState,
    /// The pages in memory. They follow the evicted ones, if a call loads more after its eviction.
    result: CallResult,
    /// The number of leading pages that only history has.
    evicted_page_count: usize,
    /// Orders the results by the time that they were inserted or restored.
    pub(super) load_sequence: u64,
    state_bytes: usize,
    result_bytes: usize,
    /// The pages that events delivered, including those that were replaced since.
    received_page_count: usize,
    /// How many of those history has committed.
    stored_page_count: usize,
    /// Whether history lacks data permanently: a page was redacted, or the record was deleted.
    pub(super) is_only_in_memory: bool,
}

impl StoredCall {
    /// `call` is new and has no pages, or its pages were loaded from history.
    pub(super) fn new(call: Call, load_sequence: u64) -> Self {
        let mut stored_call = Self {
            state_bytes: estimate_state_bytes(&call.state),
            state: call.state,
            result: CallResult::default(),
            evicted_page_count: 0,
            load_sequence,
            result_bytes: 0,
            received_page_count: 0,
            stored_page_count: 0,
            is_only_in_memory: false,
        };
        stored_call.set_result(call.result);
        stored_call
    }

    pub(super) fn get_byte_count(&self) -> usize {
        self.state_bytes + self.result_bytes
    }

    /// Returns `None` if the result is evicted.
    pub(super) fn get_result(&self) -> Option<&CallResult> {
        (self.evicted_page_count == 0).then_some(&self.result)
    }

    /// Converts to a call, whose result is empty if it is evicted.
    pub(super) fn into_call(self) -> Call {
        let result = if self.evicted_page_count == 0 {
            self.result
        } else {
            CallResult::default()
        };
        Call {
            state: self.state,
            result,
        }
    }

    /// Returns whether there are pages in memory, and history can reload all of them.
    pub(super) fn can_evict(&self) -> bool {
        !self.result.pages.is_empty()
            && !self.state.is_active()
            && self.state.record_id.is_some()
            && self.stored_page_count == self.received_page_count
            && !self.is_only_in_memory
    }

    pub(super) fn set_state(&mut self, state: CallState) {
        self.state_bytes = estimate_state_bytes(&state);
        self.state = state;
    }

    pub(super) fn apply_page(&mut self, update: &PageUpdate) {
        self.received_page_count += 1;
        self.is_only_in_memory |= update.page.original.is_some();
        self.evicted_page_count = self.evicted_page_count.min(update.index);
        let index = update.index - self.evicted_page_count;
        let replaced_pages = self.result.pages.get(index..).unwrap_or_default();
        self.result_bytes -= sum_page_bytes(replaced_pages);
        self.result_bytes += estimate_page_bytes(&update.page);
        self.result.replace_from_page(index, update.page.clone());
    }

    pub(super) fn count_stored_page(&mut self) {
        self.stored_page_count += 1;
    }

    pub(super) fn evict_result(&mut self) {
        self.evicted_page_count += self.result.pages.len();
        self.set_result(CallResult::default());
    }

    /// Puts the evicted pages of `reloaded_result` back. Fails if it has too few.
    pub(super) fn restore_result(
        &mut self,
        reloaded_result: CallResult,
        load_sequence: u64,
    ) -> Result<(), HistoryError> {
        if self.evicted_page_count == 0 {
            return Ok(());
        }
        if reloaded_result.pages.len() < self.evicted_page_count {
            return Err(HistoryError::PagesMissing {
                stored_count: reloaded_result.pages.len(),
                expected_count: self.evicted_page_count,
            });
        }
        let result = if reloaded_result.pages.len() == self.evicted_page_count
            && self.result.pages.is_empty()
        {
            reloaded_result
        } else {
            let evicted_pages = &reloaded_result.pages[..self.evicted_page_count];
            evicted_pages
                .iter()
                .chain(&self.result.pages)
                .cloned()
                .collect()
        };
        self.set_result(result);
        self.evicted_page_count = 0;
        self.load_sequence = load_sequence;
        Ok(())
    }

    fn set_result(&mut self, result: CallResult) {
        self.result_bytes = sum_page_bytes(&result.pages);
        self.result = result;
    }
}

fn sum_page_bytes(pages: &[Arc<Page>]) -> usize {
    pages.iter().map(|page| estimate_page_bytes(page)).sum()
}
