//! Classifies HTTP responses whose status is not a success.

use std::time::Duration;

use reqwest::{
    Response, StatusCode,
    header::{LOCATION, WWW_AUTHENTICATE},
};

use super::{headers::get_header, request::HttpTransport};
use crate::{
    mcp::{
        error::{AuthorizationKind, RequestError, ResponseError},
        transport::{framing, http_client},
    },
    model::{WireEntryKind, redaction::redact_argument, text},
};

const MAX_BODY_BYTES: usize = 64 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(5);
/// The width to which an error message truncates the body.
const MAX_EXCERPT_WIDTH: usize = 300;

/// Whether a request belonged to a session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SessionState {
    Absent,
    Established,
}

pub(crate) struct ErrorResponse {
    pub error: RequestError,
    /// Redacted, and possibly truncated.
    pub body: String,
}

impl ErrorResponse {
    /// Returns whether `body` may be a JSON-RPC error that should replace `error`. It never
    /// replaces a status that the caller reacts to.
    pub(super) fn has_rpc_error(&self) -> bool {
        let is_status_significant = matches!(
            self.error,
            RequestError::AuthRequired { .. }
                | RequestError::SessionExpired
                | RequestError::HttpStatus {
                    status: 401 | 429,
                    ..
                }
        );
        !is_status_significant && self.body.contains("\"jsonrpc\"")
    }
}

impl HttpTransport {
    /// Reads and logs the body of `response`, and converts it to an error.
    pub(crate) async fn read_error_response(
        &self,
        response: Response,
        session_state: SessionState,
    ) -> ErrorResponse {
        let status = response.status();
        let challenge = get_header(&response, WWW_AUTHENTICATE).unwrap_or_default();
        let redirect_target = get_header(&response, LOCATION).filter(|_| status.is_redirection());
        let proxy_note = self.client_factory.describe_proxy(response.url());
        let body = self.read_and_log_body(response).await;
        let body_line = body.split_whitespace().collect::<Vec<_>>().join(" ");
        let detail = format!(
            " {}{}{proxy_note}",
            status.canonical_reason().unwrap_or_default(),
            self.format_explanation(redirect_target.as_deref(), &body_line),
        );

        let error = if self.authorizer.is_some()
            && let Some(kind) = get_authorization_kind(status, &challenge)
        {
            RequestError::AuthRequired {
                challenge,
                kind,
                detail: format!(" (HTTP {}{detail})", status.as_u16()),
            }
        } else if session_state == SessionState::Established
            && is_session_expired(status, &body_line)
        {
            RequestError::SessionExpired
        } else {
            match status.as_u16() {
                status @ (408 | 500..) => ResponseError::HttpStatus { status, detail }.into(),
                status => RequestError::HttpStatus { status, detail },
            }
        };
        ErrorResponse { error, body }
    }

    /// Returns the redacted part of the body that arrives within the limits.
    async fn read_and_log_body(&self, response: Response) -> String {
        let summary = format!("body of the {}", response.status().as_u16());
        let mut body = Vec::new();
        let read = http_client::read_body_into(&mut body, response, MAX_BODY_BYTES);
        let _ = tokio::time::timeout(BODY_TIMEOUT, read).await;
        let wire_log = &self.interceptor.context.wire_log;
        let entry = wire_log.add_entry(WireEntryKind::Http, &summary, &framing::decode_utf8(body));
        entry.body.clone()
    }

    /// Returns the suffix of the error message: the target of a redirect, or an excerpt of the
    /// body.
    fn format_explanation(&self, redirect_target: Option<&str>, body_line: &str) -> String {
        match redirect_target {
            Some(target) => {
                let redactor = &self.interceptor.context.wire_log.redactor;
                let target = redactor.redact(redact_argument(target));
                format!(": it redirects to {target}; use that URL if you trust it")
            }
            None if body_line.is_empty() => String::new(),
            None => format!(
                ": {}",
                text::truncate_to_width(body_line, MAX_EXCERPT_WIDTH)
            ),
        }
    }
}

/// Returns `None` if the response is not an OAuth challenge.
fn get_authorization_kind(status: StatusCode, challenge: &str) -> Option<AuthorizationKind> {
    match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
            if challenge.contains("insufficient_scope") =>
        {
            Some(AuthorizationKind::StepUp)
        }
        StatusCode::UNAUTHORIZED => Some(AuthorizationKind::Initial),
        _ => None,
    }
}

fn is_session_expired(status: StatusCode, body_line: &str) -> bool {
    match status {
        StatusCode::NOT_FOUND => true,
        // Servers that are based on the TypeScript SDK's example send this after a restart.
        StatusCode::BAD_REQUEST => body_line.to_lowercase().contains("valid session"),
        _ => false,
    }
}
