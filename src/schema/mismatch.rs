//! Scores how well a value matches a spec, in order to select the branch of a union.

use super::spec::{FieldSpec, FieldType};
use crate::model::Json;

/// The number of nested levels that are compared.
const MAX_COMPARISON_DEPTH: usize = 3;
/// The number of leading list items that are compared.
const MAX_COMPARED_ITEMS: usize = 4;

/// An untyped field, or an integer field with a fraction, ranks below an exact match.
const INEXACT_TYPE_PENALTY: usize = 1;
const MISSING_KEY_PENALTY: usize = 2;
const UNKNOWN_KEY_PENALTY: usize = 10;
const CHILD_TYPE_PENALTY: usize = 100;

/// Returns 0 if `value` matches `spec`, a higher score for missing or unknown keys, and `None` if
/// its type is wrong.
pub(crate) fn score_mismatch(spec: &FieldSpec, value: &Json) -> Option<usize> {
    score_to_depth(spec, value, MAX_COMPARISON_DEPTH)
}

/// Returns the index and spec of the branch that matches `value` best, if `spec` is a union.
pub(crate) fn find_best_branch(spec: &FieldSpec, value: &Json) -> Option<(usize, FieldSpec)> {
    let FieldType::Union(branches) = &spec.field_type else {
        return None;
    };
    let scored_branches = branches.iter().enumerate().filter_map(|(index, branch)| {
        let branch_spec = FieldSpec::from_schema(&branch.schema);
        Some((score_mismatch(&branch_spec, value)?, (index, branch_spec)))
    });
    let (_, best_branch) = scored_branches.min_by_key(|(score, _)| *score)?;
    Some(best_branch)
}

fn score_to_depth(spec: &FieldSpec, value: &Json, max_depth: usize) -> Option<usize> {
    match (&spec.field_type, value) {
        (_, Json::Null) if spec.is_nullable => Some(0),
        (FieldType::Number { is_integer: true }, Json::Number(digits)) if digits.contains('.') => {
            Some(INEXACT_TYPE_PENALTY)
        }
        (FieldType::Text, Json::String(_)) | (FieldType::Number { .. }, Json::Number(_)) => Some(0),
        (FieldType::Choice(choices), _) => choices
            .iter()
            .any(|choice| choice.value.is_equivalent(value))
            .then_some(0),
        (FieldType::Const(constant), _) => constant.is_equivalent(value).then_some(0),
        (FieldType::Any { is_object: false }, _)
        | (FieldType::Any { is_object: true }, Json::Object(_)) => Some(INEXACT_TYPE_PENALTY),
        (FieldType::Union(_), _)
        | (FieldType::Object { .. }, Json::Object(_))
        | (FieldType::List { .. }, Json::Array(_))
            if max_depth == 0 =>
        {
            Some(0)
        }
        (FieldType::Union(branches), _) => branches
            .iter()
            .map(|branch| FieldSpec::from_schema(&branch.schema))
            .filter_map(|branch_spec| score_to_depth(&branch_spec, value, max_depth - 1))
            .min(),
        (FieldType::Object { .. }, Json::Object(_)) => Some(score_object(spec, value, max_depth)),
        (FieldType::List { .. }, Json::Array(items)) => {
            let items = items.iter().take(MAX_COMPARED_ITEMS).enumerate();
            let scores =
                items.map(|(index, item)| score_child(spec, &index.to_string(), item, max_depth));
            Some(scores.sum())
        }
        _ => None,
    }
}

fn score_object(spec: &FieldSpec, object: &Json, max_depth: usize) -> usize {
    let is_extensible = matches!(
        spec.field_type,
        FieldType::Object {
            additional_properties: Some(_),
            ..
        }
    );
    let missing_count = spec
        .get_properties()
        .iter()
        .filter(|property| property.is_required && object.get(&property.name).is_none())
        .count();
    let mut score = missing_count * MISSING_KEY_PENALTY;
    for (key, member) in object.get_members() {
        score += if is_extensible || spec.find_property(key).is_some() {
            score_child(spec, key, member, max_depth)
        } else {
            UNKNOWN_KEY_PENALTY
        };
    }
    score
}

fn score_child(parent_spec: &FieldSpec, segment: &str, child: &Json, max_depth: usize) -> usize {
    score_to_depth(&parent_spec.get_child_spec(segment), child, max_depth - 1)
        .unwrap_or(CHILD_TYPE_PENALTY)
}
