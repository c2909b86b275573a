//! The entry points of detection, which follow wrappers to any depth: a format inside prose, inside
//! a JSON string, inside prose, and so on.

use std::{borrow::Cow, cmp::Reverse};

use super::{
    findings::{Findings, TextField},
    hints::Hints,
    ranking::is_text_output,
    text::{Location, detect_format},
    value::find_tables,
};
use crate::{
    model::{JsonKind, JsonRef, SharedJson, json::JsonDocument},
    result::options::TextFormat,
    table::RowKind,
};

const MAX_NESTING_DEPTH: usize = 4;
/// The number of strings per value that are searched, largest first.
const MAX_SEARCHED_FIELDS: usize = 3;

pub(crate) fn detect_in_value(value: SharedJson, hints: &Hints<'_>) -> Findings {
    let mut findings = find_tables(value, hints, "", &[]);
    search_text_fields(&mut findings, hints, 0);
    findings
}

pub(crate) fn detect_in_text(mut text: Cow<'_, str>, hints: &Hints<'_>) -> Findings {
    // Most results are exactly one JSON value, whose text becomes the document without a copy.
    let expects_sequence = hints
        .format
        .or(hints.layout.and_then(|layout| layout.format))
        == Some(TextFormat::JsonLines);
    let trimmed = text.trim_ascii();
    let is_bracketed = trimmed.starts_with('[') && trimmed.ends_with(']')
        || trimmed.starts_with('{') && trimmed.ends_with('}') && !expects_sequence;
    if is_bracketed && hints.format != Some(TextFormat::Lines) {
        match JsonDocument::parse(text.into_owned()) {
            Ok(document) => return detect_in_value(document.into(), hints),
            Err((_, original)) => text = original.into(),
        }
    }
    let mut findings = detect_format(&text, hints, Location::default());
    search_text_fields(&mut findings, hints, 0);
    findings
}

/// Adds the tables that are in the strings of `findings.data`, unless it has rows of its own.
fn search_text_fields(findings: &mut Findings, hints: &Hints<'_>, depth: usize) {
    let mut fields = std::mem::take(&mut findings.text_fields);
    let has_records = findings
        .get_primary_table()
        .is_some_and(|table| table.rows.len() > 1 && table.rows.get_kind() != RowKind::Values);
    if has_records || depth == MAX_NESTING_DEPTH {
        return;
    }
    fields.sort_by_key(|field| Reverse(field.value.as_json_ref().get_source().len()));
    for field in fields.iter().take(MAX_SEARCHED_FIELDS) {
        let location = Location {
            path: &field.path,
            ancestors: &field.ancestors,
        };
        let mut inner = detect_format(&decode_text(field.value.as_json_ref()), hints, location);
        search_text_fields(&mut inner, hints, depth + 1);
        if is_main_table(findings, &inner, field, hints) {
            adopt_findings(findings, inner, field);
            return;
        }
        if field.value.as_json_ref().get_kind() == JsonKind::String {
            for mut table in inner.tables {
                table.is_primary = false;
                findings.tables.push(table);
            }
        }
    }
}

/// Returns a string's text, or the strings of an array as paragraphs.
fn decode_text(value: JsonRef<'_>) -> Cow<'_, str> {
    value.as_str().unwrap_or_else(|| {
        let items: Vec<Cow<str>> = value.iter_items().map(JsonRef::to_text).collect();
        items.join("\n\n").into()
    })
}

fn is_main_table(outer: &Findings, inner: &Findings, field: &TextField, hints: &Hints<'_>) -> bool {
    let Some(inner_table) = inner.get_primary_table() else {
        return false;
    };
    let value = field.value.as_json_ref();
    if value.get_kind() == JsonKind::Array {
        // The strings are already rows. Each is split into columns, except an introduction or
        // footer.
        return outer.get_primary_table().is_some_and(|table| {
            table.rows.name == field.path
                && (table.rows.len().saturating_sub(2)..=table.rows.len())
                    .contains(&inner_table.rows.len())
                && matches!(
                    inner.format,
                    Some(
                        TextFormat::JsonLines
                            | TextFormat::Python
                            | TextFormat::Xml
                            | TextFormat::Records
                    )
                )
        });
    }
    if hints.format.is_some()
        || hints
            .layout
            .is_some_and(|layout| layout.table_name == inner_table.rows.name)
    {
        return true;
    }
    let has_other_table = outer.get_primary_table().is_some_and(|table| {
        let is_envelope = field.path.starts_with(&table.rows.name) && table.rows.len() == 1;
        let is_minor =
            table.rows.get_array().as_json_ref().get_source().len() < value.get_source().len() / 2;
        !(is_envelope
            || is_minor && (table.rows.is_empty() || table.rows.get_kind() == RowKind::Values))
    });
    !has_other_table && is_text_output(field, inner.format)
}

fn adopt_findings(outer: &mut Findings, mut inner: Findings, field: &TextField) {
    inner.tables[0].source_paths.push(field.path.clone());
    outer.tables.retain(|table| table.rows.name != field.path);
    outer.tables.splice(..0, inner.tables);
    outer.format = inner.format;
    outer.notices.append(&mut inner.notices);
    if !outer.surrounding_text.is_empty() && !inner.surrounding_text.is_empty() {
        outer.surrounding_text.push('\n');
    }
    outer.surrounding_text.push_str(&inner.surrounding_text);
}
