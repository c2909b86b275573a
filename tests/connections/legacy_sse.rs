//! The HTTP+SSE transport of revision 2024-11-05.

use std::{
    assert_matches,
    sync::{Mutex, mpsc},
};

use mcpdesk::{
    engine::{ConnectError, SignInError},
    model::CallStatus,
};
use serde_json::{Value, json};

use super::fixture::expect_connect_error;

use crate::support::{
    engine_harness::EngineHarness,
    mock_servers::{
        HttpResponse, MockServer, Revision, build_text_result, http::ReceivedHttpRequest,
        write_event,
    },
    test_env::TestEnv,
};

/// A server that receives messages at `/messages`, and responds on the stream of the last GET.
///
/// Its tool `slow` blocks its POST until it is cancelled, `quit` closes the stream, and any other
/// tool returns its own name.
struct SseEndpoint {
    /// The URL that the `endpoint` event advertises.
    post_url: String,
    stream_sender: Mutex<Option<mpsc::Sender<Value>>>,
}

impl SseEndpoint {
    fn handle_request(&self, request: &ReceivedHttpRequest) -> HttpResponse {
        if request.method == "GET" {
            return self.open_stream();
        }
        if request.get_http_request().path != "/messages" {
            return HttpResponse::from_status(405);
        }
        if request.is_call_to("quit") {
            *self.stream_sender.lock().unwrap() = None;
        } else if let Some(result) = build_result(request)
            && let Some(sender) = &*self.stream_sender.lock().unwrap()
        {
            let _ = sender.send(request.build_response_message(result));
        }
        HttpResponse::from_status(202)
    }

    fn open_stream(&self) -> HttpResponse {
        let (sender, receiver) = mpsc::channel();
        *self.stream_sender.lock().unwrap() = Some(sender);
        let post_url = self.post_url.clone();
        HttpResponse::from_stream(move |stream| {
            let _ = write!(stream, ": hello\n\nevent: endpoint\ndata: {post_url}\n\n");
            for message in receiver {
                write_event(stream, &message);
            }
        })
    }
}

fn build_result(request: &ReceivedHttpRequest) -> Option<Value> {
    if request.is_call_to("slow") {
        request.wait_for_message(|message| message["method"] == "notifications/cancelled");
    }
    match request.method.as_str() {
        "initialize" => Some(json!({
            "protocolVersion": "2024-11-05",
            "capabilities": {},
            "serverInfo": {"name": "old", "version": "1"},
        })),
        "tools/list" => Some(json!({"tools": [{"name": "read", "inputSchema": {}}]})),
        _ => request.get_params()["name"].as_str().map(build_text_result),
    }
}

fn start_sse_server(post_url: &str) -> MockServer {
    let endpoint = SseEndpoint {
        post_url: post_url.to_owned(),
        stream_sender: Mutex::default(),
    };
    MockServer::start(Revision::Legacy, move |request| {
        Some(endpoint.handle_request(request))
    })
}

#[test]
fn sse_setting_opens_the_stream_first_and_sends_headers_on_every_request() {
    let env = TestEnv::new();
    let server = start_sse_server("/messages?session=1");
    let url = server.get_url();
    env.write_config(&format!(
        "[servers.old]\nurl = '{url}'\nsse = true\nheaders.X-Key = 'k'"
    ));
    env.run_command(&["call", "old", "read"])
        .assert_exit_code(0)
        .assert_stdout("read");

    let requests = server.get_requests();
    assert_eq!(requests[0].method, "GET");
    for request in requests {
        assert_eq!(request.get_header("x-key"), Some("k"));
    }
}

#[test]
fn rejected_post_falls_back_to_the_sse_transport() {
    let server = start_sse_server("/messages?session=1");
    TestEnv::new()
        .run_command(&["call", &server.get_url(), "read"])
        .assert_exit_code(0)
        .assert_stdout("read");
}

#[test]
fn blocked_post_delays_neither_another_call_nor_its_own_cancellation() {
    let env = TestEnv::new();
    let server = start_sse_server("/messages");
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    let slow_call_id = harness.start_call("slow");
    server.wait_for_request("tools/call", 0);
    assert_eq!(harness.call_tool("read").result.to_text(), "read");

    harness.engine.stop_call(slow_call_id);
    server.wait_for_request("notifications/cancelled", 0);
    assert_eq!(
        harness.wait_for_call(slow_call_id).state.status,
        CallStatus::Cancelled
    );
}

#[test]
fn closed_stream_makes_the_outcome_unknown_and_the_next_call_reconnects() {
    let env = TestEnv::new();
    let server = start_sse_server("/messages");
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    assert_eq!(harness.call_tool("quit").state.status, CallStatus::Unknown);
    assert_eq!(harness.call_tool("read").result.to_text(), "read");
}

#[test]
fn cross_origin_endpoint_is_rejected_without_a_request() {
    let env = TestEnv::new();
    let other_server = MockServer::start_default(Revision::Legacy);
    let server = start_sse_server(&other_server.get_url());
    env.write_config(&format!(
        "[servers.old]\nurl = '{}'\nsse = true",
        server.get_url()
    ));
    env.run_command(&["tools", "old"])
        .assert_exit_code(3)
        .assert_stderr_contains("another origin");
    assert_eq!(other_server.get_request_count(), 0);
}

#[test]
fn unauthorized_stream_takes_precedence_over_the_rejected_post() {
    let server = MockServer::start(Revision::Legacy, |request| {
        let status = if request.method == "GET" { 401 } else { 405 };
        Some(HttpResponse::from_status(status))
    });
    assert_matches!(
        expect_connect_error(&TestEnv::new(), &server.get_url(), 3),
        ConnectError::SignIn(SignInError::NotInteractive { login_command, .. })
            if login_command.contains("mcpdesk login")
    );
}
