//! Handles pasted text, and the keys that are not bound to an action.

use crossterm::event::{KeyCode, KeyEvent};

use super::{
    actions::{get_choice_labels, open_choice_picker},
    pane::FormPane,
};
use crate::{
    form::{Field, FieldControl, FieldRole, FieldState, Form},
    schema::{EnumChoice, FieldType},
    tui::{
        effect::Effect,
        keymap::KeyChord,
        widgets::{Direction, EchoMode, TextEditor},
    },
};

/// Bounds the search for an input field, because a recursive schema has no innermost field.
const MAX_DESCENT_DEPTH: usize = 12;
const PAGE_ROW_COUNT: usize = 10;

impl FormPane {
    pub(crate) fn handle_key(&mut self, key: KeyEvent) -> Effect {
        match key.code {
            KeyCode::Up => self.move_by_row(Direction::Backward),
            KeyCode::Down => self.move_by_row(Direction::Forward),
            KeyCode::PageUp if self.json_editor.is_none() => {
                self.focus_row(self.focused_index.saturating_sub(PAGE_ROW_COUNT));
            }
            KeyCode::PageDown if self.json_editor.is_none() => {
                self.focus_row(self.focused_index + PAGE_ROW_COUNT);
            }
            _ => {
                let Some(editor) = self.get_active_editor() else {
                    return self.handle_control_key(key);
                };
                if editor.handle_key(key) {
                    self.apply_editor_text();
                }
            }
        }
        Effect::Handled
    }

    pub(crate) fn handle_paste(&mut self, text: &str) -> Effect {
        if let Some(effect) = self.paste_structure(text) {
            return effect;
        }
        // A paste is its own undo step.
        self.is_typing = false;
        if self.focus_input_descendant() == Some(FieldControl::Choice) {
            self.select_by_prefix(text.trim().to_owned());
        } else if self.get_active_editor().is_some() {
            self.insert_text(text);
        } else {
            return Effect::ShowWarning("The pasted text is not valid for this field.".into());
        }
        Effect::Handled
    }

    /// Returns `None`, and changes nothing, if `text` is to be inserted as plain text.
    fn paste_structure(&mut self, text: &str) -> Option<Effect> {
        if self.json_editor.is_some() {
            return None;
        }
        // Editing a copy preserves the undo history if the text turns out not to be structured.
        let mut form = self.form.clone();
        form.save_checkpoint();
        let filled_path = form.paste_structure(&self.get_focused_path(), text)?;
        self.mark_edited();
        self.form = form;
        self.refresh_rows(Some(&filled_path));
        Some(if filled_path.is_empty() {
            Effect::ShowWarning("The pasted object has filled the form.".into())
        } else {
            Effect::Handled
        })
    }

    fn get_active_editor(&mut self) -> Option<&mut TextEditor> {
        self.json_editor.as_mut().or(self.field_editor.as_mut())
    }

    /// Moves within a multi-line editor, or else to the adjacent field.
    fn move_by_row(&mut self, direction: Direction) {
        let has_moved = self
            .get_active_editor()
            .is_some_and(|editor| editor.move_row(direction));
        if !has_moved {
            self.move_cursor(direction);
        }
    }

    pub(super) fn insert_text(&mut self, text: &str) {
        if let Some(editor) = self.get_active_editor() {
            editor.insert_text(text);
            self.apply_editor_text();
        }
    }

    /// Copies the field editor's text to its field. The JSON editor is parsed only on demand.
    fn apply_editor_text(&mut self) {
        self.mark_edited();
        let (None, Some(editor)) = (&self.json_editor, &mut self.field_editor) else {
            self.issues.clear();
            return;
        };
        let text = editor.get_text();
        if self.metadata.redactor.contains_credential(&text) {
            editor.set_echo_mode(EchoMode::Masked);
        }
        if !self.is_typing {
            self.form.save_checkpoint();
            self.is_typing = true;
        }
        let path = self.get_focused_path();
        // Deleting all input unsets an optional field. `SetEmpty` enters an empty string.
        if text.is_empty() && self.form.get_field(&path).role == FieldRole::Optional {
            self.form.unset_field(&path);
            self.refresh_rows(Some(&path));
        } else {
            self.form.set_text(&path, text);
            self.rows = self.form.build_rows();
        }
    }

