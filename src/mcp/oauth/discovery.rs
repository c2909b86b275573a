//! Discovers the authorization server of an MCP server.

use std::sync::Arc;

use reqwest::{Method, header::CONTENT_TYPE};
use rmcp::transport::auth::{
    AuthorizationManager, AuthorizationMetadata, InMemoryCredentialStore, OAuthHttpClient,
    OAuthHttpClientFuture, OAuthHttpRequest,
};
use url::Url;

use super::error::OAuthError;
use crate::{
    config::OAuthSettings,
    mcp::transport::http_client::{self, HttpClientFactory},
    model::{
        WireEntryKind, WireLog,
        redaction::{REDACTED, redact_argument},
        text,
    },
};

const MAX_RESPONSE_BYTES: usize = 1 << 20;

/// The MCP server that tokens are requested for, and the settings for the requests.
pub(super) struct ProtectedResource {
    /// Has no credentials, since it is displayed and is sent to the authorization server.
    pub url: Url,
    pub settings: OAuthSettings,
    pub client_factory: HttpClientFactory,
    pub wire_log: WireLog,
}

pub(super) struct AuthorizationServer {
    pub manager: AuthorizationManager,
    pub metadata: AuthorizationMetadata,
    /// Passes tokens to and from `manager`.
    pub token_store: InMemoryCredentialStore,
}

impl AuthorizationServer {
    /// Identifies the server as rmcp does in stored credentials.
    pub(super) fn get_issuer(&self) -> &str {
        let metadata = &self.metadata;
        metadata
            .issuer
            .as_deref()
            .unwrap_or(&metadata.token_endpoint)
    }

    pub(super) fn has_issuer(&self, issuer: &str) -> bool {
        self.get_issuer().trim_suffix('/') == issuer.trim_suffix('/')
    }
}

impl ProtectedResource {
    /// Finds the authorization server from the `WWW-Authenticate` value `challenge`, which may be
    /// empty, and from the well-known URLs.
    pub(super) async fn discover_authorization_server(
        &self,
        challenge: &str,
    ) -> Result<AuthorizationServer, OAuthError> {
        let mut manager = self.create_manager().await?;
        let resolution = manager
            .resolve_metadata_from_challenge(Some(challenge))
            .await?;
        if !resolution.source.is_discovered() {
            return Err(OAuthError::MissingMetadata);
        }
        let metadata = resolution.metadata;
        let mut pkce_methods = metadata.code_challenge_methods_supported.iter().flatten();
        if !pkce_methods.any(|method| method == "S256") {
            return Err(OAuthError::PkceUnsupported);
        }
        let token_store = InMemoryCredentialStore::new();
        manager.set_metadata(metadata.clone());
        manager.set_credential_store(token_store.clone());
        Ok(AuthorizationServer {
            manager,
            metadata,
            token_store,
        })
    }

    async fn create_manager(&self) -> Result<AuthorizationManager, OAuthError> {
        let url = self.url.clone();
        let client = self.client_factory.build_oauth_client()?;
        if self.settings.lenient_issuer == Some(true) {
            let mut manager = AuthorizationManager::new_allowing_private_addresses(url).await?;
            manager.set_allow_missing_response_issuer(true);
            manager.with_client(client)?;
            return Ok(manager);
        }
        let client = Arc::new(LoggingHttpClient {
            client,
            client_factory: self.client_factory.clone(),
            wire_log: self.wire_log.clone(),
        });
        Ok(AuthorizationManager::new_with_oauth_http_client(url, client).await?)
    }

    pub(super) fn log_step(&self, summary: &str, body: &str) {
        self.wire_log.add_entry(WireEntryKind::OAuth, summary, body);
    }
}

/// Logs each OAuth request and response, without the bodies that may contain a credential.
struct LoggingHttpClient {
    client: reqwest::Client,
    client_factory: HttpClientFactory,
    wire_log: WireLog,
}

impl OAuthHttpClient for LoggingHttpClient {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let request = reqwest::Request::try_from(request.request)?;
            let is_metadata_request = request.method() == Method::GET;
            let summary = format!(
                "{} {}",
                request.method(),
                redact_argument(request.url().as_str())
            );
            let request_entry = self.wire_log.add_entry(WireEntryKind::OAuth, &summary, "");
            let proxy_note = self.client_factory.describe_proxy(request.url());
            let response =
                self.client.execute(request).await.map_err(|error| {
                    text::format_error_chain(&error.without_url()) + &proxy_note
                })?;

            let response = buffer_response(response).await?;
            let logged_body = if is_metadata_request || !response.status().is_success() {
                String::from_utf8_lossy(response.body())
            } else {
                REDACTED.into()
            };
            self.wire_log.add_response(
                WireEntryKind::OAuth,
                &response.status().to_string(),
                &logged_body,
                Some(&request_entry),
            );
            Ok(response)
        })
    }
}

async fn buffer_response(response: reqwest::Response) -> std::io::Result<http::Response<Vec<u8>>> {
    let mut buffered = http::Response::new(Vec::new());
    *buffered.status_mut() = response.status();
    *buffered.headers_mut() = response.headers().clone();
    // Discovery also requests the MCP URL, whose event stream would never end.
    let is_event_stream = response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|content_type| content_type.as_bytes().starts_with(b"text/event-stream"));
    if !is_event_stream {
        *buffered.body_mut() = http_client::read_body(response, MAX_RESPONSE_BYTES).await?;
    }
    Ok(buffered)
}
