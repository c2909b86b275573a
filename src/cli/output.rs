//! Writes a call's result to stdout, and its status and metadata to stderr.

use std::collections::HashSet;

use super::{
    common_args::OutputArgs,
    context::CommandContext,
    error::{CliError, CliExitCode, CliResult, UsageError, ignore_broken_pipe},
};
use crate::{
    engine::Call,
    model::{JsonKind, SharedJson, json::quote_string, text},
    profile::{ServerMetadata, is_page_specific_line},
    result::{CallResult, ContentKind, write_result},
    table::{OutputFormat, Table, TableBuilder},
};

/// The width of a field that is printed beside the rows.
const MAX_FIELD_WIDTH: usize = 2000;
/// A string counts as a sentence if it has a space within this many characters.
const SENTENCE_PREVIEW_LENGTH: usize = 100;

impl CommandContext {
    /// Writes the table that `--table` selects, or else the result's main content.
    pub(super) fn print_result(
        &mut self,
        result: &CallResult,
        output: &OutputArgs,
    ) -> CliResult<()> {
        let table = match &output.table {
            Some(name) => Some(find_table(result, name)?),
            None => None,
        };
        self.write_output(|mut writer| write_result(result, table, output.format, &mut writer))
    }

    /// Prints a call's result, status, warnings and next steps, and returns its exit code.
    pub(super) fn print_call(&mut self, call: &Call, output: &OutputArgs) -> CliResult {
        let Call { state, result } = call;
        if let Some(page) = &state.initial_response {
            self.console
                .print_message(&format!("first response: {}", page.to_compact_text()));
        }
        if output.format != OutputFormat::Raw {
            self.print_result_metadata(call, output);
        }
        // The text of an error is printed as the reason, and is not data.
        if result
            .pages
            .last()
            .is_some_and(|page| !page.is_error || output.format == OutputFormat::Raw)
        {
            ignore_broken_pipe(self.print_call_result(call, output)).map_err(
                |error| match error {
                    CliError::Usage(error) => CliError::ResultNotWritten(error),
                    error => error,
                },
            )?;
        }
        if let Some(reasons) = state.describe_reasons() {
            self.console
                .print_message(&format!("{}: {reasons}", state.status.get_label()));
        }
        let column_warning = result
            .get_primary_table()
            .and_then(Table::format_column_limit_warning);
        for warning in state.detail.notices.iter().chain(&column_warning) {
            self.console.print_warning(warning);
        }
        self.print_next_steps(state);
        let is_columnar = matches!(
            output.format,
            OutputFormat::Text | OutputFormat::Csv | OutputFormat::Markdown
        );
        if column_warning.is_some() && is_columnar && state.status.is_success() {
            return Ok(CliExitCode::Partial);
        }
        Ok(CliExitCode::from_call_state(state))
    }

    fn print_call_result(&mut self, call: &Call, output: &OutputArgs) -> CliResult<()> {
        let result = &call.result;
        if output.format == OutputFormat::Text
            && output.table.is_none()
            && let Some(table) = result.get_primary_table()
            && let Some(table) =
                apply_value_names(&self.engine.get_call_metadata(&call.state), table)
        {
            return self.write_output(|mut writer| {
                write_result(result, Some(&table), output.format, &mut writer)
            });
        }
        self.print_result(result, output)
    }

    /// Prints the parts of a result that are outside its rows or data, which stdout omits.
    fn print_result_metadata(&mut self, call: &Call, output: &OutputArgs) {
        let result = &call.result;
        let content_kind = result.get_content_kind();
        if matches!(content_kind, ContentKind::Table | ContentKind::Data) {
            self.print_surrounding_text(result);
        }
        if content_kind == ContentKind::Table {
            self.print_result_fields(call);
            if let Some(format) = result.get_format() {
                self.console.print_note(&format!(
                    "parsed as {}; --parse text outputs the original text",
                    format.get_label()
                ));
            }
        }
        for notice in result.get_notices() {
            self.console.print_warning(&notice.to_string());
        }
        if output.table.is_none() && content_kind != ContentKind::Data {
            self.print_other_table_names(result);
        }
    }

