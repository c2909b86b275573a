//! Layout, navigation, confirmations, the palette and the mouse, mostly on the demo server.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind};
use insta::assert_snapshot;
use mcpdesk::tui::TerminalRequest;
use serde_json::{Value, json};

use super::harness::TuiHarness;
use crate::{
    cli::fixture::{
        build_id_tool, build_read_tool, build_write_tool, parse_page_index, read_project_file,
        start_scripted_server,
    },
    support::{mock_servers::build_structured_result, test_env::TestEnv},
};

#[test]
fn catalog_form_and_table_fit_small_screen() {
    let env = TestEnv::new();
    let mut tui = TuiHarness::open(&env, "demo");
    assert_snapshot!("list", tui.get_text());

    tui.send_keys("/create<enter>Slow page<enter><enter>Oxbow<enter><enter>")
        .send_keys("hi<enter>ui<ctrl-n>web<enter><ctrl-l>");
    assert_snapshot!("form", tui.get_text());

    tui.send_keys("<esc>/search<enter>billing<ctrl-r>")
        .wait_for_text("50 rows")
        .send_keys("<space><space>");
    tui.size = (100, 24);
    assert_snapshot!("table", tui.get_snapshot_text());
}

#[test]
fn loading_three_pages_and_starting_run_on_three_ids_takes_at_most_25_keys() {
    let mut search_tool = build_id_tool("search_records", "query");
    search_tool["inputSchema"]["properties"]["cursor"] = json!({"type": "string"});
    let id_list_schema = json!({"type": "array", "items": {"type": "string"}});
    let mut export_tool = build_read_tool("start_export", json!({"record_ids": id_list_schema}));
    export_tool["inputSchema"]["required"] = json!(["record_ids"]);
    let tools = json!([
        build_id_tool("get_job", "job_id"),
        search_tool,
        build_write_tool(export_tool)
    ]);
    let fixture = start_scripted_server(tools, |tool, arguments| {
        let page_index = parse_page_index(arguments);
        let records: Value = (0..10)
            .map(|row_index| page_index * 10 + row_index)
            .map(|number| json!({"id": format!("rec-{number}"), "title": "Slow"}))
            .collect();
        build_structured_result(match tool {
            "search_records" => {
                json!({"records": records, "nextCursor": (page_index + 1).to_string()})
            }
            "start_export" => json!({"job_id": "j-1", "status": "queued"}),
            _ => json!({"job_id": "j-1", "status": "completed"}),
        })
    });
    let mut tui = TuiHarness::open(&fixture.env, "s");

    // Both `n` keys arrive before the first page.
    tui.send_keys("/sea<enter>billing<ctrl-r>nn")
        .wait_for_text("30 rows")
        .send_keys("<space><space><space>u<enter><ctrl-r>")
        .wait_for_text("start_export ✓ done");

    assert!(tui.key_press_count <= 25, "{} keys", tui.key_press_count);
    assert_eq!(
        fixture.get_received_calls()[3],
        r#"start_export {"record_ids":["rec-0","rec-1","rec-2"]}"#
    );
    assert!(tui.get_terminal_requests().contains(&TerminalRequest::Bell));
}

#[test]
fn destructive_call_is_confirmed_only_by_y_and_shows_id_labels() {
    let env = TestEnv::new();
    let mut tui = TuiHarness::open(&env, "demo");
    // The target ID is copied and pasted, and the source ID is chosen from the suggestions.
    tui.send_keys("<enter>billing<ctrl-r>")
        .wait_for_text("50 rows")
        .send_keys("y")
        .open_tool("merge_tickets")
        .send_keys("<ctrl-v><enter><ctrl-o>")
        .wait_for_text("Billing page times out")
        .send_keys("<down><enter><ctrl-r><enter><enter>");

    let screen = tui.get_text();
    let dialog_lines: Vec<&str> = screen
        .lines()
        .filter(|line| line.contains(['┃', '┏']))
        .collect();
    assert_snapshot!("confirmation", dialog_lines.join("\n"));

    tui.send_keys("n")
        .assert_text_absent("#2")
        .send_keys("<ctrl-r><esc>")
        .assert_text_absent("#2")
        .send_keys("<ctrl-r>y")
        .wait_for_text("merged: 1");
}

#[test]
fn skipping_confirmation_of_unannotated_tool_persists_until_reset() {
    let tools = json!([{"name": "unannotated", "inputSchema": {"type": "object"}}]);
    let fixture = start_scripted_server(tools, |_, _| build_structured_result(json!({"ok": true})));
    let confirmation_title = "Send unannotated?";
    // Only `w` disables the confirmation. `A`, `a` and `Y` have no effect in the dialog.
    TuiHarness::open(&fixture.env, "s")
        .send_keys("<ctrl-r>")
        .wait_for_text(confirmation_title)
        .wait_for_text("does not")
        .send_keys("y")
        .wait_for_text("ok: true")
        .send_keys("<ctrl-r>AaYw")
        .wait_for_text("#2 ✓")
        .send_keys("<ctrl-r>")
        .wait_for_text("#3 ✓");

    TuiHarness::open(&fixture.env, "s")
        .send_keys("4")
        .wait_for_text("3 calls")
        .send_keys("1<ctrl-r>")
        .wait_for_text("#4 ✓")
        .send_keys("<ctrl-p>re-enable<enter><ctrl-r>")
        .wait_for_text(confirmation_title);

    assert_eq!(fixture.get_received_calls().len(), 4);
}

