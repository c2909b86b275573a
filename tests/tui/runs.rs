//! Inferred pagination and polling, on a server without a profile.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::harness::{QUIET_PERIOD, TuiHarness};
use crate::{
    cli::fixture::{
        CliFixture, build_id_tool, build_read_tool, build_tool_error, build_write_tool,
        parse_page_index, set_annotations, start_scripted_server,
    },
    support::mock_servers::{MockServer, build_structured_result},
};

const START_CALL: &str = "start_job {}";
const POLL_CALL: &str = r#"job_status {"job_id":"j-1"}"#;

fn build_job_tools() -> Value {
    json!([
        build_write_tool(build_read_tool("start_job", json!({}))),
        build_id_tool("job_status", "job_id"),
    ])
}

/// Starts a server that reports `running` to the first `running_poll_count` polls, and then `done`.
fn start_job_server(running_poll_count: usize) -> CliFixture<MockServer> {
    let poll_count = AtomicUsize::new(0);
    start_scripted_server(build_job_tools(), move |tool, _| {
        let mut status = "running";
        if tool == "job_status" {
            let poll_index = poll_count.fetch_add(1, Ordering::SeqCst);
            if poll_index >= running_poll_count {
                status = "done";
            }
        }
        build_structured_result(json!({"job_id": "j-1", "status": status}))
    })
}

/// Starts a server that returns `results` in order, whichever tool is called.
fn start_sequence_server(tools: Value, results: Vec<String>) -> CliFixture<MockServer> {
    let call_count = AtomicUsize::new(0);
    start_scripted_server(tools, move |_, _| {
        results[call_count.fetch_add(1, Ordering::SeqCst)].clone()
    })
}

#[test]
fn cancel_without_cancel_tool_stops_polling_until_resumed() {
    let fixture = start_job_server(0);
    fixture.env.clock.set_paused(true);
    let mut tui = TuiHarness::open(&fixture.env, "s").with_wide_screen();
    tui.send_keys("<ctrl-r>")
        .wait_for_text("run inferred: followed by job_status")
        .send_keys("x")
        .wait_for_text("no cancel tool")
        .wait_for_text("n resumes polling");
    assert_eq!(fixture.get_received_calls(), [START_CALL]);

    fixture.env.clock.set_paused(false);
    tui.send_keys("n").wait_for_text("start_job ✓ done");
    assert_eq!(fixture.get_received_calls(), [START_CALL, POLL_CALL]);
}

#[test]
fn run_is_resumed_after_restart_and_not_started_again() {
    let fixture = start_job_server(1);
    fixture.env.clock.set_paused(true);
    TuiHarness::open(&fixture.env, "s")
        .send_keys("<ctrl-r>")
        .wait_for_text("· running");

    fixture.env.clock.set_paused(false);
    TuiHarness::open(&fixture.env, "s").wait_for_text("#1 start_job ✓ done");

    assert_eq!(
        fixture.get_received_calls(),
        [START_CALL, POLL_CALL, POLL_CALL]
    );
}

#[test]
fn input_is_handled_during_many_concurrent_runs() {
    const RUN_COUNT: usize = 50;

    let fixture = start_job_server(0);
    fixture.env.clock.set_paused(true);
    let mut tui = TuiHarness::open(&fixture.env, "s");
    tui.send_keys(&"<ctrl-r>".repeat(RUN_COUNT))
        .wait_until("every run to start", |_| {
            fixture.get_received_calls().len() == RUN_COUNT
        })
        .open_tool("job_status")
        .send_keys("new input")
        .wait_for_text("new input");

    fixture.env.clock.set_paused(false);
    tui.wait_until("one poll per run", |_| {
        fixture.get_received_calls().len() == 2 * RUN_COUNT
    })
    .wait_until("every run to be recorded as done", |_| {
        let history = fixture.get_history();
        history
            .iter()
            .filter(|call| call["status"] == "done")
            .count()
            == RUN_COUNT
    });
}

