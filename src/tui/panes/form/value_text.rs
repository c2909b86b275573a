//! Formats the value of a field. Unset, null and every value are distinguishable without color.

use super::pane::FormPane;
use crate::{
    form::{Field, FieldControl, FieldState, FormRow},
    model::text,
    schema::FieldType,
    tui::theme::StyleRole,
};

/// Bounds the cost of formatting a long value.
pub(super) const MAX_VALUE_WIDTH: usize = 500;
const MAX_DEFAULT_WIDTH: usize = 30;
const MAX_INVALID_CHOICE_WIDTH: usize = 100;
const MAX_MASK_LENGTH: usize = 100;

const UNSET_TEXT: &str = "not set";
const EMPTY_STRING_TEXT: &str = "\"\"";

impl FormPane {
    pub(super) fn format_field_value(&self, row: &FormRow, field: &Field) -> (StyleRole, String) {
        if self.is_generated_row(row) && !field.is_modified() {
            return (StyleRole::Muted, "generated when sent".into());
        }
        if field.state == FieldState::Null {
            return (StyleRole::Number, "∅ null".into());
        }
        let is_included = field.is_modified() || (field.is_present() && row.is_parent_included);
        let value = if is_included {
            self.format_included_value(field)
        } else {
            None
        };
        value.unwrap_or_else(|| (StyleRole::Muted, format_unset_value(field)))
    }

    /// Returns `None` if the field has no input.
    fn format_included_value(&self, field: &Field) -> Option<(StyleRole, String)> {
        let value = match (field.control, &field.spec.field_type) {
            (FieldControl::Object, _) => (StyleRole::Muted, format_object(field)),
            (FieldControl::List, _) => (StyleRole::Muted, format_list(field)),
            (FieldControl::Choice, _) if !field.text.is_empty() => {
                let input = text::truncate_to_width(&field.text, MAX_INVALID_CHOICE_WIDTH);
                (StyleRole::Error, format!("{input} (no such choice)"))
            }
            (FieldControl::Choice, FieldType::Choice(choices)) => {
                (StyleRole::Text, choices[field.choice_index?].get_label())
            }
            (FieldControl::Union, FieldType::Union(branches)) => (
                StyleRole::Text,
                format!("‹{}›", branches[field.choice_index?].label),
            ),
            (FieldControl::Const, FieldType::Const(value)) => (StyleRole::Text, value.to_string()),
            _ if !field.text.is_empty() => (StyleRole::Text, self.format_input(field)),
            (FieldControl::Text, _) => (StyleRole::Muted, EMPTY_STRING_TEXT.into()),
            (FieldControl::Json, FieldType::Any { is_object: true }) => {
                (StyleRole::Muted, "{}".into())
            }
            _ => return None,
        };
        Some(value)
    }

    fn format_input(&self, field: &Field) -> String {
        let input = field.text.as_str();
        if self.is_masked(field) {
            return "•".repeat(input.chars().take(MAX_MASK_LENGTH).count());
        }
        let display_text = text::truncate_to_width(input, MAX_VALUE_WIDTH);
        // Quotes reveal surrounding whitespace, and distinguish a string from a state.
        let is_ambiguous = ["null", UNSET_TEXT, EMPTY_STRING_TEXT].contains(&input)
            || input.trim().len() < input.len();
        if field.control == FieldControl::Text && is_ambiguous {
            format!("\"{display_text}\"")
        } else {
            display_text.into_owned()
        }
    }
}

fn get_expansion_symbol(field: &Field) -> &'static str {
    if field.is_expanded { "▾" } else { "▸" }
}

fn format_unset_value(field: &Field) -> String {
    if field.control == FieldControl::Object {
        return format!("{} {UNSET_TEXT}", get_expansion_symbol(field));
    }
    match &field.spec.default {
        Some(default) if !field.spec.is_password => {
            let default = default.to_text();
            let default = text::truncate_to_width(&default, MAX_DEFAULT_WIDTH);
            format!("{UNSET_TEXT} (default {default})")
        }
        _ => UNSET_TEXT.to_owned(),
    }
}

fn format_object(field: &Field) -> String {
    let symbol = get_expansion_symbol(field);
    if !field.children.iter().any(Field::is_present) {
        format!("{symbol} {{}}")
    } else if field.is_expanded {
        symbol.to_owned()
    } else {
        format!("{symbol} {{…}}")
    }
}

fn format_list(field: &Field) -> String {
    if field.children.is_empty() {
        return "[]".to_owned();
    }
    let item_count = text::format_count(field.children.len(), "item");
    format!("{} {item_count}", get_expansion_symbol(field))
}
