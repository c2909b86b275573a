//! Paging of tools that are not marked read-only.

use serde_json::{Value, json};

use super::listing::{EXIT_PARTIAL, Listing, build_page, build_rows};
use crate::cli::fixture::{build_read_tool, set_annotations};

fn build_paged_tool(name: &str, annotations: &Value) -> Value {
    let schemas = json!({"cursor": "string", "offset": "integer", "limit": "integer"});
    set_annotations(build_read_tool(name, schemas), annotations.clone())
}

fn build_cursor_exchanges() -> Value {
    json!([
        [{}, build_page([1], json!({"nextCursor": "c"}))],
        [{"cursor": "c"}, build_page([2], json!({}))],
    ])
}

#[test]
fn yes_flag_pages_any_tool_on_a_server_provided_cursor() {
    for annotations in [
        json!({}),
        json!({"destructiveHint": false}),
        json!({"destructiveHint": true}),
    ] {
        Listing::start_with_tool(
            &build_paged_tool("sync", &annotations),
            &build_cursor_exchanges(),
        )
        .assert_rows(1..=2, 0);
    }
}

#[test]
fn without_yes_flag_the_next_command_is_printed() {
    for annotations in [json!({}), json!({"destructiveHint": false})] {
        let listing = Listing::start_with_tool(
            &build_paged_tool("sync", &annotations),
            &build_cursor_exchanges(),
        );
        let output = listing
            .call_tool("--all")
            .assert_exit_code(EXIT_PARTIAL)
            .assert_stderr_contains("read-only");
        assert_eq!(listing.get_requests().len(), 1);
        listing
            .fixture
            .run_suggested_command(&output, "next page", "");
        assert_eq!(listing.get_requests()[1], json!({"cursor": "c"}));
    }
}

#[test]
fn tool_that_may_write_is_never_probed() {
    for (name, annotations) in [
        ("process_jobs", json!({})),
        ("query", json!({})),
        ("list_jobs", json!({"destructiveHint": false})),
        ("list_jobs", json!({"destructiveHint": true})),
    ] {
        let tool = build_paged_tool(name, &annotations);
        let full_page = json!([[{"limit": 3}, build_rows(1..=3)]]);
        Listing::start_with_tool(&tool, &full_page).assert_rows(1..=3, EXIT_PARTIAL);
        let page_of_unknown_size = json!([[{}, build_rows(1..=3)]]);
        Listing::start_with_tool(&tool, &page_of_unknown_size).assert_rows(1..=3, 0);
    }
}

#[test]
fn write_is_not_repeated_with_a_computed_offset() {
    let tool = build_paged_tool("archive_jobs", &json!({"destructiveHint": false}));
    let exchanges = json!([[{}, build_page(1..=3, json!({"has_more": true}))]]);
    Listing::start_with_tool(&tool, &exchanges).assert_rows(1..=3, EXIT_PARTIAL);
}

#[test]
fn unannotated_tool_named_like_a_read_is_probed_with_consent() {
    let tool = build_paged_tool("list_jobs", &json!({}));
    let exchanges = json!([[{}, build_rows(1..=3)], [{"offset": 3}, build_rows([4])]]);
    Listing::start_with_tool(&tool, &exchanges).assert_rows(1..=4, 0);

    let listing = Listing::start_with_tool(&tool, &exchanges);
    listing.call_tool("--all").assert_exit_code(EXIT_PARTIAL);
    assert_eq!(listing.get_requests().len(), 1);
}

#[test]
fn user_profile_pages_an_unannotated_tool_without_consent() {
    let listing = Listing::start_with_tool(
        &build_paged_tool("sync", &json!({})),
        &build_cursor_exchanges(),
    );
    let profile = "matches = ['sync']\n[tools.sync]\neffect = 'read'\npage = { argument = 'cursor', from = 'nextCursor' }";
    listing
        .fixture
        .env
        .write_file(".config/mcpdesk/profiles/mine.toml", profile);
    let output = listing.call_tool("--all -f json").assert_exit_code(0);
    assert_eq!(output.parse_json(), build_rows(1..=2));
}
