//! Credentials in stored calls and in exports, and erasure of pruned calls.

use rusqlite::Connection;
use serde_json::{Value, json};

use super::SECRET;
use crate::{
    cli::fixture::{
        assert_contains, assert_not_contains, assert_not_stored, build_id_tool, build_read_tool,
        build_text_result, build_tool_error, build_write_tool, get_database_path,
        start_empty_result_server, start_fixed_result_server, start_scripted_server,
    },
    support::{files::find_files_containing, mock_servers::build_structured_result},
};

const CREDENTIAL_ARGUMENTS: [&str; 5] = [
    "api_key",
    "token",
    "clientSecret",
    "Authorization",
    "X-API-KEY",
];
const DATA_ARGUMENTS: [&str; 5] = [
    "page_token",
    "next_token",
    "issue_key",
    "idempotency_key",
    "max_tokens",
];

/// Maps each credential argument to `credential_value`, and each data argument to `data_value`.
fn build_argument_map(credential_value: &str, data_value: &str) -> Value {
    let credentials = CREDENTIAL_ARGUMENTS.map(|name| (name, credential_value));
    let data = DATA_ARGUMENTS.map(|name| (name, data_value));
    credentials.into_iter().chain(data).collect()
}

#[test]
fn credential_arguments_are_redacted_by_name_and_similar_names_are_not() {
    let arguments = build_argument_map(SECRET, "plain-value-1");
    let redacted_arguments = build_argument_map("[hidden]", "plain-value-1");
    // The name decides whether or not the schema declares the argument.
    for argument_types in [build_argument_map("string", "string"), json!({})] {
        let fixture = start_empty_result_server(json!([build_read_tool("get", argument_types)]));

        fixture
            .call_tool(&format!("get --args '{arguments}'"))
            .assert_exit_code(0);

        assert_eq!(fixture.get_received_calls(), [format!("get {arguments}")]);
        assert_eq!(fixture.get_history()[0]["arguments"], redacted_arguments);
        let flow: Value = toml::from_str(&fixture.get_stdout("history flow 1")).unwrap();
        assert_eq!(
            flow["steps"][0]["arguments"]["clientSecret"],
            json!({"$env": "CLIENT_SECRET"})
        );
        assert_not_stored(&fixture.env, SECRET);
    }
}

#[test]
fn credentials_in_url_header_and_arguments_are_never_stored_or_printed() {
    let argument_types = json!({
        "password": "string",
        "pin": {"type": "string", "format": "password"},
        "cursor": "string",
    });
    let tools = json!([build_read_tool("log_in", argument_types)]);
    let fixture = start_scripted_server(tools, |_, arguments| {
        if arguments.get("cursor").is_some() {
            return build_tool_error(&format!("invalid {SECRET}"));
        }
        let rows = json!([{"message": format!("{SECRET} CANARY-p4ssword")}]);
        build_structured_result(json!({"rows": rows, "nextCursor": "c"}))
    });
    let url = format!("{}?token=CANARY-t0ken", fixture.server.get_url());

    let output = fixture
        .run_command(&format!(
            "call {url} log_in password=CANARY-p4ssword pin=CANARY -H 'X-Api-Key: {SECRET}' --all"
        ))
        .assert_exit_code(4)
        .assert_stderr_contains("next page");

    assert_not_contains(&format!("{output:?}"), "CANARY");
    assert_contains(
        &fixture.get_received_calls()[1],
        r#""password":"CANARY-p4ssword","pin":"CANARY""#,
    );
    for command_line in [
        "history -f jsonl",
        "history show 1",
        "history export 1",
        "history flow 1",
    ] {
        assert_not_contains(
            &format!("{:?}", fixture.run_command(command_line)),
            "CANARY",
        );
    }
    // The search index stores terms in lowercase.
    for text in ["CANARY", "canary"] {
        let files = find_files_containing(&fixture.env.environment.home, text);
        assert!(files.is_empty(), "{text:?} is stored in {files:?}");
    }
}

#[test]
fn run_with_password_in_poll_request_is_not_resumed_and_becomes_unknown() {
    let tools = json!([
        build_write_tool(build_read_tool("start", json!({"password": "string"}))),
        build_id_tool("poll", "job"),
    ]);
    let fixture = start_scripted_server(tools, |_, _| {
        build_structured_result(json!({"job": "j", "status": "queued"}))
    });
    let profile = "
        matches = ['start']
        tools.start.run = { poll = 'start', ids = ['job'], status = 'status', keep_arguments = true }
    ";
    fixture
        .env
        .write_file(".config/mcpdesk/profiles/jobs.toml", profile);
    fixture
        .call_tool("start password=CANARY --no-wait")
        .assert_exit_code(0);
    assert_not_stored(&fixture.env, "CANARY");

    fixture
        .run_command("watch 1")
        .assert_exit_code(3)
        .assert_stderr_contains("credential");

    assert_eq!(fixture.get_received_calls().len(), 1);
    assert_eq!(fixture.get_history()[0]["status"], "unknown");
}

#[test]
fn issued_token_is_kept_in_history_and_redacted_in_exports() {
    let data = json!({"access_token": SECRET, "next_token": "page-12345"});
    let mut result = build_text_result(data.to_string());
    result["structuredContent"] = data.clone();
    let fixture = start_fixed_result_server(result);

    assert_eq!(fixture.get_json_output("call s get"), data);
    assert_eq!(fixture.get_json_output("history show 1"), data);
    for format in ["md", "jsonl"] {
        let export = fixture.get_stdout(&format!("history export 1 -f {format}"));
        assert_not_contains(&export, SECRET);
        assert_contains(&export, "[hidden]");
        assert_contains(&export, "page-12345");
    }
}

#[test]
fn pruned_calls_are_erased_from_every_file() {
    const CALL_COUNT: usize = 6;

    let tools = json!([build_read_tool("get", json!({"label": "string"}))]);
    let fixture = start_scripted_server(tools, |_, arguments| {
        let label = arguments["label"].as_str().unwrap();
        build_text_result(format!("zq{label}result ").repeat(2000)).to_string()
    });
    let url = fixture.server.get_url();
    for _ in 0..CALL_COUNT {
        fixture.call_tool("get label=erased").assert_exit_code(0);
        fixture
            .run_command(&format!("call {url} get label=retained"))
            .assert_exit_code(0);
    }
    // A second connection keeps SQLite from removing the write-ahead log at exit.
    let database = Connection::open(get_database_path(&fixture.env)).unwrap();
    database
        .execute_batch("SELECT count(*) FROM calls")
        .unwrap();

    fixture
        .env
        .run_binary(&[
            "history",
            "prune",
            "--older-than",
            "0",
            "--server",
            "s",
            "--yes",
        ])
        .assert_exit_code(0);

    assert_not_stored(&fixture.env, "erased");
    assert_eq!(
        fixture.get_history_ids("--search zqretained").len(),
        CALL_COUNT
    );
}
