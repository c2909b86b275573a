//! Servers saved in `config.toml`, their variables, and their credentials.

use std::{assert_matches, fs};

use mcpdesk::{
    config::{ConfigError, ResolveError},
    engine::ServerEntryError,
};
use serde_json::json;

use super::fixture::{assert_server_not_found, expect_config_error};
use crate::support::{
    files::find_files_containing,
    mock_servers::{MockServer, Revision},
    test_env::TestEnv,
};

const API_KEY: &str = "key-5e1f0a77c3";

fn read_config(env: &TestEnv) -> String {
    fs::read_to_string(env.environment.get_config_file()).unwrap()
}

#[test]
fn credentials_of_an_added_url_are_stored_and_deleted_with_the_server() {
    let env = TestEnv::new();
    let server = MockServer::start_default(Revision::Modern);
    let query = format!("token={API_KEY}-url&v=2");
    let url = format!("{}?{query}", server.get_url());
    let authorization = format!("Authorization: Bearer {API_KEY}");
    env.run_command(&[
        "servers",
        "add",
        "mine",
        &url,
        "-H",
        &authorization,
        "-H",
        "X-Version: v2",
    ])
    .assert_exit_code(0);
    assert_eq!(server.get_request_count(), 0);
    assert!(env.is_only_in_credential_store(API_KEY));
    assert!(read_config(&env).contains("v2"));

    env.run_command(&["servers", "add", "mine", &url])
        .assert_exit_code(2)
        .assert_stderr_contains(
            &ConfigError::DuplicateServer {
                name: "mine".into(),
            }
            .to_string(),
        );
    env.run_command(&["login", "mine"]).assert_exit_code(0);
    env.run_command(&["call", "mine", "read"])
        .assert_exit_code(0);
    let request = server.get_last_request();
    assert_eq!(request.get_bearer_token(), Some(API_KEY));
    assert_eq!(request.query, query);

    env.run_command(&["servers", "remove", "mine"])
        .assert_exit_code(0);
    assert_eq!(
        find_files_containing(&env.environment.home, API_KEY),
        [""; 0]
    );
    assert_server_not_found(&env, "mine");
}

#[test]
fn removing_a_builtin_server_is_a_usage_error() {
    let env = TestEnv::new();
    let error = env
        .run_with_engine(async |engine, _| engine.remove_server("demo"))
        .unwrap_err();
    assert_matches!(&error, ServerEntryError::Config(ConfigError::ServerNotSaved { name }) if name == "demo");
    env.run_command(&["servers", "remove", "demo"])
        .assert_exit_code(2)
        .assert_stderr_contains(&error.to_string());
}

#[test]
fn added_command_gets_its_credentials_and_relative_paths_from_any_directory() {
    let mut env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
    let [executable, flag, address_file] = server.get_program().get_command();
    fs::copy(address_file, env.environment.cwd.join("address")).unwrap();
    let token = format!("{API_KEY}-1");
    let variable = format!("API_TOKEN={token}");
    let server_args = ["--api-key", API_KEY, "a b"];
    let add_args = [
        "servers",
        "add",
        "s",
        "-e",
        &variable,
        "--",
        &executable,
        &flag,
        "address",
    ];
    env.run_command(&[add_args.as_slice(), &server_args].concat())
        .assert_exit_code(0);
    assert!(env.is_only_in_credential_store(API_KEY));

    env.environment.cwd = env.environment.home.clone();
    env.run_command(&["tools", "s"]).assert_exit_code(0);
    let process = server.get_program().wait_for_process(0);
    assert_eq!(process.get_variable("API_TOKEN"), Some(token.as_str()));
    assert_eq!(process.get_args(), server_args);
}

#[test]
fn placeholder_is_resolved_at_connect_time_and_fails_only_its_server() {
    let mut env = TestEnv::new();
    let server = MockServer::start_default(Revision::Modern);
    let url = server.get_url();
    env.run_command(&["servers", "add", "keyed", &url, "-H", "X-Key: ${DEMO_KEY}"])
        .assert_exit_code(0);
    env.run_command(&["servers", "add", "open", &url])
        .assert_exit_code(0);
    assert_matches!(
        expect_config_error(&env, "keyed"),
        ConfigError::Resolve { source: ResolveError::UnsetVariable { name }, .. } if name == "DEMO_KEY"
    );
    assert_eq!(server.get_request_count(), 0);
    env.run_command(&["tools", "open"]).assert_exit_code(0);

    env.set_variable("DEMO_KEY", API_KEY);
    env.run_command(&["tools", "keyed"]).assert_exit_code(0);
    assert_eq!(server.get_last_request().get_header("x-key"), Some(API_KEY));
}

/// Saves `entry` as a server, asserts that only that server is unusable, and returns its error.
fn get_entry_error(entry: &str) -> ConfigError {
    let env = TestEnv::new();
    env.write_config(&format!("\u{feff}[servers.bad]\r\n{entry}"));
    let error = expect_config_error(&env, "bad");
    env.run_command(&["tools", "demo"]).assert_exit_code(0);
    error
}

#[test]
fn entry_with_an_unknown_key_is_rejected_with_the_key() {
    assert_matches!(
        get_entry_error("comand = 'x'"),
        ConfigError::InvalidServerEntry { name, message }
            if name == "bad" && message.contains("unknown field `comand`")
    );
}

#[test]
fn entry_with_an_invalid_value_is_rejected_with_the_cause() {
    let cases = [
        ("", ResolveError::AmbiguousTransport),
        (
            "url = 'localhost:1/mcp'",
            ResolveError::UnsupportedUrlScheme,
        ),
        (
            "command = 'unused'\ntimeout = -1",
            ResolveError::InvalidTimeout {
                key: "timeout",
                seconds: -1.0,
            },
        ),
    ];
    for (entry, source) in cases {
        assert_eq!(
            get_entry_error(entry),
            ConfigError::Resolve {
                server_name: "bad".into(),
                source
            }
        );
    }
}

#[test]
fn unparsable_config_keeps_other_servers_usable_and_its_names_reserved() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
    let invalid_config = format!("[servers.mine]\nheaders.X-Key = '{API_KEY}");
    env.write_config(&invalid_config);
    let [command, args @ ..] = server.get_program().get_command();
    let project_config = json!({"mcpServers": {"mine": {"command": command, "args": args}}});
    env.write_file("project/.mcp.json", &project_config.to_string());

    env.run_command(&["tools", "demo"])
        .assert_exit_code(0)
        .assert_stderr_contains("config.toml, line 2");
    let output = env
        .run_command(&["tools", "mine", "--trust"])
        .assert_exit_code(2)
        .assert_stderr_contains("config.toml, line 2");
    assert!(!output.stderr.contains(API_KEY), "{output:?}");

    let listing = env
        .run_command(&["servers", "--format", "json"])
        .assert_exit_code(0);
    let names = listing.parse_column("name");
    assert!(
        names.contains(&"mine@project".into()) && names.contains(&"demo".into()),
        "{names:?}"
    );

    env.run_command(&["servers", "add", "more", &server.get_target()])
        .assert_exit_code(2);
    assert_eq!(server.get_start_count(), 0);
    assert_eq!(read_config(&env), invalid_config);
}
