//! The stdio transport: starting a server process, its output, its death and its termination.

use std::{
    assert_matches, fs,
    process::Stdio,
    sync::{Mutex, mpsc},
    thread,
    time::Duration,
};

use mcpdesk::{engine::RequestError, model::CallStatus};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{
    engine_harness::EngineHarness,
    mock_program::{MockProcess, MockProgram, OutputStream},
    mock_servers::{
        MockServer, Revision, StdioResponse, StdioTransport, build_notification, build_text_result,
        stdio::ReceivedStdioRequest,
    },
    test_env::TestEnv,
    wait::{TIMEOUT, wait_until},
};

type CallHandler = fn(&ReceivedStdioRequest) -> StdioResponse;

/// Creates a server that responds to a call with `template`, where `ID` is the request ID.
fn create_template_server(env: &TestEnv, template: String) -> MockServer<StdioTransport> {
    MockServer::new_stdio_with_call_handler(env, move |request| {
        StdioResponse::Line(template.replace("ID", &request.message["id"].to_string()))
    })
}

/// Creates a server that never responds to `write`, and that has a child which ignores SIGTERM.
fn create_server_with_child(
    env: &TestEnv,
) -> (MockServer<StdioTransport>, mpsc::Receiver<MockProcess>) {
    let (child_sender, child_receiver) = mpsc::channel();
    let server = MockServer::new_stdio_with_script(env, Revision::Legacy, move |session| {
        let child = session.process.spawn_child();
        child.ignore_sigterm();
        child_sender.send(child).unwrap();
        session.serve(|request| {
            request
                .is_call_to("write")
                .then_some(StdioResponse::Silence)
        });
    });
    (server, child_receiver)
}

#[test]
fn quoted_target_keeps_spaces_in_the_program_and_its_arguments() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
    let [executable, args @ ..] = server.get_program().get_command();
    let directory = env.environment.cwd.join("my tools");
    fs::create_dir(&directory).unwrap();
    std::os::unix::fs::symlink(executable, directory.join("srv")).unwrap();

    let target = format!(
        r#""my tools/srv" {} --label "a b""#,
        shell_words::join(args)
    );
    env.run_binary(&["call", &target, "read"])
        .assert_exit_code(0)
        .assert_stdout("done");
    assert_eq!(
        server.get_program().wait_for_process(0).get_args(),
        ["--label", "a b"]
    );
}

#[test]
fn saved_server_gets_its_variables_and_working_directory() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
    env.write_file("work/settings.env", "ZONE=b\nREGION=overridden\n");
    env.write_config(&format!(
        "[servers.s]\n{}
        cwd = '~/work'
        env = {{ REGION = '${{UNSET:-eu}}', TIER = 'overridden' }}
        env_file = '~/work/settings.env'",
        server.get_program().format_config_entry()
    ));
    env.run_command(&["call", "s", "read", "-e", "TIER=top"])
        .assert_exit_code(0);

    let process = server.get_program().wait_for_process(0);
    assert_eq!(process.get_variable("REGION"), Some("eu"));
    assert_eq!(process.get_variable("ZONE"), Some("b"));
    assert_eq!(process.get_variable("TIER"), Some("top"));
    assert_eq!(
        process.get_cwd(),
        env.environment.home.join("work").canonicalize().unwrap()
    );
}

#[test]
fn non_protocol_lines_on_stdout_go_to_the_wire_log() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio_with_script(&env, Revision::Legacy, |session| {
        session
            .process
            .write_stdout(b"warming up\n\n{\"level\":\"info\"}\n42\n\xff\n");
        session.serve(|_| None);
    });
    let mut harness = EngineHarness::connect(&env, &server.get_target());
    assert_eq!(harness.call_tool("read").result.to_text(), "done");
    harness.wait_for_wire_log_text("not JSON: warming up");
}

#[test]
fn exit_during_startup_is_reported_with_exit_code_and_stderr() {
    let env = TestEnv::new();
    let program = MockProgram::new(&env, |process| {
        process.write_stderr("need DEMO_KEY\n");
        process.exit(3);
    });
    env.run_command(&["tools", &program.get_command_line()])
        .assert_exit_code(3)
        .assert_stderr_contains("exited with code 3")
        .assert_stderr_contains("need DEMO_KEY");
}

