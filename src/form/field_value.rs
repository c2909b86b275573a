//! Converts the input of a tree of fields to a JSON value.

use super::field::{Field, FieldControl, FieldRole, FieldState};
use crate::{
    model::Json,
    schema::{FieldType, InputError, ValidationIssue, parse_json},
};

/// Traverses the fields, and collects an issue for each input that cannot be parsed.
#[derive(Default)]
pub(super) struct ValueBuilder {
    /// The value path of the current field.
    path: Vec<String>,
    pub issues: Vec<ValidationIssue>,
}

impl ValueBuilder {
    /// Returns `None` if `field` has no value or its input is invalid.
    pub(super) fn build_value(&mut self, field: &Field) -> Option<Json> {
        if field.state == FieldState::Null {
            return Some(Json::Null);
        }
        match field.control {
            FieldControl::Object => Some(self.build_object(field)),
            FieldControl::List => Some(self.build_list(field)),
            FieldControl::Union => self.build_value(field.children.first()?),
            _ => match parse_leaf(field)? {
                Ok(value) => Some(value),
                Err(error) => {
                    self.issues
                        .push(ValidationIssue::new(&self.path, &error.to_string()));
                    None
                }
            },
        }
    }

    fn build_object(&mut self, field: &Field) -> Json {
        let mut children: Vec<&Field> = field.children.iter().collect();
        children.sort_by_key(|child| child.output_order);
        let mut members = Vec::new();
        for child in children {
            if let Some(value) = self.build_child(child.name.clone(), child) {
                members.push((child.name.clone(), value));
            }
        }
        Json::Object(members)
    }

    /// Omits the trailing tuple items that are not set.
    fn build_list(&mut self, field: &Field) -> Json {
        let last_index = field.children.iter().rposition(Field::is_present);
        let item_count = last_index.map_or(0, |index| index + 1);
        let mut items = Vec::new();
        for (index, child) in field.children[..item_count].iter().enumerate() {
            if let Some(value) = self.build_child(index.to_string(), child) {
                items.push(value);
            }
        }
        Json::Array(items)
    }

    fn build_child(&mut self, segment: String, child: &Field) -> Option<Json> {
        self.path.push(segment);
        let value = if child.is_present() {
            self.build_value(child)
        } else {
            None
        };
        let needs_value = matches!(
            child.role,
            FieldRole::Item | FieldRole::TupleItem | FieldRole::MapEntry
        );
        let has_issue = self
            .issues
            .last()
            .is_some_and(|issue| issue.path == self.path);
        if value.is_none() && needs_value && !has_issue {
            self.issues
                .push(ValidationIssue::new(&self.path, "needs a value"));
        }
        self.path.pop();
        value
    }
}

/// Parses the input of a field that has no children. Returns `None` if there is no input.
fn parse_leaf(field: &Field) -> Option<Result<Json, InputError>> {
    let text = field.text.as_str();
    let result = match (field.control, &field.spec.field_type) {
        // An invalid choice is passed on as a string, so that the validator reports it.
        (FieldControl::Choice, _) if !text.is_empty() => Ok(text.into()),
        (FieldControl::Choice, FieldType::Choice(choices)) => {
            Ok(choices[field.choice_index?].value.clone())
        }
        (FieldControl::Const, FieldType::Const(constant)) => Ok(constant.clone()),
        (FieldControl::Json, FieldType::Any { is_object: true }) if text.is_empty() => {
            Ok(Json::default())
        }
        (FieldControl::Number | FieldControl::Json, _) if text.trim().is_empty() => return None,
        (FieldControl::Json, FieldType::Any { .. })
        | (FieldControl::Text | FieldControl::Number, _) => field.spec.parse_input(text),
        _ => parse_json(text),
    };
    Some(result)
}
