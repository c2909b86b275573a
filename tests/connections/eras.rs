//! Negotiating the protocol era: the `server/discover` probe and the `initialize` fallback.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::{
    engine_harness::EngineHarness,
    mock_servers::{
        HttpResponse, MockServer, Revision, StdioResponse, StdioTransport, build_notification,
        build_rpc_error, http::ReceivedHttpRequest, stdio::ReceivedStdioRequest,
    },
    test_env::TestEnv,
};

const PROBE_METHOD: &str = "server/discover";

type HttpHandler = fn(&ReceivedHttpRequest) -> HttpResponse;
type StdioHandler = fn(&ReceivedStdioRequest) -> Option<StdioResponse>;

fn create_server_with_handshake(env: &TestEnv, result: Value) -> MockServer<StdioTransport> {
    MockServer::new_stdio(env, Revision::Legacy, move |request| {
        (request.method == "initialize").then(|| request.respond_with_result(result.clone()))
    })
}

fn get_negotiated_version(env: &TestEnv, server: &MockServer<StdioTransport>) -> String {
    let harness = EngineHarness::connect(env, &server.get_target());
    harness
        .connection
        .get_server_info()
        .protocol_version
        .clone()
}

#[test]
fn each_era_is_detected_and_used_for_calls() {
    for revision in Revision::BOTH {
        let env = TestEnv::new();
        let server = MockServer::start_default(revision);
        let mut harness = EngineHarness::connect(&env, &server.get_url());
        let info = harness.connection.get_server_info();
        assert_eq!(info.name, "mock");
        assert_eq!(info.protocol_version, revision.as_str());
        assert_eq!(info.instructions.as_deref(), Some("Be brief."));

        assert_eq!(harness.call_tool("read").result.to_text(), "done");
        let requests = server.get_requests();
        let call = requests
            .iter()
            .find(|request| request.parse_json()["method"] == "tools/call")
            .unwrap();
        let meta = &server.get_received_params("tools/call")[0]["_meta"];
        let is_legacy = revision == Revision::Legacy;
        assert_eq!(
            call.get_header("mcp-protocol-version"),
            Some(revision.as_str())
        );
        assert_eq!(call.get_header("mcp-session-id"), is_legacy.then_some("1"));
        assert_eq!(
            meta["io.modelcontextprotocol/protocolVersion"].is_null(),
            is_legacy
        );
    }
}

#[test]
fn legacy_http_server_connects_after_any_rejection_of_the_probe() {
    fn build_error_with_wrong_id() -> Value {
        json!({"jsonrpc": "2.0", "id": "server-error", "error": build_rpc_error(-32000, "no")})
    }
    let handlers: [HttpHandler; 7] = [
        |_| HttpResponse::from_json(400, &build_error_with_wrong_id()),
        |_| HttpResponse::from_stream_text(format!("data: {}\n\n", build_error_with_wrong_id())),
        |_| HttpResponse::from_text(500, "text/html", "<h1>Oops</h1>"),
        |_| HttpResponse::from_status(404),
        |_| HttpResponse::from_status(202),
        |_| HttpResponse::disconnect(),
        |request| request.respond_with_result(json!({})),
    ];
    for handler in handlers {
        let server = MockServer::start_with_method_handler(Revision::Legacy, PROBE_METHOD, handler);
        TestEnv::new()
            .run_command(&["call", &server.get_url(), "read"])
            .assert_exit_code(0)
            .assert_stdout("done");
    }
}

#[test]
fn server_that_exits_on_or_ignores_the_probe_is_probed_only_once() {
    let cases: [(StdioHandler, usize); 3] = [
        (
            |request| (request.method == PROBE_METHOD).then_some(StdioResponse::Exit(1)),
            3,
        ),
        (
            |request| (request.method == PROBE_METHOD).then_some(StdioResponse::Silence),
            2,
        ),
        (
            |request| {
                [PROBE_METHOD, "ping"]
                    .contains(&request.method.as_str())
                    .then_some(StdioResponse::Silence)
            },
            2,
        ),
    ];
    for (handler, expected_start_count) in cases {
        let env = TestEnv::new();
        let server = MockServer::new_stdio(&env, Revision::Legacy, handler);
        for _ in 0..2 {
            env.run_command(&["tools", &server.get_target()])
                .assert_exit_code(0);
        }
        assert_eq!(server.count_messages(PROBE_METHOD), 1);
        assert_eq!(server.get_start_count(), expected_start_count);
    }
}

