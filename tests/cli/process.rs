//! Process-level behavior: signals, pipes, standard input, exit codes and child servers.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command},
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

use mcpdesk::model::RecordId;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::fixture::{
    assert_contains, assert_not_contains, build_id_tool, build_read_tool, build_write_tool,
    start_empty_result_server, start_fixed_result_server, start_modem, start_scripted_server,
    wait_for_output,
};
use crate::support::{
    mock_program::{MockProgram, OutputStream},
    mock_servers::{MockServer, Revision, build_structured_result},
    test_env::{BINARY, TestEnv},
    wait::wait_until,
};

const INTERRUPTED_EXIT_CODE: i32 = 130;

fn send_interrupt(child: &Child) {
    kill_process(Pid::from_child(child), Signal::INT).unwrap();
}

#[test]
fn interrupt_leaves_run_active_and_prints_watch_commands() {
    let fixture = start_modem();
    let caller = fixture.spawn_binary("call s modem_agent_invoke prompt=forever");
    wait_until("the run to start", || fixture.is_latest_call_running());
    fixture
        .run_command("watch 1")
        .assert_exit_code(2)
        .assert_stderr_contains("another");

    send_interrupt(&caller);
    wait_for_output(caller)
        .assert_exit_code(INTERRUPTED_EXIT_CODE)
        .assert_stderr_contains("mcpdesk watch 1\n")
        .assert_stderr_contains("mcpdesk watch 1 --cancel");
    assert_eq!(
        fixture.server.get_calls_to("modem_agent_cancel_run").len(),
        0
    );

    let mut watcher = fixture.spawn_binary("watch 1");
    let mut stderr_lines = BufReader::new(watcher.stderr.take().unwrap()).lines();
    assert!(stderr_lines.any(|line| line.unwrap().contains("working")));
    send_interrupt(&watcher);
    assert_eq!(watcher.wait().unwrap().code(), Some(INTERRUPTED_EXIT_CODE));

    wait_for_output(fixture.spawn_binary("watch 1 --cancel"))
        .assert_exit_code(1)
        .assert_stderr_contains("cancelled");
    assert_eq!(
        fixture.server.get_calls_to("modem_agent_cancel_run").len(),
        1
    );
    assert_eq!(fixture.server.get_started_run_count(), 1);
}

#[test]
fn run_started_by_one_process_is_watched_by_another() {
    let tools = json!([
        build_write_tool(build_read_tool("start_job", json!({}))),
        build_id_tool("get_job", "job_id"),
    ]);
    let fixture = start_scripted_server(tools, |tool, _| match tool {
        "start_job" => build_structured_result(json!({"job_id": "j", "status": "queued"})),
        _ => build_structured_result(json!({"status": "done", "rows": [{"n": 1}]})),
    });

    wait_for_output(fixture.spawn_binary("call s start_job --no-wait"))
        .assert_exit_code(0)
        .assert_stderr_contains("mcpdesk watch 1");
    let output = wait_for_output(fixture.spawn_binary("watch 1 -f csv")).assert_exit_code(0);
    assert_eq!(output.stdout, "n\n1\n");

    let output = wait_for_output(fixture.spawn_binary("call s start_job --no-wait --no-history"))
        .assert_exit_code(0)
        .assert_stderr_contains("cannot be");
    assert_not_contains(&output.stderr, "mcpdesk watch");
}

#[test]
fn interrupt_during_pagination_prints_loaded_rows() {
    let second_page_lock = Arc::new(Mutex::new(()));
    let server_lock = Arc::clone(&second_page_lock);
    let tools = json!([build_read_tool("list", json!({"cursor": "string"}))]);
    let fixture = start_scripted_server(tools, move |_, arguments| {
        if arguments.get("cursor").is_some() {
            drop(server_lock.lock());
        }
        build_structured_result(json!({"rows": [{"n": 1}], "nextCursor": "c"}))
    });
    let _second_page_guard = second_page_lock.lock().unwrap();

    let child = fixture.spawn_binary("call s list --all -f csv");
    wait_until("the request for page 2", || {
        fixture.get_received_calls().len() == 2
    });
    send_interrupt(&child);

    let output = wait_for_output(child)
        .assert_exit_code(INTERRUPTED_EXIT_CODE)
        .assert_stderr_contains("more pages");
    assert_eq!(output.stdout, "n\n1\n");
}

#[test]
fn closed_stdout_prints_no_error_and_keeps_exit_code() {
    for (is_truncated, expected_code) in [(false, 0), (true, 4)] {
        let rows: Value = (0..20_000)
            .map(|index| json!({"n": index, "word": "filler"}))
            .collect();
        let result = build_structured_result(if is_truncated {
            json!({"rows": rows, "truncated": true})
        } else {
            json!({"rows": rows})
        });
        let fixture = start_fixed_result_server(result);
        let mut child = fixture.spawn_binary("call s get -f jsonl --no-history");

        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let mut first_line = String::new();
        stdout.read_line(&mut first_line).unwrap();
        drop(stdout);

        assert_eq!(first_line, "{\"n\":0,\"word\":\"filler\"}\n");
        let output = wait_for_output(child).assert_exit_code(expected_code);
        assert_eq!(output.stderr.is_empty(), !is_truncated, "{output:#?}");
    }
}

