//! Formats a field's type, bounds and annotations for display.

use super::spec::{EnumChoice, FieldSpec, FieldType};
use crate::model::text;

/// The maximum number of choices or branches in a type name.
const MAX_LISTED_ALTERNATIVES: usize = 12;
const MAX_LISTED_EXAMPLES: usize = 3;

impl FieldSpec {
    /// Returns a line such as `string, 1-200 characters` or `open | done | null`.
    pub fn describe_type(&self) -> String {
        let mut type_name = match self.get_item_spec() {
            Some(item_spec) => format!("list of {}", item_spec.format_type_name()),
            None => self.format_type_name(),
        };
        if self.is_nullable {
            type_name.push_str(" | null");
        }
        let mut parts = vec![type_name];
        parts.extend(self.format.clone());
        parts.extend(self.format_bounds());
        if self.is_deprecated {
            parts.push("deprecated".into());
        }
        parts.join(", ")
    }

    /// Returns the description, default, examples and pattern as one paragraph.
    pub fn describe_field(&self) -> String {
        let mut parts = Vec::new();
        if let Some(error) = &self.schema_error {
            parts.push(format!("Edited as JSON: {error}."));
        }
        if let Some(description) = &self.description {
            parts.push(description.clone());
        }
        if let Some(default) = &self.default
            && !self.is_password
        {
            parts.push(format!("Default: {default}."));
        }
        if !self.examples.is_empty() {
            let examples = self.examples.iter().take(MAX_LISTED_EXAMPLES);
            let examples: Vec<String> = examples.map(ToString::to_string).collect();
            parts.push(format!("Examples: {}.", examples.join(", ")));
        }
        if let Some(pattern) = &self.pattern {
            parts.push(format!("Pattern: {pattern}"));
        }
        parts.join(" ")
    }

    /// Returns a counter such as `43/50` if `input` has at least 80% of the maximum length.
    pub fn format_length_counter(&self, input: &str) -> Option<String> {
        if !matches!(self.field_type, FieldType::Text) {
            return None;
        }
        let max_length = self.get_max_length()?;
        let length = input.chars().count();
        if length * 5 < max_length.saturating_mul(4) {
            return None;
        }
        Some(format!(
            "{}/{}",
            text::format_number(length),
            text::format_number(max_length)
        ))
    }

    /// Formats this level only, because a list type can be recursive.
    fn format_type_name(&self) -> String {
        match &self.field_type {
            FieldType::Text => "string".into(),
            FieldType::Number { is_integer: true } => "integer".into(),
            FieldType::Number { is_integer: false } => "number".into(),
            FieldType::Choice(choices) if choices.len() > MAX_LISTED_ALTERNATIVES => {
                format!("one of {}", choices.len())
            }
            FieldType::Choice(choices) => {
                join_alternatives(choices.iter().map(EnumChoice::get_label))
            }
            FieldType::Const(value) => format!("always {value}"),
            FieldType::Object {
                properties,
                additional_properties: Some(_),
            } if properties.is_empty() => "map".into(),
            FieldType::Object { .. } => "object".into(),
            FieldType::List { tuple_items, .. } if tuple_items.is_empty() => "list".into(),
            FieldType::List { tuple_items, .. } => format!("tuple of {}", tuple_items.len()),
            FieldType::Union(branches) => {
                join_alternatives(branches.iter().map(|branch| branch.label.clone()))
            }
            FieldType::Any { is_object: true } => "JSON object".into(),
            FieldType::Any { is_object: false } => "any JSON".into(),
        }
    }

    fn format_bounds(&self) -> Option<String> {
        let bounds = &self.bounds;
        let unit = match self.field_type {
            FieldType::Text => " characters",
            FieldType::List { .. } => " items",
            _ => "",
        };
        let is_length = !unit.is_empty();
        let min = bounds
            .min
            .as_deref()
            .filter(|min| !is_length || *min != "0");
        let min_operator = if bounds.is_min_exclusive { ">" } else { "≥" };
        let max_operator = if bounds.is_max_exclusive { "<" } else { "≤" };
        let description = match (min, bounds.max.as_deref()) {
            (None, None) => return None,
            (Some("1"), None) if is_length => "not empty".into(),
            (Some(min), None) => format!("{min_operator} {min}{unit}"),
            (None, Some(max)) => format!("{max_operator} {max}{unit}"),
            (Some(min), Some(max)) if bounds.is_min_exclusive || bounds.is_max_exclusive => {
                format!("{min_operator} {min}, {max_operator} {max}{unit}")
            }
            (Some(min), Some(max)) if min.starts_with('-') => format!("{min} to {max}{unit}"),
            (Some(min), Some(max)) => format!("{min}-{max}{unit}"),
        };
        Some(description)
    }
}

fn join_alternatives(labels: impl Iterator<Item = String>) -> String {
    let labels: Vec<String> = labels.take(MAX_LISTED_ALTERNATIVES).collect();
    labels.join(" | ")
}