    /// Handles `key` on a field that is not a text input.
    fn handle_control_key(&mut self, key: KeyEvent) -> Effect {
        let Some((_, field)) = self.get_focused_field() else {
            return Effect::Handled;
        };
        let character = KeyChord::from(key).as_typed_character();
        match (field.control, key.code) {
            (FieldControl::Choice, KeyCode::Backspace) if !self.type_ahead.is_empty() => {
                let mut prefix = self.type_ahead.clone();
                prefix.pop();
                self.select_by_prefix(prefix);
            }
            (FieldControl::Choice | FieldControl::Const, KeyCode::Backspace | KeyCode::Delete) => {
                self.apply_edit(Form::unset_field);
            }
            (FieldControl::Choice | FieldControl::Union, KeyCode::Char(' '))
                if self.type_ahead.is_empty() =>
            {
                return open_choice_picker(field);
            }
            (FieldControl::Choice | FieldControl::Union, KeyCode::Left) => {
                self.select_choice(get_adjacent_choice(field, Direction::Backward));
            }
            (FieldControl::Choice | FieldControl::Union, KeyCode::Right) => {
                self.select_choice(get_adjacent_choice(field, Direction::Forward));
            }
            (FieldControl::Choice, _) if let Some(character) = character => {
                self.select_by_prefix(format!("{}{character}", self.type_ahead));
            }
            (FieldControl::Const, _) if character.is_some() => self.apply_edit(Form::set_empty),
            (FieldControl::List, KeyCode::Char(' ')) if field.children.is_empty() => {
                return self.add_item();
            }
            (_, KeyCode::Char(' ') | KeyCode::Left | KeyCode::Right) if field.is_group() => {
                self.handle_expansion_key(key.code);
            }
            (FieldControl::List | FieldControl::Object | FieldControl::Union, _)
                if let Some(character) = character =>
            {
                return self.forward_key_to_descendant(key, character);
            }
            _ => {}
        }
        Effect::Handled
    }

    /// Right expands the focused object or list, Left collapses it, and Space toggles it.
    fn handle_expansion_key(&mut self, code: KeyCode) {
        let path = self.get_focused_path();
        let field = self.form.get_field(&path);
        let shows_children = field.is_expanded && field.state != FieldState::Null;
        match code {
            KeyCode::Left => self.form.collapse_field(&path),
            KeyCode::Char(' ') if shows_children => self.form.collapse_field(&path),
            _ => self.form.expand_field(&path),
        }
        self.refresh_rows(None);
    }

    /// Types `character` into the first input inside the focused container, or into a new map key.
    fn forward_key_to_descendant(&mut self, key: KeyEvent, character: char) -> Effect {
        match self.focus_input_descendant() {
            Some(FieldControl::Object) if self.find_extensible_parent().is_some() => {
                Effect::PromptMapKey {
                    initial_text: character.into(),
                    is_new: true,
                }
            }
            Some(FieldControl::Object) | None => Effect::Handled,
            Some(_) => self.handle_key(key),
        }
    }

    /// Moves the focus from a container to its first field that accepts input, adding an item to a
    /// list. Returns the control of that field, which is `Object` for a map.
    fn focus_input_descendant(&mut self) -> Option<FieldControl> {
        for _ in 0..MAX_DESCENT_DEPTH {
            let (row, field) = self.get_focused_field()?;
            let path = row.path.clone();
            match field.control {
                FieldControl::List
                    if self.form.find_extensible_parent(&path).as_ref() == Some(&path) =>
                {
                    self.add_item();
                }
                FieldControl::Object if field.spec.get_properties().is_empty() => {
                    return Some(FieldControl::Object);
                }
                FieldControl::Object | FieldControl::List | FieldControl::Union => {
                    self.form.expand_field(&path);
                    self.rows = self.form.build_rows();
                    let child_index = self.find_row(|row, field| {
                        let is_descendant =
                            row.path.len() > path.len() && row.path.starts_with(&path);
                        is_descendant && field.control != FieldControl::Const
                    })?;
                    self.focus_row(child_index);
                }
                control => return Some(control),
            }
        }
        None
    }

    /// Selects the choice that matches `prefix`. Without a match, stores `prefix` as invalid input.
    fn select_by_prefix(&mut self, prefix: String) {
        let Some((_, field)) = self.get_focused_field() else {
            return;
        };
        let FieldType::Choice(choices) = &field.spec.field_type else {
            return;
        };
        if prefix.is_empty() {
            self.apply_edit(Form::unset_field);
        } else if let Some(index) = find_choice_by_prefix(choices, &prefix) {
            self.apply_edit(|form, path| form.select_choice(path, index));
        } else {
            self.apply_edit(|form, path| form.set_invalid_choice(path, prefix.clone()));
        }
        self.type_ahead = prefix;
    }
}

/// Prefers an exact value, then a value or label that starts with `prefix`, ignoring case.
fn find_choice_by_prefix(choices: &[EnumChoice], prefix: &str) -> Option<usize> {
    let lowercase_prefix = prefix.to_lowercase();
    let has_prefix = |text: &str| text.to_lowercase().starts_with(&lowercase_prefix);
    let exact_index = choices
        .iter()
        .position(|choice| choice.value.to_text() == prefix);
    exact_index.or_else(|| {
        choices.iter().position(|choice| {
            has_prefix(&choice.value.to_text()) || has_prefix(&choice.get_label())
        })
    })
}

/// Returns the index of the next or previous choice or branch of `field`, wrapping around.
fn get_adjacent_choice(field: &Field, direction: Direction) -> usize {
    let choice_count = get_choice_labels(field).len().max(1);
    let has_value = field.is_present() && field.state != FieldState::Null;
    match (field.choice_index.filter(|_| has_value), direction) {
        (None, Direction::Forward) => 0,
        (None | Some(0), Direction::Backward) => choice_count - 1,
        (Some(index), Direction::Forward) => (index + 1) % choice_count,
        (Some(index), Direction::Backward) => index - 1,
    }
}
