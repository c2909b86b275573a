//! The width, alignment and visibility of a column, and the text of its cells.

use std::{
    borrow::Cow,
    cell::{Cell, OnceCell},
};

use crate::{model::JsonRef, profile::ServerMetadata, table::Table, tui::widgets::measure_width};

/// The maximum measured width. The user can widen a column beyond it.
pub(super) const MAX_COLUMN_WIDTH: usize = 120;
/// A preview is longer than its cell by this, so that truncation to the cell adds the ellipsis.
const PREVIEW_MARGIN_BYTES: usize = 8;

/// A table with the server metadata that names its coded values.
#[derive(Clone, Copy)]
pub(super) struct CellFormatter<'a> {
    pub table: &'a Table,
    pub metadata: &'a ServerMetadata,
}

impl<'a> CellFormatter<'a> {
    /// Returns the start of a cell's text, or the name of its value if the profile defines one.
    pub(super) fn format_cell(
        self,
        cell: JsonRef<'a>,
        column_index: usize,
        width: usize,
    ) -> Cow<'a, str> {
        let preview = cell.get_preview(width + PREVIEW_MARGIN_BYTES);
        match self
            .metadata
            .get_value_name(&self.table.columns[column_index], &preview)
        {
            Some(name) => Cow::Borrowed(name),
            None => preview,
        }
    }

    /// Coded values are displayed as names, so their column is not numeric.
    fn is_numeric_column(self, column_index: usize) -> bool {
        self.metadata
            .get_value_names(&self.table.columns[column_index])
            .is_none()
            && self.table.is_numeric_column(column_index)
    }
}

#[derive(Debug, Default)]
pub(super) struct ColumnState {
    /// The width of the header and of the widest cell measured so far.
    content_width: Cell<usize>,
    /// Computed when the column is first displayed, because a table can have very many columns.
    is_numeric: OnceCell<bool>,
    /// The width that the user has set.
    pub user_width: Option<usize>,
    pub is_hidden: bool,
}

impl ColumnState {
    pub(super) fn get_content_width(&self) -> usize {
        self.content_width.get()
    }

    /// Discards what was derived from the cells, and keeps the user's settings.
    pub(super) fn reset_measurements(&mut self, column_name: &str) {
        self.content_width
            .set(measure_width(column_name, MAX_COLUMN_WIDTH));
        self.is_numeric.take();
    }

    pub(super) fn widen_to_fit(&self, display_text: &str, max_width: usize) {
        self.content_width
            .update(|width| width.max(measure_width(display_text, max_width)));
    }

    pub(super) fn is_numeric(&self, column_index: usize, formatter: CellFormatter<'_>) -> bool {
        *self
            .is_numeric
            .get_or_init(|| formatter.is_numeric_column(column_index))
    }
}
