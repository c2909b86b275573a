//! Parsing, recording, resolving and checking flows.

use std::{assert_matches, collections::BTreeMap, path::Path};

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::{
    config::Environment,
    model::{
        CallStatus, Json, RecordId, Request, ValueOrigin,
        redaction::{REDACTED, Redactor},
    },
    result::CallResult,
};

fn build_search_result() -> StepResult {
    let rows = json!([{"id": "a", "owner": {"name": "Ann"}, "tags": ["x"]}, {"id": "b", "owner": {"name": "Bo"}}]);
    let result = CallResult::from_json(json!({"page": {"rows": rows, "job_id": 7}}).into());
    StepResult {
        name: "find.all".into(),
        result,
        initial_response: None,
        run_ids: BTreeMap::from([("run_id".into(), "r1".into())]),
    }
}

fn resolve_test_references(value: &Json) -> Result<Json, ReferenceError> {
    let mut environment = Environment::new_isolated(Path::new("home"));
    environment
        .variables
        .insert("PASSWORD".into(), "open sesame".into());
    resolve_references(value, &[build_search_result()], &environment)
}

fn parse_second_step(lines: &str) -> Result<Flow, FlowError> {
    Flow::parse(
        &format!("[[steps]]\nname = 'find.all'\ntool = 'f'\n[[steps]]\n{lines}"),
        "f.toml",
    )
}

/// Records a search, followed by a call with `arguments`.
fn record_search_and_call(arguments: Json, origins: &[ValueOrigin], status: CallStatus) -> String {
    let StepResult {
        result, run_ids, ..
    } = build_search_result();
    let build_call = |number, request, origins, status| RecordedCall {
        record_id: RecordId(number),
        request,
        origins,
        status,
        result: &result,
        run_ids: &run_ids,
        has_output_schema: false,
        is_read_only: true,
        initial_response: None,
    };
    let search = build_call(
        4,
        Request::for_tool("find", Json::default()),
        &[],
        CallStatus::HasMorePages,
    );
    record_flow(
        "desk",
        &[
            search,
            build_call(5, Request::for_tool("find", arguments), origins, status),
        ],
    )
}

#[test]
fn each_kind_of_reference_resolves() {
    for (path, expected) in [
        ("rows.1.id", json!("b")),
        ("rows.*.id", json!(["a", "b"])),
        ("rows.0.owner.name", json!("Ann")),
        ("rows.0.tags.0", json!("x")),
        ("rows.1", json!({"id": "b", "owner": {"name": "Bo"}})),
        ("data.page.job_id", json!(7)),
        ("data.job_id", json!(7)),
        ("run.run_id", json!("r1")),
    ] {
        assert_eq!(
            resolve_test_references(&json!({"$from": format!("find.all.{path}")}).into()),
            Ok(expected.into()),
            "{path}"
        );
    }
    for path in ["rows.2.id", "rows.*.tags", "data.nope", "run.nope"] {
        let reference = format!("find.all.{path}");
        assert_eq!(
            resolve_test_references(&json!([{"$from": reference}]).into()),
            Err(ReferenceError::MissingValue {
                step_name: "find.all".into(),
                path: path.into()
            })
        );
    }
    assert_matches!(
        resolve_test_references(&json!({"$from": "find.all.rows.-1.id"}).into()),
        Err(ReferenceError::UnknownStep { .. })
    );
    assert_eq!(
        resolve_test_references(&json!({"$env": "PASSWORD"}).into()),
        Ok("open sesame".into())
    );
    assert_eq!(
        resolve_test_references(&json!({"$env": "UNSET"}).into()),
        Err(ReferenceError::UnsetVariable {
            name: "UNSET".into()
        })
    );
}

#[test]
fn arguments_preserve_key_order_braces_and_dates() {
    let flow = parse_second_step(
        "tool = 't'\narguments = { z = 'FROM {CSV_PATH} ${x} $from', on = 2027-01-04, a = { '$json' = '1.50' } }",
    );
    let arguments = resolve_test_references(&flow.unwrap().steps[1].arguments).unwrap();
    assert_eq!(
        arguments.to_string(),
        r#"{"z":"FROM {CSV_PATH} ${x} $from","on":"2027-01-04","a":1.50}"#
    );
}

#[test]
fn invalid_step_is_rejected_by_the_parser() {
    let get_step_error = |lines| match parse_second_step(lines) {
        Err(FlowError::InvalidStep {
            location,
            step_number: 2,
            source,
        }) if location == "f.toml" => source,
        other => panic!("expected an error in step 2, got {other:?}"),
    };
    assert_eq!(get_step_error("name = 'x'"), StepError::InvalidTarget);
    assert_eq!(
        get_step_error("tool = 't'\nprompt = 'p'"),
        StepError::InvalidTarget
    );
    assert_eq!(
        get_step_error("tool = 't'\narguments = 3"),
        StepError::InvalidArguments
    );
    assert_matches!(
        get_step_error("tool = 't'\nname = 'find.all'"),
        StepError::DuplicateName { .. }
    );
    assert_matches!(
        get_step_error("tool = 't'\nexpect.values.rows.0.id = 1"),
        StepError::InvalidExpectationPath { .. }
    );
    for lines in [
        "tool = 't'\narguments.a.'$from' = 't.text'",
        "tool = 't'\narguments.a.'$from' = 'find.all.rowsy.0'",
    ] {
        assert_matches!(
            get_step_error(lines),
            StepError::Reference(ReferenceError::UnknownStep { .. })
        );
    }
    assert_matches!(
        get_step_error("tool = 't'\narguments.a.'$json' = '{'"),
        StepError::Reference(ReferenceError::InvalidJson { .. })
    );
}

