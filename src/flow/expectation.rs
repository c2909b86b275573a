//! A step's `expect` table, and its comparison with the step's outcome.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    error::ReferenceError,
    reference::{StepResult, find_variables},
};
use crate::{
    model::{
        CallStatus, Json, SharedJson,
        redaction::{REDACTED, Redactor, is_credential_name},
        result_path::ResultPath,
        text::{format_count, format_number, truncate_to_width},
    },
    schema::{ValidationOutcome, validate_value},
    table::Table,
};

/// The maximum width of a value in a failure message.
const MAX_VALUE_WIDTH: usize = 200;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expectations {
    /// `None` expects any successful status.
    #[serde(rename = "status")]
    status: Option<CallStatus>,
    #[serde(rename = "rows")]
    row_count: Option<usize>,
    #[serde(rename = "min_rows")]
    min_rows: Option<usize>,
    /// Expected values by result path. A value may be a reference.
    #[serde(rename = "values")]
    pub(super) values: BTreeMap<String, Json>,
    #[serde(rename = "contains")]
    contains: Option<String>,
    /// Whether the structured content must match the tool's output schema.
    #[serde(rename = "schema")]
    validates_schema: bool,
}

pub struct StepOutcome<'a> {
    pub status: CallStatus,
    pub reason: Option<String>,
    pub step_result: &'a StepResult,
    pub output_schema: Option<SharedJson>,
    pub redactor: &'a Redactor,
}

impl Expectations {
    /// Returns a message for each unmet expectation. An unexpected status is reported alone.
    pub fn find_failures(
        &self,
        outcome: &StepOutcome<'_>,
        resolve_references: impl Fn(&Json) -> Result<Json, ReferenceError>,
    ) -> Vec<String> {
        if let Some(failure) = self.find_status_failure(outcome) {
            return vec![failure];
        }
        let result = &outcome.step_result.result;
        let mut failures =
            self.find_row_count_failures(result.tables.first().map_or(0, Table::len));
        for (path, definition) in &self.values {
            match resolve_references(definition) {
                Ok(expected) => {
                    failures.extend(find_value_failure(outcome, path, definition, &expected));
                }
                Err(error) => failures.push(error.to_string()),
            }
        }
        if let Some(expected) = &self.contains
            && !result.to_text().contains(expected)
        {
            failures.push(format!("the text does not contain \"{expected}\""));
        }
        if self.validates_schema {
            failures.extend(find_schema_failure(outcome));
        }
        failures
    }

    fn find_status_failure(&self, outcome: &StepOutcome<'_>) -> Option<String> {
        let expected = self.status.unwrap_or(CallStatus::Done);
        if expected == outcome.status || expected == CallStatus::Done && outcome.status.is_success()
        {
            return None;
        }
        let reason = outcome
            .reason
            .as_ref()
            .map_or_default(|reason| format!(" ({reason})"));
        Some(format!(
            "expected {}, got {}{reason}",
            expected.get_label(),
            outcome.status.get_label()
        ))
    }

    fn find_row_count_failures(&self, row_count: usize) -> Vec<String> {
        let mut failures = Vec::new();
        let actual = format_number(row_count);
        if let Some(expected) = self.row_count
            && expected != row_count
        {
            failures.push(format!(
                "expected {}, got {actual}",
                format_count(expected, "row")
            ));
        }
        if let Some(min_rows) = self.min_rows
            && min_rows > row_count
        {
            failures.push(format!(
                "expected at least {}, got {actual}",
                format_count(min_rows, "row")
            ));
        }
        failures
    }
}

/// `definition` is the value as the flow file has it, and `expected` is what that resolves to.
fn find_value_failure(
    outcome: &StepOutcome<'_>,
    path: &str,
    definition: &Json,
    expected: &Json,
) -> Option<String> {
    let actual = ResultPath::parse(path).and_then(|path| outcome.step_result.resolve_path(path));
    if actual
        .as_ref()
        .is_some_and(|actual| expected.is_equivalent(actual))
    {
        return None;
    }
    // The actual value may be another credential, which the redactor does not know.
    let is_confidential = is_credential_name(path)
        || find_variables(definition)
            .into_iter()
            .any(is_credential_name)
        || outcome.redactor.contains_credential(&expected.to_string());
    let format_value = |value: &Json| {
        truncate_to_width(&outcome.redactor.redact(value.to_string()), MAX_VALUE_WIDTH).into_owned()
    };
    let expected_text = if is_confidential {
        REDACTED.to_owned()
    } else {
        format_value(expected)
    };
    let actual_text = match &actual {
        None => "nothing".to_owned(),
        Some(_) if is_confidential => "a different value".to_owned(),
        Some(actual) => format_value(actual),
    };
    Some(format!(
        "expected {expected_text} at {path}, got {actual_text}"
    ))
}

fn find_schema_failure(outcome: &StepOutcome<'_>) -> Option<String> {
    let Some(schema) = &outcome.output_schema else {
        return Some("the tool has no output schema".into());
    };
    for page in &outcome.step_result.result.pages {
        let Some(data) = page.get_structured_content() else {
            return Some("the result has no structured content".into());
        };
        match validate_value(schema, &data.into()) {
            ValidationOutcome::Skipped(error) => {
                return Some(format!("the output schema was not checked: {error}"));
            }
            ValidationOutcome::Checked(issues) => {
                if let Some(issue) = issues.first() {
                    return Some(format!("the result violates the output schema: {issue}"));
                }
            }
        }
    }
    None
}
