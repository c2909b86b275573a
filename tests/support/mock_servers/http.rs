//! The mock server's streamable HTTP transport.

use std::{
    io::Write,
    sync::{Arc, Mutex, mpsc},
};

use serde_json::{Value, json};

use super::{
    http_server::{HttpRequest, HttpResponse, HttpServer},
    server::{MockServer, ReceivedRequest, Revision, ServerState},
};

use crate::support::wait::{wait_for_value, wait_until};

pub(crate) const MCP_PATH: &str = "/mcp";

/// A message that the mock server received over HTTP.
pub(crate) type ReceivedHttpRequest = ReceivedRequest<HttpSource>;

/// The senders of the notification streams that the client has opened, oldest first.
type NotificationStreams = Arc<Mutex<Vec<mpsc::Sender<Value>>>>;

pub(crate) struct HttpTransport {
    server: HttpServer,
    notification_streams: NotificationStreams,
}

impl Drop for HttpTransport {
    /// Ends the threads that write the notification streams.
    fn drop(&mut self) {
        self.notification_streams.lock().unwrap().clear();
    }
}

#[derive(Clone)]
pub(crate) struct HttpSource {
    request: HttpRequest,
    notification_streams: NotificationStreams,
}

impl MockServer<HttpTransport> {
    /// Starts a server that sends its default response wherever `handler` returns `None`.
    pub(crate) fn start(
        revision: Revision,
        handler: impl Fn(&ReceivedHttpRequest) -> Option<HttpResponse> + Send + Sync + 'static,
    ) -> Self {
        let state = ServerState::new(revision);
        let notification_streams = NotificationStreams::default();
        let server = HttpServer::start({
            let state = state.clone();
            let notification_streams = notification_streams.clone();
            move |http_request| {
                let source = HttpSource {
                    request: http_request.clone(),
                    notification_streams: notification_streams.clone(),
                };
                let request =
                    state.receive_message(&http_request.body, &http_request.method, source);
                handler(&request).unwrap_or_else(|| request.get_default_response())
            }
        });
        Self {
            transport: HttpTransport {
                server,
                notification_streams,
            },
            state,
        }
    }

    pub(crate) fn start_default(revision: Revision) -> Self {
        Self::start(revision, |_| None)
    }

    /// Starts a server that overrides only the messages with this method.
    pub(crate) fn start_with_method_handler(
        revision: Revision,
        method: &'static str,
        handler: impl Fn(&ReceivedHttpRequest) -> HttpResponse + Send + Sync + 'static,
    ) -> Self {
        Self::start(revision, move |request| {
            (request.method == method).then(|| handler(request))
        })
    }

    /// Starts a server that overrides only `tools/call`.
    pub(crate) fn start_with_call_handler(
        revision: Revision,
        handler: impl Fn(&ReceivedHttpRequest) -> HttpResponse + Send + Sync + 'static,
    ) -> Self {
        Self::start_with_method_handler(revision, "tools/call", handler)
    }

