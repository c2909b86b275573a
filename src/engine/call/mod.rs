//! One call, from its preparation to its last page.
//!
//! `prepare` checks a request, `control` starts and stops the call, and `lifecycle` is the task
//! that runs it. That task's state is a `CallRunner`, whose steps are in `request`, `response`,
//! `polling`, `tasks` and `pagination`.

mod confirmation;
mod context;
mod control;
mod detail;
mod error;
mod idempotency;
mod lifecycle;
mod options;
mod pagination;
mod phase;
mod polling;
mod prepare;
mod registry;
mod request;
mod response;
mod runner;
mod state;
mod tasks;
#[cfg(test)]
mod tests;

pub use self::{
    confirmation::{
        ConfirmationPolicy, ConfirmationReason, find_cancel_confirmation_reason,
        find_confirmation_reason,
    },
    detail::CallDetail,
    error::CallError,
    options::{CallOptions, PagingConsent},
    phase::CallPhase,
    prepare::{
        DefaultsMode, PrepareError, PrepareOptions, PreparedCall, ValidationMode,
        find_catalog_entry, prepare_call,
    },
    state::{Call, CallState},
};
pub(super) use self::{context::CallContext, registry::CallRegistry};
