//! Compiles a schema with the `jsonschema` crate, and runs it on a stack that is large enough.

use std::{
    panic::{self, AssertUnwindSafe},
    thread,
};

use jsonschema::{Draft, Validator};
use serde_json::{Map, Value, json};

use super::{
    complexity::{MAX_FAN_OUT, SchemaComplexity},
    issue::{ValidationIssue, collect_issues},
};
use crate::model::{Json, SharedJson, text};

const MAX_ISSUES: usize = 50;
const MAX_MESSAGE_WIDTH: usize = 200;
/// The validator recurses through every reference of a schema. Untouched stack pages use no memory.
const LARGE_STACK_BYTES: usize = 256 << 20;
/// The maximum number of nested schemas that are evaluated on the caller's stack.
const MAX_INLINE_RECURSION_DEPTH: usize = 64;

/// The reason that a value was not validated.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ValidatorError {
    #[error(
        "the schema loops, or fans out to more than {} checks",
        text::format_number(MAX_FAN_OUT)
    )]
    TooComplex,
    /// Holds a truncated message, because the library's error can quote the entire schema.
    #[error("the schema cannot be read: {message}")]
    InvalidSchema { message: String },
    #[error("the validator panicked, or its thread could not start")]
    Aborted,
}

#[derive(Debug)]
pub(super) struct CompiledSchema {
    validator: Validator,
    complexity: SchemaComplexity,
}

impl CompiledSchema {
    pub(super) fn compile(schema: &SharedJson) -> Result<Self, ValidatorError> {
        run_on_large_stack(|| {
            let mut schema = Json::from(schema.as_json_ref()).to_serde_value();
            let complexity = SchemaComplexity::from_schema(&schema);
            if complexity == SchemaComplexity::Excessive {
                return Err(ValidatorError::TooComplex);
            }
            rewrite_nullable(&mut schema);
            let validator = build_validator(schema)?;
            Ok(Self {
                validator,
                complexity,
            })
        })?
    }

    pub(super) fn find_issues(&self, value: &Json) -> Result<Vec<ValidationIssue>, ValidatorError> {
        let validate = || {
            let value = value.to_serde_value();
            let mut issues = Vec::new();
            for error in self.validator.iter_errors(&value).take(MAX_ISSUES) {
                collect_issues(&error, &mut issues);
            }
            issues.dedup();
            issues
        };
        if self.can_validate_inline(value) {
            panic::catch_unwind(AssertUnwindSafe(validate)).map_err(|_| ValidatorError::Aborted)
        } else {
            run_on_large_stack(validate)
        }
    }

    /// The recursion depth is at most the depth of `value` times the longest chain of schemas.
    pub(super) fn can_validate_inline(&self, value: &Json) -> bool {
        match self.complexity {
            SchemaComplexity::Bounded { max_chain_length } => {
                is_within_depth(value, MAX_INLINE_RECURSION_DEPTH / max_chain_length)
            }
            SchemaComplexity::UnknownDepth | SchemaComplexity::Excessive => false,
        }
    }
}

/// A scalar has a depth of 1.
fn is_within_depth(value: &Json, max_depth: usize) -> bool {
    let members = value.get_members().iter().map(|(_, member)| member);
    let mut children = members.chain(value.get_items());
    max_depth > 0 && children.all(|child| is_within_depth(child, max_depth - 1))
}

fn run_on_large_stack<T: Send>(task: impl FnOnce() -> T + Send) -> Result<T, ValidatorError> {
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(LARGE_STACK_BYTES)
            .spawn_scoped(scope, task)
            .map_err(|_| ValidatorError::Aborted)?;
        worker.join().map_err(|_| ValidatorError::Aborted)
    })
}

/// Tries the declared draft first and then the others, because `$schema` is often absent or wrong.
fn build_validator(mut schema: Value) -> Result<Validator, ValidatorError> {
    let declared_draft = schema
        .as_object_mut()
        .and_then(|keywords| keywords.remove("$schema"))
        .unwrap_or_default()
        .to_string();
    let [preferred_draft, fallback_drafts @ ..] = if declared_draft.contains("draft-04") {
        [Draft::Draft4, Draft::Draft202012, Draft::Draft7]
    } else if declared_draft.contains("draft-0") {
        [Draft::Draft7, Draft::Draft4, Draft::Draft202012]
    } else {
        [Draft::Draft202012, Draft::Draft7, Draft::Draft4]
    };
    let error = match jsonschema::options()
        .with_draft(preferred_draft)
        .build(&schema)
    {
        Ok(validator) => return Ok(validator),
        Err(error) => error,
    };
    fallback_drafts
        .into_iter()
        .find_map(|draft| jsonschema::options().with_draft(draft).build(&schema).ok())
        .ok_or_else(|| ValidatorError::InvalidSchema {
            message: text::truncate_to_width(&error.to_string(), MAX_MESSAGE_WIDTH).into_owned(),
        })
}

/// Rewrites the `nullable: true` of `OpenAPI`, which JSON Schema does not define.
fn rewrite_nullable(schema: &mut Value) {
    match schema {
        Value::Array(items) => {
            for item in items {
                rewrite_nullable(item);
            }
        }
        Value::Object(keywords) => {
            for value in keywords.values_mut() {
                rewrite_nullable(value);
            }
            let is_set = |keyword: &str| keywords.get(keyword) == Some(&Value::Bool(true));
            if is_set("nullable") || is_set("x-nullable") {
                allow_null(keywords);
            }
        }
        _ => {}
    }
}

fn allow_null(keywords: &mut Map<String, Value>) {
    if let Some(type_name @ Value::String(_)) = keywords.get_mut("type")
        && *type_name != "null"
    {
        *type_name = json!([type_name.take(), "null"]);
    }
    if let Some(Value::Array(values)) = keywords.get_mut("enum") {
        values.push(Value::Null);
    }
    let mut subschemas = Vec::new();
    for keyword in ["$ref", "allOf", "oneOf", "anyOf"] {
        if let Some(value) = keywords.remove(keyword) {
            subschemas.push(json!({ keyword: value }));
        }
    }
    if !subschemas.is_empty() {
        let branches = json!([{ "allOf": subschemas }, { "type": "null" }]);
        keywords.insert("anyOf".into(), branches);
    }
}
