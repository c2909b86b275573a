//! OAuth sign-in, token refresh and step-up authorization, against the mock Modem service.

use std::{
    assert_matches, fs,
    os::unix::fs::PermissionsExt,
    process::{Child, Stdio},
    time::Duration,
};

use mcpdesk::{
    engine::{ConnectError, Interaction, InteractionKind, InteractionReply, SignInError},
    model::RequestKind,
};
use rustix::process::{Pid, Signal, kill_process};

use super::fixture::{create_env_with_builtin_url, expect_connect_error};
use crate::support::{
    browser::{LoginProcess, authorize_in_browser, find_authorization_url, get_redirect_url},
    engine_harness::EngineHarness,
    files::list_files,
    mock_program::MockProgram,
    mock_servers::{HttpResponse, MockServer, Modem, Revision},
    test_env::{CommandOutput, TestEnv},
    wait::wait_until,
};

/// Starts the mock service behind the built-in entry `modem`.
fn start_oauth_server() -> (TestEnv, Modem) {
    let modem = Modem::start_with_oauth();
    (
        create_env_with_builtin_url("modem", &modem.get_url()),
        modem,
    )
}

fn start_and_sign_in(login_flags: &[&str]) -> (TestEnv, Modem) {
    let (env, modem) = start_oauth_server();
    log_in(&env, &[&["modem"], login_flags].concat()).assert_exit_code(0);
    (env, modem)
}

fn log_in(env: &TestEnv, args: &[&str]) -> CommandOutput {
    LoginProcess::start(env, args).complete_in_browser()
}

#[track_caller]
fn list_tool_names(env: &TestEnv) -> Vec<String> {
    env.run_command(&["tools", "modem", "--format", "json"])
        .assert_exit_code(0)
        .parse_column("name")
}

