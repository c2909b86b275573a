//! Writes rows whose cells are named one by one, so that the columns are known only at the end.

use std::{borrow::Cow, collections::HashMap};

use crate::{
    result::detect::input::{Coverage, Detection, create_builder},
    table::TableBuilder,
};

/// More distinct names than this are not the columns of one table.
const MAX_COLUMNS: usize = 256;

/// A column name and a value.
pub(super) type NamedCell<'a> = (Cow<'a, str>, Cow<'a, str>);

pub(super) struct RowWriter<'a> {
    builder: TableBuilder,
    columns: Vec<Cow<'a, str>>,
    indexes_by_name: HashMap<Cow<'a, str>, usize>,
    cells: Vec<Option<Cow<'a, str>>>,
}

impl<'a> RowWriter<'a> {
    pub(super) fn new() -> Self {
        Self {
            builder: create_builder(),
            columns: Vec::new(),
            indexes_by_name: HashMap::new(),
            cells: Vec::new(),
        }
    }

    pub(super) fn get_row_count(&self) -> usize {
        self.builder.get_row_count()
    }

    pub(super) fn get_columns(&self) -> &[Cow<'a, str>] {
        &self.columns
    }

    /// Writes a row. The values of a repeated name are joined as lines.
    pub(super) fn write_row(
        &mut self,
        cells: impl IntoIterator<Item = NamedCell<'a>>,
    ) -> Option<()> {
        self.cells.resize(self.columns.len(), None);
        let mut predicted_index = 0;
        for (name, value) in cells {
            let index = if self.columns.get(predicted_index) == Some(&name) {
                predicted_index
            } else {
                self.find_or_add_column(name)?
            };
            match &mut self.cells[index] {
                Some(cell) => cell.to_mut().extend(["\n", &value]),
                cell @ None => *cell = Some(value),
            }
            predicted_index = index + 1;
        }
        self.builder.push_optional_text_row(self.cells.drain(..));
        Some(())
    }

    fn find_or_add_column(&mut self, name: Cow<'a, str>) -> Option<usize> {
        if let Some(index) = self.indexes_by_name.get(&name) {
            return Some(*index);
        }
        let index = self.columns.len();
        self.indexes_by_name.insert(name.clone(), index);
        self.columns.push(name);
        self.cells.push(None);
        (index < MAX_COLUMNS).then_some(index)
    }

    pub(super) fn into_detection(self, coverage: Coverage) -> Option<Detection> {
        Detection::from_rows(self.builder.with_columns(self.columns), coverage)
    }
}
