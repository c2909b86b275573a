//! The screen shows a placeholder for a credential, and requests contain the original value.

use serde_json::json;

use super::harness::TuiHarness;
use crate::{
    cli::fixture::{
        CliFixture, assert_contains, assert_not_contains, build_read_tool, read_project_file,
        start_scripted_server,
    },
    support::{
        files::find_files_containing,
        mock_servers::{MockServer, build_structured_result},
    },
};

const SECRET: &str = "CANARY-71c0ffee";

/// Starts a server whose `list` returns a URL that contains the API key of the entry `keyed`.
fn start_signing_server() -> CliFixture<MockServer> {
    let tools = json!([
        build_read_tool("list", json!({"cursor": "string"})),
        build_read_tool("fetch", json!({"url": "string"}))
    ]);
    let fixture = start_scripted_server(tools, |tool, _| {
        build_structured_result(match tool {
            "list" => json!({"rows": [{"url": format!("u/{SECRET}")}], "next_cursor": SECRET}),
            _ => json!({"access_token": "ISSUED-71c0ffee"}),
        })
    });
    fixture
        .run_command(&format!(
            "servers add keyed {} -H 'X-Api-Key: {SECRET}'",
            fixture.server.get_url()
        ))
        .assert_exit_code(0);
    fixture
}

#[test]
fn live_value_is_displayed_redacted_and_sent_verbatim() {
    let expected = format!("fetch {}", json!({"url": format!("u/{SECRET}")}));
    // Uses the cell, copies and pastes it, and uses the tree node.
    for script in [
        "ufetch<enter>",
        "y<esc>/fetch<enter><ctrl-v>",
        "v/u/<enter>ufetch<enter>",
    ] {
        let fixture = start_signing_server();
        let mut tui = TuiHarness::open(&fixture.env, "keyed");
        tui.send_keys("<ctrl-r>")
            .wait_for_text("u/[hidden]")
            .wait_for_text("redacted");
        tui.send_keys(script)
            .assert_text_absent("CANARY")
            .send_keys("<ctrl-t>")
            .assert_text_absent("CANARY")
            .send_keys("<ctrl-r>")
            .wait_for_text("access_token")
            .assert_text_absent("CANARY");
        assert_eq!(fixture.get_received_calls()[1], expected, "{script}");
        drop(tui);
        let files = find_files_containing(&fixture.env.environment.get_data_directory(), SECRET);
        assert!(
            files.iter().all(|file| file.starts_with("credentials/")),
            "{files:?}"
        );
    }
}

#[test]
fn redacted_value_from_history_is_rejected() {
    let fixture = start_signing_server();
    fixture.run_command("call keyed list").assert_exit_code(0);
    let mut tui = TuiHarness::open(&fixture.env, "keyed").with_wide_screen();
    tui.send_keys("4")
        .wait_for_text("#1")
        .send_keys("<enter>")
        .wait_for_text("u/[hidden]");
    tui.send_keys("u")
        .wait_for_text("cannot be used")
        .send_keys("n")
        .wait_for_text("contains a credential");
    tui.send_keys("y")
        .open_tool("fetch")
        .send_keys("<ctrl-v><ctrl-r>")
        .wait_for_text("placeholder");
    assert_eq!(fixture.get_received_calls().len(), 1);
}

#[test]
fn wire_export_redacts_an_issued_token() {
    let fixture = start_signing_server();
    let mut tui = TuiHarness::open(&fixture.env, "keyed");
    tui.open_tool("fetch")
        .send_keys("<ctrl-r>")
        .wait_for_text("ISSUED-71c0ffee")
        .send_keys("5e<enter>")
        .wait_for_text("Saved");
    let export = read_project_file(&fixture.env, "wire.jsonl");
    assert_contains(&export, "access_token");
    assert_not_contains(&export, "71c0ffee");
}

#[test]
fn deleted_call_is_erased_from_every_file() {
    let fixture = start_signing_server();
    fixture.call_tool("fetch").assert_exit_code(0);
    let mut tui = TuiHarness::open(&fixture.env, "s");
    let data_directory = fixture.env.environment.get_data_directory();
    // The search index stores terms in lowercase.
    let is_erased = |_: &TuiHarness| {
        find_files_containing(&data_directory, "ISSUED").is_empty()
            && find_files_containing(&data_directory, "issued").is_empty()
    };
    assert!(!is_erased(&tui));
    tui.send_keys("4")
        .wait_for_text("#1")
        .send_keys("dy")
        .wait_until("the erasure", is_erased);
}
