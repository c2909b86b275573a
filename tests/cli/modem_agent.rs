//! Modem's agent runs: idempotency keys, polling, follow-ups and cancellation.

use serde_json::{Value, json};

use super::fixture::{
    CliFixture, build_data_response, build_read_tool, set_annotations, start_modem,
    start_scripted_server,
};
use crate::support::mock_servers::{InjectedFault, Modem, build_text_result};

const INVOKE_TOOL: &str = "modem_agent_invoke";
const POLL_TOOL: &str = "modem_agent_get_run";

/// Returns, for each call, the index of the first call that had the same idempotency key.
fn get_first_key_use_indexes(fixture: &CliFixture<Modem>) -> Vec<usize> {
    let keys: Vec<Value> = fixture
        .server
        .get_calls_to(INVOKE_TOOL)
        .iter()
        .map(|arguments| arguments["idempotency_key"].clone())
        .collect();
    keys.iter()
        .map(|key| keys.iter().position(|candidate| candidate == key).unwrap())
        .collect()
}

#[test]
fn run_is_polled_to_its_result_as_one_call() {
    let fixture = start_modem();
    let output = fixture
        .call_tool("modem_agent_invoke prompt=SSO?")
        .assert_exit_code(0)
        .assert_stderr_contains("spends agent credits")
        .assert_stderr_contains(": working");
    assert!(
        output.stdout.starts_with("## Findings\n\nYou asked: SSO?"),
        "{output:#?}"
    );
    assert_eq!(fixture.get_sleep_durations(), [1, 4, 5]);
    assert_eq!(fixture.get_history().len(), 1);
}

#[test]
fn follow_up_has_the_conversation_id_and_a_new_key() {
    let fixture = start_modem();
    let first_output = fixture
        .call_tool("modem_agent_invoke prompt=one")
        .assert_exit_code(0);
    let second_output = fixture
        .run_suggested_command(&first_output, "follow up", "prompt=again")
        .assert_exit_code(0);
    assert!(
        fixture
            .run_suggested_command(&second_output, "follow up", "prompt=again")
            .assert_exit_code(0)
            .stdout
            .contains("You asked: again")
    );
    assert_eq!(fixture.server.get_started_run_count(), 3);
}

#[test]
fn key_is_reused_after_a_lost_response_or_a_failed_send() {
    for fault in [
        InjectedFault::DisconnectAfter,
        InjectedFault::DisconnectBefore,
        InjectedFault::Http(500),
        InjectedFault::ToolError("Internal error".into()),
    ] {
        let fixture = start_modem();
        fixture.server.inject_fault(INVOKE_TOOL, fault);
        assert_ne!(
            fixture.call_tool("modem_agent_invoke prompt=one").exit_code,
            0
        );
        fixture
            .call_tool("modem_agent_invoke prompt=one")
            .assert_exit_code(0);
        assert_eq!(get_first_key_use_indexes(&fixture), [0, 0]);
        assert_eq!(fixture.server.get_started_run_count(), 1);
    }
}

#[test]
fn key_is_new_for_another_prompt_and_after_any_run() {
    let fixture = start_modem();
    fixture
        .server
        .inject_fault(INVOKE_TOOL, InjectedFault::DisconnectAfter);
    fixture
        .call_tool("modem_agent_invoke prompt=one")
        .assert_exit_code(3);
    for _ in 0..2 {
        fixture
            .call_tool("modem_agent_invoke prompt=two")
            .assert_exit_code(0);
        fixture
            .call_tool("modem_agent_invoke prompt=fail")
            .assert_exit_code(1)
            .assert_stderr_contains("the run failed: The agent gave up.");
    }
    assert_eq!(get_first_key_use_indexes(&fixture), [0, 1, 2, 3, 4]);
}

#[test]
fn lost_response_prints_its_key_without_history() {
    let fixture = start_modem();
    fixture
        .server
        .inject_fault(INVOKE_TOOL, InjectedFault::DisconnectAfter);
    let output = fixture
        .call_tool("modem_agent_invoke prompt=one --no-history")
        .assert_exit_code(3);
    output.assert_stderr_contains(&format!(
        "idempotency_key={}",
        fixture.server.get_calls_to(INVOKE_TOOL)[0]["idempotency_key"]
            .as_str()
            .unwrap()
    ));
}

