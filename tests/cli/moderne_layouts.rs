//! Text layouts that Moderne's reference allows and the mock server does not use.

use std::sync::LazyLock;

use mcpdesk::{
    model::{Json, Request, SideEffect},
    profile::{
        Exchange, NextPage, NextStep, PagingState, ProfileRegistry, ResultAnalysis, RunHandle,
        ServerMetadata,
    },
    result::CallResult,
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::fixture::{build_text_result, get_column_values};
use crate::support::test_env::TestEnv;

const MATCH_TEXT: &str =
    "repository: origin=h.io path=a/b branch=main commit=abc1234\nfile: src/A.java\n  12: x();";

static METADATA: LazyLock<ServerMetadata> = LazyLock::new(|| ServerMetadata {
    profile: ProfileRegistry::load(&TestEnv::new().environment).get_profile("moderne"),
    ..ServerMetadata::default()
});

/// Returns the rows and the analysis of a text result, after a search for "truncated".
fn analyze_text_result(tool: &str, text: &str) -> (Value, ResultAnalysis) {
    let request = Request::for_tool(tool, json!({"query": "truncated"}).into());
    let page = METADATA.parse_result(
        &request,
        Json::from(build_text_result(text)).to_shared(),
        &PagingState::default(),
    );
    let exchange = Exchange {
        initial_request: &request,
        request: &request,
        page: &page,
        run: None,
        page_index: 0,
        paging: &PagingState::default(),
    };
    let analysis = METADATA.analyze_result(exchange);
    let result: CallResult = std::iter::once(page.into()).collect();
    let rows = result
        .get_primary_table()
        .into_iter()
        .flat_map(|table| (0..table.len()).map(|row| table.get_row_value(row).to_serde_value()));
    (rows.collect(), analysis)
}

/// Returns the analysis of a last page that has no reasons and no notices.
fn build_complete_analysis() -> ResultAnalysis {
    ResultAnalysis {
        is_complete: true,
        ..ResultAnalysis::default()
    }
}

/// Returns the value of `argument` in the next request.
fn get_next_argument(tool: &str, argument: &str, text: &str) -> Option<String> {
    match analyze_text_result(tool, text).1.next_step {
        NextStep::Page(NextPage { request, .. })
        | NextStep::Poll {
            run:
                RunHandle::Tool {
                    poll_request: request,
                    ..
                },
            ..
        } => Some(request.arguments.get(argument)?.to_text().into()),
        _ => None,
    }
}

#[test]
fn repository_line_is_parsed_in_each_layout() {
    for line in [
        "repository: h.io/a/b@dev/x commit: abc1234",
        "Repository: h.io/a/b (branch: dev/x, commit: abc1234)",
        "repository h.io/a/b branch dev/x commit abc1234",
        "repository h.io a/b dev/x abc1234",
        "repository: h.io/a/b:dev/x (abc1234)",
        "## Repository `h.io/a/b` (dev/x @ abc1234)",
        "repository: a/b (origin: h.io, branch: dev/x, commit: abc1234)",
        r#"repository {"origin":"h.io","path":"a/b","branch":"dev/x"} commit abc1234"#,
        r#"repository: {"origin": "h.io", "path": "a/b", "branch": "dev/x", "commit": "abc1234"}"#,
        "**repository** **origin:** h.io **path:** a/b **branch:** dev/x **commit:** abc1234",
        "repository:\n  origin: h.io\n  path: a/b\n  branch: dev/x\n  commit: abc1234",
        "repository: h.io/a/b@dev/x\ncommit: abc1234",
    ] {
        let (rows, analysis) =
            analyze_text_result("codeSearch", &format!("{line}\nsrc/A.java\n  12: x();"));
        let expected = json!([{
            "origin": "h.io", "path": "a/b", "branch": "dev/x", "commit": "abc1234",
            "file": "src/A.java", "line": 12, "code": "x();", "note": null,
        }]);
        assert_eq!(
            (rows, analysis),
            (expected, build_complete_analysis()),
            "{line}"
        );
    }
}

#[test]
fn file_and_line_are_parsed_in_each_layout() {
    for (file_text, file) in [
        ("file: my docs/B.md (2 matches)\n  7: y", "my docs/B.md"),
        (
            "### `src/B.java`\n```java\n6- truncated\n7: y\n// incomplete\n```",
            "src/B.java",
        ),
        ("path: src/B.java\n  L7: y", "src/B.java"),
        ("- docs/read me.md:\n  - line 7: y", "docs/read me.md"),
        ("Dockerfile\n> 7 | y", "Dockerfile"),
        (".gitignore [text]\n7\ty\n--", ".gitignore"),
        ("src/B.java:7: y", "src/B.java"),
        ("**src/cap/B.java**\r\n  7:3: y\r\n", "src/cap/B.java"),
    ] {
        let (rows, analysis) =
            analyze_text_result("codeSearch", &format!("{MATCH_TEXT}\n{file_text}"));
        assert_eq!(
            get_column_values(&rows, "file"),
            json!(["src/A.java", file]),
            "{file_text}"
        );
        assert_eq!(
            get_column_values(&rows, "line"),
            json!([12, 7]),
            "{file_text}"
        );
        assert_eq!(rows[1]["code"], "y", "{file_text}");
        assert_eq!(analysis, build_complete_analysis(), "{file_text}");
    }
}

#[test]
fn file_line_below_a_less_indented_match_is_not_a_note() {
    let (rows, _) = analyze_text_result(
        "codeSearch",
        "repository h.io/a/b@main\n  A.java\n12000: x\n  B.java\n7: y\n    via a/b.jar",
    );
    assert_eq!(
        (get_column_values(&rows, "file"), &rows[1]["note"]),
        (json!(["A.java", "B.java"]), &json!("via a/b.jar"))
    );
}

#[test]
fn cursor_is_parsed_in_each_layout() {
    for line in [
        "nextCursor: c-1==",
        "nextCursor c-1==",
        "nextCursor = \"c-1==\"",
        "**nextCursor:** `c-1==`",
        "- nextCursor: c-1==\r\n\r\n",
        "[nextCursor: c-1==]",
        "nextCursor: c-1== (pass it as `after`)",
        "More results are available. nextCursor=c-1==",
        "nextCursor: c-1==\nPass it as after.",
    ] {
        assert_eq!(
            get_next_argument("findTypes", "after", &format!("{MATCH_TEXT}\n{line}")).as_deref(),
            Some("c-1=="),
            "{line}"
        );
    }
}

#[test]
fn code_and_null_markers_are_not_cursors() {
    for line in [
        "nextCursor: null",
        "nextCursor: (none)",
        "nextCursor:",
        "13: nextCursor: abc",
        "13- nextCursor = abc",
        "      nextCursor: abc",
        "```\nnextCursor: abc\n```",
        "src/B.yaml:1: nextCursor: abc",
    ] {
        assert_eq!(
            analyze_text_result("codeSearch", &format!("{MATCH_TEXT}\n{line}")).1,
            build_complete_analysis(),
            "{line}"
        );
    }
}

#[test]
fn statement_of_missing_matches_makes_a_search_partial() {
    for line in [
        "The index doesn't cover 2 repositories yet; nothing else was left out.",
        "3 repositories couldn’t be checked for access.",
        "Searched 1,199 of 1,200 repositories",
        "Coverage: 2/3",
        "2 of 3 repositories indexed",
        "      … 40 more matches in this file",
        "file: src/B.java (match cap reached)\n  1: y",
        "To go on, take this nextCursor: \"two words\" please",
    ] {
        assert_ne!(
            analyze_text_result("codeSearch", &format!("{MATCH_TEXT}\n{line}"))
                .1
                .incomplete_reasons,
            [""; 0],
            "{line}"
        );
    }
}

#[test]
fn negated_or_echoed_keyword_does_not_make_a_search_partial() {
    for line in [
        "Results for \"truncated\"",
        "Query: truncated",
        "Found 12 files in 2 of 30 repositories",
        "Searched 1,200 of 1200 repositories.",
        "incomplete: false, truncated=no, capped: 0",
        "0 repositories could not be checked. No files were capped.",
        "repository: h.io/acme/cap-table@main",
    ] {
        assert_eq!(
            analyze_text_result("codeSearch", &format!("{line}\n{MATCH_TEXT}")).1,
            build_complete_analysis(),
            "{line}"
        );
    }
}

#[test]
fn unknown_layout_is_shown_as_text_and_still_paged() {
    let text =
        "== a/b ==\n<A.java>\n   throw new Error(incomplete);\n  12: truncated\nnextCursor: c2";
    let (rows, analysis) = analyze_text_result("codeSearch", text);
    assert_eq!(rows, json!([]));
    assert_eq!(analysis.incomplete_reasons, [""; 0]);
    assert_eq!(analysis.notices.len(), 1);
    assert_eq!(
        get_next_argument("codeSearch", "after", text).as_deref(),
        Some("c2")
    );
}

#[test]
fn next_line_number_comes_from_a_message_and_not_from_the_file() {
    let lines = "code\n".repeat(2000);
    for message in [
        "[The file has 4,500 lines. Pass from=2,001 to read more.]",
        "Showing lines 1-2000 of 4500; use `from`: 2001",
        "(Continue with a from value of 2001. The file has 4500 lines.)",
        "4500 lines in all: pass 2001 as `from`.",
        "The file has 4500 lines.\nfrom: 2001",
    ] {
        assert_eq!(
            get_next_argument("readFile", "from", &format!("{lines}{message}")).as_deref(),
            Some("2001"),
            "{message}"
        );
    }
    for code in [
        "Copy the lines from 10",
        "// skips lines from 9000",
        "  2001: read(lines, from=9000)",
        "from: 3",
    ] {
        assert_eq!(
            get_next_argument("readFile", "from", &format!("{lines}{code}")),
            None,
            "{code}"
        );
    }
}

#[test]
fn query_id_is_parsed_in_each_layout() {
    for text in [
        "Still running\nqueryId: q-17",
        "queryId q-17",
        "The query is still running. Call again with queryId \"q-17\".",
        "Not done yet, its **queryId** is `q-17`",
        "Pass the queryId alone to wait (queryId=q-17).",
        r#"{"queryId": "q-17", "status": "RUNNING"}"#,
    ] {
        assert_eq!(
            get_next_argument("codeSearchSql", "queryId", text).as_deref(),
            Some("q-17"),
            "{text}"
        );
    }
    assert_eq!(
        analyze_text_result(
            "codeSearchSql",
            "The query is still running under the handle <17>."
        )
        .1
        .incomplete_reasons
        .len(),
        1
    );
}

#[test]
fn response_with_rows_ends_the_query_despite_a_query_id() {
    for text in [
        "Covered 3 of 3.\nqueryId: q-17\n\npath,n\na,1",
        "Covered 3 of 3.\n\nline\nqueryId: q-17",
    ] {
        let (rows, analysis) = analyze_text_result("codeSearchSql", text);
        assert_eq!(
            (rows.as_array().unwrap().len(), analysis),
            (1, ResultAnalysis::default()),
            "{text}"
        );
    }
}

#[test]
fn coverage_lines_above_csv_decide_whether_it_is_partial() {
    for (coverage_text, is_complete) in [
        ("# coverage: 3/3 repositories\n# truncated: false", true),
        (
            "Repositories covered: 1,200 of 1,200\nRows omitted: 0\n",
            true,
        ),
        (
            "Index covered 3 of 3 repositories; nothing was left out.\n```csv",
            true,
        ),
        ("Complete: true. Not truncated.", true),
        ("# coverage: 2/3 repositories", false),
        ("Repositories covered: 2 of 3", false),
        ("Showing 100 of 250 rows.", false),
        ("complete: false", false),
        (
            "No repositories were left out, but rows were truncated at maxRows.",
            false,
        ),
    ] {
        let (rows, analysis) = analyze_text_result(
            "codeSearchSql",
            &format!("{coverage_text}\npath,line\na/b,incomplete truncated"),
        );
        let expected = json!([{"path": "a/b", "line": "incomplete truncated"}]);
        assert_eq!(
            (rows, analysis.incomplete_reasons.is_empty()),
            (expected, is_complete),
            "{coverage_text}"
        );
    }
}

#[test]
fn text_lists_of_organizations_recipes_and_options_become_rows() {
    for text in [
        "- id: ALL/Open Source, name: Open Source, runnable: true\n- id: Users, name: Users, runnable: false",
        "id=ALL/Open Source name=Open Source runnable=true\nid=Users name=Users runnable=false",
        "Found 2.\n1. name: Open Source\n   id: `ALL/Open Source`\n   runnable: true\n2. name: Users\n   id: `Users`\n   runnable: false",
    ] {
        let (rows, _) = analyze_text_result("listOrganizations", text);
        let expected = (
            json!(["ALL/Open Source", "Users"]),
            json!(["true", "false"]),
        );
        assert_eq!(
            (
                get_column_values(&rows, "id"),
                get_column_values(&rows, "runnable")
            ),
            expected,
            "{text}"
        );
    }
    let (recipes, _) = analyze_text_result(
        "searchForRecipe",
        "id: a.B\nname: Tidy up\ndescription: Sorts by name: all of them.",
    );
    assert_eq!(
        recipes,
        json!([{"id": "a.B", "name": "Tidy up", "description": "Sorts by name: all of them."}])
    );
    let (options, _) = analyze_text_result(
        "describeRecipeOptions",
        "- name: depth\n  type: Integer\n- name: all\n  required: true",
    );
    assert_eq!(get_column_values(&options, "name"), json!(["depth", "all"]));
}

#[test]
fn saving_a_search_is_a_write() {
    for tool in ["codeSearch", "codeSearchSql"] {
        for (save, expected) in [(true, SideEffect::Additive), (false, SideEffect::ReadOnly)] {
            let request = Request::for_tool(tool, json!({"save": save}).into());
            assert_eq!(METADATA.get_request_side_effect(&request), expected);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn matched_code_never_changes_the_analysis(
        code in "(nextCursor|repository|file|path|Warning|incomplete|2 of 3|```|[:=`\"', /.a-c0-9é東]){0,12}",
    ) {
        let (rows, analysis) = analyze_text_result("codeSearch", &format!("{MATCH_TEXT}\n  13: {code}"));
        prop_assert_eq!((&rows[1]["code"], analysis), (&json!(code), build_complete_analysis()));
    }
}
