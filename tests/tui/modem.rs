//! Modem's documented workflows, on its mock server.

use serde_json::{Value, json};

use super::harness::TuiHarness;
use crate::{
    cli::fixture::{CliFixture, build_data_response, start_modem},
    support::mock_servers::{InjectedFault, Modem},
};

fn open_tui(fixture: &CliFixture<Modem>) -> TuiHarness {
    TuiHarness::open(&fixture.env, "s").with_wide_screen()
}

fn run_search<'a>(tui: &'a mut TuiHarness, question: &str) -> &'a mut TuiHarness {
    tui.open_tool("search_modem")
        .send_keys("<ctrl-x>")
        .send_keys(question)
        .send_keys("<ctrl-r>")
        .wait_for_text("rows that match")
}

fn get_idempotency_keys(modem: &Modem, tool: &str) -> Vec<Value> {
    modem
        .get_calls_to(tool)
        .iter()
        .map(|arguments| arguments["idempotency_key"].clone())
        .collect()
}

#[test]
fn topics_are_searched_paginated_filtered_and_bulk_updated() {
    let fixture = start_modem();
    let mut tui = open_tui(&fixture);
    tui.open_tool("search_modem").wait_for_text("← profile");
    run_search(&mut tui, "slow topics")
        .wait_for_text("100 rows, more to load")
        .wait_for_text("very_high")
        .send_keys("A")
        .wait_for_text("250 rows, complete");

    // Both kinds of filter match the name that the profile gives to a numeric priority.
    tui.send_keys("/priority=very_high<enter>")
        .wait_for_text("50 shown")
        .send_keys("/very_h<enter>")
        .wait_for_text("50 shown")
        .send_keys("<backspace>g");
    assert_eq!(
        tui.send_keys("i/trace-<enter>y").get_copied_text(),
        "trace-0003"
    );

    tui.send_keys("<esc><space><space>ubulk<enter><ctrl-r>")
        .wait_for_text("at least one of priority")
        .send_keys("<down><down><down>hi<ctrl-r>")
        .wait_for_text("Topic 002")
        .send_keys("y")
        .wait_for_text("updatedCount");
    let topic_ids = [Modem::format_topic_id(1), Modem::format_topic_id(2)];
    assert_eq!(
        fixture.server.get_calls_to("bulk_update_topics"),
        [json!({"topicIds": topic_ids, "priority": "high"})]
    );
}

#[test]
fn priority_is_exported_as_number_and_sent_as_name_and_null_clears_field() {
    let fixture = start_modem();
    let mut tui = open_tui(&fixture);
    run_search(&mut tui, "topics")
        .send_keys("ejsonl to the cl<enter>")
        .wait_for_text("Copied");
    let first_row: Value = tui
        .get_copied_text()
        .lines()
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(first_row["priority"].is_i64(), "{first_row}");

    tui.send_keys("lluupdate_topic › priority<enter><down><down><ctrl-l><down>")
        .wait_for_text("replaces the whole list")
        .send_keys("<ctrl-r>y")
        .wait_for_text("update_topic ✓");
    let arguments = &fixture.server.get_calls_to("update_topic")[0];
    assert!(arguments["priority"].is_string(), "{arguments}");
    assert_eq!(arguments.get("issueType"), Some(&Value::Null));
    assert_eq!(arguments["topicId"], Modem::format_topic_id(1));
}

#[test]
fn company_merge_names_its_target_and_partial_merge_is_retried_without_merged_ids() {
    let fixture = start_modem();
    let mut tui = open_tui(&fixture);
    run_search(&mut tui, "companies")
        .send_keys("j<space><space>usourceCompany<enter>")
        .wait_for_text("› targetCompanyId")
        .send_keys("<ctrl-o>1002<enter><ctrl-r>")
        .wait_for_text("must not be among sourceCompanyIds")
        .send_keys("<ctrl-o>quill<enter><ctrl-r>")
        .wait_for_text("Company 1001 (Quillfern) is kept")
        .wait_for_text("cannot be undone");

    fixture.server.inject_fault(
        "merge_companies",
        build_data_response(json!({"mergedCount": 1})),
    );
    tui.send_keys("y")
        .wait_for_text("mergedCount is 1, of 2 sent")
        .wait_for_text("partial")
        .send_keys("f<ctrl-r>y")
        .wait_for_text("#3 merge_companies ✓");
    assert_eq!(
        fixture.server.get_calls_to("merge_companies")[1],
        json!({"targetCompanyId": "1001", "sourceCompanyIds": ["1003"]})
    );
}

#[test]
fn marked_people_are_added_updated_and_merged() {
    let fixture = start_modem();
    let mut tui = open_tui(&fixture);
    run_search(&mut tui, "people")
        .send_keys("<space><space>uadd_people<enter>1001<ctrl-r>")
        .wait_for_text("skippedCount: 1")
        .assert_text_absent("partial");

    tui.send_keys("[uupdate_people<enter><ctrl-r>y")
        .wait_for_text("#3 update_people ✓");
    assert_eq!(
        fixture.server.get_calls_to("update_people")[0]["people"][1]["personId"],
        "2002"
    );

    tui.send_keys("[[usourcePerson<enter>2003<ctrl-r>")
        .wait_for_text("Person 2003")
        .send_keys("y")
        .wait_for_text("mergedCount: 2");
}

