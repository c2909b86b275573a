//! Tables of JSON rows: storage, queries, comparison and export. No I/O except to a given writer.
//!
//! A [`RowSet`] indexes the rows of one page, and a [`Table`] joins the row sets of a call's pages.
//! Sorting and filtering return row indexes, so no row is ever copied.

mod builder;
mod column_tree;
mod diff;
mod export;
mod filter;
mod output_format;
mod paged_table;
mod query;
mod row_set;
mod sort_key;

pub use self::{
    builder::TableBuilder,
    diff::{ChangeKind, Difference, compare_tables, compare_texts},
    export::{TableSelection, write_rows},
    filter::RowFilter,
    output_format::OutputFormat,
    paged_table::Table,
    query::{SortOrder, TableQuery, ValueFrequency, count_frequencies},
    row_set::{RowKind, RowSet, TableSource},
};

#[cfg(test)]
mod tests;
