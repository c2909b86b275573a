//! The History tab, and flows that are recorded from it.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
};

use rusqlite::Connection;
use serde_json::{Value, json};

use super::{fixture::SingleToolFixture, harness::TuiHarness};
use crate::{
    cli::fixture::{
        assert_contains, assert_not_contains, build_read_tool, get_database_path, read_project_file,
    },
    support::{
        mock_servers::{MockServer, build_structured_result},
        test_env::TestEnv,
    },
};

fn create_env_with_two_searches() -> TestEnv {
    let env = TestEnv::new();
    for query in ["query=billing", "query=billing page"] {
        env.run_command(&["call", "demo", "search_tickets", query, "--all"])
            .assert_exit_code(0);
    }
    env
}

#[test]
fn recorded_call_opens_with_all_pages_without_connection() {
    let env = create_env_with_two_searches();
    let mut tui = TuiHarness::launch_server_picker(&env);
    tui.send_keys("<esc>4")
        .wait_for_text("2 calls")
        .send_keys("/t-9e37<enter>")
        .wait_for_text("1 call")
        .send_keys("<enter>")
        .wait_for_text("301 rows, complete");
    assert_eq!(tui.send_keys("y").get_copied_text(), "t-9e37");
    tui.send_keys("r").wait_for_text("› query *  billing");
}

#[test]
fn recorded_calls_are_starred_compared_exported_deleted_and_rerun() {
    let env = create_env_with_two_searches();
    let mut tui = TuiHarness::open(&env, "demo").with_wide_screen();
    tui.send_keys("4")
        .wait_for_text("2 calls")
        .send_keys("*favorite<enter>")
        .wait_for_text("★ favorite")
        .send_keys("Nfriday<enter>")
        .wait_for_text("friday");

    tui.send_keys("<space>=")
        .wait_for_text("#1 → #2")
        .wait_for_text("arguments.query")
        .wait_for_text("- t-9e37")
        .send_keys("<esc>");

    tui.send_keys("e<enter>")
        .wait_for_text("session-1.md")
        .send_keys("<enter>")
        .wait_for_text("Saved");
    assert_contains(&read_project_file(&env, "session-1.md"), "| t-9e37 |");

    tui.send_keys("d<enter>")
        .wait_for_text("Delete 1 call?")
        .send_keys("y")
        .wait_for_text("· 1 call")
        .send_keys("<ctrl-r>")
        .wait_for_text("#3 search_tickets ✓");
}

#[test]
fn values_from_previous_session_are_suggested_and_used() {
    let env = create_env_with_two_searches();
    let mut tui = TuiHarness::open(&env, "demo");
    tui.open_tool("get_ticket")
        .send_keys("<ctrl-o>accents")
        .wait_for_text("Billing page drops accents");
    tui.send_keys("<esc><esc>4")
        .wait_for_text("2 calls")
        .send_keys("<enter>")
        .wait_for_text("rows, complete")
        .send_keys("u<enter>")
        .wait_for_text("get_ticket · read-only")
        .wait_for_text("← #2");
}

#[derive(Default)]
struct PetServerState {
    /// Part of every pet ID.
    id_generation: AtomicU32,
    /// Makes `get_pets` return no rows.
    is_lookup_broken: AtomicBool,
}

fn start_pet_server(state: Arc<PetServerState>) -> MockServer {
    let id_list_schema = json!({"type": "array", "items": {"type": "string"}});
    let mut lookup_tool = build_read_tool("get_pets", json!({"pet_ids": id_list_schema}));
    lookup_tool["inputSchema"]["required"] = json!(["pet_ids"]);
    let tools = json!([build_read_tool("list_pets", json!({})), lookup_tool]);
    MockServer::start_with_tools(tools, move |_, arguments| {
        let id_generation = state.id_generation.load(Ordering::SeqCst);
        let mut pets: Vec<Value> = (0..3)
            .map(|index| json!({"id": format!("p{id_generation}-{index}")}))
            .collect();
        if let Some(requested_ids) = arguments["pet_ids"].as_array() {
            let is_lookup_broken = state.is_lookup_broken.load(Ordering::SeqCst);
            pets.retain(|pet| !is_lookup_broken && requested_ids.contains(&pet["id"]));
        }
        build_structured_result(json!({"pets": pets}))
    })
}

#[test]
fn recorded_flow_passes_with_new_ids_and_fails_on_wrong_row_count() {
    let env = TestEnv::new();
    let state = Arc::new(PetServerState::default());
    let server = start_pet_server(Arc::clone(&state));
    let mut tui = TuiHarness::open(&env, &server.get_url());
    tui.send_keys("<ctrl-r>")
        .wait_for_text("3 rows")
        .send_keys("j<space><space>u<enter><ctrl-r>")
        .wait_for_text("2 rows")
        .send_keys("4")
        .wait_for_text("2 calls")
        .send_keys("S")
        .wait_for_text("a flow of the session")
        .send_keys("<enter>")
        .wait_for_text("Saved");
    let flow = read_project_file(&env, "flow.toml");
    assert_contains(&flow, "list_pets.rows.2.id");
    assert_not_contains(&flow, "p0-");

    state.id_generation.store(1, Ordering::SeqCst);
    env.run_command(&["test", "flow.toml"]).assert_exit_code(0);
    assert_eq!(server.get_calls()[3].1, r#"{"pet_ids":["p1-1","p1-2"]}"#);

    state.is_lookup_broken.store(true, Ordering::SeqCst);
    let output = env.run_command(&["test", "flow.toml"]).assert_exit_code(1);
    assert_contains(&output.stdout, "expected 2 rows, got 0");
}

#[test]
fn damaged_database_is_reported_and_left_unchanged_while_calls_work() {
    let env = TestEnv::new();
    let contents = "not a database ".repeat(100);
    let database_path = env.write_file(".local/share/mcpdesk/history.db", &contents);

    TuiHarness::open(&env, "demo")
        .send_keys("<ctrl-r>")
        .wait_for_text("50 rows")
        .wait_for_text("1 warning")
        .send_keys("4")
        .wait_for_text("There is no history");

    assert_eq!(fs::read_to_string(database_path).unwrap(), contents);
}

#[test]
fn large_result_is_read_only_when_opened() {
    let env =
        SingleToolFixture::with_rows(json!([{"id": "big", "blob": "x".repeat(30 << 20)}])).close();
    let open_recorded_call = |expected_text: &str| {
        TuiHarness::launch_server_picker(&env)
            .send_keys("<esc>4")
            .wait_for_text("1 call")
            .send_keys("<enter>")
            .wait_for_text(expected_text);
    };
    open_recorded_call("big");

    // The call is still listed with a corrupt body, so listing does not read the body.
    let database = Connection::open(get_database_path(&env)).unwrap();
    database
        .execute("UPDATE chunks SET body = x'00'", [])
        .unwrap();
    open_recorded_call("damaged");
}

#[test]
fn keys_queued_behind_search_apply_to_its_matches() {
    let env = TestEnv::new();
    env.run_command(&["call", "demo", "get_ticket", "ticket_id=t-9e37"])
        .assert_exit_code(0);
    env.run_command(&["call", "demo", "search_tickets", "query=webhook"])
        .assert_exit_code(0);
    TuiHarness::open(&env, "demo")
        .send_keys("4")
        .wait_for_text("2 calls")
        .send_keys("/get_ticket<enter><enter>")
        .wait_for_text("/get_ticket · working…")
        .wait_for_text("┏ #1 get_ticket");
}
