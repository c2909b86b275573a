//! The rows of one table in one page: their spans in a JSON document, and their columns.

use std::{borrow::Cow, sync::Arc};

use super::column_tree::{ColumnTree, MAX_COLUMNS};
use crate::model::{
    JsonKind, JsonRef, SharedJson,
    json::{Span, quote_string},
};

/// The JSON type of the rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    /// Objects, whose keys are the columns. A null among them is a row without cells.
    Objects,
    /// Arrays, whose items are the cells.
    Arrays,
    /// Scalars or mixed types, in one column.
    Values,
}

/// Where a table's rows come from. Behavior depends on this, and never on the table's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum TableSource {
    /// The data or the text of a server's result.
    #[default]
    Content,
    /// The `resource_link` blocks of a result. The `uri` column holds resources that can be read.
    ResourceLinks,
    /// This program, as in the history list.
    Internal,
}

#[derive(Debug, Clone)]
pub struct RowSet {
    /// The path of the rows, such as `data.items`. Pages join their tables by name and source.
    pub name: String,
    pub source: TableSource,
    pub columns: Vec<String>,
    kind: RowKind,
    /// Whether some keys of the rows have no column.
    pub(super) is_too_wide: bool,
    array: SharedJson,
    spans: Arc<[Span]>,
    column_tree: ColumnTree,
}

impl RowSet {
    /// Indexes the items of `array` as rows. `header` names the columns of rows that are arrays.
    pub fn new(name: &str, array: &SharedJson, header: Option<Vec<String>>) -> Self {
        let mut rows = Self {
            name: name.to_owned(),
            source: TableSource::Content,
            columns: Vec::new(),
            kind: RowKind::Values,
            is_too_wide: false,
            array: array.clone(),
            spans: array.as_json_ref().get_item_spans(),
            column_tree: ColumnTree::default(),
        };
        let can_be_arrays = header.is_some() || !rows.is_empty();
        if can_be_arrays && rows.has_only(JsonKind::Array) {
            rows.assign_array_columns(header.unwrap_or_default());
        } else if rows.has_only(JsonKind::Object) {
            rows.assign_object_columns();
        } else {
            let last_key = name.rsplit('.').next().filter(|key| !key.is_empty());
            rows.columns.push(last_key.unwrap_or("value").to_owned());
        }
        rows
    }

    /// Returns whether every row is of `kind`, apart from nulls among them.
    fn has_only(&self, kind: JsonKind) -> bool {
        self.iter_rows()
            .all(|row| row.get_kind() == kind || row.is_null())
            && (self.is_empty() || !self.iter_rows().all(JsonRef::is_null))
    }

    fn assign_array_columns(&mut self, header: Vec<String>) {
        let cell_counts = self.iter_rows().map(|row| row.iter_items().count());
        let max_cell_count = cell_counts.max().unwrap_or(0);
        self.kind = RowKind::Arrays;
        self.is_too_wide = max_cell_count > MAX_COLUMNS.max(header.len());
        self.columns = header;
        for index in self.columns.len()..max_cell_count.min(MAX_COLUMNS) {
            self.columns.push((index + 1).to_string());
        }
    }

    fn assign_object_columns(&mut self) {
        self.kind = RowKind::Objects;
        self.is_too_wide = !self.column_tree.collect_all_keys(&self.array, &self.spans);
        self.column_tree.assign_columns("", &mut self.columns);
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn get_kind(&self) -> RowKind {
        self.kind
    }

    /// Returns the JSON array that the rows are items of.
    pub fn get_array(&self) -> &SharedJson {
        &self.array
    }

    /// Removes the rows at `sorted_indexes`.
    pub fn remove_rows(&mut self, sorted_indexes: &[usize]) {
        let indexed_spans = self.spans.iter().enumerate();
        self.spans = indexed_spans
            .filter(|(index, _)| sorted_indexes.binary_search(index).is_err())
            .map(|(_, span)| *span)
            .collect();
    }

    pub fn get_row(&self, row_index: usize) -> JsonRef<'_> {
        self.array.get_by_span(self.spans[row_index])
    }

    pub fn iter_rows(&self) -> impl Iterator<Item = JsonRef<'_>> {
        self.spans.iter().map(|span| self.array.get_by_span(*span))
    }

    pub fn get_cell(&self, row_index: usize, column_index: usize) -> Option<JsonRef<'_>> {
        let row = self.get_row(row_index);
        match self.kind {
            RowKind::Objects => self.column_tree.find_cell(row, column_index),
            RowKind::Arrays => row.iter_items().nth(column_index),
            RowKind::Values => Some(row),
        }
    }

    /// Calls `visit` with the column index and the value of each cell, in one pass over the row.
    pub(super) fn visit_cells<'a>(
        &'a self,
        row_index: usize,
        visit: &mut impl FnMut(usize, JsonRef<'a>),
    ) {
        let row = self.get_row(row_index);
        match self.kind {
            RowKind::Objects => self.column_tree.visit_cells(row, visit),
            RowKind::Arrays => {
                for (column_index, cell) in row.iter_items().take(self.columns.len()).enumerate() {
                    visit(column_index, cell);
                }
            }
            RowKind::Values => visit(0, row),
        }
    }

    /// Formats a row as compact JSON. An array becomes an object whose keys come from `get_key`.
    pub(super) fn format_row_json<'a>(
        &'a self,
        row_index: usize,
        get_key: impl Fn(usize) -> &'a str,
    ) -> Cow<'a, str> {
        let row = self.get_row(row_index);
        if self.kind != RowKind::Arrays || self.is_too_wide || row.is_null() {
            return row.to_compact_string();
        }
        let mut object = String::from("{");
        for (column_index, cell) in row.iter_items().enumerate() {
            if column_index > 0 {
                object.push(',');
            }
            object.push_str(&quote_string(get_key(column_index)));
            object.push(':');
            object.push_str(&cell.to_compact_string());
        }
        object.push('}');
        object.into()
    }
}
