//! The effect of each profile rule on arguments and results.

use serde_json::{Value, json};

use super::{analyze_result, build_metadata, get_next_page_arguments};
use crate::{
    model::{Json, Request, SideEffect},
    profile::{NextStep, PinUpdate, RunHandle},
};

#[test]
fn profile_never_lowers_a_destructive_hint() {
    let metadata = build_metadata("tools.wipe.effect = 'read'", json!({"wipe": {}}));
    let mut entry = metadata.catalog.get_tools()[0].clone();
    assert_eq!(metadata.get_side_effect(&entry), SideEffect::ReadOnly);
    entry.annotations.destructive = Some(true);
    assert_eq!(metadata.get_side_effect(&entry), SideEffect::Destructive);
}

#[test]
fn each_check_accepts_valid_and_rejects_invalid_arguments() {
    for (check, valid_arguments, invalid_arguments) in [
        ("'at_least_one'", json!({"a": null}), json!({})),
        (
            "'exactly_one', of = ['a', 'b']",
            json!({"b": 1}),
            json!({"a": 1, "b": 1}),
        ),
        (
            "'alone', argument = 'a'",
            json!({"b": 1, "c": 1}),
            json!({"a": 1, "b": 1}),
        ),
        (
            "'apart', argument = 'a', from = 'b'",
            json!({"a": false, "b": 1}),
            json!({"a": true, "b": 1}),
        ),
        (
            "'not_among', argument = 'a', list = 'b'",
            json!({"a": "x", "b": ["y"]}),
            json!({"a": "x", "b": ["X"]}),
        ),
        (
            "'matches', argument = 'a', pattern = 'x', when = 'b', say = '!'",
            json!({"a": "y"}),
            json!({"a": "y", "b": true}),
        ),
        (
            "'at_least_one', except = ['b']",
            json!({"a": 1}),
            json!({"b": 1}),
        ),
        (
            "'at_least_one', each = 'a', except = ['id']",
            json!({"a": [{"id": 1, "x": 1}]}),
            json!({"a": [{"id": 1, "x": 1}, {"id": 2}]}),
        ),
        (
            "'matches', argument = 'a', pattern = 'x', ignore = '<.*>', if_matches = 'y', say = '!'",
            json!({"a": "<y>"}),
            json!({"a": "y <x>"}),
        ),
        (
            "'never_matches', argument = 'a', pattern = 'x', say = '!'",
            json!({}),
            json!({"a": "x"}),
        ),
    ] {
        let metadata = build_metadata(
            &format!("tools.t.checks = [{{ check = {check} }}]"),
            json!({"t": {"a": {}, "b": {}, "c": {}}}),
        );
        let count_issues = |arguments: Value| {
            metadata
                .validate_arguments(&metadata.catalog.get_tools()[0], &arguments.into(), &[])
                .len()
        };
        assert_eq!(
            (
                count_issues(valid_arguments),
                count_issues(invalid_arguments)
            ),
            (0, 1),
            "{check}"
        );
    }
}

#[test]
fn rules_for_arguments_missing_from_the_schema_are_not_applied() {
    let metadata = build_metadata(
        "[tools.t]\nfill.size = 9\nkey = 'k'\npage = { argument = 'at', from = 'next' }",
        json!({"t": {}}),
    );
    let entry = &metadata.catalog.get_tools()[0];
    assert_eq!(
        (
            metadata.get_default_arguments(entry).count(),
            metadata.get_idempotency_argument(entry)
        ),
        (0, None)
    );
    let analysis = analyze_result(&metadata, "t", json!({}), json!({"next": "c"}));
    assert_eq!(
        (analysis.next_step, analysis.incomplete_reasons),
        (
            NextStep::Done,
            vec!["there is more, but the tool has no at argument".into()]
        )
    );
}

#[test]
fn page_rule_sets_its_argument_drops_others_and_stops_at_the_limit() {
    let rule =
        "tools.t.page = { argument = 'at', from = 'meta.next', drop = ['save'], until = 'to' }";
    let metadata = build_metadata(rule, json!({"t": {"at": "integer"}}));
    let analyze = |arguments, next: Value| {
        get_next_page_arguments(analyze_result(
            &metadata,
            "t",
            arguments,
            json!({"meta": {"next": next}}),
        ))
    };
    assert_eq!(
        analyze(json!({"q": 1, "save": true}), json!("7")),
        Some(json!({"q": 1, "at": 7}))
    );
    assert_eq!(analyze(json!({"to": 6}), json!(7)), None);
    assert_eq!(
        [json!(null), json!(""), json!(false)].map(|next| analyze(json!({}), next)),
        [None, None, None]
    );
}