#[test]
fn provided_key_is_sent_and_not_reused_after_rejection() {
    let fixture = start_modem();
    fixture.server.inject_fault(
        INVOKE_TOOL,
        InjectedFault::ToolError("Conflict: the key belongs to another prompt.".into()),
    );
    fixture
        .call_tool("modem_agent_invoke prompt=one idempotency_key=mine")
        .assert_exit_code(1);
    fixture
        .call_tool("modem_agent_invoke prompt=one")
        .assert_exit_code(0);
    assert_eq!(
        fixture.server.get_calls_to(INVOKE_TOOL)[0]["idempotency_key"],
        "mine"
    );
    assert_eq!(get_first_key_use_indexes(&fixture), [0, 1]);
}

#[test]
fn rate_limited_start_is_not_retried() {
    let fixture = start_modem();
    fixture.server.inject_fault(
        INVOKE_TOOL,
        InjectedFault::ToolError("Rate limited: the daily agent cost limit is reached.".into()),
    );
    fixture
        .call_tool("modem_agent_invoke prompt=one")
        .assert_exit_code(1)
        .assert_stderr_contains("cost limit");
    assert_eq!(fixture.server.get_calls().len(), 1);
    assert_eq!(fixture.get_sleep_durations(), [0; 0]);
}

#[test]
fn polling_survives_disconnects_rate_limits_and_transient_errors() {
    let fixture = start_modem();
    fixture.server.inject_faults(
        POLL_TOOL,
        [
            InjectedFault::DisconnectBefore,
            InjectedFault::Http(502),
            InjectedFault::ToolError("Rate limited".into()),
            InjectedFault::ToolError("Internal error".into()),
        ],
    );
    let output = fixture
        .call_tool("modem_agent_invoke prompt=one")
        .assert_exit_code(0)
        .assert_stderr_contains("poll failed")
        .assert_stderr_contains("rate limited");
    assert!(output.stdout.contains("Findings"));
    assert_eq!(get_first_key_use_indexes(&fixture), [0]);
}

#[test]
fn poll_delay_increases_to_its_maximum() {
    let fixture = start_modem();
    let faults = (0..20).map(|_| build_data_response(json!({"status": "working"})));
    fixture.server.inject_faults(POLL_TOOL, faults);
    fixture
        .call_tool("modem_agent_invoke prompt=one")
        .assert_exit_code(0);
    let delays = fixture.get_sleep_durations();
    assert!(
        delays.is_sorted() && delays.last() == Some(&30),
        "{delays:?}"
    );
}

#[test]
fn unreachable_run_can_be_watched_later() {
    let fixture = start_modem();
    let faults = (0..9).map(|_| InjectedFault::DisconnectBefore);
    fixture.server.inject_faults(POLL_TOOL, faults);
    let output = fixture
        .call_tool("modem_agent_invoke prompt=one")
        .assert_exit_code(3)
        .assert_stderr_contains("polling stopped after");
    assert!(
        fixture
            .run_suggested_command(&output, "To resume polling", "")
            .assert_exit_code(0)
            .stdout
            .contains("Findings")
    );
    assert_eq!(get_first_key_use_indexes(&fixture), [0]);
}

#[test]
fn unknown_status_is_a_notice_and_poll_errors_leave_the_run_watchable() {
    let fixture = start_modem();
    fixture
        .server
        .inject_fault(POLL_TOOL, build_data_response(json!({"status": "paused"})));
    fixture
        .call_tool("modem_agent_invoke prompt=one")
        .assert_exit_code(0)
        .assert_stderr_contains("\"paused\"");
    let faults = (0..9).map(|_| InjectedFault::ToolError("Forbidden".into()));
    fixture.server.inject_faults(POLL_TOOL, faults);
    fixture
        .call_tool("modem_agent_invoke prompt=two")
        .assert_exit_code(3)
        .assert_stderr_contains("failed: Forbidden")
        .assert_stderr_contains("run_id=run_0002");
}