#[test]
fn failed_flow_exits_with_1_when_stdout_is_closed() {
    let fixture = start_fixed_result_server(build_structured_result(json!([])));
    fixture.env.write_file(
        "project/flow.toml",
        "server = 's'\n[[steps]]\ntool = 'get'\nexpect.rows = 1",
    );
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);

    let mut command = fixture.env.build_binary_command(&["test", "flow.toml"]);
    let status = command.stdout(writer).status().unwrap();

    assert_eq!(status.code(), Some(1));
}

#[test]
fn arguments_are_read_from_stdin() {
    let fixture = start_fixed_result_server(build_structured_result(json!({})));
    let mut child = fixture.spawn_binary("call s get --args -");
    let mut stdin = child.stdin.take().unwrap();
    stdin
        .write_all("\u{feff}{\"n\": 1.50}\r\n".as_bytes())
        .unwrap();
    drop(stdin);

    wait_for_output(child).assert_exit_code(0);
    assert_eq!(fixture.get_received_calls(), [r#"get {"n":1.50}"#]);
}

#[test]
fn usage_tool_and_connection_errors_have_distinct_exit_codes() {
    let env = TestEnv::new();
    env.run_binary(&["call", "demo"]).assert_exit_code(2);
    env.run_binary(&["call", "demo", "get_ticket", "-f", "xml"])
        .assert_exit_code(2);
    env.run_binary(&["call", "demo", "get_ticket", "ticket_id=t-missing"])
        .assert_exit_code(1)
        .assert_stderr_contains("t-missing");
    let failing_server = MockProgram::new(&env, |process| process.exit(7));
    env.run_binary(&["tools", &failing_server.get_command_line()])
        .assert_exit_code(3);
}

#[test]
fn completions_include_subcommands() {
    let output = TestEnv::new()
        .run_binary(&["completions", "bash"])
        .assert_exit_code(0);
    assert_contains(&output.stdout, "watch");
}

#[test]
fn message_over_size_limit_is_connection_error() {
    let env = TestEnv::new();
    let endless_line_server = MockProgram::new(&env, |process| {
        process.start_flood(OutputStream::Stdout, vec![b'x'; 1 << 16]);
        process.wait_for_exit();
    });
    env.run_binary(&[
        "tools",
        &endless_line_server.get_command_line(),
        "--era",
        "legacy",
    ])
    .assert_exit_code(3)
    .assert_stderr_contains("512.00 MiB");
}

/// Shell quoting is the subject here, so the command runs in `sh`.
#[test]
fn copied_command_sends_same_arguments_when_run_in_shell() {
    let tools = json!([build_read_tool("put", json!({"rows": "array"}))]);
    let fixture = start_empty_result_server(tools);
    let arguments = json!({"rows": ["it's $(x) `y` \"z\"\n\u{1b}[2J\u{202e}"]});
    fixture
        .env
        .run_command(&["call", "s", "put", "--args", &arguments.to_string()])
        .assert_exit_code(0);

    let command = fixture.env.run_with_engine(async |engine, _| {
        let call = engine.load_resumable_call(RecordId(1)).await.unwrap();
        engine.format_call_command(&call.state)
    });
    assert!(
        !command.contains(['\n', '\u{1b}', '\u{202e}']),
        "{command:?}"
    );

    let script = format!(r#"mcpdesk() {{ "$0" "$@"; }}; {command}"#);
    let output = Command::new("sh")
        .args(["-c", &script, BINARY])
        .env_clear()
        .envs(fixture.env.get_variables())
        .current_dir(&fixture.env.environment.cwd)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let (_, received_arguments) = &fixture.server.get_calls()[1];
    assert_eq!(received_arguments.parse::<Value>().unwrap(), arguments);
}

#[test]
fn env_file_values_reach_server_verbatim() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
    let entry = server.get_program().format_config_entry();
    env.write_config(&format!("[servers.s]\n{entry}\nenv_file = 'server.env'"));
    env.write_file(
        "project/server.env",
        "\u{feff}A=pa$word1\r\nB=prod\r\nB=O'Brien report\r\nC={\"a\":1}\r\n",
    );
    env.run_command(&["tools", "s"]).assert_exit_code(0);
    let process = server.get_program().wait_for_process(0);
    assert_eq!(process.get_variable("A"), Some("pa$word1"));
    assert_eq!(process.get_variable("B"), Some("O'Brien report"));
    assert_eq!(process.get_variable("C"), Some(r#"{"a":1}"#));

    // An invalid line may be a credential, so the error has only its line number.
    env.write_file("project/server.env", "A=1\nCANARY-71c0ffee");
    let output = env
        .run_command(&["tools", "s"])
        .assert_exit_code(2)
        .assert_stderr_contains("server.env")
        .assert_stderr_contains("line 2");
    assert_not_contains(&output.stderr, "CANARY");
}

#[test]
fn stdio_server_gets_grace_period_after_stdin_closes() {
    let env = TestEnv::new();
    let (sender, receiver) = mpsc::channel();
    let server = MockServer::new_stdio_with_script(&env, Revision::Legacy, move |session| {
        session.serve(|_| None);
        thread::sleep(Duration::from_millis(400));
        sender.send(session.process.has_exited()).unwrap();
    });
    env.run_command(&["call", &server.get_target(), "write"])
        .assert_exit_code(0);
    let was_terminated_early = receiver.recv().unwrap();
    assert!(!was_terminated_early);
}
