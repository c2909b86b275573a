//! The cursor, marks, columns and query of one table.

use std::{
    cell::{Cell, RefCell},
    hash::{DefaultHasher, Hash, Hasher},
};

use ratatui::layout::Rect;

use super::{
    columns::{CellFormatter, ColumnState, MAX_COLUMN_WIDTH},
    marks::RowMarks,
    query::{LabeledFilter, QueryJob, QueryOutput, QueryState},
};
use crate::{
    model::text,
    profile::ServerMetadata,
    table::{RowFilter, Table, TableSelection},
    tui::widgets::ListCursor,
};

/// The number of leading rows that determine the initial column widths.
const MAX_MEASURED_ROWS: usize = 200;
/// A wide table is measured on fewer rows, so that it opens as fast as a narrow one.
const MAX_MEASURED_CELLS: usize = 20_000;
const MIN_MEASURED_ROWS: usize = 5;
const MAX_FILTER_VALUE_WIDTH: usize = 30;

/// Identifies a table that was released, so that the view is not restored onto different rows.
struct TableFingerprint {
    name: String,
    columns: Vec<String>,
    marked_rows_hash: Option<u64>,
}

#[derive(Default)]
pub(crate) struct TableView {
    /// Its index is a display index.
    pub(super) cursor: ListCursor,
    pub(super) column_index: usize,
    /// Parallel to the table's columns.
    pub(super) columns: Vec<ColumnState>,
    pub(super) marks: RowMarks,
    pub(super) query: QueryState,
    /// The number of columns that are scrolled out of view, after the frozen first column.
    pub(super) column_scroll_offset: Cell<usize>,
    /// The index and area of each column in the last frame.
    pub(super) column_areas: RefCell<Vec<(usize, Rect)>>,
    measured_row_count: Option<usize>,
    released_table: Option<TableFingerprint>,
}

impl TableView {
    /// Returns the number of rows that pass the filters.
    pub(crate) fn get_visible_row_count(&self, table: &Table) -> usize {
        self.query
            .get_row_order()
            .map_or(table.len(), <[usize]>::len)
    }

    pub(crate) fn get_current_column(&self) -> usize {
        self.column_index
    }

    pub(crate) fn get_marked_count(&self) -> usize {
        self.marks.get_count()
    }

    pub(crate) fn is_filtered(&self) -> bool {
        self.query.is_filtered()
    }

    /// Returns whether the displayed rows are those of a previous sort order or filter.
    pub(crate) fn is_stale(&self) -> bool {
        self.query.is_stale()
    }

    /// Selects the rows that pass the filters, in display order, without the hidden columns.
    pub(crate) fn get_visible_selection(&self) -> TableSelection {
        self.build_selection(self.query.get_row_order().map(<[usize]>::to_vec))
    }

    /// Selects the marked rows, without the hidden columns.
    pub(crate) fn get_marked_selection(&self) -> TableSelection {
        self.build_selection(Some(self.get_marked_rows()))
    }

    fn build_selection(&self, rows: Option<Vec<usize>>) -> TableSelection {
        let has_hidden_column = self.columns.iter().any(|column| column.is_hidden);
        TableSelection {
            rows,
            columns: has_hidden_column.then(|| self.get_visible_columns()),
        }
    }

    /// Returns the marked rows, or else the cursor's row.
    pub(crate) fn get_selected_rows(&self, table: &Table) -> Vec<usize> {
        if self.get_marked_count() > 0 {
            self.get_marked_rows()
        } else {
            Vec::from_iter(self.get_current_row(table))
        }
    }

    fn get_marked_rows(&self) -> Vec<usize> {
        self.marks
            .get_ordered_rows(self.query.get_row_order().unwrap_or_default())
    }

    pub(super) fn get_current_row(&self, table: &Table) -> Option<usize> {
        let row_index = self.query.get_row_index(self.cursor.index)?;
        (row_index < table.len() && !self.columns.is_empty()).then_some(row_index)
    }

    /// Returns the indexes of the columns that are not hidden.
    pub(super) fn get_visible_columns(&self) -> Vec<usize> {
        (0..self.columns.len())
            .filter(|index| !self.columns[*index].is_hidden)
            .collect()
    }

    pub(crate) fn set_text_filter(
        &mut self,
        input: &str,
        table: &Table,
        metadata: &ServerMetadata,
    ) {
        let filter = RowFilter::parse(input, table).map(|filter| LabeledFilter {
            label: format!("/{input}"),
            filter: filter.with_value_names(table, |column| metadata.get_value_names(column)),
        });
        self.query.set_text_filter(filter);
    }

