//! Applies call events, and evicts results that exceed the budget.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::entry::StoredCall;
use crate::{
    engine::{
        call::{Call, CallPhase, CallState},
        event::{CallEvent, PageUpdate},
        history::HistoryError,
    },
    model::{CallId, CallStatus, RecordId},
    result::CallResult,
};

const DEFAULT_MAX_BYTES: usize = 256 << 20;

/// What an event changed, for the front end to react to.
#[derive(Debug, Clone)]
pub struct CallChange {
    pub call_id: CallId,
    /// `None` if the event added the call, which is a run from an earlier session.
    pub previous: Option<PreviousState>,
    pub page: Option<PageUpdate>,
    /// Whether the call went from active to idle.
    pub has_finished: bool,
}

/// The part of a call's state before an event that front ends compare with the new state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PreviousState {
    pub status: CallStatus,
    pub record_id: Option<RecordId>,
    pub phase: CallPhase,
}

/// Owns the state and the result of each call that a front end knows.
///
/// The budget covers the results and an estimate of each call's other memory. It is exceeded
/// rather than losing data: only a result that history can reload is evicted.
pub struct CallStore {
    /// Boxed, since a map that is filled in key order leaves half of each node empty.
    calls: BTreeMap<CallId, Box<StoredCall>>,
    call_ids_by_record: HashMap<RecordId, CallId>,
    /// The load sequence and id of each call whose result can be evicted, oldest first.
    eviction_queue: BTreeSet<(u64, CallId)>,
    active_call_ids: BTreeSet<CallId>,
    byte_count: usize,
    max_bytes: usize,
    last_load_sequence: u64,
}

impl Default for CallStore {
    /// Returns a store with a budget of 256 MiB.
    fn default() -> Self {
        Self::new(DEFAULT_MAX_BYTES)
    }
}

impl CallStore {
    pub fn new(max_bytes: usize) -> Self {
        Self {
            calls: BTreeMap::new(),
            call_ids_by_record: HashMap::new(),
            eviction_queue: BTreeSet::new(),
            active_call_ids: BTreeSet::new(),
            byte_count: 0,
            max_bytes,
            last_load_sequence: 0,
        }
    }

    pub fn get_state(&self, call_id: CallId) -> Option<&CallState> {
        self.calls.get(&call_id).map(|call| &call.state)
    }

    /// Returns `None` if the call is unknown or its result is evicted.
    pub fn get_result(&self, call_id: CallId) -> Option<&CallResult> {
        self.calls.get(&call_id)?.get_result()
    }

    /// Returns whether the result must be reloaded with `Engine::reload_result` to be displayed.
    pub fn is_evicted(&self, call_id: CallId) -> bool {
        self.calls
            .get(&call_id)
            .is_some_and(|call| call.get_result().is_none())
    }

    pub fn find_by_record(&self, record_id: RecordId) -> Option<CallId> {
        self.call_ids_by_record.get(&record_id).copied()
    }

    /// Iterates over the calls, oldest first. An evicted result is `None`.
    pub fn iter_calls(&self) -> impl DoubleEndedIterator<Item = (&CallState, Option<&CallResult>)> {
        self.calls
            .values()
            .map(|call| (&call.state, call.get_result()))
    }

    pub fn has_active_calls(&self) -> bool {
        !self.active_call_ids.is_empty()
    }

    /// Iterates over the active calls, oldest first.
    pub fn iter_active_calls(&self) -> impl DoubleEndedIterator<Item = &CallState> {
        self.active_call_ids
            .iter()
            .filter_map(|call_id| self.get_state(*call_id))
    }

    /// Returns the estimated memory of all calls.
    pub fn get_byte_count(&self) -> usize {
        self.byte_count
    }

    /// Adds a call that the engine has started, or has loaded from history.
    pub fn insert_call(&mut self, call: Call) -> CallId {
        let call_id = call.state.id;
        self.detach_call(call_id);
        let load_sequence = self.allocate_load_sequence();
        self.attach_call(Box::new(StoredCall::new(call, load_sequence)));
        call_id
    }

    /// Removes a call and returns it. An evicted result is returned empty.
    pub fn remove_call(&mut self, call_id: CallId) -> Option<Call> {
        let call = self.detach_call(call_id)?;
        if let Some(record_id) = call.state.record_id
            && self.find_by_record(record_id) == Some(call_id)
        {
            self.call_ids_by_record.remove(&record_id);
        }
        Some(call.into_call())
    }

