//! Errors of a sign-in or a token renewal.

use std::{io, time::Duration};

use rmcp::transport::auth::AuthError;

use crate::{
    mcp::transport::http_client::HttpClientError, model::text, platform::CredentialStoreError,
};

/// A message may quote the authorization server, so it has to be redacted before it is displayed.
#[derive(Debug, thiserror::Error)]
pub enum OAuthError {
    #[error(transparent)]
    HttpClient(#[from] HttpClientError),
    #[error(transparent)]
    CredentialStore(#[from] CredentialStoreError),
    #[error("the token cannot be stored: {0}")]
    SaveToken(#[source] CredentialStoreError),
    #[error("{}", format_auth_error(.0))]
    Protocol(#[from] AuthError),
    #[error(
        "the server publishes no OAuth metadata. If it takes a key, send that with -H 'Name: value'"
    )]
    MissingMetadata,
    #[error("the authorization server does not support PKCE with S256, which MCP requires")]
    PkceUnsupported,
    #[error(
        "the authorization server does not register clients. Register mcpdesk with it, then set \
         oauth.client_id (and oauth.callback_port) for this server in config.toml"
    )]
    RegistrationUnsupported,
    #[error(
        "oauth.client_secret belongs to the authorization server {expected}, but the server now \
         names {actual}. If the secret is valid there, set oauth.issuer = \"{actual}\""
    )]
    IssuerMismatch { expected: String, actual: String },
    #[error("cannot listen for the sign-in's callback: {0}")]
    Listen(#[source] io::Error),
    #[error("no redirect from the browser in {}", text::format_duration(*.0))]
    RedirectTimeout(Duration),
    #[error("the input is not a URL; paste the complete URL from the browser's address bar")]
    InvalidRedirect,
    #[error("the URL belongs to another sign-in: its state does not match")]
    StateMismatch,
    #[error(
        "the authorization server returned {code}{}",
        description.as_ref().map_or_default(|description| format!(" ({description})"))
    )]
    Denied {
        code: String,
        description: Option<String>,
    },
    #[error("the authorization server returned no token")]
    MissingToken,
    #[error("it was cancelled")]
    Cancelled,
}

fn format_auth_error(error: &AuthError) -> String {
    let message = text::format_error_chain(error);
    // rmcp has no separate variants for the checks that `lenient_issuer` disables.
    let is_issuer_error = ["private", "RFC 9207", "disallowed"]
        .iter()
        .any(|indicator| message.contains(indicator));
    if is_issuer_error {
        format!("{message}. If you trust this server, set oauth.lenient_issuer = true for it")
    } else {
        message
    }
}
