//! Compares tables by their ID column, JSON values by path, and texts by line.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use similar::{ChangeTag, TextDiff};

use super::paged_table::Table;
use crate::model::{Json, JsonRef};

/// After this time a text diff is no longer minimal, but still correct.
const TEXT_DIFF_TIMEOUT: Duration = Duration::from_secs(2);
const MISSING_VALUE_LABEL: &str = "not set";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
}

impl ChangeKind {
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// A row's ID, a path, or a line number.
    pub location: String,
    /// The column of a changed cell.
    pub column: Option<String>,
    pub old_value: Option<Json>,
    pub new_value: Option<Json>,
}

impl Difference {
    pub fn get_change_kind(&self) -> ChangeKind {
        match (&self.column, &self.old_value, &self.new_value) {
            (None, None, _) => ChangeKind::Added,
            (None, _, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        }
    }

    /// Returns the old and the new value as scalar cells. A missing value is null.
    pub fn to_cells(&self) -> [Json; 2] {
        [&self.old_value, &self.new_value].map(|value| match value {
            Some(value) if value.is_scalar() => value.clone(),
            Some(value) => value.to_string().into(),
            None => Json::Null,
        })
    }

    /// Returns both values as text in which a missing value, null and `""` all differ.
    pub fn to_display_cells(&self) -> [Json; 2] {
        [&self.old_value, &self.new_value].map(|value| match value {
            None if self.get_change_kind() == ChangeKind::Changed => MISSING_VALUE_LABEL.into(),
            None => "".into(),
            Some(value) if value.as_str().is_some_and(is_ambiguous_text) => {
                value.to_string().into()
            }
            Some(value) => value.to_text().into_owned().into(),
        })
    }

    /// Returns the differences between two values, located by dotted paths below `root_path`.
    pub fn compare_values(root_path: &str, old_value: &Json, new_value: &Json) -> Vec<Self> {
        let [old_leaves, new_leaves] = [old_value, new_value].map(|value| {
            let mut leaves = Vec::new();
            collect_leaves(root_path.to_owned(), value, &mut leaves);
            leaves
        });
        join_by_key(old_leaves, new_leaves)
            .into_iter()
            .filter(|pair| pair.old != pair.new)
            .map(|pair| Self {
                location: pair.key,
                column: None,
                old_value: pair.old,
                new_value: pair.new,
            })
            .collect()
    }
}

/// Returns whether `text` could be mistaken for another value if it were shown without quotes.
fn is_ambiguous_text(text: &str) -> bool {
    text.is_empty() || text == MISSING_VALUE_LABEL || text.parse::<Json>().is_ok()
}

fn collect_leaves(path: String, value: &Json, leaves: &mut Vec<(String, Json)>) {
    let join_path = |segment: &str| {
        if path.is_empty() {
            segment.to_owned()
        } else {
            format!("{path}.{segment}")
        }
    };
    for (key, member) in value.get_members() {
        collect_leaves(join_path(key), member, leaves);
    }
    for (index, item) in value.get_items().iter().enumerate() {
        collect_leaves(join_path(&index.to_string()), item, leaves);
    }
    let has_children = !value.get_members().is_empty() || !value.get_items().is_empty();
    if !has_children && (value.is_scalar() || path.contains('.')) {
        leaves.push((path, value.clone()));
    }
}

struct JoinedPair<T> {
    key: String,
    old: Option<T>,
    new: Option<T>,
}

/// Computes a full outer join. Entries with equal keys are paired in order.
fn join_by_key<T>(
    old_entries: Vec<(String, T)>,
    new_entries: Vec<(String, T)>,
) -> Vec<JoinedPair<T>> {
    let mut unmatched_indexes: HashMap<String, VecDeque<usize>> = HashMap::new();
    let mut pairs = Vec::with_capacity(old_entries.len());
    for (key, value) in old_entries {
        unmatched_indexes
            .entry(key.clone())
            .or_default()
            .push_back(pairs.len());
        pairs.push(JoinedPair {
            key,
            old: Some(value),
            new: None,
        });
    }
    for (key, value) in new_entries {
        match unmatched_indexes
            .get_mut(&key)
            .and_then(VecDeque::pop_front)
        {
            Some(index) => pairs[index].new = Some(value),
            None => pairs.push(JoinedPair {
                key,
                old: None,
                new: Some(value),
            }),
        }
    }
    pairs
}

/// Returns the added and removed lines.
pub fn compare_texts(old_text: &str, new_text: &str) -> Vec<Difference> {
    let diff = TextDiff::configure()
        .timeout(TEXT_DIFF_TIMEOUT)
        .diff_lines(old_text, new_text);
    let mut differences = Vec::new();
    for change in diff
        .iter_all_changes()
        .filter(|change| change.tag() != ChangeTag::Equal)
    {
        let line = change.value().trim_end_matches(['\r', '\n']);
        let line_index = change
            .new_index()
            .or(change.old_index())
            .unwrap_or_default();
        differences.push(Difference {
            location: format!("line {}", line_index + 1),
            column: None,
            old_value: change.old_index().map(|_| line.into()),
            new_value: change.new_index().map(|_| line.into()),
        });
    }
    differences
}

/// Returns the added and removed rows, and the changed cells of rows that have the same ID.
pub fn compare_tables(old_table: &Table, new_table: &Table) -> Vec<Difference> {
    let id_key = old_table
        .find_id_column()
        .map(|column_index| old_table.get_column_key(column_index))
        .filter(|key| new_table.find_column(key).is_some());
    // Most rows are identical at the same index, and need no join.
    let has_same_columns = old_table.columns == new_table.columns;
    let is_unchanged = |row_index: usize| {
        has_same_columns
            && row_index < old_table.len().min(new_table.len())
            && old_table.get_row_source(row_index) == new_table.get_row_source(row_index)
    };
    let old_rows = collect_keyed_rows(old_table, id_key, is_unchanged);
    let new_rows = collect_keyed_rows(new_table, id_key, is_unchanged);

    let mut differences = Vec::new();
    for pair in join_by_key(old_rows, new_rows) {
        let location = match id_key {
            Some(_) => pair.key,
            None => format!("row {}", pair.new.or(pair.old).unwrap_or_default() + 1),
        };
        let Some((old_index, new_index)) = pair.old.zip(pair.new) else {
            differences.push(Difference {
                location,
                column: None,
                old_value: pair.old.map(|row_index| old_table.get_row_value(row_index)),
                new_value: pair.new.map(|row_index| new_table.get_row_value(row_index)),
            });
            continue;
        };
        if old_table.get_row_json(old_index) == new_table.get_row_json(new_index) {
            continue;
        }
        let old_cells = collect_keyed_cells(old_table, old_index);
        let new_cells = collect_keyed_cells(new_table, new_index);
        for cells in join_by_key(old_cells, new_cells) {
            if cells.old != cells.new {
                differences.push(Difference {
                    location: location.clone(),
                    column: Some(cells.key),
                    old_value: cells.old,
                    new_value: cells.new,
                });
            }
        }
    }
    differences
}

/// Returns the index of each changed row, keyed by its ID, or by its JSON if it has none.
fn collect_keyed_rows(
    table: &Table,
    id_key: Option<&str>,
    is_unchanged: impl Fn(usize) -> bool,
) -> Vec<(String, usize)> {
    let id_column = id_key.and_then(|key| table.find_column(key));
    let get_key = |row_index| {
        id_column
            .and_then(|column_index| table.get_cell(row_index, column_index))
            .map_or_else(|| table.get_row_json(row_index), JsonRef::to_text)
    };
    (0..table.len())
        .filter(|row_index| !is_unchanged(*row_index))
        .map(|row_index| (get_key(row_index).into_owned(), row_index))
        .collect()
}

fn collect_keyed_cells(table: &Table, row_index: usize) -> Vec<(String, Json)> {
    let mut cells = Vec::new();
    table.collect_row_cells(row_index, &mut cells);
    cells
        .into_iter()
        .enumerate()
        .filter_map(|(column_index, cell)| {
            Some((table.get_column_key(column_index).to_owned(), cell?.into()))
        })
        .collect()
}
