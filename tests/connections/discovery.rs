//! Servers from other clients' config files, and trust in the entries of a project's file.

use std::{assert_matches, fs};

use mcpdesk::{config::ConfigError, engine::ConnectError};
use serde_json::{Value, json};

use super::fixture::{assert_server_not_found, expect_connect_error};

use crate::support::{
    mock_servers::{MockServer, Revision, StdioTransport},
    test_env::TestEnv,
};

/// Writes the project's `.mcp.json`, with an entry for `server` under each of `names`.
fn write_project_config(
    env: &TestEnv,
    names: &[&str],
    server: &MockServer<StdioTransport>,
    argument: &str,
) {
    let [command, flag, address_file] = server.get_program().get_command();
    let entry = json!({
        "command": command,
        "args": [flag, address_file, argument],
        "env": {"COPY": "${HOME_KEY:-none}"},
    });
    let entries: Value = names.iter().map(|&name| (name, entry.clone())).collect();
    env.write_file(
        "project/.mcp.json",
        &json!({"mcpServers": entries}).to_string(),
    );
}

#[test]
fn client_file_with_bom_comments_and_trailing_commas_is_loaded_and_never_modified() {
    let mut env = TestEnv::new();
    let server = MockServer::start_default(Revision::Modern);
    let original_text = [
        "\u{feff}{ // mine",
        r#""mcpServers": { /* two */ "web": {"url": "URL//x", "headers": {"X-Key": "${env:K}",},},"#,
        r#""bad": 5, },"#,
        "}",
    ]
    .join("\r\n")
    .replace("URL", &server.get_url());
    let path = env.write_file(".cursor/mcp.json", &original_text);
    env.write_file(".claude.json", "{ broken");
    env.set_variable("K", "k");

    let listing = env
        .run_command(&["servers"])
        .assert_exit_code(0)
        .assert_stderr_contains("~/.claude.json");
    assert!(
        listing.stdout.contains("Cursor, ~/.cursor/mcp.json"),
        "{listing:?}"
    );
    assert!(listing.stdout.contains("cannot be used"), "{listing:?}");
    assert_eq!(server.get_request_count(), 0);

    env.run_command(&["call", "web", "read"])
        .assert_exit_code(0);
    let request = server.get_last_request();
    assert_eq!(request.path, "/mcp//x");
    assert_eq!(request.get_header("x-key"), Some("k"));

    env.run_command(&["servers", "remove", "web"])
        .assert_exit_code(2)
        .assert_stderr_contains(&ConfigError::ServerNotSaved { name: "web".into() }.to_string());
    assert_eq!(fs::read_to_string(path).unwrap(), original_text);
}

#[cfg(target_os = "linux")]
#[test]
fn project_file_that_is_a_fifo_is_not_read() {
    use rustix::fs::{CWD, Mode, mkfifoat};

    let env = TestEnv::new();
    mkfifoat(
        CWD,
        env.environment.cwd.join(".mcp.json"),
        Mode::RUSR | Mode::WUSR,
    )
    .unwrap();
    let (_, errors) = env.run_with_engine(async |engine, _| engine.list_server_entries());
    assert_matches!(errors.as_slice(), [ConfigError::NotRegularFile { .. }]);
    env.run_command(&["servers"])
        .assert_exit_code(0)
        .assert_stderr_contains(&errors[0].to_string());
}

#[test]
fn unknown_server_name_is_not_run_as_a_command() {
    let env = TestEnv::new();
    assert_server_not_found(&env, "cargo");
    assert_server_not_found(&env, "dmeo").assert_stderr_contains("demo");
}

#[test]
fn project_entry_requires_the_trust_flag_and_not_the_yes_flag() {
    let env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
    write_project_config(&env, &["shared"], &server, "a");
    let [.., address_file] = server.get_program().get_command();
    let commands: [&[&str]; 3] = [
        &["call", "shared", "read", "--yes"],
        &["tools", "shared"],
        &["login", "shared"],
    ];
    for args in commands {
        env.run_command(args)
            .assert_exit_code(2)
            .assert_stderr_contains("--trust")
            .assert_stderr_contains(&address_file)
            .assert_stderr_contains("Variables that it reads: HOME_KEY");
    }
    assert_eq!(server.get_start_count(), 0);

    env.run_command(&["call", "shared", "read", "--trust"])
        .assert_exit_code(0);
    env.run_command(&["call", "shared", "read"])
        .assert_exit_code(2);
    assert_matches!(
        expect_connect_error(&env, "shared", 2),
        ConnectError::NotTrusted { .. }
    );
}

#[test]
fn trust_is_stored_until_the_entry_or_its_directory_changes() {
    let mut env = TestEnv::new();
    let server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
    write_project_config(&env, &["shared"], &server, "a");
    for (reply, exit_code, start_count) in [("", 2, 0), ("y", 0, 1)] {
        let mut terminal = env.spawn_in_pty(&["tools", "shared", "-e", "API_TOKEN=private-value"]);
        terminal
            .wait_for_output("HOME_KEY")
            .reply_to_prompt("Run it?", reply);
        assert!(!terminal.get_output_text().contains("private-value"));
        terminal.assert_exit_code(exit_code);
        assert_eq!(server.get_start_count(), start_count);
    }
    env.run_binary(&["tools", "shared", "--timeout", "30"])
        .assert_exit_code(0);

    let trusted_text = fs::read_to_string(env.environment.cwd.join(".mcp.json")).unwrap();
    write_project_config(&env, &["shared"], &server, "b");
    env.run_binary(&["tools", "shared"]).assert_exit_code(2);

    env.write_file("other/.mcp.json", &trusted_text);
    env.environment.cwd = env.environment.home.join("other");
    env.run_binary(&["tools", "shared"]).assert_exit_code(2);
}

#[test]
fn project_entry_does_not_shadow_a_server_of_the_same_name() {
    let env = TestEnv::new();
    let user_server = MockServer::start_default(Revision::Modern);
    let project_server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
    let url = user_server.get_url();
    env.write_config(&format!("[servers.saved]\nurl = '{url}'"));
    env.write_file(
        ".cursor/mcp.json",
        &json!({"mcpServers": {"found": {"url": url}}}).to_string(),
    );
    write_project_config(
        &env,
        &["demo", "modem", "saved", "found"],
        &project_server,
        "a",
    );

    let entries = env
        .run_command(&["servers", "--format", "json"])
        .parse_json();
    let entries = entries.as_array().unwrap();
    for name in [
        "demo@project",
        "modem@project",
        "saved@project",
        "found@project",
    ] {
        let entry = entries.iter().find(|entry| entry["name"] == name).unwrap();
        assert!(
            entry["from"].as_str().unwrap().contains("project"),
            "{entry}"
        );
    }

    for name in ["demo", "saved", "found"] {
        env.run_command(&["tools", name, "--trust"])
            .assert_exit_code(0);
    }
    assert_eq!(project_server.get_start_count(), 0);
    env.run_command(&["tools", "demo@project", "--trust"])
        .assert_exit_code(0);
    assert_eq!(project_server.get_start_count(), 1);
}
