//! The errors of commands, and the one mapping from errors and call statuses to exit codes.

use std::{io, process::ExitCode};

use super::common_args::ArgsError;
use crate::{
    config::ConfigError,
    engine::{CallError, CallState, ConnectError, HistoryError, PrepareError, ServerEntryError},
    flow::FlowError,
    form::AssignmentError,
    model::{CallStatus, SharedError},
    platform::CredentialStoreError,
    schema::ValidationIssue,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CliExitCode {
    Success = 0,
    /// The tool, a run or a flow's check failed, or the output or history could not be accessed.
    Failed = 1,
    /// Bad usage, invalid arguments or no confirmation. Nothing was sent.
    Usage = 2,
    /// A connection, sign-in or protocol failure, which includes an unknown outcome.
    Connection = 3,
    /// The result or the write is incomplete.
    Partial = 4,
    Interrupted = 130,
}

impl CliExitCode {
    pub(super) fn from_call_state(state: &CallState) -> Self {
        match state.status {
            CallStatus::Done | CallStatus::HasMorePages => Self::Success,
            // Without a reason, the run was left unfinished on purpose.
            CallStatus::Running if state.detail.reason.is_none() => Self::Success,
            CallStatus::Partial => Self::Partial,
            CallStatus::Failed | CallStatus::Rejected | CallStatus::Cancelled => Self::Failed,
            CallStatus::Pending
            | CallStatus::Running
            | CallStatus::NotSent
            | CallStatus::Unknown => Self::Connection,
        }
    }
}

impl From<CliExitCode> for ExitCode {
    fn from(exit_code: CliExitCode) -> Self {
        Self::from(exit_code as u8)
    }
}

pub(super) type CliResult<T = CliExitCode> = Result<T, CliError>;

#[derive(Debug, thiserror::Error)]
pub(super) enum CliError {
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Usage(#[from] UsageError),
    #[error(transparent)]
    Args(#[from] ArgsError),
    #[error(transparent)]
    Assignment(#[from] AssignmentError),
    /// An assignment's value does not fit the schema.
    #[error("{0}")]
    InvalidAssignment(ValidationIssue),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    ServerEntry(#[from] ServerEntryError),
    #[error(transparent)]
    Flow(#[from] FlowError),
    #[error("{}", format_prepare_error(.0))]
    Prepare(#[from] PrepareError),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("{}", format_connect_error(server_name, source))]
    Connect {
        server_name: String,
        source: Box<ConnectError>,
    },
    #[error(transparent)]
    SignOut(CredentialStoreError),
    #[error(transparent)]
    History(#[from] HistoryError),
    /// The output flags do not fit the result of a call that has been sent.
    #[error(transparent)]
    ResultNotWritten(UsageError),
    #[error("the output cannot be written: {0}")]
    Output(#[source] io::Error),
    #[error("{path}: {source}")]
    Report { path: String, source: io::Error },
}

/// A command that is invalid or not confirmed, and so has had no effect.
#[derive(Debug, thiserror::Error)]
pub(super) enum UsageError {
    /// `location` is `--args`, a file name or `standard input`.
    #[error("{location}: {source}")]
    ArgumentsUnreadable { location: String, source: io::Error },
    #[error("{location} is not JSON: {source}")]
    ArgumentsNotJson {
        location: String,
        source: SharedError,
    },
    #[error("{location} must contain a JSON object")]
    ArgumentsNotObject { location: String },
    #[error("nothing was sent, because an invalid profile may apply to this server: {0}")]
    InvalidProfile(#[source] SharedError),
    #[error("nothing was sent. Pass --yes to skip the confirmation")]
    CallNotConfirmed,
    #[error("nothing was deleted. Pass --yes to delete {description}")]
    PruneNotConfirmed { description: String },
    #[error("no table is named {name}; there are: {}", table_names.join(", "))]
    UnknownTable {
        name: String,
        table_names: Vec<String>,
    },
    #[error("--format must be md or jsonl for a session export")]
    InvalidExportFormat,
    #[error(
        "SERVER must be a URL or a command line with a space or a slash; otherwise use -- COMMAND"
    )]
    InvalidServerTarget,
    #[error("{file} does not exist")]
    FlowNotFound { file: String },
    #[error("{file}: the variable {name} is not set, so nothing was sent")]
    FlowVariableUnset { file: String, name: String },
    #[error("{file} names no server; pass --server")]
    FlowWithoutServer { file: String },
    #[error(
        "{file}: the step {step_name} is destructive, so nothing was sent. Pass --yes to allow it"
    )]
    FlowStepNotConfirmed { file: String, step_name: String },
}

impl CliError {
    pub(super) fn get_exit_code(&self) -> CliExitCode {
        match self {
            Self::Interrupted => CliExitCode::Interrupted,
            Self::Output(_) if self.is_broken_pipe() => CliExitCode::Success,
            Self::Output(_)
            | Self::Report { .. }
            | Self::ResultNotWritten(_)
            | Self::History(
                HistoryError::Store(_)
                | HistoryError::PagesMissing { .. }
                | HistoryError::Output(_)
                | HistoryError::Task(_),
            ) => CliExitCode::Failed,
            Self::Connect { source, .. } if is_settings_error(source) => CliExitCode::Usage,
            Self::Connect { .. } | Self::SignOut(_) => CliExitCode::Connection,
            Self::Usage(_)
            | Self::Args(_)
            | Self::Assignment(_)
            | Self::InvalidAssignment(_)
            | Self::Config(_)
            | Self::ServerEntry(_)
            | Self::Flow(_)
            | Self::Prepare(_)
            | Self::Call(_)
            | Self::History(
                HistoryError::Disabled
                | HistoryError::CallNotFound { .. }
                | HistoryError::SessionNotFound { .. }
                | HistoryError::NotRecorded
                | HistoryError::EmptyFlow
                | HistoryError::MixedServers,
            ) => CliExitCode::Usage,
        }
    }

    /// Returns whether the command ends without a message, because the user ended it.
    pub(super) fn is_silent(&self) -> bool {
        matches!(self, Self::Interrupted) || self.is_broken_pipe()
    }

    fn is_broken_pipe(&self) -> bool {
        matches!(self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// Lets a command continue after its reader closed the pipe, so that the exit code stays accurate.
pub(super) fn ignore_broken_pipe(outcome: CliResult<()>) -> CliResult<()> {
    match outcome {
        Err(error) if error.is_broken_pipe() => Ok(()),
        outcome => outcome,
    }
}

/// Returns whether the entry was rejected before any attempt to reach the server.
fn is_settings_error(error: &ConnectError) -> bool {
    matches!(
        error,
        ConnectError::Config(_) | ConnectError::NotTrusted { .. } | ConnectError::TrustNotStored(_)
    )
}

/// Prefixes the server's name, which a settings error has already.
fn format_connect_error(server_name: &str, error: &ConnectError) -> String {
    if is_settings_error(error) {
        error.to_string()
    } else {
        format!("{}: {error}", server_name.trim())
    }
}

/// Adds the flag that skips validation to a list of issues.
fn format_prepare_error(error: &PrepareError) -> String {
    let PrepareError::InvalidArguments { issues, .. } = error else {
        return error.to_string();
    };
    let mut lines = vec![
        "the arguments are not valid, so nothing was sent (--no-validate sends them anyway):"
            .to_owned(),
    ];
    lines.extend(issues.iter().map(|issue| format!("  {issue}")));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        engine::{SignInError, StoreError},
        model::RecordId,
    };

    fn build_connect_error(source: ConnectError) -> CliError {
        CliError::Connect {
            server_name: "server".into(),
            source: Box::new(source),
        }
    }

    #[test]
    fn store_failure_exits_1_and_unknown_record_exits_2() {
        let store_error = CliError::from(HistoryError::Store(StoreError::WorkerStopped));
        assert_eq!(store_error.get_exit_code(), CliExitCode::Failed);
        let lookup_error = CliError::from(HistoryError::CallNotFound {
            record_id: RecordId(1),
        });
        assert_eq!(lookup_error.get_exit_code(), CliExitCode::Usage);
    }

    #[test]
    fn untrusted_entry_exits_2_and_failed_sign_in_exits_3() {
        let trust_error = build_connect_error(ConnectError::NotTrusted {
            server_name: "server".into(),
            origin: "file".into(),
        });
        assert_eq!(trust_error.get_exit_code(), CliExitCode::Usage);
        let sign_in_error = build_connect_error(
            SignInError::EmptyInput {
                prompt: "Token".into(),
            }
            .into(),
        );
        assert_eq!(sign_in_error.get_exit_code(), CliExitCode::Connection);
    }

    #[test]
    fn broken_pipe_is_silent_success_and_other_output_errors_exit_1() {
        let broken_pipe = CliError::Output(io::ErrorKind::BrokenPipe.into());
        assert_eq!(broken_pipe.get_exit_code(), CliExitCode::Success);
        assert!(broken_pipe.is_silent());
        let full_disk = CliError::Output(io::ErrorKind::StorageFull.into());
        assert_eq!(full_disk.get_exit_code(), CliExitCode::Failed);
        assert!(!full_disk.is_silent());
    }
}