    fn print_surrounding_text(&mut self, result: &CallResult) {
        // Pages usually repeat their introduction and footer.
        let mut printed_lines = HashSet::new();
        for line in result
            .pages
            .iter()
            .flat_map(|page| page.surrounding_text.lines())
        {
            let is_stale = result.pages.len() > 1 && is_page_specific_line(line);
            if !line.trim().is_empty() && !is_stale && printed_lines.insert(line) {
                self.console.print_message(line);
            }
        }
    }

    /// Sentences summarize the whole result, so they come from its first page.
    fn print_result_fields(&mut self, call: &Call) {
        let first_page_fields = call
            .result
            .pages
            .iter()
            .take(1)
            .flat_map(|page| &page.fields);
        let mut fields: Vec<_> = first_page_fields
            .filter(|(_, value)| is_sentence(value))
            .collect();
        fields.extend(
            call.result
                .get_current_fields(call.state.status)
                .into_iter()
                .filter(|(_, value)| !is_sentence(value) && !value.as_json_ref().is_null()),
        );
        for (name, value) in fields {
            let preview = value.as_json_ref().get_preview(MAX_FIELD_WIDTH);
            let preview = text::truncate_to_width(&preview, MAX_FIELD_WIDTH);
            self.console.print_message(&format!("{name}: {preview}"));
        }
    }

    /// Names the tables that were not written, which includes one inside a text result.
    fn print_other_table_names(&mut self, result: &CallResult) {
        let (written_count, prefix) = match result.get_primary_table() {
            Some(_) => (1, "--table also takes"),
            None => (0, "the text contains a table; --table takes"),
        };
        let names: Vec<_> = result
            .tables
            .iter()
            .skip(written_count)
            .map(|table| format_table_name(&table.name))
            .collect();
        if !names.is_empty() {
            self.console
                .print_note(&format!("{prefix} {}", names.join(", ")));
        }
    }
}

fn find_table<'a>(result: &'a CallResult, name: &str) -> Result<&'a Table, UsageError> {
    result
        .tables
        .iter()
        .find(|table| table.name == name)
        .ok_or_else(|| UsageError::UnknownTable {
            name: name.to_owned(),
            table_names: result
                .tables
                .iter()
                .map(|table| table.name.clone())
                .collect(),
        })
}

/// A top-level array has the empty name, which a shell requires quotes for.
fn format_table_name(name: &str) -> &str {
    if name.is_empty() { "''" } else { name }
}

fn is_sentence(value: &SharedJson) -> bool {
    let value = value.as_json_ref();
    value.get_kind() == JsonKind::String && value.get_preview(SENTENCE_PREVIEW_LENGTH).contains(' ')
}

/// Returns a copy of `table` with the profile's names in place of coded values, if it has any.
fn apply_value_names(metadata: &ServerMetadata, table: &Table) -> Option<Table> {
    if table
        .columns
        .iter()
        .all(|column| metadata.get_value_names(column).is_none())
    {
        return None;
    }
    let format_cell = |row_index, column_index| {
        let Some(cell) = table.get_cell(row_index, column_index) else {
            return quote_string("");
        };
        match metadata.get_value_name(table.get_column_key(column_index), &cell.to_text()) {
            Some(name) => quote_string(name),
            None => cell.get_source().to_owned(),
        }
    };
    let mut builder = TableBuilder::new(&table.name, table.source).with_columns(&table.columns);
    for row_index in 0..table.len() {
        builder.push_json_row(
            (0..table.columns.len()).map(|column_index| format_cell(row_index, column_index)),
        );
    }
    builder.build().ok().map(Table::from_row_set)
}
