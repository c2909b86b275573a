//! Continuations that the server provides: cursors, links and next positions.

use serde_json::json;

use super::listing::{EXIT_PARTIAL, Listing, assert_two_pages_for_each, build_page, build_rows};
use crate::support::test_env::TestEnv;

#[test]
fn cursor_is_followed_under_any_conventional_name() {
    assert_two_pages_for_each(&json!([
        [{"cursor": "string"}, {"nextCursor": "c"}, {"cursor": "c"}, {}],
        [{"cursor": "string"}, {"cursor": "c"}, {"cursor": "c"}, {"cursor": ""}],
        [{"cursor": "string"}, {"next_cursor": 2}, {"cursor": "2"}, {"cursor": "2"}],
        [{"next_token": "string"}, {"next_token": "c"}, {"next_token": "c"}, {"next_token": null}],
        [{"start_cursor": "string"}, {"next_cursor": "c", "has_more": true}, {"start_cursor": "c"}, {"next_cursor": null, "has_more": false}],
        [{"after": "string", "page": "integer"}, {"pageInfo": {"startCursor": "s", "endCursor": "c", "hasNextPage": true}}, {"after": "c"}, {"pageInfo": {"endCursor": "d", "hasNextPage": false}}],
        [{"nextPageToken": "string"}, {"pageInfo": {"endCursor": "c", "hasNextPage": true}}, {"nextPageToken": "c"}, {"pageInfo": {"endCursor": "d", "hasNextPage": false}}],
        [{"page_token": "string", "start_at": "integer"}, {"next_page_token": "c", "total": -1}, {"page_token": "c"}, {"total": -1}],
        [{"Marker": "string"}, {"IsTruncated": true, "NextMarker": "c"}, {"Marker": "c"}, {"IsTruncated": false}],
        [{"continue": "string"}, {"metadata": {"continue": "c", "remainingItemCount": 2}}, {"continue": "c"}, {"metadata": {}}],
        [{"bookmark": "string"}, {"bookmark": "c"}, {"bookmark": "c"}, {"bookmark": null}],
        [{"after": "string", "before": "string"}, {"after": "c", "before": "b"}, {"after": "c"}, {"after": null, "before": "d"}],
        [{"after": "string"}, {"paging": {"next": {"after": "c"}}}, {"after": "c"}, {}],
        [{"after": "string"}, {"paging": {"cursors": {"before": "b", "after": "c"}}}, {"after": "c"}, {}],
        [{"pagination_token": "string"}, {"meta": {"result_count": 3, "previous_token": "b", "next_token": "c"}}, {"pagination_token": "c"}, {"meta": {"result_count": 2}}],
        [{"page": "string"}, {"next_page": "c", "has_more": true}, {"page": "c"}, {"has_more": false}],
        [{"ContinuationToken": "string"}, {"NextContinuationToken": "c"}, {"ContinuationToken": "c"}, {"ContinuationToken": "c"}],
        [{"listcontinue": "string"}, {"continue": {"listcontinue": "c"}}, {"listcontinue": "c"}, {}],
        [{"offset": "integer"}, {"next_page_offset": 111}, {"offset": 111}, {"next_page_offset": null}],
        [{"since": "string"}, {"next_since": "c"}, {"since": "c"}, {}],
    ]));
}

#[test]
fn cursor_argument_is_recognized_by_its_description() {
    let argument =
        json!({"type": "string", "description": "The ticket value of the previous response."});
    assert_two_pages_for_each(&json!([
        [{"from_here": argument}, {"ticket": "c"}, {"from_here": "c"}, {}],
        [{"from_here": argument}, {"next": "c"}, {"from_here": "c"}, {"next": null}],
    ]));
}

#[test]
fn nested_argument_is_set_inside_its_object() {
    let group = json!({"type": "object", "properties": {"cursor": {"type": "string"}}});
    assert_two_pages_for_each(
        &json!([[{"pagination": group}, {"next_cursor": "c"}, {"pagination": {"cursor": "c"}}, {}]]),
    );
}

#[test]
fn offset_may_be_an_opaque_token() {
    assert_two_pages_for_each(&json!([
        [{"offset": "string"}, {"offset": "itr1/rec3"}, {"offset": "itr1/rec3"}, {}],
        [{"offset": "string"}, {"next_page": {"offset": "tok", "path": "/things?offset=tok"}}, {"offset": "tok"}, {"next_page": null}],
        [{"offset": "integer"}, {"offset": 8812, "has-more": true}, {"offset": 8812}, {"offset": 9001, "has-more": false}],
    ]));
}

#[test]
fn cursor_may_be_an_object_or_a_list() {
    let key = json!({"pk": {"S": "r3"}, "rank": 7});
    assert_two_pages_for_each(&json!([
        [{"ExclusiveStartKey": "object"}, {"Count": 3, "LastEvaluatedKey": key}, {"ExclusiveStartKey": key}, {"Count": 2}],
        [{"cursor": "object"}, {"nextCursor": key}, {"cursor": key}, {"nextCursor": null}],
        [{"cursor": "object"}, {"cursor": key}, {"cursor": key}, {}],
        [{"search_after": "array"}, {"next_search_after": [7, "r3"]}, {"search_after": [7, "r3"]}, {}],
    ]));
}

