//! Pages, joined results, exports and comparison. `tests/cli/text_formats` covers the detectors.

use std::sync::Arc;

use clap::ValueEnum;
use proptest::prelude::*;

use super::*;
use crate::{
    model::{CallStatus, SharedJson, json::quote_string},
    table::{OutputFormat, TableSource},
};

fn parse_results(results: &[String]) -> CallResult {
    let parse_page =
        |result| Page::parse(SharedJson::parse(result).unwrap(), &ParseOptions::default());
    results.iter().map(parse_page).map(Arc::new).collect()
}

fn build_structured_result(data: &str) -> String {
    format!(r#"{{"content":[],"structuredContent":{data}}}"#)
}

fn build_text_result(texts: &[&str]) -> String {
    let blocks: Vec<String> = texts
        .iter()
        .map(|text| format!(r#"{{"type":"text","text":{}}}"#, quote_string(text)))
        .collect();
    format!(r#"{{"content":[{}]}}"#, blocks.join(","))
}

fn export_results(results: &[String], format: OutputFormat) -> String {
    let mut output = Vec::new();
    write_result(&parse_results(results), None, format, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

#[test]
fn rows_are_detected_in_every_common_location() {
    let rows = r#"[{"n":1,"s":"a"},{"n":2,"s":"b"}]"#;
    for result in [
        build_structured_result(&format!(r#"{{"rows":{rows}}}"#)),
        build_structured_result(&format!(
            r#"{{"warnings":["w"],"data":{{"search":{{"hits":{rows}}}}}}}"#
        )),
        build_structured_result(&format!(r#"{{"result":{}}}"#, quote_string(rows))),
        build_structured_result(
            r#"{"columns":["n","s"],"columnTypes":["I","T"],"rows":[[1,"a"],[2,"b"]]}"#,
        ),
        build_structured_result(
            r#"{"fields":[{"name":"n"},{"name":"s"}],"data":[[1,"a"],[2,"b"]]}"#,
        ),
        build_text_result(&[rows]),
        build_text_result(&["Found two.", rows]),
        build_text_result(&[&format!("Found two:\n```json\n{rows}\n```")]),
        build_text_result(&[r#"{"n":1,"s":"a"}"#, "{\n\"n\":2,\"s\":\"b\"}"]),
        build_text_result(&["{\"n\":1,\"s\":\"a\"}\r\n{\"n\":2,\"s\":\"b\"}\r\n"]),
        build_text_result(&["Covered 3, of 3 repositories.\n\nn,s\r\n1,a\r\n2,\"b\"\r\n"]),
        build_text_result(&["n\ts\n1\ta\n2\tb"]),
        build_text_result(&["Two:\n\n| n | s |\n|--:|---|\n| 1 | a |\n| 2 | b |"]),
    ] {
        assert_eq!(
            export_results(std::slice::from_ref(&result), OutputFormat::Csv),
            "n,s\n1,a\n2,b\n",
            "{result}"
        );
        assert_eq!(
            parse_results(std::slice::from_ref(&result)).get_content_kind(),
            ContentKind::Table,
            "{result}"
        );
    }
}

#[test]
fn prose_and_single_records_are_not_tables() {
    for (result, expected_kind) in [
        (
            build_text_result(&["Hello, world\nGoodbye, moon\nWell, then"]),
            ContentKind::Text,
        ),
        (
            build_text_result(&["f(a,b);\ng(c,d);\nh(e,f);"]),
            ContentKind::Text,
        ),
        (
            build_text_result(&["[warning] the disk is full"]),
            ContentKind::Text,
        ),
        (
            build_text_result(&["## Title\n\nSome words."]),
            ContentKind::Markdown,
        ),
        (
            build_structured_result(r#"{"id":7,"title":"x","labels":[{"name":"bug"}]}"#),
            ContentKind::Data,
        ),
        (
            build_structured_result(r#"{"ok":true,"warnings":[]}"#),
            ContentKind::Data,
        ),
    ] {
        assert_eq!(
            parse_results(std::slice::from_ref(&result)).get_content_kind(),
            expected_kind,
            "{result}"
        );
    }
}

#[test]
fn duplicate_column_names_are_both_retained() {
    let result = [build_structured_result(
        r#"{"columns":["dup","dup"],"rows":[[1,2]]}"#,
    )];
    assert_eq!(export_results(&result, OutputFormat::Csv), "dup,dup\n1,2\n");
    assert_eq!(
        export_results(&result, OutputFormat::JsonLines),
        "{\"dup\":1,\"dup_2\":2}\n"
    );
}

#[test]
fn pages_join_by_column_name_and_nested_objects_become_columns() {
    let pages = [
        r#"{"rows":[]}"#,
        r#"{"rows":[{"a":1,"o":{"x":2}}]}"#,
        r#"{"rows":[{"b":3,"a":4}],"page":{"total":2}}"#,
    ]
    .map(build_structured_result);
    assert_eq!(
        export_results(&pages, OutputFormat::Csv),
        "a,o.x,b\n1,2,\n4,,3\n"
    );
    assert_eq!(
        parse_results(&pages).pages[2]
            .find_field(&["total"])
            .map(|(name, _)| name),
        Some("page.total")
    );
    assert_eq!(export_results(&pages, OutputFormat::Raw).lines().count(), 3);
}

#[test]
fn unknown_block_is_a_placeholder_beside_known_blocks() {
    let result = r#"{"content":[{"type":"text","text":"hi","annotations":{"priority":0.25,"audience":["robot"]}},{"type":"video"}]}"#;
    assert_eq!(
        export_results(&[result.into()], OutputFormat::Text),
        "hi\n[a block of type video; see the raw result]\n"
    );
    assert_eq!(
        export_results(&[result.into()], OutputFormat::Raw).trim(),
        result
    );
}

#[test]
fn export_preserves_digits_and_escapes_formulas() {
    let result = [build_structured_result(
        r#"{"rows":[{"f":"=1+1","n":-5,"big":12345678901234567890123,"s":"a|b\nc"}]}"#,
    )];
    assert_eq!(
        export_results(&result, OutputFormat::Csv),
        "f,n,big,s\n'=1+1,-5,12345678901234567890123,\"a|b\nc\"\n"
    );
    assert!(
        export_results(&result, OutputFormat::Markdown)
            .ends_with("| =1+1 | -5 | 12345678901234567890123 | a\\|b<br>c |\n")
    );
    assert!(export_results(&result, OutputFormat::Json).contains("12345678901234567890123"));
    assert_eq!(
        export_results(&result, OutputFormat::Text).lines().nth(1),
        Some("=1+1  -5  12345678901234567890123  a|b↵c")
    );
}

#[test]
fn comparison_joins_rows_by_id() {
    let [old_result, new_result] = [
        r#"[{"id":1,"v":"a"},{"id":2,"v":"b"},{"id":4}]"#,
        r#"[{"id":4},{"id":3,"v":"c"},{"id":2,"v":"B"}]"#,
    ]
    .map(|rows| parse_results(&[build_text_result(&[rows])]));
    let changes: Vec<String> = compare_results(&old_result, &new_result)
        .iter()
        .map(|change| {
            format!(
                "{} {}",
                change.get_change_kind().get_label(),
                change.location
            )
        })
        .collect();
    assert_eq!(changes, ["removed 1", "changed 2", "added 3"]);
}

#[test]
fn only_resource_link_blocks_have_the_link_source() {
    let link = r#"{"type":"resource_link","uri":"a://b","name":"b"}"#;
    let result = parse_results(&[format!(
        r#"{{"content":[{link}],"structuredContent":{{"links":[{{"uri":"c://d"}}]}}}}"#
    )]);
    let sources: Vec<_> = result
        .tables
        .iter()
        .map(|table| (table.name.as_str(), table.source, table.len()))
        .collect();
    assert_eq!(
        sources,
        [
            ("links", TableSource::Content, 1),
            ("links", TableSource::ResourceLinks, 1)
        ]
    );
}

#[test]
fn own_rows_are_not_searched_for_tables() {
    let result = CallResult::from_rows([r#"{"rows":[{"a":1},{"a":2}]}"#.parse().unwrap()]);
    assert_eq!(result.tables.len(), 1);
    assert_eq!(result.tables[0].columns, ["rows"]);
    assert_eq!(result.tables[0].source, TableSource::Internal);
}

#[test]
fn fields_of_one_page_are_not_current_for_the_joined_table() {
    let pages = [
        r#"{"rows":[1,2],"rowCount":2,"page":1,"total":4,"region":"eu","nextCursor":"a"}"#,
        r#"{"rows":[3,4],"rowCount":2,"page":2,"total":4,"region":"eu","nextCursor":"b"}"#,
    ]
    .map(build_structured_result);
    let get_names = |pages: &[String], status| -> Vec<String> {
        parse_results(pages)
            .get_current_fields(status)
            .iter()
            .map(|(name, _)| name.clone())
            .collect()
    };
    assert_eq!(get_names(&pages, CallStatus::Done), ["total", "region"]);
    assert_eq!(
        get_names(&pages[..1], CallStatus::Done),
        ["rowCount", "page", "total", "region"]
    );
    assert_eq!(get_names(&pages[..1], CallStatus::HasMorePages).len(), 5);
}

#[test]
fn reparse_changes_the_format_and_retains_removed_rows() {
    let result = SharedJson::parse(build_text_result(&["a,b\n1,2\n3,4"])).unwrap();
    let mut page = Page::parse(result, &ParseOptions::default());
    page.remove_rows(&[0]);
    let result = CallResult::from_page(page);
    let as_text = result.reparse(Some(TextFormat::Text), "");
    assert_eq!(as_text.get_content_kind(), ContentKind::Text);
    assert!(as_text.tables.is_empty());
    for source in [&result, &as_text] {
        let detected = source.reparse(None, "");
        assert_eq!(detected.get_format(), Some(TextFormat::Csv));
        assert_eq!(detected.tables[0].len(), 1);
    }
}

#[test]
fn memory_size_counts_a_document_inside_a_string() {
    let rows = format!("[{}1]", "1234567890,".repeat(10_000));
    let direct = parse_results(&[build_structured_result(&rows)]);
    let embedded = parse_results(&[build_text_result(&[&rows])]);
    assert!((rows.len()..rows.len() * 2).contains(&direct.get_memory_size()));
    assert!(embedded.get_memory_size() >= direct.get_memory_size() + rows.len());
}

#[test]
fn text_format_has_one_spelling_for_flags_and_profiles() {
    assert_eq!(TextFormat::value_variants(), TextFormat::ALL);
    for format in TextFormat::ALL {
        assert_eq!(
            format.to_possible_value().unwrap().get_name(),
            format.as_str()
        );
        assert_eq!(serde_json::to_value(format).unwrap(), format.as_str());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: prop::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_exports_as_valid_json(fragments in prop::collection::vec(prop::sample::select(vec![
        "a", "é", "1", ",", "\n", "\r\n", "\"", "|", "---", "\t", " ", "```", ": ", "{", "}", "[", "]", "{\"a\":1}", "[[1],[]]", "a,b\n", "\\",
    ]), 0..24)) {
        let result = [build_text_result(&[&fragments.concat()])];
        for format in [OutputFormat::Text, OutputFormat::Csv, OutputFormat::Markdown, OutputFormat::JsonLines] {
            export_results(&result, format);
        }
        Page::parse(SharedJson::parse(&result[0]).unwrap(), &ParseOptions { content_kind: Some(ContentKind::Table), ..ParseOptions::default() });
        prop_assert!(SharedJson::parse(export_results(&result, OutputFormat::Json)).is_ok());
    }
}
