//! Finds the tables in a JSON value, including those in JSON that a string contains.

use super::{
    findings::{Ancestor, Findings, TableCandidate, TextField, join_path},
    hints::{Hints, ToolKind, is_plural},
    ranking::{can_be_primary, is_envelope, is_record, is_row_key, rank_tables},
    shapes::{
        build_columnar_rows, build_keyed_rows, build_wrapped_rows, find_header, parse_header_row,
    },
};
use crate::{
    model::{JsonKind, JsonRef, SharedJson},
    table::{RowKind, RowSet},
};

const MAX_DEPTH: usize = 32;
const MAX_TABLES: usize = 32;
const MAX_TEXT_FIELDS: usize = 32;
/// The number of bytes of a string that are inspected for signs of a text format.
const TEXT_PREVIEW_BYTES: usize = 4096;

/// Parses the JSON object or array that a string contains.
pub(crate) fn parse_embedded_json(string: JsonRef<'_>) -> Option<SharedJson> {
    if string.get_kind() != JsonKind::String
        || !string.get_preview(16).trim_start().starts_with(['[', '{'])
    {
        return None;
    }
    SharedJson::parse(string.to_text()).ok()
}

/// Finds and ranks the tables in `value`, which is located at `path` inside `ancestors`.
pub(super) fn find_tables(
    value: SharedJson,
    hints: &Hints<'_>,
    path: &str,
    ancestors: &[Ancestor],
) -> Findings {
    let mut collector = TableCollector {
        hints,
        root_size: value.as_json_ref().get_source().len(),
        ancestors: ancestors.to_vec(),
        header_paths: Vec::new(),
        tables: Vec::new(),
        text_fields: Vec::new(),
    };
    collector.visit_value(&value, path, 0);
    let TableCollector {
        mut tables,
        text_fields,
        header_paths,
        ..
    } = collector;
    tables.retain(|table| !header_paths.contains(&table.rows.name));
    rank_tables(&mut tables, hints);
    Findings {
        data: Some(value),
        tables,
        text_fields,
        ..Findings::default()
    }
}

struct TableCollector<'a> {
    hints: &'a Hints<'a>,
    root_size: usize,
    /// The objects that enclose the value being visited.
    ancestors: Vec<Ancestor>,
    /// The lists that name the columns of another table.
    header_paths: Vec<String>,
    tables: Vec<TableCandidate>,
    text_fields: Vec<TextField>,
}

