//! Builds arguments from command-line assignments.

use std::assert_matches;

use serde_json::json;

use super::fixtures::{build_object_schema, build_tagged_union_schema};
use crate::{
    form::{Assignment, AssignmentError, apply_assignments},
    model::{Json, SharedJson},
    schema::{InputError, Schema, ValidationIssue},
};

fn parse_and_apply_assignments(
    schema: &SharedJson,
    args: &[&str],
) -> Result<String, ValidationIssue> {
    let assignments: Vec<Assignment> = args
        .iter()
        .map(|argument| argument.parse().unwrap())
        .collect();
    let arguments = apply_assignments(
        &Schema::from_arguments_schema(Some(schema)),
        Json::default(),
        &assignments,
    );
    arguments.map(|value| value.to_string())
}

#[test]
fn assignments_are_parsed_according_to_the_schema() {
    let item = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    let schema = build_object_schema(
        json!({
            "code": {"type": "string"},
            "limit": {"type": "integer"},
            "on": {"type": "boolean"},
            "a.b": {"type": "string"},
            "tags": {"type": "array", "items": {"type": "string"}},
            "items": {"type": "array", "items": item},
            "options": {"type": "object", "additionalProperties": {"type": "string"}},
            "either": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]},
        }),
        &[],
    );
    for (args, arguments) in [
        (
            &["code=007", "limit=7", "on=true"][..],
            r#"{"code":"007","limit":7,"on":true}"#,
        ),
        (&["tags=a,b", "tags=c"], r#"{"tags":["a","b","c"]}"#),
        (
            &["items.0.n=1", "items[1].n=2"],
            r#"{"items":[{"n":1},{"n":2}]}"#,
        ),
        (
            &["a.b=1", "options.x.y=2", "code:=null"],
            r#"{"a.b":"1","options":{"x.y":"2"},"code":null}"#,
        ),
        (&["either=a,b"], r#"{"either":"a,b"}"#),
        (&[r#"either=["a"]"#], r#"{"either":["a"]}"#),
    ] {
        assert_eq!(
            parse_and_apply_assignments(&schema, args).unwrap(),
            arguments
        );
    }
    assert_eq!(
        parse_and_apply_assignments(&schema, &["limit=x"]),
        Err(ValidationIssue::new(
            &["limit".into()],
            &InputError::InvalidNumber.to_string()
        ))
    );
    assert!(
        parse_and_apply_assignments(&schema, &["limt=1"])
            .unwrap_err()
            .message
            .contains("Did you mean limit?")
    );
    assert_eq!(
        parse_and_apply_assignments(&build_tagged_union_schema(), &["slug=7"]).unwrap(),
        r#"{"slug":"7","by":"slug"}"#
    );
}

#[test]
fn malformed_assignments_are_rejected() {
    assert_matches!("=1".parse::<Assignment>(), Err(AssignmentError::MissingKey));
    assert_matches!(
        "ids:=[1".parse::<Assignment>(),
        Err(AssignmentError::InvalidJson { key, source: InputError::InvalidJson(_) }) if key == "ids"
    );
}
