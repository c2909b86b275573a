//! Runs connections and calls for both front ends.
//!
//! A front end calls methods of [`Engine`] and receives [`EngineEvent`]s. A call passes through
//! [`prepare_call`], [`Engine::start_call`] and the front end's [`CallStore`], in that order.

mod call;
mod call_store;
mod clock;
mod connection;
mod context;
mod delays;
mod event;
mod handle;
mod history;
mod interaction;
mod rate_limiter;
mod servers;
mod shell_command;
#[cfg(test)]
mod test_support;

pub use self::{
    call::{
        Call, CallDetail, CallError, CallOptions, CallPhase, CallState, ConfirmationPolicy,
        ConfirmationReason, DefaultsMode, PagingConsent, PrepareError, PrepareOptions,
        PreparedCall, ValidationMode, find_cancel_confirmation_reason, find_catalog_entry,
        find_confirmation_reason, prepare_call,
    },
    call_store::{CallChange, CallStore, PreviousState},
    clock::{Clock, SystemClock},
    connection::{ConnectError, Connection, SignInError, SubscriptionError},
    context::EngineOptions,
    event::{CallEvent, ConnectStage, EngineEvent, EventReceiver, PageUpdate, ServerState},
    handle::Engine,
    history::{Draft, HistoryError, ServerPreferences, summarize_call},
    interaction::{Interaction, InteractionKind, InteractionReply},
    servers::ServerEntryError,
};
pub use crate::{
    mcp::{RequestError, SignOutOutcome},
    store::{CallRecord, HistoryQuery, Pin, StoreError},
};
