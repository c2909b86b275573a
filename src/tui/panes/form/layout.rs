//! Measures the rows of the form pane.

use ratatui::layout::Rect;

use super::pane::FormPane;
use crate::{
    form::FormRow,
    model::text,
    schema::ValidationIssue,
    tui::widgets::{FocusState, TextEditor, clamp_to_u16, measure_width},
};

pub(super) const MAX_HELP_ROWS: usize = 3;
/// The maximum height of the description while the pane is focused.
pub(super) const MAX_FOCUSED_DESCRIPTION_ROWS: usize = 2;
pub(super) const MAX_UNATTACHED_ERROR_ROWS: usize = 4;
/// The width of the cursor, the "required" marker and the spacing around a label.
pub(super) const LABEL_PADDING: usize = 5;
const MAX_FIELD_ERROR_ROWS: usize = 2;
const MAX_LABEL_WIDTH: usize = 60;
const MAX_INDENT: usize = 16;
/// The number of leading rows that determine the label width and the pane's height.
const MAX_MEASURED_ROWS: usize = 200;

/// The screen rows of one field.
#[derive(Clone, Copy)]
pub(super) struct RowHeight {
    pub value: usize,
    pub errors: usize,
}

impl RowHeight {
    pub(super) fn get_total(self) -> usize {
        self.value + self.errors
    }
}

/// Indents the first three levels by two columns and the others by one, to fit a narrow pane.
pub(super) fn get_indent(row: &FormRow) -> usize {
    (row.depth.min(3) + row.depth).min(MAX_INDENT)
}

impl FormPane {
    /// Returns the inner height that shows the entire form at the width of `area`.
    pub(crate) fn get_preferred_height(&self, area: Rect, focus: FocusState) -> usize {
        let max_height = usize::from(area.height);
        let count_rows =
            |text: &str, max_rows| text::wrap_text(text, area.width.into(), max_rows).len();
        let max_description_rows = match focus {
            FocusState::Focused => MAX_FOCUSED_DESCRIPTION_ROWS,
            FocusState::Unfocused => max_height,
        };
        let fields_height = match &self.json_editor {
            Some(editor) => editor.get_height(area.width, max_height) + 1,
            None => self.get_fields_height(area, focus),
        };
        let has_help = focus.is_focused() && self.get_focused_field().is_some();
        let help_height = if has_help { MAX_HELP_ROWS } else { 0 };
        count_rows(&self.metadata.description, max_description_rows)
            + count_rows(
                self.metadata.note.as_deref().unwrap_or_default(),
                max_height,
            )
            + count_rows(&self.format_unattached_errors(), MAX_UNATTACHED_ERROR_ROWS)
            + fields_height.max(1)
            + help_height
    }

    pub(super) fn get_label_width(&self, pane_width: u16) -> u16 {
        let rows = self.rows.iter().take(MAX_MEASURED_ROWS);
        let widths = rows.map(|row| get_indent(row) + measure_width(&row.label, MAX_LABEL_WIDTH));
        clamp_to_u16(widths.max().unwrap_or(0) + LABEL_PADDING).min(pane_width / 2)
    }

    /// Returns the width to the right of the labels.
    pub(super) fn get_value_width(&self, area: Rect) -> u16 {
        area.width - self.get_label_width(area.width)
    }

    pub(super) fn get_fields_height(&self, area: Rect, focus: FocusState) -> usize {
        let value_area = Rect {
            width: self.get_value_width(area),
            ..area
        };
        (0..self.rows.len().min(MAX_MEASURED_ROWS))
            .map(|index| self.get_row_height(index, value_area, focus).get_total())
            .sum()
    }

    /// Measures a row. `value_area` is the space for the values of all rows.
    pub(super) fn get_row_height(
        &self,
        index: usize,
        value_area: Rect,
        focus: FocusState,
    ) -> RowHeight {
        let errors = self
            .format_row_errors(&self.rows[index])
            .map_or(0, |message| {
                text::wrap_text(&message, value_area.width.into(), MAX_FIELD_ERROR_ROWS).len()
            });
        let value = self.get_visible_editor(index, focus).map_or(1, |editor| {
            let max_rows = usize::from(value_area.height).saturating_sub(errors).max(1);
            editor.get_height(value_area.width, max_rows)
        });
        RowHeight { value, errors }
    }

    pub(super) fn is_cursor_row(&self, index: usize, focus: FocusState) -> bool {
        focus.is_focused() && index == self.focused_index
    }

    pub(super) fn get_visible_editor(
        &self,
        index: usize,
        focus: FocusState,
    ) -> Option<&TextEditor> {
        self.field_editor
            .as_ref()
            .filter(|_| self.is_cursor_row(index, focus))
    }

    pub(super) fn format_row_errors(&self, row: &FormRow) -> Option<String> {
        let issues = self
            .issues
            .iter()
            .filter(|issue| is_attached_to(issue, row));
        let messages: Vec<&str> = issues.map(|issue| issue.message.as_str()).collect();
        (!messages.is_empty()).then(|| format!("✗ {}", messages.join("; ")))
    }

    /// Formats the issues that belong to no visible row, one on each line.
    pub(super) fn format_unattached_errors(&self) -> String {
        let has_row = |issue: &ValidationIssue| {
            self.json_editor.is_none() && self.rows.iter().any(|row| is_attached_to(issue, row))
        };
        let issues = self.issues.iter().filter(|issue| !has_row(issue));
        let lines: Vec<String> = issues.map(|issue| format!("✗ {issue}")).collect();
        lines.join("\n")
    }
}

fn is_attached_to(issue: &ValidationIssue, row: &FormRow) -> bool {
    !issue.path.is_empty() && issue.path == row.value_path
}
