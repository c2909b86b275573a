//! A table's sort order and filters, and the row order that a job computes from them.

use crate::{
    table::{RowFilter, SortOrder, Table, TableQuery},
    tui::panes::result::job_id::{JobId, PendingJob},
};

/// A filter with the text that represents it on the pane's border.
pub(super) struct LabeledFilter {
    pub label: String,
    pub filter: RowFilter,
}

/// Computes the row order of a table.
pub(crate) struct QueryJob {
    job_id: JobId,
    version: u64,
    query: TableQuery,
    table: Table,
}

pub(crate) struct QueryOutput {
    job_id: JobId,
    version: u64,
    row_order: RowOrder,
}

/// The output of a query.
struct RowOrder {
    row_indexes: Vec<usize>,
    /// The length of the table that was queried. New pages need another job.
    table_row_count: usize,
}

impl QueryJob {
    pub(crate) fn get_cell_count(&self) -> usize {
        self.table.len() * self.table.columns.len()
    }

    pub(crate) fn run(self) -> QueryOutput {
        QueryOutput {
            job_id: self.job_id,
            version: self.version,
            row_order: RowOrder {
                row_indexes: self.query.select_rows(&self.table),
                table_row_count: self.table.len(),
            },
        }
    }
}

/// A *row index* identifies a row of the table. A *display index* is its position on screen.
#[derive(Default)]
pub(super) struct QueryState {
    sort: Option<SortOrder>,
    text_filter: Option<LabeledFilter>,
    value_filters: Vec<LabeledFilter>,
    /// Incremented by each change of the sort order or the filters.
    version: u64,
    /// The version that the displayed rows correspond to.
    applied_version: u64,
    /// `None` displays all rows in their original order.
    row_order: Option<RowOrder>,
    job: PendingJob,
}

impl QueryState {
    pub(super) fn get_column_sort(&self, column_index: usize) -> Option<SortOrder> {
        self.sort.filter(|sort| sort.column_index == column_index)
    }

    /// Cycles a column through ascending, descending and unsorted.
    pub(super) fn cycle_sort(&mut self, column_index: usize) {
        self.sort = match self.get_column_sort(column_index) {
            None => Some(SortOrder {
                column_index,
                is_descending: false,
            }),
            Some(sort) if sort.is_descending => None,
            Some(_) => Some(SortOrder {
                column_index,
                is_descending: true,
            }),
        };
        self.version += 1;
    }

    pub(super) fn set_text_filter(&mut self, filter: Option<LabeledFilter>) {
        self.text_filter = filter;
        self.version += 1;
    }

    pub(super) fn add_value_filter(&mut self, filter: LabeledFilter) {
        self.value_filters.push(filter);
        self.version += 1;
    }

    pub(super) fn clear_filters(&mut self) {
        self.value_filters.clear();
        self.set_text_filter(None);
    }

    pub(super) fn iter_filters(&self) -> impl Iterator<Item = &LabeledFilter> {
        self.value_filters.iter().chain(&self.text_filter)
    }

    pub(super) fn is_filtered(&self) -> bool {
        self.iter_filters().next().is_some()
    }

    pub(super) fn is_active(&self) -> bool {
        self.sort.is_some() || self.is_filtered()
    }

    /// Returns the displayed rows, or `None` if all are displayed in their original order.
    pub(super) fn get_row_order(&self) -> Option<&[usize]> {
        Some(&self.row_order.as_ref()?.row_indexes)
    }

    /// Returns the row at `display_index`, or `None` if that is beyond the row order.
    pub(super) fn get_row_index(&self, display_index: usize) -> Option<usize> {
        match self.get_row_order() {
            Some(row_order) => row_order.get(display_index).copied(),
            None => Some(display_index),
        }
    }

    /// Displays all rows until the next job completes, and abandons the running job.
    pub(super) fn clear_row_order(&mut self) {
        self.row_order = None;
        self.applied_version = self.version;
        self.job.clear();
    }

    pub(super) fn has_pending_job(&self) -> bool {
        self.job.is_running()
    }

    /// Returns whether the running job will reorder the displayed rows, not just add new ones.
    pub(super) fn is_stale(&self) -> bool {
        self.has_pending_job() && (self.applied_version != self.version || self.row_order.is_none())
    }

    /// Returns the job that updates the row order, unless it is current or a job is running.
    pub(super) fn take_job(&mut self, table: &Table) -> Option<QueryJob> {
        let is_current = self.applied_version == self.version
            && self
                .row_order
                .as_ref()
                .is_some_and(|order| order.table_row_count == table.len());
        if is_current || self.has_pending_job() {
            return None;
        }
        Some(QueryJob {
            job_id: self.job.start(),
            version: self.version,
            query: TableQuery {
                filters: self
                    .iter_filters()
                    .map(|labeled| labeled.filter.clone())
                    .collect(),
                sort: self.sort,
            },
            table: table.clone(),
        })
    }

    pub(super) fn is_waiting_for(&self, output: &QueryOutput) -> bool {
        self.job.has_id(output.job_id)
    }

    /// Applies `output` unless the query has changed since, and returns the cursor's new display
    /// index. A new query moves the cursor to the top, and new pages leave it on its row.
    pub(super) fn apply_output(&mut self, output: QueryOutput, cursor_index: usize) -> usize {
        self.job.clear();
        if output.version != self.version {
            return cursor_index;
        }
        let mut new_cursor_index = 0;
        if self.applied_version == self.version
            && let Some(cursor_row) = self.get_row_index(cursor_index)
        {
            let mut row_indexes = output.row_order.row_indexes.iter();
            new_cursor_index = row_indexes
                .position(|index| *index == cursor_row)
                .unwrap_or(0);
        }
        self.row_order = Some(output.row_order);
        self.applied_version = output.version;
        new_cursor_index
    }
}
