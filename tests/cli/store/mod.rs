//! The history database under concurrent and killed processes, I/O errors and other formats.

mod concurrency;
mod failures;
mod formats;

use std::fs;

use rusqlite::Connection;

use super::fixture::{CliFixture, build_text_result, get_database_path, start_fixed_result_server};
use crate::support::{mock_servers::MockServer, test_env::TestEnv};

/// Holds three calls to the demo server, with the statuses `more`, `failed` and `running`.
const V1_DATABASE: &[u8] = include_bytes!("../../fixtures/history-v1.db");

/// Starts a server whose tool `get` returns `ok`, with `contents` as the database file.
fn start_with_database(contents: &[u8]) -> CliFixture<MockServer> {
    let fixture = start_fixed_result_server(build_text_result("ok"));
    fs::create_dir_all(fixture.env.environment.get_data_directory()).unwrap();
    fs::write(get_database_path(&fixture.env), contents).unwrap();
    fixture
}

#[track_caller]
fn assert_database_unchanged(env: &TestEnv, expected_contents: &[u8]) {
    let is_unchanged = fs::read(get_database_path(env)).unwrap() == expected_contents;
    assert!(is_unchanged, "history.db was modified");
}

#[track_caller]
fn assert_database_integrity(env: &TestEnv) {
    let database = Connection::open(get_database_path(env)).unwrap();
    let outcome: String = database
        .query_row("PRAGMA integrity_check", [], |row| row.get(0))
        .unwrap();
    assert_eq!(outcome, "ok");
}