fn spawn_tools_command(env: &TestEnv) -> Child {
    env.build_binary_command(&["tools", "modem"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
}

#[track_caller]
fn get_authorization_url(interaction: &Interaction) -> &str {
    match &interaction.kind {
        InteractionKind::SignIn(url) => url,
        kind => panic!("expected a sign-in interaction, got {kind:?}"),
    }
}

#[track_caller]
fn assert_no_violations(modem: &Modem) {
    assert_eq!(modem.get_violations(), [""; 0]);
}

#[track_caller]
fn assert_login_is_required(env: &TestEnv) {
    assert_matches!(
        expect_connect_error(env, "modem", 3),
        ConnectError::SignIn(SignInError::NotInteractive { login_command, .. })
            if login_command == "`mcpdesk login modem`"
    );
}

#[test]
fn login_stores_tokens_privately_until_logout() {
    let (env, modem) = start_oauth_server();
    assert_login_is_required(&env);
    assert!(
        modem
            .get_requests()
            .iter()
            .all(|request| request.path == "/mcp")
    );

    log_in(&env, &["modem"])
        .assert_exit_code(0)
        .assert_stderr_contains("Granted: data:read agent:invoke offline_access");
    assert!(list_tool_names(&env).contains(&"merge_topics".into()));
    for token in modem.get_issued_tokens() {
        assert!(env.is_only_in_credential_store(&token));
    }
    let store_directory = env.environment.get_data_directory().join("credentials");
    for path in list_files(&store_directory)
        .into_iter()
        .chain([store_directory])
    {
        let mode = fs::metadata(&path).unwrap().permissions().mode();
        assert_eq!(
            mode & 0o077,
            0,
            "{} is accessible to other users",
            path.display()
        );
    }

    env.run_command(&["logout", "modem"])
        .assert_exit_code(0)
        .assert_stderr_contains("Signed out");
    assert!(!env.is_only_in_credential_store(&modem.get_issued_tokens()[0]));
    assert_login_is_required(&env);
    env.run_command(&["logout", "modem"])
        .assert_exit_code(0)
        .assert_stderr_contains("Nothing was stored");
    assert_eq!(modem.get_sign_in_count(), 1);
    assert_no_violations(&modem);
}

#[test]
fn scope_flag_limits_the_tools_and_its_token_is_still_refreshed() {
    let (env, modem) = start_and_sign_in(&["--scope", "data:read"]);
    let mut names = list_tool_names(&env);
    names.sort();
    assert_eq!(names, ["modem_docs", "modem_skills", "search_modem"]);

    modem.expire_access_tokens();
    assert_eq!(list_tool_names(&env).len(), 3);
}

#[test]
fn browser_is_opened_with_the_printed_authorization_url() {
    let (mut env, _modem) = start_oauth_server();
    let browser = MockProgram::new(&env, |_| {});
    env.set_variable("BROWSER", &browser.get_command_line());
    let login = LoginProcess::start(&env, &["modem"]);
    assert_eq!(
        browser.wait_for_process(0).get_args(),
        [login.authorization_url.as_str()]
    );
}

#[test]
fn expired_token_is_refreshed_and_the_call_runs_once() {
    let (env, modem) = start_and_sign_in(&[]);
    let mut harness = EngineHarness::connect(&env, "modem");
    for round in 1..=2 {
        modem.expire_access_tokens();
        assert!(harness.call_tool("modem_skills").state.status.is_success());
        assert_eq!(modem.get_refresh_count(), round);
        assert_eq!(modem.get_calls().len(), round);
    }
    let wire_log_text = harness.get_wire_log_text();
    for token in modem.get_issued_tokens() {
        assert!(!wire_log_text.contains(&token), "{wire_log_text}");
    }
    assert_eq!(modem.get_sign_in_count(), 1);
    assert_no_violations(&modem);
}

#[test]
fn revoked_grant_requires_a_new_login() {
    let (env, modem) = start_and_sign_in(&[]);
    modem.revoke_grants();
    assert_login_is_required(&env);
}

#[test]
fn concurrent_processes_refresh_a_rotating_token_once() {
    let (env, modem) = start_and_sign_in(&[]);
    let mut harness = EngineHarness::connect(&env, "modem");
    for round in 1..=3 {
        modem.expire_access_tokens();
        let processes: Vec<Child> = (0..4).map(|_| spawn_tools_command(&env)).collect();
        for mut process in processes {
            assert!(process.wait().unwrap().success());
        }
        assert!(harness.call_tool("modem_skills").state.status.is_success());
        assert_eq!(modem.get_refresh_count(), round);
    }
    assert_eq!(modem.get_sign_in_count(), 1);
    assert_no_violations(&modem);
}

#[test]
fn interrupt_during_a_refresh_keeps_the_rotated_token() {
    let (env, modem) = start_and_sign_in(&[]);
    modem.set_oauth_options(|options| options.refresh_delay = Duration::from_millis(400));
    modem.expire_access_tokens();
    let mut process = spawn_tools_command(&env);
    wait_until("the refresh request", || {
        modem
            .get_requests()
            .iter()
            .any(|request| request.get_param("refresh_token").is_some())
    });
    kill_process(Pid::from_child(&process), Signal::INT).unwrap();
    process.wait().unwrap();

    assert_ne!(list_tool_names(&env), [""; 0]);
    assert_eq!(modem.get_refresh_count(), 1);
    assert_no_violations(&modem);
}

#[test]
fn concurrent_unauthorized_calls_share_one_sign_in() {
    let (env, modem) = start_and_sign_in(&[]);
    let url = modem.get_url();
    env.write_config(&format!(
        "[servers.m]\nurl = '{url}'\noauth.scopes = ['data:read']"
    ));
    let mut harness = EngineHarness::connect(&env, "m");
    modem.revoke_grants();

    let call_ids: Vec<_> = (0..3).map(|_| harness.start_call("modem_skills")).collect();
    let interaction = harness.wait_for_interaction();
    authorize_in_browser(get_authorization_url(&interaction));
    for call_id in call_ids {
        assert!(harness.wait_for_call(call_id).state.status.is_success());
    }
    assert_eq!(modem.get_sign_in_count(), 2);
}

#[test]
fn pasted_redirect_is_accepted_only_with_the_matching_state() {
    let (mut env, modem) = start_oauth_server();
    env.environment.variables.remove("BROWSER");
    env.set_variable("SSH_CONNECTION", "remote");

    let login = LoginProcess::start(&env, &["modem"]);
    let forged_url = get_redirect_url(&login.authorization_url).replace("state=", "state=x");
    login
        .paste_redirect(&forged_url)
        .assert_exit_code(3)
        .assert_stderr_contains("state does not match");
    LoginProcess::start(&env, &["modem"])
        .paste_redirect("code-1")
        .assert_exit_code(3)
        .assert_stderr_contains("not a URL");
    assert_eq!(modem.get_sign_in_count(), 0);

    let login = LoginProcess::start(&env, &["modem"]);
    let redirect_url = get_redirect_url(&login.authorization_url);
    login
        .paste_redirect(&format!("\n  {redirect_url} "))
        .assert_exit_code(0)
        .assert_stderr_contains("Signed in");
}

#[test]
fn denied_login_reports_the_error_code_and_keeps_the_previous_grant() {
    let (env, modem) = start_and_sign_in(&[]);
    modem.set_oauth_options(|options| options.denies_consent = true);
    log_in(&env, &["modem"])
        .assert_exit_code(3)
        .assert_stderr_contains("access_denied");
    assert_ne!(list_tool_names(&env), [""; 0]);
}

#[test]
fn step_up_keeps_the_granted_scopes_and_reloads_the_tools() {
    let (env, modem) = start_and_sign_in(&["--scope", "data:read"]);
    modem.set_oauth_options(|options| options.requires_step_up = true);
    env.run_command(&["call", "modem", "modem_agent_get_run", "--no-validate"])
        .assert_exit_code(3)
        .assert_stderr_contains(
            "`mcpdesk login modem --scope data:read --scope offline_access --scope agent:invoke`",
        );

    let mut harness = EngineHarness::connect(&env, "modem");
    let call_id = harness.start_call("modem_agent_get_run");
    let interaction = harness.wait_for_interaction();
    authorize_in_browser(get_authorization_url(&interaction));
    harness.wait_for_call(call_id);
    assert_eq!(modem.get_calls().len(), 1);
    assert_eq!(
        harness.connection.get_server_info().scopes,
        ["data:read", "offline_access", "agent:invoke"]
    );
    harness.wait_for_entry(RequestKind::Tool, "merge_topics");
}

#[test]
fn interactive_sign_in_offers_the_scopes_and_can_be_cancelled() {
    let (env, modem) = start_oauth_server();
    let mut harness = EngineHarness::open(&env, "modem");
    let call_id = harness.start_call("modem_skills");
    let scope_selection = harness.wait_for_interaction();
    assert_matches!(
        &scope_selection.kind,
        InteractionKind::Scopes(scopes) if scopes == &["data:read", "agent:invoke", "offline_access"]
    );
    scope_selection.send_reply(InteractionReply::Text("data:read".into()));

    let sign_in = harness.wait_for_interaction();
    assert!(!get_authorization_url(&sign_in).contains("agent"));
    drop(sign_in);
    let reasons = harness
        .wait_for_call(call_id)
        .state
        .describe_reasons()
        .unwrap();
    assert!(reasons.contains("cancelled"), "{reasons}");
    assert_eq!(modem.get_sign_in_count(), 0);
}

#[test]
fn prompt_after_a_browser_sign_in_receives_the_next_input_line() {
    let (env, modem) = start_oauth_server();
    let mut terminal = env.spawn_in_pty(&[
        "call",
        "modem",
        "merge_topics",
        "--no-validate",
        "--args",
        "{}",
    ]);
    terminal
        .reply_to_prompt("Scopes to ask for", "")
        .wait_for_output("paste the");
    authorize_in_browser(find_authorization_url(&terminal.get_output_text()).unwrap());
    terminal
        .reply_to_prompt("Send it?", "y")
        .assert_exit_code(1);
    assert_eq!(modem.get_calls_to("merge_topics").len(), 1);
}

#[test]
fn login_without_a_challenge_stores_a_grant_that_an_open_connection_uses() {
    let (env, modem) = start_oauth_server();
    modem.set_oauth_options(|options| options.allows_anonymous_listing = true);
    let mut harness = EngineHarness::connect(&env, "modem");
    log_in(&env, &["modem"])
        .assert_exit_code(0)
        .assert_stderr_contains("Signed in");
    assert!(harness.call_tool("modem_skills").state.status.is_success());
    assert_eq!(modem.get_sign_in_count(), 1);
}

#[test]
fn login_with_an_api_key_header_signs_in_only_when_challenged() {
    let (env, modem) = start_oauth_server();
    modem.set_oauth_options(|options| options.allows_anonymous_listing = true);
    env.run_command(&["login", "modem", "-H", "X-Api-Key: k"])
        .assert_exit_code(0)
        .assert_stderr_contains("Connected");
    for request in modem.get_requests() {
        assert_eq!(request.path, "/mcp");
        assert_eq!(request.get_header("x-api-key"), Some("k"));
    }

    modem.set_oauth_options(|options| options.allows_anonymous_listing = false);
    log_in(&env, &["modem", "-H", "X-Api-Key: k"]).assert_exit_code(0);
    for request in modem.get_requests() {
        assert_eq!(
            request.get_header("x-api-key").is_some(),
            request.path == "/mcp",
            "{request:?}"
        );
    }
}

#[test]
fn rejected_authorization_header_is_not_replaced_by_the_stored_grant() {
    let (env, _modem) = start_and_sign_in(&[]);
    let output = env
        .run_command(&["tools", "modem", "-H", "Authorization: Bearer wrong"])
        .assert_exit_code(3)
        .assert_stderr_contains("HTTP 401");
    assert!(!output.stderr.contains("login"), "{output:?}");
}

#[test]
fn metadata_outside_the_well_known_paths_is_discovered() {
    let (env, modem) = start_oauth_server();
    modem.set_oauth_options(|options| options.has_custom_paths = true);
    log_in(&env, &["modem"]).assert_exit_code(0);
    modem.expire_access_tokens();
    assert_ne!(list_tool_names(&env), [""; 0]);
    assert_eq!(modem.get_refresh_count(), 1);
    assert_no_violations(&modem);
}

#[test]
fn server_without_dynamic_registration_requires_a_configured_client_id() {
    let (env, modem) = start_oauth_server();
    modem.set_oauth_options(|options| options.disables_registration = true);
    env.run_command(&["login", "modem"])
        .assert_exit_code(3)
        .assert_stderr_contains("oauth.client_id");
    for is_lenient in [false, true] {
        let oauth = format!("oauth = {{ client_id = 'by-hand', lenient_issuer = {is_lenient} }}");
        env.write_config(&format!(
            "[servers.manual]\nurl = '{}'\n{oauth}",
            modem.get_url()
        ));
        log_in(&env, &["manual"]).assert_exit_code(0);
    }
}

#[test]
fn authorization_server_without_pkce_is_rejected() {
    let (env, modem) = start_oauth_server();
    modem.set_oauth_options(|options| options.disables_pkce = true);
    env.run_command(&["login", "modem"])
        .assert_exit_code(3)
        .assert_stderr_contains("PKCE");
}

#[test]
fn login_without_oauth_metadata_suggests_an_api_key() {
    let server = MockServer::start(Revision::Legacy, |request| {
        let status = if request.get_http_request().path == "/mcp" {
            401
        } else {
            404
        };
        Some(HttpResponse::from_status(status))
    });
    TestEnv::new()
        .run_command(&["login", &server.get_url()])
        .assert_exit_code(3)
        .assert_stderr_contains("If it takes a key");
}
