//! The errors of controlling a call. A call's own failure is in its `CallState`.

use crate::{mcp::RequestError, model::CallId};

/// The reason that a call cannot be resumed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    #[error("the call is already in progress")]
    AlreadyActive { call_id: CallId },
    #[error("the call has no next page and no unfinished run")]
    NotResumable { call_id: CallId },
    #[error("the server {} is not open; open it first", server_name.trim())]
    ServerNotOpen { server_name: String },
    #[error("the run is polled by another window or script, or has already ended")]
    RunClaimed { call_id: CallId },
}

/// The reason that a run was not cancelled.
#[derive(Debug, thiserror::Error)]
pub(super) enum CancelError {
    #[error("the server has no cancel tool")]
    Unsupported,
    #[error("{tool} failed: {message}")]
    ToolFailed { tool: String, message: String },
    #[error(transparent)]
    Request(#[from] RequestError),
}
