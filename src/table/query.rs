//! Filters, sorts and counts a table's rows. The results are row indexes.

use std::{cmp::Reverse, collections::HashMap};

use super::{
    filter::RowFilter,
    paged_table::Table,
    sort_key::{SortKey, get_cell_text},
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SortOrder {
    pub column_index: usize,
    pub is_descending: bool,
}

#[derive(Debug, Clone, Default)]
pub struct TableQuery {
    pub filters: Vec<RowFilter>,
    pub sort: Option<SortOrder>,
}

impl TableQuery {
    /// Returns the indexes of the rows that match every filter, in sort order.
    ///
    /// The sort is stable, and empty cells come last in both directions.
    pub fn select_rows(&self, table: &Table) -> Vec<usize> {
        let mut cells = Vec::new();
        let row_indexes = (0..table.len()).filter(|row_index| {
            self.filters
                .iter()
                .all(|filter| filter.matches_row(table, *row_index, &mut cells))
        });
        match self.sort {
            Some(order) => sort_rows(table, row_indexes, order),
            None => row_indexes.collect(),
        }
    }
}

/// A compact stand-in for a [`SortKey`]. Most comparisons need only these contiguous bytes.
struct SortEntry {
    type_rank: u8,
    prefix: u64,
    key_index: u32,
}

fn sort_rows(
    table: &Table,
    row_indexes: impl Iterator<Item = usize>,
    order: SortOrder,
) -> Vec<usize> {
    let keyed_rows: Vec<(SortKey, usize)> = row_indexes
        .map(|row_index| {
            (
                SortKey::from_cell(table.get_cell(row_index, order.column_index)),
                row_index,
            )
        })
        .collect();
    let prefix_length =
        get_common_prefix_length(keyed_rows.iter().filter_map(|(key, _)| key.as_text_bytes()));
    let mut entries: Vec<SortEntry> = keyed_rows
        .iter()
        .zip(0..)
        .map(|((key, _), key_index)| SortEntry {
            type_rank: key.get_type_rank(),
            prefix: key.get_sort_prefix(prefix_length),
            key_index,
        })
        .collect();
    let get_key = |entry: &SortEntry| &keyed_rows[entry.key_index as usize].0;
    entries.sort_by(|left, right| {
        left.type_rank.cmp(&right.type_rank).then_with(|| {
            let ordering = left
                .prefix
                .cmp(&right.prefix)
                .then_with(|| get_key(left).compare(get_key(right)));
            if order.is_descending {
                ordering.reverse()
            } else {
                ordering
            }
        })
    });
    entries
        .into_iter()
        .map(|entry| keyed_rows[entry.key_index as usize].1)
        .collect()
}

fn get_common_prefix_length<'a>(mut texts: impl Iterator<Item = &'a [u8]>) -> usize {
    let first = texts.next().unwrap_or_default();
    texts.fold(first.len(), |length, text| {
        first[..length]
            .iter()
            .zip(text)
            .take_while(|(left, right)| left == right)
            .count()
    })
}

#[derive(Debug, Clone, PartialEq)]
pub struct ValueFrequency {
    /// `None` for null and for missing cells.
    pub value: Option<String>,
    pub count: usize,
}

/// Counts each value of a column in the given rows. The most frequent value comes first.
pub fn count_frequencies(
    table: &Table,
    row_indexes: impl Iterator<Item = usize>,
    column_index: usize,
) -> Vec<ValueFrequency> {
    let mut indexes_by_value = HashMap::new();
    let mut frequencies: Vec<ValueFrequency> = Vec::new();
    for row_index in row_indexes {
        let value = get_cell_text(table.get_cell(row_index, column_index));
        let index = *indexes_by_value.entry(value).or_insert_with_key(|value| {
            frequencies.push(ValueFrequency {
                value: value.as_deref().map(Into::into),
                count: 0,
            });
            frequencies.len() - 1
        });
        frequencies[index].count += 1;
    }
    frequencies.sort_by_key(|frequency| Reverse(frequency.count));
    frequencies
}