#[test]
fn unwatched_run_is_resumed_and_never_restarted() {
    let fixture = start_modem();
    let initial_output = fixture
        .call_tool("modem_agent_invoke prompt=one --no-wait -f json")
        .assert_exit_code(0)
        .assert_stderr_contains("mcpdesk watch 1 --cancel");
    assert_eq!(initial_output.parse_json()["run_id"], "run_0001");
    assert_eq!(fixture.get_history()[0]["status"], "running");
    assert_eq!(
        fixture
            .run_command("watch 1 -f json")
            .assert_exit_code(0)
            .assert_stderr_contains("follow up")
            .parse_json()["status"],
        "completed"
    );
    let call_count = fixture.server.get_calls().len();
    assert!(
        fixture
            .run_command("watch '#1'")
            .assert_exit_code(0)
            .assert_stderr_contains("is not an unfinished run")
            .stdout
            .contains("Findings")
    );
    assert_eq!(fixture.server.get_calls().len(), call_count);
    assert_eq!(fixture.get_history().len(), 1);
    assert_eq!(get_first_key_use_indexes(&fixture), [0]);
    fixture
        .run_command("watch 9")
        .assert_exit_code(2)
        .assert_stderr_contains("no call 9");
}

#[test]
fn cancellation_calls_the_cancel_tool_and_prints_its_note() {
    let fixture = start_modem();
    fixture
        .call_tool("modem_agent_invoke prompt=forever --no-wait")
        .assert_exit_code(0);
    fixture
        .run_command("watch 1 --cancel")
        .assert_exit_code(1)
        .assert_stderr_contains("the run was cancelled")
        .assert_stderr_contains("undoes nothing");
    let cancel_calls = fixture.server.get_calls_to("modem_agent_cancel_run");
    assert_eq!(cancel_calls.len(), 1);
    assert_eq!(fixture.get_history()[0]["status"], "cancelled");
    fixture
        .call_tool(&format!(
            "modem_agent_cancel_run --args '{}'",
            cancel_calls[0]
        ))
        .assert_exit_code(0)
        .assert_stderr_contains("had already ended");
}

#[test]
fn cancelling_an_ended_run_prints_its_result() {
    let fixture = start_modem();
    let ids = fixture
        .call_tool("modem_agent_invoke prompt=one --no-wait -f json")
        .parse_json();
    let poll_command = format!(
        "{POLL_TOOL} conversation_id={} run_id={}",
        ids["conversation_id"], ids["run_id"]
    );
    for _ in 0..3 {
        fixture.call_tool(&poll_command).assert_exit_code(0);
    }
    assert!(
        fixture
            .run_command("watch 1 --cancel")
            .assert_exit_code(0)
            .assert_stderr_contains("already_terminal")
            .stdout
            .contains("Findings")
    );
}

#[test]
fn getting_a_failed_run_exits_with_failure() {
    let fixture = start_modem();
    let run =
        json!({"status": "failed", "error": {"code": "agent_error", "message": "No credits."}});
    fixture
        .server
        .inject_fault(POLL_TOOL, build_data_response(run));
    let ids = "conversation_id=c0a7e000-0000-4000-8000-000000000001 run_id=run_0001";
    fixture
        .call_tool(&format!("{POLL_TOOL} {ids}"))
        .assert_exit_code(1)
        .assert_stderr_contains("No credits.");
}

#[test]
fn invoke_tool_needs_confirmation_if_the_server_marks_it_destructive() {
    let tool = build_read_tool(
        INVOKE_TOOL,
        json!({"prompt": "string", "idempotency_key": "string"}),
    );
    let tool = set_annotations(tool, json!({"destructiveHint": true}));
    let fixture = start_scripted_server(json!([tool]), |_, _| {
        let run = json!({"conversation_id": "c", "run_id": "r", "status": "working"});
        build_text_result(run.to_string()).to_string()
    });
    let command = format!("{INVOKE_TOOL} prompt=one --no-wait");
    fixture
        .call_tool(&command)
        .assert_exit_code(2)
        .assert_stderr_contains("--yes");
    assert_eq!(fixture.server.get_calls(), []);
    fixture
        .call_tool(&format!("{command} --yes"))
        .assert_exit_code(0);
    assert_eq!(fixture.server.get_calls().len(), 1);
}
