//! Decides which of the tables in a JSON value is the result.
//!
//! The decision rests on names and counts beside the rows, so that it is the same for one row as
//! for many.

use std::cmp::Reverse;

use super::{
    findings::{Ancestor, TableCandidate, TextField},
    hints::{Hints, is_plural},
};
use crate::{
    model::{JsonKind, JsonRef, identifier, result_path::get_last_segment},
    result::options::TextFormat,
    table::RowKind,
};

/// Generic names for the rows of a result.
const ROW_KEYS: [&str; 14] = [
    "rows", "items", "results", "result", "data", "records", "entries", "values", "value", "nodes",
    "edges", "hits", "matches", "list",
];
/// Names for the rows of a query, which no record uses for its own children.
const RESULT_SET_KEYS: [&str; 6] = ["rows", "results", "result", "records", "hits", "recordset"];
/// Names of lists that describe the result, and are never the result themselves.
const METADATA_KEYS: [&str; 8] = [
    "warnings",
    "errors",
    "columntypes",
    "types",
    "tags",
    "keywords",
    "required",
    "notices",
];
/// Names of lists, or of their parents, that accompany the result if there is another list.
const AUXILIARY_KEYS: [&str; 20] = [
    "facets",
    "aggregations",
    "filters",
    "sort",
    "meta",
    "metadata",
    "included",
    "includes",
    "links",
    "suggestions",
    "related",
    "columns",
    "fields",
    "schema",
    "errors",
    "warnings",
    "pagination",
    "breadcrumbs",
    "summary",
    "stats",
];
/// The last word of a key whose value identifies a record.
const IDENTITY_WORDS: [&str; 10] = [
    "id", "uuid", "name", "title", "key", "number", "no", "slug", "sku", "url",
];
const COUNT_WORDS: [&str; 5] = ["total", "count", "num", "returned", "found"];
/// Words in the keys that an envelope has beside its payload.
const ENVELOPE_WORDS: [&str; 12] = [
    "total",
    "count",
    "status",
    "success",
    "ok",
    "error",
    "page",
    "cursor",
    "more",
    "next",
    "query",
    "truncated",
];
/// Keys whose string is the output of the tool.
const OUTPUT_KEYS: [&str; 12] = [
    "result", "results", "output", "stdout", "data", "text", "content", "response", "csv", "table",
    "rows", "body",
];

const PREVIOUS_TABLE_BONUS: i32 = 1000;
const TOOL_NAME_BONUS: i32 = 40;
const ROW_KEY_BONUS: i32 = 30;
const COUNT_BONUS: i32 = 25;
const BULK_BONUS: i32 = 4;
const AUXILIARY_PENALTY: i32 = 50;
const EMPTY_PENALTY: i32 = 10;
const SCALAR_ROWS_PENALTY: i32 = 8;
/// A table is the bulk of the result if it has this many times the rows of every other.
const BULK_FACTOR: usize = 5;

fn get_last_key(path: &str) -> String {
    identifier::normalize_name(get_last_segment(path))
}

pub(super) fn is_row_key(path: &str) -> bool {
    ROW_KEYS.contains(&get_last_key(path).as_str())
}

pub(super) fn is_metadata_key(path: &str) -> bool {
    METADATA_KEYS.contains(&get_last_key(path).as_str())
}

/// Returns whether an object describes one thing with an identity, as opposed to wrapping a result.
pub(super) fn is_record(object: JsonRef<'_>) -> bool {
    object.iter_members().any(|(key, value)| {
        matches!(&*key, "id" | "uuid" | "name" | "title" | "key") && value.is_scalar()
    })
}

/// Like [`is_record`], but for an item of an array, where `order_id` identifies too.
fn is_identified_item(object: JsonRef<'_>) -> bool {
    object.iter_members().any(|(key, value)| {
        let words = identifier::split_words(&key);
        value.is_scalar()
            && words
                .last()
                .is_some_and(|word| IDENTITY_WORDS.contains(&word.as_str()))
            && !words
                .iter()
                .any(|word| ["statement", "query", "request", "job"].contains(&word.as_str()))
    })
}

