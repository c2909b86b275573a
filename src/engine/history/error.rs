//! The errors of reading and changing history.

use std::io;

use tokio::task::JoinError;

use crate::{model::RecordId, store::StoreError};

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("history is disabled")]
    Disabled,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("history has no call {record_id}")]
    CallNotFound { record_id: RecordId },
    #[error("history has no session {session_id}")]
    SessionNotFound { session_id: i64 },
    #[error("the call is not recorded in history")]
    NotRecorded,
    #[error("history has only {stored_count} of the {expected_count} pages of the call")]
    PagesMissing {
        stored_count: usize,
        expected_count: usize,
    },
    #[error("a flow requires at least one call")]
    EmptyFlow,
    #[error("a flow's calls must all be on one server")]
    MixedServers,
    /// Writing an export failed.
    #[error(transparent)]
    Output(#[from] io::Error),
    #[error(transparent)]
    Task(#[from] JoinError),
}
