//! Looks up the title or name that belongs to an ID.

use std::collections::{HashMap, HashSet};

use crate::{model::JsonRef, table::Table};

/// The number of rows that are searched, over all tables.
const MAX_SEARCHED_ROWS: usize = 200_000;
const LABEL_PREVIEW_BYTES: usize = 80;

pub(super) fn format_label(cell: JsonRef<'_>) -> String {
    cell.get_preview(LABEL_PREVIEW_BYTES).into_owned()
}

/// Maps each of `ids` to the label of the first row of `tables` that has it in its ID column.
pub(crate) fn find_labels(ids: HashSet<String>, tables: &[&Table]) -> HashMap<String, String> {
    let mut pending_ids = ids;
    let mut labels = HashMap::new();
    let mut remaining_row_count = MAX_SEARCHED_ROWS;
    for table in tables {
        let Some(id_index) = table.find_id_column() else {
            continue;
        };
        let Some(label_index) = table.find_label_column(id_index) else {
            continue;
        };
        for row_index in 0..table.len() {
            if pending_ids.is_empty() || remaining_row_count == 0 {
                return labels;
            }
            remaining_row_count -= 1;
            if let Some(cell) = table.get_cell(row_index, id_index)
                && let Some(id) = pending_ids.take(&*cell.to_text())
                && let Some(label) = table.get_cell(row_index, label_index)
            {
                labels.insert(id, format_label(label));
            }
        }
    }
    labels
}

pub(crate) fn find_label(id: &str, tables: &[&Table]) -> Option<String> {
    find_labels([id.to_owned()].into(), tables).remove(id)
}
