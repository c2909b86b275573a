//! Passes the server-sent events of a response through the interceptor.

use std::{io, iter};

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use reqwest::Response;
use rmcp::{model::ServerJsonRpcMessage, transport::streamable_http_client::SseError};
use sse_stream::Sse;
use tokio::io::AsyncBufRead;

use super::request::HttpTransport;
use crate::mcp::{
    error::ResponseError,
    transport::{framing, http_client},
};

/// The lower limit for an event's `retry` field, so that `retry: 0` does not cause a busy loop.
const MIN_RETRY_DELAY_MS: u64 = 100;

pub(super) type EventStream = BoxStream<'static, Result<Sse, SseError>>;

/// Returns the events of `response` for rmcp, with minimal messages as their data.
///
/// `request_id` is that of the request that `response` belongs to, or `None` for a GET request.
pub(super) fn open_event_stream(
    http: HttpTransport,
    response: Response,
    request_id: Option<String>,
) -> EventStream {
    let reader = EventReader {
        body: http_client::create_event_reader(response),
        http,
        request_id,
    };
    stream::unfold(reader, |mut reader| async move {
        let events = reader.read_events().await?;
        Some((stream::iter(events).map(Ok), reader))
    })
    .flatten()
    .boxed()
}

struct EventReader<Body> {
    body: Body,
    http: HttpTransport,
    request_id: Option<String>,
}

impl<Body: AsyncBufRead + Unpin> EventReader<Body> {
    /// Reads one event, and returns the events for rmcp. Returns `None` at the end of the stream.
    async fn read_events(&mut self) -> Option<Vec<Sse>> {
        match framing::read_event(&mut self.body).await {
            Ok(event) => Some(self.handle_event(event?)),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                let id = self.request_id.as_ref()?;
                let error = ResponseError::TooLarge(error).into();
                let response = self.http.interceptor.fail_request(id, error)?;
                Some(vec![build_event(&response)])
            }
            Err(_) => None,
        }
    }

    fn handle_event(&self, mut event: Sse) -> Vec<Sse> {
        let has_data = event.data.as_ref().is_some_and(|data| !data.is_empty());
        if self.request_id.is_none() && (has_data || event.retry.is_some()) {
            self.http
                .stream_state
                .send_modify(|state| state.has_activity = true);
        }
        let messages = event
            .data
            .take()
            .map_or_default(|frame| self.http.interceptor.handle_incoming(frame));
        // rmcp still needs the `id` and `retry` of the original event to resume the stream.
        event.retry = event.retry.map(|delay| delay.max(MIN_RETRY_DELAY_MS));
        iter::once(event)
            .chain(messages.iter().map(build_event))
            .collect()
    }
}

fn build_event(message: &ServerJsonRpcMessage) -> Sse {
    Sse {
        data: serde_json::to_string(message).ok(),
        ..Sse::default()
    }
}