#[test]
fn link_provides_the_value_of_the_tools_argument() {
    let url = "https://api.example/things";
    assert_two_pages_for_each(&json!([
        [{"page": "integer"}, {"count": 5, "next": format!("{url}?page=2"), "previous": null}, {"page": 2}, {"count": 5, "next": null, "previous": url}],
        [{"skip": "integer", "top": "integer"}, {"@odata.nextLink": format!("{url}?$top=3&$skip=3")}, {"skip": 3}, {}],
        [{"skiptoken": "string"}, {"@odata.nextLink": format!("{url}?%24skiptoken=a%2Bb%3D")}, {"skiptoken": "a+b="}, {}],
        [{"cursor": "string"}, {"_links": {"next": {"href": "/things?page_token=c"}}}, {"cursor": "c"}, {"_links": {}}],
        [{"page": "integer"}, {"next_page": format!("{url}?page=2")}, {"page": 2}, {"next_page": null}],
        [{"offset": "integer"}, {"links": [{"rel": "self", "href": url}, {"rel": "next", "href": format!("{url}?offset=3")}]}, {"offset": 3}, {}],
        [{"page": "integer"}, {"headers": {"link": format!("<{url}?page=2>; rel=\"next\", <{url}?page=9>; rel=\"last\"")}}, {"page": 2}, {}],
        [{"next_link": "string"}, {"nextLink": format!("{url}?x=1")}, {"next_link": format!("{url}?x=1")}, {}],
    ]));
}

#[test]
fn zero_marks_the_last_page() {
    assert_two_pages_for_each(&json!([
        [{"cursor": "integer"}, {"cursor": 17}, {"cursor": 17}, {"cursor": 0}],
        [{"cursor": "string"}, {"next_cursor": "17"}, {"cursor": "17"}, {"next_cursor": "0"}],
        [{"page": "integer"}, {"next-page": 2}, {"page": 2}, {"next-page": 0}],
        [{"offset": "integer"}, {"nextOffset": 3}, {"offset": 3}, {"nextOffset": -1}],
    ]));
}

#[test]
fn cursor_is_taken_from_the_last_row() {
    let listing = Listing::start(
        &json!({"cursor": "string"}),
        &json!([
            [{}, "id,title,Cursor\nr1,One,\nr2,Two,c\n"],
            [{"cursor": "c"}, "id,title,Cursor\nr3,Three,\n"],
        ]),
    );
    listing.assert_rows(1..=3, 0);
}

#[test]
fn empty_page_with_a_cursor_is_not_the_end() {
    let listing = Listing::start(
        &json!({"cursor": "string"}),
        &json!([
            [{}, build_page([], json!({"cursor": "c"}))],
            [{"cursor": "c"}, build_page([], json!({"cursor": "d"}))],
            [{"cursor": "d"}, build_page([1], json!({}))],
        ]),
    );
    listing.assert_rows([1], 0);
}

#[test]
fn same_cursor_with_an_empty_page_is_the_end() {
    let listing = Listing::start(
        &json!({"cursorMark": "string"}),
        &json!([
            [{"cursorMark": "*"}, build_page(1..=3, json!({"nextCursorMark": "c"}))],
            [{"cursorMark": "c"}, build_page([], json!({"nextCursorMark": "c"}))],
        ]),
    );
    listing.assert_rows(1..=3, 0);
    assert!(listing.is_complete());
}

#[test]
fn last_cursor_page_is_not_followed_by_a_numbered_page() {
    let listing = Listing::start(
        &json!({"cursor": "string", "page": "integer", "limit": "integer"}),
        &json!([
            [{"limit": 1}, build_page([1], json!({"nextCursor": "c"}))],
            [{"limit": 1, "cursor": "c"}, build_page([2], json!({}))],
        ]),
    );
    listing.assert_rows(1..=2, 0);
}

#[test]
fn continuation_outside_the_schema_bounds_is_not_sent() {
    let schemas = json!({"page": {"type": "integer", "maximum": 1}});
    Listing::start(
        &schemas,
        &json!([[{}, build_page(1..=3, json!({"next_page": 2}))]]),
    )
    .assert_rows(1..=3, EXIT_PARTIAL);
}

#[test]
fn mouse_cursor_and_date_are_not_continuations() {
    let mouse_cursor = json!({"type": "string", "description": "The mouse cursor to draw."});
    let rows = build_rows([1]);
    let cases = json!([
        [{"cursor": "string"}, {"cursor": "pointer"}, {"cursor": "pointer", "x": 4}],
        [{"cursor": "string"}, {}, {"cursor": "pointer", "x": 4}],
        [{"cursor": "boolean"}, {}, {"items": rows, "cursor": true}],
        [{"cursor": {"enum": ["none", "pointer"]}}, {}, {"items": rows, "cursor": "pointer"}],
        [{"cursor": mouse_cursor}, {}, {"items": rows, "cursor": "pointer"}],
        [{"after": "string"}, {"after": "2026-01-01"}, {"items": rows, "after": "2026-01-01"}],
        [{"cursor": "string"}, {}, {"items": rows, "next_steps": "x", "next": "Open one of them", "nextSyncToken": "s"}],
    ]);
    for case in cases.as_array().unwrap() {
        let listing = Listing::start(&case[0], &json!([[case[1], case[2]]]));
        let output = listing.call_tool("--all").assert_exit_code(0);
        assert_eq!(listing.get_requests().len(), 1, "{case}");
        assert!(!output.stderr.contains("inferred"), "{output:#?}");
    }
}

#[test]
fn demo_server_is_paged_by_inference() {
    let args = [
        "call",
        "demo",
        "search_tickets",
        "query=",
        "--all",
        "-f",
        "csv",
    ];
    let output = TestEnv::new().run_command(&args).assert_exit_code(0);
    assert_eq!(output.stdout.lines().count(), 1201);
}

#[test]
fn next_offset_of_an_empty_page_is_not_followed() {
    let listing = Listing::start(
        &json!({"offset": "integer"}),
        &json!([
            [{}, build_page(1..=3, json!({"next_offset": 3}))],
            [{"offset": 3}, build_page([], json!({"next_offset": 6}))],
        ]),
    );
    listing.assert_rows(1..=3, 0);
}
