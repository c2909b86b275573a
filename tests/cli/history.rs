//! The `history` command and its subcommands.

use mcpdesk::model::RecordId;
use serde_json::{Value, json};

use super::fixture::{
    CliFixture, assert_contains, build_read_tool, build_text_result, get_column_values,
    get_database_path, start_fixed_result_server, start_modem, start_scripted_server,
};
use crate::support::{
    files::find_files_containing,
    mock_servers::{MockServer, build_structured_result},
};

/// Starts a server whose tool `echo` returns its arguments.
fn start_echo_server() -> CliFixture<MockServer> {
    let tools = json!([build_read_tool("echo", json!({"rows": "array"}))]);
    start_scripted_server(tools, |_, arguments| {
        build_structured_result(arguments.clone())
    })
}

#[test]
fn calls_are_listed_newest_first_and_filtered() {
    let fixture = start_echo_server();
    assert_eq!(fixture.get_json_output("history"), json!([]));
    fixture
        .call_tool("echo rows:=[12345678901234567890123]")
        .assert_exit_code(0);
    fixture
        .run_command("call demo get_ticket ticket_id=none")
        .assert_exit_code(1);

    // Compared as text, since parsing would hide the key order and round the number.
    let json_lines = fixture.get_stdout("history --format jsonl");
    let line_prefixes: Vec<&str> = json_lines
        .lines()
        .map(|line| line.split_once(r#""kind""#).unwrap().0)
        .collect();
    assert_eq!(
        line_prefixes,
        [
            r#"{"id":2,"session":2,"server":"demo","tool":"get_ticket","arguments":{"ticket_id":"none"},"status":"failed","#,
            r#"{"id":1,"session":1,"server":"s","tool":"echo","arguments":{"rows":[12345678901234567890123]},"status":"done","#,
        ]
    );

    let cases: [(&str, &[i64]); 4] = [
        ("--server s", &[1]),
        ("--session 2", &[2]),
        ("-n 1", &[2]),
        ("--starred", &[]),
    ];
    for (filter_args, expected_ids) in cases {
        assert_eq!(
            fixture.get_history_ids(filter_args),
            expected_ids,
            "{filter_args}"
        );
    }

    let text_output = fixture
        .run_command("history")
        .assert_exit_code(0)
        .assert_stderr_contains("2 calls")
        .assert_stderr_contains(" kB");
    assert_contains(&text_output.stdout, "tool error");
}

#[test]
fn show_prints_all_pages_without_connecting() {
    let fixture = start_modem();
    let original_csv = fixture.get_stdout("call s search_modem question=topics --all -f csv");
    fixture
        .call_tool("search_modem question='exhaust people'")
        .assert_exit_code(4);
    let request_count = fixture.server.get_requests().len();

    assert_eq!(fixture.get_stdout("history show 1 -f csv"), original_csv);
    assert_eq!(
        fixture.get_stdout("history show 1 -f raw").lines().count(),
        3
    );
    fixture
        .run_command("history show 2")
        .assert_exit_code(4)
        .assert_stderr_contains("step_budget_exhausted");
    fixture
        .run_command("history show 3")
        .assert_exit_code(2)
        .assert_stderr_contains("call 3");
    assert_eq!(fixture.server.get_requests().len(), request_count);
}

#[test]
fn search_matches_tool_names_arguments_and_escaped_results() {
    const ESCAPED_RESULT: &str =
        r#"{"content":[{"text":"one\nsecond caf\u00e9 {\"city\": \"\\u6771\\u4eac\"}"}]}"#;

    // The search term starts just before the 1 MiB offset.
    let large_text = format!("{} deep-needle", "hay ".repeat((1 << 18) - 11));
    let tools = json!([build_read_tool(
        "look_up",
        json!({"n": "integer", "q": "string"})
    )]);
    let fixture = start_scripted_server(tools, move |_, arguments| match arguments["n"].as_u64() {
        Some(1) => build_structured_result(json!([{"id": "3f9d2a10-8c4e-4b7a"}])),
        Some(2) => ESCAPED_RESULT.to_owned(),
        _ => build_text_result(&large_text).to_string(),
    });
    for call_args in ["look_up n=1", "look_up n=2 q=Zebra", "look_up n=3"] {
        fixture.call_tool(call_args).assert_exit_code(0);
    }

    let cases: [(&str, &[i64]); 9] = [
        ("look_up", &[3, 2, 1]),
        ("zebra", &[2]),
        ("3f9d2a10-8c", &[1]),
        ("second", &[2]),
        ("café", &[2]),
        ("東京", &[2]),
        ("DEEP-needle", &[3]),
        ("absent", &[]),
        ("\"( OR *", &[]),
    ];
    for (query, expected_ids) in cases {
        assert_eq!(
            fixture.get_history_ids(&format!("--search '{query}'")),
            expected_ids,
            "{query}"
        );
    }
}

#[test]
fn diff_joins_rows_by_id_column() {
    let fixture = start_echo_server();
    for rows in [
        json!([{"id": "a", "n": 1}, {"id": "b", "n": 1}, {"id": "c", "n": 1}]),
        json!([{"id": "c", "n": 1}, {"id": "a", "n": 2}, {"id": "d", "n": 1}]),
    ] {
        let source = start_fixed_result_server(build_structured_result(rows));
        fixture
            .run_command(&format!("call {} get", source.server.get_url()))
            .assert_exit_code(0);
    }

    let differences = fixture.get_json_output("history diff 1 2");
    assert_eq!(
        differences[0],
        json!({"where": "a", "change": "changed", "column": "n", "before": 1, "after": 2})
    );
    assert_eq!(
        get_column_values(&differences, "change"),
        json!(["changed", "removed", "added"])
    );

    let output = fixture
        .run_command("history diff 1 1 -f json")
        .assert_exit_code(0)
        .assert_stderr_contains("differ");
    assert_eq!(output.parse_json(), json!([]));
}

#[test]
fn text_diff_distinguishes_missing_from_null_and_string_from_number() {
    let fixture = start_echo_server();
    for call_args in [
        r#"echo 'rows:=[{"id":"a","n":1,"s":null}]'"#,
        r#"echo 'rows:=[{"id":"a","n":"1","s":"","t":null}]'"#,
    ] {
        fixture.call_tool(call_args).assert_exit_code(0);
    }

    // Keeps the columns `column`, `before` and `after`.
    let differences: Vec<String> = fixture
        .get_stdout("history diff 1 2")
        .lines()
        .filter(|line| line.starts_with("a "))
        .map(|line| {
            line.split_whitespace()
                .skip(2)
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect();
    assert_eq!(
        differences,
        [r#"n 1 "1""#, r#"s null """#, "t not set null"]
    );
}

#[test]
fn export_writes_session_as_markdown_or_json_lines() {
    let fixture = start_echo_server();
    fixture
        .call_tool(r#"echo 'rows:=[{"n":1}]'"#)
        .assert_exit_code(0);

    let markdown = fixture.get_stdout("history export 1");
    assert_eq!(markdown.lines().next(), Some("## #1 echo"));
    assert_contains(&markdown, "| n |\n| --: |\n| 1 |\n");

    let call: Value = fixture
        .get_stdout("history export 1 -f jsonl")
        .parse()
        .unwrap();
    assert_eq!(call["arguments"], json!({"rows": [{"n": 1}]}));
    assert_eq!(call["results"][0]["structuredContent"], call["arguments"]);

    fixture
        .run_command("history export 7")
        .assert_exit_code(2)
        .assert_stderr_contains("session 7");
    fixture
        .run_command("history export 1 -f csv")
        .assert_exit_code(2)
        .assert_stderr_contains("md or jsonl");
}

#[test]
fn prune_requires_confirmation_and_keeps_starred_and_running_calls() {
    let fixture = start_modem();
    for call_args in [
        "modem_skills",
        "modem_skills",
        "modem_agent_invoke prompt=forever --no-wait",
    ] {
        fixture.call_tool(call_args).assert_exit_code(0);
    }
    fixture.env.run_with_engine(async |engine, _| {
        engine
            .set_star(RecordId(2), "favorite".into())
            .await
            .unwrap();
    });

    for (prune_args, expected_code, expected_fragment) in [
        ("--yes", 0, "0 calls"),
        ("--older-than 0", 2, "--yes"),
        ("--older-than 0 --server demo --yes", 0, "0 calls"),
    ] {
        fixture
            .run_command(&format!("history prune {prune_args}"))
            .assert_exit_code(expected_code)
            .assert_stderr_contains(expected_fragment);
        assert_eq!(fixture.get_history_ids(""), [3, 2, 1], "{prune_args}");
    }

    fixture
        .run_command("history prune --older-than 0 --yes")
        .assert_exit_code(0)
        .assert_stderr_contains("1 call ");
    assert_eq!(fixture.get_history_ids(""), [3, 2]);
    assert_eq!(fixture.get_history_ids("-s modem_skills"), [2]);
    assert_eq!(fixture.get_history_ids("-s favorite"), [2]);
}

#[test]
fn no_history_flag_records_nothing() {
    let fixture = start_echo_server();
    fixture
        .call_tool(r#"echo rows:='["UNRECORDED"]' --no-history"#)
        .assert_exit_code(0);
    assert!(!get_database_path(&fixture.env).exists());
    assert_eq!(
        find_files_containing(&fixture.env.environment.home, "UNRECORDED"),
        Vec::<String>::new()
    );
}
