//! Row filters, and the syntax that users type them in.

use std::{
    cmp::Ordering::{self, Equal, Greater, Less},
    collections::BTreeMap,
};

use regex::{Regex, RegexBuilder};

use super::{
    paged_table::Table,
    sort_key::{SortKey, get_cell_text},
};
use crate::model::JsonRef;

const NOT_EQUAL: &[Ordering] = &[Less, Greater];
/// Comparison operators and the orderings that they accept. Longer operators come first.
const OPERATORS: [(&str, &[Ordering]); 6] = [
    ("!=", NOT_EQUAL),
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("=", &[Equal]),
    (">", &[Greater]),
    ("<", &[Less]),
];

#[derive(Debug, Clone)]
pub enum RowFilter {
    /// The cell in `column`, or any cell if that is `None`, matches `pattern`.
    Contains {
        column: Option<usize>,
        pattern: Regex,
    },
    /// The cell's text is exactly `value`. `None` matches null and a missing cell.
    Equals {
        column: usize,
        value: Option<String>,
    },
    /// Comparing the cell with `value` gives one of `accepted_orderings`.
    Compares {
        column: usize,
        value: String,
        accepted_orderings: &'static [Ordering],
    },
    /// At least one of the filters matches.
    Any(Vec<RowFilter>),
}

impl RowFilter {
    /// Parses `text`, `column~text`, or a comparison such as `column=value` or `column>=5`.
    pub fn parse(input: &str, table: &Table) -> Option<Self> {
        let split_operands = |operator: &str| {
            let (name, value) = input.split_once(operator)?;
            Some((table.find_column(name.trim())?, value.trim()))
        };
        for (operator, accepted_orderings) in OPERATORS {
            if let Some((column, value)) = split_operands(operator) {
                return Some(Self::Compares {
                    column,
                    value: value.to_owned(),
                    accepted_orderings,
                });
            }
        }
        let (column, text) = match split_operands("~") {
            Some((column, text)) => (Some(column), text),
            None => (None, input),
        };
        let pattern = Self::compile_search_pattern(text)?;
        Some(Self::Contains { column, pattern })
    }

    /// Adapts the filter to a table that displays coded values by name.
    ///
    /// `get_names` returns the names of a column's values, keyed by code.
    #[must_use]
    pub fn with_value_names<'a>(
        mut self,
        table: &Table,
        get_names: impl Fn(&str) -> Option<&'a BTreeMap<String, String>>,
    ) -> Self {
        let iter_names = |column: usize| {
            get_names(table.get_column_key(column))
                .into_iter()
                .flatten()
        };
        match &mut self {
            Self::Compares { column, value, .. } => {
                if let Some((code, _)) =
                    iter_names(*column).find(|(_, name)| name.eq_ignore_ascii_case(value))
                {
                    value.clone_from(code);
                }
                self
            }
            Self::Contains { column, pattern } => {
                let columns = column.map_or(0..table.columns.len(), |column| column..column + 1);
                let mut filters = Vec::new();
                for column in columns {
                    for (code, _) in iter_names(column).filter(|(_, name)| pattern.is_match(name)) {
                        filters.push(Self::Equals {
                            column,
                            value: Some(code.clone()),
                        });
                    }
                }
                filters.push(self);
                Self::Any(filters)
            }
            Self::Equals { .. } | Self::Any(_) => self,
        }
    }

    /// Compiles a case-insensitive search for the literal `text`. Returns `None` if it is empty.
    pub fn compile_search_pattern(text: &str) -> Option<Regex> {
        if text.is_empty() {
            return None;
        }
        RegexBuilder::new(&regex::escape(text))
            .case_insensitive(true)
            .build()
            .ok()
    }

    /// `cells` is a buffer that is reused between rows.
    pub(super) fn matches_row<'a>(
        &self,
        table: &'a Table,
        row_index: usize,
        cells: &mut Vec<Option<JsonRef<'a>>>,
    ) -> bool {
        match self {
            Self::Contains {
                column: Some(column),
                pattern,
            } => table
                .get_cell(row_index, *column)
                .is_some_and(|cell| pattern.is_match(&cell.to_text())),
            Self::Contains {
                column: None,
                pattern,
            } => {
                // Without escapes, no cell can match unless the row's source does.
                let source = table.get_row_source(row_index);
                if !pattern.is_match(source) && !source.contains('\\') {
                    return false;
                }
                table.collect_row_cells(row_index, cells);
                cells
                    .iter()
                    .flatten()
                    .any(|cell| pattern.is_match(&cell.to_text()))
            }
            Self::Any(filters) => filters
                .iter()
                .any(|filter| filter.matches_row(table, row_index, cells)),
            Self::Equals { column, value } => {
                get_cell_text(table.get_cell(row_index, *column)).as_deref() == value.as_deref()
            }
            Self::Compares {
                column,
                value,
                accepted_orderings,
            } => {
                let cell_key = SortKey::from_cell(table.get_cell(row_index, *column));
                let value_key = SortKey::from_text(value.into());
                let is_comparable = cell_key.get_type_rank() == value_key.get_type_rank();
                (is_comparable || *accepted_orderings == NOT_EQUAL)
                    && accepted_orderings.contains(&cell_key.compare(&value_key))
            }
        }
    }
}
