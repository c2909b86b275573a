//! Renders the form pane: the description, a row for each field, and help for the focused field.

use ratatui::layout::Rect;

use super::{
    layout::{
        LABEL_PADDING, MAX_FOCUSED_DESCRIPTION_ROWS, MAX_HELP_ROWS, MAX_UNATTACHED_ERROR_ROWS,
        get_indent,
    },
    pane::FormPane,
    value_text::MAX_VALUE_WIDTH,
};
use crate::{
    form::{Field, FieldRole, FieldState, FormRow},
    model::text,
    tui::{
        action::Action,
        theme::StyleRole,
        widgets::{
            FocusState, RenderContext, find_first_visible, measure_width, shrink_left,
            split_off_bottom, split_off_top,
        },
    },
};

/// The width of the cursor and the space after it.
const CURSOR_WIDTH: u16 = 2;
/// The minimum gap between a value and its annotation.
const ANNOTATION_SPACING: usize = 3;
/// An annotation that would be truncated to less than this is omitted.
const MIN_ANNOTATION_WIDTH: usize = 12;

/// The two columns of one field's row.
#[derive(Clone, Copy)]
struct RowAreas {
    label: Rect,
    value: Rect,
}

impl FormPane {
    pub(crate) fn render(
        &self,
        context: &mut RenderContext<'_>,
        mut area: Rect,
        focus: FocusState,
    ) {
        self.render_header(context, &mut area, focus);
        if let Some(editor) = &self.json_editor {
            editor.render(context, area);
            return;
        }
        if self.rows.is_empty() {
            let submit_key = context.keymap.get_key_label(Action::SubmitForm);
            let message = format!("No arguments. {submit_key} sends it.");
            context.draw_paragraph(&mut area, StyleRole::Muted, &message, 2);
            return;
        }
        if focus.is_focused() && usize::from(area.height) > MAX_HELP_ROWS {
            self.render_help(context, &mut area);
        }
        self.render_rows(context, area, focus);
    }

    /// Returns the position for the pane's border, if the last frame did not show every field.
    pub(crate) fn format_position(&self, focus: FocusState) -> String {
        if self.json_editor.is_some() || self.row_areas.borrow().len() >= self.rows.len() {
            return String::new();
        }
        match focus {
            FocusState::Focused => format!("field {}/{}", self.focused_index + 1, self.rows.len()),
            FocusState::Unfocused => text::format_count(self.rows.len(), "field"),
        }
    }

    /// Renders the description, the note and the unattached errors, and removes them from `area`.
    fn render_header(&self, context: &mut RenderContext<'_>, area: &mut Rect, focus: FocusState) {
        let height = usize::from(area.height);
        let min_height = self.rows.len().max(1) + usize::from(self.metadata.note.is_some());
        let available_height = height.saturating_sub(min_height);
        let max_description_rows = match focus {
            FocusState::Focused => MAX_FOCUSED_DESCRIPTION_ROWS.min(height / 4),
            FocusState::Unfocused => available_height.max(height / 8),
        };
        let max_note_rows = match focus {
            FocusState::Focused => (available_height + 1).max(height / 2),
            FocusState::Unfocused => height / 3,
        };
        let max_error_rows = MAX_UNATTACHED_ERROR_ROWS.min(height / 2);
        let description = self.metadata.description.trim();
        let note = self.metadata.note.as_deref().unwrap_or_default();
        let errors = self.format_unattached_errors();
        context.draw_paragraph(area, StyleRole::Muted, description, max_description_rows);
        context.draw_paragraph(area, StyleRole::Warning, note, max_note_rows);
        context.draw_paragraph(area, StyleRole::Error, &errors, max_error_rows);
    }

    /// Renders the help for the focused field, and removes it from the bottom of `area`.
    fn render_help(&self, context: &mut RenderContext<'_>, area: &mut Rect) {
        let height = usize::from(area.height);
        let help = self.format_field_help(&context.keymap.get_key_label(Action::AddItem));
        let max_rows = MAX_HELP_ROWS.min(height / 2 + 1);
        let row_count = text::wrap_text(&help, area.width.into(), max_rows).len();
        // In a tall pane the help follows the fields after one blank row.
        let available_height =
            height.saturating_sub(self.get_fields_height(*area, FocusState::Focused) + 1);
        let mut help_area = split_off_bottom(area, row_count.max(available_height));
        context.draw_paragraph(&mut help_area, StyleRole::Muted, &help, row_count);
    }

