//! Runs on servers that have no profile.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::fixture::{
    CliFixture, build_id_tool, build_read_tool, build_write_tool, set_annotations,
    start_scripted_server,
};
use crate::support::mock_servers::{MockServer, build_structured_result};

/// Responds to each call, of any tool, with the next of `responses`.
pub(super) fn start_sequence_server(tools: Value, responses: Value) -> CliFixture<MockServer> {
    let call_count = AtomicUsize::new(0);
    start_scripted_server(tools, move |_, _| {
        build_structured_result(responses[call_count.fetch_add(1, Ordering::SeqCst)].clone())
    })
}

pub(super) fn start_job_server(responses: Value) -> CliFixture<MockServer> {
    let start_tool = build_write_tool(build_read_tool("start_job", json!({})));
    start_sequence_server(
        json!([
            start_tool,
            build_id_tool("get_job", "job_id"),
            build_write_tool(build_id_tool("cancel_job", "job_id"))
        ]),
        responses,
    )
}

#[test]
fn crawl_is_polled_with_the_status_tool_that_takes_its_id() {
    let tools = json!([
        build_write_tool(build_read_tool("crawl", json!({}))),
        build_id_tool("get_page", "id"),
        build_id_tool("check_crawl_status", "id")
    ]);
    let running_response = json!({"id": "j1", "status": "processing"});
    let fixture = start_sequence_server(
        tools,
        json!([running_response, running_response, {"status": "completed", "data": [{"url": "a"}]}]),
    );
    assert_eq!(
        fixture
            .call_tool("crawl -f csv")
            .assert_exit_code(0)
            .assert_stderr_contains("followed by check_crawl_status")
            .stdout,
        "url\na\n"
    );
    assert_eq!(
        fixture.get_received_calls()[1..],
        [r#"check_crawl_status {"id":"j1"}"#; 2]
    );
    assert_eq!(fixture.get_sleep_durations(), [1, 4]);
}

#[test]
fn query_is_polled_with_its_results_tool() {
    let tools = json!([
        build_read_tool("execute_log_query", json!({})),
        build_id_tool("get_log_query_results", "query_id")
    ]);
    let build_response = |status: &str| json!({"queryId": "q1", "status": status, "results": []});
    let final_value = json!({"status": "Complete", "results": [{"n": 1}]});
    let fixture = start_sequence_server(
        tools,
        json!([
            build_response("Polling Timeout"),
            build_response("Scheduled"),
            build_response("Running"),
            final_value
        ]),
    );
    assert_eq!(
        fixture
            .call_tool("execute_log_query -f csv")
            .assert_exit_code(0)
            .stdout,
        "n\n1\n"
    );
    assert_eq!(
        fixture.get_received_calls()[3],
        r#"get_log_query_results {"query_id":"q1"}"#
    );
}

#[test]
fn final_status_decides_the_exit_code() {
    for (initial_status, final_value, exit_code) in [
        ("queued", "SUCCEEDED", 0),
        ("IN_PROGRESS", "done", 0),
        ("in progress", "Finished", 0),
        ("pending", "failed", 1),
        ("working", "error", 1),
        ("running", "canceled", 1),
        ("running", "suspended", 0),
        ("BUILDING", "READY", 0),
        ("running", "rejected", 1),
        ("running", "declined", 1),
        ("running", "denied", 1),
        ("running", "crashed", 1),
    ] {
        let fixture = start_job_server(
            json!([{"job_id": "j", "status": initial_status}, {"status": final_value}]),
        );
        fixture.call_tool("start_job").assert_exit_code(exit_code);
        assert_eq!(fixture.get_received_calls().len(), 2);
    }
    start_job_server(
        json!([{"job_id": "j", "status": "queued"}, {"status": "failed", "error": "no disk"}]),
    )
    .call_tool("start_job")
    .assert_stderr_contains("the run failed: no disk");
}

#[test]
fn poll_uses_the_server_interval_and_every_digit_of_the_id() {
    let tools = json!([
        build_write_tool(build_read_tool("start_job", json!({}))),
        build_id_tool("get_job", "job_id")
    ]);
    let queued_result = r#"{"structuredContent":{"job_id":12345678901234567890123,"status":"queued","poll_interval_ms":9000}}"#;
    let fixture = start_scripted_server(tools, |tool, _| match tool {
        "start_job" => queued_result.into(),
        _ => build_structured_result(json!({"status": "done"})),
    });
    fixture.call_tool("start_job").assert_exit_code(0);
    assert_eq!(
        fixture.get_received_calls()[1],
        r#"get_job {"job_id":"12345678901234567890123"}"#
    );
    assert_eq!(fixture.get_sleep_durations(), [9]);
}

#[test]
fn run_is_cancelled_with_the_inferred_cancel_tool() {
    let fixture = start_job_server(
        json!([{"job_id": "j", "status": "queued"}, {"status": "cancelling"}, {"status": "cancelled"}]),
    );
    fixture
        .call_tool("start_job --no-wait")
        .assert_exit_code(0)
        .assert_stderr_contains("cancelled by cancel_job");
    fixture
        .run_command("watch 1 --cancel")
        .assert_exit_code(1)
        .assert_stderr_contains("the run was cancelled");
    assert_eq!(
        fixture.get_received_calls()[1..],
        [r#"cancel_job {"job_id":"j"}"#, r#"get_job {"job_id":"j"}"#]
    );
}

#[test]
fn run_result_is_paged_with_its_status_tool() {
    let mut poll_tool = build_read_tool("get_job", json!({"job_id": "string", "cursor": "string"}));
    poll_tool["inputSchema"]["required"] = json!(["job_id"]);
    let responses = json!([
        {"job_id": "j", "status": "queued"},
        {"status": "done", "rows": [{"n": 1}], "next_cursor": "c"},
        {"status": "done", "rows": [{"n": 2}]},
    ]);
    let fixture = start_sequence_server(
        json!([
            build_write_tool(build_read_tool("start_job", json!({}))),
            poll_tool
        ]),
        responses,
    );
    assert_eq!(
        fixture
            .call_tool("start_job --all -f csv")
            .assert_exit_code(0)
            .stdout,
        "n\n1\n2\n"
    );
    assert_eq!(
        fixture.get_received_calls()[2],
        r#"get_job {"job_id":"j","cursor":"c"}"#
    );
}

#[test]
fn record_with_an_unfinished_status_is_not_a_run() {
    let order = json!({"order_id": "o1", "status": "pending"});
    let run = json!({"run_id": "r1", "status": "in_progress"});
    let status_tool = build_id_tool("get_order_status", "order_id");
    for (command, called_tool, other_tool, result) in [
        (
            "create_order",
            build_write_tool(build_read_tool("create_order", json!({}))),
            build_id_tool("get_order", "order_id"),
            &order,
        ),
        (
            "get_order order_id=o1",
            build_id_tool("get_order", "order_id"),
            status_tool.clone(),
            &order,
        ),
        (
            "update_order order_id=o1",
            build_write_tool(build_id_tool("update_order", "order_id")),
            status_tool.clone(),
            &order,
        ),
        (
            "new_order status=pending",
            build_write_tool(build_read_tool("new_order", json!({"status": "string"}))),
            status_tool.clone(),
            &order,
        ),
        (
            "list_orders",
            build_read_tool("list_orders", json!({})),
            status_tool,
            &json!({"orders": [order]}),
        ),
        (
            "get_run run_id=r1",
            build_id_tool("get_run", "run_id"),
            build_id_tool("get_run_logs", "run_id"),
            &run,
        ),
    ] {
        let fixture = start_sequence_server(json!([called_tool, other_tool]), json!([result]));
        let output = fixture.call_tool(command).assert_exit_code(0);
        assert!(
            fixture.get_received_calls().len() == 1 && !output.stderr.contains("inferred"),
            "{command}: {output:#?}"
        );
    }
}

#[test]
fn tool_that_may_write_is_never_polled() {
    for annotations in [json!({}), json!({"destructiveHint": false})] {
        let tools = json!([
            build_write_tool(build_read_tool("start_job", json!({}))),
            set_annotations(build_id_tool("get_job_status", "job_id"), annotations)
        ]);
        let fixture = start_sequence_server(tools, json!([{"job_id": "j", "status": "queued"}]));
        assert_eq!(
            fixture
                .call_tool("start_job -f json")
                .assert_exit_code(0)
                .parse_json()["status"],
            "queued"
        );
        assert_eq!(fixture.get_received_calls().len(), 1);
    }
}