#[test]
fn invalid_file_is_rejected_by_the_parser() {
    for (lines, expected) in [
        ("tool = 't'\npages = 0", "above 0"),
        ("tool = 't'\nexpect.row = 1", "row"),
    ] {
        let message = parse_second_step(lines).unwrap_err().to_string();
        assert!(
            message.starts_with("f.toml") && message.contains(expected),
            "{message}"
        );
    }
    assert_matches!(
        Flow::parse("steps = []", "f"),
        Err(FlowError::NoSteps { .. })
    );
    assert_matches!(
        Flow::parse("version = 2\nnovelty = true\nsteps = []", "f"),
        Err(FlowError::UnsupportedVersion { version: 2, .. })
    );
}

#[test]
fn every_unmet_expectation_is_reported() {
    let find_failures = |expect: &str, status| {
        let flow = parse_second_step(&format!("tool = 't'\nexpect = {{ {expect} }}")).unwrap();
        let output_schema = Some(Json::from(json!({"required": ["page", "total"]})).to_shared());
        flow.steps[1].expectations.find_failures(
            &StepOutcome {
                status,
                reason: None,
                step_result: &build_search_result(),
                output_schema,
                redactor: &Redactor::default(),
            },
            resolve_test_references,
        )
    };
    let satisfied = "rows = 2, min_rows = 2, contains = 'Ann', values = { 'data.job_id' = 7.0, 'rows.0.id' = { '$from' = 'find.all.rows.0.id' } }";
    assert_eq!(find_failures(satisfied, CallStatus::HasMorePages), [""; 0]);
    assert_eq!(
        find_failures("status = 'partial'", CallStatus::Partial),
        [""; 0]
    );
    assert_eq!(
        find_failures("", CallStatus::Partial),
        ["expected done, got partial"]
    );
    let failures = find_failures(
        "rows = 1, min_rows = 3, contains = 'Cy', schema = true, values.'data.job_id' = '7'",
        CallStatus::Done,
    );
    assert_eq!(
        (failures.len(), &*failures[2]),
        (5, "expected \"7\" at data.job_id, got 7")
    );
}

#[test]
fn reused_values_are_recorded_as_references_and_a_password_as_a_variable() {
    let arguments = json!({"who": "Bo", "ids": ["b", "zz"], "job_id": "7", "runId": "r1", "word": "a", "password": REDACTED});
    let origins = [ValueOrigin {
        value: "Bo".into(),
        record_id: RecordId(4),
        path: "rows.1.owner.name".into(),
    }];
    let text = record_search_and_call(arguments.into(), &origins, CallStatus::Unknown);
    let build_reference = |path: &str| json!({"$from": format!("find.{path}")});
    let expected = json!({
        "who": build_reference("rows.1.owner.name"), "ids": [build_reference("rows.1.id"), "zz"], "job_id": build_reference("data.job_id"),
        "runId": build_reference("run.run_id"), "word": "a", "password": {"$env": "PASSWORD"},
    });
    let flow = Flow::parse(&text, "f").unwrap();
    assert_eq!(
        (
            flow.steps[1].get_name(),
            flow.steps[1].arguments.to_serde_value()
        ),
        ("find_2".into(), expected)
    );
    assert!(text.ends_with("expect = { status = \"done\" }\n"), "{text}");
}

fn generate_json() -> impl Strategy<Value = Json> {
    let text = || "(\\$from|\\$json|\\$env|find\\.text|\\{CSV_PATH\\}|\\$\\{x\\}|['\"\\\\\n\r\u{1b}.é ]){0,3}";
    let number = "-?(0|[1-9][0-9]{0,24})(\\.[0-9]{1,3})?(e400)?";
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::Bool),
        number.prop_map(Json::Number),
        text().prop_map(Json::String)
    ];
    let object = move |member| {
        prop::collection::btree_map(text(), member, 0..3)
            .prop_map(|map| Json::Object(map.into_iter().rev().collect()))
    };
    let nested = scalar.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Json::Array),
            object(inner)
        ]
    });
    object(nested.boxed())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn recorded_arguments_replay_exactly(arguments in generate_json()) {
        let flow = Flow::parse(&record_search_and_call(arguments.clone(), &[], CallStatus::Done), "f").unwrap();
        prop_assert_eq!(resolve_test_references(&flow.steps[1].arguments), Ok(arguments));
    }

    #[test]
    fn unresolved_reference_is_named_in_the_error(path in "(rows|data|run|text|id|owner|[0-9]{1,25}|[.*é]){0,6}") {
        let reference = format!("find.all.{path}");
        let outcome = resolve_test_references(&Json::from(json!({"$from": Value::from(&*reference)})));
        prop_assert!(outcome.err().is_none_or(|error| error.to_string().contains("$from = \"find.all.")));
    }
}