#[test]
fn run_rule_builds_the_poll_and_omits_an_unlisted_cancel_tool() {
    let rule = "tools.t.run = { poll = 'ask', ids = ['job'], status = 'state', error = 'why', cancel = 'halt' }";
    let metadata = build_metadata(rule, json!({"t": {}, "ask": {}}));
    let analyze = |state: &str| {
        analyze_result(
            &metadata,
            "t",
            json!({"q": 1}),
            json!({"job": 5, "state": state, "why": "no disk"}),
        )
        .next_step
    };
    let run = RunHandle::Tool {
        poll_request: Request::for_tool("ask", json!({"job": 5}).into()),
        cancel_request: None,
        is_long_poll: false,
    };
    assert_eq!(
        analyze("Queued"),
        NextStep::Poll {
            run: run.clone(),
            interval: None
        }
    );
    assert_eq!(
        analyze("done"),
        NextStep::Poll {
            run,
            interval: None
        },
        "the result has not been fetched yet"
    );
    assert_eq!(
        analyze("failed"),
        NextStep::Failed("the run failed: no disk".into())
    );
}

#[test]
fn conditions_match_data_fields_and_text() {
    let rules = r#"
        harmless = "not cut"
        [tools.t]
        failed = [{ at = "ok", is = false, say = "{arguments.q} failed" }]
        partial = [{ matches = "cut" }, { matches = '(?<some>\d+) of (?<all>\d+)' }]
        notices = [{ at = "hints" }]
    "#;
    let metadata = build_metadata(rules, json!({"t": {}}));
    let analyze = |result| analyze_result(&metadata, "t", json!({"q": "cut"}), result);
    assert_eq!(
        [json!({"ok": false}), json!("ok: false")].map(|result| analyze(result).next_step),
        [0, 1].map(|_| NextStep::Failed("cut failed".into()))
    );
    assert_eq!(analyze(json!({"hints": ["a", "b"]})).notices, ["a", "b"]);
    assert_eq!(
        analyze(json!({"rows": [{"s": "cut"}], "about": "was cut"})).incomplete_reasons,
        ["about: was cut"]
    );
    let text =
        "Results for \"cut\"\nnot cut\n3 of 3\n3 of 3 and 1 of 2\nnot cut here but cut there";
    assert_eq!(
        analyze(json!(text)).incomplete_reasons,
        ["not cut here but cut there", "3 of 3 and 1 of 2"]
    );
}

#[test]
fn missing_count_is_a_notice_and_failed_rows_need_no_rule() {
    let metadata = build_metadata(
        "tools.t.batch = { sent = 'ids', count = 'n' }",
        json!({"t": {}, "other": {}}),
    );
    assert_eq!(
        analyze_result(&metadata, "t", json!({"ids": [1]}), json!({})).notices,
        ["the result has no n; check what was applied"]
    );
    let analysis = analyze_result(
        &metadata,
        "other",
        json!({}),
        json!({"results": [{"success": true}, {"success": false}]}),
    );
    assert_eq!(
        (analysis.incomplete_reasons, analysis.retry_request),
        (vec!["1 of 2 items failed".into()], None)
    );
}

#[test]
fn pin_is_updated_only_if_the_result_has_a_new_id() {
    let metadata = build_metadata(
        "tools.t.repin = { pin = 'team', was = 'id', now = 'id' }",
        json!({"t": {}}),
    );
    let analyze = |result| analyze_result(&metadata, "t", json!({"id": "a"}), result).pin_update;
    let expected_update = Some(PinUpdate {
        argument: "team".into(),
        old_value: "a".into(),
        new_value: Some("b".into()),
    });
    assert_eq!(
        [json!({"id": "b"}), json!("Renamed.\nid: `b`"), json!({})].map(analyze),
        [expected_update.clone(), expected_update, None]
    );
}

#[test]
fn only_referenced_values_are_coerced() {
    let metadata = build_metadata(
        "",
        json!({"t": {"a": "string", "b": "string", "size": "integer"}}),
    );
    let unresolved_request =
        Request::for_tool("t", json!({"a": {"$from": "x.data.n"}, "b": 2}).into());
    assert_eq!(
        metadata.prepare_arguments(&unresolved_request, json!({"a": 1, "b": 2}).into()),
        Json::from(json!({"a": "1", "b": 2}))
    );
}

#[test]
fn parse_key_selects_the_text_format() {
    let request = Request::for_tool("t", Json::default());
    for (format, expected_row_count) in [("csv", Some(1)), ("text", None)] {
        let metadata = build_metadata(&format!("tools.t.parse = '{format}'"), json!({"t": {}}));
        let page = super::parse_page(&metadata, &request, json!("a,b\n1,2"));
        assert_eq!(page.get_row_count(), expected_row_count);
    }
}
