//! Sorting, filtering, marking, copying and exporting rows.

use mcpdesk::model::text::get_display_width;
use serde_json::{Value, json};

use crate::{
    cli::fixture::read_project_file,
    support::{
        mock_servers::{MockServer, Revision},
        test_env::TestEnv,
    },
    tui::{fixture::SingleToolFixture, harness::TuiHarness},
};

fn start_with_fruit_table() -> SingleToolFixture {
    SingleToolFixture::with_rows(json!([
        {"id": "a", "kind": "pear", "n": 10},
        {"id": "b", "kind": "fig", "n": 9},
        {"id": "c", "kind": "pear", "n": -5},
    ]))
}

#[test]
fn marks_survive_sort_and_filter_and_are_counted() {
    let mut fixture = start_with_fruit_table();
    let tui = &mut fixture.tui;
    // Marks `a` and `b`, sorts by `n`, and filters out `b`.
    tui.send_keys("<space><space>lls/pear<enter>")
        .wait_for_text("3 rows · 2 shown · 2 marked");
    assert_eq!(tui.send_keys("0y").get_copied_text(), "a\nb");
    assert_eq!(tui.send_keys("<backspace>y").get_copied_text(), "b\na");
    assert_eq!(
        tui.send_keys("agY").get_copied_text(),
        r#"{"id":"c","kind":"pear","n":-5}"#
    );
}

#[test]
fn export_respects_frequency_filter_and_hidden_column() {
    let mut fixture = start_with_fruit_table();
    let tui = &mut fixture.tui;
    tui.send_keys("lF")
        .wait_for_text("kind: 2 values in 3 rows")
        .wait_for_text("2  66.7% ▆▆▆▆")
        .send_keys("<enter>")
        .wait_for_text("2 shown")
        .wait_for_text("kind=pear");
    tui.send_keys("-")
        .wait_for_text("1 hidden")
        .send_keys("ecsv to the cl<enter>")
        .wait_for_text("Copied 2 shown rows");
    assert_eq!(tui.get_copied_text(), "id,n\na,10\nc,-5\n");
}

#[test]
fn export_replaces_existing_file_only_after_confirmation() {
    let mut fixture = start_with_fruit_table();
    fixture.env.write_file("project/probe.csv", "original");

    fixture
        .tui
        .send_keys("e<enter><enter>")
        .wait_for_text("exists")
        .send_keys("<enter><esc>");
    assert_eq!(read_project_file(&fixture.env, "probe.csv"), "original");

    fixture
        .tui
        .send_keys("e<enter><enter>")
        .wait_for_text("exists")
        .send_keys("y")
        .wait_for_text("Saved all 3 rows");
    assert_eq!(
        read_project_file(&fixture.env, "probe.csv"),
        "id,kind,n\na,pear,10\nb,fig,9\nc,pear,-5\n"
    );
}

#[test]
fn control_characters_are_displayed_as_symbols_and_copied_verbatim() {
    const RIGHT_TO_LEFT_OVERRIDE: char = '\u{202e}';

    let value = format!(
        "a\tb\r\n\u{1b}[2J\u{1b}]0;x\u{7}{RIGHT_TO_LEFT_OVERRIDE}c{}",
        "!".repeat(300)
    );
    let mut fixture = SingleToolFixture::with_rows(json!([{"text": value}]));
    fixture
        .tui
        .wait_for_text("a␉b␍↵␛[2J␛]0;x␇⇄c!!")
        .wait_for_text("!…");
    assert_eq!(fixture.tui.send_keys("y").get_copied_text(), value);

    let arguments: Value = fixture.submit_form("<esc><enter><ctrl-v>").parse().unwrap();
    assert_eq!(arguments, json!({"value": value}));

    // Visits the form, each result view and the wire log.
    for script in ["", "<tab>v", "v", "v", "5"] {
        for line in fixture.tui.send_keys(script).get_text().split('\n') {
            assert!(!line.contains(char::is_control), "{line:?}");
            assert!(!line.contains(RIGHT_TO_LEFT_OVERRIDE), "{line:?}");
        }
    }
}

#[test]
fn wide_characters_are_truncated_at_grapheme_boundary_and_columns_stay_aligned() {
    let mut fixture = SingleToolFixture::with_rows(json!([
        {"a": "東京都東京都東", "b": "@"},
        {"a": "👨‍👩‍👧".repeat(4), "b": "@"},
        {"a": "plain text", "b": "@"},
    ]));
    let screen = fixture
        .tui
        .send_keys("<<")
        .wait_for_text("東京…")
        .get_text();
    let column_offsets: Vec<usize> = screen
        .lines()
        .filter_map(|line| line.split_once('@'))
        .map(|(prefix, _)| get_display_width(prefix))
        .collect();
    assert_eq!(column_offsets, [column_offsets[0]; 3], "{screen}");
}

