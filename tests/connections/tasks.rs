//! Protocol tasks in both revisions: polling, cancellation and input requests.

use std::time::Duration;

use mcpdesk::{engine::InteractionReply, model::CallStatus};
use serde_json::{Value, json};

use crate::support::{
    engine_harness::EngineHarness,
    mock_servers::{
        HttpResponse, MockServer, Revision, build_request, build_rpc_error, build_text_result,
        http::ReceivedHttpRequest, write_event,
    },
    test_env::TestEnv,
};

const TASK_ID: &str = "t1";
const POLL_INTERVAL_MILLISECONDS: u64 = 700;
const REPORT_TEXT: &str = "the report";

/// Responds as a server whose tool `job` starts a task. It leaves `tasks/get` to the caller.
fn respond_as_task_server(request: &ReceivedHttpRequest) -> Option<HttpResponse> {
    let result = match (request.method.as_str(), request.get_revision()) {
        ("tools/list", Revision::Legacy) => {
            let execution = json!({"taskSupport": "required"});
            json!({"tools": [{"name": "job", "inputSchema": {}, "execution": execution}]})
        }
        ("tools/list", Revision::Modern) => json!({"tools": [{"name": "job", "inputSchema": {}}]}),
        ("tools/call", Revision::Legacy) if request.get_params()["task"].is_object() => json!({
            "task": {"taskId": TASK_ID, "status": "working", "pollInterval": POLL_INTERVAL_MILLISECONDS},
        }),
        ("tools/call", Revision::Modern) => json!({
            "resultType": "task",
            "taskId": TASK_ID,
            "status": "working",
            "pollIntervalMs": POLL_INTERVAL_MILLISECONDS,
        }),
        ("tasks/result", Revision::Legacy) => build_text_result(REPORT_TEXT),
        ("tasks/cancel" | "tasks/update", _) => json!({}),
        _ => return None,
    };
    Some(request.respond_with_result(result))
}

fn start_with_poll_handler(
    revision: Revision,
    handle_poll: impl Fn(&ReceivedHttpRequest) -> HttpResponse + Send + Sync + 'static,
) -> MockServer {
    MockServer::start(revision, move |request| match request.method.as_str() {
        "tasks/get" => Some(handle_poll(request)),
        _ => respond_as_task_server(request),
    })
}

/// Starts a server that returns one of `states` for each poll, and repeats the last.
fn start_task_server(revision: Revision, states: Vec<Value>) -> MockServer {
    start_with_poll_handler(revision, move |request| {
        let state_index = request.method_index.min(states.len() - 1);
        request.respond_with_result(states[state_index].clone())
    })
}

fn build_task(status: &str) -> Value {
    json!({"taskId": TASK_ID, "status": status, "statusMessage": format!("it is {status}")})
}

fn build_completed_task() -> Value {
    let mut task = build_task("completed");
    task["result"] = build_text_result(REPORT_TEXT);
    task
}

fn build_input_required_task(method: &str) -> Value {
    let mut task = build_task("input_required");
    task["inputRequests"]["q"] =
        json!({"method": method, "params": {"message": "Which?", "messages": []}});
    task
}

#[test]
fn task_is_polled_at_the_server_interval_until_it_completes() {
    for revision in Revision::BOTH {
        let env = TestEnv::new();
        let server = start_task_server(
            revision,
            vec![build_task("working"), build_completed_task()],
        );
        env.run_command(&["call", &server.get_url(), "job"])
            .assert_exit_code(0)
            .assert_stderr_contains("it is working")
            .assert_stdout(REPORT_TEXT);
        assert_eq!(server.count_messages("tools/call"), 1);
        assert_eq!(
            server.get_received_params("tasks/get")[1]["taskId"],
            TASK_ID
        );
        assert_eq!(
            env.clock.get_sleep_durations()[0],
            Duration::from_millis(POLL_INTERVAL_MILLISECONDS)
        );
    }
}

