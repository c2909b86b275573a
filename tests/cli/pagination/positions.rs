//! Page numbers, offsets and row keys that the client computes.

use serde_json::{Value, json};

use super::listing::{EXIT_PARTIAL, Listing, assert_two_pages_for_each, build_page, build_rows};

use crate::{
    cli::fixture::{build_read_tool, start_scripted_server},
    support::mock_servers::build_structured_result,
};

fn build_page_from_one() -> Value {
    json!({"type": "integer", "minimum": 1})
}

fn build_error(message: &str) -> Value {
    json!({"isError": true, "content": [{"type": "text", "text": message}]})
}

#[test]
fn totals_and_flags_announce_the_next_page_number() {
    let page = json!({"page": build_page_from_one()});
    assert_two_pages_for_each(&json!([
        [page, {"total_count": 5}, {"page": 2}, {"total_count": 5}],
        [page, {"count": 5}, {"page": 2}, {"count": 5}],
        [page, {"total": {"value": 5, "relation": "eq"}}, {"page": 2}, {"total": {"value": 5, "relation": "eq"}}],
        [page, {"totalThings": "5"}, {"page": 2}, {}],
        [page, {"meta": {"pagination": {"pageCount": 2}}}, {"page": 2}, {"meta": {"pagination": {"pageCount": 2}}}],
        [page, {"current_page": 1, "last_page": 2}, {"page": 2}, {"current_page": 2, "last_page": 2}],
        [page, {"paging": {"count": 3, "total": 5}}, {"page": 2}, {"paging": {"count": 3, "total": 5}}],
        [page, {"more": true}, {"page": 2}, {"more": false}],
        [page, {"has_more": "true"}, {"page": 2}, {"has_more": "false"}],
        [page, {"isLast": false}, {"page": 2}, {"isLast": true}],
        [page, {"total": 3, "hasMore": true}, {"page": 2}, {"total": 2, "hasMore": false}],
    ]));
}

#[test]
fn first_page_number_is_known_from_the_schema_or_an_echo() {
    let from_zero = json!({"type": "integer", "description": "Zero-based page."});
    let described = json!({"type": "integer", "description": "The page number, starting at 1."});
    assert_two_pages_for_each(&json!([
        [{"page": from_zero}, {"total": 5}, {"page": 1}, {"total": 5}],
        [{"page": {"type": "integer", "default": 0}}, {"total": 5}, {"page": 1}, {"total": 5}],
        [{"page": "integer"}, {"page": 0, "nbPages": 2}, {"page": 1}, {"page": 1, "nbPages": 2}],
        [{"page": "integer"}, {"number": 0, "totalPages": 2, "last": false}, {"page": 1}, {"number": 1, "totalPages": 2, "last": true}],
        [{"page": "integer"}, {"page": 1, "total": 5}, {"page": 2}, {"page": 2, "total": 5}],
        [{"p": described}, {"total": 5}, {"p": 2}, {"total": 5}],
    ]));
}

#[test]
fn unknown_first_page_number_is_found_by_comparing_with_page_one() {
    let schemas = json!({"page": "integer"});
    let from_zero = json!([[{}, build_rows(1..=3)], [{"page": 1}, build_rows(4..=5)]]);
    Listing::start(&schemas, &from_zero).assert_rows(1..=5, 0);
    let from_one = json!([
        [{}, build_page(1..=3, json!({"pages": 2}))],
        [{"page": 1}, build_page(1..=3, json!({"pages": 2}))],
        [{"page": 2}, build_page(4..=5, json!({"pages": 2}))],
    ]);
    Listing::start(&schemas, &from_one).assert_rows(1..=5, 0);
}

#[test]
fn bare_array_is_probed_until_a_page_is_short_empty_or_repeated() {
    let schemas = json!({"page": build_page_from_one()});
    for (last_response, row_count) in [
        (build_rows([7]), 7),
        (json!([]), 6),
        (json!("No things found."), 6),
        (build_rows(4..=6), 6),
        (build_error("page 3 is out of range"), 6),
    ] {
        let listing = Listing::start(
            &schemas,
            &json!([
                [{}, build_rows(1..=3)],
                [{"page": 2}, build_rows(4..=6)],
                [{"page": 3}, last_response],
            ]),
        );
        listing.assert_rows(1..=row_count, 0);
        assert!(listing.is_complete(), "{last_response}");
    }
}

#[test]
fn failed_probe_is_partial() {
    for response in [
        build_error("upstream timeout"),
        json!({"error": "upstream timeout"}),
        json!("Error: upstream timeout"),
    ] {
        let exchanges = json!([[{}, build_rows(1..=3)], [{"page": 2}, response]]);
        Listing::start(&json!({"page": build_page_from_one()}), &exchanges)
            .assert_rows(1..=3, EXIT_PARTIAL);
    }
}

