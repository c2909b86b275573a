//! Converts the errors of the `jsonschema` crate to short messages that each belong to one field.

use std::fmt;

use jsonschema::{ValidationError, error::ValidationErrorKind as ErrorKind};
use serde_json::Value;

use crate::{model::text, schema::resolve::split_json_pointer};

const MAX_ENUM_WIDTH: usize = 200;

/// A value that does not satisfy its schema, or an input that cannot be parsed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub struct ValidationIssue {
    /// The keys and indexes from the root of the arguments to the value.
    pub path: Vec<String>,
    /// The predicate that follows the field's name, such as "is required".
    pub message: String,
}

impl ValidationIssue {
    pub fn new(path: &[String], message: &str) -> Self {
        Self {
            path: path.to_vec(),
            message: message.to_owned(),
        }
    }
}

impl fmt::Display for ValidationIssue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() {
            formatter.write_str(&self.message)
        } else {
            write!(formatter, "{} {}", self.path.join("."), self.message)
        }
    }
}

/// Appends the issues for `error`. A missing or unknown key is reported at the path of that key.
pub(super) fn collect_issues(error: &ValidationError<'_>, issues: &mut Vec<ValidationIssue>) {
    let path: Vec<String> = split_json_pointer(error.instance_path().as_str()).collect();
    let create_key_issue = |key: &str, message: &str| {
        let mut issue = ValidationIssue::new(&path, message);
        issue.path.push(key.to_owned());
        issue
    };
    match error.kind() {
        ErrorKind::Required { property } => {
            issues.push(create_key_issue(
                property.as_str().unwrap_or_default(),
                "is required",
            ));
        }
        ErrorKind::AdditionalProperties { unexpected }
        | ErrorKind::UnevaluatedProperties { unexpected } => {
            for key in unexpected {
                issues.push(create_key_issue(key, "is not in the schema"));
            }
        }
        ErrorKind::AnyOf { context } | ErrorKind::OneOfNotValid { context }
            if let Some(branch_errors) = find_nearest_branch(error, context) =>
        {
            for branch_error in branch_errors {
                collect_issues(branch_error, issues);
            }
        }
        _ => issues.push(ValidationIssue {
            path,
            message: format_message(error),
        }),
    }
}

fn format_message(error: &ValidationError<'_>) -> String {
    let format_limit = |limit: &u64, noun: &str| {
        text::format_count(usize::try_from(*limit).unwrap_or(usize::MAX), noun)
    };
    let format_too_short = |limit: &u64, noun: &str| {
        let length = format_length(error.instance());
        format!(
            "needs at least {}, and has {length}",
            format_limit(limit, noun)
        )
    };
    let format_too_long = |limit: &u64, noun: &str| {
        let length = format_length(error.instance());
        format!(
            "takes at most {}, and has {length}",
            format_limit(limit, noun)
        )
    };
    match error.kind() {
        ErrorKind::AnyOf { .. } | ErrorKind::OneOfNotValid { .. } => {
            "matches no branch of the schema's anyOf or oneOf".into()
        }
        ErrorKind::OneOfMultipleValid { .. } => {
            "matches more than one branch of the schema's oneOf".into()
        }
        ErrorKind::MinLength { limit: 1 } => "cannot be empty".into(),
        ErrorKind::MinLength { limit } => format_too_short(limit, "character"),
        ErrorKind::MaxLength { limit } => format_too_long(limit, "character"),
        ErrorKind::MinItems { limit } => format_too_short(limit, "item"),
        ErrorKind::MaxItems { limit } => format_too_long(limit, "item"),
        ErrorKind::MinProperties { limit } => {
            format!("needs at least {}", format_limit(limit, "key"))
        }
        ErrorKind::MaxProperties { limit } => {
            format!("takes at most {}", format_limit(limit, "key"))
        }
        ErrorKind::Minimum { limit } => format!("must be at least {limit}"),
        ErrorKind::Maximum { limit } => format!("must be at most {limit}"),
        ErrorKind::ExclusiveMinimum { limit } => format!("must be above {limit}"),
        ErrorKind::ExclusiveMaximum { limit } => format!("must be below {limit}"),
        ErrorKind::MultipleOf { multiple_of } => format!("must be a multiple of {multiple_of}"),
        ErrorKind::Pattern { pattern } => format!("must match {pattern}"),
        ErrorKind::Format { format } => format!("is not a valid {format}"),
        ErrorKind::Constant { expected_value } => format!("must be {expected_value}"),
        ErrorKind::Enum { options } => {
            let options = options.to_string();
            format!(
                "must be one of {}",
                text::truncate_to_width(&options, MAX_ENUM_WIDTH)
            )
        }
        ErrorKind::UniqueItems => "has duplicate items".into(),
        ErrorKind::FalseSchema | ErrorKind::Not { .. } => "is not allowed here".into(),
        ErrorKind::Type { .. } if error.instance().is_null() => "cannot be null".into(),
        // The value is masked, because it may be a password or very long.
        _ => error.masked_with("").to_string().trim().replace('"', ""),
    }
}

/// Formats the number of characters in a string, or of items in an array.
fn format_length(value: &Value) -> String {
    text::format_number(match value {
        Value::String(text) => text.chars().count(),
        Value::Array(items) => items.len(),
        _ => 0,
    })
}

/// Returns the errors of the branch that the value was most likely intended for: one that has its
/// type, and preferably its discriminator.
fn find_nearest_branch<'a>(
    union_error: &ValidationError<'_>,
    branches: &'a [Vec<ValidationError<'static>>],
) -> Option<&'a Vec<ValidationError<'static>>> {
    let is_type_mismatch = |error: &ValidationError<'_>| {
        matches!(error.kind(), ErrorKind::Type { .. })
            && error.instance_path() == union_error.instance_path()
    };
    let get_weight = |error: &ValidationError<'_>| match error.kind() {
        ErrorKind::Constant { .. } => 100,
        ErrorKind::Enum { .. } | ErrorKind::AdditionalProperties { .. } => 10,
        _ => 1,
    };
    branches
        .iter()
        .filter(|errors| !errors.iter().any(is_type_mismatch))
        .min_by_key(|errors| errors.iter().map(get_weight).sum::<usize>())
}
