//! Results that exceed the memory budget are evicted, and reloaded from history when selected.

use mcpdesk::{config::ServerOverrides, engine::EngineOptions};
use rusqlite::Connection;
use serde_json::json;

use crate::{
    cli::fixture::{CliFixture, build_text_result, get_database_path, start_fixed_result_server},
    support::mock_servers::{MockServer, build_structured_result},
    tui::harness::{QUIET_PERIOD, TuiHarness},
};

/// With this budget, every result that can be evicted is evicted.
const MIN_BUDGET: usize = 1;
const LOADING_TEXT: &str = "Loading the result";

fn start_fruit_server() -> CliFixture<MockServer> {
    start_fixed_result_server(build_structured_result(json!({"rows": [
        {"id": "a", "kind": "pear", "n": 10},
        {"id": "b", "kind": "fig", "n": 9},
        {"id": "c", "kind": "pear", "n": -5},
        {"id": "d", "kind": "pear", "n": 3},
    ]})))
}

fn open_with_min_budget(engine_options: EngineOptions) -> TuiHarness {
    let mut tui = TuiHarness::launch_with_engine_options(
        engine_options,
        Some("s"),
        ServerOverrides::default(),
    )
    .with_result_budget(MIN_BUDGET)
    .with_wide_screen();
    tui.wait_for_catalog();
    tui
}

/// Returns whether the result of each call is evicted, oldest call first.
fn get_eviction_flags(tui: &TuiHarness) -> Vec<bool> {
    let calls = tui.get_app().get_call_store().iter_calls();
    calls.map(|(_, result)| result.is_none()).collect()
}

/// Calls the selected tool, and waits until that call has finished.
fn run_call(tui: &mut TuiHarness) -> &mut TuiHarness {
    let previous_count = get_eviction_flags(tui).len();
    tui.send_keys("<ctrl-r>")
        .wait_until("the call to finish", |tui| {
            let calls = tui.get_app().get_call_store();
            calls.iter_calls().count() > previous_count && !calls.has_active_calls()
        })
}

fn wait_for_eviction_flags<'a>(tui: &'a mut TuiHarness, expected: &[bool]) -> &'a mut TuiHarness {
    tui.wait_until(&format!("the eviction flags {expected:?}"), |tui| {
        get_eviction_flags(tui) == expected
    })
}

