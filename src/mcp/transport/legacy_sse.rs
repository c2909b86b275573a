//! The HTTP+SSE transport of revision 2024-11-05: the server's messages arrive on one event stream,
//! and each message of the client is a POST.

use std::sync::Arc;

use reqwest::Method;
use rmcp::model::ServerJsonRpcMessage;
use tokio::{
    io::AsyncBufRead,
    sync::mpsc::{UnboundedReceiver, UnboundedSender, WeakUnboundedSender},
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::{
    channel::{ChannelTransport, OutgoingFrame},
    framing,
    http::{HttpTransport, RequestHeaders, SessionState},
    http_client::create_event_reader,
};
use crate::mcp::{
    error::{RequestError, SendError},
    interceptor::FrameInterceptor,
};

pub(crate) async fn open_transport(
    http: HttpTransport,
    url: &Url,
) -> Result<ChannelTransport, RequestError> {
    let response = http
        .send_request(Method::GET, url.as_str(), RequestHeaders::new(), None)
        .await?;
    if !response.status().is_success() {
        return Err(http
            .read_error_response(response, SessionState::Absent)
            .await
            .error);
    }
    let mut events = create_event_reader(response);
    let endpoint = read_endpoint(&mut events, url)
        .await
        .ok_or(SendError::MissingEndpoint)?;
    if endpoint.origin() != url.origin() {
        return Err(SendError::CrossOriginEndpoint.into());
    }

    let interceptor = http.interceptor.clone();
    let (transport, channels) = ChannelTransport::new(interceptor.clone());
    let sender = Arc::new(FrameSender {
        http,
        endpoint,
        incoming: channels.incoming.downgrade(),
    });
    let reader_task = tokio::spawn(forward_events(events, interceptor, channels.incoming));
    let reader_task = AbortOnDropHandle::new(reader_task);
    tokio::spawn(async move {
        sender.post_frames(channels.outgoing).await;
        // The transport is closed, so close the event stream too.
        drop(reader_task);
    });
    Ok(transport)
}

/// Reads the first event, which contains the URL for POST requests, relative to `base_url`.
async fn read_endpoint(events: &mut (impl AsyncBufRead + Unpin), base_url: &Url) -> Option<Url> {
    let event = framing::read_event(events).await.ok()??;
    if event.event? != "endpoint" {
        return None;
    }
    base_url.join(event.data?.trim()).ok()
}

async fn forward_events(
    mut events: impl AsyncBufRead + Unpin,
    interceptor: Arc<FrameInterceptor>,
    incoming: UnboundedSender<ServerJsonRpcMessage>,
) {
    while let Ok(Some(event)) = framing::read_event(&mut events).await {
        let Some(frame) = event.data else {
            continue;
        };
        for message in interceptor.handle_incoming(frame) {
            let _ = incoming.send(message);
        }
    }
    interceptor.close("the server closed its event stream");
}

struct FrameSender {
    http: HttpTransport,
    endpoint: Url,
    /// Receives the error responses for failed POST requests.
    incoming: WeakUnboundedSender<ServerJsonRpcMessage>,
}

impl FrameSender {
    async fn post_frames(self: Arc<Self>, mut frames: UnboundedReceiver<OutgoingFrame>) {
        let mut request_tasks = JoinSet::new();
        while let Some(frame) = frames.recv().await {
            // A server may delay its reply to a request's POST until the tool returns, which must
            // not block a cancellation.
            if frame.request_id.is_some() {
                request_tasks.spawn(self.clone().post_frame(frame));
            } else {
                self.clone().post_frame(frame).await;
            }
            while request_tasks.try_join_next().is_some() {}
        }
    }

    /// Posts `frame`. If it is a request and the POST fails, so does the request.
    async fn post_frame(self: Arc<Self>, frame: OutgoingFrame) {
        if let Err(error) = self.post_text(frame.text).await
            && let Some(id) = frame.request_id
            && let Some(response) = self.http.interceptor.fail_request(&id, error)
            && let Some(incoming) = self.incoming.upgrade()
        {
            let _ = incoming.send(response);
        }
    }

    async fn post_text(&self, text: String) -> Result<(), RequestError> {
        let url = self.endpoint.as_str();
        let response = self
            .http
            .send_request(Method::POST, url, RequestHeaders::new(), Some(text))
            .await?;
        if response.status().is_success() {
            return Ok(());
        }
        Err(self
            .http
            .read_error_response(response, SessionState::Established)
            .await
            .error)
    }
}
