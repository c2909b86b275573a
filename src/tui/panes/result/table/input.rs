//! Handles the actions and clicks of a table.

use ratatui::layout::Position;

use super::{columns::MAX_COLUMN_WIDTH, layout::COLUMN_SPACING, marks::RowMarks, view::TableView};
use crate::{
    model::{JsonRef, text},
    table::{Table, TableSource},
    tui::{action::Action, effect::Effect},
};

/// The change in width for one key press, and the range of widths that the user can set.
const RESIZE_STEP: isize = 4;
const MIN_USER_WIDTH: usize = 3;
const MAX_USER_WIDTH: usize = 500;

impl TableView {
    pub(crate) fn handle_action(&mut self, action: Action, table: &Table) -> Effect {
        let row_count = self.get_visible_row_count(table);
        if self.cursor.move_cursor(action, row_count) {
            let is_downward = matches!(action, Action::Down | Action::PageDown | Action::Bottom);
            let is_on_last_row = self.cursor.index + 1 >= row_count;
            return if is_downward && is_on_last_row {
                Effect::ReachedEnd
            } else {
                Effect::Handled
            };
        }
        match action {
            Action::Left => self.select_visible_column((0..self.column_index).rev()),
            Action::Right => self.select_visible_column(self.column_index + 1..self.columns.len()),
            Action::FirstColumn => self.select_visible_column(0..self.columns.len()),
            Action::LastColumn => self.select_visible_column((0..self.columns.len()).rev()),
            Action::ClearFilters => self.query.clear_filters(),
            Action::ShowAllColumns => {
                for column in &mut self.columns {
                    column.is_hidden = false;
                }
            }
            _ if self.columns.is_empty() => return Effect::Ignored,
            Action::HideColumn => return self.hide_current_column(),
            Action::NarrowColumn => self.resize_current_column(-RESIZE_STEP),
            Action::WidenColumn => self.resize_current_column(RESIZE_STEP),
            Action::Sort => self.query.cycle_sort(self.column_index),
            Action::MarkAll if self.get_marked_count() > 0 => self.marks = RowMarks::default(),
            Action::MarkAll => {
                self.marks = (0..row_count)
                    .filter_map(|index| self.query.get_row_index(index))
                    .collect();
            }
            _ => return self.handle_row_action(action, table),
        }
        Effect::Handled
    }

    fn handle_row_action(&mut self, action: Action, table: &Table) -> Effect {
        let Some(row_index) = self.get_current_row(table) else {
            return Effect::Ignored;
        };
        match action {
            Action::Open => {
                let row_bytes = table.get_row_source(row_index).len();
                let table = table.clone();
                let column_index = self.column_index;
                let row_number = self.cursor.index + 1;
                Effect::defer_if_large(row_bytes, move || {
                    open_row(&table, row_index, column_index, row_number)
                })
            }
            Action::MarkRow => {
                self.marks.toggle_row(row_index);
                self.handle_action(Action::Down, table)
            }
            Action::FilterByValue => {
                let cell = table
                    .get_cell(row_index, self.column_index)
                    .filter(|cell| !cell.is_null());
                let value = cell.map(|cell| cell.to_text().into_owned());
                self.add_value_filter(self.column_index, value, table);
                Effect::Handled
            }
            _ => Effect::Ignored,
        }
    }

    /// Moves the cursor to the first of `column_indexes` that is not hidden, if there is one.
    fn select_visible_column(&mut self, mut column_indexes: impl Iterator<Item = usize>) {
        if let Some(index) = column_indexes.find(|index| !self.columns[*index].is_hidden) {
            self.column_index = index;
        }
    }

    fn hide_current_column(&mut self) -> Effect {
        if self.get_visible_columns().len() == 1 {
            return Effect::ShowWarning("Cannot hide the only visible column.".into());
        }
        self.columns[self.column_index].is_hidden = true;
        let following_columns = self.column_index + 1..self.columns.len();
        let preceding_columns = (0..self.column_index).rev();
        self.select_visible_column(following_columns.chain(preceding_columns));
        Effect::Handled
    }

    fn resize_current_column(&mut self, width_change: isize) {
        let mut column_areas = self.column_areas.get_mut().iter();
        let rendered_width = column_areas
            .find(|(index, _)| *index == self.column_index)
            .map(|(_, area)| usize::from(area.width));
        let column = &mut self.columns[self.column_index];
        let width = column
            .user_width
            .or(rendered_width)
            .unwrap_or(column.get_content_width());
        column.user_width = Some(
            width
                .saturating_add_signed(width_change)
                .clamp(MIN_USER_WIDTH, MAX_USER_WIDTH),
        );
    }

    /// Moves the cursor to the cell at `pointer`. A click on a header sorts by its column.
    pub(crate) fn handle_click(&mut self, pointer: Position, table: &Table) {
        self.cursor
            .handle_click(pointer, self.get_visible_row_count(table));
        let clicked_column = self.column_areas.get_mut().iter().find(|(_, area)| {
            pointer.x >= area.x
                && usize::from(pointer.x) < usize::from(area.right()) + COLUMN_SPACING
        });
        if let Some(&(column_index, area)) = clicked_column {
            self.column_index = column_index;
            if pointer.y == area.y {
                self.query.cycle_sort(column_index);
            }
        }
    }
}

/// Reads the resource of a link, or inspects a cell that the table truncates, or else inspects the
/// row. `row_number` is the row's 1-based position on screen.
fn open_row(table: &Table, row_index: usize, column_index: usize, row_number: usize) -> Effect {
    if table.source == TableSource::ResourceLinks
        && let Some(uri_column) = table.find_column("uri")
        && let Some(uri) = table.get_cell(row_index, uri_column)
    {
        return Effect::ReadResource(uri.to_text().into());
    }
    if let Some(cell) = table.get_cell(row_index, column_index)
        && is_truncated_in_table(cell)
    {
        return Effect::inspect_value(table.get_column_key(column_index), cell.into());
    }
    let title = format!("row {}", text::format_number(row_number));
    Effect::inspect_value(&title, table.get_row_value(row_index))
}

fn is_truncated_in_table(cell: JsonRef<'_>) -> bool {
    let source = cell.get_source();
    !cell.is_scalar() || source.len() > MAX_COLUMN_WIDTH || source.contains("\\n")
}
