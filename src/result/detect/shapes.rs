//! JSON tables that are not an array of objects: rows of cells with a separate header, an object
//! keyed by ID, and parallel arrays.

use std::collections::HashSet;

use super::{
    findings::{Ancestor, join_path},
    hints::is_plural,
    markup::has_digit,
    ranking::{is_metadata_key, is_row_key},
};
use crate::{
    model::{
        JsonKind, JsonRef, SharedJson, identifier,
        json::{is_number, write_quoted_string},
    },
    table::{RowSet, TableBuilder, TableSource},
};

const HEADER_KEYS: [&str; 6] = [
    "columns",
    "columnnames",
    "fields",
    "headers",
    "header",
    "cols",
];
/// Keys under which a column descriptor has the column's name.
const COLUMN_NAME_KEYS: [&str; 7] = [
    "name",
    "Name",
    "ColumnName",
    "columnName",
    "column_name",
    "text",
    "label",
];
const MAX_HEADER_DEPTH: usize = 3;
/// Keys that name the roles of like objects in one record, and are not IDs.
const ROLE_KEYS: [&str; 20] = [
    "source", "target", "before", "after", "old", "new", "from", "to", "request", "response",
    "min", "max", "start", "end", "input", "output", "current", "previous", "base", "head",
];
/// The number of members or rows that are inspected to recognize a shape.
const SAMPLE_SIZE: usize = 50;

/// The column names of rows that are arrays, and the path of the list that they come from.
pub(super) struct Header {
    pub(super) names: Vec<String>,
    pub(super) path: String,
}

/// Finds the list that names `width` columns, in or below the objects that enclose the rows.
pub(super) fn find_header(ancestors: &[Ancestor], width: Option<usize>) -> Option<Header> {
    let parent = ancestors.last()?;
    for (key, value) in parent.object.as_json_ref().iter_members() {
        if is_header_key(&key)
            && let Some(names) = parse_column_names(value)
        {
            return Some(Header {
                names,
                path: parent.get_member_path(&key),
            });
        }
    }
    ancestors
        .iter()
        .rev()
        .take(MAX_HEADER_DEPTH)
        .find_map(|ancestor| {
            find_nested_header(
                ancestor.object.as_json_ref(),
                &ancestor.path,
                width?,
                MAX_HEADER_DEPTH,
            )
        })
}

fn find_nested_header(
    object: JsonRef<'_>,
    path: &str,
    width: usize,
    max_depth: usize,
) -> Option<Header> {
    object
        .iter_members()
        .take(SAMPLE_SIZE)
        .find_map(|(key, value)| {
            let path = join_path(path, &key);
            if value.get_kind() == JsonKind::Object && max_depth > 1 {
                return find_nested_header(value, &path, width, max_depth - 1);
            }
            let first_item = value.iter_items().next()?;
            let has_descriptors = first_item
                .iter_members()
                .any(|(key, _)| key.to_lowercase().contains("type"));
            if !is_header_key(&key) && !has_descriptors
                || value.iter_items().take(width + 1).count() != width
            {
                return None;
            }
            Some(Header {
                names: parse_column_names(value)?,
                path,
            })
        })
}

fn is_header_key(key: &str) -> bool {
    HEADER_KEYS.contains(&identifier::normalize_name(key).as_str())
}

fn parse_column_names(list: JsonRef<'_>) -> Option<Vec<String>> {
    if list.get_kind() != JsonKind::Array {
        return None;
    }
    let parse_name = |column: JsonRef<'_>| match column.as_str() {
        Some(name) => Some(name.into_owned()),
        None => COLUMN_NAME_KEYS
            .iter()
            .find_map(|key| column.get_string(key)),
    };
    list.iter_items().map(parse_name).collect()
}

