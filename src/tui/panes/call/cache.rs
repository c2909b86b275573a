//! Keeps a pane only for the calls that need one, so that memory does not grow with each call.

use std::collections::{HashMap, VecDeque};

use super::pane::CallPane;
use crate::{engine::CallStore, model::CallId};

/// The panes of this many recently displayed calls are kept even if the user has not changed them,
/// so that switching between them does not rebuild their views.
const MAX_RECENT_PANES: usize = 2;

/// The panes of the recently displayed calls, and of the calls that hold user state.
#[derive(Default)]
pub(crate) struct CallPaneCache {
    panes: HashMap<CallId, CallPane>,
    /// The most recently displayed call is last.
    recent_ids: VecDeque<CallId>,
}

impl CallPaneCache {
    pub(crate) fn get_pane(&self, call_id: CallId) -> Option<&CallPane> {
        self.panes.get(&call_id)
    }

    pub(crate) fn get_pane_mut(&mut self, call_id: CallId) -> Option<&mut CallPane> {
        self.panes.get_mut(&call_id)
    }

    pub(crate) fn insert_pane(&mut self, call_id: CallId, pane: CallPane) {
        self.panes.insert(call_id, pane);
    }

    pub(crate) fn remove_pane(&mut self, call_id: CallId) {
        self.panes.remove(&call_id);
    }

    pub(crate) fn is_last_displayed(&self, call_id: CallId) -> bool {
        self.recent_ids.back() == Some(&call_id)
    }

    /// Records that a call has come on screen. This drops the least recently displayed pane, unless
    /// it holds user state.
    pub(crate) fn mark_displayed(&mut self, call_id: CallId, calls: &CallStore) {
        if let Some(pane) = self.panes.get_mut(&call_id) {
            pane.clear_reload_error();
            pane.sync_result(calls);
        }
        self.recent_ids.retain(|&recent_id| recent_id != call_id);
        self.recent_ids.push_back(call_id);
        if self.recent_ids.len() > MAX_RECENT_PANES
            && let Some(oldest_id) = self.recent_ids.pop_front()
        {
            self.shrink_pane(oldest_id);
        }
    }

    /// Keeps only the user state of a pane, since the `CallStore` budget does not count the text
    /// and the trees of its view.
    fn shrink_pane(&mut self, call_id: CallId) {
        match self.panes.get_mut(&call_id) {
            Some(pane) if pane.has_user_state() => pane.release_result(),
            _ => self.remove_pane(call_id),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::redaction::Redactor;

    #[test]
    fn only_recent_panes_and_panes_with_user_state_are_kept() {
        let mut cache = CallPaneCache::default();
        for call_id in (1..=100).map(CallId) {
            let mut pane = CallPane::new(call_id, Arc::default(), Redactor::default());
            pane.queued_page_count = usize::from(call_id == CallId(7));
            cache.insert_pane(call_id, pane);
            cache.mark_displayed(call_id, &CallStore::default());
        }
        let mut kept_ids: Vec<CallId> = cache.panes.into_keys().collect();
        kept_ids.sort();
        assert_eq!(kept_ids, [7, 99, 100].map(CallId));
    }
}
