//! Which responses end a run, and which of them history stores.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{
    fixture::{
        CliFixture, build_id_tool, build_read_tool, build_write_tool, start_modem,
        start_scripted_server,
    },
    inferred_runs::{start_job_server, start_sequence_server},
};
use crate::support::{
    mock_servers::{InjectedFault, MockServer, Revision, build_structured_result},
    test_env::TestEnv,
};

/// Starts a server whose job fails its first `error_count` polls with `message`.
fn start_flaky_job_server(error_count: usize, message: &'static str) -> CliFixture<MockServer> {
    let poll_count = AtomicUsize::new(0);
    start_scripted_server(
        json!([
            build_write_tool(build_read_tool("start_job", json!({}))),
            build_id_tool("get_job", "job_id")
        ]),
        move |tool, _| match tool {
            "start_job" => build_structured_result(json!({"job_id": "j-7", "status": "queued"})),
            _ if poll_count.fetch_add(1, Ordering::SeqCst) < error_count => {
                json!({"isError": true, "content": [{"type": "text", "text": message}]}).to_string()
            }
            _ => build_structured_result(json!({"status": "done"})),
        },
    )
}

#[test]
fn first_response_of_a_run_is_printed_stored_and_searchable() {
    let tools = json!([
        build_write_tool(build_read_tool("generate_api_key", json!({}))),
        build_id_tool("get_api_key", "id")
    ]);
    let responses = json!([{"id": "k1", "status": "pending", "value": "shown once"}, {"id": "k1", "status": "active"}]);
    let fixture = start_sequence_server(tools, responses);
    let output = fixture
        .call_tool("generate_api_key -f json")
        .assert_exit_code(0)
        .assert_stderr_contains("shown once")
        .assert_stderr_contains("\"active\"");
    assert_eq!(output.parse_json(), json!({"id": "k1", "status": "active"}));

    assert_eq!(
        fixture
            .run_command("history show 1 -f json")
            .assert_exit_code(0)
            .assert_stderr_contains("shown once")
            .parse_json(),
        output.parse_json()
    );
    assert_eq!(
        fixture
            .run_command("history --search 'shown once' -f json")
            .parse_json()[0]["id"],
        1
    );
    assert_eq!(
        fixture
            .run_command("history export 1 -f jsonl")
            .parse_json()["initial_response"]["structuredContent"]["value"],
        "shown once"
    );
}

#[test]
fn first_response_is_kept_when_another_process_watches_the_run() {
    let fixture = start_job_server(
        json!([{"job_id": "j", "status": "queued", "code": "shown once"}, {"status": "done"}]),
    );
    fixture
        .call_tool("start_job --no-wait")
        .assert_exit_code(0)
        .assert_stderr_contains("job_id=j");
    fixture.run_command("history show 1").assert_exit_code(3);
    fixture
        .run_command("watch 1")
        .assert_exit_code(0)
        .assert_stderr_contains("shown once");
    fixture
        .run_command("history show 1")
        .assert_exit_code(0)
        .assert_stderr_contains("shown once");
}

#[test]
fn completed_run_with_a_failed_conclusion_fails() {
    for (conclusion, expected_code) in [("failure", 1), ("cancelled", 1), ("success", 0)] {
        let fixture = start_job_server(
            json!([{"job_id": "j", "status": "queued"}, {"status": "completed", "conclusion": conclusion}]),
        );
        fixture
            .call_tool("start_job")
            .assert_exit_code(expected_code);
        fixture
            .run_command("history show 1")
            .assert_exit_code(expected_code);
    }
}

#[test]
fn status_next_to_the_id_overrides_the_envelope_status() {
    let build_envelope =
        |status: &str| json!({"status": "success", "data": {"job_id": "1", "status": status}});
    let fixture = start_job_server(json!([
        build_envelope("running"),
        build_envelope("running"),
        build_envelope("failed")
    ]));
    fixture.call_tool("start_job").assert_exit_code(1);
    assert_eq!(fixture.get_received_calls().len(), 3);

    let fixture = start_job_server(
        json!([{"job_id": "1", "status": "completed", "order": {"id": "o", "status": "pending"}}]),
    );
    fixture.call_tool("start_job").assert_exit_code(0);
    assert_eq!(fixture.get_received_calls().len(), 1);
}

