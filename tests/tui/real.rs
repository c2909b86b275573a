//! The TUI on the MCP reference servers, which are installed in the directory `MCPDESK_NPM_BIN`.

use serde_json::json;

use super::harness::TuiHarness;
use crate::support::test_env::TestEnv;

const CTRL_R: &str = "\x12";
const CTRL_V: &str = "\x16";

fn get_server_path(name: &str) -> String {
    let bin_directory = std::env::var("MCPDESK_NPM_BIN").expect("MCPDESK_NPM_BIN");
    format!("{bin_directory}/mcp-server-{name}")
}

fn open_everything_server(env: &TestEnv) -> TuiHarness {
    env.write_config(&format!(
        "[servers.everything]\ncommand = '{}'\nroots = ['~/shared-directory']",
        get_server_path("everything")
    ));
    let mut tui = TuiHarness::open(env, "everything").with_wide_screen();
    // The server adds this tool after it has received the client's capabilities.
    tui.wait_for_text("trigger-sampling-request");
    tui
}

#[test]
#[ignore = "requires MCPDESK_NPM_BIN"]
fn entity_is_created_read_as_table_and_pasted_into_search() {
    let env = TestEnv::new();
    let memory_path = env.environment.home.join("memory.jsonl");
    let variable = format!("MEMORY_FILE_PATH={}", memory_path.display());
    let mut pty = env.spawn_in_pty(&[&get_server_path("memory"), "-e", &variable]);
    pty.wait_for_text("read_graph")
        .send_input("/create_entities\rAda\rperson\rwrote a program")
        .send_input(CTRL_R)
        .wait_for_text("1 row");
    pty.send_input("1/read_graph\r")
        .send_input(CTRL_R)
        .wait_for_text("#2 read_graph ✓")
        .wait_for_text("Ada");
    pty.send_input("y1/search_nodes\r")
        .send_input(CTRL_V)
        .send_input(CTRL_R)
        .wait_for_text("#3 search_nodes ✓")
        .wait_for_text("1 row");
    pty.send_input("q").assert_exit_code(0);
}

#[test]
#[ignore = "requires MCPDESK_NPM_BIN"]
fn every_content_type_is_displayed() {
    let env = TestEnv::new();
    let mut tui = open_everything_server(&env);
    for (tool, script, expected_text) in [
        ("get-sum", "1<enter>2<ctrl-r>", "is 3"),
        ("get-tiny-image", "<ctrl-r>", "attachment 1/1"),
        ("get-structured-content", "chi<ctrl-r>", "humidity"),
        ("get-roots-list", "<ctrl-r>", "shared-directory"),
    ] {
        tui.open_tool(tool)
            .send_keys(script)
            .wait_for_text(expected_text);
    }
    tui.open_tool("get-resource-links")
        .send_keys("<ctrl-r>")
        .wait_for_text("3 rows")
        .send_keys("j<enter>")
        .wait_for_text("plaintext resource");
    tui.call_tool(
        "trigger-long-running-operation",
        json!({"duration": 1, "steps": 2}),
    )
    .wait_for_text("50%")
    .wait_for_text("operation completed");
    let gzip_arguments = json!({"data": "data:text/plain,hi", "outputType": "resource"});
    tui.call_tool("gzip-file-as-resource", gzip_arguments)
        .wait_for_text("application/gzip");
    tui.send_keys("<ctrl-p>instructions<enter>")
        .wait_for_text("Instructions");
}

#[test]
#[ignore = "requires MCPDESK_NPM_BIN"]
fn elicitation_and_sampling_requests_get_user_replies() {
    let env = TestEnv::new();
    let mut tui = open_everything_server(&env);
    tui.open_tool("trigger-elicitation-request")
        .send_keys("<ctrl-r>")
        .wait_for_text("everything asks")
        .send_keys("Ada<ctrl-r>")
        .wait_for_text("Name: Ada");
    tui.send_keys("<ctrl-r>")
        .wait_for_text("everything asks")
        .send_keys("<f4>")
        .wait_for_text("declined");
    tui.open_tool("trigger-sampling-request")
        .send_keys("hello<ctrl-r>")
        .wait_for_text("model's reply")
        .send_keys("typed reply<enter>")
        .wait_for_text("LLM sampling result");
    let consent_url = "http://127.0.0.1/consent";
    tui.call_tool("trigger-url-elicitation", json!({"url": consent_url}))
        .wait_for_text("open this address")
        .send_keys("n")
        .wait_for_text("declined");
}

#[test]
#[ignore = "requires MCPDESK_NPM_BIN"]
fn tasks_completions_subscriptions_and_log_messages_are_displayed() {
    let env = TestEnv::new();
    let mut tui = open_everything_server(&env);
    tui.open_tool("simulate-research-query")
        .send_keys("tides<ctrl-r>")
        .wait_for_text("Research Report: tides")
        .wait_for_text("✓ done");

    tui.send_keys("3/completable<enter><ctrl-o>")
        .wait_for_text("suggested by the server")
        .send_keys("<enter><enter><ctrl-o>")
        .wait_for_text("Alice")
        .send_keys("<enter><ctrl-r>")
        .wait_for_text("promote Alice");

    tui.send_keys("2/dynamic/text<enter>7<ctrl-r>")
        .wait_for_text("Resource 7")
        .send_keys("<esc>w")
        .wait_for_text("Subscribed to demo://resource/dynamic/text/7")
        .open_tool("toggle-subscriber-updates")
        .send_keys("<ctrl-r>")
        .wait_for_text("text/7 has changed");

    tui.send_keys("<ctrl-p>log messages<enter><enter>")
        .wait_for_text("from debug up")
        .open_tool("toggle-simulated-logging")
        .send_keys("<ctrl-r>5/level<enter>")
        .wait_for_text(" log ");
}