#[test]
fn cached_legacy_era_is_discarded_when_the_server_becomes_modern() {
    let env = TestEnv::new();
    let is_upgraded = Arc::new(AtomicBool::new(false));
    let server = MockServer::new_stdio(&env, Revision::Modern, {
        let is_upgraded = is_upgraded.clone();
        move |request| match request.method.as_str() {
            _ if is_upgraded.load(Ordering::SeqCst) => None,
            PROBE_METHOD => Some(StdioResponse::Exit(1)),
            "initialize" => Some(request.respond_with_result(json!({
                "protocolVersion": Revision::Legacy.as_str(),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "mock", "version": "1"},
            }))),
            _ => None,
        }
    });
    let target = server.get_target();
    env.run_command(&["tools", &target]).assert_exit_code(0);

    is_upgraded.store(true, Ordering::SeqCst);
    env.run_command(&["call", &target, "read"])
        .assert_exit_code(0);
    let handshake_count = server.count_messages("initialize");
    env.run_command(&["call", &target, "read"])
        .assert_exit_code(0);
    assert_eq!(server.count_messages("initialize"), handshake_count);
}

#[test]
fn modern_server_with_a_slow_startup_is_detected_without_a_restart() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio_with_script(&env, Revision::Modern, |session| {
        thread::sleep(Duration::from_secs(1));
        session.serve(|_| None);
    });
    assert_eq!(
        get_negotiated_version(&env, &server),
        Revision::Modern.as_str()
    );
    assert_eq!(server.get_start_count(), 1);
}

#[test]
fn modern_server_with_a_late_probe_response_is_probed_again() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Modern, |request| {
        if request.method != PROBE_METHOD {
            return None;
        }
        let request = request.clone();
        thread::spawn(move || {
            thread::sleep(Duration::from_secs(1));
            request.send_message(&request.build_default_message());
        });
        Some(StdioResponse::Silence)
    });
    assert_eq!(
        get_negotiated_version(&env, &server),
        Revision::Modern.as_str()
    );
}

#[test]
fn era_flag_disables_the_other_handshake() {
    let env = TestEnv::new();
    let server = MockServer::start_default(Revision::Legacy);
    env.run_command(&["tools", &server.get_url(), "--era", "legacy"])
        .assert_exit_code(0);
    assert_eq!(server.count_messages(PROBE_METHOD), 0);

    env.run_command(&["tools", &server.get_url(), "--era", "modern"])
        .assert_exit_code(3)
        .assert_stderr_contains("no such method");
    assert_eq!(server.count_messages("initialize"), 1);
}

#[test]
fn ping_and_log_message_before_the_handshake_are_tolerated() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio_with_script(&env, Revision::Legacy, |session| {
        let log_message = build_notification("message", json!({"data": "hello"}));
        let ping = json!({"jsonrpc": "2.0", "id": "early", "method": "ping"});
        session
            .process
            .write_stdout(format!("{log_message}\n{ping}\n"));
        session.serve(|_| None);
    });
    env.run_command(&["call", &server.get_target(), "read"])
        .assert_exit_code(0);
    assert_eq!(server.get_start_count(), 1);
}

#[test]
fn handshake_without_a_server_version_succeeds_with_a_warning() {
    let env = TestEnv::new();
    let result = json!({"protocolVersion": "2024-11-05", "serverInfo": {"name": "mock"}});
    let server = create_server_with_handshake(&env, result);
    env.run_command(&["call", &server.get_target(), "read"])
        .assert_exit_code(0)
        .assert_stderr_contains("has no name or no version");
}

#[test]
fn handshake_with_an_unknown_or_missing_revision_fails() {
    let cases = [
        (json!({"protocolVersion": "1999-01-01"}), "1999-01-01"),
        (json!({}), "protocolVersion"),
    ];
    for (result, expected) in cases {
        let env = TestEnv::new();
        let server = create_server_with_handshake(&env, result);
        env.run_command(&["tools", &server.get_target()])
            .assert_exit_code(3)
            .assert_stderr_contains(expected);
    }
}