fn is_inside_record(ancestors: &[Ancestor]) -> bool {
    ancestors
        .iter()
        .any(|ancestor| is_record(ancestor.object.as_json_ref()))
}

/// Returns whether a table can be the result, as opposed to metadata or a detail of one record.
pub(super) fn can_be_primary(table: &TableCandidate, hints: &Hints<'_>) -> bool {
    let rows = &table.rows;
    if is_previous_table(table, hints) || is_requested_by_name(&rows.name, hints) {
        return true;
    }
    let has_records = rows.get_kind() != RowKind::Values && !rows.is_empty();
    if is_metadata_key(&rows.name) && (!has_records || get_last_key(&rows.name) == "warnings") {
        return false;
    }
    !is_inside_record(&table.ancestors)
        || is_row_key(&rows.name) && get_last_key(&rows.name) != "value"
        || has_records && hints.is_list_tool() && is_most_of_parent(table)
}

fn is_most_of_parent(table: &TableCandidate) -> bool {
    let size = table.rows.get_array().as_json_ref().get_source().len();
    table
        .ancestors
        .last()
        .is_none_or(|parent| size * 2 > parent.object.as_json_ref().get_source().len())
}

/// Returns whether `item`, the only item of the array at `array_path`, merely wraps `inner`.
pub(super) fn is_envelope(
    item: JsonRef<'_>,
    array_path: &str,
    inner: &TableCandidate,
    hints: &Hints<'_>,
) -> bool {
    if let Some(layout) = hints.layout {
        return layout.table_name == inner.rows.name;
    }
    let has_header = inner.rows.get_kind() == RowKind::Arrays
        && inner.rows.columns.first().is_some_and(|name| name != "1");
    if has_header && is_row_key(&inner.rows.name) {
        return true;
    }
    if !inner.is_primary
        || is_identified_item(item)
        || is_named_by_tool(array_path, hints) && !is_row_key(array_path)
    {
        return false;
    }
    let array_source = inner.rows.get_array().as_json_ref().get_source();
    let is_in_string = !item
        .get_source()
        .as_bytes()
        .as_ptr_range()
        .contains(&array_source.as_ptr());
    let has_only_envelope_fields = item
        .iter_members()
        .filter(|(_, value)| value.is_scalar())
        .all(|(key, _)| {
            identifier::split_words(&key)
                .iter()
                .any(|word| ENVELOPE_WORDS.contains(&word.as_str()))
        });
    let is_generic_array = array_path.is_empty() || is_row_key(array_path);
    RESULT_SET_KEYS.contains(&get_last_key(&inner.rows.name).as_str())
        || has_header
        || is_in_string && !inner.rows.is_empty() && inner.source_paths.is_empty()
        || is_generic_array
            && has_only_envelope_fields
            && (is_row_key(&inner.rows.name) || is_named_by_tool(&inner.rows.name, hints))
}

/// Returns whether a string is the tool's output, as opposed to one property of a record.
pub(super) fn is_text_output(field: &TextField, format: Option<TextFormat>) -> bool {
    let has_output_key =
        field.path.is_empty() || OUTPUT_KEYS.contains(&get_last_key(&field.path).as_str());
    let size = field.value.as_json_ref().get_source().len();
    let is_bulk = field
        .ancestors
        .first()
        .is_none_or(|root| size * 2 > root.object.as_json_ref().get_source().len());
    let is_evident = match format {
        Some(TextFormat::Lines) => has_output_key && is_bulk,
        _ => has_output_key || is_bulk,
    };
    is_evident && !is_inside_record(&field.ancestors)
}

fn is_previous_table(table: &TableCandidate, hints: &Hints<'_>) -> bool {
    hints
        .layout
        .is_some_and(|layout| layout.table_name == table.rows.name)
}

/// Returns whether the last word of `path` is a word of the tool's name, in singular or plural.
fn is_named_by_tool(path: &str, hints: &Hints<'_>) -> bool {
    let words = identifier::split_singular_words(get_last_segment(path));
    words.last().is_some_and(|noun| hints.is_tool_word(noun))
}

