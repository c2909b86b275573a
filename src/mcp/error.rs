//! Request errors, classified by whether the server may have executed the request.

use std::{io, time::Duration};

use super::{
    protocol::{MODERN_PROTOCOL_VERSION, PROBE_METHOD},
    transport::http_client::HttpClientError,
};
use crate::{
    model::{
        SharedError,
        json::JsonError,
        text::{format_duration, format_error_chain, format_number},
    },
    platform::{CredentialStoreError, SpawnError},
};

/// The reason why a request has no result.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RequestError {
    /// A JSON-RPC error response.
    #[error("error {code}: {message}")]
    Protocol { code: i64, message: String },
    /// The request was certainly not executed.
    #[error(transparent)]
    NotSent(SharedError),
    /// The server rejected the request with an HTTP status, without executing it.
    #[error("HTTP {status}{detail}")]
    HttpStatus { status: u16, detail: String },
    #[error("the server has ended this session")]
    SessionExpired,
    #[error("the server requires {}{detail}", kind.describe_requirement())]
    AuthRequired {
        /// The value of the `WWW-Authenticate` header.
        challenge: String,
        kind: AuthorizationKind,
        detail: String,
    },
    /// The request may have been executed.
    #[error(transparent)]
    OutcomeUnknown(SharedError),
    #[error("no response or progress for {}", format_duration(*.0))]
    TimedOut(Duration),
    #[error("cancelled")]
    Cancelled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AuthorizationKind {
    /// There is no valid token.
    Initial,
    /// The token is valid, but lacks a scope.
    StepUp,
}

impl AuthorizationKind {
    fn describe_requirement(self) -> &'static str {
        match self {
            Self::Initial => "a sign-in",
            Self::StepUp => "more permissions",
        }
    }
}

/// The causes of [`RequestError::NotSent`].
#[derive(Debug, thiserror::Error)]
pub(super) enum SendError {
    #[error(transparent)]
    Spawn(SpawnError),
    #[error(transparent)]
    HttpClient(HttpClientError),
    #[error(transparent)]
    CredentialStore(CredentialStoreError),
    #[error("the header {name} has a character that HTTP does not allow")]
    InvalidHeader { name: String },
    #[error("{}", format_error_chain(.0))]
    InvalidHttpRequest(#[source] reqwest::Error),
    #[error("cannot connect to {host}: {reason}{hint}")]
    Connect {
        host: String,
        reason: String,
        hint: String,
    },
    /// `reason` is redacted text, since the original error may quote a token.
    #[error("the sign-in could not be renewed: {reason}")]
    TokenRenewal { reason: String },
    #[error("the event stream did not start with an endpoint event")]
    MissingEndpoint,
    #[error("the event stream's endpoint is on another origin, which must not receive credentials")]
    CrossOriginEndpoint,
    #[error("no response to the handshake in {}{stderr_tail}", format_duration(*timeout))]
    HandshakeTimeout {
        timeout: Duration,
        stderr_tail: String,
    },
    #[error("the server did not respond to {PROBE_METHOD}")]
    ProbeIgnored,
    #[error("the server does not support protocol revision {MODERN_PROTOCOL_VERSION}")]
    ModernEraUnsupported,
    #[error("the response to initialize has no protocolVersion")]
    MissingProtocolVersion,
    #[error("the server requires input that was not provided: {reason}")]
    MissingInput { reason: String },
    #[error("{reason}")]
    ConnectionClosed { reason: String },
}

/// The causes of [`RequestError::OutcomeUnknown`]. A `proxy_note` or `hint` is a suffix, and may be
/// empty.
#[derive(Debug, thiserror::Error)]
pub(super) enum ResponseError {
    #[error("{reason}")]
    ConnectionClosed { reason: String },
    #[error("the connection dropped: {reason}{hint}")]
    ConnectionDropped { reason: String, hint: String },
    #[error("{reason}")]
    HandshakeFailed { reason: String },
    #[error("HTTP {status}{detail}")]
    HttpStatus { status: u16, detail: String },
    #[error(
        "the response body is incomplete: {}{proxy_note}",
        format_error_chain(source)
    )]
    IncompleteBody {
        source: io::Error,
        proxy_note: String,
    },
    #[error(transparent)]
    TooLarge(io::Error),
    #[error(
        "the response ({content_type}) is not an MCP message; check that this is the server's MCP \
         URL{proxy_note}"
    )]
    NotMcpMessage {
        content_type: String,
        proxy_note: String,
    },
    #[error("the response cannot be read: {0}")]
    InvalidJson(#[source] JsonError),
    #[error("the response has neither a result nor an error")]
    MissingResult,
    #[error("protocol error: {method} returned the unknown resultType {result_type:?}")]
    UnknownResultType { method: String, result_type: String },
    #[error("the server requested input {round_count} times without returning a result")]
    TooManyInputRounds { round_count: usize },
    #[error("the response to {method} has no list of {key}")]
    MissingList {
        method: &'static str,
        key: &'static str,
    },
    #[error(
        "{method} exceeds the limit of {} entries or {} pages",
        format_number(*max_entries),
        format_number(*max_pages)
    )]
    ListTooLong {
        method: &'static str,
        max_entries: usize,
        max_pages: usize,
    },
}

impl From<SendError> for RequestError {
    fn from(error: SendError) -> Self {
        Self::NotSent(SharedError::new(error))
    }
}

impl From<ResponseError> for RequestError {
    fn from(error: ResponseError) -> Self {
        Self::OutcomeUnknown(SharedError::new(error))
    }
}
