//! Schemas that several test files use.

use serde_json::{Value, json};

use crate::model::{Json, SharedJson};

pub(super) fn to_shared(schema: Value) -> SharedJson {
    Json::from(schema).to_shared()
}

pub(super) fn build_object_schema(properties: Value, required: &[&str]) -> SharedJson {
    let mut schema = json!({"type": "object", "required": required});
    schema["properties"] = properties;
    to_shared(schema)
}

pub(super) fn build_tagged_union_schema() -> SharedJson {
    let build_branch = |key: &str, type_name: &str| {
        json!({
            "type": "object",
            "properties": {"by": {"const": key}, key: {"type": type_name}},
            "required": ["by", key],
        })
    };
    to_shared(json!({"oneOf": [build_branch("id", "integer"), build_branch("slug", "string")]}))
}