#[test]
fn resource_that_keeps_running_is_not_polled() {
    let container = json!({"container_id": "c1", "status": "running"});
    let container_status = build_id_tool("get_container_status", "container_id");
    for (command, called_tool, poll_tool, response) in [
        (
            "start_container container_id=c1",
            build_write_tool(build_id_tool("start_container", "container_id")),
            &container_status,
            &container,
        ),
        (
            "run_container",
            build_write_tool(build_read_tool("run_container", json!({}))),
            &container_status,
            &container,
        ),
        (
            "get_current_timer",
            build_read_tool("get_current_timer", json!({})),
            &build_id_tool("get_timer_status", "id"),
            &json!({"id": "t", "status": "running"}),
        ),
    ] {
        let fixture = start_sequence_server(json!([called_tool, poll_tool]), json!([response]));
        fixture.call_tool(command).assert_exit_code(0);
        assert_eq!(fixture.get_received_calls().len(), 1, "{command}");
    }
    let responses = json!([{"container_id": "c1", "status": "starting"}, container]);
    let fixture = start_sequence_server(
        json!([
            build_write_tool(build_read_tool("run_container", json!({}))),
            container_status
        ]),
        responses,
    );
    fixture.call_tool("run_container").assert_exit_code(0);
    assert_eq!(fixture.get_received_calls().len(), 2);
}

#[test]
fn poll_interval_has_a_minimum() {
    let running = json!({"job_id": "j", "status": "running", "retry_after": 0});
    let fixture = start_job_server(json!([running, running, {"status": "done"}]));
    fixture.call_tool("start_job").assert_exit_code(0);
    assert_eq!(fixture.get_sleep_durations(), [1, 1]);
}

#[test]
fn transient_poll_errors_back_off() {
    let fixture = start_flaky_job_server(3, "Internal error");
    fixture.call_tool("start_job").assert_exit_code(0);
    assert_eq!(fixture.get_sleep_durations(), [1, 3, 6, 12]);
}

#[test]
fn run_stays_watchable_after_persistent_poll_errors() {
    let fixture = start_flaky_job_server(9, "Internal error");
    fixture
        .call_tool("start_job")
        .assert_exit_code(3)
        .assert_stderr_contains("job_id=j-7")
        .assert_stderr_contains("mcpdesk watch 1");
    assert_eq!(fixture.get_history()[0]["status"], "running");
    fixture.run_command("watch 1").assert_exit_code(0);
    assert_eq!(
        fixture
            .get_received_calls()
            .iter()
            .filter(|call| call.starts_with("start_job"))
            .count(),
        1
    );
}

#[test]
fn missing_run_ends_polling() {
    let fixture = start_flaky_job_server(9, "Job j-7 not found");
    fixture
        .call_tool("start_job")
        .assert_exit_code(1)
        .assert_stderr_contains("not found");
    assert_eq!(fixture.get_received_calls().len(), 2);
}

#[test]
fn agent_run_survives_internal_errors() {
    let fixture = start_modem();
    fixture.server.inject_faults(
        "modem_agent_get_run",
        (0..4).map(|_| InjectedFault::ToolError("Internal error".into())),
    );
    fixture
        .call_tool("modem_agent_invoke prompt=hello")
        .assert_exit_code(0);
    assert_eq!(fixture.server.get_calls_to("modem_agent_invoke").len(), 1);
}

#[test]
fn task_survives_an_internal_error_but_not_an_unknown_id() {
    for (error_code, expected_code) in [(-32603, 0), (-32602, 1)] {
        let server = MockServer::start(Revision::Modern, move |request| {
            match (request.method.as_str(), request.method_index) {
                ("tools/call", _) => Some(request.respond_with_result(
                    json!({"resultType": "task", "taskId": "t", "status": "working"}),
                )),
                ("tasks/get", 0) => Some(
                    request.respond_with_error(200, json!({"code": error_code, "message": "no"})),
                ),
                ("tasks/get", _) => Some(request.respond_with_result(
                    json!({"taskId": "t", "status": "completed", "result": {"content": []}}),
                )),
                _ => None,
            }
        });
        TestEnv::new()
            .run_command(&["call", &server.get_url(), "write"])
            .assert_exit_code(expected_code);
    }
}

#[test]
fn unknown_result_type_is_a_protocol_error() {
    for revision in Revision::BOTH {
        let server = MockServer::start_with_call_handler(revision, |request| {
            request.respond_with_result(json!({"resultType": "deferred"}))
        });
        let env = TestEnv::new();
        env.run_command(&["call", &server.get_url(), "write"])
            .assert_exit_code(3)
            .assert_stderr_contains("protocol error")
            .assert_stderr_contains("\"deferred\"");
        env.run_command(&["history", "show", "1"])
            .assert_exit_code(3);
    }
}

#[test]
fn history_of_one_call_lists_the_call_rather_than_its_arguments() {
    let fixture = start_sequence_server(
        json!([build_read_tool("get", json!({"items": "array"}))]),
        json!([{}]),
    );
    fixture
        .call_tool(r#"get 'items:=[{"sku":"a"},{"sku":"b"}]'"#)
        .assert_exit_code(0);
    let tools: Vec<Value> = fixture
        .get_history()
        .iter()
        .map(|call| call["tool"].clone())
        .collect();
    assert_eq!(tools, ["get"]);
}
