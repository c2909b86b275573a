//! Which results are complete, which are partial, and which are neither.

use serde_json::{Value, json};

use super::listing::{EXIT_PARTIAL, Listing, build_page, build_rows};

/// Starts a server whose tool has no argument that selects a page.
fn start_unpaged_listing(response: &Value) -> Listing {
    let schemas = json!({"after": {"type": "string", "format": "date"}});
    Listing::start(&schemas, &json!([[{}, response]]))
}

#[test]
fn stated_rows_that_cannot_be_requested_are_partial() {
    let cases = json!([
        {"has_more": true},
        {"more": "true"},
        {"next_cursor": "c"},
        {"next": "https://api.example/things?page=2"},
        {"next_page": 2},
        {"truncated": true},
        {"is_complete": false},
        {"omitted": 13},
        {"total": 57},
        {"count": 57},
        {"meta": {"total_things": 57}},
        {"total_pages": 2},
        {"totalCount": 12, "pageInfo": {"hasNextPage": false}},
        {"remainingCount": 9, "hasNextPage": false},
        {"message": "Showing 3 of 57 things"},
    ]);
    for fields in cases.as_array().unwrap() {
        let listing = start_unpaged_listing(&build_page(1..=3, fields.clone()));
        listing.assert_rows(1..=3, EXIT_PARTIAL);
        assert_eq!(listing.fixture.get_history()[0]["status"], "partial");
    }
}

#[test]
fn result_is_complete_only_on_evidence() {
    for (fields, is_complete) in [
        (json!({}), false),
        (json!({"count": 3}), false),
        (json!({"total": 3}), true),
        (json!({"has_more": false}), true),
        (json!({"next_cursor": null}), true),
        (json!({"truncated": false}), true),
    ] {
        let listing = start_unpaged_listing(&build_page(1..=3, fields.clone()));
        listing.assert_rows(1..=3, 0);
        assert_eq!(listing.is_complete(), is_complete, "{fields}");
    }
}

#[test]
fn total_of_something_else_is_not_a_row_count() {
    let rows = build_rows(1..=2);
    let cases = json!([
        {"items": rows, "usage": {"total": 900}},
        {"items": rows, "total_tokens": 900, "total_amount": 40},
        {"items": rows, "total": 99.5},
        {"items": rows, "total_size": 9000},
        {"items": rows, "total": 120, "currency": "EUR"},
        {"items": [{"id": "r1", "amount": 70}, {"id": "r2", "amount": 50}], "total": 120},
        {"items": [{"id": "r1", "price": 10, "quantity": 2}, {"id": "r2", "price": 5, "quantity": 1}], "total": 25},
        {"items": rows, "rate_limit": {"remaining": 58}},
        {"items": rows, "facets": {"values": ["a"], "total": 40, "has_more": true}},
    ]);
    for response in cases.as_array().unwrap() {
        start_unpaged_listing(response).assert_rows(1..=2, 0);
    }
}

#[test]
fn first_of_several_pages_has_the_status_more() {
    let exchanges = json!([[{}, build_page(1..=3, json!({"total": 5}))]]);
    let listing = Listing::start(&json!({"offset": "integer"}), &exchanges);
    listing.call_tool("").assert_exit_code(0);
    assert_eq!(listing.fixture.get_history()[0]["status"], "more");
    assert!(!listing.is_complete());
}

#[test]
fn table_with_fewer_rows_than_it_declares_is_partial() {
    let text = json!("items[5]{id,title}:\n  r1,Row 1\n  r2,Row 2");
    start_unpaged_listing(&text).assert_rows(1..=2, EXIT_PARTIAL);
}