#[test]
fn missing_program_or_working_directory_is_named_in_the_error() {
    let env = TestEnv::new();
    let program = MockProgram::new(&env, |_| {});
    env.write_config(&format!(
        "[servers.a]\ncommand = '~/no-such'\n[servers.b]\n{}\ncwd = 'gone'",
        program.format_config_entry()
    ));
    let missing_program = env.environment.home.join("no-such");
    env.run_command(&["tools", "a"])
        .assert_exit_code(3)
        .assert_stderr_contains(missing_program.to_str().unwrap())
        .assert_stderr_contains("not found");
    env.run_command(&["tools", "b"])
        .assert_exit_code(3)
        .assert_stderr_contains("gone does not exist");
}

#[test]
fn silent_server_times_out_with_its_stderr_and_is_terminated() {
    let env = TestEnv::new();
    let program = MockProgram::new(&env, |process| {
        process.write_stderr("open the browser\n");
        process.wait_for_exit();
    });
    env.run_command(&["tools", &program.get_command_line(), "--timeout", "2"])
        .assert_exit_code(3)
        .assert_stderr_contains("no response")
        .assert_stderr_contains("open the browser");
    program.wait_for_process(0).wait_for_exit();
}

#[test]
fn exit_terminates_the_whole_process_group() {
    let env = TestEnv::new();
    let (server, child_receiver) = create_server_with_child(&env);
    env.run_binary(&["call", &server.get_target(), "read"])
        .assert_exit_code(0);
    child_receiver
        .recv_timeout(TIMEOUT)
        .unwrap()
        .wait_for_exit();
}

#[test]
fn signal_cancels_the_call_and_terminates_the_process_group() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let env = TestEnv::new();
        let (server, child_receiver) = create_server_with_child(&env);
        let mut client = env
            .build_binary_command(&["call", &server.get_target(), "write"])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        server.wait_for_request("tools/call", 0);
        kill_process(Pid::from_child(&client), signal).unwrap();
        assert_eq!(client.wait().unwrap().code(), Some(130));
        assert_eq!(server.count_messages("notifications/cancelled"), 1);
        child_receiver
            .recv_timeout(TIMEOUT)
            .unwrap()
            .wait_for_exit();
    }
}

#[test]
fn write_is_not_retried_when_the_server_dies_during_it() {
    let cases: [(&str, CallHandler); 4] = [
        ("clean exit", |_| StdioResponse::Exit(0)),
        ("SIGKILL", |request| {
            request.get_process().kill();
            StdioResponse::Silence
        }),
        ("truncated response", |request| {
            let id = &request.message["id"];
            let prefix = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{"content":[{{"te"#);
            request.get_process().write_stdout(prefix);
            StdioResponse::Exit(1)
        }),
        ("child keeps stdout open", |request| {
            request.get_process().spawn_child();
            StdioResponse::Exit(1)
        }),
    ];
    for (case, handler) in cases {
        let env = TestEnv::new();
        let server = MockServer::new_stdio_with_call_handler(&env, handler);
        env.run_command(&["call", &server.get_target(), "write"])
            .assert_exit_code(3)
            .assert_stderr_contains("not sent again");
        assert_eq!(env.get_call_statuses(), [CallStatus::Unknown], "{case}");
        assert_eq!(server.count_messages("tools/call"), 1, "{case}");
    }
}

#[test]
fn next_call_restarts_a_server_that_exited() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |request| {
        if !request.is_call_to("write") {
            return None;
        }
        request.get_process().write_stderr("boom\n");
        Some(StdioResponse::Exit(7))
    });
    let mut harness = EngineHarness::connect(&env, &server.get_target());
    assert_eq!(harness.call_tool("write").state.status, CallStatus::Unknown);
    let reason = harness.wait_for_disconnect();
    assert!(
        reason.contains("code 7") && reason.contains("boom"),
        "{reason}"
    );

    assert_eq!(harness.call_tool("read").result.to_text(), "done");
    assert_eq!(server.get_start_count(), 2);
    assert_eq!(server.count_messages("tools/call"), 2);
}

#[test]
fn server_that_exits_while_listing_is_not_restarted_automatically() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |request| {
        matches!(request.method.as_str(), "resources/list" | "prompts/list")
            .then_some(StdioResponse::Exit(1))
    });
    let mut harness = EngineHarness::connect(&env, &server.get_target());
    harness.wait_for_disconnect();
    // No event signals the absence of a restart.
    thread::sleep(Duration::from_millis(300));
    assert_eq!(server.get_start_count(), 1);
}

