//! The errors of connecting, signing in and subscribing.

use std::io;

use crate::{
    config::ConfigError,
    engine::event::ConnectStage,
    mcp::{OAuthError, RequestError},
    model::SharedError,
    platform::CredentialStoreError,
};

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(
        "{server_name} comes from {origin}, and has not been trusted. Review the entry, then confirm it on a terminal or pass --trust"
    )]
    NotTrusted { server_name: String, origin: String },
    #[error("cannot store the trust marker: {0}")]
    TrustNotStored(#[source] io::Error),
    #[error("signing in: {0}")]
    SignIn(#[from] SignInError),
    /// `login_command` is set if stale stored inputs may be the cause.
    #[error("{stage}: {source}{}", format_login_hint(login_command.as_deref()))]
    Handshake {
        stage: ConnectStage,
        source: RequestError,
        login_command: Option<String>,
    },
    /// Reloading a list failed on an established connection.
    #[error("listing: {0}")]
    Listing(#[source] RequestError),
    /// The connection or the engine was closed.
    #[error("the connection is closed")]
    Closed,
}

fn format_login_hint(login_command: Option<&str>) -> String {
    login_command.map_or_default(|command| format!(". To enter its values again, run {command}"))
}

impl From<ConnectError> for RequestError {
    fn from(error: ConnectError) -> Self {
        Self::NotSent(SharedError::new(error))
    }
}

/// The reason that an input or an OAuth grant was not obtained.
#[derive(Debug, thiserror::Error)]
pub enum SignInError {
    #[error("{prompt} is needed. Run {login_command} or set {variable}")]
    InputRequired {
        prompt: String,
        login_command: String,
        variable: String,
    },
    #[error("{prompt}: the value is empty")]
    EmptyInput { prompt: String },
    #[error("{prompt}: the value must match {pattern}")]
    InputMismatch { prompt: String, pattern: String },
    #[error("{prompt}: pattern is not valid: {source}")]
    InvalidPattern {
        prompt: String,
        source: regex::Error,
    },
    #[error("{prompt}: the value cannot be stored: {source}")]
    InputNotStored {
        prompt: String,
        source: CredentialStoreError,
    },
    #[error(transparent)]
    CredentialStore(#[from] CredentialStoreError),
    /// The server requires authorization, and the connection does not use OAuth.
    #[error(transparent)]
    OAuthUnavailable(RequestError),
    /// The server requires a sign-in, and the front end cannot prompt the user.
    #[error("{source}. Run {login_command}")]
    NotInteractive {
        source: RequestError,
        login_command: String,
    },
    #[error(transparent)]
    OAuth(#[from] OAuthError),
}

#[derive(Debug, thiserror::Error)]
pub enum SubscriptionError {
    #[error("this server does not support subscriptions")]
    Unsupported,
    #[error(transparent)]
    Connect(#[from] ConnectError),
    #[error(transparent)]
    Request(#[from] RequestError),
}
