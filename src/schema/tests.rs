use serde_json::{Value, json};

use super::{FieldSpec, Schema, coerce_value, redact_passwords};
use crate::model::Json;

fn build_schema(schema: Value) -> Schema {
    Schema::new(&Json::from(schema).to_shared())
}

#[test]
fn values_are_coerced_to_the_declared_type() {
    let integer_list = json!({"type": "array", "items": {"type": "integer"}});
    let company = json!({"type": "object", "properties": {"companyId": {"type": "string"}}});
    for (schema, value, expected) in [
        (
            json!({"type": "string"}),
            "9007199254740993",
            Some(r#""9007199254740993""#),
        ),
        (integer_list, r#""12""#, Some("[12]")),
        (json!({"type": "integer"}), r#""007""#, None),
        (
            company,
            r#"{"company_id":5,"x":1}"#,
            Some(r#"{"companyId":"5"}"#),
        ),
    ] {
        let spec = FieldSpec::from_schema(&build_schema(schema));
        let coerced = coerce_value(&spec, &value.parse().unwrap());
        assert_eq!(coerced.map(|value| value.to_string()).as_deref(), expected);
    }
}

#[test]
fn passwords_are_detected_by_format_and_by_name() {
    let schema = build_schema(json!({
        "type": "object",
        "properties": {
            "pin": {"type": "string", "format": "password"},
            "dbPassword": {"type": "string"},
            "user": {"type": "string"},
        },
    }));
    let arguments = json!({"pin": "1", "dbPassword": "p", "user": "u"}).into();
    let (redacted, passwords) = redact_passwords(&schema, &arguments);
    assert_eq!(
        redacted.to_string(),
        r#"{"pin":"[hidden]","dbPassword":"[hidden]","user":"u"}"#
    );
    assert_eq!(passwords, ["1", "p"]);
}
