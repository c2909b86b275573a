//! Implements the HTTP backend of rmcp's streamable HTTP transport.

use std::sync::Arc;

use reqwest::{Method, Response, StatusCode, header::CONTENT_TYPE};
use rmcp::{
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::streamable_http_client::{
        StreamableHttpClient, StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
        StreamableHttpError, StreamableHttpPostResponse,
    },
};
use url::Url;

use super::{
    error_response::SessionState,
    event_stream::{EventStream, open_event_stream},
    headers::{LAST_EVENT_ID, RequestHeaders, SESSION_ID, get_header, set_optional_header},
    request::HttpTransport,
    stream_state::LimitedRetryPolicy,
};
use crate::{
    mcp::{
        error::{RequestError, ResponseError},
        interceptor::get_request_id,
        protocol::MAX_MESSAGE_BYTES,
        transport::{framing, http_client},
    },
    model::Json,
};

const MAX_CONCURRENT_REQUESTS: usize = 256;

type BackendError = StreamableHttpError<RequestError>;

impl HttpTransport {
    pub(crate) fn into_rmcp_transport(self, url: &Url) -> StreamableHttpClientTransport<Self> {
        // After a reinitialization rmcp would repeat the request, even one that writes.
        let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .reinit_on_expired_session(false)
            .max_concurrent_requests(MAX_CONCURRENT_REQUESTS);
        config.retry_config = Arc::new(LimitedRetryPolicy);
        StreamableHttpClientTransport::with_client(self, config)
    }

    async fn post_frame(
        &self,
        url: &str,
        frame: String,
        request_id: Option<&str>,
        headers: RequestHeaders,
    ) -> Result<StreamableHttpPostResponse, RequestError> {
        let session_state = if headers.contains_key(&SESSION_ID) {
            SessionState::Established
        } else {
            SessionState::Absent
        };
        let response = self
            .send_request(Method::POST, url, headers, Some(frame))
            .await?;
        if response.status().is_success() {
            return self.read_success_response(response, request_id).await;
        }
        let error_response = self.read_error_response(response, session_state).await;
        if error_response.has_rpc_error()
            && let Some(id) = request_id
            && let Some(frame) = set_response_id(&error_response.body, id)
            && let Some(message) = self.interceptor.handle_incoming(frame).pop()
        {
            return Ok(StreamableHttpPostResponse::Json(message, None));
        }
        Err(error_response.error)
    }

    async fn read_success_response(
        &self,
        response: Response,
        request_id: Option<&str>,
    ) -> Result<StreamableHttpPostResponse, RequestError> {
        let session_id = get_header(&response, SESSION_ID);
        self.stream_state
            .send_modify(|state| state.has_session |= session_id.is_some());
        if request_id.is_none() || response.status() == StatusCode::ACCEPTED {
            return Ok(StreamableHttpPostResponse::Accepted);
        }
        let content_type = get_header(&response, CONTENT_TYPE).unwrap_or_default();
        if content_type
            .to_ascii_lowercase()
            .starts_with("text/event-stream")
        {
            let events = open_event_stream(self.clone(), response, request_id.map(String::from));
            return Ok(StreamableHttpPostResponse::Sse(events, session_id));
        }
        let message = self.read_json_message(response, content_type).await?;
        Ok(StreamableHttpPostResponse::Json(message, session_id))
    }

    async fn read_json_message(
        &self,
        response: Response,
        content_type: String,
    ) -> Result<ServerJsonRpcMessage, ResponseError> {
        let proxy_note = self.client_factory.describe_proxy(response.url());
        let body = match http_client::read_body(response, MAX_MESSAGE_BYTES).await {
            Ok(body) => framing::decode_utf8(body),
            Err(source) => return Err(ResponseError::IncompleteBody { source, proxy_note }),
        };
        let message = self.interceptor.handle_incoming(body).pop();
        message.ok_or(ResponseError::NotMcpMessage {
            content_type,
            proxy_note,
        })
    }

    /// Waits before the notification stream is opened, or fails if it has closed too often.
    async fn wait_before_opening_stream(&self) -> Result<(), BackendError> {
        let mut delay = None;
        self.stream_state
            .send_modify(|state| delay = state.begin_attempt());
        let Some(delay) = delay else {
            self.interceptor.emit_warning(
                "the server keeps closing its notification stream, so changes will not be \
                 announced",
            );
            return Err(BackendError::ServerDoesNotSupportSse);
        };
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        Ok(())
    }
}

/// Makes the JSON-RPC error `body` the response to the request `id`. Servers often omit or invent
/// the id when they reject a request.
fn set_response_id(body: &str, id: &str) -> Option<String> {
    let mut response: Json = body.parse().ok()?;
    response.get("error")?;
    response.set("id", id.parse().ok()?);
    Some(response.to_string())
}

/// Each `_token` is unused, since [`HttpTransport::send_request`] gets it from the authorizer.
impl StreamableHttpClient for HttpTransport {
    type Error = RequestError;

    async fn post_message(
        &self,
        url: Arc<str>,
        message: ClientJsonRpcMessage,
        session_id: Option<Arc<str>>,
        _token: Option<String>,
        mut headers: RequestHeaders,
    ) -> Result<StreamableHttpPostResponse, BackendError> {
        set_optional_header(&mut headers, SESSION_ID, session_id.as_deref());
        let request_id = get_request_id(&message);
        let frame = self.interceptor.encode_outgoing(&message);
        let error = match self
            .post_frame(&url, frame, request_id.as_deref(), headers)
            .await
        {
            Ok(response) => return Ok(response),
            Err(error) => error,
        };
        let response = request_id.and_then(|id| self.interceptor.fail_request(&id, error.clone()));
        // Given an error response to the probe, rmcp falls back to `initialize`. After these two
        // errors that would fail too.
        let is_fatal = matches!(
            error,
            RequestError::NotSent(_) | RequestError::AuthRequired { .. }
        );
        match response {
            Some(response) if !is_fatal => Ok(StreamableHttpPostResponse::Json(response, None)),
            _ => Err(BackendError::Client(error)),
        }
    }

    async fn delete_session(
        &self,
        url: Arc<str>,
        session_id: Arc<str>,
        _token: Option<String>,
        mut headers: RequestHeaders,
    ) -> Result<(), BackendError> {
        set_optional_header(&mut headers, SESSION_ID, Some(&session_id));
        self.send_request(Method::DELETE, &url, headers, None)
            .await
            .map_err(BackendError::Client)?;
        Ok(())
    }

    async fn get_stream(
        &self,
        url: Arc<str>,
        session_id: Option<Arc<str>>,
        last_event_id: Option<String>,
        _token: Option<String>,
        mut headers: RequestHeaders,
    ) -> Result<EventStream, BackendError> {
        self.wait_before_opening_stream().await?;
        set_optional_header(&mut headers, SESSION_ID, session_id.as_deref());
        set_optional_header(&mut headers, LAST_EVENT_ID, last_event_id.as_deref());
        let result = self.send_request(Method::GET, &url, headers, None).await;
        self.stream_state
            .send_modify(|state| state.has_response = true);
        let response = result.map_err(BackendError::Client)?;
        if response.status().is_success() {
            Ok(open_event_stream(self.clone(), response, None))
        } else if response.status().is_server_error() {
            let error_response = self
                .read_error_response(response, SessionState::Absent)
                .await;
            Err(BackendError::Client(error_response.error))
        } else {
            Err(BackendError::ServerDoesNotSupportSse)
        }
    }
}
