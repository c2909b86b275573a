//! Generated texts against the grouped text parser, cursor lines and inference.

use std::sync::LazyLock;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{analyze_result, build_metadata, get_next_page_arguments, parse_page};
use crate::{
    model::{Json, Request},
    profile::{NextPage, NextStep, ServerMetadata},
    table::Table,
};

const PROFILE: &str = r#"
    [tools.find]
    page = { argument = "after", from = "more", last_line = '^more: (\S+)$' }
    partial = [{ matches = "cut" }]
    listing.row = '^ *(?<line>[0-9]+): (?<text>.*)$'
    listing.remark = "cut"
    listing.headings = [
      { starts = "shelf", labels = ["room", "row"] },
      { starts = "book", labels = ["book"], spaced = ["book"] },
    ]
"#;
const FRAGMENT_PATTERN: &str =
    "(shelf|room|row|book|more|next_cursor|cut|```|1\\. |[:=`\"' ,(\\[\\])*0-9éİ東])";

static METADATA: LazyLock<ServerMetadata> = LazyLock::new(|| {
    let position_arguments = json!({"page": "integer", "offset": "integer", "limit": "integer"});
    build_metadata(
        PROFILE,
        json!({"find": {"after": "string"}, "log": {"cursor": "string"}, "list": position_arguments}),
    )
});

fn parse_rows(text: &str) -> Vec<Value> {
    let page = parse_page(
        &METADATA,
        &Request::for_tool("find", Json::default()),
        json!(text),
    );
    let result: crate::result::CallResult = [page.into()].into_iter().collect();
    let get_rows = |table: &Table| {
        (0..table.len())
            .map(|row| table.get_row_value(row).to_serde_value())
            .collect()
    };
    result
        .tables
        .iter()
        .find(|table| table.name == "matches")
        .map_or_default(get_rows)
}

fn generate_text() -> impl Strategy<Value = String> {
    proptest::string::string_regex(&format!("{FRAGMENT_PATTERN}{{0,8}}")).unwrap()
}

#[test]
fn heading_without_rows_is_a_row_and_its_number_stays_text() {
    let expected_row =
        json!({"room": "007", "row": null, "book": "A", "line": null, "text": null, "note": null});
    assert_eq!(parse_rows("shelf room=007\nbook: A"), [expected_row]);
    assert_eq!(parse_rows("12: no heading yet"), Vec::<Value>::new());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn grouped_text_round_trips(
        books in prop::collection::vec(("[a-z/]{1,6}", "[a-zé]{1,4}( [a-z]{1,4})?", 1..99_999u32, generate_text()), 1..6),
        (separator, quote) in (prop::sample::select(vec![": ", "=", " = "]), prop::sample::select(vec!["", "`", "\""])),
        cursor in prop::option::of("[A-Z0-9+/]{5,9}={0,2}"),
    ) {
        let format_field = |label: &str, value: &str| format!("{label}{separator}{quote}{value}{quote}");
        let mut text = String::new();
        let mut expected = Vec::new();
        for (room, book, line, content) in &books {
            text = format!("{text}shelf {}, {}\n  {}\n{line:>5}: {content}\n", format_field("room", room), format_field("row", "2"), format_field("book", book));
            expected.push(json!({"room": room, "row": "2", "book": book, "line": line, "text": content, "note": null}));
        }
        text.extend(cursor.iter().map(|cursor| format!("more: {cursor}")));
        prop_assert_eq!(parse_rows(&text), expected);
        let analysis = analyze_result(&METADATA, "find", json!({}), json!(text));
        prop_assert_eq!(analysis.incomplete_reasons.len(), 0);
        prop_assert_eq!(get_next_page_arguments(analysis), cursor.map(|cursor| json!({"after": cursor})));
    }

    #[test]
    fn rows_and_cursors_come_only_from_the_text(lines in prop::collection::vec(generate_text(), 0..8)) {
        let text = lines.join("\n");
        prop_assert!(parse_rows(&text).len() <= lines.len());
        for (tool, argument) in [("find", "after"), ("log", "cursor")] {
            let next = get_next_page_arguments(analyze_result(&METADATA, tool, json!({"q": lines.first()}), json!(text)));
            prop_assert!(next.is_none_or(|next| text.contains(next[argument].as_str().unwrap())));
        }
    }

    #[test]
    fn inferred_cursor_keeps_every_character(
        cursor in "[A-Z0-9][A-Za-z0-9+/_.:-]{5,20}={0,2}",
        (label, quote) in ("(nextCursor|next_cursor|Next cursor)(: |=)", prop::sample::select(vec!["", "`", "\""])),
    ) {
        let analysis = analyze_result(&METADATA, "log", json!({}), json!(format!("one\n{label}{quote}{cursor}{quote}\n")));
        prop_assert_eq!(get_next_page_arguments(analysis), Some(json!({"cursor": cursor})));
    }

    #[test]
    fn computed_position_only_increases(
        numbers in prop::array::uniform3(prop::sample::select(vec![0, 1, 2, u64::MAX / 2, u64::MAX])),
        total in prop::sample::select(vec!["total", "total_pages"]),
        argument in prop::sample::select(vec!["page", "offset"]),
    ) {
        let [position, limit, total_count] = numbers;
        let result = json!({"rows": [{"n": 1}, {"n": 2}], total: total_count});
        if let NextStep::Page(NextPage { request, .. }) = analyze_result(&METADATA, "list", json!({argument: position, "limit": limit}), result).next_step {
            let next = request.arguments.to_serde_value();
            prop_assert!(next[argument].as_u64() > Some(position), "{}", next);
        }
    }
}
