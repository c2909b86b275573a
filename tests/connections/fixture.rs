//! Setup and assertions that the connection tests share.

use std::assert_matches;

use mcpdesk::{
    config::{ConfigError, ServerOverrides},
    engine::{ConnectError, RequestError, ServerEntryError},
};
use tokio::time::timeout;

use crate::support::{
    test_env::{CommandOutput, TestEnv},
    wait::TIMEOUT,
};

/// Creates an environment in which the built-in entry `name` has `url` as its target.
pub(super) fn create_env_with_builtin_url(name: &str, url: &str) -> TestEnv {
    let env = TestEnv::new();
    let profile_path = format!(".config/mcpdesk/profiles/{name}.toml");
    env.write_file(&profile_path, &format!("[server]\nurl = '{url}'"));

    let entries = env
        .run_command(&["servers", "--format", "json"])
        .parse_json();
    let entry = entries
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["name"] == name)
        .unwrap();
    assert_eq!(entry["target"], url, "no request may reach the real host");
    env
}

/// Asserts that no entry is named `server`, and returns the output of the failed `tools` command.
#[track_caller]
pub(super) fn assert_server_not_found(env: &TestEnv, server: &str) -> CommandOutput {
    let error = env
        .run_with_engine(async |engine, _| engine.find_server_entry(server).err())
        .unwrap();
    assert_matches!(&error, ServerEntryError::NotFound { name, .. } if name == server);
    env.run_command(&["tools", server])
        .assert_exit_code(2)
        .assert_stderr_contains(&error.to_string())
}

/// Returns the error of connecting to `server` without user interaction.
///
/// It connects a second time with the `tools` command, which must print the same error and exit
/// with `expected_exit_code`.
#[track_caller]
pub(super) fn expect_connect_error(
    env: &TestEnv,
    server: &str,
    expected_exit_code: i32,
) -> ConnectError {
    let result = env.run_with_engine(async |engine, events| {
        let entry = engine.find_server_entry(server).unwrap();
        let connection = engine.open_connection(entry, ServerOverrides::default());
        // Dropping an interaction declines it.
        let discard_events = async { while events.recv().await.is_some() {} };
        tokio::select! {
            result = connection.connect() => result,
            _ = timeout(TIMEOUT, discard_events) => panic!("connecting to {server} timed out"),
        }
    });
    let error = result.unwrap_err();
    env.run_command(&["tools", server])
        .assert_exit_code(expected_exit_code)
        .assert_stderr_contains(&error.to_string());
    error
}

/// Like [`expect_connect_error`], for a server whose settings are invalid.
#[track_caller]
pub(super) fn expect_config_error(env: &TestEnv, server: &str) -> ConfigError {
    match expect_connect_error(env, server, 2) {
        ConnectError::Config(error) => error,
        error => panic!("expected a config error, got {error:?}"),
    }
}

/// Like [`expect_connect_error`], for a server that fails a request of the handshake.
#[track_caller]
pub(super) fn expect_handshake_error(env: &TestEnv, server: &str) -> RequestError {
    match expect_connect_error(env, server, 3) {
        ConnectError::Handshake { source, .. } => source,
        error => panic!("expected a handshake error, got {error:?}"),
    }
}
