//! Suggests values for an argument from earlier results.

use std::collections::HashSet;

use super::{
    labels::format_label,
    score::{NameMatcher, get_topic_words, score_format_match},
};
use crate::{
    model::{
        Json, JsonRef, Request, identifier, redaction::has_placeholder, result_path::ResultPath,
    },
    profile::ServerMetadata,
    result::CallResult,
    schema::FieldSpec,
    table::Table,
};

const MAX_SUGGESTIONS: usize = 3000;
const MAX_ROWS_PER_COLUMN: usize = 1000;
const MAX_COLUMNS_PER_TABLE: usize = 100;
/// The number of rows that are searched for a non-null cell to score a column by.
const SAMPLE_ROW_COUNT: usize = 5;
const MAX_VALUE_BYTES: usize = 2000;
/// The score of the column that the profile names for the argument, above every inferred score.
const PROFILE_SOURCE_SCORE: i32 = 200;

/// A value from an earlier result.
#[derive(Debug, Clone, PartialEq)]
pub struct ValueSuggestion {
    pub value: Json,
    /// The title or name in the value's row.
    pub label: String,
    /// The name of the value's column or field.
    pub source_name: String,
    pub result_index: usize,
    /// The value's result path. Only fields and the first table have one.
    pub path: Option<String>,
}

impl ServerMetadata {
    /// Returns the values in `results` that fit `argument`, best first. `results` are newest first.
    pub fn suggest_values(
        &self,
        tool: &str,
        argument: &str,
        spec: &FieldSpec,
        results: &[(&Request, &CallResult)],
    ) -> Vec<ValueSuggestion> {
        let mut collector = SuggestionCollector {
            metadata: self,
            argument,
            spec,
            tool_words: identifier::split_singular_words(tool),
            visited: HashSet::new(),
            suggestions: Vec::new(),
        };
        let mut sources = Vec::new();
        for (result_index, (request, result)) in results.iter().enumerate() {
            for source in list_sources(result) {
                if let Some(score) = collector.score_source(request, source) {
                    sources.push((score, result_index, source));
                }
            }
        }
        sources.sort_by_key(|(score, ..)| -score);
        for (_, result_index, source) in sources {
            collector.add_source(source, result_index);
        }
        collector.suggestions
    }
}

#[derive(Clone, Copy)]
enum SuggestionSource<'a> {
    Column {
        table: &'a Table,
        table_index: usize,
        column_index: usize,
    },
    Field {
        name: &'a str,
        value: JsonRef<'a>,
    },
}

fn list_sources(result: &CallResult) -> Vec<SuggestionSource<'_>> {
    let mut sources = Vec::new();
    for (table_index, table) in result.tables.iter().enumerate() {
        for column_index in 0..table.columns.len().min(MAX_COLUMNS_PER_TABLE) {
            sources.push(SuggestionSource::Column {
                table,
                table_index,
                column_index,
            });
        }
    }
    if let Some(page) = result.pages.last() {
        for (name, value) in &page.fields {
            sources.push(SuggestionSource::Field {
                name,
                value: value.as_json_ref(),
            });
        }
    }
    sources
}

struct SuggestionCollector<'a> {
    metadata: &'a ServerMetadata,
    argument: &'a str,
    spec: &'a FieldSpec,
    tool_words: Vec<String>,
    visited: HashSet<Json>,
    suggestions: Vec<ValueSuggestion>,
}

impl SuggestionCollector<'_> {
    /// Scores a source by its name and first value. Returns `None` if that value does not fit.
    fn score_source(&self, request: &Request, source: SuggestionSource<'_>) -> Option<i32> {
        let (table_name, name, cell) = match source {
            SuggestionSource::Field { name, value } => ("", name, value),
            SuggestionSource::Column {
                table,
                column_index,
                ..
            } => {
                let cell = (0..table.len().min(SAMPLE_ROW_COUNT))
                    .filter_map(|row_index| table.get_cell(row_index, column_index))
                    .find(|cell| !cell.is_null())?;
                (
                    table.name.as_str(),
                    table.get_column_key(column_index),
                    cell,
                )
            }
        };
        let value = self.coerce_cell(name, cell)?;
        if let Some(profile) = &self.metadata.profile
            && let Some(profile_source) = profile.value_sources.get(self.argument)
            && profile_source.tool == request.name
            && profile_source.column == name
        {
            return Some(PROFILE_SOURCE_SCORE);
        }
        let matcher = NameMatcher {
            column_words: &identifier::split_singular_words(name),
            topic_words: &get_topic_words(request, table_name),
            tool_words: &self.tool_words,
        };
        Some(matcher.score_argument(self.argument) + score_format_match(self.spec, &value))
    }

    fn coerce_cell(&self, name: &str, cell: JsonRef<'_>) -> Option<Json> {
        if !cell.is_scalar() || cell.get_source().len() >= MAX_VALUE_BYTES {
            return None;
        }
        self.metadata.coerce_cell(self.spec, name, &cell.into())
    }

    /// Returns the argument value for `cell`, unless it is null, redacted or already suggested.
    fn accept_cell(&mut self, name: &str, cell: JsonRef<'_>) -> Option<Json> {
        let value = self.coerce_cell(name, cell)?;
        let is_usable = value != Json::Null && !has_placeholder(&value);
        (is_usable && self.visited.insert(value.clone())).then_some(value)
    }

    fn has_capacity(&self) -> bool {
        self.suggestions.len() < MAX_SUGGESTIONS
    }

    fn add_source(&mut self, source: SuggestionSource<'_>, result_index: usize) {
        if !self.has_capacity() {
            return;
        }
        match source {
            SuggestionSource::Field { name, value } => {
                if let Some(value) = self.accept_cell(name, value) {
                    self.suggestions.push(ValueSuggestion {
                        value,
                        label: String::new(),
                        source_name: name.to_owned(),
                        result_index,
                        path: Some(ResultPath::Data { path: name }.to_string()),
                    });
                }
            }
            SuggestionSource::Column {
                table,
                table_index,
                column_index,
            } => {
                self.add_column(table, table_index, column_index, result_index);
            }
        }
    }

    fn add_column(
        &mut self,
        table: &Table,
        table_index: usize,
        column_index: usize,
        result_index: usize,
    ) {
        let name = table.get_column_key(column_index);
        let label_index = table.find_label_column(column_index);
        for row_index in 0..table.len().min(MAX_ROWS_PER_COLUMN) {
            if self.has_capacity()
                && let Some(cell) = table.get_cell(row_index, column_index)
                && let Some(value) = self.accept_cell(name, cell)
            {
                let label_cell = label_index.and_then(|index| table.get_cell(row_index, index));
                self.suggestions.push(ValueSuggestion {
                    value,
                    label: label_cell.map_or_default(format_label),
                    source_name: name.to_owned(),
                    result_index,
                    path: (table_index == 0)
                        .then(|| ResultPath::from_cell(row_index, name).to_string()),
                });
            }
        }
    }
}
