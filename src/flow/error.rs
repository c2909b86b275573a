//! Errors in a flow file, and in resolving its references.

use crate::{config::ConfigError, model::json::JsonError};

/// Why a flow file is invalid. `location` names the file.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum FlowError {
    #[error(transparent)]
    Toml(#[from] ConfigError),
    #[error("{location} has format {version}, from a newer mcpdesk")]
    UnsupportedVersion { location: String, version: i64 },
    #[error("{location} has no steps")]
    NoSteps { location: String },
    #[error("{location}, step {step_number}: {source}")]
    InvalidStep {
        location: String,
        step_number: usize,
        source: StepError,
    },
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum StepError {
    #[error("exactly one of tool, resource and prompt must be set")]
    InvalidTarget,
    #[error("arguments must be a table")]
    InvalidArguments,
    #[error("name \"{name}\" is already used by an earlier step")]
    DuplicateName { name: String },
    #[error(
        "expect.values key {path} is not a result path; write the whole path in quotes, as \"rows.0.id\""
    )]
    InvalidExpectationPath { path: String },
    #[error(transparent)]
    Reference(#[from] ReferenceError),
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ReferenceError {
    #[error("$json = {text} is not JSON: {source}")]
    InvalidJson { text: String, source: JsonError },
    #[error(
        "$from = \"{reference}\" is not STEP.rows…, STEP.data…, STEP.run… or STEP.text of an earlier step"
    )]
    UnknownStep { reference: String },
    #[error(
        "cannot resolve $from = \"{step_name}.{path}\": step {step_name} has no value at path {path}"
    )]
    MissingValue { step_name: String, path: String },
    #[error("cannot resolve $env = \"{name}\": the variable {name} is not set")]
    UnsetVariable { name: String },
}

#[derive(Debug, thiserror::Error)]
#[error("pages must be an integer above 0 or \"all\", got {0}")]
pub struct PageLimitError(pub(super) toml::Value);
