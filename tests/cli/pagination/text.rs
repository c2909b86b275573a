//! Paging statements in the text around the rows.

use serde_json::json;

use super::listing::{EXIT_PARTIAL, Listing, format_page};
use crate::cli::fixture::build_read_tool;

#[test]
fn text_around_the_rows_leads_to_the_next_page() {
    let page_from_zero = json!({"type": "integer", "minimum": 0});
    let cases = json!([
        [{"pageIdx": page_from_zero}, "Showing 1-3 of 5 (Page 1 of 2).\nNext page: 1", {"pageIdx": 1}, "Showing 4-5 of 5 (Page 2 of 2).\nPrevious page: 0"],
        [{"page": "integer"}, "Page 1 of 2", {"page": 1}, "Page 2 of 2"],
        [{"page": {"type": "integer", "default": 1}}, "Page 1 of 2", {"page": 2}, "Page 2 of 2"],
        [{"marker": "string"}, "<Name>n</Name><NextMarker>c</NextMarker>", {"marker": "c"}, "<Name>n</Name>"],
        [{"offset": "integer"}, "Showing 3 of 5 things", {"offset": 3}, "Showing 2 of 5 things"],
        [{"offset": "integer"}, "Total: 5 | Has more: yes", {"offset": 3}, "Total: 5 | Has more: no"],
        [{"offset": "integer"}, "To see more, call again with offset=3.", {"offset": 3}, ""],
        [{"cursor": "string"}, "**Next cursor:** `a+b==`", {"cursor": "a+b=="}, "**Next cursor:** none"],
        [{"cursor": "string"}, "There is more. Pass cursor \"abc\" to continue.", {"cursor": "abc"}, "End of list."],
        [{"cursor": "string"}, "For the next page, pass \"abc\" as the cursor.", {"cursor": "abc"}, ""],
        [{"page_token": "string"}, "count=3 next_page_token=abc", {"page_token": "abc"}, "count=2"],
        [{"page": "integer"}, "Next: https://api.example/things?page=2", {"page": 2}, ""],
    ]);
    for case in cases.as_array().unwrap() {
        println!("{case}");
        let first_text = case[1].as_str().unwrap();
        let last_text = case[3].as_str().unwrap();
        let as_footers = json!([
            [{}, format_page("", 1..=3, first_text)],
            [case[2], format_page("", 4..=5, last_text)]
        ]);
        Listing::start(&case[0], &as_footers).assert_rows(1..=5, 0);
        let as_headers = json!([
            [{}, format_page(first_text, 1..=3, "")],
            [case[2], format_page(last_text, 4..=5, "")]
        ]);
        Listing::start(&case[0], &as_headers).assert_rows(1..=5, 0);
    }
}

#[test]
fn text_that_states_missing_rows_is_partial() {
    for text in [
        "Showing 1-3 of 5",
        "The query matched 57 documents. Returning 3.",
        "... and 12 more",
        "Page 1 of 4",
    ] {
        let exchanges = json!([[{}, format_page("", 1..=3, text)]]);
        Listing::start(&json!({}), &exchanges).assert_rows(1..=3, EXIT_PARTIAL);
    }
}

#[test]
fn echoed_argument_is_not_a_paging_statement() {
    let query = "showing 3 of 9 results";
    let exchanges =
        json!([[{"query": query}, format_page(&format!("Results for \"{query}\""), 1..=3, "")]]);
    Listing::start(&json!({"query": "string"}), &exchanges).assert_rows(1..=3, 0);
}

#[test]
fn pages_without_rows_are_joined_as_text() {
    let listing = Listing::start(
        &json!({"cursor": "string"}),
        &json!([
            [{}, "one\nnext_cursor: c2"],
            [{"cursor": "c2"}, "two\nnext_cursor: none"],
        ]),
    );
    let output = listing.call_tool("--all").assert_exit_code(0);
    assert!(output.stdout.contains("\ntwo\n"), "{output:#?}");
    assert_eq!(listing.get_requests(), [json!({}), json!({"cursor": "c2"})]);
}

#[test]
fn text_without_rows_is_probed_by_page_number() {
    let listing = Listing::start(
        &json!({"page": {"type": "integer", "default": 1}}),
        &json!([
            [{}, "It was a dark night."],
            [{"page": 2}, "The sun rose."],
            [{"page": 3}, "There is no such page."],
        ]),
    );
    let output = listing.call_tool("--all").assert_exit_code(0);
    assert_eq!(output.stdout, "It was a dark night.\nThe sun rose.\n");
    assert_eq!(listing.get_requests().len(), 3);
}

#[test]
fn paging_phrases_in_a_document_are_not_evidence() {
    let offset = json!({"start_index": {"type": "integer", "description": "The first character."}});
    for schemas in [json!({}), offset] {
        let tool = build_read_tool("fetch_article", schemas);
        for phrase in [
            "More text: yes.",
            "has_more: true",
            "Showing 1-3 of 5",
            "Page 1 of 2",
            "Total: 57",
            "Next page: the end",
        ] {
            let article =
                format!("{phrase}\n\nThe alder grows by rivers, and its wood is soft.\n\n{phrase}");
            let listing = Listing::start_with_tool(&tool, &json!([[{}, article]]));
            listing.call_tool("--all").assert_exit_code(0);
            assert_eq!(listing.get_requests().len(), 1, "{phrase}");
        }
    }
}

#[test]
fn paging_phrases_in_cells_are_not_evidence() {
    let rows = json!([
        {"id": "r1", "note": "Showing 1-3 of 5", "total": 57, "has_more": true},
        {"id": "r2", "note": "Next page: 2", "total": 57, "has_more": true},
    ]);
    Listing::start(
        &json!({"cursor": "string"}),
        &json!([[{}, {"items": rows}]]),
    )
    .assert_rows(1..=2, 0);
}

#[test]
fn document_is_continued_at_the_position_that_the_server_names() {
    let tool = build_read_tool("fetch_article", json!({"start_index": "integer"}));
    let listing = Listing::start_with_tool(
        &tool,
        &json!([
            [{}, "The alder grows\n\n[Cut short. Call again with a start_index of 15 for the rest.]"],
            [{"start_index": 15}, "by rivers."],
        ]),
    );
    let output = listing.call_tool("--all").assert_exit_code(0);
    assert!(output.stdout.ends_with("by rivers.\n"), "{output:#?}");
}
