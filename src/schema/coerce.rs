//! Converts a value from a result or a pin to the type that a field requires.

use std::slice;

use super::{
    mismatch::find_best_branch,
    spec::{FieldSpec, FieldType, SchemaProperty},
};
use crate::model::{Json, identifier::normalize_name, json::is_number};

/// Bounds the recursion through a recursive schema.
const MAX_COERCION_DEPTH: usize = 8;

/// Converts `value` to the type of `spec`, preserving its digits. The members of an object are
/// matched to properties by normalized name. Returns `None` if there is no lossless conversion.
pub fn coerce_value(spec: &FieldSpec, value: &Json) -> Option<Json> {
    coerce_to_depth(spec, value, MAX_COERCION_DEPTH)
}

fn coerce_to_depth(spec: &FieldSpec, value: &Json, max_depth: usize) -> Option<Json> {
    let child_depth = max_depth.checked_sub(1)?;
    match (&spec.field_type, value) {
        (_, Json::Null) => spec.is_nullable.then_some(Json::Null),
        (FieldType::Text, _) if value.is_scalar() => Some(Json::String(value.to_text().into())),
        (FieldType::Number { is_integer }, Json::Number(digits) | Json::String(digits)) => {
            let is_valid = is_number(digits) && !(*is_integer && digits.contains('.'));
            is_valid.then(|| Json::Number(digits.clone()))
        }
        (FieldType::Choice(_) | FieldType::Const(_), _) => spec.parse_input(&value.to_text()).ok(),
        (FieldType::Any { is_object: false }, _)
        | (FieldType::Any { is_object: true }, Json::Object(_)) => Some(value.clone()),
        (FieldType::Union(branches), _) => match find_best_branch(spec, value) {
            Some((_, branch_spec)) => coerce_to_depth(&branch_spec, value, child_depth),
            None => branches.iter().find_map(|branch| {
                coerce_to_depth(&FieldSpec::from_schema(&branch.schema), value, child_depth)
            }),
        },
        (FieldType::List { .. }, _) => coerce_list(&spec.get_item_spec()?, value, child_depth),
        (FieldType::Object { properties, .. }, Json::Object(members)) => {
            coerce_object(properties, members, child_depth)
        }
        _ => None,
    }
}

/// A `value` that is not an array becomes a list of one item.
fn coerce_list(item_spec: &FieldSpec, value: &Json, max_depth: usize) -> Option<Json> {
    let items = match value {
        Json::Array(items) => items.as_slice(),
        _ => slice::from_ref(value),
    };
    let items = items
        .iter()
        .map(|item| coerce_to_depth(item_spec, item, max_depth));
    Some(Json::Array(items.collect::<Option<_>>()?))
}

/// Omits the members that are null, match no property or cannot be converted.
fn coerce_object(
    properties: &[SchemaProperty],
    members: &[(String, Json)],
    max_depth: usize,
) -> Option<Json> {
    let mut coerced_members = Vec::new();
    for property in properties {
        let name = normalize_name(&property.name);
        if let Some((_, member)) = members.iter().find(|(key, _)| normalize_name(key) == name)
            && *member != Json::Null
            && let Some(value) =
                coerce_to_depth(&FieldSpec::from_schema(&property.schema), member, max_depth)
        {
            coerced_members.push((property.name.clone(), value));
        }
    }
    (!coerced_members.is_empty()).then_some(Json::Object(coerced_members))
}