    fn update_scroll_offset(&self, value_column: Rect, focus: FocusState) {
        // Next to a result, the first fields are the ones that identify the request.
        if !focus.is_focused() {
            self.scroll_offset.set(0);
            return;
        }
        let height = usize::from(value_column.height);
        let get_height = |index| self.get_row_height(index, value_column, focus).get_total();
        let min_offset = find_first_visible(self.focused_index, height, get_height);
        let max_offset = find_first_visible(self.rows.len() - 1, height, get_height);
        self.scroll_offset.update(|offset| {
            offset
                .min(max_offset)
                .min(self.focused_index)
                .max(min_offset)
        });
    }

    fn render_rows(&self, context: &mut RenderContext<'_>, mut area: Rect, focus: FocusState) {
        let label_width = self.get_label_width(area.width);
        let value_column = shrink_left(area, label_width);
        self.update_scroll_offset(value_column, focus);
        let mut row_areas = self.row_areas.borrow_mut();
        row_areas.clear();
        for index in self.scroll_offset.get()..self.rows.len() {
            if area.is_empty() {
                break;
            }
            let height = self.get_row_height(index, value_column, focus);
            let row_area = split_off_top(&mut area, height.value);
            let areas = RowAreas {
                label: Rect {
                    width: label_width,
                    ..row_area
                },
                value: shrink_left(row_area, label_width),
            };
            self.render_label(context, areas.label, index, focus);
            self.render_value(context, areas, index, focus);
            if let Some(message) = self.format_row_errors(&self.rows[index]) {
                let mut error_area =
                    shrink_left(split_off_top(&mut area, height.errors), label_width);
                context.draw_paragraph(&mut error_area, StyleRole::Error, &message, height.errors);
            }
            row_areas.push((index, row_area));
        }
    }

    /// Returns whether `row` is the idempotency key, whose value is generated if it is omitted.
    pub(super) fn is_generated_row(&self, row: &FormRow) -> bool {
        row.depth == 0 && self.is_idempotency_argument(&row.label)
    }

    fn render_label(
        &self,
        context: &mut RenderContext<'_>,
        area: Rect,
        index: usize,
        focus: FocusState,
    ) {
        let row = &self.rows[index];
        let (cursor, role) = if self.is_cursor_row(index, focus) {
            ("›", StyleRole::Key)
        } else {
            (" ", StyleRole::Text)
        };
        let indent = get_indent(row);
        let max_width = usize::from(area.width).saturating_sub(indent + LABEL_PADDING);
        let label = text::truncate_to_width(&row.label, max_width);
        let remaining_area =
            context.draw_text(area, role, &format!("{cursor} {:indent$}{label}", ""));
        if self.form.get_field(&row.path).role == FieldRole::Required && !self.is_generated_row(row)
        {
            context.draw_text(remaining_area, StyleRole::Accent, " *");
        }
    }

    fn render_value(
        &self,
        context: &mut RenderContext<'_>,
        areas: RowAreas,
        index: usize,
        focus: FocusState,
    ) {
        let row = &self.rows[index];
        let field = self.form.get_field(&row.path);
        let (role, value) = self.format_field_value(row, field);
        let editor = self.get_visible_editor(index, focus);
        if let Some(editor) = editor {
            editor.render(context, areas.value);
        }
        render_annotation(
            context,
            areas,
            field,
            measure_width(&value, MAX_VALUE_WIDTH),
        );
        if editor.is_none() {
            context.draw_text(areas.value, role, &value);
        } else if field.text.is_empty() || field.state == FieldState::Null {
            // An empty editor shows the field's state after its cursor.
            context.draw_text(shrink_left(areas.value, 1), role, &value);
        }
    }
}

/// Renders the length counter, the origin or the type of `field` to the right of its value.
fn render_annotation(
    context: &mut RenderContext<'_>,
    areas: RowAreas,
    field: &Field,
    value_width: usize,
) {
    let length_counter = field.spec.format_length_counter(&field.text);
    if areas.value.height > 1 {
        // A multi-line editor fills the value column, so only the counter is shown, below the
        // label.
        if let Some(counter) = length_counter {
            let area = Rect {
                y: areas.label.y + 1,
                height: 1,
                ..areas.label
            };
            context.draw_text(
                shrink_left(area, CURSOR_WIDTH),
                StyleRole::Warning,
                &counter,
            );
        }
        return;
    }
    let (role, annotation) = match (length_counter, &field.origin) {
        (Some(counter), _) => (StyleRole::Warning, counter),
        (None, Some(origin)) => (StyleRole::Accent, format!("← {origin}")),
        (None, None) => (StyleRole::Muted, field.spec.describe_type()),
    };
    let available_width =
        usize::from(areas.value.width).saturating_sub(value_width + ANNOTATION_SPACING);
    if available_width >= text::get_display_width(&annotation).min(MIN_ANNOTATION_WIDTH) {
        let annotation = text::truncate_to_width(&annotation, available_width);
        context.draw_text_right(areas.value, role, &annotation);
    }
}