#[test]
fn follow_up_of_bulk_write_contains_only_failed_items() {
    let fixture = start_modem();
    let companies =
        json!([{"companyId": "1001", "isVip": true}, {"companyId": "999", "logoUrl": null}]);
    open_tui(&fixture)
        .call_tool("update_companies", json!({"companies": companies}))
        .send_keys("y")
        .wait_for_text("1 of 2 items failed")
        .wait_for_text("f: send 1 item again")
        .send_keys("f<ctrl-r>y")
        .wait_for_text("1 of 1 item failed");
    assert_eq!(
        fixture.server.get_calls_to("update_companies")[1],
        json!({"companies": [companies[1]]})
    );
}

#[test]
fn agent_run_is_polled_and_follow_up_shows_whole_conversation() {
    let fixture = start_modem();
    let mut tui = open_tui(&fixture);
    fixture.env.clock.set_paused(true);
    tui.open_tool("modem_agent_invoke")
        .wait_for_text("spends agent credits")
        .wait_for_text("generated when sent")
        .send_keys("File an issue<ctrl-r>")
        .wait_for_text("· working")
        .send_keys("f")
        .wait_for_text("once the run has ended");

    fixture.env.clock.set_paused(false);
    tui.wait_for_text("modem_agent_invoke ✓ done")
        .send_keys("f")
        .wait_for_text("› prompt")
        .send_keys("And notify the team<ctrl-r>")
        .wait_for_text("Reply #2")
        .wait_for_text("Reply #1")
        .wait_for_text("File an issue");
    assert_ne!(
        get_idempotency_keys(&fixture.server, "modem_agent_invoke")[0],
        get_idempotency_keys(&fixture.server, "modem_agent_send_message")[0]
    );
}

#[test]
fn idempotency_key_is_reused_only_for_retry_after_unknown_outcome() {
    let fixture = start_modem();
    let modem = &fixture.server;
    let mut tui = open_tui(&fixture);
    modem.inject_fault("modem_agent_invoke", InjectedFault::DisconnectAfter);
    tui.open_tool("modem_agent_invoke")
        .send_keys("please fail<ctrl-r>")
        .wait_for_text("outcome unknown")
        .send_keys("<ctrl-r>")
        .wait_for_text("#2 modem_agent_invoke ✗ run failed");
    assert_eq!(modem.get_started_run_count(), 1);

    modem.inject_fault("modem_agent_invoke", InjectedFault::DisconnectBefore);
    tui.send_keys("<ctrl-r>")
        .wait_for_text("#3 ?")
        .send_keys("<backtab><alt-k><ctrl-r>")
        .wait_for_text("#4 modem_agent_invoke ✗ run failed");

    let keys = get_idempotency_keys(modem, "modem_agent_invoke");
    assert_eq!(keys[1], keys[0], "a retry must reuse the key");
    assert_ne!(
        keys[2], keys[1],
        "a call after a known outcome must get a new key"
    );
    assert_ne!(keys[3], keys[2], "Alt+K must generate a new key");
}

#[test]
fn cancelling_run_calls_cancel_tool_and_warns_that_nothing_is_undone() {
    let fixture = start_modem();
    let mut tui = open_tui(&fixture);
    fixture.env.clock.set_paused(true);
    tui.open_tool("modem_agent_invoke")
        .send_keys("run forever<ctrl-r>")
        .wait_for_text("· working")
        .send_keys("x")
        .wait_for_text("⊘ cancelled")
        .wait_for_text("undoes nothing");
    assert_eq!(
        fixture.server.get_calls_to("modem_agent_cancel_run").len(),
        1
    );
}

#[test]
fn rate_limited_search_shows_backoff_and_truncated_result_is_partial() {
    let fixture = start_modem();
    let mut tui = open_tui(&fixture);
    fixture.env.clock.set_paused(true);
    fixture.server.inject_fault(
        "search_modem",
        InjectedFault::ToolError("Rate limited: wait.".into()),
    );
    tui.open_tool("search_modem")
        .send_keys("exhaust<ctrl-r>")
        .wait_for_text("rate limited;")
        .wait_for_text("in 3.0 s");

    fixture.env.clock.set_paused(false);
    tui.wait_for_text("partial, more to load")
        .wait_for_text("step_budget_exhausted");
}

#[test]
fn skills_open_as_markdown_and_docs_page_is_used_from_search_result() {
    let fixture = start_modem();
    let mut tui = open_tui(&fixture);
    tui.open_tool("modem_skills")
        .send_keys("<ctrl-r>")
        .wait_for_text("agent-runs")
        .wait_for_text("markdown");
    tui.open_tool("modem_docs")
        .send_keys("<ctrl-r>")
        .wait_for_text("exactly one of query, page")
        .send_keys("scope<ctrl-r>")
        .wait_for_text("#2 modem_docs ✓");

    // Switches to the table view, uses a page, and unsets the query.
    tui.send_keys("vvv")
        .wait_for_text("Space mark")
        .send_keys("u<enter>")
        .wait_for_text("← #2")
        .send_keys("<up><ctrl-d><ctrl-r>")
        .wait_for_text("#3 modem_docs ✓");
    assert!(fixture.server.get_calls_to("modem_docs")[1]["page"].is_string());
}
