use std::{assert_matches, thread};

use serde_json::{Value, json};

use super::{
    SchemaValidator, ValidationIssue, ValidationOutcome, ValidatorError, compile::CompiledSchema,
};
use crate::model::{Json, SharedJson};

fn to_shared(value: Value) -> SharedJson {
    Json::from(value).to_shared()
}

/// Builds the definitions `d0` to `d{length}`, each of which `link` derives from the next.
fn build_reference_chain(length: usize, link: impl Fn(Value) -> Value) -> Value {
    let links = (0..length).map(|index| {
        let reference = json!({"$ref": format!("#/$defs/d{}", index + 1)});
        (format!("d{index}"), link(reference))
    });
    links
        .chain([(format!("d{length}"), json!({"$ref": "#"}))])
        .collect()
}

fn build_nested_arrays(depth: usize) -> Json {
    (0..depth).fold(Json::Array(Vec::new()), |inner, _| Json::Array(vec![inner]))
}

/// Runs `test` with a quarter of the stack that a tokio worker has.
fn run_on_small_stack(test: impl FnOnce() + Send + 'static) {
    let worker = thread::Builder::new().stack_size(512 << 10).spawn(test);
    worker.unwrap().join().unwrap();
}

#[test]
fn validator_is_reusable_across_threads() {
    let validator = SchemaValidator::new(to_shared(json!({"required": ["id"]})));
    thread::scope(|scope| {
        scope.spawn(|| {
            assert_eq!(
                validator.validate(&json!({"id": 1}).into()).into_issues(),
                []
            );
        });
        scope.spawn(|| {
            let expected = ValidationIssue::new(&["id".into()], "is required");
            assert_eq!(
                validator.validate(&json!({}).into()).into_issues(),
                [expected]
            );
        });
    });
}

#[test]
fn invalid_schema_skips_every_validation() {
    let validator = SchemaValidator::new(to_shared(json!({"type": 5})));
    for _ in 0..2 {
        assert_matches!(
            validator.validate(&Json::Null),
            ValidationOutcome::Skipped(ValidatorError::InvalidSchema { .. })
        );
    }
}

#[test]
fn only_bounded_recursion_runs_on_the_calling_thread() {
    let compile = |schema| CompiledSchema::compile(&to_shared(schema)).unwrap();
    let recursive = compile(json!({"items": {"$ref": "#"}}));
    assert!(recursive.can_validate_inline(&build_nested_arrays(5)));
    assert!(!recursive.can_validate_inline(&build_nested_arrays(100)));
    let anchored = compile(json!({"items": {"$ref": "#a"}, "$defs": {"a": {"$anchor": "a"}}}));
    assert!(!anchored.can_validate_inline(&build_nested_arrays(1)));
}

#[test]
fn deep_recursion_does_not_overflow_the_callers_stack() {
    run_on_small_stack(|| {
        for (chain_length, value_depth) in [(0, 20), (4, 4), (40, 200)] {
            let definitions = build_reference_chain(chain_length, |next| json!({"anyOf": [next]}));
            let schema =
                json!({"type": "array", "items": {"$ref": "#/$defs/d0"}, "$defs": definitions});
            let outcome =
                SchemaValidator::new(to_shared(schema)).validate(&build_nested_arrays(value_depth));
            assert_eq!(outcome, ValidationOutcome::Checked(Vec::new()));
        }
    });
}

#[test]
fn dropping_a_long_reference_chain_does_not_overflow_the_stack() {
    run_on_small_stack(|| {
        let definitions = build_reference_chain(5000, |next| json!({"properties": {"a": next}}));
        let schema = json!({"items": {"$ref": "#/$defs/d0"}, "$defs": definitions});
        let outcome = SchemaValidator::new(to_shared(schema)).validate(&Json::Null);
        assert_eq!(outcome, ValidationOutcome::Checked(Vec::new()));
    });
}

#[test]
fn sampled_output_reports_no_issue_caused_by_truncation() {
    let validator = SchemaValidator::new(to_shared(json!({
        "required": ["k999"],
        "minProperties": 900,
        "additionalProperties": {"type": "integer"},
    })));
    let find_issue = |first_value: Value| {
        let mut map: Value = (0..1000)
            .map(|index| (format!("k{index}"), json!(index)))
            .collect();
        map["k0"] = first_value;
        validator.find_output_issue(to_shared(map).as_json_ref())
    };
    assert_eq!(find_issue(json!(1)), None);
    let expected = ValidationIssue::new(&["k0".into()], "cannot be null");
    assert_eq!(find_issue(json!(null)), Some(expected));
}
