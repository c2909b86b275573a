//! Action names, theme slots, drafts and the wire log export, which only the TUI reads or writes.

use std::{collections::BTreeSet, fs};

use mcpdesk::config::ServerOverrides;
use serde_json::Value;

use super::{create_release_home, credentials::start_oauth_server, parse_json_lines, read_fixture};
use crate::{support::test_env::TestEnv, tui::harness::TuiHarness};

/// Opens `server`. Panics if the config has an unknown action name or the theme an unknown slot.
fn open_tui(env: &TestEnv, server: &str) -> TuiHarness {
    let mut tui =
        TuiHarness::launch(env, Some(server), ServerOverrides::default()).with_wide_screen();
    tui.wait_for_text("list_items");
    tui
}

fn export_wire_log(env: &TestEnv, server: &str) -> Vec<Value> {
    let export_path = env.environment.cwd.join("wire.jsonl");
    open_tui(env, server)
        .send_keys("5")
        .wait_for_text("[5 ")
        .send_keys("e<enter>")
        .wait_until("the export", |_| export_path.exists());
    let entries = parse_json_lines(&fs::read_to_string(&export_path).unwrap());
    fs::remove_file(export_path).unwrap();
    entries
}

#[test]
fn config_with_every_action_and_theme_slot_loads_and_draft_is_restored() {
    let env = create_release_home();
    env.write_file("project/completed", "");
    open_tui(&env, "local")
        .send_keys("/return_error<enter>")
        .wait_for_text("draft label")
        .wait_for_text("12x");
}

#[test]
fn wire_export_has_released_fields_and_kinds() {
    let env = create_release_home();
    env.write_file("project/completed", "");
    let _server = start_oauth_server(&env);
    let mut entries = export_wire_log(&env, "local");
    entries.extend(export_wire_log(&env, "remote"));

    for released_entry in parse_json_lines(&read_fixture("output/wire.jsonl")) {
        for key in released_entry.as_object().unwrap().keys() {
            for entry in &entries {
                assert!(
                    entry.get(key).is_some(),
                    "field {key} is missing from {entry}"
                );
            }
        }
    }
    let kinds: BTreeSet<&str> = entries
        .iter()
        .map(|entry| entry["kind"].as_str().unwrap())
        .collect();
    for expected in ["sent", "received", "http", "oauth", "stderr", "log", "note"] {
        assert!(
            kinds.contains(expected),
            "kind {expected} is missing from {kinds:?}"
        );
    }
}