#[test]
fn active_call_shows_progress_blocks_quit_and_is_cancelled_by_interrupt() {
    let env = TestEnv::new();
    let mut tui = TuiHarness::open(&env, "demo");
    tui.open_tool("reindex")
        .send_keys("600<ctrl-r>")
        .wait_for_text("shard")
        .send_keys("q")
        .wait_for_text("Quit?")
        .send_keys("n<ctrl-c>")
        .wait_for_text("cancelled");
    assert_eq!(tui.get_terminal_requests(), []);

    tui.send_keys("<ctrl-c>");
    assert_eq!(tui.get_terminal_requests(), [TerminalRequest::Quit]);
}

#[test]
fn resources_and_prompts_use_forms_and_result_views() {
    let env = TestEnv::new();
    let mut tui = TuiHarness::open(&env, "demo");
    tui.send_keys("2")
        .wait_for_text("demo://guide")
        .send_keys("<enter>")
        .wait_for_text("1. Open search_tickets")
        .assert_text_absent("**");
    tui.send_keys("3")
        .wait_for_text("draft_reply")
        .send_keys("<enter>t-1<ctrl-r>")
        .wait_for_text(r#"reply to ticket "t-1""#);
}

#[test]
fn footer_palette_and_help_show_rebound_key() {
    let env = TestEnv::new();
    env.write_config("[keys]\nrun = 'ctrl-e'\n");
    let mut tui = TuiHarness::open(&env, "demo");
    tui.wait_for_text("Ctrl+E run")
        .send_keys("<ctrl-r>")
        .assert_text_absent("Calls");
    tui.send_keys("<ctrl-p>send the")
        .wait_for_text("Ctrl+E")
        .send_keys("<enter>")
        .wait_for_text("50 rows");
    tui.send_keys("?/send the form<enter>")
        .wait_for_text("Ctrl+E");
}

#[test]
fn palette_opens_tool_form() {
    let env = TestEnv::new();
    TuiHarness::open(&env, "demo")
        .send_keys("<ctrl-p>get_ticket<enter>")
        .wait_for_text("› ticket_id");
}

#[test]
fn describe_shows_full_description_and_raw_definition() {
    let env = TestEnv::new();
    TuiHarness::open(&env, "demo")
        .send_keys("i")
        .wait_for_text("Try billing")
        .wait_for_text("Tickets in a page")
        .send_keys("vvv")
        .wait_for_text("inputSchema");
}

#[test]
fn key_release_is_ignored() {
    let env = TestEnv::new();
    let mut tui = TuiHarness::open(&env, "demo");
    for kind in [KeyEventKind::Press, KeyEventKind::Release] {
        let key = KeyEvent::new_with_kind(KeyCode::Char('j'), KeyModifiers::NONE, kind);
        tui.send_event(Event::Key(key));
    }
    tui.wait_for_text("get_ticket · read-only");
}

#[test]
fn mouse_selects_tools_cells_and_tabs_and_scrolls() {
    let env = TestEnv::new();
    let mut tui = TuiHarness::open(&env, "demo");
    tui.send_click(5, 4)
        .wait_for_text("start_report · writes")
        .send_click(5, 2)
        .send_keys("<ctrl-r>")
        .wait_for_text("50 rows");
    tui.send_click(40, 12)
        .wait_for_text("row 3/50 · column 2/7")
        .send_mouse_event(MouseEventKind::ScrollDown, 40, 12)
        .wait_for_text("row 6/50");
    tui.send_click(66, 0).wait_for_text("[5 Wire]");
}

#[test]
fn wire_tab_filters_pairs_and_exports_entries() {
    let env = TestEnv::new();
    let mut tui = TuiHarness::open(&env, "demo");
    tui.open_tool("get_ticket")
        .send_keys("t-9e37<ctrl-r>")
        .wait_for_text("Pennywort")
        .send_keys("5/tools/call<enter>")
        .wait_for_text("Wire 2 of")
        .wait_for_text("answers");

    // Moves from the response to its request, and copies that.
    let request: Value = tui.send_keys("py").get_copied_text().parse().unwrap();
    assert_eq!(
        request["params"]["arguments"],
        json!({"ticket_id": "t-9e37"})
    );

    tui.send_keys("e<enter>").wait_for_text("Saved");
    assert_eq!(read_project_file(&env, "wire.jsonl").lines().count(), 2);
}
