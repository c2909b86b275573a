//! A database that is damaged, cannot be created, or cannot grow.

use std::process::{Command, Stdio};

use serde_json::json;

use super::{
    V1_DATABASE, assert_database_integrity, assert_database_unchanged, start_with_database,
};
use crate::{
    cli::fixture::{
        build_id_tool, build_read_tool, build_text_result, build_write_tool, get_row_count,
        start_fixed_result_server, start_scripted_server, wait_for_output,
    },
    support::{mock_servers::build_structured_result, test_env::BINARY},
};

const RECORDING_WARNING: &str = "not being recorded";

/// Returns a file that is not SQLite, a database with overwritten pages, and a truncated database.
fn build_damaged_databases() -> [Vec<u8>; 3] {
    const INTACT_LENGTH: usize = 8000;

    let mut overwritten = V1_DATABASE.to_vec();
    overwritten[INTACT_LENGTH..].fill(0xa5);
    [
        b"this file is not an SQLite database, and must be preserved".to_vec(),
        overwritten,
        V1_DATABASE[..INTACT_LENGTH].to_vec(),
    ]
}

#[test]
fn call_with_damaged_database_warns_once_and_leaves_it_unchanged() {
    for contents in build_damaged_databases() {
        let fixture = start_with_database(&contents);

        let output = fixture
            .call_tool("get")
            .assert_exit_code(0)
            .assert_stderr_contains(RECORDING_WARNING)
            .assert_stderr_contains("history.db");

        assert_eq!(output.stdout, "ok\n");
        assert_eq!(output.stderr.lines().count(), 1);

        assert_database_unchanged(&fixture.env, &contents);
    }
}

#[test]
fn call_succeeds_with_warning_when_data_directory_cannot_be_created() {
    let mut fixture = start_fixed_result_server(build_text_result("ok"));
    let regular_file = fixture.env.write_file("regular-file", "");
    fixture
        .env
        .set_variable("XDG_DATA_HOME", regular_file.to_str().unwrap());

    let output = fixture
        .call_tool("get")
        .assert_exit_code(0)
        .assert_stderr_contains(RECORDING_WARNING);

    assert_eq!(output.stdout, "ok\n");
}

#[test]
fn full_disk_is_reported_and_loses_no_previous_call() {
    const VALUE_LENGTH: usize = 4 << 20;

    let tools = json!([
        build_write_tool(build_read_tool("start_job", json!({}))),
        build_id_tool("get_job", "job_id"),
    ]);
    let fixture = start_scripted_server(tools, |tool, _| {
        build_structured_result(match tool {
            "start_job" => json!({"job_id": "j", "status": "queued", "poll_interval_ms": 1}),
            _ => json!({"status": "done", "rows": ["x".repeat(VALUE_LENGTH)]}),
        })
    });
    fixture
        .run_command("call demo search_tickets query=billing")
        .assert_exit_code(0);

    // A file size limit fails a write as a full disk does, and does not apply to pipes. `sh` sets
    // it, because setting it between fork and exec requires unsafe code.
    let script = r#"trap '' XFSZ; ulimit -f 2000; exec "$0" call s start_job -f jsonl"#;
    let child = Command::new("sh")
        .args(["-c", script, BINARY])
        .env_clear()
        .envs(fixture.env.get_variables())
        .current_dir(&fixture.env.environment.cwd)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let output = wait_for_output(child);

    // The assertion methods of `CommandOutput` would print all of stdout on failure.
    assert_eq!(output.exit_code, 0, "{}", output.stderr);
    assert_eq!(output.stdout.len(), VALUE_LENGTH + "\"\"\n".len());
    assert!(
        output.stderr.contains(RECORDING_WARNING),
        "{}",
        output.stderr
    );
    assert_database_integrity(&fixture.env);
    assert_eq!(
        get_row_count(&fixture.get_json_output("history show 1")),
        50
    );
    fixture
        .run_command("history show 2")
        .assert_exit_code(4)
        .assert_stderr_contains("stored");
}

#[test]
fn every_history_command_exits_with_1_on_damaged_database() {
    for contents in build_damaged_databases() {
        let fixture = start_with_database(&contents);
        for command_line in [
            "history",
            "history --search billing",
            "history show 1",
            "history diff 1 2",
            "history export 1",
            "history flow 1",
            "history prune --older-than 0 --yes",
            "watch 3",
            "watch 3 --cancel",
        ] {
            let output = fixture
                .run_command(command_line)
                .assert_stderr_contains("history.db");
            assert_eq!(output.exit_code, 1, "{command_line}: {output:#?}");
        }
        assert_database_unchanged(&fixture.env, &contents);
    }
}
