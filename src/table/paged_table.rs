//! A table whose rows come from one or more pages.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    column_tree::MAX_COLUMNS,
    row_set::{RowSet, TableSource},
};
use crate::model::{Json, JsonRef, identifier, json::is_number};

/// The number of rows that decide whether a column is numeric.
const NUMERIC_SAMPLE_ROW_COUNT: usize = 50;
/// Suffixes of the columns that describe a row, in order of preference.
const LABEL_SUFFIXES: [&str; 9] = [
    "title",
    "name",
    "displayname",
    "label",
    "subject",
    "summary",
    "email",
    "file",
    "description",
];

/// The rows that one page contributes.
#[derive(Debug, Clone)]
struct TableSegment {
    rows: Arc<RowSet>,
    first_row_index: usize,
    /// The table's column index for each column of `rows`.
    column_indexes: Arc<[usize]>,
}

/// Cloning shares the rows, so a worker can sort a table while pages are appended to it.
#[derive(Debug, Clone, Default)]
pub struct Table {
    pub name: String,
    pub source: TableSource,
    /// The names that the server gave, which may repeat.
    pub columns: Vec<String>,
    /// The column names made unique, for use as JSON keys.
    column_keys: Vec<String>,
    segments: Vec<TableSegment>,
    row_count: usize,
    is_too_wide: bool,
}

impl Table {
    pub fn from_row_set(rows: impl Into<Arc<RowSet>>) -> Self {
        let rows = rows.into();
        let mut table = Self {
            name: rows.name.clone(),
            source: rows.source,
            ..Self::default()
        };
        table.append_rows(rows);
        table
    }

    /// Returns whether `rows` are another page of this table.
    pub fn is_continued_by(&self, rows: &RowSet) -> bool {
        self.name == rows.name && self.source == rows.source
    }

    /// Appends `rows`, matching their columns by name.
    pub fn append_rows(&mut self, rows: Arc<RowSet>) {
        let column_indexes = match self.segments.last() {
            Some(last) if last.rows.columns == rows.columns => last.column_indexes.clone(),
            _ => self.map_columns(&rows.columns),
        };
        let first_row_index = self.row_count;
        self.row_count += rows.len();
        self.is_too_wide |= rows.is_too_wide;
        self.segments.push(TableSegment {
            rows,
            first_row_index,
            column_indexes,
        });
    }

    /// Returns the column index for each of `names`, adding the columns that are new.
    fn map_columns(&mut self, names: &[String]) -> Arc<[usize]> {
        let mut indexes_by_key: HashMap<String, usize> =
            self.column_keys.iter().cloned().zip(0..).collect();
        let mut column_indexes = Vec::with_capacity(names.len());
        for (name, key) in names.iter().zip(generate_unique_keys(names)) {
            let index = *indexes_by_key
                .entry(key.clone())
                .or_insert(self.columns.len());
            if index == self.columns.len() {
                self.columns.push(name.clone());
                self.column_keys.push(key);
            }
            column_indexes.push(index);
        }
        column_indexes.into()
    }

    pub fn len(&self) -> usize {
        self.row_count
    }

    pub fn is_empty(&self) -> bool {
        self.row_count == 0
    }

    /// Returns a warning if some keys of the rows have no column.
    pub fn format_column_limit_warning(&self) -> Option<String> {
        self.is_too_wide
            .then(|| format!("only the first {MAX_COLUMNS} columns are shown; JSON has them all"))
    }

    /// Returns the segment that holds a row, and the row's index in it.
    fn locate_row(&self, row_index: usize) -> (&TableSegment, usize) {
        let segment_count = self
            .segments
            .partition_point(|segment| segment.first_row_index <= row_index);
        let segment = &self.segments[segment_count - 1];
        (segment, row_index - segment.first_row_index)
    }

