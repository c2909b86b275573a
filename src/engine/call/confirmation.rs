//! Decides which requests the user must confirm.

use std::fmt;

use super::state::CallState;
use crate::{
    model::{Request, SideEffect},
    profile::ServerMetadata,
};

/// The side effects that require confirmation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum ConfirmationPolicy {
    /// The policy of scripts, and of tools that the user has exempted in the workbench.
    #[default]
    DestructiveOnly,
    /// Also confirms a tool that does not declare whether it writes.
    DestructiveOrUnknown,
}

/// The reason that a request requires confirmation. It displays as a sentence for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ConfirmationReason {
    Destructive,
    /// A profile that may mark the tool destructive failed to load, with this message.
    InvalidProfile(String),
    UnknownSideEffect,
    /// No profile names the tool as the one that cancels the run.
    InferredCancelTool,
}

impl fmt::Display for ConfirmationReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Destructive => formatter.write_str("This tool is destructive."),
            Self::InvalidProfile(message) => {
                write!(
                    formatter,
                    "An invalid profile may mark this tool destructive: {message}"
                )
            }
            Self::UnknownSideEffect => {
                formatter.write_str("The server does not say whether this tool writes.")
            }
            Self::InferredCancelTool => {
                formatter.write_str("This tool was inferred to cancel the run. It may do more.")
            }
        }
    }
}

/// Returns the reason that `request` requires confirmation, if it does.
pub fn find_confirmation_reason(
    metadata: &ServerMetadata,
    request: &Request,
    policy: ConfirmationPolicy,
) -> Option<ConfirmationReason> {
    match metadata.get_request_side_effect(request) {
        SideEffect::ReadOnly => None,
        SideEffect::Destructive => Some(ConfirmationReason::Destructive),
        _ if let Some(error) = &metadata.profile_error => {
            Some(ConfirmationReason::InvalidProfile(error.to_string()))
        }
        SideEffect::Unknown if policy == ConfirmationPolicy::DestructiveOrUnknown => {
            Some(ConfirmationReason::UnknownSideEffect)
        }
        SideEffect::Unknown | SideEffect::Additive => None,
    }
}

/// Returns the reason that cancelling a call's run requires confirmation, if it does. An inferred
/// cancel tool may do more than stop the run.
pub fn find_cancel_confirmation_reason(
    metadata: &ServerMetadata,
    state: &CallState,
) -> Option<ConfirmationReason> {
    let cancel_request = state.get_cancel_request()?;
    if metadata.get_request_side_effect(cancel_request) == SideEffect::Destructive {
        return Some(ConfirmationReason::Destructive);
    }
    let rules = metadata.get_rules(state.request.kind, &state.request.name);
    let is_inferred = rules.run.is_none() || metadata.profile_error.is_some();
    is_inferred.then_some(ConfirmationReason::InferredCancelTool)
}
