//! Property test: a form returns exactly the arguments that were loaded into it.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::fixtures::to_shared;
use crate::{form::Form, model::Json, schema::validate_value};

fn generate_json() -> impl Strategy<Value = Json> {
    let number = "-?(0|[1-9][0-9]{0,24})(\\.[0-9]{1,3})?".prop_map(Json::Number);
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::Bool),
        number,
        "(?s).{0,4}|a|b".prop_map(Json::String)
    ];
    scalar.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::Array),
            prop::collection::vec(("[a-d]", inner), 0..4).prop_map(Json::Object),
        ]
    })
}

fn generate_schema() -> impl Strategy<Value = Value> {
    let leaves = vec![
        json!(true),
        json!(false),
        json!({}),
        json!({"type": "string"}),
        json!({"type": "integer", "default": 1}),
        json!({"type": ["number", "string", "null"]}),
        json!({"type": "boolean"}),
        json!({"enum": ["a", 1, null]}),
        json!({"const": "b"}),
        json!({"$ref": "#"}),
        json!({"$ref": "#/properties/a"}),
        json!({"type": 5}),
    ];
    prop::sample::select(leaves).prop_recursive(4, 32, 3, |inner| {
        let properties = prop::collection::btree_map("[a-d]", inner.clone(), 0..4);
        let required = prop::collection::btree_set("[a-d]", 0..2);
        let object = (properties, required).prop_map(|(properties, required)| {
            json!({"type": "object", "properties": properties, "required": required})
        });
        let keyword = prop::sample::select(vec!["allOf", "anyOf", "oneOf", "prefixItems", "items"]);
        let subschemas = prop::collection::vec(inner.clone(), 0..3);
        prop_oneof![
            object,
            (keyword, subschemas).prop_map(|(keyword, parts)| json!({ keyword: parts })),
            inner
                .clone()
                .prop_map(|items| json!({"type": "array", "items": items})),
            inner.prop_map(|values| json!({"additionalProperties": values})),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn arbitrary_arguments_round_trip_through_any_form(
        schema in generate_schema(),
        members in prop::collection::vec(("[a-d]", generate_json()), 0..4),
    ) {
        let schema = to_shared(schema);
        let arguments = Json::Object(members);
        let mut form = Form::new(Some(&schema));
        form.load_value(&[], &arguments);
        for row in form.build_rows() {
            form.get_field(&row.path).spec.describe_type();
        }
        validate_value(&schema, &arguments);
        prop_assert_eq!(form.to_arguments(), (arguments, Vec::new()));
    }
}