    /// Starts a server that has only `tools`, and neither sessions nor a notification stream.
    ///
    /// `call_tool` gets a tool's name and arguments. The JSON text that it returns is sent
    /// verbatim as the result.
    pub(crate) fn start_with_tools(
        tools: Value,
        call_tool: impl Fn(&str, &Value) -> String + Send + Sync + 'static,
    ) -> Self {
        Self::start(Revision::Legacy, move |request| {
            let params = request.get_params();
            let response = match request.method.as_str() {
                "GET" => HttpResponse::from_status(405),
                "initialize" => request.respond_with_result(json!({
                    "protocolVersion": Revision::Legacy.as_str(),
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "scripted", "version": "1"},
                })),
                "tools/list" => request.respond_with_result(json!({"tools": tools})),
                "tools/call" => {
                    let result = call_tool(params["name"].as_str().unwrap(), &params["arguments"]);
                    let id = &request.message["id"];
                    let body = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#);
                    HttpResponse::from_text(200, "application/json", body)
                }
                _ if request.expects_response() => {
                    HttpResponse::from_json(200, &request.build_method_not_found_message())
                }
                _ => return None,
            };
            Some(response)
        })
    }

    pub(crate) fn get_origin(&self) -> String {
        self.transport.server.get_origin()
    }

    pub(crate) fn get_url(&self) -> String {
        self.get_origin() + MCP_PATH
    }

    pub(crate) fn get_requests(&self) -> Vec<HttpRequest> {
        self.transport.server.get_requests()
    }

    pub(crate) fn get_last_request(&self) -> HttpRequest {
        self.get_requests().pop().unwrap()
    }

    /// Returns the number of HTTP requests of any kind.
    pub(crate) fn get_request_count(&self) -> usize {
        self.transport.server.get_request_count()
    }

    /// Waits until the client has opened the notification stream with this index, and sends on it.
    #[track_caller]
    pub(crate) fn send_notification(&self, stream_index: usize, message: Value) {
        let sender = wait_for_value("the notification stream to open", || {
            self.transport
                .notification_streams
                .lock()
                .unwrap()
                .get(stream_index)
                .cloned()
        });
        sender.send(message).unwrap();
    }
}

impl ReceivedHttpRequest {
    pub(crate) fn get_http_request(&self) -> &HttpRequest {
        &self.source.request
    }

    pub(crate) fn get_header(&self, name: &str) -> Option<&str> {
        self.source.request.get_header(name)
    }

    pub(crate) fn respond_with_result(&self, result: Value) -> HttpResponse {
        HttpResponse::from_json(200, &self.build_response_message(result))
    }

    pub(crate) fn respond_with_error(&self, status: u16, error: Value) -> HttpResponse {
        HttpResponse::from_json(status, &self.build_error_message(error))
    }

    /// Responds with an event stream that ends when `write_body` returns.
    pub(crate) fn respond_with_stream(
        &self,
        write_body: impl FnOnce(&Self, &mut dyn Write) + Send + 'static,
    ) -> HttpResponse {
        let request = self.clone();
        HttpResponse::from_stream(move |stream| write_body(&request, stream))
    }

    /// Writes the response to this request as an event.
    pub(crate) fn write_result_event(&self, stream: &mut dyn Write, result: Value) {
        write_event(stream, &self.build_response_message(result));
    }

    pub(crate) fn get_default_response(&self) -> HttpResponse {
        match (self.method.as_str(), self.get_revision()) {
            ("GET", Revision::Legacy) | ("subscriptions/listen", Revision::Modern) => {
                self.open_notification_stream()
            }
            ("GET" | "DELETE", _) => HttpResponse::from_status(405),
            _ if !self.expects_response() => HttpResponse::from_status(202),
            ("initialize", Revision::Legacy) => {
                let session_id = self.method_index + 1;
                HttpResponse::from_json(200, &self.build_default_message())
                    .with_header("Mcp-Session-Id", session_id.to_string())
            }
            _ => HttpResponse::from_json(200, &self.build_default_message()),
        }
    }

    fn open_notification_stream(&self) -> HttpResponse {
        let (sender, receiver) = mpsc::channel();
        self.source
            .notification_streams
            .lock()
            .unwrap()
            .push(sender);
        HttpResponse::from_stream(move |stream| {
            for message in receiver {
                write_event(stream, &message);
            }
        })
    }
}

/// Writes `message` as a server-sent event. Ignores errors, because the client may have left.
pub(crate) fn write_event(stream: &mut dyn Write, message: &Value) {
    let _ = stream.write_all(format!("data: {message}\n\n").as_bytes());
}

/// Writes only comments to an event stream, until the client closes it.
pub(crate) fn stall_stream(stream: &mut dyn Write) {
    wait_until("the client to close the stream", || {
        stream.write_all(b":\n").is_err()
    });
}
