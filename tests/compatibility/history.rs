//! The JSON stored in `history.db`.

use mcpdesk::engine::CallDetail;
use rusqlite::Connection;
use serde_json::{Value, json};

use super::{
    assert_json_includes, create_release_home, get_data_path, parse_json_lines, read_request_log,
};

/// `CallDetail` is `#[serde(default)]`, so a renamed field is dropped without an error. A round
/// trip detects that.
#[test]
fn stored_call_details_survive_round_trip() {
    let env = create_release_home();
    env.run_binary(&["history"]).assert_exit_code(0);
    let database = Connection::open(get_data_path(&env, "history.db")).unwrap();
    for record_id in 1..=18 {
        let stored: String = database
            .query_row(
                "SELECT detail FROM calls WHERE id = ?",
                [record_id],
                |row| row.get(0),
            )
            .unwrap();
        let detail: CallDetail = serde_json::from_str(&stored).unwrap();
        let expected: Value = serde_json::from_str(&stored).unwrap();
        assert_json_includes(
            &json!(detail),
            &expected,
            &format!("calls.{record_id}.detail"),
        );
    }
}

#[test]
fn stored_notes_of_every_kind_are_loaded() {
    let env = create_release_home();
    let preferences = env.run_with_engine(async |engine, _| engine.load_preferences("local").await);
    let actual = json!({
        "pin": preferences.pins,
        "draft": preferences.drafts,
        "use": preferences.use_counts,
        "unasked": preferences.skip_confirmation,
    });
    let expected = json!({
        "pin": {"item_id": {"value": r#""item-1""#, "label": "First"}},
        "draft": {"tool return_error": {"arguments": r#"{"label":"draft label"}"#, "unparsed": [[["count"], "12x"]]}},
        "use": {"id get_item item_id": 1},
        "unasked": {"get_item": true},
    });
    assert_json_includes(&actual, &expected, "notes");
}

#[test]
fn stored_tool_run_and_task_are_resumed() {
    let env = create_release_home();
    env.write_file("project/completed", "");
    let tool_output = env
        .run_binary(&["watch", "16", "--format", "json"])
        .assert_exit_code(0);
    assert_eq!(
        tool_output.parse_json(),
        json!({"job_id": "job-1", "status": "completed"})
    );
    let task_output = env
        .run_binary(&["watch", "17", "--format", "json"])
        .assert_exit_code(0);
    assert_eq!(task_output.parse_json(), json!({"output": "task output"}));
    let request_log = read_request_log(&env);
    assert!(
        request_log.contains("get_job") && request_log.contains("task-1"),
        "{request_log}"
    );
    assert!(
        !request_log.contains("start_"),
        "a run was restarted: {request_log}"
    );
}

#[test]
fn history_filters_match_stored_calls() {
    let env = create_release_home();
    let cases: [(&[&str], &[i64]); 4] = [
        (&["--starred"], &[5]),
        (&["--session", "3"], &[5, 4, 3]),
        (&["--search", "Renamed"], &[15, 2]),
        // The name of an unsaved one-word command ends in a space.
        (&["--server", "mock-server "], &[15]),
    ];
    for (filter, expected_ids) in cases {
        let output = env
            .run_binary(&[&["history", "--format", "jsonl"], filter].concat())
            .assert_exit_code(0);
        let calls = parse_json_lines(&output.stdout);
        let actual_ids: Vec<i64> = calls
            .iter()
            .map(|call| call["id"].as_i64().unwrap())
            .collect();
        assert_eq!(actual_ids, expected_ids, "{filter:?}");
    }
}

/// A `pending` call without a live session is listed as `unknown`, like a call whose status fails
/// to parse.
#[test]
fn pending_call_with_locked_session_is_listed_as_pending() {
    let env = create_release_home();
    let lock_path = env.write_file(get_data_path(&env, "sessions/16").to_str().unwrap(), "");
    let session_lock = std::fs::File::open(lock_path).unwrap();
    session_lock.lock().unwrap();
    let output = env
        .run_binary(&["history", "--session", "16", "--format", "jsonl"])
        .assert_exit_code(0);
    assert_eq!(output.parse_json()["status"], "pending");
}
