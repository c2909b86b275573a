//! The Modem profile's search, documentation and rate limit rules, against the mock server.

mod writes;

use serde_json::{Value, json};

use super::fixture::{
    assert_all_tools_called, build_data_response, get_column_values, get_row_count, start_modem,
};
use crate::support::mock_servers::{InjectedFault, Modem};

fn format_topic_ids(numbers: impl IntoIterator<Item = usize>) -> String {
    numbers
        .into_iter()
        .map(Modem::format_topic_id)
        .collect::<Vec<_>>()
        .join(",")
}

#[test]
fn every_tool_can_be_called() {
    let fixture = start_modem();
    let conversation_argument = "conversation_id=c0a7e000-0000-4000-8000-000000000001";
    for command in [
        "modem_skills".into(),
        "modem_docs query=scopes".into(),
        "search_modem question=topics".into(),
        "modem_agent_invoke prompt=hello".into(),
        format!("modem_agent_get_run {conversation_argument} run_id=run_0001"),
        format!("modem_agent_send_message {conversation_argument} prompt=more --no-wait"),
        format!("modem_agent_cancel_run {conversation_argument} run_id=run_0002"),
        format!(
            "update_topic topicId={} issueType:=null -y",
            format_topic_ids([1])
        ),
        format!(
            "bulk_update_topics topicIds={} priority=low -y",
            format_topic_ids([1, 2])
        ),
        format!(
            "merge_topics targetTopicId={} sourceTopicIds={} -y",
            format_topic_ids([1]),
            format_topic_ids([2, 3])
        ),
        r#"create_companies 'companies:=[{"name":"Oxbow","domain":"oxbow.example.com"}]'"#.into(),
        r#"update_companies 'companies:=[{"companyId":"1001","logoUrl":null}]' -y"#.into(),
        "merge_companies targetCompanyId=1001 sourceCompanyIds=1002 -y".into(),
        "add_people_to_company companyId=1003 personIds=2002,2003".into(),
        r#"update_people 'people:=[{"personId":"2001","connections":{"github":null}}]' -y"#.into(),
        "merge_people targetPersonId=2001 sourcePersonIds=2002 -y".into(),
    ] {
        fixture.call_tool(&command).assert_exit_code(0);
    }
    assert_all_tools_called(&fixture, fixture.server.get_calls());
}

#[test]
fn search_reports_the_default_limit_and_loads_one_page() {
    let fixture = start_modem();
    let output = fixture
        .call_tool("search_modem question=topics -f json")
        .assert_exit_code(0)
        .assert_stderr_contains("limit=100")
        .assert_stderr_contains("100 rows so far");
    assert_eq!(get_row_count(&output.parse_json()), 100);
    assert_eq!(
        fixture.server.get_calls_to("search_modem"),
        [json!({"question": "topics", "limit": 100})]
    );
}

#[test]
fn all_pages_form_one_table_and_one_history_record() {
    let fixture = start_modem();
    let output = fixture
        .call_tool("search_modem question=topics context=triage --all -f json")
        .assert_exit_code(0);
    assert_eq!(
        get_column_values(&output.parse_json(), "topic_id"),
        (1..=250).map(Modem::format_topic_id).collect::<Value>()
    );
    output.assert_stderr_contains("answer: Here are 100 of the 250");
    assert_eq!(
        fixture.server.get_calls_to("search_modem")[1],
        json!({"limit": 100, "cursor": "cursor-0001"})
    );
    assert_eq!(
        get_column_values(&json!(fixture.get_history()), "rows"),
        json!([250])
    );
}

#[test]
fn priorities_are_displayed_by_name_and_exported_by_value() {
    let fixture = start_modem();
    let output = fixture
        .call_tool("search_modem question=topics limit=1")
        .assert_exit_code(0)
        .assert_stderr_contains("traceId: trace-0001");
    assert!(output.stdout.contains("very_low"), "{output:#?}");
    assert!(
        fixture
            .call_tool("search_modem question=topics limit=1 -f csv")
            .stdout
            .ends_with(",-100,250\n")
    );
}

#[test]
fn each_truncation_field_makes_a_search_partial() {
    let fixture = start_modem();
    fixture
        .call_tool("search_modem question='exhaust the people'")
        .assert_exit_code(4)
        .assert_stderr_contains("step_budget_exhausted");
    for (field, value, expected_message) in [
        ("truncated", json!(true), "size cap"),
        ("partial", json!(true), "intermediate"),
        ("complete", json!(false), "not all the rows"),
        (
            "warnings",
            json!(["page_execution_failed"]),
            "page_execution_failed",
        ),
    ] {
        fixture.server.inject_fault(
            "search_modem",
            build_data_response(json!({"rows": [{"n": 1}], field: value})),
        );
        assert_eq!(
            fixture
                .call_tool("search_modem question=q -f csv")
                .assert_exit_code(4)
                .assert_stderr_contains(expected_message)
                .stdout,
            "n\n1\n"
        );
    }
}

