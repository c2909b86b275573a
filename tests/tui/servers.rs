//! Selecting, adding, trusting and signing in to servers, and connection failures.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use mcpdesk::config::ServerOverrides;
use serde_json::json;

use super::harness::{QUIET_PERIOD, TuiHarness};
use crate::{
    cli::fixture::{assert_contains, assert_not_contains, build_read_tool},
    support::{
        browser::get_redirect_url,
        mock_program::MockProgram,
        mock_servers::{
            MockServer, Modem, Moderne, Revision, StdioResponse, build_notification, build_request,
            build_structured_result,
        },
        test_env::TestEnv,
    },
};

fn start_ping_server() -> MockServer {
    let tools = json!([build_read_tool("ping", json!({}))]);
    MockServer::start_with_tools(tools, |_, _| build_structured_result(json!({"pong": 1})))
}

#[test]
fn connection_failure_shows_step_exit_code_and_stderr_and_is_retried() {
    let env = TestEnv::new();
    let program = MockProgram::new(&env, |process| {
        process.write_stderr("missing key\n");
        process.exit(3);
    });
    let mut tui = TuiHarness::launch(
        &env,
        Some(&program.get_command_line()),
        ServerOverrides::default(),
    )
    .with_wide_screen();
    tui.wait_for_text("connecting: the server exited with code 3")
        .wait_for_text("Enter tries again")
        .send_keys("5")
        .wait_for_text("stderr missing key");
    let start_count = program.get_start_count();

    tui.send_keys("1<enter>")
        .wait_for_text("Connecting")
        .wait_for_text("Not connected");

    assert!(program.get_start_count() > start_count);
}

#[test]
fn server_is_added_in_picker_and_calls_on_previous_server_continue() {
    let env = TestEnv::new();
    let server = start_ping_server();
    let mut tui = TuiHarness::launch_server_picker(&env);
    tui.wait_for_text("modem")
        .wait_for_text("moderne")
        .send_keys("demo<enter>")
        .wait_for_text("reindex")
        .open_tool("reindex")
        .send_keys("600<ctrl-r>")
        .wait_for_text("shard");

    tui.send_keys("<ctrl-s>add a<enter>")
        .paste_text(&server.get_url())
        .send_keys("<enter>X-Api-Key: CANARY-71c0ffee")
        .assert_text_absent("CANARY")
        .send_keys("<enter>added<enter>")
        .wait_for_text("added ●")
        .send_keys("<ctrl-r>")
        .wait_for_text("pong: 1");

    tui.send_keys("<ctrl-s>demo<enter>")
        .wait_for_text("#1 reindex")
        .wait_for_text("shard");
    let config = fs::read_to_string(env.environment.get_config_file()).unwrap();
    assert_contains(&config, "[servers.added]");
    assert_not_contains(&config, "CANARY");
}

#[test]
fn project_entry_is_displayed_in_full_and_runs_only_when_trusted() {
    let env = TestEnv::new();
    let program = MockProgram::new(&env, |_| {});
    let [command, args @ ..] = program.get_command();
    let entry = json!({"command": command, "args": args, "env": {"A": "${SOME_TOKEN:-none}"}});
    env.write_file(
        "project/.mcp.json",
        &json!({"mcpServers": {"shared": entry}}).to_string(),
    );
    let mut tui = TuiHarness::launch_server_picker(&env).with_wide_screen();

    tui.send_keys("shared<enter>")
        .wait_for_text("command = ")
        .wait_for_text(&args[0])
        .wait_for_text("it reads: SOME_TOKEN")
        .send_keys("<enter>n")
        .wait_for_text("has not been");
    assert_eq!(program.get_start_count(), 0);

    tui.send_keys("<enter>")
        .wait_for_text("trust and run")
        .send_keys("y")
        .wait_until("the program to start", |_| program.get_start_count() > 0);
}

#[test]
fn sign_in_uses_selected_scopes_and_pasted_redirect_url() {
    let env = TestEnv::new();
    let modem = Modem::start_with_oauth();
    let mut tui = TuiHarness::launch(&env, Some(&modem.get_url()), ServerOverrides::default())
        .with_wide_screen();
    tui.wait_for_text("only data:read")
        .send_keys("only data<enter>")
        .wait_for_text("/authorize?")
        .send_keys("<ctrl-y>");

    let redirect_url = get_redirect_url(tui.get_copied_text());

    tui.paste_text(&redirect_url)
        .send_keys("<enter>")
        .wait_for_text("Tools 3")
        .send_keys("<ctrl-p>instructions<enter>")
        .wait_for_text("granted: data:read");
}

#[test]
fn built_in_entry_prompts_for_inputs_once_and_sends_its_headers() {
    let env = TestEnv::new();
    let moderne = Moderne::start();
    let profile = format!(
        "server.url = '{}?tenant=${{input:tenant}}'",
        moderne.get_url()
    );
    env.write_file(".config/mcpdesk/profiles/moderne.toml", &profile);
    let mut tui = TuiHarness::launch_server_picker(&env);
    tui.send_keys("moderne<enter>")
        .wait_for_text("Tenant subdomain")
        .send_keys("acme<enter>")
        .wait_for_text("access token")
        .paste_text(Moderne::TOKEN)
        .assert_text_absent(Moderne::TOKEN)
        .send_keys("<enter>")
        .wait_for_text("Tools 16");

    tui.send_keys("5/authorization<enter>g")
        .wait_for_text("authorization: [hidden]")
        .wait_for_text("x-moderne-platform-version: v2");
    assert_eq!(moderne.get_requests()[0].query, "tenant=acme");

    // A second instance connects without prompting.
    TuiHarness::open(&env, "moderne");
}

