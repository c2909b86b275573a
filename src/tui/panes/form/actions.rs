//! Handles the actions of the form pane, and the replies of the overlays that they open.

use uuid::Uuid;

use super::pane::FormPane;
use crate::{
    form::{Field, FieldControl, FieldRole, Form},
    model::Json,
    schema::{EnumChoice, FieldType},
    tui::{action::Action, effect::Effect, widgets::Direction},
};

/// The origin of an idempotency key that the user regenerated.
const GENERATED_ORIGIN: &str = "generated";

/// Returns the labels of a choice's values or a union's branches. Other fields have none.
pub(super) fn get_choice_labels(field: &Field) -> Vec<String> {
    match (&field.spec.field_type, field.control) {
        (FieldType::Choice(choices), FieldControl::Choice) => {
            choices.iter().map(EnumChoice::get_label).collect()
        }
        (FieldType::Union(branches), FieldControl::Union) => {
            branches.iter().map(|branch| branch.label.clone()).collect()
        }
        _ => Vec::new(),
    }
}

/// Lists the choices of `field` in the order that [`FormPane::select_choice`] expects.
pub(super) fn open_choice_picker(field: &Field) -> Effect {
    let mut labels = get_choice_labels(field);
    if field.spec.is_nullable {
        labels.push("null".into());
    }
    labels.push("not set".into());
    Effect::OpenChoicePicker(labels)
}

impl FormPane {
    /// Ignores `FocusNext` on the last field and `FocusPrevious` on the first.
    pub(crate) fn handle_action(&mut self, action: Action) -> Effect {
        match action {
            Action::FocusNext => Effect::from_handled(self.move_cursor(Direction::Forward)),
            Action::FocusPrevious => Effect::from_handled(self.move_cursor(Direction::Backward)),
            Action::ToggleJson => self.toggle_json_editor(),
            Action::OpenEditor => self.open_external_editor(),
            Action::RegenerateIdempotencyKey => self.regenerate_idempotency_key(),
            _ if self.json_editor.is_some() => self.handle_json_editor_action(action),
            _ => self.handle_form_action(action),
        }
    }

    fn handle_json_editor_action(&mut self, action: Action) -> Effect {
        match (action, &mut self.json_editor) {
            (Action::NextField | Action::NewLine, _) => self.insert_text("\n"),
            (Action::Undo, Some(editor)) => self.is_edited |= editor.undo(),
            (Action::Redo, Some(editor)) => self.is_edited |= editor.redo(),
            _ => return Effect::Ignored,
        }
        Effect::Handled
    }

    fn handle_form_action(&mut self, action: Action) -> Effect {
        match action {
            Action::Undo => self.restore_checkpoint(Form::undo),
            Action::Redo => self.restore_checkpoint(Form::redo),
            Action::NextField => {
                self.move_cursor(Direction::Forward);
            }
            Action::NewLine if self.field_editor.is_some() => self.insert_text("\n"),
            Action::AddItem => return self.add_item(),
            _ => return self.handle_field_action(action),
        }
        Effect::Handled
    }

    fn handle_field_action(&mut self, action: Action) -> Effect {
        let Some((_, field)) = self.get_focused_field() else {
            return Effect::Ignored;
        };
        match action {
            Action::Unset => self.apply_edit(Form::unset_field),
            Action::SetNull => self.apply_edit(Form::set_null),
            Action::SetEmpty => self.apply_edit(Form::set_empty),
            Action::Duplicate => self.apply_edit_and_focus(Form::duplicate_item),
            Action::MoveUp => self.apply_edit_and_focus(|form, path| form.move_item(path, -1)),
            Action::MoveDown => self.apply_edit_and_focus(|form, path| form.move_item(path, 1)),
            Action::Rename if field.role == FieldRole::MapEntry => {
                return Effect::PromptMapKey {
                    initial_text: field.name.clone(),
                    is_new: false,
                };
            }
            _ => return Effect::Ignored,
        }
        Effect::Handled
    }

    fn restore_checkpoint(&mut self, restore: fn(&mut Form) -> bool) {
        self.is_edited |= restore(&mut self.form);
        self.issues.clear();
        self.refresh_rows(None);
    }

    fn regenerate_idempotency_key(&mut self) -> Effect {
        let Some(name) = &self.metadata.idempotency_argument else {
            return Effect::Ignored;
        };
        let arguments = Json::from_members([(name.as_str(), Uuid::new_v4().to_string().into())]);
        self.set_arguments(&arguments, Some(GENERATED_ORIGIN));
        Effect::Handled
    }

    /// Finds the list or map that a new item would be added to.
    pub(super) fn find_extensible_parent(&self) -> Option<&Field> {
        let focused_path = self
            .get_focused_field()
            .map_or(&[][..], |(row, _)| &row.path);
        let parent_path = self.form.find_extensible_parent(focused_path)?;
        Some(self.form.get_field(&parent_path))
    }

    /// Appends an item to a list, or prompts for the key of a new map entry.
    pub(super) fn add_item(&mut self) -> Effect {
        let Some(parent) = self.find_extensible_parent() else {
            return Effect::ShowWarning(
                "Cannot add an item: the field is not in a list or map.".into(),
            );
        };
        if parent.control != FieldControl::List {
            return Effect::PromptMapKey {
                initial_text: String::new(),
                is_new: true,
            };
        }
        self.append_child(None);
        Effect::Handled
    }

    fn append_child(&mut self, key: Option<&str>) {
        self.apply_edit_and_focus(|form, path| {
            let parent_path = form.find_extensible_parent(path)?;
            Some(form.add_item(&parent_path, key))
        });
    }

    /// Adds an entry to the enclosing map. Returns `false` if the map already has `key`.
    pub(crate) fn add_map_key(&mut self, key: &str) -> bool {
        if let Some(map) = self.find_extensible_parent()
            && map.children.iter().any(|entry| entry.name == key)
        {
            return false;
        }
        self.append_child(Some(key));
        true
    }

    /// Renames the focused map entry. Returns `false` if the map already has `key`.
    pub(crate) fn rename_map_key(&mut self, key: &str) -> bool {
        let mut is_unique = true;
        if let Some((_, field)) = self.get_focused_field()
            && field.role == FieldRole::MapEntry
        {
            self.apply_edit(|form, path| is_unique = form.rename_key(path, key));
        }
        is_unique
    }

    /// Applies the item at `index` of [`Effect::OpenChoicePicker`], which lists the field's
    /// choices, then null if the field is nullable, then "not set".
    pub(crate) fn select_choice(&mut self, index: usize) {
        let Some((_, field)) = self.get_focused_field() else {
            return;
        };
        let choice_count = get_choice_labels(field).len();
        if index < choice_count {
            self.apply_edit(|form, path| form.select_choice(path, index));
        } else if index == choice_count && field.spec.is_nullable {
            self.apply_edit(Form::set_null);
        } else {
            self.apply_edit(Form::unset_field);
        }
    }
}