    /// Applies `event`. Returns `None` if it changes nothing that a front end displays, which
    /// includes every event for a call that is not in the store.
    pub fn apply_event(&mut self, event: CallEvent) -> Option<CallChange> {
        match event {
            CallEvent::Updated { state, page } => self.apply_update(*state, page),
            CallEvent::Restored(call) => {
                let call_id = self.insert_call(*call);
                Some(CallChange {
                    call_id,
                    previous: None,
                    page: None,
                    has_finished: false,
                })
            }
            CallEvent::PageStored(call_id) => {
                self.modify_call(call_id, StoredCall::count_stored_page);
                None
            }
            CallEvent::RecordsDeleted(record_ids) => {
                for record_id in record_ids {
                    if let Some(call_id) = self.find_by_record(record_id) {
                        self.modify_call(call_id, |call| call.is_only_in_memory = true);
                    }
                }
                None
            }
        }
    }

    fn apply_update(&mut self, state: CallState, page: Option<PageUpdate>) -> Option<CallChange> {
        let call_id = state.id;
        self.modify_call(call_id, |call| {
            let previous = PreviousState {
                status: call.state.status,
                record_id: call.state.record_id,
                phase: call.state.get_phase(),
            };
            let has_finished = call.state.is_active() && !state.is_active();
            if let Some(page) = &page {
                call.apply_page(page);
            }
            call.set_state(state);
            CallChange {
                call_id,
                previous: Some(previous),
                page,
                has_finished,
            }
        })
    }

    /// Evicts results, oldest first, until the store is within its budget, and returns their calls.
    /// The memory is freed once the caller has dropped its clones of those results.
    pub fn evict_results(&mut self, visible_call_ids: &[CallId]) -> Vec<CallId> {
        let mut evicted_call_ids = Vec::new();
        while self.byte_count > self.max_bytes
            && let Some(call_id) = self.find_oldest_evictable(visible_call_ids)
        {
            self.modify_call(call_id, StoredCall::evict_result);
            evicted_call_ids.push(call_id);
        }
        evicted_call_ids
    }

    fn find_oldest_evictable(&self, visible_call_ids: &[CallId]) -> Option<CallId> {
        self.eviction_queue
            .iter()
            .map(|(_, call_id)| *call_id)
            .find(|call_id| !visible_call_ids.contains(call_id))
    }

    /// Replaces an evicted result with the one from `Engine::reload_result`.
    /// Fails if history lacks an evicted page.
    pub fn restore_result(
        &mut self,
        call_id: CallId,
        result: CallResult,
    ) -> Result<(), HistoryError> {
        let load_sequence = self.allocate_load_sequence();
        self.modify_call(call_id, |call| call.restore_result(result, load_sequence))
            .unwrap_or(Ok(()))
    }

    fn allocate_load_sequence(&mut self) -> u64 {
        self.last_load_sequence += 1;
        self.last_load_sequence
    }

    /// Every change to a call goes through here, so that the totals and indexes stay consistent.
    fn modify_call<T>(
        &mut self,
        call_id: CallId,
        modify: impl FnOnce(&mut StoredCall) -> T,
    ) -> Option<T> {
        let mut call = self.detach_call(call_id)?;
        let output = modify(&mut call);
        self.attach_call(call);
        Some(output)
    }

    fn detach_call(&mut self, call_id: CallId) -> Option<Box<StoredCall>> {
        let call = self.calls.remove(&call_id)?;
        self.byte_count -= call.get_byte_count();
        self.active_call_ids.remove(&call_id);
        self.eviction_queue.remove(&(call.load_sequence, call_id));
        Some(call)
    }

    fn attach_call(&mut self, call: Box<StoredCall>) {
        let call_id = call.state.id;
        self.byte_count += call.get_byte_count();
        if call.state.is_active() {
            self.active_call_ids.insert(call_id);
        }
        if call.can_evict() {
            self.eviction_queue.insert((call.load_sequence, call_id));
        }
        if let Some(record_id) = call.state.record_id {
            self.call_ids_by_record.insert(record_id, call_id);
        }
        self.calls.insert(call_id, call);
    }
}
