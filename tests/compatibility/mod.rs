//! Checks that the current code reads the files of release 0.1.0 and keeps its external names.
//!
//! A failure here means that users would lose data or that their scripts would break. Fix the code,
//! not the fixture.

mod cli;
mod config;
mod credentials;
mod history;
mod tui;

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::support::test_env::TestEnv;

const CONFIG_DIRECTORY: &str = ".config/mcpdesk";
const DATA_DIRECTORY: &str = ".local/share/mcpdesk";

fn get_fixture_path(relative_path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/release-0.1.0")
        .join(relative_path)
}

fn read_fixture(relative_path: &str) -> String {
    fs::read_to_string(get_fixture_path(relative_path)).unwrap()
}

fn get_data_path(env: &TestEnv, relative_path: &str) -> PathBuf {
    env.environment
        .home
        .join(DATA_DIRECTORY)
        .join(relative_path)
}

fn copy_directory(source: &Path, destination: &Path) {
    fs::create_dir_all(destination).unwrap();
    for entry in fs::read_dir(source).unwrap() {
        let entry = entry.unwrap();
        let target = destination.join(entry.file_name());
        if entry.path().is_dir() {
            copy_directory(&entry.path(), &target);
        } else {
            fs::write(target, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

/// Creates a temporary home directory with a copy of the fixture's config, data and project.
fn create_release_home() -> TestEnv {
    let env = TestEnv::new();
    copy_directory(
        &get_fixture_path("config"),
        &env.environment.home.join(CONFIG_DIRECTORY),
    );
    copy_directory(
        &get_fixture_path("data"),
        &env.environment.home.join(DATA_DIRECTORY),
    );
    copy_directory(&get_fixture_path("project"), &env.environment.cwd);
    env
}

/// Returns the arguments and the requests that `project/server.sh` has received.
fn read_request_log(env: &TestEnv) -> String {
    fs::read_to_string(env.environment.cwd.join("requests.log")).unwrap()
}

fn parse_json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Asserts that `actual` equals `expected`, except that its objects may have additional fields.
#[track_caller]
fn assert_json_includes(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (Value::Object(actual_fields), Value::Object(expected_fields)) => {
            for (key, expected_value) in expected_fields {
                let Some(actual_value) = actual_fields.get(key) else {
                    panic!("field {path}.{key} is missing from {actual}");
                };
                assert_json_includes(actual_value, expected_value, &format!("{path}.{key}"));
            }
        }
        (Value::Array(actual_items), Value::Array(expected_items)) => {
            assert_eq!(
                actual_items.len(),
                expected_items.len(),
                "length of {path}: {actual}"
            );
            for (index, expected_item) in expected_items.iter().enumerate() {
                assert_json_includes(
                    &actual_items[index],
                    expected_item,
                    &format!("{path}.{index}"),
                );
            }
        }
        _ => assert_eq!(actual, expected, "value at {path}"),
    }
}