#[test]
fn probe_is_not_sent_without_the_all_flag() {
    let listing = Listing::start(
        &json!({"page": "integer"}),
        &json!([[{}, build_rows(1..=3)]]),
    );
    listing.call_tool("").assert_exit_code(0);
    assert_eq!(listing.get_requests().len(), 1);
    assert_eq!(listing.fixture.get_history()[0]["status"], "done");
    assert!(!listing.is_complete());
}

#[test]
fn short_first_page_is_probed_only_if_its_size_may_be_a_cap() {
    let schemas = json!({"page": build_page_from_one(), "per_page": "integer"});
    Listing::start(&schemas, &json!([[{"per_page": 100}, build_rows(1..=7)]]))
        .assert_rows(1..=7, 0);
    let exchanges = json!([[{"per_page": 100}, build_rows(1..=20)], [{"per_page": 100, "page": 2}, build_rows([21])]]);
    Listing::start(&schemas, &exchanges).assert_rows(1..=21, 0);
}

#[test]
fn total_that_equals_a_full_page_is_verified_by_a_probe() {
    let listing = Listing::start(
        &json!({"offset": "integer", "limit": "integer"}),
        &json!([
            [{"limit": 3}, build_page(1..=3, json!({"total": 3}))],
            [{"limit": 3, "offset": 3}, build_page(4..=5, json!({"total": 2}))],
        ]),
    );
    listing.assert_rows(1..=5, 0);
}

#[test]
fn empty_page_that_announces_more_is_not_the_end() {
    let listing = Listing::start(
        &json!({"page": build_page_from_one()}),
        &json!([
            [{}, build_page(1..=3, json!({"has_more": true}))],
            [{"page": 2}, build_page([], json!({"has_more": true}))],
            [{"page": 3}, build_page(4..=5, json!({"has_more": false}))],
        ]),
    );
    listing.assert_rows(1..=5, 0);
}

#[test]
fn offset_advances_by_the_row_count() {
    let described = json!({"type": "integer", "description": "How many records to skip."});
    assert_two_pages_for_each(&json!([
        [{"offset": "integer", "limit": {"type": "integer", "default": 3}}, {}, {"offset": 3}, {}],
        [{"page_token": "string", "start_at": "integer"}, {"next_page_token": null, "total": 5, "start_at": 0}, {"start_at": 3}, {"total": 5, "start_at": 3}],
        [{"from": "integer", "size": "integer"}, {"total": {"value": 5}}, {"from": 3}, {"total": {"value": 5}}],
        [{"start": "integer"}, {"numFound": 5, "start": 0}, {"start": 3}, {"numFound": 5, "start": 3}],
        [{"$skip": "integer"}, {"@odata.count": 5}, {"$skip": 3}, {"@odata.count": 5}],
        [{"jump": described}, {"total": 5}, {"jump": 3}, {"total": 5}],
        [{"offset": "string"}, {"total": 5}, {"offset": "3"}, {"total": 5}],
        [{"offset": "integer"}, {"truncated": true}, {"offset": 3}, {"truncated": false}],
    ]));
}

#[test]
fn offset_that_counts_from_one_neither_loses_nor_repeats_a_row() {
    assert_two_pages_for_each(&json!([
        [{"startIndex": "integer"}, {"totalResults": 5, "startIndex": 1}, {"startIndex": 4}, {"totalResults": 5, "startIndex": 4}],
        [{"startIndex": build_page_from_one()}, {"totalResults": 5}, {"startIndex": 4}, {"totalResults": 5}],
    ]));
    let listing = Listing::start(
        &json!({"startIndex": "integer"}),
        &json!([
            [{}, build_page(1..=3, json!({"totalResults": 6}))],
            [{"startIndex": 3}, build_page(3..=5, json!({"totalResults": 6}))],
            [{"startIndex": 6}, build_page([6], json!({"totalResults": 6}))],
        ]),
    );
    listing.assert_rows(1..=6, 0);
}

#[test]
fn offset_with_a_low_maximum_is_tested_for_its_unit() {
    let schemas = json!({"offset": {"type": "integer", "maximum": 9}, "count": {"type": "integer", "maximum": 20}});
    let counts_pages =
        json!([[{"count": 3}, build_rows(1..=3)], [{"count": 3, "offset": 1}, build_rows(4..=5)]]);
    Listing::start(&schemas, &counts_pages).assert_rows(1..=5, 0);
    let counts_rows = json!([
        [{"count": 3}, build_rows(1..=3)],
        [{"count": 3, "offset": 1}, build_rows(2..=4)],
        [{"count": 3, "offset": 4}, build_rows([5])],
    ]);
    Listing::start(&schemas, &counts_rows).assert_rows(1..=5, 0);
}

