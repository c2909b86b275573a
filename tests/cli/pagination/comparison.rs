//! Repeats, overlap and gaps between pages.

use serde_json::json;

use super::listing::{EXIT_PARTIAL, Listing, build_page, build_rows};

#[test]
fn repeated_cursor_stops_without_duplicates() {
    for field in ["cursor", "next_cursor"] {
        let page = build_page([1], json!({field: "c"}));
        Listing::start(
            &json!({"cursor": "string"}),
            &json!([[{}, page], [{"cursor": "c"}, page]]),
        )
        .assert_rows([1], EXIT_PARTIAL)
        .assert_stderr_contains("paging stopped");
    }
}

#[test]
fn cursor_cycle_stops_as_partial() {
    let listing = Listing::start(
        &json!({"cursor": "string"}),
        &json!([
            [{}, build_page([1], json!({"nextCursor": "c"}))],
            [{"cursor": "c"}, build_page([2], json!({"nextCursor": "d"}))],
            [{"cursor": "d"}, build_page([3], json!({"nextCursor": "c"}))],
        ]),
    );
    listing
        .assert_rows(1..=3, EXIT_PARTIAL)
        .assert_stderr_contains("same cursor");
}

#[test]
fn ignored_page_number_adds_no_duplicates() {
    let page = build_page(1..=2, json!({"total": 4}));
    Listing::start(
        &json!({"page": "integer"}),
        &json!([[{}, page], [{"page": 1}, page], [{"page": 2}, page]]),
    )
    .assert_rows(1..=2, EXIT_PARTIAL)
    .assert_stderr_contains("same page");
}

#[test]
fn repeated_page_is_recognized_despite_volatile_cells() {
    let listing = Listing::start(
        &json!({"page": "integer"}),
        &json!([
            [{}, [{"id": "r1", "age": 1}, {"id": "r2", "age": 1}]],
            [{"page": 1}, [{"id": "r1", "age": 2}, {"id": "r2", "age": 2}]],
            [{"page": 2}, [{"id": "r3", "age": 2}]],
        ]),
    );
    listing.assert_rows(1..=3, 0);
}

#[test]
fn overlap_after_an_insertion_is_removed_in_history_too() {
    let listing = Listing::start(
        &json!({"offset": "integer"}),
        &json!([
            [{}, build_page(1..=3, json!({"total": 5}))],
            [{"offset": 3}, build_page(3..=5, json!({"total": 6}))],
            [{"offset": 6}, build_page([], json!({"total": 6}))],
        ]),
    );
    let output = listing.assert_rows(1..=5, 0);
    let stored_output = listing.fixture.run_command("history show 1 -f json");
    assert_eq!(stored_output.parse_json(), output.parse_json());
}

#[test]
fn inclusive_cursor_does_not_repeat_its_row() {
    let listing = Listing::start(
        &json!({"cursor": "string"}),
        &json!([
            [{}, build_page(1..=3, json!({"next_cursor": "r3"}))],
            [{"cursor": "r3"}, build_page(3..=5, json!({"next_cursor": "r5"}))],
            [{"cursor": "r5"}, build_page([5], json!({"next_cursor": null}))],
        ]),
    );
    listing.assert_rows(1..=5, 0);
}

#[test]
fn equal_rows_without_a_key_are_kept() {
    let rows = json!([{"level": "info"}, {"level": "info"}]);
    let listing = Listing::start(
        &json!({"cursor": "string"}),
        &json!([
            [{}, {"items": rows, "next_cursor": "c"}],
            [{"cursor": "c"}, {"items": rows}],
        ]),
    );
    let output = listing.call_tool("--all -f csv").assert_exit_code(0);
    assert_eq!(output.stdout, "level\ninfo\ninfo\ninfo\ninfo\n");
}

#[test]
fn gap_between_pages_is_partial() {
    for (first_fields, last_fields) in [
        (
            json!({"offset": 0, "has_more": true}),
            json!({"offset": 5, "has_more": false}),
        ),
        (
            json!({"page": 1, "has_more": true}),
            json!({"page": 3, "has_more": false}),
        ),
        (json!({"total": 6}), json!({"total": 5})),
        (
            json!({"total": 7, "has_more": true}),
            json!({"total": 7, "has_more": false}),
        ),
    ] {
        let listing = Listing::start(
            &json!({"offset": "integer"}),
            &json!([
                [{}, build_page(1..=3, first_fields)],
                [{"offset": 3}, build_page(6..=7, last_fields)],
            ]),
        );
        listing.assert_rows([1, 2, 3, 6, 7], EXIT_PARTIAL);
    }
}

#[test]
fn reordered_rows_are_partial() {
    let exchanges = json!([[{}, build_rows(1..=3)], [{"offset": 3}, build_rows([5, 2])]]);
    Listing::start(&json!({"offset": "integer"}), &exchanges)
        .assert_rows([1, 2, 3, 5], EXIT_PARTIAL);
}