    /// Keeps only the rows that have `value` in a column. `None` matches null and missing cells.
    pub(crate) fn add_value_filter(
        &mut self,
        column_index: usize,
        value: Option<String>,
        table: &Table,
    ) {
        let value_label =
            text::truncate_to_width(value.as_deref().unwrap_or("null"), MAX_FILTER_VALUE_WIDTH);
        let label = format!("{}={value_label}", table.get_column_key(column_index));
        let filter = RowFilter::Equals {
            column: column_index,
            value,
        };
        self.query.add_value_filter(LabeledFilter { label, filter });
    }

    /// Returns the job that updates the row order, if one is needed.
    pub(crate) fn take_query_job(&mut self, table: &Table) -> Option<QueryJob> {
        if self.query.is_active() {
            return self.query.take_job(table);
        }
        self.clear_row_order(table);
        None
    }

    pub(crate) fn is_waiting_for(&self, output: &QueryOutput) -> bool {
        self.query.is_waiting_for(output)
    }

    pub(crate) fn apply_query_output(&mut self, output: QueryOutput) {
        self.cursor.index = self.query.apply_output(output, self.cursor.index);
    }

    /// Returns to the table's original order, and keeps the cursor on its row.
    fn clear_row_order(&mut self, table: &Table) {
        let row_index = self
            .query
            .get_row_index(self.cursor.index)
            .unwrap_or(self.cursor.index);
        self.cursor.move_to(row_index, table.len());
        self.query.clear_row_order();
    }

    /// Adds the state for new columns, and measures the leading rows if those have changed.
    pub(crate) fn measure_columns(&mut self, table: &Table, metadata: &ServerMetadata) {
        let row_count = table.len().min(MAX_MEASURED_ROWS);
        if self.measured_row_count == Some(row_count) && self.columns.len() == table.columns.len() {
            return;
        }
        self.measured_row_count = Some(row_count);
        self.columns
            .resize_with(table.columns.len(), ColumnState::default);
        for (column, name) in self.columns.iter_mut().zip(&table.columns) {
            column.reset_measurements(name);
        }
        let formatter = CellFormatter { table, metadata };
        let max_rows = MAX_MEASURED_CELLS / self.columns.len().max(1) + MIN_MEASURED_ROWS;
        let mut cells = Vec::new();
        for row_index in 0..row_count.min(max_rows) {
            table.collect_row_cells(row_index, &mut cells);
            for (column_index, cell) in cells.iter().enumerate() {
                if let Some(cell) = cell {
                    let display_text = formatter.format_cell(*cell, column_index, MAX_COLUMN_WIDTH);
                    self.columns[column_index].widen_to_fit(&display_text, MAX_COLUMN_WIDTH);
                }
            }
        }
    }

    /// Moves the view to a `table` that replaces `previous_table`. A mark is retained only if its
    /// row is unchanged. A table with another name or other columns resets the view.
    pub(crate) fn rebind_table(&mut self, previous_table: &Table, table: &Table) {
        if previous_table.name != table.name || previous_table.columns != table.columns {
            *self = Self::default();
            return;
        }
        let is_unchanged = |&row_index: &usize| {
            row_index < table.len()
                && previous_table.get_row_source(row_index) == table.get_row_source(row_index)
        };
        self.marks = self.marks.iter_rows().filter(is_unchanged).collect();
        self.clear_row_order(table);
        self.measured_row_count = None;
    }

    /// Frees the row order before `table` is evicted. [`Self::restore_table`] reverses this.
    pub(crate) fn release_table(&mut self, table: &Table) {
        self.clear_row_order(table);
        self.released_table = Some(TableFingerprint {
            name: table.name.clone(),
            columns: table.columns.clone(),
            marked_rows_hash: self.hash_marked_rows(table),
        });
    }

    /// Moves the view to the reloaded `table`, which may have changed while it was released.
    pub(crate) fn restore_table(&mut self, table: &Table) {
        let Some(fingerprint) = self.released_table.take() else {
            return;
        };
        if fingerprint.name != table.name || !table.columns.starts_with(&fingerprint.columns) {
            *self = Self::default();
            return;
        }
        if fingerprint.marked_rows_hash != self.hash_marked_rows(table) {
            self.marks = RowMarks::default();
        }
        self.cursor.move_to(self.cursor.index, table.len());
    }

    /// Returns `None` if a marked row does not exist in `table`.
    fn hash_marked_rows(&self, table: &Table) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        for row_index in self.marks.iter_rows() {
            if row_index >= table.len() {
                return None;
            }
            table.get_row_source(row_index).hash(&mut hasher);
        }
        Some(hasher.finish())
    }
}