#[test]
fn long_number_keeps_its_digits_in_table_clipboard_form_and_command() {
    let digits = "12345678901234567890123";
    let mut fixture = SingleToolFixture::with_result(format!(
        r#"{{"content":[],"structuredContent":{{"rows":[{{"n":{digits}}}]}}}}"#
    ));
    assert_eq!(
        fixture
            .tui
            .wait_for_text(digits)
            .send_keys("y")
            .get_copied_text(),
        digits
    );

    let arguments = fixture.submit_form("u<enter>");
    assert_eq!(arguments, json!({"value": digits}).to_string());

    let expected_command = format!(
        "mcpdesk call {} probe --args '{arguments}'",
        fixture.server.get_url()
    );
    assert_eq!(
        fixture.tui.send_keys("<tab>c").get_copied_text(),
        expected_command
    );
}

#[test]
fn next_table_is_selected_and_its_row_is_inspected() {
    let data = json!({"cats": [{"name": "Tom"}], "dogs": [{"name": "Rex", "age": 3}]});
    SingleToolFixture::with_data(data)
        .tui
        .wait_for_text("Tom")
        .send_keys("t")
        .wait_for_text("dogs (2/2)")
        .send_keys("<enter>")
        .wait_for_text("age: 3")
        .send_keys("<esc>")
        .wait_for_text("Rex");
}

#[test]
fn inspected_row_is_titled_with_its_sorted_index() {
    start_with_fruit_table()
        .tui
        .send_keys("lls<enter>")
        .wait_for_text("┏ row 1 ")
        .wait_for_text(r#"id: "c""#);
}

#[test]
fn column_widens_for_longer_values_in_later_rows() {
    let rows = (0..2000)
        .map(|index| json!({"n": index, "id": format!("t-{index}")}))
        .collect();
    SingleToolFixture::with_rows(rows)
        .tui
        .send_keys("G")
        .wait_for_text("1999  t-1999");
}

#[test]
fn cursor_stays_on_its_row_when_pages_arrive_in_sorted_table() {
    let env = TestEnv::new();
    let mut tui = TuiHarness::open(&env, "demo").with_wide_screen();
    tui.send_keys("<ctrl-r>")
        .wait_for_text("50 rows")
        .send_keys("lsjjy");
    let expected = tui.get_copied_text().to_owned();

    tui.send_keys("A")
        .wait_for_text("1,200 rows, complete")
        .send_keys("y");

    assert_eq!(tui.get_copied_text(), expected);
}

#[test]
fn reaching_last_row_of_read_only_tool_prefetches_next_page() {
    let env = TestEnv::new();
    TuiHarness::open(&env, "demo")
        .send_keys("<ctrl-r>")
        .wait_for_text("50 rows")
        .send_keys("G")
        .wait_for_text("row 50/100");
}

#[test]
fn enter_on_server_table_named_links_inspects_row_and_reads_no_resource() {
    let links = json!([{"name": "a", "uri": "note://a"}, {"name": "b", "uri": "note://b"}]);
    let mut fixture = SingleToolFixture::with_data(json!({"links": links}));

    fixture
        .tui
        .send_keys("j<enter>")
        .wait_for_text("┏ row 2 ")
        .wait_for_text(r#"uri: "note://b""#);

    assert_eq!(
        fixture.tui.get_app().get_call_store().iter_calls().count(),
        1
    );
    assert_eq!(fixture.server.count_messages("resources/read"), 0);
}

#[test]
fn enter_on_resource_link_reads_resource() {
    let server = MockServer::start(Revision::Legacy, |request| {
        let result = match request.method.as_str() {
            "tools/call" => json!({"content": [
                {"type": "resource_link", "name": "a", "uri": "note://a"},
                {"type": "resource_link", "name": "b", "uri": "note://b"},
            ]}),
            "resources/read" => json!({"contents": [{"uri": "note://b", "text": "note body"}]}),
            _ => return None,
        };
        Some(request.respond_with_result(result))
    });
    let env = TestEnv::new();

    TuiHarness::open(&env, &server.get_url())
        .send_keys("<ctrl-r>")
        .wait_for_text("2 rows")
        .send_keys("j<enter>")
        .wait_for_text("note body");

    assert_eq!(
        server.get_received_params("resources/read")[0]["uri"],
        "note://b"
    );
}