impl TableCollector<'_> {
    fn visit_value(&mut self, value: &SharedJson, path: &str, depth: usize) {
        if depth > MAX_DEPTH || self.tables.len() >= MAX_TABLES {
            return;
        }
        match value.as_json_ref().get_kind() {
            JsonKind::String => match parse_embedded_json(value.as_json_ref()) {
                Some(inner) => self.visit_value(&inner, path, depth + 1),
                None => self.add_text_field(value, value.as_json_ref(), path),
            },
            JsonKind::Array => self.visit_array(value, path, depth),
            JsonKind::Object => self.visit_object(value, path, depth),
            JsonKind::Null | JsonKind::Bool | JsonKind::Number => {}
        }
    }

    /// Records `value` for a later search, if its string `sample` has several lines or any markup.
    fn add_text_field(&mut self, value: &SharedJson, sample: JsonRef<'_>, path: &str) {
        let source = sample.get_source();
        let preview = &source[..source.floor_char_boundary(TEXT_PREVIEW_BYTES)];
        let has_structure = preview.contains("\\n")
            || preview.contains(['[', '{', '<'])
            || self.is_previous_table(path);
        if has_structure && self.text_fields.len() < MAX_TEXT_FIELDS {
            self.text_fields.push(TextField {
                path: path.to_owned(),
                value: value.clone(),
                ancestors: self.ancestors.clone(),
            });
        }
    }

    fn is_previous_table(&self, path: &str) -> bool {
        self.hints
            .layout
            .is_some_and(|layout| layout.table_name == path)
    }

    fn visit_object(&mut self, value: &SharedJson, path: &str, depth: usize) {
        let object = value.as_json_ref();
        let is_expected = self.is_previous_table(path);
        self.ancestors.push(Ancestor {
            path: path.to_owned(),
            object: value.clone(),
        });
        let min_row_count = if is_expected
            || self.hints.is_list_tool()
                && !path.is_empty()
                && is_plural(path)
                && !path.contains('.')
        {
            1
        } else {
            2
        };
        let mut column_keys = Vec::new();
        if let Some(columnar) = build_columnar_rows(object, path, is_expected) {
            let mut table = TableCandidate::new(columnar.rows, &self.ancestors);
            table.source_paths = columnar
                .keys
                .iter()
                .map(|key| join_path(path, key))
                .collect();
            self.add_assembled_table(table, object);
            column_keys = columnar.keys;
        } else if let Some(rows) = build_keyed_rows(object, path, min_row_count) {
            let table = TableCandidate::new(rows, &self.ancestors[..self.ancestors.len() - 1]);
            if self.add_assembled_table(table, object) {
                self.ancestors.pop();
                return;
            }
        }
        for (key, member) in object.iter_members() {
            let can_hold_table = !member.is_scalar() || member.get_kind() == JsonKind::String;
            if can_hold_table && !column_keys.iter().any(|column_key| *column_key == key) {
                self.visit_value(
                    &value.share_value(member),
                    &join_path(path, &key),
                    depth + 1,
                );
            }
        }
        self.ancestors.pop();
    }

    /// Adds a table that was assembled from `object`, and returns whether it can be the result.
    ///
    /// Settings and statistics have these shapes too, so the object must be most of the value.
    fn add_assembled_table(&mut self, mut table: TableCandidate, object: JsonRef<'_>) -> bool {
        let path = &table.rows.name;
        let has_only_columns = object.iter_members().count() == table.source_paths.len();
        let is_bulk =
            has_only_columns || object.get_source().len() * 2 > self.root_size || is_row_key(path);
        let is_primary = self.is_previous_table(path)
            || is_bulk
                && !is_record(object)
                && self.hints.tool_kind != ToolKind::Document
                && can_be_primary(&table, self.hints);
        table.is_primary = is_primary;
        if is_bulk || is_primary || !table.source_paths.is_empty() {
            self.tables.push(table);
        }
        is_primary
    }

    fn visit_array(&mut self, array: &SharedJson, path: &str, depth: usize) {
        if self.visit_metadata_pair(array, path, depth) {
            return;
        }
        let mut table = TableCandidate::new(self.build_rows(array, path), &self.ancestors);
        table.is_primary = can_be_primary(&table, self.hints);
        let rows = &table.rows;
        let first_row = rows.iter_rows().next().map(|row| array.share_value(row));
        let is_single_object = rows.len() == 1 && rows.get_kind() == RowKind::Objects;
        let table_index = self.tables.len();
        let is_kept = table.is_primary || !rows.is_empty() && rows.get_kind() != RowKind::Values;
        if is_kept {
            self.tables.push(table);
        }
        match first_row {
            Some(item) if is_single_object => {
                self.visit_single_item(&item, path, table_index, depth);
            }
            Some(item) if is_kept && item.as_json_ref().get_kind() == JsonKind::String => {
                // The first string may be an introduction to the others.
                let sample = array
                    .as_json_ref()
                    .iter_items()
                    .nth(1)
                    .unwrap_or(item.as_json_ref());
                self.add_text_field(array, sample, path);
            }
            _ => {}
        }
    }

    /// Visits `[{metadata}, [rows]]`, and returns whether `array` has that form.
    fn visit_metadata_pair(&mut self, array: &SharedJson, path: &str, depth: usize) -> bool {
        let mut items = array.iter_items();
        let Some(object) = items
            .next()
            .filter(|item| item.as_json_ref().get_kind() == JsonKind::Object)
        else {
            return false;
        };
        let rows = items
            .next()
            .filter(|item| item.as_json_ref().get_kind() == JsonKind::Array);
        let Some(rows) = rows.filter(|_| items.next().is_none()) else {
            return false;
        };
        self.ancestors.push(Ancestor {
            path: join_path(path, "0"),
            object,
        });
        self.visit_value(&rows, &join_path(path, "1"), depth + 1);
        self.ancestors.pop();
        true
    }

    fn build_rows(&mut self, array: &SharedJson, path: &str) -> RowSet {
        if let Some((rows, header_path)) =
            build_wrapped_rows(array.as_json_ref(), path, &self.ancestors)
        {
            self.header_paths.push(header_path);
            return rows;
        }
        let first_row = array.as_json_ref().iter_items().next();
        let can_have_header =
            first_row.map_or_else(|| is_row_key(path), |row| row.get_kind() == JsonKind::Array);
        if !can_have_header {
            return RowSet::new(path, array, None);
        }
        let width = first_row.map(|row| row.iter_items().count());
        if let Some(header) =
            find_header(&self.ancestors, width).filter(|header| header.path != path)
        {
            self.header_paths.push(header.path);
            return RowSet::new(path, array, Some(header.names));
        }
        let previous_columns = self
            .hints
            .layout
            .map(|layout| &layout.columns)
            .filter(|_| self.is_previous_table(path));
        if let Some(names) = parse_header_row(array.as_json_ref())
            && previous_columns.is_none_or(|columns| names.starts_with(columns))
        {
            let mut rows = RowSet::new(path, array, Some(names));
            rows.remove_rows(&[0]);
            return rows;
        }
        RowSet::new(
            path,
            array,
            previous_columns.filter(|_| first_row.is_some()).cloned(),
        )
    }

    /// An array of one object is either a table of one row, or an envelope around the real rows.
    fn visit_single_item(
        &mut self,
        item: &SharedJson,
        array_path: &str,
        table_index: usize,
        depth: usize,
    ) {
        let first_inner_index = self.tables.len();
        let first_field_index = self.text_fields.len();
        self.visit_value(item, &join_path(array_path, "0"), depth + 1);
        let mut has_payload = false;
        for mut inner in self.tables.split_off(first_inner_index) {
            let has_records = inner.rows.get_kind() != RowKind::Values;
            inner.is_primary =
                has_records && is_envelope(item.as_json_ref(), array_path, &inner, self.hints);
            has_payload |= inner.is_primary;
            if inner.is_primary || has_records && !inner.rows.is_empty() {
                self.tables.push(inner);
            }
        }
        if has_payload {
            self.tables[table_index].is_primary = false;
        }
        // The text of a search hit is one cell, even if it quotes a table.
        let object = item.as_json_ref();
        let is_output = object.get("stdout").or(object.get("output")).is_some()
            || object.get_string("type").as_deref() == Some("text");
        if !is_output {
            self.text_fields.truncate(first_field_index);
        }
    }
}
