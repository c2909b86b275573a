//! The streamable HTTP transport: headers, sessions, lost responses and HTTP errors.

use mcpdesk::{engine::RequestError, model::CallStatus};
use serde_json::json;

use crate::support::{
    engine_harness::EngineHarness,
    mock_servers::{
        HttpResponse, MockServer, Revision, build_rpc_error, http::ReceivedHttpRequest,
    },
    test_env::TestEnv,
};

type CallHandler = fn(&ReceivedHttpRequest) -> HttpResponse;

/// Starts a server that gives the same response to every request.
fn start_fixed_response_server(
    status: u16,
    content_type: &'static str,
    body: String,
) -> MockServer {
    MockServer::start(Revision::Legacy, move |_| {
        Some(HttpResponse::from_text(status, content_type, body.clone()))
    })
}

#[test]
fn custom_headers_are_on_every_request_and_the_session_is_deleted() {
    let server = MockServer::start_default(Revision::Legacy);
    TestEnv::new()
        .run_command(&[
            "call",
            &server.get_url(),
            "read",
            "-H",
            "X-Api-Key: k",
            "-H",
            "X-Version: v2",
        ])
        .assert_exit_code(0);
    for request in server.get_requests() {
        assert_eq!(request.get_header("x-api-key"), Some("k"));
        assert_eq!(request.get_header("x-version"), Some("v2"));
    }
    assert_ne!(server.count_messages("GET"), 0);
    assert_ne!(server.count_messages("DELETE"), 0);
}

#[test]
fn write_is_not_retried_when_its_response_is_lost() {
    let cases: [(&str, CallHandler); 6] = [
        ("disconnect", |_| HttpResponse::disconnect()),
        ("gateway timeout", |_| HttpResponse::from_status(504)),
        ("empty stream", |_| HttpResponse::from_stream_text("")),
        ("truncated event", |request| {
            HttpResponse::from_stream_text(format!(
                r#"data: {{"id":{},"resu"#,
                request.message["id"]
            ))
        }),
        ("empty body", |_| {
            HttpResponse::from_text(200, "application/json", "")
        }),
        ("wrong id", |_| {
            HttpResponse::from_json(200, &json!({"jsonrpc": "2.0", "id": 9999, "result": {}}))
        }),
    ];
    for revision in Revision::BOTH {
        for (case, handler) in cases {
            let server = MockServer::start_with_call_handler(revision, handler);
            let env = TestEnv::new();
            env.run_command(&["call", &server.get_url(), "write"])
                .assert_exit_code(3)
                .assert_stderr_contains(CallStatus::Unknown.as_str());
            assert_eq!(
                env.get_call_statuses(),
                [CallStatus::Unknown],
                "{revision:?}, {case}"
            );
            assert_eq!(
                server.count_messages("tools/call"),
                1,
                "{revision:?}, {case}"
            );
        }
    }
}

#[test]
fn expired_session_is_replaced_and_only_a_read_is_retried() {
    for (status, body) in [
        (404, ""),
        (400, "Bad Request: No valid session ID provided"),
    ] {
        // Session 1 expires before the first call, and session 2 after that call's retry.
        let server = MockServer::start_with_call_handler(Revision::Legacy, move |request| {
            match request.get_header("mcp-session-id") {
                Some("1" | "2") if request.method_index != 1 => {
                    HttpResponse::from_text(status, "text/plain", body)
                }
                _ => request.get_default_response(),
            }
        });
        let env = TestEnv::new();
        let mut harness = EngineHarness::connect(&env, &server.get_url());
        assert_eq!(harness.call_tool("read").result.to_text(), "done");
        assert_eq!(harness.call_tool("write").state.status, CallStatus::NotSent);
        assert_eq!(server.count_messages("tools/call"), 3);
        assert_eq!(harness.call_tool("write").result.to_text(), "done");
        assert_eq!(server.count_messages("initialize"), 3);
    }
}

#[test]
fn read_is_retried_only_once_when_every_session_expires() {
    let server =
        MockServer::start_with_call_handler(Revision::Legacy, |_| HttpResponse::from_status(404));
    TestEnv::new()
        .run_command(&["call", &server.get_url(), "read"])
        .assert_exit_code(3)
        .assert_stderr_contains(&RequestError::SessionExpired.to_string());
    assert_eq!(server.count_messages("tools/call"), 2);
}

#[test]
fn listing_is_retried_in_a_new_session_when_its_session_expires() {
    let server = MockServer::start(Revision::Legacy, |request| {
        (request.method == "prompts/list" && request.method_index == 0)
            .then(|| HttpResponse::from_status(404))
    });
    let output = TestEnv::new()
        .run_command(&["prompts", &server.get_url()])
        .assert_exit_code(0);
    assert!(output.stdout.contains("greet"), "{output:?}");
}

#[test]
fn long_gateway_error_page_is_summarized_in_the_error_and_logged() {
    let page = format!(
        "<html>\n<h1>upstream is down</h1>{}</html>",
        "<br>".repeat(50_000)
    );
    let server = start_fixed_response_server(502, "text/html", page);
    let env = TestEnv::new();
    env.run_command(&["tools", &server.get_url()])
        .assert_exit_code(3)
        .assert_stderr_contains("HTTP 502 Bad Gateway: <html> <h1>upstream is down");

    let harness = EngineHarness::open(&env, &server.get_url());
    harness.block_on(harness.connection.connect()).unwrap_err();
    harness.wait_for_wire_log_text("502\n<html>\n<h1>upstream is down");
}

#[test]
fn url_without_an_mcp_endpoint_is_reported() {
    let cases = [
        (
            200,
            "text/html",
            "<h1>Welcome</h1>",
            "check that this is the server's MCP URL",
        ),
        (
            404,
            "text/plain",
            "Cannot POST /mcp",
            "HTTP 404 Not Found: Cannot POST /mcp",
        ),
    ];
    for (status, content_type, body, expected) in cases {
        let server = start_fixed_response_server(status, content_type, body.into());
        TestEnv::new()
            .run_command(&["tools", &server.get_url()])
            .assert_exit_code(3)
            .assert_stderr_contains(expected);
    }
}

#[test]
fn json_rpc_error_with_an_http_error_status_rejects_the_call() {
    let server = MockServer::start_with_call_handler(Revision::Modern, |request| {
        request.respond_with_error(400, build_rpc_error(-32602, "odd"))
    });
    let env = TestEnv::new();
    env.run_command(&["call", &server.get_url(), "write"])
        .assert_exit_code(1)
        .assert_stderr_contains("-32602: odd");
    assert_eq!(env.get_call_statuses(), [CallStatus::Rejected]);
}

#[test]
fn rate_limited_read_is_retried_and_rate_limited_write_is_not() {
    let server = MockServer::start_with_call_handler(Revision::Legacy, |request| {
        match request.method_index {
            0 => HttpResponse::from_status(429),
            1 | 3 => request.respond_with_error(429, build_rpc_error(-32000, "slow down")),
            _ => request.get_default_response(),
        }
    });
    let env = TestEnv::new();
    env.run_command(&["call", &server.get_url(), "read"])
        .assert_exit_code(0);
    env.run_command(&["call", &server.get_url(), "write"])
        .assert_exit_code(3)
        .assert_stderr_contains("HTTP 429")
        .assert_stderr_contains("slow down");
    assert_eq!(server.count_messages("tools/call"), 4);
}
