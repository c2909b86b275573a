//! A validator that compiles its schema on first use.

use std::sync::OnceLock;

use super::{
    compile::{CompiledSchema, ValidatorError},
    issue::ValidationIssue,
};
use crate::model::{Json, JsonKind, JsonRef, SharedJson};

/// The number of leading items or members of each container in a result that are validated.
const MAX_SAMPLED_CHILDREN: usize = 500;

#[derive(Debug, Clone, PartialEq)]
pub enum ValidationOutcome {
    /// The value is valid if the list is empty.
    Checked(Vec<ValidationIssue>),
    Skipped(ValidatorError),
}

impl ValidationOutcome {
    /// Returns no issues if validation was skipped, so that a broken schema never blocks a call.
    pub fn into_issues(self) -> Vec<ValidationIssue> {
        match self {
            Self::Checked(issues) => issues,
            Self::Skipped(_) => Vec::new(),
        }
    }
}

/// Validates values against one schema, which it compiles once, on first use.
#[derive(Debug)]
pub struct SchemaValidator {
    schema: SharedJson,
    compiled: OnceLock<Result<CompiledSchema, ValidatorError>>,
}

impl SchemaValidator {
    pub fn new(schema: SharedJson) -> Self {
        Self {
            schema,
            compiled: OnceLock::new(),
        }
    }

    pub fn get_schema(&self) -> &SharedJson {
        &self.schema
    }

    pub fn validate(&self, value: &Json) -> ValidationOutcome {
        let compiled = self
            .compiled
            .get_or_init(|| CompiledSchema::compile(&self.schema));
        let issues = match compiled {
            Ok(compiled) => compiled.find_issues(value),
            Err(error) => Err(error.clone()),
        };
        issues.map_or_else(ValidationOutcome::Skipped, ValidationOutcome::Checked)
    }

    /// Returns the first issue in a result. Only the start of a large array or object is validated.
    pub fn find_output_issue(&self, output: JsonRef<'_>) -> Option<ValidationIssue> {
        let sample = sample_value(output);
        let mut issues = self.validate(&sample).into_issues().into_iter();
        issues.find(|issue| !is_in_truncated_container(&sample, &issue.path))
    }
}

/// Validates `value` against a schema that is used only once.
pub fn validate_value(schema: &SharedJson, value: &Json) -> ValidationOutcome {
    SchemaValidator::new(schema.clone()).validate(value)
}

fn sample_value(value: JsonRef<'_>) -> Json {
    match value.get_kind() {
        JsonKind::Array => {
            let items = value.iter_items().take(MAX_SAMPLED_CHILDREN);
            items.map(sample_value).collect()
        }
        JsonKind::Object => {
            let members = value.iter_members().take(MAX_SAMPLED_CHILDREN);
            Json::Object(
                members
                    .map(|(key, member)| (key.into(), sample_value(member)))
                    .collect(),
            )
        }
        _ => value.into(),
    }
}

/// Returns whether the deepest existing value on `path` was truncated by sampling. A key that is
/// missing from it may be present in the complete value.
fn is_in_truncated_container(sample: &Json, path: &[String]) -> bool {
    let deepest_value = (0..=path.len())
        .rev()
        .find_map(|length| sample.get_path(&path[..length]));
    deepest_value.is_some_and(|value| {
        value.get_items().len().max(value.get_members().len()) == MAX_SAMPLED_CHILDREN
    })
}
