//! The help text and the footer hints for the focused field.

use super::pane::FormPane;
use crate::{
    form::{Field, FieldControl, FieldRole},
    tui::action::Action,
};

impl FormPane {
    /// Returns the type, description and usage of the focused field as one line.
    pub(crate) fn format_field_help(&self, add_item_key: &str) -> String {
        let Some((row, field)) = self.get_focused_field() else {
            return String::new();
        };
        let mut parts = vec![format!("{}.", field.spec.describe_type())];
        let argument_name = row.value_path.first().unwrap_or(&row.label);
        if let Some(note) = self.metadata.field_notes.get(argument_name) {
            parts.push(note.clone());
        }
        parts.push(field.spec.describe_field());
        parts.push(get_usage_text(field).to_owned());
        if let Some(list) = self.find_extensible_parent()
            && list.control == FieldControl::List
            && !list.children.is_empty()
        {
            parts.push(format!("{add_item_key} adds to {}.", list.name));
        }
        let words: Vec<&str> = parts
            .iter()
            .flat_map(|part| part.split_whitespace())
            .collect();
        words.join(" ")
    }

    /// Returns the actions for the footer, most relevant first.
    pub(crate) fn get_hints(&self) -> Vec<Action> {
        let mut hints = Vec::new();
        let extensible_parent = self.find_extensible_parent();
        let Some((_, field)) = self.get_focused_field() else {
            if extensible_parent.is_some() && self.json_editor.is_none() {
                hints.push(Action::AddItem);
            }
            hints.extend([Action::ToggleJson, Action::OpenEditor]);
            return hints;
        };
        if extensible_parent.is_some_and(|parent| parent.role != FieldRole::Inline) {
            hints.push(Action::AddItem);
        }
        if self.is_idempotency_argument(&field.name) {
            hints.push(Action::RegenerateIdempotencyKey);
        }
        hints.push(Action::Unset);
        if field.spec.is_nullable {
            hints.push(Action::SetNull);
        }
        if field.is_text_input() || field.control == FieldControl::List {
            hints.push(Action::SuggestValues);
        }
        hints.extend([
            Action::SetEmpty,
            Action::ToggleJson,
            Action::Undo,
            Action::Reset,
            Action::OpenEditor,
        ]);
        if field.role == FieldRole::Item {
            hints.extend([Action::MoveUp, Action::Duplicate]);
        }
        hints
    }
}

/// Describes the keys of a control that have no action, and so no footer hint.
fn get_usage_text(field: &Field) -> &'static str {
    match field.control {
        FieldControl::Choice => "Type to choose, or Space for the list.",
        FieldControl::Union => "Left and Right change the branch, and Space lists them.",
        FieldControl::Object if field.spec.get_properties().is_empty() => "Type to add a key.",
        FieldControl::List if field.children.is_empty() => "Type or paste to add items.",
        FieldControl::Object if !field.is_expanded => "Space expands it.",
        _ => "",
    }
}