/// Returns the first row as column names, if it is all text above a column of numbers.
pub(super) fn parse_header_row(array: JsonRef<'_>) -> Option<Vec<String>> {
    let mut rows = array.iter_items();
    let names: Vec<String> = rows
        .next()?
        .iter_items()
        .map(|cell| Some(cell.as_str()?.into_owned()))
        .collect::<Option<_>>()?;
    let is_name = |name: &String| name.starts_with(char::is_alphabetic) && !has_digit(name);
    if !names.iter().all(is_name) || names.iter().collect::<HashSet<_>>().len() < names.len() {
        return None;
    }
    let sample: Vec<JsonRef> = rows.take(SAMPLE_SIZE).collect();
    let is_numeric = |index: usize| {
        let mut cells = sample
            .iter()
            .filter_map(|row| row.iter_items().nth(index))
            .peekable();
        cells.peek().is_some() && cells.all(|cell| is_number(&cell.get_preview(16)))
    };
    (!sample.is_empty() && (0..names.len().min(SAMPLE_SIZE)).any(is_numeric)).then_some(names)
}

/// Returns the value of an object that has exactly one member.
fn get_only_member(object: JsonRef<'_>) -> Option<JsonRef<'_>> {
    let mut members = object.iter_members();
    let (_, value) = members.next()?;
    members.next().is_none().then_some(value)
}

/// Converts rows of the form `{"cells": [{"value": 1}, …]}`, if a header names their cells.
pub(super) fn build_wrapped_rows(
    array: JsonRef<'_>,
    path: &str,
    ancestors: &[Ancestor],
) -> Option<(RowSet, String)> {
    let first_cells = get_only_member(array.iter_items().next()?)?;
    get_only_member(first_cells.iter_items().next()?)?;
    let width = first_cells.iter_items().count();
    let header =
        find_header(ancestors, Some(width)).filter(|header| header.names.len() == width)?;
    let mut builder = TableBuilder::new(path, TableSource::Content).with_columns(header.names);
    for row in array.iter_items() {
        let cells = get_only_member(row).filter(|cells| cells.get_kind() == JsonKind::Array)?;
        builder.push_json_row(
            cells
                .iter_items()
                .map(|cell| get_only_member(cell).unwrap_or(cell).get_source()),
        );
    }
    Some((builder.build().ok()?, header.path))
}

/// Converts `{"a1": {…}, "b2": {…}}` to rows, with the keys in the first column.
pub(super) fn build_keyed_rows(
    object: JsonRef<'_>,
    path: &str,
    min_row_count: usize,
) -> Option<RowSet> {
    let (_, first_record) = object.iter_members().next()?;
    if !is_flat_record(first_record) {
        return None;
    }
    let first_keys: HashSet<_> = first_record.iter_members().map(|(key, _)| key).collect();
    let mut row_count = 0;
    for (key, record) in object.iter_members().take(SAMPLE_SIZE) {
        let shared_count = record
            .iter_members()
            .filter(|(key, _)| first_keys.contains(key))
            .count();
        let key_count = record.iter_members().count().min(first_keys.len());
        if shared_count * 2 <= key_count || ROLE_KEYS.contains(&&*key) {
            return None;
        }
        row_count += 1;
    }
    // One member is a row only if its key is evidently an ID.
    let has_id_key = object
        .iter_members()
        .next()
        .is_some_and(|(key, _)| has_digit(&key) && key.len() > 3);
    if row_count < min_row_count && !has_id_key {
        return None;
    }
    let key_column = identifier::generate_numbered_names("key", '_')
        .find(|name| !first_keys.contains(name.as_str()))?;
    let mut json = vec![b'['];
    for (key, record) in object.iter_members() {
        let members = record.get_source().strip_prefix('{')?;
        if json.len() > 1 {
            json.push(b',');
        }
        json.push(b'{');
        write_quoted_string(&mut json, &key_column);
        json.push(b':');
        write_quoted_string(&mut json, &key);
        if record.iter_members().next().is_some() {
            json.push(b',');
        }
        json.extend_from_slice(members.as_bytes());
    }
    json.push(b']');
    let array = SharedJson::parse(String::from_utf8(json).ok()?).ok()?;
    Some(RowSet::new(path, &array, None))
}

/// Returns whether `value` is an object with scalar fields that does not wrap rows of its own.
fn is_flat_record(value: JsonRef<'_>) -> bool {
    let mut members = value.iter_members().take(SAMPLE_SIZE);
    members.clone().any(|(_, member)| member.is_scalar())
        && !members.any(|(key, member)| member.get_kind() == JsonKind::Array && is_row_key(&key))
}

/// A table that was assembled from the members of one object.
pub(super) struct ColumnarTable {
    pub(super) rows: RowSet,
    /// The keys of the members that became columns.
    pub(super) keys: Vec<String>,
}

/// Converts `{"time": [1, 2], "value": [3, 4]}` to rows.
pub(super) fn build_columnar_rows(
    object: JsonRef<'_>,
    path: &str,
    is_expected: bool,
) -> Option<ColumnarTable> {
    let mut lists = Vec::new();
    for (key, value) in object.iter_members().take(SAMPLE_SIZE * 4) {
        let list = unwrap_batch(value);
        let Some(first_cell) = iter_cells(list).next() else {
            continue;
        };
        if is_header_key(&key) || !first_cell.is_scalar() && is_row_key(&key) {
            return None;
        }
        if !is_metadata_key(&key) {
            lists.push((key.into_owned(), list, first_cell));
        }
    }
    let list_count = lists.len();
    if lists
        .iter()
        .filter(|(.., first_cell)| first_cell.is_scalar())
        .count()
        < 2
    {
        return None;
    }
    let row_count = iter_cells(lists[0].1).count();
    lists.retain(|(_, list, _)| iter_cells(*list).count() == row_count);
    // Two lists of names may have one length by chance.
    let has_evidence = row_count > 1
        && lists.iter().any(|(key, _, first_cell)| {
            let is_plural_key = identifier::split_words(key)
                .last()
                .is_some_and(|word| is_plural(word));
            first_cell.get_kind() == JsonKind::Number
                || identifier::is_identifier(key)
                || !is_plural_key && !key.ends_with("ed")
        });
    let is_evident = has_evidence || lists.len() >= 3 || is_expected;
    if lists.len() < 2 || lists.len() * 3 < list_count * 2 || !is_evident {
        return None;
    }
    let keys: Vec<String> = lists.iter().map(|(key, ..)| key.clone()).collect();
    let mut builder = TableBuilder::new(path, TableSource::Content).with_columns(keys.clone());
    let mut columns: Vec<_> = lists.iter().map(|(_, list, _)| iter_cells(*list)).collect();
    for _ in 0..row_count {
        builder.push_json_row(
            columns
                .iter_mut()
                .filter_map(Iterator::next)
                .map(JsonRef::get_source),
        );
    }
    Some(ColumnarTable {
        rows: builder.build().ok()?,
        keys,
    })
}

/// Unwraps `[[…]]`, the result of a batch of one query.
fn unwrap_batch(value: JsonRef<'_>) -> JsonRef<'_> {
    let mut items = value.iter_items();
    match items.next() {
        Some(inner) if inner.get_kind() == JsonKind::Array && items.next().is_none() => inner,
        _ => value,
    }
}

/// Iterates over an array, or over an object with the keys `"0"`, `"1"` and so on.
fn iter_cells(list: JsonRef<'_>) -> impl Iterator<Item = JsonRef<'_>> {
    let is_indexed = list
        .iter_members()
        .take(SAMPLE_SIZE)
        .enumerate()
        .all(|(index, (key, _))| key.parse() == Ok(index));
    let members = list
        .iter_members()
        .take_while(move |_| is_indexed)
        .map(|(_, cell)| cell);
    list.iter_items().chain(members)
}