#[test]
fn evicted_result_is_reloaded_with_its_cursor_marks_sort_and_filter() {
    let fixture = start_fruit_server();
    let mut tui = open_with_min_budget(fixture.env.build_engine_options());
    // Marks `a` and `b`, sorts by `n`, filters out `b`, and moves to the `n` of `d`.
    run_call(&mut tui).send_keys("<space><space>lls/pear<enter>gj");
    let counts = "3 shown · 2 marked";
    let cursor_position = "row 2/3 · column 3/3";
    tui.wait_for_text(counts).wait_for_text(cursor_position);

    run_call(&mut tui).assert_text_absent(counts);
    wait_for_eviction_flags(&mut tui, &[true, false]);

    tui.send_keys("[")
        .wait_for_text(LOADING_TEXT)
        .wait_for_text(counts)
        .wait_for_text(cursor_position);
    wait_for_eviction_flags(&mut tui, &[false, true]);
    tui.send_keys("<enter>")
        .wait_for_text(r#"id: "d""#)
        .send_keys("<esc>");
    // Clears the filter, and copies the marked rows in sort order.
    assert_eq!(tui.send_keys("<backspace>0y").get_copied_text(), "b\na");

    assert_eq!(fixture.get_received_calls().len(), 2);
}

#[test]
fn keys_queued_behind_reload_apply_to_reloaded_rows() {
    let fixture = start_fruit_server();
    let mut tui = open_with_min_budget(fixture.env.build_engine_options());
    run_call(&mut tui).send_keys("j");
    run_call(&mut tui);
    wait_for_eviction_flags(&mut tui, &[true, false]);

    tui.send_keys("[jy");
    assert_eq!(tui.iter_copied_texts().count(), 0);

    assert_eq!(tui.wait_for_input_queue().get_copied_text(), "c");
}

#[test]
fn result_is_not_evicted_when_history_is_disabled() {
    let fixture = start_fruit_server();
    let engine_options = EngineOptions {
        is_history_enabled: false,
        ..fixture.env.build_engine_options()
    };
    let mut tui = open_with_min_budget(engine_options);
    run_call(&mut tui);
    run_call(&mut tui).process_events_for(QUIET_PERIOD);

    assert_eq!(get_eviction_flags(&tui), [false, false]);
    assert_eq!(tui.send_keys("[y").get_copied_text(), "a");
}

#[test]
fn result_is_not_evicted_when_database_is_damaged() {
    let fixture = start_fruit_server();
    fixture.env.write_file(
        ".local/share/mcpdesk/history.db",
        &"not a database ".repeat(100),
    );
    let mut tui = open_with_min_budget(fixture.env.build_engine_options());
    run_call(&mut tui);
    run_call(&mut tui).process_events_for(QUIET_PERIOD);

    assert_eq!(get_eviction_flags(&tui), [false, false]);
}

#[test]
fn result_is_not_evicted_after_its_record_is_deleted() {
    let fixture = start_fruit_server();
    let mut tui = open_with_min_budget(fixture.env.build_engine_options());
    // The selected call is not evicted while the History tab hides it.
    run_call(&mut tui)
        .send_keys("4")
        .wait_for_text("1 call")
        .send_keys("dy")
        .wait_until("the deletion", |_| fixture.get_history().is_empty())
        .wait_for_text("0 calls")
        .send_keys("1");

    run_call(&mut tui);
    run_call(&mut tui);

    // The second call is evicted, although the first is older.
    wait_for_eviction_flags(&mut tui, &[false, true, false]);
}

#[test]
fn result_that_history_stores_redacted_is_not_evicted() {
    let fixture = start_fixed_result_server(build_structured_result(
        json!({"rows": [{"url": "u/CANARY-71c0ffee"}]}),
    ));
    let overrides = ServerOverrides {
        headers: vec![("X-Api-Key".into(), "CANARY-71c0ffee".into())],
        ..ServerOverrides::default()
    };
    let mut tui =
        TuiHarness::launch(&fixture.env, Some("s"), overrides).with_result_budget(MIN_BUDGET);
    run_call(tui.wait_for_catalog()).wait_for_text("u/[hidden]");
    run_call(&mut tui).process_events_for(QUIET_PERIOD);

    assert_eq!(get_eviction_flags(&tui), [false, false]);
}

#[test]
fn failed_reload_is_reported_and_does_not_block_input() {
    let fixture = start_fruit_server();
    let mut tui = open_with_min_budget(fixture.env.build_engine_options());
    run_call(&mut tui);
    run_call(&mut tui);
    wait_for_eviction_flags(&mut tui, &[true, false]);
    let database = Connection::open(get_database_path(&fixture.env)).unwrap();
    database
        .execute("UPDATE chunks SET body = x'00'", [])
        .unwrap();

    tui.send_keys("[y")
        .wait_for_text("Cannot reload")
        .wait_for_input_queue();

    assert_eq!(tui.iter_copied_texts().count(), 0);
    tui.send_keys("5").wait_for_text("[5 Wire]");
}

#[test]
fn format_override_survives_eviction() {
    let fixture = start_fixed_result_server(build_text_result("id,kind\na,pear\nb,fig\nc,plum\n"));
    let mut tui = open_with_min_budget(fixture.env.build_engine_options());
    run_call(&mut tui)
        .wait_for_text("CSV · row 1/3")
        .send_keys("<ctrl-p>another text format<enter>text<enter>")
        .wait_for_text("parsed as plain text");
    run_call(&mut tui).wait_for_text("CSV · row 1/3");
    wait_for_eviction_flags(&mut tui, &[true, false]);

    tui.send_keys("[")
        .wait_for_text("a,pear")
        .wait_for_text("parsed as plain text");
}
