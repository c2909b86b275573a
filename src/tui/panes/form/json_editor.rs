//! Edits the arguments as JSON, in the pane or in `$EDITOR`. Passwords appear as placeholders.

use std::mem;

use super::pane::FormPane;
use crate::{
    form::FieldControl,
    model::{Json, json::JsonError, redaction::REDACTED},
    schema::{Schema, redact_passwords},
    tui::{effect::Effect, widgets::TextEditor},
};

/// The reason that the text in the JSON editor is not a set of arguments.
#[derive(Debug, thiserror::Error)]
pub(super) enum JsonEditorError {
    #[error("The arguments are not valid JSON: {0}")]
    InvalidJson(#[from] JsonError),
    #[error("The arguments must be a JSON object.")]
    NotAnObject,
}

/// The form's arguments with a numbered placeholder for each password.
struct MaskedArguments {
    arguments: Json,
    passwords: Vec<String>,
}

/// Returns `[hidden N]`. The number identifies the password even if an edit moves the placeholder.
fn format_placeholder(password_index: usize) -> String {
    REDACTED.replace(']', &format!(" {}]", password_index + 1))
}

/// Visits the strings in `value` in document order.
fn visit_strings(value: &mut Json, visit: &mut impl FnMut(&mut String)) {
    match value {
        Json::String(text) => visit(text),
        Json::Array(items) => {
            for item in items {
                visit_strings(item, visit);
            }
        }
        Json::Object(members) => {
            for (_, member) in members {
                visit_strings(member, visit);
            }
        }
        _ => {}
    }
}

impl FormPane {
    /// Redacts the password fields and the connection's credentials.
    pub(super) fn redact_arguments(&self, arguments: &Json) -> Json {
        let schema = Schema::from_arguments_schema(self.schema.as_ref());
        let (redacted, _) = redact_passwords(&schema, arguments);
        self.metadata.redactor.redact_json(&redacted)
    }

    fn mask_form_arguments(&self) -> MaskedArguments {
        let (mut original, _) = self.form.to_arguments();
        let mut arguments = self.redact_arguments(&original);
        // Redaction preserves the structure, so the strings of both values correspond in order.
        let mut original_strings = Vec::new();
        visit_strings(&mut original, &mut |text| {
            original_strings.push(mem::take(text));
        });
        let mut original_strings = original_strings.into_iter();
        let mut passwords = Vec::new();
        visit_strings(&mut arguments, &mut |text| {
            if let Some(original_text) = original_strings.next()
                && original_text != *text
            {
                *text = format_placeholder(passwords.len());
                passwords.push(original_text);
            }
        });
        MaskedArguments {
            arguments,
            passwords,
        }
    }

    /// Parses the JSON editor's text and restores its passwords. Returns `None` if it is closed.
    pub(super) fn parse_json_editor(&self) -> Option<Result<Json, JsonEditorError>> {
        let editor = self.json_editor.as_ref()?;
        Some(self.parse_masked_arguments(&editor.get_text()))
    }

    fn parse_masked_arguments(&self, text: &str) -> Result<Json, JsonEditorError> {
        if text.trim().is_empty() {
            return Ok(Json::default());
        }
        let mut arguments = Json::parse_jsonc(text)?;
        if !matches!(arguments, Json::Object(_)) {
            return Err(JsonEditorError::NotAnObject);
        }
        for (index, password) in self.mask_form_arguments().passwords.iter().enumerate() {
            let placeholder = format_placeholder(index);
            visit_strings(&mut arguments, &mut |text| {
                if *text == placeholder {
                    text.clone_from(password);
                }
            });
        }
        Ok(arguments)
    }

    pub(super) fn open_json_editor(&mut self, text: &str) {
        self.json_editor = Some(TextEditor::new(text).with_wrapping());
    }

    /// Switches between the rows and the JSON editor, unless invalid input would be lost.
    pub(super) fn toggle_json_editor(&mut self) -> Effect {
        let (arguments, issues) = self.to_arguments();
        if let Some(issue) = issues.first() {
            let warning = format!("Cannot switch between form and JSON: {issue}");
            self.show_issues(issues);
            return Effect::ShowWarning(warning);
        }
        if self.json_editor.is_none() {
            self.open_json_editor(&self.mask_form_arguments().arguments.to_pretty_string());
            return Effect::Handled;
        }
        self.json_editor = None;
        let (form_arguments, _) = self.to_arguments();
        if arguments != form_arguments {
            self.load_arguments(&arguments);
        }
        Effect::Handled
    }

    /// Moves the JSON editor's arguments into the form. The editor stays open if they are invalid.
    pub(super) fn close_json_editor_if_valid(&mut self) {
        if matches!(self.parse_json_editor(), Some(Ok(_))) {
            self.toggle_json_editor();
        }
    }

    /// Closes the JSON editor. Valid arguments are moved into the form, so that undo restores them.
    pub(super) fn discard_json_editor(&mut self) {
        self.close_json_editor_if_valid();
        self.json_editor = None;
    }

    /// Opens the focused text input in `$EDITOR`, or else all arguments as JSON.
    pub(super) fn open_external_editor(&mut self) -> Effect {
        if let Some((_, field)) = self.get_focused_field() {
            if self.is_masked(field) {
                return Effect::ShowWarning(
                    "Cannot open a password in $EDITOR: it would be written to a file.".into(),
                );
            }
            if field.is_text_input() {
                let extension = if field.control == FieldControl::Json {
                    "json"
                } else {
                    "txt"
                };
                return Effect::Edit {
                    text: field.text.clone(),
                    extension,
                };
            }
        }
        if self.json_editor.is_none()
            && let warning @ Effect::ShowWarning(_) = self.toggle_json_editor()
        {
            return warning;
        }
        let (arguments, _) = self.to_arguments();
        if self.redact_arguments(&arguments) != arguments {
            // A round trip through the form masks any password that was typed into the JSON editor.
            self.toggle_json_editor();
            self.toggle_json_editor();
            let text = self.mask_form_arguments().arguments.to_pretty_string();
            return Effect::Edit {
                text,
                extension: "json",
            };
        }
        let text = self
            .json_editor
            .as_ref()
            .map_or_default(TextEditor::get_text);
        Effect::Edit {
            text,
            extension: "json",
        }
    }

    /// Stores the `text` that `$EDITOR` saved, even if it is invalid.
    pub(crate) fn handle_editor_result(&mut self, text: String) {
        self.is_edited = true;
        if self.json_editor.is_some() {
            self.open_json_editor(&text);
        } else {
            self.apply_edit(|form, path| form.set_text(path, text));
        }
    }
}
