//! Errors in reading, editing and resolving settings.

use std::path::PathBuf;

use super::env_file::EnvFileError;
use crate::model::SharedError;

/// A `location` is the name of a file as it is displayed to the user.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ConfigError {
    #[error("{}: {source}", path.display())]
    Read { path: PathBuf, source: SharedError },
    #[error("{location}: {source}")]
    Write {
        location: String,
        source: SharedError,
    },
    #[error("{location}: not a regular file")]
    NotRegularFile { location: String },
    /// Omits the parser's error, which quotes a source line that may contain a credential.
    #[error("{location}, line {line_number}: {message}")]
    Toml {
        location: String,
        line_number: usize,
        message: String,
    },
    #[error("{location}: {source}")]
    Json {
        location: String,
        source: SharedError,
    },
    #[error("{location}: servers is not a table")]
    ServersNotTable { location: String },
    #[error("[servers.{name}]: {message}")]
    InvalidServerEntry { name: String, message: String },
    #[error("server name {name:?} must not be empty or contain a space or a slash")]
    InvalidServerName { name: String },
    #[error("a server named {name} already exists; remove it first")]
    DuplicateServer { name: String },
    #[error("no saved server is named {name}; other clients' files are never changed")]
    ServerNotSaved { name: String },
    #[error("cannot parse the server's command line: {0}")]
    InvalidCommandLine(#[source] shell_words::ParseError),
    /// Omits the deserializer's error, which quotes a value that may be a credential.
    #[error("its command, args, env, url or headers has the wrong type")]
    InvalidClientEntry,
    #[error("it has no command or URL, so only {client} can start it")]
    ClientEntryWithoutTarget { client: &'static str },
    #[error("server {server_name}: {source}")]
    Resolve {
        server_name: String,
        source: ResolveError,
    },
}

/// The reason why the settings of a server cannot be resolved.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ResolveError {
    #[error("the variable {name} is not set")]
    UnsetVariable { name: String },
    #[error("env_file {path} does not exist")]
    MissingEnvFile { path: String },
    #[error("{path}, {source}")]
    InvalidEnvFile { path: String, source: EnvFileError },
    #[error("url is not valid: {0}")]
    InvalidUrl(#[source] url::ParseError),
    #[error("url must start with http:// or https://")]
    UnsupportedUrlScheme,
    #[error("the entry must have either a command or a url")]
    AmbiguousTransport,
    #[error("{key} must be greater than 0 and less than 2^30 seconds, got {seconds}")]
    InvalidTimeout { key: &'static str, seconds: f64 },
}