#[test]
fn removed_tool_and_elicitation_do_not_redirect_form_input() {
    let env = TestEnv::new();
    let first_tool = build_read_tool("first", json!({"text": "string"}));
    let second_tool = build_read_tool("second", json!({"text": "string"}));
    // A call removes `second` from the list, and starts an elicitation with a three-line message.
    let server = MockServer::new_stdio(&env, Revision::Legacy, move |request| {
        match (request.method.as_str(), request.method_index) {
            ("tools/list", 0) => {
                Some(request.respond_with_result(json!({"tools": [first_tool, second_tool]})))
            }
            ("tools/list", _) => Some(request.respond_with_result(json!({"tools": [first_tool]}))),
            ("tools/call", _) => {
                request.send_message(&build_notification("tools/list_changed", json!({})));
                let params = json!({
                    "message": "one\ntwo\nthird line",
                    "requestedSchema": {"type": "object"},
                });
                Some(StdioResponse::Message(build_request(
                    "q",
                    "elicitation/create",
                    params,
                )))
            }
            _ => None,
        }
    });

    TuiHarness::open(&env, &server.get_target())
        .send_keys("<ctrl-r>")
        .open_tool("second")
        .send_keys("for second")
        .wait_for_text("has stopped listing second")
        .wait_for_text("third line")
        .send_keys("<f4> only")
        .wait_for_text("┏ second")
        .wait_for_text("for second only");
}

#[test]
fn rerun_is_discarded_when_connection_fails() {
    let env = TestEnv::new();
    let server = start_ping_server();
    env.write_config(&format!(
        "[servers.s]\nurl = '{}'\nenv_file = 'required.env'",
        server.get_url()
    ));
    let env_file = env.write_file("project/required.env", "");
    env.run_command(&["call", "s", "ping"]).assert_exit_code(0);
    fs::remove_file(&env_file).unwrap();
    let mut tui = TuiHarness::launch_server_picker(&env);
    tui.send_keys("<esc>4")
        .wait_for_text("1 call")
        .send_keys("<ctrl-r>")
        .wait_for_text("Not connected");

    fs::write(&env_file, "").unwrap();
    tui.send_keys("<enter>")
        .wait_for_text("Tools 1")
        .assert_text_absent("Calls");

    assert_eq!(server.get_calls().len(), 1);
}

#[test]
fn server_added_under_name_of_open_server_replaces_it() {
    let env = TestEnv::new();
    let server = start_ping_server();
    let mut tui = TuiHarness::open(&env, "demo").with_wide_screen();

    tui.send_keys("<ctrl-s>add a<enter>")
        .paste_text(&server.get_url())
        .send_keys("<enter><enter>demo<enter>")
        .wait_for_text("ping · read-only")
        .assert_text_absent("search_tickets")
        .send_keys("<ctrl-r>")
        .wait_for_text("pong: 1");

    let screen = tui
        .send_keys("<ctrl-s>")
        .wait_for_text("Add a server")
        .get_text();
    let open_entries: Vec<&str> = screen
        .lines()
        .filter(|line| line.contains("open · "))
        .collect();
    assert_eq!(open_entries.len(), 1, "{screen}");
    assert_contains(open_entries[0], &server.get_url());
    assert_eq!(screen.matches("┃ demo ").count(), 1, "{screen}");
}

#[test]
fn palette_finds_reconnect_action_by_restart_and_reconnect() {
    for query in ["restart", "reconnect"] {
        let env = TestEnv::new();
        let server = MockServer::new_stdio(&env, Revision::Legacy, |_| None);
        let mut tui = TuiHarness::open(&env, &server.get_target());
        let start_count = server.get_start_count();

        tui.send_keys(&format!("<ctrl-p>{query}<enter>"))
            .wait_until("a second handshake", |_| {
                server.count_messages("initialize") == 2
            });

        assert_eq!(server.get_start_count(), start_count + 1, "{query}");
    }
}

/// Starts a server that completes every argument with `value`, once `response_lock` is free.
fn start_completion_server(value: &'static str, response_lock: Arc<Mutex<()>>) -> MockServer {
    MockServer::start_with_method_handler(Revision::Legacy, "completion/complete", move |request| {
        drop(response_lock.lock());
        request.respond_with_result(json!({"completion": {"values": [value]}}))
    })
}

#[test]
fn late_completions_are_not_suggested_for_another_server() {
    let env = TestEnv::new();
    let response_lock = Arc::new(Mutex::new(()));
    let slow_server = start_completion_server("slow-value", Arc::clone(&response_lock));
    let fast_server = start_completion_server("fast-value", Arc::default());
    env.write_config(&format!(
        "servers.slow.url = '{}'\nservers.fast.url = '{}'",
        slow_server.get_url(),
        fast_server.get_url()
    ));
    let response_guard = response_lock.lock().unwrap();
    let mut tui = TuiHarness::open(&env, "slow");
    tui.send_keys("3")
        .wait_for_text("greet")
        .send_keys("<enter><ctrl-o>")
        .wait_until("the completion request", |_| {
            slow_server.count_messages("completion/complete") == 1
        });
    tui.send_keys("<esc><ctrl-s>fast<enter>")
        .wait_for_text("fast ●")
        .send_keys("3")
        .wait_for_text("greet")
        .send_keys("<enter><ctrl-o>")
        .wait_for_text("fast-value");

    drop(response_guard);

    tui.process_events_for(QUIET_PERIOD)
        .assert_text_absent("slow-value")
        .wait_for_text("fast-value");
}
