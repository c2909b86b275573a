//! The values that the user has selected in a result, to copy or to use in a call.

use crate::{
    model::{Json, JsonRef, result_path::ResultPath, text},
    table::Table,
    tui::effect::Effect,
};

/// A larger selection is most likely accidental, and would make ranking the targets slow.
pub(crate) const MAX_SELECTED_VALUES: usize = 5000;
/// The maximum width of a copied value in the status message.
pub(super) const MAX_DESCRIPTION_WIDTH: usize = 40;
/// The number of copied values whose result paths are recorded.
const MAX_TRACKED_ORIGINS: usize = 1000;

/// Selected values, with the rows that contain them.
pub(crate) struct ResultSelection {
    pub table_name: String,
    pub column_name: String,
    pub values: Vec<Json>,
    pub rows: Vec<Json>,
    /// The result path of each row, or empty if a flow cannot reference the rows.
    pub row_paths: Vec<String>,
}

impl ResultSelection {
    /// Selects the entire text of a result as one value.
    pub(super) fn from_text(text: &str) -> Self {
        Self {
            table_name: String::new(),
            column_name: "text".into(),
            values: vec![text.trim().into()],
            rows: Vec::new(),
            row_paths: Vec::new(),
        }
    }
}

/// Cells of one column. The table shares its rows, so the selection can move to a worker.
pub(super) struct CellSelection {
    pub table: Table,
    pub column_index: usize,
    pub row_indexes: Vec<usize>,
    /// Whether `row_indexes` are the marked rows, as opposed to the cursor's row.
    pub is_marked: bool,
    /// A result path can reference only the rows of the first table.
    pub has_result_paths: bool,
}

impl CellSelection {
    /// Iterates over the cells that exist, with their row indexes.
    fn iter_cells(&self) -> impl Iterator<Item = (usize, JsonRef<'_>)> {
        self.row_indexes.iter().filter_map(|&row_index| {
            Some((
                row_index,
                self.table.get_cell(row_index, self.column_index)?,
            ))
        })
    }

    /// Runs `build_effect` immediately, or on a worker if the selected rows are large.
    pub(super) fn into_effect(self, build_effect: fn(&Self) -> Effect) -> Effect {
        let sampled_rows = self.row_indexes.iter().take(MAX_SELECTED_VALUES);
        let sampled_bytes: usize = sampled_rows
            .map(|index| self.table.get_row_source(*index).len())
            .sum();
        let estimated_bytes = sampled_bytes * self.row_indexes.len().div_ceil(MAX_SELECTED_VALUES);
        Effect::defer_if_large(estimated_bytes, move || build_effect(&self))
    }

    /// Copies the values, one on each line.
    pub(super) fn copy_cells(&self) -> Effect {
        let column_key = self.table.get_column_key(self.column_index);
        let mut values = Vec::new();
        let mut paths = Vec::new();
        for (row_index, cell) in self.iter_cells() {
            let value = cell.to_text();
            if self.has_result_paths && paths.len() < MAX_TRACKED_ORIGINS {
                paths.push((
                    value.to_string(),
                    ResultPath::from_cell(row_index, column_key).to_string(),
                ));
            }
            values.push(value);
        }
        let description = match &values[..] {
            [] => return Effect::ShowWarning("There is no value here to copy.".into()),
            [value] => text::truncate_to_width(value, MAX_DESCRIPTION_WIDTH).into_owned(),
            _ => format!(
                "{} of {column_key}",
                text::format_count(values.len(), "value")
            ),
        };
        Effect::Copy {
            text: values.join("\n"),
            description,
            paths,
        }
    }

    /// Copies the marked rows as a JSON array, or the cursor's row as one JSON value.
    pub(super) fn copy_rows(&self) -> Effect {
        let rows: Vec<_> = self
            .row_indexes
            .iter()
            .map(|index| self.table.get_row_json(*index))
            .collect();
        let json = if self.is_marked {
            format!("[{}]", rows.join(",\n"))
        } else {
            rows.concat()
        };
        Effect::copy_text(json, &text::format_count(rows.len(), "row"))
    }

    /// Returns the number of rows, and the bytes of the first [`MAX_SELECTED_VALUES`] cells.
    pub(super) fn get_size(&self) -> (usize, usize) {
        let cells = self.iter_cells().take(MAX_SELECTED_VALUES);
        let byte_count = cells.map(|(_, cell)| cell.get_source().len()).sum();
        (self.row_indexes.len(), byte_count)
    }

    pub(super) fn to_result_selection(&self) -> Option<ResultSelection> {
        let mut selection = ResultSelection {
            table_name: self.table.name.clone(),
            column_name: self.table.get_column_key(self.column_index).to_owned(),
            values: Vec::new(),
            rows: Vec::new(),
            row_paths: Vec::new(),
        };
        for (row_index, cell) in self.iter_cells() {
            selection.values.push(cell.into());
            selection.rows.push(self.table.get_row_value(row_index));
            if self.has_result_paths {
                selection
                    .row_paths
                    .push(ResultPath::from_row(row_index).to_string());
            }
        }
        (!selection.values.is_empty()).then_some(selection)
    }
}
