//! Recording flows with `history flow`, and running them with `test`.

use serde_json::{Value, json};

use super::fixture::{
    CliFixture, assert_contains, assert_not_contains, build_destructive_tool, build_id_tool,
    build_read_tool, build_tool_error, read_project_file, start_modem, start_moderne,
    start_scripted_server,
};
use crate::support::{
    mock_program::MockProgram,
    mock_servers::{MockServer, build_structured_result},
};

/// Starts a server that accepts only its own IDs, which start with `id_prefix`.
fn start_ticket_server(id_prefix: &'static str, report_row_count: usize) -> CliFixture<MockServer> {
    let id_list_schema = json!({"type": "array", "items": {"type": "string"}});
    let tools = json!([
        build_read_tool("search", json!({"cursor": "string", "sql": "string"})),
        build_read_tool("start_report", json!({"ticket_ids": id_list_schema})),
        build_id_tool("get_report", "report_id"),
        build_id_tool("share", "report_id"),
        build_destructive_tool(build_read_tool("purge", json!({}))),
    ]);
    start_scripted_server(tools, move |tool, arguments| {
        let format_id = |number: u32| format!("{id_prefix}{number}");
        let cursor = format_id(0);
        let report_id = format_id(9);
        let data = match tool {
            "search" if arguments["cursor"] == cursor => json!({"tickets": [{"id": format_id(3)}]}),
            "search" => json!({
                "tickets": [{"id": format_id(1)}, {"id": format_id(2)}],
                "next_cursor": cursor,
            }),
            "start_report" if arguments["ticket_ids"] == json!([format_id(3), format_id(1)]) => {
                json!({"report_id": report_id, "status": "queued"})
            }
            "get_report" if arguments["report_id"] == report_id => {
                json!({"status": "done", "lines": vec![json!({"n": 1}); report_row_count]})
            }
            "share" if arguments["report_id"] == report_id => json!({"shared": true}),
            "purge" => json!({}),
            _ => return build_tool_error(r#"<unknown> & "invalid""#),
        };
        build_structured_result(data)
    })
}

/// Runs `calls`, saves them as `flow.toml`, and returns that file's text.
fn record_flow<S>(fixture: &CliFixture<S>, calls: &[&str]) -> String {
    let mut record_ids = Vec::new();
    for (index, call_args) in calls.iter().enumerate() {
        fixture.call_tool(call_args).assert_exit_code(0);
        record_ids.push((index + 1).to_string());
    }
    let flow = fixture.get_stdout(&format!("history flow {}", record_ids.join(" ")));
    fixture.env.write_file("project/flow.toml", &flow);
    flow
}

/// Records a search, a report of two rows, and the sharing of that report.
fn record_report_flow() -> CliFixture<MockServer> {
    let fixture = start_ticket_server("old-", 2);
    let calls = [
        "search 'sql=FROM {CSV_PATH} ${x}' --all",
        "start_report ticket_ids=old-3,old-1",
        "share report_id=old-9",
    ];
    assert_not_contains(&record_flow(&fixture, &calls), "old-");
    fixture
}

#[test]
fn recorded_flow_passes_on_server_with_different_ids() {
    let fixture = record_report_flow();
    let replay_fixture = start_ticket_server("new-", 2);
    let replay_url = replay_fixture.server.get_url();

    let stdout = fixture.get_stdout(&format!("test flow.toml --server {replay_url}"));

    assert_contains(&stdout, "3 passed, 0 failed, 0 skipped\n");
    let calls = replay_fixture.get_received_calls();
    assert_eq!(calls[0], r#"search {"sql":"FROM {CSV_PATH} ${x}"}"#);
    assert_eq!(calls.last().unwrap(), r#"share {"report_id":"new-9"}"#);
}

#[test]
fn failed_expectation_fails_its_step_and_skips_later_steps() {
    let fixture = record_report_flow();
    let replay_fixture = start_ticket_server("new-", 1);
    let replay_url = replay_fixture.server.get_url();

    let output = fixture
        .run_command(&format!(
            "test flow.toml --server {replay_url} --junit report.xml"
        ))
        .assert_exit_code(1);

    let failure = "expected 2 rows, got 1";
    assert_contains(
        &output.stdout,
        &format!("FAIL  start_report\n        {failure}\n  skip  share\n"),
    );
    assert_not_contains(&replay_fixture.get_received_calls().join("\n"), "share");
    let report = read_project_file(&fixture.env, "report.xml");
    assert_contains(
        &report,
        r#"name="flow.toml" tests="3" failures="1" skipped="1""#,
    );
    assert_contains(&report, &format!(r#"<failure message="{failure}"/>"#));
}

#[test]
fn failed_flow_does_not_stop_next_flow_and_its_error_is_escaped_in_junit() {
    let fixture = start_ticket_server("a", 1);
    let failing_flow = "server = 's'\n[[steps]]\ntool = 'share'\narguments.report_id = 'x'\n";
    let passing_flow =
        format!("\u{feff}{failing_flow}expect = {{ status = 'failed', contains = 'invalid' }}");
    fixture.env.write_file("project/failing.toml", failing_flow);
    fixture
        .env
        .write_file("project/passing.toml", &passing_flow.replace('\n', "\r\n"));

    let output = fixture
        .run_command("test failing.toml passing.toml --junit report.xml")
        .assert_exit_code(1);

    assert_contains(&output.stdout, "1 passed, 1 failed, 0 skipped\n");
    assert_contains(
        &read_project_file(&fixture.env, "report.xml"),
        "&lt;unknown&gt; &amp; &quot;invalid&quot;",
    );
}

#[test]
fn destructive_step_or_invalid_file_is_rejected_before_first_call() {
    let fixture = start_ticket_server("a", 1);
    fixture.env.write_file(
        "project/flow.toml",
        "server = 's'\n[[steps]]\ntool = 'search'\n[[steps]]\ntool = 'purge'",
    );
    fixture
        .env
        .write_file("project/invalid.toml", "[[steps]]\ntool = 'search'");
    for (command_line, subject, cause) in [
        ("test flow.toml", "purge", "destructive"),
        (
            "test flow.toml invalid.toml --yes",
            "invalid.toml",
            "server",
        ),
        (
            "test flow.toml missing.toml --yes",
            "missing.toml",
            "not exist",
        ),
    ] {
        fixture
            .run_command(command_line)
            .assert_exit_code(2)
            .assert_stderr_contains(subject)
            .assert_stderr_contains(cause);
    }
    fixture.assert_no_call_received();

    fixture
        .run_command("test flow.toml --yes")
        .assert_exit_code(0);
    assert_eq!(fixture.get_received_calls(), ["search {}", "purge {}"]);
}

#[test]
fn server_command_in_flow_runs_only_when_trusted() {
    let fixture = start_ticket_server("a", 1);
    let program = MockProgram::new(&fixture.env, |_| {});
    let command = Value::from(program.get_command_line());
    fixture.env.write_file(
        "project/flow.toml",
        &format!("server = {command}\n[[steps]]\ntool = 'search'"),
    );

    fixture
        .run_command("test flow.toml --yes")
        .assert_exit_code(2)
        .assert_stderr_contains("--trust");
    fixture
        .run_command("test flow.toml --server s")
        .assert_exit_code(0);
    assert_eq!(program.get_start_count(), 0);

    fixture
        .run_command("test flow.toml --trust")
        .assert_exit_code(3);
    assert_ne!(program.get_start_count(), 0);
}

#[test]
fn variable_is_sent_to_url_in_flow_only_when_trusted_and_is_not_stored() {
    let mut fixture = start_ticket_server("a", 1);
    fixture.env.set_variable("API_TOKEN", "CANARY-71c0ffee");
    let step = "[[steps]]\ntool = 'search'\narguments.sql = { '$env' = 'API_TOKEN' }";
    let flow = format!("server = '{}'\n{step}", fixture.server.get_url());
    fixture.env.write_file("project/flow.toml", &flow);

    fixture
        .run_command("test flow.toml")
        .assert_exit_code(2)
        .assert_stderr_contains("API_TOKEN")
        .assert_stderr_contains("--trust");
    assert_eq!(fixture.server.get_request_count(), 0);

    fixture
        .run_command("test flow.toml --trust")
        .assert_exit_code(0);
    assert_eq!(
        fixture.get_received_calls(),
        [r#"search {"sql":"CANARY-71c0ffee"}"#]
    );
    assert_eq!(
        fixture.get_history()[0]["arguments"],
        json!({"sql": "[hidden]"})
    );
}

#[test]
fn replayed_conversation_uses_new_idempotency_keys_and_new_conversation_id() {
    let fixture = start_modem();
    let calls = [
        "modem_agent_invoke prompt=one",
        "modem_agent_send_message conversation_id=c0a7e000-0000-4000-8000-000000000001 prompt=two",
        "search_modem question=companies",
        "merge_companies targetCompanyId=1001 sourceCompanyIds=9007199254740993 -y",
    ];
    let flow = record_flow(&fixture, &calls);
    assert_not_contains(&flow, "idempotency");
    assert_not_contains(&flow, "c0a7e");
    // A write keeps the literal ID, since a row reference would depend on the row order.
    assert_contains(&flow, r#"targetCompanyId = "1001""#);

    // This call takes the first conversation ID, so that the replay gets the second.
    let replay_fixture = start_modem();
    replay_fixture
        .call_tool("modem_agent_invoke prompt=previous --no-wait")
        .assert_exit_code(0);
    let replay_server = &replay_fixture.server;
    fixture
        .run_command(&format!(
            "test flow.toml --yes --server {}",
            replay_server.get_url()
        ))
        .assert_exit_code(0);

    assert_eq!(
        replay_server.get_calls_to("modem_agent_send_message")[0]["conversation_id"],
        "c0a7e000-0000-4000-8000-000000000002"
    );
    assert_eq!(
        replay_server.get_calls_to("merge_companies"),
        fixture.server.get_calls_to("merge_companies")
    );
}

#[test]
fn replayed_recipe_uses_new_run_id_and_flow_contains_no_credential() {
    let fixture = start_moderne();
    let recipe = "com.example.recipes.RemoveUnusedImports";
    let table = "com.example.table.ChangedFiles";
    let run_call =
        format!("runRecipe organizationId=Default recipeId={recipe} dataTableNames={table}");
    let query_call = format!(
        "processDataTableSql recipeRunId=20260115-run01 dataTableName={table} \
         'sqlQuery=FROM {{CSV_PATH}}'"
    );
    let token_prefix = "mat-";
    assert_not_contains(
        &record_flow(&fixture, &[&run_call, &query_call]),
        token_prefix,
    );

    fixture.run_command("test flow.toml").assert_exit_code(0);

    assert_eq!(
        fixture.server.get_calls_to("processDataTableSql")[1]["recipeRunId"],
        "20260115-run02"
    );
}
