//! Results so large that sorts, views and copies run on a worker thread, with input queued behind.

use mcpdesk::tui::TerminalRequest;
use serde_json::json;

use crate::{
    cli::fixture::{build_read_tool, parse_page_index, start_scripted_server},
    support::mock_servers::build_structured_result,
    tui::{fixture::SingleToolFixture, harness::TuiHarness},
};

const ROW_COUNT: i32 = 30_000;
const BUSY_INDICATOR: &str = "working…";
/// Part of the warning for a selection that is too large to use as an argument.
const SELECTION_LIMITS: &str = "5,000 values and 1 MiB";

/// Column `n` counts up from 0, and column `m` counts down.
fn start_with_large_table() -> SingleToolFixture {
    SingleToolFixture::with_rows(
        (0..ROW_COUNT)
            .map(|index| json!({"n": index, "m": -index}))
            .collect(),
    )
}

#[test]
fn sort_runs_on_worker() {
    start_with_large_table()
        .tui
        .send_keys("ls")
        .wait_for_text(BUSY_INDICATOR)
        .wait_for_text("-29999");
}

#[test]
fn keys_queued_behind_filter_apply_to_filtered_rows() {
    let rows = (0..ROW_COUNT)
        .map(|index| json!({"n": index, "k": index % 10_000}))
        .collect();
    let mut fixture = SingleToolFixture::with_rows(rows);
    let tui = &mut fixture.tui;
    tui.send_keys("/k=7<enter>ay")
        .wait_for_text("3 shown · 3 marked");
    assert_eq!(tui.get_copied_text(), "7\n10007\n20007");
    tui.send_keys("/missing=1<enter>")
        .wait_for_text("no column is named missing");
}

#[test]
fn view_is_built_on_worker_and_queued_keys_apply_to_it() {
    let mut fixture = start_with_large_table();
    let tui = &mut fixture.tui;
    tui.send_keys("v")
        .wait_for_text(BUSY_INDICATOR)
        .send_keys("<right>Gy")
        .wait_for_text("Copied");
    assert_eq!(tui.get_copied_text(), r#"{"n":29999,"m":-29999}"#);
    tui.send_keys("vv")
        .wait_for_text("━ raw")
        .send_keys("G")
        .wait_for_text("100%");
}

#[test]
fn selection_with_too_many_values_is_copied_but_not_used() {
    let mut fixture = start_with_large_table();
    let tui = &mut fixture.tui;
    tui.send_keys("lsay")
        .wait_for_text("Copied 30,000 values of m");
    let copied_values = tui
        .get_copied_text()
        .lines()
        .map(|line| line.parse::<i32>().unwrap());
    assert!(copied_values.eq(1 - ROW_COUNT..=0));

    tui.send_keys("u")
        .wait_for_text(SELECTION_LIMITS)
        .send_keys("v")
        .assert_text_absent(SELECTION_LIMITS)
        .send_keys("u")
        .wait_for_text(SELECTION_LIMITS);
}

#[test]
fn oversized_cell_is_not_used_but_other_cell_in_its_row_is() {
    SingleToolFixture::with_rows(json!([{"n": 1, "long": "x".repeat(2 << 20)}]))
        .tui
        .send_keys("lu")
        .wait_for_text(SELECTION_LIMITS)
        .send_keys("hu")
        .wait_for_text("Use 1 in…");
}

#[test]
fn view_includes_pages_that_arrive_while_it_is_built() {
    const LAST_PAGE_INDEX: usize = 5;

    for (view_script, expected_text) in [
        ("v", "end: 5"),
        ("vv", r#""end": 5"#),
        ("vvv", r#""end": 5"#),
    ] {
        let tools = json!([build_read_tool("list", json!({"cursor": "string"}))]);
        let fixture = start_scripted_server(tools, |_, arguments| {
            let page_index = parse_page_index(arguments);
            build_structured_result(json!({
                "next_cursor": (page_index < LAST_PAGE_INDEX).then(|| (page_index + 1).to_string()),
                "rows": [{"page": format!("page-{page_index}"), "padding": "x".repeat(300_000)}],
                "end": page_index,
            }))
        });
        TuiHarness::open(&fixture.env, "s")
            .send_keys("<ctrl-r>")
            .wait_for_text("page-0")
            .send_keys("A")
            .send_keys(view_script)
            .wait_for_text("6 rows, complete")
            .send_keys("G")
            .wait_for_text(expected_text);
    }
}

#[test]
fn large_copy_completes_before_following_small_copy() {
    let mut fixture = start_with_large_table();
    let tui = &mut fixture.tui;
    tui.send_keys("aYajy").wait_for_text("Copied 1");
    assert_eq!(tui.iter_copied_texts().count(), 2);
    assert_eq!(tui.get_copied_text(), "1");
}

#[test]
fn interrupt_bypasses_input_queue() {
    let mut fixture = start_with_large_table();
    fixture.tui.send_keys("aYj<ctrl-c>");
    assert_eq!(fixture.tui.get_terminal_requests(), [TerminalRequest::Quit]);
}
