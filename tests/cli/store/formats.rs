//! Databases in an older or a newer format than the current one.

use std::fs;

use mcpdesk::engine::HistoryQuery;
use rusqlite::Connection;
use serde_json::json;

use super::{V1_DATABASE, assert_database_unchanged, start_with_database};
use crate::cli::fixture::{get_column_values, get_database_path, get_row_count};

#[test]
fn database_in_newer_format_is_rejected_and_left_unchanged() {
    let fixture = start_with_database(V1_DATABASE);
    let database_path = get_database_path(&fixture.env);
    Connection::open(&database_path)
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    let contents = fs::read(database_path).unwrap();

    fixture
        .call_tool("get")
        .assert_exit_code(0)
        .assert_stderr_contains("format 99");
    fixture
        .run_command("history prune --older-than 0 --yes")
        .assert_exit_code(1)
        .assert_stderr_contains("format 99");

    assert_database_unchanged(&fixture.env, &contents);
}

#[test]
fn calls_in_format_1_are_listed_searched_and_resumed() {
    let fixture = start_with_database(V1_DATABASE);
    let statuses = get_column_values(&fixture.get_json_output("history"), "status");
    assert_eq!(statuses, json!(["running", "failed", "more"]));

    let tickets = fixture
        .run_command("history show 1 -f json")
        .assert_exit_code(0)
        .assert_stderr_contains("more pages")
        .parse_json();
    assert_eq!(
        fixture.get_history_ids(&format!("-s {}", tickets[1]["id"])),
        [1]
    );
    assert_eq!(get_row_count(&fixture.get_json_output("watch 3")), 1);

    fixture.call_tool("get").assert_exit_code(0);
    assert_eq!(fixture.get_history_ids(""), [4, 3, 2, 1]);
}

#[test]
fn stars_session_names_pins_and_drafts_in_format_1_are_loaded() {
    let fixture = start_with_database(V1_DATABASE);
    fixture.env.run_with_engine(async |engine, _| {
        let query = HistoryQuery {
            is_starred_only: true,
            limit: 9,
            ..HistoryQuery::default()
        };
        let starred_calls = engine.query_history(query).await.unwrap();
        assert_eq!(starred_calls[0].star.as_deref(), Some("billing"));
        assert_eq!(starred_calls[0].session_name.as_deref(), Some("triage"));

        let preferences = engine.load_preferences("demo").await;
        assert_eq!(preferences.pins["ticket_id"].value, "t-9e37".into());
        let draft = &preferences.drafts["tool create_ticket"];
        assert_eq!(draft.arguments.to_string(), r#"{"title":"Half"}"#);
    });
}
