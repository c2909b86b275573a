//! Each test builds a form from a schema, edits it, and asserts on the resulting arguments.

use serde_json::{Value, json};

use super::fixtures::{build_object_schema, build_tagged_union_schema, to_shared};
use crate::{
    form::{FieldControl, FieldPath, FieldRole, Form},
    model::SharedJson,
    schema::{ResolveError, ValidationOutcome, ValidatorError, split_list, validate_value},
};

fn build_form(properties: Value, required: &[&str]) -> Form {
    Form::new(Some(&build_object_schema(properties, required)))
}

fn find_field_path(form: &Form, value_path: &str) -> FieldPath {
    form.build_rows()
        .into_iter()
        .rfind(|row| row.value_path.join(".") == value_path)
        .unwrap_or_else(|| panic!("no row {value_path}"))
        .path
}

fn enter_text(form: &mut Form, value_path: &str, text: &str) {
    form.set_text(&find_field_path(form, value_path), text.into());
}

fn format_arguments(form: &Form) -> String {
    let (arguments, issues) = form.to_arguments();
    assert_eq!(issues, []);
    arguments.to_string()
}

fn list_issues(schema: &SharedJson, arguments: &str) -> Vec<String> {
    validate_value(schema, &arguments.parse().unwrap())
        .into_issues()
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn optional_fields_are_omitted_unless_set_to_an_empty_value() {
    let inner = json!({
        "type": "object",
        "properties": {"name": {"type": "string"}, "n": {"type": "number"}},
    });
    let mut form = build_form(
        json!({"s": {"type": "string"}, "l": {"type": "array"}, "o": inner}),
        &[],
    );
    assert_eq!(format_arguments(&form), "{}");
    for value_path in ["s", "l", "o"] {
        form.set_empty(&find_field_path(&form, value_path));
    }
    assert_eq!(format_arguments(&form), r#"{"s":"","l":[],"o":{}}"#);
}

#[test]
fn required_field_is_omitted_until_its_optional_parent_is_set() {
    let fields = json!({"name": {"type": "string"}, "n": {"type": "number"}});
    let mut form = build_form(
        json!({"o": {"type": "object", "properties": fields, "required": ["name"]}}),
        &[],
    );
    assert_eq!(format_arguments(&form), "{}");
    enter_text(&mut form, "o.n", "1");
    assert_eq!(format_arguments(&form), r#"{"o":{"name":"","n":1}}"#);
    form.unset_field(&find_field_path(&form, "o.n"));
    assert_eq!(format_arguments(&form), "{}");
}

#[test]
fn empty_required_string_is_sent_and_validated() {
    assert_eq!(
        format_arguments(&build_form(json!({"q": {"type": "string"}}), &["q"])),
        r#"{"q":""}"#
    );
    let strict = build_object_schema(json!({"q": {"type": "string", "minLength": 1}}), &["q"]);
    assert_eq!(list_issues(&strict, r#"{"q":""}"#), ["q cannot be empty"]);
}

#[test]
fn defaults_are_sent_only_for_required_fields() {
    let fields = json!({
        "a": {"type": "string", "default": null},
        "b": {"type": "integer", "default": 5},
        "c": {"type": "integer", "default": 7},
    });
    assert_eq!(format_arguments(&build_form(fields, &["c"])), r#"{"c":7}"#);
}

#[test]
fn every_nullable_syntax_distinguishes_null_from_a_string() {
    for nullable in [
        json!({"anyOf": [{"type": "string"}, {"type": "null"}]}),
        json!({"type": ["string", "null"]}),
        json!({"type": "string", "nullable": true}),
        json!({"oneOf": [{"const": null}, {"$ref": "#/properties/plain"}]}),
    ] {
        let schema = build_object_schema(json!({"c": nullable, "plain": {"type": "string"}}), &[]);
        let mut form = Form::new(Some(&schema));
        assert_eq!(
            form.get_field(&find_field_path(&form, "c"))
                .spec
                .describe_type(),
            "string | null"
        );
        enter_text(&mut form, "c", "teal");
        assert_eq!(format_arguments(&form), r#"{"c":"teal"}"#);
        enter_text(&mut form, "c", "null");
        assert_eq!(format_arguments(&form), r#"{"c":"null"}"#);
        form.set_null(&find_field_path(&form, "c"));
        assert_eq!(format_arguments(&form), r#"{"c":null}"#);
        assert_eq!(list_issues(&schema, &format_arguments(&form)), [""; 0]);
    }
}

#[test]
fn enums_become_choices_with_titles() {
    let form = build_form(
        json!({
            "size": {"anyOf": [{"enum": ["s", "m"]}, {"type": "null"}]},
            "n": {"oneOf": [{"const": 1, "title": "One"}, {"const": 2}]},
        }),
        &[],
    );
    let describe_type = |value_path| {
        form.get_field(&find_field_path(&form, value_path))
            .spec
            .describe_type()
    };
    assert_eq!(
        [describe_type("size"), describe_type("n")],
        ["s | m | null", "One (1) | 2"]
    );
}

#[test]
fn references_resolve_lazily_or_report_an_error() {
    let mut form = build_form(
        json!({
            "from": {"type": "integer"},
            "to": {"$ref": "#/properties/from"},
            "next": {"$ref": "#"},
            "dangling": {"$ref": "#/$defs/missing"},
            "remote": {"$ref": "https://example.com/s.json"},
        }),
        &[],
    );
    enter_text(&mut form, "to", "3");
    form.expand_field(&find_field_path(&form, "next.next"));
    enter_text(&mut form, "next.next.from", "4");
    assert_eq!(
        format_arguments(&form),
        r#"{"to":3,"next":{"next":{"from":4}}}"#
    );
    let unresolved_error = ResolveError::UnresolvedReference {
        reference: "#/$defs/missing".into(),
    };
    let remote_error = ResolveError::RemoteReference {
        reference: "https://example.com/s.json".into(),
    };
    for (value_path, expected_error) in [("dangling", unresolved_error), ("remote", remote_error)] {
        let field = form.get_field(&find_field_path(&form, value_path));
        assert_eq!(field.control, FieldControl::Json);
        assert!(
            field
                .spec
                .describe_field()
                .contains(&expected_error.to_string())
        );
        assert_eq!(field.spec.schema_error, Some(expected_error));
    }
}

#[test]
fn root_union_sends_the_selected_branch_and_retains_other_input() {
    let mut form = Form::new(Some(&build_tagged_union_schema()));
    enter_text(&mut form, "id", "7");
    form.select_choice(&[], 1);
    enter_text(&mut form, "slug", "x");
    assert_eq!(format_arguments(&form), r#"{"by":"slug","slug":"x"}"#);
    form.select_choice(&[], 0);
    assert_eq!(format_arguments(&form), r#"{"by":"id","id":7}"#);
    assert_eq!(
        list_issues(&build_tagged_union_schema(), r#"{"by":"slug"}"#),
        ["slug is required"]
    );
}

#[test]
fn all_of_and_conditions_merge_their_fields() {
    let build_part =
        |name: &str| json!({"properties": {name: {"type": "string"}}, "required": [name]});
    let schema = to_shared(json!({
        "allOf": [build_part("a"), build_part("b")],
        "if": {"properties": {"a": {"const": "x"}}},
        "then": build_part("c"),
    }));
    let form = Form::new(Some(&schema));
    let roles: Vec<FieldRole> = form
        .build_rows()
        .iter()
        .map(|row| form.get_field(&row.path).role)
        .collect();
    assert_eq!(
        roles,
        [
            FieldRole::Required,
            FieldRole::Required,
            FieldRole::Optional
        ]
    );
    assert_eq!(
        list_issues(&schema, r#"{"a":"x","b":""}"#),
        ["c is required"]
    );
}

#[test]
fn json_input_is_parsed_in_object_fields_only() {
    let mut form = build_form(
        json!({"o": {"type": "object"}, "s": {"type": "string"}}),
        &[],
    );
    enter_text(&mut form, "o", r#"{"w":2}"#);
    enter_text(&mut form, "s", r#"{"w":2}"#);
    assert_eq!(format_arguments(&form), r#"{"o":{"w":2},"s":"{\"w\":2}"}"#);
}

#[test]
fn invalid_json_input_is_retained_and_reported() {
    let mut form = build_form(json!({"any": {}}), &[]);
    enter_text(&mut form, "any", r#"["p","q"#);
    assert!(
        form.to_arguments().1[0]
            .to_string()
            .starts_with("any is not JSON")
    );
    assert_eq!(form.get_field(&[0]).text, r#"["p","q"#);
}

#[test]
fn number_input_preserves_its_digits() {
    let mut form = build_form(json!({"n": {"type": "number"}}), &[]);
    for (input, expected) in [
        ("-0.05", "-0.05"),
        ("12", "12"),
        ("1.50", "1.50"),
        (".5", "0.5"),
        ("+007", "7"),
        ("0", "0"),
        ("1e400", "1e400"),
    ] {
        enter_text(&mut form, "n", input);
        assert_eq!(format_arguments(&form), format!(r#"{{"n":{expected}}}"#));
    }
    for digits in ["9007199254740993", "12345678901234567890123"] {
        enter_text(&mut form, "n", digits);
        assert_eq!(format_arguments(&form), format!(r#"{{"n":{digits}}}"#));
    }
    for invalid_input in ["-", "1,5", "e5", "1.", "--1"] {
        enter_text(&mut form, "n", invalid_input);
        assert!(
            form.to_arguments().1[0]
                .message
                .starts_with("is not a number"),
            "{invalid_input}"
        );
    }
}

#[test]
fn list_items_are_added_pasted_moved_copied_and_removed() {
    let mut form = build_form(
        json!({"ids": {"type": "array", "items": {"type": "integer"}}}),
        &[],
    );
    form.paste_structure(&[0], "1\r\n2\r\n");
    form.paste_structure(&[0], "3, 4");
    form.move_item(&[0, 0], 1);
    form.duplicate_item(&[0, 3]);
    form.save_checkpoint();
    form.unset_field(&[0, 2]);
    assert_eq!(format_arguments(&form), r#"{"ids":[2,1,4,4]}"#);
    form.undo();
    assert_eq!(format_arguments(&form), r#"{"ids":[2,1,3,4,4]}"#);
    assert_eq!(split_list(r#"a, "b, c",d"#), ["a", "b, c", "d"]);
}

#[test]
fn tuples_and_maps_are_editable() {
    let pair = json!([{"type": "string"}, {"type": "integer"}]);
    let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    let schema = build_object_schema(
        json!({
            "new": {"type": "array", "prefixItems": pair},
            "old": {"type": "array", "items": pair},
            "map": map,
        }),
        &[],
    );
    let mut form = Form::new(Some(&schema));
    enter_text(&mut form, "new.0", "1");
    enter_text(&mut form, "old.0", "a");
    enter_text(&mut form, "old.1", "2");
    let entry = form.add_item(&find_field_path(&form, "map"), Some("k"));
    form.set_text(&entry, "3".into());
    assert_eq!(
        format_arguments(&form),
        r#"{"new":["1"],"old":["a",2],"map":{"k":3}}"#
    );
    assert_eq!(
        list_issues(&schema, r#"{"old":["a","b"]}"#),
        ["old.1 is not of type integer"]
    );
}

#[test]
fn pasted_object_fills_the_form_only_if_it_has_declared_keys() {
    let mut form = build_form(
        json!({"q": {"type": "string"}, "n": {"type": "integer"}}),
        &[],
    );
    assert_eq!(form.paste_structure(&[0], r#"{"other":1}"#), None);
    form.paste_structure(&[0], r#"{"n":1,"q":"a","extra":[1]}"#)
        .unwrap();
    assert_eq!(format_arguments(&form), r#"{"n":1,"q":"a","extra":[1]}"#);
}

#[test]
fn exponential_schema_is_bounded_and_reported() {
    let build_chain = |length: usize, link: &dyn Fn(Value) -> Value| {
        let links = (0..length).map(|index| {
            (
                format!("d{index}"),
                link(json!({"$ref": format!("#/$defs/d{}", index + 1)})),
            )
        });
        let definitions: Value = links
            .chain([(format!("d{length}"), json!({"type": "string"}))])
            .collect();
        to_shared(json!({
            "type": "object",
            "properties": {"x": {"$ref": "#/$defs/d0"}},
            "required": ["x"],
            "$defs": definitions,
        }))
    };
    for keyword in ["allOf", "anyOf"] {
        let schema = build_chain(60, &|next| json!({ keyword: [next, next, next] }));
        assert!(Form::new(Some(&schema)).build_rows().len() < 100);
        assert_eq!(
            validate_value(&schema, &r#"{"x":1}"#.parse().unwrap()),
            ValidationOutcome::Skipped(ValidatorError::TooComplex)
        );
    }
    let long = Form::new(Some(&build_chain(1000, &|next| next)));
    assert_eq!(
        long.get_field(&[0]).spec.schema_error,
        Some(ResolveError::TooManyParts)
    );
    let wide = build_chain(1000, &|next| {
        json!({
            "type": "object",
            "properties": {"a": next, "b": next},
            "required": ["a", "b"],
        })
    });
    assert!(Form::new(Some(&wide)).build_rows().len() < 100);
    assert_eq!(list_issues(&wide, r#"{"x":{"a":{}}}"#).len(), 3);
}
