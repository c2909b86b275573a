//! The calls that the engine can stop or resume.

use std::{collections::HashMap, sync::Mutex};

use tokio_util::sync::CancellationToken;

use super::{context::CallContext, error::CallError, state::CallState};
use crate::model::{CallId, RecordId, ServerId, lock_mutex};

/// Interrupts an active call.
#[derive(Clone)]
pub(super) struct CallTokens {
    /// Stops waiting for the call.
    pub(super) stop_token: CancellationToken,
    /// The parent of `stop_token`. It also asks the server to cancel the run.
    pub(super) cancel_run_token: CancellationToken,
}

impl CallTokens {
    pub(super) fn new(shutdown: &CancellationToken) -> Self {
        let cancel_run_token = shutdown.child_token();
        Self {
            stop_token: cancel_run_token.child_token(),
            cancel_run_token,
        }
    }
}

enum CallEntry {
    Active(CallTokens),
    Idle(Box<CallContext>),
}

impl CallEntry {
    fn get_idle_state(&self) -> Option<&CallState> {
        match self {
            Self::Active(_) => None,
            Self::Idle(context) => Some(&context.state),
        }
    }
}

/// Has an entry for each call that is active or resumable. A finished call has none.
#[derive(Default)]
pub(in crate::engine) struct CallRegistry {
    entries: Mutex<HashMap<CallId, CallEntry>>,
}

impl CallRegistry {
    pub(super) fn set_active(&self, call_id: CallId, tokens: CallTokens) {
        lock_mutex(&self.entries).insert(call_id, CallEntry::Active(tokens));
    }

    /// Retains `context` if the call is resumable, and removes the call's entry otherwise.
    pub(in crate::engine) fn set_idle(&self, context: CallContext) {
        let mut entries = lock_mutex(&self.entries);
        if context.state.is_resumable() {
            entries.insert(context.state.id, CallEntry::Idle(Box::new(context)));
        } else {
            entries.remove(&context.state.id);
        }
    }

    /// Returns the tokens of an active call.
    pub(super) fn get_tokens(&self, call_id: CallId) -> Option<CallTokens> {
        match lock_mutex(&self.entries).get(&call_id)? {
            CallEntry::Active(tokens) => Some(tokens.clone()),
            CallEntry::Idle(_) => None,
        }
    }

    pub(super) fn get_idle_state(&self, call_id: CallId) -> Result<CallState, CallError> {
        let entries = lock_mutex(&self.entries);
        let entry = entries
            .get(&call_id)
            .ok_or(CallError::NotResumable { call_id })?;
        entry
            .get_idle_state()
            .cloned()
            .ok_or(CallError::AlreadyActive { call_id })
    }

    /// Removes an idle call and returns its context.
    pub(super) fn take_idle(&self, call_id: CallId) -> Result<CallContext, CallError> {
        let mut entries = lock_mutex(&self.entries);
        match entries.remove(&call_id) {
            Some(CallEntry::Idle(context)) => Ok(*context),
            Some(active_entry) => {
                entries.insert(call_id, active_entry);
                Err(CallError::AlreadyActive { call_id })
            }
            None => Err(CallError::NotResumable { call_id }),
        }
    }

    /// Returns the idle call with `record_id` that `server_id` may resume.
    pub(super) fn find_idle_call(
        &self,
        record_id: RecordId,
        server_id: ServerId,
    ) -> Option<CallId> {
        lock_mutex(&self.entries)
            .values()
            .filter_map(CallEntry::get_idle_state)
            .find(|state| {
                state.record_id == Some(record_id)
                    && state.server_id.is_none_or(|id| id == server_id)
            })
            .map(|state| state.id)
    }

    /// Removes the idle calls of a closed connection.
    pub(in crate::engine) fn remove_server_calls(&self, server_id: ServerId) {
        lock_mutex(&self.entries).retain(|_, entry| {
            entry
                .get_idle_state()
                .is_none_or(|state| state.server_id != Some(server_id))
        });
    }

    #[cfg(test)]
    pub(super) fn get_entry_count(&self) -> usize {
        lock_mutex(&self.entries).len()
    }
}