#[test]
fn warning_without_row_loss_is_a_notice() {
    let fixture = start_modem();
    fixture.server.inject_fault(
        "search_modem",
        build_data_response(json!({"rows": [], "warnings": ["answer_narration_stripped"]})),
    );
    let output = fixture
        .call_tool("search_modem question=q -f json")
        .assert_exit_code(0)
        .assert_stderr_contains("warning: answer_narration_stripped");
    assert_eq!(output.parse_json(), json!([]));
    let columns = r#"'columns:=[{"name":"name","type":"number"}]'"#;
    fixture
        .call_tool(&format!("search_modem question=companies {columns}"))
        .assert_exit_code(0)
        .assert_stderr_contains("name is not of type number");
}

#[test]
fn paging_stays_within_the_rate_limit() {
    let fixture = start_modem();
    let output = fixture
        .call_tool("search_modem question=topics limit=10 --all -f json")
        .assert_exit_code(0)
        .assert_stderr_contains("within the rate limit");
    assert_eq!(get_row_count(&output.parse_json()), 250);
    assert_eq!(fixture.get_sleep_durations(), [60, 60]);
}

#[test]
fn rate_limited_read_is_retried_but_write_is_not() {
    let fixture = start_modem();
    let build_rate_limit_fault =
        || InjectedFault::ToolError("Rate limited: too many calls.".into());
    fixture.server.inject_faults(
        "search_modem",
        [build_rate_limit_fault(), InjectedFault::Http(429)],
    );
    fixture
        .call_tool("search_modem question=companies")
        .assert_exit_code(0)
        .assert_stderr_contains("trying again in 3");
    assert_eq!(fixture.get_sleep_durations(), [3, 6]);

    fixture
        .server
        .inject_fault("add_people_to_company", build_rate_limit_fault());
    fixture
        .call_tool("add_people_to_company companyId=1001 personIds=2002")
        .assert_exit_code(1)
        .assert_stderr_contains("Rate limited");
    assert_eq!(
        fixture.server.get_calls_to("add_people_to_company").len(),
        1
    );

    fixture.server.inject_faults(
        "modem_skills",
        std::iter::repeat_with(build_rate_limit_fault).take(6),
    );
    fixture.call_tool("modem_skills").assert_exit_code(1);
    assert_eq!(fixture.get_sleep_durations()[2..], [3, 6, 12, 24, 48]);
}

#[test]
fn error_that_echoes_a_rate_limit_phrase_is_not_retried() {
    let fixture = start_modem();
    fixture
        .call_tool("modem_docs page=api/rate-limits")
        .assert_exit_code(1)
        .assert_stderr_contains("Not found");
    assert_eq!(fixture.server.get_calls().len(), 1);
}

#[test]
fn failed_page_keeps_earlier_rows_and_can_be_retried() {
    let fixture = start_modem();
    fixture.server.inject_faults(
        "search_modem",
        [
            InjectedFault::PassThrough,
            InjectedFault::ToolError("Internal error".into()),
        ],
    );
    let output = fixture
        .call_tool("search_modem question=topics --all -f json")
        .assert_exit_code(4)
        .assert_stderr_contains("page 2 failed: Internal error");
    assert_eq!(get_row_count(&output.parse_json()), 100);
    let resumed_output = fixture
        .run_suggested_command(&output, "next page", "--all -f json")
        .assert_exit_code(0);
    assert_eq!(get_row_count(&resumed_output.parse_json()), 150);
}

#[test]
fn skills_and_docs_are_printed_as_markdown() {
    let fixture = start_modem();
    let get_stdout = |command| fixture.call_tool(command).assert_exit_code(0).stdout;
    assert!(get_stdout("modem_skills name=agent-runs").starts_with("# agent-runs\n"));
    assert!(get_stdout("modem_skills name=nope").starts_with("No skill named"));
    assert!(get_stdout("modem_skills name=").contains("write-tools"));
    assert!(get_stdout("modem_docs page=features/agent").starts_with("# The agent\n"));
    assert!(get_stdout("modem_docs query=scope").contains("(features/agent)"));
    fixture.server.inject_fault(
        "modem_docs",
        build_data_response(json!({"mode": "page", "markdown": "# Cut", "truncated": true})),
    );
    assert_eq!(
        fixture
            .call_tool("modem_docs page=long")
            .assert_exit_code(4)
            .assert_stderr_contains("truncated")
            .stdout,
        "# Cut\n"
    );
}
