//! The state of the form pane, and the movement of its focus.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use ratatui::layout::{Position, Rect};

use crate::{
    form::{Field, FieldControl, FieldPath, FieldRole, FieldState, Form, FormRow},
    model::{SharedJson, ValueOrigin, redaction::Redactor},
    schema::ValidationIssue,
    tui::widgets::{Direction, EchoMode, TextEditor},
};

/// The information about a form that is not in its schema.
#[derive(Default)]
pub(crate) struct FormMetadata {
    pub description: String,
    /// A warning that is displayed above the fields.
    pub note: Option<String>,
    /// Additional help text by argument name.
    pub field_notes: BTreeMap<String, String>,
    /// The argument whose value is generated if it is omitted.
    pub idempotency_argument: Option<String>,
    pub hidden_arguments: Vec<String>,
    pub redactor: Redactor,
}

pub(crate) struct FormPane {
    pub metadata: FormMetadata,
    /// The sources of the values that were copied from results.
    pub origins: Vec<ValueOrigin>,
    /// Whether the user has edited the form since it was opened or last sent.
    pub is_edited: bool,
    pub(super) schema: Option<SharedJson>,
    pub(super) form: Form,
    /// Derived from `form`, and rebuilt after each edit.
    pub(super) rows: Vec<FormRow>,
    pub(super) focused_index: usize,
    /// The editor of the focused field, if that is a text input.
    pub(super) field_editor: Option<TextEditor>,
    /// While this is open, it replaces the rows and holds the current arguments.
    pub(super) json_editor: Option<TextEditor>,
    pub(super) issues: Vec<ValidationIssue>,
    /// The characters typed since a choice received the focus.
    pub(super) type_ahead: String,
    /// Whether the last edit was typing in the focused field. Consecutive typing is one undo step.
    pub(super) is_typing: bool,
    pub(super) scroll_offset: Cell<usize>,
    /// The index and area of each row in the last frame.
    pub(super) row_areas: RefCell<Vec<(usize, Rect)>>,
}

impl FormPane {
    pub(crate) fn new(schema: Option<SharedJson>, metadata: FormMetadata) -> Self {
        let mut form = Form::new(schema.as_ref());
        form.hide_fields(&metadata.hidden_arguments);
        let mut pane = Self {
            metadata,
            origins: Vec::new(),
            is_edited: false,
            schema,
            form,
            rows: Vec::new(),
            focused_index: 0,
            field_editor: None,
            json_editor: None,
            issues: Vec::new(),
            type_ahead: String::new(),
            is_typing: false,
            scroll_offset: Cell::default(),
            row_areas: RefCell::default(),
        };
        pane.refresh_rows(None);
        pane
    }

    pub(crate) fn get_schema(&self) -> Option<&SharedJson> {
        self.schema.as_ref()
    }

    pub(crate) fn has_fields(&self) -> bool {
        !self.rows.is_empty()
    }

    /// Returns the focused row and its field, or `None` while the JSON editor is open.
    pub(crate) fn get_focused_field(&self) -> Option<(&FormRow, &Field)> {
        if self.json_editor.is_some() {
            return None;
        }
        let row = self.rows.get(self.focused_index)?;
        Some((row, self.form.get_field(&row.path)))
    }

    /// Returns the path of the focused row, or of the root if there are no rows.
    pub(super) fn get_focused_path(&self) -> FieldPath {
        self.rows
            .get(self.focused_index)
            .map_or_default(|row| row.path.clone())
    }

    pub(super) fn is_idempotency_argument(&self, name: &str) -> bool {
        self.metadata.idempotency_argument.as_deref() == Some(name)
    }

    /// A value copied from a result can contain a credential, regardless of the field's name.
    pub(super) fn is_masked(&self, field: &Field) -> bool {
        field.spec.is_password || self.metadata.redactor.contains_credential(&field.text)
    }

    /// Returns the index of the first row that satisfies `predicate`.
    pub(super) fn find_row(&self, predicate: impl Fn(&FormRow, &Field) -> bool) -> Option<usize> {
        self.rows
            .iter()
            .position(|row| predicate(row, self.form.get_field(&row.path)))
    }

    /// Rebuilds the rows. Focuses the first row at or below `focus_path`, or else keeps the index.
    pub(super) fn refresh_rows(&mut self, focus_path: Option<&[usize]>) {
        self.rows = self.form.build_rows();
        let index =
            focus_path.and_then(|path| self.rows.iter().position(|row| row.path.starts_with(path)));
        self.focus_row(index.unwrap_or(self.focused_index));
    }

