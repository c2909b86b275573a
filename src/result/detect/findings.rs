//! The outcome of detection.

use crate::{
    model::SharedJson,
    result::options::{ParseNotice, TextFormat},
    table::RowSet,
};

#[derive(Default)]
pub(crate) struct Findings {
    /// The JSON value that the tables are in, if they are in one.
    pub(crate) data: Option<SharedJson>,
    /// The tables, most likely first.
    pub(crate) tables: Vec<TableCandidate>,
    pub(crate) format: Option<TextFormat>,
    pub(crate) surrounding_text: String,
    pub(crate) notices: Vec<ParseNotice>,
    /// The strings in `data` that may contain a table in a text format.
    pub(super) text_fields: Vec<TextField>,
}

impl Findings {
    pub(crate) fn get_primary_table(&self) -> Option<&TableCandidate> {
        self.tables.first().filter(|table| table.is_primary)
    }
}

pub(crate) struct TableCandidate {
    pub(crate) rows: RowSet,
    /// Whether the table is the result, as opposed to a detail of one record or document.
    pub(crate) is_primary: bool,
    /// The objects that enclose the rows, outermost first.
    pub(crate) ancestors: Vec<Ancestor>,
    /// The paths of the values that the rows were assembled from, if that is not `rows.name`.
    pub(crate) source_paths: Vec<String>,
}

impl TableCandidate {
    pub(super) fn new(rows: RowSet, ancestors: &[Ancestor]) -> Self {
        Self {
            rows,
            is_primary: true,
            ancestors: ancestors.to_vec(),
            source_paths: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Ancestor {
    pub(crate) path: String,
    pub(crate) object: SharedJson,
}

impl Ancestor {
    pub(crate) fn get_member_path(&self, key: &str) -> String {
        join_path(&self.path, key)
    }
}

pub(super) struct TextField {
    pub(super) path: String,
    /// A JSON string, or an array of strings.
    pub(super) value: SharedJson,
    pub(super) ancestors: Vec<Ancestor>,
}

pub(super) fn join_path(parent: &str, child: &str) -> String {
    if parent.is_empty() || child.is_empty() {
        [parent, child].concat()
    } else {
        format!("{parent}.{child}")
    }
}