#[test]
fn full_page_at_the_schema_maximum_is_partial() {
    let schemas = json!({"page": {"type": "integer", "minimum": 1, "maximum": 2}});
    let exchanges = json!([[{}, build_rows(1..=3)], [{"page": 2}, build_rows(4..=6)]]);
    Listing::start(&schemas, &exchanges).assert_rows(1..=6, EXIT_PARTIAL);
}

#[test]
fn offset_in_another_unit_is_not_probed() {
    let line_offset =
        json!({"offset": {"type": "integer", "description": "The line to start at."}});
    for schemas in [
        line_offset,
        json!({"utc_offset": "integer"}),
        json!({"start": "integer", "end": "integer"}),
        json!({"page": "string"}),
    ] {
        Listing::start(&schemas, &json!([[{}, build_rows(1..=3)]])).assert_rows(1..=3, 0);
    }
}

#[test]
fn key_of_the_last_row_continues_the_listing() {
    assert_two_pages_for_each(&json!([
        [{"starting_after": "string", "ending_before": "string"}, {"has_more": true}, {"starting_after": "r3"}, {"has_more": false}],
        [{"after": "string"}, {"has_more": true, "last_id": "r3"}, {"after": "r3"}, {"has_more": false}],
        [{"start_after": "string"}, {"is_truncated": true}, {"start_after": "r3"}, {"is_truncated": false}],
        [{"before_id": "string"}, {}, {"before_id": "r3"}, {}],
        [{"since_id": "string"}, {}, {"since_id": "r3"}, {}],
    ]));
}

#[test]
fn listing_with_descending_ids_continues_before_the_last_row() {
    let listing = Listing::start(
        &json!({"since_id": "integer", "max_id": "integer"}),
        &json!([
            [{}, [{"id": 9}, {"id": 8}, {"id": 7}]],
            [{"max_id": 7}, [{"id": 7}, {"id": 6}]],
        ]),
    );
    let output = listing.call_tool("--all -f csv").assert_exit_code(0);
    assert_eq!(output.stdout, "id\n9\n8\n7\n6\n");
}

#[test]
fn listing_that_starts_midway_ends_as_done_but_not_complete() {
    let listing = Listing::start(
        &json!({"offset": "integer"}),
        &json!([
            [{"offset": 3}, build_page(4..=6, json!({"total": 7}))],
            [{"offset": 6}, build_page([7], json!({"total": 7}))],
        ]),
    );
    listing.assert_rows(4..=7, 0);
    assert!(!listing.is_complete());
}

#[test]
fn offset_is_retried_in_pages_if_an_announced_page_is_empty() {
    let listing = Listing::start(
        &json!({"offset": "integer"}),
        &json!([
            [{}, build_page(1..=3, json!({"has_more": true}))],
            [{"offset": 3}, build_page([], json!({"has_more": false}))],
            [{"offset": 1}, build_page(4..=5, json!({"has_more": false}))],
        ]),
    );
    listing.assert_rows(1..=5, 0);
}

#[test]
fn low_maximum_of_an_offset_may_be_in_its_description() {
    let schemas = json!({"offset": {"type": "integer", "description": "Paging offset (max 9)"}});
    let exchanges = json!([[{}, build_rows(1..=3)], [{"offset": 1}, build_rows(4..=5)]]);
    Listing::start(&schemas, &exchanges).assert_rows(1..=5, 0);
}

#[test]
fn round_row_count_lets_an_ambiguous_argument_be_probed() {
    for (schemas, next_arguments) in [
        (json!({"start": "integer"}), json!({"start": 10})),
        (json!({"offset": "string"}), json!({"offset": "10"})),
        (json!({"page": "string"}), json!({"page": "1"})),
    ] {
        let exchanges = json!([[{}, build_rows(1..=10)], [next_arguments, build_rows([11])]]);
        Listing::start(&schemas, &exchanges).assert_rows(1..=11, 0);
    }
}

#[test]
fn probe_stops_if_only_a_counter_changes() {
    let tool = build_read_tool("list_things", json!({"page": build_page_from_one()}));
    let fixture = start_scripted_server(json!([tool]), |_, arguments| {
        build_structured_result(
            json!({"items": [{"value": arguments["page"]}, {"value": "fixed"}]}),
        )
    });
    fixture
        .call_tool("list_things --all")
        .assert_exit_code(EXIT_PARTIAL);
    assert!(fixture.server.get_calls().len() < 30);
}