#[test]
fn server_that_stops_reading_stdin_times_out_and_is_terminated() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |request| {
        if request.method != "tools/list" {
            return None;
        }
        let tools = json!({"tools": [{"name": "write", "inputSchema": {}}]});
        request.send_message(&request.build_response_message(tools));
        request.get_process().wait_for_exit();
        Some(StdioResponse::Silence)
    });
    // Larger than a pipe's buffer.
    let argument = format!("text={}", "x".repeat(300_000));
    env.run_command(&[
        "call",
        &server.get_target(),
        "write",
        &argument,
        "--timeout",
        "2",
    ])
    .assert_exit_code(3)
    .assert_stderr_contains(&RequestError::TimedOut(Duration::from_secs(2)).to_string());
    assert_eq!(env.get_call_statuses(), [CallStatus::Unknown]);
    server.get_program().wait_for_process(0).wait_for_exit();
}

#[test]
fn cancellation_reaches_the_server_and_its_late_response_is_ignored() {
    let env = TestEnv::new();
    let late_response = Mutex::new(None);
    let server = MockServer::new_stdio(&env, Revision::Legacy, move |request| {
        let mut late_response = late_response.lock().unwrap();
        if request.is_call_to("write") {
            *late_response = Some(request.build_response_message(build_text_result("late")));
            Some(StdioResponse::Silence)
        } else if request.method == "notifications/cancelled" {
            late_response.take().map(StdioResponse::Message)
        } else {
            None
        }
    });
    let mut harness = EngineHarness::connect(&env, &server.get_target());
    let call_id = harness.start_call("write");
    server.wait_for_request("tools/call", 0);
    harness.engine.stop_call(call_id);
    assert_eq!(
        harness.wait_for_call(call_id).state.status,
        CallStatus::Cancelled
    );

    harness.wait_for_wire_log_text("unmatched response");
    assert_eq!(harness.call_tool("read").result.to_text(), "done");
    assert!(harness.get_call(call_id).result.pages.is_empty());
}

#[test]
fn flood_during_a_call_keeps_the_result_and_bounds_memory() {
    const LINE_COUNT: usize = 100_000;
    #[derive(Clone, Copy, PartialEq)]
    enum Flood {
        Progress,
        LogMessages,
        Stderr,
    }
    for flood in [Flood::Progress, Flood::LogMessages, Flood::Stderr] {
        let env = TestEnv::new();
        let server = MockServer::new_stdio_with_call_handler(&env, move |request| {
            let (stream, message) = match flood {
                Flood::Progress => (OutputStream::Stdout, request.build_progress_notification(1)),
                Flood::LogMessages => {
                    let params = json!({"level": "info", "data": "busy"});
                    (OutputStream::Stdout, build_notification("message", params))
                }
                Flood::Stderr => (OutputStream::Stderr, json!("busy")),
            };
            request
                .get_process()
                .write_repeatedly(stream, format!("{message}\n"), LINE_COUNT);
            request.get_default_response()
        });
        let mut harness = EngineHarness::connect(&env, &server.get_target());
        assert_eq!(harness.call_tool("read").result.to_text(), "done");

        let wire_log = &harness.connection.wire_log;
        wait_until("the end of the flood", || {
            wire_log.get_entry_count() > LINE_COUNT
        });
        assert!(wire_log.get_entries().len() <= 10_000);
        assert_matches!(harness.get_event_count(), ..2_000);
        assert_eq!(harness.has_received_progress(), flood == Flood::Progress);
    }
}

#[test]
fn nonconforming_response_with_a_result_is_accepted() {
    let result = format!(r#""result":{}"#, build_text_result("done"));
    let templates = [
        format!(r#"{{"jsonrpc":"2.0","id":ID,"error":null,{result}}}"#),
        format!(r#"[{{"jsonrpc":"2.0","id":ID,{result}}}]"#),
        format!("{{{result},\"id\":\"ID\"}}\r"),
    ];
    for template in templates {
        let env = TestEnv::new();
        let server = create_template_server(&env, template);
        env.run_command(&["call", &server.get_target(), "read"])
            .assert_exit_code(0)
            .assert_stdout("done");
    }
}

#[test]
fn malformed_response_fails_the_call_without_a_timeout() {
    let cases = [
        (
            r#"{"jsonrpc":"2.0","id":ID}"#,
            3,
            "neither a result nor an error",
        ),
        (
            r#"{"jsonrpc":"2.0","id":ID,"result":{"content":[NaN]}}"#,
            3,
            "cannot be read",
        ),
        (
            r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"bad ID"}}"#,
            1,
            "error -32700: bad",
        ),
        (
            r#"{"jsonrpc":"2.0","id":ID,"error":"only a string"}"#,
            1,
            "only a string",
        ),
    ];
    for (template, exit_code, expected) in cases {
        let env = TestEnv::new();
        let server = create_template_server(&env, template.into());
        env.run_command(&["call", &server.get_target(), "write"])
            .assert_exit_code(exit_code)
            .assert_stderr_contains(expected);
    }
}