/// Returns whether the tool's name has the same plural as `path`, as in `get_issue_comments`.
fn is_requested_by_name(path: &str, hints: &Hints<'_>) -> bool {
    let words = identifier::split_words(get_last_segment(path));
    words
        .last()
        .is_some_and(|noun| is_plural(noun) && hints.tool_words.contains(noun))
}

/// Returns whether a count beside the table is named after it, or equals its row count.
fn is_counted(table: &TableCandidate) -> bool {
    const MAX_INSPECTED_MEMBERS: usize = 40;
    let Some(parent) = table.ancestors.last() else {
        return false;
    };
    let noun = identifier::split_singular_words(get_last_segment(&table.rows.name)).pop();
    let members = parent
        .object
        .as_json_ref()
        .iter_members()
        .take(MAX_INSPECTED_MEMBERS);
    members
        .filter(|(_, value)| value.get_kind() == JsonKind::Number)
        .any(|(key, count)| {
            let (count_words, other_words): (Vec<String>, Vec<String>) =
                identifier::split_singular_words(&key)
                    .into_iter()
                    .partition(|word| COUNT_WORDS.contains(&word.as_str()));
            let is_equal = count.as_u64() == u64::try_from(table.rows.len()).ok();
            let is_generic = other_words
                .iter()
                .all(|word| ["result", "row", "item"].contains(&word.as_str()));
            !count_words.is_empty()
                && (is_generic && is_equal
                    || noun.as_ref().is_some_and(|noun| other_words.contains(noun)))
        })
}

/// Returns whether anything but its position indicates that the table is a result.
pub(super) fn has_result_evidence(table: &TableCandidate, hints: &Hints<'_>) -> bool {
    let name = &table.rows.name;
    let is_indicated = is_row_key(name)
        || is_named_by_tool(name, hints)
        || is_counted(table)
        || hints.is_list_tool();
    is_indicated && is_most_of_parent(table)
}

fn score_table(table: &TableCandidate, hints: &Hints<'_>) -> i32 {
    let rows = &table.rows;
    let has_scalar_rows = rows.get_kind() == RowKind::Values;
    // A generic key takes its meaning from its parent, as in `issues.nodes`.
    let subject_path = match rows.name.rsplit_once('.') {
        Some((parent_path, _)) if is_row_key(&rows.name) => parent_path,
        _ => &rows.name,
    };
    let is_named = is_named_by_tool(subject_path, hints) && !is_row_key(subject_path);
    let is_auxiliary = rows.name.split('.').any(|key| {
        AUXILIARY_KEYS.contains(&identifier::normalize_name(key).as_str())
            && !is_named_by_tool(key, hints)
    });
    let terms = [
        (is_previous_table(table, hints), PREVIOUS_TABLE_BONUS),
        (
            is_named,
            if has_scalar_rows {
                TOOL_NAME_BONUS / 2
            } else {
                TOOL_NAME_BONUS
            },
        ),
        (is_row_key(&rows.name), ROW_KEY_BONUS),
        (is_counted(table), COUNT_BONUS),
        (is_auxiliary, -AUXILIARY_PENALTY),
        (rows.is_empty(), -EMPTY_PENALTY),
        (has_scalar_rows, -SCALAR_ROWS_PENALTY),
    ];
    terms
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, score)| score)
        .sum()
}

/// Sorts the most likely table first. Equally likely tables keep their order.
pub(super) fn rank_tables(tables: &mut [TableCandidate], hints: &Hints<'_>) {
    if tables.len() < 2 {
        return;
    }
    let max_row_count = tables
        .iter()
        .filter(|table| table.is_primary)
        .map(|table| table.rows.len())
        .max();
    tables.sort_by_cached_key(|table| {
        let is_much_smaller =
            max_row_count.is_some_and(|max_count| max_count > table.rows.len() * BULK_FACTOR);
        let bulk_score = if is_much_smaller { 0 } else { BULK_BONUS };
        (
            !table.is_primary,
            Reverse(score_table(table, hints) + bulk_score),
        )
    });
}
