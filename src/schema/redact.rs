//! Redacts the arguments that a schema marks as passwords.

use std::mem;

use super::{mismatch::find_best_branch, resolve::Schema, spec::FieldSpec};
use crate::model::{Json, redaction::REDACTED};

/// Returns `arguments` with each password replaced by [`REDACTED`], and the passwords.
pub fn redact_passwords(schema: &Schema, arguments: &Json) -> (Json, Vec<String>) {
    let mut redacted = arguments.clone();
    let mut passwords = Vec::new();
    redact_value(
        &FieldSpec::from_schema(schema),
        &mut redacted,
        &mut passwords,
    );
    (redacted, passwords)
}

fn redact_value(spec: &FieldSpec, value: &mut Json, passwords: &mut Vec<String>) {
    if let Some((_, mut branch_spec)) = find_best_branch(spec, value) {
        branch_spec.is_password |= spec.is_password;
        redact_value(&branch_spec, value, passwords);
        return;
    }
    match value {
        Json::String(text) if spec.is_password && !text.is_empty() => {
            passwords.push(mem::replace(text, REDACTED.into()));
        }
        Json::Object(members) => {
            for (key, member) in members {
                let member_spec = FieldSpec::from_named_schema(key, &spec.get_child_schema(key));
                redact_value(&member_spec, member, passwords);
            }
        }
        Json::Array(items) => {
            // The items of a list share one spec. Those of a tuple are resolved individually.
            let shared_spec = spec.get_item_spec();
            for (index, item) in items.iter_mut().enumerate() {
                match &shared_spec {
                    Some(item_spec) => redact_value(item_spec, item, passwords),
                    None => redact_value(&spec.get_child_spec(&index.to_string()), item, passwords),
                }
            }
        }
        _ => {}
    }
}