#[test]
fn failed_page_keeps_loaded_rows_and_is_retried_only_on_request() {
    let tools = json!([build_read_tool("list", json!({"cursor": "string"}))]);
    let results = vec![
        build_structured_result(json!({"rows": [{"id": "first"}], "nextCursor": "c"})),
        build_tool_error("busy"),
        build_structured_result(json!({"rows": [{"id": "second"}]})),
    ];
    let fixture = start_sequence_server(tools, results);
    let mut tui = TuiHarness::open(&fixture.env, "s").with_wide_screen();
    tui.send_keys("<ctrl-r>")
        .wait_for_text("1 row, more to load")
        .send_keys("A")
        .wait_for_text("page 2 failed: busy")
        .wait_for_text("partial")
        .wait_for_text("first");

    // Moving past the last row does not prefetch the failed page.
    tui.send_keys("jjj")
        .wait_for_text("n retries the page")
        .send_keys("n")
        .wait_for_text("2 rows, complete")
        .assert_text_absent("busy");
    assert_eq!(fixture.get_received_calls().len(), 3);
}

/// Starts a server whose tool `list` has no annotations, and returns four pages of one row.
fn start_unannotated_list_server() -> CliFixture<MockServer> {
    let tool = set_annotations(
        build_read_tool("list", json!({"cursor": "string"})),
        json!({}),
    );
    start_scripted_server(json!([tool]), |_, arguments| {
        let page_index = parse_page_index(arguments);
        let next_cursor = (page_index < 3).then(|| (page_index + 1).to_string());
        build_structured_result(json!({"rows": [{"id": page_index}], "nextCursor": next_cursor}))
    })
}

#[test]
fn next_page_of_tool_that_may_write_is_confirmed_once_and_never_prefetched() {
    let fixture = start_unannotated_list_server();
    let mut tui = TuiHarness::open(&fixture.env, "s");
    tui.send_keys("<ctrl-r>y")
        .wait_for_text("1 row")
        .send_keys("jjn")
        .wait_for_text("Load the next page?")
        .wait_for_text(r#""cursor": "1""#)
        .process_events_for(QUIET_PERIOD);
    assert_eq!(fixture.get_received_calls().len(), 1);

    tui.send_keys("y")
        .wait_for_text("2 rows, more")
        .send_keys("Gj")
        .process_events_for(QUIET_PERIOD);
    assert_eq!(fixture.get_received_calls().len(), 2);

    tui.send_keys("n").wait_for_text("3 rows, more");
}

#[test]
fn all_pages_of_tool_that_may_write_are_loaded_only_after_confirmation() {
    let fixture = start_unannotated_list_server();
    let mut tui = TuiHarness::open(&fixture.env, "s");
    tui.send_keys("<ctrl-r>y")
        .wait_for_text("1 row")
        .send_keys("A")
        .wait_for_text("Load the next pages?")
        .send_keys("n")
        .process_events_for(QUIET_PERIOD);
    assert_eq!(fixture.get_received_calls().len(), 1);

    tui.send_keys("Ay").wait_for_text("4 rows, complete");
    assert_eq!(fixture.get_received_calls().len(), 4);
}

/// Starts a run with `initial_rows`, sends `script`, and lets a poll complete it with `final_rows`.
/// `check` receives the TUI after the clock has resumed.
fn poll_after_keys(
    initial_rows: &Value,
    script: &str,
    final_rows: &Value,
    check: impl FnOnce(&mut TuiHarness),
) {
    let results = vec![
        build_structured_result(
            json!({"job_id": "j-1", "status": "running", "rows": initial_rows}),
        ),
        build_structured_result(json!({"job_id": "j-1", "status": "done", "rows": final_rows})),
    ];
    let fixture = start_sequence_server(build_job_tools(), results);
    let mut tui = TuiHarness::open(&fixture.env, "s").with_wide_screen();
    fixture.env.clock.set_paused(true);
    tui.send_keys("<ctrl-r>")
        .wait_for_text("1 row, running")
        .send_keys(script);
    fixture.env.clock.set_paused(false);
    check(&mut tui);
}

#[test]
fn poll_with_same_columns_keeps_marks() {
    let initial_rows = json!([{"a": 1, "b": 2}]);
    let final_rows = json!([{"a": 1, "b": 2}, {"a": 3, "b": 4}]);
    poll_after_keys(&initial_rows, "<space>", &final_rows, |tui| {
        tui.wait_for_text("#1 ✓ start_job")
            .wait_for_text("2 rows · 1 marked");
    });
}

#[test]
fn frequency_picker_applies_no_filter_after_poll_removes_its_column() {
    let initial_rows = json!([{"x": 1, "y": 2, "z": 3}]);
    let final_rows = json!([{"a": 1}]);
    poll_after_keys(&initial_rows, "$F", &final_rows, |tui| {
        tui.wait_for_text("#1 ✓ start_job")
            .send_keys("<enter>")
            .assert_text_absent("shown");
    });
}
