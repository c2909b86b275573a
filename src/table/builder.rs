//! Builds a table from rows that are already known, without any detection.

use super::row_set::{RowSet, TableSource};
use crate::model::{
    Json, SharedJson,
    json::{JsonError, write_quoted_string},
};

/// Writes rows into one JSON array, which [`Self::build`] indexes.
///
/// A table has either columns and rows of cells ([`Self::with_columns`], [`Self::push_row`]), or
/// rows that are objects and name their own columns ([`Self::push_value`]).
#[derive(Debug)]
pub struct TableBuilder {
    name: String,
    source: TableSource,
    columns: Option<Vec<String>>,
    /// The array, without its closing bracket.
    json: Vec<u8>,
    row_count: usize,
}

impl TableBuilder {
    pub fn new(name: &str, source: TableSource) -> Self {
        Self {
            name: name.to_owned(),
            source,
            columns: None,
            json: vec![b'['],
            row_count: 0,
        }
    }

    #[must_use]
    pub fn with_columns(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = Some(columns.into_iter().map(Into::into).collect());
        self
    }

    pub fn get_row_count(&self) -> usize {
        self.row_count
    }

    /// Appends a row with one cell for each column.
    pub fn push_row(&mut self, cells: impl IntoIterator<Item = Json>) {
        self.push_value(&cells.into_iter().collect());
    }

    /// Appends a row whose cells are all strings.
    pub fn push_text_row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.push_cells(cells, |json, cell| write_quoted_string(json, cell.as_ref()));
    }

    /// Appends a row whose cells are strings, or null for `None`.
    pub fn push_optional_text_row(
        &mut self,
        cells: impl IntoIterator<Item = Option<impl AsRef<str>>>,
    ) {
        self.push_cells(cells, |json, cell| match cell {
            Some(text) => write_quoted_string(json, text.as_ref()),
            None => json.extend_from_slice(b"null"),
        });
    }

    /// Appends a row whose cells are given as JSON text.
    pub fn push_json_row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.push_cells(cells, |json, cell| {
            json.extend_from_slice(cell.as_ref().as_bytes());
        });
    }

    /// Appends `row` as it is: an object, or a scalar for a table of one column.
    pub fn push_value(&mut self, row: &Json) {
        self.push_json_value(&row.to_string());
    }

    /// Appends a row that is given as JSON text.
    pub fn push_json_value(&mut self, row: &str) {
        self.begin_row();
        self.json.extend_from_slice(row.as_bytes());
    }

    fn push_cells<Cell>(
        &mut self,
        cells: impl IntoIterator<Item = Cell>,
        write_cell: impl Fn(&mut Vec<u8>, Cell),
    ) {
        self.begin_row();
        self.json.push(b'[');
        for (index, cell) in cells.into_iter().enumerate() {
            if index > 0 {
                self.json.push(b',');
            }
            write_cell(&mut self.json, cell);
        }
        self.json.push(b']');
    }

    fn begin_row(&mut self) {
        if self.row_count > 0 {
            self.json.push(b',');
        }
        self.row_count += 1;
    }

    /// Fails if a cell of [`Self::push_json_row`] is not JSON, or the rows exceed a document's
    /// limits.
    pub fn build(mut self) -> Result<RowSet, JsonError> {
        self.json.push(b']');
        self.json.shrink_to_fit();
        let json = String::from_utf8(self.json).expect("only strings and ASCII were written");
        let mut rows = RowSet::new(&self.name, &SharedJson::parse(json)?, self.columns);
        rows.source = self.source;
        Ok(rows)
    }
}