#[test]
fn task_started_with_no_wait_can_be_watched_or_cancelled_later() {
    for revision in Revision::BOTH {
        let env = TestEnv::new();
        let server = start_task_server(
            revision,
            vec![build_completed_task(), build_task("cancelled")],
        );
        let call_args = ["call", &server.get_url(), "job", "--no-wait"];
        env.run_command(&call_args)
            .assert_exit_code(0)
            .assert_stderr_contains("mcpdesk watch 1");
        env.run_command(&["watch", "1"])
            .assert_exit_code(0)
            .assert_stdout(REPORT_TEXT);

        env.run_command(&call_args).assert_exit_code(0);
        env.run_command(&["watch", "2", "--cancel"])
            .assert_stderr_contains("the task was cancelled");
        assert_eq!(
            env.get_call_statuses(),
            [CallStatus::Done, CallStatus::Cancelled]
        );
        assert_eq!(server.count_messages("tasks/cancel"), 1);
    }
}

#[test]
fn failed_task_is_reported_with_its_error_or_status_message() {
    let mut task_with_error = build_task("failed");
    task_with_error["error"] = build_rpc_error(-32603, "out of disk");
    let cases = [
        (Revision::Modern, task_with_error, "out of disk"),
        (Revision::Legacy, build_task("failed"), "it is failed"),
    ];
    for (revision, task, expected) in cases {
        let server = start_task_server(revision, vec![task]);
        TestEnv::new()
            .run_command(&["call", &server.get_url(), "job"])
            .assert_exit_code(1)
            .assert_stderr_contains(expected);
    }
}

#[test]
fn expired_task_is_reported_with_the_poll_error() {
    for revision in Revision::BOTH {
        let server = start_with_poll_handler(revision, |request| {
            request.respond_with_error(200, build_rpc_error(-32602, "task expired"))
        });
        TestEnv::new()
            .run_command(&["call", &server.get_url(), "job"])
            .assert_exit_code(1)
            .assert_stderr_contains("task expired");
    }
}

#[test]
fn lost_poll_is_retried_without_repeating_the_call() {
    let server = start_with_poll_handler(Revision::Modern, |request| match request.method_index {
        0 | 1 => HttpResponse::disconnect(),
        _ => request.respond_with_result(build_completed_task()),
    });
    TestEnv::new()
        .run_command(&["call", &server.get_url(), "job"])
        .assert_exit_code(0);
    assert_eq!(server.count_messages("tools/call"), 1);
    assert_eq!(server.count_messages("tasks/get"), 3);
}

#[test]
fn modern_input_request_is_answered_once_although_later_polls_repeat_it() {
    let task = build_input_required_task("elicitation/create");
    let env = TestEnv::new();
    let server = start_task_server(
        Revision::Modern,
        vec![task.clone(), task, build_completed_task()],
    );
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    let call_id = harness.start_call("job");
    harness
        .wait_for_interaction()
        .send_reply(InteractionReply::Values(json!({"pick": 1}).into()));
    assert_eq!(harness.wait_for_call(call_id).result.to_text(), REPORT_TEXT);

    let updates = server.get_received_params("tasks/update");
    assert_eq!(updates.len(), 1);
    assert_eq!(
        updates[0]["inputResponses"]["q"]["content"],
        json!({"pick": 1})
    );
}

#[test]
fn declined_sampling_request_cancels_the_task() {
    let states = vec![
        build_input_required_task("sampling/createMessage"),
        build_task("cancelled"),
    ];
    let env = TestEnv::new();
    let server = start_task_server(Revision::Modern, states);
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    let call_id = harness.start_call("job");
    harness
        .wait_for_interaction()
        .send_reply(InteractionReply::No);
    assert_eq!(
        harness.wait_for_call(call_id).state.status,
        CallStatus::Cancelled
    );
    assert_eq!(server.count_messages("tasks/cancel"), 1);
}

#[test]
fn legacy_input_request_is_received_on_the_result_stream() {
    let server = MockServer::start(Revision::Legacy, |request| match request.method.as_str() {
        "tasks/get" => Some(request.respond_with_result(build_task("input_required"))),
        "tasks/result" => Some(request.respond_with_stream(|request, stream| {
            write_event(
                stream,
                &build_request("q", "elicitation/create", json!({"message": "?"})),
            );
            let response = request.wait_for_message(|message| message["id"] == "q");
            let action = response["result"]["action"].as_str().unwrap();
            request.write_result_event(stream, build_text_result(action));
        })),
        _ => respond_as_task_server(request),
    });
    let env = TestEnv::new();
    let mut harness = EngineHarness::connect(&env, &server.get_url());
    let call_id = harness.start_call("job");
    harness
        .wait_for_interaction()
        .send_reply(InteractionReply::No);
    assert_eq!(harness.wait_for_call(call_id).result.to_text(), "decline");
}