    pub fn get_cell(&self, row_index: usize, column_index: usize) -> Option<JsonRef<'_>> {
        let (segment, segment_row_index) = self.locate_row(row_index);
        let indexes = &segment.column_indexes;
        let segment_column_index = if indexes.get(column_index) == Some(&column_index) {
            column_index
        } else {
            indexes.iter().position(|index| *index == column_index)?
        };
        segment
            .rows
            .get_cell(segment_row_index, segment_column_index)
    }

    /// Replaces the contents of `cells` with a row's cells, indexed by column.
    pub fn collect_row_cells<'a>(&'a self, row_index: usize, cells: &mut Vec<Option<JsonRef<'a>>>) {
        cells.clear();
        cells.resize(self.columns.len(), None);
        let (segment, segment_row_index) = self.locate_row(row_index);
        segment
            .rows
            .visit_cells(segment_row_index, &mut |column_index, cell| {
                cells[segment.column_indexes[column_index]] = Some(cell);
            });
    }

    /// Returns a row's JSON text, verbatim.
    pub fn get_row_source(&self, row_index: usize) -> &str {
        let (segment, segment_row_index) = self.locate_row(row_index);
        segment.rows.get_row(segment_row_index).get_source()
    }

    /// Returns a row as compact JSON. A row of cells becomes an object.
    pub fn get_row_json(&self, row_index: usize) -> Cow<'_, str> {
        let (segment, segment_row_index) = self.locate_row(row_index);
        segment
            .rows
            .format_row_json(segment_row_index, |column_index| {
                &self.column_keys[segment.column_indexes[column_index]]
            })
    }

    pub fn get_row_value(&self, row_index: usize) -> Json {
        self.get_row_json(row_index).parse().unwrap_or(Json::Null)
    }

    /// Returns a column's name, with a numeric suffix if an earlier column has the same name.
    pub fn get_column_key(&self, column_index: usize) -> &str {
        &self.column_keys[column_index]
    }

    /// Finds a column by its key. An exact match is preferred to one that ignores case.
    pub fn find_column(&self, key: &str) -> Option<usize> {
        let keys = &self.column_keys;
        keys.iter()
            .position(|column_key| column_key == key)
            .or_else(|| {
                keys.iter()
                    .position(|column_key| column_key.eq_ignore_ascii_case(key))
            })
    }

    /// Finds the column that identifies a row: the first that is named like an ID, else a key or
    /// name.
    pub fn find_id_column(&self) -> Option<usize> {
        self.find_column("id")
            .or_else(|| {
                self.columns
                    .iter()
                    .position(|name| identifier::is_identifier(name))
            })
            .or_else(|| {
                ["key", "name", "uri"]
                    .into_iter()
                    .find_map(|key| self.find_column(key))
            })
    }

    /// Finds the column that describes a row to a person, other than `excluded_index`.
    pub fn find_label_column(&self, excluded_index: usize) -> Option<usize> {
        let mut candidates = (0..self.columns.len()).filter(|index| *index != excluded_index);
        for suffix in LABEL_SUFFIXES {
            let has_suffix =
                |index: &usize| identifier::normalize_name(&self.columns[*index]).ends_with(suffix);
            if let Some(index) = candidates.clone().find(has_suffix) {
                return Some(index);
            }
        }
        if self.is_empty() {
            return None;
        }
        candidates.find(|index| self.get_cell(0, *index).and_then(JsonRef::as_str).is_some())
    }

    /// Returns whether the column's first non-empty cells are all numbers or numeric strings.
    pub fn is_numeric_column(&self, column_index: usize) -> bool {
        let mut cells = (0..self.row_count.min(NUMERIC_SAMPLE_ROW_COUNT))
            .filter_map(|row_index| self.get_cell(row_index, column_index))
            .filter(|cell| !cell.is_null() && cell.get_source() != "\"\"")
            .peekable();
        cells.peek().is_some() && cells.all(|cell| is_number(&cell.get_preview(16)))
    }
}

/// Returns `names` with `_2`, `_3` and so on appended to the repetitions.
fn generate_unique_keys(names: &[String]) -> Vec<String> {
    let mut reserved_keys: HashSet<String> = names.iter().cloned().collect();
    let mut last_suffixes: HashMap<&str, usize> = HashMap::new();
    let mut keys = Vec::with_capacity(names.len());
    for name in names {
        let suffix = last_suffixes.entry(name).or_default();
        let key = loop {
            *suffix += 1;
            if *suffix == 1 {
                break name.clone();
            }
            let key = format!("{name}_{suffix}");
            if reserved_keys.insert(key.clone()) {
                break key;
            }
        };
        keys.push(key);
    }
    keys
}
