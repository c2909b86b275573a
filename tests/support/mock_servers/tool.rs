//! Argument accessors, result builders and errors for the tools of the mock services.

use serde_json::{Value, json};

pub(crate) use super::messages::build_text_result;

pub(crate) enum MockToolError {
    /// The client violated a documented rule.
    Violation(String),
    /// The request was valid, but the operation failed.
    Failure(String),
}

pub(crate) type MockToolResult<T = Value> = Result<T, MockToolError>;

/// Returns a violation of `rule` unless `condition` is true.
pub(crate) fn require_rule(condition: bool, rule: &str) -> MockToolResult<()> {
    if condition {
        Ok(())
    } else {
        Err(build_violation(rule))
    }
}

pub(crate) fn build_violation(message: impl Into<String>) -> MockToolError {
    MockToolError::Violation(message.into())
}

pub(crate) fn build_failure(message: impl Into<String>) -> MockToolError {
    MockToolError::Failure(message.into())
}

pub(crate) fn build_error_result(text: impl Into<String>) -> Value {
    let mut result = build_text_result(text);
    result["isError"] = json!(true);
    result
}

pub(crate) fn build_structured_result(text: impl Into<String>, structured: Value) -> Value {
    let mut result = build_text_result(text);
    result["structuredContent"] = structured;
    result
}

/// Builds a result that has `structured` both as structured content and as JSON text.
pub(crate) fn build_json_result(structured: Value) -> Value {
    build_structured_result(structured.to_string(), structured)
}

/// Accessors for an object that passed schema validation. A missing field reads as empty.
pub(crate) trait JsonFields {
    fn has_field(&self, key: &str) -> bool;
    fn get_string(&self, key: &str) -> &str;
    fn is_flag_set(&self, key: &str) -> bool;
    fn get_count(&self, key: &str) -> Option<usize>;
    fn get_list(&self, key: &str) -> &[Value];
    fn get_strings(&self, key: &str) -> Vec<&str>;
    fn get_field_names(&self) -> Vec<&str>;
    fn select_fields(&self, keys: &[&str]) -> Value;
    fn omit_fields(&self, keys: &[&str]) -> Value;
}

impl JsonFields for Value {
    fn has_field(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    fn get_string(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn is_flag_set(&self, key: &str) -> bool {
        self[key] == true
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "JSON Schema accepts 5.0 as an integer, and the cast saturates"
    )]
    fn get_count(&self, key: &str) -> Option<usize> {
        self[key].as_f64().map(|number| number as usize)
    }

    fn get_list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn get_strings(&self, key: &str) -> Vec<&str> {
        self.get_list(key)
            .iter()
            .filter_map(Value::as_str)
            .collect()
    }

    fn get_field_names(&self) -> Vec<&str> {
        self.as_object()
            .into_iter()
            .flat_map(|fields| fields.keys())
            .map(String::as_str)
            .collect()
    }

    fn select_fields(&self, keys: &[&str]) -> Value {
        keys.iter()
            .filter_map(|key| Some((*key, self.get(key)?.clone())))
            .collect()
    }

    fn omit_fields(&self, keys: &[&str]) -> Value {
        let mut retained_keys = self.get_field_names();
        retained_keys.retain(|key| !keys.contains(key));
        self.select_fields(&retained_keys)
    }
}
