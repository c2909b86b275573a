//! A credential that a server echoes is neither displayed nor stored.

use serde_json::json;

use crate::support::{
    browser::LoginProcess,
    engine_harness::EngineHarness,
    files::find_files_containing,
    mock_program::MockProcess,
    mock_servers::{
        HttpResponse, MockServer, Modem, Revision, StdioResponse, build_text_result,
        http::ReceivedHttpRequest, stdio::StdioSession,
    },
    test_env::TestEnv,
};

const CANARY: &str = "CANARY-71c0ffee";
const REDACTED: &str = "[hidden]";

/// Asserts that the server echoed the canary into `text`, and that it was redacted.
#[track_caller]
fn assert_redacted(text: &str) {
    assert!(text.contains(REDACTED), "nothing was redacted: {text}");
    assert!(!text.contains(CANARY), "the canary is not redacted: {text}");
}

/// Runs a command, and checks its output, every view of history, and the data directory.
#[track_caller]
fn assert_redacted_in_cli(env: &TestEnv, args: &[&str]) {
    assert_redacted(&format!("{:?}", env.run_command(args)));
    let inspection_commands: [&[&str]; 5] = [
        &["history", "-f", "jsonl"],
        &["history", "show", "1", "-f", "raw"],
        &["history", "export", "1"],
        &["history", "flow", "1"],
        &["servers"],
    ];
    for args in inspection_commands {
        let output = format!("{:?}", env.run_command(args));
        assert!(!output.contains(CANARY), "{args:?}: {output}");
    }
    assert_eq!(
        find_files_containing(&env.environment.get_data_directory(), CANARY),
        [""; 0]
    );
}

/// Calls a tool, and checks everything that the engine gives to a front end.
#[track_caller]
fn assert_redacted_in_engine(env: &TestEnv, server: &str) {
    let mut harness = EngineHarness::open(env, server);
    let call = harness.call_tool("read");
    let texts = [
        harness.engine.format_call_command(&call.state),
        harness.get_wire_log_text(),
        harness.format_events(),
        format!("{:?}", call.state),
        call.result.to_text(),
    ];
    assert_redacted(&texts.join("\n"));
}

/// The part of a response in which an HTTP server echoes the request's credentials.
#[derive(Clone, Copy)]
enum EchoLocation {
    UnauthorizedBody,
    RedirectLocation,
    ServerErrorBody,
    ProtocolError,
    ToolResult,
}

fn echo_credentials(request: &ReceivedHttpRequest, location: EchoLocation) -> HttpResponse {
    let query = &request.get_http_request().query;
    let echo = format!("bad {:?} {query}", request.get_header("x-api-key"));
    match location {
        EchoLocation::UnauthorizedBody => HttpResponse::from_text(401, "text/plain", echo),
        EchoLocation::RedirectLocation => HttpResponse::from_status(302)
            .with_header("Location", format!("/sign-in?from={CANARY}")),
        _ if !request.is_call() => request.get_default_response(),
        EchoLocation::ServerErrorBody => HttpResponse::from_text(500, "text/plain", echo),
        EchoLocation::ProtocolError => {
            request.respond_with_error(200, json!({"code": 1, "message": echo, "data": echo}))
        }
        EchoLocation::ToolResult => request.respond_with_result(build_text_result(echo)),
    }
}

#[test]
fn credential_from_a_header_or_url_is_redacted_wherever_it_is_echoed() {
    for location in [
        EchoLocation::UnauthorizedBody,
        EchoLocation::RedirectLocation,
        EchoLocation::ServerErrorBody,
        EchoLocation::ProtocolError,
        EchoLocation::ToolResult,
    ] {
        let server = MockServer::start(Revision::Legacy, move |request| {
            Some(echo_credentials(request, location))
        });
        let url = server.get_url();
        let url_with_token = format!("{url}?token={CANARY}");
        let mut env = TestEnv::new();
        assert_redacted_in_cli(
            &env,
            &["call", &url, "read", "-H", &format!("X-Api-Key: {CANARY}")],
        );
        assert_redacted_in_cli(&TestEnv::new(), &["call", &url_with_token, "read"]);
        assert_redacted_in_engine(&env, &url_with_token);

        env.set_variable("VALUE", CANARY);
        env.write_config(&format!(
            "[servers.s]\nurl = '{url}'\nheaders.X-Api-Key = '${{VALUE}}'"
        ));
        assert_redacted_in_engine(&env, "s");
    }
}

fn print_token_and_exit(process: &MockProcess) {
    let token = process.get_variable("API_TOKEN").unwrap();
    process.write_stderr(format!("bad {token}\n"));
    process.write_stdout(format!("noise {token}\n"));
    process.exit(1);
}

fn echo_token_at_startup(session: &StdioSession) {
    print_token_and_exit(&session.process);
}

fn echo_token_during_call(session: &StdioSession) {
    session.serve(|request| {
        if !request.is_call() {
            return None;
        }
        print_token_and_exit(request.get_process());
        Some(StdioResponse::Silence)
    });
}

fn echo_token_in_result(session: &StdioSession) {
    let token = session.process.get_variable("API_TOKEN").unwrap();
    session.serve(|request| {
        request
            .is_call()
            .then(|| request.respond_with_result(build_text_result(token)))
    });
}

#[test]
fn credential_from_a_variable_is_redacted_wherever_it_is_echoed() {
    for script in [
        echo_token_at_startup,
        echo_token_during_call,
        echo_token_in_result,
    ] {
        let mut env = TestEnv::new();
        let server = MockServer::new_stdio_with_script(&env, Revision::Legacy, script);
        let target = server.get_target();
        assert_redacted_in_cli(
            &env,
            &[
                "call",
                &target,
                "read",
                "-e",
                &format!("API_TOKEN={CANARY}"),
            ],
        );

        let entry = server.get_program().format_config_entry();
        env.write_config(&format!("[servers.s]\n{entry}\nenv.API_TOKEN = '{CANARY}'"));
        assert_redacted_in_engine(&env, "s");

        // Here the server inherits the variable from mcpdesk.
        env.set_variable("API_TOKEN", CANARY);
        assert_redacted(&format!("{:?}", env.run_binary(&["call", &target, "read"])));
    }
}

#[test]
fn credential_in_the_url_is_not_sent_to_the_authorization_server() {
    let env = TestEnv::new();
    let modem = Modem::start_with_oauth();
    let login = LoginProcess::start(&env, &[&format!("{}?token={CANARY}", modem.get_url())]);
    assert!(
        !login.authorization_url.contains(CANARY),
        "{}",
        login.authorization_url
    );
    login.complete_in_browser().assert_exit_code(0);
    for request in modem.get_requests() {
        assert!(
            request.path == "/mcp" || !request.query.contains(CANARY),
            "{request:?}"
        );
    }
}

#[test]
fn header_value_that_is_not_a_credential_is_not_redacted() {
    let server = MockServer::start_with_call_handler(Revision::Modern, |request| {
        request.respond_with_result(build_text_result("v2 order-12345678"))
    });
    let url = server.get_url();
    let key_header = "Idempotency-Key: order-12345678";
    TestEnv::new()
        .run_command(&[
            "call",
            &url,
            "read",
            "-H",
            "X-Version: v2",
            "-H",
            key_header,
        ])
        .assert_exit_code(0)
        .assert_stdout("v2 order-12345678");
}