    pub(super) fn focus_row(&mut self, index: usize) {
        self.focused_index = index.min(self.rows.len().saturating_sub(1));
        self.is_typing = false;
        self.type_ahead.clear();
        self.field_editor = self.create_field_editor();
    }

    fn create_field_editor(&self) -> Option<TextEditor> {
        let field = self
            .form
            .get_field(&self.rows.get(self.focused_index)?.path);
        if !field.is_text_input() {
            return None;
        }
        let text = if field.state == FieldState::Null {
            ""
        } else {
            &field.text
        };
        let echo_mode = if self.is_masked(field) {
            EchoMode::Masked
        } else {
            EchoMode::Plain
        };
        Some(
            TextEditor::new(text)
                .with_wrapping()
                .with_echo_mode(echo_mode),
        )
    }

    pub(crate) fn focus_first_row(&mut self) {
        self.focus_row(0);
    }

    pub(crate) fn focus_first_required_field(&mut self) {
        let index = self.find_row(|row, field| {
            let takes_input = !matches!(field.control, FieldControl::Object | FieldControl::Const);
            takes_input && field.role == FieldRole::Required && row.is_parent_included
        });
        self.focus_row(index.unwrap_or(0));
    }

    /// Focuses the first empty map entry, else the first required field without a value, else
    /// `fallback_argument`.
    pub(crate) fn focus_missing_field(&mut self, fallback_argument: &str) {
        let is_empty_entry = |_: &FormRow, field: &Field| {
            field.role == FieldRole::MapEntry && field.is_text_input() && field.text.is_empty()
        };
        let is_missing = |row: &FormRow, field: &Field| {
            field.role == FieldRole::Required
                && row.is_parent_included
                && !field.is_modified()
                && !self.is_idempotency_argument(&row.label)
        };
        let index = self
            .find_row(is_empty_entry)
            .or_else(|| self.find_row(is_missing))
            .or_else(|| self.find_row(|row, _| row.value_path == [fallback_argument]));
        self.focus_row(index.unwrap_or(0));
    }

    /// Focuses the adjacent field. Returns `false` if there is none in `direction`.
    pub(crate) fn move_cursor(&mut self, direction: Direction) -> bool {
        let index = match direction {
            Direction::Backward => self.focused_index.checked_sub(1),
            Direction::Forward => Some(self.focused_index + 1),
        };
        match index {
            Some(index) if index < self.rows.len() && self.json_editor.is_none() => {
                self.focus_row(index);
                true
            }
            _ => false,
        }
    }

    pub(crate) fn handle_click(&mut self, pointer: Position) {
        let row_areas = self.row_areas.get_mut();
        if let Some(&(index, _)) = row_areas.iter().find(|(_, area)| area.contains(pointer)) {
            self.focus_row(index);
        }
    }

    /// Applies one undoable edit. `edit` receives the path of the focused field.
    pub(super) fn apply_edit(&mut self, edit: impl FnOnce(&mut Form, &[usize])) {
        self.apply_edit_and_focus(|form, path| {
            edit(form, path);
            None
        });
    }

    /// Like [`Self::apply_edit`], and focuses the path that `edit` returns.
    pub(super) fn apply_edit_and_focus(
        &mut self,
        edit: impl FnOnce(&mut Form, &[usize]) -> Option<FieldPath>,
    ) {
        self.mark_edited();
        self.form.save_checkpoint();
        let path = self.get_focused_path();
        let focus_path = edit(&mut self.form, &path);
        self.refresh_rows(focus_path.as_deref());
    }

    /// Clears the issues that an edit of the focused field may have fixed: those of the field, its
    /// ancestors and its descendants.
    pub(super) fn mark_edited(&mut self) {
        self.is_edited = true;
        let focused_row = self.rows.get(self.focused_index);
        let value_path = focused_row.map_or(&[][..], |row| &row.value_path);
        self.issues.retain(|issue| {
            !value_path.starts_with(&issue.path) && !issue.path.starts_with(value_path)
        });
    }

    /// Displays `issues` at their fields, and focuses the first of those.
    pub(crate) fn show_issues(&mut self, issues: Vec<ValidationIssue>) {
        for issue in &issues {
            self.form.expand_to_path(&issue.path);
        }
        self.rows = self.form.build_rows();
        let index = self.find_row(|row, _| issues.iter().any(|issue| issue.path == row.value_path));
        self.focus_row(index.unwrap_or(self.focused_index));
        self.issues = issues;
    }

    /// Returns whether exactly `issues` are displayed, in which case resending is intentional.
    pub(crate) fn is_showing_issues(&self, issues: &[ValidationIssue]) -> bool {
        self.issues == issues
    }
}
