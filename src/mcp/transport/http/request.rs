//! Sends and logs HTTP requests, with the configured headers and the OAuth token.

use std::{collections::BTreeMap, sync::Arc};

use reqwest::{
    Method, RequestBuilder, Response, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use tokio::sync::watch;
use url::Url;

use super::{
    headers::{RequestHeaders, format_headers, parse_headers},
    stream_state::NotificationStreamState,
};
use crate::{
    mcp::{
        error::{RequestError, ResponseError, SendError},
        interceptor::FrameInterceptor,
        oauth::Authorizer,
        transport::http_client::HttpClientFactory,
    },
    model::{WireEntry, WireEntryKind, redaction::redact_argument, text},
};

#[derive(Clone)]
pub(crate) struct HttpTransport {
    pub interceptor: Arc<FrameInterceptor>,
    pub stream_state: watch::Sender<NotificationStreamState>,
    pub(super) client_factory: HttpClientFactory,
    pub(super) authorizer: Option<Arc<Authorizer>>,
    client: reqwest::Client,
    configured_headers: HeaderMap,
}

impl HttpTransport {
    pub(crate) fn new(
        interceptor: Arc<FrameInterceptor>,
        url: &Url,
        headers: &BTreeMap<String, String>,
        client_factory: HttpClientFactory,
        authorizer: Option<Arc<Authorizer>>,
    ) -> Result<Self, RequestError> {
        let client = client_factory
            .build_mcp_client(url)
            .map_err(SendError::HttpClient)?;
        Ok(Self {
            interceptor,
            stream_state: watch::Sender::default(),
            client_factory,
            authorizer,
            client,
            configured_headers: parse_headers(headers)?,
        })
    }

    /// Sends a request. A 401 means that it was not executed, so it is repeated once if the token
    /// can be renewed.
    pub(crate) async fn send_request(
        &self,
        method: Method,
        url: &str,
        protocol_headers: RequestHeaders,
        body: Option<String>,
    ) -> Result<Response, RequestError> {
        let headers = self.merge_headers(protocol_headers, body.as_deref());
        let send_with_token = async |token: Option<&str>| {
            let mut request = self
                .client
                .request(method.clone(), url)
                .headers(headers.clone())
                .body(body.clone().unwrap_or_default());
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            self.execute_request(request).await
        };
        let Some(authorizer) = &self.authorizer else {
            return send_with_token(None).await;
        };
        let token = authorizer
            .get_access_token()
            .await
            .map_err(SendError::CredentialStore)?;
        let response = send_with_token(token.as_deref()).await?;
        // A DELETE closes the session, and the exit that follows could interrupt a renewal.
        if response.status() == StatusCode::UNAUTHORIZED
            && method != Method::DELETE
            && let Some(renewed_token) = authorizer.renew_access_token(token).await?
        {
            return send_with_token(Some(&renewed_token)).await;
        }
        Ok(response)
    }

    /// The configured headers override `protocol_headers`, which override the defaults.
    fn merge_headers(&self, protocol_headers: RequestHeaders, body: Option<&str>) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        if body.is_some() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        headers.extend(protocol_headers);
        headers.extend(self.configured_headers.clone());
        headers
    }

    async fn execute_request(&self, request: RequestBuilder) -> Result<Response, RequestError> {
        let request = request
            .build()
            .map_err(|error| SendError::InvalidHttpRequest(error.without_url()))?;
        let url = request.url().clone();
        let wire_log = &self.interceptor.context.wire_log;
        let request_entry = wire_log.add_entry(
            WireEntryKind::Http,
            &format!("{} {}", request.method(), redact_argument(url.as_str())),
            &format_headers(request.headers()),
        );
        let response = self
            .client
            .execute(request)
            .await
            .map_err(|error| self.handle_network_error(error, &url, &request_entry))?;
        wire_log.add_response(
            WireEntryKind::Http,
            &response.status().to_string(),
            &format_headers(response.headers()),
            Some(&request_entry),
        );
        Ok(response)
    }

    /// Logs `error`, and classifies it by whether the request may have reached the server.
    fn handle_network_error(
        &self,
        error: reqwest::Error,
        url: &Url,
        request_entry: &WireEntry,
    ) -> RequestError {
        let is_connect_error = error.is_connect();
        // The URL may contain a credential, and the two prefixes carry no information.
        let reason = text::format_error_chain(&error.without_url())
            .replace("error sending request: ", "")
            .replace("client error (Connect): ", "");
        let wire_log = &self.interceptor.context.wire_log;
        wire_log.add_response(WireEntryKind::Http, &reason, "", Some(request_entry));
        let hint = self.client_factory.get_error_hint(url, &reason);
        if is_connect_error {
            let host = url.host_str().unwrap_or_default().to_owned();
            SendError::Connect { host, reason, hint }.into()
        } else {
            ResponseError::ConnectionDropped { reason, hint }.into()
        }
    }
}
