//! No key sends a write that the user did not request.

use serde_json::json;

use super::harness::TuiHarness;
use crate::{
    cli::fixture::{
        build_destructive_tool, build_id_tool, build_read_tool, build_write_tool, set_annotations,
        start_empty_result_server, start_modem, start_scripted_server,
    },
    support::mock_servers::build_structured_result,
};

#[test]
fn run_key_repeats_selected_call_and_keeps_draft_of_other_tool() {
    let fixture = start_modem();
    let mut tui = TuiHarness::open(&fixture.env, "s").with_wide_screen();
    tui.open_tool("search_modem")
        .send_keys("slow topics<ctrl-r>")
        .wait_for_text("rows that match");
    tui.open_tool("modem_agent_invoke")
        .send_keys("hello<ctrl-r>")
        .wait_for_text("follow up");
    tui.open_tool("modem_agent_invoke")
        .send_keys(" unsent<esc>");

    tui.send_keys("<esc><backtab>[<ctrl-r>")
        .wait_until("the second search", |_| {
            fixture.server.get_calls_to("search_modem").len() == 2
        });
    let searches = fixture.server.get_calls_to("search_modem");
    assert_eq!(searches[1], searches[0]);
    assert_eq!(fixture.server.get_calls_to("modem_agent_invoke").len(), 1);
    tui.send_keys("[")
        .wait_for_text("hello unsent")
        .wait_for_text("unsent draft");
}

#[test]
fn interrupt_stops_polling_and_inferred_cancel_tool_requires_confirmation() {
    let tools = json!([
        build_write_tool(build_read_tool("create_order", json!({}))),
        build_id_tool("get_order_status", "order_id"),
        build_write_tool(build_id_tool("cancel_order", "order_id")),
    ]);
    let fixture = start_scripted_server(tools, |tool, _| {
        let status = if tool == "cancel_order" {
            "cancelled"
        } else {
            "pending"
        };
        build_structured_result(json!({"order_id": "o1", "status": status}))
    });
    fixture.env.clock.set_paused(true);
    let mut tui = TuiHarness::open(&fixture.env, "s");
    tui.send_keys("<ctrl-r>")
        .wait_for_text("run inferred")
        .send_keys("<ctrl-c>")
        .wait_for_text("not watched")
        .wait_for_text("order_id=o1");
    tui.send_keys("x")
        .wait_for_text("Send cancel_order?")
        .send_keys("n");
    assert_eq!(fixture.get_received_calls().len(), 1);
    tui.send_keys("xy").wait_for_text("the run was cancelled");
    assert_eq!(
        fixture.get_received_calls()[1..],
        [r#"cancel_order {"order_id":"o1"}"#]
    );
}

#[test]
fn invalid_profile_requires_confirmation_for_writes_but_not_reads() {
    let fixture = start_empty_result_server(json!([
        build_write_tool(build_read_tool("publish", json!({}))),
        build_read_tool("get", json!({})),
    ]));
    fixture.env.write_file(
        ".config/mcpdesk/profiles/invalid.toml",
        "matches = ['get']\ntools.get.efect = 'read'",
    );
    let mut tui = TuiHarness::open(&fixture.env, "s");
    tui.open_tool("publish")
        .send_keys("<ctrl-r>")
        .wait_for_text("Send publish?")
        .wait_for_text("invalid profile")
        .send_keys("n");
    tui.open_tool("get")
        .send_keys("<ctrl-r>")
        .wait_for_text("done");
    assert_eq!(fixture.get_received_calls(), ["get {}"]);
}

#[test]
fn confirmation_shows_every_argument_without_scrolling() {
    let update_tool = build_read_tool(
        "update",
        json!({"ids": "array", "priority": "string", "team_id": "string"}),
    );
    let tools = json!([
        build_read_tool("list_teams", json!({})),
        build_destructive_tool(update_tool),
    ]);
    let fixture = start_scripted_server(tools, |_, _| {
        build_structured_result(json!([{"team_id": "t-1"}]))
    });
    let mut tui = TuiHarness::open(&fixture.env, "s");
    tui.send_keys("<ctrl-r>")
        .wait_for_text("t-1")
        .send_keys("pteam_id<enter>");
    let ids: Vec<String> = (1..=50).map(|index| format!("id-{index}")).collect();
    tui.call_tool(
        "update",
        json!({"ids": ids, "priority": "high", "team_id": "t-1"}),
    )
    .wait_for_text("Send update?");
    tui.wait_for_text("ids: 50 items")
        .wait_for_text("\"id-1\"")
        .wait_for_text("priority: \"high\"")
        .wait_for_text("team_id: \"t-1\"  pinned");
}

#[test]
fn equal_matches_rank_read_only_before_destructive() {
    let tools = json!([
        set_annotations(build_read_tool("pods_delete", json!({})), json!({})),
        build_read_tool("pods_list", json!({}))
    ]);
    let fixture = start_empty_result_server(tools);
    let mut tui = TuiHarness::open(&fixture.env, "s");
    for script in ["/pod<enter>", "<ctrl-p>pods<enter>"] {
        tui.send_keys(script)
            .wait_for_text("pods_list · read-only")
            .send_keys("<esc>g");
    }
}
