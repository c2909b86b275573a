//! The `${input:…}` values of a server entry: prompting, storing, and passing them as variables.

use std::assert_matches;

use mcpdesk::engine::{ConnectError, SignInError};

use super::fixture::{create_env_with_builtin_url, expect_connect_error};
use crate::support::{files::find_files_containing, mock_servers::Moderne, test_env::TestEnv};

/// Starts the mock service behind the built-in entry, with the tenant input in the query string.
fn start_moderne() -> (TestEnv, Moderne) {
    let moderne = Moderne::start();
    let url = format!("{}?tenant=${{input:tenant}}", moderne.get_url());
    (create_env_with_builtin_url("moderne", &url), moderne)
}

/// Runs `login` on a terminal with these replies, and returns everything that it printed.
#[track_caller]
fn log_in(env: &TestEnv, tenant: &str, token: &str, expected_exit_code: u32) -> String {
    let mut terminal = env.spawn_in_pty(&["login", "moderne"]);
    terminal
        .reply_to_prompt("Tenant", tenant)
        .reply_to_prompt("access token: ", token)
        .assert_exit_code(expected_exit_code);
    terminal.get_output_text()
}

#[track_caller]
fn assert_tenant_is_required(env: &TestEnv) {
    assert_matches!(
        expect_connect_error(env, "moderne", 3),
        ConnectError::SignIn(SignInError::InputRequired { login_command, variable, .. })
            if login_command == "`mcpdesk login moderne`" && variable == "MCPDESK_MODERNE_TENANT"
    );
}

#[test]
fn login_stores_inputs_until_logout_and_does_not_echo_a_secret() {
    let (env, moderne) = start_moderne();
    assert_tenant_is_required(&env);

    let output = log_in(&env, "acme", Moderne::TOKEN, 0);
    assert!(output.contains("Connected to moderne"), "{output}");
    assert!(!output.contains(Moderne::TOKEN), "{output}");
    env.run_command(&["tools", "moderne"]).assert_exit_code(0);
    for request in moderne.get_requests() {
        assert_eq!(request.query, "tenant=acme");
    }
    assert_eq!(moderne.get_violations(), [""; 0]);
    assert!(env.is_only_in_credential_store(Moderne::TOKEN));

    env.run_command(&["logout", "moderne"])
        .assert_exit_code(0)
        .assert_stderr_contains("Signed out");
    assert_tenant_is_required(&env);
}

#[test]
fn second_login_replaces_a_wrong_input_and_keeps_one_left_empty() {
    let (env, _moderne) = start_moderne();
    let output = log_in(&env, "acme", "wrong", 3);
    assert!(output.contains("To enter its values again"), "{output}");
    let output = log_in(&env, "", Moderne::TOKEN, 0);
    assert!(output.contains("Connected"), "{output}");
}

#[test]
fn inputs_from_variables_are_validated_and_not_stored() {
    let (mut env, moderne) = start_moderne();
    env.set_variable("MCPDESK_MODERNE_TOKEN", Moderne::TOKEN);
    env.set_variable("MCPDESK_MODERNE_TENANT", "a/b");
    assert_matches!(
        expect_connect_error(&env, "moderne", 3),
        ConnectError::SignIn(SignInError::InputMismatch { .. })
    );
    assert!(moderne.get_requests().is_empty());

    env.set_variable("MCPDESK_MODERNE_TENANT", "acme");
    env.run_command(&["tools", "moderne"]).assert_exit_code(0);
    assert_eq!(
        find_files_containing(&env.environment.home, Moderne::TOKEN),
        [""; 0]
    );
}
